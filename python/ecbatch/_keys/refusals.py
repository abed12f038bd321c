"""Telling our own refusals of a file from the failures of the libraries that read it."""

from collections.abc import Callable
from typing import TypeVar

from .._base.errors import PasswordNeeded

_T = TypeVar("_T")


class Refusal(ValueError):
    """A file was recognized, and cannot be read. The text is ours, and holds no secret."""


class WrongPassword(Refusal):
    def __init__(
        self,
        message: str = "the key cannot be decrypted: the password is wrong, or the file is damaged",
    ) -> None:
        super().__init__(message)


def attempt(function: Callable[..., _T], *arguments: object) -> _T | None:
    """None if a library fails. They raise many types, and some of them quote the input."""
    try:
        return function(*arguments)
    except (Refusal, PasswordNeeded, MemoryError):
        raise
    except Exception:
        return None


def check_limit(what: str, asked: int, most: int) -> None:
    if asked > most:
        amount = f"{asked:,}" if asked < 2**64 else "more than 2^64"
        raise Refusal(f"the file asks for {amount} {what}, and the limit is {most:,}")
