"""Decrypting RC2 (RFC 2268) in CBC mode.

Key files use it with keys of 40 and 64 bits, and `cryptography` takes only those of 128.
"""

import struct

_PITABLE = bytes.fromhex(
    "d978f9c419ddb5ed28e9fd794aa0d89dc67e37832b76538e624c6488448bfba2"
    "179a59f587b34f1361456d8d09817d32bd8f40eb86b77b0bf09521225c6b4e82"
    "54d66593ce60b21c7356c014a78cf1dc1275ca1f3bbee4d1423dd430a33cb626"
    "6fbf0eda4669075727f21d9bbc944303f811c7f690ef3ee706c3d52fc8661ed7"
    "08e8eade8052eef784aa72ac354d6a2a961ad2715a1549744b9fd05e0418a4ec"
    "c2e0416e0f51cbcc2491af50a1f47039997c3a8523b8b47afc02365b25559731"
    "2d5dfa98e38a92ae05df2910676cbac9d300e6cfe19ea82c6316013f58e289a9"
    "0d38341bab33ffb0bb480c5fb9b1cd2ec5f3db47e5a59c770aa62068fe7fc1ad"
)


def decrypt(key: bytes, iv: bytes, data: bytes) -> bytes:
    """The effective length of the key is its real one. The padding is left on."""
    words, plain = _expanded(key), bytearray()
    for block, previous in zip(
        *(struct.iter_unpack("<4H", x) for x in (data, iv + data[:-8])), strict=True
    ):
        r = list(block)
        for turn in reversed(range(16)):
            for i, shift in (3, 5), (2, 3), (1, 2), (0, 1):
                mixed = words[4 * turn + i] + (r[i - 1] & r[i - 2]) + (~r[i - 1] & r[i - 3])
                r[i] = ((r[i] >> shift | r[i] << 16 - shift) - mixed) & 0xFFFF
            if turn in (5, 11):
                for i in 3, 2, 1, 0:
                    r[i] = (r[i] - words[r[i - 1] & 63]) & 0xFFFF
        plain += struct.pack("<4H", *(a ^ b for a, b in zip(r, previous, strict=True)))
    return bytes(plain)


def _expanded(key: bytes) -> tuple[int, ...]:
    size, buffer = len(key), bytearray(key)
    while len(buffer) < 128:
        buffer.append(_PITABLE[(buffer[-1] + buffer[-size]) & 0xFF])
    buffer[-size] = _PITABLE[buffer[-size]]
    for i in reversed(range(128 - size)):
        buffer[i] = _PITABLE[buffer[i + 1] ^ buffer[i + size]]
    return struct.unpack("<64H", buffer)
