"""Key files of X25519, X448, Ed25519 and Ed448, against cryptography, openssl and ssh-keygen."""

import base64
import datetime
import functools
import json
import re
import shutil
import subprocess

import pytest
from Cryptodome.IO._PBES import PBES2
from Cryptodome.Util.asn1 import DerBitString, DerNull, DerObjectId, DerOctetString, DerSequence
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, x448, x25519
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

import ecbatch
from ecbatch.reference import rfc8032
from support.disclosure import GIVEAWAYS, assert_discreet, forms, shown_by
from support.key_files import PASSWORD, armoured, base64url, openssl, sec1

PEERS = {
    "X25519": (x25519.X25519PrivateKey, 32, "1.3.101.110"),
    "X448": (x448.X448PrivateKey, 56, "1.3.101.111"),
    "Ed25519": (ed25519.Ed25519PrivateKey, 32, "1.3.101.112"),
    "Ed448": (ed448.Ed448PrivateKey, 57, "1.3.101.113"),
}
PLAIN = serialization.NoEncryption()


class Pair:
    """A key pair of cryptography, and its files."""

    def __init__(self, name, pattern=b"\xa7\xd3"):
        kind, self.width, self.oid = PEERS[name]
        self.name, self.curve = name, ecbatch.curve(name)
        self.key = (pattern * self.width)[: self.width]
        self.peer = kind.from_private_bytes(self.key)
        self.public = self.peer.public_key().public_bytes_raw()

    def private_file(self, encoding=Encoding.PEM, encryption=PLAIN, form=PrivateFormat.PKCS8):
        return self.peer.private_bytes(encoding, form, encryption)

    def public_file(self, encoding=Encoding.PEM, form=PublicFormat.SubjectPublicKeyInfo):
        return self.peer.public_key().public_bytes(encoding, form)

    def jwk(self, **members):
        encoded = {name: base64url(value) for name, value in {"x": self.public, **members}.items()}
        return {"kty": "OKP", "crv": self.name, **encoded}

    def pkcs8(self, key, *more, version=1):
        inner = DerOctetString(DerOctetString(key).encode())
        return DerSequence([version, DerSequence([DerObjectId(self.oid)]), inner, *more]).encode()

    def info(self, public, *parameters):
        algorithm = DerSequence([DerObjectId(self.oid), *parameters])
        return DerSequence([algorithm, DerBitString(public)]).encode()


@pytest.fixture(params=PEERS)
def pair(request):
    return Pair(request.param)


@pytest.fixture
def ssh_keygen(tmp_path):
    """Gives the private file, the public one, and what the command printed."""
    if not shutil.which("ssh-keygen"):
        pytest.skip("there is no ssh-keygen")

    def run(*flags, file="id"):
        command = ["ssh-keygen", "-q", "-f", tmp_path / file, *flags]
        printed = subprocess.run(command, capture_output=True, timeout=60, check=True).stdout
        return *((tmp_path / name).read_bytes() for name in ("id", "id.pub")), printed

    return run


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("pattern", [b"\0", b"\xff\xfe", b"\0\xa7\xd3"])
def test_both_ways_with_cryptography(name, pattern):
    pair = Pair(name, pattern)
    for encoding in Encoding.PEM, Encoding.DER:
        assert pair.curve.load_private_key(pair.private_file(encoding)) == pair.key
        assert pair.curve.load_public_key(pair.public_file(encoding)) == pair.public
    assert pair.curve.dump_private_key(pair.key) == pair.private_file()
    assert pair.curve.dump_public_key(pair.public) == pair.public_file()


def test_both_ways_with_openssl(pair):
    private = openssl(f"genpkey -algorithm {pair.name}")
    public, key = openssl("pkey -in input -pubout", private), pair.curve.load_private_key(private)
    assert pair.curve.dump_private_key(key) == private
    assert pair.curve.dump_public_key(pair.curve.public_keys(key)) == public
    encrypted = openssl("pkcs8 -topk8 -in input -passout file:password -outform DER", private)
    assert pair.curve.load_private_key(encrypted, PASSWORD) == key
    with pytest.raises(ValueError, match="encrypted: pass its password"):
        pair.curve.load_private_key(encrypted)
    with pytest.raises(ValueError, match="password is wrong"):
        pair.curve.load_private_key(encrypted, "another")


