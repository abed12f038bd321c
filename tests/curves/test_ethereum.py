"""Recoverable signatures and addresses: known answers, coincurve, and the edges of recovery."""

import coincurve
import numpy as np
import pytest

import ecbatch
from ecbatch import InvalidRowError, secp256k1, to_device
from support.oracles import oracle, peer_digest
from support.rows import (
    TOP,
    affordable,
    assert_rows,
    byte_form,
    compress,
    limb_form,
    pack,
    pack_point,
    rows,
    unpack,
)

GROUP = oracle("secp256k1")
N = GROUP.n
BAD = b"\xff" * 64

# Signed with the key 1, after a fault that users reported in another library.
DIGEST = bytes.fromhex("44a4660cc74949fe7647c1f8350a5db6ce8a06bbde40422c441d2457acb55dd9")
R = 0xB8129B7F530E4B8CA722E7D4DCD9EC49004EF70465876AFDE2B3CC2DE41DC974
S = 0x255D59276D1330C68BE684CF5189E77FDCBCB9DF98363BF5583DBF96EB4E1E64
ADDRESS = bytes.fromhex("7e5f4552091a69125d5dfcb7b8c2659029395bdf")


def column(cases, *fields):
    return [bytes.fromhex("".join(case[field] for field in fields)) for case in cases]


def coincurve_recovers(digest, signature):
    try:
        key = coincurve.PublicKey.from_signature_and_message(signature, digest, hasher=None)
    except ValueError:
        return BAD
    return key.format(compressed=False)[1:]


def test_senders_of_real_transactions(vectors, device):
    cases = affordable(device, vectors("ecrecover_ethereum_secp256k1"))
    whole = [case for case in cases if "signing_data" in case]
    digests = ecbatch.hash("keccak256", column(whole, "signing_data"), device=device)
    assert_rows(digests, column(whole, "digest"))
    keys = secp256k1.recover(
        column(cases, "digest"), column(cases, "r", "s", "recid"), device=device
    )
    assert_rows(keys, column(cases, "qx", "qy"))
    assert_rows(secp256k1.ethereum_addresses(keys, device=device), column(cases, "address"))


def test_known_recoverable_signatures(vectors, device):
    cases = vectors("ecrecover_ethereum_secp256k1")[:1] + vectors("ecdsa_rfc6979_secp256k1")
    cases = affordable(device, cases)
    operands, options = (column(cases, "d"), column(cases, "digest")), {"deterministic": True}
    for name in ("sha256", "keccak256"):
        found = secp256k1.sign_recoverable(*operands, hash=name, device=device, **options)
        assert_rows(found, column(cases, "r", "s", "recid"))


