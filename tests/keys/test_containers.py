"""Key files as other tools write them: their ciphers, containers and text, and the limits."""

import base64
import hashlib
import hmac
import json
import os
import re
from pathlib import Path

import pytest
from Cryptodome.Cipher import AES
from Cryptodome.IO import PKCS8
from Cryptodome.Util.asn1 import DerNull, DerObjectId, DerOctetString, DerSequence
from cryptography.hazmat.primitives import ciphers, padding, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat
from gmssl import sm3

import ecbatch
from ecbatch import p256, sm2
from ecbatch._keys import derivation
from ecbatch._keys.files import identify
from support.key_files import PASSWORD, armoured, base64url, openssl, sec1

KEY = bytes.fromhex("a7d3" * 16)
PEM = sm2.dump_private_key(KEY)
POINT = sm2.public_keys(KEY, device="cpu").tobytes()
LEGACY = "-provider legacy -provider default"
EC_PUBLIC_KEY, P256 = "1.2.840.10045.2.1", "1.2.840.10045.3.1.7"


def der_of(pem):
    return base64.b64decode(b"".join(pem.splitlines()[1:-1]))


def algorithm(oid, *parameters):
    return DerSequence([DerObjectId(oid), *parameters])


def pbes2(function, cipher, data):
    scheme = algorithm("1.2.840.113549.1.5.13", DerSequence([function, cipher]))
    return DerSequence([scheme, DerOctetString(data)]).encode()


def pbkdf2(iterations, *more):
    parameters = DerSequence([DerOctetString(b"salt"), iterations, *more])
    return algorithm("1.2.840.113549.1.5.12", parameters)


def scrypt(n, r, p, salt=b"salt"):
    return algorithm("1.3.6.1.4.1.11591.4.11", DerSequence([DerOctetString(salt), n, r, p]))


def sm4(key, iv, data):
    padder = padding.PKCS7(128).padder()
    mode = ciphers.modes.CBC(iv) if iv else ciphers.modes.ECB()
    state = ciphers.Cipher(ciphers.algorithms.SM4(key), mode).encryptor()
    return state.update(padder.update(data) + padder.finalize())


AES_128 = algorithm("2.16.840.1.101.3.4.1.2", DerOctetString(bytes(16)))


@pytest.fixture(scope="module")
def certificate():
    return openssl("req -new -x509 -key input -subj /CN=example -sm3", PEM)


def assert_needs_its_password(curve, data, key=KEY):
    assert curve.load_private_key(data, PASSWORD) == key
    with pytest.raises(ValueError, match="encrypted: pass its password"):
        curve.load_private_key(data)
    with pytest.raises(ValueError, match="password is wrong") as caught:
        curve.load_private_key(data, "another")
    assert caught.value.__context__ is None


@pytest.mark.parametrize(
    "flags",
    [
        *(
            f"-v1 PBE-{digest}-{cipher}"
            for digest in ("MD5", "SHA1")
            for cipher in ("DES", "RC2-64")
        ),
        *(f"-v1 PBE-SHA1-{c}" for c in ("3DES", "2DES", "RC2-128", "RC2-40", "RC4-128", "RC4-40")),
        *(f"-v2 {cipher}" for cipher in ("sm4", "aes192", "des-cbc")),
        *(f"-v2 aes128 -v2prf hmacWithSHA{bits}" for bits in (224, 384, 512, "512-256")),
    ],
)
def test_the_schemes_of_pkcs_8(flags):
    data = openssl(f"pkcs8 -topk8 -in input -iter 3 -passout file:password {flags} {LEGACY}", PEM)
    assert_needs_its_password(sm2, data)


@pytest.mark.parametrize("cipher", ["sm4", "des", "aes192"])
def test_the_ciphers_of_a_pem_header(cipher):
    command = f"pkey -in input -traditional -{cipher} -passout file:password {LEGACY}"
    text = openssl(command, p256.dump_private_key(KEY)).decode()
    for line_end in "\n", "\\n", " ", "":
        assert_needs_its_password(p256, text.replace("\n", line_end))


