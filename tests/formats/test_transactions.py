"""`ecbatch.ethereum`, against eth-account and on a block of the main chain."""

import csv
import random

import numpy as np
import pyarrow as pa
import pytest

import ecbatch
from ecbatch import InvalidRowError, ethereum, secp256k1
from support.rows import assert_rows

eth_account = pytest.importorskip("eth_account")
rlp = pytest.importorskip("rlp")

TYPES = ["unprotected", "eip155", 1, 2, 3, 4]
KEY = bytes(range(1, 33))
SENDER = bytes.fromhex(eth_account.Account.from_key(KEY).address[2:])
BAD = b"\xff" * 20


def fields_of(kind, draw, chain=None):
    def number(bits):
        return draw.getrandbits(draw.choice([0, 6, 7, 8, bits]))

    def address():
        return draw.randbytes(20)

    size = draw.choice([0, 1, 2, 20, 55, 56, 136, 255, 256, 3000])
    fields = {"nonce": number(64), "gas": number(64), "value": number(256)}
    fields |= {"data": draw.randbytes(size), "to": address()}
    if kind != "unprotected":
        fields["chainId"] = chain or 1 + number(63)
    if kind not in (3, 4) and draw.random() < 0.2:
        del fields["to"]
    if kind in ("unprotected", "eip155", 1):
        fields["gasPrice"] = number(256)
    else:
        fields |= {"maxFeePerGas": number(256), "maxPriorityFeePerGas": number(256)}
    if isinstance(kind, int):
        entries = [
            {
                "address": "0x" + address().hex(),
                "storageKeys": ["0x" + draw.randbytes(32).hex()] * keys,
            }
            for keys in range(draw.randrange(4))
        ]
        fields |= {"type": kind, "accessList": entries}
    if kind == 3:
        hashes = ["0x01" + draw.randbytes(31).hex() for _ in range(draw.randint(1, 2))]
        fields |= {"maxFeePerBlobGas": number(256), "blobVersionedHashes": hashes}
    if kind == 4:
        wanted = {"chainId": number(64), "address": address(), "nonce": number(64)}
        fields["authorizationList"] = [eth_account.Account.sign_authorization(wanted, KEY)]
    return fields


def signed(kind, seed=0, key=KEY, chain=None):
    fields = fields_of(kind, random.Random(f"{kind} {seed}"), chain)
    return bytes(eth_account.Account.sign_transaction(fields, key).raw_transaction)


def edited(raw, edit):
    """`edit` changes the list of fields in place."""
    start = 1 if raw[0] < 0x80 else 0
    fields = rlp.decode(raw[start:])
    edit(fields)
    return raw[:start] + rlp.encode(fields)


def with_field(raw, place, value):
    return edited(raw, lambda fields: fields.__setitem__(place, value))


def cause_of(raw, **options):
    """It is put between two good rows, which it must leave as they are."""
    rows = [signed(2, chain=1), raw, signed("eip155", chain=1)]
    senders, ok = ethereum.senders(rows, errors="mask", **options)
    assert_rows(senders, [SENDER, BAD, SENDER])
    assert ok.tolist() == [True, False, True]
    with pytest.raises(InvalidRowError) as caught:
        ethereum.senders(rows, **options)
    assert (caught.value.rows, caught.value.operand) == ([1], "transactions")
    return caught.value.cause


def test_every_type_gives_the_sender_that_eth_account_signed_as(device):
    count = 2 if device in ("reference", "_model") else 25
    keys = [random.Random(seed).randbytes(32) for seed in range(count)]
    rows = [signed(kind, seed, key) for seed, key in enumerate(keys) for kind in TYPES]
    expected = [eth_account.Account.from_key(key).address for key in keys for _ in TYPES]
    assert ethereum.to_checksum(ethereum.senders(rows, device=device)) == expected


