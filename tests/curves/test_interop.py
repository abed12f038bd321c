"""Both directions against cryptography, coincurve, gmssl and the openssl command."""

import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

import coincurve
import pytest
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from ecbatch import p256, secp256k1, sm2
from support.edges import verification_edges
from support.oracles import DEFAULT_USER_ID, PEER_CURVES, oracle
from support.peers import gmssl_signer
from support.rows import INFINITY, affordable, assert_rows, pack, rows, to_der

MESSAGES = [b"ledger row 1", b"", bytes(range(200)), "账本".encode()]


def signers(curve, device, count=4):
    """Keys, public keys and messages; one row on the reference."""
    group, messages = oracle(curve.name), affordable(device, MESSAGES[:count], 1)
    keys = group.scalars("keys", len(messages))
    return keys, [group.point(d) for d in keys], messages


def cryptography_accepts(curve, public_key, data, signature, algorithm):
    key = ec.EllipticCurvePublicKey.from_encoded_point(
        PEER_CURVES[curve.name], b"\x04" + public_key
    )
    try:
        key.verify(signature, data, ec.ECDSA(algorithm))
    except InvalidSignature:
        return False
    return True


@pytest.mark.parametrize("name", ["sha256", "sha512"])
def test_cryptography_verifies_our_signatures(ecdsa_curve, device, name):
    keys, public_keys, messages = signers(ecdsa_curve, device)
    signatures = ecdsa_curve.sign(keys, messages, hash=name, encoding="der", device=device)
    for row in zip(public_keys, messages, signatures, strict=True):
        assert cryptography_accepts(ecdsa_curve, *row, getattr(hashes, name.upper())())


@pytest.mark.parametrize("name", ["sha256", "sha384"])
def test_we_verify_and_repeat_cryptography_signatures(ecdsa_curve, device, name):
    curve, options = ecdsa_curve, {"hash": name, "encoding": "der", "device": device}
    keys, public_keys, messages = signers(curve, device)
    algorithm = ec.ECDSA(getattr(hashes, name.upper())(), deterministic_signing=True)
    signatures = [
        ec.derive_private_key(d, PEER_CURVES[curve.name]).sign(message, algorithm)
        for d, message in zip(keys, messages, strict=True)
    ]
    assert_rows(curve.verify(public_keys, messages, signatures, **options), [True] * len(keys))
    assert_rows(curve.sign(keys, messages, deterministic=True, low_s=False, **options), signatures)


def test_keys_and_ecdh_with_cryptography(ecdsa_curve, device):
    curve = ecdsa_curve
    ours = curve.generate_keys(1, device=device)
    (encoded,) = rows(curve.encode_points(curve.public_keys(ours, device=device), device=device))
    peer = ec.generate_private_key(PEER_CURVES[curve.name])
    our_key = ec.EllipticCurvePublicKey.from_encoded_point(peer.curve, encoded)
    forms = serialization.PublicFormat.CompressedPoint, serialization.PublicFormat.UncompressedPoint
    theirs = [peer.public_key().public_bytes(serialization.Encoding.X962, form) for form in forms]
    assert_rows(curve.ecdh(ours, theirs, device=device), [peer.exchange(ec.ECDH(), our_key)] * 2)


def test_cryptography_agrees_on_the_verification_edges(ecdsa_curve):
    cases = [c for c in verification_edges(ecdsa_curve.name) if c.public_key != INFINITY]
    prehashed = utils.Prehashed(hashes.SHA256())
    verdicts = {
        c.label: cryptography_accepts(
            ecdsa_curve, c.public_key, c.digest, to_der(c.signature), prehashed
        )
        for c in cases
    }
    assert verdicts == {c.label: c.valid for c in cases}


def test_coincurve_verifies_our_signatures(device):
    # libsecp256k1 refuses a high s, so this also checks our default.
    keys, public_keys, messages = (column * 4 for column in signers(secp256k1, device))
    signatures = secp256k1.sign(keys, messages, encoding="der", device=device)
    for public_key, message, signature in zip(public_keys, messages, signatures, strict=True):
        assert coincurve.PublicKey(b"\x04" + public_key).verify(signature, message)


def test_we_verify_and_repeat_coincurve_signatures(device):
    keys, _, messages = signers(secp256k1, device)
    peers = [coincurve.PrivateKey(pack(d)) for d in keys]
    public_keys = [peer.public_key.format(compressed=True) for peer in peers]
    signatures = [peer.sign(message) for peer, message in zip(peers, messages, strict=True)]
    options = {"encoding": "der", "device": device}
    result = secp256k1.verify(public_keys, messages, signatures, low_s=True, **options)
    assert_rows(result, [True] * len(keys))
    assert_rows(secp256k1.sign(keys, messages, deterministic=True, **options), signatures)


