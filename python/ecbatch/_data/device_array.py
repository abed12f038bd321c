"""Arrays in the memory of a GPU."""

from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from .._base import devices
from . import interchange
from .gpu_view import GpuView


class DeviceArray:
    """An array on a GPU, from `to_device` or from a call that had an operand there.

    It has no arithmetic or indexing. `numpy()` copies it to the host, and `torch.from_dlpack` or
    `cupy.asarray` views it without a copy.
    """

    __module__ = "ecbatch"
    __slots__ = ("__weakref__", "_view")
    _view: GpuView

    def __init__(self) -> None:
        raise TypeError("a DeviceArray comes from to_device, or is the result of a call")

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis, as in NumPy. The first axis of a result is its rows."""
        return self._view.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy dtype of the elements: uint8 for bytes, uint32 for limbs, bool for verdicts."""
        return self._view.dtype

    @property
    def device(self) -> str:
        """The GPU that holds the array, as `device=` names it, such as "cuda:0"."""
        return f"cuda:{self._view.ordinal}"

    def numpy(self) -> NDArray[Any]:
        """A copy on the host, in column-major order if the array is."""
        self._view.settle()
        return self._view.download()

    if TYPE_CHECKING:

        def _result_types(self) -> "tuple[DeviceArray, DeviceArray]":
            """Tells a type checker that a call on this array gives its results on the GPU."""

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array without axes has no length")
        return self.shape[0]

    def __bool__(self) -> NoReturn:
        raise TypeError("a DeviceArray has no truth value; use .numpy().all() or .numpy().any()")

    # Comparing identities instead would make `verdicts == False` false, whatever they are.
    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("a DeviceArray cannot be compared; compare its .numpy()")

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("a DeviceArray is on a GPU; .numpy() copies it to the host")

    def __repr__(self) -> str:
        return f"<DeviceArray {self.dtype} {self.shape} on {self.device}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return to_device, (self.numpy(), self.device)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return interchange.array_interface(self._view)

    def __dlpack_device__(self) -> tuple[int, int]:
        return interchange.CUDA, self._view.ordinal

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return interchange.export(self._view, stream, max_version, dl_device, copy)


def device_array(view: GpuView) -> DeviceArray:
    array = object.__new__(DeviceArray)
    array._view = view
    return array


def placed(gpu: int | None, array: Any) -> Any:
    """A result as the caller gets it: on that GPU, if there is one."""
    if gpu is None:
        return array
    return device_array(array if isinstance(array, GpuView) else GpuView.upload(array, gpu))


def find_on_gpu(value: object) -> GpuView | None:
    """The array that `value` has on a GPU, once whoever is writing it has finished."""
    if isinstance(value, DeviceArray):
        value._view.settle()
        return value._view
    return interchange.find(value)


def to_device(array: object, device: str = "cuda") -> DeviceArray:
    """The array on that GPU, in column-major order if it was. One that is there is not copied."""
    ordinal = devices.parse_gpu(device)
    if (view := find_on_gpu(array)) is not None:
        if view.ordinal == ordinal:
            return device_array(view)
        array = view.download()
    host = interchange.host_array(
        array, "to_device", "an array, such as to_array makes from a list"
    )
    if host.dtype.kind not in "biuf" or not host.dtype.isnative or host.itemsize > 8:
        raise TypeError(
            f"to_device: expected an array of numbers or bools, not of {host.dtype}; to_array makes"
            " one from rows of bytes or hex"
        )
    uploaded = GpuView.upload(host, ordinal)
    devices.started.add(devices.Device("cuda", ordinal))
    return device_array(uploaded)


# So that a pickle names nothing private.
to_device.__module__ = "ecbatch"
