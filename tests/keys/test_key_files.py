"""Key files, both ways against the openssl command and cryptography."""

import base64
import datetime
import functools
import json
import traceback

import numpy as np
import pytest
from Cryptodome.Util.asn1 import DerBitString, DerObjectId, DerOctetString, DerSequence
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import ecbatch
from ecbatch import p256, sm2
from support.disclosure import assert_discreet, forms
from support.edges import bad_points
from support.key_files import PASSWORD, armoured, base64url, openssl, sec1
from support.oracles import PEER_CURVES, oracle
from support.processes import run_python
from support.rows import compress, limb_form, pack

OIDS = {"sm2": "1.2.156.10197.1.301", "p256": "1.2.840.10045.3.1.7", "secp256k1": "1.3.132.0.10"}
OPENSSL_NAMES = {"sm2": "SM2", "p256": "prime256v1", "secp256k1": "secp256k1"}
JWK_NAMES = {"sm2": "SM2", "p256": "P-256", "secp256k1": "secp256k1"}
EC_PUBLIC_KEY = "1.2.840.10045.2.1"
SECRET = int.from_bytes(bytes([0xA7, 0xD3]) * 16, "big")


def awkward_keys(curve):
    """Private keys of the kinds that broke other libraries."""
    group = oracle(curve.name)

    def first(place, byte):
        return next(d for d in range(1, 9999) if group.point(d)[place] == byte)

    return {
        "x starts with 04": first(0, 4),
        "x starts with 00": first(0, 0),
        "y starts with 00": first(32, 0),
        "d starts with 00": SECRET >> 8,
        "d ends in 00": SECRET >> 8 << 8,
        "largest": group.largest_key,
    }


def numbers_by_openssl(pem, options=""):
    """The private key, if any, and x||y, as `openssl pkey -text` prints them."""
    text = openssl(f"pkey -in input -text -noout {options}", pem).decode()
    private, _, public = text.partition("ASN1 OID")[0].partition("pub:")
    private, public = (part.replace(":", " ") for part in (private.partition("priv:")[2], public))
    return bytes.fromhex(private), bytes.fromhex(public)[1:]


def algorithm(oid, name=EC_PUBLIC_KEY):
    return DerSequence([DerObjectId(name), DerObjectId(oid)])


def pkcs8(inner, oid, name=EC_PUBLIC_KEY):
    return DerSequence([0, algorithm(oid, name), DerOctetString(inner)]).encode()


def public_key_info(point, oid):
    return DerSequence([algorithm(oid), DerBitString(point)]).encode()


def jwk(curve, d, *, private=False):
    point = oracle(curve.name).point(d)
    members = {"x": point[:32], "y": point[32:]} | ({"d": pack(d)} if private else {})
    encoded = {name: base64url(value) for name, value in members.items()}
    return {"kty": "EC", "crv": JWK_NAMES[curve.name], **encoded}


PRIVATE_FORMS = {
    "PKCS#8": "pkey",
    "PKCS#8 DER": "pkcs8 -topk8 -nocrypt -outform DER",
    "PKCS#8 AES": "pkcs8 -topk8 -passout file:password",
    "PKCS#8 AES DER": "pkcs8 -topk8 -passout file:password -outform DER",
    "PKCS#8 3DES": "pkcs8 -topk8 -v2 des3 -v2prf hmacWithSHA1 -passout file:password",
    "PKCS#8 scrypt": "pkcs8 -topk8 -scrypt -passout file:password",
    "PKCS#8 explicit": "ec -param_enc explicit | pkcs8 -topk8 -nocrypt",
    "SEC 1": "ec",
    "SEC 1 DER": "ec -outform DER",
    "SEC 1 AES": "ec -aes256 -passout file:password",
    "SEC 1 3DES": "ec -des3 -passout file:password",
    "SEC 1 compressed": "ec -conv_form compressed",
    "SEC 1 without the public key": "ec -no_public",
    "SEC 1 explicit": "ec -param_enc explicit",
    "SEC 1 explicit, compressed": "ec -param_enc explicit -conv_form compressed",
    "after a description": "ec -text",
}
PUBLIC_FORMS = {
    "PEM": "pkey -pubout",
    "DER": "pkey -pubout -outform DER",
    "compressed": "ec -pubout -conv_form compressed",
    "explicit": "ec -pubout -param_enc explicit",
}


