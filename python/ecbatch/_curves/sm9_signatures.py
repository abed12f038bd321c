"""SM9's signatures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

from .._base.arguments import Der, Errors, Mask, Raise, Raw, SignatureEncoding, is_der
from .._base.domain import SM9
from .._data.types import B, Bools, In, R, Run, Values, Varying
from .._engine.execution import Execution
from .._ops import sm9 as ops
from .._ops.calls import performs
from .._ops.options import Options
from .._rows import ByteRows
from .sm9_keys import options_with

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Sm9Signatures:
    __slots__ = ()

    @overload
    def sign(
        self,
        master_public: In[R, B],
        keys: In[R, B],
        messages: In[R, B],
        *,
        unsafe_nonces: object = ...,
        encoding: Raw = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def sign(
        self,
        master_public: In[R, B],
        keys: In[R, B],
        messages: In[R, B],
        *,
        unsafe_nonces: object = ...,
        encoding: Raw = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @overload
    def sign(
        self,
        master_public: object,
        keys: object,
        messages: object,
        *,
        unsafe_nonces: object = ...,
        encoding: Der,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> ByteRows: ...
    @overload
    def sign(
        self,
        master_public: object,
        keys: object,
        messages: object,
        *,
        unsafe_nonces: object = ...,
        encoding: Der,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[ByteRows, Bools]: ...
    @performs(ops.SIGN)
    def sign(
        self,
        master_public: object,
        keys: object,
        messages: object,
        *,
        encoding: SignatureEncoding = "raw",
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values | Varying:
        """Signatures as h||S in 96 bytes, or as ByteRows if `encoding` is "der". Nonces are hedged.

        A single key that signs many rows gets a table, which stays until `clear_caches()`.
        """
        execution = Execution(device, threads, progress, errors)
        options = Options(der=is_der(encoding))
        return execution.values(
            ops.SIGN,
            SM9,
            options,
            master_public=master_public,
            keys=keys,
            messages=messages,
            unsafe_nonces=unsafe_nonces,
        )

    @performs(ops.VERIFY)
    def verify(
        self,
        master_public: In[Any, B],
        identities: In[Any, B],
        messages: In[Any, B],
        signatures: In[Any, B],
        *,
        hid: int = 1,
        encoding: SignatureEncoding = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> B:
        """Whether each signature is that identity's; a bad row is not."""
        execution = Execution(device, threads, progress)
        options = options_with(hid, der=is_der(encoding))
        return execution.verdicts(
            ops.VERIFY,
            SM9,
            options,
            master_public=master_public,
            identities=identities,
            messages=messages,
            signatures=signatures,
        )
