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
from .._ops.job import Job, count_rows
from .._ops.operation import Result, Sum
from .._ops.options import NO_OPTIONS, Options
from .._ops.sums import GROUPS, partial_width
from .diagnosis import fault_at
from .execution import Execution
from .running import job_of_totals

MOST_GROUPS = 1 << 28
# Every chunk leaves a partial sum for each group of its job, so more groups take several jobs.
_GROUPS_A_JOB = 1 << 12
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
    with execution.job(operation, domain, options, **operands) as job:
        numbers = None
        if groups is not None:
            column = read(groups, _GROUP).on_host()
            numbers, size = _numbers(column, size)
            columns = job.columns[0], _native_groups(numbers, column.gpu)
            job = replace(job, operands=columns, rows=count_rows(operation, list(columns), None))
        totals = np.zeros((1 if size is None else size, job.width), np.uint8)
        try:
            _fill(execution, job, numbers, totals)
            result = to_limbs(totals, job.limbs_of) if job.limbs_of else totals
            return placed(job.gpu, result)
        finally:
            if job.gpu is not None or job.limbs_of:
                totals.fill(0)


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


def _native_groups(numbers: NDArray[np.uint32], gpu: int | None) -> Column:
    assert isinstance(GROUPS.kind, Kind)
    within_job = (numbers % _GROUPS_A_JOB).astype("<u2")
    return Column(GROUPS.kind, within_job.view(np.uint8).reshape(-1, 2), gpu=gpu)


def _fill(
    execution: Execution, job: Job, numbers: NDArray[np.uint32] | None, totals: NDArray[np.uint8]
) -> None:
    if numbers is None or len(totals) <= _GROUPS_A_JOB:
        status = _add_up(execution, job, totals)
    else:
        status = np.zeros(job.rows, np.uint8)
        with job.on_host() as whole:
            for first, rows in _rows_by_job(np.broadcast_to(numbers, job.rows)):
                some = tuple(column.take(rows) for column in whole.columns)
                try:
                    part = replace(whole, operands=some, rows=len(rows))
                    found = _add_up(execution, part, totals[first : first + _GROUPS_A_JOB])
                    status[rows] = 0 if found is None else found
                finally:
                    if some[0] is not whole.columns[0]:
                        some[0].data.fill(0)
    if status is not None and status.any():
        fault = fault_at(job, status, int(np.argmax(status != 0)))
        raise bad_rows_error(status, fault, may_mask=False)


def _rows_by_job(numbers: NDArray[np.uint32]) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """The first group of each job that has rows, and those."""
    jobs = (numbers // _GROUPS_A_JOB).astype(np.uint16)  # which NumPy sorts in linear time
    order, counts = np.argsort(jobs, kind="stable"), np.bincount(jobs)
    ends = np.cumsum(counts)
    for job in np.flatnonzero(counts).tolist():
        yield job * _GROUPS_A_JOB, order[ends[job] - counts[job] : ends[job]]


def _add_up(execution: Execution, job: Job, totals: NDArray[np.uint8]) -> NDArray[np.uint8] | None:
    """Sets the totals, or gives the statuses if a row is bad."""
    if not job.rows:
        return None
    assert isinstance(job.operation, Sum)
    form = Result(partial_width(job.operation, job.domain), sums=len(totals))
    outcome = execution.outcome_of(replace(job, result=form))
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
