"""One call: the options that every call takes, the device and the result."""

import operator
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._base import devices
from .._base.arguments import check_flag
from .._base.devices import CPU, GPU, Device
from .._base.domain import Domain
from .._base.errors import DeviceError
from .._base.status import Fault, bad_rows_error, check_errors_option
from .._data.device_array import placed
from .._ops.estimate import Estimate
from .._ops.job import Job, job_of
from .._ops.operation import Operation
from .._ops.options import NO_OPTIONS, Options
from .._rows import ByteRows, byte_rows, without_bad_rows
from . import automatic, running, self_test
from .diagnosis import fault_at, warn_if_mistaken
from .running import Outcome, Progress
from .splitting import randomize_rows, split, wipe

_MOST_THREADS = 4096

_faults: ContextVar[dict[int, Fault] | None] = ContextVar("faults", default=None)


@contextmanager
def rows_apart() -> Iterator[dict[int, Fault]]:
    """For a call whose rows come from different callers. Gives the fault of each masked row.

    That no row can be read is then a matter of chance, and gets no FormatWarning.
    """
    faults: dict[int, Fault] = {}
    token = _faults.set(faults)
    try:
        yield faults
    finally:
        _faults.reset(token)


def rows_are_apart() -> bool:
    return _faults.get() is not None


