"""The declarations of the sums, which a curve, SM9's G1 and a field have alike."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from .._base.domain import Domain
from .._data.columns import Kind
from .._data.kinds import width_of
from .._native import Reading
from .answers.inputs import LONG_KEY, reduced
from .growth import by_bit, by_product
from .operation import (
    Cost,
    KnownAnswer,
    Operand,
    Operation,
    Result,
    Secrecy,
    Setting,
    Sum,
    no_answers,
)
from .options import Options
from .reference import sums as twin

GROUP = Kind("group", Reading.HEX, (2, 4, 8))  # a little-endian integer
GROUPS = Operand("groups", GROUP, is_optional=True)
PARTIAL_SUMS = Operand("partials", Kind("partial sums", Reading.HEX))
# Of the self-test: enough to fill more than one run of a bucket on every device.
_TERMS = 140


class PointSums(NamedTuple):
    sub: Operation
    add_partial_sums: Operation
    sum: Sum
    msm: Sum
    msm_vartime: Sum


def point_sums(
    prefix: str, scalars: Operand, points: Operand, result: Callable[[Setting], Result]
) -> PointSums:
    """`prefix` starts the names."""
    sub = Operation(
        f"{prefix}sub",
        operands=(points._replace(parameter="p"), points._replace(parameter="q")),
        result=result,
        secrecy=Secrecy.SECRET,
        cost=Cost(0.6e-6, 70e-6, by_product),
        reference=twin.sub,
        known_answers=_differences,
    )
    total = replace(
        sub,
        name=f"{prefix}add_partial_sums",
        operands=(PARTIAL_SUMS,),
        reference=twin.add_partial_points,
        known_answers=no_answers,
    )
    of_points = Sum(
        f"{prefix}sum",
        operands=(points, GROUPS),
        result=result,
        secrecy=Secrecy.SECRET,
        cost=Cost(0.4e-6, 200e-6, by_product),
        reference=twin.add_point,
        known_answers=_sums_of_points,
        total=total,
        partial_integers=4,
        tile_rows=1 << 16,
    )
    msm = replace(
        of_points,
        name=f"{prefix}msm",
        operands=(scalars, points),
        cost=Cost(25e-6, 1.5e-3, by_bit, lanes_gain=5),
        reference=twin.add_multiple,
        known_answers=lambda domain: _sums_of_multiples(domain, False),
        tile_rows=1 << 11,
    )
    msm_vartime = replace(
        msm,
        secrecy=Secrecy.PUBLIC,
        cost=Cost(10e-6, 2e-3, by_bit, lanes_gain=3.5),
        known_answers=lambda domain: _sums_of_multiples(domain, True),
        tile_rows=1 << 16,
    )
    return PointSums(sub, total, of_points, msm, msm_vartime)


def _multiple(domain: Domain, scalar: int) -> str:
    curve = twin.curve_of(domain)
    return twin.joined(domain, curve.multiply(scalar % curve.n, curve.generator)).hex()


def _differences(domain: Domain) -> Iterator[KnownAnswer]:
    yield KnownAnswer(
        ([_multiple(domain, 3)], [_multiple(domain, 1)]), Options(), _multiple(domain, 2)
    )


def _in_groups(terms: list[str], total: Callable[[int], str]) -> Iterator[KnownAnswer]:
    """`total` gives the sum of so many of the terms, which are all the same."""
    yield KnownAnswer((terms, None), Options(), total(_TERMS))
    groups = ["0200"] * 3 + ["0000"] * (_TERMS - 3)
    yield KnownAnswer((terms, groups), Options(), total(_TERMS - 3) + total(0) + total(3))


def _sums_of_points(domain: Domain) -> Iterator[KnownAnswer]:
    return _in_groups([_multiple(domain, 1)] * _TERMS, lambda count: _multiple(domain, count))


def _sums_of_multiples(domain: Domain, vartime: bool) -> Iterator[KnownAnswer]:
    n, few = twin.curve_of(domain).n, [_multiple(domain, k) for k in range(3)]
    scalars = [LONG_KEY * (row % 7 + 1) ** 90 % n for row in range(_TERMS)]
    operands = [reduced(k, n) for k in scalars], [few[row % 3] for row in range(_TERMS)]
    total = sum(k * (row % 3) for row, k in enumerate(scalars))
    yield KnownAnswer(operands, Options(vartime=vartime), _multiple(domain, total))


def sums_of_elements(domain: Domain) -> Iterator[KnownAnswer]:
    return _in_groups(
        [reduced(LONG_KEY, domain.p)] * _TERMS, lambda count: reduced(count * LONG_KEY, domain.p)
    )


def partial_width(operation: Sum, domain: Domain) -> int:
    return operation.partial_integers * width_of(domain.p)
