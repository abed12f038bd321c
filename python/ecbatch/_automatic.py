"""The choice behind device="auto", for operands on the host."""

import threading
from collections.abc import Callable
from functools import partial

from . import _devices, _native
from ._costs import GPU_START_SECONDS, Estimate
from ._devices import CPU, GPU, Device
from ._errors import DeviceError, warn

# An estimate may be this far off on another machine, so a device that loses by less is tried.
_DOUBT = 2.5
# A device's first call of a kind pays for tables and buffers, and says little.
_CALLS_TO_TRUST = 2
_CALLS_KEPT = 4
_MOST_KINDS = 4096


class Choice:
    """Goes by estimates, which it corrects by the times of earlier calls of the same kind."""

    def __init__(self) -> None:
        self._started = False
        self._refused = False
        self._forgone_seconds = 0.0
        self._first_refusal = threading.Lock()
        self._seconds_a_unit: dict[tuple[object, ...], tuple[float, ...]] = {}

    def note_started(self) -> None:
        self._started = True

    def choose(self, estimate: Estimate) -> tuple[Device, Callable[[float], None] | None]:
        """The device, and whom to tell the seconds that it takes."""
        on_cpu = estimate.cpu_seconds()
        if self._refused or on_cpu * _DOUBT < estimate.least_gpu_seconds():
            return CPU, None
        on_gpu = estimate.gpu_seconds()
        if not self._started:
            # CUDA is started once doing without it has cost as much as starting it does.
            self._forgone_seconds += max(0.0, on_cpu - on_gpu)
            worth_it = on_cpu > on_gpu and self._forgone_seconds >= GPU_START_SECONDS
            return self._start() if worth_it else CPU, None

        kind, units = _kind(estimate), estimate.core_seconds
        on_cpu = self._corrected(on_cpu, (False, *kind), units)
        gpu_wins = self._corrected(on_gpu, (True, *kind), units) < on_cpu
        return GPU if gpu_wins else CPU, partial(self._observe, (gpu_wins, *kind), units)

    def _observe(self, key: tuple[object, ...], units: float, seconds: float) -> None:
        if len(self._seconds_a_unit) >= _MOST_KINDS:
            self._seconds_a_unit.clear()
        earlier = self._seconds_a_unit.get(key, ())
        self._seconds_a_unit[key] = (seconds / units, *earlier)[:_CALLS_KEPT]

    def _corrected(self, estimate: float, key: tuple[object, ...], units: float) -> float:
        seen = self._seconds_a_unit.get(key, ())
        return min(seen) * units if len(seen) >= _CALLS_TO_TRUST else estimate / _DOUBT

    def _start(self) -> Device:
        try:
            _native.open_gpu(GPU.ordinal)
        except DeviceError as error:
            self._refused = True
            if self._first_refusal.acquire(blocking=False) and _devices.gpu_is_present():
                warn(f"ecbatch cannot use the GPU, and runs on the CPU: {error}", RuntimeWarning)
            return CPU
        self._started = True
        return GPU


def _kind(estimate: Estimate) -> tuple[object, ...]:
    """What jobs share whose times are in proportion to their work."""
    job = estimate.job
    sizes = job.rows.bit_length(), int(estimate.core_seconds * 1e6).bit_length()
    singles = [len(column) == 1 for column in job.columns]
    return job.suite, job.operation, job.options, estimate.threads, *sizes, *singles


choice = Choice()
