"""What key files need of a curve."""

from collections.abc import Callable
from typing import Any, Protocol

from .._base.domain import Domain


class KeyCurve(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def _domain(self) -> Domain: ...
    @property
    def _kinds(self) -> Any: ...
    @property
    def public_keys(self) -> Callable[..., Any]: ...


class WeierstrassKeyCurve(KeyCurve, Protocol):
    @property
    def encode_points(self) -> Callable[..., Any]: ...