def test_the_forms_of_a_column():
    rows = [signed(kind) for kind in TYPES]
    texts = ["0x" + row.hex() for row in rows]
    for column in texts, pa.array(texts), pa.array(rows), np.array(texts), ecbatch.from_hex(texts):
        assert_rows(ethereum.senders(column), [SENDER] * len(rows))
    assert_rows(ethereum.senders(texts[0]), [SENDER])
    assert ethereum.senders([]).shape == (0, 20)
    assert [cause_of(each) for each in (None, "0xzz", b"")] == ["null", "not_hex", "encoding"]


def test_the_vectors(vectors, fast_device):
    cases = [*vectors("eth_transactions"), *vectors("eip155")]
    rows = [case["signed"] for case in cases]
    expected = [eth_account.Account.recover_transaction(row) for row in rows]
    assert ethereum.to_checksum(ethereum.senders(rows, None, False, device=fast_device)) == expected


def test_a_block_of_the_main_chain(samples, fast_device):
    csv.field_size_limit(1 << 24)
    with (samples / "ethereum_block_20472570.csv").open() as file:
        raw, expected = zip(
            *((row["raw"], row["sender"]) for row in csv.DictReader(file)), strict=True
        )
    assert len(raw) == 72
    assert ethereum.to_checksum(ethereum.senders(raw, 1, device=fast_device)) == list(expected)


@pytest.mark.parametrize("has_cells", [False, True])
def test_a_blob_transaction_with_its_blobs(has_cells):
    body = rlp.decode(signed(3)[1:])
    count, version = len(body[10]), [b"\1"] * has_cells
    sidecar = [[bytes(131072)] * count, [bytes(48)] * count, [bytes(48)] * count * 128**has_cells]
    assert_rows(ethereum.senders(b"\3" + rlp.encode([body, *version, *sidecar])), [SENDER])
    for wrong in (
        [*version, *sidecar[:2]],
        [*version, *sidecar, []],
        [b"\2", *sidecar],
        [*version, [b"short"] * count, *sidecar[1:]],
        [*version, *sidecar[:2], sidecar[2][1:]],
    ):
        assert cause_of(b"\3" + rlp.encode([body, *wrong])) == "encoding"


@pytest.mark.slow
def test_the_blobs_as_eth_account_wraps_them():
    fields = fields_of(3, random.Random(0))
    del fields["blobVersionedHashes"]
    raw = eth_account.Account.sign_transaction(fields, KEY, [bytes(131072)]).raw_transaction
    assert len(raw) > 131072
    assert_rows(ethereum.senders(bytes(raw)), [SENDER])


@pytest.mark.parametrize("kind", TYPES)
def test_a_row_that_is_cut_short_or_padded_is_bad(kind):
    raw = next(row for seed in range(99) if len(row := signed(kind, seed)) < 500)
    rows = [*(raw[:length] for length in range(len(raw))), raw + b"\0", raw + b"\xc0", raw + raw]
    assert not ethereum.senders(rows, errors="mask")[1].any()
    assert cause_of(edited(raw, lambda fields: fields.append(b""))) == "encoding"
    assert cause_of(edited(raw, lambda fields: fields.pop(1))) == "encoding"


