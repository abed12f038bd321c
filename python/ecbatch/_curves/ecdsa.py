"""The calls of ECDSA."""

from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from .. import reference
from .._data.kinds import MESSAGE
from .._engine.execution import Execution
from .._explain.findings import Finding
from .._ops.job import Options
from .signatures import SigningCurve, by_row, digest_kind, is_der
from .weierstrass import WeierstrassCurve


class EcdsaCurve(SigningCurve):
    __doc__ = WeierstrassCurve.__doc__
    __slots__ = ("_low_s",)
    scheme: Final = "ecdsa"

    def __init__(self, parameters: reference.Curve, *, low_s: bool = False) -> None:
        super().__init__(parameters)
        self._low_s = low_s

    def sign(
        self,
        keys: object,
        messages: object,
        *,
        hash: str | None = None,
        deterministic: bool = False,
        low_s: bool | None = None,
        encoding: str = "raw",
        unsafe_nonces: object = None,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """ECDSA signatures as r||s, or as ByteRows if `encoding` is "der".

        The default hash is sha256 for an order of up to 256 bits, sha384 up to 384, and sha512
        beyond. Nonces are hedged, or those of RFC 6979 if `deterministic`. `low_s` is True by
        default on secp256k1 only. `unsafe_nonces` is for known-answer tests: a nonce that is known,
        biased or used twice gives away the key. So can deterministic signatures by one key on two
        curves whose orders have one length, since RFC 6979 can give them the same nonce.
        """
        execution = Execution(device, threads, progress, errors)
        options = self._signing(hash, deterministic, low_s, encoding)
        return self._sign(
            execution, options, keys, execution.read(messages, MESSAGE), unsafe_nonces
        )

    def sign_digest(
        self,
        keys: object,
        digests: object,
        *,
        hash: str | None = None,
        deterministic: bool = False,
        low_s: bool | None = None,
        encoding: str = "raw",
        unsafe_nonces: object = None,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """As `sign`, on digests that were made with `hash`."""
        execution = Execution(device, threads, progress, errors)
        options = self._signing(hash, deterministic, low_s, encoding)
        return self._sign(
            execution,
            options,
            keys,
            execution.read(digests, digest_kind(options.hash)),
            unsafe_nonces,
        )

    def verify(
        self,
        public_keys: object,
        messages: object,
        signatures: object,
        *,
        hash: str | None = None,
        low_s: bool = False,
        encoding: str = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Whether each signature is valid; a bad row is not. `low_s=True` refuses a high s."""
        execution = Execution(device, threads, progress)
        options = self._verifying(hash, low_s, encoding)
        return self._verify(
            execution, options, public_keys, execution.read(messages, MESSAGE), signatures
        )

    def verify_digest(
        self,
        public_keys: object,
        digests: object,
        signatures: object,
        *,
        hash: str | None = None,
        low_s: bool = False,
        encoding: str = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """As `verify`, on digests that were made with `hash`."""
        execution = Execution(device, threads, progress)
        options = self._verifying(hash, low_s, encoding)
        return self._verify(
            execution,
            options,
            public_keys,
            execution.read(digests, digest_kind(options.hash)),
            signatures,
        )

    def explain(
        self,
        public_keys: object,
        messages: object,
        signatures: object,
        *,
        hash: str | None = None,
        low_s: bool = False,
        encoding: str = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> dict[int, str]:
        """For each row that `verify` refuses, a convention that it would pass under, or its fault.

        The wording may change. A row that would pass under another convention is still not valid.
        """
        return by_row(
            *self._diagnose(
                public_keys,
                messages,
                signatures,
                digests=False,
                hash=hash,
                low_s=low_s,
                encoding=encoding,
                device=device,
                threads=threads,
                progress=progress,
            )
        )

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
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> tuple[NDArray[np.uint16], list[Finding]]:
        """`explain` as a code a row, which is 0 for a valid one, and the text of each code."""
        from .._explain.search import diagnose

        execution = Execution(device, threads, progress)
        options = self._verifying(hash, low_s, encoding)
        column = (
            execution.read(signed, digest_kind(options.hash))
            if digests
            else execution.read(signed, MESSAGE)
        )
        job = self._verification(execution, options, public_keys, column, signatures)
        return diagnose(self, job, (public_keys, signed, signatures), device, threads, progress)

    def _verifying(self, hash: str | None, low_s: bool, encoding: str) -> Options:
        return Options(self._hash if hash is None else hash, low_s=low_s, der=is_der(encoding))

    def _signing(
        self, hash: str | None, deterministic: bool, low_s: bool | None, encoding: str
    ) -> Options:
        hash = self._hash if hash is None else hash
        low_s = self._low_s if low_s is None else low_s
        return Options(hash, deterministic=deterministic, low_s=low_s, der=is_der(encoding))
