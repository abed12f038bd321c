"""RIPEMD-160 (Dobbertin, Bosselaers and Preneel, 1996), which hashlib may lack."""

import struct

_WORD = 0xFFFFFFFF
_RHO = 7, 4, 13, 1, 10, 6, 15, 3, 12, 0, 9, 5, 2, 14, 11, 8
# By round, and by the word that a step reads.
_SHIFTS = (
    (11, 14, 15, 12, 5, 8, 7, 9, 11, 13, 14, 15, 6, 7, 9, 8),
    (12, 13, 11, 15, 6, 9, 9, 7, 12, 15, 11, 13, 7, 8, 7, 7),
    (13, 15, 14, 11, 7, 7, 6, 8, 13, 14, 13, 12, 5, 5, 6, 9),
    (14, 11, 12, 14, 8, 6, 5, 5, 15, 12, 15, 14, 9, 9, 8, 6),
    (15, 12, 13, 13, 9, 5, 8, 6, 14, 11, 12, 11, 8, 6, 5, 5),
)
_LEFT = 0, 0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC, 0xA953FD4E
_RIGHT = 0x50A28BE6, 0x5C4DD124, 0x6D703EF3, 0x7A6D76E9, 0


def digest(data: bytes) -> bytes:
    padded = bytes(data) + b"\x80" + bytes(-(len(data) + 9) % 64) + struct.pack("<Q", 8 * len(data))
    state = [0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0]
    for block in struct.iter_unpack("<16I", padded):
        left, right = (_line(state, block, is_right) for is_right in (False, True))
        state = [
            (state[(i + 1) % 5] + left[(i + 2) % 5] + right[(i + 3) % 5]) & _WORD for i in range(5)
        ]
    return struct.pack("<5I", *state)


def _line(state: list[int], block: tuple[int, ...], is_right: bool) -> list[int]:
    a, b, c, d, e = state
    order = [(9 * i + 5) % 16 if is_right else i for i in range(16)]
    for number, constant in enumerate(_RIGHT if is_right else _LEFT):
        for word in order:
            mixed = b ^ c ^ d, (b & c) | (~b & d), (b | ~c) ^ d, (b & d) | (c & ~d), b ^ (c | ~d)
            total = a + mixed[4 - number if is_right else number] + block[word] + constant
            rotated = _rotate(total & _WORD, _SHIFTS[number][word])
            a, b, c, d, e = e, (rotated + e) & _WORD, b, _rotate(c, 10), d
        order = [_RHO[word] for word in order]
    return [a, b, c, d, e]


def _rotate(word: int, bits: int) -> int:
    return (word << bits | word >> (32 - bits)) & _WORD
