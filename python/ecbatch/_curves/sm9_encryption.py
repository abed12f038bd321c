"""SM9's key encapsulation and encryption."""

from __future__ import annotations

from typing import TYPE_CHECKING, overload

from .._base.arguments import Errors, Mask, Raise, Sm9Encoding, check_flag, count_of, secret_length
from .._base.domain import SM9
from .._data.types import B, Bools, In, Parts, R, Run, Values, Varying
from .._engine import encryption
from .._engine.execution import Execution
from .._ops import sm9 as ops
from .._ops.calls import performs
from .._ops.options import Options
from .._rows import ByteRows
from .sm9_keys import options_with

if TYPE_CHECKING:
    from typing_extensions import Unpack

_LAYOUTS = {"c1c3c2": "c1c3c2", "raw": "c1c3c2", "der": "sm9_der"}
_FORMATS = encryption.Formats(
    _LAYOUTS,
    "So the key, its hid or the identity is wrong, or the writer is one that ecbatch does not read:"
    " GmSSL 3 makes C3 with HMAC, against the standard, and some encrypt with SM4",
)


class Sm9Encryption:
    __slots__ = ()

    @overload
    def encapsulate(
        self,
        master_public: In[R, B],
        identities: In[R, B],
        *,
        length: int = ...,
        hid: int = ...,
        n: int | None = ...,
        unsafe_nonces: object = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> tuple[R, R]: ...
    @overload
    def encapsulate(
        self,
        master_public: In[R, B],
        identities: In[R, B],
        *,
        length: int = ...,
        hid: int = ...,
        n: int | None = ...,
        unsafe_nonces: object = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[tuple[R, R], B]: ...
    @performs(ops.ENCAPSULATE)
    def encapsulate(
        self,
        master_public: object,
        identities: object,
        *,
        length: int = 32,
        hid: int = 3,
        n: int | None = None,
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Parts:
        """(secrets, ciphertexts): `length` fresh bytes for each identity, and the 64 to send it.

        With a single identity, `n` is the number of rows to make for it.
        """
        execution = Execution(device, threads, progress, errors)
        options, rows = (
            options_with(hid, length=secret_length(length)),
            None if n is None else count_of("rows", n),
        )
        return execution.values(
            ops.ENCAPSULATE,
            SM9,
            options,
            rows,
            master_public=master_public,
            identities=identities,
            unsafe_nonces=unsafe_nonces,
        )

    @overload
    def decapsulate(
        self,
        keys: In[R, B],
        identities: In[R, B],
        ciphertexts: In[R, B],
        *,
        length: int = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def decapsulate(
        self,
        keys: In[R, B],
        identities: In[R, B],
        ciphertexts: In[R, B],
        *,
        length: int = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @performs(ops.DECAPSULATE)
    def decapsulate(
        self,
        keys: object,
        identities: object,
        ciphertexts: object,
        *,
        length: int = 32,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The secrets. A wrong key, identity or point gives another secret, not a bad row.

        A single key that serves many rows gets a table, which stays until `clear_caches()`.
        """
        execution = Execution(device, threads, progress, errors)
        options = Options(length=secret_length(length))
        return execution.values(
            ops.DECAPSULATE, SM9, options, keys=keys, identities=identities, ciphertexts=ciphertexts
        )

    @overload
    def encrypt(
        self,
        master_public: object,
        identities: object,
        messages: object,
        *,
        hid: int = ...,
        encoding: Sm9Encoding = ...,
        prefix: bool = ...,
        unsafe_nonces: object = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> ByteRows: ...
    @overload
    def encrypt(
        self,
        master_public: object,
        identities: object,
        messages: object,
        *,
        hid: int = ...,
        encoding: Sm9Encoding = ...,
        prefix: bool = ...,
        unsafe_nonces: object = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[ByteRows, Bools]: ...
    @performs(ops.ENCRYPT)
    def encrypt(
        self,
        master_public: object,
        identities: object,
        messages: object,
        *,
        hid: int = 3,
        encoding: Sm9Encoding = "c1c3c2",
        prefix: bool = False,
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Varying:
        """Ciphertexts in the KDF's stream mode, as ByteRows. An empty message is a bad row.

        `encoding` is "c1c3c2" (or "raw"), in which `prefix=True` puts 04 before C1; or "der".
        """
        execution = Execution(device, threads, progress, errors)
        options = options_with(hid)
        layout = encryption.layout_of(encoding, prefix, _LAYOUTS)
        with execution.job(
            ops.ENCRYPT,
            SM9,
            options,
            master_public=master_public,
            identities=identities,
            messages=messages,
            unsafe_nonces=unsafe_nonces,
        ) as job:
            return encryption.encrypt(execution, layout, job)

    @overload
    def decrypt(
        self,
        keys: object,
        identities: object,
        ciphertexts: object,
        *,
        length: object = ...,
        unsafe_any_length: bool = ...,
        encoding: Sm9Encoding = ...,
        prefix: bool = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> ByteRows: ...
    @overload
    def decrypt(
        self,
        keys: object,
        identities: object,
        ciphertexts: object,
        *,
        length: object = ...,
        unsafe_any_length: bool = ...,
        encoding: Sm9Encoding = ...,
        prefix: bool = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[ByteRows, Bools]: ...
    @performs(ops.DECRYPT)
    def decrypt(
        self,
        keys: object,
        identities: object,
        ciphertexts: object,
        *,
        length: object = None,
        unsafe_any_length: bool = False,
        encoding: Sm9Encoding = "c1c3c2",
        prefix: bool = False,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Varying:
        """The messages, as ByteRows. Nothing is released of a row whose C3 does not match.

        `length` is the expected length of the message, one value or one a row; any other is a bad
        row. C3 does not fix the length, so with `unsafe_any_length=True` in its place, whoever
        knows 32 bytes of a message and sees which ciphertexts are accepted can read the rest.

        `encoding` and `prefix` are as for `encrypt`, and are never guessed. A single key that
        serves many rows gets a table, which stays until `clear_caches()`.
        """
        execution = Execution(device, threads, progress, errors)
        layout = encryption.layout_of(encoding, prefix, _LAYOUTS)
        _require_length(length, unsafe_any_length)
        with execution.job(
            ops.DECRYPT,
            SM9,
            keys=keys,
            identities=identities,
            ciphertexts=ciphertexts,
            length=length,
        ) as job:
            return encryption.decrypt(execution, layout, job, _FORMATS)


def _require_length(length: object, unsafe_any_length: bool) -> None:
    check_flag("unsafe_any_length", unsafe_any_length)
    if length is None and not unsafe_any_length:
        raise TypeError(
            "sm9.decrypt needs length=, the expected length of the message: the standard's C3 does"
            " not fix it, and ciphertexts that are cut short can reveal the message. For messages"
            " of any length, use encapsulate with an authenticated cipher, or pass"
            " unsafe_any_length=True"
        )
    if length is not None and unsafe_any_length:
        raise TypeError("length and unsafe_any_length=True exclude each other")
