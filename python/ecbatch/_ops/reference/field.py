"""The twins of the operations of a prime field."""

from ..._base.status import Cause
from ...reference._integers import square_root
from .reader import BadRow, Row, require


def add(row: Row) -> bytes:
    return _reduced(row, row.element(0) + row.element(1))


def sub(row: Row) -> bytes:
    return _reduced(row, row.element(0) - row.element(1))


def neg(row: Row) -> bytes:
    return _reduced(row, -row.element(0))


def mul(row: Row) -> bytes:
    return _reduced(row, row.element(0) * row.element(1))


def sqr(row: Row) -> bytes:
    return _reduced(row, row.element(0) ** 2)


def power(row: Row) -> bytes:
    return _reduced(row, pow(row.element(0), row.element(1), row.p))


def inv(row: Row) -> bytes:
    require(row.element(0), Cause.NO_INVERSE, 0)
    return _reduced(row, pow(row.element(0), -1, row.p))


def sqrt(row: Row) -> bytes:
    root = square_root(row.element(0), row.p)
    if root is None:
        raise BadRow(Cause.NO_ROOT, 0)
    return _reduced(row, -root if root % 2 else root)


def reduce(row: Row) -> bytes:
    return _reduced(row, int.from_bytes(row.sized(0, *range(1, 2 * row.p_width + 1)), "big"))


def _reduced(row: Row, value: int) -> bytes:
    return (value % row.p).to_bytes(row.p_width, "big")