def test_only_the_canonical_encoding_is_read():
    raw = with_field(signed("eip155"), 0, b"\5")
    assert ethereum.senders(raw, errors="mask")[1].all()
    body = b"".join(map(rlp.encode, rlp.decode(raw)))[1:]

    def listed(content, digits=None):
        length = len(content).to_bytes(digits or (len(content).bit_length() + 7) // 8, "big")
        return bytes([0xF7 + len(length)]) + length + content

    assert listed(b"\5" + body) == raw
    nonces = b"\x81\5", b"\0", b"\x82\0\5", b"\xb8\1\x85", b"\xc1\5", b"\xa1" + b"\1" * 33
    for wrong in (
        *(listed(nonce + body) for nonce in nonces),
        listed(b"\5" + body, 4),
        rlp.encode(signed(2)),
    ):
        assert cause_of(wrong) == "encoding"
    assert cause_of(b"\xff" * 9 + body) == "encoding"


@pytest.mark.parametrize(
    "kind, place, value",
    [
        (2, 5, bytes(19)),
        (3, 5, b""),
        (4, 5, b""),
        (2, 7, []),
        (2, 8, b""),
        (2, 8, [[bytes(20), [bytes(31)]]]),
        (2, 8, [[bytes(20), [], b""]]),
        (2, 8, [[[[[[]]]]]]),
        (3, 10, [bytes(33)]),
        (4, 9, [[b"", bytes(20), b"", b"", b""]]),
    ],
)
def test_a_field_of_the_wrong_form_is_bad(kind, place, value):
    assert cause_of(with_field(signed(kind), place, value)) == "encoding"


@pytest.mark.parametrize("first", [0, 5, 0x7E])
def test_an_unknown_type_is_named(first):
    assert cause_of(bytes([first]) + signed(2)[1:]) == "unsupported"


@pytest.mark.parametrize(
    "kind, v", [("eip155", 0), ("eip155", 29), ("eip155", 34), (2, 2), (2, 27)]
)
def test_a_v_of_another_convention_is_bad(kind, v):
    assert cause_of(with_field(signed(kind), -3, v)) == "range"


def test_a_high_s_is_bad_unless_it_is_allowed(device):
    def negate(fields):
        fields[-3:] = (
            int(not fields[-3]),
            fields[-2],
            secp256k1.n - int.from_bytes(fields[-1], "big"),
        )

    raw = edited(signed(2), negate)
    assert cause_of(raw, device=device) == "high_s"
    assert_rows(ethereum.senders(raw, low_s=False, device=device), [SENDER])
    assert cause_of(with_field(raw, -2, 0), device=device) == "range"


@pytest.mark.parametrize("kind", TYPES[1:])
def test_another_chain_is_bad(kind):
    for chain in 2, 110, 111, 257, 2**64 - 1:
        raw = signed(kind, chain=chain)
        assert cause_of(raw, chain_id=1) == "other_chain"
        assert_rows(ethereum.senders([raw, signed("unprotected")], chain), [SENDER] * 2)


def test_a_chain_of_more_than_64_bits():
    raw = signed("eip155", chain=2**200 + 1)
    assert_rows(ethereum.senders(raw), [SENDER])
    assert cause_of(raw, chain_id=1) == "other_chain"


def test_personal_messages(device):
    from eth_account.messages import encode_defunct

    messages = ["", "0x00", "登录", "x" * 9, "x" * 10, "x" * 1000]
    signatures = [
        bytes(eth_account.Account.sign_message(encode_defunct(text=each), KEY).signature)
        for each in messages
    ]
    assert_rows(ethereum.message_signers(messages, signatures, device=device), [SENDER] * 6)
    body, v = signatures[0][:64], signatures[0][64]
    high = body[:32] + (secp256k1.n - int.from_bytes(body[32:], "big")).to_bytes(32, "big")
    rows = [body + bytes([each]) for each in (v - 27, v + 10, v + 4, v - 25)]
    rows += [body, high + bytes([55 - v])]
    found, ok = ethereum.message_signers("", rows, errors="mask", device=device)
    assert_rows(found, [SENDER] * 2 + [BAD] * 4)
    assert ok.sum() == 2
    assert_rows(ethereum.message_signers("", rows[-1], low_s=False, device=device), [SENDER])
    assert not ethereum.message_signers([None], signatures[0], errors="mask", device=device)[1]


def test_checksums():
    from eth_utils import to_checksum_address

    rows = np.random.default_rng(0).integers(0, 256, (200, 20), np.uint8)
    expected = [to_checksum_address(bytes(row)) for row in rows]
    assert ethereum.to_checksum(rows) == ethereum.to_checksum(expected) == expected
    assert ethereum.to_checksum([]) == []
    with pytest.raises(InvalidRowError, match="row 1: the address has the wrong length"):
        ethereum.to_checksum([bytes(20), bytes(19)])


def test_transactions_on_the_gpu_give_senders_there(gpu):
    rows = ecbatch.to_device(np.frombuffer(signed(2), np.uint8)[None].repeat(3, axis=0))
    assert_rows(ethereum.senders(rows).numpy(), [SENDER] * 3)
