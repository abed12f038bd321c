"""The file that `verify --out` writes: a row's number, its verdict, and the cause."""

import csv
import io
import json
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
    def __init__(self, path: Path) -> None:
        if (format := formats.by_suffix(path)) is None:
            suffixes = ", ".join(each.value for each in Format)
            raise ValueError(f"the suffix of --out gives its format: choose from {suffixes}")
        self._format = format

    def rendered(self, first: int, causes: pa.Array) -> Any:
        """The rows after the first `first`, as `writer` takes them. A valid one has no cause."""
        numbers = pa.array(np.arange(first + 1, first + 1 + len(causes)))
        coded = causes.dictionary_encode()
        if self._format is Format.PARQUET:
            codes = causes.is_valid().cast(pa.int32())
            verdicts = pa.DictionaryArray.from_arrays(codes, ["valid", "invalid"])
            return pa.table([numbers, verdicts, coded], schema=_SCHEMA)
        # There are few causes, so what follows the number is formatted once for each.
        endings = pa.array(map(self._ending, [*coded.dictionary.to_pylist(), None]), pa.binary())
        start = b'{"row": ' if self._format is Format.JSON_LINES else b""
        chosen = endings.take(coded.indices.fill_null(len(endings) - 1))
        return arrays.bytes_of(arrays.joined(start, numbers.cast(pa.string()), chosen))

    @contextmanager
    def writer(self, out: BinaryIO) -> Iterator[Write]:
        if self._format is Format.PARQUET:
            with parquet.writing(out, _SCHEMA, store_schema=False) as write:
                yield write
            return
        if self._format is not Format.JSON_LINES:
            out.write(self._line(_SCHEMA.names))
        yield out.write

    def _ending(self, cause: str | None) -> bytes:
        verdict = "valid" if cause is None else "invalid"
        if self._format is Format.JSON_LINES:
            return f', "verdict": "{verdict}", "cause": {json.dumps(cause)}}}\n'.encode()
        return self._line(["", verdict, cause or ""])

    def _line(self, cells: list[str]) -> bytes:
        line, separator = io.StringIO(), "\t" if self._format is Format.TSV else ","
        csv.writer(line, delimiter=separator, lineterminator="\n").writerow(cells)
        return line.getvalue().encode()
