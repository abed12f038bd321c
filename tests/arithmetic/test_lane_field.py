"""The field of the lanes against Python's integers, with values and limbs at their bounds."""

import random
from typing import NamedTuple

import numpy as np
import pytest

import ecbatch
from benchmarks.probes import probe_job, probe_settings, run_probe
from ecbatch._data.columns import Kind
from ecbatch._data.operands import read
from ecbatch._native import Reading

pytestmark = pytest.mark.test_build

B, ROOM = 2**52, 12  # the radix, and the words that a number has in a row of the probe

# In the order of LaneFunction, with the bounds of each operand: the lowest and highest value in
# sixteenths of a unit, and the size of a limb over B.
FACTOR, WIDEST, ENTRY = (0, 256, 2000), (-496, 496, 2000), (0, 20, 128)
FUNCTIONS = {
    "mul": [FACTOR] * 2,
    "sqr": [FACTOR],
    "mul_sub": [(0, 160, 2000)] * 4,
    "mul_sub_sqr": [(0, 160, 2000)] * 3,
    "half": [WIDEST],
    "to_element": [WIDEST],
    "to_entry": [(0, 496, 125)],
    "negate_if_odd": [ENTRY, ENTRY],
    "load": [],
    "store": [(0, 48, 256)],
    "is_zero": [WIDEST],
    "mul_small": [FACTOR],
}


class Subject(NamedTuple):
    domain: object
    p: int
    words: int  # of the scalar field
    folds: bool = False
    is_plain: bool = False  # whether the scalar field keeps elements as they are

    @property
    def limbs(self):
        return {3: 4, 4: 5, 6: 8, 7: 9, 9: 11}[self.words]

    @property
    def unit(self):
        return self.p if self.folds else self.p << 52 * self.limbs - 4 - self.p.bit_length()

    @property
    def radix(self):
        return 1 if self.folds else B**self.limbs

    @property
    def scalar_radix(self):
        return 1 if self.is_plain else 2 ** (64 * self.words)


def of_field(p, words):
    return lambda: Subject(ecbatch.PrimeField(p)._domain, p, words)


def of_curve(name, words, p=None, **more):
    curve = ecbatch.curve(name)
    return lambda: Subject(curve._domain, p or curve.p, words, **more)


# Of each size, the shortest and longest primes, and any that has a reduction of its own.
SUBJECTS = {
    "sm2": of_curve("sm2", 4),
    "p256": of_curve("p256", 4),
    "secp256k1": of_curve("secp256k1", 4, folds=True, is_plain=True),
    "25519": of_curve("x25519", 4, 2**255 - 19, folds=True, is_plain=True),
    "448": of_curve("x448", 7, 2**448 - 2**224 - 1, is_plain=True),
    "any192-least": of_field(5, 3),
    "any192-most": of_field(2**192 - 237, 3),
    "any256-least": of_field(2**192 + 133, 4),
    "any256-most": of_field(2**256 - 189, 4),
    "any384-least": of_field(2**256 + 297, 6),
    "any384-most": of_field(2**384 - 317, 6),
    "any384-sparse": of_curve("p384", 6),
    "any522-least": of_field(2**384 + 231, 9),
    "any522-sparse": of_curve("p521", 9),
}


