"""CSV in which no quote has a meaning, so that every separator ends a cell.

Finding the separators takes a quarter of the time of matching each line and then parsing it.
"""

import numpy as np
import pyarrow as pa

from . import arrays
from .arrays import Mask


def has_quotes(lines: pa.Array) -> bool:
    return bool((np.frombuffer(arrays.bytes_of(lines), np.uint8) == ord('"')).any())


class Lines:
    """Whole lines, each with its end."""

    def __init__(self, lines: pa.Array, separator: str, width: int) -> None:
        self._data, self._width = arrays.bytes_of(lines), width
        self._values = np.frombuffer(self._data, np.uint8)
        self._starts = arrays.offsets_of(lines) - arrays.offsets_of(lines)[0]
        self._marks = np.flatnonzero(self._values == ord(separator))
        self._first_marks = np.searchsorted(self._marks, self._starts)
        self.have_width: Mask = np.diff(self._first_marks) == width - 1

    def cells(self, wanted: Mask, positions: list[int]) -> list[pa.Array]:
        """These columns of the wanted lines, which have the width and are not empty."""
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
