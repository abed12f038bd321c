"""The command's reader of CSV, on lines in any grouping, against Python's csv module."""

import csv
import io

import pyarrow as pa

from ecbatch._cli.files.records import Grammar
from ecbatch._cli.files.text import lines_of

from ..choices import Choices

_PARTS = ["a", ",", "\n", '"', '"a"', '""', "\r\n", "\r", " ", "\xe9", "\ufeff", "\0"]


def _records(grammar: Grammar, blocks: list[bytes]) -> list[tuple[bytes, list[str] | None]] | None:
    """The text of each, and its cells if it is sound. None if the file is refused."""
    found: list[tuple[bytes, list[str] | None]] = []
    rest = b""
    for number, block in enumerate(blocks, 1):
        lines = lines_of(pa.py_buffer(rest + block))
        records, columns = grammar.split(lines, list(range(grammar.width)))
        assert records.is_row.tolist() == grammar.records(lines).is_row.tolist()
        texts, _, is_sound, rest = records
        try:
            grammar.check_quotes(lines, records, 1, number == len(blocks))
        except ValueError:
            return None
        rows = zip(*(column.to_pylist() for column in columns), strict=True)
        for text, sound in zip(texts.to_pylist(), is_sound, strict=True):
            found.append((text, list(next(rows)) if sound else None))
    return found


def check(data: bytes) -> bool:
    choices = Choices(data)
    width, quoting = 1 + choices.below(3), choices.one_of([None, "rfc4180", "none"])
    is_spaced = choices.seldom()
    text = "".join(choices.one_of(_PARTS) for _ in range(choices.below(24))).encode() + b"\n"
    grammar, lines = Grammar("," + " " * is_spaced, width, quoting), text.splitlines(keepends=True)
    cut = choices.below(len(lines))
    found = _records(grammar, [text])
    if cut:
        assert found == _records(grammar, [b"".join(lines[:cut]), b"".join(lines[cut:])]), text
    if found is None:
        return False
    assert b"".join(record for record, _ in found) == text
    for record, cells in found:
        assert cells is not None or len(record.splitlines()) == 1, text
        if is_spaced or not record.strip(b" ,\r\n"):
            continue
        # Before Python 3.11, the csv module refuses a NUL.
        file = io.StringIO(record.decode().replace("\0", "0"), newline="")
        try:
            [expected] = csv.reader(file, quotechar=None if quoting == "none" else '"', strict=True)
        except csv.Error:
            expected = []
        assert (cells and [cell.replace("\0", "0") for cell in cells]) == (
            expected if len(expected) == width else None
        ), text
    return True
