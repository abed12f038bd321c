"""Running a job: the options that every call takes, the device, retries and the result."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _costs, _devices, _native, _reference_device
from ._diagnosis import warn_if_unreadable
from ._job import HASHES, Job, check_flag
from ._rows import unpad
from ._status import CAUSE_BITS, Cause, check_errors_option, deliver

# Memory is wiped after every other operation.
_PUBLIC = {"verify", "verify_digest", "is_valid_point", "convert_signatures"}

# Tests set this to put the boundaries of chunks among a few rows.
CHUNK_ROWS = 0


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
        self._errors = errors

    def values(self, job: Job, *, padded: bool = False) -> Any:
        result, status = self._run(job)
        rows = unpad(result, status) if padded else result
        return deliver(rows, status, job.operand_names, self._errors)

    def verdicts(self, job: Job) -> NDArray[np.bool_]:
        _, status = self._run(job)
        if job.rows and status.all():
            warn_if_unreadable(job, status)
        return np.logical_not(status)

    def _run(self, job: Job) -> tuple[NDArray[Any], NDArray[np.uint8]]:
        device = self._device or _devices.automatic.choose(job, self._threads)
        if not self._progress:
            return self._run_on(device, job, None)
        from tqdm.auto import tqdm  # slow to import

        with tqdm(total=job.rows, desc=job.operation, unit=" rows", unit_scale=True) as bar:
            outcome = self._run_on(device, job, lambda done: bar.update(done - bar.n))
            bar.update(job.rows - bar.n)
        return outcome

    def _run_on(
        self, device: _devices.Device, job: Job, progress: Callable[[int], object] | None
    ) -> tuple[NDArray[Any], NDArray[np.uint8]]:
        result, status = job.new_result(), _first_status(job)
        if device.backend == "reference":
            _reference_device.run(job, result, status, progress)
            return result, status

        on_gpu = device.backend == "cuda"
        options = {**vars(job.options), "hash": list(HASHES).index(job.options.hash)}
        _native.run(
            device.backend,
            device.ordinal,
            job.suite,
            job.operation,
            [None if column is None else column.storage for column in job.operands],
            result if job.width else None,
            status,
            _native.Options(**options),
            secret=job.operation not in _PUBLIC,
            threads=min(self._threads, 4096)
            if on_gpu
            else _costs.useful_threads(job, self._threads),
            chunk_rows=CHUNK_ROWS,
            progress=progress,
        )
        if device == _devices.GPU:
            _devices.automatic.note_started()

        if job.width and np.count_nonzero(status):
            rows = np.flatnonzero(status == Cause.RETRY)
            if len(rows):
                result[rows], status[rows] = self._run_on(device, _retry(job, rows), None)
        return result, status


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
