"""Hashing a batch of messages."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from .._base.arguments import (
    Errors,
    HashName,
    Mask,
    Raise,
)
from .._base.domain import HASHING
from .._data.types import B, In, R, Run, Values
from .._ops.calls import performs
from .._ops.hashing import HASH
from .._ops.options import Options
from .execution import Execution

if TYPE_CHECKING:
    from typing_extensions import Unpack


@overload
def hash(name: HashName, messages: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
@overload
def hash(
    name: HashName, messages: In[R, B], *, errors: Mask, **more: Unpack[Run]
) -> tuple[R, B]: ...
@performs(HASH)
def hash(
    name: HashName,
    messages: object,
    *,
    errors: Errors = "raise",
    device: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Values:
    """The digest of each message, by sha224, sha256, sha384, sha512, sm3 or keccak256."""
    execution = Execution(device, threads, progress, errors)
    options = Options(name)
    return execution.values(HASH, HASHING, options, messages=messages)


hash.__module__ = "ecbatch"  # so that a pickle names nothing private
