"""The reference on its own: against brute force, other libraries and the standards' vectors."""

import ast
import itertools
import sys
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import hashes as peer_hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.hmac import HMAC

from ecbatch import reference
from ecbatch.reference import P256, SECP256K1, SM2, Curve, der, ecdsa, hashes, rfc6979, sm2
from support.edges import bad_points, malformed_der
from support.oracles import HASHES, PEER_CURVES, oracle, peer_digest
from support.rows import TOP, compress, pack

each_curve = pytest.mark.parametrize("group", [SM2, P256, SECP256K1], ids=lambda c: c.name)


def toy_curve(p):
    """A curve small enough to enumerate, with its finite points; (1, 0) has order two."""
    a, b = 2, p - 3
    points = [(x, y) for x in range(p) for y in range(p) if (x**3 + a * x + b - y * y) % p == 0]
    return Curve("toy", p, a, b, *points[0], len(points) + 1), points


def integers(case, *fields):
    return tuple(int(case[field], 16) for field in fields)


def test_imports_only_itself_and_the_standard_library():
    imported = set()
    for path in Path(reference.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level != 1:
                imported.add("." * node.level + (node.module or ""))
    assert "hashlib" in imported
    assert {name.split(".")[0] for name in imported} <= sys.stdlib_module_names


@each_curve
def test_generator_has_order_n(group):
    assert 0 <= group.a < group.p
    assert group.contains(group.generator)
    assert group.multiply(group.n, group.generator) is None


@each_curve
def test_multiply_agrees_with_the_faster_oracle(group):
    for k in (0, 1, 2, 255, 256, -3, TOP, *oracle(group.name).scalars("keys", 2)):
        assert group.multiply(k, group.generator) == oracle(group.name).times_g(k)


def test_group_axioms_on_a_toy_curve():
    toy, finite = toy_curve(23)
    points = [None, *finite]
    for a in points:
        assert toy.add(a, None) == a
        assert toy.add(a, toy.negate(a)) is None
        multiples = list(itertools.accumulate([None] + [a] * toy.n, toy.add))
        assert [toy.multiply(k, a) for k in range(toy.n + 1)] == multiples
        assert multiples[-1] is None
    for a, b in itertools.product(points, repeat=2):
        assert toy.add(a, b) in points
        assert toy.add(a, b) == toy.add(b, a)
    for a, b, c in itertools.product(points, repeat=3):
        assert toy.add(toy.add(a, b), c) == toy.add(a, toy.add(b, c))


# p - 1 is divisible by 2, 4, 16, 32 and 256: the cases of the square root.
@pytest.mark.parametrize("p", [23, 29, 17, 97, 257])
def test_lift_x_finds_exactly_the_points(p):
    toy, points = toy_curve(p)
    by_parity = {(x, y % 2): (x, y) for x, y in points}
    for x, odd in itertools.product(range(-2, p + 3), (False, True)):
        assert toy.lift_x(x, odd) == by_parity.get((x, odd))


@each_curve
def test_contains_wants_reduced_coordinates(group):
    x, y = group.generator
    for point in (None, (x + group.p, y), (x, y + group.p), (x, y - group.p), (x, y + 1)):
        assert not group.contains(point)


@each_curve
def test_point_encodings(group):
    for point in (group.generator, group.negate(group.generator)):
        row = pack(*point)
        assert group.encode_point(point) == b"\x04" + row
        assert group.encode_point(point, compressed=True) == compress(row)
        for data in (row, b"\x04" + row, compress(row)):
            assert group.decode_point(data) == point
    with pytest.raises(ValueError, match="infinity"):
        group.encode_point(None)
    for data in (*bad_points(group.name).values(), bytes(33), bytes(64), bytes(65)):
        with pytest.raises(ValueError, match=group.name):
            group.decode_point(data)


@pytest.mark.parametrize("name", HASHES)
def test_digests(name):
    for length in (*range(130), 1000):
        data = bytes(i * 7 % 256 for i in range(length))
        assert hashes.digest(name, data) == peer_digest(name, data)


@pytest.mark.parametrize("name", [name for name in HASHES if name != "keccak256"])
def test_hmac(name):
    for length in (1, 32, 64, 65, 128, 129):
        key = bytes(range(length))
        peer = HMAC(key, getattr(peer_hashes, name.upper())())
        peer.update(b"data")
        assert hashes.hmac(name, key, b"data") == peer.finalize()


def test_unknown_hash():
    with pytest.raises(ValueError, match="md5"):
        hashes.digest("md5", b"")
    with pytest.raises(ValueError, match="md5"):
        hashes.hmac("md5", b"", b"")


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("p192", ec.SECP192R1),
        ("p224", ec.SECP224R1),
        ("p256", ec.SECP256R1),
        ("p384", ec.SECP384R1),
        ("p521", ec.SECP521R1),
        ("secp256k1", ec.SECP256K1),
    ],
)
def test_rfc6979_nonces_for_every_size_of_order(vectors, name, peer):
    for case in vectors(f"ecdsa_rfc6979_{name}"):
        d, k = integers(case, "d", "k")
        digest = bytes.fromhex(case["digest"])
        assert next(rfc6979.nonces(peer().group_order, d, digest, case["hash"])) == k


