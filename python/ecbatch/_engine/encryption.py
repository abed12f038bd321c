"""Encryption by SM2 and SM9. The host splits and joins the parts that the devices work on."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._base.arguments import check_flag
from .._base.errors import InvalidRowError, shown
from .._base.status import Cause
from .._data.columns import AnyColumn, Column
from .._data.kinds import C1, C3
from .._ops.job import Job
from .._rows import ByteRows, byte_rows
from .execution import Execution

Layout = tuple[_native.Layout, bool]


def layout_of(encoding: str, prefix: bool, layouts: dict[str, str]) -> Layout:
    """`layouts` has the native name of each encoding that the scheme has."""
    check_flag("prefix", prefix)
    if not isinstance(encoding, str) or encoding not in layouts:
        *others, last = map(repr, layouts)
        raise ValueError(f"encoding must be {', '.join(others)} or {last}, not {shown(encoding)}")
    return _native.Layout.__members__[layouts[encoding]], bool(prefix)


def encrypt(execution: Execution, layout: Layout, job: Job) -> Any:
    """The job's second operand is the messages, in any form."""
    key, messages, *others = job.operands
    operands = key, _on_host(messages).flat(job.rows), *others

    def joined(c1_and_c3: NDArray[np.uint8], c2: ByteRows) -> ByteRows:
        parts = (c1_and_c3, None), c2._own_storage()
        return byte_rows(*_native.join_ciphertexts(*parts, *layout, execution.threads))

    return execution.rewritten(replace(job, operands=operands), joined)


def decrypt(execution: Execution, layout: Layout, job: Job, advice: str) -> Any:
    """The job's second operand is whole ciphertexts. `advice` is for when none of them is good."""
    key, ciphertexts, _, _, *others = job.operands
    whole = _on_host(ciphertexts).as_bytes()
    c1_and_c3, (data, offsets), causes = _native.split_ciphertexts(
        whole.storage, *layout, execution.threads
    )
    if whole.causes is not None:
        causes = np.where(whole.causes != 0, whole.causes, causes)
    if isinstance(lengths := job.operand("length"), Column):
        causes = _with_expected_lengths(causes, offsets, lengths)
    c2 = replace(whole, data=data, offsets=offsets, causes=causes if causes.any() else None)
    c1, c3 = Column(C1, c1_and_c3[:, : C1.widths[0]]), Column(C3, c1_and_c3[:, C1.widths[0] :])
    job = replace(job, operands=(key, c2.flat(job.rows), c1, c3, *others))
    try:
        return execution.rewritten(job, lambda _, messages: messages)
    except InvalidRowError as error:
        at_fault = error.operand == "ciphertexts"
        if len(error.rows) < job.rows or not at_fault or whole.causes is not None:
            raise
        error.args = (f"{error}{advice}",)
        raise


def _with_expected_lengths(
    causes: NDArray[np.uint8], offsets: NDArray[np.int64] | None, lengths: Column
) -> NDArray[np.uint8]:
    """Adds a cause to each good row of another length. A length that is bad keeps its own."""
    assert offsets is not None
    differs = (
        np.diff(offsets).astype(np.uint64) != np.ascontiguousarray(lengths.data).view(">u8")[:, 0]
    )
    if lengths.causes is not None:
        differs &= lengths.causes == 0
    return np.where((causes == 0) & differs, np.uint8(Cause.UNEXPECTED_LENGTH), causes)


def _on_host(column: AnyColumn | None) -> Column:
    assert column is not None
    return column.on_host()