def generated(curve):
    """A block of parameters, and then the key."""
    return openssl(f"ecparam -genkey -name {OPENSSL_NAMES[curve.name]}")


@pytest.mark.parametrize("form", PRIVATE_FORMS)
def test_we_read_private_keys_of_openssl(curve, form):
    original = generated(curve)
    key, _ = numbers_by_openssl(original)
    data = original
    for step in PRIVATE_FORMS[form].split("|"):
        data = openssl(f"{step} -in input", data)
    password = PASSWORD if "password" in PRIVATE_FORMS[form] else None
    assert curve.load_private_key(data, password) == key.rjust(32, b"\0")
    if password:
        assert curve.load_private_key(data, password=password.encode()) == key.rjust(32, b"\0")
        with pytest.raises(ValueError, match="encrypted: pass its password"):
            curve.load_private_key(data)
        with pytest.raises(ValueError, match="password is wrong"):
            curve.load_private_key(data, "another")


def test_parameters_before_the_key(curve):
    data = generated(curve)
    assert b"PARAMETERS-----" in data.splitlines()[0]
    assert curve.load_private_key(data) == numbers_by_openssl(data)[0].rjust(32, b"\0")


@pytest.mark.parametrize("form", PUBLIC_FORMS)
def test_we_read_public_keys_of_openssl(curve, form):
    original = generated(curve)
    data = openssl(f"{PUBLIC_FORMS[form]} -in input", original)
    assert curve.load_public_key(data) == numbers_by_openssl(original)[1]


def test_certificates_of_openssl(curve):
    key_file, other = generated(curve), generated(curve)
    key, point = numbers_by_openssl(key_file)
    request = "req -new -x509 -key input -subj /CN=example" + " -sm3" * (curve is sm2)
    certificate = openssl(request, key_file)
    assert curve.load_public_key(certificate) == point
    assert curve.load_public_key(openssl("x509 -in input -outform DER", certificate)) == point
    bundle = key_file + certificate + openssl(request, other)
    assert curve.load_public_key(bundle) == point
    assert curve.load_private_key(certificate + key_file) == key.rjust(32, b"\0")


def test_awkward_keys_both_ways_with_openssl(curve):
    for label, d in awkward_keys(curve).items():
        point = oracle(curve.name).point(d)
        private, public = curve.dump_private_key(d), curve.dump_public_key(point)
        assert numbers_by_openssl(private) == (pack(d), point), label
        assert openssl("pkey -in input -check", private) == b"Key is valid\n" + private, label
        assert openssl("pkey -in input -pubout", private) == public, label
        assert curve.load_public_key(public) == point, label
    # These come last, since some releases cannot make them.
    for label, d in awkward_keys(curve).items():
        private = curve.dump_private_key(d)
        assert curve.load_private_key(openssl("ec -in input", private)) == pack(d), label
        compressed = openssl("ec -in input -pubout -conv_form compressed", private)
        assert curve.load_public_key(compressed) == oracle(curve.name).point(d), label


def test_openssl_reads_our_encrypted_keys(curve):
    data = curve.dump_private_key(SECRET, PASSWORD)
    assert numbers_by_openssl(data, "-passin file:password")[0] == pack(SECRET)
    structure = openssl("asn1parse -in input", data).decode()
    for expected in (":scrypt", ":4000\n", ":08\n", ":05\n", ":aes-256-cbc"):
        assert expected in structure


