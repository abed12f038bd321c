"""One Parquet file from tables that were encoded apart.

pyarrow's writer encodes on one thread, which is slower than a GPU verifies. Field IDs are those of
parquet.thrift in Apache's parquet-format.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from . import thrift
from .source import Write
from .thrift import I64, Struct, Typed

_MAGIC = b"PAR1"
_FILE_ROWS, _ROW_GROUPS = 3, 4  # of FileMetaData
_COLUMNS, _ROWS, _ORDINAL = 1, 3, 7  # of RowGroup
_METADATA = 3  # of ColumnChunk
# The fields of RowGroup, ColumnChunk and ColumnMetaData that are places in the file.
_GROUP_OFFSETS, _CHUNK_OFFSETS, _PAGE_OFFSETS = (5,), (2,), (9, 11)


def encoded(table: pa.Table, **options: object) -> bytes:
    """A whole file, in which only the footer names places."""
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, write_page_checksum=True, write_page_index=False, **options)
    return bytes(sink.getvalue())


@contextmanager
def joining(out: BinaryIO) -> Iterator[Write]:
    """Takes at least one result of `encoded`. All have the same schema."""
    footer: Struct = {}
    groups: list[Struct] = []

    def write(file: bytes) -> None:
        end = len(file) - 8 - int.from_bytes(file[-8:-4], "little")
        footer.update(thrift.decoded(io.BytesIO(file[end:])))
        for group in footer[_ROW_GROUPS].value.value:
            _move(group, out.tell() - len(_MAGIC))
            groups.append(group)
        out.write(file[len(_MAGIC) : end])

    out.write(_MAGIC)
    yield write
    footer[_ROW_GROUPS].value.value[:] = groups
    footer[_FILE_ROWS] = Typed(I64, sum(group[_ROWS].value for group in groups))
    data = thrift.encoded(footer)
    out.write(data + len(data).to_bytes(4, "little") + _MAGIC)


def _move(group: Struct, distance: int) -> None:
    group.pop(_ORDINAL, None)  # Only encryption needs it.
    places: list[tuple[Struct, tuple[int, ...]]] = [(group, _GROUP_OFFSETS)]
    for chunk in group[_COLUMNS].value.value:
        places += [(chunk, _CHUNK_OFFSETS), (chunk[_METADATA].value, _PAGE_OFFSETS)]
    for struct, ids in places:
        for id in struct.keys() & ids:
            if struct[id].value:  # Zero stands for no place.
                struct[id] = Typed(I64, struct[id].value + distance)
