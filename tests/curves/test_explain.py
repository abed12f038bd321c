"""`explain` names the convention that a failing row was made under, and only that."""

import base64
import functools
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ecbatch
from ecbatch import p256, secp256k1, sm2
from ecbatch._engine import running
from ecbatch._explain import search
from support.examples import examples
from support.oracles import DEFAULT_USER_ID, oracle, peer_digest
from support.rows import affordable, byte_form, compress, limb_form, pack, to_der, unpack

MESSAGE = b"ledger row 1"
KEY, NONCE = 0xB, 7
MISMATCH = "the signature does not match"


@dataclass(frozen=True)
class Row:
    public_key: object
    message: object
    signature: object
    words: tuple = ()  # one from each condition that the explanation must have

    def but(self, *words, **changes):
        return replace(self, words=self.words + words, **changes)


def signed(name, message=MESSAGE, *, digest=None, key=KEY, nonce=NONCE, **options):
    """A row of MESSAGE, whose signature is of that message or digest."""
    group = oracle(name)
    digest = digest or group.digest(key, message, **options)
    return Row(group.point(key), MESSAGE, group.sign(key, digest, nonce, low_s=True))


@functools.cache
def starting_with(name, place, limit):
    """A valid row in whose x||y||r||s that byte is below the limit, and no other integer's is."""
    varied = "key" if place < 64 else "nonce"
    for value in range(1, 9999):
        row = signed(name, **{varied: value})
        both = row.public_key + row.signature
        if limit // 16 <= both[place] < limit and both[place ^ 32] >= 16:
            return row
    raise AssertionError("no such row")


def public_key_info(point):
    """The algorithm is P-256's, whatever the point."""
    body = bytes.fromhex("3013 06072a8648ce3d0201 06082a8648ce3d030107 03")
    body += bytes([len(point) + 1, 0]) + point
    return bytes([0x30, len(body)]) + body


def loose_der(*integers):
    body = b"".join(bytes([2, len(content)]) + content for content in integers)
    return bytes([0x30, len(body)]) + body


def without(row, place):
    return row[:place] + row[place + 1 :]


def respelled_signatures(name):
    row = signed(name)
    raw, der = row.signature, to_der(row.signature)
    yield row.but("read as DER", signature=der)
    yield row.but("FISCO-BCOS", signature=raw + row.public_key)
    yield row.but("r||s||v", signature=raw + b"\x1b")
    yield row.but("v||r||s", signature=b"\x1f" + raw)
    yield row.but("sighash", signature=der + b"\x01")
    yield row.but("wrongly padded", signature=loose_der(b"\0" + raw[:32], b"\0" + raw[32:]))
    yield row.but("signature is decoded from hex", signature=raw.hex().encode())
    yield row.but("white space", signature=f" {raw.hex()}\n")
    yield row.but("from hex", "read as DER", signature=b"0x" + der.hex().upper().encode())
    yield row.but("signature is decoded from base64", signature=base64.b64encode(raw))
    yield row.but("base64", "read as DER", signature=base64.urlsafe_b64encode(der).decode())
    row = next(r for k in range(1, 99) if (r := signed(name, nonce=k)).signature[0] >= 0x80)
    yield row.but("wrongly padded", signature=loose_der(row.signature[:32], row.signature[32:]))
    for place, integer in ((0, "r"), (32, "s")):
        row = starting_with(name, 64 + place, 1)
        yield row.but(f"'s {integer} gets", signature=without(row.signature, place))
        yield row.but("read as DER", signature=to_der(row.signature))
        row = starting_with(name, 64 + place, 16)
        yield row.but("hex gets", signature="{:x}{:x}".format(*unpack(row.signature)))


def respelled_keys(name):
    row = signed(name)
    point, info = row.public_key, public_key_info(b"\x04" + row.public_key)
    yield row.but("key is decoded from hex", public_key=point.hex().encode())
    yield row.but("key is decoded from base64", public_key=base64.b64encode(point).decode())
    yield row.but("SubjectPublicKeyInfo", public_key=info)
    yield row.but("SubjectPublicKeyInfo", public_key=public_key_info(compress(point)))
    pem = f"-----BEGIN PUBLIC KEY-----\n{base64.encodebytes(info).decode()}-----END PUBLIC KEY-----"
    yield row.but("PEM", "SubjectPublicKeyInfo", public_key=pem)
    yield row.but("PEM", "SubjectPublicKeyInfo", public_key=pem.encode() + b"\n")
    yield row.but("first byte", public_key=b"\0" + point)
    yield row.but("read as DER", public_key=b"\x04" + point, signature=to_der(row.signature))
    for row in (signed(name), signed(name, key=oracle(name).n - KEY)):
        yield row.but(f"gets 0{compress(row.public_key)[0]}", public_key=row.public_key[:32])
    for place, integer in ((0, "x"), (32, "y")):
        row = starting_with(name, place, 1)
        yield row.but(f"'s {integer} gets", public_key=without(row.public_key, place))
    for other in {"sm2", "p256", "secp256k1"} - {name}:
        row = signed(other).but(f"the curve is {other}")
        yield from (row, row.but(public_key=compress(row.public_key)))


