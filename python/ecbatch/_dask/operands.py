"""Telling what each operand of `ecbatch.dask.map` is, without computing it."""

import math
from dataclasses import dataclass
from typing import Any

import dask.array as da
import numpy as np
from dask.base import is_dask_collection

from .._data import series as _series
from .._data.device_array import find_on_gpu
from .._data.interchange import host_array
from .._ops.calls import is_small_integer
from .._ops.operation import Count, Operand
from .._rows import ByteRows


@dataclass(frozen=True, repr=False, eq=False)
class Argument:
    """What the caller gave for an operand."""

    declared: Operand
    value: Any
    rows: float  # NaN if unknown. An operand of one row is a single value.
    sample: Any  # stands for it in a call on no rows

    @property
    def name(self) -> str:
        return self.declared.parameter

    @property
    def is_array(self) -> bool:
        return isinstance(self.value, da.Array)

    @property
    def is_series(self) -> bool:
        return _is_series(self.value)


def classify(declared: Operand, value: Any) -> Argument:
    name, is_one_a_call = declared.parameter, declared.values is Count.ONE
    if isinstance(value, da.Array):
        operand = _of_array(declared, value, is_one_a_call)
    elif _is_series(value):
        if value.dtype.kind in "bcfmM":
            raise TypeError(f"{name}: a column of {value.dtype} is not bytes, strings or integers")
        operand = Argument(declared, value, math.nan, value._meta)
    else:
        refuse_collection(name, value)
        operand = _in_memory(declared, value)
    if is_one_a_call and operand.rows != 1:
        raise ValueError(f"{name} must be a single value, not a column")
    return operand


def refuse_collection(name: str, value: object) -> None:
    if is_dask_collection(value):
        raise TypeError(
            f"{name} cannot be a Dask {type(value).__name__}: an operand may be a Dask array or one"
            " column of a DataFrame, and anything else must be computed first"
        )


def rows_of(column: Any, start: int, stop: int) -> Any:
    """Of a column in memory: a copy, if it could change or would take other rows with it."""
    if isinstance(column, np.ndarray):
        return column[start:stop].copy("K")
    if isinstance(column, _series.Integers):
        nulls = None if column.nulls is None else rows_of(column.nulls, start, stop)
        return _series.Integers(rows_of(column.values, start, stop), nulls)
    if isinstance(column, list):
        return [_frozen(item) for item in column[start:stop]]
    if _slices_itself(column):
        return column[start:stop]
    import pyarrow

    # The pickle of a slice has the whole buffer.
    return pyarrow.concat_arrays(column[start:stop].chunks or [pyarrow.array([], column.type)])


def _is_series(value: object) -> bool:
    return _series.is_one_of(value, "dask.dataframe", "Series")


def _slices_itself(column: object) -> bool:
    """Whether the pickle of a slice has only its own rows."""
    return isinstance(column, ByteRows) or _series.is_one_of(column, "polars", "Series")


def _has_no_row_axis(declared: Operand, array: Any) -> bool:
    is_bytes = array.ndim == 1 and array.dtype == np.uint8 and not is_small_integer(declared)
    return bool(array.ndim == 0 or is_bytes)


def _frozen(item: object) -> object:
    if isinstance(item, np.ndarray):
        return item.copy()
    return bytes(item) if isinstance(item, bytearray | memoryview) else item


def _of_array(declared: Operand, array: Any, is_one_a_call: bool) -> Argument:
    rows, *row = (1, *array.shape) if _has_no_row_axis(declared, array) else array.shape
    if any(math.isnan(length) for length in row):
        raise ValueError(
            f"{declared.parameter}: the width of the array is unknown; call its"
            " compute_chunk_sizes(). A 1-D array of uint8 is a single value"
        )
    return Argument(declared, array, rows, np.zeros((int(is_one_a_call), *row), array.dtype))


def _in_memory(declared: Operand, value: Any) -> Argument:
    is_plain = isinstance(value, bytes | bytearray | str | int | np.generic)
    if is_plain or _series.is_arrow_scalar(value):
        return _single(declared, _frozen(value))
    column = _sliceable(declared.parameter, value)
    if isinstance(column, np.ndarray) and _has_no_row_axis(declared, column):
        return _single(declared, column.copy())
    rows = len(column.values if isinstance(column, _series.Integers) else column)
    if rows == 1:
        return _single(declared, rows_of(column, 0, 1))
    return Argument(declared, column, rows, rows_of(column, 0, 0))


def _single(declared: Operand, value: object) -> Argument:
    return Argument(declared, value, 1, [] if declared.values is Count.ONE_A_ROW else value)


def _sliceable(name: str, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(value)
    held = _series.contents(value, name)
    if isinstance(held, list | _series.Integers) or _slices_itself(held):
        return held
    if _series.is_arrow(held):
        import pyarrow

        is_array = hasattr(held, "__arrow_c_array__")
        return pyarrow.chunked_array([pyarrow.array(held)] if is_array else held)
    if (view := find_on_gpu(held)) is not None:
        return view.download()
    return host_array(held, name, "a Dask array or series, an array, a list or a single value")
