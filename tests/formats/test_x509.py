"""`ecbatch.x509`, against `cryptography` and OpenSSL, and on public roots."""

import base64
import json
import re
from pathlib import Path

import pyarrow as pa
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

import ecbatch
from ecbatch import FormatWarning, InvalidRowError, sm2
from ecbatch._keys import armour
from ecbatch.reference.der import _element
from ecbatch.x509 import verify_signatures
from support.certificates import DER, PEM, certificate, crl, key_info, request
from support.peers import openssl

asn1 = pytest.importorskip("asn1crypto.parser")

SHA256 = hashes.SHA256()
CURVES = ec.SECP256R1, ec.SECP384R1, ec.SECP521R1, ec.SECP256K1, ec.BrainpoolP256R1, ec.SECP224R1
HASHES = SHA256, hashes.SHA384(), hashes.SHA512(), hashes.SHA224()
KEY, OTHER = (ec.derive_private_key(number, ec.SECP256R1()) for number in (5, 6))
GOOD = certificate(KEY, SHA256).public_bytes(DER)


@pytest.fixture(scope="module")
def rsa_key():
    return rsa.generate_private_key(65537, 2048)


def parts_of(der):
    """The whole elements within one."""
    content, parts = asn1.parse(der)[4], []
    while content:
        size = asn1.peek(content)
        parts.append(content[:size])
        content = content[size:]
    return parts


def sequence(*parts):
    return _element(0x30, b"".join(parts))


def resigned(message, algorithm, hash=SHA256):
    return sequence(message, algorithm, _element(3, b"\0" + KEY.sign(message, ec.ECDSA(hash))))


def fault_of(objects, issuers=None):
    """It is put between two good rows, which it must leave as they are."""
    columns = [GOOD, objects, GOOD], None if issuers is None else [GOOD, *issuers, GOOD]
    valid, ok = verify_signatures(*columns, errors="mask")
    assert valid.tolist() == ok.tolist() == [True, False, True]
    with pytest.raises(InvalidRowError) as caught:
        verify_signatures(*columns)
    assert caught.value.rows == [1]
    return caught.value.operand, caught.value.cause


def test_curves_hashes_and_kinds_of_object_may_differ_from_row_to_row(device):
    signers = [(ec.generate_private_key(curve()), each) for curve in CURVES for each in HASHES]
    signers = signers[:: 9 if device in ("reference", "_model") else 1]
    signers += [
        (each.generate(), None) for each in (ed25519.Ed25519PrivateKey, ed448.Ed448PrivateKey)
    ]
    objects, issuers = [], []
    for place, (key, hash) in enumerate(signers):
        made = certificate(key, hash, OTHER), crl(key, hash, place % 2), request(key, hash)
        objects += [each.public_bytes([DER, PEM][place % 2]) for each in made]
        issuers += [
            certificate(key, hash).public_bytes(PEM).decode(),
            key_info(key, DER),
            key_info(key),
        ]
    assert verify_signatures(objects, issuers, device=device).tolist() == [True] * len(objects)
    assert not verify_signatures(objects[3:], issuers[:-3], device=device).any()


def test_an_objects_own_key_and_single_values():
    rows = [
        GOOD,
        certificate(KEY, SHA256, OTHER).public_bytes(PEM),
        request(OTHER, SHA256).public_bytes(PEM),
    ]
    assert verify_signatures(pa.array(rows)).tolist() == [True, False, True]
    assert verify_signatures(rows, GOOD).tolist() == [True, True, False]
    issuers = key_info(OTHER), key_info(KEY), key_info(ed25519.Ed25519PrivateKey.generate())
    assert verify_signatures(GOOD, issuers).tolist() == [False, True, False]
    assert verify_signatures([], GOOD).shape == (0,)


def test_a_short_signature_is_invalid_also_in_a_single_value():
    key = ed25519.Ed25519PrivateKey.from_private_bytes(bytes(32))
    good = certificate(key, None).public_bytes(DER)
    message, algorithm, signature = parts_of(good)
    short = sequence(message, algorithm, _element(3, asn1.parse(signature)[4][:-1]))
    assert verify_signatures(short).tolist() == [False]
    assert verify_signatures(short, [good, good]).tolist() == [False, False]


