"""What a worker runs for one partition of `ecbatch.dask.map`."""

import asyncio
import concurrent.futures
import math
import sys
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import dask.config
import numpy as np

from ._device_array import DeviceArray
from ._devices import usable_cores
from ._errors import FormatWarning, InvalidRowError, holding_warnings
from ._rows import ByteRows

_ROWS_TO_WARN = 16
_SCHEDULER_SECONDS = 5


class Source(NamedTuple):
    """What one argument of a task is, and for which operands."""

    kind: Literal["series", "column", "single"]
    names: tuple[str, ...]


def together(*partitions: Any) -> tuple[Any, ...]:
    return partitions


def as_blocks(result: Any) -> Any:
    """A call's result in NumPy arrays."""
    if isinstance(result, tuple):
        return tuple(map(as_blocks, result))
    if isinstance(result, ByteRows):
        return np.fromiter(result.tolist(), object, len(result))
    return result.numpy() if isinstance(result, DeviceArray) else result


class Work:
    """What the partitions of one map share."""

    def __init__(
        self,
        call: Callable[..., Any],
        arguments: dict[str, Any],
        sources: Sequence[Source],
        chunks: tuple[float, ...],
    ) -> None:
        self.call, self.arguments, self.sources = call, arguments, sources
        self.partitions = len(chunks)
        # A few unreadable rows that happen to be alone in a partition show no mistake of format.
        if math.isnan(sum(chunks)):
            self.rows_to_warn: float = min(self.partitions, 2)
        else:
            self.rows_to_warn = min(max(chunks), _ROWS_TO_WARN)


@dataclass(frozen=True, repr=False, eq=False)
class Task:
    """It hides its values from Dask, which would print and hash them, and look in them for keys."""

    work: Work
    name: str
    index: int
    start: int | None  # of its rows in the whole column
    rows: float  # NaN if unknown
    in_memory: dict[str, Any]

    def __repr__(self) -> str:
        return f"<{self.name}, partition {self.index}>"

    def __dask_tokenize__(self) -> tuple[str, int]:
        return self.name, self.index

    def __call__(self, *blocks: Any) -> Any:
        operands, rows = self._operands(blocks)
        arguments = self.work.arguments | self.in_memory | operands
        if arguments.get("threads") is None:
            at_once = min(self.work.partitions, _tasks_at_once())
            arguments["threads"] = max(1, usable_cores() // at_once)
        try:
            with holding_warnings() as held:
                result = self._run(arguments)
        except InvalidRowError as error:
            raise self._located(error) from None
        finally:
            for warning in held:
                if not isinstance(warning, FormatWarning):
                    _warn(str(warning), type(warning))
                elif rows >= self.work.rows_to_warn:
                    _warn(f"in a partition, {warning}", FormatWarning)
        return as_blocks(result)

    def _run(self, arguments: dict[str, Any]) -> Any:
        try:
            return self.work.call(**arguments)
        except ValueError as error:
            # In a column it is only a bad row, also if it is alone in its partition.
            if not str(error).startswith("dst must not be empty"):
                raise
        return self.work.call(**arguments | {"dst": [None]})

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
            lengths["by the chunks"] = int(self.rows)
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
        return singles | columns, max(lengths.values())

    def _located(self, error: InvalidRowError) -> InvalidRowError:
        cause = str(error).partition(": ")[2]
        cause = cause.replace(" rows are bad", " rows of its partition are bad")
        if self.start is not None:
            rows = [self.start + row for row in error.rows]
            return InvalidRowError(f"row {rows[0]}: {cause}", rows)
        where = f"row {error.rows[0]} of partition {self.index}"
        located = InvalidRowError(f"{where}: {cause}", error.rows)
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


def _tasks_at_once() -> int:
    """On this machine. Only the scheduler knows which other workers it has."""
    if (worker := _worker()) is None:
        return int(dask.config.get("num_workers", None) or usable_cores())

    async def ask() -> Any:
        return await worker.scheduler.ncores()

    answer = asyncio.run_coroutine_threadsafe(ask(), worker.loop.asyncio_loop)
    try:
        threads = answer.result(_SCHEDULER_SECONDS)
    except (OSError, concurrent.futures.TimeoutError):
        threads = {}
    host = worker.address.rpartition(":")[0]
    here = sum(count for address, count in threads.items() if address.rpartition(":")[0] == host)
    return int(max(here, worker.state.nthreads))
