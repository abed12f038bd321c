"""The calls of ECDSA."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Final, overload

from .. import reference
from .._base.arguments import (
    Der,
    Errors,
    HashName,
    Mask,
    Raise,
    Raw,
    SignatureEncoding,
    is_der,
)
from .._data.types import B, Bools, In, R, Run, Values, Varying
from .._engine.execution import Execution
from .._ops import signatures as ops
from .._ops.calls import performs
from .._ops.options import Options
from .._rows import ByteRows
from .signing import Diagnosis, by_row, diagnosis, refuse_two_sources
from .weierstrass import WeierstrassCurve

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Signing(Run, total=False):
    hash: HashName | None
    deterministic: bool
    low_s: bool | None
    unsafe_nonces: object


class EcdsaCurve(WeierstrassCurve):
    __doc__ = WeierstrassCurve.__doc__
    __slots__ = ("_low_s",)
    scheme: Final = "ecdsa"

    def __init__(self, parameters: reference.Curve, *, low_s: bool = False) -> None:
        super().__init__(parameters)
        self._low_s = low_s

    @overload
    def sign(
        self,
        keys: In[R, B],
        messages: In[R, B],
        *,
        encoding: Raw = ...,
        errors: Raise = ...,
        **more: Unpack[Signing],
    ) -> R: ...
    @overload
    def sign(
        self,
        keys: In[R, B],
        messages: In[R, B],
        *,
        encoding: Raw = ...,
        errors: Mask,
        **more: Unpack[Signing],
    ) -> tuple[R, B]: ...
    @overload
    def sign(
        self,
        keys: object,
        messages: object,
        *,
        encoding: Der,
        errors: Raise = ...,
        **more: Unpack[Signing],
    ) -> ByteRows: ...
    @overload
    def sign(
        self,
        keys: object,
        messages: object,
        *,
        encoding: Der,
        errors: Mask,
        **more: Unpack[Signing],
    ) -> tuple[ByteRows, Bools]: ...
    @performs(ops.SIGN)
    def sign(
        self,
        keys: object,
        messages: object,
        *,
        hash: HashName | None = None,
        deterministic: bool = False,
        low_s: bool | None = None,
        encoding: SignatureEncoding = "raw",
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values | Varying:
        """ECDSA signatures as r||s, or as ByteRows if `encoding` is "der".

        The default hash is sha256 for an order of up to 256 bits, sha384 up to 384, and sha512
        beyond. Nonces are hedged, or those of RFC 6979 if `deterministic`. `low_s` is True by
        default on secp256k1 only. `unsafe_nonces` is for known-answer tests: a nonce that is known,
        biased or used twice gives away the key. So can deterministic signatures by one key on two
        curves whose orders have one length, since RFC 6979 can give them the same nonce.
        """
        execution = Execution(device, threads, progress, errors)
        options = self._signing(hash, deterministic, low_s, encoding, unsafe_nonces)
        return execution.values(
            ops.SIGN,
            self._domain,
            options,
            keys=keys,
            messages=messages,
            unsafe_nonces=unsafe_nonces,
        )

    @overload
    def sign_digest(
        self,
        keys: In[R, B],
        digests: In[R, B],
        *,
        encoding: Raw = ...,
        errors: Raise = ...,
        **more: Unpack[Signing],
    ) -> R: ...
    @overload
    def sign_digest(
        self,
        keys: In[R, B],
        digests: In[R, B],
        *,
        encoding: Raw = ...,
        errors: Mask,
        **more: Unpack[Signing],
    ) -> tuple[R, B]: ...
    @overload
    def sign_digest(
        self,
        keys: object,
        digests: object,
        *,
        encoding: Der,
        errors: Raise = ...,
        **more: Unpack[Signing],
    ) -> ByteRows: ...
    @overload
    def sign_digest(
        self, keys: object, digests: object, *, encoding: Der, errors: Mask, **more: Unpack[Signing]
    ) -> tuple[ByteRows, Bools]: ...
    @performs(ops.SIGN_DIGEST)
    def sign_digest(
        self,
        keys: object,
        digests: object,
        *,
        hash: HashName | None = None,
        deterministic: bool = False,
        low_s: bool | None = None,
        encoding: SignatureEncoding = "raw",
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values | Varying:
        """As `sign`, on digests that were made with `hash`."""
        execution = Execution(device, threads, progress, errors)
        options = self._signing(hash, deterministic, low_s, encoding, unsafe_nonces)
        return execution.values(
            ops.SIGN_DIGEST,
            self._domain,
            options,
            keys=keys,
            digests=digests,
            unsafe_nonces=unsafe_nonces,
        )

    @performs(ops.VERIFY)
    def verify(
        self,
        public_keys: In[Any, B],
        messages: In[Any, B],
        signatures: In[Any, B],
        *,
        hash: HashName | None = None,
        low_s: bool = False,
        encoding: SignatureEncoding = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> B:
        """Whether each signature is valid; a bad row is not. `low_s=True` refuses a high s."""
        execution = Execution(device, threads, progress)
        options = self._verifying(hash, low_s, encoding)
        return execution.verdicts(
            ops.VERIFY,
            self._domain,
            options,
            public_keys=public_keys,
            messages=messages,
            signatures=signatures,
        )

    @performs(ops.VERIFY_DIGEST)
    def verify_digest(
        self,
        public_keys: In[Any, B],
        digests: In[Any, B],
        signatures: In[Any, B],
        *,
        hash: HashName | None = None,
        low_s: bool = False,
        encoding: SignatureEncoding = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> B:
        """As `verify`, on digests that were made with `hash`."""
        execution = Execution(device, threads, progress)
        options = self._verifying(hash, low_s, encoding)
        return execution.verdicts(
            ops.VERIFY_DIGEST,
            self._domain,
            options,
            public_keys=public_keys,
            digests=digests,
            signatures=signatures,
        )

    def explain(
        self,
        public_keys: object,
        messages: object,
        signatures: object,
        *,
        hash: HashName | None = None,
        low_s: bool = False,
        encoding: SignatureEncoding = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> dict[int, str]:
        """For each row that `verify` refuses, a convention that it would pass under, or its fault.

        The wording may change. A row that would pass under another convention is still not valid.
        """
        run = {"device": device, "threads": threads, "progress": progress}
        options = self._verifying(hash, low_s, encoding)
        operands = {"public_keys": public_keys, "messages": messages, "signatures": signatures}
        return by_row(*diagnosis(self, ops.VERIFY, options, run, **operands))

    def _verifying(self, hash: str | None, low_s: bool, encoding: str) -> Options:
        return Options(self._hash if hash is None else hash, low_s=low_s, der=is_der(encoding))

    def _signing(
        self,
        hash: str | None,
        deterministic: bool,
        low_s: bool | None,
        encoding: str,
        nonces: object,
    ) -> Options:
        hash = self._hash if hash is None else hash
        low_s = self._low_s if low_s is None else low_s
        options = Options(hash, deterministic=deterministic, low_s=low_s, der=is_der(encoding))
        refuse_two_sources(deterministic, nonces)
        return options

    def _diagnose(
        self,
        public_keys: object,
        signed: object,
        signatures: object,
        *,
        digests: bool,
        hash: str | None = None,
        low_s: bool = False,
        encoding: str = "raw",
        **run: Any,
    ) -> Diagnosis:
        """`explain` for the command, which also verifies digests."""
        operation, name = (ops.VERIFY_DIGEST, "digests") if digests else (ops.VERIFY, "messages")
        operands = {"public_keys": public_keys, name: signed, "signatures": signatures}
        return diagnosis(self, operation, self._verifying(hash, low_s, encoding), run, **operands)
