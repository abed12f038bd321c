"""Scanning transactions for the silent payments of BIP-352."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import Errors, Mask, Raise, bounded
from .._base.errors import InvalidRowError
from .._base.status import CAUSE_MASK, Cause
from .._curves.named import secp256k1
from .._data.columns import Column
from .._data.device_array import DeviceArray
from .._data.operands import read
from .._data.types import Bools, Run
from .._engine.diagnosis import fault_at
from .._engine.execution import Execution
from .._ops import formats as ops
from .._ops.job import Job
from .._ops.operation import Result
from .crowded_rows import are_crowded, first_outputs, set_aside

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MOST_PAYMENTS = 2323  # of one transaction to one scan key: BIP-352's K_max
_MOST_LABELS = 10_000  # Their addresses are one cell, of which the GPU takes a MiB.
_NO_LABEL = 2**32
_SECONDS_AN_ADDRESS, _SECONDS_A_COMPARISON = 0.5e-6, 35e-9  # on one core


class Payment(NamedTuple):
    """An output that pays the keys.

    Attributes:
        row: The index of its transaction in `tweaks` and `outputs`.
        output: Its x-only key, in 32 bytes.
        tweak: The 32 bytes to add to the private spend key, mod n, to get the output's private key.
            They include the label's tweak.
    """

    row: int
    output: bytes
    tweak: bytes


@overload
def scan_silent_payments(
    scan_key: object,
    spend_public_key: object,
    tweaks: object,
    outputs: object,
    labels: Iterable[int] = ...,
    *,
    errors: Raise = ...,
    **more: Unpack[Run],
) -> list[Payment]: ...
@overload
def scan_silent_payments(
    scan_key: object,
    spend_public_key: object,
    tweaks: object,
    outputs: object,
    labels: Iterable[int] = ...,
    *,
    errors: Mask,
    **more: Unpack[Run],
) -> tuple[list[Payment], Bools]: ...
def scan_silent_payments(
    scan_key: object,
    spend_public_key: object,
    tweaks: object,
    outputs: object,
    labels: Iterable[int] = (),
    *,
    errors: Errors = "raise",
    device: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> list[Payment] | tuple[list[Payment], Bools]:
    """Every output that BIP-352 pays to these keys, by row and then in the order of its k.

    A row is a transaction. Its tweak is the point that an index serves: the input hash times the
    sum of the inputs' keys. Its outputs are its x-only Taproot keys, joined. `labels` are the
    numbers of the labels to look for; a wallet's change has the label 0.
    """
    execution = Execution(device, threads, progress, errors)
    addresses = _addresses(Execution(device, threads, False), scan_key, spend_public_key, labels)
    operands = {"tweaks": tweaks, "outputs": outputs, "addresses": addresses.reshape(-1), "k": 0}
    try:
        with execution.job(ops.SCAN, secp256k1._domain, scan_key=scan_key, **operands) as job:
            few, crowded = set_aside(job.columns[2], len(addresses))
            mean_outputs = few.total_bytes / 32 / max(len(few), 1)
            seconds = len(addresses) * (_SECONDS_AN_ADDRESS + mean_outputs * _SECONDS_A_COMPARISON)
            cost = ops.SCAN.cost._replace(a_row=ops.SCAN.cost.a_row + seconds)
            job = replace(job, operation=replace(ops.SCAN, cost=cost))
            status = execution.statuses(
                replace(job, operands=(*job.columns[:2], few, *job.columns[3:]))
            )
            status = np.zeros(job.rows, np.uint8) if status is None else status
            # Nearly every row pays someone else, so only the others are looked at again.
            are_unpaid = status & CAUSE_MASK == np.uint8(Cause.MISMATCH)
            rows = np.flatnonzero(~are_unpaid | crowded if crowded.any() else ~are_unpaid)
            faults = np.zeros(job.rows, np.uint8)
            faults[rows] = status[rows] * ~are_unpaid[rows]
            execution.settle(faults, partial(fault_at, job, faults))
            found = _payments(execution, job, addresses, rows[faults[rows] == 0])
            payments = sorted(found, key=lambda payment: payment.row)
    finally:
        addresses.fill(0)
    return (payments, faults == 0) if errors == "mask" else payments


def _addresses(
    execution: Execution, scan_key: object, spend_public_key: object, labels: Iterable[int]
) -> NDArray[np.uint8]:
    """That without a label, and then one for each label. They are secret."""
    if not isinstance(labels, Iterable):
        raise TypeError(f"labels must be a list of numbers, not {type(labels).__name__}")
    numbers = [bounded("a label", each, 0, 2**32 - 1) for each in islice(labels, _MOST_LABELS + 1)]
    if len(numbers) > _MOST_LABELS:
        raise ValueError(f"a scan takes at most {_MOST_LABELS:,} labels")
    keys = {"scan_key": scan_key, "spend_public_key": spend_public_key}
    try:
        found = execution.values(
            ops.SILENT_ADDRESSES, secp256k1._domain, **keys, labels=[_NO_LABEL, *numbers]
        )
    except InvalidRowError as error:  # Its rows are not the caller's.
        raise ValueError(error.reason) from None
    addresses: NDArray[np.uint8] = found.numpy() if isinstance(found, DeviceArray) else found
    return addresses


def _payments(
    execution: Execution, job: Job, addresses: NDArray[np.uint8], rows: NDArray[np.intp]
) -> Iterator[Payment]:
    """Of the rows that may have one for k = 0. A row goes on to the next k until it has none."""
    if not len(rows):
        return
    tweaks, outputs = (column.take(rows) for column in job.columns[1:3])
    for k in range(_MOST_PAYMENTS):
        crowded = np.broadcast_to(are_crowded(outputs.lengths(), len(addresses), k), len(rows))
        for place in np.flatnonzero(crowded)[:, None]:
            one = tweaks.take(place), outputs.take(place)
            yield from _of_crowded_row(execution.on_host(), job, addresses, rows[place], *one, k)
        if crowded.all():
            return
        if crowded.any():
            kept = np.flatnonzero(~crowded)
            rows, tweaks, outputs = rows[kept], tweaks.take(kept), outputs.take(kept)
        if not (paid := _paid(execution, job, rows, tweaks, outputs, k)):
            return
        yield from paid.values()
        kept = np.array(list(paid))
        rows, tweaks, outputs = rows[kept], tweaks.take(kept), outputs.take(kept)


def _of_crowded_row(
    host: Execution,
    job: Job,
    addresses: NDArray[np.uint8],
    row: NDArray[np.intp],
    tweak: Column,
    outputs: Column,
    first_k: int,
) -> Iterator[Payment]:
    ks = range(first_k, _MOST_PAYMENTS)
    with closing(first_outputs(host, job.columns[0], tweak, outputs, addresses, ks)) as firsts:
        for k, output in zip(ks, firsts, strict=True):
            if not (paid := _paid(host, job, row, tweak, Column(outputs.kind, output[None]), k)):
                return
            yield paid[0]


def _paid(
    execution: Execution,
    job: Job,
    rows: NDArray[np.intp],
    tweaks: Column,
    outputs: Column,
    k: int,
) -> dict[int, Payment]:
    """The payments for one k, by their places among the rows."""
    scan_key, *_, addresses, counter = job.columns
    operands = scan_key, tweaks, outputs, addresses, read(k, counter.kind)
    some = replace(job, operands=operands, rows=len(rows), result=Result(64))
    outcome = execution.outcome_of(some, None)
    results = outcome.result
    assert isinstance(results, np.ndarray)
    places = range(len(rows)) if outcome.status is None else np.flatnonzero(outcome.status == 0)
    try:
        return {
            i: Payment(int(rows[i]), results[i, :32].tobytes(), results[i, 32:].tobytes())
            for i in map(int, places)
        }
    finally:
        results.fill(0)
