"""Transactions with too many outputs for a silent-payment scan to compare every pair.

The host makes the key that each address would be paid at, for several k at once, and finds those
among the outputs by sorting both in constant time. That names one output for each k, which the scan
then judges as any other.
"""

import hashlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._base.domain import HASHING
from .._curves.named import secp256k1
from .._data.columns import AnyColumn, Column
from .._engine.execution import Execution
from .._ops.hashing import HASH
from .._ops.job import Job
from .._ops.operation import Result
from .._ops.options import Options
from .._ops.weierstrass import ADD, FPMUL, UPMUL
from .parts import column_of

Rows = NDArray[np.uint8]

_WIDTH = 32
_MOST_OUTPUTS = 32767  # as kMostOutputs
# What a row may take over all its k. So many comparisons are 2 ms of a core, and 64 with one
# address take about as long as four additions of it.
_MOST_COMPARISONS, _MOST_FOR_AN_ADDRESS = 1 << 16, 64
_TAG = 2 * hashlib.sha256(b"BIP0352/SharedSecret").digest()


def are_crowded(sizes: Any, addresses: int, k: int) -> Any:
    """Whether rows whose outputs have so many bytes are past what they may take, by that k."""
    return sizes * (k + 1) > _WIDTH * max(_MOST_FOR_AN_ADDRESS, _MOST_COMPARISONS // addresses)


def set_aside(outputs: AnyColumn, addresses: int) -> tuple[AnyColumn, NDArray[np.bool_]]:
    """The column with its crowded rows emptied, and which those are. A bad length stays."""
    if not are_crowded(outputs.longest(), addresses, 0):
        return outputs, np.zeros(1, bool)
    sizes = outputs.lengths()
    are_whole = (sizes % _WIDTH == 0) & (sizes <= _WIDTH * _MOST_OUTPUTS)
    crowded = are_crowded(sizes, addresses, 0) & are_whole
    if not crowded.any():
        return outputs, crowded
    data = np.empty(0, np.uint8)
    if isinstance(outputs, Column) and outputs.offsets is not None:
        rows = np.flatnonzero(crowded)
        starts, ends = (outputs.offsets[each] for each in (np.r_[0, rows + 1], np.r_[rows, -1]))
        data = np.concatenate([outputs.data[a:b] for a, b in zip(starts, ends, strict=True)])
    offsets = np.r_[0, np.cumsum(np.where(crowded, 0, sizes))]
    return column_of(outputs.kind, (data, offsets), outputs.causes, outputs.gpu), crowded


def first_outputs(
    host: Execution, scan_key: AnyColumn, tweak: Column, outputs: Column, addresses: Rows, ks: range
) -> Generator[Rows, None, None]:
    """For each k, the first output that pays an address, or zeros. Each is wiped after its turn."""
    known = outputs.flat(1).data.reshape(-1, _WIDTH)
    # Sorting costs least for each key when there are about as many keys as outputs.
    step = max(1, len(known) // len(addresses))
    multiplying = Job(secp256k1._domain, UPMUL, (scan_key, tweak), 1, Result(2 * _WIDTH))
    shared = host.outcome_of(multiplying, None).result
    assert isinstance(shared, np.ndarray)
    with _wiped(shared):
        for start in range(0, len(ks), step):
            with _wiped(_paid_keys(host, shared[0], addresses, ks[start : start + step])) as keys:
                found = _native.first_matches((known, None), (keys, None), len(addresses))
            with _wiped(found):
                yield from found


def _paid_keys(host: Execution, shared: Rows, addresses: Rows, ks: range) -> Rows:
    """x||y for each k, and within that for each address."""
    with ExitStack() as stack:

        def secret(rows: Rows) -> Rows:
            return stack.enter_context(_wiped(rows))

        hashed = secret(np.empty((len(ks), len(_TAG) + 1 + _WIDTH + 4), np.uint8))
        hashed[:, : len(_TAG)] = np.frombuffer(_TAG, np.uint8)
        hashed[:, len(_TAG)] = shared[-1:] & 1 | 2
        hashed[:, len(_TAG) + 1 : -4] = shared[:_WIDTH]
        hashed[:, -4:] = np.array(ks, ">u4")[:, None].view(np.uint8)
        tweaks = secret(host.values(HASH, HASHING, Options("sha256"), messages=hashed))
        offsets = secret(host.values(FPMUL, secp256k1._domain, scalars=tweaks))
        pairs = secret(np.empty((2, len(ks), len(addresses), 2 * _WIDTH), np.uint8))
        pairs[0], pairs[1] = offsets[:, None], addresses[:, : 2 * _WIDTH]
        p, q = pairs.reshape(2, -1, 2 * _WIDTH)
        keys: Rows = host.values(ADD, secp256k1._domain, p=p, q=q)
        return keys


@contextmanager
def _wiped(rows: Rows) -> Iterator[Rows]:
    try:
        yield rows
    finally:
        rows.fill(0)
