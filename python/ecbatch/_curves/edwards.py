"""The calls of Ed25519 and Ed448."""

from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from .._data.columns import Kind, Operand, copy_if_single, unshared
from .._data.kinds import MESSAGE
from .._engine.execution import Execution
from .._explain.findings import Finding
from .._native import Reading
from .._ops.job import Job, Options
from ..reference import rfc8032
from .cfrg import CfrgCurve

CONTEXT = Kind("context", Reading.TEXT, longest=255)  # RFC 8032 gives its length one byte


class EdwardsCurve(CfrgCurve):
    """EdDSA by RFC 8032. Keys, scalars and points have 32 bytes on ed25519, and 57 on ed448.

    Every call takes a batch: an operand is an array with a value a row, a list, or a single value
    that serves every row. A bad row raises InvalidRowError, unless errors="mask" asks for
    (result, ok). `device` is "auto", "cuda", "cuda:N", "cpu" or "reference"; `threads` limits the
    host's threads; `progress` shows a bar. Results are on the GPU if any operand is.
    """

    __slots__ = ()
    scheme: Final = "eddsa"

    def __init__(self, parameters: rfc8032.Curve) -> None:
        super().__init__(parameters, parameters._width)

    def sign(
        self,
        keys: object,
        messages: object,
        *,
        context: object = b"",
        prehash: bool = False,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Signatures as R||S, which are deterministic.

        `context` is one value or one a row, of up to 255 bytes. `prehash=True` is Ed25519ph or
        Ed448ph: it takes the message itself, and hashes it. With neither, this is plain Ed25519 or
        Ed448.
        """
        execution = Execution(device, threads, progress, errors)
        options = Options(prehash=prehash)
        operands = execution.read(keys, self._kinds.key), execution.read(messages, MESSAGE)
        # A context is read for the nonce, and again for the challenge. If the two differed, one
        # nonce could serve two challenges. Native code compares its two readings of a message.
        contexts = _read_contexts(execution, context)
        contexts = None if contexts is None else unshared(contexts.on_host())
        return execution.values(
            self._job("sign", *operands, contexts, width=2 * self._kinds.width, options=options)
        )

    def verify(
        self,
        public_keys: object,
        messages: object,
        signatures: object,
        *,
        context: object = b"",
        prehash: bool = False,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Whether each signature is valid; a bad row is not.

        Nor is one whose key or R is non-canonical or of small order, or whose S is L or more.
        Otherwise Ed25519 is verified without the cofactor and Ed448 with it, as OpenSSL does.
        """
        execution = Execution(device, threads, progress)
        return execution.verdicts(
            self._verification(execution, public_keys, messages, signatures, context, prehash)
        )

    def fpmul(
        self,
        scalars: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Each scalar times the generator. A scalar is little-endian, unclamped and taken mod L.

        An int is the number itself, and so is hex after 0x with fewer digits than a whole scalar.
        With all of the digits that could also be its bytes, and is a bad row.
        """
        execution = Execution(device, threads, progress, errors)
        column = execution.read(scalars, self._kinds.scalar)
        return execution.values(self._job("fpmul", column, width=self._kinds.width))

    def upmul(
        self,
        scalars: object,
        points: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Each scalar, read as in `fpmul`, times its point.

        A point that is non-canonical or outside the subgroup of order L is a bad row. The identity
        is a good one.
        """
        execution = Execution(device, threads, progress, errors)
        operands = (
            execution.read(scalars, self._kinds.scalar),
            execution.read(points, self._kinds.point),
        )
        return execution.values(self._job("upmul", *operands, width=self._kinds.width))

    def _diagnose(
        self,
        public_keys: object,
        messages: object,
        signatures: object,
        *,
        digests: bool,
        context: object = b"",
        prehash: bool = False,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> tuple[NDArray[np.uint16], list[Finding]]:
        """A code a row, which is 0 for a valid one, and the text of each code."""
        from .._explain.search import diagnose

        if digests:
            raise ValueError(f"{self.name} verifies messages, not digests")
        execution = Execution(device, threads, progress)
        given = public_keys, messages, signatures, context
        job = self._verification(execution, *given, prehash)
        return diagnose(self, job, given, device, threads, progress)

    def _verification(
        self,
        execution: Execution,
        public_keys: object,
        messages: object,
        signatures: object,
        context: object,
        prehash: bool,
    ) -> Job:
        options = Options(prehash=prehash)
        return self._job(
            "verify",
            copy_if_single(execution.read(public_keys, self._kinds.public_key)),
            execution.read(messages, MESSAGE),
            execution.read(signatures, self._kinds.signature),
            _read_contexts(execution, context),
            options=options,
        )


def _read_contexts(execution: Execution, context: object) -> Operand | None:
    """None for a single empty one. If that is on a GPU it stays, to say where results go."""
    column = execution.read(context, CONTEXT)
    is_empty = len(column) == 1 and column.causes is None and column.total_bytes == 0
    return None if is_empty and column.gpu is None else column
