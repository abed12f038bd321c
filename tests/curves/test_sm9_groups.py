"""G1, G2 and GT of SM9, and the pairing."""

import itertools

import numpy as np
import pytest

import ecbatch
from checks.cases.tables import using_tables
from ecbatch import sm9
from support.rows import assert_rows, pack, rows
from support.sm9_algebra import G1, G2, GT, N, P
from support.sm9_calls import each_group, few, pass_self_tests, table_bytes, table_rows
from support.sm9_edges import edge_scalars
from support.sm9_schemes import scalars

A, B = scalars("groups", 2)
# Equal, opposite, infinity; and points with the same or the opposite y, but another x.
CUBE_ROOT = pow(P, 4, N)
PAIRS = [(A, A), (A, -A), (0, 0), (A, 0), (0, B), (A, B), (A, A * CUBE_ROOT), (A, -A * CUBE_ROOT)]

each_timing = pytest.mark.parametrize("vartime", [False, True], ids=["secret", "vartime"])


def calls_of(group):
    return getattr(sm9, group.name)


def assert_multiples(found, group, ks, log=1):
    assert_rows(found, [group.row(k * log) for k in ks], list(map(hex, ks)))


@each_group
def test_addition(group, device):
    left, right = ([group.row(log) for log in side] for side in zip(*PAIRS, strict=True))
    found = calls_of(group).add(left, right, device=device)
    assert_rows(found, [group.row(a + b) for a, b in PAIRS])


def test_multiplication_in_gt(device):
    pairs = few(device, PAIRS, 4)
    left, right = ([GT.row(log) for log in side] for side in zip(*pairs, strict=True))
    assert_rows(sm9.gt.mul(left, right, device=device), [GT.row(a + b) for a, b in pairs])


@each_timing
@each_group
def test_edge_scalars_times_the_generator(group, device, vartime):
    ks = few(device, edge_scalars(), 6, 40)
    assert_multiples(calls_of(group).fpmul(ks, vartime=vartime, device=device), group, ks)


@each_timing
@each_group
def test_edge_scalars_times_a_point(group, device, vartime):
    ks = few(device, edge_scalars(), 3, 12)
    points = [group.row(-1)] * len(ks)
    assert_multiples(
        calls_of(group).upmul(ks, points, vartime=vartime, device=device), group, ks, -1
    )


@each_group
def test_edge_scalars_times_a_base_without_its_table(group, device):
    ks = few(device, edge_scalars(), 3, 12)
    with using_tables("without"):
        found = calls_of(group).fpmul(ks, base=group.row(-1), device=device)
    assert_multiples(found, group, ks, -1)


@each_timing
@each_group
def test_edge_scalars_times_a_base_with_its_table(group, native_device, vartime):
    ks, on = few(native_device, edge_scalars(), model=40), {"device": native_device}
    with using_tables("with"):
        found = calls_of(group).fpmul(ks, base=group.row(-1), vartime=vartime, **on)
    assert_multiples(found, group, ks, -1)


@each_group
def test_a_base_gets_its_table_from_so_many_rows(group, fast_device):
    count, on = table_rows(fast_device), {"base": group.row(3), "device": fast_device}
    pass_self_tests(fast_device)
    ecbatch.clear_caches()
    assert_multiples(calls_of(group).fpmul(np.arange(count - 1), **on), group, range(count - 1), 3)
    assert table_bytes(fast_device) == 0
    assert_multiples(calls_of(group).fpmul(N - 1, **on), group, [N - 1], 3)
    assert table_bytes(fast_device) > 0


def test_edge_exponents(device):
    ks = few(device, edge_scalars(), 4, 12)
    assert_multiples(sm9.gt.pow(GT.row(1), ks, device=device), GT, ks)


@each_group
def test_every_power_of_two(group, fast_device):
    ks, calls, on = [2**i for i in range(256)], calls_of(group), {"device": fast_device}
    assert_multiples(calls.fpmul(ks, **on), group, ks)
    assert_multiples(calls.fpmul(ks, base=group.row(2), **on), group, ks, 2)
    assert_multiples(calls.upmul(ks, [group.row(2)] * 256, **on), group, ks, 2)


