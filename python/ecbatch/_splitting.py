"""Cutting a result into several arrays, for the calls that return a tuple."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _running, _self_test
from ._columns import Column, GpuColumn, Kind, Operand
from ._costs import Estimate
from ._device_array import placed
from ._devices import CPU, Device
from ._domain import SM9
from ._gpu_view import GpuView
from ._job import Job
from ._native import Reading

_PART = Kind("part", Reading.HEX)
_BYTES_WORTH_THREADS = 1 << 20

Result = NDArray[Any] | GpuView | None


def split(joint: Result, columns: Sequence[slice], home: int | None, threads: int) -> Any:
    """A new array for each slice of the columns, on the GPU `home` if there is one."""
    assert joint is not None
    return tuple(_part(joint, each, home, threads) for each in columns)


def wipe(result: Result) -> None:
    # What is on a GPU is wiped as it is dropped.
    if isinstance(result, np.ndarray):
        result.fill(0)


def _part(joint: NDArray[Any] | GpuView, columns: slice, home: int | None, threads: int) -> Any:
    if isinstance(joint, GpuView):
        start, stop, _ = columns.indices(joint.shape[1])
        view = replace(joint, address=joint.address + start, shape=(joint.shape[0], stop - start))
        gpu = Device("cuda", joint.ordinal)
        _self_test.require_passed(gpu, SM9, "copy")
        return placed(home, _copied(GpuColumn(_PART, view), gpu, home, threads))
    rows = joint[:, columns]
    if home is not None:
        part = rows.copy()
        try:
            return placed(home, part)
        finally:
            wipe(part)
    if threads == 1 or rows.size < _BYTES_WORTH_THREADS:
        return rows.copy()
    return _copied(Column(_PART, rows), CPU, None, threads)


def _copied(column: Operand, device: Device, home: int | None, threads: int) -> Result:
    job = Job(SM9, "copy", (column,), len(column), column.longest())
    return _running.run_once(device, Estimate(job, threads), home).result
