"""__cuda_array_interface__ against its rules, NumPy's strides and the waits of docs/gpu-arrays.md.

The addresses and streams are made up, so the native module is replaced while they are read.
"""

from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np

from ecbatch._data import interchange

from ..choices import Choices

_GPU = 3
# Bools, integers and floats, by their names without a byte order.
_DTYPES = {np.dtype(code).str[1:]: np.dtype(code) for code in "?bhiqBHIQefdg"}


def _description(choices: Choices) -> dict[str, Any]:
    def usually(good: list[Any], bad: list[Any]) -> Any:
        return choices.one_of(bad if choices.seldom() else good)

    shape = [usually([1, 2, 0, 32, np.int64(5)], [-1, 2.0, "2"]) for _ in range(choices.below(4))]
    steps = [choices.below(256) - 128 for _ in range(len(shape) + usually([0], [1, -1]))]
    description = {
        "version": choices.below(5),
        "typestr": choices.one_of("<<|>") + usually([*_DTYPES], ["c8", "S4", "V4", "M8", "u3", ""]),
        "shape": usually([tuple(shape), shape], [None, 3]),
        "strides": choices.one_of([None, tuple(steps), steps]),
        "data": usually(
            [(choices.below(256) << 32, choices.below(2) == 1)], [(0, False), (1 << 32,), None]
        ),
        "stream": usually([None, 1, 2, 1 << 40], [0]),
        "mask": usually([None], [object(), 0]),
    }
    return {key: value for key, value in description.items() if not choices.seldom()}


def _expected(description: dict[str, Any]) -> tuple[Any, ...] | None:
    """The view's fields and the waits, or None for a description that must be refused."""
    typestr, shape, data = (description.get(key) for key in ("typestr", "shape", "data"))
    strides, stream = description.get("strides"), description.get("stream")
    if description.get("mask") is not None or stream == 0 or data is None or len(data) != 2:
        return None
    if typestr is None or (dtype := _DTYPES.get(typestr[1:])) is None:
        return None
    if typestr[0] == ">" and dtype.itemsize > 1:
        return None
    if not isinstance(shape, tuple | list) or (strides and len(strides) != len(shape)):
        return None
    if not all(isinstance(length, int | np.integer) and length >= 0 for length in shape):
        return None
    address, read_only = data
    if address == 0 and 0 not in shape:
        return None

    gpu = _GPU if address else 0
    wait = (gpu, "all" if stream is None and description.get("version", 0) < 3 else stream or 1)
    strides = None if 0 in shape else tuple(strides or np.empty(shape, dtype).strides)
    return gpu, address, dtype, tuple(shape), strides, read_only, [wait]


def _owner_of(address: int) -> int:
    if address == 0:
        raise ValueError("not on a GPU")
    return _GPU


def _read(description: dict[str, Any]) -> tuple[Any, ...] | None:
    waits: list[tuple[int, int | str]] = []
    native = SimpleNamespace(
        owner_of=_owner_of,
        wait_for_stream=lambda gpu, stream: waits.append((gpu, stream)),
        wait_for_all_streams=lambda gpu: waits.append((gpu, "all")),
    )
    producer = SimpleNamespace(__cuda_array_interface__=description)
    try:
        with mock.patch.object(interchange, "_native", native):
            view = interchange.find(producer)
    except (TypeError, ValueError):
        return None
    assert view is not None and view.owner is producer
    strides = None if 0 in view.shape else view.strides  # those of an empty array mean nothing
    return view.ordinal, view.address, view.dtype, view.shape, strides, view.read_only, waits


def check(data: bytes) -> bool:
    description = _description(Choices(data))
    expected = _expected(description)
    assert _read(description) == expected, description
    return expected is not None