def test_every_power_of_two_in_gt(fast_device):
    ks = [2**i for i in range(256)]
    assert_multiples(sm9.gt.pow(GT.row(2), ks, device=fast_device), GT, ks, 2)


@each_group
def test_random_scalars_agree_among_the_three_ways(group, fast_device):
    # A table's every entry is met, and a split's every pattern of signs.
    ks = np.random.default_rng(1).integers(256, size=(600, 32), dtype=np.uint8)
    calls, on = calls_of(group), {"device": fast_device}
    expected = rows(calls.fpmul(ks, **on))
    assert expected[-1] == group.row(int.from_bytes(ks[-1].tobytes(), "big"))
    assert_rows(calls.upmul(ks, [group.row(1)] * len(ks), **on), expected)
    halves = calls.fpmul(ks, base=group.row((N + 1) // 2), **on)
    assert_rows(calls.add(halves, halves, **on), expected)


@each_group
def test_multiples_of_infinity(group, device):
    ks, calls, infinity = [0, A, N - 1], calls_of(group), group.row(0)
    assert_rows(calls.upmul(ks, infinity, device=device), [infinity] * 3)
    assert_rows(calls.fpmul(ks, base=infinity, device=device), [infinity] * 3)
    found = calls.upmul(2, [group.row(A), infinity, group.row(B)], device=device)
    assert_rows(found, [group.row(2 * A), infinity, group.row(2 * B)])


def test_powers_of_one(device):
    assert GT.row(0) == bytes(383) + b"\1"
    assert_rows(sm9.gt.pow(GT.row(0), [0, A], device=device), [GT.row(0)] * 2)


@each_group
def test_validity(group, device):
    point = group.row(A)
    found = calls_of(group).is_valid_point([point, group.row(0), b"\4" + point], device=device)
    assert_rows(found, [True, False, True])


def test_the_pairing_of_multiples_is_a_power(device):
    logs = [1, -1, 2, A, CUBE_ROOT, P, N // 2]
    pairs = few(device, [(1, 1), (A, B), (-A, B), *itertools.product(logs, logs)])
    left, right = [G1.row(a) for a, _ in pairs], [G2.row(b) for _, b in pairs]
    found = sm9.pairing(left, right, device=device)
    assert_rows(found, [GT.row(a * b) for a, b in pairs])
    assert rows(found)[0] != GT.row(0)


def test_the_pairing_with_infinity_is_one(device):
    pairs = [(0, B), (A, 0), (A, B), (0, 0)]
    left, right = [G1.row(a) for a, _ in pairs], [G2.row(b) for _, b in pairs]
    assert_rows(sm9.pairing(left, right, device=device), [GT.row(a * b) for a, b in pairs])


def test_infinity_excuses_no_bad_point(device):
    left, right = [G1.row(0), pack(1, 1)], [pack(1, 1, 1, 1), G2.row(0)]
    assert not sm9.pairing(left, right, errors="mask", device=device)[1].any()
    assert not sm9.g2.upmul(0, right[0], errors="mask", device=device)[1].any()
    assert not sm9.gt.pow(bytes(384), 0, errors="mask", device=device)[1].any()


def test_bilinearity_on_random_rows(fast_device):
    on = {"device": fast_device}
    a, b, c = np.random.default_rng(2).integers(256, size=(3, 40, 32), dtype=np.uint8)
    p, q, r, s = (calls.fpmul(k, **on) for calls in (sm9.g1, sm9.g2) for k in (a, b))
    value = sm9.pairing(p, s, **on)
    assert len(set(rows(value))) == 40
    assert_rows(sm9.pairing(q, r, **on), rows(value))
    raised = rows(sm9.gt.pow(value, c, **on))
    assert_rows(sm9.pairing(sm9.g1.upmul(c, p, **on), s, **on), raised)
    assert_rows(sm9.pairing(p, sm9.g2.upmul(c, s, **on), **on), raised)
    of_sum = sm9.pairing(sm9.g1.add(p, q, **on), s, **on)
    assert_rows(sm9.gt.mul(value, sm9.pairing(q, s, **on), **on), rows(of_sum))
    of_sum = sm9.pairing(p, sm9.g2.add(r, s, **on), **on)
    assert_rows(sm9.gt.mul(value, sm9.pairing(p, r, **on), **on), rows(of_sum))
