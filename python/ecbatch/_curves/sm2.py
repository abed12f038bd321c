"""The calls of SM2: signatures and encryption."""

from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from .._data.columns import Kind, copy_if_single
from .._data.kinds import DEFAULT_USER_ID, MESSAGE
from .._engine import encryption as _encryption
from .._engine.execution import Execution
from .._explain.findings import Finding
from .._native import Reading
from .._ops.job import Job, Options, common_rows
from .signatures import SigningCurve, by_row, digest_kind, is_der, read_nonces
from .weierstrass import WeierstrassCurve

_PLAINTEXT = Kind("message", Reading.TEXT, longest=_encryption.LONGEST_STREAM)
_LAYOUTS = {"c1c3c2": "c1c3c2", "c1c2c3": "c1c2c3", "der": "der"}
_LAYOUT_ADVICE = (
    ". If the key is right, try another layout: OpenSSL has encoding='der', and gmssl"
    " encoding='c1c2c3', prefix=False"
)

USER_ID = Kind("user ID", Reading.TEXT, longest=8191)  # Z counts its bits in two bytes


class Sm2Curve(SigningCurve):
    __doc__ = WeierstrassCurve.__doc__
    __slots__ = ()
    scheme: Final = "sm2"

    def sign(
        self,
        keys: object,
        messages: object,
        *,
        user_id: object = DEFAULT_USER_ID,
        deterministic: bool = False,
        encoding: str = "raw",
        unsafe_nonces: object = None,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Signatures of GB/T 32918.2 as r||s, or as ByteRows if `encoding` is "der".

        `user_id` is one value or one a row, of at most 8,191 bytes. Nonces are hedged, or those of
        RFC 6979 with HMAC-SM3 if `deterministic`. `unsafe_nonces` is for known-answer tests: a
        nonce that is known, biased or used twice gives away the key.
        """
        execution = Execution(device, threads, progress, errors)
        options = Options("sm3", deterministic=deterministic, der=is_der(encoding))
        signed, user_ids = execution.read(messages, MESSAGE), execution.read(user_id, USER_ID)
        return self._sign(execution, options, keys, signed, unsafe_nonces, user_ids)

    def sign_digest(
        self,
        keys: object,
        digests: object,
        *,
        deterministic: bool = False,
        encoding: str = "raw",
        unsafe_nonces: object = None,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """As `sign`, on e = SM3(Z||M)."""
        execution = Execution(device, threads, progress, errors)
        options = Options("sm3", deterministic=deterministic, der=is_der(encoding))
        return self._sign(
            execution, options, keys, execution.read(digests, digest_kind("sm3")), unsafe_nonces
        )

    def verify(
        self,
        public_keys: object,
        messages: object,
        signatures: object,
        *,
        user_id: object = DEFAULT_USER_ID,
        encoding: str = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Whether each signature is valid for that user ID; a bad row is not."""
        execution = Execution(device, threads, progress)
        options = Options("sm3", der=is_der(encoding))
        signed, user_ids = execution.read(messages, MESSAGE), execution.read(user_id, USER_ID)
        return self._verify(execution, options, public_keys, signed, signatures, user_ids)

    def verify_digest(
        self,
        public_keys: object,
        digests: object,
        signatures: object,
        *,
        encoding: str = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """As `verify`, on e = SM3(Z||M)."""
        execution = Execution(device, threads, progress)
        options = Options("sm3", der=is_der(encoding))
        return self._verify(
            execution, options, public_keys, execution.read(digests, digest_kind("sm3")), signatures
        )

    def explain(
        self,
        public_keys: object,
        messages: object,
        signatures: object,
        *,
        user_id: object = DEFAULT_USER_ID,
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
                user_id=user_id,
                encoding=encoding,
                device=device,
                threads=threads,
                progress=progress,
            )
        )

    def encrypt(
        self,
        public_keys: object,
        messages: object,
        *,
        encoding: str = "c1c3c2",
        prefix: bool = True,
        unsafe_nonces: object = None,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Ciphertexts of GB/T 32918.4, as ByteRows. An empty message is a bad row.

        `encoding` is "c1c3c2", "c1c2c3" or "der". In the first two, `prefix=False` omits the 04 of
        C1. `unsafe_nonces` is for known-answer tests: a known nonce gives away the message.
        """
        execution = Execution(device, threads, progress, errors)
        layout = _encryption.layout_of(encoding, prefix, _LAYOUTS)
        keys = copy_if_single(execution.read(public_keys, self._kinds.public_key))
        plaintexts = execution.read(messages, _PLAINTEXT)
        rows = common_rows(keys, plaintexts)
        nonces = read_nonces(execution, self._kinds.nonce, unsafe_nonces, rows)
        job = Job(self._domain, "encrypt", (keys, plaintexts, nonces), rows)
        return _encryption.encrypt(execution, layout, job)

    def decrypt(
        self,
        keys: object,
        ciphertexts: object,
        *,
        encoding: str = "c1c3c2",
        prefix: bool = True,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The messages, as ByteRows. Nothing is released of a row whose C3 does not match.

        `encoding` and `prefix` are as for `encrypt`, and are never guessed.
        """
        execution = Execution(device, threads, progress, errors)
        layout = _encryption.layout_of(encoding, prefix, _LAYOUTS)
        operands = (
            execution.read(keys, self._kinds.key),
            execution.read(ciphertexts, _encryption.CIPHERTEXT),
        )
        return _encryption.decrypt(
            execution, layout, self._job("decrypt", *operands), _LAYOUT_ADVICE
        )

    def _diagnose(
        self,
        public_keys: object,
        signed: object,
        signatures: object,
        *,
        digests: bool,
        user_id: object = DEFAULT_USER_ID,
        encoding: str = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> tuple[NDArray[np.uint16], list[Finding]]:
        """`explain` as a code a row, which is 0 for a valid one, and the text of each code."""
        from .._explain.search import diagnose

        execution = Execution(device, threads, progress)
        options = Options("sm3", der=is_der(encoding))
        column = (
            execution.read(signed, digest_kind("sm3"))
            if digests
            else execution.read(signed, MESSAGE)
        )
        user_ids = None if digests else execution.read(user_id, USER_ID)
        job = self._verification(execution, options, public_keys, column, signatures, user_ids)
        given = public_keys, signed, signatures, user_id
        return diagnose(self, job, given, device, threads, progress)