def test_rfc6979_candidates_cover_the_range_and_stay_in_it():
    candidates = rfc6979.nonces(17, 5, b"digest", "sha256")
    assert set(itertools.islice(candidates, 300)) == set(range(1, 17))


@pytest.mark.parametrize("group", [P256, SECP256K1], ids=lambda c: c.name)
@pytest.mark.parametrize("name", ["sha224", "sha512"])
def test_ecdsa_agrees_with_cryptography(group, name):
    (d,) = oracle(group.name).scalars("keys", 1)
    key = ec.derive_private_key(d, PEER_CURVES[group.name])
    algorithm = ec.ECDSA(getattr(peer_hashes, name.upper())(), deterministic_signing=True)
    r, s = utils.decode_dss_signature(key.sign(b"message", algorithm))
    digest = hashes.digest(name, b"message")
    k = next(rfc6979.nonces(group.n, d, digest, name))
    low, high = sorted((s, group.n - s))
    public_key = oracle(group.name).times_g(d)
    assert ecdsa.sign_digest(group, d, digest, k) == (r, s)
    assert ecdsa.sign_digest(group, d, digest, k, low_s=True) == (r, low)
    assert ecdsa.verify_digest(group, public_key, digest, r, high)
    assert not ecdsa.verify_digest(group, public_key, digest, r, high, low_s=True)


def test_sm2_example_of_the_standard(vectors):
    (parameters,) = vectors("sm2_params")
    assert Curve("sm2", *integers(parameters, "p", "a", "b", "gx", "gy", "n")) == SM2
    (case,) = vectors("sm2_sign")
    d, k, r, s = integers(case, "d", "k", "r", "s")
    public_key = integers(case, "qx", "qy")
    e = sm2.message_digest(SM2, public_key, bytes.fromhex(case["msg"]), bytes.fromhex(case["id"]))
    assert e.hex() == case["e"]
    assert sm2.sign_digest(SM2, d, e, k) == (r, s)
    assert sm2.verify_digest(SM2, public_key, e, r, s)


@each_curve
def test_signing_refuses_keys_and_nonces_out_of_range(group):
    scheme = sm2 if group is SM2 else ecdsa
    for nonce in (-1, 0, group.n, group.n + 1):
        assert scheme.sign_digest(group, 1, bytes(32), nonce) is None
    for key in (-1, 0, oracle(group.name).largest_key + 1):
        with pytest.raises(ValueError, match="private key"):
            scheme.sign_digest(group, key, bytes(32), 1)


def test_sm2_digest_refuses_a_long_id_and_infinity():
    with pytest.raises(ValueError, match="8191"):
        sm2.message_digest(SM2, SM2.generator, b"", bytes(8192))
    with pytest.raises(ValueError, match="infinity"):
        sm2.message_digest(SM2, None, b"", b"")


def test_der_agrees_with_cryptography():
    values = [0, 1, 127, 128, 255, 256, 2**255 - 1, 2**255, TOP, 2**521 - 1, 2**2100]
    for r, s in itertools.product(values, repeat=2):
        encoded = utils.encode_dss_signature(r, s)
        assert der.encode_signature(r, s) == encoded
        assert der.decode_signature(encoded) == (r, s)


def test_der_is_strict():
    for data in malformed_der(pack(*P256.generator)).values():
        with pytest.raises(ValueError, match="DER"):
            der.decode_signature(data)
    with pytest.raises(ValueError, match="negative"):
        der.encode_signature(1, -1)
