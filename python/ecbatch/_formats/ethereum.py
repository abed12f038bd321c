"""The signers of Ethereum's transactions and personal messages."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, overload

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._base.arguments import Errors, Mask, Raise, bounded
from .._base.domain import HASHING
from .._base.status import Cause, raise_if_bad
from .._curves.named import secp256k1
from .._data.columns import Column, Kind, causes_if_any
from .._data.kinds import MESSAGE
from .._data.operands import read
from .._data.types import B, In, R, Run, Values
from .._engine.execution import Execution
from .._engine.hash import hash
from .._ops import formats as ops
from .._ops.calls import performs
from .._ops.hashing import HASH
from .._ops.job import Job
from .._ops.operation import Result, Secrecy
from .._ops.options import Options
from .parts import column_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ADDRESS = Kind("address", _native.Reading.HEX, (20,))
_PUBLIC_HASH = replace(HASH, secrecy=Secrecy.PUBLIC)


@overload
def senders(
    transactions: In[R, B],
    chain_id: int | None = ...,
    low_s: bool = ...,
    *,
    errors: Raise = ...,
    **more: Unpack[Run],
) -> R: ...
@overload
def senders(
    transactions: In[R, B],
    chain_id: int | None = ...,
    low_s: bool = ...,
    *,
    errors: Mask,
    **more: Unpack[Run],
) -> tuple[R, B]: ...
@performs(ops.SENDERS)
def senders(
    transactions: object,
    chain_id: int | None = None,
    low_s: bool = True,
    *,
    errors: Errors = "raise",
    device: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Values:
    """The 20 bytes of each signed transaction's sender. A str is hex.

    It reads legacy transactions, those of EIP-155 and the types 1 to 4, and type 3 also with its
    blobs. One for another chain than `chain_id` is a bad row; a legacy one without a chain is for
    all. `low_s=False` also takes a high s, as Ethereum did before Homestead.
    """
    execution, options = Execution(device, threads, progress, errors), Options(low_s=low_s)
    chain = (
        b"" if chain_id is None else bounded("chain_id", chain_id, 0, 2**64 - 1).to_bytes(32, "big")
    )
    with execution.job(ops.SENDERS, secp256k1._domain, options, transactions=transactions) as job:
        rows = job.columns[0].on_host().as_bytes()
        messages, signatures, causes = _native.split_transactions(
            rows.storage, chain, execution.threads
        )
        causes = rows.first_causes(causes)
        bad_v = np.where(causes == Cause.RANGE, causes, 0)
        operands = (
            _digests(execution, messages, rows, causes - bad_v),
            Column(ops.SIGNATURE_OF_TRANSACTION, signatures, None, causes_if_any(bad_v)),
        )
        return execution.result_of(replace(job, operands=operands))


@overload
def message_signers(
    messages: In[R, B],
    signatures: In[R, B],
    *,
    low_s: bool = ...,
    errors: Raise = ...,
    **more: Unpack[Run],
) -> R: ...
@overload
def message_signers(
    messages: In[R, B],
    signatures: In[R, B],
    *,
    low_s: bool = ...,
    errors: Mask,
    **more: Unpack[Run],
) -> tuple[R, B]: ...
@performs(ops.MESSAGE_SIGNERS)
def message_signers(
    messages: object,
    signatures: object,
    *,
    low_s: bool = True,
    errors: Errors = "raise",
    device: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Values:
    """The address that signed each personal message of EIP-191, from its r||s||v.

    Half of all signatures give some address for any message, so compare it with the expected one.
    """
    execution, options = Execution(device, threads, progress, errors), Options(low_s=low_s)
    with execution.job(
        ops.MESSAGE_SIGNERS, secp256k1._domain, options, messages=messages, signatures=signatures
    ) as job:
        rows = job.columns[0].on_host().as_bytes()
        prefixed = _native.personal_messages(rows.storage, execution.threads)
        operands = _digests(execution, prefixed, rows, rows.causes), job.columns[1]
        return execution.result_of(replace(job, operands=operands))


def _digests(
    execution: Execution,
    messages: tuple[NDArray[np.uint8], NDArray[np.int64]],
    source: Column,
    causes: NDArray[np.uint8] | None,
) -> Column:
    """They stand for the rows of `source`, in errors too."""
    column = column_of(MESSAGE, messages)
    job = Job(HASHING, _PUBLIC_HASH, (column,), len(column), Result(32), Options("keccak256"))
    digests = execution.outcome_of(job, None).result
    assert isinstance(digests, np.ndarray)
    causes = causes_if_any(causes)
    return Column(replace(source.kind, widths=(32,)), digests, None, causes, source.gpu)


def to_checksum(addresses: object) -> list[str]:
    """Each address of 20 bytes as EIP-55 writes it: 0x, and hex whose case is a checksum."""
    rows, causes = read(addresses, _ADDRESS).on_host().fixed(20)
    raise_if_bad(causes, "addresses", _ADDRESS.name)
    text = np.frombuffer(rows.tobytes().hex().encode(), np.uint8).reshape(-1, 40)
    # The top bit of each of the digest's digits tells whether a letter is a capital.
    is_capital = np.unpackbits(hash("keccak256", text, device="cpu")[:, :20], axis=1)[:, ::4]
    cased = np.empty((len(rows), 42), np.uint32)
    cased[:, :2] = ord("0"), ord("x")
    cased[:, 2:] = text - 32 * (is_capital & (text >= ord("a")))
    return list(cased.view("U42")[:, 0].tolist())
