"""The reference's point decoder against native code, and cryptography where it has the curve.

The first byte picks the curve; from 0x80 on, it makes the rest into 02 || x or 03 || x.
"""

from cryptography.hazmat.primitives.asymmetric import ec

import ecbatch
from ecbatch.reference import Curve
from ecbatch.reference.curves import Point

from ..seeds import CURVES

_PEERS = {"p256": ec.SECP256R1(), "secp256k1": ec.SECP256K1()}


def _by_peer(curve: ec.EllipticCurve, row: bytes) -> Point:
    try:
        key = ec.EllipticCurvePublicKey.from_encoded_point(curve, b"\4" * (len(row) == 64) + row)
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
        assert row == curve.encode_point(point, compressed=len(row) == 33)[-len(row) :]
    if curve.name in _PEERS:
        assert _by_peer(_PEERS[curve.name], row) == point
    return point


def check(data: bytes) -> bool:
    choice, row = sum(data[:1]), data[1:]
    if choice >= 0x80:
        row = bytes([2 + sum(row[:1]) % 2]) + row[1:33].ljust(32, b"\0")
    curve = CURVES[choice % len(CURVES)]
    point = _agreed(curve, row)
    if point is None:
        return False
    # Mutation finds a new point only by its x, so the other forms are made from that.
    full = curve.encode_point(point)
    assert _agreed(curve, full) == _agreed(curve, full[1:]) == point
    return True
