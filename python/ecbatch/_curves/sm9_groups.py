"""The calls of SM9's three groups."""

from typing import Any

from .._base.names import curve
from .._data.columns import Kind, Operand, copy_if_single
from .._engine.execution import Execution
from .._ops.job import Options
from . import sm9_operands as kinds
from .sm9_operands import job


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

    __slots__ = ("_kind",)

    def __init__(self, name: str, kind: Kind) -> None:
        super().__init__(name)
        self._kind = kind

    def fpmul(
        self,
        scalars: object,
        base: object = None,
        *,
        vartime: bool = False,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Each scalar, taken mod n, times the generator or one `base`.

        `vartime=True` declares the scalars public. A base is taken to be public: it gets a table,
        which stays in a cache.
        """
        execution = Execution(device, threads, progress, errors)
        options = Options(vartime=vartime)
        point = None if base is None else copy_if_single(execution.read(base, self._kind))
        if point is not None and len(point) != 1:
            raise ValueError(f"base must be one point, not {len(point)}; upmul takes one a row")
        column = execution.read(scalars, kinds.SCALAR)
        return self._points(execution, "fpmul", column, point, options=options)

    def upmul(
        self,
        scalars: object,
        points: object,
        *,
        vartime: bool = False,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Each scalar, taken mod n, times its point."""
        execution = Execution(device, threads, progress, errors)
        options = Options(vartime=vartime)
        operands = execution.read(scalars, kinds.SCALAR), execution.read(points, self._kind)
        return self._points(execution, "upmul", *operands, options=options)

    def add(
        self,
        p: object,
        q: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """p + q, for any two points of the group."""
        execution = Execution(device, threads, progress, errors)
        operands = execution.read(p, self._kind), execution.read(q, self._kind)
        return self._points(execution, "add", *operands)

    def is_valid_point(
        self,
        points: object,
        *,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Whether each row is a point of the group other than infinity."""
        execution = Execution(device, threads, progress)
        column = execution.read(points, self._kind)
        return execution.verdicts(job(f"{self._name}_is_valid_point", column))

    def _points(
        self, execution: Execution, call: str, *operands: Operand | None, **settings: Any
    ) -> Any:
        width = self._kind.widths[0]
        return execution.values(job(f"{self._name}_{call}", *operands, width=width, **settings))


class TargetGroup(_Group):
    """GT, whose elements have 384 bytes. A row that is not in the group is a bad one."""

    __slots__ = ()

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
        execution = Execution(device, threads, progress, errors)
        operands = execution.read(a, kinds.GT_ELEMENT), execution.read(b, kinds.GT_ELEMENT)
        return execution.values(job("gt_mul", *operands, width=kinds.GT_WIDTH))

    def pow(
        self,
        elements: object,
        scalars: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Each element to the power of its scalar, which is taken mod n."""
        execution = Execution(device, threads, progress, errors)
        operands = execution.read(elements, kinds.GT_ELEMENT), execution.read(scalars, kinds.SCALAR)
        return execution.values(job("gt_pow", *operands, width=kinds.GT_WIDTH))
