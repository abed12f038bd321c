"""Which operation a public call performs, and what `Batcher` and `dask.map` take from that."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from .._data.columns import Kind
from .operation import Count, Operand, Operation, Secrecy, Sum

_Function = TypeVar("_Function", bound=Callable[..., Any])
_performed: dict[object, Operation] = {}


def performs(operation: Operation) -> Callable[[_Function], _Function]:
    """Marks a public call. Of several operations, it names the one that has all the operands."""

    def marked(function: _Function) -> _Function:
        _performed[function] = operation
        return function

    return marked


@dataclass(frozen=True, eq=False)
class RowCall:
    """A call that gives each row a result of its own."""

    name: str
    operation: Operation
    signature: inspect.Signature  # without `self`
    operands: dict[str, Operand]  # by parameter, in their order. The others are options.

    @property
    def singles(self) -> list[str]:
        """The operands that are one value for a whole call."""
        return [name for name, operand in self.operands.items() if operand.values is Count.ONE]

    @property
    def gives_verdicts(self) -> bool:
        return "errors" not in self.signature.parameters

    def is_absent(self, operand: str, value: object) -> bool:
        """None leaves out such an operand as `base`. In any other, it is a null."""
        return value is None and self.operands[operand].is_optional

    def bind(self, arguments: Sequence[Any], options: Mapping[str, Any]) -> dict[str, Any]:
        """What was given, by the names of the parameters."""
        try:
            return dict(self.signature.bind(*arguments, **options).arguments)
        except TypeError as error:
            raise TypeError(f"{self.name}: {error}") from None


def is_small_integer(operand: Operand) -> bool:
    return isinstance(operand.kind, Kind) and operand.kind.is_small_integer


def makes_secrets(call: object) -> bool:
    operation = _operation_of(call)
    return operation is not None and operation.secrecy is Secrecy.MAKES_ONE


def row_call(call: object, user: str) -> RowCall:
    """`user` is the name of what it was given to, for the error if it is no such call."""
    operation, name = _operation_of(call), getattr(call, "__name__", "")
    if operation is not None and not operation.operands:
        raise ValueError(f"{user} does not take {name}: it takes no rows")
    if isinstance(operation, Sum):
        raise ValueError(
            f"{user} does not take {name}: it has no result for each row. Call it on each batch or"
            " partition, and then `sum` on their results"
        )
    if name.endswith("explain") and inspect.ismethod(call):
        raise ValueError(f"{user} does not take {name}: it has no result for a valid row")
    if operation is not None:
        described = _described(getattr(call, "__func__", call), inspect.ismethod(call))
        if "self" not in described.signature.parameters:
            return described
    raise TypeError(
        f"{user} takes a batch call of ecbatch itself, such as sm2.verify, and then its arguments"
    )


def refuse_nonces(given: Mapping[str, Any], user: str) -> None:
    if given.get("unsafe_nonces") is not None:
        raise ValueError(f"{user} refuses unsafe_nonces, which are for known-answer tests")


def _operation_of(call: object) -> Operation | None:
    function = call.__func__ if inspect.ismethod(call) else call
    return _performed.get(function) if inspect.isfunction(function) else None


@cache
def _described(function: Callable[..., Any], is_bound: bool) -> RowCall:
    parameters = list(inspect.signature(function).parameters.values())[is_bound:]
    operation = _performed[function]
    declared = {each.parameter: each for each in operation.operands if not each.is_cut_out}
    declared.pop("unsafe_nonces", None)
    operands = {each.name: declared[each.name] for each in parameters if each.name in declared}
    return RowCall(function.__name__, operation, inspect.Signature(parameters), operands)
