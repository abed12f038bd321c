"""A sum: each chunk of rows leaves partial sums, and a second job on the CPU adds those."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import bounded
from .._base.domain import Domain
from .._base.status import Cause, bad_rows_error, fault_of
from .._data.columns import Column, Kind
from .._data.conversions import to_limbs
from .._data.device_array import placed
from .._data.kinds import small_integer
from .._data.operands import read
from .._ops.estimate import Estimate
from .._ops.job import Job, count_rows
from .._ops.operation import Result, Sum
from .._ops.options import NO_OPTIONS, Options
from .._ops.sums import GROUPS, partial_width
from .diagnosis import fault_at
from .execution import Execution
from .running import Progress, job_of_totals

MOST_GROUPS = 1 << 28
# Every chunk leaves a partial sum for each group of its job, so more groups take several jobs.
_GROUPS_A_JOB = 1 << 12
# A job takes so few rows that its partial sums stay below about this.
_PARTIAL_BYTES = 16 << 20
_GROUP = small_integer("group")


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
        numbers = None
        if groups is not None:
            column = read(groups, _GROUP).on_host()
            numbers, size = _numbers(column, size)
            columns = job.columns[0], _native_groups(numbers, column.gpu)
            job = replace(job, operands=columns, rows=count_rows(operation, list(columns), None))
        totals = result = np.zeros((1 if size is None else size, job.width), np.uint8)
        try:
            with execution.progress_of(job) as progress:
                _fill(execution, job, numbers, totals, progress)
            result = to_limbs(totals, job.limbs_of) if job.limbs_of else totals
            given = placed(job.gpu, result)
        except BaseException:
            totals[0 if numbers is None else numbers] = 0  # The others were never written.
            raise
        for copy in totals, result:
            if copy is not given:
                copy.fill(0)
        return given


def _numbers(column: Column, size: int | None) -> tuple[NDArray[np.uint32], int]:
    """The group of each row, and the number of groups."""
    limit = MOST_GROUPS if size is None else bounded("size", size, 0, MOST_GROUPS)
    numbers = np.ascontiguousarray(column.data).view(">u8")[:, 0]
    causes = column.first_causes((numbers >= limit) * np.uint8(Cause.RANGE))
    if causes.any():
        cause = int(causes[np.argmax(causes != 0)])
        advice = f": number the groups from 0 to below {limit:,}" * (cause == Cause.RANGE)
        raise bad_rows_error(causes, fault_of(cause, "groups", _GROUP.name, advice), may_mask=False)
    if size is None:
        limit = int(numbers.max()) + 1 if len(numbers) else 0
    return numbers.astype(np.uint32), limit


def _native_groups(numbers: NDArray[Any], gpu: int | None = None) -> Column:
    assert isinstance(GROUPS.kind, Kind)
    return Column(GROUPS.kind, numbers.astype("<u2").view(np.uint8).reshape(-1, 2), gpu=gpu)


def _fill(
    execution: Execution,
    job: Job,
    numbers: NDArray[np.uint32] | None,
    totals: NDArray[np.uint8],
    progress: Progress,
) -> None:
    # Operands on a GPU go in chunks so long that their partial sums are few.
    is_short = job.gpu is not None or job.rows <= _most_rows(job, len(totals))
    if numbers is None or (len(totals) <= _GROUPS_A_JOB and is_short):
        status = _add_up(execution, job, totals, progress)
    else:
        status, done = np.zeros(job.rows, np.uint8), 0
        with job.on_host() as whole:
            for groups, rows, places in _parts(
                whole, np.broadcast_to(numbers, job.rows), len(totals)
            ):
                status[rows] = _add_part(execution, whole, rows, places, groups, totals)
                done += len(rows)
                if progress is not None:
                    progress(done)
    if status is not None and status.any():
        fault = fault_at(job, status, int(np.argmax(status != 0)))
        raise bad_rows_error(status, fault, may_mask=False)


def _most_rows(job: Job, groups: int) -> int:
    assert isinstance(job.operation, Sum)
    chunks = _PARTIAL_BYTES // (max(groups, 1) * partial_width(job.operation, job.domain))
    return max(chunks, 1) * Estimate(job, 1).chunk_rows(False)


def _parts(job: Job, numbers: NDArray[np.uint32], size: int) -> Iterator[tuple[NDArray[Any], ...]]:
    """For each job: its groups, its rows, and the place of each row's group among those."""
    if size <= _GROUPS_A_JOB:
        step = _most_rows(job, size)
        for first in range(0, job.rows, step):
            some = numbers[first : first + step]
            yield np.arange(size), first + np.arange(len(some)), some
        return
    present, places = np.unique(numbers, return_inverse=True)
    blocks = (places // _GROUPS_A_JOB).astype(np.uint16)  # which NumPy sorts in linear time
    order, start = np.argsort(blocks, kind="stable"), 0
    for block, end in enumerate(np.cumsum(np.bincount(blocks)).tolist()):
        groups = present[block * _GROUPS_A_JOB :][:_GROUPS_A_JOB]
        step = _most_rows(job, len(groups))
        for first in range(start, end, step):
            rows = order[first : min(first + step, end)]
            yield groups, rows, places[rows] % _GROUPS_A_JOB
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
        part = replace(job, operands=(terms, _native_groups(places)), rows=len(rows))
        if (status := _add_up(execution, part, both[count:])) is not None:
            return status
        np.take(totals, groups, axis=0, out=both[:count])
        operands = Column(terms.kind, both), _native_groups(np.arange(2 * count) % count)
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
