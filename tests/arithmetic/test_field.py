"""Each field's arithmetic on the stored words, which are chosen to make every carry run far."""

import functools

import numpy as np
import pytest

import ecbatch
from support.fields import FUNCTIONS, Field
from support.native import set_chunk_rows
from support.other_curves import curve_named

pytestmark = pytest.mark.test_build

# Of the others, some fill the limbs of their suite and some leave one or more empty.
CURVES = ["sm2", "p256", "secp256k1", "p192", "secp160r1", "256-257", "brainpoolP256r1"]
CURVES += ["generic-secp256k1", "p384", "p521", "brainpoolP512r1"]
CFRG_FIELDS = ["x25519.p", "x448.p"]
LIMBS = [0] * 4 + [0xFFFFFFFF] * 4 + [1, 2, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 977, 0xFFFFFC2F]


@pytest.fixture(params=[f"{name}.{which}" for name in CURVES for which in "pn"] + CFRG_FIELDS)
def field(request, native_device):
    name, which = request.param.split(".")
    curve = ecbatch.curve(name) if request.param in CFRG_FIELDS else curve_named(name)
    return Field(curve, which, native_device)


@functools.cache
def awkward(bound, seed, count):
    """Values below `bound` whose limbs, or those of their distance from it, are mostly extreme."""
    generator, values, bits = np.random.default_rng(seed), [], (bound - 1).bit_length()
    shape = count, -(-bits // 32)
    while len(values) < count:
        # A value has none, one, four or all of its limbs drawn at random, at any places.
        drawn = generator.choice([0, 0, 0, 1, 4, shape[1]], (count, 1))
        is_drawn = generator.random(shape).argsort() < drawn
        limbs = np.where(
            is_drawn, generator.integers(2**32, size=shape), generator.choice(LIMBS, shape)
        )
        rows = limbs.astype("<u4").view(f"V{4 * shape[1]}").ravel().tolist()
        for row, is_mirrored in zip(rows, generator.random(count) < 0.2, strict=True):
            if (value := int.from_bytes(row, "little") % (1 << bits)) < bound:
                values.append(bound - 1 - value if is_mirrored else value)
    return values[:count]


def extremes(p):
    top = 2 ** p.bit_length()
    return [0, 1, 2, p - 1, p - 2, p // 2, p // 2 + 1, top // 2, top - p, (top >> 32) - 1, 2**128]


@pytest.mark.parametrize("function", [name for name in FUNCTIONS if name not in ("encode", "inv")])
def test_awkward_operands(field, function):
    rows = list(zip(*(awkward(field.p, seed, field.rows) for seed in range(4)), strict=True))
    edges = extremes(field.p)
    rows += [(a, b, c, d) for a in edges for b in edges for c, d in ((a, b), (b, b), (0, 0))]
    rows += [(0, 0, a, b) for a in edges for b in edges]
    field.check(function, rows)


def test_awkward_results(field):
    # The last correction of a reduction depends on the result, which awkward operands do not steer.
    p = field.p
    results = awkward(p, 4, 2000) + extremes(p) * 50 + list(range(2**32 + 900, 2**32 + 1000))
    factors = [value or 1 for value in awkward(p, 5, len(results))]
    rows = [
        (a, result * field.r * pow(a, -1, p) % p, 0, 0)
        for a, result in zip(factors, results, strict=True)
    ]
    field.check("mul", rows)
    field.check("mul_sub", [(0, 0, p - a, b) for a, b, _, _ in rows])


def test_encoding_takes_any_value_of_that_width(field):
    top = 256**field.width if field.r != 1 else min(256**field.width, 2 * field.p)
    values = [*awkward(top, 6, field.rows), *range(field.p - 9, field.p + 9), top - 1]
    field.check("encode", [(value, 0, 0, 0) for value in values])


def test_shared_inversion_leaves_zeros_alone(field):
    values = [0, *awkward(field.p, 7, 3000), *[0] * 600, *extremes(field.p), 0]
    field.check("inv", [(value, 0, 0, 0) for value in values])


def test_single_inversions(field, monkeypatch):
    # Alone in its chunk, a value reaches the division steps as it is, apart from the encoding.
    set_chunk_rows(monkeypatch, 1)
    values = (
        awkward(field.p, 8, 300)
        + extremes(field.p)
        + [2**i for i in range(0, field.p.bit_length(), 5)]
    )
    field.check("inv", [(value * field.r % field.p, 0, 0, 0) for value in values])
