"""Checking the modulus or the curve that a caller gives. Native code trusts what passes here."""

import operator
import os
from functools import lru_cache
from typing import Any

from .. import reference

MOST_BITS = 521
CUSTOM = "custom"  # the name of every curve that a caller gives
# A composite passes a round of Miller and Rabin with a chance below 1/4, whoever chose it.
_ROUNDS = 64
# Up to four nonces give r = 0, and up to four give s = 0. With this order some are always left.
_LEAST_ORDER = 11
# From here on, Hasse's interval is too narrow to hold both a number and its double.
_LEAST_P_FOR_HASSE = 37


def integer(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(type(value), "__index__"):
        advice = ": int(text, 16) reads hex" if isinstance(value, str) else ""
        raise TypeError(f"{name} must be an int, not {type(value).__name__}{advice}")
    return operator.index(value)


def check_modulus(p: int) -> None:
    if p.bit_length() > MOST_BITS:
        raise ValueError(f"p has {p.bit_length()} bits, and may have at most {MOST_BITS}")
    if p == 2 or not is_prime(p):
        raise ValueError("p is not an odd prime")


@lru_cache(maxsize=256)
def checked_curve(p: int, a: int, b: int, gx: int, gy: int, n: int) -> reference.Curve:
    check_modulus(p)
    if p == 3:
        raise ValueError("p must be above 3 for a curve in short Weierstrass form")
    curve = reference.Curve(CUSTOM, p, a % p, b % p, gx, gy, n)
    if (4 * curve.a**3 + 27 * curve.b**2) % p == 0:
        raise ValueError("the curve is singular: 4 a^3 + 27 b^2 is 0 mod p")
    if not (0 <= gx < p and 0 <= gy < p):
        raise ValueError("the generator's coordinates gx and gy must be in [0, p)")
    if not curve.contains(curve.generator):
        raise ValueError("the generator (gx, gy) is not on the curve")
    # Before the test of a prime, which would take long on a huge number.
    if n > 2 * p + 1:
        raise ValueError("n is not the order of the generator: the curve has fewer points")
    if not is_prime(n):
        raise ValueError("n is not prime")
    if curve.multiply(n, curve.generator) is not None:
        raise ValueError("n is not the order of the generator")
    if not _has_n_points(curve):
        raise ValueError("the cofactor is not 1: the curve has more points than n")
    if n < _LEAST_ORDER:
        raise ValueError(f"n must be at least {_LEAST_ORDER}, or some messages have no signature")
    return curve


@lru_cache(maxsize=256)
def is_prime(number: int) -> bool:
    if number < 5 or number % 2 == 0:
        return number in (2, 3)
    odd, twos = odd_part(number - 1)
    for _ in range(_ROUNDS):
        draw = int.from_bytes(os.urandom(number.bit_length() // 8 + 16), "big")
        power = pow(2 + draw % (number - 3), odd, number)
        if power == 1:
            continue
        for _ in range(twos):
            if power == number - 1:
                break
            power = power * power % number
        else:
            return False
    return True


def odd_part(number: int) -> tuple[int, int]:
    """The odd q and the s for which the number is q 2^s."""
    twos = (number & -number).bit_length() - 1
    return number >> twos, twos


def _has_n_points(curve: reference.Curve) -> bool:
    """n is known to divide their number."""
    p = curve.p
    if p >= _LEAST_P_FOR_HASSE:
        return (curve.n - p - 1) ** 2 <= 4 * p
    return curve.n == 1 + sum(curve.contains((x, y)) for x in range(p) for y in range(p))
