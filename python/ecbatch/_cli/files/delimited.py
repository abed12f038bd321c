"""CSV and TSV."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import arrays, header_line
from .header import DIGEST, MESSAGE, PADDING, SIGNATURE, Layout, Wanted, spellings
from .header_line import SEPARATORS, Header
from .records import Grammar, first_lines
from .source import CAUSE, Piece, Write
from .stages import Stages
from .text import Parsed, TextFile

# A spreadsheet runs a cell that starts so, unless an apostrophe comes first. Base64 can.
_FORMULA = r"^[-+=@\t\r]"


class Delimited:
    holds_bytes = False

    def __init__(
        self, text: TextFile, wanted: Wanted, layout: Layout, usual_separator: str
    ) -> None:
        self._text, self._wanted, self._layout = text, wanted, layout
        self.strips_quotes = layout.quoting != "none"
        self._header, text.passed_over = header_line.find(
            text.head, wanted, layout, usual_separator
        )
        self.passed_over = text.passed_over
        self._positions = wanted.positions(self._header.cells)
        self.names, self.roles = self._header.cells, list(self._positions)
        head = pa.array(text.head[self._header.start :], pa.large_binary())
        self._grammar = grammar = _grammar(self._header, head, layout.quoting)
        if (count := self._header.end - self._header.start) > 1:
            names = head[:count]
            grammar.check_quotes(names, grammar.records(names), self._header.start + 1, True)

    def pieces(self, stages: Stages) -> Iterator[Piece]:
        return self._text.pieces(stages, self._parsed, self._header.end)

    def signed(self, original: pa.Table, signatures: pa.Array) -> pa.Buffer:
        texts, is_row = arrays.single(original["text"]), original["is_row"].to_numpy()
        cells = pc.replace_substring_regex(signatures, _FORMULA, r"'\0")
        added = arrays.spread(arrays.joined(self._grammar.separator.encode(), cells), is_row)
        starts = pc.ascii_rtrim(texts.view(pa.large_string()), "\r\n")
        ends = pc.if_else(pc.ends_with(texts, "\r\n"), b"\r\n", pc.binary_slice(texts, -1))
        return arrays.bytes_of(arrays.joined(starts, added.fill_null(b""), ends))

    def writer(self, out: BinaryIO, signature_type: pa.DataType) -> AbstractContextManager[Write]:
        name = re.sub(_FORMULA, r"'\g<0>", self._wanted.name(SIGNATURE))
        if re.search(f'[{SEPARATORS}"\r\n]', name):
            if not self.strips_quotes:
                raise ValueError("with --quoting none, --signature-column needs a plain name")
            name = '"' + name.replace('"', '""') + '"'
        # Without a BOM, Excel does not take a file for Unicode.
        bom = "" if self._text.encoding == "utf-8" else "\ufeff"
        top = b"".join(self._text.head[: self._header.end])
        names = top.rstrip(b"\r\n")
        added = self._grammar.separator + name
        out.write(bom.encode() + names + added.encode() + top[len(names) :])
        return nullcontext(out.write)

    def _parsed(self, lines: pa.Array, first_line: int, is_last: bool) -> Parsed:
        grammar, signs = self._grammar, self._wanted.adds_signature
        records, cells = grammar.split(lines, list(self._positions.values()))
        texts, is_row, is_sound, rest = records
        grammar.check_quotes(lines, records, first_line, is_last)
        if signs and self._layout.header_line is None:
            self._check_for_headers(lines, texts, first_line)
        is_damaged = is_row & ~is_sound
        causes = pa.nulls(np.count_nonzero(is_row), pa.string())
        if is_damaged.any():
            cells = [arrays.spread(column, is_sound[is_row]) for column in cells]
            found = grammar.causes(arrays.chosen(texts, is_damaged))
            causes = arrays.spread(found, is_damaged[is_row])
        table = pa.table([*cells, causes], [*self.roles, CAUSE])
        original = pa.table({"text": texts, "is_row": is_row}) if signs else None
        return Parsed(table, original, len(texts) - len(table), rest)

    def _check_for_headers(self, lines: pa.Array, rows: pa.Array, first_line: int) -> None:
        """Raises at a row that has the name of the signed column. To `verify`, it is invalid."""
        name = self._header.cells[self._positions[DIGEST if DIGEST in self.roles else MESSAGE]]
        letters = spellings(name)
        # A search is quicker than a match of each row, and seldom finds anything.
        if not pc.match_substring_regex(arrays.as_one_row(rows), letters)[0].as_py():
            return
        cell = f'{PADDING}(?:{letters}|"{PADDING}{letters}")'
        grammars = [self._grammar]
        if self._grammar.width == 1:
            # What was taken for the header may be the title of a table with any separator.
            grammars = [Grammar(each, 1, self._layout.quoting) for each in SEPARATORS]
        found = np.any([each.has_cell(rows, cell) for each in grammars], axis=0)
        if found.any():
            line, header = first_line + first_lines(lines, rows)[found.argmax()], self._header.start
            raise ValueError(
                f"line {line} could be a header, as line {header + 1} is: remove it if it is a"
                " repeat, or pass --header-line N to sign every line below N"
            )


def _grammar(header: Header, head: pa.Array, quoting: str | None) -> Grammar:
    """A space belongs to the separator if it follows every one in the header and the first rows."""
    plain, spaced = (
        Grammar(header.separator + space, len(header.cells), quoting) for space in ("", " ")
    )
    plain_rows, spaced_rows = (
        arrays.chosen(records.texts, records.is_sound)
        for records in (each.records(head) for each in (plain, spaced))
    )
    has_spaces = spaced.has_every_space(spaced_rows)
    fits_all = set(plain_rows.to_pylist()) <= set(spaced_rows.to_pylist())
    return spaced if fits_all and has_spaces[:1].any() and has_spaces[1:].any() else plain
