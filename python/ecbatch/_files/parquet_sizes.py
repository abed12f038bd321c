"""How many rows of Parquet to decode at once.

A footer has the size of a column's pages. Its values are far larger if they repeat, because a
dictionary, a shared prefix or compression then stores them once.
"""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from . import source

# What the rows may take if each has the longest values.
_MOST_BYTES = 1 << 25
# Stands in for the longest value where that is not known. Writers end a page at this size.
_PAGE_BYTES = 1 << 20
# Pages that are compressed by more than this hold repeats.
_USUAL_RATIO = 16


def rows_at_once(
    file: pa.NativeFile, metadata: pq.FileMetaData, group: int, columns: list[int]
) -> int:
    """For these columns of a row group, which hold strings or bytes and are not nested."""
    chunks = [metadata.row_group(group).column(column) for column in columns]
    rows = max(metadata.row_group(group).num_rows, 1)
    average = sum(chunk.total_uncompressed_size for chunk in chunks) // rows
    longest = sum(_longest_repeat(file, metadata, group, column) for column in columns)
    most = min(source.PIECE_BYTES // (average + 1), _MOST_BYTES // (longest + 1), source.PIECE_ROWS)
    return max(int(most), 1)


def _longest_repeat(file: pa.NativeFile, metadata: pq.FileMetaData, group: int, column: int) -> int:
    chunk = metadata.row_group(group).column(column)
    size: int = chunk.total_uncompressed_size
    if chunk.physical_type == "FIXED_LEN_BYTE_ARRAY":
        return int(metadata.schema.column(column).length)
    if size * chunk.num_values <= _MOST_BYTES:
        return size
    unknown = min(size, _PAGE_BYTES)
    if "DELTA_BYTE_ARRAY" in chunk.encodings:
        return unknown
    is_packed = size > max(_MOST_BYTES, _USUAL_RATIO * chunk.total_compressed_size)
    longest = unknown if is_packed else 0
    if {"PLAIN_DICTIONARY", "RLE_DICTIONARY"}.isdisjoint(chunk.encodings):
        return longest
    # One row that is read in this way comes with the whole dictionary.
    reader = pq.ParquetFile(
        file, metadata=metadata, read_dictionary=[column], buffer_size=1 << 16, pre_buffer=False
    )
    values = next(reader.iter_batches(1, [group], [chunk.path_in_schema], use_threads=False))[0]
    if not isinstance(values, pa.DictionaryArray) or not len(values.dictionary):
        return unknown
    return max(longest, int(pc.max(pc.binary_length(values.dictionary)).as_py()))
