"""Results whose rows differ in length."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from . import _native


class ByteRows(Sequence[bytes]):
    """A read-only sequence of `bytes`, stored in one buffer. Any call takes it as an operand."""

    __module__ = "ecbatch"
    __slots__ = ("_data", "_offsets")
    _data: NDArray[np.uint8]
    _offsets: NDArray[np.int64]

    def __init__(self) -> None:
        raise TypeError("ByteRows are results of calls; a list of bytes serves as an operand")

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @overload
    def __getitem__(self, index: SupportsIndex) -> bytes: ...
    @overload
    def __getitem__(self, index: slice) -> "ByteRows": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "bytes | ByteRows":
        if isinstance(index, slice):
            rows = range(len(self))[index]
            if rows.step == 1:
                return byte_rows(self._data, self._offsets[rows.start :][: len(rows) + 1])
            return byte_rows(
                *_native.take_rows((self._data, self._offsets), np.arange(len(self))[index], 1)
            )
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"row {index} is out of range for {len(self)} rows")
        row = operator.index(index) % len(self)
        return self._data[self._offsets[row] : self._offsets[row + 1]].tobytes()

    def __iter__(self) -> Iterator[bytes]:
        for start in range(0, len(self), 4096):
            yield from self[start : start + 4096].tolist()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ByteRows | list):
            return NotImplemented
        return self.tolist() == list(other)

    def __repr__(self) -> str:
        # The rows may be secret.
        return f"<ByteRows: {len(self)} rows, {self._offsets[-1] - self._offsets[0]} bytes>"

    def __reduce__(self) -> tuple[Any, ...]:
        return byte_rows, self._own_storage()

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        """Large binary, without a copy. It is for the consumer to cast to another type."""
        return _native.export_arrow_array(self._own_storage())

    def tolist(self) -> list[bytes]:
        """A copy of the rows, as a list of `bytes`."""
        return _native.to_bytes((self._data, self._offsets))

    def _own_storage(self) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        # A slice shares its buffer with rows that must not travel with it.
        first, last = self._offsets[0], self._offsets[-1]
        return self._data[first:last], self._offsets - first if first else self._offsets


# Pickles name this function, so it keeps its name and place.
def byte_rows(data: NDArray[np.uint8], offsets: NDArray[np.int64]) -> ByteRows:
    rows = object.__new__(ByteRows)
    rows._data, rows._offsets = data, offsets
    return rows


def offsets_of(lengths: NDArray[np.integer[Any]]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def put_rows(into: ByteRows, rows: NDArray[np.intp], data: NDArray[np.uint8]) -> None:
    """`data` is the new bytes of those rows, end to end."""
    lengths = into._offsets[rows + 1] - into._offsets[rows]
    shifts = into._offsets[rows] - offsets_of(lengths)[:-1]
    into._data[np.repeat(shifts, lengths) + np.arange(len(data))] = data


def without_bad_rows(rows: ByteRows, good: NDArray[np.bool_]) -> ByteRows:
    """A copy, in which they are empty."""
    data, offsets = rows._own_storage()
    lengths = np.diff(offsets)
    return byte_rows(data[np.repeat(good, lengths)], offsets_of(lengths * good))
