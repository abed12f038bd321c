"""Each field's arithmetic on the stored words, which are chosen to make every carry run far."""

import functools
import random

import pytest

from ecbatch._execution import Execution
from ecbatch._job import Job, Options
from ecbatch._operands import read
from ecbatch._weierstrass import SCALAR
from support import assert_rows, pack

ROWS = 20_000
LIMBS = [0] * 4 + [0xFFFFFFFF] * 4 + [1, 2, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 977, 0xFFFFFC2F]

# What each function gives on stored words, where x is stored as x * r and ri is 1 / r.
FUNCTIONS = {
    "add": lambda a, b, c, d, p, r, ri: a + b,
    "sub": lambda a, b, c, d, p, r, ri: a - b,
    "half": lambda a, b, c, d, p, r, ri: a * (p + 1) // 2,
    "mul": lambda a, b, c, d, p, r, ri: a * b * ri,
    "sqr": lambda a, b, c, d, p, r, ri: a * a * ri,
    "mul_sub": lambda a, b, c, d, p, r, ri: (a * b - c * d) * ri,
    "mul_sub_sqr": lambda a, b, c, d, p, r, ri: (a * b - c * c) * ri,
    "encode": lambda a, b, c, d, p, r, ri: a * r,
    "inv": lambda a, b, c, d, p, r, ri: a and pow(a, -1, p) * r * r,
}


class Field:
    def __init__(self, curve, which, device):
        self.curve, self.which, self.device = curve, which, device
        self.p = getattr(curve, which)
        if which == "n":
            self.r = 2**256
        elif curve.name == "secp256k1":
            self.r = 1
        else:
            self.r = 2**256 if device == "cpu" else -(2**256)

    def check(self, function, rows):
        columns = tuple(read(column, SCALAR) for column in zip(*rows, strict=True))
        options = Options(function=list(FUNCTIONS).index(function))
        job = Job(self.curve.name, f"mod_{self.which}", columns, len(rows), 32, options=options)
        found = Execution(self.device, None, False).values(job)
        constants = self.p, self.r, pow(self.r, -1, self.p)
        expected = [pack(FUNCTIONS[function](*row, *constants) % self.p) for row in rows]
        assert_rows(found, expected, labels=rows)


@pytest.fixture(params=["p", "n"])
def field(request, curve, native_device):
    return Field(curve, request.param, native_device)


@functools.cache
def awkward(bound, seed, count):
    """Values below `bound` whose limbs, or those of their distance from it, are mostly extreme."""
    generator = random.Random(seed)
    values = []
    while len(values) < count:
        limbs = generator.choices(LIMBS, k=8)
        for position in generator.sample(range(8), generator.choice([0, 0, 0, 1, 4, 8])):
            limbs[position] = generator.getrandbits(32)
        value = sum(limb << 32 * i for i, limb in enumerate(limbs))
        if value < bound:
            values.append(bound - 1 - value if generator.random() < 0.2 else value)
    return values


def extremes(p):
    return [0, 1, 2, p - 1, p - 2, p // 2, p // 2 + 1, 2**255, 2**256 - p, 2**224 - 1, 2**128]


@pytest.mark.parametrize("function", [name for name in FUNCTIONS if name not in ("encode", "inv")])
def test_awkward_operands(field, function):
    rows = list(zip(*(awkward(field.p, seed, ROWS) for seed in range(4)), strict=True))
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


def test_encoding_takes_any_256_bits(field):
    values = [*awkward(2**256, 6, ROWS), *range(field.p - 9, field.p + 9), 2**256 - 1]
    field.check("encode", [(value, 0, 0, 0) for value in values])


def test_shared_inversion_leaves_zeros_alone(field):
    values = [0, *awkward(field.p, 7, 3000), *[0] * 600, *extremes(field.p), 0]
    field.check("inv", [(value, 0, 0, 0) for value in values])


def test_single_inversions(field, monkeypatch):
    # Alone in its chunk, a value reaches the division steps as it is, apart from the encoding.
    monkeypatch.setattr("ecbatch._running.CHUNK_ROWS", 1)
    values = awkward(field.p, 8, 300) + extremes(field.p) + [2**i for i in range(0, 256, 5)]
    field.check("inv", [(value * field.r % field.p, 0, 0, 0) for value in values])