@pytest.mark.parametrize(
    "protection",
    ["PBKDF2WithHMAC-SHA3-256AndAES256-GCM", "PBKDF2WithHMAC-SHA512-224AndAES128-GCM"],
)
def test_the_schemes_of_pycryptodome(protection):
    cost, curve = {"iteration_count": 2}, DerObjectId(P256)
    data = PKCS8.wrap(sec1(KEY), EC_PUBLIC_KEY, PASSWORD.encode(), protection, cost, curve)
    assert_needs_its_password(p256, data)


def test_gcm_as_rfc_5084_has_it_and_in_a_pem_header():
    der, nonce = sec1(KEY, P256), bytes(range(12))
    key = hashlib.pbkdf2_hmac("sha1", PASSWORD.encode(), b"salt", 2, 16)
    sealed = AES.new(key, AES.MODE_GCM, nonce=nonce, mac_len=12).encrypt_and_digest(der_of(PEM))
    cipher = algorithm("2.16.840.1.101.3.4.1.6", DerSequence([DerOctetString(nonce)]))
    assert_needs_its_password(sm2, pbes2(pbkdf2(2), cipher, b"".join(sealed)))

    first = hashlib.md5(PASSWORD.encode() + nonce[:8]).digest()
    key = first + hashlib.md5(first + PASSWORD.encode() + nonce[:8]).digest()
    text = armoured(AES.new(key, AES.MODE_GCM, nonce=nonce).encrypt(der), "EC PRIVATE KEY")
    header = f"\nProc-Type: 4,ENCRYPTED\nDEK-Info: id-aes256-GCM,{nonce.hex()}\n\n"
    assert_needs_its_password(p256, text.replace("\n", header, 1))


@pytest.mark.parametrize("oid", ["1.2.156.10197.1.401.2", "1.2.156.10197.1.401.3.1"])
@pytest.mark.parametrize("null", [[], [DerNull()]])
def test_sm4_under_sm3(oid, null):
    salt = b"salt".hex()
    options = f"-kdfopt digest:SM3 -kdfopt hexpass:{PASSWORD.encode().hex()} -kdfopt hexsalt:{salt}"
    key = openssl(f"kdf -keylen 16 -binary {options} -kdfopt iter:5 PBKDF2")
    cipher = algorithm("1.2.156.10197.1.104.2", DerOctetString(bytes(16)))
    function = pbkdf2(5, 16, algorithm(oid, *null))
    sealed = sm4(key, bytes(16), der_of(PEM))
    assert_needs_its_password(sm2, pbes2(function, cipher, sealed))
    # With the OIDs of GM/T 0091.
    function = algorithm("1.2.156.10197.6.4.1.5.1", DerSequence([DerOctetString(b"salt"), 5]))
    scheme = algorithm("1.2.156.10197.6.4.1.5.2", DerSequence([function, cipher]))
    assert_needs_its_password(sm2, DerSequence([scheme, DerOctetString(sealed)]).encode())


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-legacy",
        "-nomac",
        "-nocerts",
        "-keypbe NONE -certpbe NONE",
        "-keypbe SM4-CBC -certpbe SM4-CBC -macalg sm3",
        "-macalg sha512",
    ],
)
def test_pkcs_12(certificate, flags):
    source = "" if flags == "-nocerts" else "-in input"
    command = f"pkcs12 -export {source} -inkey key -iter 3 {flags} -passout"
    data = openssl(f"{command} file:password", certificate, key=PEM)
    assert_needs_its_password(sm2, data)
    assert sm2.load_private_key(base64.encodebytes(data), PASSWORD) == KEY
    assert sm2.load_private_key(openssl(f"{command} pass:", certificate, key=PEM)) == KEY
    with pytest.raises(ValueError, match="the key is for sm2, not p256"):
        p256.load_private_key(data, PASSWORD)
    with pytest.raises(ValueError, match="this is a private key"):
        sm2.load_public_key(data)


def content(data):
    """A ContentInfo of the type data."""
    return algorithm(
        "1.2.840.113549.1.7.1", DerSequence([DerOctetString(data.encode())], implicit=0)
    )


