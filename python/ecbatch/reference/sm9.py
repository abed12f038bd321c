"""SM9 (GM/T 0044): signatures, key encapsulation, encryption and key exchange under identities.

`G1` and `G2` have the groups' operations, and an element of GT is an `Fp12`. Keys are trusted to
be in their groups, which `contains` tests. What comes from another party is checked here.
"""

from functools import lru_cache

from . import hashes
from ._group import Point
from ._kdf import kdf, masked
from ._sm9_der import signature_from_der, signature_to_der
from ._sm9_fields import ONE, Fp2, Fp12
from ._sm9_pairing import final_exponentiation, is_in_gt, pairing
from ._sm9_parameters import G1, N, P, T
from ._sm9_twist import G2, TwistPoint

__all__ = [
    "G1",
    "G2",
    "ONE",
    "Fp2",
    "Fp12",
    "N",
    "P",
    "T",
    "TwistPoint",
    "decapsulate",
    "decrypt",
    "encapsulate",
    "encrypt",
    "encrypt_key",
    "encrypt_master_public",
    "exchange_finish",
    "exchange_start",
    "final_exponentiation",
    "h1",
    "h2",
    "identity_point",
    "is_in_gt",
    "kdf",
    "pairing",
    "sign",
    "sign_key",
    "sign_master_public",
    "signature_from_der",
    "signature_to_der",
    "verify",
]

_MAC_KEY_BYTES = 32

# Only for a master public key with a generator, so that nothing secret is kept.
_master_pairing = lru_cache(maxsize=16)(pairing)


def h1(identity: bytes, hid: int) -> int:
    """H1(identity || hid), in [1, n - 1]."""
    return _hash_to_range(b"\x01" + identity + bytes([hid]))


def h2(message: bytes, w: Fp12) -> int:
    """H2(message || w), in [1, n - 1]."""
    return _hash_to_range(b"\x02" + message + w.to_bytes())


def sign_master_public(master: int) -> TwistPoint:
    """Raises ValueError for a master secret outside [1, n - 1], as the next three do."""
    return G2.multiply(_checked(master), G2.generator)


def encrypt_master_public(master: int) -> Point:
    """It serves key encapsulation and key exchange too."""
    return G1.multiply(_checked(master), G1.generator)


def sign_key(master: int, identity: bytes, hid: int = 1) -> Point:
    """A user's private key, or None if this master has none for the identity."""
    return G1.multiply(_key_scalar(master, identity, hid), G1.generator)


def encrypt_key(master: int, identity: bytes, hid: int = 3) -> TwistPoint:
    """As `sign_key`. With hid 2 it is the key for an exchange."""
    return G2.multiply(_key_scalar(master, identity, hid), G2.generator)


def sign(
    master_public: TwistPoint, key: Point, message: bytes, nonce: int
) -> tuple[int, Point] | None:
    """(h, S), or None if the nonce is outside [1, n - 1] or equals h."""
    if not 0 < nonce < N:
        return None
    h = h2(message, _master_pairing(G1.generator, master_public) ** nonce)
    return None if h == nonce else (h, G1.multiply((nonce - h) % N, key))


def verify(
    master_public: TwistPoint, identity: bytes, message: bytes, h: int, s: Point, hid: int = 1
) -> bool:
    """Whether the signature is valid. None is for an identity that has no key."""
    signer = G2.add(G2.multiply(h1(identity, hid), G2.generator), master_public)
    if not (0 < h < N and G1.contains(s)) or signer is None:
        return False
    return h2(message, pairing(s, signer) * _master_pairing(G1.generator, master_public) ** h) == h


def identity_point(master_public: Point, identity: bytes, hid: int) -> Point:
    """Q, whose multiples are sent to that identity. It is None if the identity has no key."""
    return G1.add(G1.multiply(h1(identity, hid), G1.generator), master_public)


def encapsulate(
    master_public: Point, identity: bytes, nonce: int, length: int = 32, hid: int = 3
) -> tuple[bytes, Point] | None:
    """(K, C), or None if the nonce is outside [1, n - 1] or gives a K of zeros.

    Raises ValueError for an identity that has no key, as `encrypt` and the exchange do.
    """
    if not 0 < nonce < N:
        return None
    c = _towards(master_public, identity, hid, nonce)
    w = _master_pairing(master_public, G2.generator) ** nonce
    secret = kdf(_coordinates(c) + w.to_bytes() + identity, length)
    return (secret, c) if any(secret) else None


