"""SHA-2 from hashlib, SM3 (GB/T 32905), which hashlib may lack, Keccak-256 and HMAC (RFC 2104)."""

import struct

from . import _keccak, _ripemd160

__all__ = ["digest", "hash160", "hmac", "tagged"]

_BLOCK_SIZES = {
    "sha224": 64,
    "sha256": 64,
    "sha384": 128,
    "sha512": 128,
    "sm3": 64,
    "keccak256": _keccak.RATE,
}
_WORD = 0xFFFFFFFF
_SM3_IV = "7380166f 4914b2b9 172442d7 da8a0600 a96f30bc 163138aa e38dee4d b0fb0e4e"


def digest(name: str, data: bytes) -> bytes:
    """Hash with sha224, sha256, sha384, sha512, sm3 or keccak256, or raise ValueError."""
    import hashlib  # loads OpenSSL, which `import ecbatch` should not wait for

    _check_name(name)
    own = {"sm3": _sm3, "keccak256": _keccak.digest}.get(name)
    return own(data) if own else hashlib.new(name, data).digest()


def hash160(data: bytes) -> bytes:
    """Bitcoin's RIPEMD-160 of SHA-256."""
    return _ripemd160.digest(digest("sha256", data))


def tagged(tag: str, data: bytes) -> bytes:
    """The tagged hash of BIP-340."""
    prefix = digest("sha256", tag.encode())
    return digest("sha256", prefix + prefix + data)


def hmac(name: str, key: bytes, data: bytes) -> bytes:
    """HMAC over one of the hashes that `digest` knows."""
    _check_name(name)
    if len(key) > _BLOCK_SIZES[name]:
        key = digest(name, key)
    key = key.ljust(_BLOCK_SIZES[name], b"\0")
    inner = digest(name, bytes(byte ^ 0x36 for byte in key) + data)
    return digest(name, bytes(byte ^ 0x5C for byte in key) + inner)


def _check_name(name: str) -> None:
    if name not in _BLOCK_SIZES:
        raise ValueError(f"unknown hash {name!r}: choose from {', '.join(_BLOCK_SIZES)}")


def _sm3(data: bytes) -> bytes:
    padded = bytes(data) + b"\x80" + bytes(-(len(data) + 9) % 64) + struct.pack(">Q", 8 * len(data))
    state = [int(word, 16) for word in _SM3_IV.split()]
    for start in range(0, len(padded), 64):
        state = _sm3_compress(state, padded[start : start + 64])
    return struct.pack(">8I", *state)


def _sm3_compress(state: list[int], block: bytes) -> list[int]:
    """Message expansion and the function CF, in the letters of GB/T 32905, 5.3."""
    w = list(struct.unpack(">16I", block))
    for j in range(16, 68):
        x = w[j - 16] ^ w[j - 9] ^ _rotate(w[j - 3], 15)
        w.append(x ^ _rotate(x, 15) ^ _rotate(x, 23) ^ _rotate(w[j - 13], 7) ^ w[j - 6])
    a, b, c, d, e, f, g, h = state
    for j in range(64):
        if j < 16:
            t, ff, gg = 0x79CC4519, a ^ b ^ c, e ^ f ^ g
        else:
            t, ff, gg = 0x7A879D8A, (a & b) | (a & c) | (b & c), (e & f) | (~e & g)
        ss1 = _rotate((_rotate(a, 12) + e + _rotate(t, j % 32)) & _WORD, 7)
        ss2 = ss1 ^ _rotate(a, 12)
        tt1 = (ff + d + ss2 + (w[j] ^ w[j + 4])) & _WORD
        tt2 = (gg + h + ss1 + w[j]) & _WORD
        a, b, c, d = tt1, a, _rotate(b, 9), c
        e, f, g, h = tt2 ^ _rotate(tt2, 9) ^ _rotate(tt2, 17), e, _rotate(f, 19), g
    return [old ^ new for old, new in zip(state, (a, b, c, d, e, f, g, h), strict=True)]


def _rotate(word: int, bits: int) -> int:
    return (word << bits | word >> (32 - bits)) & _WORD
