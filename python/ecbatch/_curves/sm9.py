"""The object `sm9`: its groups and its pairing, with the calls of each scheme."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from .._base.arguments import Errors, Mask, Raise
from .._base.domain import SM9
from .._data.types import B, In, R, Run, Values
from .._engine.execution import Execution
from .._ops import sm9_groups
from .._ops.calls import performs
from ..reference import _sm9_parameters
from .keyed import Named
from .sm9_encryption import Sm9Encryption
from .sm9_exchange import Sm9Exchange
from .sm9_groups import FirstGroup, PointGroup, TargetGroup
from .sm9_key_files import Sm9KeyFiles
from .sm9_keys import Sm9Keys
from .sm9_signatures import Sm9Signatures

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Sm9(Sm9Keys, Sm9Signatures, Sm9Encryption, Sm9Exchange, Sm9KeyFiles, Named):
    """Identity-based signatures, encryption and key exchange by GM/T 0044, and their pairing.

    Every call takes a batch: an operand is an array with a value a row, a list, or a single value
    that serves every row. A master key is always a single value. A bad row raises InvalidRowError,
    unless errors="mask" asks for (result, ok). `device` is "auto", "cuda", "cuda:N", "cpu" or
    "reference"; `threads` limits the host's threads; `progress` shows a bar. Results are on the GPU
    if any operand is.

    `hid` is the byte that follows an identity in its hash. It must be the one that the key was made
    with. `unsafe_nonces` is for known-answer tests: a known nonce gives away the key or the secret.

    `g1`, `g2` and `gt` are the three groups of the pairing. `n` is their prime order and `p` the
    prime of the base field, both as ints. `name` is "sm9".
    """

    __slots__ = ()

    _domain = SM9
    name = "sm9"
    p = _sm9_parameters.P
    n = _sm9_parameters.N
    g1 = FirstGroup(
        "g1",
        sm9_groups.G1_FPMUL,
        sm9_groups.G1_UPMUL,
        sm9_groups.G1_ADD,
        sm9_groups.G1_IS_VALID_POINT,
    )
    g2 = PointGroup(
        "g2",
        sm9_groups.G2_FPMUL,
        sm9_groups.G2_UPMUL,
        sm9_groups.G2_ADD,
        sm9_groups.G2_IS_VALID_POINT,
    )
    gt = TargetGroup("gt")

    @overload
    def pairing(
        self, g1_points: In[R, B], g2_points: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def pairing(
        self, g1_points: In[R, B], g2_points: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(sm9_groups.PAIRING)
    def pairing(
        self,
        g1_points: object,
        g2_points: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The R-ate pairing of each pair, in 384 bytes. It is 1 if either point is infinity."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(sm9_groups.PAIRING, SM9, g1_points=g1_points, g2_points=g2_points)