def respelled_messages(name):
    row = signed(name)
    yield row.but("message is decoded from hex", message="0x" + MESSAGE.hex())
    yield row.but("message is decoded from base64", message=base64.b64encode(MESSAGE))
    yield row.but("white space", message=MESSAGE + b" \r\n")
    yield signed(name, MESSAGE + b"\n").but("newline")
    yield signed(name, MESSAGE.hex().encode()).but("encoded as hex")
    digest = oracle(name).digest(KEY, MESSAGE)
    yield row.but("taken as the digest", message=digest)
    yield row.but("from hex", "taken as the digest", message=digest.hex())


def other_digests(name):
    if name == "sm2":
        hashed = peer_digest("sm3", MESSAGE)
        yield (row := signed(name, user_id=b"").but("user ID is empty"))
        yield row.but("read as DER", signature=to_der(row.signature))
        yield signed(name, MESSAGE + b"\n", user_id=b"").but("newline", "user ID is empty")
        as_hex = bytes.fromhex(DEFAULT_USER_ID.decode())
        yield signed(name, user_id=as_hex).but("user ID is decoded from hex")
        yield signed(name, digest=hashed).but("without Z")
        yield signed(name, digest=MESSAGE).but("taken as the digest")
        yield signed(name, digest=MESSAGE * 9).but("taken as the digest", message=MESSAGE * 9)
        yield (row := signed(name, hashed).but("its SM3 digest"))
        yield row.but("r||s||x||y", signature=row.signature + row.public_key)
        return
    for other in ("sha224", "sha384", "sha512", "sm3"):
        yield signed(name, hash_name=other).but(f"hash='{other}'")
    row = signed(name, hash_name="sha384")
    yield row.but("verify_digest, hash='sha384'", message=peer_digest("sha384", MESSAGE))
    hashed = peer_digest("sha256", MESSAGE)
    yield (row := signed(name, hashed).but("hashed twice"))
    yield row.but("sighash", signature=to_der(row.signature) + b"\x01")
    yield signed(name, hashed.hex().encode()).but("hex of its sha256 digest")


KINDS = [respelled_signatures, respelled_keys, respelled_messages, other_digests]


@functools.cache
def all_rows(name):
    return [row for kind in KINDS for row in kind(name)]


def columns(rows):
    return [[getattr(row, name) for row in rows] for name in ("public_key", "message", "signature")]


def assert_explained(found, rows):
    assert list(found) == [i for i, row in enumerate(rows) if row.words]
    for i, text in found.items():
        assert text.startswith("would pass if "), (rows[i].words, text)
        assert text.count(" and ") == len(rows[i].words) - 1, (rows[i].words, text)
        assert all(word in text for word in rows[i].words), (rows[i].words, text)


@pytest.mark.parametrize("kind", KINDS)
def test_each_convention_in_a_batch(curve, device, kind):
    rows = [signed(curve.name), *affordable(device, kind(curve.name), 2)]
    assert_explained(curve.explain(*columns(rows), device=device), rows)


def test_each_convention_as_single_values(curve):
    for row in all_rows(curve.name):
        assert_explained(curve.explain(row.public_key, row.message, row.signature), [row])


def test_no_convention_excuses_another_message_or_key(curve):
    rows = [row.but(message=b"ledger row 2") for row in all_rows(curve.name)]
    rows += [row.but(public_key=oracle(curve.name).point(999)) for row in all_rows(curve.name)]
    found = curve.explain(*columns(rows))
    assert list(found) == list(range(len(rows)))
    assert not [text for text in found.values() if "would pass" in text]


def test_many_parts_give_the_same_answers(curve, monkeypatch):
    monkeypatch.setattr(search, "_PART_BYTES", 5000)
    rows = [signed(curve.name), *all_rows(curve.name)]
    rows = [rows[i] for i in np.random.default_rng(1).integers(len(rows), size=400)]
    assert_explained(curve.explain(*columns(rows)), rows)


