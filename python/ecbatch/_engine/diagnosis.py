"""Telling a batch of invalid rows from one that was passed in the wrong format."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._base.errors import FormatWarning, warn
from .._base.status import CAUSE_BITS, CAUSE_MASK, Cause, Fault
from .._data.columns import AnyColumn, Column
from .._data.kinds import MESSAGE, width_of
from .._native import Reading
from .._ops.job import Job


def warn_if_mistaken(job: Job, status: NDArray[np.uint8]) -> None:
    """Takes a job in which every row failed."""
    if (cause := _why_unreadable(job, status)) is not None:
        warn(f"no row has a usable length and encoding; in the first, {cause}", FormatWarning)
    elif any(column.kind is MESSAGE and _is_hex_text(column) for column in job.columns):
        warn(
            "no row verifies, and every message is hex text, which is taken as it is. If the bytes"
            " that it spells were signed, pass ecbatch.from_hex(messages)",
            FormatWarning,
        )


def warn_of_header_bytes(signatures: AnyColumn) -> None:
    """For r||s||v. Bitcoin's messages have v first, and nearly always give some other key."""
    if not isinstance(signatures, Column) or signatures.offsets is not None:
        return
    rows = signatures.data
    # The first row usually settles it.
    if rows.shape[1] != 65 or not rows.size or not 27 <= rows[0, 0] <= 34:
        return
    usual_v = 0, 1, 2, 3, *range(27, 39)  # up to EIP-155's on Ethereum itself
    if np.isin(rows[:, 0], range(27, 35)).all() and not np.isin(rows[:, 64], usual_v).all():
        warn(
            "every signature starts with a byte from 27 to 34, and recover reads r||s||v. If that"
            " is Bitcoin's header byte, pass signatures[:, 1:] and v=signatures[:, 0]",
            FormatWarning,
        )


def _is_hex_text(column: AnyColumn) -> bool:
    # The first row usually settles it, and spares the copy of a column that is on a GPU.
    if column.causes is not None or not _is_all_hex(column.take(np.zeros(1, np.intp))):
        return False
    return _is_all_hex(column.on_host())


def _is_all_hex(column: Column) -> bool:
    decoded = Column(
        column.kind, *_native.pack_bytes(column.as_bytes().storage, Reading.FROM_HEX, 0, 1)
    )
    return decoded.causes is None and bool(decoded.lengths().all())


def _why_unreadable(job: Job, status: NDArray[np.uint8]) -> str | None:
    """The first row's fault, if no row has a usable length and encoding."""
    # The first row usually settles it, and looking at all takes longer than a GPU took to verify.
    first = _fault_of_first_row(job, int(status[0]))
    if first is None:
        return None
    unreadable = _is_unreadable(status & CAUSE_MASK)
    for column in job.columns:
        if _may_have_wrong_lengths(column):
            unreadable |= ~np.isin(column.lengths(), column.kind.widths)
    column_at_fault = job.operands[first >> CAUSE_BITS]
    if not unreadable.all() or column_at_fault is None:
        return None
    advice = _advice(job, column_at_fault, Cause(first & CAUSE_MASK))
    return job.fault(first, advice).reason


def fault_at(job: Job, status: NDArray[np.uint8], row: int) -> Fault:
    """Of a bad row, with the mistake that the form of its faulty operand suggests, if any."""
    found = int(status[row])
    column, cause = job.operands[found >> CAUSE_BITS], found & CAUSE_MASK
    if column is not None and cause == Cause.LENGTH and column.kind.mistakes:
        return job.fault(found, column.kind.wrong_length(column.length_of(row % len(column))))
    return job.fault(
        found, _if_not_hex(column) if column is not None and cause == Cause.NOT_HEX else ""
    )


def _if_not_hex(column: AnyColumn) -> str:
    return column.kind.if_not_hex and f": {column.kind.if_not_hex}"


def _may_have_wrong_lengths(column: AnyColumn) -> bool:
    return bool(column.kind.widths) and not column.is_limbs


def _is_unreadable(causes: Any) -> Any:
    return (causes == Cause.LENGTH) | (causes == Cause.ENCODING) | (causes >= Cause.NULL)


def _fault_of_first_row(job: Job, status: int) -> int | None:
    if _is_unreadable(status & CAUSE_MASK):
        return status
    # A status has only a row's first cause, which may hide a wrong length in a later operand.
    for position, column in enumerate(job.operands):
        if (
            column is not None
            and _may_have_wrong_lengths(column)
            and column.lengths()[0] not in column.kind.widths
        ):
            return Cause.LENGTH | position << CAUSE_BITS
    return None


def _advice(job: Job, column: AnyColumn, cause: Cause) -> str:
    if cause >= Cause.NULL:
        return _if_not_hex(column) if cause == Cause.NOT_HEX else ""
    row = _native.to_bytes(column.take(np.zeros(1, np.intp)).as_bytes().storage)[0]
    kind = column.kind
    if kind.name == "signature" and job.domain.curve is not None:
        if kind.widths and row[:1] == b"\x30":
            return ": these look like DER: pass encoding='der'"
        if not kind.widths and len(row) == 2 * width_of(job.domain.curve.n):
            return ": these look like raw r and s: pass encoding='raw'"
    if row and not row.removeprefix(b"0x").strip(b"0123456789abcdefABCDEF"):
        return ": these look like hex in bytes: pass them as str"
    if cause == Cause.LENGTH and kind.widths:
        return f": it has {len(row)} bytes, not {kind.lengths}{kind.mistake(len(row))}"
    return kind.mistake(len(row))
