"""Public keys of BIP-32 and BIP-341, and BIP-352's silent payments. None stands for failure."""

from . import hashes
from .curves import SECP256K1, Point

__all__ = ["child", "label_tweak", "shared_tweak", "taproot_key", "tweaked"]


def tweaked(point: Point, tweak: int) -> Point:
    """The point plus the tweak times the generator."""
    if tweak >= SECP256K1.n:
        return None
    return SECP256K1.add(point, SECP256K1.multiply(tweak, SECP256K1.generator))


def child(parent: Point, chain_code: bytes, index: int) -> tuple[Point, bytes]:
    """CKDpub, for an index below 2^31: the child, and its chain code."""
    both = hashes.hmac("sha512", chain_code, _serialized(parent, index))
    return tweaked(parent, int.from_bytes(both[:32], "big")), both[32:]


def taproot_key(internal: Point, merkle_root: bytes) -> Point:
    """For an internal key with an even y. The root is empty if there is no script."""
    x = SECP256K1.encode_point(internal, compressed=True)[1:]
    return tweaked(internal, _tagged("TapTweak", x + merkle_root))


def label_tweak(scan_key: int, label: int) -> int:
    data = scan_key.to_bytes(32, "big") + label.to_bytes(4, "big")
    return _tagged("BIP0352/Label", data) % SECP256K1.n


def shared_tweak(scan_key: int, point: Point, k: int) -> int | None:
    """t_k, from the point that an index serves for a transaction."""
    tweak = _tagged("BIP0352/SharedSecret", _serialized(SECP256K1.multiply(scan_key, point), k))
    return tweak if 0 < tweak < SECP256K1.n else None


def _serialized(point: Point, number: int) -> bytes:
    return SECP256K1.encode_point(point, compressed=True) + number.to_bytes(4, "big")


def _tagged(tag: str, data: bytes) -> int:
    return int.from_bytes(hashes.tagged(tag, data), "big")
