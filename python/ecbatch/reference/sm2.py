"""SM2 signatures (GB/T 32918.2), key exchange (GB/T 32918.3) and encryption (GB/T 32918.4)."""

from . import _integers, _kdf, hashes
from .curves import Curve, Point

__all__ = ["decrypt", "encrypt", "exchange", "message_digest", "sign_digest", "verify_digest"]

# Z begins with the ID's length in bits, in two bytes.
_LONGEST_USER_ID = 0xFFFF // 8


def message_digest(curve: Curve, public_key: Point, message: bytes, user_id: bytes) -> bytes:
    """e = SM3(Z || M). Raises ValueError for infinity, or an ID of more than 8191 bytes."""
    return hashes.digest("sm3", _identity_hash(curve, public_key, user_id) + message)


def _identity_hash(curve: Curve, public_key: Point, user_id: bytes) -> bytes:
    if public_key is None:
        raise ValueError("the point at infinity is not a public key")
    if len(user_id) > _LONGEST_USER_ID:
        raise ValueError(f"an SM2 user ID has at most {_LONGEST_USER_ID} bytes")
    elements = (curve.a, curve.b, *curve.generator, *public_key)
    identity = (8 * len(user_id)).to_bytes(2, "big") + user_id
    parameters = b"".join(_integers.to_bytes(value, curve.p) for value in elements)
    return hashes.digest("sm3", identity + parameters)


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


def exchange(
    curve: Curve,
    key: int,
    peer_key: Point,
    secret: int,
    peer_point: Point,
    own_id: bytes,
    peer_id: bytes,
    *,
    initiator: bool,
    length: int,
) -> tuple[bytes, bytes, bytes] | None:
    """The shared secret, and the confirmations to send and to expect; or None if V is infinity.

    Raises ValueError for a key or an ephemeral secret out of range, or a point off the curve.
    """
    if not (0 < key < curve.n - 1 and 0 < secret < curve.n):
        raise ValueError("an SM2 private key is in [1, n - 2], and a secret in [1, n - 1]")
    if not (curve.contains(peer_key) and curve.contains(peer_point)):
        raise ValueError("the peer's key and point must be points of the curve")
    own_key, own_point = (curve.multiply(each, curve.generator) for each in (key, secret))
    base = curve.add(peer_key, curve.multiply(_short_x(curve, peer_point), peer_point))
    shared = curve.multiply((key + _short_x(curve, own_point) * secret) % curve.n, base)
    if shared is None:
        return None
    order = 1 if initiator else -1
    zs = _identity_hash(curve, own_key, own_id), _identity_hash(curve, peer_key, peer_id)
    points = (b"".join(_coordinates(curve, each)) for each in (own_point, peer_point)[::order])
    (x, y), identities = _coordinates(curve, shared), b"".join(zs[::order])
    inner = hashes.digest("sm3", x + identities + b"".join(points))
    to_send, to_expect = (hashes.digest("sm3", tag + y + inner) for tag in (b"\3", b"\2")[::order])
    return _kdf.kdf(x + y + identities, length), to_send, to_expect


def _short_x(curve: Curve, point: Point) -> int:
    assert point is not None
    top = 1 << (curve.n.bit_length() + 1) // 2 - 1
    return top + point[0] % top


def _coordinates(curve: Curve, point: Point) -> tuple[bytes, bytes]:
    assert point is not None
    return _integers.to_bytes(point[0], curve.p), _integers.to_bytes(point[1], curve.p)


def _masked(data: bytes, secret: bytes) -> bytes:
    return _kdf.masked(data, _kdf.kdf(secret, len(data)))
