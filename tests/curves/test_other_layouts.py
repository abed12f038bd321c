"""Values as Java, hardware tokens, libsodium and Bitcoin write them: read, or the cause named."""

import base64

import coincurve
import numpy as np
import pytest

import ecbatch
from ecbatch import FormatWarning, InvalidRowError, ed448, ed25519, p256, secp256k1, sm2, sm9
from support.key_files import openssl
from support.rows import compress, pack, rows

KEY = bytes.fromhex("a7d3" * 16)


def refusal(call, *arguments, **options):
    with pytest.raises(InvalidRowError) as caught:
        call(*arguments, **options)
    assert "a7d3" not in str(caught.value)
    return str(caught.value)


def signed(curve, wanted):
    """The first message whose signature is wanted, and that signature."""
    messages = [str(i) for i in range(600)]
    signatures = rows(curve.sign(KEY, messages, deterministic=True, device="cpu"))
    return next(pair for pair in zip(messages, signatures, strict=True) if wanted(pair[1]))


def der(r, s):
    body = b"".join(bytes([2, len(each)]) + each for each in (r, s))
    return bytes([0x30, *[0x81] * (len(body) > 127), len(body)]) + body


@pytest.mark.parametrize(
    ("curve", "key", "pieces"),
    [
        (sm2, "00" + KEY.hex(), ["33 bytes, not 32", "BigInteger", "0x"]),
        (p256, KEY[1:], ["31 bytes, not 32", "leading zeros"]),
        (sm2, KEY.hex()[1:], ["64 digits", "leading zeros", "0x"]),
        (sm2, KEY * 2, ["64 bytes, not 32"]),
        (ed25519, KEY * 2, ["64 bytes, not 32", "libsodium", "seed"]),
        (ed25519, "-----BEGIN", ["load_private_key"]),
    ],
)
def test_a_private_key_of_another_length(curve, key, pieces):
    message = refusal(curve.public_keys, key)
    assert [piece for piece in pieces if piece not in message] == []


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.uint64])
def test_integers_of_another_dtype(dtype):
    with pytest.raises((TypeError, ValueError), match=r"pass int64, or array\.tolist"):
        p256.fpmul(np.arange(3, dtype=dtype))


def test_der_with_wrong_padding(device):
    r, s = pack(p256.n - 1), b"\x7f" * 31
    padded = [der(r, s), der(b"\0" + r, b"\0" + s), der(bytes(32) + r, bytes(33) + s)]
    strict = der(b"\0" + r, s)
    bad = [strict + b"\0", strict[:-1], der(b"", s), der(b"\1" + r, s), der(pack(p256.n), s), None]
    given = [strict, *padded, *bad]
    raw, ok = p256.signatures_from_der(given, strict=False, errors="mask", device=device)
    assert ok.tolist() == [True] * 4 + [False] * len(bad)
    assert rows(raw[:4]) == [r + b"\0" + s] * 4
    assert not p256.signatures_from_der(padded, errors="mask", device=device)[1].any()
    with ecbatch.Batcher() as batcher:
        future = batcher.submit(p256.signatures_from_der, padded[0], strict=False)
        assert future.result() == r + b"\0" + s


def test_the_blobs_and_sign_bytes_of_signatures(curve):
    message, signature = signed(curve, lambda row: row[0] >= 0x80 and row[32] < 0x80)
    r, s, zeros = signature[:32], signature[32:], bytes(32)
    cases = {zeros + r + zeros + s: "SKF or SDF", r + zeros + s + zeros: "SKF or SDF"}
    cases |= {b"\0" + signature: "sign byte of Java's BigInteger is cut from the signature's r"}
    if curve is not sm2:
        high_s = pack(curve.n - int.from_bytes(s, "big"))
        cases |= {r + b"\0" + high_s: "signature's s", b"\0" + r + b"\0" + high_s: "r and s"}
    found = curve.explain(curve.public_keys(KEY), message, list(cases))
    for row, piece in enumerate(cases.values()):
        assert found[row].startswith("would pass if") and piece in found[row]


def test_the_wrappers_of_public_keys():
    point, bits, zeros = sm2.public_keys(KEY).tobytes(), b"\0\1\0\0", bytes(32)
    certificate = openssl("req -new -x509 -key input -subj /CN=a -sm3", sm2.dump_private_key(KEY))
    cases = {
        bits + zeros + point[:32] + zeros + point[32:]: "SKF or SDF",
        bits + point: "SKF or SDF",
        b"\4\x41\4" + point: "PKCS#11",
        b"\4\x21" + compress(point): "PKCS#11",
        certificate.decode(): "decoded from PEM and the public key is taken out of its certificate",
        base64.b64decode(b"".join(certificate.splitlines()[1:-1])): "out of its certificate",
    }
    found = sm2.explain(list(cases), "m", sm2.sign(KEY, "m"))
    for row, piece in enumerate(cases.values()):
        assert found[row].startswith("would pass if") and piece in found[row]


def test_der_that_does_not_match():
    signature = p256.sign(KEY, "m", encoding="der")[0]
    found = p256.explain(p256.public_keys(KEY), "other", [signature, signature[:-1]])
    assert found == {
        0: "the signature does not match, even if the signature is read as DER (encoding='der')",
        1: "the signature has the wrong length",
    }


