"""Each call once on each device, so that no client waits for a self-test or a kernel to load."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._base import devices
from .._base.errors import DeviceError
from .._data.columns import Kind
from .._engine import self_test
from .._engine.execution import rows_apart
from .._ops.operation import Setting
from .._ops.options import NO_OPTIONS
from . import log
from .access import Access
from .calls import Call
from .keys import HeldKey

_ROWS = 64


def start_gpu() -> None:
    """Says in the log why there is none to use, unless the user has asked for the CPU."""
    if devices.parse(None) is not None:
        return
    try:
        self_test.open_gpu(devices.GPU.ordinal)
    except DeviceError as error:
        log.event("no_gpu", reason=str(error))
    else:
        devices.started.add(devices.GPU)


def warm_up(access: Access, only: Callable[[Call], bool] = lambda _: True) -> None:
    """Raises DeviceError if the CPU fails its self-test. A GPU that does is done without."""
    one_of_each = {call: key for key in access.keys.values() for call in access.allowed_calls(key)}
    for call in filter(only, one_of_each):
        key = one_of_each[call]
        _run(call, key, "cpu")
        if devices.GPU in devices.started:
            try:
                _run(call, key, "cuda")
            except DeviceError as error:
                devices.started.discard(devices.GPU)
                log.event("no_gpu", reason=str(error))


def _run(call: Call, key: HeldKey, device: str) -> None:
    """On rows of the right width, which need not be good."""
    arguments: dict[str, Any] = dict(key.operands(call))
    for name in call.operands:
        if call.known.signature.parameters[name].default is call.known.signature.empty:
            kind = call.known.operands[name].kind
            kind = kind if isinstance(kind, Kind) else kind(Setting(call.domain, NO_OPTIONS))
            arguments[name] = np.full((_ROWS, kind.widths[0] if kind.widths else 128), 4, np.uint8)
    options = {"initiator": True, "unsafe_any_length": True, "hash": NO_OPTIONS.hash}
    arguments |= {name: value for name, value in options.items() if name in call.options}
    if not call.known.gives_verdicts:
        arguments["errors"] = "mask"
    with rows_apart():
        call.method(**arguments, device=device)
