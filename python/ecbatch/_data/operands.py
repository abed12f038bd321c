"""Reading every form of operand into a column, without a copy where the layout allows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._base.devices import usable_cores
from .._base.status import Cause
from .._native import Reading
from .._rows import ByteRows
from . import series
from .columns import AnyColumn, Column, Excerpts, GpuColumn, Kind, causes_if_any, limb_count
from .device_array import DeviceArray, find_on_gpu
from .gpu_view import GpuView
from .interchange import host_array

_EXPECTED = "an array, a list or a single value"
_ARRAYS = np.ndarray, DeviceArray
_NUMBERS = Reading.INTEGER, Reading.LITTLE_ENDIAN


def read(value: object, kind: Kind, threads: int | None = None) -> AnyColumn:
    """`threads` is the most that may decode a large column; by default, one a usable core."""
    if kind.is_small_integer:
        return _read_small_integers(value, kind, threads)
    column: AnyColumn | None = _from_values(value, kind, threads)
    if column is None:
        if type(value) is np.ndarray:
            column = _from_array(value, kind, threads)
        elif (view := find_on_gpu(value)) is not None:
            column = _from_gpu(view, kind, threads)
        else:
            column = _from_array(host_array(value, kind.name, _EXPECTED), kind, threads)
    return column if kind.longest is None else _within_limit(column, kind.longest)


def _read_small_integers(value: object, kind: Kind, threads: int | None) -> Column:
    """As rows of 8 big-endian bytes."""
    if isinstance(value, bytes | bytearray):
        value = int.from_bytes(value, "big") if value else [b""]
    elif (
        isinstance(value, range) and max(abs(value.start), abs(value.stop), abs(value.step)) < 2**62
    ):
        value = np.arange(value.start, value.stop, value.step)
    column = _from_values(value, kind, threads)
    if column is None:
        if (view := find_on_gpu(value)) is not None:
            return replace(_from_integers(view.download(), kind), gpu=view.ordinal)
        array = host_array(value, kind.name, _EXPECTED)
        if array.dtype.kind not in "OUT":
            return _from_integers(array, kind)
        column = _from_array(array, kind, threads)
    data, causes = column.fixed(8)
    return Column(kind, data, None, causes_if_any(causes))


def _within_limit(column: AnyColumn, limit: int) -> AnyColumn:
    if column.total_bytes <= limit or column.longest() <= limit:
        return column
    causes = column.first_causes((column.lengths() > limit) * np.uint8(Cause.TOO_LONG))
    if isinstance(column, GpuColumn) or column.offsets is None:
        return Column(column.kind, np.empty((len(column), 0), np.uint8), None, causes, column.gpu)
    return replace(column, causes=causes)


def _from_values(value: Any, kind: Kind, threads: int | None) -> Column | None:
    """None for what can only be an array."""
    if isinstance(value, _ARRAYS):
        return None
    if isinstance(value, Excerpts):
        return replace(value, kind=kind)
    if isinstance(value, ByteRows):
        return _from_bytes(*_storage_of(value), kind, threads)
    if isinstance(value, list | tuple):
        return _from_items(value, kind)
    if isinstance(value, bytes):
        return _from_array(np.frombuffer(value, np.uint8), kind, threads)
    if isinstance(value, str | int | np.generic) or series.is_arrow_scalar(value):
        return _from_items([value], kind)
    held = series.contents(value, kind.name)
    if isinstance(held, series.Integers):
        return _from_integers(held.values, kind, held.nulls)
    if isinstance(held, np.ndarray):
        return _from_array(held, kind, threads)
    return _from_items(held, kind) if isinstance(held, list) else _from_arrow(held, kind, threads)


def _from_arrow(value: Any, kind: Kind, threads: int | None) -> Column | None:
    if not series.is_arrow(value):
        return None
    if hasattr(value, "__arrow_c_array__"):
        schema, array = value.__arrow_c_array__()
        return _packed(_native.import_arrow_array, [schema, array], kind, _most_threads(threads))
    stream = value.__arrow_c_stream__()
    return _packed(_native.import_arrow_stream, [stream], kind, _most_threads(threads))


def _from_gpu(view: GpuView, kind: Kind, threads: int | None) -> AnyColumn:
    if not kind.bytes_are_text:
        if view.dtype == np.uint8 and len(view.shape) == 1:
            row = replace(view, shape=(1, *view.shape), strides=(0, *view.strides))
            return GpuColumn(kind, row)
        if view.dtype != np.int64:
            _check_form(view.dtype, view.shape, kind)
            if view.is_aligned:
                return GpuColumn(kind, view)
    # No kernel reads text, int64 or misaligned limbs.
    return replace(_from_array(view.download(), kind, threads), gpu=view.ordinal)


def _from_items(items: Sequence[object] | NDArray[Any], kind: Kind) -> Column:
    return _packed(_native.pack, [items], kind)


def _from_strings(strings: NDArray[Any], kind: Kind, threads: int | None) -> Column:
    # NumPy takes such a missing value for the string that it is.
    if isinstance(getattr(strings.dtype, "na_object", None), str):
        return _from_items(strings.tolist(), kind)
    if not strings.dtype.isnative:
        strings = strings.astype(strings.dtype.newbyteorder())
    return _packed(_native.pack_strings, [strings], kind, _most_threads(threads))


def _from_bytes(
    data: NDArray[Any], offsets: NDArray[np.int64] | None, kind: Kind, threads: int | None
) -> Column:
    column = Column(kind, data, offsets)
    if not kind.bytes_are_text:
        return column
    return _packed(_native.pack_bytes, [column.as_bytes().storage], kind, _most_threads(threads))


def _storage_of(rows: ByteRows) -> tuple[NDArray[np.uint8], NDArray[np.int64] | None]:
    """Only a row without offsets serves as a single value."""
    data, offsets = rows._data, rows._offsets
    return (data[None, offsets[0] : offsets[1]], None) if len(rows) == 1 else (data, offsets)


def _most_threads(threads: int | None) -> int:
    return threads or usable_cores()


def _packed(pack: Callable[..., Any], sources: Sequence[object], kind: Kind, *rest: int) -> Column:
    try:
        data, offsets, causes = pack(
            *sources, kind.reading, kind.widths[0] if kind.widths else 0, *rest
        )
    except TypeError as error:
        raise TypeError(f"{kind.name}: {error}") from None
    # What is read-only is an Arrow array's own buffer.
    return Column(kind, data, offsets, causes, is_new=data.flags.writeable)


def _from_array(array: NDArray[Any], kind: Kind, threads: int | None) -> Column:
    dtype, name = array.dtype, kind.name
    if dtype.kind == "S":
        raise TypeError(
            f"{name}: NumPy's S dtype pads and strips zero bytes. If every row has the full width,"
            " pass array.view(np.uint8).reshape(len(array), -1); otherwise keep a list of bytes"
        )
    if dtype.kind == "O" and array.ndim <= 1:
        return _from_items(np.ascontiguousarray(array), kind)
    if dtype.kind in "UT" and array.ndim <= 1:
        return _from_strings(array.reshape(-1), kind, threads)
    if dtype == np.int64 and array.ndim <= 1 and kind.reading in _NUMBERS:
        return _from_integers(array, kind)
    if dtype == np.uint8 and array.ndim == 1:
        return _from_bytes(array[None], None, kind, threads)
    _check_form(dtype, array.shape, kind)
    return _from_bytes(array, None, kind, threads)


def _check_form(dtype: np.dtype[Any], shape: tuple[int, ...], kind: Kind) -> None:
    """Raises unless an array is in the byte form or the limb form of the kind."""
    # Only int64 is a column of integers. Another dtype could hold the limbs of one value.
    may_be_column = len(shape) == 1 and dtype.kind in "iu" and kind.reading in _NUMBERS
    as_integers = "; for an integer a row, pass int64, or array.tolist()" * may_be_column
    if dtype == np.uint8:
        if len(shape) == 2 and (not kind.widths or shape[1] in kind.widths):
            return
        expected = f"a row of {kind.lengths if kind.widths else 'bytes'}{kind.advice}"
        expected += kind.mistake(shape[1]) if len(shape) == 2 else ""
    elif dtype == np.uint32 and kind.integer_width:
        limbs = limb_count(kind.widths[0], kind.integer_width)
        if len(shape) == 2 and shape[1] == limbs:
            return
        expected = f"a row of {limbs} limbs"
    else:
        forms = "uint8 (bytes) or uint32 (limbs)" if kind.integer_width else "uint8"
        raise TypeError(
            f"{kind.name}: expected an array of {forms}, not {len(shape)}-D {dtype}{as_integers}"
        )
    raise ValueError(
        f"{kind.name}: the array has shape {shape}, and each needs {expected}{as_integers}"
    )


def _from_integers(
    array: NDArray[Any], kind: Kind, nulls: NDArray[np.bool_] | None = None
) -> Column:
    if kind.reading not in _NUMBERS:
        raise TypeError(f"{kind.name}: expected a column of bytes or strings, not integers")
    if array.dtype.kind not in "iu" or array.shape[1:] not in ((), (1,)):
        raise TypeError(
            f"{kind.name}: expected a 1-D array of integers, not {array.ndim}-D {array.dtype}"
        )
    values, width = array.reshape(-1), kind.widths[0]
    data = values.astype(">u8").view(np.uint8).reshape(-1, 8)
    causes = np.zeros(len(values), np.uint8)
    if width > 8:
        data = np.pad(data, ((0, 0), (width - 8, 0)))
    elif width < 8:
        causes[data[:, :-width].any(axis=1)] = Cause.TOO_LARGE
    causes[values < 0] = Cause.NEGATIVE
    if nulls is not None:
        causes[nulls] = Cause.NULL
    rows = (
        data[:, -width:] if kind.reading == Reading.INTEGER else data[:, : -width - 1 : -1].copy()
    )
    return Column(kind, rows, None, causes_if_any(causes))