def test_each_encryption_has_a_new_salt():
    first, second = (p256.dump_private_key(SECRET, b"password") for _ in range(2))
    assert first != second
    assert p256.load_private_key(first, "password") == pack(SECRET)
    peer = serialization.load_pem_private_key(second, b"password")
    assert peer.private_numbers().private_value == SECRET


def test_awkward_keys_both_ways_with_cryptography(ecdsa_curve):
    curve, plain = ecdsa_curve, serialization.NoEncryption()
    encodings = serialization.Encoding.PEM, serialization.Encoding.DER
    formats = serialization.PrivateFormat.PKCS8, serialization.PrivateFormat.TraditionalOpenSSL
    for d in awkward_keys(curve).values():
        peer, point = ec.derive_private_key(d, PEER_CURVES[curve.name]), oracle(curve.name).point(d)
        private = [peer.private_bytes(e, f, plain) for e in encodings for f in formats]
        assert [curve.load_private_key(data) for data in private] == [pack(d)] * 4
        assert curve.dump_private_key(d) == private[0]
        form = serialization.PublicFormat.SubjectPublicKeyInfo
        public = [peer.public_key().public_bytes(encoding, form) for encoding in encodings]
        assert [curve.load_public_key(data) for data in public] == [point] * 2
        assert curve.dump_public_key(point) == public[0]


def test_encrypted_keys_and_certificates_of_cryptography(ecdsa_curve):
    peer, pem = (
        ec.derive_private_key(SECRET, PEER_CURVES[ecdsa_curve.name]),
        serialization.Encoding.PEM,
    )
    encryption = serialization.BestAvailableEncryption(b"password")
    for form in serialization.PrivateFormat.PKCS8, serialization.PrivateFormat.TraditionalOpenSSL:
        data = peer.private_bytes(pem, form, encryption)
        assert ecdsa_curve.load_private_key(data, b"password") == pack(SECRET)
    name, day = x509.Name.from_rfc4514_string("CN=example"), datetime.datetime(2020, 1, 1)
    builder = x509.CertificateBuilder(name, name, peer.public_key(), 1, day, day)
    certificate = builder.sign(peer, hashes.SHA256()).public_bytes(pem)
    assert ecdsa_curve.load_public_key(certificate) == oracle(ecdsa_curve.name).point(SECRET)


def test_private_keys_written_as_integers(curve):
    oid = OIDS[curve.name]
    for d, written in [(0x147, b"\x01\x47"), (SECRET, b"\0" + pack(SECRET))]:
        assert curve.load_private_key(sec1(written, oid)) == pack(d)
        assert curve.load_private_key(pkcs8(sec1(written), oid)) == pack(d)


def test_the_labels_and_algorithm_that_sm2_has_of_its_own():
    oid = OIDS["sm2"]
    data = armoured(DerObjectId(oid).encode(), "SM2 PARAMETERS")
    data += armoured(sec1(pack(SECRET), oid), "SM2 PRIVATE KEY")
    assert sm2.load_private_key(data) == pack(SECRET)
    assert sm2.load_private_key(pkcs8(sec1(pack(SECRET)), oid, name=oid)) == pack(SECRET)


def test_a_key_without_a_curve_needs_its_public_key(curve):
    point = b"\x04" + oracle(curve.name).point(SECRET)
    assert curve.load_private_key(sec1(pack(SECRET), point=point)) == pack(SECRET)
    with pytest.raises(ValueError, match="does not say which curve"):
        curve.load_private_key(sec1(pack(SECRET)))
    with pytest.raises(ValueError, match="not a validly encoded point"):
        (p256 if curve is sm2 else sm2).load_private_key(sec1(pack(SECRET), point=point))


def test_text_as_people_save_it():
    pem, token = p256.dump_private_key(SECRET).decode(), json.dumps(jwk(p256, SECRET, private=True))
    for text in (pem, pem.replace("\n", "\r\n"), f"密钥\n{pem}\n\n", pem.strip(), f"\n {token}\n"):
        saved = [text, "\ufeff" + text, *map(text.encode, ("utf-8", "utf-8-sig", "utf-16"))]
        saved += [bytearray(text.encode()), memoryview(text.encode())]
        assert [p256.load_private_key(form) for form in saved] == [pack(SECRET)] * len(saved)


