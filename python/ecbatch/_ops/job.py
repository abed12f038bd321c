"""One operation over columns, as every device takes it."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.domain import Domain
from .._base.errors import shown
from .._base.status import CAUSE_BITS, CAUSE_MASK, Fault, fault_of
from .._data.columns import AnyColumn, Column, Kind, limb_count
from .._data.gpu_view import GpuView
from .._data.operands import read
from .._rows import ByteRows, byte_rows
from .operation import Count, Operand, Operation, Result, Setting
from .options import NO_OPTIONS, Options

REWRITTEN = 1  # as Batch::kRewritten


@dataclass(eq=False, repr=False, slots=True)
class Job:
    domain: Domain
    operation: Operation
    operands: tuple[AnyColumn | None, ...]  # as the operation declares them; None if absent
    rows: int
    result: Result
    options: Options = NO_OPTIONS
    # If the result rewrites an operand, it goes here, at the offsets of the one at REWRITTEN.
    target: NDArray[np.uint8] | None = field(default=None, repr=False)
    columns: list[AnyColumn] = field(init=False)  # the operands that are present
    gpu: int | None = field(init=False)  # the one that the caller has operands on

    def __post_init__(self) -> None:
        self.columns = [column for column in self.operands if column is not None]
        ordinals = {gpu for column in self.columns if (gpu := column.gpu) is not None}
        if len(ordinals) > 1:
            names = " and ".join(f"cuda:{ordinal}" for ordinal in sorted(ordinals))
            raise ValueError(f"the operands are on {names}; to_device moves an array")
        self.gpu = ordinals.pop() if ordinals else None

    @property
    def width(self) -> int:
        return self.result.width

    @property
    def limbs_of(self) -> int:
        """For a result in limb form, the width of each of its integers. Otherwise zero."""
        return self.result.limbs_of if self.result.limbs_of and self.columns[0].is_limbs else 0

    def operand(self, parameter: str) -> AnyColumn | None:
        declared = zip(self.operation.operands, self.operands, strict=True)
        return next((column for each, column in declared if each.parameter == parameter), None)

    def fault(self, status: int, advice: str = "") -> Fault:
        position = status >> CAUSE_BITS
        parameter = self.operation.operands[position].parameter
        return fault_of(status & CAUSE_MASK, parameter, self.operand_names[position], advice)

    @property
    def operand_names(self) -> list[str]:
        return ["" if column is None else column.kind.name for column in self.operands]

    @property
    def rewritten(self) -> ByteRows:
        """What the target holds, in bad rows too."""
        assert self.target is not None
        return byte_rows(self.target, self._offsets())

    def with_target(self) -> "Job":
        """With a new one, if it rewrites an operand. That must have offsets by now."""
        target = np.empty(self._offsets()[-1], np.uint8) if self.result.rewrites else None
        return replace(self, target=target)

    def wipe_target(self) -> None:
        if self.target is not None:
            self.target.fill(0)

    @contextmanager
    def on_host(self) -> Iterator["Job"]:
        """With copies of the operands that are on a GPU. They are wiped if one may be secret."""
        moved = tuple(None if column is None else column.on_host() for column in self.operands)
        try:
            yield replace(self, operands=moved)
        finally:
            for copy, column in zip(moved, self.operands, strict=True):
                if (
                    copy is not None
                    and copy is not column
                    and self.operation.has_secret(self.options)
                ):
                    copy.data.fill(0)

    def new_result(self) -> NDArray[Any]:
        if self.result.sums:
            return np.zeros((self.result.sums, self.width), np.uint8)
        if limbs_of := self.limbs_of:
            return np.empty((self.rows, limb_count(self.width, limbs_of)), np.uint32, order="F")
        return np.empty((self.rows, self.width), np.uint8)

    def new_result_on(self, gpu: int) -> GpuView:
        if limbs_of := self.limbs_of:
            return GpuView.empty((self.rows, limb_count(self.width, limbs_of)), np.uint32, gpu, "F")
        return GpuView.empty((self.rows, self.width), np.uint8, gpu)

    def _offsets(self) -> NDArray[np.int64]:
        source = self.operands[REWRITTEN]
        assert isinstance(source, Column) and source.offsets is not None
        return source.offsets


def job_of(
    operation: Operation,
    domain: Domain,
    options: Options,
    values: Mapping[str, object],
    threads: int,
    rows: int | None = None,
) -> AbstractContextManager[Job]:
    """Reads the values, which are by parameter. `rows` is for a call that names their number."""
    operands, result, takes_any_counts, prepares = _plan(operation, domain, options)
    columns = [
        read(values[operand.parameter], kind, threads) if _is_given(operand, values) else None
        for operand, kind in operands
    ]
    counts = {len(column) for column in columns if column is not None}
    all_agree = len(counts) == 1 and rows is None and takes_any_counts
    rows = counts.pop() if all_agree else count_rows(operation, columns, rows)
    job = Job(domain, operation, tuple(columns), rows, result, options)
    return _prepared(job) if prepares else nullcontext(job)


@contextmanager
def _prepared(job: Job) -> Iterator[Job]:
    columns = list(job.operands)
    copies: list[Column] = []
    try:
        for position, operand in enumerate(job.operation.operands):
            if (column := columns[position]) is not None and operand.prepare is not None:
                columns[position] = prepared = operand.prepare(column)
                if operand.is_wiped and prepared is not column and isinstance(prepared, Column):
                    copies.append(prepared)
        yield Job(job.domain, job.operation, tuple(columns), job.rows, job.result, job.options)
    finally:
        for copy in copies:
            copy.data.fill(0)


class _Plan(NamedTuple):
    """What a declaration means for one domain and set of options."""

    operands: list[tuple[Operand, Kind]]
    result: Result
    takes_any_counts: bool
    prepares: bool


@lru_cache(maxsize=1024)
def _plan(operation: Operation, domain: Domain, options: Options) -> _Plan:
    setting, operands, result = Setting(domain, options), operation.operands, operation.result
    kinds = ((operand, operand.kind) for operand in operands)
    return _Plan(
        [(each, kind if isinstance(kind, Kind) else kind(setting)) for each, kind in kinds],
        result if isinstance(result, Result) else result(setting),
        all(operand.values is Count.ANY for operand in operands),
        any(operand.prepare for operand in operands),
    )


def _is_given(operand: Operand, values: Mapping[str, object]) -> bool:
    if operand.is_cut_out or operand.parameter not in values:
        return False
    return not (operand.is_optional and values[operand.parameter] is None)


def count_rows(operation: Operation, columns: list[AnyColumn | None], named: int | None) -> int:
    """The number of rows, on which the operands must agree. A single value serves any."""
    batches: list[AnyColumn] = []
    exact: list[tuple[Operand, int]] = []
    for operand, column in zip(operation.operands, columns, strict=True):
        if column is None:
            continue
        if operand.values is not Count.ANY:
            exact.append((operand, len(column)))
        # Optional nonces follow the other operands, and never add rows to them.
        adds_rows = operand.values is Count.ANY or (
            operand.values is Count.ONE_A_ROW and not operand.is_optional
        )
        if adds_rows and len(column) != 1:
            batches.append(column)
    if len({len(column) for column in batches}) > 1:
        counts = ", ".join(f"{len(column)} for the {column.kind.name}" for column in batches)
        raise ValueError(f"the operands differ in their number of rows: {counts}")
    rows = len(batches[0]) if batches else 1 if named is None else named
    if named not in (None, rows):
        raise ValueError(f"n is {shown(named)}, but there are {rows} identities")
    for operand, given in exact:
        if given != (1 if operand.values is Count.ONE else rows):
            raise ValueError(operand.miscount.format(given=given, rows=rows))
    return rows
