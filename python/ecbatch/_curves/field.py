"""Arithmetic modulo any odd prime."""

from typing import Any

from .._base import domain, parameters
from .._data.columns import Kind
from .._data.kinds import width_of
from .._engine.execution import Execution
from .._native import Reading
from .._ops.job import Job, common_rows


class PrimeField:
    """The integers modulo p, which is an odd prime of up to 521 bits.

    An element has as many bytes as p, and may be given as an int. One that is not below p is a bad
    row. The time of a call depends on p, but not on the elements. Operands, results and options are
    as for the calls of a curve.
    """

    __module__ = "ecbatch"  # so that a pickle names nothing private
    __slots__ = ("_element", "_exponent", "domain")

    def __init__(self, p: int) -> None:
        p = parameters.integer("p", p)
        parameters.check_modulus(p)
        self._domain, width = domain.of_field(p), width_of(p)
        self._element = Kind("element", Reading.INTEGER, (width,), width)
        self._exponent = Kind("exponent", Reading.INTEGER, (width,), width)

    @property
    def p(self) -> int:
        return self._domain.p

    def __repr__(self) -> str:
        return f"ecbatch.PrimeField({self.p:#x})"

    def __eq__(self, other: object) -> bool:
        return self.p == other.p if isinstance(other, PrimeField) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.p)

    def __reduce__(self) -> tuple[Any, ...]:
        return PrimeField, (self.p,)

    def add(
        self,
        a: object,
        b: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """a + b"""
        return self._apply(Execution(device, threads, progress, errors), "add", a, b)

    def sub(
        self,
        a: object,
        b: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """a - b"""
        return self._apply(Execution(device, threads, progress, errors), "sub", a, b)

    def mul(
        self,
        a: object,
        b: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """a b"""
        return self._apply(Execution(device, threads, progress, errors), "mul", a, b)

    def pow(
        self,
        bases: object,
        exponents: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Each base to the power of its exponent, which is below p too. 0^0 is 1."""
        return self._apply(Execution(device, threads, progress, errors), "pow", bases, exponents)

    def neg(
        self,
        a: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """-a"""
        return self._apply(Execution(device, threads, progress, errors), "neg", a)

    def sqr(
        self,
        a: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """a^2"""
        return self._apply(Execution(device, threads, progress, errors), "sqr", a)

    def inv(
        self,
        a: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """1 / a, by one inversion that the rows share. Zero is a bad row."""
        return self._apply(Execution(device, threads, progress, errors), "inv", a)

    def sqrt(
        self,
        a: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The even one of the two roots. An element that has none is a bad row."""
        return self._apply(Execution(device, threads, progress, errors), "sqrt", a)

    def _apply(self, execution: Execution, function: str, *values: object) -> Any:
        kinds = self._element, self._exponent if function == "pow" else self._element
        operands = tuple(map(execution.read, values, kinds))
        width, rows = self._element.integer_width, common_rows(*operands)
        limbs_of = width if operands[0].is_limbs else 0
        return execution.values(
            Job(self._domain, f"field_{function}", operands, rows, width, limbs_of)
        )