def test_jwks(curve):
    for d in awkward_keys(curve).values():
        public, private = jwk(curve, d), jwk(curve, d, private=True)
        short = private | {
            name: base64url(base64.urlsafe_b64decode(private[name] + "=").lstrip(b"\0"))
            for name in "xyd"
        }
        for form in (public, json.dumps(public), json.dumps(public).encode(), {"keys": [public]}):
            assert curve.load_public_key(form) == oracle(curve.name).point(d)
        for form in (private, json.dumps(private), short):
            assert curve.load_private_key(form) == pack(d)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"crv": "P-384"}, "for p384, not p256"),
        ({"crv": "P-257"}, "for the EC curve 'P-257', not p256"),
        ({"crv": "secp256k1"}, "for secp256k1, not p256"),
        ({"kty": "OKP", "crv": "Ed25519"}, "for Ed25519, not p256"),
        ({"kty": "OKP", "crv": "P-256"}, "for the OKP curve 'P-256', not p256"),
        ({"kty": "RSA"}, "for RSA, not p256"),
        ({"kty": "oct"}, "for a symmetric algorithm, not p256"),
        ({"kty": None}, "needs a string 'kty'"),
        ({"y": 5}, "needs a string 'y'"),
        ({"x": "AAAA!AAA"}, "'x' is not base64url"),
        ({"x": "AAAAA"}, "'x' is not base64url"),
        ({"x": base64url(b"\x01" * 33)}, "must have 32 bytes"),
        ({"y": base64url(pack(1))}, "not a validly encoded point of p256"),
        ({"keys": [{}, {}]}, "has 2 keys"),
        ({"keys": [5]}, "must be a JSON object"),
    ],
)
def test_bad_jwks(change, message):
    with pytest.raises(ValueError, match=message):
        p256.load_public_key(jwk(p256, SECRET) | change)
    with pytest.raises(ValueError, match=message):
        p256.load_private_key(jwk(p256, SECRET, private=True) | change)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("ecparam -genkey -name SM2", "sm2"),
        ("ecparam -genkey -name secp256k1", "secp256k1"),
        ("ecparam -genkey -name secp256k1 -param_enc explicit", "secp256k1"),
        ("ecparam -genkey -name prime192v1", "p192"),
        ("ecparam -genkey -name secp224r1", "p224"),
        ("ecparam -genkey -name secp384r1", "p384"),
        ("ecparam -genkey -name secp521r1", "p521"),
        *((f"ecparam -genkey -name brainpoolP{n}r1", f"brainpoolP{n}r1") for n in (256, 384, 512)),
        ("ecparam -genkey -name secp384r1 -param_enc explicit", "p384"),
        ("ecparam -genkey -name secp160r1", "the curve 1.3.132.0.8"),
        ("ecparam -genkey -name secp160r1 -param_enc explicit", "a curve with other parameters"),
        ("ecparam -genkey -name sect283k1", "the curve 1.3.132.0.16"),
        ("ecparam -genkey -name sect283k1 -param_enc explicit", "a curve over a binary field"),
        ("ecparam -genkey -name secp128r2 -param_enc explicit", "a curve with a cofactor"),
        *((f"genpkey -algorithm {name}", name) for name in ("Ed25519", "Ed448", "X25519", "X448")),
        ("genrsa 1024", "RSA"),
        ("genrsa -traditional 1024", "RSA"),
    ],
)
def test_other_curves_and_algorithms_are_refused_by_name(command, name):
    private = openssl(command)
    with pytest.raises(ValueError, match=f"the key is for {name}, not p256"):
        p256.load_private_key(private)
    with pytest.raises(ValueError, match=f"the key is for {name}, not p256"):
        p256.load_public_key(openssl("pkey -pubout -in input", private))