def some_value(draw, subject, low, high):
    least, most = -(-low * subject.unit // 16), high * subject.unit // 16
    whole = draw.randrange(low // 16, high // 16 + 1)
    ones = sum(draw.choice([0, B - 1]) * B**i for i in range(subject.limbs - 1))
    anywhere = draw.randint(least, most)
    near = [least, most, whole * subject.unit, whole * subject.p, anywhere // subject.p * subject.p]
    near += [anywhere, anywhere - anywhere % B ** (subject.limbs - 1) + ones]
    return min(max(draw.choice(near) + draw.choice([0, 0, 1, -1]), least), most)


def some_limbs(draw, subject, value, size):
    """Each limb lends to the one below it: nothing, or as much as it may, either way."""
    limbs = [value // B**i % B for i in range(subject.limbs - 1)]
    limbs.append(value // B ** (subject.limbs - 1))
    for i in range(subject.limbs - 1):
        loan = draw.choice([0, size - 2, 2 - size])
        limbs[i] += loan * B
        limbs[i + 1] -= loan
    return limbs


def probe(subject, function, rows):
    """Takes the limbs or words of each row's operands. Gives its result's, and their bounds."""
    words = np.zeros((len(rows), 4, ROOM), np.uint64)
    for i, operands in enumerate(rows):
        for j, operand in enumerate(operands):
            words[i, j, : len(operand)] = [word % 2**64 for word in operand]
    flat = words.view(np.uint8).reshape(len(rows), -1)
    column = read(flat, Kind("operands", Reading.HEX, (flat.shape[1],)))
    settings = probe_settings(list(FUNCTIONS).index(function))
    result = run_probe(probe_job(subject.domain, "lane_field", (settings, column), 128), "cpu")
    return [(row[:ROOM], row[ROOM : ROOM + 3]) for row in result.view(np.int64).tolist()]


def results_of(subject, function, count=203):
    draw, bounds = random.Random(f"{subject.p} {function}"), FUNCTIONS[function]
    values = [[some_value(draw, subject, *each[:2]) for each in bounds] for _ in range(count)]
    rows = [
        [some_limbs(draw, subject, value, each[2]) for value, each in zip(row, bounds, strict=True)]
        for row in values
    ]
    return zip(values, probe(subject, function, rows), strict=True)


def value_within(subject, limbs, bounds):
    low, high, size = bounds
    value = sum(limb * B**i for i, limb in enumerate(limbs))
    assert low * subject.unit <= 16 * value <= high * subject.unit
    assert max(map(abs, limbs)) <= size * B
    return value


@pytest.fixture(params=SUBJECTS)
def subject(request, lanes):
    return SUBJECTS[request.param]()


def test_each_result_is_right_and_within_the_bounds_of_its_type(subject):
    over = pow(subject.radix, -1, subject.p)
    formulas = {
        "mul": lambda a, b: a * b * over,
        "sqr": lambda a: a * a * over,
        "mul_sub": lambda a, b, c, d: (a * b - c * d) * over,
        "mul_sub_sqr": lambda a, b, c: (a * b - c * c) * over,
        "half": lambda a: a * (subject.p + 1) // 2,
        "to_element": lambda a: a,
        "to_entry": lambda a: a,
        "negate_if_odd": lambda a, b: -a if b % 2 else a,
    }
    if subject.folds:
        formulas["mul_small"] = lambda a: 121665 * a
    for function, formula in formulas.items():
        for operands, result in results_of(subject, function):
            found = value_within(subject, *result)
            assert (found - formula(*operands)) % subject.p == 0, (function, operands)


def test_every_multiple_of_p_is_zero_and_nothing_else(subject):
    found = {(a % subject.p == 0, mask[0]) for (a,), (mask, _) in results_of(subject, "is_zero")}
    assert found == {(True, -1), (False, 0)}


def test_a_stored_element_is_the_residue_of_the_scalar_field(subject):
    factor = subject.scalar_radix * pow(subject.radix, -1, subject.p)
    for (a,), (words, _) in results_of(subject, "store"):
        assert sum(word % 2**64 << 64 * i for i, word in enumerate(words)) == a * factor % subject.p


def test_a_loaded_residue_is_an_entry(subject):
    p, draw = subject.p, random.Random(subject.p)
    residues = [0, 1, p - 1, p // 2, *(2**i % p for i in range(p.bit_length()))]
    residues += [draw.randrange(p) for _ in range(50)]
    rows = [[[value >> 64 * i for i in range(subject.words)]] for value in residues]
    for residue, result in zip(residues, probe(subject, "load", rows), strict=True):
        assert result[1] == list(ENTRY)
        found = value_within(subject, *result)
        assert (found * subject.scalar_radix - residue * subject.radix) % p == 0
