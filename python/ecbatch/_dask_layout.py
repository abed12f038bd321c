"""Lining up the operands of `ecbatch.dask.map`, partition by partition."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from ._dask_operands import NEVER_BROADCAST, Operand, rows_of
from ._dask_task import Source, together


class Layout:
    """The partitions of a call, and where each gets its operands."""

    def __init__(self, operands: Sequence[Operand]) -> None:
        if not any(operand.is_array or operand.is_series for operand in operands):
            raise TypeError("no operand is a Dask array or series; make the call directly")
        self.constants: dict[str, Any] = {}
        self.sources: list[Source] = []
        self.collections: list[Any] = []
        self._keys: list[list[Any]] = []  # for each source, one a partition
        self._in_memory: dict[str, Any] = {}

        columns = [operand for operand in operands if operand.rows != 1]
        series = [column for column in columns if column.is_series]
        bundles = _bundles(series) if series else []
        self.chunks = _common_chunks(columns, len(bundles))
        if series:
            names = tuple(column.name for column in series)
            self._depend(Source("series", names), bundles[0], [each.key for each in bundles])
        for operand in operands:
            if not operand.is_series:
                self._add(operand)

    def partitions(self) -> Iterator[tuple[int | None, dict[str, Any], list[Any]]]:
        """For each, its first row if known, its rows of the columns in memory, and its keys."""
        start: Any = math.nan if math.isnan(sum(self.chunks)) else 0
        for index, rows in enumerate(self.chunks):
            stop = start + rows
            held = {name: rows_of(rest, start, stop) for name, rest in self._in_memory.items()}
            yield None if math.isnan(start) else start, held, [keys[index] for keys in self._keys]
            start = stop

    def _add(self, operand: Operand) -> None:
        name, value = operand.name, operand.value
        if operand.rows == 1 and name == NEVER_BROADCAST and sum(self.chunks) != 1:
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

    def _depend(self, source: Source, collection: Any, keys: list[Any]) -> None:
        self.sources.append(source)
        self.collections.append(collection)
        self._keys.append(keys)


def _common_chunks(columns: Sequence[Operand], series_partitions: int) -> tuple[float, ...]:
    """Those of the first array to which the others can be cut. An unknown length is NaN."""
    known = [column for column in columns if not math.isnan(column.rows)]
    if len({column.rows for column in known}) > 1:
        counts = ", ".join(f"{column.rows} for {column.name}" for column in known)
        raise ValueError(f"the operands differ in their number of rows: {counts}")
    choices: list[tuple[float, ...]] = [each.value.chunks[0] for each in known if each.is_array]
    if len(known) == len(columns):
        return choices[0] if choices else (known[0].rows if known else 1,)

    partitions = {
        column.name: column.value.numblocks[0] if column.is_array else series_partitions
        for column in columns
        if column.is_array or column.is_series
    }
    fixed = {partitions[column.name] for column in columns if math.isnan(column.rows)}
    fitting = [chunks for chunks in choices if {len(chunks)} == fixed]
    if len(fixed) > 1 or (choices and not fitting):
        raise _unequal_partitions(partitions)
    if known and not fitting:
        raise ValueError(
            f"{known[0].name} is in memory, and cannot be cut to partitions of unknown lengths: use"
            " compute_chunk_sizes() on an array, or to_dask_array(lengths=True) on a series of a"
            " persisted frame"
        )
    return fitting[0] if fitting else (math.nan,) * fixed.pop()


def _unequal_partitions(partitions: dict[str, int]) -> ValueError:
    counts = ", ".join(f"{count} for {name}" for name, count in partitions.items())
    return ValueError(
        f"the operands differ in their number of partitions, whose lengths are unknown: {counts}"
    )


def _bundles(columns: Sequence[Operand]) -> list[Any]:
    """A Delayed for each partition, with that of every series.

    Dask optimizes each collection apart. That would read a file once for each column, and could
    merge the partitions of each differently.
    """
    import dask.dataframe as dd

    series = [column.value for column in columns]
    if len({each.npartitions for each in series}) > 1:
        raise _unequal_partitions({column.name: column.value.npartitions for column in columns})
    if len({each.divisions for each in series if each.known_divisions}) > 1:
        raise ValueError("the series differ in their divisions; take them from one DataFrame")
    joint = dd.map_partitions(  # type: ignore[no-untyped-call]
        together,
        *series,
        meta=(None, object),
        enforce_metadata=False,
        transform_divisions=False,
        align_dataframes=False,
    )
    # Simplifying drops the columns that are not used. It would also give this map a shuffle of its
    # own, whose rows could come in another order than those of a second map over the same frame.
    if all(map(_keeps_order, joint.expr.walk())):
        simpler = joint.simplify()
        joint = simpler if simpler.npartitions == joint.npartitions else joint
    return list(joint.to_delayed(optimize_graph=False))


def _keeps_order(expression: object) -> bool:
    return any(base.__name__ == "Blockwise" for base in type(expression).__mro__)
