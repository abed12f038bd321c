"""Scanning transactions for the silent payments of BIP-352."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from .._base.arguments import Errors, Mask, Raise, bounded
from .._base.errors import InvalidRowError
from .._base.status import CAUSE_MASK, Cause
from .._curves.named import secp256k1
from .._data.device_array import DeviceArray
from .._data.operands import read
from .._data.types import Bools, Run
from .._engine.diagnosis import fault_at
from .._engine.execution import Execution
from .._ops import formats as ops
from .._ops.job import Job
from .._ops.operation import Result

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
    quiet = partial(Execution, device, threads, False)
    addresses = _addresses(quiet(), scan_key, spend_public_key, labels)
    operands = {"tweaks": tweaks, "outputs": outputs, "addresses": addresses.reshape(-1), "k": 0}
    try:
        with execution.job(ops.SCAN, secp256k1._domain, scan_key=scan_key, **operands) as job:
            mean_outputs = job.columns[2].total_bytes / 32 / max(len(job.columns[2]), 1)
            seconds = len(addresses) * (_SECONDS_AN_ADDRESS + mean_outputs * _SECONDS_A_COMPARISON)
            cost = ops.SCAN.cost._replace(a_row=ops.SCAN.cost.a_row + seconds)
            job = replace(job, operation=replace(ops.SCAN, cost=cost))
            status = execution.statuses(job)
            status = np.zeros(job.rows, np.uint8) if status is None else status
            faults = np.where(status & CAUSE_MASK == Cause.MISMATCH, 0, status)
            execution.settle(faults, partial(fault_at, job, faults))
            found = _payments(quiet("mask"), job, np.flatnonzero(status == 0))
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
    return _on_host(found)


def _payments(execution: Execution, job: Job, rows: NDArray[np.intp]) -> Iterator[Payment]:
    """Of the rows that have one for k = 0. A row goes on to the next k until it has none."""
    scan_key, tweaks, outputs, addresses, counter = job.columns
    for k in range(_MOST_PAYMENTS):
        if not len(rows):
            return
        operands = scan_key, tweaks.take(rows), outputs.take(rows), addresses, read(k, counter.kind)
        some = replace(job, operands=operands, rows=len(rows), result=Result(64))
        results, ok = map(_on_host, execution.result_of(some))
        for place in np.flatnonzero(ok).tolist():
            yield Payment(
                int(rows[place]), results[place, :32].tobytes(), results[place, 32:].tobytes()
            )
        results.fill(0)
        rows = rows[ok]


def _on_host(array: Any) -> NDArray[Any]:
    return array.numpy() if isinstance(array, DeviceArray) else array
