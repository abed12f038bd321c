"""The types of operands and results, as type checkers see them.

A result is on the GPU if an operand is. So `R` and `B`, the types of an array of values and of one
of bools, are NumPy's unless an operand is a DeviceArray, which binds both to itself. An array of
another library counts as one on the host: `to_device` makes a DeviceArray of it without a copy.
A result that is in limb form because its first operand is counts as one in byte form.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol, SupportsIndex, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from .._rows import ByteRows
from .device_array import DeviceArray

Bytes: TypeAlias = NDArray[np.uint8]
Bools: TypeAlias = NDArray[np.bool_]
Limbs: TypeAlias = NDArray[np.uint32]
Array: TypeAlias = Bytes | Limbs | DeviceArray
Verdicts: TypeAlias = Bools | DeviceArray

# What a call gives, with either value of `errors`.
Values: TypeAlias = Array | tuple[Array, Verdicts]
Varying: TypeAlias = ByteRows | tuple[ByteRows, Bools]
Parts: TypeAlias = tuple[Array, ...] | tuple[tuple[Array, ...], Verdicts]

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    R = TypeVar("R", bound=Array, default=Bytes)
    L = TypeVar("L", bound=Array, default=Limbs)
    B = TypeVar("B", bound=Verdicts, default=Bools)
else:
    from typing import TypeVar

    R, L, B = TypeVar("R"), TypeVar("L"), TypeVar("B")

_R_co = TypeVar("_R_co", covariant=True)
_B_co = TypeVar("_B_co", covariant=True)


class _OnGpu(Protocol[_R_co, _B_co]):
    def _result_types(self) -> tuple[_R_co, _B_co]: ...


class _Indexed(Protocol):
    def __getitem__(self, index: Any, /) -> Any: ...


class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> object: ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


_OnHost: TypeAlias = Iterable[Any] | _Indexed | SupportsIndex | _ArrowArray | _ArrowStream | None
In: TypeAlias = _OnGpu[_R_co, _B_co] | _OnHost  # an operand


class Run(TypedDict, total=False):
    """The options of every batch call."""

    device: str | None
    threads: int | None
    progress: bool
