"""Verifying rows that differ in their curves and hashes, with a call for each kind of row."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.errors import FormatWarning, warn
from .._base.status import Fault
from .._data.columns import Column, Excerpts
from .._data.device_array import placed
from .._engine.execution import Execution, rows_apart, rows_are_apart
from .._rows import byte_rows


class Check(NamedTuple):
    """A curve's `verify` with its options, and the columns that it takes, by parameter."""

    verify: Callable[..., Any]
    columns: Mapping[str, Column]


# What becomes of a kind of row: it is checked, it cannot be, or for None it is not valid.
Plan = Check | Fault | None


def verdicts(
    execution: Execution, kinds: NDArray[Any], plan_of: Callable[[int], Plan], gpu: int | None
) -> Any:
    """`kinds` has a small number for each row. Gives the verdicts, and `ok` if rows are masked."""
    valid, is_bad = np.zeros(len(kinds), bool), np.zeros(len(kinds), np.uint8)
    present = kinds[:1] if (kinds == kinds[:1]).all() else np.flatnonzero(np.bincount(kinds))
    plans = {kind: plan_of(kind) for kind in present.tolist()}
    faults = {kind: plan for kind, plan in plans.items() if isinstance(plan, Fault)}
    if faults:
        is_bad[np.isin(kinds, list(faults))] = 1
        execution.settle(is_bad, lambda row: faults[int(kinds[row])])
    for kind, plan in plans.items():
        if isinstance(plan, Check):
            rows = None if len(plans) == 1 else np.flatnonzero(kinds == kind)
            valid[slice(None) if rows is None else rows] = _verified(plan, rows, execution.threads)
    result = placed(gpu, valid)
    return (result, placed(gpu, is_bad == 0)) if execution.masks else result


def warn_if_none_is_read(is_read: NDArray[np.bool_], what: str) -> None:
    if len(is_read) and not is_read.any() and not rows_are_apart():
        warn(f"no row is {what}", FormatWarning)


def _as_operand(column: Column) -> object:
    if isinstance(column, Excerpts):
        return column
    data, offsets = column.storage
    return data if offsets is None else byte_rows(data, offsets)


def _verified(check: Check, rows: NDArray[np.intp] | None, threads: int) -> NDArray[np.bool_]:
    """Of those rows, or of all."""
    operands: dict[str, Any] = {}
    readable = np.ones(1, bool)
    for name, column in check.columns.items():
        if len(column) == 1:  # As an array, a value of the wrong length would be an error.
            column = column.flat(1)
        elif rows is not None:
            column = column.take(rows, threads)
        operands[name] = _as_operand(column)
        if column.causes is not None:
            readable = readable & (column.causes == 0)
    # A group of forged rows says nothing about the form of the caller's column.
    with rows_apart():
        return readable & check.verify(**operands)
