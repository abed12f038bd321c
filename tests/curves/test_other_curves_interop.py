"""The other curves against cryptography and the openssl command: signatures, ECDH and key files."""

import base64
import json

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import ecbatch
from ecbatch._cli.command import main
from support import peers
from support.other_curves import NAMED, curve_named, width
from support.rows import affordable, assert_rows, pack, rows

PEERS = {
    "p192": (ec.SECP192R1(), hashes.SHA256()),
    "p224": (ec.SECP224R1(), hashes.SHA256()),
    "p384": (ec.SECP384R1(), hashes.SHA384()),
    "p521": (ec.SECP521R1(), hashes.SHA512()),
    "brainpoolP256r1": (ec.BrainpoolP256R1(), hashes.SHA256()),
    "brainpoolP384r1": (ec.BrainpoolP384R1(), hashes.SHA384()),
    "brainpoolP512r1": (ec.BrainpoolP512R1(), hashes.SHA512()),
}
named = pytest.mark.parametrize("name", NAMED)
PEM, PKCS8 = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
INFO = serialization.PublicFormat.SubjectPublicKeyInfo


def raw(curve, key):
    """The private key and x||y."""
    numbers = key.private_numbers()
    point = numbers.public_numbers.x, numbers.public_numbers.y
    return pack(numbers.private_value, width=width(curve.n)), pack(*point, width=width(curve.p))


@named
def test_signatures_and_ecdh_against_cryptography(name, device):
    curve, (group, hash) = curve_named(name), PEERS[name]
    theirs = [ec.generate_private_key(group) for _ in affordable(device, range(12), 1)]
    keys, points = map(list, zip(*(raw(curve, key) for key in theirs), strict=True))
    messages = [bytes(range(17 * i)) for i in range(len(keys))]
    options = {"encoding": "der", "device": device}
    assert_rows(curve.public_keys(keys, device=device), points)

    signed = [key.sign(text, ec.ECDSA(hash)) for key, text in zip(theirs, messages, strict=True)]
    assert curve.verify(points, messages, signed, **options).all()
    for key, text, ours in zip(
        theirs, messages, curve.sign(keys, messages, **options), strict=True
    ):
        key.public_key().verify(ours, text, ec.ECDSA(hash))
    repeatable = ec.ECDSA(hash, deterministic_signing=True)
    signed = [key.sign(text, repeatable) for key, text in zip(theirs, messages, strict=True)]
    assert_rows(curve.sign(keys, messages, deterministic=True, **options), signed)

    shared = [key.exchange(ec.ECDH(), theirs[0].public_key()) for key in theirs]
    assert_rows(curve.ecdh(keys, points[0], device=device), shared)


@named
@pytest.mark.parametrize("custom", [False, True])
def test_key_files_against_cryptography(name, custom):
    curve = curve_named(name)
    if custom:  # It is known by its numbers, and gets the same files.
        curve = ecbatch.Curve(curve.p, curve.a, curve.b, curve.gx, curve.gy, curve.n)
    for theirs in (
        ec.generate_private_key(PEERS[name][0]),
        ec.derive_private_key(5, PEERS[name][0]),
    ):
        key, point = raw(curve, theirs)
        private = theirs.private_bytes(PEM, PKCS8, serialization.NoEncryption())
        public = theirs.public_key().public_bytes(PEM, INFO)
        assert (curve.load_private_key(private), curve.load_public_key(public)) == (key, point)
        assert curve.dump_public_key(point) == public
        loaded = serialization.load_pem_private_key(curve.dump_private_key(key), None)
        assert raw(curve, loaded) == (key, point)
    explicit = peers.openssl("ec -in input -param_enc explicit", private)
    assert curve.load_private_key(explicit) == key


@pytest.mark.parametrize(
    ("name", "crv"),
    [
        *((f"p{bits}", f"P-{bits}") for bits in (192, 224, 384, 521)),
        *((f"brainpoolP{bits}r1", f"BP-{bits}") for bits in (256, 384, 512)),
        *((name, name) for name in NAMED if "brainpool" in name),
    ],
)
def test_jwks(name, crv):
    curve = curve_named(name)
    key, point = raw(curve, ec.generate_private_key(PEERS[name][0]))
    members = {"x": point[: len(key)], "y": point[len(key) :], "d": key}
    jwk = {
        name: base64.urlsafe_b64encode(value).decode().rstrip("=")
        for name, value in members.items()
    }
    jwk |= {"kty": "EC", "crv": crv}
    assert curve.load_private_key(json.dumps(jwk)) == key
    del jwk["d"]
    assert curve.load_public_key(jwk) == point