def test_plain_causes(curve, device):
    good = signed(curve.name)
    r, s = unpack(good.signature)
    cases = {
        MISMATCH: good.but(message=b"another"),
        "the signature is out of range": good.but(signature=pack(r, 0)),
        "the signature has the wrong length": good.but(signature=b""),
        "the signature is null": good.but(signature=None),
        "the signature is not hex, or has an odd number of digits": good.but(signature="签名"),
        "the message is null": good.but(message=None),
        "the message cannot be encoded as UTF-8": good.but(message="\ud800"),
        "the public key is not a point of the curve": good.but(public_key=pack(1, 1)),
        "the public key is the point at infinity": good.but(public_key=bytes(64)),
        "the public key has the wrong length": good.but(public_key=b""),
    }
    found = curve.explain(*columns([good, *cases.values()]), device=device)
    assert found == dict(enumerate(cases, 1))
    too_wide = loose_der(b"\x01" + pack(r), b"\0" + pack(s))
    found = curve.explain(good.public_key, MESSAGE, too_wide, encoding="der", device=device)
    assert found == {0: "the signature is not validly encoded"}


def test_raw_for_der(curve, device):
    row = signed(curve.name)
    rows = [row.but(signature=to_der(row.signature)), row.but("encoding='raw'")]
    assert_explained(curve.explain(*columns(rows), encoding="der", device=device), rows)


def test_a_high_s(ecdsa_curve, device):
    curve, low = ecdsa_curve, signed(ecdsa_curve.name)
    r, s = unpack(low.signature)
    high = low.but("high s", signature=pack(r, curve.n - s))
    rows = [low, high, high.but("DER", signature=to_der(high.signature))]
    rows += [low.but("DER", signature=to_der(low.signature))]
    assert_explained(curve.explain(*columns(rows), low_s=True, device=device), rows)
    found = curve.explain(low.public_key, b"another", high.signature, low_s=True, device=device)
    assert found == {0: MISMATCH}


def test_the_bound_of_a_high_s(ecdsa_curve):
    group, half = oracle(ecdsa_curve.name), ecdsa_curve.n // 2
    r = group.times_g(NONCE)[0]
    for s in (half >> 8 << 8, half, half + 1, 2**255):
        digest = pack((s * NONCE - r * KEY) % group.n)
        row = Row(group.point(KEY), digest, pack(r, s), ("digest", "high s")[: 1 + (s > half)])
        assert_explained(ecdsa_curve.explain(*columns([row]), low_s=True), [row])


def test_the_callers_hash(ecdsa_curve):
    name = ecdsa_curve.name
    rows = [signed(name, hash_name="sha512"), signed(name).but("hash='sha256'")]
    assert_explained(ecdsa_curve.explain(*columns(rows), hash="sha512"), rows)


def test_user_ids_a_row(device):
    alice = signed("sm2", user_id=b"alice@example")
    rows = [alice, signed("sm2").but("is the default"), signed("sm2", user_id=b"").but("is empty")]
    rows += [alice.but("DER", signature=to_der(alice.signature)), alice.but("ID is decoded")]
    ids = ["alice@example", "", "bob", "alice@example", b"alice@example".hex()]
    assert_explained(sm2.explain(*columns(rows), user_id=ids, device=device), rows)


def test_only_the_user_ids_are_a_batch():
    row, ids = signed("sm2"), [DEFAULT_USER_ID, b"", b"bob", None, bytes(8192)]
    found = sm2.explain(row.public_key, row.message, row.signature, user_id=ids)
    assert list(found) == [1, 2, 3, 4]
    assert all("is the default" in found[i] for i in (1, 2))
    assert found[3] == "the user ID is null"
    assert found[4].startswith("the user ID is too long")


def test_digests(curve, device):
    name, digest = curve.name, oracle(curve.name).digest(KEY, MESSAGE)
    row = signed(name).but(message=digest)
    rows = [row, row.but("reversed", message=digest[::-1])]
    rows += [row.but("taken as the message", message=MESSAGE)]
    rows += [row.but("taken as the message", signature=signed(name, digest).signature)]
    rows += [row.but("base64", message=base64.b64encode(digest).decode())]
    if curve is not sm2:
        longer = signed(name, hash_name="sha512")
        rows += [longer.but("sha512", message=peer_digest("sha512", MESSAGE))]
    codes, findings = curve._diagnose(*columns(rows), digests=True, device=device)
    texts = [finding.sentence() for finding in findings]
    assert_explained({i: texts[code] for i, code in enumerate(codes) if code}, rows)
    assert len(set(texts)) == len(texts)


