"""A curve from the caller's own parameters."""

from typing import Any

from .._base import parameters as _parameters
from .ecdsa import EcdsaCurve

_NAMES = ("p", "a", "b", "gx", "gy", "n")


class Curve(EcdsaCurve):
    """y^2 = x^3 + a x + b modulo a prime p of up to 521 bits, with a generator (gx, gy).

    The curve must have a prime number n of points. `a` and `b` are taken mod p. Parameters that are
    not those of such a curve raise ValueError; whether it is a secure one is not checked. The calls
    are those of ecbatch.p256, at the widths of p and n, but for hash_to_curve.

    Keep a key to one curve. A Curve with SM2's numbers signs by ECDSA, so it counts as another.
    """

    __module__ = "ecbatch"  # so that a pickle names nothing private
    __slots__ = ()

    def __init__(self, p: int, a: int, b: int, gx: int, gy: int, n: int) -> None:
        numbers = map(_parameters.integer, _NAMES, (p, a, b, gx, gy, n))
        super().__init__(_parameters.checked_curve(*numbers))

    def __repr__(self) -> str:
        numbers = ", ".join(f"{name}={getattr(self, name):#x}" for name in _NAMES)
        return f"ecbatch.Curve({numbers})"

    def __eq__(self, other: object) -> bool:
        return self._parameters == other._parameters if isinstance(other, Curve) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        return Curve, tuple(getattr(self, name) for name in _NAMES)
