"""`msm`, `sum` and `sub`, and the field's `sum` and `reduce`.

Every point is a known multiple of the generator, so the expected sum is one multiplication.
"""

import random
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

import ecbatch
from ecbatch import DeviceError, InvalidRowError, _native, p256, secp256k1, sm9
from ecbatch._engine import self_test, summing
from ecbatch.reference.sm9 import G1
from support.native import set_chunk_rows
from support.other_curves import curve_named, expected_of

NAMES = "sm2", "secp256k1", "p256", "sm9", "toy-17", "32-33", "secp160r1", "255-255", "p384", "p521"
each_curve = pytest.mark.parametrize("name", NAMES)
both_ways = pytest.mark.parametrize("vartime", [False, True])


def group_of(name):
    """Its calls, its order, and the row of each multiple of its generator."""
    curve = sm9.g1 if name == "sm9" else curve_named(name)
    expected = expected_of(G1 if name == "sm9" else curve)
    return SimpleNamespace(calls=curve, n=expected.n, point=expected.point)


def points_of(group, logarithms):
    return group.calls.fpmul([k % group.n for k in logarithms], device="cpu")


def assert_msm(group, scalars, logarithms, **options):
    scalars = [k % group.n for k in scalars]
    found = group.calls.msm(scalars, points_of(group, logarithms), **options)
    total = sum(k * each for k, each in zip(scalars, logarithms, strict=True))
    assert found.shape[0] == 1 and found.tobytes() == group.point(total)


def drawn(group, seed, count):
    draw = random.Random(seed)
    return [draw.randrange(group.n) for _ in range(count)]


@both_ways
@each_curve
def test_random_terms(name, vartime, device):
    group, count = group_of(name), {"reference": 2, "_model": 5}.get(device, 300)
    assert_msm(
        group, drawn(group, 1, count), drawn(group, 2, count), vartime=vartime, device=device
    )


