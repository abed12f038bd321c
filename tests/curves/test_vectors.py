"""The public calls against the conformance vectors in $ECBATCH_VECTORS."""

import pytest

import ecbatch
from ecbatch import secp256k1, sm2
from support.oracles import peer_digest
from support.rows import affordable, assert_rows, compress, pack, rows, unpack

sha2 = pytest.mark.parametrize("name", ["sha224", "sha256", "sha384", "sha512"])


@pytest.fixture(params=["p192", "p224", "p256", "p384", "p521"])
def nist(request):
    return ecbatch.curve(request.param)


def column(cases, *fields):
    return [bytes.fromhex("".join(case[field] for field in fields)) for case in cases]


def with_hash(cases, name):
    chosen = [case for case in cases if case["hash"] == name]
    assert chosen
    return chosen


def without_prefix(points):
    return [point[1:] for point in points]


def assert_ecdsa_signs(curve, cases, options, nonce_options):
    keys, public_keys = column(cases, "d"), column(cases, "qx", "qy")
    messages, digests = column(cases, "msg"), column(cases, "digest")
    signatures, valid = column(cases, "r", "s"), [True] * len(cases)
    assert_rows(curve.sign(keys, messages, **options, **nonce_options), signatures)
    assert_rows(curve.sign_digest(keys, digests, **options, **nonce_options), signatures)
    assert_rows(curve.verify(public_keys, messages, signatures, **options), valid)
    assert_rows(curve.verify_digest(public_keys, digests, signatures, **options), valid)


@sha2
def test_nist_signature_generation(vectors, nist, device, name):
    cases = affordable(device, with_hash(vectors(f"ecdsa_siggen_{nist.name}"), name), 1)
    nonces = {"unsafe_nonces": column(cases, "k")}
    assert_ecdsa_signs(nist, cases, {"hash": name, "device": device}, nonces)
    assert_rows(ecbatch.hash(name, column(cases, "msg"), device=device), column(cases, "digest"))


@sha2
def test_nist_signature_verification(vectors, nist, device, name):
    cases = affordable(device, with_hash(vectors(f"ecdsa_sigver_{nist.name}"), name), 3)
    keys, signatures = column(cases, "qx", "qy"), column(cases, "r", "s")
    expected, reasons = [case["valid"] for case in cases], [case["reason"] for case in cases]
    for call, field in ((nist.verify, "msg"), (nist.verify_digest, "digest")):
        result = call(keys, column(cases, field), signatures, hash=name, device=device)
        assert_rows(result, expected, reasons)


@sha2
def test_rfc6979_on_the_nist_curves(vectors, nist, device, name):
    cases = affordable(device, with_hash(vectors(f"ecdsa_rfc6979_{nist.name}"), name), 1)
    assert_ecdsa_signs(nist, cases, {"hash": name, "device": device}, {"deterministic": True})


def test_rfc6979_on_secp256k1(vectors, device):
    cases = affordable(device, vectors("ecdsa_rfc6979_secp256k1"), 3)
    assert_ecdsa_signs(secp256k1, cases, {"device": device}, {"deterministic": True})
    keys, messages = column(cases, "d"), column(cases, "msg")
    expected = [
        pack(r, secp256k1.n - s if case["s_negated"] else s)
        for case, (r, s) in zip(cases, map(unpack, column(cases, "r", "s")), strict=True)
    ]
    result = secp256k1.sign(keys, messages, deterministic=True, low_s=False, device=device)
    assert_rows(result, expected)


@pytest.mark.parametrize(
    ("name", "file"),
    [
        *(
            (f"p{bits}", f"{kind}_p{bits}")
            for bits in (192, 224, 256, 384, 521)
            for kind in ("keypair", "ecdh", "ecdsa_siggen")
        ),
        ("secp256k1", "ecdsa_rfc6979_secp256k1"),
        ("sm2", "sm2_sign"),
        ("sm2", "sm2_encrypt"),
        ("sm2", "sm2_decrypt_openssl"),
    ],
)
def test_key_pairs(vectors, device, name, file):
    cases = affordable(device, vectors(file), 2)
    result = ecbatch.curve(name).public_keys(column(cases, "d"), device=device)
    assert_rows(result, column(cases, "qx", "qy"))


def test_nist_public_key_validation(vectors, nist, device):
    # An out-of-range coordinate may take a byte more; with 04 in front, no row has a false length.
    cases = vectors(f"pkv_{nist.name}")
    points = [b"\x04" + point for point in column(cases, "qx", "qy")]
    assert_rows(nist.is_valid_point(points, device=device), [case["valid"] for case in cases])


def test_nist_ecdh(vectors, nist, device):
    cases = affordable(device, vectors(f"ecdh_{nist.name}"))
    keys, peers = column(cases, "d"), column(cases, "peer_x", "peer_y")
    assert_rows(nist.ecdh(keys, peers, device=device), column(cases, "z"))
    assert_rows(nist.ecdh(keys, [compress(q) for q in peers], device=device), column(cases, "z"))


