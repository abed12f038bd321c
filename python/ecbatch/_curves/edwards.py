"""The calls of Ed25519 and Ed448."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Final, overload

from .._base.arguments import (
    Errors,
    Mask,
    Raise,
)
from .._data.types import B, In, R, Run, Values
from .._engine.execution import Execution
from .._ops import edwards as ops
from .._ops.calls import performs
from .._ops.options import Options
from .cfrg import CfrgCurve
from .signing import Diagnosis, by_row, diagnosis

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Signing(Run, total=False):
    context: object
    prehash: bool


class EdwardsCurve(CfrgCurve):
    """EdDSA by RFC 8032. Keys, scalars and points have 32 bytes on ed25519, and 57 on ed448.

    Every call takes a batch: an operand is an array with a value a row, a list, or a single value
    that serves every row. A bad row raises InvalidRowError, unless errors="mask" asks for
    (result, ok). `device` is "auto", "cuda", "cuda:N", "cpu" or "reference"; `threads` limits the
    host's threads; `progress` shows a bar. Results are on the GPU if any operand is.
    """

    __slots__ = ()
    _operations = ops
    scheme: Final = "eddsa"

    @overload
    def sign(
        self, keys: In[R, B], messages: In[R, B], *, errors: Raise = ..., **more: Unpack[Signing]
    ) -> R: ...
    @overload
    def sign(
        self, keys: In[R, B], messages: In[R, B], *, errors: Mask, **more: Unpack[Signing]
    ) -> tuple[R, B]: ...
    @performs(ops.SIGN)
    def sign(
        self,
        keys: object,
        messages: object,
        *,
        context: object = b"",
        prehash: bool = False,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Signatures as R||S, which are deterministic.

        `context` is one value or one a row, of up to 255 bytes. `prehash=True` is Ed25519ph or
        Ed448ph: it takes the message itself, and hashes it. With neither, this is plain Ed25519 or
        Ed448.
        """
        execution = Execution(device, threads, progress, errors)
        options = Options(prehash=prehash)
        return execution.values(
            ops.SIGN, self._domain, options, keys=keys, messages=messages, context=context
        )

    @performs(ops.VERIFY)
    def verify(
        self,
        public_keys: In[Any, B],
        messages: In[Any, B],
        signatures: In[Any, B],
        *,
        context: In[Any, B] = b"",
        prehash: bool = False,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> B:
        """Whether each signature is valid; a bad row is not.

        Nor is one whose key or R is non-canonical or of small order, or whose S is L or more.
        Otherwise Ed25519 is verified without the cofactor and Ed448 with it, as OpenSSL does.
        """
        execution = Execution(device, threads, progress)
        options = Options(prehash=prehash)
        return execution.verdicts(
            ops.VERIFY,
            self._domain,
            options,
            public_keys=public_keys,
            messages=messages,
            signatures=signatures,
            context=context,
        )

    def explain(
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
    ) -> dict[int, str]:
        """For each row that `verify` refuses, a convention that it would pass under, or its fault.

        The wording may change. A row that would pass under another convention is still not valid.
        """
        run = {"device": device, "threads": threads, "progress": progress}
        operands = {"public_keys": public_keys, "messages": messages, "signatures": signatures}
        options = Options(prehash=prehash)
        return by_row(*diagnosis(self, ops.VERIFY, options, run, **operands, context=context))

    @overload
    def fpmul(self, scalars: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def fpmul(self, scalars: In[R, B], *, errors: Mask, **more: Unpack[Run]) -> tuple[R, B]: ...
    @performs(ops.FPMUL)
    def fpmul(
        self,
        scalars: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each scalar times the generator. A scalar is little-endian, unclamped and taken mod L.

        An int is the number itself, and so is hex after 0x with fewer digits than a whole scalar.
        With all of the digits that could also be its bytes, and is a bad row.
        """
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.FPMUL, self._domain, scalars=scalars)

    @overload
    def upmul(
        self, scalars: In[R, B], points: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def upmul(
        self, scalars: In[R, B], points: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.UPMUL)
    def upmul(
        self,
        scalars: object,
        points: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each scalar, read as in `fpmul`, times its point.

        A point that is non-canonical or outside the subgroup of order L is a bad row. The identity
        is a good one.
        """
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.UPMUL, self._domain, scalars=scalars, points=points)

    def _diagnose(
        self,
        public_keys: object,
        messages: object,
        signatures: object,
        *,
        digests: bool,
        context: object = b"",
        prehash: bool = False,
        **run: Any,
    ) -> Diagnosis:
        """Why each row fails, for the command."""
        if digests:
            raise ValueError(f"{self.name} verifies messages, not digests")
        operands = {"public_keys": public_keys, "messages": messages, "signatures": signatures}
        return diagnosis(
            self, ops.VERIFY, Options(prehash=prehash), run, **operands, context=context
        )