@pytest.mark.parametrize("name", ["secp160r1", "255-255", "521-522"])
@pytest.mark.parametrize("password", [None, b"secret"])
def test_openssl_signs_with_the_key_of_a_custom_curve(name, password, tmp_path):
    curve = curve_named(name)
    (key,) = rows(curve.generate_keys(1))
    (point,) = rows(curve.public_keys(key))
    private = curve.dump_private_key(key, password)
    assert curve.load_private_key(private, password) == key
    assert curve.load_public_key(curve.dump_public_key(point)) == point

    (tmp_path / "key").write_bytes(private)
    command = f"dgst -{curve._hash} -sign {tmp_path}/key -passin pass:secret input"
    assert curve.verify(point, b"text", peers.openssl(command, b"text"), encoding="der").all()
    public = peers.openssl("pkey -in input -passin pass:secret -pubout", private)
    assert curve.load_public_key(public) == point
    with pytest.raises(ValueError, match="for a curve with other parameters, not this Curve"):
        curve_named("40-40").load_private_key(private, password)


def test_a_custom_curve_takes_a_name_that_is_unknown_here_if_the_key_fits():
    curve, private = curve_named("secp160r1"), peers.openssl("ecparam -genkey -name secp160r1")
    point = curve.load_public_key(peers.openssl("ec -in input -pubout", private))
    assert_rows(curve.public_keys(curve.load_private_key(private)), [point])

    other = peers.openssl("ecparam -genkey -name secp160r2")
    for load, command, source in (
        (curve.load_private_key, "ec -no_public", private),
        (curve.load_public_key, "ec -pubout -conv_form compressed", private),
        (curve.load_private_key, "ec", other),
        (curve.load_public_key, "ec -pubout", other),
    ):
        with pytest.raises(ValueError, match=r"curve 1.3.132.0.\d+, which is unknown here"):
            load(peers.openssl(f"{command} -in input", source))


def test_the_advice_for_an_unknown_name_works():
    curve, private = curve_named("secp160r1"), peers.openssl("ecparam -genkey -name secp160r1")
    for load, whole, bare in (
        (curve.load_private_key, "ec", "ec -no_public"),
        (curve.load_public_key, "ec -pubout", "ec -pubout -conv_form compressed"),
    ):
        refused = peers.openssl(f"{bare} -in input", private)
        with pytest.raises(ValueError, match="`openssl ") as caught:
            load(refused)
        advice = str(caught.value).split("`")[1].removeprefix("openssl ")
        expected = load(peers.openssl(f"{whole} -in input", private))
        assert load(peers.openssl(f"{advice} -in input", refused)) == expected


def test_a_compressed_point_of_two_bytes_is_not_taken_for_x_and_y():
    from ecbatch._keys import files, pkix

    curve = ecbatch.Curve(7, 4, 6, 1, 5, 11)
    assert curve.is_valid_point([b"\2\6", b"\6\6"]).all()
    assert curve.load_public_key(curve.dump_public_key(b"\2\6")) == b"\2\6"
    with pytest.raises(ValueError, match="a compressed point cannot be read"):
        curve.load_public_key(pkix.to_public_key_info(files._as_stored(curve), b"\2\6"))


@pytest.mark.parametrize("form", ["raw", "der"])
def test_the_commands(tmp_path, capsys, form):
    pytest.importorskip("pyarrow")
    curve, (group, hash) = ecbatch.p521, PEERS["p521"]
    theirs = ec.generate_private_key(group)
    key, point = raw(curve, theirs)
    paths = {name: tmp_path / name for name in ("key", "public", "in.csv", "out.csv")}
    paths["key"].write_bytes(curve.dump_private_key(key))
    paths["public"].write_bytes(curve.dump_public_key(point))
    paths["in.csv"].write_text("message\none\ntwo\n")
    shared = ["--curve", "P-521", "--signature-format", form]
    flags = [str(paths["in.csv"]), "--key", str(paths["key"]), "--out", str(paths["out.csv"])]
    assert main(["sign", *flags, *shared]) == 0

    signature = bytes.fromhex(paths["out.csv"].read_text().splitlines()[1].split(",")[1])
    encoded = signature if form == "der" else curve.signatures_to_der(signature)[0]
    theirs.public_key().verify(encoded, b"one", ec.ECDSA(hash))
    flags = [str(paths["out.csv"]), "--public-key", str(paths["public"]), *shared]
    assert main(["verify", *flags]) == 0
    assert main(["verify", *flags, "--hash", "sha256"]) == 1
    assert "would pass if the hash is sha512 (--hash sha512)" in capsys.readouterr().err
