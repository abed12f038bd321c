"""What `explain` finds, as values. They become sentences only for whoever reads them."""

from collections.abc import Callable
from typing import NamedTuple


class Condition(NamedTuple):
    """One way in which a row differs from what the caller said, and how a call would take it."""

    text: str
    call: str = ""  # another call that would
    option: tuple[str, object] | None = None  # a keyword, and the value that would
    aside: str = ""
    decoding: tuple[str, str] | None = None  # an operand's name, and the encoding that it is in
    curve: str = ""  # the name of another curve that would
    scheme: str = ""  # another scheme of the same curve that would


Clause = Condition | str  # A str is a condition that no option meets, or if it is empty, none.


def conditions_of(*clauses: Clause) -> tuple[Condition, ...]:
    return tuple(Condition(each) if isinstance(each, str) else each for each in clauses if each)


def in_python(condition: Condition) -> str:
    option = "{}={!r}".format(*condition.option) if condition.option else ""
    return ", ".join(filter(None, (condition.call, option, condition.aside)))


class Finding(NamedTuple):
    """A row's fault, or the conditions under which it would pass. A valid row has neither.

    With both, the conditions make the row readable, and it still has the fault.
    """

    fault: str = ""
    conditions: tuple[Condition, ...] = ()

    def sentence(self, remedy: Callable[[Condition], str] = in_python) -> str:
        """`remedy` says how the reader would meet a condition, if it has a way."""
        clauses = [
            f"{condition.text} ({how})" if (how := remedy(condition)) else condition.text
            for condition in self.conditions
        ]
        start = f"{self.fault}, even if " if self.fault else "would pass if "
        return start + " and ".join(clauses) if clauses else self.fault
