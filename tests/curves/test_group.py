"""Curves by name, scalar multiplication, the group law and the encodings of points."""

import ast
import functools
import itertools
from importlib.resources import files

import numpy as np
import pytest

import ecbatch
from ecbatch._base import names
from support.edges import bad_points, edge_scalars, endomorphism_scalars, small_y_point
from support.examples import examples
from support.oracles import oracle
from support.rows import (
    INFINITY,
    TOP,
    affordable,
    assert_rows,
    byte_form,
    compress,
    pack,
    pack_point,
)

timing = pytest.mark.parametrize("vartime", [False, True], ids=["secret", "vartime"])


def base_logarithm(curve):
    """A base with a known logarithm turns every expected product into a multiple of G."""
    return oracle(curve.name).scalars("base", 1)[0]


def assert_multiples(result, curve, scalars, logarithm=1):
    expected = [oracle(curve.name).point(k * logarithm) for k in scalars]
    assert_rows(result, expected, [hex(k) for k in scalars])


def edges_for(device, curve):
    scalars = edge_scalars(curve.name)
    return scalars[:6] if device == "reference" else scalars


@functools.cache
def awkward_points(name):
    """Points with a coordinate near 0 or p, or with limbs of all zeros and all ones."""
    curve = oracle(name)
    starts = [0, 2**32 - 1, 2**64, 2**128 - 1, 2**192, 2**224 - 1, 2**255, TOP // (2**32 + 1)]
    points = [small_y_point(name), curve.point_from(curve.p - 1, -1)]
    points += map(curve.point_from, starts)
    return points + [curve.negate(point) for point in points]


def test_attributes(curve):
    for attribute in ("name", "p", "a", "b", "gx", "gy", "n"):
        assert getattr(curve, attribute) == getattr(oracle(curve.name), attribute)


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("sm2", "sm2"),
        ("sm2p256v1", "sm2"),
        ("p256", "p256"),
        ("P-256", "p256"),
        ("secp256r1", "p256"),
        ("prime256v1", "p256"),
        ("secp256k1", "secp256k1"),
    ],
)
def test_curve_by_name(alias, name):
    assert ecbatch.curve(alias) is getattr(ecbatch, name)
    assert ecbatch.curve(alias).name == name


def test_a_type_checker_is_told_the_class_of_every_curve():
    stub = ast.parse((files("ecbatch._curves") / "by_name.pyi").read_text(encoding="utf-8"))
    told = {
        name.value: overload.returns.id
        for overload in stub.body
        if isinstance(overload, ast.FunctionDef)
        for name in ast.walk(overload.args)
        if isinstance(name, ast.Constant)
    }
    assert told == {name: type(ecbatch.curve(name)).__name__ for name in told}
    assert {known.name for known in names._curves} <= set(told)


def test_unknown_curve():
    with pytest.raises(ValueError, match="p257"):
        ecbatch.curve("p257")


@timing
def test_fpmul_edge_scalars(curve, device, vartime):
    scalars = edges_for(device, curve)
    assert_multiples(curve.fpmul(scalars, vartime=vartime, device=device), curve, scalars)


@timing
def test_fpmul_edge_scalars_on_another_base(curve, device, vartime):
    scalars, d = edges_for(device, curve), base_logarithm(curve)
    base = oracle(curve.name).point(d)
    result = curve.fpmul(scalars, base=base, vartime=vartime, device=device)
    assert_multiples(result, curve, scalars, d)


@timing
def test_upmul_edge_scalars(curve, device, vartime):
    scalars, d = edges_for(device, curve), base_logarithm(curve)
    points = [oracle(curve.name).point(d)] * len(scalars)
    result = curve.upmul(scalars, points, vartime=vartime, device=device)
    assert_multiples(result, curve, scalars, d)


@timing
def test_upmul_at_the_edges_of_the_endomorphism(native_device, vartime):
    curve = ecbatch.secp256k1
    scalars, d = endomorphism_scalars(), base_logarithm(curve)
    point = oracle(curve.name).point(d)
    result = curve.upmul(scalars, point, vartime=vartime, device=native_device)
    assert_multiples(result, curve, scalars, d)


@timing
def test_fpmul_reaches_every_entry_of_a_window(curve, native_device, vartime):
    # Repeating a 6, 7 or 8-bit pattern puts the same digit in every window of that width.
    scalars = [
        sum(digit << shift for shift in range(0, 256, width)) % 2**256 | 1
        for width in (6, 7, 8)
        for digit in range(0, 2**width, 2)
    ]
    assert_multiples(curve.fpmul(scalars, vartime=vartime, device=native_device), curve, scalars)


@timing
@pytest.mark.parametrize("method", ["auto", "jacobian"])
@pytest.mark.parametrize("call", ["fpmul", "upmul"])
def test_methods_give_the_same_bytes(curve, device, call, method, vartime):
    example = examples(curve.name)[call]
    columns, expected = example.take(range(3))
    assert_rows(
        example.run(curve, columns, method=method, vartime=vartime, device=device), expected
    )


@timing
def test_upmul_awkward_points(curve, device, vartime):
    # The scalar is n minus a short one: long for the device, and cheap for the reference.
    group, short = oracle(curve.name), 0xB5A7
    points = affordable(device, awkward_points(curve.name), 1)
    result = curve.upmul(
        curve.n - short, [pack(*point) for point in points], vartime=vartime, device=device
    )
    assert_rows(result, [pack_point(group.multiply(-short, point)) for point in points])


