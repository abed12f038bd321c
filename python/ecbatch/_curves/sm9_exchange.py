"""SM9's key exchange."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from .._base.arguments import Errors, Mask, Raise, count_of, secret_length
from .._base.domain import SM9
from .._data.types import B, In, Parts, R, Run
from .._engine.execution import Execution
from .._ops import sm9 as ops
from .._ops.calls import performs
from .sm9_keys import options_with

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Sm9Exchange:
    __slots__ = ()

    @overload
    def exchange_start(
        self,
        master_public: In[R, B],
        peer_ids: In[R, B],
        *,
        hid: int = ...,
        n: int | None = ...,
        unsafe_nonces: object = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> tuple[R, R]: ...
    @overload
    def exchange_start(
        self,
        master_public: In[R, B],
        peer_ids: In[R, B],
        *,
        hid: int = ...,
        n: int | None = ...,
        unsafe_nonces: object = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[tuple[R, R], B]: ...
    @performs(ops.EXCHANGE_START)
    def exchange_start(
        self,
        master_public: object,
        peer_ids: object,
        *,
        hid: int = 2,
        n: int | None = None,
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Parts:
        """(ephemeral_secrets, ephemeral_points), for either side. The points go to the peers.

        With a single identity, `n` is the number of rows to make for it.
        """
        execution = Execution(device, threads, progress, errors)
        options, rows = options_with(hid), None if n is None else count_of("rows", n)
        return execution.values(
            ops.EXCHANGE_START,
            SM9,
            options,
            rows,
            master_public=master_public,
            peer_ids=peer_ids,
            unsafe_nonces=unsafe_nonces,
        )

    @overload
    def exchange_finish(
        self,
        master_public: In[R, B],
        keys: In[R, B],
        own_ids: In[R, B],
        peer_ids: In[R, B],
        ephemeral_secrets: In[R, B],
        peer_points: In[R, B],
        *,
        initiator: bool,
        length: int = ...,
        hid: int = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> tuple[R, R, R]: ...
    @overload
    def exchange_finish(
        self,
        master_public: In[R, B],
        keys: In[R, B],
        own_ids: In[R, B],
        peer_ids: In[R, B],
        ephemeral_secrets: In[R, B],
        peer_points: In[R, B],
        *,
        initiator: bool,
        length: int = ...,
        hid: int = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[tuple[R, R, R], B]: ...
    @performs(ops.EXCHANGE_FINISH)
    def exchange_finish(
        self,
        master_public: object,
        keys: object,
        own_ids: object,
        peer_ids: object,
        ephemeral_secrets: object,
        peer_points: object,
        *,
        initiator: bool,
        length: int = 16,
        hid: int = 2,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Parts:
        """Ends each key exchange, as (secrets, confirmations_to_send, confirmations_to_expect).

        `keys` are from `exchange_keys`, for the identities `own_ids`. `ephemeral_secrets` come from
        this side's `exchange_start`, and `peer_points` from the peer's. Exactly one of the two
        sides passes `initiator=True`. A secret has `length` bytes, from 1 to 65,536.

        Each row needs an ephemeral secret of its own. Nothing shows that the peer has the same
        secret until its confirmation has been compared, in constant time, with the expected one. A
        single key that serves many rows gets a table, which stays until `clear_caches()`.
        """
        execution = Execution(device, threads, progress, errors)
        options = options_with(hid, initiator=initiator, length=secret_length(length))
        return execution.values(
            ops.EXCHANGE_FINISH,
            SM9,
            options,
            master_public=master_public,
            keys=keys,
            own_ids=own_ids,
            peer_ids=peer_ids,
            ephemeral_secrets=ephemeral_secrets,
            peer_points=peer_points,
        )
