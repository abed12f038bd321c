"""The twins of the sums. Each adds its row to the partial sum that its group has so far.

A partial sum of points is x, y, zz and zzz, for the point (x / zz, y / zzz).
"""

from ..._base.domain import Domain
from ..._data.kinds import width_of
from ...reference.curves import Curve, Point
from ...reference.sm9 import G1
from . import sm9
from .reader import Row


def curve_of(domain: Domain) -> Curve:
    return G1 if domain.curve is None else domain.curve


def joined(domain: Domain, integers: tuple[int, ...] | None) -> bytes:
    """None is the point at infinity."""
    return b"".join(each.to_bytes(width_of(domain.p), "big") for each in integers or (0, 0))


def sub(row: Row) -> bytes:
    curve = curve_of(row.domain)
    return joined(row.domain, curve.add(_point(row, 0), curve.negate(_point(row, 1))))


def add_point(row: Row) -> bytes:
    return _added(row, _point(row, 0))


def add_multiple(row: Row) -> bytes:
    curve = curve_of(row.domain)
    return _added(row, curve.multiply(row.integer(0, row.n_width) % curve.n, _point(row, 1)))


def add_partial_points(row: Row) -> bytes:
    return joined(row.domain, _total(row, row.cells[0]))


def add_element(row: Row) -> bytes:
    return joined(row.domain, ((row.element(0) + sum(_integers(row, row.so_far))) % row.p,))


def add_partial_elements(row: Row) -> bytes:
    return joined(row.domain, (sum(_integers(row, row.cells[0])) % row.p,))


def _point(row: Row, position: int) -> Point:
    return sm9.read_g1(row, position) if row.domain.is_sm9 else row.point(position)


def _integers(row: Row, data: bytes) -> list[int]:
    starts = range(0, len(data), row.p_width)
    return [int.from_bytes(data[start : start + row.p_width], "big") for start in starts]


def _total(row: Row, partials: bytes) -> Point:
    total, p, integers = None, row.p, _integers(row, partials)
    for x, y, zz, zzz in zip(*(integers[place::4] for place in range(4)), strict=True):
        if zz:
            point = x * pow(zz, -1, p) % p, y * pow(zzz, -1, p) % p
            total = curve_of(row.domain).add(total, point)
    return total


def _added(row: Row, term: Point) -> bytes:
    total = curve_of(row.domain).add(_total(row, row.so_far), term)
    return joined(row.domain, (0, 0, 0, 0) if total is None else (*total, 1, 1))
