"""The package's exceptions and warnings."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

_held: ContextVar[list[Warning] | None] = ContextVar("held_warnings", default=None)


class InvalidRowError(ValueError):
    """Some rows of a batch have no result. `rows` lists them all, in ascending order.

    Of the first, `operand` is the name of the parameter at fault, `cause` is a word for programs,
    such as "not_on_curve", and `reason` is a sentence for people.

    From `ecbatch.dask.map`, they are those of one partition. If it is not known where that starts,
    they count from its start, and `partition` is its number.
    """

    __module__ = "ecbatch"
    partition: int | None = None

    def __init__(
        self,
        message: str,
        rows: Iterable[int] = (),
        *,
        operand: str = "",
        cause: str = "",
        reason: str = "",
    ) -> None:
        super().__init__(message)
        self.rows: list[int] = list(rows)
        self.operand, self.cause, self.reason = operand, cause, reason


class PasswordNeeded(ValueError):
    """A key file is encrypted, and no password was given."""

    def __init__(self, message: str = "the key is encrypted: pass its password") -> None:
        super().__init__(message)


class DeviceError(RuntimeError):
    """The device that was asked for cannot run the call."""

    __module__ = "ecbatch"


class FormatWarning(UserWarning):
    """No row verifies, and their form suggests that the call is a mistake."""

    __module__ = "ecbatch"


def shown(value: object) -> str:
    """An argument for a message. It may be a key in the wrong place, unless it is too short."""
    is_short_text = isinstance(value, str) and len(value) <= 20
    if is_short_text or value is None or (isinstance(value, int) and abs(value) < 2**40):
        return repr(value)
    return f"<{type(value).__name__}, not shown>"


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] == "ecbatch"


def warn(message: str, category: type[Warning]) -> None:
    """Warns at the line that called into the package."""
    if (held := _held.get()) is not None:
        return held.append(category(message))
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and _is_ours(frame):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def holding_warnings() -> Iterator[list[Warning]]:
    """Collects what `warn` is given in this thread. `catch_warnings` would affect all threads."""
    held: list[Warning] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)
