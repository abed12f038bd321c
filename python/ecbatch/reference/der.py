"""A signature in DER: SEQUENCE { r INTEGER, s INTEGER } (SEC 1, C.5; X.690)."""

from . import _integers

__all__ = ["decode_signature", "encode_signature"]

_INTEGER = 0x02
_SEQUENCE = 0x30


def encode_signature(r: int, s: int) -> bytes:
    """The only DER encoding of (r, s). Raises ValueError if either is negative."""
    if r < 0 or s < 0:
        raise ValueError("r and s cannot be negative")
    return _element(_SEQUENCE, _integer(r) + _integer(s))


def decode_signature(data: bytes) -> tuple[int, int]:
    """(r, s) of any size. Raises ValueError unless the data is strict DER and both are >= 0."""
    body, _ = _split(data)
    first, rest = _split(body)
    second, _ = _split(rest)
    r, s = int.from_bytes(first, "big"), int.from_bytes(second, "big")
    # A value has one DER encoding, so this checks every tag, length, sign and trailing byte.
    if encode_signature(r, s) != data:
        raise ValueError("not a signature in strict DER")
    return r, s


def _integer(value: int) -> bytes:
    # The top bit is the sign, so it must stay clear.
    return _element(_INTEGER, value.to_bytes(value.bit_length() // 8 + 1, "big"))


def _element(tag: int, content: bytes) -> bytes:
    if len(content) < 0x80:
        return bytes([tag, len(content)]) + content
    size = _integers.byte_length(len(content))
    return bytes([tag, 0x80 + size]) + len(content).to_bytes(size, "big") + content


def _split(data: bytes) -> tuple[bytes, bytes]:
    """The content of the first element, and what follows it; lenient about its form."""
    if len(data) < 2:
        raise ValueError("not a signature in strict DER")
    start, length = 2, data[1]
    if length >= 0x80:
        start += length - 0x80
        length = int.from_bytes(data[2:start], "big")
    return data[start : start + length], data[start + length :]
