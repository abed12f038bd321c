"""What `Batcher` and `ecbatch.dask.map` know of a call, which they read from its signature."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from .._data.operands import Part

# The operands that are small integers. Unlike any other, a 1-D array of uint8 is a column of them.
INTEGER_OPERANDS = ("v", "length")
_ONE_A_CALL = ("master", "master_public", "base")
_WITHOUT_ROWS = {
    "generate_keys": "it takes no rows",
    "explain": "it has no result for a valid row",
}


@dataclass(frozen=True, eq=False)
class RowCall:
    """A call that gives each row a result of its own."""

    name: str
    signature: inspect.Signature  # without `self`
    operands: tuple[str, ...]  # the parameters that hold values; the others are options

    @property
    def singles(self) -> tuple[str, ...]:
        """The operands that are one value for a whole call."""
        return tuple(name for name in self.operands if name in _ONE_A_CALL)

    @property
    def gives_verdicts(self) -> bool:
        return "errors" not in self.signature.parameters

    def is_absent(self, operand: str, value: object) -> bool:
        """None leaves out such an operand as `base`. In any other, it is a null."""
        return value is None and self.signature.parameters[operand].default is None

    def bind(self, arguments: Sequence[Any], options: Mapping[str, Any]) -> dict[str, Any]:
        """What was given, by the names of the parameters."""
        try:
            return dict(self.signature.bind(*arguments, **options).arguments)
        except TypeError as error:
            raise TypeError(f"{self.name}: {error}") from None


def row_call(call: object, user: str) -> RowCall:
    """`user` is the name of what it was given to, for the error if it is no such call."""
    function = call.__func__ if inspect.ismethod(call) else call
    if inspect.isfunction(function) and function.__module__.partition(".")[0] == "ecbatch":
        name, known = function.__name__, _described(function, function is not call)
        if name in _WITHOUT_ROWS:
            raise ValueError(f"{user} does not take {name}: {_WITHOUT_ROWS[name]}")
        if known is not None:
            return known
    raise TypeError(
        f"{user} takes a batch call of ecbatch itself, such as sm2.verify, and then its arguments"
    )


def as_part(operand: str, values: object) -> object:
    """Some rows of a column, for a call that is to treat them as it would the whole column.

    A call takes one row for a single value. An empty single `dst` fails the whole call, where in a
    column it is only a bad row.
    """
    return Part(values) if operand == "dst" else values


def refuse_nonces(given: Mapping[str, Any], user: str) -> None:
    if given.get("unsafe_nonces") is not None:
        raise ValueError(f"{user} refuses unsafe_nonces, which are for known-answer tests")


@cache
def _described(function: Callable[..., Any], is_bound: bool) -> RowCall | None:
    parameters = list(inspect.signature(function).parameters.values())[is_bound:]
    names = [parameter.name for parameter in parameters]
    if function.__name__.startswith("_") or "progress" not in names or "self" in names:
        return None
    # An operand may come in any form, so it alone is annotated as `object`.
    operands = (p.name for p in parameters if p.annotation is object and p.name != "unsafe_nonces")
    return RowCall(function.__name__, inspect.Signature(parameters), tuple(operands))
