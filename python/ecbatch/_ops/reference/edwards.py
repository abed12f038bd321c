"""The twins of the operations of Ed25519 and Ed448."""

import os

from ..._base.status import Cause
from ...reference import rfc8032
from .reader import BadRow, Row, require

_IDENTITY = 0, 1


def generate_keys(row: Row) -> bytes:
    return os.urandom(_edwards(row)._width)


def public_keys(row: Row) -> bytes:
    return rfc8032.public_key(_edwards(row), row.octet_key(_edwards(row)._width))


def check_public_keys(row: Row) -> bytes:
    require(not _edwards(row)._has_small_order(_decoded(row, 0)), Cause.SMALL_ORDER, 0)
    return row.cells[0]


def sign(row: Row) -> bytes:
    context, prehash = row.cells.get(2, b""), row.options.prehash
    key, message = row.octet_key(_edwards(row)._width), row.cells[1]
    return rfc8032.sign(_edwards(row), key, message, context=context, prehash=prehash)


def verify(row: Row) -> bytes:
    _check_signature(row, 2)
    check_public_keys(row)
    context, prehash = row.cells.get(3, b""), row.options.prehash
    operands = row.cells[0], row.cells[1], row.cells[2]
    valid = rfc8032.verify(_edwards(row), *operands, context=context, prehash=prehash)
    require(valid, Cause.MISMATCH, 2)
    return b""


def fpmul(row: Row) -> bytes:
    curve, scalar = _edwards(row), int.from_bytes(_whole(row, 0), "little")
    return curve.encode_point(curve.multiply(scalar, curve.generator))


def upmul(row: Row) -> bytes:
    curve, scalar = _edwards(row), int.from_bytes(_whole(row, 0), "little")
    point = _decoded(row, 1)
    require(curve.multiply(curve.n, point) == _IDENTITY, Cause.NOT_IN_SUBGROUP, 1)
    return curve.encode_point(curve.multiply(scalar, point))


def _edwards(row: Row) -> rfc8032.Curve:
    assert isinstance(row.domain.cfrg, rfc8032.Curve)
    return row.domain.cfrg


def _whole(row: Row, position: int) -> bytes:
    return row.sized(position, _edwards(row)._width)


def _decoded(row: Row, position: int) -> tuple[int, int]:
    data = _whole(row, position)
    require(_edwards(row)._sign_and_y(data)[1] < row.p, Cause.RANGE, position)
    try:
        return _edwards(row).decode_point(data)
    except ValueError:
        raise BadRow(Cause.NOT_ON_CURVE, position) from None


def _check_signature(row: Row, position: int) -> None:
    """Only R's y is looked at. An R that is no point fails as a mismatch, after the key."""
    curve, width = _edwards(row), _edwards(row)._width
    data = row.sized(position, 2 * width)
    (_, y), s = curve._sign_and_y(data[:width]), int.from_bytes(data[width:], "little")
    require(s < curve.n and y < curve.p, Cause.RANGE, position)
    try:
        point = curve.decode_point(y.to_bytes(width, "little"))
    except ValueError:
        return
    require(not curve._has_small_order(point), Cause.SMALL_ORDER, position)
