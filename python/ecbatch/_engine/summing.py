"""A sum: each chunk of rows leaves partial sums, and a second job on the CPU adds those."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.domain import Domain
from .._base.status import bad_rows_error
from .._data.columns import Column
from .._data.conversions import to_limbs
from .._data.device_array import placed
from .._ops.estimate import Estimate
from .._ops.job import Job, count_rows
from .._ops.operation import Result, Sum
from .._ops.options import NO_OPTIONS, Options
from .._ops.sums import partial_width
from .diagnosis import fault_at
from .execution import Execution
from .groups import GROUPS_A_JOB, Groups, groups_column
from .running import Progress, job_of_totals

# A job takes so few rows that its partial sums stay below about this.
_PARTIAL_BYTES = 16 << 20


def summed(
    execution: Execution,
    operation: Sum,
    domain: Domain,
    options: Options = NO_OPTIONS,
    /,
    groups: object = None,
    size: int | None = None,
    **operands: object,
) -> Any:
    if groups is None and size is not None:
        raise ValueError("size is the number of groups, so it needs groups")
    if isinstance(groups, bytes | bytearray):
        raise TypeError("groups must be a column of integers, not bytes")
    with execution.job(operation, domain, options, **operands) as job:
        grouping = None
        if groups is not None:
            grouping = Groups(groups, size)
            columns = job.columns[0], grouping.column
            job = replace(job, operands=columns, rows=count_rows(operation, list(columns), None))
        totals = result = np.zeros((1 if grouping is None else grouping.size, job.width), np.uint8)
        try:
            with execution.progress_of(job) as progress:
                _fill(execution, job, grouping, totals, progress)
            result = to_limbs(totals, job.limbs_of) if job.limbs_of else totals
            given = placed(job.gpu, result)
        except BaseException:
            # Of very many totals, most were never written, and have no memory yet.
            totals[grouping.numbers if grouping and len(totals) > GROUPS_A_JOB else ...] = 0
            raise
        for copy in totals, result:
            if copy is not given:
                copy.fill(0)
        return given


def _fill(
    execution: Execution,
    job: Job,
    groups: Groups | None,
    totals: NDArray[np.uint8],
    progress: Progress,
) -> None:
    # Operands on a GPU go in chunks so long that their partial sums are few.
    is_short = job.gpu is not None or job.rows <= _most_rows(job, len(totals))
    if groups is None or (len(totals) <= GROUPS_A_JOB and is_short):
        status = _add_up(execution, job, totals, progress)
    else:
        status, done = np.zeros(job.rows, np.uint8), 0
        numbers = np.broadcast_to(groups.numbers, job.rows)
        with job.on_host() as whole:
            for present, rows, places in _parts(whole, numbers, len(totals)):
                status[rows] = _add_part(execution, whole, rows, places, present, totals)
                done += len(rows)
                if progress is not None:
                    progress(done)
    if status is not None and status.any():
        if groups is not None:
            groups.check()
        fault = fault_at(job, status, int(np.argmax(status != 0)))
        raise bad_rows_error(status, fault, may_mask=False)


def _most_rows(job: Job, groups: int) -> int:
    assert isinstance(job.operation, Sum)
    chunks = _PARTIAL_BYTES // (max(groups, 1) * partial_width(job.operation, job.domain))
    return max(chunks, 1) * Estimate(job, 1).chunk_rows(False)


def _parts(job: Job, numbers: NDArray[np.uint32], size: int) -> Iterator[tuple[NDArray[Any], ...]]:
    """For each job: its groups, its rows, and the place of each row's group among those."""
    if size <= GROUPS_A_JOB:
        step = _most_rows(job, size)
        for first in range(0, job.rows, step):
            some = numbers[first : first + step]
            yield np.arange(size), first + np.arange(len(some)), some
        return
    present, places = np.unique(numbers, return_inverse=True)
    blocks = (places // GROUPS_A_JOB).astype(np.uint16)  # which NumPy sorts in linear time
    order, start = np.argsort(blocks, kind="stable"), 0
    for block, end in enumerate(np.cumsum(np.bincount(blocks)).tolist()):
        groups = present[block * GROUPS_A_JOB :][:GROUPS_A_JOB]
        step = _most_rows(job, len(groups))
        for first in range(start, end, step):
            rows = order[first : min(first + step, end)]
            yield groups, rows, places[rows] % GROUPS_A_JOB
        start = end


def _add_part(
    execution: Execution,
    job: Job,
    rows: NDArray[np.intp],
    places: NDArray[np.intp],
    groups: NDArray[np.uint32],
    totals: NDArray[np.uint8],
) -> NDArray[np.uint8] | int:
    """Adds those rows to the totals of those groups, or gives their statuses if one is bad."""
    terms, count = job.columns[0].take(rows), len(groups)
    both = np.zeros((2 * count, job.width), np.uint8)  # the totals so far, and this part's
    try:
        part = replace(job, operands=(terms, groups_column(places)), rows=len(rows))
        if (status := _add_up(execution, part, both[count:])) is not None:
            return status
        np.take(totals, groups, axis=0, out=both[:count])
        operands = Column(terms.kind, both), groups_column(np.arange(2 * count) % count)
        _add_up(execution.on_host(), replace(job, operands=operands, rows=2 * count), both[:count])
        totals[groups] = both[:count]
        return 0
    finally:
        both.fill(0)
        if terms is not job.columns[0]:
            terms.data.fill(0)


def _add_up(
    execution: Execution, job: Job, totals: NDArray[np.uint8], progress: Progress = None
) -> NDArray[np.uint8] | None:
    """Sets the totals, or gives the statuses if a row is bad."""
    if not job.rows:
        return None
    assert isinstance(job.operation, Sum)
    form = Result(partial_width(job.operation, job.domain), sums=len(totals))
    outcome = execution.outcome_of(replace(job, result=form), progress)
    partials = outcome.result
    try:
        if outcome.status is not None:
            return outcome.status
        assert isinstance(partials, np.ndarray)
        found = execution.on_host().result_of(job_of_totals(job, partials, job.width))
        totals[:] = found
        found.fill(0)
        return None
    finally:
        if isinstance(partials, np.ndarray):
            partials.fill(0)