@pytest.mark.parametrize("name", ["X448", "Ed25519"])
def test_openssl_reads_our_encrypted_keys(name):
    pair = Pair(name)
    data = pair.curve.dump_private_key(pair.key.hex(), PASSWORD)
    assert openssl("pkey -in input -passin file:password", data) == pair.private_file()


def test_the_ciphers_of_pkcs_5_version_1():
    pair = Pair("Ed25519")
    command = "pkcs8 -topk8 -in input -passout file:password -v1 PBE-SHA1-DES -provider legacy"
    data = openssl(f"{command} -provider default", pair.private_file())
    assert pair.curve.load_private_key(data, PASSWORD) == pair.key


def test_certificates(pair):
    # The subject reads as a line of OpenSSH, which must not be taken for the key.
    line = Pair("Ed25519", b"\1").public_file(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
    name = x509.Name([x509.NameAttribute(x509.NameOID.ORGANIZATION_NAME, f"\n{line}\n")])
    day = datetime.datetime(2020, 1, 1)
    builder = x509.CertificateBuilder(name, name, pair.peer.public_key(), 1, day, day)
    certificate = builder.sign(Pair("Ed448", b"\2").peer, None)
    for encoding in Encoding.PEM, Encoding.DER:
        assert pair.curve.load_public_key(certificate.public_bytes(encoding)) == pair.public


def test_the_public_key_of_version_2_must_match(pair):
    attributes = DerSequence([], implicit=0)

    def files(public):
        bits = DerBitString(public, implicit=1)
        for more in [bits], [attributes, bits], [DerBitString(public, explicit=1)]:
            yield pair.pkcs8(pair.key, *more)
        yield pair.jwk(x=public, d=pair.key)

    without = [pair.pkcs8(pair.key, attributes, version=version) for version in (0, 1)]
    scheme, with_key = "PBKDF2WithHMAC-SHA256AndAES128-CBC", next(files(pair.public))
    encrypted = PBES2.encrypt(with_key, b"pass", scheme, {"iteration_count": 1})
    for data in (*files(pair.public), *without, encrypted):
        assert pair.curve.load_private_key(data, "pass") == pair.key
    for data in (*files(Pair(pair.name, b"\1").public), *files(pair.public[:-1])):
        with pytest.raises(ValueError, match="not that of its private key"):
            pair.curve.load_private_key(data, "pass")


def test_jwks(pair):
    public, private = pair.jwk(), pair.jwk(d=pair.key)
    for form in (public, json.dumps(public), {"keys": [public]}):
        assert pair.curve.load_public_key(form) == pair.public
    assert pair.curve.load_private_key(json.dumps(private)) == pair.key
    with pytest.raises(ValueError, match="needs a string 'x'"):
        pair.curve.load_private_key(private | {"x": None})
    with pytest.raises(ValueError, match="load_public_key reads it"):
        pair.curve.load_private_key(public)
    for data in (private, pair.private_file(Encoding.DER)):
        with pytest.raises(ValueError, match="load_private_key reads it"):
            pair.curve.load_public_key(data)


def test_other_curves_are_refused_by_name(pair):
    for other in (ecbatch.p256, *(ecbatch.curve(name) for name in PEERS if name != pair.name)):
        message = f"the key is for {pair.name}, not {other.name}"
        for data in (pair.private_file(), pair.jwk(d=pair.key)):
            with pytest.raises(ValueError, match=message):
                other.load_private_key(data)
        for data in (pair.public_file(), pair.jwk()):
            with pytest.raises(ValueError, match=message):
                other.load_public_key(data)
    toy, point = ecbatch.Curve(17, 2, 2, 5, 1, 19), b"\x04" + ecbatch.p256.public_keys(5).tobytes()
    for data, message in [
        (ecbatch.p256.dump_private_key(5), f"for p256, not {pair.curve.name}"),
        (toy.dump_private_key(5), f"for a curve with other parameters, not {pair.curve.name}"),
        (sec1(pair.key, "1.3.132.0.8"), f"for the curve 1.3.132.0.8, not {pair.curve.name}"),
        (sec1(pair.key, point=point), "does not say which curve"),
    ]:
        with pytest.raises(ValueError, match=message):
            pair.curve.load_private_key(data)


def test_sec_1_does_not_hold_these_keys(pair):
    for data in (sec1(pair.key, pair.oid), sec1(pair.key, pair.oid, pair.public)):
        with pytest.raises(ValueError, match=f"for the curve {pair.oid}, not"):
            pair.curve.load_private_key(data)


def test_keys_of_the_wrong_length(pair):
    for wrong in (pair.key[1:], b"\0" + pair.key, pair.key + pair.public):
        message = f"key has {len(wrong)} bytes, not {pair.width}"
        for call, data in [
            (pair.curve.load_private_key, pair.pkcs8(wrong, version=0)),
            (pair.curve.load_private_key, pair.jwk(d=wrong)),
            (pair.curve.load_public_key, pair.info(wrong)),
            (pair.curve.load_public_key, pair.jwk(x=wrong)),
            (pair.curve.dump_private_key, wrong),
            (pair.curve.dump_public_key, wrong),
        ]:
            with pytest.raises(ValueError, match=message):
                call(data)


def test_damaged_structures(pair):
    assert pair.curve.load_public_key(pair.info(pair.public, DerNull())) == pair.public
    odd = pair.info(b"\1" * pair.width)
    one_bit_short = odd[: -pair.width - 1] + b"\1" + odd[-pair.width :]
    for data in (pair.info(pair.public, DerObjectId(pair.oid)), one_bit_short):
        with pytest.raises(ValueError, match="PUBLIC KEY block is damaged"):
            pair.curve.load_public_key(armoured(data, "PUBLIC KEY"))
    with pytest.raises(ValueError, match="not PEM, a JWK, or the DER of"):
        pair.curve.load_private_key(pair.pkcs8(pair.key, DerOctetString(pair.public)))


@pytest.mark.parametrize("name", ["X25519", "X448"])
def test_any_bytes_are_a_montgomery_public_key(name):
    pair = Pair(name)
    for public in (bytes(pair.width), b"\xff" * pair.width):
        assert pair.curve.load_public_key(pair.info(public)) == public
        assert pair.curve.load_public_key(pair.curve.dump_public_key(public)) == public


@pytest.mark.parametrize(
    ("name", "group"), [("Ed25519", rfc8032.ED25519), ("Ed448", rfc8032.ED448)]
)
def test_edwards_keys_under_which_nothing_verifies(name, group):
    pair, p = Pair(name), group.p

    def is_on_curve(y):
        return pow((y * y - 1) * (group.d * y * y - group.a), (p - 1) // 2, p) == 1

    on, off = (
        next(y for y in range(2, 19) if is_on_curve(y) == wanted) for wanted in (True, False)
    )
    minus_zero = 1 | 1 << 8 * pair.width - 1
    cases = dict.fromkeys([off, p + on, minus_zero], "not a validly encoded point")
    cases |= dict.fromkeys([1, p - 1, 0], "has a small order")
    for y, message in cases.items():
        public = y.to_bytes(pair.width, "little")
        for data in (pair.info(public), pair.jwk(x=public)):
            with pytest.raises(ValueError, match=message):
                pair.curve.load_public_key(data)
        with pytest.raises(ValueError, match=message):
            pair.curve.dump_public_key(public)
    mixed = group.encode_point(group.add(group.generator, (0, p - 1)))
    assert pair.curve.load_public_key(pair.curve.dump_public_key(mixed)) == mixed


def test_openssh_keys_of_cryptography():
    pair = Pair("Ed25519")
    private = pair.private_file(form=PrivateFormat.OpenSSH).decode()
    line = pair.public_file(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
    for text in (private, private.replace("\n", "\r\n").encode("utf-16"), f"my key\n{private}"):
        assert pair.curve.load_private_key(text) == pair.key
    assert pair.curve.load_private_key(private, "not needed") == pair.key
    for text in (line, f"# keys\r\n  {line} Ann's café key\r\n", line.encode("utf-16")):
        assert pair.curve.load_public_key(text) == pair.public

    other = ec.generate_private_key(ec.SECP256R1()).public_key()
    identity = base64.b64encode(base64.b64decode(line[12:])[:-32] + b"\1" + bytes(31)).decode()
    for call, data, message in [
        (pair.curve.load_public_key, f"{line}\n{line}", "there are 2 OpenSSH keys"),
        (pair.curve.load_public_key, line[:-4], "ssh-ed25519 line is damaged"),
        (pair.curve.load_public_key, f"ssh-ed25519 {identity}", "has a small order"),
        (pair.curve.load_public_key, "ssh-rsa AAAAB3NzaC1yc2E=", "for RSA, not ed25519"),
        (pair.curve.load_public_key, f"sk-{line[:11]}@openssh.com AAAA", "for OpenSSH's sk-ssh-"),
        (
            pair.curve.load_public_key,
            other.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH),
            "for p256, not ed25519",
        ),
        (pair.curve.load_public_key, private, "no PUBLIC KEY or CERTIFICATE block, but OPENSSH"),
        (pair.curve.load_private_key, line, "load_public_key reads it"),
        (pair.curve.load_private_key, private[:200], "OPENSSH PRIVATE KEY block is damaged"),
        (ecbatch.x25519.load_public_key, line, "for Ed25519, not x25519"),
        (ecbatch.p256.load_private_key, private, "for Ed25519, not p256"),
    ]:
        with pytest.raises(ValueError, match=message):
            call(data)


def test_an_encrypted_key_of_ssh_keygen(ssh_keygen):
    curve = ecbatch.ed25519
    private, public, _ = ssh_keygen("-t", "ed25519", "-a", "1", "-N", PASSWORD, "-C", "Ann's café")
    key = curve.load_private_key(private, PASSWORD)
    expected = serialization.load_ssh_public_key(public).public_bytes_raw()
    assert curve.load_public_key(public) == curve.public_keys(key).tobytes() == expected
    with pytest.raises(ValueError, match="encrypted: pass its password"):
        curve.load_private_key(private)
    with pytest.raises(ValueError, match="password is wrong"):
        curve.load_private_key(private, "another")


def test_an_ecdsa_key_of_ssh_keygen(ssh_keygen):
    curve = ecbatch.p256
    private, public, _ = ssh_keygen("-t", "ecdsa", "-N", "")
    point = curve.load_public_key(ssh_keygen("-e", "-m", "PKCS8", file="id.pub")[-1])
    assert curve.load_public_key(public) == point
    assert curve.public_keys(curve.load_private_key(private)).tobytes() == point


def test_damage_never_gives_another_key_or_shows_the_secret():
    pair, label = Pair("Ed25519"), "OPENSSH PRIVATE KEY"
    lines = pair.private_file(form=PrivateFormat.OpenSSH).splitlines()
    files = {
        label: base64.b64decode(b"".join(lines[1:-1])),
        "PRIVATE KEY": pair.pkcs8(pair.key, DerBitString(pair.public, implicit=1)),
    }
    keys = set()

    def load(data):
        keys.add(pair.curve.load_private_key(data))

    texts = {
        shown_by(functools.partial(load, armoured(damaged, label)))
        for label, data in files.items()
        for at in range(len(data))
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
    }
    assert keys == {pair.key}
    assert all(re.search("valueerror: |ecbatch._keys.refusals", text) for text in texts - {""})
    assert not [text for text in texts for piece in GIVEAWAYS if piece in text]


@pytest.mark.parametrize("curve", [ecbatch.x25519, ecbatch.ed25519], ids=repr)
def test_a_secret_in_any_form_and_place(curve):
    pair = Pair(curve.name.capitalize())
    calls = [curve.load_private_key, curve.load_public_key, curve.dump_private_key]
    calls += [curve.dump_public_key]
    calls += [lambda value: curve.load_private_key(pair.jwk() | {"d": value})]
    assert_discreet(functools.partial(call, value) for call in calls for value in forms(pair.key))
