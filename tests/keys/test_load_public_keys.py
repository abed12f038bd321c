"""A key a row, from a SubjectPublicKeyInfo or a certificate."""

import base64
import functools
import os
from pathlib import Path

import numpy as np
import pytest
from Cryptodome.Util.asn1 import DerBitString, DerObjectId, DerOctetString, DerSequence

import ecbatch
from ecbatch import InvalidRowError, ed25519, p256, sm2
from ecbatch._curves.named import CURVES, EDWARDS_CURVES, MONTGOMERY_CURVES
from support.key_files import base64url, openssl
from support.rows import pack, rows

TOY = ecbatch.Curve(10007, 1, 28, 2, 4582, 9851)


def der_of(pem):
    return base64.b64decode(b"".join(pem.splitlines()[1:-1]))


@functools.cache
def pair(curve):
    """A public key, and its PEM."""
    point = curve.public_keys(b"\0" + b"\7" * (curve._kinds.key.widths[0] - 1)).tobytes()
    return point, curve.dump_public_key(point)


def spellings(pem):
    der, text = der_of(pem), pem.decode()
    bare = [der, base64.b64encode(der), base64.encodebytes(der).decode(), base64url(der)]
    bare += [der.hex(), "0x" + der.hex().upper(), b"\\x" + der.hex().encode()]
    other = "-----BEGIN EC PARAMETERS-----\nAA==\n-----END EC PARAMETERS-----\n"
    return [*bare, pem, other + text, *(text.replace("\n", end) for end in ("\r\n", "\\n", ""))]


def cause_of(curve, row, **options):
    with pytest.raises(InvalidRowError) as caught:
        curve.load_public_keys([pair(curve)[1], row], **options)
    assert (caught.value.rows, caught.value.operand) == ([1], "rows")
    return caught.value.cause


@pytest.mark.parametrize("curve", [*CURVES, *MONTGOMERY_CURVES, *EDWARDS_CURVES, TOY], ids=repr)
def test_every_spelling_on_every_curve(curve, device):
    point, pem = pair(curve)
    given = spellings(pem)
    assert rows(curve.load_public_keys(given, device=device)) == [point] * len(given)
    assert curve.load_public_keys([], device=device).shape == (0, len(point))
    for other in {p256, sm2, ed25519, ecbatch.x25519, TOY} - {curve}:
        assert cause_of(curve, pair(other)[1], device=device) == "other_curve"


def test_certificates_and_other_forms_of_openssl(device):
    private, point = p256.dump_private_key(5), p256.public_keys(5).tobytes()
    certificate = openssl("req -new -x509 -key input -subj /CN=example", private)
    request = openssl("req -new -key input -subj /CN=example", private)
    given = [*spellings(certificate), der_of(certificate) + bytes(5), private + certificate]
    given += [openssl("x509 -in input -addtrust serverAuth -trustout -text", certificate)]
    given += [openssl("x509 -req -in input -signkey key", request, key=private)]  # version 1
    for flags in "", "-param_enc explicit":
        for form in "compressed", "uncompressed":
            given += [openssl(f"ec -in input -pubout {flags} -conv_form {form}", private)]
    assert rows(p256.load_public_keys(given, device=device)) == [point] * len(given)
    assert cause_of(p256, der_of(request), device=device) == "encoding"
    explicit = der_of(given[-1])
    for value in p256.p, p256.a % p256.p, p256.b, p256.gx, p256.gy, p256.n:
        changed = explicit.replace(value.to_bytes(32, "big"), (value ^ 2).to_bytes(32, "big"))
        assert cause_of(p256, changed, device=device) == "other_curve"


@pytest.mark.parametrize(
    "seed, is_read",
    [("", True), ("030200ff", True), ("030203f8", True)]
    + [(each, False) for each in ("0300", "030100", "03023d00", "030203ff", "040200ff")],
)
def test_the_seed_of_explicit_parameters_must_be_a_bit_string(seed, is_read):
    point, _ = pair(p256)
    a, b = (DerOctetString(pack(each % p256.p)) for each in (p256.a, p256.b))
    field = DerSequence([DerObjectId("1.2.840.10045.1.1"), p256.p])
    generator = DerOctetString(b"\4" + pack(p256.gx, p256.gy))
    curve = DerSequence([1, field, DerSequence([a, b, bytes.fromhex(seed)]), generator, p256.n])
    algorithm = DerSequence([DerObjectId("1.2.840.10045.2.1"), curve])
    der = DerSequence([algorithm, DerBitString(b"\4" + point)]).encode()
    keys, ok = p256.load_public_keys([der], errors="mask")
    assert (ok.tolist(), rows(keys) == [point]) == ([is_read], is_read)


def test_bad_rows(device):
    point, pem = pair(sm2)
    der = der_of(pem)
    short = bytes([0x30, der[1] - 2]) + der[2:-67] + b"\x40" + der[-66:-2]
    cases = [
        (None, "null"),
        ("\ud800", "not_unicode"),
        *(
            (row, "encoding")
            for row in (b"", point, der[:-1], der + b"\0", pem[:-20], der.hex()[1:])
        ),
        (sm2.dump_private_key(5), "encoding"),
        (der[:-1] + bytes([der[-1] ^ 1]), "not_on_curve"),
        (der[:-65] + bytes(65), "infinity"),
        (short, "length"),
        (pem + b" " * 2**18, "length"),
    ]
    assert [cause_of(sm2, row, device=device) for row, _ in cases] == [cause for _, cause in cases]
    keys, ok = sm2.load_public_keys([der, *(row for row, _ in cases)], errors="mask", device=device)
    assert ok.tolist() == [True] + [False] * len(cases)
    assert rows(keys) == [point] + [b"\xff" * 64] * len(cases)
    identity = der_of(pair(ed25519)[1])[:-32] + b"\1" + bytes(31)
    assert cause_of(ed25519, identity, device=device) == "small_order"


def test_many_rows_on_several_threads():
    points = sm2.fpmul(np.arange(1, 9001), device="cpu")
    start = np.frombuffer(der_of(pair(sm2)[1])[:-64], np.uint8)
    infos = np.hstack([np.broadcast_to(start, (len(points), len(start))), points])
    for column in infos, np.asfortranarray(infos), np.array(ecbatch.to_hex(infos)):
        assert (sm2.load_public_keys(column, device="cpu", threads=3) == points).all()


def test_rows_on_a_gpu(gpu):
    point, pem = pair(sm2)
    infos = ecbatch.to_device(np.frombuffer(der_of(pem) * 2, np.uint8).reshape(2, -1))
    assert rows(sm2.load_public_keys(infos).numpy()) == [point] * 2


def test_through_a_batcher_and_dask():
    da = pytest.importorskip("dask.array")
    from ecbatch.dask import map as dask_map

    point, pem = pair(ed25519)
    with ecbatch.Batcher() as batcher:
        good, bad = (batcher.submit(ed25519.load_public_keys, row) for row in (pem, pair(sm2)[1]))
        assert (good.result(), bad.exception().cause) == (point, "other_curve")
    column = da.from_array(np.array([pem.decode()] * 3, object), 2)
    assert rows(dask_map(ed25519.load_public_keys, column).compute()) == [point] * 3


def test_the_certificates_of_authorities():
    folder = Path(os.environ.get("ECBATCH_VECTORS", "absent")).parent / "samples" / "sm2"
    files = [path.read_bytes() for name in ("*.cer", "*CA*.pem") for path in folder.glob(name)]
    if not files:
        pytest.skip("there are no samples beside $ECBATCH_VECTORS")
    assert rows(sm2.load_public_keys(files)) == list(map(sm2.load_public_key, files))
