"""The calls that only secp256k1 has: those of Ethereum, and Bitcoin's Schnorr signatures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

from .._base.arguments import (
    Errors,
    HashName,
    Mask,
    Raise,
)
from .._data.types import B, In, R, Run, Values
from .._engine.diagnosis import warn_of_header_bytes
from .._engine.execution import Execution, rows_are_apart
from .._ops import secp256k1 as ops
from .._ops.calls import performs
from .._ops.options import NO_OPTIONS, Options
from .ecdsa import EcdsaCurve, Signing
from .signing import Diagnosis, by_row, diagnosis
from .weierstrass import WeierstrassCurve

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Secp256k1Curve(EcdsaCurve):
    __doc__ = WeierstrassCurve.__doc__
    __slots__ = ()

    @overload
    def sign_recoverable(
        self, keys: In[R, B], digests: In[R, B], *, errors: Raise = ..., **more: Unpack[Signing]
    ) -> R: ...
    @overload
    def sign_recoverable(
        self, keys: In[R, B], digests: In[R, B], *, errors: Mask, **more: Unpack[Signing]
    ) -> tuple[R, B]: ...
    @performs(ops.SIGN_RECOVERABLE)
    def sign_recoverable(
        self,
        keys: object,
        digests: object,
        *,
        hash: HashName | None = "sha256",
        deterministic: bool = False,
        low_s: bool | None = None,
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """As `sign_digest`, with the recovery id, which is 0 to 3, as a 65th byte."""
        execution = Execution(device, threads, progress, errors)
        options = self._signing(hash, deterministic, low_s, "raw", unsafe_nonces)
        return execution.values(
            ops.SIGN_RECOVERABLE,
            self._domain,
            options,
            keys=keys,
            digests=digests,
            unsafe_nonces=unsafe_nonces,
        )

    @overload
    def recover(
        self,
        digests: In[R, B],
        signatures: In[R, B],
        v: In[R, B] = ...,
        *,
        hash: HashName = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def recover(
        self,
        digests: In[R, B],
        signatures: In[R, B],
        v: In[R, B] = ...,
        *,
        hash: HashName = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @performs(ops.RECOVER_WITH_V_APART)
    def recover(
        self,
        digests: object,
        signatures: object,
        v: object = None,
        *,
        hash: HashName = "sha256",
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The public key under which each signature is valid, as x||y. A high s is accepted.

        `v` is the signature's 65th byte, or else a column of integers: 0 to 3, 27 to 34 as in
        Bitcoin, or 35 and more as in EIP-155. Half of all r||s give some key, so compare it with
        the expected one.
        """
        execution = Execution(device, threads, progress, errors)
        operation = ops.RECOVER if v is None else ops.RECOVER_WITH_V_APART
        with execution.job(
            operation, self._domain, Options(hash), digests=digests, signatures=signatures, v=v
        ) as job:
            if v is None and not rows_are_apart():
                warn_of_header_bytes(job.columns[1])
            return execution.result_of(job)

    @overload
    def ethereum_addresses(
        self, public_keys: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def ethereum_addresses(
        self, public_keys: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.ETHEREUM_ADDRESSES)
    def ethereum_addresses(
        self,
        public_keys: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each public key's Ethereum address: the last 20 bytes of the Keccak-256 of its x||y."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.ETHEREUM_ADDRESSES, self._domain, public_keys=public_keys)

    @overload
    def schnorr_sign(
        self,
        keys: In[R, B],
        messages: In[R, B],
        aux: In[R, B] = ...,
        *,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def schnorr_sign(
        self,
        keys: In[R, B],
        messages: In[R, B],
        aux: In[R, B] = ...,
        *,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @performs(ops.SCHNORR_SIGN)
    def schnorr_sign(
        self,
        keys: object,
        messages: object,
        aux: object = None,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Signatures of BIP-340, on messages of any length, which are not hashed first.

        `aux` is 32 bytes, by default random and new for each row. A fixed one makes signatures
        repeatable, and a message that changes during the call a bad row.
        """
        execution = Execution(device, threads, progress, errors)
        return execution.values(
            ops.SCHNORR_SIGN, self._domain, keys=keys, messages=messages, aux=aux
        )

    @performs(ops.SCHNORR_VERIFY)
    def schnorr_verify(
        self,
        x_only_keys: In[Any, B],
        messages: In[Any, B],
        signatures: In[Any, B],
        *,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> B:
        """Whether each is a valid signature of BIP-340; a bad row is not. A key is 32 bytes.

        A long column is checked by BIP-340's batch verification. Each row still gets the verdict
        that it would get alone.
        """
        execution = Execution(device, threads, progress)
        return execution.verdicts(
            ops.SCHNORR_VERIFY,
            self._domain,
            x_only_keys=x_only_keys,
            messages=messages,
            signatures=signatures,
        )

    def schnorr_explain(
        self,
        x_only_keys: object,
        messages: object,
        signatures: object,
        *,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> dict[int, str]:
        """As `explain`, for the rows that `schnorr_verify` refuses."""
        run = {"device": device, "threads": threads, "progress": progress}
        return by_row(*self._schnorr_diagnose(x_only_keys, messages, signatures, **run))

    def _schnorr_diagnose(
        self, x_only_keys: object, messages: object, signatures: object, **run: Any
    ) -> Diagnosis:
        operands = {"x_only_keys": x_only_keys, "messages": messages, "signatures": signatures}
        return diagnosis(self, ops.SCHNORR_VERIFY, NO_OPTIONS, run, **operands)