def test_group_operations_with_coincurve(device):
    group = oracle("secp256k1")
    scalars = [pack(k) for k in affordable(device, group.scalars("coincurve", 100), 1)]
    points = [coincurve.PublicKey.from_secret(pack(d)) for d in group.scalars("q", len(scalars))]
    products = [point.multiply(k) for point, k in zip(points, scalars, strict=True)]
    sums = map(coincurve.PublicKey.combine_keys, map(list, zip(points, products, strict=True)))
    compressed = [point.format() for point in points]
    result = secp256k1.upmul(scalars, compressed, device=device)
    assert_rows(result, [point.format(compressed=False)[1:] for point in products])
    result = secp256k1.add(compressed, result, device=device)
    assert_rows(result, [point.format(compressed=False)[1:] for point in sums])


@functools.cache
def gmssl_signature(key, public_key, message, nonce):
    return bytes.fromhex(gmssl_signer(key, public_key).sign_with_sm3(message, pack(nonce).hex()))


def test_gmssl_verifies_our_signatures(device):
    keys, public_keys, messages = signers(sm2, device, 2)
    signatures = rows(sm2.sign(keys, messages, device=device))
    for d, public_key, message, signature in zip(
        keys, public_keys, messages, signatures, strict=True
    ):
        assert gmssl_signer(d, public_key).verify_with_sm3(signature.hex(), message)


def test_we_verify_and_repeat_gmssl_signatures(device):
    keys, public_keys, messages = signers(sm2, device)
    nonces = oracle("sm2").scalars("nonces", len(keys))
    signatures = list(map(gmssl_signature, keys, public_keys, messages, nonces))
    assert_rows(sm2.verify(public_keys, messages, signatures, device=device), [True] * len(keys))
    assert_rows(sm2.sign(keys, messages, unsafe_nonces=nonces, device=device), signatures)


class OpenSSL:
    """SM2 through `openssl pkeyutl`. With no user ID, the data is the digest e."""

    # SubjectPublicKeyInfo up to x, and PKCS#8 up to d, on 1.2.156.10197.1.301. Some releases of
    # 3.0 cannot read an SM2 key from SEC 1's shorter form.
    PUBLIC = bytes.fromhex("3059 3013 06072a8648ce3d0201 06082a811ccf5501822d 034200 04")
    PRIVATE = bytes.fromhex(
        "3041 020100 3013 06072a8648ce3d0201 06082a811ccf5501822d 0427 3025 020101 0420"
    )

    def sign(self, key, data, user_id):
        done = self.pkeyutl(["-sign"], user_id, inkey=self.PRIVATE + pack(key), data=data)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def accepts(self, public_key, data, signature, user_id=None):
        files = {"inkey": self.PUBLIC + public_key, "data": data, "sigfile": signature}
        done = self.pkeyutl(["-verify", "-pubin"], user_id, **files)
        # A refusal and a command that could not run have the same exit status.
        assert b"Signature Verifi" in done.stdout, done.stderr
        return done.returncode == 0

    def pkeyutl(self, arguments, user_id, **files):
        command = ["openssl", "pkeyutl", *arguments, "-keyform", "DER"]
        if user_id is not None:
            # Versions differ in their default ID, so it is always given.
            command += ["-rawin", "-digest", "sm3", "-pkeyopt", f"distid:{user_id.decode()}"]
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                path = Path(folder) / name
                path.write_bytes(content)
                command += ["-in" if name == "data" else f"-{name}", str(path)]
            return subprocess.run(command, capture_output=True, timeout=60, check=False)


@pytest.fixture(scope="module")
def openssl():
    if not shutil.which("openssl"):
        pytest.skip("the openssl command is not installed")
    command = ["openssl", "list", "-signature-algorithms"]
    if b"SM2" not in subprocess.run(command, capture_output=True, timeout=60, check=False).stdout:
        pytest.skip("this openssl command has no SM2 signatures")
    return OpenSSL()


each_user_id = pytest.mark.parametrize(
    "user_id", [DEFAULT_USER_ID, b"", b"u" * 300], ids=["default", "empty", "long"]
)


@each_user_id
def test_openssl_verifies_our_signatures(openssl, device, user_id):
    (key,), (public_key,), (message,) = signers(sm2, device, 1)
    (signature,) = sm2.sign(key, message, user_id=user_id, encoding="der", device=device)
    assert openssl.accepts(public_key, message, signature, user_id)


