"""Reading every form of operand into a column, without a copy where the layout allows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._native import Reading
from ._rows import ByteRows, take_rows
from ._status import Cause


@dataclass(frozen=True)
class Kind:
    """What an operand holds."""

    name: str
    reading: Reading
    widths: tuple[int, ...] = ()  # the lengths in bytes that a row may have; if none, any
    integer_width: int = 0  # of each integer of a row, if there is a limb form, which is widths[0]
    advice: str = ""  # for an array of the wrong width

    @property
    def lengths(self) -> str:
        return " or ".join(map(str, self.widths)) + " bytes"


@dataclass(frozen=True, repr=False)
class Column:
    """A 2-D array in byte or limb form; or flat bytes, and the offsets of the rows in them."""

    kind: Kind
    data: NDArray[Any]
    offsets: NDArray[np.int64] | None = None
    causes: NDArray[np.uint8] | None = None  # of the rows that could not be read

    def __len__(self) -> int:
        return len(self.data) if self.offsets is None else len(self.offsets) - 1

    @property
    def storage(self) -> tuple[NDArray[Any], NDArray[np.int64] | None]:
        return self.data, self.offsets

    @property
    def is_limbs(self) -> bool:
        return bool(self.data.dtype == np.uint32)

    @property
    def total_bytes(self) -> int:
        return self.data.nbytes if self.offsets is None else int(self.offsets[-1] - self.offsets[0])

    def lengths(self) -> NDArray[np.int64]:
        if self.offsets is None:
            return np.broadcast_to(np.int64(self.data.shape[1] * self.data.itemsize), len(self))
        return np.diff(self.offsets)

    def take(self, rows: NDArray[np.intp]) -> "Column":
        """These rows, which must be good. A single value stays one."""
        if len(self) == 1:
            return self
        if self.offsets is None:
            return Column(self.kind, self.data[rows])
        return Column(self.kind, *take_rows(self.data, self.offsets, rows))

    def as_bytes(self) -> "Column":
        """In byte form, with the bytes of each row adjacent."""
        if self.is_limbs:
            return replace(self, data=limbs_to_bytes(self.data, self.kind.integer_width))
        if self.offsets is None and self.data.strides[1] != 1:
            return replace(self, data=self.data.copy())
        return self


def limbs_to_bytes(limbs: NDArray[np.uint32], width: int) -> NDArray[np.uint8]:
    """`width`, that of each integer, is a multiple of 4."""
    rows, count = limbs.shape
    integers = limbs.reshape(rows, 4 * count // width, width // 4)[:, :, ::-1]
    return integers.astype(">u4", order="C").reshape(rows, count).view(np.uint8)


def read(value: object, kind: Kind) -> Column:
    if isinstance(value, ByteRows):
        return _from_flat(kind, value._data, value._offsets)
    if isinstance(value, list | tuple):
        return _from_items(value, kind)
    if isinstance(value, bytes):
        return _from_array(np.frombuffer(value, np.uint8), kind)
    if isinstance(value, str | int | np.generic):
        return _from_items([value], kind)
    return _from_array(as_array(value, kind.name), kind)


def as_array(value: Any, name: str) -> NDArray[Any]:
    if isinstance(value, np.ndarray):
        if type(value) is not np.ndarray and hasattr(value, "mask"):
            raise TypeError(f"{name}: the mask of a masked array would be lost; fill or drop rows")
        return np.asarray(value)
    if hasattr(value, "__cuda_array_interface__"):
        raise TypeError(f"{name}: the array is on a GPU; copy it to the host first")
    if hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    try:
        view = memoryview(value)
    except TypeError:
        raise TypeError(
            f"{name}: expected an array, a list or a single value, not {type(value).__name__}"
        ) from None
    return np.asarray(view).view(np.uint8) if view.format.endswith("c") else np.asarray(view)


def _from_items(items: Sequence[object], kind: Kind) -> Column:
    try:
        packed = _native.pack(tuple(items), kind.reading, kind.widths[0] if kind.widths else 0)
    except TypeError as error:
        raise TypeError(f"{kind.name}: {error}") from None
    return _from_flat(kind, *packed)


def _from_flat(
    kind: Kind,
    data: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    causes: NDArray[np.uint8] | None = None,
) -> Column:
    if len(offsets) == 2:
        return Column(kind, data[None, offsets[0] : offsets[1]], None, causes)
    return Column(kind, data, offsets, causes)


def _from_array(array: NDArray[Any], kind: Kind) -> Column:
    dtype, name = array.dtype, kind.name
    if dtype.kind == "S":
        raise TypeError(
            f"{name}: NumPy's S dtype pads and strips zero bytes. If every row has the full width,"
            " pass array.view(np.uint8).reshape(len(array), -1); otherwise keep a list of bytes"
        )
    if dtype.kind in "OUT" and array.ndim <= 1:
        return _from_items(array.reshape(-1).tolist(), kind)
    if dtype == np.int64 and array.ndim <= 1 and kind.reading == Reading.INTEGER:
        return _from_int64(array.reshape(-1), kind)
    if dtype == np.uint8 and array.ndim == 1:
        return Column(kind, array[None])

    if dtype == np.uint8:
        if array.ndim == 2 and (not kind.widths or array.shape[1] in kind.widths):
            return Column(kind, array)
        expected = f"a row of {kind.lengths if kind.widths else 'bytes'}{kind.advice}"
    elif dtype == np.uint32 and kind.integer_width:
        if array.ndim == 2 and 4 * array.shape[1] == kind.widths[0]:
            return Column(kind, array)
        expected = f"a row of {kind.widths[0] // 4} limbs"
    else:
        forms = "uint8 (bytes) or uint32 (limbs)" if kind.integer_width else "uint8"
        raise TypeError(f"{name}: expected an array of {forms}, not {array.ndim}-D {dtype}")
    raise ValueError(f"{name}: the array has shape {array.shape}, and each needs {expected}")


def _from_int64(values: NDArray[np.int64], kind: Kind) -> Column:
    width = kind.widths[0]
    data = np.zeros((len(values), max(width, 8)), np.uint8)
    data[:, -8:] = values.astype(">i8").view(np.uint8).reshape(-1, 8)
    causes = np.zeros(len(values), np.uint8)
    causes[data[:, :-width].any(axis=1)] = Cause.TOO_LARGE
    causes[values < 0] = Cause.NEGATIVE
    return Column(kind, data[:, -width:], None, causes)
