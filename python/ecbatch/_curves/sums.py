"""The sums of points, which every Weierstrass curve has, and SM9's G1."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, overload

from .._base.arguments import Errors, Mask, Raise
from .._base.domain import Domain
from .._data.types import B, In, R, Run, Values
from .._engine.execution import Execution
from .._engine.summing import summed
from .._ops import weierstrass as ops
from .._ops.calls import performs
from .._ops.options import Options
from .._ops.reference.sums import curve_of
from .._ops.sums import PointSums
from .field import PrimeField, field_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Summing:
    __slots__ = ()
    _domain: Domain
    _sums: ClassVar[PointSums]

    @property
    def scalars(self) -> PrimeField:
        """The PrimeField of the integers mod n, for arithmetic on scalars and private keys."""
        return field_of(curve_of(self._domain).n)

    @overload
    def sub(self, p: In[R, B], q: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]) -> R: ...
    @overload
    def sub(
        self, p: In[R, B], q: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.SUB)
    def sub(
        self,
        p: object,
        q: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The difference p - q of each row's points. A row of zeros is the point at infinity."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(self._sums.sub, self._domain, p=p, q=q)

    @performs(ops.SUM)
    def sum(
        self,
        points: In[R, Any],
        groups: In[R, Any] | None = None,
        size: int | None = None,
        *,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> R:
        """The sum of the points, as one row; or, with an integer a row in `groups`, of each group.

        Groups are numbered from 0, and the result has a row for each. There are `size` of them, by
        default one more than the largest number. Groups are public. A sum of no points is infinity.
        A bad row always raises.
        """
        execution = Execution(device, threads, progress)
        return summed(
            execution, self._sums.sum, self._domain, groups=groups, size=size, points=points
        )

    @performs(ops.MSM)
    def msm(
        self,
        scalars: In[R, Any],
        points: In[R, Any],
        *,
        vartime: bool = False,
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> R:
        """The sum of each scalar, taken mod n, times its point, as one row. A bad row raises.

        `vartime=True` declares the scalars and the points public, and takes Pippenger's method.
        """
        execution, options = Execution(device, threads, progress), Options(vartime=vartime)
        operation = self._sums.msm_vartime if vartime else self._sums.msm
        return summed(execution, operation, self._domain, options, scalars=scalars, points=points)