class Execution:
    """How to run one call. Its options are checked before any operand is read."""

    def __init__(
        self, device: str | None, threads: int | None, progress: bool, errors: str = "raise"
    ) -> None:
        self._device = devices.parse(device)
        count = devices.usable_cores() if threads is None else operator.index(threads)
        if count < 1:
            raise ValueError(f"threads must be at least 1, not {threads}")
        self.threads = min(count, _MOST_THREADS)
        check_flag("progress", progress)
        check_errors_option(errors)
        self._progress = progress
        self.masks = errors == "mask"

    def job(
        self,
        operation: Operation,
        domain: Domain,
        options: Options = NO_OPTIONS,
        rows: int | None = None,
        /,
        **operands: object,
    ) -> AbstractContextManager[Job]:
        return job_of(operation, domain, options, operands, self.threads, rows)

    def values(
        self,
        operation: Operation,
        domain: Domain,
        options: Options = NO_OPTIONS,
        rows: int | None = None,
        /,
        **operands: object,
    ) -> Any:
        """The result in the form that the operation declares, and `ok` if bad rows are masked."""
        with job_of(operation, domain, options, operands, self.threads, rows) as job:
            return self.result_of(job)

    def verdicts(
        self,
        operation: Operation,
        domain: Domain,
        options: Options = NO_OPTIONS,
        /,
        **operands: object,
    ) -> Any:
        with job_of(operation, domain, options, operands, self.threads) as job:
            outcome = self._run(job, job.gpu)
            status = outcome.status
            if status is not None and status[0] and _faults.get() is None and status.all():
                warn_if_mistaken(job, status)
            return _good_rows(job, outcome, job.gpu)

    def result_of(self, job: Job) -> Any:
        form = job.result
        # Rows of varying length are on the host, wherever the operands are.
        result_gpu = None if form.is_padded else job.gpu
        outcome = self._run(job, result_gpu)
        try:
            self._raise_unless_masked(job, outcome)
            if form.parts:
                result = split(outcome.result, form.parts, result_gpu, self.threads)
            elif form.is_padded and isinstance(outcome.result, np.ndarray):
                offsets = _native.unpad(outcome.result, self.threads)
                result = byte_rows(outcome.result.reshape(-1)[: offsets[-1]], offsets)
            else:
                result = placed(result_gpu, outcome.result)
        finally:
            # They may hold secrets, and have been copied out.
            if form.parts or (result_gpu is not None and isinstance(outcome.result, np.ndarray)):
                wipe(outcome.result)
        return (result, _good_rows(job, outcome, result_gpu)) if self.masks else result

    def rewritten(self, job: Job, finish: Callable[[Any, ByteRows], ByteRows]) -> Any:
        """finish(result, rewritten rows). What a bad row left in the target never gets out."""
        job = job.with_target()
        try:
            outcome = self._run(job, None)
            self._raise_unless_masked(job, outcome)
            rows, good = job.rewritten, _good_rows(job, outcome, None)
            if not good.all():
                rows = without_bad_rows(rows, good)
                job.wipe_target()
        except BaseException:
            job.wipe_target()
            raise
        result = finish(outcome.result, rows)
        return (result, good) if self.masks else result

    def outcome_of(self, job: Job, progress: Progress) -> Outcome:
        """On the host, for one of the jobs of a call."""
        return self._choose_and_run(job, None, progress)

    @contextmanager
    def progress_of(self, job: Job) -> Iterator[Progress]:
        if not self._progress:
            yield None
            return
        from tqdm.auto import tqdm  # slow to import

        with tqdm(total=job.rows, desc=job.operation.name, unit=" rows", unit_scale=True) as bar:
            yield lambda done: bar.update(done - bar.n)
            bar.update(job.rows - bar.n)

    def on_host(self) -> "Execution":
        """For a small step of the same call."""
        device = "reference" if self._device == Device("reference") else "cpu"
        return Execution(device, self.threads, False)

    def statuses(self, job: Job) -> NDArray[np.uint8] | None:
        """On the host, or None if every row is good."""
        return self._run(job, None).status

    def settle(self, status: NDArray[np.uint8], fault_of_row: Callable[[int], Fault]) -> None:
        """Raises for the rows that have a status, unless they are masked."""
        if not self.masks and np.count_nonzero(status):
            raise bad_rows_error(status, fault_of_row(int(np.argmax(status != 0))))
        if (faults := _faults.get()) is not None:
            faults.update((row, fault_of_row(row)) for row in np.flatnonzero(status).tolist())

    def _raise_unless_masked(self, job: Job, outcome: Outcome) -> None:
        if (status := outcome.status) is None or not np.count_nonzero(status):
            return
        self.settle(status, partial(fault_at, job, status))
        if job.result.shared_secret is not None:
            randomize_rows(outcome.result, np.flatnonzero(status), job.result.shared_secret)

    def _run(self, job: Job, result_gpu: int | None) -> Outcome:
        """`result_gpu` is the GPU on which the results are wanted, if any."""
        if not self._progress:
            return self._choose_and_run(job, result_gpu, None)
        with self.progress_of(job) as progress:
            return self._choose_and_run(job, result_gpu, progress)

    def _choose_and_run(self, job: Job, result_gpu: int | None, progress: Progress) -> Outcome:
        theirs = None if job.gpu is None else Device("cuda", job.gpu)
        device = self._device or theirs
        estimate = Estimate(job, self.threads)
        if (
            device is not None
            and theirs is not None
            and (theirs != device or estimate.needs_host())
        ):
            with job.on_host() as moved:
                return self._run_on(device, Estimate(moved, self.threads), None, progress)
        if device is not None:
            return self._run_on(device, estimate, result_gpu, progress)

        device, report = automatic.choice.choose(estimate)
        try:
            # The self-test comes first, so that its time is not taken for the call's.
            self_test.require_passed(device, job.domain, job.operation)
            start = time.perf_counter()
            outcome = self._run_on(device, estimate, None, progress)
        except DeviceError as error:
            if device != GPU:
                raise
            automatic.choice.note_failure(error)
            return self._run_on(CPU, estimate, None, progress)
        if report is not None:
            report(time.perf_counter() - start)
        return outcome

    def _run_on(
        self, device: Device, estimate: Estimate, result_gpu: int | None, progress: Progress
    ) -> Outcome:
        self_test.require_passed(device, estimate.job.domain, estimate.job.operation)
        if device.backend == "cuda" and estimate.host_may_help():
            self_test.require_passed(CPU, estimate.job.domain, estimate.job.operation)
        outcome = running.run(
            device, estimate, result_gpu, self.masks or not estimate.job.width, progress
        )
        if device == GPU:
            devices.started.add(GPU)
        return outcome


def _good_rows(job: Job, outcome: Outcome, result_gpu: int | None) -> Any:
    if outcome.good is not None:
        return placed(result_gpu, outcome.good)
    return placed(
        result_gpu, np.ones(job.rows, bool) if outcome.status is None else outcome.status == 0
    )