def test_text_as_tools_write_it():
    pem = armour.pem(GOOD, "CERTIFICATE").decode()
    csr = request(KEY, SHA256).public_bytes(PEM).decode()
    rows = [
        f"subject=CN = example\r\n{pem}".replace("\n", "\r\n"),
        pem.replace("\n", "\\n"),
        base64.b64encode(GOOD).decode(),
        csr.replace("CERTIFICATE", "NEW CERTIFICATE"),
    ]
    assert verify_signatures(rows).all()
    private = ecbatch.p256.dump_private_key(5).decode()
    assert verify_signatures([private + pem, pem + private, pem + "\0"]).all()
    cut = [pem[:length] for length in range(len(pem.rstrip()))]
    assert verify_signatures([pem, None, *cut]).tolist() == [True] + [False] * (len(cut) + 1)
    with pytest.warns(FormatWarning, match="no row is one certificate"):
        assert not verify_signatures(private)


def test_a_bundle_is_a_bad_row():
    pem = armour.pem(GOOD, "CERTIFICATE")
    for bundle in pem + pem, key_info(OTHER) + pem, pem + key_info(OTHER):
        assert fault_of(bundle) == ("objects", "ambiguous")
        assert fault_of(GOOD, [bundle]) == ("issuers", "ambiguous")


def test_text_inside_der_is_not_taken_for_it():
    pem = armour.pem(GOOD, "CERTIFICATE")
    forged = sequence(sequence(_element(4, b"\n" + pem)), *parts_of(GOOD)[1:])
    rows = [forged, forged + b"\0", forged[:-1], GOOD + pem, pem + GOOD]
    assert verify_signatures([GOOD, *rows], GOOD).tolist() == [True] + [False] * len(rows)
    assert fault_of(GOOD, [forged[:-1]]) == ("issuers", "encoding")
    assert not ecbatch.p256.load_public_keys(forged[:-1], errors="mask")[1]
    line = KEY.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    for text in pem, line:
        with pytest.raises(ValueError, match="not PEM"):
            ecbatch.p256.load_public_key(sequence(b"\5\0", _element(4, b"\n%s\n" % text)))


@pytest.mark.parametrize("make", [certificate, crl, request])
def test_no_damage_leaves_an_object_valid(make):
    der = make(KEY, SHA256).public_bytes(DER)
    message, algorithm, signature = parts_of(der)
    rows = [der[:length] for length in range(len(der))]
    rows += [
        der[:at] + bytes([der[at] ^ 1 << bit]) + der[at + 1 :]
        for at in range(len(der))
        for bit in (0, 7)
    ]
    rows += [der + b"\0", der + der, sequence(message, algorithm, signature, b"\5\0")]
    rows += [sequence(message, algorithm, _element(3, asn1.parse(signature)[4] + b"\0"))]
    rows += [
        b"\x30\x83"
        + len(message + algorithm + signature).to_bytes(3, "big")
        + message
        + algorithm
        + signature
    ]
    valid, _ = verify_signatures([der, *rows], GOOD, errors="mask")
    assert valid.tolist() == [True] + [False] * len(rows)


@pytest.mark.parametrize("make", [certificate, crl])
def test_the_algorithm_inside_must_be_that_outside(make, rsa_key):
    message, algorithm, _ = parts_of(make(KEY, SHA256).public_bytes(DER))
    of_sha384 = parts_of(make(KEY, hashes.SHA384()).public_bytes(DER))[1]
    of_rsa = parts_of(make(rsa_key, SHA256).public_bytes(DER))[1]
    rows = [
        resigned(message, algorithm),
        resigned(message, of_sha384, hashes.SHA384()),
        resigned(message, sequence(*parts_of(algorithm), b"\5\0")),
        resigned(message, of_rsa),
    ]
    assert verify_signatures(rows, GOOD).tolist() == [True, False, False, False]


def test_a_crl_and_a_certificate_of_version_one():
    for make in certificate, crl:
        message, algorithm, _ = parts_of(make(KEY, SHA256).public_bytes(DER))
        assert verify_signatures(resigned(sequence(*parts_of(message)[1:]), algorithm), GOOD)