def test_sums_in_the_hash_to_curve_vectors(vectors, ecdsa_curve, device):
    cases = vectors(f"hash_to_curve_{ecdsa_curve.name}")
    first, second = column(cases, "q0x", "q0y"), column(cases, "q1x", "q1y")
    assert_rows(ecdsa_curve.add(first, second, device=device), column(cases, "px", "py"))


def test_ethereum_signatures(vectors, device):
    cases = affordable(device, vectors("ecrecover_ethereum_secp256k1"))
    columns = column(cases, "qx", "qy"), column(cases, "digest"), column(cases, "r", "s")
    assert_rows(secp256k1.verify_digest(*columns, device=device), [True] * len(cases))
    result = secp256k1.verify_digest(*columns, low_s=True, device=device)
    assert_rows(result, [case["low_s"] for case in cases])


def test_eip155_example(vectors, device):
    (case,) = [case for case in vectors("ecrecover_ethereum_secp256k1") if "d" in case]
    result = secp256k1.sign_digest(case["d"], case["digest"], deterministic=True, device=device)
    assert_rows(result, column([case], "r", "s"))


def test_bip340_public_keys(vectors, device):
    cases = affordable(
        device, [case for case in vectors("schnorr_bip340_secp256k1") if "sk" in case]
    )
    result = secp256k1.public_keys(column(cases, "sk"), device=device)
    assert_rows(result[:, :32], column(cases, "pk"))


def test_sm2_parameters(vectors):
    (case,) = vectors("sm2_params")
    assert {field: f"{getattr(sm2, field):064x}" for field in case} == case


def test_sm2_signature_example(vectors, device):
    cases = vectors("sm2_sign")
    keys, public_keys = column(cases, "d"), column(cases, "qx", "qy")
    messages, digests = column(cases, "msg"), column(cases, "e")
    nonces, signatures, ids = column(cases, "k"), column(cases, "r", "s"), column(cases, "id")
    result = sm2.sign(keys, messages, user_id=ids, unsafe_nonces=nonces, device=device)
    assert_rows(result, signatures)
    assert_rows(sm2.sign_digest(keys, digests, unsafe_nonces=nonces, device=device), signatures)
    assert_rows(sm2.verify(public_keys, messages, signatures, user_id=ids, device=device), [True])
    assert_rows(sm2.verify_digest(public_keys, digests, signatures, device=device), [True])


def test_sm2_signatures_from_openssl(vectors, device):
    cases = vectors("sm2_verify_openssl")
    keys, digests = column(cases, "qx", "qy"), column(cases, "e")
    raw, encoded = column(cases, "r", "s"), column(cases, "sig_der")
    expected = [case["valid"] for case in cases]
    assert_rows(sm2.verify_digest(keys, digests, raw, device=device), expected)
    assert_rows(sm2.verify_digest(keys, digests, encoded, encoding="der", device=device), expected)
    assert_rows(sm2.signatures_to_der(raw), encoded)
    assert_rows(sm2.signatures_from_der(encoded), raw)


def test_products_in_the_sm2_encryption_example(vectors, device):
    cases = vectors("sm2_encrypt")
    nonces, shared = column(cases, "k"), column(cases, "x2", "y2")
    (public_key,) = column(cases, "qx", "qy")
    assert_rows(sm2.fpmul(nonces, device=device), without_prefix(column(cases, "c1")))
    assert_rows(sm2.fpmul(nonces, base=public_key, device=device), shared)
    assert_rows(sm2.upmul(column(cases, "d"), column(cases, "c1"), device=device), shared)
    assert_rows(sm2.ecdh(nonces, public_key, device=device), column(cases, "x2"))


def test_products_in_the_sm2_ciphertexts_from_openssl(vectors, device):
    # C3 = SM3(x || message || y) commits to the point d * C1.
    cases = vectors("sm2_decrypt_openssl")
    shared = rows(sm2.upmul(column(cases, "d"), column(cases, "c1"), device=device))
    pairs = zip(shared, column(cases, "msg"), strict=True)
    assert [peer_digest("sm3", q[:32] + m + q[32:]) for q, m in pairs] == column(cases, "c3")


def test_products_in_the_sm2_key_exchange_example(vectors, device):
    (case,) = vectors("sm2_key_exchange")
    scalars = [case[field] for field in ("d_a", "d_b", "r_a", "r_b")]
    points = [bytes.fromhex(case[field]) for field in ("pub_a", "pub_b", "eph_a", "eph_b")]
    assert_rows(sm2.fpmul(scalars, device=device), without_prefix(points))
    # GB/T 32918.3: U = (d_a + x_a * r_a)(pub_b + x_b * eph_b), each x cut to 128 bits.
    x_a, x_b = (2**127 + unpack(point[1:])[0] % 2**127 for point in points[2:])
    t = (int(case["d_a"], 16) + x_a * int(case["r_a"], 16)) % sm2.n
    total = sm2.add(case["pub_b"], sm2.upmul(x_b, case["eph_b"], device=device), device=device)
    assert_rows(sm2.upmul(t, total, device=device), column([case], "ux", "uy"))


def test_sm3(vectors, device):
    cases = vectors("sm3")
    assert_rows(ecbatch.hash("sm3", column(cases, "msg"), device=device), column(cases, "digest"))