def array_rows(curve):
    """Columns of equal lengths, in which rows 1 and 3 have the digest for the message."""
    messages = [bytes([i]) * 32 for i in range(5)]
    rows = [
        (signed(curve.name, digest=m).but("as the digest") if i % 2 else signed(curve.name, m))
        for i, m in enumerate(messages)
    ]
    return [row.but(message=m) for row, m in zip(rows, messages, strict=True)]


def test_forms_of_operands(curve):
    rows = array_rows(curve)
    keys, messages, signatures = columns(rows)
    as_rows = [ecbatch.from_hex(["00", *(row.hex() for row in c)])[1:] for c in columns(rows)]
    for operands in (
        (byte_form(keys), byte_form(messages), byte_form(signatures)),
        (limb_form(keys), np.asfortranarray(byte_form(messages)), limb_form(signatures)),
        (keys[0].hex(), tuple(messages), np.array([row.hex() for row in signatures])),
        (limb_form(keys[:1]), messages, byte_form(signatures[::-1])[::-1]),
        as_rows,
    ):
        assert_explained(curve.explain(*operands), rows)


def sliced_and_chunked(cells):
    return pa.chunked_array([["00", *cells[:2]], cells[2:]])[1:]


def polars_series(values):
    return pytest.importorskip("polars").Series(values)


@pytest.mark.parametrize("form", [pa.array, sliced_and_chunked, pd.Series, polars_series])
def test_columns_of_text_with_nulls(curve, form):
    row = signed(curve.name)
    good = Row(row.public_key.hex(), MESSAGE.decode(), row.signature.hex())
    rows = [good, good.but("base64", signature=base64.b64encode(row.signature).decode())]
    rows += [good.but("from hex", message=MESSAGE.hex()), good]
    rows += [good.but("DER", signature=to_der(row.signature).hex())]
    found = curve.explain(*map(form, columns([*rows, good.but(signature=None), *rows])))
    assert found.pop(len(rows)) == "the signature is null"
    assert_explained(found, [*rows, good, *rows])


def test_operands_on_a_gpu(curve, gpu):
    rows = array_rows(curve)
    keys, messages, signatures = columns(rows)
    operands = byte_form(keys[:1]), byte_form(messages), limb_form(signatures)
    assert_explained(curve.explain(*map(ecbatch.to_device, operands)), rows)


def test_exactly_the_rows_that_verify_refuses(curve, native_device):
    example = examples(curve.name)["verify"]
    found = curve.explain(*example.columns, device=native_device)
    assert found == {i: MISMATCH for i, valid in enumerate(example.expected) if not valid}
    assert {type(row) for row in found} == {int}
    assert curve.explain([], [], [], device=native_device) == {}


def test_wrong_arguments_raise_as_in_verify():
    row = signed("p256")
    with pytest.raises(ValueError, match="differ in their number of rows"):
        p256.explain(row.public_key, [b""] * 2, [row.signature] * 3)
    with pytest.raises(ValueError, match="unknown hash"):
        p256.explain(row.public_key, b"", row.signature, hash="md5")
    with pytest.raises(TypeError, match="low_s"):
        sm2.explain(row.public_key, b"", row.signature, low_s=True)


def test_progress(capsys):
    row = signed("p256")
    assert p256.explain(row.public_key, b"", row.signature, progress=True) == {0: MISMATCH}
    assert "explain: 100%" in capsys.readouterr().err


def test_one_cause_costs_about_one_more_verification_of_its_rows(monkeypatch):
    count, run, verified = 1900, running.run_once, []
    good, twice = signed("secp256k1"), signed("secp256k1", peer_digest("sha256", MESSAGE))

    def counting(device, estimate, *rest):
        if estimate.job.operation.name.startswith("verify"):
            verified.append(estimate.job.rows)
        return run(device, estimate, *rest)

    monkeypatch.setattr(running, "run_once", counting)
    signatures = [good.signature] * 100 + [twice.signature] * count
    found = secp256k1.explain(good.public_key, MESSAGE, signatures, device="cpu")
    assert found == dict.fromkeys(range(100, 2000), "would pass if the message is hashed twice")
    assert len(verified) < 20
    assert sum(verified) < len(signatures) + 1.4 * count
