"""SM9's tower of fields, through a private probe, on coefficients that make every carry run far."""

import functools
import random

import pytest

from benchmarks.probes import probe_job, probe_settings, run_probe
from ecbatch import sm9
from ecbatch._data.columns import Kind
from ecbatch._data.operands import read
from ecbatch._native import Reading
from support import sm9_algebra as algebra
from support.rows import assert_rows
from support.sm9_algebra import ONE, ZERO, P, pack_gt

pytestmark = pytest.mark.test_build

LIMBS = [0] * 3 + [0xFFFFFFFF] * 4 + [1, 2, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE]
FROM_STORED = pow(
    2**256, -1, P
)  # x is stored as x * 2^256, or on 32-bit limbs perhaps its negative

# In the order of the probe's `function`, each with the rows that the textbook can afford.
FUNCTIONS = {
    "product": (algebra.product, 1500),
    "square": (lambda a, _: algebra.product(a, a), 1500),
    "unitary": (lambda a, _: algebra.unitary(a), 150),
    "frobenius": (lambda a, _: algebra.frobenius(a), 300),
    "frobenius-2": (lambda a, _: algebra.frobenius(a, 2), 300),
    "frobenius-3": (lambda a, _: algebra.frobenius(a, 3), 300),
    "final": (lambda a, _: algebra.final_power(a), 12),
}


@functools.cache
def awkward_pairs():
    draw = random.Random(1)
    # p is between 2^255 and 2^256, so a sum of two may carry out, and 2^256 - p is where it starts.
    extremes = [P - 1, 0, 1, P - 2, P // 2, P // 2 + 1, 2**255, 2**255 - 1, 2**256 - P]
    extremes += [2**256 - P - 1, (P >> 224 << 224) - 1, (P >> 192 << 192) - 1, P // 3 + 1]

    def from_limbs():
        value = sum(draw.choice(LIMBS) << shift for shift in range(0, 256, 32))
        return value if value < P else value % 2**224 + ((P >> 224) - 1 << 224)

    # Sums of products are largest, and differences least, where each coefficient is 0 or p - 1.
    makers = [lambda: draw.choice((0, P - 1)), lambda: draw.choice(extremes), from_limbs]

    def drawn(i):
        stored = tuple(makers[i % 3]() for _ in range(12))
        return algebra.scaled(stored, draw.choice((1, FROM_STORED, FROM_STORED, -FROM_STORED)))

    largest = algebra.scaled((P - 1,) * 12, FROM_STORED)
    pairs = [(largest, largest), (ZERO, largest), (ONE, largest), ((P - 1,) * 12, (P - 1,) * 12)]
    pairs += [(algebra.scaled(largest, -1),) * 2, *((drawn(i), drawn(i)) for i in range(7))]
    powers = [tuple(largest[0] * (i == at) for i in range(12)) for at in range(12)]
    pairs += [(a, powers[-1]) for a in powers]
    uniform = [algebra.scaled((value,) * 12, FROM_STORED) for value in extremes]
    pairs += [(a, b) for a in uniform for b in (a, largest)]
    return pairs + [(drawn(i), drawn(i)) for i in range(1500 - len(pairs))]


@functools.cache
def expected(name):
    function, count = FUNCTIONS[name]
    return [pack_gt(function(*pair)) for pair in awkward_pairs()[:count]]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_awkward_coefficients(native_device, name):
    kind, pairs = Kind("element", Reading.HEX, (384,)), awkward_pairs()[: FUNCTIONS[name][1]]
    operands = tuple(read(list(map(pack_gt, side)), kind) for side in zip(*pairs, strict=True))
    settings = probe_settings(list(FUNCTIONS).index(name))
    job = probe_job(sm9._domain, "fp12", (settings, *operands), 384)
    assert_rows(run_probe(job, native_device), expected(name))
