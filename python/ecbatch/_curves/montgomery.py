"""The calls of X25519 and X448."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from .._base.arguments import (
    Errors,
    Mask,
    Raise,
)
from .._data.types import B, In, R, Run, Values
from .._engine.execution import Execution
from .._ops import montgomery as ops
from .._ops.calls import performs
from .cfrg import CfrgCurve

if TYPE_CHECKING:
    from typing_extensions import Unpack


class MontgomeryCurve(CfrgCurve):
    """Key agreement by RFC 7748. Keys and secrets have 32 bytes on x25519, and 56 on x448.

    Every call takes a batch: an operand is an array with a value a row, a list, or a single value
    that serves every row. A bad row raises InvalidRowError, unless errors="mask" asks for
    (result, ok). `device` is "auto", "cuda", "cuda:N", "cpu" or "reference"; `threads` limits the
    host's threads; `progress` shows a bar. Results are on the GPU if any operand is.
    """

    __slots__ = ()
    _operations = ops

    @overload
    def ecdh(
        self, keys: In[R, B], public_keys: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def ecdh(
        self, keys: In[R, B], public_keys: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.ECDH)
    def ecdh(
        self,
        keys: object,
        public_keys: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The secret that each private key shares with the peer's public key, unhashed.

        A public key may be non-canonical or on the twist. One of small order, which would make the
        secret all zeros, is a bad row.
        """
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.ECDH, self._domain, keys=keys, public_keys=public_keys)