def key_bags(count):
    return DerSequence(
        [algorithm("1.2.840.113549.1.12.10.1.1", DerSequence([der_of(PEM)], implicit=0))] * count
    )


def test_pkcs_12_with_the_mac_of_rfc_9579():
    parts, hmac_sha256 = (
        DerSequence([content(key_bags(1))]),
        algorithm("1.2.840.113549.2.9", DerNull()),
    )
    key = hashlib.pbkdf2_hmac("sha256", PASSWORD.encode(), b"salt", 2, 32)
    scheme = algorithm(
        "1.2.840.113549.1.5.14", DerSequence([pbkdf2(2, 32, hmac_sha256), hmac_sha256])
    )
    digest = DerSequence([scheme, DerOctetString(hmac.digest(key, parts.encode(), "sha256"))])
    mac = DerSequence([digest, DerOctetString(b"NOT USED"), 1])
    assert_needs_its_password(sm2, DerSequence([3, content(parts), mac]).encode())


def test_pkcs_12_whose_key_is_in_an_encrypted_part():
    key = hashlib.pbkdf2_hmac("sha1", PASSWORD.encode(), b"salt", 2, 16)
    sealed = sm4(key, None, key_bags(1).encode())
    scheme = DerSequence().decode(pbes2(pbkdf2(2), algorithm("1.2.156.10197.1.104.1"), b""))[0]
    info = algorithm("1.2.840.113549.1.7.1", scheme, DerOctetString(sealed, implicit=0))
    part = algorithm("1.2.840.113549.1.7.6", DerSequence([DerSequence([0, info])], implicit=0))
    one, five = (DerSequence([3, content(DerSequence([part] * n))]).encode() for n in (1, 5))
    assert_needs_its_password(sm2, one)
    with pytest.raises(ValueError, match="5 encrypted parts, and the limit is 4"):
        sm2.load_private_key(five, PASSWORD)


def test_pkcs_12_needs_one_key_and_its_mac(certificate):
    export = "pkcs12 -export -in input -iter 1 -passout file:password"
    with pytest.raises(ValueError, match="has 0 private keys, not one"):
        sm2.load_private_key(openssl(f"{export} -nokeys", certificate), PASSWORD)
    data = openssl(f"{export} -inkey key -keypbe NONE -name alias", certificate, key=PEM)
    alias = "alias".encode("utf-16-be")
    with pytest.raises(ValueError, match="or the file is damaged"):
        sm2.load_private_key(data.replace(alias, alias.upper()), PASSWORD)

    one, two = (DerSequence([3, content(DerSequence([content(key_bags(n))]))]) for n in (1, 2))
    assert sm2.load_private_key(one.encode()) == KEY
    with pytest.raises(ValueError, match="has 2 private keys, not one"):
        sm2.load_private_key(two.encode())


def test_the_file_of_cfca(certificate):
    both = bytes.fromhex(sm3.sm3_hash([*PASSWORD.encode(), 0, 0, 0, 1]))

    def file(key):
        kind, sealed = "1.2.156.10197.6.1.4.2.1", DerOctetString(sm4(both[16:], both[:16], key))
        parts = algorithm(kind, DerObjectId("1.2.156.10197.1.104"), sealed)
        return DerSequence(
            [1, parts, algorithm(kind, DerOctetString(der_of(certificate)))]
        ).encode()

    for data in file(KEY), base64.b64encode(file(b"\0" + KEY)):
        assert_needs_its_password(sm2, data)
    with pytest.raises(ValueError, match="not that of its private key"):
        sm2.load_private_key(file(KEY[::-1]), PASSWORD)


