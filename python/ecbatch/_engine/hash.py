"""Hashing a batch of messages."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, overload

from .._base.arguments import (
    Errors,
    HashName,
    Mask,
    Raise,
)
from .._base.domain import HASHING
from .._base.errors import shown
from .._data.types import B, In, R, Run, Values
from .._ops.calls import performs
from .._ops.hashing import HASH, HASH160
from .._ops.options import HASHES, Options
from .execution import Execution

if TYPE_CHECKING:
    from typing_extensions import Unpack

AnyHash = HashName | Literal["hash160"]


@overload
def hash(name: AnyHash, messages: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
@overload
def hash(
    name: AnyHash, messages: In[R, B], *, errors: Mask, **more: Unpack[Run]
) -> tuple[R, B]: ...
@performs(HASH)
def hash(
    name: AnyHash,
    messages: object,
    *,
    errors: Errors = "raise",
    device: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Values:
    """The digest of each message, by sha224, sha256, sha384, sha512, sm3, keccak256 or hash160.

    The last is Bitcoin's RIPEMD-160 of SHA-256.
    """
    execution, names = Execution(device, threads, progress, errors), [*HASHES, "hash160"]
    if not isinstance(name, str) or name not in names:
        raise ValueError(f"unknown hash {shown(name)}: choose from {', '.join(names)}")
    if name == "hash160":
        return execution.values(HASH160, HASHING, messages=messages)
    return execution.values(HASH, HASHING, Options(name), messages=messages)


hash.__module__ = "ecbatch"  # so that a pickle names nothing private
