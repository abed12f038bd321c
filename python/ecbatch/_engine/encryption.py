"""Encryption by SM2 and SM9. The host splits and joins the parts that the devices work on."""

import itertools
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._base.arguments import check_flag
from .._base.errors import InvalidRowError, shown
from .._base.status import Cause
from .._data.columns import AnyColumn, Column, GpuColumn, causes_if_any
from .._data.kinds import C1, C3
from .._ops.job import Job
from .._rows import ByteRows, byte_rows, offsets_of
from .execution import Execution

Layout = tuple[_native.Layout, bool]


class Formats(NamedTuple):
    """The ciphertexts that a scheme reads."""

    layouts: dict[str, str]  # the native name of each encoding
    last_advice: str  # for when no row is good, and no layout fits the first
    compressed: bool = False  # whether C1 may be so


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


def decrypt(execution: Execution, layout: Layout, job: Job, formats: Formats) -> Any:
    """The job's second operand is whole ciphertexts."""
    try:
        split = _split(layout, job, formats, execution.threads)
        return execution.rewritten(split, lambda _, messages: messages)
    except InvalidRowError as error:
        row, causes = error.rows[0], job.columns[1].causes
        if error.operand != "ciphertexts" or (causes is not None and causes[row % len(causes)]):
            raise
        if isinstance(job.operands[0], GpuColumn):  # Its keys are not copied to the host for this.
            advice = "If the key is right, try another encoding or prefix"
        elif fitting := _fitting_layout(layout, job, row, formats):
            advice = f"It would decrypt with {fitting}"
        elif len(error.rows) == job.rows:
            advice = f"No other layout fits. {formats.last_advice}"
        else:
            raise
        error.args = (f"{error}. {advice}",)
        raise


def _split(layout: Layout, job: Job, formats: Formats, threads: int) -> Job:
    key, ciphertexts, _, _, *others = job.operands
    whole = _on_host(ciphertexts).as_bytes()
    c1_and_c3, (data, offsets), causes, parities = _native.split_ciphertexts(
        whole.storage, *layout, formats.compressed, threads
    )
    causes = whole.first_causes(causes)
    if isinstance(lengths := job.operand("length"), Column):
        causes = _with_expected_lengths(causes, offsets, lengths)
    c2 = replace(whole, data=data, offsets=offsets, causes=causes_if_any(causes))
    c1, c3 = _c1(c1_and_c3[:, : C1.widths[0]], parities), Column(C3, c1_and_c3[:, C1.widths[0] :])
    return replace(job, operands=(key, c2.flat(job.rows), c1, c3, *others))


def _c1(points: NDArray[np.uint8], parities: NDArray[np.uint8]) -> Column:
    """x||y, or where a row has the prefix of a compressed point, that and x."""
    if not parities.any():
        return Column(C1, points)
    half, is_compressed = points.shape[1] // 2, parities != 0
    if is_compressed.all():
        return Column(C1, np.column_stack([parities, points[:, :half]]))
    kept = np.ones((len(points), 1 + 2 * half), bool)
    kept[:, 0], kept[is_compressed, 1 + half :] = is_compressed, False
    return Column(C1, np.column_stack([parities, points])[kept], offsets_of(kept.sum(axis=1)))


def _fitting_layout(tried: Layout, job: Job, row: int, formats: Formats) -> str:
    """The options under which that row's C3 matches, if there are any. Its message is dropped."""
    operands = tuple(None if each is None else _one_row(each, row) for each in job.operands)
    one = replace(job, operands=operands, rows=1)
    for encoding, prefix in itertools.product(formats.layouts, (False, True)):
        if (layout := layout_of(encoding, prefix, formats.layouts)) == tried:
            continue
        if _is_good(layout, one, formats):
            return f"encoding={encoding!r}" + f", prefix={prefix}" * (encoding != "der")
    return ""


def _is_good(layout: Layout, job: Job, formats: Formats) -> bool:
    execution = Execution("cpu", 1, False)
    job = _split(layout, job, formats, 1).with_target()
    try:
        status = execution.statuses(job)
    finally:
        job.wipe_target()
    return status is None or not status.any()


def _one_row(column: AnyColumn, row: int) -> Column:
    """Without a copy if it is on the host, since it may be a key."""
    row %= len(column)
    if isinstance(column, GpuColumn):
        return replace(column.take(np.array([row])), gpu=None)
    if column.offsets is None:
        return Column(column.kind, column.data[row : row + 1])
    return Column(column.kind, column.data[None, column.offsets[row] : column.offsets[row + 1]])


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
