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
from .._ops.calls import INTEGER_OPERANDS
from .._rows import ByteRows

NEVER_BROADCAST = "ephemeral_secrets"


@dataclass(frozen=True, repr=False, eq=False)
class Operand:
    name: str
    value: Any
    rows: float  # NaN if unknown. An operand of one row is a single value.
    sample: Any  # stands for it in a call on no rows

    @property
    def is_array(self) -> bool:
        return isinstance(self.value, da.Array)

    @property
    def is_series(self) -> bool:
        return _is_series(self.value)


def classify(name: str, value: Any, is_one_a_call: bool) -> Operand:
    if isinstance(value, da.Array):
        operand = _of_array(name, value, is_one_a_call)
    elif _is_series(value):
        if value.dtype.kind in "bcfmM":
            raise TypeError(f"{name}: a column of {value.dtype} is not bytes, strings or integers")
        operand = Operand(name, value, math.nan, value._meta)
    else:
        refuse_collection(name, value)
        operand = _in_memory(name, value)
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


def _has_no_row_axis(name: str, array: Any) -> bool:
    is_bytes = array.ndim == 1 and array.dtype == np.uint8 and name not in INTEGER_OPERANDS
    return bool(array.ndim == 0 or is_bytes)


def _frozen(item: object) -> object:
    if isinstance(item, np.ndarray):
        return item.copy()
    return bytes(item) if isinstance(item, bytearray | memoryview) else item


def _of_array(name: str, array: Any, is_one_a_call: bool) -> Operand:
    rows, *row = (1, *array.shape) if _has_no_row_axis(name, array) else array.shape
    if any(math.isnan(length) for length in row):
        raise ValueError(
            f"{name}: the width of the array is unknown; call its compute_chunk_sizes(). A 1-D"
            " array of uint8 is a single value"
        )
    return Operand(name, array, rows, np.zeros((int(is_one_a_call), *row), array.dtype))


def _in_memory(name: str, value: Any) -> Operand:
    is_plain = isinstance(value, bytes | bytearray | str | int | np.generic)
    if is_plain or _series.is_arrow_scalar(value):
        return _single(name, _frozen(value))
    column = _sliceable(name, value)
    if isinstance(column, np.ndarray) and _has_no_row_axis(name, column):
        return _single(name, column.copy())
    rows = len(column.values if isinstance(column, _series.Integers) else column)
    if rows == 1:
        return _single(name, rows_of(column, 0, 1))
    return Operand(name, column, rows, rows_of(column, 0, 0))


def _single(name: str, value: object) -> Operand:
    return Operand(name, value, 1, [] if name == NEVER_BROADCAST else value)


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
