"""Results that hold secrets: cutting one into several arrays, filling bad rows, and wiping."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.devices import CPU, Device
from .._base.domain import SM9
from .._data.columns import AnyColumn, Column, GpuColumn, Kind
from .._data.device_array import placed
from .._data.gpu_view import GpuView
from .._native import Reading
from .._ops.estimate import Estimate
from .._ops.job import Job
from .._ops.operation import Result
from .._ops.sm9_groups import COPY
from . import running, self_test

_PART = Kind("part", Reading.HEX)
_BYTES_WORTH_THREADS = 1 << 20

Joint = NDArray[Any] | GpuView | None


def split(joint: Joint, columns: Sequence[slice], result_gpu: int | None, threads: int) -> Any:
    """A new array for each slice of the columns, on the GPU `result_gpu` if there is one."""
    assert joint is not None
    return tuple(_part(joint, each, result_gpu, threads) for each in columns)


def randomize_rows(result: Joint, rows: NDArray[np.intp], columns: slice) -> None:
    """Puts fresh random bytes there, so that a peer cannot choose a secret by sending a bad row."""
    assert result is not None
    if isinstance(result, np.ndarray):
        width = len(range(result.shape[1])[columns])
        fresh = np.frombuffer(os.urandom(len(rows) * width), np.uint8)
        result[rows, columns] = fresh.reshape(len(rows), width)
        return
    span = result.rows(int(rows[0]), int(rows[-1]) + 1)
    copy = span.download()
    try:
        randomize_rows(copy, rows - rows[0], columns)
        span.overwrite(copy)
    finally:
        wipe(copy)


def wipe(result: Joint) -> None:
    # What is on a GPU is wiped as it is dropped.
    if isinstance(result, np.ndarray):
        result.fill(0)


def _part(
    joint: NDArray[Any] | GpuView, columns: slice, result_gpu: int | None, threads: int
) -> Any:
    if isinstance(joint, GpuView):
        start, stop, _ = columns.indices(joint.shape[1])
        view = replace(joint, address=joint.address + start, shape=(joint.shape[0], stop - start))
        gpu = Device("cuda", joint.ordinal)
        self_test.require_passed(gpu, SM9, COPY)
        return placed(result_gpu, _copied(GpuColumn(_PART, view), gpu, result_gpu, threads))
    rows = joint[:, columns]
    if result_gpu is not None:
        part = rows.copy()
        try:
            return placed(result_gpu, part)
        finally:
            wipe(part)
    if threads == 1 or rows.size < _BYTES_WORTH_THREADS:
        return rows.copy()
    return _copied(Column(_PART, rows), CPU, None, threads)


def _copied(column: AnyColumn, device: Device, result_gpu: int | None, threads: int) -> Joint:
    job = Job(SM9, COPY, (column,), len(column), Result(column.longest()))
    return running.run_once(device, Estimate(job, threads), result_gpu).result
