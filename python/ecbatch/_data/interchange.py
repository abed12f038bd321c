"""Arrays of other libraries: DLPack, the CUDA array interface and the buffer protocol.

In DLPack, strides count elements and the consumer names a stream. In the array interface they count
bytes and the producer names it. A call is complete when it returns, so in both cases we wait on the
host for what we take, and what we give needs no waiting.
"""

import operator
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .gpu_view import GpuView, packed_strides

# DLPack's device types, flags, and type codes with NumPy's kind for each.
CPU, CUDA, _CUDA_MANAGED = 1, 2, 13
_READ_ONLY, _IS_COPIED = 1, 2
_KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}
_CODES = {kind: code for code, kind in _KINDS.items()}

_LEGACY_STREAM, _NO_WAITING = 1, -1
# NumPy takes much else for a dtype, such as None and the syntax of records.
_TYPESTR = re.compile(r"[<>|=]?[a-zA-Z][0-9]+")


def host_array(value: Any, name: str, expected: str = "an array") -> NDArray[Any]:
    """For a value that is not on a GPU."""
    if isinstance(value, np.ndarray):
        if type(value) is not np.ndarray and hasattr(value, "mask"):
            raise TypeError(f"{name}: the mask of a masked array would be lost; fill or drop rows")
        return np.asarray(value)
    if hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    try:
        view = memoryview(value)
    except TypeError:
        raise TypeError(f"{name}: expected {expected}, not {type(value).__name__}") from None
    return np.asarray(view).view(np.uint8) if view.format.endswith("c") else np.asarray(view)


def find(value: Any) -> GpuView | None:
    """The array that `value` has on a GPU, once its producer has finished it."""
    if isinstance(value, np.ndarray):
        return None
    if hasattr(value, "__dlpack__") and hasattr(value, "__dlpack_device__"):
        device_type, ordinal = value.__dlpack_device__()
        if device_type not in (CUDA, _CUDA_MANAGED):
            return None
        try:
            return _from_dlpack(value, ordinal)
        except BufferError:
            # PyTorch refuses a tensor that is not on its current GPU.
            if not hasattr(value, "__cuda_array_interface__"):
                raise
            _native.wait_for_all_streams(ordinal)
    interface = getattr(value, "__cuda_array_interface__", None)
    return None if interface is None else _from_array_interface(value, interface)


def _from_dlpack(value: Any, ordinal: int) -> GpuView:
    stream = _native.intake_stream(ordinal)
    try:
        capsule = value.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # from before DLPack 1.0
        capsule = value.__dlpack__(stream=stream)
    (address, _, (code, bits, lanes), lengths, steps, flags), owner = _native.import_tensor(capsule)
    if code not in _KINDS or lanes != 1 or bits not in (8, 16, 32, 64):
        raise TypeError(
            f"the array's DLPack type (code {code}, {lanes} x {bits} bits) is not supported"
        )
    dtype, shape = np.dtype(f"{_KINDS[code]}{bits // 8}"), tuple(lengths)
    strides = tuple(step * dtype.itemsize for step in steps) or packed_strides(
        shape, dtype.itemsize
    )
    _native.wait_for_stream(ordinal, stream)
    return GpuView(owner, ordinal, address, dtype, shape, strides, bool(flags & _READ_ONLY))


def _from_array_interface(value: object, interface: dict[str, Any]) -> GpuView:
    if interface.get("mask") is not None:
        raise TypeError("the mask of a masked array would be lost; fill or drop rows")
    if missing := {"typestr", "shape", "data"} - interface.keys():
        raise TypeError(f"the array's interface lacks {' and '.join(sorted(missing))}")
    typestr = interface["typestr"]
    if not isinstance(typestr, str) or not _TYPESTR.fullmatch(typestr):
        raise TypeError(f"an array of {typestr!r} on a GPU is not supported")
    dtype, shape = np.dtype(typestr), tuple(map(operator.index, interface["shape"]))
    if dtype.kind not in _CODES or not dtype.isnative:
        raise TypeError(f"an array of {dtype} on a GPU is not supported")
    steps = interface.get("strides") or packed_strides(shape, dtype.itemsize)
    strides = tuple(map(operator.index, steps))
    if len(strides) != len(shape) or min(shape, default=0) < 0:
        raise ValueError(f"no array has the shape {shape} and the strides {strides}")
    stream = interface.get("stream")
    if stream == 0:
        raise ValueError("the array's stream is 0, which the CUDA array interface does not allow")
    address, read_only = interface["data"]
    # An empty array need not have an address, and then nothing says which GPU it is on.
    ordinal = _native.owner_of(address) if address or 0 not in shape else 0
    if stream is None and interface.get("version", 0) < 3:  # which had no way to name one
        _native.wait_for_all_streams(ordinal)
    else:
        # Numba names no stream for work on the default one, which our streams do not wait for.
        _native.wait_for_stream(ordinal, stream or _LEGACY_STREAM)
    return GpuView(value, ordinal, address or 0, dtype, shape, strides, bool(read_only))


def array_interface(view: GpuView) -> dict[str, Any]:
    view.settle()
    view.share()
    packed = view.strides == packed_strides(view.shape, view.dtype.itemsize)
    return {
        "version": 3,
        "shape": view.shape,
        "typestr": view.dtype.str,
        "data": (0 if 0 in view.shape else view.address, view.read_only),
        "strides": None if packed else view.strides,
        "stream": None,
    }


def export(
    view: GpuView,
    stream: int | None,
    max_version: tuple[int, int] | None,
    device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    """The capsule of `__dlpack__`, by the Python array API standard."""
    here = CUDA, view.ordinal
    wanted = here if device is None else tuple(device)
    if wanted != here and (wanted != (CPU, 0) or copy is False):
        raise BufferError(
            f"the array is on cuda:{view.ordinal}, and can only be copied to the host"
        )
    versioned = max_version is not None and max_version[0] >= 1
    if stream is not None and operator.index(stream) < 1 and stream != _NO_WAITING:
        raise ValueError(f"stream must be None, -1, 1, 2 or the address of a stream, not {stream}")
    if stream != _NO_WAITING:
        view.settle()

    if wanted != here:
        host = view.download()
        return _capsule(host, host.ctypes.data, (CPU, 0), _IS_COPIED, versioned)
    if copy:
        view = GpuView.upload(view.download(), view.ordinal)
    if not view.is_aligned or (view.read_only and not versioned):
        raise BufferError("this version of DLPack cannot describe the array; ask for a copy")
    view.share()
    flags = _IS_COPIED * bool(copy) | _READ_ONLY * view.read_only
    return _capsule(view, 0 if 0 in view.shape else view.address, here, flags, versioned)


def _capsule(
    array: GpuView | NDArray[Any],
    address: int,
    device: tuple[int, int],
    flags: int,
    versioned: bool,
) -> Any:
    size = array.dtype.itemsize
    kind, steps = (_CODES[array.dtype.kind], 8 * size, 1), [step // size for step in array.strides]
    return _native.export_tensor(
        (address, device, kind, list(array.shape), steps, flags), array, versioned
    )
