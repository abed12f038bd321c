"""Which line of a CSV file is its header, and that those above it are no rows."""

import csv
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from .header import Layout, Wanted
from .source import PassedOver

SEPARATORS = ",;\t|"
# Both bound the time of the search. A row's pattern grows with its cells, and RE2 has a limit.
_SEARCHED_BYTES = 1 << 20
_MOST_COLUMNS = 10_000
_EXCELS_HINT = re.compile(rf'"?sep=([{SEPARATORS}])"?[\r\n]+', re.IGNORECASE)
# The shortest signature, that of p192 in base64, has 64 characters.
_SIGNATURE_LIKE = re.compile(r"[0-9A-Za-z+/=_-]{64}")


class Header(NamedTuple):
    cells: list[str]
    separator: str
    start: int  # the index of its line
    end: int  # a quoted name may go on to further lines


def find(
    head: list[bytes], wanted: Wanted, layout: Layout, usual_separator: str
) -> tuple[Header, PassedOver]:
    """The first line with the wanted names, or that of the flag, and the lines above it."""
    sizes = itertools.accumulate(map(len, head))
    lines = [each.decode() for each, end in zip(head, sizes, strict=True) if end <= _SEARCHED_BYTES]
    hint = _EXCELS_HINT.fullmatch(lines[0]) if lines else None
    separators = hint[1] if hint else "".join(dict.fromkeys(usual_separator + SEPARATORS))
    starts = range(len(lines))
    if layout.header_line is not None:
        starts = starts[layout.header_line - 1 : layout.header_line]
    if not starts:
        raise ValueError(
            f"there is no line {layout.header_line or 1} within the first"
            f" {_SEARCHED_BYTES >> 20} MiB, where the header must be"
        )

    # If no line has all the names, the one that is most like a header says which is missing.
    header, fewest = Header([], usual_separator, 0, 0), (len(wanted.names) + 1, 0)
    for start in starts:
        for reading in _readings(lines, start, separators, layout):
            if (rank := (len(wanted.missing(reading.cells)), -len(reading.cells))) < fewest:
                header, fewest = reading, rank
        if fewest[0] == 0:
            break
    wanted.positions(header.cells)

    passed_over = PassedOver()
    for index, line in enumerate(lines[: header.start]):
        is_blank = not line.strip(f" \t\r\n{header.separator}")
        is_settled = layout.header_line is not None or (hint and index == 0)
        if not (is_blank or is_settled or _is_title(line, header, layout)):
            raise ValueError(
                f"line {index + 1} could be a row or the header, but the first line with the"
                f" columns is {header.start + 1}: name the columns that the header has, or pass"
                " --header-line N to pass over all lines above N"
            )
        passed_over.blank_lines += is_blank
        passed_over.titles += not is_blank
    return header, passed_over


def _readings(lines: list[str], start: int, separators: str, layout: Layout) -> Iterator[Header]:
    for separator in separators:
        with suppress(csv.Error):
            cells, count = _first_row(lines[start:], separator, layout, strict=True)
            if len(cells) > _MOST_COLUMNS:
                raise ValueError(f"line {start + 1} has more than {_MOST_COLUMNS:,} cells")
            yield Header(cells, separator, start, start + count)


def _is_title(line: str, header: Header, layout: Layout) -> bool:
    """Whether it is too narrow for a row, or is one cell that is padded to the table's width."""
    with suppress(csv.Error):
        cells, _ = _first_row([line], header.separator, layout, strict=False)
        is_padded = len(header.cells) > 1 and not "".join(cells[1:]).strip()
        return (is_padded or len(cells) < len(header.cells)) and not _SIGNATURE_LIKE.search(line)
    return False


def _first_row(
    lines: list[str], separator: str, layout: Layout, *, strict: bool
) -> tuple[list[str], int]:
    """Its cells, and how many lines it has."""
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if layout.quoting == "none" else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=strict,
    )
    return next(reader), reader.line_num
