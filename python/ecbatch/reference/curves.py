"""Short Weierstrass curves in affine coordinates, and their point encodings (SEC 1)."""

from dataclasses import dataclass

from . import _integers

__all__ = ["P256", "SECP256K1", "SM2", "Curve", "Point"]

Point = tuple[int, int] | None
"""Affine (x, y), or None for the point at infinity."""


@dataclass(frozen=True)
class Curve:
    """y^2 = x^3 + a x + b modulo the prime p, with a generator (gx, gy) of prime order n.

    The group operations trust their points: check them with `contains` or `decode_point`.
    """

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
        if k < 0:
            k, point = -k, self.negate(point)
        result: Point = None
        for bit in f"{k:b}":
            result = self.add(result, result)
            if bit == "1":
                result = self.add(result, point)
        return result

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


# GB/T 32918.5
SM2 = Curve(
    name="sm2",
    p=0xFFFFFFFE_FFFFFFFF_FFFFFFFF_FFFFFFFF_FFFFFFFF_00000000_FFFFFFFF_FFFFFFFF,
    a=0xFFFFFFFE_FFFFFFFF_FFFFFFFF_FFFFFFFF_FFFFFFFF_00000000_FFFFFFFF_FFFFFFFC,
    b=0x28E9FA9E_9D9F5E34_4D5A9E4B_CF6509A7_F39789F5_15AB8F92_DDBCBD41_4D940E93,
    gx=0x32C4AE2C_1F198119_5F990446_6A39C994_8FE30BBF_F2660BE1_715A4589_334C74C7,
    gy=0xBC3736A2_F4F6779C_59BDCEE3_6B692153_D0A9877C_C62A4740_02DF32E5_2139F0A0,
    n=0xFFFFFFFE_FFFFFFFF_FFFFFFFF_FFFFFFFF_7203DF6B_21C6052B_53BBF409_39D54123,
)

# FIPS 186-4, D.1.2.3
P256 = Curve(
    name="p256",
    p=0xFFFFFFFF_00000001_00000000_00000000_00000000_FFFFFFFF_FFFFFFFF_FFFFFFFF,
    a=0xFFFFFFFF_00000001_00000000_00000000_00000000_FFFFFFFF_FFFFFFFF_FFFFFFFC,
    b=0x5AC635D8_AA3A93E7_B3EBBD55_769886BC_651D06B0_CC53B0F6_3BCE3C3E_27D2604B,
    gx=0x6B17D1F2_E12C4247_F8BCE6E5_63A440F2_77037D81_2DEB33A0_F4A13945_D898C296,
    gy=0x4FE342E2_FE1A7F9B_8EE7EB4A_7C0F9E16_2BCE3357_6B315ECE_CBB64068_37BF51F5,
    n=0xFFFFFFFF_00000000_FFFFFFFF_FFFFFFFF_BCE6FAAD_A7179E84_F3B9CAC2_FC632551,
)

# SEC 2, 2.4.1
SECP256K1 = Curve(
    name="secp256k1",
    p=0xFFFFFFFF_FFFFFFFF_FFFFFFFF_FFFFFFFF_FFFFFFFF_FFFFFFFF_FFFFFFFE_FFFFFC2F,
    a=0,
    b=7,
    gx=0x79BE667E_F9DCBBAC_55A06295_CE870B07_029BFCDB_2DCE28D9_59F2815B_16F81798,
    gy=0x483ADA77_26A3C465_5DA4FBFC_0E1108A8_FD17B448_A6855419_9C47D08F_FB10D4B8,
    n=0xFFFFFFFF_FFFFFFFF_FFFFFFFF_FFFFFFFE_BAAEDCE6_AF48A03B_BFD25E8C_D0364141,
)
