"""A plugin: it makes the reference and the oracles quick, and changes none of their steps."""

import builtins
import functools

from ecbatch import reference

try:
    import gmpy2
except ImportError:  # The tests of a wheel run without it.
    gmpy2 = None

python_pow = builtins.pow


def gmp_pow(base, exp, mod=None):
    """As `pow`. At 256 bits, GMP inverts and raises to a power over ten times as fast as Python."""
    if type(base) is type(exp) is type(mod) is int and mod > 2**64:
        try:
            return int(gmpy2.powmod(base, exp, mod))
        except (ValueError, ZeroDivisionError):
            pass  # Python raises its own error.
    return python_pow(base, exp, mod)


# Many tests give the reference the same rows, in other forms or for another device. These functions
# are pure, so remembering their results hides nothing.
_REMEMBERED = [
    (reference.Curve, "multiply"),
    (reference.rfc8032.Curve, "multiply"),
    (reference.sm9.Fp12, "__pow__"),
    (reference.sm9.G2, "multiply"),
]


def pytest_configure():
    if gmpy2:
        builtins.pow = gmp_pow
    for owner, name in _REMEMBERED:
        setattr(owner, name, functools.cache(getattr(owner, name)))
