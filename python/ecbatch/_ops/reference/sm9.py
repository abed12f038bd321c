"""The twins of the operations of SM9."""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from ..._base.status import Cause
from ..._data.sm9_kinds import G1_WIDTH, G2_WIDTH, GT_WIDTH, SIGNATURE_WIDTH, WIDTH
from ...reference import sm9
from ...reference.curves import Point
from ...reference.sm9 import G1, G2, Fp12, N, TwistPoint
from .reader import BadRow, Row, random_below, require

_T = TypeVar("_T")

# For a master public key, which every row reads again.
_is_public_point_in_g2 = lru_cache(maxsize=16)(G2.contains)


def _from_g1(point: Point) -> bytes:
    return bytes(G1_WIDTH) if point is None else G1.encode_point(point)[1:]


def _from_g2(point: TwistPoint) -> bytes:
    return bytes(G2_WIDTH) if point is None else G2.encode_point(point)[1:]


def _from_scalar(value: int) -> bytes:
    return value.to_bytes(WIDTH, "big")


def _drawn() -> int:
    return random_below(N)


def _decoded(decode: Callable[[bytes], _T], data: bytes, width: int, position: int) -> _T | None:
    """A point of a curve, or None for infinity."""
    require(len(data) in (width, width + 1), Cause.LENGTH, position)
    if not any(data):
        return None
    require(len(data) == width or data[0] == 4, Cause.ENCODING, position)
    try:
        return decode(data)
    except ValueError:
        raise BadRow(Cause.NOT_ON_CURVE, position) from None


def _present(value: _T | None, cause: Cause, position: int) -> _T:
    if value is None:
        raise BadRow(cause, position)
    return value


def g1_fpmul(row: Row) -> bytes:
    base = read_g1(row, 1) if 1 in row.cells else G1.generator
    return _from_g1(G1.multiply(_scalar(row, 0), base))


def g2_fpmul(row: Row) -> bytes:
    base = _g2(row, 1) if 1 in row.cells else G2.generator
    return _from_g2(G2.multiply(_scalar(row, 0), base))


def g1_add(row: Row) -> bytes:
    return _from_g1(G1.add(read_g1(row, 0), read_g1(row, 1)))


def g2_add(row: Row) -> bytes:
    return _from_g2(G2.add(_g2(row, 0), _g2(row, 1)))


def g1_is_valid_point(row: Row) -> bytes:
    _finite_g1(row, 0)
    return b""


def g2_is_valid_point(row: Row) -> bytes:
    _finite_g2(row, 0)
    return b""


def gt_mul(row: Row) -> bytes:
    return (_gt(row, 0) * _gt(row, 1)).to_bytes()


def gt_pow(row: Row) -> bytes:
    return (_gt(row, 0) ** _scalar(row, 1)).to_bytes()


def pairing(row: Row) -> bytes:
    return sm9.pairing(read_g1(row, 0), _g2(row, 1)).to_bytes()


def generate_keys(row: Row) -> bytes:
    return _from_scalar(_drawn())


def sign_master_public(row: Row) -> bytes:
    return _from_g2(sm9.sign_master_public(row.secret(0, N)))


def encrypt_master_public(row: Row) -> bytes:
    return _from_g1(sm9.encrypt_master_public(row.secret(0, N)))


def sign_keys(row: Row) -> bytes:
    key = sm9.sign_key(row.secret(0, N), row.cells[1], row.options.hid)
    return _from_g1(_present(key, Cause.NO_INVERSE, 1))


def encrypt_keys(row: Row) -> bytes:
    key = sm9.encrypt_key(row.secret(0, N), row.cells[1], row.options.hid)
    return _from_g2(_present(key, Cause.NO_INVERSE, 1))


def sign(row: Row) -> bytes:
    master, key = _signing_master(row), _finite_g1(row, 2)
    h, s = _with_a_nonce(row, 3, lambda r: sm9.sign(master, key, row.cells[1], r))
    signature = _from_scalar(h) + _from_g1(s)
    if not row.options.der:
        return signature
    encoded = sm9.signature_to_der(signature)
    return encoded + bytes([len(encoded)])


def verify(row: Row) -> bytes:
    master, (h, s) = _signing_master(row), _h_and_s(row, 2)
    valid = sm9.verify(master, row.cells[3], row.cells[1], h, s, row.options.hid)
    require(valid, Cause.MISMATCH, 2)
    return b""


