"""SM2 signatures (GB/T 32918.2) and encryption (GB/T 32918.4)."""

from . import _integers, _kdf, hashes
from .curves import Curve, Point

__all__ = ["decrypt", "encrypt", "message_digest", "sign_digest", "verify_digest"]

# Z begins with the ID's length in bits, in two bytes.
_LONGEST_USER_ID = 0xFFFF // 8


def message_digest(curve: Curve, public_key: Point, message: bytes, user_id: bytes) -> bytes:
    """e = SM3(Z || M). Raises ValueError for infinity, or an ID of more than 8191 bytes."""
    if public_key is None:
        raise ValueError("the point at infinity is not a public key")
    if len(user_id) > _LONGEST_USER_ID:
        raise ValueError(f"an SM2 user ID has at most {_LONGEST_USER_ID} bytes")
    elements = (curve.a, curve.b, *curve.generator, *public_key)
    identity = (8 * len(user_id)).to_bytes(2, "big") + user_id
    parameters = b"".join(_integers.to_bytes(value, curve.p) for value in elements)
    z = hashes.digest("sm3", identity + parameters)
    return hashes.digest("sm3", z + message)


def sign_digest(curve: Curve, key: int, digest: bytes, nonce: int) -> tuple[int, int] | None:
    """(r, s), or None if the nonce is outside [1, n - 1] or gives r = 0, r + k = n or s = 0.

    Raises ValueError for a key outside [1, n - 2].
    """
    n = curve.n
    if not 0 < key < n - 1:
        raise ValueError("an SM2 private key is in [1, n - 2]")
    point = curve.multiply(nonce, curve.generator) if 0 < nonce < n else None
    if point is None:
        return None
    r = (int.from_bytes(digest, "big") + point[0]) % n
    s = (nonce - r * key) * pow(1 + key, -1, n) % n
    if r == 0 or r + nonce == n or s == 0:
        return None
    return r, s


def verify_digest(curve: Curve, public_key: Point, digest: bytes, r: int, s: int) -> bool:
    """Whether the key and the signature are valid."""
    n = curve.n
    t = (r + s) % n
    if not (curve.contains(public_key) and 0 < r < n and 0 < s < n and t != 0):
        return False
    point = curve.add(curve.multiply(s, curve.generator), curve.multiply(t, public_key))
    return point is not None and (int.from_bytes(digest, "big") + point[0]) % n == r


def encrypt(
    curve: Curve, public_key: Point, message: bytes, nonce: int
) -> tuple[Point, bytes, bytes] | None:
    """(C1, C3, C2), or None if the nonce is outside [1, n - 1] or gives a key stream of zeros.

    Raises ValueError for an invalid key or an empty message.
    """
    if not (curve.contains(public_key) and message):
        raise ValueError("encryption needs a point of the curve and a message that is not empty")
    if not 0 < nonce < curve.n:
        return None
    x, y = _coordinates(curve, curve.multiply(nonce, public_key))
    c2 = _masked(message, x + y)
    if c2 == message:
        return None
    return curve.multiply(nonce, curve.generator), hashes.digest("sm3", x + message + y), c2


def decrypt(curve: Curve, key: int, c1: Point, c3: bytes, c2: bytes) -> bytes | None:
    """The message, or None. Raises ValueError for a key outside [1, n - 2]."""
    if not 0 < key < curve.n - 1:
        raise ValueError("an SM2 private key is in [1, n - 2]")
    if not curve.contains(c1):
        return None
    x, y = _coordinates(curve, curve.multiply(key, c1))
    message = _masked(c2, x + y)
    return message if message != c2 and hashes.digest("sm3", x + message + y) == c3 else None


def _coordinates(curve: Curve, point: Point) -> tuple[bytes, bytes]:
    assert point is not None
    return _integers.to_bytes(point[0], curve.p), _integers.to_bytes(point[1], curve.p)


def _masked(data: bytes, secret: bytes) -> bytes:
    return _kdf.masked(data, _kdf.kdf(secret, len(data)))
