"""Short Weierstrass curves in affine coordinates, and their point encodings (SEC 1)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from . import _integers

Point = tuple[int, int] | None
"""Affine (x, y), or None for the point at infinity."""


_P = TypeVar("_P")


def multiple(
    k: int,
    point: _P | None,
    add: Callable[[_P | None, _P | None], _P | None],
    negate: Callable[[_P | None], _P | None],
) -> _P | None:
    """By doubling and adding, in a group whose identity is None."""
    if k < 0:
        k, point = -k, negate(point)
    result = None
    for bit in f"{k:b}":
        result = add(result, result)
        if bit == "1":
            result = add(result, point)
    return result


@dataclass(frozen=True)
class Curve:
    """y^2 = x^3 + a x + b modulo the prime p, with a generator (gx, gy) of prime order n.

    The group operations trust their points: check them with `contains` or `decode_point`.
    """

    __module__ = "ecbatch.reference"  # so that a pickle names nothing private

    name: str
    p: int
    a: int
    b: int
    gx: int
    gy: int
    n: int

    @property
    def generator(self) -> tuple[int, int]:
        return self.gx, self.gy

    def contains(self, point: Point) -> bool:
        """Whether this is a finite point of the curve, with both coordinates in [0, p)."""
        if point is None:
            return False
        x, y = point
        return 0 <= x < self.p and 0 <= y < self.p and y * y % self.p == self._y_squared(x)

    def negate(self, point: Point) -> Point:
        """The point that adds to this one to give infinity."""
        if point is None:
            return None
        x, y = point
        return x, -y % self.p

    def add(self, first: Point, second: Point) -> Point:
        """The whole group law (SEC 1, 2.2.1)."""
        if first is None:
            return second
        if second is None:
            return first
        if first == self.negate(second):
            return None
        (x1, y1), (x2, y2) = first, second
        if first == second:
            slope = (3 * x1 * x1 + self.a) * pow(2 * y1, -1, self.p) % self.p
        else:
            slope = (y2 - y1) * pow(x2 - x1, -1, self.p) % self.p
        x3 = (slope * slope - x1 - x2) % self.p
        return x3, (slope * (x1 - x3) - y1) % self.p

    def multiply(self, k: int, point: Point) -> Point:
        """k times the point, for any integer k."""
        # k is not reduced modulo n, so that n * point can test the order of a point.
        return multiple(k, point, self.add, self.negate)

    def lift_x(self, x: int, odd: bool) -> Point:
        """The point with this x and this parity of y, or None if there is none."""
        y = _integers.square_root(self._y_squared(x), self.p)
        if y is None:
            return None
        point = x, (y if y % 2 == odd else self.p - y)
        return point if self.contains(point) else None

    def decode_point(self, data: bytes) -> Point:
        """Read x||y, 04||x||y, 02||x or 03||x, told apart by length (SEC 1, 2.3.4).

        Raises ValueError for anything but a finite point of the curve in one of these forms.
        """
        width = _integers.byte_length(self.p)
        point: Point = None
        if len(data) == 2 * width or (len(data) == 2 * width + 1 and data[0] == 4):
            x, y = data[-2 * width : -width], data[-width:]
            point = int.from_bytes(x, "big"), int.from_bytes(y, "big")
        elif len(data) == width + 1 and data[0] in (2, 3):
            point = self.lift_x(int.from_bytes(data[1:], "big"), odd=data[0] == 3)
        if not self.contains(point):
            raise ValueError(f"not the encoding of a point on {self.name}")
        return point

    def encode_point(self, point: Point, compressed: bool = False) -> bytes:
        """04||x||y, or 02||x or 03||x (SEC 1, 2.3.3). Raises ValueError for infinity."""
        if point is None:
            raise ValueError("the point at infinity has no coordinates to encode")
        x, y = point
        if compressed:
            return bytes([2 + y % 2]) + _integers.to_bytes(x, self.p)
        return b"\x04" + _integers.to_bytes(x, self.p) + _integers.to_bytes(y, self.p)

    def _y_squared(self, x: int) -> int:
        return (x**3 + self.a * x + self.b) % self.p
