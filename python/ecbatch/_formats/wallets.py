"""The public keys that Bitcoin's wallets derive."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, overload

import numpy as np

from .._base.arguments import Errors, Mask, Raise
from .._curves.named import secp256k1
from .._data.columns import Column
from .._data.types import B, In, R, Run, Values
from .._engine.execution import Execution
from .._ops import formats as ops
from .._ops.calls import performs
from .xpub import parent_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


@overload
def derive(
    xpub: str, indices: In[R, B], path: str = ..., *, errors: Raise = ..., **more: Unpack[Run]
) -> R: ...
@overload
def derive(
    xpub: str, indices: In[R, B], path: str = ..., *, errors: Mask, **more: Unpack[Run]
) -> tuple[R, B]: ...
@performs(ops.DERIVE)
def derive(
    xpub: str,
    indices: object,
    path: str = "",
    *,
    errors: Errors = "raise",
    device: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Values:
    """x||y of BIP-32's public child at each index, below `path`, which starts at the xpub.

    A hardened index is a bad row. The xpub is treated as public.
    """
    execution = Execution(device, threads, progress, errors)
    for name, text in ("xpub", xpub), ("path", path):
        if not isinstance(text, str):
            raise TypeError(f"{name} must be a str, not {type(text).__name__}")
    parent = Column(ops.PARENT, np.frombuffer(parent_of(xpub, path), np.uint8)[None])
    with execution.job(ops.DERIVE, secp256k1._domain, indices=indices) as job:
        return execution.result_of(replace(job, operands=(parent, job.columns[0])))


@overload
def taproot_keys(
    internal_keys: In[R, B],
    merkle_roots: In[R, B] = ...,
    *,
    errors: Raise = ...,
    **more: Unpack[Run],
) -> R: ...
@overload
def taproot_keys(
    internal_keys: In[R, B], merkle_roots: In[R, B] = ..., *, errors: Mask, **more: Unpack[Run]
) -> tuple[R, B]: ...
@performs(ops.TAPROOT_KEYS)
def taproot_keys(
    internal_keys: object,
    merkle_roots: object = None,
    *,
    errors: Errors = "raise",
    device: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Values:
    """BIP-341's x-only output key for each x-only internal key.

    Without a root, or with an empty one, the output has no script, as in BIP-86.
    """
    execution = Execution(device, threads, progress, errors)
    return execution.values(
        ops.TAPROOT_KEYS, secp256k1._domain, internal_keys=internal_keys, merkle_roots=merkle_roots
    )
