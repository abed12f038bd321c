"""X25519 and X448."""

import itertools
import os

import nacl.bindings
import pytest

import ecbatch
from ecbatch import InvalidRowError, x25519
from ecbatch.reference import rfc7748
from support.cfrg import (
    GROUPS,
    WIDTHS,
    each_montgomery,
    little,
    peer_ecdh,
    peer_public_key,
    random_rows,
    small_order_us,
)
from support.rows import affordable, assert_rows, rows, without_random_filler

# RFC 7748, section 5.2
AFTER_A_MILLION = {
    "x25519": "7c3911e0ab2586fd864497297e575e6f3bc601c0883c30df5f4dd2d24f665424",
    "x448": "077f453681caca3693198420bbe515cae0002472519b3e67661a7e89cab94695c8f4bcd66e61b9b9c946"
    "da8d524de3d69bd9d9d66b997e37",
}


def of_kind(vectors, curve, kind):
    cases = [case for case in vectors(f"{curve.name}_rfc7748") if case["kind"] == kind]
    assert cases
    return cases


def iterated(curve, count, device):
    k = u = little(curve.name, GROUPS[curve.name].gu)
    for _ in range(count):
        k, u = curve.ecdh(k, u, device=device).tobytes(), k
    return k.hex()


def edge_keys(name):
    """What clamping leaves least and most of, and runs of equal and of alternating bits."""
    top = 256 ** WIDTHS[name] - 1
    values = [0, 1, 7, 8, top - 1, top >> 1, top >> 2, top ^ top >> 1, top // 3, top // 3 * 2]
    return [little(name, value) for value in values]


@each_montgomery
def test_rfc_vectors(curve, device_and_form, vectors):
    run = {"device": device_and_form}
    for case in of_kind(vectors, curve, "scalarmult"):
        assert ecbatch.to_hex(curve.ecdh(case["k"], case["u"], **run)) == [case["out"]]
    for case in of_kind(vectors, curve, "dh"):
        keys, public_keys = [case["sk_a"], case["sk_b"]], [case["pk_a"], case["pk_b"]]
        assert ecbatch.to_hex(curve.public_keys(keys, **run)) == public_keys
        assert ecbatch.to_hex(curve.ecdh(keys, public_keys[::-1], **run)) == [case["shared"]] * 2


@pytest.mark.slow_on("reference")
@pytest.mark.slow_on("_model")
@each_montgomery
def test_iterated_vectors(curve, device, vectors):
    cases = {case["iterations"]: case["out"] for case in of_kind(vectors, curve, "iterated")}
    assert iterated(curve, 1, device) == cases[1]
    # A thousand rounds of X448 take the reference many seconds.
    if curve is x25519 or device != "reference":
        assert iterated(curve, 1000, device) == cases[1000]


@pytest.mark.skipif(
    os.environ.get("ECBATCH_SLOW_TESTS") != "1", reason="ECBATCH_SLOW_TESTS is not 1"
)
@pytest.mark.timeout(3600)
@each_montgomery
def test_a_million_iterations(curve):
    assert iterated(curve, 1_000_000, "cpu") == AFTER_A_MILLION[curve.name]


@each_montgomery
def test_keys_against_openssl(curve, device_and_form):
    name, run = curve.name, {"device": device_and_form}
    keys = affordable(device_and_form, edge_keys(name) + random_rows(name, "keys", 10), 10)
    public_keys = [peer_public_key(name, key) for key in keys]
    assert_rows(curve.public_keys(keys, **run), public_keys)
    expected = [peer_ecdh(name, key, public_keys[-1]) for key in keys]
    assert_rows(curve.ecdh(keys, public_keys[-1], **run), expected)


def test_against_libsodium(device):
    keys, us = (affordable(device, random_rows("x25519", seed, 20)) for seed in ("keys", "us"))
    expected = list(map(nacl.bindings.crypto_scalarmult_base, keys))
    assert_rows(x25519.public_keys(keys, device=device), expected)
    expected = list(map(nacl.bindings.crypto_scalarmult, keys, us))
    assert_rows(x25519.ecdh(keys, us, device=device), expected)


@each_montgomery
def test_public_keys_that_are_non_canonical_or_on_the_twist(curve, device_and_form):
    name, group = curve.name, GROUPS[curve.name]
    p, bits, top = group.p, group.p.bit_length(), 256 ** WIDTHS[name] - 1
    values = [*range(2, 7), p - 2, p + 2, p + group.gu, 2**bits - 1, top, top ^ top >> 1 | 9]
    values += [2**place - 1 for place in (32, 51, 224, 225, bits - 1)] + [top // 3, top // 3 * 2]
    is_square = {pow(u**3 + group.a * u * u + u, (p - 1) // 2, p) == 1 for u in values[:5]}
    assert is_square == {True, False}
    us, (key,) = [little(name, value) for value in values], random_rows(name, "key", 1)
    expected = [peer_ecdh(name, key, u) for u in us]
    assert_rows(curve.ecdh(key, us, device=device_and_form), expected, values)


@each_montgomery
def test_a_public_key_of_small_order_is_a_bad_row(curve, device_and_form):
    name, run = curve.name, {"device": device_and_form}
    key, good = random_rows(name, "small", 2)
    us = small_order_us(name)
    assert len(us) == {"x25519": 14, "x448": 5}[name]
    assert not any(peer_ecdh(name, key, u) for u in us)
    secrets, ok = curve.ecdh(key, [good, *us, good], errors="mask", **run)
    shared = peer_ecdh(name, key, good)
    found = without_random_filler(rows(secrets), ok)
    assert found == [shared, *[b"\xff" * len(key)] * len(us), shared]
    assert ok.tolist() == [True, *[False] * len(us), True]
    with pytest.raises(InvalidRowError, match="the public key has a point of small order") as error:
        curve.ecdh([key, good], us[1], **run)
    assert error.value.rows == [0, 1]


def test_the_one_x448_key_that_is_a_multiple_of_the_order(device_and_form):
    # Four times the order survives clamping, so its multiple of the base point is infinity.
    key, run = little("x448", 4 * GROUPS["ed448"].n), {"device": device_and_form}
    other = random_rows("x448", "other", 1)[0]
    public_key = peer_public_key("x448", other)
    assert rows(ecbatch.x448.public_keys([key, other], **run)) == [bytes(56), public_key]
    _, ok = ecbatch.x448.ecdh([key, other], public_key, errors="mask", **run)
    assert ok.tolist() == [False, True]


@each_montgomery
def test_the_reference_refuses_a_wrong_length(curve):
    good = bytes(WIDTHS[curve.name])
    for operands in itertools.permutations([good, good + b"\0"]):
        with pytest.raises(ValueError, match="bytes"):
            rfc7748.ecdh(GROUPS[curve.name], *operands)