def test_what_cannot_be_checked_is_a_bad_row(rsa_key):
    unsupported = "objects", "unsupported"
    assert fault_of(certificate(rsa_key, SHA256).public_bytes(PEM)) == unsupported
    assert fault_of(request(rsa_key, SHA256).public_bytes(DER), [GOOD]) == unsupported
    message, *_ = parts_of(request(KEY, SHA256).public_bytes(DER))
    sha1 = sequence(bytes.fromhex("06072a8648ce3d0401"))
    assert fault_of(resigned(message, sha1, hashes.SHA1())) == unsupported
    assert fault_of(crl(KEY, SHA256).public_bytes(DER)) == ("objects", "no_key")

    p256_oid = bytes.fromhex("2a8648ce3d030107")
    other_curve = key_info(KEY, DER).replace(p256_oid, p256_oid[:-1] + b"\4")
    assert fault_of(GOOD, [other_curve]) == ("issuers", "unsupported")
    assert fault_of(GOOD, [None]) == ("issuers", "null")
    assert fault_of(GOOD, [ecbatch.p256.load_public_key(GOOD)]) == ("issuers", "encoding")
    # That an RSA key did not make an ECDSA signature needs no check.
    assert not verify_signatures(GOOD, key_info(rsa_key))


def test_sm2_as_openssl_signs_under_each_id(device):
    key = sm2.dump_private_key(sm2.generate_keys(1))
    ids = ["1234567812345678", "another", ""]
    rows = [
        openssl(
            f"req -new {x509_flag} -key key -subj /CN=a -sm3"
            + f" -sigopt distid:{each}" * bool(each),
            key=key,
        )
        for each, x509_flag in zip(ids, ("-x509", "", "-x509"), strict=True)
    ]
    assert verify_signatures(rows, device=device).tolist() == [True, False, False]
    valid = verify_signatures([*rows, rows[0], GOOD], user_id=[*ids, None, ""], device=device)
    assert valid.tolist() == [True, True, True, False, True]


def test_ecdsa_with_a_key_on_the_curve_of_sm2():
    curve = ecbatch.Curve(sm2.p, sm2.a, sm2.b, sm2.gx, sm2.gy, sm2.n)
    message, algorithm, _ = parts_of(GOOD)
    signature = _element(3, b"\0" + curve.sign(9, message, encoding="der")[0])
    issuers = [sm2.dump_public_key(sm2.public_keys(key)) for key in (9, 10)]
    assert verify_signatures(sequence(message, algorithm, signature), issuers).tolist() == [
        True,
        False,
    ]


@pytest.mark.filterwarnings("ignore:Parsed a serial number")
def test_the_roots_of_certifi():
    bundle = Path(pytest.importorskip("certifi").where()).read_text(encoding="utf-8")
    roots = re.findall(r"-----BEGIN.*?END CERTIFICATE-----", bundle, re.DOTALL)
    keys = [x509.load_pem_x509_certificate(root.encode()).public_key() for root in roots]
    expected = [isinstance(key, ec.EllipticCurvePublicKey) for key in keys]
    valid, ok = verify_signatures(roots, errors="mask")
    assert valid.tolist() == ok.tolist() == expected
    assert 20 < sum(expected) < len(roots)


def test_the_sm2_certificates_and_crls_of_public_authorities(samples, fast_device):
    folder = samples / "sm2"
    names = [name.replace(" ", "_") for name in json.loads((folder / "expected.json").read_text())]
    issuers = [(folder / name).read_bytes() for name in names if not name.endswith(".crl")]
    for name in names:
        assert verify_signatures((folder / name).read_bytes(), issuers, device=fast_device).any(), (
            name
        )
    assert fault_of((folder / "ICE.crl").read_bytes(), issuers[:1]) == ("objects", "unsupported")
    requests = [
        (folder / name).read_bytes() for name in ("cfca0.csr", "cfca1.csr", "sm2-noza-csr.csr")
    ]
    assert verify_signatures(requests).tolist() == [True, False, False]
