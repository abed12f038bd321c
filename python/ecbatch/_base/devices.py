"""Which devices there are."""

import math
import os
import re
from functools import lru_cache
from typing import NamedTuple

from .. import _native
from .cgroups import cpu_quota
from .errors import shown


class Device(NamedTuple):
    backend: str
    ordinal: int = 0

    def __str__(self) -> str:
        return f"cuda:{self.ordinal}" if self.backend == "cuda" else self.backend


CPU = Device("cpu")
GPU = Device("cuda")
started: set[Device] = set()  # the GPUs on which CUDA has started, and that have not failed since
_GPU_NAME = re.compile(r"cuda(?::([0-9]{1,6}))?")
# WSL shows no card, but mounts the library of the driver that Windows has.
_DRIVER_IN_WSL = "/usr/lib/wsl/lib/libcuda.so.1"


def parse(name: str | None) -> Device | None:
    """None stands for "auto"."""
    source = "device"
    if name is None:
        source, name = "ECBATCH_DEVICE", os.environ.get("ECBATCH_DEVICE") or "auto"
    if not isinstance(name, str):
        raise TypeError(f"device must be a str, not {type(name).__name__}")
    return _named(name, source)


@lru_cache(maxsize=64)
def _named(name: str, source: str) -> Device | None:
    if name == "auto":
        return None
    if name == "reference" or name in _native.BACKENDS:
        return Device(name)
    if match := _GPU_NAME.fullmatch(name):
        return Device("cuda", int(match[1] or 0))
    raise ValueError(
        f"{source} must be 'auto', 'cuda', 'cuda:N', 'cpu' or 'reference', not {shown(name)}"
    )


def parse_gpu(name: str) -> int:
    if not isinstance(name, str):
        raise TypeError(f"device must be a str, not {type(name).__name__}")
    if not (match := _GPU_NAME.fullmatch(name)):
        raise ValueError(f"device must be 'cuda' or 'cuda:N', not {shown(name)}")
    return int(match[1] or 0)


def usable_cores() -> int:
    """Those that the process may run on, or as many as its container's quota pays for."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, math.ceil(min(cores or 1, cpu_quota())))


def has_machine_code(build: str, capability: int) -> bool:
    """`build` ends in its targets, as nvcc or CMake names them.

    Machine code also runs on the later cards of its major version.
    """
    targets = build.rpartition(" ")[2].split(",")
    found = (re.fullmatch(r"(?:sm_)?([0-9]+)[af]?(?:-real)?", each) for each in targets)
    fitting = range(capability - capability % 10, capability + 1)
    is_open = not {"native", "all", "all-major"}.isdisjoint(targets)
    return is_open or any(int(each[1]) in fitting for each in found if each)


def gpu_is_present() -> bool:
    """Whether the machine has an NVIDIA GPU that the user has not hidden, usable or not."""
    from pathlib import Path  # seldom needed, and slow to import

    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    if any(Path("/dev").glob("nvidia[0-9]*")) or os.path.exists(_DRIVER_IN_WSL):
        return True
    try:
        return any(
            (card / "vendor").read_text().strip() == "0x10de"
            and (card / "class").read_text().startswith("0x03")
            for card in Path("/sys/bus/pci/devices").iterdir()
        )
    except OSError:
        return False
