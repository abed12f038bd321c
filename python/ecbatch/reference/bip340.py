"""Schnorr signatures (BIP-340). A public key is the x of a point with an even y."""

from . import _integers, hashes
from .curves import Curve

__all__ = ["sign", "verify"]


def sign(curve: Curve, key: int, message: bytes, aux: bytes) -> tuple[int, int] | None:
    """(r, s), or None if the nonce is zero. Raises ValueError for a key outside [1, n - 1]."""
    if not 0 < key < curve.n:
        raise ValueError("a private key is in [1, n - 1]")
    key, x = _with_even_y(curve, key)
    masked = key ^ _tagged("aux", aux)
    nonce = _tagged("nonce", _joined(curve, masked, x) + message) % curve.n
    if nonce == 0:
        return None
    nonce, r = _with_even_y(curve, nonce)
    return r, (nonce + _tagged("challenge", _joined(curve, r, x) + message) * key) % curve.n


def verify(curve: Curve, x: int, message: bytes, r: int, s: int) -> bool:
    """Whether the key and the signature are valid."""
    public_key = curve.lift_x(x, odd=False)
    if public_key is None or not (0 <= r < curve.p and 0 <= s < curve.n):
        return False
    e = _tagged("challenge", _joined(curve, r, x) + message) % curve.n
    point = curve.add(curve.multiply(s, curve.generator), curve.multiply(-e, public_key))
    return point is not None and point[0] == r and point[1] % 2 == 0


def _with_even_y(curve: Curve, scalar: int) -> tuple[int, int]:
    """The scalar or its negative, and the x of their points."""
    point = curve.multiply(scalar, curve.generator)
    assert point is not None
    return (curve.n - scalar if point[1] % 2 else scalar), point[0]


def _joined(curve: Curve, *integers: int) -> bytes:
    return b"".join(_integers.to_bytes(value, curve.p) for value in integers)


def _tagged(tag: str, data: bytes) -> int:
    return int.from_bytes(hashes.tagged(f"BIP0340/{tag}", data), "big")
