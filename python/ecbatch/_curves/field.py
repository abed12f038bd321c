"""Arithmetic modulo any odd prime."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any, overload

from .._base import domain, parameters
from .._base.arguments import (
    Errors,
    Mask,
    Raise,
)
from .._data.types import B, In, R, Run, Values
from .._engine.execution import Execution
from .._engine.summing import summed
from .._ops import field as ops
from .._ops.calls import performs

if TYPE_CHECKING:
    from typing_extensions import Unpack


class PrimeField:
    """The integers modulo p, which is an odd prime of up to 521 bits.

    An element has as many bytes as p, and may be given as an int. One that is not below p is a bad
    row. The time of a call depends on p, but not on the elements. Operands, results and options are
    as for the calls of a curve.
    """

    __module__ = "ecbatch"  # so that a pickle names nothing private
    __slots__ = ("_domain",)

    def __init__(self, p: int) -> None:
        p = parameters.integer("p", p)
        parameters.check_modulus(p)
        self._domain = domain.of_field(p)

    @property
    def p(self) -> int:
        """The modulus, as an int."""
        return self._domain.p

    def __repr__(self) -> str:
        return f"ecbatch.PrimeField({self.p:#x})"

    def __eq__(self, other: object) -> bool:
        return self.p == other.p if isinstance(other, PrimeField) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.p)

    def __reduce__(self) -> tuple[Any, ...]:
        return PrimeField, (self.p,)

    @overload
    def add(self, a: In[R, B], b: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def add(
        self, a: In[R, B], b: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.ADD)
    def add(
        self,
        a: object,
        b: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The sum a + b of each row's two elements, mod p."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.ADD, self._domain, a=a, b=b)

    @overload
    def sub(self, a: In[R, B], b: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def sub(
        self, a: In[R, B], b: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.SUB)
    def sub(
        self,
        a: object,
        b: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The difference a - b of each row's two elements, mod p, so it is never negative."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.SUB, self._domain, a=a, b=b)

    @overload
    def mul(self, a: In[R, B], b: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def mul(
        self, a: In[R, B], b: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.MUL)
    def mul(
        self,
        a: object,
        b: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The product of each row's two elements, mod p."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.MUL, self._domain, a=a, b=b)

    @overload
    def pow(
        self, bases: In[R, B], exponents: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def pow(
        self, bases: In[R, B], exponents: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.POW)
    def pow(
        self,
        bases: object,
        exponents: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each base to the power of its exponent, which is below p too. 0^0 is 1."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.POW, self._domain, bases=bases, exponents=exponents)

    @overload
    def neg(self, a: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def neg(self, a: In[R, B], *, errors: Mask, **more: Unpack[Run]) -> tuple[R, B]: ...
    @performs(ops.NEG)
    def neg(
        self,
        a: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each element's negative mod p, which is p - a, or 0 if a is 0."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.NEG, self._domain, a=a)

    @overload
    def sqr(self, a: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def sqr(self, a: In[R, B], *, errors: Mask, **more: Unpack[Run]) -> tuple[R, B]: ...
    @performs(ops.SQR)
    def sqr(
        self,
        a: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The square of each element, mod p."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.SQR, self._domain, a=a)

    @overload
    def inv(self, a: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def inv(self, a: In[R, B], *, errors: Mask, **more: Unpack[Run]) -> tuple[R, B]: ...
    @performs(ops.INV)
    def inv(
        self,
        a: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each element's inverse mod p, by one inversion that the rows share. Zero is a bad row."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.INV, self._domain, a=a)

    @overload
    def sqrt(self, a: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def sqrt(self, a: In[R, B], *, errors: Mask, **more: Unpack[Run]) -> tuple[R, B]: ...
    @performs(ops.SQRT)
    def sqrt(
        self,
        a: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The even one of each element's square roots. An element that has none is a bad row."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.SQRT, self._domain, a=a)

    @overload
    def reduce(self, rows: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def reduce(self, rows: In[R, B], *, errors: Mask, **more: Unpack[Run]) -> tuple[R, B]: ...
    @performs(ops.REDUCE)
    def reduce(
        self,
        rows: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each big-endian value mod p, such as a digest. It has up to twice the bytes of p."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.REDUCE, self._domain, rows=rows)

    @performs(ops.SUM)
    def sum(
        self,
        a: In[R, Any],
        groups: In[R, Any] | None = None,
        size: int | None = None,
        *,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> R:
        """The sum of the elements as one row; or of each group, with an integer a row in `groups`.

        Groups are numbered from 0, and the result has a row for each. There are `size` of them, by
        default one more than the largest number. Groups are public. A bad row always raises.
        """
        execution = Execution(device, threads, progress)
        return summed(execution, ops.SUM, self._domain, groups=groups, size=size, a=a)


field_of = lru_cache(maxsize=256)(PrimeField)  # Batcher knows a call by its object.
