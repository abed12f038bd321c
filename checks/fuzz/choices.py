"""An input as a series of choices, for parsers that would refuse nearly all raw bytes."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")

# What int(), a regular expression or a change of case takes for a digit, a letter or a blank; the
# neighbours of the hex digits; and a surrogate, which has no UTF-8.
_AWKWARD = "0123456789xX+-_:, \t\n\0/@G`g\xb2\u0661\uff11\u017f\u212a\udc80"


class Choices:
    """Once the input runs out, every choice is the first."""

    def __init__(self, data: bytes) -> None:
        self._rest = iter(data)

    def below(self, bound: int) -> int:
        """`bound` is at most 256."""
        return next(self._rest, 0) % bound

    def one_of(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def seldom(self) -> bool:
        return self.below(16) == 15

    def raw(self, count: int) -> bytes:
        return bytes(self.below(256) for _ in range(count))

    def edited(self, text: str) -> str:
        """With any number of characters put in, replaced or taken out; half the time, none."""
        while self.below(2):
            at = self.below(len(text) + 1)
            new = self.one_of(["", self.one_of(_AWKWARD), chr(self.below(256))])
            text = text[:at] + new + text[at + self.below(2) :]
        return text
