"""Lining up the operands of `ecbatch.dask.map`, partition by partition."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from .._ops.operation import Count
from .operands import Argument, rows_of
from .task import Source


class Layout:
    """The partitions of a call, and where each gets its operands."""

    def __init__(self, operands: Sequence[Argument]) -> None:
        if not any(operand.is_array or operand.is_series for operand in operands):
            raise TypeError("no operand is a Dask array or series; make the call directly")
        self.constants: dict[str, Any] = {}
        self.sources: list[Source] = []
        self.series = [operand for operand in operands if operand.is_series]
        self.arrays: list[Any] = []  # for each source after the series
        self._keys: list[list[Any]] = []  # for each of those, one a partition
        self._in_memory: dict[str, Any] = {}

        columns = [operand for operand in operands if operand.rows != 1]
        self.chunks = _common_chunks(columns)
        self.is_only_series = all(column.is_series for column in columns)
        if self.series:
            self.sources.append(Source("series", tuple(each.name for each in self.series)))
        for operand in operands:
            if not operand.is_series:
                self._add(operand)

    def partitions(self) -> Iterator[tuple[int | None, dict[str, Any], list[Any]]]:
        """For each, its first row if known, its rows that are in memory, and its arrays' keys."""
        start: Any = math.nan if math.isnan(sum(self.chunks)) else 0
        for index, rows in enumerate(self.chunks):
            stop = start + rows
            held = {name: rows_of(rest, start, stop) for name, rest in self._in_memory.items()}
            yield None if math.isnan(start) else start, held, [keys[index] for keys in self._keys]
            start = stop

    def _add(self, operand: Argument) -> None:
        name, value = operand.name, operand.value
        if (
            operand.rows == 1
            and operand.declared.values is Count.ONE_A_ROW
            and sum(self.chunks) != 1
        ):
            raise ValueError(f"{name} needs one secret for each row, and is never broadcast")
        if operand.rows == 0:  # Dask does not rechunk an empty array.
            self._in_memory[name] = operand.sample
        elif operand.is_array and operand.rows == 1:
            whole = value.rechunk(-1)
            key = whole.name, *[0] * whole.ndim
            self._depend(Source("single", (name,)), whole, [key] * len(self.chunks))
        elif operand.is_array:
            rows = value.chunks[0] if math.isnan(operand.rows) else self.chunks
            array = value.rechunk((rows, *value.shape[1:]))
            keys = [(array.name, i, *[0] * (array.ndim - 1)) for i in range(len(self.chunks))]
            self._depend(Source("column", (name,)), array, keys)
        elif operand.rows == 1:
            self.constants[name] = value
        else:
            self._in_memory[name] = value

    def _depend(self, source: Source, array: Any, keys: list[Any]) -> None:
        self.sources.append(source)
        self.arrays.append(array)
        self._keys.append(keys)


def _common_chunks(columns: Sequence[Argument]) -> tuple[float, ...]:
    """Those of the first array to which the others can be cut. An unknown length is NaN."""
    known = [column for column in columns if not math.isnan(column.rows)]
    if len({column.rows for column in known}) > 1:
        counts = ", ".join(f"{column.rows} for {column.name}" for column in known)
        raise ValueError(f"the operands differ in their number of rows: {counts}")
    choices: list[tuple[float, ...]] = [each.value.chunks[0] for each in known if each.is_array]
    if len(known) == len(columns):
        return choices[0] if choices else (known[0].rows if known else 1,)

    partitions = {
        column.name: column.value.numblocks[0] if column.is_array else column.value.npartitions
        for column in columns
        if column.is_array or column.is_series
    }
    fixed = {partitions[column.name] for column in columns if math.isnan(column.rows)}
    fitting = [chunks for chunks in choices if {len(chunks)} == fixed]
    if len(fixed) > 1 or (choices and not fitting):
        raise _unequal_partitions(partitions)
    if known and not fitting:
        raise ValueError(
            f"{known[0].name} is in memory, and cannot be cut to partitions of unknown lengths:"
            " call compute_chunk_sizes() on the array, or make it a column of the series' frame"
        )
    return fitting[0] if fitting else (math.nan,) * fixed.pop()


def _unequal_partitions(partitions: dict[str, int]) -> ValueError:
    counts = ", ".join(f"{count} for {name}" for name, count in partitions.items())
    return ValueError(
        f"the operands differ in their number of partitions, whose lengths are unknown: {counts}"
    )
