"""From verified batches to the verdicts of adjacent rows, in the order of the file.

Only invalid rows are held, so a batch's memory is free as soon as it has been verified.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from . import arrays
from .arrays import Mask
from .pipeline import Batch

# A search for causes makes about 40 calls, each of a millisecond on a GPU however few rows it has.
# So it takes the invalid rows of many batches, until there are so many rows or bytes of them, or
# they are from so many rows of the file.
_POOL_ROWS, _POOL_BYTES, _POOL_SPAN = 1 << 13, 1 << 23, 1 << 22
# A run is formatted at once, and in Parquet it is a row group.
_RUN_ROWS = 1 << 19


class Span(NamedTuple):
    """Adjacent rows of the file, counted from 0."""

    rows: range
    invalid: NDArray[np.intp]  # those of them that are


class Failures(NamedTuple):
    spans: list[Span]
    table: pa.Table  # a row for each invalid one, in the order of the spans


def columns_of(table: pa.Table) -> dict[str, pa.Array]:
    return {name: arrays.single(table[name]) for name in table.column_names}


def failures_of(batch: Batch, valid: Mask) -> Failures:
    spans = [
        Span(
            range(piece.first, piece.first + len(is_valid)), piece.first + np.flatnonzero(~is_valid)
        )
        for piece, rows in batch.spans()
        if len(is_valid := valid[rows])
    ]
    return Failures(spans, pa.table(batch.columns).take(np.flatnonzero(~valid)))


def pooled(parts: Iterable[Failures]) -> Iterator[Failures]:
    held: list[Failures] = []
    rows = size = spanned = 0
    for part in parts:
        held.append(part)
        rows, size = rows + len(part.table), size + part.table.get_total_buffer_size()
        spanned += sum(len(span.rows) for span in part.spans)
        if rows >= _POOL_ROWS or size >= _POOL_BYTES or spanned >= _POOL_SPAN:
            yield _joined(held)
            held, rows, size, spanned = [], 0, 0, 0
    if held:
        yield _joined(held)


def in_order(parts: Iterable[Failures]) -> Iterator[tuple[Span, pa.Array]]:
    """Runs of rows, each with the causes of its invalid ones. The tables have only that column."""
    waiting: dict[int, Failures] = {}
    ready: list[Failures] = []
    first = done = 0
    for spans, table in parts:
        for span in spans:
            waiting[span.rows.start] = Failures([span], table[: len(span.invalid)])
            table = table[len(span.invalid) :]
        while done in waiting:
            ready.append(waiting.pop(done))
            done = ready[-1].spans[0].rows.stop
            if done - first >= _RUN_ROWS:
                yield _run(range(first, done), ready)
                first, ready = done, []
    if ready:
        yield _run(range(first, done), ready)


def _joined(parts: list[Failures]) -> Failures:
    spans = [span for part in parts for span in part.spans]
    return Failures(spans, pa.concat_tables(part.table for part in parts))


def _run(rows: range, parts: list[Failures]) -> tuple[Span, pa.Array]:
    spans, table = _joined(parts)
    return Span(rows, np.concatenate([span.invalid for span in spans])), arrays.single(table[0])