def encapsulate(row: Row) -> bytes:
    master, identity = _master_and_recipient(row, 1)
    length, hid = row.width - G1_WIDTH, row.options.hid
    key, c = _with_a_nonce(row, 2, lambda r: sm9.encapsulate(master, identity, r, length, hid))
    return _from_g1(c) + key


def decapsulate(row: Row) -> bytes:
    key, c = _finite_g2(row, 0), _finite_g1(row, 2)
    return _present(sm9.decapsulate(key, row.cells[1], c, row.width), Cause.MISMATCH, 2)


def encrypt(row: Row) -> bytes:
    master, identity = _master_and_recipient(row, 2)
    message, hid = row.filled(1), row.options.hid
    c1, c3, c2 = _with_a_nonce(row, 3, lambda r: sm9.encrypt(master, identity, message, r, hid))
    return _from_g1(c1) + c3 + c2


def decrypt(row: Row) -> bytes:
    key, c1 = _finite_g2(row, 0), _finite_g1(row, 2)
    message = sm9.decrypt(key, row.cells[4], c1, row.cells[3], row.filled(1))
    return _present(message, Cause.MISMATCH, 3)


def exchange_start(row: Row) -> bytes:
    master, peer = _master_and_recipient(row, 1)
    r = row.secret(2, N) if 2 in row.cells else _drawn()
    return _from_g1(sm9.exchange_start(master, peer, r, row.options.hid)) + _from_scalar(r)


def exchange_finish(row: Row) -> bytes:
    master, peer = _master_and_recipient(row, 3)
    finished = sm9.exchange_finish(
        master,
        _finite_g2(row, 1),
        row.cells[2],
        peer,
        row.secret(4, N),
        _finite_g1(row, 5),
        initiator=row.options.initiator,
        length=row.width - 2 * WIDTH,
        hid=row.options.hid,
    )
    assert finished is not None
    secret, to_send, to_expect = finished
    return to_send + to_expect + secret


def copy(row: Row) -> bytes:
    return row.cells[0]


def _scalar(row: Row, position: int) -> int:
    return row.integer(position, WIDTH) % N


def read_g1(row: Row, position: int) -> Point:
    return _decoded(G1.decode_point, row.cells[position], G1_WIDTH, position)


def _g2(
    row: Row, position: int, contains: Callable[[TwistPoint], bool] = G2.contains
) -> TwistPoint:
    point = _decoded(G2.decode_point, row.cells[position], G2_WIDTH, position)
    require(point is None or contains(point), Cause.NOT_IN_SUBGROUP, position)
    return point


def _finite_g1(row: Row, position: int) -> Point:
    return _present(read_g1(row, position), Cause.INFINITY, position)


def _finite_g2(row: Row, position: int) -> TwistPoint:
    return _present(_g2(row, position), Cause.INFINITY, position)


def _fp12(row: Row, position: int) -> Fp12:
    try:
        return Fp12.from_bytes(row.sized(position, GT_WIDTH))
    except ValueError:
        raise BadRow(Cause.RANGE, position) from None


def _gt(row: Row, position: int) -> Fp12:
    element = _fp12(row, position)
    require(sm9.is_in_gt(element), Cause.NOT_IN_SUBGROUP, position)
    return element


def _signing_master(row: Row) -> TwistPoint:
    return _present(_g2(row, 0, _is_public_point_in_g2), Cause.INFINITY, 0)


def _master_and_recipient(row: Row, position: int) -> tuple[Point, bytes]:
    master, identity = _finite_g1(row, 0), row.cells[position]
    require(sm9.identity_point(master, identity, row.options.hid), Cause.NO_INVERSE, position)
    return master, identity


def _h_and_s(row: Row, position: int) -> tuple[int, Point]:
    if not row.options.der:
        data = row.sized(position, SIGNATURE_WIDTH, SIGNATURE_WIDTH + 1)
    else:
        try:
            data = sm9.signature_from_der(row.cells[position])
        except ValueError:
            raise BadRow(Cause.ENCODING, position) from None
    s = _decoded(G1.decode_point, data[WIDTH:], G1_WIDTH, position)
    h = int.from_bytes(data[:WIDTH], "big")
    require(0 < h < N, Cause.RANGE, position)
    return h, _present(s, Cause.INFINITY, position)


def _with_a_nonce(row: Row, position: int, use: Callable[[int], _T | None]) -> _T:
    if position in row.cells:
        return _present(use(row.secret(position, N)), Cause.UNUSABLE_NONCE, position)
    while (result := use(_drawn())) is None:
        pass
    return result