@timing
def test_multiples_of_infinity(curve, device, vartime):
    group = oracle(curve.name)
    scalars = [0, 1, 2, curve.n - 1, 3, TOP]
    points = [INFINITY, bytes(33), bytes(65), INFINITY, group.point(5), INFINITY]
    result = curve.upmul(scalars, points, vartime=vartime, device=device)
    assert_rows(result, [INFINITY] * 4 + [group.point(15), INFINITY])
    assert_rows(curve.fpmul(scalars, base=INFINITY, vartime=vartime, device=device), [INFINITY] * 6)


def test_base_in_every_form(curve, device):
    d = base_logarithm(curve)
    base = oracle(curve.name).point(d)
    for form in (base, b"\x04" + base, compress(base), base.hex(), byte_form([base])[0]):
        assert_multiples(curve.fpmul([2, 3], base=form, device=device), curve, [2, 3], d)


def test_base_is_one_value(curve):
    with pytest.raises((TypeError, ValueError)):
        curve.fpmul([2, 3], base=[oracle(curve.name).point(k) for k in (2, 3)])


def test_table_follows_the_value_of_the_base(curve, device):
    # The second base has the first one's x, and the first one's buffer.
    d = base_logarithm(curve)
    base = np.empty(64, np.uint8)
    for logarithm in (d, -d, d):
        base[:] = list(oracle(curve.name).point(logarithm))
        assert_multiples(curve.fpmul([2, 77], base=base, device=device), curve, [2, 77], logarithm)
    assert_multiples(curve.fpmul([2, 77], device=device), curve, [2, 77])


def test_curves_do_not_share_the_table_of_a_base(device):
    curves = [ecbatch.sm2, ecbatch.p256, ecbatch.secp256k1]
    x = next(x for x in range(1, 999) if all(oracle(c.name).lift_x(x, False) for c in curves))
    for curve in curves:
        group = oracle(curve.name)
        expected = pack_point(group.multiply(77, group.lift_x(x, False)))
        assert_rows(curve.fpmul(77, base=b"\x02" + pack(x), device=device), [expected])


def test_add_every_pair_of_small_multiples(curve, device):
    # These include P + P, P - P, and infinity on either side and on both.
    group = oracle(curve.name)
    pairs = list(itertools.product(range(-3, 4), repeat=2))
    first, second = ([group.point(pair[side]) for pair in pairs] for side in (0, 1))
    expected = [group.point(a + b) for a, b in pairs]
    assert_rows(curve.add(first, second, device=device), expected, pairs)


def test_add_awkward_points(curve, device):
    group = oracle(curve.name)
    pairs = list(itertools.product(awkward_points(curve.name), repeat=2))
    first, second = ([pack(*pair[side]) for pair in pairs] for side in (0, 1))
    expected = [pack_point(group.add(*pair)) for pair in pairs]
    assert_rows(curve.add(first, second, device=device), expected)


def test_add_points_with_equal_or_opposite_y_and_different_x(device):
    group = oracle("secp256k1")
    beta = pow(2, (group.p - 1) // 3, group.p)
    twin = group.gx * beta % group.p, group.gy
    assert twin != group.generator
    others = [twin, group.negate(twin)]
    result = ecbatch.secp256k1.add(group.point(1), [pack(*q) for q in others], device=device)
    assert_rows(result, [pack_point(group.add(group.generator, q)) for q in others])


def test_double_and_negate(curve, device):
    group = oracle(curve.name)
    points = [None, *awkward_points(curve.name), None, group.generator]
    column = [pack_point(point) for point in points]
    assert_rows(curve.double(column, device=device), [pack_point(group.add(q, q)) for q in points])
    assert_rows(curve.negate(column, device=device), [pack_point(group.negate(q)) for q in points])


@pytest.mark.parametrize("width", [33, 64, 65])
def test_zeros_of_each_width_are_infinity(curve, device, width):
    zeros, point = np.zeros((2, width), np.uint8), oracle(curve.name).point(9)
    assert_rows(curve.add(zeros, point, device=device), [point] * 2)
    assert_rows(curve.add(point, zeros, device=device), [point] * 2)
    assert_rows(curve.double(zeros, device=device), [INFINITY] * 2)
    assert_rows(curve.negate(zeros, device=device), [INFINITY] * 2)


def test_is_valid_point(curve, device):
    good = [pack(*point) for point in awkward_points(curve.name)]
    good += [b"\x04" + row for row in good] + [compress(row) for row in good]
    bad = [*bad_points(curve.name).values(), bytes(33), bytes(64), bytes(65)]
    result = curve.is_valid_point(good + bad, device=device)
    assert_rows(result, [True] * len(good) + [False] * len(bad), good + bad)


def test_encode_points_from_and_to_every_form(curve, device):
    group, points = oracle(curve.name), awkward_points(curve.name)
    long = [group.encode_point(point) for point in points]
    short = [group.encode_point(point, compressed=True) for point in points]
    for column in ([pack(*point) for point in points], long, short):
        assert_rows(curve.encode_points(byte_form(column), device=device), long)
        assert_rows(curve.encode_points(byte_form(column), compressed=True, device=device), short)


def test_length_alone_tells_the_encodings_apart(curve, device):
    group = oracle(curve.name)
    points = [group.point_from(first << 248) for first in (0, 2, 3, 4, 6)]
    result = curve.encode_points([pack(*point) for point in points], device=device)
    assert_rows(result, [group.encode_point(point) for point in points])
