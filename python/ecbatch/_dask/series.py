"""The results of `ecbatch.dask.map` as series, which have the index of its operands."""

from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import dask.dataframe
import numpy as np
import pandas as pd
from dask.delayed import Delayed, delayed
from dask.highlevelgraph import HighLevelGraph

from .._data.conversions import to_arrow
from .layout import Layout
from .task import Task, Work, on_host

_dd: Any = dask.dataframe


def results(work: Work, layout: Layout, empty: Any) -> Any:
    """A series, or series in tuples that are nested as in `empty`, the result on no rows."""
    series = [operand.value for operand in layout.series]
    if len({each.divisions for each in series if each.known_divisions}) > 1:
        raise ValueError("the series differ in their divisions; take them from one DataFrame")
    if any(getattr(part, "dtype", None) == np.uint32 for part in _leaves(empty)):
        raise TypeError("a series cannot hold limbs: convert the first operand by from_limbs")
    meta = _frame(empty, work.call.__name__, _labels(series[0]._meta))
    build = _from_series if layout.is_only_series else _from_series_and_arrays
    frame = build(work, layout, series, meta)
    return _nested((frame[name] for name in frame.columns), empty)


def _from_series(work: Work, layout: Layout, series: list[Any], meta: Any) -> Any:
    """A frame of the results, which Dask knows to be aligned with the frame of the series.

    Dask then pairs the two by position, after one and the same shuffle. Any other frame it joins
    on the index, which may repeat.
    """
    if not _can_be_aligned(series) and not _is_one_frame(series):
        raise ValueError(
            "the series are of different frames and have unknown divisions, so Dask could not keep"
            " the result beside their rows: merge the frames, and take the series from that one"
        )
    singles = map(_as_scalar, layout.arrays)
    return _mapped(_on_partition, *series, *singles, work, meta=meta, token=work.name)


def _from_series_and_arrays(work: Work, layout: Layout, series: list[Any], meta: Any) -> Any:
    """A frame of the results, whose divisions are all that aligns it with that of the series."""
    if not _can_be_aligned(series):
        raise ValueError(
            "an array cannot be paired with a series of unknown divisions, since Dask could not"
            " keep the result beside its frame: make the array a column of that frame"
        )
    joint = _mapped(_together, *series, meta=(None, bool))
    simpler = joint.simplify()  # which reads only the columns that are used
    # Optimizing would merge the partitions of small files, but not the blocks of the arrays.
    bundles = (simpler if simpler.divisions == joint.divisions else joint).to_delayed(False)
    layer: dict[Any, object] = {}
    for index, (start, in_memory, keys) in enumerate(layout.partitions()):
        task = partial(_as_frame, Task(work, index, start, in_memory))
        layer[work.name, index] = task, bundles[index].key, *keys
    graph = HighLevelGraph.from_collections(work.name, layer, [bundles[0], *layout.arrays])
    untyped: Any = Delayed
    partitions = [untyped(key, graph, layer=work.name) for key in layer]
    return _dd.from_delayed(partitions, meta, series[0].divisions, verify_meta=False)


def _can_be_aligned(series: list[Any]) -> bool:
    """Whether Dask can put a result of another origin beside them without a shuffle."""
    return all(each.known_divisions or each.npartitions == 1 for each in series)


def _is_one_frame(series: list[Any]) -> bool:
    """Whether Dask would assign each to the first in the way that it does the first itself."""
    frame = series[0].to_frame(name="first")
    return len({type(frame.assign(other=each).expr) for each in series}) == 1


def _as_scalar(array: Any) -> Any:
    """An array of one block as a Scalar, which Dask gives to every partition without aligning it.

    `map_partitions` of Dask 2025.1 does not take a Delayed.
    """
    cell = delayed(_in_cell)(array.to_delayed().item())
    lone = _dd.from_delayed([cell], (None, bool), verify_meta=False)
    return lone.reduction(_first, meta=np.False_)


def _in_cell(block: Any) -> Any:
    return pd.Series([SimpleNamespace(block=block)])


def _first(cells: Any) -> Any:
    return cells.iloc[0] if len(cells) else np.False_  # Dask tries it on no rows.


def _mapped(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    return _dd.map_partitions(
        function, *arguments, enforce_metadata=False, transform_divisions=False, **options
    )


def _as_frame(task: Task, *blocks: Any) -> Any:
    """The task's result, with the index of the series that are its first block."""
    return _frame(task.run(*blocks), task.work.call.__name__, _labels(blocks[0][0]))


def _nested(columns: Iterator[Any], form: Any) -> Any:
    if isinstance(form, tuple):
        return tuple(_nested(columns, part) for part in form)
    return next(columns)


def _on_partition(*arguments: Any, partition_info: dict[str, Any]) -> Any:
    *blocks, work = arguments
    count = len(work.sources[0].names)
    singles = [cell.block for cell in blocks[count:]]
    return _as_frame(Task(work, partition_info["number"]), blocks[:count], *singles)


def _together(*partitions: Any) -> tuple[Any, ...]:
    return partitions


def _labels(partition: Any) -> Any:
    return partition if isinstance(partition, pd.Index) else partition.index


def _leaves(result: Any) -> Iterator[Any]:
    if isinstance(result, tuple):
        for part in result:
            yield from _leaves(part)
    else:
        yield on_host(result)


def _frame(result: Any, name: str, index: Any) -> Any:
    parts = list(map(_column, _leaves(result)))
    names = [f"{name}_{place}" for place in range(len(parts))] if len(parts) > 1 else [name]
    return pd.DataFrame(dict(zip(names, parts, strict=True)), index, copy=False)


def _column(part: Any) -> Any:
    """Bytes get an Arrow dtype, because Dask turns a column of objects into strings.

    It is not one of a fixed size, which pandas writes to Parquet but cannot read back.
    """
    if isinstance(part, np.ndarray) and part.ndim == 1:
        return part
    return pd.arrays.ArrowExtensionArray(to_arrow(part).cast("large_binary"))
