"""The calls that the curves of RFC 7748 and RFC 8032, the CFRG curves, have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from .._base import domain
from .._base.arguments import (
    Errors,
    Mask,
    Raise,
)
from .._data.kinds import CfrgKinds
from .._data.types import B, In, R, Run, Values
from .._engine.execution import Execution
from .._ops import montgomery
from .._ops.calls import performs
from .keyed import KeyedCurve

if TYPE_CHECKING:
    from typing_extensions import Unpack


class CfrgCurve(KeyedCurve):
    __slots__ = ()
    _kinds: CfrgKinds

    def __init__(self, parameters: domain.CfrgParameters) -> None:
        self._domain = domain.of_cfrg(parameters)
        self._kinds = CfrgKinds(self._domain.cfrg_width)

    @property
    def name(self) -> str:
        """The curve's name, such as "ed25519". `ecbatch.curve` finds the curve by it."""
        return self._domain.suite

    @overload
    def public_keys(self, keys: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def public_keys(self, keys: In[R, B], *, errors: Mask, **more: Unpack[Run]) -> tuple[R, B]: ...
    @performs(montgomery.DERIVE_PUBLIC_KEYS)
    def public_keys(
        self,
        keys: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The public key of each private key, in the encoding of RFC 7748 or RFC 8032.

        A private key is any bytes of the right length, except all 0xFF, which marks a masked row.
        """
        execution = Execution(device, threads, progress, errors)
        return execution.values(self._operations.DERIVE_PUBLIC_KEYS, self._domain, keys=keys)