@pytest.mark.parametrize("peer_curve", [ec.SECP256R1(), ec.SECP384R1(), ec.SECP521R1()])
def test_ecdsa_keys_of_openssh(peer_curve):
    curve, peer = ecbatch.curve(peer_curve.name), ec.derive_private_key(0x1234, peer_curve)
    sealing = PrivateFormat.OpenSSH.encryption_builder().kdf_rounds(1).build(PASSWORD.encode())
    plain, sealed = (
        peer.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, each)
        for each in (serialization.NoEncryption(), sealing)
    )
    key = curve.load_private_key(plain)
    assert int.from_bytes(key, "big") == 0x1234
    assert_needs_its_password(curve, sealed, key)
    line = peer.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    assert curve.load_public_key(line + b" ann@example.org") == curve.public_keys(key).tobytes()
    with pytest.raises(ValueError, match=f"the key is for {curve.name}, not secp256k1"):
        ecbatch.secp256k1.load_private_key(plain)

    contents, one_round = der_of(sealed), b"\0\0\0\1\0\0\0\1"
    for changed, message in [
        (contents.replace(one_round, b"\x7f" + one_round[1:], 1), "bcrypt, and the limit is 4,096"),
        (contents.replace(b"aes256-ctr", b"aes128-ctr"), "ssh-keygen -p -Z aes256-ctr"),
    ]:
        with pytest.raises(ValueError, match=message):
            curve.load_private_key(armoured(changed, "OPENSSH PRIVATE KEY"), PASSWORD)


def test_the_jwks_of_azure():
    curve = ecbatch.secp256k1
    point = curve.public_keys(KEY).tobytes()
    for name in "P-256K", "SECP256K1":
        jwk = {"kty": "EC-HSM", "crv": name, "x": base64url(point[:32]), "y": base64url(point[32:])}
        for data in jwk, json.dumps({"attributes": {}, "key": jwk | {"d": None, "n": None}}):
            assert curve.load_public_key(data) == point
    with pytest.raises(ValueError, match="for RSA, not secp256k1"):
        curve.load_public_key({"kty": "RSA-HSM"})


def test_what_may_follow_a_certificate(certificate):
    trusted = openssl("x509 -in input -addtrust serverAuth -trustout", certificate)
    assert b"TRUSTED CERTIFICATE" in trusted
    for data in (
        trusted,
        der_of(trusted),
        *(der_of(certificate) + end for end in (bytes(9), b"\xff")),
    ):
        assert sm2.load_public_key(data) == POINT


def test_zeros_that_are_counted_as_unused_bits():
    key, point = next(
        (k, p) for k in range(1, 99) if (p := b"\4" + p256.public_keys(k).tobytes())[-1] % 8 == 4
    )
    private, public = sec1(bytes([key]), P256, point), der_of(p256.dump_public_key(point))
    assert p256.load_private_key(private.replace(b"\0" + point, b"\2" + point))[-1] == key
    assert p256.load_public_key(public.replace(b"\0" + point, b"\2" + point)) == point[1:]
    with pytest.raises(ValueError, match="not PEM, a JWK"):
        p256.load_public_key(public.replace(b"\0" + point, b"\3" + point))


def test_der_and_pem_as_programs_pass_them(certificate):
    for load, pem, expected in [
        (sm2.load_private_key, PEM, KEY),
        (sm2.load_public_key, sm2.dump_public_key(POINT), POINT),
        (sm2.load_public_key, certificate, POINT),
    ]:
        der, text = der_of(pem), pem.decode()
        bare = [base64.b64encode(der), base64.encodebytes(der), base64url(der)]
        bare += [der.hex(), f" 0x{der.hex().upper()}\r\n", der.hex(" ").encode("utf-16")]
        lines = [text.replace("\n", end) for end in ("", " ", "\\n", "\\r\\n", "\\\\n", "\n> ")]
        forms = [*bare, *lines, f"KEY={json.dumps(text)}"]
        assert [load(form) for form in forms] == [expected] * len(forms)