def test_both_ways_with_coincurve(device):
    keys = [pack(d) for d in affordable(device, GROUP.scalars("ethereum", 200), 2)]
    digests = [peer_digest("keccak256", key) for key in keys]
    peers = list(map(coincurve.PrivateKey, keys))
    public_keys = [peer.public_key.format(compressed=False)[1:] for peer in peers]
    theirs = [p.sign_recoverable(d, hasher=None) for p, d in zip(peers, digests, strict=True)]
    assert_rows(
        secp256k1.sign_recoverable(keys, digests, deterministic=True, device=device), theirs
    )
    assert_rows(secp256k1.recover(digests, theirs, device=device), public_keys)
    for low_s in (True, False):
        ours = rows(secp256k1.sign_recoverable(keys, digests, low_s=low_s, device=device))
        assert list(map(coincurve_recovers, digests, ours)) == public_keys
        high = [unpack(row[:64])[1] > N // 2 for row in ours]
        assert any(high) != low_s or device == "reference"


def test_every_spelling_of_v(device):
    even, odd = [0, 27, 35, 37, 309, 22310257, 2**64 - 1], [1, 28, 36, 38, 310, 2**63]
    keys = secp256k1.recover(DIGEST, pack(R, S), v=even, device=device)
    assert_rows(secp256k1.ethereum_addresses(keys, device=device), [ADDRESS] * len(even))
    keys = secp256k1.recover(DIGEST, pack(R, N - S), v=odd, device=device)
    assert_rows(keys, [GROUP.point(1)] * len(odd))
    whole = [pack(R, S) + bytes([v]) for v in (0, 27, 37, 255)]
    assert_rows(secp256k1.recover(DIGEST, whole, device=device), [GROUP.point(1)] * 4)


def test_a_v_that_means_nothing_is_a_bad_row(device):
    values = [*range(4, 27), -1, None, 2**64, 2**64 + 27]
    with pytest.raises(InvalidRowError, match="the v is out of range") as caught:
        secp256k1.recover(DIGEST, pack(R, S), v=[*values, 27], device=device)
    assert caught.value.rows == list(range(len(values)))


@pytest.mark.parametrize("dtype", ["u1", "i1", ">u2", "i4", "u8", "i8", object])
def test_v_is_a_column_in_any_integer_dtype(device, dtype):
    signatures, v = [pack(R, S), pack(R, N - S)], np.array([37, 28], dtype)
    assert_rows(secp256k1.recover(DIGEST, signatures, v, device=device), [GROUP.point(1)] * 2)


def test_v_as_one_value_hex_bytes_or_arrow(device):
    pa = pytest.importorskip("pyarrow")
    for v in (
        37,
        np.uint8(37),
        "0x25",
        ["0x25", "0x1b"],
        pa.array([37, 0], pa.uint8()),
        b"\x1b",
        bytearray(b"\1\x35"),
        np.array([[0], [27]], np.uint8),
    ):
        found = secp256k1.recover(DIGEST, [pack(R, S)] * 2, v=v, device=device)
        assert_rows(found, [GROUP.point(1)] * 2)


def test_v_on_the_gpu(gpu):
    found = secp256k1.recover(DIGEST, pack(R, S), v=to_device(np.array([0, 309], np.int32)))
    assert_rows(found.numpy(), [GROUP.point(1)] * 2)


def test_v_is_given_exactly_once(device):
    with pytest.raises(ValueError, match="pass v"):
        secp256k1.recover(DIGEST, byte_form([pack(R, S)]), device=device)
    with pytest.raises(ValueError, match="v is given apart"):
        secp256k1.recover(DIGEST, byte_form([pack(R, S) + b"\0"]), v=0, device=device)
    for signature, v in ((pack(R, S), None), (pack(R, S) + b"\0", 0)):
        with pytest.raises(InvalidRowError, match="signature has the wrong length"):
            secp256k1.recover(DIGEST, [signature], v=v, device=device)


def test_edges_of_recovery_as_coincurve_has_them(device):
    k, beyond = 7, GROUP.point_from(N + 1)[0]
    r, y = GROUP.times_g(k)
    last = GROUP.point_from(GROUP.p - 1, -1)[0]
    cases = {
        "the key is infinity": (3 * k, r, 3, y % 2),
        "the halves are equal": (N - 3 * k, r, 3, y % 2),
        **{f"e = {e:x}": (e, R, S, 0) for e in (0, N, N + 1, TOP)},
        **{f"x = r + n, id {v}": (5, beyond - N, S, v) for v in (2, 3)},
        "the last x": (5, last - N, S, 2),
        "x = 1 + p": (5, 1 + GROUP.p - N, S, 2),
        "x = 1 + 2^256": (5, 1 + 2**256 - N, S, 2),
        "r = x above n": (5, beyond, S, 0),
        **{f"s = {s:x}": (5, R, s, 1) for s in (0, 1, N - 1, N)},
    }
    digests = [pack(e) for e, *_ in cases.values()]
    signatures = [pack(r, s) + bytes([v]) for _, r, s, v in cases.values()]
    expected = list(map(coincurve_recovers, digests, signatures))
    assert expected.count(BAD) == 6
    found, _ = secp256k1.recover(digests, signatures, errors="mask", device=device)
    assert_rows(found, expected, list(cases))


def test_limbs_in_give_limbs_out(device):
    found = secp256k1.recover(limb_form([DIGEST]), limb_form([pack(R, S)]), v=0, device=device)
    assert np.array_equal(found, limb_form([GROUP.point(1)]))
    found = secp256k1.sign_recoverable(limb_form([pack(1)]), DIGEST, device=device)
    assert coincurve_recovers(DIGEST, *rows(found)) == GROUP.point(1)


def test_an_address_is_that_of_x_and_y_in_any_encoding(device):
    point = GROUP.point(1)
    found = secp256k1.ethereum_addresses([point, b"\x04" + point, compress(point)], device=device)
    assert_rows(found, [ADDRESS] * 3)
    short = pack_point(GROUP.point_from(1))
    found = secp256k1.ethereum_addresses(short, device=device)
    assert_rows(found, [peer_digest("keccak256", short)[12:]])
