"""The calls of X25519 and X448."""

from typing import Any

from .._data.kinds import width_of
from .._engine.execution import Execution
from ..reference import rfc7748
from .cfrg import CfrgCurve


class MontgomeryCurve(CfrgCurve):
    """Key agreement by RFC 7748. Keys and secrets have 32 bytes on x25519, and 56 on x448.

    Every call takes a batch: an operand is an array with a value a row, a list, or a single value
    that serves every row. A bad row raises InvalidRowError, unless errors="mask" asks for
    (result, ok). `device` is "auto", "cuda", "cuda:N", "cpu" or "reference"; `threads` limits the
    host's threads; `progress` shows a bar. Results are on the GPU if any operand is.
    """

    __slots__ = ()

    def __init__(self, parameters: rfc7748.Curve) -> None:
        super().__init__(parameters, width_of(parameters.p))

    def ecdh(
        self,
        keys: object,
        public_keys: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The secret that each private key shares with the peer's public key, unhashed.

        A public key may be non-canonical or on the twist. One of small order, which would make the
        secret all zeros, is a bad row.
        """
        execution = Execution(device, threads, progress, errors)
        operands = (
            execution.read(keys, self._kinds.key),
            execution.read(public_keys, self._kinds.public_key),
        )
        width = self._kinds.width
        return execution.values(
            self._job("ecdh", *operands, width=width, shared_secret=slice(None))
        )