@pytest.mark.parametrize(
    ("function", "cipher", "message"),
    [
        (pbkdf2(10_000_001), AES_128, "10,000,001 iterations .* limit is 10,000,000"),
        (pbkdf2(2**20000), AES_128, r"more than 2\^64 iterations"),
        (scrypt(2**21, 8, 1), AES_128, "bytes of memory in scrypt, and the limit is 1,073,741,824"),
        (scrypt(2**14, 8, 129), AES_128, "in scrypt, and the limit is 16,777,216"),
        (scrypt(2, 2**17, 2), AES_128, "bytes of blocks in scrypt, and the limit is 16,777,216"),
        (scrypt(2, 1, 1, bytes(1025)), AES_128, "1,025 bytes of salt, and the limit is 1,024"),
        (pbkdf2(0), AES_128, "is damaged"),
        (scrypt(2**16, 1, 1), AES_128, "is damaged"),
        (pbkdf2(1, algorithm("1.2.3")), AES_128, "the HMAC 1.2.3, which is unknown"),
        (algorithm("1.2.4"), AES_128, "the key derivation 1.2.4, which is unknown"),
        (pbkdf2(1), algorithm("1.2.5"), "the cipher 1.2.5, which is unknown"),
    ],
)
def test_what_cannot_be_decrypted_is_not_blamed_on_the_password(function, cipher, message):
    with pytest.raises(ValueError, match=message) as caught:
        sm2.load_private_key(pbes2(function, cipher, bytes(32)), PASSWORD)
    assert "password" not in str(caught.value)


@pytest.mark.parametrize("oid", ["1.2.840.113549.1.5.10", "1.2.840.113549.1.12.1.3"])
def test_the_older_schemes_have_the_limit_too(oid):
    scheme = algorithm(oid, DerSequence([DerOctetString(bytes(8)), 2**31]))
    with pytest.raises(ValueError, match="the limit is 10,000,000"):
        sm2.load_private_key(DerSequence([scheme, DerOctetString(bytes(8))]).encode(), PASSWORD)


def test_lack_of_memory_is_not_a_wrong_password(monkeypatch):
    def fail(*_):
        raise MemoryError

    monkeypatch.setattr(derivation, "Scrypt", fail)
    with pytest.raises(MemoryError):
        sm2.load_private_key(pbes2(scrypt(16, 8, 1), AES_128, bytes(32)), PASSWORD)


@pytest.mark.timeout(20)
def test_input_that_would_take_long_is_refused():
    endless_arc = b"\x06\x83\x10\0\1" + b"\xff" * 2**20 + b"\1"
    for data, message in [
        (DerSequence([DerSequence([endless_arc]), DerOctetString(b"")]).encode(), "not PEM"),
        (bytes(2**22 + 1), "at most 4,194,304 bytes"),
        (b"\xfe\xed\xfe\xed\0\0\0\2", "a Java keystore: `keytool"),
    ]:
        with pytest.raises(ValueError, match=message):
            sm2.load_private_key(data, PASSWORD)


def test_a_file_tells_its_curve(certificate):
    assert [identify(PEM), identify(certificate)] == [("sm2", "private"), ("sm2", "public")]
    assert identify(ecbatch.ed25519.dump_private_key(KEY)) == ("ed25519", "private")
    explicit = openssl("ec -in input -param_enc explicit", p256.dump_private_key(KEY))
    assert identify(certificate + explicit) == ("p256", "private")
    for data, message in (sec1(KEY), "does not say"), ({"kty": "RSA"}, "none of the named curves"):
        with pytest.raises(ValueError, match=message):
            identify(data)


def test_the_files_of_other_tools():
    """Of GmSSL, BouncyCastle, Hutool, CFCA and others, where they lie beside the vectors."""
    folder = Path(os.environ.get("ECBATCH_VECTORS", "absent")).parent / "samples"
    if not (folder / "cases.json").exists():
        pytest.skip("there are no samples beside $ECBATCH_VECTORS")
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))["cases"]
    loads = [(c, call) for c in cases if (call := re.match(r"(\w+)\.(load_\w+)", c["call"]))]
    assert len(loads) >= 13
    for case, call in loads:
        first, *password = case["inputs"].values()
        data = (folder / first).read_bytes() if "file" in case["inputs"] else first
        key = getattr(ecbatch.curve(call[1]), call[2])(data, *password)
        assert key.hex() == case["expected"], case["kind"]
    key = sm2.load_private_key((folder / "sm2" / "fisco_gm.p12").read_bytes(), "abcd123")
    address = ecbatch.hash("sm3", sm2.public_keys(key))[0, 12:]
    assert address.tobytes().hex() == "6f68461309925093236df82b51df630a55d32377"
