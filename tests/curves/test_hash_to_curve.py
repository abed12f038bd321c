"""hash_to_curve: the vectors of RFC 9380, the map's special cases, and intersecting two sets."""

import functools
import random

import numpy as np
import pytest

import ecbatch
from benchmarks.probes import probe_job, run_probe
from ecbatch import InvalidRowError
from ecbatch._data.columns import Kind
from ecbatch._data.operands import read
from ecbatch._native import Reading
from ecbatch._ops.options import Options
from ecbatch.reference import _integers, rfc9380
from support.oracles import oracle
from support.rows import affordable, assert_rows, pack, pack_point

DST = b"ecbatch tests"


@functools.cache
def expected_point(name, message, tag):
    return pack_point(rfc9380.hash_to_curve(oracle(name), message, tag))


def expected_points(curve, messages, tags):
    return [expected_point(curve.name, *row) for row in zip(messages, tags, strict=True)]


@pytest.mark.parametrize("name", ["p256", "p384", "p521", "secp256k1"])
def test_the_vectors_of_the_rfc(vectors, name, device):
    cases = vectors(f"hash_to_curve_{name}")
    messages, dst = [bytes.fromhex(case["msg"]) for case in cases], bytes.fromhex(cases[0]["dst"])
    found = ecbatch.curve(name).hash_to_curve(messages, dst, device=device)
    assert_rows(found, [bytes.fromhex(case["px"] + case["py"]) for case in cases])


def test_the_reference_expands_as_the_rfc_does(vectors):
    for case in vectors("expand_message_xmd"):
        message, dst, expected = (bytes.fromhex(case[field]) for field in ("msg", "dst", "out"))
        assert rfc9380.expand_message_xmd(case["hash"], message, dst, len(expected)) == expected


@pytest.mark.parametrize(("name", "z"), [("p256", -10), ("sm2", -9)])
def test_z_is_what_the_rule_of_the_rfc_finds(name, z):
    group = oracle(name)
    p, a, b = group.p, group.a, group.b

    def has_root(constant):
        """Whether x^3 + a x + constant has one: then it shares a factor with x^p - x."""

        def times(f, g):
            c = [sum(f[i] * g[k - i] for i in range(3) if 0 <= k - i < 3) for k in range(5)]
            low = c[0] - constant * c[3], c[1] - a * c[3] - constant * c[4], c[2] - a * c[4]
            return [value % p for value in low]

        power = [1, 0, 0]
        for bit in f"{p:b}":
            power = times(times(power, power), [0, 1, 0] if bit == "1" else [1, 0, 0])
        # With one root the discriminant is no square, and with three x^p is x.
        return power == [0, 1, 0] or not is_square(-4 * a**3 - 27 * constant**2)

    def is_square(value):
        return _integers.square_root(value % p, p) is not None

    def fits(z):
        x = b * pow(z * a, -1, p)
        return not is_square(z) and z != -1 and not has_root(b - z) and is_square(x**3 + a * x + b)

    assert next(c for size in range(1, 99) for c in (size, -size) if fits(c)) == z
    assert rfc9380._SUITES[name][1] == z


def test_messages_and_tags_of_any_length(curve, native_device):
    draw = random.Random(1)
    sizes = [(length, 1 + length % 7) for length in range(130)] + [(2**14 + 1, 9)]
    sizes += [(3, length) for length in (*range(1, 130), 254, 255, 256, 257, 1000, 65535)]
    messages, tags = ([draw.randbytes(size) for size in side] for side in zip(*sizes, strict=True))
    found = curve.hash_to_curve(messages, tags, device=native_device)
    assert_rows(found, expected_points(curve, messages, tags), sizes)


def test_a_long_message(native_device):
    messages, curve = [random.Random(2).randbytes(2**21 + 3), b""], ecbatch.p256
    found = curve.hash_to_curve(messages, DST, device=native_device)
    assert_rows(found, expected_points(curve, messages, [DST] * 2))


@pytest.mark.test_build
@pytest.mark.parametrize("name", rfc9380._SUITES)
def test_what_no_hash_will_give(name, native_device):
    curve, (_, z, length) = ecbatch.curve(name), rfc9380._SUITES[name]
    group, p, width = curve._parameters, curve.p, curve._kinds.p_width
    pole = _integers.square_root(-pow(z, -1, p) % p, p)  # where the map's denominator is zero
    values = [0, 1, 2, p - 1, p, p + 1, pole, p - pole, 256**width - 1, 256**width]
    values += [256**length - 1, p << 8 * (length - width)]
    pairs = [(u, v) for u in values for v in (u, -u % p, 3)]  # doubling, infinity and a plain sum
    expected = [group.add(*(rfc9380.map_to_curve(group, u) for u in pair)) for pair in pairs]
    assert all(point is None or group.contains(point) for point in expected)

    rows = [pack(*pair, width=length) for pair in pairs]
    column = read(rows, Kind("row", Reading.HEX, (2 * length,)))
    job = probe_job(curve._domain, "map_to_curve", (column,), 2 * width, Options(curve._hash))
    expected_rows = [pack(*point or (0, 0), width=width) for point in expected]
    assert_rows(run_probe(job, native_device), expected_rows, pairs)


def test_an_empty_dst_raises(curve, device):
    for dst in (b"", "", bytearray()):
        for messages in ([], [b"row"]):
            with pytest.raises(ValueError, match="dst must not be empty"):
                curve.hash_to_curve(messages, dst, errors="mask", device=device)
    assert not curve.hash_to_curve(b"row", [b""], errors="mask", device=device)[1].any()
    with pytest.raises(InvalidRowError, match="row 1: the dst is empty"):
        curve.hash_to_curve(b"row", [DST, b""], device=device)


def test_text_is_utf8(curve, device):
    expected = expected_points(curve, [b"abcd", "账".encode()], [b"0x12"] * 2)
    assert_rows(curve.hash_to_curve(["abcd", "账"], "0x12", device=device), expected)


@pytest.mark.slow_on("_model")
def test_intersecting_two_private_sets(curve, device):
    compute = pytest.importorskip("pyarrow.compute")
    count = len(affordable(device, range(300), 3))
    ours, theirs = ([f"{i}@example.org" for i in range(0, step * count, step)] for step in (1, 2))
    our_key, their_key = curve.generate_keys(2, device=device)

    def blinded(items, first, second):
        points = curve.upmul(first, curve.hash_to_curve(items, DST, device=device), device=device)
        return ecbatch.to_arrow(curve.upmul(second, points, device=device))

    shared = compute.is_in(blinded(ours, our_key, their_key), blinded(theirs, their_key, our_key))
    assert np.flatnonzero(shared).tolist() == list(range(0, count, 2))
