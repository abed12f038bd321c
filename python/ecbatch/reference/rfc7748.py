"""X25519 and X448 (RFC 7748). Keys and u-coordinates are little-endian bytes."""

from dataclasses import dataclass

from . import _integers

__all__ = ["X448", "X25519", "Curve", "ecdh", "public_key"]


@dataclass(frozen=True)
class Curve:
    """v^2 = u^3 + a u^2 + u modulo the prime p, with a base point whose u is `gu`."""

    name: str
    p: int
    a: int
    gu: int
    cofactor: int


# Sections 4.1 and 4.2.
X25519 = Curve("x25519", p=2**255 - 19, a=486662, gu=9, cofactor=8)
X448 = Curve("x448", p=2**448 - 2**224 - 1, a=156326, gu=5, cofactor=4)


def public_key(curve: Curve, key: bytes) -> bytes:
    """Raises ValueError for a key of the wrong length."""
    return ecdh(curve, key, curve.gu.to_bytes(_integers.byte_length(curve.p), "little"))


def ecdh(curve: Curve, key: bytes, u: bytes) -> bytes:
    """The function of section 5, which is all zeros if u has a small order.

    Raises ValueError for a wrong length. Any u of the right one is on the curve or on its twist.
    """
    width, bits = _integers.byte_length(curve.p), curve.p.bit_length()
    if len(key) != width or len(u) != width:
        raise ValueError(f"a key and a u-coordinate of {curve.name} have {width} bytes")
    scalar = _integers.clamped(key, bits, curve.cofactor)
    return _ladder(curve, scalar, int.from_bytes(u, "little") % 2**bits).to_bytes(width, "little")


def _ladder(curve: Curve, scalar: int, u: int) -> int:
    """The u of the scalar times a point with that u, or 0 for infinity."""
    p = curve.p

    # A point is the fraction x / z. The formulas are Montgomery's.
    def double(x: int, z: int) -> tuple[int, int]:
        return (x * x - z * z) ** 2 % p, 4 * x * z * (x * x + curve.a * x * z + z * z) % p

    def add(x1: int, z1: int, x2: int, z2: int) -> tuple[int, int]:
        """Of two points that differ by the one at u."""
        return (x1 * x2 - z1 * z2) ** 2 % p, u * (x1 * z2 - z1 * x2) ** 2 % p

    # m and m + 1 times the point, where m is the bits so far.
    low, high = (1, 0), (u, 1)
    for bit in f"{scalar:b}":
        middle = add(*low, *high)
        low, high = (middle, double(*high)) if bit == "1" else (double(*low), middle)
    x, z = low
    return x * pow(z, -1, p) % p if z else 0