def decapsulate(key: TwistPoint, identity: bytes, c: Point, length: int = 32) -> bytes | None:
    """K, or None if C is not a finite point of G1 or gives a K of zeros."""
    if not G1.contains(c):
        return None
    secret = kdf(_coordinates(c) + pairing(c, key).to_bytes() + identity, length)
    return secret if any(secret) else None


def encrypt(
    master_public: Point, identity: bytes, message: bytes, nonce: int, hid: int = 3
) -> tuple[Point, bytes, bytes] | None:
    """(C1, C3, C2), or None if the nonce is outside [1, n - 1] or gives a key stream of zeros.

    The cipher is the KDF's stream. Raises ValueError for an empty message.
    """
    if not message:
        raise ValueError("encryption needs a message that is not empty")
    encapsulated = encapsulate(master_public, identity, nonce, len(message) + _MAC_KEY_BYTES, hid)
    if encapsulated is None:
        return None
    secret, c1 = encapsulated
    c2 = masked(message, secret)
    return None if c2 == message else (c1, _mac(c2, secret), c2)


def decrypt(key: TwistPoint, identity: bytes, c1: Point, c3: bytes, c2: bytes) -> bytes | None:
    """The message, or None."""
    secret = decapsulate(key, identity, c1, len(c2) + _MAC_KEY_BYTES)
    if secret is None:
        return None
    message = masked(c2, secret)
    return message if message != c2 and _mac(c2, secret) == c3 else None


def exchange_start(master_public: Point, peer_id: bytes, ephemeral: int, hid: int = 2) -> Point:
    """The point to send. Raises ValueError for an ephemeral secret outside [1, n - 1]."""
    return _towards(master_public, peer_id, hid, _checked(ephemeral))


def exchange_finish(
    master_public: Point,
    key: TwistPoint,
    own_id: bytes,
    peer_id: bytes,
    ephemeral: int,
    peer_point: Point,
    *,
    initiator: bool,
    length: int = 16,
    hid: int = 2,
) -> tuple[bytes, bytes, bytes] | None:
    """(secret, confirmation to send, confirmation to expect).

    None if the peer's point is not a finite one of G1.
    """
    own_point = exchange_start(master_public, peer_id, ephemeral, hid)
    if not G1.contains(peer_point):
        return None
    # Each side's share is e(master public key, P2) to the power of its ephemeral secret.
    own_share = _master_pairing(master_public, G2.generator) ** ephemeral
    peer_share = pairing(peer_point, key)
    own = own_id, _coordinates(own_point), own_share.to_bytes()
    peer = peer_id, _coordinates(peer_point), peer_share.to_bytes()
    (id_a, r_a, g1), (id_b, r_b, g2) = (own, peer) if initiator else (peer, own)
    g3, transcript = (peer_share**ephemeral).to_bytes(), id_a + id_b + r_a + r_b
    secret = kdf(transcript + g1 + g2 + g3, length)
    inner = hashes.digest("sm3", g2 + g3 + transcript)
    s_b, s_a = (hashes.digest("sm3", tag + g1 + inner) for tag in (b"\x82", b"\x83"))
    return (secret, s_a, s_b) if initiator else (secret, s_b, s_a)


def _hash_to_range(data: bytes) -> int:
    return int.from_bytes(kdf(data, 40), "big") % (N - 1) + 1


def _checked(secret: int) -> int:
    if not 0 < secret < N:
        raise ValueError("a master or ephemeral secret is in [1, n - 1]")
    return secret


def _key_scalar(master: int, identity: bytes, hid: int) -> int:
    """master / (H1 + master), or zero if there is no such number."""
    divisor = (h1(identity, hid) + _checked(master)) % N
    return master * pow(divisor, -1, N) % N if divisor else 0


def _towards(master_public: Point, identity: bytes, hid: int, scalar: int) -> Point:
    point = identity_point(master_public, identity, hid)
    if point is None:
        raise ValueError("this master key gives the identity no key")
    return G1.multiply(scalar, point)


def _coordinates(point: Point) -> bytes:
    return G1.encode_point(point)[1:]


def _mac(c2: bytes, secret: bytes) -> bytes:
    return hashes.digest("sm3", c2 + secret[-_MAC_KEY_BYTES:])