@pytest.mark.parametrize("field", ["p", "a", "b", "gx", "gy", "n"])
def test_explicit_parameters_must_all_be_the_curves(field):
    der = openssl("ec -in input -pubout -param_enc explicit -outform DER", p256.dump_private_key(5))
    value = getattr(p256, field) % p256.p if field == "a" else getattr(p256, field)
    assert der.count(pack(value)) == 1
    with pytest.raises(ValueError, match="a curve with other parameters"):
        p256.load_public_key(der.replace(pack(value), pack(value ^ 2)))


def test_private_keys_out_of_range(curve):
    largest = oracle(curve.name).largest_key
    for written in (b"", pack(0), pack(largest + 1), pack(curve.n), b"\x01" + pack(1)):
        with pytest.raises(ValueError, match=f"out of range for {curve.name}"):
            curve.load_private_key(sec1(written, OIDS[curve.name]))
    for key in (0, largest + 1):
        with pytest.raises(ValueError, match=f"out of range for {curve.name}"):
            curve.dump_private_key(key)


def test_public_keys_off_the_curve(curve):
    for point in [*bad_points(curve.name).values(), bytes(64), bytes(65)]:
        with pytest.raises(ValueError, match="not a validly encoded point"):
            curve.load_public_key(public_key_info(point, OIDS[curve.name]))
        with pytest.raises(
            ValueError, match=r"not a validly encoded point|bytes, not 64|needs a row"
        ):
            curve.dump_public_key(point)


def test_the_public_key_in_a_private_file_must_match(curve):
    group, oid = oracle(curve.name), OIDS[curve.name]
    other = jwk(curve, 6) | {"d": base64url(pack(5))}
    negated = compress(group.point(-5))
    for data in (other, sec1(pack(5), oid, b"\x04" + group.point(6)), sec1(pack(5), oid, negated)):
        with pytest.raises(ValueError, match="not that of its private key"):
            curve.load_private_key(data)


def test_one_kind_of_key_for_the_other():
    private, public = p256.dump_private_key(5), p256.dump_public_key(oracle("p256").point(5))
    with pytest.raises(ValueError, match="no PRIVATE KEY block, but PUBLIC KEY"):
        p256.load_private_key(public)
    with pytest.raises(ValueError, match="no PUBLIC KEY or CERTIFICATE block, but PRIVATE KEY"):
        p256.load_public_key(private)
    for data in (openssl("pkey -pubin -in input -outform DER", public), jwk(p256, 5)):
        with pytest.raises(ValueError, match="load_public_key reads it"):
            p256.load_private_key(data)
    encrypted = openssl(f"{PRIVATE_FORMS['PKCS#8 AES DER']} -in input", private)
    for data in (sec1(pack(5), OIDS["p256"]), encrypted, jwk(p256, 5, private=True)):
        with pytest.raises(ValueError, match="load_private_key reads it"):
            p256.load_public_key(data)


def test_files_that_are_not_keys():
    oid = OIDS["p256"]
    good = sec1(pack(SECRET), oid)
    two_curves = pkcs8(sec1(pack(SECRET), OIDS["sm2"]), oid)
    others = [b"", pack(SECRET), pack(SECRET).hex(), good[:-1], good + b"\0", two_curves]
    for data in [*others, sec1(pack(SECRET), oid, version=2)]:
        with pytest.raises(ValueError, match="not PEM, a JWK, or the DER of"):
            p256.load_private_key(data)
    for data in (armoured(good[:-1], "EC PRIVATE KEY"), armoured(good, "EC PRIVATE KEY")[:-20]):
        with pytest.raises(ValueError, match="EC PRIVATE KEY block is damaged"):
            p256.load_private_key(data)
    with pytest.raises(ValueError, match="not valid JSON"):
        p256.load_private_key('{"kty": ')


