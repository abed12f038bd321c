"""How many rows of Parquet to decode at once.

A footer has only the size of a column's pages. Its values are far larger if they repeat, because a
dictionary or a shared prefix then stores them once, and the long ones may all be in one place.
"""

import io
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from . import source, thrift

# What the rows may take in a column if each has its longest value.
_MOST_BYTES = 1 << 26
# A page's header is short, unless its statistics quote long values. pyarrow reads up to 16 MiB.
_HEADER_BYTES = 1 << 10, 1 << 16, 1 << 24

# From parquet.thrift in Apache's parquet-format.
_SIZE, _STORED_SIZE, _DATA_PAGE, _DATA_PAGE_V2 = 2, 3, 5, 8  # of PageHeader
_VALUES = 1  # of both kinds of data page


def rows_at_once(
    file: pa.NativeFile, metadata: pq.FileMetaData, group: int, columns: list[int]
) -> int:
    """For these columns of a row group, which hold strings or bytes and are not nested."""
    chunks = [metadata.row_group(group).column(column) for column in columns]
    rows = max(metadata.row_group(group).num_rows, 1)
    average = sum(chunk.total_uncompressed_size for chunk in chunks) // rows
    widest = max(_most_bytes_a_row(file, metadata, group, column) for column in columns)
    most = min(source.PIECE_BYTES // (average + 1), _MOST_BYTES // (widest + 1), source.PIECE_ROWS)
    return max(int(most), 1)


def _most_bytes_a_row(
    file: pa.NativeFile, metadata: pq.FileMetaData, group: int, column: int
) -> int:
    """Over any run of rows, apart from a page at each of its ends."""
    chunk = metadata.row_group(group).column(column)
    size: int = chunk.total_uncompressed_size
    if chunk.physical_type == "FIXED_LEN_BYTE_ARRAY":
        return int(metadata.schema.column(column).length)
    if size * chunk.num_values <= _MOST_BYTES:
        return size
    if "DELTA_BYTE_ARRAY" in chunk.encodings:
        # Each value may repeat the one before, so it is only known to be shorter than its page.
        return _largest_page(file, chunk)
    most = 0
    if size > _MOST_BYTES:
        most = max((size // values for size, values in _pages(file, chunk) if values), default=0)
    if {"PLAIN_DICTIONARY", "RLE_DICTIONARY"}.isdisjoint(chunk.encodings):
        return most
    # One row that is read in this way comes with the whole dictionary.
    reader = pq.ParquetFile(
        file, metadata=metadata, read_dictionary=[column], buffer_size=1 << 16, pre_buffer=False
    )
    first = next(reader.iter_batches(1, [group], [chunk.path_in_schema], use_threads=False))[0]
    if not isinstance(first, pa.DictionaryArray) or not len(first.dictionary):
        return _largest_page(file, chunk)
    return max(most, int(pc.max(pc.binary_length(first.dictionary)).as_py()))


def _largest_page(file: pa.NativeFile, chunk: pq.ColumnChunkMetaData) -> int:
    return max((size for size, _ in _pages(file, chunk)), default=0)


def _pages(file: pa.NativeFile, chunk: pq.ColumnChunkMetaData) -> Iterator[tuple[int, int]]:
    """The size of each when decompressed, and how many rows it has. A dictionary has none."""
    offset = chunk.dictionary_page_offset or chunk.data_page_offset
    end = offset + chunk.total_compressed_size
    while offset < end:
        size, values, stored_size = _page_at(file, offset)
        yield size, values
        offset += stored_size


def _page_at(file: pa.NativeFile, offset: int) -> tuple[int, int, int]:
    for length in _HEADER_BYTES:
        stream = io.BytesIO(file.read_at(length, offset))
        with suppress(LookupError, TypeError, ValueError, OverflowError, RecursionError):
            header = thrift.decoded(stream)
            data = header.get(_DATA_PAGE) or header.get(_DATA_PAGE_V2)
            values = data.value[_VALUES].value if data else 0
            if min(header[_SIZE].value, header[_STORED_SIZE].value, values) >= 0:
                return header[_SIZE].value, values, stream.tell() + header[_STORED_SIZE].value
    raise ValueError(f"the header of the page at byte {offset} is damaged")
