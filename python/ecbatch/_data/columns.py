"""Operands as the devices take them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .. import _native
from .._base.status import Cause
from .._native import Reading
from .._rows import byte_rows
from .gpu_view import GpuView

_ROWS_IN_CACHE = 1 << 13
_ROWS_FETCHED_SINGLY = 64
_OF_TEXT = frozenset((Reading.FROM_HEX, Reading.FROM_BASE64))


@dataclass(frozen=True)
class Kind:
    """What an operand holds."""

    name: str
    reading: Reading
    widths: tuple[int, ...] = ()  # the lengths in bytes that a row may have; if none, any
    integer_width: int = 0  # of each integer of a row, if there is a limb form, which is widths[0]
    advice: str = ""  # for an array of the wrong width
    longest: int | None = None  # the most bytes of a row that may have any length
    # Lengths that a row cannot have, each with a word on the mistake that would give it.
    mistakes: tuple[tuple[int, str], ...] = ()
    # A public integer below 2^64. An array of any integer dtype, even uint8, is a column of them.
    is_small_integer: bool = False
    tells_length: bool = False  # whether a message gives a row's wrong length, and the right ones
    if_not_hex: str = ""  # a word on the mistakes that give such text

    @property
    def bytes_are_text(self) -> bool:
        return self.reading in _OF_TEXT

    @property
    def lengths(self) -> str:
        if len(self.widths) > 3 and len(self.widths) == self.widths[0]:
            return f"1 to {self.widths[0]} bytes"
        return " or ".join(map(str, self.widths)) + " bytes"

    def wrong_length(self, length: int) -> str:
        """To follow the message that a row has one."""
        if not self.tells_length:
            return self.mistake(length)
        return f": it has {length} bytes, not {self.lengths}{self.mistake(length, ';')}"

    def mistake(self, length: int, after: str = ":") -> str:
        """To follow a message about a row of that length."""
        return next((f"{after} {text}" for known, text in self.mistakes if known == length), "")


def _longest(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> int:
    """The lengths of all rows at once would be a new array of many pages."""
    parts = (slice(row, row + _ROWS_IN_CACHE) for row in range(0, len(starts), _ROWS_IN_CACHE))
    return max((int((ends[part] - starts[part]).max()) for part in parts), default=0)


@dataclass(frozen=True, eq=False, repr=False)
class Column:
    """A 2-D array in byte or limb form; or flat bytes, and the offsets of the rows in them."""

    kind: Kind
    data: NDArray[Any]
    offsets: NDArray[np.int64] | None = None
    causes: NDArray[np.uint8] | None = None  # of the rows that could not be read
    gpu: int | None = None  # where the caller has the values, if these are a copy
    is_new: bool = False  # whether nothing else refers to the data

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

    def length_of(self, row: int) -> int:
        return (
            self.longest()
            if self.offsets is None
            else int(self.offsets[row + 1] - self.offsets[row])
        )

    def longest(self) -> int:
        if self.offsets is None:
            return self.data[:1].nbytes
        return _longest(self.offsets[:-1], self.offsets[1:])

    def on_host(self) -> "Column":
        return self

    def first_causes(self, later: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """That a row could not be read comes before what a parser says of it."""
        return later if self.causes is None else np.where(self.causes != 0, self.causes, later)

    def take(self, rows: NDArray[np.intp], threads: int = 1) -> "Column":
        """A copy of these rows. A single value stays one."""
        if len(self) == 1:
            return self
        causes = None if self.causes is None else causes_if_any(self.causes[rows])
        if self.offsets is None and threads > 1 and self.data.strides[1] == 1:
            return Column(self.kind, _native.look_up_rows(self.data, rows, threads), None, causes)
        if self.offsets is None:
            return Column(self.kind, self.data[rows], None, causes)
        data, offsets = _native.take_rows(self.storage, rows, threads)
        return Column(self.kind, data, offsets, causes)

    def as_bytes(self) -> "Column":
        """In byte form, with the bytes of each row adjacent."""
        if self.is_limbs:
            data, causes = limbs_to_bytes(self.data, self.kind.integer_width)
            return replace(self, data=data, causes=causes_if_any(causes))
        if self.offsets is None and self.data.strides[1] != 1:
            return replace(self, data=self.data.copy())
        return self

    def flat(self, rows: int) -> "Column":
        """With offsets that start at zero. A single value is repeated for so many rows."""
        if self.offsets is None:
            data = self.data.reshape(-1)
            offsets = np.arange(len(self) + 1, dtype=np.int64) * self.data.shape[1]
        else:
            data, offsets = byte_rows(self.data, self.offsets)._own_storage()
        data = np.ascontiguousarray(data)
        if len(self) != rows:
            data, offsets = np.tile(data, rows), np.arange(rows + 1, dtype=np.int64) * len(data)
        return replace(self, data=data, offsets=offsets)

    def fixed(self, width: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """From byte form, a new array in which bad rows are 0xFF, and the causes of its rows."""
        causes = np.zeros(len(self), np.uint8) if self.causes is None else self.causes.copy()
        if self.offsets is None and self.data.shape[1] == width:
            result = self.data if self.is_new else self.data.copy()
        else:
            causes[(causes == 0) & (self.lengths() != width)] = Cause.LENGTH
            if self.offsets is None or causes.all():
                return np.full((len(self), width), 0xFF, np.uint8), causes
            starts = np.where(causes == 0, self.offsets[:-1], 0)
            result = sliding_window_view(self.data, width)[starts]
        result[np.flatnonzero(causes)] = 0xFF
        return result, causes


@dataclass(frozen=True, eq=False, repr=False)
class Excerpts(Column):
    """A part of each of two or more rows of another column, for verifying it where it is.

    A row of `offsets` has its start and its end, and they ascend.
    """

    offsets: NDArray[np.int64] = field()

    def __len__(self) -> int:
        return len(self.offsets)

    @property
    def total_bytes(self) -> int:
        """With those between the parts, which go to a GPU with them."""
        return int(self.offsets[-1, 1] - self.offsets[0, 0])

    def lengths(self) -> NDArray[np.int64]:
        return self.offsets[:, 1] - self.offsets[:, 0]

    def length_of(self, row: int) -> int:
        return int(self.offsets[row, 1] - self.offsets[row, 0])

    def longest(self) -> int:
        return _longest(*self.offsets.T)

    def flat(self, rows: int) -> Column:
        return self.take(np.arange(rows))

    def fixed(self, width: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        return self.flat(len(self)).fixed(width)


@dataclass(frozen=True, eq=False, repr=False)
class GpuColumn:
    """A 2-D array in byte or limb form, which kernels read where it is."""

    kind: Kind
    view: GpuView
    causes = None

    def __len__(self) -> int:
        return self.view.shape[0]

    @property
    def gpu(self) -> int:
        return self.view.ordinal

    @property
    def storage(self) -> _native.GpuRows:
        return self.view.native_rows()

    @property
    def is_limbs(self) -> bool:
        return bool(self.view.dtype == np.uint32)

    @property
    def total_bytes(self) -> int:
        return len(self) * self.longest()

    def lengths(self) -> NDArray[np.int64]:
        return np.broadcast_to(np.int64(self.longest()), len(self))

    def length_of(self, row: int) -> int:
        return self.longest()

    def longest(self) -> int:
        return self.view.shape[1] * self.view.dtype.itemsize

    def on_host(self) -> Column:
        return Column(self.kind, self.view.download(), gpu=self.gpu)

    def first_causes(self, later: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return later

    def take(self, rows: NDArray[np.intp]) -> Column:
        """On the host."""
        if len(self) == 1:
            return self.on_host()
        if len(rows) > _ROWS_FETCHED_SINGLY:
            return Column(self.kind, self.view.download()[rows])
        return Column(
            self.kind, np.concatenate([self.view.at(int(row)).download() for row in rows])
        )


AnyColumn = Column | GpuColumn


def copy_if_single(column: AnyColumn) -> AnyColumn:
    """For a point that may name a table: the host has to read it, and it must not change."""
    if len(column) != 1:
        return column
    if isinstance(column, GpuColumn):
        return column.on_host()
    return replace(column, data=column.data.copy())


def unshared(column: AnyColumn) -> AnyColumn:
    """A copy, if others can write to it on the host, as another process can to a mapped file."""
    if isinstance(column, GpuColumn) or column.is_new:
        return column
    flat = column.flat(len(column)) if column.offsets is not None else column
    return replace(flat, data=flat.data.copy(), is_new=True)


def limb_count(row_width: int, width: int) -> int:
    """Of a row that is made of integers of `width` bytes."""
    return row_width // width * -(-width // 4)


def limbs_to_bytes(
    limbs: NDArray[np.uint32], width: int
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Integers of `width` bytes, and a cause for each row that has a larger one."""
    rows, each = len(limbs), limb_count(width, width)
    count = limbs.shape[1] // each
    integers = limbs.reshape(rows, count, each)[:, :, ::-1].astype(">u4", order="C").view(np.uint8)
    causes = np.asarray(integers[:, :, :-width].any(axis=(1, 2))) * np.uint8(Cause.TOO_LARGE)
    return np.ascontiguousarray(integers[:, :, -width:]).reshape(rows, count * width), causes


def causes_if_any(causes: NDArray[np.uint8] | None) -> NDArray[np.uint8] | None:
    """As a column holds them: None if no row is bad."""
    return causes if causes is not None and causes.any() else None
