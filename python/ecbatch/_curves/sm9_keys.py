"""The calls of SM9's key generation centre: master keys, and each identity's keys."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

from .._base.arguments import Errors, Mask, Raise, bounded, count_of
from .._base.domain import SM9
from .._data.types import B, Bools, Bytes, In, R, Run, Values
from .._engine.execution import Execution
from .._ops import sm9 as ops
from .._ops.calls import performs
from .._ops.options import NO_OPTIONS, Options

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Sm9Keys:
    __slots__ = ()

    @overload
    def generate_keys(self, n: int, *, errors: Raise = ..., **more: Unpack[Run]) -> Bytes: ...
    @overload
    def generate_keys(
        self, n: int, *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[Bytes, Bools]: ...
    @performs(ops.GENERATE_KEYS)
    def generate_keys(
        self,
        n: int,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Bytes | tuple[Bytes, Bools]:
        """n master secrets, pseudorandom over their whole range, from a fresh seed of 256 bits."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.GENERATE_KEYS, SM9, NO_OPTIONS, count_of("keys", n))

    @overload
    def sign_master_public(
        self, master: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def sign_master_public(
        self, master: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.SIGN_MASTER_PUBLIC)
    def sign_master_public(
        self,
        master: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The master public key for `sign` and `verify`: one row of 128 bytes, in G2."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.SIGN_MASTER_PUBLIC, SM9, master=master)

    @overload
    def encrypt_master_public(
        self, master: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def encrypt_master_public(
        self, master: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.ENCRYPT_MASTER_PUBLIC)
    def encrypt_master_public(
        self,
        master: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The master public key for encryption and key exchange: one row of 64 bytes, in G1."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.ENCRYPT_MASTER_PUBLIC, SM9, master=master)

    @overload
    def sign_keys(
        self,
        master: In[R, B],
        identities: In[R, B],
        *,
        hid: int = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def sign_keys(
        self,
        master: In[R, B],
        identities: In[R, B],
        *,
        hid: int = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @performs(ops.SIGN_KEYS)
    def sign_keys(
        self,
        master: object,
        identities: object,
        *,
        hid: int = 1,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each identity's private key for `sign`: 64 bytes, in G1."""
        execution = Execution(device, threads, progress, errors)
        options = options_with(hid)
        return execution.values(ops.SIGN_KEYS, SM9, options, master=master, identities=identities)

    @overload
    def encrypt_keys(
        self,
        master: In[R, B],
        identities: In[R, B],
        *,
        hid: int = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def encrypt_keys(
        self,
        master: In[R, B],
        identities: In[R, B],
        *,
        hid: int = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @performs(ops.ENCRYPT_KEYS)
    def encrypt_keys(
        self,
        master: object,
        identities: object,
        *,
        hid: int = 3,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each identity's private key for `decrypt` and `decapsulate`: 128 bytes, in G2."""
        execution = Execution(device, threads, progress, errors)
        options = options_with(hid)
        return execution.values(
            ops.ENCRYPT_KEYS, SM9, options, master=master, identities=identities
        )

    @overload
    def exchange_keys(
        self,
        master: In[R, B],
        identities: In[R, B],
        *,
        hid: int = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def exchange_keys(
        self,
        master: In[R, B],
        identities: In[R, B],
        *,
        hid: int = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @performs(ops.ENCRYPT_KEYS)
    def exchange_keys(
        self,
        master: object,
        identities: object,
        *,
        hid: int = 2,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each identity's private key for `exchange_finish`: 128 bytes, in G2."""
        execution = Execution(device, threads, progress, errors)
        options = options_with(hid)
        return execution.values(
            ops.ENCRYPT_KEYS, SM9, options, master=master, identities=identities
        )


def options_with(hid: int, **others: Any) -> Options:
    return Options(hid=bounded("hid", hid, 0, 255), **others)
