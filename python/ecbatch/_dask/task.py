"""What a worker runs for one partition of `ecbatch.dask.map`."""

import asyncio
import concurrent.futures
import math
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import dask.config
import numpy as np

from .._base.devices import usable_cores
from .._base.errors import FormatWarning, InvalidRowError, holding_warnings
from .._data.device_array import DeviceArray
from .._rows import ByteRows
from .decimals import refuse_decimals

_ROWS_TO_WARN = 16
_SCHEDULER_SECONDS = 5


class Source(NamedTuple):
    """What one argument of a task is, and for which operands."""

    kind: Literal["series", "column", "single"]
    names: tuple[str, ...]


def on_host(result: Any) -> Any:
    return result.numpy() if isinstance(result, DeviceArray) else result


def as_blocks(result: Any) -> Any:
    """A call's result in NumPy arrays."""
    if isinstance(result, tuple):
        return tuple(map(as_blocks, result))
    if isinstance(result, ByteRows):
        return np.fromiter(result.tolist(), object, len(result))
    return on_host(result)


@dataclass(frozen=True, repr=False, eq=False)
class Work:
    """What the partitions of one map share.

    It hides its values from Dask, which would print and hash them, and look in them for keys.
    """

    name: str
    call: Callable[..., Any]
    arguments: dict[str, Any]
    sources: Sequence[Source]
    chunks: tuple[float, ...]  # NaN where unknown
    integers: Sequence[str]  # the Dask columns that could hold text, and may be integers

    def __repr__(self) -> str:
        return f"<{self.name}>"

    def __dask_tokenize__(self) -> str:
        return self.name

    @property
    def rows_to_warn(self) -> float:
        """A few unreadable rows that happen to be alone in a partition show no wrong format."""
        if math.isnan(sum(self.chunks)):
            return min(len(self.chunks), 2)
        return min(max(self.chunks), _ROWS_TO_WARN)


@dataclass(frozen=True, repr=False, eq=False)
class Task:
    """The call on one partition. It hides its values as Work does."""

    work: Work
    index: int
    start: int | None = None  # of its rows in the whole column
    in_memory: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<{self.work.name}, partition {self.index}>"

    def __dask_tokenize__(self) -> tuple[str, int]:
        return self.work.name, self.index

    def __call__(self, *blocks: Any) -> Any:
        return as_blocks(self.run(*blocks))

    def run(self, *blocks: Any) -> Any:
        """The call's own result. There is a block for each source."""
        operands, rows = self._operands(blocks)
        arguments = self.work.arguments | operands
        if arguments.get("threads") is None:
            at_once = min(len(self.work.chunks), _tasks_at_once(self.work.name))
            arguments["threads"] = max(1, usable_cores() // at_once)
        try:
            with holding_warnings() as held:
                return self.work.call(**arguments)
        except InvalidRowError as error:
            raise self._located(error, rows) from None
        finally:
            for warning in held:
                if not isinstance(warning, FormatWarning):
                    _warn(str(warning), type(warning))
                elif rows >= self.work.rows_to_warn:
                    _warn(f"in a partition, {warning}", FormatWarning)

    def _operands(self, blocks: Sequence[Any]) -> tuple[dict[str, Any], float]:
        """And the number of rows. A call would take a column of one row for a single value."""
        singles: dict[str, Any] = {}
        columns: dict[str, Any] = {}
        series: Sequence[Any] = ()
        for (kind, names), block in zip(self.work.sources, blocks, strict=True):
            if kind == "series":
                series = block
                columns.update(zip(names, block, strict=True))
            else:
                (singles if kind == "single" else columns)[names[0]] = block
        lengths = {f"for {name}": len(column) for name, column in columns.items()}
        if self.start is not None:
            lengths["by the chunks"] = int(self.work.chunks[self.index])
        if len(set(lengths.values())) > 1:
            counts = ", ".join(f"{length} {what}" for what, length in lengths.items())
            raise ValueError(
                f"the operands differ in the number of rows of partition {self.index}: {counts}"
            )
        labels = [getattr(each, "index", each) for each in series if len(each)]
        if not all(labels[0].equals(other) for other in labels[1:]):
            raise ValueError(
                f"the series differ in the index of partition {self.index}: take them from one"
                " DataFrame, or to pair rows by position, use reset_index(drop=True) on each"
            )
        for name in self.work.integers:
            refuse_decimals(name, columns[name])
        return singles | columns | self.in_memory, max(lengths.values())

    def _located(self, error: InvalidRowError, count: float) -> InvalidRowError:
        """The error of a partition of `count` rows, with their places in the whole column."""
        rows = [(self.start or 0) + row for row in error.rows]
        where = f" of partition {self.index}" if self.start is None else ""
        located = InvalidRowError(
            f"row {rows[0]}{where}: {error.reason} ({len(rows)} of {count} rows of its partition"
            " are bad; errors='mask' returns the others)",
            rows,
            operand=error.operand,
            cause=error.cause,
            reason=error.reason,
        )
        if self.start is None:
            located.partition = self.index
        return located


def _worker() -> Any:
    """The worker of a cluster that runs this task, if one does."""
    try:
        return sys.modules["distributed"].get_worker()
    except (KeyError, ValueError):
        return None


def _warn(message: str, category: type[Warning]) -> None:
    """A worker's own warnings go only to its log."""
    (warnings if _worker() is None else sys.modules["distributed"]).warn(message, category)


def _tasks_at_once(name: str) -> int:
    """On this machine, for the map of that name."""
    if (worker := _worker()) is None:
        return int(dask.config.get("num_workers", None) or usable_cores())
    return _threads_on_host(worker.address, name)


@lru_cache(maxsize=64)
def _threads_on_host(address: str, _map_name: str) -> int:
    """Of all workers beside this one. The scheduler is asked once a map, as they come and go."""
    worker = _worker()

    async def ask() -> Any:
        return await worker.scheduler.ncores()

    answer = asyncio.run_coroutine_threadsafe(ask(), worker.loop.asyncio_loop)
    try:
        threads = answer.result(_SCHEDULER_SECONDS)
    except (OSError, concurrent.futures.TimeoutError):
        threads = {}
    host = address.rpartition(":")[0]
    here = sum(count for other, count in threads.items() if other.rpartition(":")[0] == host)
    return int(max(here, worker.state.nthreads))
