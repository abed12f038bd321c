"""The key stream of SM2 and SM9 (GB/T 32918.4, 5.4.3)."""

from . import hashes


def kdf(secret: bytes, length: int) -> bytes:
    """So many bytes of SM3(secret || 1), SM3(secret || 2) and so on."""
    counters = range(1, 1 + (length + 31) // 32)
    return b"".join(hashes.digest("sm3", secret + i.to_bytes(4, "big")) for i in counters)[:length]


def masked(data: bytes, stream: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(data, stream, strict=False))
