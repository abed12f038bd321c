"""Where the rows of CSV begin and end, and which are damaged.

pyarrow's reader splits a sound row into cells. It cannot be left to find the rows: it lets an
unclosed quote swallow those that follow, and does not say where the ones that it skips were.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from ... import _native
from . import arrays, text
from .arrays import Mask

_END = r"(?:\r\n|[\r\n])"
_OPEN_QUOTE = r'"(?:[^"]|"")*'
_NOTHING = r"[^\x00-\xff]"
_NOT_UTF8 = b"\xff"
_AS_TEXT = "--quoting none if quotes are part of the text"


class Records(NamedTuple):
    """Blank lines, sound rows and damaged ones. With `rest`, they make up the text."""

    texts: pa.Array
    is_row: Mask  # false for a blank line
    is_sound: Mask
    rest: bytes  # from the start of a row that is still inside quotes where the text ends


class Grammar:
    """RFC 4180, but with any separator and line end, and quotes allowed inside unquoted cells.

    A sound row has exactly `width` cells, and only a sound row may span lines.
    """

    def __init__(self, separator: str, width: int, quoting: str | None) -> None:
        """`separator` is a character, which a space may follow. `quoting` is that of the flag."""
        self.separator, self.width, self._quoting = separator, width, quoting
        self._mark = mark = rf"\x{ord(separator[0]):02x}"
        self._is_spaced = len(separator) > 1
        opened, quote = (_NOTHING, "") if quoting == "none" else (_OPEN_QUOTE, '"')
        self._quote = quote
        plain = rf"(?:[^{quote}{mark}\r\n][^{mark}\r\n]*|)"
        self._cell = cell = f'(?:{opened}"|{plain})'
        # A quote shows where its cell starts, with or without the space.
        self._next = f'(?:{mark}(?: {cell}|{opened}"))' if self._is_spaced else f"(?:{mark}{cell})"
        self._sound = cell + self._next * (width - 1) + _END
        gap = f"{mark} ?" if self._is_spaced else mark
        # With one column, a line of spaces is a message.
        self._blank = _END if width == 1 else rf"(?:[ \t]*|(?:{gap})*){_END}"

        # A cell of any row, sound or not. Each text has one reading, so matching never goes back.
        loose = f'(?:{opened}"{plain}|{plain})'
        unspaced = rf'(?:{opened}"{plain}|[^ {quote}{mark}\r\n][^{mark}\r\n]*|)'
        later = f"(?:{mark}(?: {loose}|{unspaced}))" if self._is_spaced else f"(?:{mark}{loose})"
        self._record = f"{loose}{later}*{_END}"
        self._cell_start = f"(?:{loose}{later}*{gap})?"

    def has_every_space(self, rows: pa.Array) -> Mask:
        return arrays.matching(rows, f"{self._cell}(?:{self._mark} {self._cell})+{_END}")

    def has_cell(self, rows: pa.Array, pattern: str) -> Mask:
        """Whether any cell of a row matches, with its quotes."""
        return arrays.matching(rows, f"{self._cell_start}{pattern}(?:{self._mark}(?s:.*)|{_END})")

    def split(self, lines: pa.Array, positions: list[int]) -> tuple[Records, list[pa.Array]]:
        """The records, and these columns of the sound rows."""
        data, offsets = np.frombuffer(lines.buffers()[2], np.uint8), arrays.offsets_of(lines)
        mark, plain = ord(self.separator[0]), None
        # Finding the separators takes a fraction of the time of matching each line and parsing it.
        if not self._is_spaced:
            quote = ord(self._quote or self.separator)
            plain = _native.split_unquoted(
                (data, offsets), mark, quote, self.width, positions, pa.allocate_buffer
            )
        if plain is None:
            records = self.records(lines)
            return records, self._cells(arrays.chosen(records.texts, records.is_sound), positions)

        have_width, columns = plain
        cells = [arrays.rows_at(*each).view(pa.large_string()) for each in columns]
        first_bytes = data[offsets[:-1]]
        is_row = (first_bytes > ord(" ")) & (first_bytes != mark)
        if not is_row.all():
            is_row[~is_row] = ~arrays.matching(arrays.chosen(lines, ~is_row), self._blank)
            cells = [arrays.chosen(each, is_row[have_width]) for each in cells]
        return Records(lines, is_row, is_row & have_width, b""), cells

    def records(self, lines: pa.Array) -> Records:
        texts, rest = lines, b""
        is_sound = arrays.matching(texts, self._sound)
        is_row = ~arrays.matching(texts, self._blank)
        others = arrays.chosen(texts, is_row & ~is_sound)
        if len(others) and not arrays.matching(others, self._record).all():
            texts, rest = self._across_lines(lines)
            is_sound = arrays.matching(texts, self._sound)
            is_row = ~arrays.matching(texts, self._blank)
        return Records(texts, is_row, is_sound & is_row, rest)

    def check_quotes(
        self, lines: pa.Array, records: Records, first_line: int, is_last: bool
    ) -> None:
        """Raises at the first quote that may hide rows."""
        if len(records.texts) == len(lines):
            return
        starts = first_lines(lines, records.texts)
        is_broken = (np.diff(starts) > 1) & ~records.is_sound
        faults = is_broken | self._swallows_rows(lines, starts)
        if faults.any():
            row = int(faults.argmax())
            span = f"lines {first_line + starts[row]} to {first_line + starts[row + 1] - 1}"
            raise ValueError(
                f"a quote joins {span} into a damaged row: mend it, or pass {_AS_TEXT}"
                if is_broken[row]
                else f"a quote joins {span}, which could be rows of their own: pass --quoting"
                f" rfc4180 if they are one row, or {_AS_TEXT}"
            )
        if records.rest and (is_last or len(records.rest) > text.LONGEST_ROW):
            limit = "" if is_last else f" within {text.LONGEST_ROW >> 20} MiB"
            raise ValueError(
                f"a quote in the row on line {first_line + starts[-1]} is not closed{limit}: mend"
                f" it, or pass {_AS_TEXT}"
            )

    def causes(self, damaged: pa.Array) -> pa.Array:
        cells = f"{self._cell}{self._next}*{_END}"
        too_many = f"{self._cell}{self._next * self.width}+{_END}"
        codes = 1 + arrays.matching(damaged, cells) + arrays.matching(damaged, too_many)
        lacks_space = "lacks a space after a separator, or " * self._is_spaced
        texts = [
            "",
            f"the row {lacks_space}has a stray quote (pass {_AS_TEXT})",
            f"the row has fewer cells than the header's {self.width}",
            f"the row has more cells than the header's {self.width}",
        ]
        return arrays.looked_up(codes, texts)

    @cached_property
    def _names(self) -> list[str]:
        return [str(position) for position in range(self.width)]

    def _cells(self, rows: pa.Array, positions: list[int]) -> list[pa.Array]:
        """These columns of sound rows."""
        if not len(rows):
            return [pa.array([], pa.large_string()) for _ in positions]
        if self._is_spaced:
            pattern = f"({self._cell})(?:({self._mark}) ?|({_END})$)"
            rows = pc.replace_substring_regex(rows, pattern, r"\1\2\3")
        data = arrays.bytes_of(rows)
        if data[:3].to_pybytes() == "\ufeff".encode():
            data = b"\n" + data.to_pybytes()  # or the reader would take it for a BOM
        names = [str(position) for position in positions]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=self._names
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator[0],
                quote_char=self._quote or False,
                newlines_in_values=True,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                include_columns=names,
                check_utf8=False,
            ),
        )
        if len(table) != len(rows):
            raise RuntimeError(f"pyarrow read {len(rows)} rows as {len(table)}")
        return [arrays.single(column) for column in table.columns]

    def _across_lines(self, lines: pa.Array) -> tuple[pa.Array, bytes]:
        """The whole records, and what follows them."""
        # pyarrow cannot list the matches of a pattern, but it can put a mark after each.
        whole = arrays.as_one_row(lines)
        marked = pc.replace_substring_regex(whole, f"{self._record}|(?s:.+)", rb"\0" + _NOT_UTF8)
        texts = pc.split_pattern(marked, _NOT_UTF8).flatten()[:-1]
        if arrays.matching(texts[-1:], self._record)[0]:
            return texts, b""
        return texts[:-1], texts[-1].as_py()

    def _swallows_rows(self, lines: pa.Array, starts: NDArray[np.intp]) -> Mask:
        """Whether a later line of a record has a row's cells, if its quotes are taken for text."""
        if self._quoting is not None:
            return np.zeros(len(starts) - 1, bool)
        separators = pc.count_substring(lines, self.separator[0]).to_numpy()
        is_like_row = separators >= self.width - 1
        is_like_row[starts[:-1]] = False

        def by_record(values: NDArray[np.generic]) -> NDArray[np.int64]:
            return np.asarray(np.diff(np.concatenate([[0], np.cumsum(values)])[starts]))

        # If no separator is inside quotes, such a line has only the last cells of its own row.
        may_hide = (by_record(separators) >= self.width) | (self.width == 1)
        return np.asarray(may_hide & (by_record(is_like_row) > 0))


def first_lines(lines: pa.Array, records: pa.Array) -> NDArray[np.intp]:
    """The index of the line on which each record starts, and of the line after the last."""
    of_lines, of_records = arrays.offsets_of(lines), arrays.offsets_of(records)
    return np.asarray(np.searchsorted(of_lines - of_lines[0], of_records - of_records[0]))
