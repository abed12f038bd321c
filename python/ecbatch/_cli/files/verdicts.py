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

from . import arrays, formats, parquet
from .formats import Format
from .source import Write

_LABEL = pa.dictionary(pa.int32(), pa.string())
_SCHEMA = pa.schema({"row": pa.int64(), "verdict": _LABEL, "cause": _LABEL})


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

    def rendered(self, first: int, causes: pa.Array) -> Any:
        """The rows after the first `first`, as `writer` takes them. A valid one has no cause."""
        numbers = pa.array(np.arange(first + 1, first + 1 + len(causes)))
        coded = causes.dictionary_encode()
        if self._format is Format.PARQUET:
            codes = causes.is_valid().cast(pa.int32())
            verdicts = pa.DictionaryArray.from_arrays(codes, ["valid", "invalid"])
            zeros = np.zeros(len(causes), np.int32)
            file = [pa.DictionaryArray.from_arrays(zeros, [name]) for name in self._file]
            return pa.table([*file, numbers, verdicts, coded], schema=self._schema)
        # There are few causes, so what follows the number is formatted once for each.
        endings = pa.array(map(self._ending, [*coded.dictionary.to_pylist(), None]), pa.binary())
        chosen = endings.take(coded.indices.fill_null(len(endings) - 1))
        return arrays.bytes_of(arrays.joined(self._start(), numbers.cast(pa.string()), chosen))

    @contextmanager
    def writer(self, out: BinaryIO) -> Iterator[Write]:
        if self._format is Format.PARQUET:
            with parquet.writing(out, self._schema, store_schema=False) as write:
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
