"""An extended public key of BIP-32, from its text, and a path below it."""

import hashlib
import re
from functools import lru_cache

from ..reference import SECP256K1, bitcoin

_DIGITS = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_LENGTH = 111  # of the text of 78 bytes and a checksum of 4
# xpub and tpub; and of SLIP-132, ypub, zpub, upub and vpub, and those four with a capital.
_VERSIONS = {
    *("0488b21e", "043587cf", "049d7cb2", "04b24746", "044a5262", "045f1cf6"),
    *("0295b43f", "02aa7ed3", "024289ef", "02575483"),
}
_DEEPEST = 255  # BIP-32 writes the depth of a key in one byte


@lru_cache(maxsize=256)
def parent_of(xpub: str, path: str) -> bytes:
    """x||y||chain code of the key at the path."""
    key, chain_code, depth = _decoded(xpub)
    try:
        point = SECP256K1.decode_point(key)
    except ValueError:
        raise ValueError("xpub: its key is not a compressed point of secp256k1") from None
    indices = _indices(path)
    if depth and path[:1] in ("m", "M"):
        raise ValueError(
            f"path starts with the master key, but the xpub is {depth} steps below it: give only"
            " the steps after the xpub, as '0'"
        )
    if (depth_of_children := depth + len(indices) + 1) > _DEEPEST:
        raise ValueError(
            f"the children would be {depth_of_children} steps below the master key, and BIP-32"
            f" allows {_DEEPEST}"
        )
    for index in indices:
        point, chain_code = bitcoin.child(point, chain_code, index)
        if point is None:
            raise ValueError(f"path: BIP-32 has no key at the index {index}")
    return SECP256K1.encode_point(point)[1:] + chain_code


def _decoded(xpub: str) -> tuple[bytes, bytes, int]:
    """Its key, chain code and depth. No error repeats the text, which may be a private key."""
    if xpub[1:4] == "prv":
        raise ValueError("xpub: this is an extended private key: pass its public one")
    if len(xpub) != _LENGTH or not set(xpub) <= set(_DIGITS):
        raise ValueError(
            f"xpub: an extended key is {_LENGTH} characters of base58, and nothing else"
        )
    number = sum(_DIGITS.index(digit) * 58**place for place, digit in enumerate(reversed(xpub)))
    whole = number.to_bytes(82, "big")
    data, checksum = whole[:78], whole[78:]
    if hashlib.sha256(hashlib.sha256(data).digest()).digest()[:4] != checksum:
        raise ValueError("xpub: its checksum is wrong")
    if data[:4].hex() not in _VERSIONS:
        raise ValueError("xpub: its version is not that of an extended public key of Bitcoin")
    if data[4] == 0 and any(data[5:13]):
        raise ValueError("xpub: it is a master key, but has a parent or an index")
    return data[45:], data[13:45], data[4]


def _indices(path: str) -> list[int]:
    if path.count("/") > _DEEPEST:
        raise ValueError(f"path has more than the {_DEEPEST} steps that BIP-32 allows")
    steps = path.split("/") if path else []
    if steps[:1] in (["m"], ["M"]):
        del steps[0]
    if not all(re.fullmatch("[0-9]{1,10}['hH]?", each) for each in steps):
        raise ValueError("path must be indices between slashes, as '0' or '0/5'")
    if not all(each.isdigit() and int(each) < 2**31 for each in steps):
        raise ValueError(
            "path has a hardened step, which needs the private key. It starts at the xpub, so for"
            " an account's receiving addresses it is '0'"
        )
    return list(map(int, steps))
