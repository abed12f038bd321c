"""Conversions between the byte form, the limb form, integers, text and Arrow, on the host."""

from __future__ import annotations

import operator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._base.arguments import Errors, Mask, Raise
from .._base.errors import shown
from .._base.status import check_errors_option, raise_if_bad
from .._native import Reading
from .._rows import ByteRows, byte_rows
from .columns import Column, Kind, limbs_to_bytes
from .device_array import find_on_gpu, placed
from .interchange import host_array
from .operands import read
from .types import B, Bools, In, L, R, Values, Varying

if TYPE_CHECKING:
    import pyarrow

_ROW = Kind("row", Reading.HEX)


def to_limbs(rows: In[L, Any], width: int) -> L:
    """Rows of bytes as a column-major uint32 array, which is the limb form.

    A row is split into big-endian integers of `width` bytes, and each integer into 32-bit limbs,
    the least significant first.
    """
    width = _checked_width(width)
    column = read(rows, _ROW).on_host()
    if column.offsets is None:
        length = column.data.shape[1] or width
    else:  # What lies under a null may have any length.
        length = int(column.lengths().max(initial=0, where=_causes(column) == 0)) or width
    data, status = column.fixed(length)
    raise_if_bad(status, "rows", "row")
    if length % width:
        raise ValueError(f"rows of {length} bytes are not made of integers of {width} bytes")
    count, limbs = length // width, -(-width // 4)
    padded = np.zeros((len(data), count, 4 * limbs), np.uint8)
    padded[:, :, -width:] = data.reshape(len(data), count, width)
    words = padded.view(">u4")[:, :, ::-1].reshape(len(data), count * limbs)
    return placed(column.gpu, words.astype(np.uint32, order="F"))


def from_limbs(limbs: In[R, Any], width: int) -> R:
    """Undoes `to_limbs`: a uint8 array, in which each integer has `width` big-endian bytes."""
    width = _checked_width(width)
    view, padded = find_on_gpu(limbs), -(-width // 4) * 4
    array = host_array(limbs, "limbs") if view is None else view.download()
    if array.dtype != np.uint32:
        raise TypeError(f"limbs: expected an array of uint32, not {array.dtype}")
    if array.ndim != 2 or array.shape[1] == 0 or 4 * array.shape[1] % padded:
        raise ValueError(
            f"limbs: shape {array.shape} is not rows of {padded // 4} limbs an integer"
        )
    data, causes = limbs_to_bytes(array, width)
    raise_if_bad(causes, "limbs", "integer")
    return placed(None if view is None else view.ordinal, data)


@overload
def from_ints(values: In[R, B], width: int, *, errors: Raise = ...) -> R: ...
@overload
def from_ints(values: In[R, B], width: int, *, errors: Mask) -> tuple[R, B]: ...
def from_ints(values: object, width: int, *, errors: Errors = "raise") -> Values:
    """A uint8 array with a row of `width` big-endian bytes for each integer.

    An integer is an int, or hex of any length after 0x.
    """
    check_errors_option(errors)
    width = _checked_width(width)
    column = read(values, Kind("integer", Reading.INTEGER, (width,))).on_host()
    return _deliver(column, *column.fixed(width), errors, "values")


@overload
def to_array(rows: In[R, B], width: int, *, errors: Raise = ...) -> R: ...
@overload
def to_array(rows: In[R, B], width: int, *, errors: Mask) -> tuple[R, B]: ...
def to_array(rows: object, width: int, *, errors: Errors = "raise") -> Values:
    """A uint8 array of shape (rows, width), from any column of such rows. A str is hex."""
    check_errors_option(errors)
    width = _checked_width(width)
    column = read(rows, Kind("row", Reading.HEX, (width,))).on_host()
    return _deliver(column, *column.fixed(width), errors)


@overload
def from_hex(rows: object, *, errors: Raise = ...) -> ByteRows: ...
@overload
def from_hex(rows: object, *, errors: Mask) -> tuple[ByteRows, Bools]: ...
def from_hex(rows: object, *, errors: Errors = "raise") -> Varying:
    """ByteRows, from hex in either case, with or without 0x. Bytes are taken as text too."""
    return _decoded(rows, Reading.FROM_HEX, errors)


@overload
def from_base64(rows: object, *, errors: Raise = ...) -> ByteRows: ...
@overload
def from_base64(rows: object, *, errors: Mask) -> tuple[ByteRows, Bools]: ...
def from_base64(rows: object, *, errors: Errors = "raise") -> Varying:
    """ByteRows, from base64 in either alphabet, padded or not. Bytes are taken as text too."""
    return _decoded(rows, Reading.FROM_BASE64, errors)


def to_ints(rows: object, byteorder: Literal["big", "little"] = "big") -> list[int]:
    """Each row of bytes as one integer."""
    if byteorder not in ("big", "little"):
        raise ValueError(f"byteorder must be 'big' or 'little', not {shown(byteorder)}")
    return _native.to_ints(_readable(rows).storage, byteorder == "little")


def to_hex(rows: object) -> list[str]:
    """Each row of bytes as lower-case hex, without 0x."""
    return _native.to_hex(_readable(rows).storage)


def to_arrow(rows: object) -> pyarrow.Array:
    """A pyarrow array, which shares the memory of the rows if they are adjacent on the host.

    It is fixed-size binary if all rows have one length. Otherwise, and always for ByteRows, it is
    large binary.
    """
    try:
        import pyarrow
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            'to_arrow needs pyarrow: pip install "ecbatch[arrow]"', name=error.name
        ) from None
    if isinstance(rows, ByteRows):
        return pyarrow.array(rows)
    column = _readable(rows)
    if column.offsets is None and column.data.shape[1] != 0:
        return pyarrow.array(_FixedRows(np.ascontiguousarray(column.data)))
    return pyarrow.array(_as_byte_rows(column))


@dataclass(frozen=True, eq=False, repr=False)
class _FixedRows:
    data: NDArray[np.uint8]

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return _native.export_arrow_array((self.data, None))


def _decoded(rows: object, reading: Reading, errors: str) -> Any:
    check_errors_option(errors)
    # Rows of varying length are on the host, wherever their text was.
    column = replace(read(rows, Kind("row", reading)).on_host(), gpu=None)
    return _deliver(column, _as_byte_rows(column), _causes(column), errors)


def _as_byte_rows(column: Column) -> ByteRows:
    flat = column.flat(len(column))
    assert flat.offsets is not None
    return byte_rows(flat.data, flat.offsets)


def _checked_width(width: int) -> int:
    width = operator.index(width)
    # Beyond what the native module can take, its error would show all arguments, keys among them.
    if not 1 <= width < 2**31:
        raise ValueError(f"width must be at least 1 and below 2^31, not {shown(width)}")
    return width


def _causes(column: Column) -> NDArray[np.uint8]:
    return np.zeros(len(column), np.uint8) if column.causes is None else column.causes


def _readable(rows: object) -> Column:
    column = read(rows, _ROW).on_host().as_bytes()
    raise_if_bad(_causes(column), "rows", "row")
    return column


def _deliver(
    source: Column, result: object, status: NDArray[np.uint8], errors: str, parameter: str = "rows"
) -> Any:
    if errors == "mask":
        return placed(source.gpu, result), placed(source.gpu, status == 0)
    raise_if_bad(status, parameter, source.kind.name)
    return placed(source.gpu, result)
