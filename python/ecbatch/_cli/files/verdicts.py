"""The file that `verify --out` writes: a row's number, its verdict, and the cause."""

import copy
import csv
import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from . import arrays, formats, parquet_join
from .formats import Format
from .runs import Span
from .source import Write

_LABEL = pa.dictionary(pa.int32(), pa.string())
_SCHEMA = pa.schema({"row": pa.int64(), "verdict": _LABEL, "cause": _LABEL})
# As differences, consecutive numbers take almost no room, and a third of the time to encode.
_PARQUET_OPTIONS = {
    "column_encoding": {"row": "DELTA_BINARY_PACKED"},
    "use_dictionary": ["file", "verdict", "cause"],
    "store_schema": False,
    "write_statistics": ["row"],
    "write_batch_size": 1 << 14,
}


class VerdictFile:
    def __init__(self, path: Path, *, names_files: bool = False) -> None:
        if (format := formats.by_suffix(path)) is None:
            suffixes = ", ".join(each.value for each in Format)
            raise ValueError(f"the suffix of --out gives its format: choose from {suffixes}")
        self._format = format
        self._schema = _SCHEMA.insert(0, pa.field("file", _LABEL)) if names_files else _SCHEMA
        self._file: list[str] = []  # the cell of that column, if there is one

    def of(self, path: Path) -> "VerdictFile":
        """For rendering the rows of that input."""
        bound = copy.copy(self)
        if self._schema is not _SCHEMA:
            bound._file = [os.fsencode(path).decode(errors="backslashreplace")]
        return bound

    def rendered(self, span: Span, causes: pa.Array) -> Any:
        """The rows as `writer` takes them. `causes` are those of the invalid ones."""
        numbers = pa.array(np.arange(span.rows.start + 1, span.rows.stop + 1))
        coded = causes.dictionary_encode()
        codes = np.full(len(numbers), len(coded.dictionary), np.int32)
        codes[span.invalid - span.rows.start] = coded.indices.to_numpy()
        if self._format is Format.PARQUET:
            is_valid = codes == len(coded.dictionary)
            labels = (
                pa.DictionaryArray.from_arrays((~is_valid).astype(np.int32), ["valid", "invalid"]),
                pa.DictionaryArray.from_arrays(codes, coded.dictionary, mask=is_valid),
            )
            zeros = np.zeros(len(codes), np.int32)
            file = [pa.DictionaryArray.from_arrays(zeros, [name]) for name in self._file]
            table = pa.table([*file, numbers, *labels], schema=self._schema)
            return parquet_join.encoded(table, **_PARQUET_OPTIONS)
        # There are few causes, so what follows the number is formatted once for each.
        endings = pa.array(map(self._ending, [*coded.dictionary.to_pylist(), None]), pa.binary())
        start = self._start()
        return arrays.bytes_of(arrays.joined(start, numbers.cast(pa.string()), endings.take(codes)))

    @contextmanager
    def writer(self, out: BinaryIO) -> Iterator[Write]:
        if self._format is Format.PARQUET:
            with parquet_join.joining(out) as write:
                yield write
            return
        if self._format is not Format.JSON_LINES:
            out.write(self._line(self._schema.names))
        yield out.write

    def _start(self) -> bytes:
        if self._format is Format.JSON_LINES:
            file = "".join(f'"file": {json.dumps(name)}, ' for name in self._file)
            return f'{{{file}"row": '.encode()
        return self._line([*self._file, ""]).removesuffix(b"\n") if self._file else b""

    def _ending(self, cause: str | None) -> bytes:
        verdict = "valid" if cause is None else "invalid"
        if self._format is Format.JSON_LINES:
            return f', "verdict": "{verdict}", "cause": {json.dumps(cause)}}}\n'.encode()
        return self._line(["", verdict, cause or ""])

    def _line(self, cells: list[str]) -> bytes:
        line, separator = io.StringIO(), "\t" if self._format is Format.TSV else ","
        csv.writer(line, delimiter=separator, lineterminator="\n").writerow(cells)
        return line.getvalue().encode()
