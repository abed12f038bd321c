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
from .._data.gpu_view import GpuView
from .._ops.costs import Estimate
from .._ops.job import HASHES, Job, Options
from .._rows import put_rows

# Memory is wiped after every other operation. That includes SM9's tests of points, since its
# private keys are points.
_PUBLIC = {
    "verify",
    "verify_digest",
    "is_valid_point",
    "convert_signatures",
    "recover",
    "ethereum_addresses",
    "schnorr_verify",
}
_PUBLIC_IF_VARTIME = {"fpmul", "g1_fpmul", "g2_fpmul"}

# Tests set this to put the boundaries of chunks among a few rows.
CHUNK_ROWS = 0

# In the order of FieldForm in csrc/core/op/batch.hpp. Tests and benchmarks set one.
FIELD_FORMS = ("fastest", "integers", "doubles")
FIELD_FORM = "fastest"

Progress = Callable[[int], object] | None


@dataclass(slots=True)
class Outcome:
    result: NDArray[Any] | GpuView | None
    status: NDArray[np.uint8] | None  # None if every row is good
    good: GpuView | None = None  # whether each row is, if the GPU was asked for that


def run(
    device: Device,
    estimate: Estimate,
    home: int | None = None,
    wants_good: bool = False,
    progress: Progress = None,
) -> Outcome:
    """As `run_once`, and then again on the rows whose nonce gave r = 0, s = 0 or the like."""
    job = estimate.job
    outcome = run_once(device, estimate, home, wants_good, progress)
    if not job.width or outcome.status is None:
        return outcome
    rows = np.flatnonzero(outcome.status == Cause.RETRY)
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
    home: int | None = None,
    wants_good: bool = False,
    progress: Progress = None,
) -> Outcome:
    """`home` is the GPU on which the results are wanted, if any; it is then the device."""
    job, on_gpu = estimate.job, device.backend == "cuda"
    if device.backend == "reference":
        return _run_reference(job, progress)
    marked = any(column.causes is not None for column in job.columns)
    status = _first_status(job) if marked else np.empty(job.rows, np.uint8)
    if marked and job.rows and status.all():
        return _without_results(job, status, wants_good)

    outcome = Outcome(None, None)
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
        job.domain.suite,
        job.operation,
        [None if column is None else column.storage for column in job.operands],
        out,
        status,
        _native_options(job.options, method, FIELD_FORM),
        domain=job.domain.packed,
        target=job.target,
        marked=marked,
        good=0 if outcome.good is None else outcome.good.address,
        secret=not _is_public(job),
        threads=estimate.threads if on_gpu else estimate.cpu_threads,
        chunk_rows=CHUNK_ROWS or estimate.chunk_rows(on_gpu),
        progress=progress,
    )
    outcome.status = status if any_bad else None
    return outcome


def _run_reference(job: Job, progress: Progress) -> Outcome:
    from . import reference_device  # seldom used, and slow to import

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
def _native_options(options: Options, method: str, form: str) -> _native.Options:
    settings = {**vars(options), "hash": list(HASHES).index(options.hash)}
    del settings["method"]
    return _native.Options(**settings, affine=method == "affine", form=FIELD_FORMS.index(form))


def _is_public(job: Job) -> bool:
    return job.operation in _PUBLIC or (job.operation in _PUBLIC_IF_VARTIME and job.options.vartime)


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
        target=None,
    )
