"""Which format a file has."""

import enum
from pathlib import Path

from .contents import Contents
from .delimited import Delimited
from .header import Layout, Wanted
from .json_lines import JsonLines
from .parquet import Parquet
from .source import Source
from .text import TextFile


class Format(enum.Enum):
    CSV = ".csv"
    TSV = ".tsv"
    JSON_LINES = ".jsonl"
    PARQUET = ".parquet"


_BY_SUFFIX = {
    **{each.value: each for each in Format},
    **dict.fromkeys((".ndjson", ".json"), Format.JSON_LINES),
    ".tab": Format.TSV,
    ".pq": Format.PARQUET,
}
_UNREADABLE = {
    b"\xfd7zXZ": "the file is compressed with xz: unpack it, or use gzip, bzip2 or zstd",
    b"\xd0\xcf\x11\xe0": "the file is a workbook: save it as CSV in UTF-8",
    b"PK\x03\x04": "the file is a workbook or a ZIP archive: save it as CSV in UTF-8",
}


def by_suffix(path: Path) -> Format | None:
    return _BY_SUFFIX.get(path.suffix.lower())


def of_input(contents: Contents) -> Format:
    start = contents.stream.peek(4)
    for magic, message in _UNREADABLE.items():
        if start.startswith(magic):
            raise ValueError(message)
    if (named := by_suffix(contents.name)) is not None:
        return named
    if start.startswith(b"PAR1"):
        return Format.PARQUET
    return (
        Format.JSON_LINES
        if start.lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")[:1] == b"{"
        else Format.CSV
    )


def source_of(format: Format, contents: Contents, wanted: Wanted, layout: Layout) -> Source:
    if format in (Format.PARQUET, Format.JSON_LINES) and (layout.header_line or layout.quoting):
        raise ValueError("--header-line and --quoting apply only to CSV and TSV")
    if format is Format.PARQUET:
        if layout.encoding:
            raise ValueError("--file-encoding does not apply to Parquet")
        return Parquet(contents, wanted)
    text = TextFile(contents, layout, signs=wanted.adds_signature)
    if format is Format.JSON_LINES:
        return JsonLines(text, wanted)
    return Delimited(text, wanted, layout, "\t" if format is Format.TSV else ",")
