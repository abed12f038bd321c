"""PrimeField against Python's integers."""

import functools
import itertools
import pickle
import random

import numpy as np
import pytest

import ecbatch
from ecbatch import InvalidRowError, PrimeField
from ecbatch._curves.named import CURVES, MAIN_CURVES
from support.other_curves import prime_from, random_prime, width
from support.rows import affordable, assert_rows, assert_same_rows, limb_form, pack

BOUNDARIES = range(160, 521, 32)
PRIMES = {
    **{curve.name: functools.partial(getattr, curve, "p") for curve in CURVES},
    **{f"below-{bits}": functools.partial(prime_from, 2**bits - 1, -2) for bits in BOUNDARIES},
    **{f"above-{bits}": functools.partial(prime_from, 2**bits + 1, 2) for bits in BOUNDARIES},
    **{
        f"random-{bits}": functools.partial(random_prime, bits)
        for bits in (9, 31, 33, 64, 65, 127, *range(160, 522, 19))
    },
    # A root takes a step for each factor of two in p - 1.
    **{
        f"twos-{twos}": functools.partial(prime_from, (2**spare + 1 << twos) + 1, 2 << twos)
        for twos, spare in ((2, 200), (3, 170), (32, 222), (33, 30), (180, 4), (500, 12))
    },
    "fermat": lambda: 65537,
}
RESULTS = {
    "add": lambda p, a, b: a + b,
    "sub": lambda p, a, b: a - b,
    "mul": lambda p, a, b: a * b,
    "pow": lambda p, a, b: pow(a, b, p),
    "neg": lambda p, a: -a,
    "sqr": lambda p, a: a * a,
    "inv": lambda p, a: pow(a, -1, p),
}
BINARY = ["add", "sub", "mul", "pow"]


@functools.cache
def field_named(name):
    return PrimeField(PRIMES[name]())


@pytest.fixture(params=PRIMES)
def field(request):
    return field_named(request.param)


@pytest.fixture(params=["sm2", "p224", "p521", "above-160", "random-9"])
def some_field(request):
    return field_named(request.param)


