"""Strided memory on a GPU, whether ours or another library's."""

import math
import operator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _native
from .._base.devices import usable_cores

# Starting a copy takes as long as moving this much.
_BYTES_WORTH_A_COPY = 1 << 17


def packed_strides(shape: tuple[int, ...], itemsize: int, order: str = "C") -> tuple[int, ...]:
    inner_first = shape[:0:-1] if order == "C" else shape[:-1]
    strides = tuple(accumulate(inner_first, operator.mul, initial=itemsize))[: len(shape)]
    return strides[::-1] if order == "C" else strides


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class GpuView:
    owner: object  # keeps the memory alive
    ordinal: int
    address: int  # of the element whose indices are all zero
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    read_only: bool = False

    @classmethod
    def empty(
        cls, shape: tuple[int, ...], dtype: DTypeLike, ordinal: int, order: str = "C"
    ) -> "GpuView":
        kind = np.dtype(dtype)
        memory = _native.allocate(ordinal, kind.itemsize * math.prod(shape))
        strides = packed_strides(shape, kind.itemsize, order)
        return cls(memory, ordinal, memory.address, kind, shape, strides)

    @classmethod
    def upload(cls, array: NDArray[Any], ordinal: int) -> "GpuView":
        order: Literal["C", "F"] = "F" if _is_column_major(array) else "C"
        view = cls.empty(array.shape, array.dtype, ordinal, order)
        view.overwrite(array.ravel(order))
        return view

    @property
    def is_aligned(self) -> bool:
        return math.gcd(self.address, *self.strides) % self.dtype.itemsize == 0

    def at(self, index: int, axis: int = 0) -> "GpuView":
        """The slice of length one."""
        shape = (*self.shape[:axis], 1, *self.shape[axis + 1 :])
        return replace(self, address=self.address + index * self.strides[axis], shape=shape)

    def rows(self, start: int, stop: int) -> "GpuView":
        return replace(self.at(start), shape=(stop - start, *self.shape[1:]))

    def overwrite(self, array: NDArray[Any]) -> None:
        """Copies a contiguous array over this one, which is contiguous and as large."""
        _native.upload(self.ordinal, self.address, array.ravel().view(np.uint8), usable_cores())

    def download(self) -> NDArray[Any]:
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype)
        reaches = [(size - 1) * step for size, step in zip(self.shape, self.strides, strict=True)]
        length = sum(map(abs, reaches)) + self.dtype.itemsize
        if length > 4 * self.dtype.itemsize * math.prod(self.shape) + _BYTES_WORTH_A_COPY:
            axis = int(np.argmax(np.abs(reaches)))
            if length > self.shape[axis] * _BYTES_WORTH_A_COPY:
                parts = [self.at(index, axis).download() for index in range(self.shape[axis])]
                return np.asarray(np.concatenate(parts, axis), order="F" if axis else "C")

        before, span = -sum(reach for reach in reaches if reach < 0), np.empty(length, np.uint8)
        _native.download(self.ordinal, span, self.address - before, usable_cores())
        array: NDArray[Any] = np.ndarray(self.shape, self.dtype, span, before, self.strides)
        if array.flags.forc:
            return array
        array = array.copy("F" if _is_column_major(array) else "C")
        span.fill(0)  # What lies between the elements may be keys.
        return array

    def share(self) -> None:
        """Notes that another library can now reach the memory."""
        _native.open_gpu(self.ordinal)  # With the context lost, the address may be another array's.
        if isinstance(self.owner, _native.Allocation):
            self.owner.shared = True

    def settle(self) -> None:
        """Waits for what other libraries may be writing, on streams that we were never told of."""
        if not isinstance(self.owner, _native.Allocation) or self.owner.shared:
            _native.wait_for_all_streams(self.ordinal)

    def native_rows(self) -> _native.GpuRows:
        (rows, count), (row_step, step) = self.shape, self.strides
        size = self.dtype.itemsize
        return _native.GpuRows(self.address, rows, count * size, row_step, step, size == 4)


def _is_column_major(array: NDArray[Any]) -> bool:
    return array.ndim > 1 and 0 < abs(array.strides[0]) < abs(array.strides[-1])
