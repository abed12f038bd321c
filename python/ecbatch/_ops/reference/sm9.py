"""device="reference" on SM9: one row of each operation."""

import secrets
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

from ..._base.status import Cause
from ..._curves.sm9_operands import G1_WIDTH, G2_WIDTH, GT_WIDTH, SIGNATURE_WIDTH, WIDTH
from ...reference import sm9
from ...reference.curves import Point
from ...reference.sm9 import G1, G2, Fp12, N, TwistPoint
from .reader import BadRow, Reader, require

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
    return 1 + secrets.randbelow(N - 1)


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


class Sm9Row(Reader):
    """A public method for each operation. It gives the result, and then the rewritten operand."""

    def g1_fpmul(self) -> bytes:
        base = self._g1(1) if 1 in self._cells else G1.generator
        return _from_g1(G1.multiply(self._scalar(0), base))

    def g2_fpmul(self) -> bytes:
        base = self._g2(1) if 1 in self._cells else G2.generator
        return _from_g2(G2.multiply(self._scalar(0), base))

    g1_upmul, g2_upmul = g1_fpmul, g2_fpmul

    def g1_add(self) -> bytes:
        return _from_g1(G1.add(self._g1(0), self._g1(1)))

    def g2_add(self) -> bytes:
        return _from_g2(G2.add(self._g2(0), self._g2(1)))

    def g1_is_valid_point(self) -> bytes:
        self._finite_g1(0)
        return b""

    def g2_is_valid_point(self) -> bytes:
        self._finite_g2(0)
        return b""

    def gt_mul(self) -> bytes:
        return (self._gt(0) * self._gt(1)).to_bytes()

    def gt_pow(self) -> bytes:
        return (self._gt(0) ** self._scalar(1)).to_bytes()

    def pairing(self) -> bytes:
        return sm9.pairing(self._g1(0), self._g2(1)).to_bytes()

    def generate_keys(self) -> bytes:
        return _from_scalar(_drawn())

    def sign_master_public(self) -> bytes:
        return _from_g2(sm9.sign_master_public(self._secret(0, N)))

    def encrypt_master_public(self) -> bytes:
        return _from_g1(sm9.encrypt_master_public(self._secret(0, N)))

    def sign_keys(self) -> bytes:
        key = sm9.sign_key(self._secret(0, N), self._cells[1], self._options.hid)
        return _from_g1(_present(key, Cause.NO_INVERSE, 1))

    def encrypt_keys(self) -> bytes:
        key = sm9.encrypt_key(self._secret(0, N), self._cells[1], self._options.hid)
        return _from_g2(_present(key, Cause.NO_INVERSE, 1))

    def sign(self) -> bytes:
        master, key = self._signing_master(), self._finite_g1(2)
        h, s = self._with_a_nonce(3, lambda r: sm9.sign(master, key, self._cells[1], r))
        signature = _from_scalar(h) + _from_g1(s)
        if not self._options.der:
            return signature
        encoded = sm9.signature_to_der(signature)
        return encoded + bytes([len(encoded)])

    def verify(self) -> bytes:
        master, (h, s) = self._signing_master(), self._h_and_s(2)
        valid = sm9.verify(master, self._cells[3], self._cells[1], h, s, self._options.hid)
        require(valid, Cause.MISMATCH, 2)
        return b""

    def encapsulate(self) -> bytes:
        master, identity = self._master_and_recipient(1)
        length, hid = self._job.width - G1_WIDTH, self._options.hid
        key, c = self._with_a_nonce(2, lambda r: sm9.encapsulate(master, identity, r, length, hid))
        return _from_g1(c) + key

    def decapsulate(self) -> bytes:
        key, c = self._finite_g2(0), self._finite_g1(2)
        return _present(sm9.decapsulate(key, self._cells[1], c, self._job.width), Cause.MISMATCH, 2)

    def encrypt(self) -> bytes:
        master, identity = self._master_and_recipient(2)
        message, hid = self._filled(1), self._options.hid
        c1, c3, c2 = self._with_a_nonce(3, lambda r: sm9.encrypt(master, identity, message, r, hid))
        return _from_g1(c1) + c3 + c2

    def decrypt(self) -> bytes:
        key, c1 = self._finite_g2(0), self._finite_g1(2)
        message = sm9.decrypt(key, self._cells[4], c1, self._cells[3], self._filled(1))
        return _present(message, Cause.MISMATCH, 3)

    def exchange_start(self) -> bytes:
        master, peer = self._master_and_recipient(1)
        r = self._secret(2, N) if 2 in self._cells else _drawn()
        return _from_g1(sm9.exchange_start(master, peer, r, self._options.hid)) + _from_scalar(r)

    def exchange_finish(self) -> bytes:
        master, peer = self._master_and_recipient(3)
        finished = sm9.exchange_finish(
            master,
            self._finite_g2(1),
            self._cells[2],
            peer,
            self._secret(4, N),
            self._finite_g1(5),
            initiator=self._options.initiator,
            length=self._job.width - 2 * WIDTH,
            hid=self._options.hid,
        )
        assert finished is not None
        secret, to_send, to_expect = finished
        return to_send + to_expect + secret

    def copy(self) -> bytes:
        return self._cells[0]

    @property
    def _n_width(self) -> int:
        return WIDTH

    def _scalar(self, position: int) -> int:
        return self._integer(position, WIDTH) % N

    def _g1(self, position: int) -> Point:
        return _decoded(G1.decode_point, self._cells[position], G1_WIDTH, position)

    def _g2(
        self, position: int, contains: Callable[[TwistPoint], bool] = G2.contains
    ) -> TwistPoint:
        point = _decoded(G2.decode_point, self._cells[position], G2_WIDTH, position)
        require(point is None or contains(point), Cause.NOT_IN_SUBGROUP, position)
        return point

    def _finite_g1(self, position: int) -> Point:
        return _present(self._g1(position), Cause.INFINITY, position)

    def _finite_g2(self, position: int) -> TwistPoint:
        return _present(self._g2(position), Cause.INFINITY, position)

    def _fp12(self, position: int) -> Fp12:
        try:
            return Fp12.from_bytes(self._sized(position, GT_WIDTH))
        except ValueError:
            raise BadRow(Cause.RANGE, position) from None

    def _gt(self, position: int) -> Fp12:
        element = self._fp12(position)
        require(sm9.is_in_gt(element), Cause.NOT_IN_SUBGROUP, position)
        return element

    def _signing_master(self) -> TwistPoint:
        return _present(self._g2(0, _is_public_point_in_g2), Cause.INFINITY, 0)

    def _master_and_recipient(self, position: int) -> tuple[Point, bytes]:
        master, identity = self._finite_g1(0), self._cells[position]
        require(sm9.identity_point(master, identity, self._options.hid), Cause.NO_INVERSE, position)
        return master, identity

    def _h_and_s(self, position: int) -> tuple[int, Point]:
        if not self._options.der:
            data = self._sized(position, SIGNATURE_WIDTH, SIGNATURE_WIDTH + 1)
        else:
            try:
                data = sm9.signature_from_der(self._cells[position])
            except ValueError:
                raise BadRow(Cause.ENCODING, position) from None
        s = _decoded(G1.decode_point, data[WIDTH:], G1_WIDTH, position)
        h = int.from_bytes(data[:WIDTH], "big")
        require(0 < h < N, Cause.RANGE, position)
        return h, _present(s, Cause.INFINITY, position)

    def _with_a_nonce(self, position: int, use: Callable[[int], _T | None]) -> _T:
        if position in self._cells:
            return _present(use(self._secret(position, N)), Cause.UNUSABLE_NONCE, position)
        while (result := use(_drawn())) is None:
            pass
        return result
