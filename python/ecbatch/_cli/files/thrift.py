"""Thrift's compact protocol, in which Parquet's footer and page headers are written.

pyarrow shows no page's header, and cannot add a column to a footer. The format is that of
doc/specs/thrift-compact-protocol.md in Apache Thrift.
"""

import io
from typing import Any, NamedTuple

TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT, UUID = range(1, 14)
# A boolean has a byte in a list. As a field of a struct, it is all in the field's type.
_WIDTHS = {TRUE: 1, FALSE: 1, BYTE: 1, DOUBLE: 8, UUID: 16}
_LONG_LIST = 15


class Typed(NamedTuple):
    """A field of a struct, or the items of a list, whose value is then a Python list."""

    type: int
    value: Any


Struct = dict[int, Typed]  # by field ID


def decoded(stream: io.BytesIO) -> Struct:
    struct: Struct = _read(stream, STRUCT)
    return struct


def encoded(value: Any, type: int = STRUCT) -> bytes:
    if type in _WIDTHS:
        return bytes(value)
    if type in (I16, I32, I64):
        return _varint(2 * value if value >= 0 else -2 * value - 1)
    if type == BINARY:
        return _varint(len(value)) + bytes(value)
    if type in (LIST, SET):
        count = len(value.value)
        start = bytes([min(count, _LONG_LIST) << 4 | value.type])
        items = b"".join(encoded(item, value.type) for item in value.value)
        return start + (_varint(count) if count >= _LONG_LIST else b"") + items
    parts, last = [], 0
    for id, field in sorted(value.items()):
        step = id - last if 0 < id - last < 16 else 0
        parts += [bytes([step << 4 | field.type]), b"" if step else encoded(id, I16)]
        parts.append(encoded(field.value, field.type))
        last = id
    return b"".join([*parts, b"\0"])


def _read(stream: io.BytesIO, type: int) -> Any:
    if type in _WIDTHS:
        return stream.read(_WIDTHS[type])
    if type in (I16, I32, I64):
        zigzag = _read_varint(stream)
        return zigzag >> 1 ^ -(zigzag & 1)
    if type == BINARY:
        return stream.read(_read_varint(stream))
    if type in (LIST, SET):
        count, item_type = divmod(stream.read(1)[0], 16)
        count = _read_varint(stream) if count == _LONG_LIST else count
        return Typed(item_type, [_read(stream, item_type) for _ in range(count)])
    if type != STRUCT:
        raise ValueError(f"the footer has a value of Thrift's type {type}, which Parquet has not")
    struct, id = {}, 0
    while start := stream.read(1)[0]:
        step, field_type = divmod(start, 16)
        id = id + step if step else _read(stream, I16)
        value = b"" if field_type in (TRUE, FALSE) else _read(stream, field_type)
        struct[id] = Typed(field_type, value)
    return struct


def _varint(number: int) -> bytes:
    digits = bytearray()
    while number >= 0x80:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*digits, number])


def _read_varint(stream: io.BytesIO) -> int:
    number = shift = 0
    while (digit := stream.read(1)[0]) >= 0x80:
        number, shift = number | (digit & 0x7F) << shift, shift + 7
    return number | digit << shift
