"""The `pow` that the tests run on is Python's, but for its speed."""

import itertools

import pytest

from support.fast_reference import gmp_pow, python_pow

pytest.importorskip("gmpy2")


def outcome(function, *arguments):
    try:
        result = function(*arguments)
    except (TypeError, ValueError) as error:
        return type(error), str(error)
    return type(result), result


@pytest.mark.parametrize("modulus", [2**127 - 1, 3 * 2**70, -(2**127), 7, 0])
def test_it_gives_what_python_gives(modulus):
    values = [0, 1, -1, 2, -3, 3**100, -(3**100), modulus, modulus - 1, 2.0]
    for pair in itertools.product(values, repeat=2):
        assert outcome(gmp_pow, *pair, modulus) == outcome(python_pow, *pair, modulus), pair
