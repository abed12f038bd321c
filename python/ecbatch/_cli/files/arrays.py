"""Steps between Arrow, NumPy and bytes that pyarrow has no single call for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

# RFC 3629, section 4.
UTF8 = (
    r"(?:[\x00-\x7f]|(?:[\xc2-\xdf]|\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f]"
    r"|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf])[\x80-\xbf])*"
)


def rows_at(data: Any, offsets: NDArray[np.integer[Any]]) -> pa.Array:
    """Large binary rows that share a buffer's memory."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int64, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def offsets_of(rows: pa.Array) -> NDArray[np.int64]:
    """Of large binary or large string rows."""
    return np.frombuffer(rows.buffers()[1], np.int64, len(rows) + 1, 8 * rows.offset)


def bytes_of(rows: pa.Array) -> pa.Buffer:
    """Large binary or large string rows, end to end."""
    offsets = offsets_of(rows)
    return rows.buffers()[2][int(offsets[0]) : int(offsets[-1])]


def as_one_row(rows: pa.Array) -> pa.Array:
    """Large binary rows, end to end."""
    data = bytes_of(rows)
    return rows_at(data, np.array([0, len(data)]))


def joined(*parts: pa.Array | bytes) -> pa.Array:
    """Row by row, as large binary."""
    typed = [
        pa.scalar(part, pa.large_binary())
        if isinstance(part, bytes)
        else part.cast(pa.large_binary())
        for part in (*parts, b"")
    ]
    return pc.binary_join_element_wise(*typed)


def matching(rows: pa.Array, pattern: str) -> Mask:
    """Whether a whole row matches, with each byte for a character. RE2 takes linear time."""
    matches = pc.match_substring_regex(rows.cast(pa.large_binary()), f"^(?:{pattern})$")
    return np.asarray(matches.fill_null(False).to_numpy(zero_copy_only=False))


def is_utf8(rows: pa.Array) -> bool:
    """Of large binary rows."""
    try:
        rows.view(pa.large_string()).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def where(mask: Mask, text: str) -> pa.Array:
    """The text in those rows, and null in the others."""
    return looked_up(mask.view(np.uint8), ["", text])


def looked_up(codes: NDArray[np.integer[Any]], texts: Sequence[str]) -> pa.Array:
    """Each code's text, and null for 0."""
    if not codes.any():
        return pa.nulls(len(codes), pa.string())
    return pa.array(texts, pa.string()).take(pa.array(codes, mask=codes == 0))


def first_given(*columns: pa.Array) -> pa.Array:
    """In each row, the first value that is not null."""
    given = [column for column in columns if column.null_count < len(column)] or [columns[0]]
    return given[0] if len(given) == 1 else pc.coalesce(*given)


def chosen(rows: pa.Array, mask: Mask) -> pa.Array:
    return rows if mask.all() else rows.filter(pa.array(mask))


def spread(values: pa.Array, mask: Mask) -> pa.Array:
    """The values in the rows of the mask, and null in the others."""
    return values if mask.all() else values.take(pa.array(np.cumsum(mask) - 1, mask=~mask))


def single(column: pa.ChunkedArray) -> pa.Array:
    """The column as one array, without the copy that `combine_chunks` always makes."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