def elements(p, count):
    generator, bits = random.Random(p), p.bit_length()
    edges = [0, 1, 2, p - 1, p - 2, p // 2, p // 2 + 1, 2 ** (bits - 1), 2 ** (bits - 1) - 1]
    edges += [2 ** (-(-bits // 32) * 32), 2 ** (-(-bits // 64) * 64), 2 ** (bits // 32 * 32) - 1]
    return [value % p for value in edges] + [generator.randrange(p) for _ in range(count)]


def as_rows(p, values):
    return [pack(value % p, width=width(p)) for value in values]


@pytest.mark.parametrize("function", RESULTS)
def test_arithmetic(field, device, function):
    p = field.p
    if function == "pow":
        rows = list(itertools.product(elements(p, 0)[:5], elements(p, 0)[:8]))
        rows += itertools.pairwise(elements(p, 12))
    elif function in BINARY:
        rows = list(itertools.product(elements(p, 12), repeat=2))
    else:
        rows = [(a,) for a in elements(p, 200) if a or function != "inv"]
    rows = affordable(device, rows, 20)
    found = getattr(field, function)(*zip(*rows, strict=True), device=device)
    assert_rows(found, as_rows(p, (RESULTS[function](p, *row) for row in rows)), rows)


@pytest.mark.slow_on("twos-500", "_model")
def test_square_roots(field, device):
    p = field.p
    roots = affordable(device, elements(p, 20), 3)
    non_residue = next(z for z in range(2, p) if pow(z, p // 2, p) != 1)
    # Roots of unity of each order that is a power of two take the search down every path.
    twos = ((p - 1) & (1 - p)).bit_length() - 1
    unit = pow(non_residue, p >> twos, p)
    roots += affordable(device, (pow(unit, 2**i, p) for i in range(0, twos, 1 + twos // 40)), 3)
    found = field.sqrt([root * root % p for root in roots], device=device)
    assert_rows(found, as_rows(p, (-root if root % 2 else root for root in roots)), roots)
    others = [non_residue * root * root % p for root in roots if root]
    assert not field.sqrt(others, errors="mask", device=device)[1].any()


@pytest.mark.parametrize("p", [3, 5, 7, 13, 17, 97, 251, 257])
def test_every_element_of_a_small_field(device, p):
    field, values = PrimeField(p), np.arange(p)
    roots, ok = field.sqrt(values, errors="mask", device=device)
    even = {root * root % p: root for root in range(0, p, 2)}
    assert dict(zip(values[ok], ecbatch.to_ints(roots[ok]), strict=True)) == even
    assert_rows(
        field.inv(values[1:], device=device), as_rows(p, (a ** (p - 2) for a in range(1, p)))
    )
    pairs = affordable(device, itertools.product(range(p), repeat=2), 200)
    columns = list(zip(*pairs, strict=True))
    for function in BINARY:
        found = getattr(field, function)(*columns, device=device)
        expected = [RESULTS[function](p, a, b) % p for a, b in pairs]
        assert found.shape == (len(pairs), width(p))
        assert_same_rows(ecbatch.to_ints(found), expected, pairs)


@pytest.mark.parametrize("function", [*RESULTS, "sqrt"])
def test_a_value_out_of_range_is_a_bad_row(some_field, device, function):
    p, call, size = some_field.p, getattr(some_field, function), width(some_field.p)
    column = [4, p, 256**size - 1, 256**size, -1, None, 4]
    good = call(*[4] * (1 + (function in BINARY)), device="reference").tobytes()
    for operands in [(column, 4), (4, column)] if function in BINARY else [(column,)]:
        found, ok = call(*operands, errors="mask", device=device)
        assert_rows(found, [good, *[b"\xff" * size] * 5, good])
        assert ok.tolist() == [True, *[False] * 5, True]
        name = "exponent" if function == "pow" and operands[1] is column else "element"
        with pytest.raises(InvalidRowError, match=f"row 1: the {name} is out of range") as raised:
            call(*operands, device=device)
        assert raised.value.rows == [1, 2, 3, 4, 5]


def test_zero_has_no_inverse_and_spoils_no_other_row(some_field, device):
    p, values = some_field.p, [0 if i % 7 == 3 else i + 1 for i in range(200)]
    found, ok = some_field.inv(values, errors="mask", device=device)
    assert ok.tolist() == [value != 0 for value in values]
    assert_rows(found[ok], as_rows(p, (pow(value, -1, p) for value in values if value)))
    with pytest.raises(InvalidRowError, match="row 3: the element is zero, which has no inverse"):
        some_field.inv(values, device=device)


def test_the_cause_of_a_missing_root(device):
    with pytest.raises(InvalidRowError, match="row 1: the element has no square root"):
        PrimeField(7).sqrt([2, 3], device=device)


def test_limb_form(field, device):
    p, size = field.p, width(field.p)
    a = affordable(device, elements(p, 30))
    limbs = limb_form(as_rows(p, a), size)
    for first in (limbs, np.ascontiguousarray(limbs)):
        found = field.mul(first, limbs[::-1], device=device)
        assert found.dtype == np.uint32
        assert found.flags.f_contiguous
        expected = as_rows(p, (x * y for x, y in zip(a, a[::-1], strict=True)))
        assert found.tolist() == limb_form(expected, size).tolist()
    assert_rows(field.add(0, limbs, device=device), as_rows(p, a))


def test_limbs_beyond_the_bytes_are_not_dropped(device):
    field = field_named("p521")
    limbs = limb_form(as_rows(field.p, [5, 5]), 66)
    limbs[1, -1] = 1 << 16
    found, ok = field.neg(limbs, errors="mask", device=device)
    assert ok.tolist() == [True, False]
    assert (found[1] == 0xFFFFFFFF).all()
    with pytest.raises(InvalidRowError, match="row 1: the element is out of range"):
        field.neg(limbs, device=device)


def test_forms_of_an_element(some_field, device):
    size, expected = width(some_field.p), as_rows(some_field.p, [81])
    nine = pack(9, width=size)
    for form in (9, "0x9", nine, nine.hex(), np.array([9]), np.frombuffer(nine, np.uint8)[None]):
        assert_rows(some_field.sqr(form, device=device), expected)
    assert some_field.mul([], 3, device=device).shape == (0, size)
    with pytest.raises(ValueError, match=f"each needs a row of {size} bytes"):
        some_field.sqr(np.zeros((2, size + 1), np.uint8), device=device)
    with pytest.raises(ValueError, match=f"each needs a row of {-(-size // 4)} limbs"):
        some_field.sqr(np.zeros((2, 20), np.uint32), device=device)


def test_many_rows(some_field, native_device):
    p, generator = some_field.p, random.Random(5)
    values = [generator.randrange(1, p) for _ in range(20_011)]
    inverses = ecbatch.to_ints(some_field.inv(values, device=native_device))
    assert all(a * b % p == 1 for a, b in zip(values, inverses, strict=True))


def test_elements_stay_on_the_gpu(some_field, gpu):
    p, size = some_field.p, width(some_field.p)
    values = [value for value in elements(p, 100) if value]
    for array in (ecbatch.from_ints(values, size), limb_form(as_rows(p, values), size)):
        there = ecbatch.to_device(array)
        found = some_field.mul(some_field.sqr(there), some_field.inv(there))
        assert isinstance(found, ecbatch.DeviceArray)
        assert found.numpy().tolist() == array.tolist()


@pytest.mark.parametrize("tuned", MAIN_CURVES, ids=repr)
def test_a_tuned_prime_takes_the_tuned_code(tuned, monkeypatch):
    run, suites = ecbatch._native.run, []

    def logged(backend, ordinal, suite, *rest, **options):
        suites.append(suite)
        return run(backend, ordinal, suite, *rest, **options)

    monkeypatch.setattr(ecbatch._native, "run", logged)
    PrimeField(tuned.p).mul(2, 3, device="cpu")
    PrimeField(tuned.n).mul(2, 3, device="cpu")
    assert suites == [tuned.name, "any256"]


def test_a_field_is_a_value():
    field = PrimeField(np.int64(101))
    assert type(field.p) is int
    assert field == PrimeField(101) != PrimeField(103)
    assert len({field, PrimeField(101)}) == 1
    assert eval(repr(field)) == field == pickle.loads(pickle.dumps(field))
    assert b"._" not in pickle.dumps(field)
    assert all(curve.field == PrimeField(curve.p) for curve in CURVES)