def shapes(group, count):
    """Scalars and logarithms."""
    n, some, others = group.n, drawn(group, 3, count), drawn(group, 4, count)
    half = count // 2
    return {
        "bits": ([k % 2 for k in some], others),
        "short": ([k % 1000 for k in some], others),
        "negative": ([-(k % 1000) for k in some], others),
        "zeros": ([0] * count, others),
        "equal scalars": (some[:1] * count, others),
        "one point": (some, others[:1] * count),
        "one term": (some[:1] * count, others[:1] * count),
        "cancelling": (some[:half] * 2, others[:half] + [-k for k in others[:half]]),
        "infinity": (some, [k * (row % 3) for row, k in enumerate(others)]),
        "small multiples": (some, [k % 5 - 2 for k in others]),
        "edges": ([n // 2, n // 2 + 1, -1, 2 ** (n.bit_length() - 2), 1, 2] * 2, others[:12]),
    }


@both_ways
@pytest.mark.parametrize("name", ["secp256k1", "toy-17", "secp160r1"])
def test_terms_as_real_inputs_have_them(name, vartime, native_device):
    group, is_slow = group_of(name), native_device == "_model" and not vartime
    for scalars, logarithms in shapes(group, 12 if is_slow else 140).values():
        assert_msm(group, scalars, logarithms, vartime=vartime, device=native_device)


@both_ways
@pytest.mark.parametrize("name", ["sm2", "secp160r1"])
def test_the_lanes_with_every_size_of_last_pack(name, vartime, lanes):
    group = group_of(name)
    cases = [(drawn(group, 5, count), drawn(group, 6, count)) for count in (*range(1, 10), 65)]
    for scalars, logarithms in *cases, *shapes(group, 12).values():
        assert_msm(group, scalars, logarithms, vartime=vartime, device="cpu", threads=1)


def test_buckets_of_many_runs_in_the_lanes(lanes):
    group = group_of("p256")
    for logarithms in drawn(group, 7, 700), [5] * 700, [5, -5] * 350:
        assert_msm(group, [3] * 700, logarithms, vartime=True, device="cpu", threads=1)


@pytest.mark.parametrize("count", [1 << 11, pytest.param(1 << 17, marks=pytest.mark.slow)])
def test_wide_windows(count, fast_device):
    group = group_of("secp256k1")
    scalars, logarithms = drawn(group, 8, count), drawn(group, 9, count)
    assert_msm(group, scalars, logarithms, vartime=True, device=fast_device)


@pytest.mark.parametrize("chunk_rows", [1, 7])
def test_chunks_count_each_row_once(chunk_rows, native_device, monkeypatch):
    group, run = group_of("p256"), {"device": native_device}
    logarithms = drawn(group, 10, 15)
    points = points_of(group, logarithms)
    set_chunk_rows(monkeypatch, chunk_rows)
    for vartime in False, True:
        assert_msm(group, [0] * 8 + drawn(group, 11, 7), logarithms, vartime=vartime, **run)
    found = p256.sum(points, np.arange(15) % 2, **run)
    assert list(map(bytes, found)) == [group.point(sum(logarithms[i::2])) for i in (0, 1)]


@each_curve
def test_sums_and_differences(name, device):
    group = group_of(name)
    logarithms = [3, 3, -6, 0, *drawn(group, 12, 2 if device == "reference" else 70)]
    points, groups = points_of(group, logarithms), [0, 0, 0, 1, 3] + [4] * (len(logarithms) - 5)
    assert group.calls.sum(points, device=device).tobytes() == group.point(sum(logarithms))
    totals = 0, 0, 0, logarithms[4], sum(logarithms[5:]), 0
    found = group.calls.sum(points, groups, 6, device=device)
    assert list(map(bytes, found)) == list(map(group.point, totals))

    pairs = (3, 3), (3, -3), (0, 3), (3, 0), (0, 0), (5, 3)
    p, q = (points_of(group, each) for each in zip(*pairs, strict=True))
    found = group.calls.sub(p, q, device=device)
    assert list(map(bytes, found)) == [group.point(a - b) for a, b in pairs]
    assert group.calls.scalars == ecbatch.PrimeField(group.n)


@pytest.mark.parametrize("size", [1, 50, 4096, 4097, 20_000])
def test_many_groups_of_which_one_has_most_rows(size, fast_device):
    draw = np.random.default_rng(size)
    groups = np.where(draw.random(6000) < 0.7, size // 2, draw.integers(size, size=6000))
    values = draw.integers(1000, size=6000)
    totals = np.bincount(groups, values, size).astype(np.int64)
    found = p256.sum(p256.fpmul(values), groups, size, device=fast_device)
    assert np.array_equal(found, p256.fpmul(totals))
    found = p256.scalars.sum(values, groups, size, device=fast_device)
    assert ecbatch.to_ints(found) == totals.tolist()


def test_sparse_groups_take_one_job_and_one_bar(monkeypatch, capsys):
    run, names, points = _native.run, [], p256.fpmul([1, 2, 3])
    p256.sum(points)
    monkeypatch.setattr(_native, "run", lambda *a, **k: names.append(a[3]) or run(*a, **k))
    found = p256.sum(points, [900_000, 7, 900_000], progress=True, device="cpu")
    assert np.array_equal(found[[7, 900_000]], p256.fpmul([2, 4], device="reference"))
    assert np.count_nonzero(found.any(axis=1)) == 2 == names.count("sum")
    assert capsys.readouterr().err.count("\n") == 1


def test_the_width_of_the_groups_does_not_shorten_the_tiles(monkeypatch):
    field, run, tiles = ecbatch.p521.field, _native.run, set()
    field.sum([1, 2], [0, 1])

    def noting(*given, **options):
        tiles.update([options["chunk_rows"]] * (options["partials"] is not None))
        return run(*given, **options)

    monkeypatch.setattr(_native, "run", noting)
    for dtype in np.int16, np.int32, np.int64:
        field.sum([1, 2], np.arange(2, dtype=dtype), device="cpu")
    assert tiles == {1 << 16}


def test_the_partial_sums_of_many_rows_are_bounded(fast_device, monkeypatch):
    points, groups = p256.fpmul(np.arange(400)), np.arange(400) % 5
    expected, join, sizes = (
        p256.fpmul(np.arange(400).reshape(-1, 5).sum(0)),
        summing.job_of_totals,
        [],
    )
    set_chunk_rows(monkeypatch, 10)
    monkeypatch.setattr(summing, "_PARTIAL_BYTES", 4 * 5 * 128)
    monkeypatch.setattr(summing, "job_of_totals", lambda *a: sizes.append(a[1].nbytes) or join(*a))
    assert np.array_equal(p256.sum(points, groups, device=fast_device, threads=1), expected)
    assert 0 < max(sizes) <= 4 * 5 * 128


def test_the_forms_of_operands_and_results():
    points, total = p256.fpmul([1, 2, 3]), p256.fpmul(6)
    compressed = p256.encode_points(points, compressed=True)
    for given in (
        compressed,
        ecbatch.to_hex(points),
        [bytes(compressed[0]), *map(bytes, points[1:])],
    ):
        assert np.array_equal(p256.sum(given), total)
    assert np.array_equal(p256.sum(ecbatch.to_limbs(points, 32)), ecbatch.to_limbs(total, 32))
    assert np.array_equal(p256.msm(1, points), total)
    assert np.array_equal(p256.msm([1, 2, 3], points[0], vartime=True), total)
    assert np.array_equal(p256.msm([p256.n + 6], points[0]), total)
    arrays = (np.array([1, 0, 1], dtype) for dtype in ("u1", "i1", "i2", "u4", "i8", ">i4"))
    for groups in pa.array([1, 0, 1]), *arrays, np.array([1, 7, 0, 7, 1])[::-2]:
        assert np.array_equal(p256.sum(points, groups), p256.fpmul([2, 4]))
    assert np.array_equal(p256.sum(points, 1), p256.fpmul([0, 6]))
    assert np.array_equal(p256.sum(points[0], [0, 5000, 5000])[[0, 5000]], points[:2])


def test_no_rows(device):
    assert p256.sum([], device=device).tobytes() == p256.msm([], []).tobytes() == bytes(64)
    assert p256.sum([], [], device=device).shape == (0, 64)
    assert p256.field.sum([], [], 2, device=device).tobytes() == bytes(64)


POINT = p256.fpmul(1, device="cpu").tobytes()


@pytest.mark.parametrize(
    "call, arguments, operand, cause",
    [
        (p256.sum, [[POINT, POINT[::-1], POINT]], "points", "not_on_curve"),
        (p256.sum, [[POINT, None, POINT], [0, 9000, 2]], "points", "null"),
        (p256.sum, [[POINT, POINT[::-1], POINT], [9000, 1, 2]], "points", "not_on_curve"),
        (p256.sum, [POINT, [0, 2, 1], 2], "groups", "range"),
        (p256.sum, [POINT, [0, 2**40, 1]], "groups", "range"),
        (p256.sum, [POINT, np.array([0, -1, 1])], "groups", "negative"),
        (p256.sum, [POINT, np.array([0, -1, 1], np.int16), 4096], "groups", "negative"),
        (p256.sum, [POINT, np.array([0, 2**32, 1]), 2], "groups", "range"),
        (p256.sum, [POINT, np.array([0, 2, 1], np.uint32), 2], "groups", "range"),
        (p256.sum, [[POINT, POINT[::-1], POINT], np.arange(3)], "points", "not_on_curve"),
        (p256.sum, [POINT, [0, None, 1]], "groups", "null"),
        (p256.msm, [[1, 0, 1], [POINT, POINT[::-1], POINT]], "points", "not_on_curve"),
        (p256.msm, [[1, -1, 1], POINT], "scalars", "negative"),
        (p256.field.sum, [[1, p256.p, 1]], "a", "range"),
        (p256.field.reduce, [[b"1", bytes(65), b"1"]], "rows", "length"),
    ],
)
def test_a_bad_row_raises(call, arguments, operand, cause, device):
    for options in [{}, {"vartime": True}][: 1 + (call == p256.msm)]:
        with pytest.raises(InvalidRowError) as caught:
            call(*arguments, device=device, **options)
        assert (caught.value.rows, caught.value.operand, caught.value.cause) == (
            [1],
            operand,
            cause,
        )
        assert ("mask" in str(caught.value)) == (call == p256.field.reduce)


def test_bad_arguments():
    with pytest.raises(ValueError, match="needs groups"):
        p256.sum(POINT, size=1)
    with pytest.raises(ValueError, match="size must be from 0"):
        p256.sum(POINT, 0, 2**40)
    with pytest.raises(ValueError, match="differ in their number of rows"):
        p256.sum([POINT] * 2, [0] * 3)
    with pytest.raises(InvalidRowError, match=r"number the groups.*factorize"):
        p256.sum(POINT, ["north", "south"])
    for groups in np.array([0.5]), bytes([0, 1]):
        with pytest.raises(TypeError, match="integers"):
            p256.sum(POINT, groups)


@pytest.mark.parametrize("p", [3, 257, 2**61 - 1, secp256k1.p, p256.p, p256.n, 2**521 - 1])
def test_a_field_sums_and_reduces(p, device):
    field, draw, width = ecbatch.PrimeField(p), random.Random(p), (p.bit_length() + 7) // 8
    values = [p - 1] * 40 + [draw.randrange(p) for _ in range(40)]
    assert ecbatch.to_ints(field.sum(values, device=device)) == [sum(values) % p]
    found = field.sum(values, np.arange(80) // 40, device=device)
    assert ecbatch.to_ints(found) == [sum(values[:40]) % p, sum(values[40:]) % p]

    rows = [draw.randbytes(size) for size in range(1, 2 * width + 1)] + [b"\xff" * 2 * width]
    found = field.reduce(rows, device=device)
    assert ecbatch.to_ints(found) == [int.from_bytes(row, "big") % p for row in rows]
    assert ecbatch.to_ints(field.reduce([p, p * p - 1], device=device)) == [0, p - 1]


def test_batcher_and_dask_say_how_to_sum():
    with ecbatch.Batcher() as batcher, pytest.raises(ValueError, match="`sum` on their results"):
        batcher.submit(p256.msm, 1, POINT)
    array = pytest.importorskip("dask.array").from_array(p256.fpmul([1, 2]))
    with pytest.raises(ValueError, match="`sum` on their results"):
        ecbatch.dask.map(p256.sum, array)


@both_ways
def test_a_device_that_drops_a_term_is_refused(vartime, monkeypatch):
    run = _native.run

    def dropping(backend, ordinal, suite, name, operands, out, status, *rest, **options):
        if name == "msm":
            operands, status = [(data, ends[:-1]) for data, ends in operands], status[:-1]
        return run(backend, ordinal, suite, name, operands, out, status, *rest, **options)

    monkeypatch.setattr(self_test, "_passed", set())
    monkeypatch.setattr(self_test, "_refused", {})
    monkeypatch.setattr(_native, "run", dropping)
    with pytest.raises(DeviceError, match="p256, msm"):
        p256.msm(1, POINT, vartime=vartime, device="cpu")


def test_operands_on_the_gpu_give_a_sum_there(gpu):
    values = np.arange(9000)
    scalars, points = map(ecbatch.to_device, (ecbatch.from_ints(values, 32), p256.fpmul(values)))
    for vartime in False, True:
        found = p256.msm(scalars, points, vartime=vartime)
        assert np.array_equal(found.numpy(), p256.fpmul(int(values @ values)))
    for size in 3, 4500:
        totals = np.bincount(values % size, values).astype(np.int64)
        there = ecbatch.to_device(values % size)
        for groups, given in (values % size, None), (there, None), (there, size):
            assert np.array_equal(p256.sum(points, groups, given).numpy(), p256.fpmul(totals))
    with pytest.raises(InvalidRowError, match="negative") as caught:
        p256.sum(points, ecbatch.to_device(values % 3 - (values == 6)), 3)
    assert (caught.value.rows, caught.value.operand) == ([6], "groups")
