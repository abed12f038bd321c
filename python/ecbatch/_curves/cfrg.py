"""The calls that the curves of RFC 7748 and RFC 8032, the CFRG curves, have in common."""

from typing import Any

from .._base import domain
from .._data.kinds import CfrgKinds
from .._engine.execution import Execution
from .keyed import KeyedCurve


class CfrgCurve(KeyedCurve):
    __slots__ = ()
    _kinds: CfrgKinds

    def __init__(self, parameters: domain.CfrgParameters, width: int) -> None:
        self._domain = domain.of_cfrg(parameters)
        self._kinds = CfrgKinds(width)

    @property
    def name(self) -> str:
        return self._domain.suite

    def public_keys(
        self,
        keys: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The public key of each private key: any bytes of the right length but all 0xFF."""
        execution = Execution(device, threads, progress, errors)
        column = execution.read(keys, self._kinds.key)
        return execution.values(self._job("public_keys", column, width=self._kinds.width))
