"""The fields on limbs in doubles, with every limb at the bound that its size allows."""

import itertools
import random

import numpy as np
import pytest

import ecbatch
from benchmarks.chains import FUNCTIONS as CHAINS
from benchmarks.chains import field_chain
from benchmarks.probes import probe_job, probe_settings, run_probe
from checks.cases.forms import computing_on
from ecbatch._base.domain import Domain
from ecbatch._data.columns import Kind
from ecbatch._data.operands import read
from ecbatch._native import Reading
from support.devices import usable

pytestmark = pytest.mark.test_build

# The number of limbs, their bits, and the small factor of the ladder.
RADICES = {"x25519": (5, 51, 121665), "x448": (9, 50, 39081)}

# The sizes of the operands, and what the result is congruent to.
FUNCTIONS = {
    "mul": (2, 3, lambda a, b, small: a * b),
    "mul_lopsided": (7, 1, lambda a, b, small: a * b),
    "sqr": (2, 0, lambda a, b, small: a * a),
    "mul_small": (7, 0, lambda a, b, small: a * small),
    "normalize": (7, 0, lambda a, b, small: a),
    "round_trip": (1, 0, lambda a, b, small: a),
}

each_field = pytest.mark.parametrize("name", RADICES)


@pytest.fixture(params=["_model", "cuda"])
def with_doubles(request):
    return usable(request.param)


def bound(name, size):
    return 17 * size << RADICES[name][1] - 5


def value(name, limbs):
    return sum(int(limb) << RADICES[name][1] * i for i, limb in enumerate(limbs))


def run(domain, operation, device, operands, **settings):
    width = operands[0].shape[1]
    columns = tuple(read(operand, Kind("words", Reading.HEX, (width,))) for operand in operands)
    job = probe_job(domain, operation, (probe_settings(**settings), *columns), width)
    return run_probe(job, device)


def apply(name, function, device, first, second):
    operands = [np.array(limbs, ">i8").view(np.uint8) for limbs in (first, second)]
    index = list(FUNCTIONS).index(function)
    found = run(ecbatch.curve(name)._domain, "doubles", device, operands, function=index)
    return found.view(">i8").astype(np.int64)


def check(name, function, device, first, second):
    p, small = ecbatch.curve(name)._domain.p, RADICES[name][2]
    found = apply(name, function, device, first, second)
    assert np.abs(found).max() <= bound(name, 1)
    for a, b, result in zip(first, second, found, strict=True):
        expected = FUNCTIONS[function][2](value(name, a), value(name, b), small)
        assert (value(name, result) - expected) % p == 0, (a, b)


def awkward_rows(name, size, seed, count):
    """Limbs at the bound, around the points where they are split or rounded, and at random."""
    limbs, bits, _ = RADICES[name]
    generator, most = random.Random(seed), bound(name, size)
    edges = [0, most, 2**26, 2**32, *(j << bits - 1 for j in range(1, size + 1))]
    near = [s * (e + d) for e in edges for d in (-1, 0, 1) for s in (1, -1) if abs(e + d) <= most]

    def limb():
        return (
            generator.randint(-most, most) if generator.random() < 0.2 else generator.choice(near)
        )

    return [[limb() for _ in range(limbs)] for _ in range(count)]


@each_field
@pytest.mark.parametrize("function", FUNCTIONS)
def test_every_pattern_of_signs_at_the_bound(name, function, with_doubles):
    limbs, (first, second, _) = RADICES[name][0], FUNCTIONS[function]
    signs = np.array(list(itertools.product((1, -1), repeat=limbs)))
    # A column is largest where its products all have one sign: with the other factor reversed.
    others = [signs, signs[:, ::-1], -signs[:, ::-1], np.ones_like(signs)] if second else [signs]
    a = np.tile(signs, (len(others), 1)) * bound(name, first)
    check(name, function, with_doubles, a, np.concatenate(others) * bound(name, second))


@each_field
@pytest.mark.parametrize("function", FUNCTIONS)
def test_awkward_limbs(name, function, with_doubles):
    first, second, _ = FUNCTIONS[function]
    operands = awkward_rows(name, first, 0, 3000), awkward_rows(name, second, 1, 3000)
    check(name, function, with_doubles, *operands)


@each_field
def test_congruent_limbs_give_one_residue(name, with_doubles):
    count, bits, _ = RADICES[name]
    p, half = ecbatch.curve(name)._domain.p, 1 << bits - 1

    def centred(number):
        limbs = []
        for _ in range(count - 1):
            limbs.append((number + half) % (2 * half) - half)
            number = number - limbs[-1] >> bits
        return [*limbs, number]

    for residue in (0, 1, 18, 19, 2**224, p // 2, p // 2 + 1, p - 1):
        forms = [centred(residue + j * p) for j in range(-3, 3)]
        forms = [limbs for limbs in forms if abs(limbs[-1]) <= bound(name, 1)]
        found = apply(name, "round_trip", with_doubles, forms, forms)
        assert (found == found[0]).all() and value(name, found[0]) % p == residue


@each_field
@pytest.mark.parametrize("function", FUNCTIONS)
def test_the_model_gives_the_limbs_that_the_gpu_does(name, function, gpu):
    first, second, _ = FUNCTIONS[function]
    operands = awkward_rows(name, first, 2, 2000), awkward_rows(name, second, 3, 2000)
    on_gpu, on_model = (apply(name, function, device, *operands) for device in (gpu, "_model"))
    assert (on_gpu == on_model).all()


@pytest.mark.parametrize("name", [*RADICES, "secp256k1"])
@pytest.mark.parametrize("function", ["products", "squares"])
@pytest.mark.parametrize("form", ["integers", "doubles", "mixed"])
def test_the_chains_that_compare_the_forms(name, function, form, with_doubles):
    domain = ecbatch.curve(name)._domain
    p, width = domain.p, (domain.p.bit_length() + 7) // 8
    where = (domain, "chain_mod_p") if name in RADICES else (Domain("probe"), "chain_of_secp256k1")
    generator = random.Random(name)
    edges = [0, 1, p - 1, p, 256**width - 1]
    rows = [*itertools.product(edges, edges)]
    rows += [(generator.randrange(p), generator.randrange(p)) for _ in range(400)]
    operands = [ecbatch.from_ints(column, width) for column in zip(*rows, strict=True)]
    settings = {"function": CHAINS[function], "rounds": 3, "mixed": form == "mixed"}
    with computing_on("fastest" if form == "mixed" else form):
        found = run(*where, with_doubles, operands, **settings)
    assert ecbatch.to_ints(found) == [field_chain(function, p, 3, *row) for row in rows]
