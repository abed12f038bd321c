"""Running a job: the options that every call takes, the device, retries and the result."""

import operator
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _automatic, _devices, _native
from ._costs import Estimate
from ._device_array import placed
from ._devices import Device
from ._diagnosis import warn_if_unreadable
from ._gpu_view import GpuView
from ._job import HASHES, Job, Options, check_flag
from ._rows import unpad
from ._status import CAUSE_BITS, Cause, check_errors_option, raise_if_bad

# Memory is wiped after every other operation.
_PUBLIC = {"verify", "verify_digest", "is_valid_point", "convert_signatures"}

# Tests set this to put the boundaries of chunks among a few rows.
CHUNK_ROWS = 0

_Progress = Callable[[int], object] | None


@dataclass(slots=True)
class _Outcome:
    result: NDArray[Any] | GpuView | None
    status: NDArray[np.uint8] | None  # None if every row is good
    good: GpuView | None = None  # whether each row is, if the GPU was asked for that


class Execution:
    """How to run one call. Its options are checked before any operand is read."""

    def __init__(
        self, device: str | None, threads: int | None, progress: bool, errors: str = "raise"
    ) -> None:
        self._device = _devices.parse(device)
        self._threads = _devices.usable_cores() if threads is None else operator.index(threads)
        if self._threads < 1:
            raise ValueError(f"threads must be at least 1, not {threads}")
        check_flag("progress", progress)
        check_errors_option(errors)
        self._progress = progress
        self._masks = errors == "mask"

    def values(self, job: Job, *, padded: bool = False) -> Any:
        # Rows of varying length are on the host, wherever the operands are.
        home = None if padded else job.gpu
        outcome = self._run(job, home)
        if outcome.status is not None and not self._masks:
            raise_if_bad(outcome.status, job.operand_names)
        if padded and isinstance(outcome.result, np.ndarray):
            result = unpad(outcome.result, _good_rows(job, outcome, None))
        else:
            result = placed(home, outcome.result)
        return (result, _good_rows(job, outcome, home)) if self._masks else result

    def verdicts(self, job: Job) -> Any:
        home = job.gpu
        outcome = self._run(job, home)
        if outcome.status is not None and outcome.status[0] and outcome.status.all():
            warn_if_unreadable(job, outcome.status)
        return _good_rows(job, outcome, home)

    def _run(self, job: Job, home: int | None) -> _Outcome:
        """`home` is the GPU on which the results are wanted, if any."""
        estimate, report = Estimate(job, self._threads), None
        theirs = None if job.gpu is None else Device("cuda", job.gpu)
        device = self._device or theirs
        if device is None:
            device, report = _automatic.choice.choose(estimate)
        if theirs is not None and theirs != device:
            estimate, home = Estimate(job.on_host(), self._threads), None
        if not self._progress:
            return self._timed(device, estimate, home, None, report)
        from tqdm.auto import tqdm  # slow to import

        with tqdm(total=job.rows, desc=job.operation, unit=" rows", unit_scale=True) as bar:
            outcome = self._timed(
                device, estimate, home, lambda done: bar.update(done - bar.n), report
            )
            bar.update(job.rows - bar.n)
        return outcome

    def _timed(
        self,
        device: Device,
        estimate: Estimate,
        home: int | None,
        progress: _Progress,
        report: Callable[[float], None] | None,
    ) -> _Outcome:
        start = time.perf_counter()
        outcome = self._run_on(device, estimate, home, progress)
        if report is not None:
            report(time.perf_counter() - start)
        return outcome

    def _run_on(
        self, device: Device, estimate: Estimate, home: int | None, progress: _Progress
    ) -> _Outcome:
        job = estimate.job
        if device.backend == "reference":
            from . import _reference_device  # seldom used, and slow to import

            result, status = job.new_result(), _first_status(job)
            _reference_device.run(job, result, status, progress)
            return _Outcome(result, status if status.any() else None)

        outcome = _run_natively(device, estimate, home, self._masks or not job.width, progress)
        if not job.width or outcome.status is None:
            return outcome
        rows = np.flatnonzero(outcome.status == Cause.RETRY)
        if len(rows):
            if not isinstance(outcome.result, np.ndarray):
                return self._run_on(device, estimate, None, None)
            again = self._run_on(device, Estimate(_retry(job, rows), self._threads), None, None)
            outcome.result[rows] = again.result
            outcome.status[rows] = 0 if again.status is None else again.status
        return outcome


def _run_natively(
    device: Device, estimate: Estimate, home: int | None, wants_good: bool, progress: _Progress
) -> _Outcome:
    job, on_gpu = estimate.job, device.backend == "cuda"
    marked = any(column.causes is not None for column in job.columns)
    status = _first_status(job) if marked else np.empty(job.rows, np.uint8)
    outcome = _Outcome(None, None)
    out: NDArray[Any] | _native.GpuRows | None = None
    if job.width and home is None:
        out = outcome.result = job.new_result()
    elif job.width and home is not None:
        outcome.result = job.new_result_on(home)
        out = outcome.result.native_rows()
    if wants_good and home is not None:
        outcome.good = GpuView.empty((job.rows,), np.bool_, home)

    method = estimate.faster_method(on_gpu) if job.options.method == "auto" else job.options.method
    any_bad = _native.run(
        device.backend,
        device.ordinal,
        job.suite,
        job.operation,
        [None if column is None else column.storage for column in job.operands],
        out,
        status,
        _native_options(job.options, method),
        marked=marked,
        good=0 if outcome.good is None else outcome.good.address,
        secret=not _is_public(job),
        threads=min(estimate.threads, 4096) if on_gpu else estimate.cpu_threads,
        chunk_rows=CHUNK_ROWS,
        progress=progress,
    )
    if on_gpu and device == _devices.GPU:
        _automatic.choice.note_started()
    outcome.status = status if any_bad else None
    return outcome


@lru_cache(maxsize=256)
def _native_options(options: Options, method: str) -> _native.Options:
    settings = {**vars(options), "hash": list(HASHES).index(options.hash)}
    del settings["method"]
    return _native.Options(**settings, affine=method == "affine")


def _is_public(job: Job) -> bool:
    return job.operation in _PUBLIC or (job.operation == "fpmul" and job.options.vartime)


def _good_rows(job: Job, outcome: _Outcome, home: int | None) -> Any:
    if outcome.good is not None:
        return placed(home, outcome.good)
    return placed(home, np.ones(job.rows, bool) if outcome.status is None else outcome.status == 0)


def _first_status(job: Job) -> NDArray[np.uint8]:
    """Marks the rows that could not be read, each with its first cause."""
    status = np.zeros(job.rows, np.uint8)
    for position, column in enumerate(job.operands):
        if column is not None and column.causes is not None:
            fresh = (status == 0) & (column.causes != 0)
            np.copyto(status, column.causes | np.uint8(position << CAUSE_BITS), where=fresh)
    return status


def _retry(job: Job, rows: NDArray[np.intp]) -> Job:
    """The job of the rows whose nonce gave r = 0, s = 0 or the like."""
    return replace(
        job,
        operands=tuple(None if column is None else column.take(rows) for column in job.operands),
        rows=len(rows),
        options=replace(job.options, attempt=job.options.attempt + 1),
    )
