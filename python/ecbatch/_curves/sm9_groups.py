"""The calls of SM9's three groups."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

from .._base.arguments import (
    Errors,
    Mask,
    Raise,
)
from .._base.domain import SM9
from .._base.names import curve
from .._data.types import B, In, R, Run, Values
from .._engine.execution import Execution
from .._ops import sm9_groups as ops
from .._ops.calls import performs
from .._ops.operation import Operation
from .._ops.options import Options
from .sums import Summing

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Group:
    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"ecbatch.sm9.{self._name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (curve("sm9"), self._name)


class PointGroup(_Group):
    """G1, whose points are x||y in 64 bytes, or G2, whose points are x1||x0||y1||y0 in 128.

    A point is also read with 04 before it, and is always validated, in G2 for its order too. A row
    of zeros is the point at infinity.
    """

    __slots__ = ("_add", "_fpmul", "_is_valid", "_upmul")

    def __init__(self, name: str, *operations: Operation) -> None:
        super().__init__(name)
        self._fpmul, self._upmul, self._add, self._is_valid = operations

    @overload
    def fpmul(
        self,
        scalars: In[R, B],
        base: In[R, B] = ...,
        *,
        vartime: bool = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def fpmul(
        self,
        scalars: In[R, B],
        base: In[R, B] = ...,
        *,
        vartime: bool = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @performs(ops.G1_FPMUL)
    def fpmul(
        self,
        scalars: object,
        base: object = None,
        *,
        vartime: bool = False,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each scalar, taken mod n, times the generator or one `base`.

        `vartime=True` declares the scalars public. A base is taken to be public: it gets a table,
        which stays in a cache.
        """
        execution = Execution(device, threads, progress, errors)
        options = Options(vartime=vartime)
        return execution.values(self._fpmul, SM9, options, scalars=scalars, base=base)

    @overload
    def upmul(
        self,
        scalars: In[R, B],
        points: In[R, B],
        *,
        vartime: bool = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def upmul(
        self,
        scalars: In[R, B],
        points: In[R, B],
        *,
        vartime: bool = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @performs(ops.G1_UPMUL)
    def upmul(
        self,
        scalars: object,
        points: object,
        *,
        vartime: bool = False,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each scalar, taken mod n, times its point. `vartime=True` declares the scalars public."""
        execution = Execution(device, threads, progress, errors)
        options = Options(vartime=vartime)
        return execution.values(self._upmul, SM9, options, scalars=scalars, points=points)

    @overload
    def add(self, p: In[R, B], q: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def add(
        self, p: In[R, B], q: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.G1_ADD)
    def add(
        self,
        p: object,
        q: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The sum of each row's two points, which may be equal, opposite or infinity."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(self._add, SM9, p=p, q=q)

    @performs(ops.G1_IS_VALID_POINT)
    def is_valid_point(
        self,
        points: In[Any, B],
        *,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> B:
        """Whether each row is a point of the group other than infinity."""
        execution = Execution(device, threads, progress)
        return execution.verdicts(self._is_valid, SM9, points=points)


class FirstGroup(PointGroup, Summing):
    """G1, which also has subtraction, sums over the rows, and the field of its scalars."""

    __slots__ = ()
    _domain = SM9
    _sums = ops.G1_SUMS


class TargetGroup(_Group):
    """GT, whose elements have 384 bytes. A row that is not in the group is a bad one."""

    __slots__ = ()

    @overload
    def mul(self, a: In[R, B], b: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def mul(
        self, a: In[R, B], b: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.GT_MUL)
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
        """The product of each row's two elements, which is the group operation of GT."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.GT_MUL, SM9, a=a, b=b)

    @overload
    def pow(
        self, elements: In[R, B], scalars: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def pow(
        self, elements: In[R, B], scalars: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.GT_POW)
    def pow(
        self,
        elements: object,
        scalars: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each element to the power of its scalar, which is taken mod n."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.GT_POW, SM9, elements=elements, scalars=scalars)
