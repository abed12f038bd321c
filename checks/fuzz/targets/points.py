"""The reference's point decoder against native code, and cryptography where it has the curve.

The first byte picks the curve; from 0x80 on, it makes the rest into 02 || x or 03 || x.
"""

from cryptography.hazmat.primitives.asymmetric import ec

import ecbatch
from ecbatch.reference import Curve
from ecbatch.reference.curves import Point

from ..seeds import CURVES, width_of

_PEERS = {
    "p256": ec.SECP256R1(),
    "secp256k1": ec.SECP256K1(),
    "p224": ec.SECP224R1(),
    "brainpoolP384r1": ec.BrainpoolP384R1(),
    "p521": ec.SECP521R1(),
}


def _by_peer(curve: Curve, row: bytes) -> Point:
    prefix = b"\4" * (len(row) == 2 * width_of(curve))
    try:
        key = ec.EllipticCurvePublicKey.from_encoded_point(_PEERS[curve.name], prefix + row)
    except ValueError:
        return None
    return key.public_numbers().x, key.public_numbers().y


def _agreed(curve: Curve, row: bytes) -> Point:
    try:
        point = curve.decode_point(row)
    except ValueError:
        point = None
    full, ok = ecbatch.curve(curve.name).encode_points([row], errors="mask", device="cpu")
    assert ok.tolist() == [point is not None]
    if point is not None:
        assert full.tobytes() == curve.encode_point(point)
        compressed = len(row) == width_of(curve) + 1
        assert row == curve.encode_point(point, compressed)[-len(row) :]
    if curve.name in _PEERS:
        assert _by_peer(curve, row) == point
    return point


def _compressed(curve: Curve, row: bytes) -> bytes:
    """As in points.cpp."""
    width = width_of(curve)
    x: int = (
        int.from_bytes(row[1 : width + 1].ljust(width, b"\0"), "big") % 2 ** curve.p.bit_length()
    )
    return bytes([2 + sum(row[:1]) % 2]) + x.to_bytes(width, "big")


def check(data: bytes) -> bool:
    choice, row = sum(data[:1]), data[1:]
    curve = CURVES[choice % len(CURVES)]
    if choice >= 0x80:
        row = _compressed(curve, row)
    point = _agreed(curve, row)
    if point is None:
        return False
    # Mutation finds a new point only by its x, so the other forms are made from that.
    full = curve.encode_point(point)
    assert _agreed(curve, full) == _agreed(curve, full[1:]) == point
    return True
