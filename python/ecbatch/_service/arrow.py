"""Reading an Arrow IPC stream that a stranger wrote, in memory bounded by its size.

pyarrow checks a stream's structure, but would expand what compression, dictionaries, views or
shared FlatBuffers tables let a few bytes stand for. So the metadata is looked at first, by the
layout in Arrow's format/Message.fbs and format/Schema.fbs.
"""

import struct
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from . import limits
from .replies import Refusal

_CONTINUATION = 0xFFFFFFFF
_V5 = 4  # In earlier versions, compression was named elsewhere.
_SCHEMA, _RECORD_BATCH = 1, 3
_MOST_ENTRIES = 8  # of the columns, and of each list of keys and values
# Null, Int, Binary, Utf8, FixedSizeBinary, LargeBinary and LargeUtf8.
_TYPES = (1, 2, 4, 5, 15, 19, 20)
_PLAIN = "a column must be of binary, string or integer type, and no view, list or dictionary"


def read_table(body: bytes) -> Any:
    try:
        _check_messages(memoryview(body))
        table = pa.ipc.open_stream(body).read_all()
        if len(set(table.column_names)) < table.num_columns:
            raise Refusal(400, "two columns have the same name")
        table.validate(full=True)
    except (struct.error, pa.ArrowException, OSError, UnicodeError):
        raise Refusal(400, "the body is not a valid Arrow IPC stream") from None
    return table


def write_table(table: Any) -> memoryview:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return memoryview(sink.getvalue()).cast("B")


class _Table:
    """A FlatBuffers table. An offset that leads out of the buffer raises struct.error."""

    def __init__(self, buffer: memoryview, pointer: int) -> None:
        self._buffer = buffer
        self._start = pointer + self._at("I", pointer)
        self._vtable = self._start - self._at("i", self._start)

    def number(self, field: int, code: str) -> int:
        return self._at(code, place) if (place := self._place(field)) else 0

    def has(self, field: int) -> bool:
        return self._place(field) != 0

    def text(self, field: int) -> bytes:
        if not (place := self._place(field)):
            return b""
        start = place + self._at("I", place)
        return bytes(self._buffer[start + 4 : start + 4 + self._at("I", start)])

    def table(self, field: int) -> "_Table":
        if not (place := self._place(field)):
            raise struct.error
        return _Table(self._buffer, place)

    def tables(self, field: int) -> list["_Table"]:
        if not (place := self._place(field)):
            return []
        vector = place + self._at("I", place)
        if (count := self._at("I", vector)) > _MOST_ENTRIES:
            raise Refusal(400, f"a stream has at most {_MOST_ENTRIES} columns, and metadata keys")
        return [_Table(self._buffer, vector + 4 * (1 + each)) for each in range(count)]

    def _place(self, field: int) -> int:
        entry = 4 + 2 * field
        offset = self._at("H", self._vtable + entry) if entry < self._at("H", self._vtable) else 0
        return offset and self._start + offset

    def _at(self, code: str, place: int) -> int:
        if place < 0:  # which would count from the end
            raise struct.error
        return int(struct.unpack_from("<" + code, self._buffer, place)[0])


def _check_messages(stream: memoryview) -> None:
    rows = 0
    for number, message in enumerate(_messages(stream)):
        if number > limits.ARROW_BATCHES:
            raise Refusal(413, f"a stream has at most {limits.ARROW_BATCHES:,} record batches")
        if message.number(0, "h") != _V5:
            raise Refusal(400, "the stream must have the metadata version V5")
        if message.number(1, "B") != (_RECORD_BATCH if number else _SCHEMA):
            raise Refusal(400, "a stream must have a schema, and then only record batches")
        message.tables(4)  # custom_metadata
        header = message.table(2)
        if not number:
            _check_schema(header)
            continue
        if header.has(3):
            raise Refusal(400, "a record batch must not be compressed")
        if (rows := rows + header.number(0, "Q")) > limits.ARROW_ROWS:
            raise Refusal(413, f"a stream has at most {limits.ARROW_ROWS:,} rows")


def _check_schema(schema: _Table) -> None:
    schema.tables(2)  # custom_metadata
    for field in schema.tables(1):
        is_extension = any(each.text(0).startswith(b"ARROW:") for each in field.tables(6))
        is_nested = field.has(4) or field.tables(5)  # dictionary, children
        if is_extension or is_nested or field.number(2, "B") not in _TYPES:
            raise Refusal(400, _PLAIN)


def _messages(stream: memoryview) -> Iterator[_Table]:
    """The stream must end with its marker, so that one which was cut short is not taken whole."""
    while True:
        continuation, size = struct.unpack_from("<II", stream)
        if continuation != _CONTINUATION or size % 8 or (size == 0 and len(stream) > 8):
            raise struct.error
        if size == 0:
            return
        if size > limits.ARROW_METADATA_BYTES:
            most = limits.ARROW_METADATA_BYTES
            raise Refusal(413, f"a message's metadata has at most {most:,} bytes")
        message = _Table(stream[8 : 8 + size], 0)
        yield message
        if (body_size := message.number(3, "Q")) % 8:
            raise struct.error
        stream = stream[8 + size + body_size :]
