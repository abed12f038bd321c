"""Telling a batch of invalid rows from one that was passed in the wrong format."""

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import FormatWarning, warn
from ._job import Job
from ._operands import Column
from ._status import CAUSE_BITS, CAUSE_MASK, Cause, describe


def warn_if_unreadable(job: Job, status: NDArray[np.uint8]) -> None:
    """Takes a job in which every row failed."""
    # A status has only a row's first cause, which may hide a wrong length in a later operand.
    causes = status & CAUSE_MASK
    unreadable = (causes == Cause.LENGTH) | (causes == Cause.ENCODING) | (causes >= Cause.NULL)
    first = int(status[0])
    for position, column in enumerate(job.operands):
        if column is not None and column.kind.widths:
            misfits = ~np.isin(column.lengths(), column.kind.widths)
            if misfits[0] and not unreadable[0]:
                first = Cause.LENGTH | position << CAUSE_BITS
            unreadable |= misfits
    column = job.operands[first >> CAUSE_BITS]
    if unreadable.all() and column is not None:
        cause = describe(first, job.operand_names) + _advice(column, Cause(first & CAUSE_MASK))
        warn(f"no row has a usable length and encoding; in the first, {cause}", FormatWarning)


def _advice(column: Column, cause: Cause) -> str:
    if cause >= Cause.NULL:
        return ""
    row = _native.to_bytes(column.take(np.zeros(1, np.intp)).as_bytes().storage)[0]
    kind = column.kind
    if kind.name == "signature" and kind.widths and row[:1] == b"\x30":
        return ": these look like DER: pass encoding='der'"
    if kind.name == "signature" and not kind.widths and len(row) == 64:
        return ": these look like raw r and s: pass encoding='raw'"
    if row and not row.removeprefix(b"0x").strip(b"0123456789abcdefABCDEF"):
        return ": these look like hex in bytes: pass them as str"
    if cause == Cause.LENGTH and kind.widths:
        return f": it has {len(row)} bytes, not {kind.lengths}"
    return ""
