"""The curve y^2 = x^3 + 5 u over GF(p^2), whose subgroup of order n is SM9's G2."""

from ._group import multiple
from ._sm9_fields import Fp2, from_bytes, to_bytes
from ._sm9_parameters import G1, X0, X1, Y0, Y1, N

TwistPoint = tuple[Fp2, Fp2] | None
"""Affine (x, y), or None for the point at infinity."""


class Twist:
    """The group operations take any points of the curve, and trust that they are on it."""

    generator = Fp2(X0, X1), Fp2(Y0, Y1)

    def is_on_curve(self, point: TwistPoint) -> bool:
        """Whether this is a finite point of the curve. Nearly all of those are outside G2."""
        if point is None:
            return False
        x, y = point
        return y * y == x * x * x + Fp2(0, G1.b)

    def contains(self, point: TwistPoint) -> bool:
        """Whether this is a finite point of G2."""
        return self.is_on_curve(point) and self.multiply(N, point) is None

    def negate(self, point: TwistPoint) -> TwistPoint:
        """The point that adds to this one to give infinity."""
        return None if point is None else (point[0], -point[1])

    def add(self, first: TwistPoint, second: TwistPoint) -> TwistPoint:
        """The whole group law."""
        if first is None:
            return second
        if second is None:
            return first
        if first == self.negate(second):
            return None
        (x1, y1), (x2, _), gradient = first, second, slope(first, second)
        x3 = gradient * gradient - x1 - x2
        return x3, gradient * (x1 - x3) - y1

    def multiply(self, k: int, point: TwistPoint) -> TwistPoint:
        """k times the point, for any integer k, which is not reduced."""
        return multiple(k, point, self.add, self.negate)

    def decode_point(self, data: bytes) -> tuple[Fp2, Fp2]:
        """Read x1||x0||y1||y0, with or without 04 before it.

        Raises ValueError for anything but a finite point of the curve; `contains` tests for G2.
        """
        x1, x0, y1, y0 = from_bytes(data[1:] if len(data) == 129 and data[0] == 4 else data, 4)
        point = Fp2(x0, x1), Fp2(y0, y1)
        if not self.is_on_curve(point):
            raise ValueError("not the encoding of a point on SM9's twist")
        return point

    def encode_point(self, point: TwistPoint) -> bytes:
        """04||x1||x0||y1||y0. Raises ValueError for infinity."""
        if point is None:
            raise ValueError("the point at infinity has no coordinates to encode")
        x, y = point
        return b"\x04" + to_bytes((x.c1, x.c0, y.c1, y.c0))


def slope(first: tuple[Fp2, Fp2], second: tuple[Fp2, Fp2]) -> Fp2:
    """Of the chord or the tangent, which must not be vertical."""
    (x1, y1), (x2, y2) = first, second
    return Fp2(3) * x1 * x1 / (y1 + y1) if first == second else (y2 - y1) / (x2 - x1)


G2 = Twist()
