"""One call: the options that every call takes, the device and the result."""

import operator
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base import devices
from .._base.devices import CPU, GPU, Device
from .._base.errors import DeviceError
from .._base.status import Fault, check_errors_option, fault_of, raise_if_bad
from .._data.columns import Column, Kind, Operand
from .._data.device_array import placed
from .._data.operands import read, read_integers
from .._ops.costs import Estimate
from .._ops.job import Job, check_flag
from .._rows import ByteRows, unpad, without_bad_rows
from . import automatic, running, self_test
from .diagnosis import likely_mistake, warn_if_mistaken
from .running import Outcome, Progress
from .splitting import randomize_rows, split, wipe

_MOST_THREADS = 4096

_causes: ContextVar[dict[int, Fault] | None] = ContextVar("causes", default=None)


@contextmanager
def rows_apart() -> Iterator[dict[int, Fault]]:
    """For a call whose rows come from different callers. Gives the cause of each masked row.

    That no row can be read is then a matter of chance, and gets no FormatWarning.
    """
    causes: dict[int, Fault] = {}
    token = _causes.set(causes)
    try:
        yield causes
    finally:
        _causes.reset(token)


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
        self._masks = errors == "mask"

    def read(self, value: object, kind: Kind) -> Operand:
        return read(value, kind, self.threads)

    def read_integers(self, value: object, name: str) -> Column:
        return read_integers(value, name, self.threads)

    def values(self, job: Job, *, padded: bool = False) -> Any:
        # Rows of varying length are on the host, wherever the operands are.
        home = None if padded else job.gpu
        outcome = self._run(job, home)
        self._raise_unless_masked(job, outcome)
        if padded and isinstance(outcome.result, np.ndarray):
            result = unpad(outcome.result, _good_rows(job, outcome, None))
        else:
            result = placed(home, outcome.result)
        return (result, _good_rows(job, outcome, home)) if self._masks else result

    def parts(self, job: Job, *columns: slice) -> Any:
        """A tuple of arrays, cut from a result that holds secrets."""
        home = job.gpu
        outcome = self._run(job, home)
        try:
            self._raise_unless_masked(job, outcome)
            result = split(outcome.result, columns, home, self.threads)
        finally:
            wipe(outcome.result)
        return (result, _good_rows(job, outcome, home)) if self._masks else result

    def rewritten(self, job: Job, finish: Callable[[Any, ByteRows], ByteRows]) -> Any:
        """finish(result, rewritten rows). What a bad row left in the target never gets out."""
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
        return (result, good) if self._masks else result

    def statuses(self, job: Job) -> NDArray[np.uint8] | None:
        """On the host, or None if every row is good."""
        return self._run(job, None).status

    def verdicts(self, job: Job) -> Any:
        home = job.gpu
        outcome = self._run(job, home)
        status = outcome.status
        if status is not None and status[0] and _causes.get() is None and status.all():
            warn_if_mistaken(job, status)
        return _good_rows(job, outcome, home)

    def _raise_unless_masked(self, job: Job, outcome: Outcome) -> None:
        if outcome.status is None:
            return
        status, names = outcome.status, job.operand_names
        if not self._masks:
            raise_if_bad(status, names, likely_mistake(job, status, int(np.argmax(status != 0))))
        if job.shared_secret is not None:
            randomize_rows(outcome.result, np.flatnonzero(status), job.shared_secret)
        if (causes := _causes.get()) is not None:
            for row in np.flatnonzero(status).tolist():
                causes[row] = fault_of(int(status[row]), names, likely_mistake(job, status, row))

    def _run(self, job: Job, home: int | None) -> Outcome:
        """`home` is the GPU on which the results are wanted, if any."""
        if not self._progress:
            return self._choose_and_run(job, home, None)
        from tqdm.auto import tqdm  # slow to import

        with tqdm(total=job.rows, desc=job.operation, unit=" rows", unit_scale=True) as bar:
            outcome = self._choose_and_run(job, home, lambda done: bar.update(done - bar.n))
            bar.update(job.rows - bar.n)
        return outcome

    def _choose_and_run(self, job: Job, home: int | None, progress: Progress) -> Outcome:
        theirs = None if job.gpu is None else Device("cuda", job.gpu)
        device = self._device or theirs
        if theirs is not None and theirs != device:
            job, home = job.on_host(), None
        estimate = Estimate(job, self.threads)
        if device is not None:
            return self._run_on(device, estimate, home, progress)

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
        self, device: Device, estimate: Estimate, home: int | None, progress: Progress
    ) -> Outcome:
        self_test.require_passed(device, estimate.job.domain, estimate.job.operation)
        outcome = running.run(
            device, estimate, home, self._masks or not estimate.job.width, progress
        )
        if device == GPU:
            devices.started.add(GPU)
        return outcome


def _good_rows(job: Job, outcome: Outcome, home: int | None) -> Any:
    if outcome.good is not None:
        return placed(home, outcome.good)
    return placed(home, np.ones(job.rows, bool) if outcome.status is None else outcome.status == 0)
