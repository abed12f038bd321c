"""The extensions of GF(p) that SM9 works in.

The standard's tower is u^2 = -2, v^2 = u, w^3 = v. So u = w^6 and w^12 = -2, and an element of
GF(p^12) is simply a polynomial in w.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from ._sm9_parameters import P

# w^p = GAMMA w, since 12 divides p - 1.
GAMMA = pow(-2, (P - 1) // 12, P)
_POWERS_OF_GAMMA = [pow(GAMMA, i, P) for i in range(12)]
# The powers of w as the tower writes them, the highest coefficient first at each level.
_WRITTEN = [w + 3 * v + 6 * u for w in (2, 1, 0) for v in (1, 0) for u in (1, 0)]


def to_bytes(coefficients: Iterable[int]) -> bytes:
    return b"".join(value.to_bytes(32, "big") for value in coefficients)


def from_bytes(data: bytes, count: int) -> list[int]:
    values = [int.from_bytes(data[at : at + 32], "big") for at in range(0, len(data), 32)]
    if len(data) != 32 * count or max(values) >= P:
        raise ValueError(f"not {count} integers of 32 bytes, each below p")
    return values


@dataclass(frozen=True, slots=True)
class Fp2:
    """c0 + c1 u, with both in [0, p)."""

    c0: int
    c1: int = 0

    def __add__(self, other: "Fp2") -> "Fp2":
        return Fp2((self.c0 + other.c0) % P, (self.c1 + other.c1) % P)

    def __sub__(self, other: "Fp2") -> "Fp2":
        return Fp2((self.c0 - other.c0) % P, (self.c1 - other.c1) % P)

    def __neg__(self) -> "Fp2":
        return Fp2(-self.c0 % P, -self.c1 % P)

    def __mul__(self, other: "Fp2") -> "Fp2":
        a0, a1, b0, b1 = self.c0, self.c1, other.c0, other.c1
        return Fp2((a0 * b0 - 2 * a1 * b1) % P, (a0 * b1 + a1 * b0) % P)

    def __truediv__(self, other: "Fp2") -> "Fp2":
        norm = other * other.conjugate()
        return self * other.conjugate() * Fp2(pow(norm.c0, -1, P))

    def conjugate(self) -> "Fp2":
        """The p-th power."""
        return Fp2(self.c0, -self.c1 % P)


@dataclass(frozen=True, slots=True)
class Fp12:
    """The sum of coefficients[i] w^i, with twelve coefficients in [0, p)."""

    coefficients: tuple[int, ...]

    @classmethod
    def from_bytes(cls, data: bytes) -> "Fp12":
        """Any element of the field, from 384 bytes, or ValueError. It need not be in GT."""
        by_power = dict(zip(_WRITTEN, from_bytes(data, 12), strict=True))
        return cls(tuple(by_power[power] for power in range(12)))

    def to_bytes(self) -> bytes:
        return to_bytes(self.coefficients[power] for power in _WRITTEN)

    def __mul__(self, other: "Fp12") -> "Fp12":
        product = [0] * 24
        for i, a in enumerate(self.coefficients):
            for power, b in enumerate(other.coefficients, start=i):
                product[power] += a * b
        return Fp12(tuple((product[i] - 2 * product[i + 12]) % P for i in range(12)))

    def __pow__(self, exponent: int) -> "Fp12":
        # The exponent is not reduced modulo n, so that the n-th power can test an element's order.
        if exponent < 0:
            return self.inverse() ** -exponent
        result = ONE
        for bit in f"{exponent:b}":
            result *= result
            if bit == "1":
                result *= self
        return result

    def frobenius(self, times: int = 1) -> "Fp12":
        """The power p^times, which leaves the coefficients as they are and multiplies w."""
        scaled = (c * _POWERS_OF_GAMMA[i * times % 12] for i, c in enumerate(self.coefficients))
        return Fp12(tuple(c % P for c in scaled))

    def inverse(self) -> "Fp12":
        """Raises ValueError for zero."""
        others = ONE
        for times in range(1, 12):
            others *= self.frobenius(times)
        # The product of all twelve conjugates is in GF(p).
        scale = pow((self * others).coefficients[0], -1, P)
        return Fp12(tuple(c * scale % P for c in others.coefficients))


ONE = Fp12((1,) + (0,) * 11)
