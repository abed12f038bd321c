"""The choice behind device="auto", for operands on the host."""

import threading
from collections import defaultdict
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


class _Record:
    """One device's latest times on one kind of job, for each second of work on a core."""

    def __init__(self) -> None:
        self._ratios: tuple[float, ...] = ()
        self._losses = 0

    def seconds(self, estimate: float, work: float) -> float:
        ratios = self._ratios
        return min(ratios) * work if len(ratios) >= _CALLS_TO_TRUST else estimate / _DOUBT

    def observe(self, work: float, seconds: float) -> None:
        self._ratios = (seconds / work, *self._ratios)[:_CALLS_KEPT]

    def lose(self) -> None:
        """The device may have been busy when it was timed, so it is doubted ever more seldom."""
        self._losses += 1
        if self._losses >= 8 and (self._losses.bit_count() == 1 or self._losses % 1024 == 0):
            self._ratios = self._ratios[: _CALLS_TO_TRUST - 1]


class Choice:
    """Goes by estimates, which it corrects by the times of earlier calls of the same kind."""

    def __init__(self) -> None:
        self._started = False
        self._refused = False
        self._forgone_seconds = 0.0
        self._first_refusal = threading.Lock()
        self._records: defaultdict[tuple[object, ...], tuple[_Record, _Record]] = defaultdict(
            lambda: (_Record(), _Record())
        )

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

        if len(self._records) >= _MOST_KINDS:
            self._records.clear()
        cpu, gpu = self._records[_kind(estimate)]
        work = estimate.core_seconds
        if cpu.seconds(on_cpu, work) <= gpu.seconds(on_gpu, work):
            gpu.lose()
            return CPU, partial(cpu.observe, work)
        cpu.lose()
        # A GPU that has started may be unusable by now, as it is after a fork.
        return self._start(), partial(gpu.observe, work)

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
