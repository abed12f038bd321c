"""Running a job on a device that has been chosen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._base.devices import Device
from .._base.status import CAUSE_BITS, Cause
from .._data.columns import Column, Kind
from .._data.gpu_view import GpuView
from .._ops.estimate import Estimate
from .._ops.job import Job
from .._ops.operation import Result, Sum
from .._ops.options import HASHES, Options
from .._ops.sums import PARTIAL_SUMS
from .._rows import put_rows
from . import reference_device

Progress = Callable[[int], object] | None


@dataclass(eq=False, repr=False, slots=True)
class Outcome:
    result: NDArray[Any] | GpuView | None
    status: NDArray[np.uint8] | None  # None if every row is good
    good: GpuView | None = None  # whether each row is, if the GPU was asked for that


def run(
    device: Device,
    estimate: Estimate,
    result_gpu: int | None = None,
    wants_good: bool = False,
    progress: Progress = None,
) -> Outcome:
    """As `run_once`, and then again on the rows whose nonce gave r = 0, s = 0 or the like."""
    job = estimate.job
    outcome = run_once(device, estimate, result_gpu, wants_good, progress)
    if not job.width or outcome.status is None:
        return outcome
    rows = np.flatnonzero(outcome.status == np.uint8(Cause.RETRY))
    if len(rows):
        if not isinstance(outcome.result, np.ndarray):
            return run(device, estimate)
        retry = _retry(job, rows)
        try:
            again = run(device, Estimate(retry, estimate.threads))
            if retry.target is not None:
                put_rows(job.rewritten, rows, retry.target)
        finally:
            retry.wipe_target()
        assert isinstance(again.result, np.ndarray)
        outcome.result[rows] = again.result
        again.result.fill(0)  # It may hold keys.
        outcome.status[rows] = 0 if again.status is None else again.status
    return outcome


def run_once(
    device: Device,
    estimate: Estimate,
    result_gpu: int | None = None,
    wants_good: bool = False,
    progress: Progress = None,
) -> Outcome:
    """`result_gpu` is the GPU on which the results are wanted, if any; it is then the device."""
    job, on_gpu = estimate.job, device.backend == "cuda"
    if device.backend == "reference":
        return _run_reference(job, progress)
    has_unread = any(column.causes is not None for column in job.columns)
    status = _first_status(job) if has_unread else np.empty(job.rows, np.uint8)
    if has_unread and job.rows and status.all():
        return _without_results(job, status, wants_good)

    outcome = Outcome(None, None)
    out: NDArray[Any] | _native.GpuRows | None = None
    partials = _native.PartialSums(job.result.sums, job.width) if job.result.sums else None
    if job.width and partials is None and result_gpu is None:
        out = outcome.result = job.new_result()
    elif job.width and result_gpu is not None:
        outcome.result = job.new_result_on(result_gpu)
        out = outcome.result.native_rows()
    if wants_good and result_gpu is not None:
        outcome.good = GpuView.empty((job.rows,), np.bool_, result_gpu)

    method = estimate.faster_method(on_gpu) if job.options.method == "auto" else job.options.method
    any_bad = _native.run(
        device.backend,
        device.ordinal,
        job.domain.suite,
        job.operation.name,
        [None if column is None else column.storage for column in job.operands],
        out,
        status,
        _native_options(job.options, method),
        domain=job.domain.packed,
        target=job.target,
        partials=partials,
        marked=has_unread,
        good=0 if outcome.good is None else outcome.good.address,
        secret=job.operation.has_secret(job.options),
        threads=estimate.threads if on_gpu else estimate.cpu_threads,
        chunk_rows=estimate.chunk_rows(on_gpu),
        row_seconds=estimate.row_seconds,
        host_may_help=estimate.host_may_help(),
        progress=progress,
    )
    outcome.status = status if any_bad else None
    if partials is not None:
        outcome.result = partials.joined()
    return outcome


def job_of_totals(job: Job, partials: NDArray[np.uint8], width: int) -> Job:
    """The second job of a sum, from the result of the first."""
    assert isinstance(job.operation, Sum) and isinstance(PARTIAL_SUMS.kind, Kind)
    column = Column(PARTIAL_SUMS.kind, partials)
    return Job(job.domain, job.operation.total, (column,), len(partials), Result(width))


def _run_reference(job: Job, progress: Progress) -> Outcome:
    result, status = job.new_result(), _first_status(job)
    reference_device.run(job, result, status, progress)
    return Outcome(result, status if status.any() else None)


def _without_results(job: Job, status: NDArray[np.uint8], masked: bool) -> Outcome:
    """No row could be read, so there is nothing for a device to do."""
    if not (job.width and masked):
        return Outcome(None, status)
    result = job.new_result()
    result.fill(np.iinfo(result.dtype).max)
    return Outcome(result, status)


@lru_cache(maxsize=256)
def _native_options(options: Options, method: str) -> _native.Options:
    settings = {**vars(options), "hash": list(HASHES).index(options.hash)}
    del settings["method"], settings["compressed"], settings["length"]
    return _native.Options(**settings, affine=method == "affine")


def _first_status(job: Job) -> NDArray[np.uint8]:
    """Marks the rows that could not be read, each with its first cause."""
    status = np.zeros(job.rows, np.uint8)
    for position, column in enumerate(job.operands):
        if column is not None and column.causes is not None:
            fresh = (status == 0) & (column.causes != 0)
            np.copyto(status, column.causes | np.uint8(position << CAUSE_BITS), where=fresh)
    return status


def _retry(job: Job, rows: NDArray[np.intp]) -> Job:
    return replace(
        job,
        operands=tuple(None if column is None else column.take(rows) for column in job.operands),
        rows=len(rows),
        options=replace(job.options, attempt=job.options.attempt + 1),
    ).with_target()
