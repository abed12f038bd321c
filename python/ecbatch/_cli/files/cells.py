"""Cells to the bytes that they stand for, and back."""

import binascii
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._base.status import Cause, describe
from ..._data.conversions import from_base64, from_hex
from . import arrays
from .header import CONTEXT, MESSAGE, USER_ID, R, S, noun
from .source import CAUSE

_DECODERS = {"hex": (from_hex, Cause.NOT_HEX), "base64": (from_base64, Cause.NOT_BASE64)}
# The apostrophe keeps a spreadsheet from taking a cell for a number or a formula.
_PADDING = " \t\r\n\u00a0'"
# PostgreSQL writes \x before the hex of bytes, and doubles the backslash in COPY's text.
_HEX_PREFIX = r"^(?:\\{1,2}x|0[xX])"

# The column that tells which rows have no fault but a cell that could not be decoded. Such a cell
# is kept as it is, for `explain`.
UNREAD = "unread"


def decoded(table: pa.Table, encodings: Mapping[str, str | None]) -> dict[str, pa.Array]:
    """Bytes for each role, and the cause of each row that has none there."""
    columns, causes = {}, [arrays.single(table[CAUSE])]
    undecoded: list[pa.Array] = []
    for role in table.column_names[:-1]:
        cells = table[role]
        if cells.null_count:
            causes.append(arrays.where(cells.is_null().to_numpy(), f"the {noun(role)} is missing"))
        encoding = encodings.get(role)
        if encoding is None and cells.type == pa.large_string():
            encoding = "text" if role in (MESSAGE, USER_ID, CONTEXT) else "hex"
        if encoding is None or encoding in ("text", "pem"):
            columns[role] = arrays.single(cells).view(pa.large_binary())
            causes += _unless_utf8(columns[role], role) if encoding == "text" else []
            continue
        decode, cause = _DECODERS[encoding]
        rows, ok = decode(cells, errors="mask")
        if np.count_nonzero(~ok) > cells.null_count:
            trimmed = pc.ascii_trim(arrays.single(cells).view(pa.large_string()), _PADDING)
            rows, ok = decode(
                _digits(trimmed, role) if encoding == "hex" else trimmed, errors="mask"
            )
        columns[role] = pa.array(rows)
        if not ok.all():
            fault = arrays.where(~ok, describe(cause, noun(role)))
            (causes if role in (R, S) else undecoded).append(fault)
            kept = arrays.single(cells).view(pa.large_binary()).fill_null(b"")
            columns[role] = pc.if_else(ok, columns[role], kept)
    columns[CAUSE] = arrays.first_given(*causes, *undecoded)
    columns[UNREAD] = pc.and_(arrays.first_given(*causes).is_null(), columns[CAUSE].is_valid())
    return columns


def _digits(cells: pa.Array, role: str) -> pa.Array:
    """Hex after 0x. An integer gets the zero digit that its first byte may lack."""
    text = pc.replace_substring_regex(
        cells.view(pa.large_binary()), _HEX_PREFIX, "", max_replacements=1
    )
    if role not in (R, S):
        return arrays.joined(b"0x", text)
    is_odd = np.diff(arrays.offsets_of(text)) % 2
    return arrays.joined(pa.array([b"0x", b"0x0"]).take(is_odd), text)


def encoded(rows: pa.Array, encoding: str) -> pa.Array:
    """Large binary rows as hex or base64."""
    if encoding == "hex":
        offsets = arrays.offsets_of(rows)
        text = arrays.rows_at(binascii.hexlify(arrays.bytes_of(rows)), 2 * (offsets - offsets[0]))
        return text.view(pa.large_string())
    # Filled to a multiple of three bytes, all rows can be encoded as one.
    fill = -np.diff(arrays.offsets_of(rows)) % 3
    filled = arrays.joined(rows, pa.array([b"", b"\0", b"\0\0"]).take(fill))
    data = binascii.b2a_base64(arrays.bytes_of(filled), newline=False)
    digits, offsets = np.frombuffer(data, np.uint8).copy(), arrays.offsets_of(filled) // 3 * 4
    for count in 1, 2:
        digits[offsets[1:][fill >= count] - count] = ord("=")
    return arrays.rows_at(digits, offsets).view(pa.large_string())


def _unless_utf8(cells: pa.Array, role: str) -> list[pa.Array]:
    if arrays.is_utf8(cells):
        return []
    return [arrays.where(~arrays.matching(cells, arrays.UTF8), f"the {noun(role)} is not UTF-8")]
