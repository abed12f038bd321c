"""The CPU's own forms of the 25519 and 448 fields against Python's integers, at their bounds."""

import random

import numpy as np
import pytest

import ecbatch
from benchmarks.probes import probe_job, probe_settings, run_probe
from ecbatch import _native
from ecbatch._data.columns import Kind
from ecbatch._data.operands import read

pytestmark = pytest.mark.test_build

# In the order of CpuFormFunction.
FUNCTIONS = {
    "mul": lambda a, b, _: a * b,
    "sqr": lambda a, *_: a * a,
    "mul_small": lambda a, _, small: a * small,
    "to_residue": lambda a, *_: a,
    "add": lambda a, b, _: a + b,
    "sub": lambda a, b, _: a - b,
    "normalize": lambda a, *_: a,
}
ROWS = 2000


def probe(curve, function, dtype, *operands):
    width = 8 * len(operands[0][0])
    kind = Kind("limbs", _native.Reading.HEX, (width,))
    columns = [read(np.array(rows, dtype).view(np.uint8), kind) for rows in operands]
    settings = probe_settings(list(FUNCTIONS).index(function))
    job = probe_job(curve._domain, "cpu_form", (settings, *columns), width)
    return run_probe(job, "cpu").view(dtype).tolist()


def value_of(limbs, bits):
    return sum(limb << bits * i for i, limb in enumerate(limbs))


@pytest.mark.parametrize("function", FUNCTIONS)
def test_448_in_radix_2_to_the_56(function):
    p, unit, draw = 2**448 - 2**224 - 1, 2**56 + 2**20, random.Random(function)
    sizes = {"mul": (4, 8), "sqr": (5, 1), "mul_small": (6, 1), "normalize": (8, 1)}

    def some(most):
        ends = [most, -most, 0, 2**56 - 1, 2**56 - 2, draw.randint(-most, most)]
        among = draw.sample(ends, draw.randint(1, 3))
        return [draw.choice(among) for _ in range(8)]

    a, b = ([some(size * unit) for _ in range(ROWS)] for size in sizes.get(function, (1, 1)))
    for *operands, limbs in zip(a, b, probe(ecbatch.x448, function, ">i8", a, b), strict=True):
        expected = FUNCTIONS[function](*(value_of(each, 56) for each in operands), 39081) % p
        found = value_of(limbs, 56)
        assert (found if function == "to_residue" else found % p) == expected
        assert max(map(abs, limbs)) <= unit * (2 if function in ("add", "sub") else 1)


@pytest.mark.skipif("adx" not in _native.cpu_features(), reason="the processor has no ADX")
@pytest.mark.parametrize("function", list(FUNCTIONS)[:-1])
def test_25519_with_lazy_reduction(function):
    p, draw = 2**255 - 19, random.Random(function)
    element, factor = 2**255 + 2**26, 2**256
    takes, gives = (
        (factor, element) if function in ("mul", "sqr", "mul_small") else (element, factor)
    )

    def some():
        ones = value_of([draw.choice([0, 2**64 - 1]) for _ in range(4)], 64)
        near = draw.choice([0, p, 2**255, 2 * p, takes, ones, draw.randrange(takes)])
        value = min(max(near + draw.randint(-40, 40), 0), takes - 1)
        return [value >> 64 * i & 2**64 - 1 for i in range(4)]

    a, b = ([some() for _ in range(ROWS)] for _ in range(2))
    for *operands, limbs in zip(a, b, probe(ecbatch.x25519, function, ">u8", a, b), strict=True):
        expected = FUNCTIONS[function](*(value_of(each, 64) for each in operands), 121665) % p
        assert value_of(limbs, 64) % p == expected
        assert value_of(limbs, 64) < (p if function == "to_residue" else gives)
