"""The groups of a sum."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import bounded
from .._base.status import Cause, bad_rows_error, fault_of
from .._data import series
from .._data.columns import AnyColumn, Column, GpuColumn
from .._data.device_array import find_on_gpu
from .._data.gpu_view import GpuView
from .._data.kinds import small_integer
from .._data.operands import read
from .._ops.sums import GROUP

MOST_GROUPS = 1 << 28
# Every chunk leaves a partial sum for each group of its job, so more groups take several jobs.
GROUPS_A_JOB = 1 << 12
_NUMBER = small_integer("group")


class Groups:
    """Native code reads an array of them where it is, if they are few enough for one job.

    It also checks them then, since a pass of NumPy's takes longer than a GPU's whole sum.
    """

    def __init__(self, given: object, size: int | None) -> None:
        self._given = given
        self._limit = MOST_GROUPS if size is None else bounded("size", size, 0, MOST_GROUPS)
        self._numbers: NDArray[np.uint32] | None = None
        view = None if series.is_arrow(given) else find_on_gpu(given)
        gpu = None if view is None else view.ordinal
        if view is not None:
            given = view if size is not None else view.download()
        self.column: AnyColumn
        self.size = self._limit
        if isinstance(given, np.ndarray | GpuView) and _is_readable(given):
            if size is None and isinstance(given, np.ndarray):
                self.size = int(given.max()) + 1
            if 0 < self.size <= GROUPS_A_JOB:
                self.column = _in_place(given, gpu)
                return
        if size is None:
            self.size = int(self.numbers.max()) + 1 if len(self.numbers) else 0
        self.column = groups_column(self.numbers, gpu)

    @property
    def numbers(self) -> NDArray[np.uint32]:
        """The group of each row, on the host."""
        if self._numbers is None:
            self._numbers = self.check().astype(np.uint32)
        return self._numbers

    def check(self) -> NDArray[Any]:
        """Raises if one is bad."""
        column = read(self._given, _NUMBER).on_host()
        numbers = np.ascontiguousarray(column.data).view(">u8")[:, 0]
        causes = column.first_causes((numbers >= self._limit) * np.uint8(Cause.RANGE))
        if causes.any():
            cause = int(causes[np.argmax(causes != 0)])
            advice = f": number the groups from 0 to below {self._limit:,}"
            advice += ", as pandas.factorize does for labels" * (cause != Cause.RANGE)
            fault = fault_of(cause, "groups", _NUMBER.name, advice)
            raise bad_rows_error(causes, fault, may_mask=False)
        return numbers


def groups_column(numbers: NDArray[Any], gpu: int | None = None) -> Column:
    """Of a job's groups, which are below 2^16."""
    return Column(GROUP, numbers.astype("<u2").view(np.uint8).reshape(-1, 2), gpu=gpu)


def _is_readable(array: NDArray[Any] | GpuView) -> bool:
    """Whether its bytes are little-endian, with those of any negative value out of range."""
    is_column = type(array) in (np.ndarray, np.memmap, GpuView) and len(array.shape) == 1
    return is_column and array.shape[0] > 1 and array.dtype.str[:2] in ("<i", "<u")


def _in_place(array: NDArray[Any] | GpuView, gpu: int | None) -> AnyColumn:
    if isinstance(array, np.ndarray):
        return Column(GROUP, array[:, None].view(np.uint8), gpu=gpu)
    shape, strides = (*array.shape, array.dtype.itemsize), (*array.strides, 1)
    return GpuColumn(GROUP, replace(array, dtype=np.dtype(np.uint8), shape=shape, strides=strides))