def test_wrong_arguments(tmp_path):
    with pytest.raises(TypeError, match="the contents of a key file"):
        p256.load_public_key(tmp_path / "key.pem")
    with pytest.raises(TypeError, match="password must be bytes or str, not int"):
        p256.dump_private_key(5, 1234)
    with pytest.raises(ValueError, match="the password is empty"):
        p256.dump_private_key(5, "")
    with pytest.raises(ValueError, match="one private key, not 2"):
        p256.dump_private_key([5, 6])
    with pytest.raises(ValueError, match="the private key is not hex"):
        p256.dump_private_key("zz")


def test_any_form_of_one_key_is_dumped(curve):
    key, point = pack(SECRET), oracle(curve.name).point(SECRET)
    array = np.frombuffer(key, np.uint8)
    given = [key, key.hex(), SECRET, [key], array, array[None], limb_form([key])]
    assert {curve.load_private_key(curve.dump_private_key(form)) for form in given} == {key}
    given = [
        point,
        b"\x04" + point,
        compress(point).hex(),
        curve.public_keys(key),
        limb_form([point]),
    ]
    assert {curve.load_public_key(curve.dump_public_key(form)) for form in given} == {point}


def test_keys_on_a_gpu_are_dumped(gpu):
    key = ecbatch.to_device(ecbatch.from_ints(SECRET, 32))
    assert p256.dump_private_key(key) == p256.dump_private_key(SECRET)


def damaged(data):
    yield from (data[:end] for end in range(len(data)))
    for place in range(len(data)):
        for flip in (0x01, 0x80):
            yield data[:place] + bytes([data[place] ^ flip]) + data[place + 1 :]


def test_damage_never_gives_another_key_or_shows_the_secret():
    point = b"\x04" + oracle("p256").point(SECRET)
    der = pkcs8(sec1(pack(SECRET), point=point), OIDS["p256"])
    token = json.dumps(jwk(p256, SECRET, private=True)).encode()
    files = [der, sec1(pack(SECRET), OIDS["p256"], point), p256.dump_private_key(SECRET), token]
    giveaways = ["a7d3", r"\xa7\xd3", str(SECRET)[:8], "horse"]
    giveaways += [base64url(pack(SECRET)[skip:])[:8].lower() for skip in (0, 1)]

    def refusal(call, *arguments):
        try:
            assert call(*arguments) == pack(SECRET)
        except ValueError as error:
            assert (error.__cause__, error.__context__) == (None, None)
            return "".join(traceback.format_exception(error)).lower()
        return ""

    calls = [(p256.load_private_key, data, PASSWORD) for file in files for data in damaged(file)]
    calls += [(p256.load_public_key, file) for file in files]
    calls += [(p256.dump_private_key, SECRET, PASSWORD + "\ud800")]
    texts = {refusal(*call) for call in calls}
    assert len(texts) > 10
    assert not [text for text in texts for piece in giveaways if piece in text]


def test_a_secret_in_any_form_and_place():
    calls = [p256.load_private_key, p256.load_public_key, p256.dump_private_key]
    calls += [p256.dump_public_key, functools.partial(p256.load_private_key, b"")]
    calls += [lambda value: p256.load_private_key({"kty": "EC", "crv": value})]
    calls += [lambda value: p256.load_private_key(jwk(p256, 5) | {"d": value})]
    assert_discreet(functools.partial(c, value) for c in calls for value in forms(pack(SECRET)))


def test_the_libraries_are_imported_only_for_pem_and_der():
    code = f"""
import sys, ecbatch
assert ecbatch.p256.load_public_key({jwk(p256, 5)!r})
assert not {{"asn1crypto", "bcrypt", "cryptography"}} & set(sys.modules)
sys.modules[sys.argv[1]] = None
for call in (ecbatch.p256.load_public_key, ecbatch.p256.dump_private_key):
    try:
        call(bytes(32))
    except ImportError as error:
        print(error)
"""
    for library in ("asn1crypto", "bcrypt", "cryptography"):
        done = run_python(code, library)
        assert done.stdout.count('pip install "ecbatch[keys]"') == 2, done.stderr