@each_user_id
def test_we_verify_openssl_signatures(openssl, device, user_id):
    (key,), (public_key,), (message,) = signers(sm2, device, 1)
    signature = openssl.sign(key, message, user_id)
    result = sm2.verify(
        public_key, message, signature, user_id=user_id, encoding="der", device=device
    )
    assert_rows(result, [True])


def test_openssl_agrees_on_the_verification_edges(openssl):
    # gmssl cannot judge these: it accepts r = 0 and s + n.
    cases = [c for c in verification_edges("sm2") if c.public_key != INFINITY]
    verdicts = {
        c.label: openssl.accepts(c.public_key, c.digest, to_der(c.signature)) for c in cases
    }
    assert verdicts == {c.label: c.valid for c in cases}


# The remaining cases were made after faults that users reported in other libraries.

# The key, the user ID and the signature of b"ledger row 1" with the nonce 7.
SM2_SIGNATURES = {
    "x starts with 04": (
        0xB,
        DEFAULT_USER_ID,
        (
            "b638f9196cab763370f3cd9670825e09cef5264e0c40c7ae9e78c65ac87b0b6a"
            "18f670fd470d7e50d875d8e0c3887f214277847378c3ccd5c2de4133b399d10f"
        ),
    ),
    "x starts with 00": (
        0x147,
        DEFAULT_USER_ID,
        (
            "a0d27dc1ebdc8211953afe9f5c5ec80407c2e44225b21d1427a872cd7d6e6387"
            "b58590ab62204302c36b6ddc712dfed5c725fefa620e4602a46051dd1d729f77"
        ),
    ),
    "default ID": (
        0x2,
        DEFAULT_USER_ID,
        (
            "bad3062e4c89bbfd836b144a881ca8f9cc1927f959fda5761d22ac0db348e71a"
            "d8c8a68a77a42d56fdb89d23a5423a036549b9e89bb443405c38d2add5966775"
        ),
    ),
    "empty ID": (
        0x2,
        b"",
        (
            "7f13fefb3035aa6581c9ad5d087d5111d55a5249790b9b9a32bff2d1e407ef07"
            "009d5602dfdc3911a9798c6ca501c9f3ed1a68f2ba8f99fcfa1404cc7b41cbb4"
        ),
    ),
}


@pytest.mark.parametrize("label", SM2_SIGNATURES)
def test_known_sm2_signatures(device, label):
    key, user_id, signature = SM2_SIGNATURES[label]
    message, public_key = b"ledger row 1", oracle("sm2").point(key)
    result = sm2.sign(key, message, user_id=user_id, unsafe_nonces=7, device=device)
    assert_rows(result, [bytes.fromhex(signature)])
    forms = [public_key, public_key.hex(), b"\x04" + public_key, "04" + public_key.hex()]
    assert_rows(sm2.verify(forms, message, signature, user_id=user_id, device=device), [True] * 4)
    result = sm2.verify(public_key, message, signature, device=device)
    assert_rows(result, [user_id == DEFAULT_USER_ID])


def test_known_sm2_digests(device):
    e, n = "9bf8419b643a48c7ec8340b1755afaca16aec2e4792e9bf771dd94f93084787b", sm2.n
    digests, signatures = [e, e, pack(n - 3)], [pack(3, 5), pack(3, 5 + n), pack(n - 3, 2)]
    result = sm2.verify_digest(oracle("sm2").point(2), digests, signatures, device=device)
    assert_rows(result, [True, False, False])


def test_ecdh_is_not_hashed_as_in_libsecp256k1(device):
    x = "fff97bd5755eeea420453a14355235d382f6472f8568a18b2f057a1460297556"
    assert_rows(secp256k1.ecdh(2, oracle("secp256k1").point(3), device=device), [bytes.fromhex(x)])


def test_r_and_x_that_start_with_a_zero_byte(device):
    r = 0x006BB1BE3308295A8DF7884D6BC12999D4F528D66043F390BD6D5FA06DBD24B2
    s = 0xB0B0870C8030D2760B009B72516057D25D357CA8E2048950B7B0DCECF2FD40C1
    raw, encoded = pack(r, s), utils.encode_dss_signature(r, s)
    public_key = oracle("p256").point(0x17B)
    assert_rows(p256.verify(public_key, b"row 82", raw, device=device), [True])
    assert_rows(p256.verify(public_key, b"row 82", encoded, encoding="der", device=device), [True])
    assert_rows(p256.signatures_to_der(raw), [encoded])
    assert_rows(p256.signatures_from_der(encoded), [raw])
