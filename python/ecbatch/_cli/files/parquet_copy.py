"""A Parquet file with one more column.

The file's own pages are copied as bytes and keep their offsets, since a trip through Arrow's types
changes some values, such as INT96 timestamps. The new column's pages and a new footer follow them.
Field IDs and enumerations are those of parquet.thrift in Apache's parquet-format.
"""

import base64
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from . import thrift
from .source import Write
from .thrift import BINARY, I32, I64, LIST, STRUCT, Struct, Typed

_MAGIC = b"PAR1"
_COPIED_BYTES = 1 << 23

_SCHEMA, _ROW_GROUPS, _KEY_VALUES, _COLUMN_ORDERS, _ENCRYPTION = 2, 4, 5, 7, 8  # of FileMetaData
_COLUMNS, _BYTE_SIZE, _ROWS, _COMPRESSED_SIZE = 1, 2, 3, 6  # of RowGroup
_CHILDREN = 5  # of SchemaElement
_KEY, _VALUE = 1, 2  # of KeyValue
_BYTE_ARRAY, _OPTIONAL, _UTF8, _PLAIN, _RLE, _UNCOMPRESSED = 6, 1, 0, 0, 3, 0


@dataclass
class _Chunk:
    """The new column's part of a row group."""

    group: Struct
    rows_left: int
    size: int = 0


@contextmanager
def adding(field: pa.Field, file: pa.NativeFile, out: BinaryIO) -> Iterator[Write]:
    """Takes the new column's values, in order. pyarrow must have accepted the file's footer."""
    footer_size = int.from_bytes(file.read_at(4, file.size() - 8), "little")
    end = file.size() - 8 - footer_size
    footer = thrift.decoded(io.BytesIO(file.read_at(footer_size, end)))
    if _ENCRYPTION in footer:
        raise ValueError("a Parquet file with encrypted columns cannot be signed")
    _declare(field, footer)
    for start in range(0, end, _COPIED_BYTES):
        out.write(file.read_at(min(_COPIED_BYTES, end - start), start))

    groups = _items(footer, _ROW_GROUPS)
    groups[:] = [group for group in groups if group[_ROWS].value]
    unfinished = [_Chunk(group, group[_ROWS].value) for group in reversed(groups)]

    def write(values: pa.Array) -> None:
        while len(values) and unfinished:
            chunk = unfinished[-1]
            part, values = values[: chunk.rows_left], values[chunk.rows_left :]
            chunk.size += out.write(_pages(field, part))
            chunk.rows_left -= len(part)
            if not chunk.rows_left:
                _add_chunk(field, unfinished.pop(), out.tell() - chunk.size)

    yield write
    if unfinished:
        raise ValueError("the file has other numbers of rows than its footer says")
    data = thrift.encoded(footer)
    out.write(data + len(data).to_bytes(4, "little") + _MAGIC)


def _items(struct: Struct, id: int) -> list[Struct]:
    return struct[id].value.value if id in struct else []


def _pages(field: pa.Field, values: pa.Array) -> pa.Buffer:
    """Without a dictionary, the pages of several calls make one column chunk."""
    sink = pa.BufferOutputStream()
    pq.write_table(
        pa.table([values], schema=pa.schema([field])),
        sink,
        row_group_size=len(values),
        use_dictionary=False,
        compression="none",
        write_statistics=False,
        data_page_version="1.0",
        write_page_checksum=True,
    )
    data = sink.getvalue()
    chunk = pq.read_metadata(pa.BufferReader(data)).row_group(0).column(0)
    return data.slice(chunk.data_page_offset, chunk.total_compressed_size)


def _add_chunk(field: pa.Field, chunk: _Chunk, offset: int) -> None:
    group = chunk.group
    metadata = {
        1: Typed(I32, _BYTE_ARRAY),  # type
        2: Typed(LIST, Typed(I32, [_PLAIN, _RLE])),  # encodings
        3: Typed(LIST, Typed(BINARY, [field.name.encode()])),  # path_in_schema
        4: Typed(I32, _UNCOMPRESSED),  # codec
        5: group[_ROWS],  # num_values
        6: Typed(I64, chunk.size),  # total_uncompressed_size
        7: Typed(I64, chunk.size),  # total_compressed_size
        9: Typed(I64, offset),  # data_page_offset
    }
    _items(group, _COLUMNS).append({2: Typed(I64, 0), 3: Typed(STRUCT, metadata)})
    for size in group.keys() & {_BYTE_SIZE, _COMPRESSED_SIZE}:
        group[size] = Typed(I64, group[size].value + chunk.size)


def _declare(field: pa.Field, footer: Struct) -> None:
    """Adds the column to Parquet's schema, and to those that Arrow and Spark read in its place."""
    is_text = field.type == pa.large_string()
    first_choice = {1: Typed(STRUCT, {})}  # STRING of LogicalType, and TYPE_ORDER of ColumnOrder
    element = {
        1: Typed(I32, _BYTE_ARRAY),  # type
        3: Typed(I32, _OPTIONAL),  # repetition_type
        4: Typed(BINARY, field.name.encode()),  # name
    }
    if is_text:
        element |= {6: Typed(I32, _UTF8), 10: Typed(STRUCT, first_choice)}
    schema = _items(footer, _SCHEMA)
    schema[0][_CHILDREN] = Typed(I32, schema[0][_CHILDREN].value + 1)
    schema.append(element)
    if orders := _items(footer, _COLUMN_ORDERS):
        orders.append(first_choice)

    for pair in _items(footer, _KEY_VALUES):
        if pair[_KEY].value == b"ARROW:schema":
            stored = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(pair[_VALUE].value)))
            pair[_VALUE] = Typed(BINARY, base64.b64encode(stored.append(field).serialize()))
        elif pair[_KEY].value == b"org.apache.spark.sql.parquet.row.metadata":
            stored, type = json.loads(pair[_VALUE].value), "string" if is_text else "binary"
            added = {"name": field.name, "type": type, "nullable": True, "metadata": {}}
            stored["fields"] = [*stored.get("fields", []), added]
            pair[_VALUE] = Typed(BINARY, json.dumps(stored, separators=(",", ":")).encode())
