"""The choice behind device="auto", for operands on the host."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .._base import devices
from .._base.devices import CPU, GPU, Device
from .._base.errors import DeviceError, warn
from .._ops.estimate import GPU_START_SECONDS, Estimate
from . import self_test

# An estimate may be this far off on another machine, so a device that loses by less is tried.
_DOUBT = 2.5
# And this far, once it has been corrected by the same operation's time at another size.
_CORRECTED_DOUBT = 1.4
# A device's first call of a kind pays for tables and buffers, and says little.
_CALLS_TO_TRUST = 2
_CALLS_KEPT = 4
_LOSSES_TO_DOUBT = 8
_MOST_KINDS = 4096
# A GPU that fails to start may be full or taken for now. Each failure doubles the wait, up to this.
_MOST_PATIENCE_SECONDS = 64 * GPU_START_SECONDS


@dataclass(eq=False, repr=False, slots=True)
class _Prospect:
    """The least that a device should take on an operation, as a multiple of the estimate."""

    factor: float = 1 / _DOUBT


class _Record:
    """One device's latest times on one kind of job, as multiples of the estimates."""

    def __init__(self, prospect: _Prospect) -> None:
        self._prospect = prospect
        self._ratios: tuple[float, ...] = ()
        self._losses = 0

    def seconds(self, estimate: float) -> float:
        ratios = self._ratios
        if len(ratios) >= _CALLS_TO_TRUST:
            return estimate * min(ratios)
        if self._losses < _LOSSES_TO_DOUBT:
            return estimate * self._prospect.factor
        return estimate / _DOUBT

    def observe(self, estimate: float, seconds: float) -> None:
        ratios = self._ratios = (seconds / estimate, *self._ratios)[:_CALLS_KEPT]
        if len(ratios) >= _CALLS_TO_TRUST:
            self._prospect.factor = min(*ratios, _DOUBT) / _CORRECTED_DOUBT

    def lose(self) -> None:
        """The device may have been busy when it was timed, so it is doubted ever more seldom."""
        losses = self._losses = self._losses + 1
        if losses >= _LOSSES_TO_DOUBT and (losses.bit_count() == 1 or losses % 1024 == 0):
            self._ratios = self._ratios[: _CALLS_TO_TRUST - 1]


class Choice:
    """Goes by estimates, which it corrects by the times of earlier calls of the same kind."""

    def __init__(self) -> None:
        # Without a GPU: what one would have saved, and how much of that calls for a start.
        self._forgone_seconds = 0.0
        self._patience_seconds = GPU_START_SECONDS
        self._cpu_ratios: tuple[float, ...] = ()  # the latest times, as multiples of the estimates
        self._first_refusal = threading.Lock()
        # Each pair is the CPU's and the GPU's.
        self._prospects: dict[object, tuple[_Prospect, _Prospect]] = {}
        self._records: dict[object, tuple[_Record, _Record]] = {}

    def note_failure(self, error: DeviceError) -> None:
        """Of a call that was given to the GPU, and now goes to the CPU."""
        # A GPU that still opens was only short of memory, and may take the next call.
        if self._start() == GPU:
            warn(
                f"ecbatch runs a call on the CPU, as it failed on the GPU: {error}", RuntimeWarning
            )

    def choose(self, estimate: Estimate) -> tuple[Device, Callable[[float], None] | None]:
        """The device, and whom to tell the seconds that it takes."""
        on_cpu = estimate.cpu_seconds()
        if on_cpu * _DOUBT < estimate.least_gpu_seconds():
            return CPU, None
        on_gpu = estimate.gpu_seconds()
        if GPU not in devices.started:
            # CUDA is started once doing without it has cost as much as starting it does.
            saving = on_cpu * self._cpu_slowness() - on_gpu
            is_due = saving > 0 and self._forgone_seconds + saving >= self._patience_seconds
            if is_due and self._start() == GPU:
                return GPU, None
            return CPU, partial(self._note_forgone, on_cpu, on_gpu)

        cpu, gpu = self._records_for(estimate)
        if cpu.seconds(on_cpu) <= gpu.seconds(on_gpu):
            gpu.lose()
            return CPU, partial(cpu.observe, on_cpu)
        cpu.lose()
        return GPU, partial(gpu.observe, on_gpu)

    def _cpu_slowness(self) -> float:
        """How many times its estimates the CPU has been taking, as on a host that is shared."""
        return max(1.0, min(self._cpu_ratios)) if len(self._cpu_ratios) >= _CALLS_TO_TRUST else 1.0

    def _note_forgone(self, on_cpu: float, on_gpu: float, seconds: float) -> None:
        """Counts a call that ran on the CPU, by its estimate or its time, whichever is more."""
        self._cpu_ratios = (seconds / on_cpu, *self._cpu_ratios)[:_CALLS_KEPT]
        self._forgone_seconds += max(0.0, max(on_cpu, seconds) - on_gpu)

    def _records_for(self, estimate: Estimate) -> tuple[_Record, _Record]:
        job = estimate.job
        singles = [len(column) == 1 for column in job.columns]
        operation = job.domain.suite, job.operation.name, job.options, estimate.threads, *singles
        kind = operation, job.rows.bit_length(), int(estimate.core_seconds * 1e6).bit_length()
        if (records := self._records.get(kind)) is None:
            if len(self._records) >= _MOST_KINDS:
                self._records.clear()
                self._prospects.clear()
            cpu, gpu = self._prospects.setdefault(operation, (_Prospect(), _Prospect()))
            records = self._records[kind] = _Record(cpu), _Record(gpu)
        return records

    def _start(self) -> Device:
        had_gpu = GPU in devices.started
        try:
            self_test.open_gpu(GPU.ordinal)
        except DeviceError as error:
            devices.started.discard(GPU)
            self._forgone_seconds = 0.0
            self._patience_seconds = min(2 * self._patience_seconds, _MOST_PATIENCE_SECONDS)
            if self._first_refusal.acquire(blocking=False) and (
                had_gpu or devices.gpu_is_present()
            ):
                warn(f"ecbatch cannot use the GPU, and runs on the CPU: {error}", RuntimeWarning)
            return CPU
        devices.started.add(GPU)
        return GPU


choice = Choice()
