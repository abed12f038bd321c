"""Which devices there are, and which one runs a job."""

import os
import re
import threading
from dataclasses import dataclass
from pathlib import Path

from . import _costs, _native
from ._errors import DeviceError, warn
from ._job import Job


@dataclass(frozen=True)
class Device:
    backend: str
    ordinal: int = 0


CPU = Device("cpu")
GPU = Device("cuda")


def parse(name: str | None) -> Device | None:
    """None stands for "auto"."""
    source = "device"
    if name is None:
        source, name = "ECBATCH_DEVICE", os.environ.get("ECBATCH_DEVICE") or "auto"
    if not isinstance(name, str):
        raise TypeError(f"device must be a str, not {type(name).__name__}")
    if name == "auto":
        return None
    # "_model" is for tests: the GPU's arithmetic, run on the host.
    if name in ("cpu", "cuda", "reference", "_model"):
        return Device(name)
    if match := re.fullmatch(r"cuda:([0-9]{1,6})", name):
        return Device("cuda", int(match[1]))
    raise ValueError(
        f"{source} must be 'auto', 'cuda', 'cuda:N', 'cpu' or 'reference', not {name!r}"
    )


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def gpu_is_present() -> bool:
    """Whether the machine has an NVIDIA GPU that the user has not hidden, usable or not."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    if any(Path("/dev").glob("nvidia[0-9]*")):
        return True
    try:
        return any(
            (card / "vendor").read_text().strip() == "0x10de"
            and (card / "class").read_text().startswith("0x03")
            for card in Path("/sys/bus/pci/devices").iterdir()
        )
    except OSError:
        return False


class Automatic:
    """The choice behind device="auto"."""

    def __init__(self) -> None:
        self._started = False
        self._refused = False
        self._forgone_seconds = 0.0
        self._first_refusal = threading.Lock()

    def note_started(self) -> None:
        self._started = True

    def choose(self, job: Job, threads: int) -> Device:
        gain = 0.0 if self._refused else _costs.gpu_gain_seconds(job, threads)
        if gain <= 0:
            return CPU
        # CUDA is started once doing without it has cost as much as starting it does.
        self._forgone_seconds += gain
        if not self._started and self._forgone_seconds < _costs.GPU_START_SECONDS:
            return CPU
        try:
            _native.open_gpu(GPU.ordinal)
        except DeviceError as error:
            self._refused = True
            if self._first_refusal.acquire(blocking=False) and gpu_is_present():
                warn(f"ecbatch cannot use the GPU, and runs on the CPU: {error}", RuntimeWarning)
            return CPU
        self._started = True
        return GPU


automatic = Automatic()