@pytest.mark.parametrize("curve", [ed25519, ed448], ids=repr)
def test_explain_on_edwards_curves(curve):
    key = (KEY * 2)[: curve._kinds.width]
    point, signature = curve.public_keys(key).tobytes(), curve.sign(key, "m").tobytes()
    keys = [point, point, point, bytes([4, len(point)]) + point, point]
    prehashed = curve.sign(key, "m", prehash=True).tobytes()
    other = curve.sign(key, "n").tobytes()
    found = curve.explain(keys, "m", [signature, prehashed, signature + b"m", signature, other])
    assert list(found) == [1, 2, 3, 4]
    for row, piece in enumerate(["prehash=True", "NaCl", "PKCS#11", "does not match"], 1):
        assert piece in found[row]


def test_explain_for_bip_340():
    point, signature = (
        secp256k1.public_keys(KEY).tobytes(),
        secp256k1.schnorr_sign(KEY, "m").tobytes(),
    )
    x, digest = point[:32], ecbatch.hash("sha256", "m")
    cases = [
        (compress(point), signature, "the public key is cut to its x"),
        (x, signature + b"\1", "Taproot's sighash type"),
        (x, secp256k1.schnorr_sign(KEY, digest).tobytes(), "replaced by its sha256 digest"),
        (base64.b64encode(x).decode(), signature, "decoded from base64"),
        (point, secp256k1.sign(KEY, "m").tobytes(), "the scheme is ECDSA (verify)"),
        (x, secp256k1.schnorr_sign(KEY, "n").tobytes(), "does not match"),
    ]
    keys, signatures, pieces = zip(*cases, (x, signature, None), strict=True)
    found = secp256k1.schnorr_explain(keys, "m", signatures)
    assert [pieces[row] in cause for row, cause in found.items()] == [True] * len(cases)
    assert secp256k1.explain(x, "m", signature) == {
        0: "would pass if the scheme is BIP-340's (schnorr_verify)"
    }


def test_the_header_byte_of_bitcoin(device):
    peer, digest = coincurve.PrivateKey(KEY), bytes(range(32))
    signature = peer.sign_recoverable(digest, hasher=None)
    pair, recovery_id = signature[:64], signature[64]
    keys = secp256k1.recover(digest, pair, [27 + recovery_id, 31 + recovery_id], device=device)
    assert rows(keys) == [peer.public_key.format(False)[1:]] * 2
    # With an r of 2, both r and r + n are the x of a point.
    ids, headers = [0, 1, 2, 3] * 2, list(range(27, 35))
    expected = rows(secp256k1.recover(digest, pack(2, 1), ids, device=device))
    assert rows(secp256k1.recover(digest, pack(2, 1), headers, device=device)) == expected
    assert len(set(expected)) == 4


def test_the_layouts_that_recover_does_not_take():
    digest = bytes(range(32))
    signature = secp256k1.sign_recoverable(KEY, digest, deterministic=True).tobytes()
    as_der = secp256k1.signatures_to_der(signature[:64])[0]
    assert "64 bytes, not 65 bytes; for r||s alone, pass v" in refusal(
        secp256k1.recover, digest, signature[:64]
    )
    assert "DER has no v" in refusal(secp256k1.recover, digest, as_der)
    assert "DER has no v" in refusal(secp256k1.recover, digest, as_der, 27)
    with pytest.warns(FormatWarning, match=r"header byte, pass signatures\[:, 1:\]"):
        secp256k1.recover(digest, b"\x1f" + signature[:63] + b"\x99", errors="mask")
    secp256k1.recover(digest, b"\x1f" + signature[1:], errors="mask")  # which gives no warning


@pytest.mark.parametrize("encoding", ["c1c3c2", "c1c2c3"])
def test_a_compressed_c1(device, encoding):
    messages, options = [b"a", b"bc" * 40, b"def", b"g"], {"encoding": encoding, "device": device}
    whole = sm2.encrypt(sm2.public_keys(KEY), messages, unsafe_nonces=[2, 3, 4, 5], **options)
    short = [compress(row[1:65]) + row[65:] for row in whole]
    assert {row[0] for row in short} == {2, 3}
    assert sm2.decrypt(KEY, short, **options) == messages
    assert sm2.decrypt([KEY, KEY], short[0], **options) == messages[:1] * 2
    negated = bytes([short[2][0] ^ 1]) + short[2][1:]
    mixed = [whole[0], short[1], negated, short[3][:-1]]
    assert sm2.decrypt(KEY, mixed, errors="mask", **options)[0] == [*messages[:2], b"", b""]


def test_decrypt_names_the_layout_that_would_work():
    layouts = [{"encoding": e, "prefix": p} for e in ("c1c3c2", "c1c2c3") for p in (True, False)]
    for written in [*layouts, {"encoding": "der"}]:
        ciphertext = sm2.encrypt(sm2.public_keys(KEY), "a7d3", **written)[0]
        advice = "It would decrypt with " + ", ".join(f"{k}={v!r}" for k, v in written.items())
        for read in layouts:
            if read != written:
                good = sm2.encrypt(sm2.public_keys(5), "m", **read)[0]
                assert refusal(sm2.decrypt, [5, KEY], [good, ciphertext], **read).endswith(advice)
        assert "No other layout fits. So the key is wrong" in refusal(sm2.decrypt, 5, ciphertext)


def test_decrypt_of_sm9_names_the_layout_or_gmssl():
    key, public = sm9.encrypt_keys(5, "ann"), sm9.encrypt_master_public(5)
    ciphertext = sm9.encrypt(public, "ann", "m", encoding="der")[0]
    assert refusal(sm9.decrypt, key, "ann", ciphertext, length=1).endswith("with encoding='der'")
    other_c3 = ciphertext[:-35] + bytes(32) + ciphertext[-3:]
    message = refusal(sm9.decrypt, key, "ann", other_c3, length=1, encoding="der")
    assert "GmSSL 3 makes C3 with HMAC" in message
