"""CSV in which no quote has a meaning, so that every separator ends a cell.

Finding the separators takes a fraction of the time of matching each line and then parsing it.
"""

import numpy as np
import pyarrow as pa

from ... import _native
from . import arrays
from .arrays import Mask


class Lines:
    """Whole lines, each with its end. If `has_quotes`, nothing else here applies to them."""

    def __init__(self, lines: pa.Array, separator: str, quote: str, width: int) -> None:
        """`quote` is empty if quotes are part of the text."""
        self._data, self._width, mark = arrays.bytes_of(lines), width, ord(separator)
        self._values = values = np.frombuffer(self._data, np.uint8)
        self._starts = arrays.offsets_of(lines) - arrays.offsets_of(lines)[0]
        self._marks = _native.places_of(values, mark, ord(quote or separator))
        self._first_marks = np.searchsorted(self._marks, self._starts)
        self.has_quotes = bool((values[self._marks] != mark).any())
        self.have_width: Mask = np.diff(self._first_marks) == width - 1
        first_bytes = values[self._starts[:-1]]
        self.may_be_blank: Mask = (first_bytes <= ord(" ")) | (first_bytes == mark)

    def cells(self, wanted: Mask, positions: list[int]) -> list[pa.Array]:
        """These columns of the wanted lines, which have the width and are not blank."""
        rows = np.flatnonzero(wanted)
        first_marks, last = self._first_marks[rows], self._starts[rows + 1] - 1
        # A CR before a line's last byte is that of a CRLF.
        line_ends = last - (self._values[last - 1] == ord("\r"))
        every_other = pa.array(np.arange(0, 2 * len(rows), 2))

        def column(position: int) -> pa.Array:
            # Each cell is followed by a row that has all up to the next.
            offsets = np.full(2 * len(rows) + 1, len(self._data))
            is_first, is_last = position == 0, position == self._width - 1
            marks = first_marks + position
            offsets[:-1:2] = self._starts[rows] if is_first else self._marks[marks - 1] + 1
            offsets[1::2] = line_ends if is_last else self._marks[marks]
            return arrays.rows_at(self._data, offsets).take(every_other).view(pa.large_string())

        return list(map(column, positions))
