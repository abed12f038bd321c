"""device="reference" on the curves of RFC 7748 and RFC 8032: one row of each operation."""

import secrets

from ..._base.status import Cause
from ...reference import rfc7748, rfc8032
from .reader import BadRow, Reader, require

_IDENTITY = 0, 1


class _CfrgRow(Reader):
    def _private_key(self, width: int) -> bytes:
        key = self._sized(0, width)
        require(key != b"\xff" * width, Cause.FILLER, 0)
        return key


class MontgomeryRow(_CfrgRow):
    """A public method for each operation."""

    def generate_keys(self) -> bytes:
        return secrets.token_bytes(self._p_width)

    def public_keys(self) -> bytes:
        return rfc7748.public_key(self._montgomery, self._private_key(self._p_width))

    def ecdh(self) -> bytes:
        key, u = self._private_key(self._p_width), self._sized(1, self._p_width)
        secret = rfc7748.ecdh(self._montgomery, key, u)
        require(any(secret), Cause.SMALL_ORDER, 1)
        return secret

    @property
    def _montgomery(self) -> rfc7748.Curve:
        assert isinstance(self._job.domain.cfrg, rfc7748.Curve)
        return self._job.domain.cfrg


class EdwardsRow(_CfrgRow):
    """A public method for each operation."""

    def generate_keys(self) -> bytes:
        return secrets.token_bytes(self._edwards._width)

    def public_keys(self) -> bytes:
        return rfc8032.public_key(self._edwards, self._private_key(self._edwards._width))

    def sign(self) -> bytes:
        context, prehash = self._cells.get(2, b""), self._options.prehash
        key, message = self._private_key(self._edwards._width), self._cells[1]
        return rfc8032.sign(self._edwards, key, message, context=context, prehash=prehash)

    def verify(self) -> bytes:
        self._check_signature(2)
        require(not self._edwards._has_small_order(self._decoded(0)), Cause.SMALL_ORDER, 0)
        context, prehash = self._cells.get(3, b""), self._options.prehash
        operands = self._cells[0], self._cells[1], self._cells[2]
        valid = rfc8032.verify(self._edwards, *operands, context=context, prehash=prehash)
        require(valid, Cause.MISMATCH, 2)
        return b""

    def fpmul(self) -> bytes:
        curve, scalar = self._edwards, int.from_bytes(self._whole(0), "little")
        return curve.encode_point(curve.multiply(scalar, curve.generator))

    def upmul(self) -> bytes:
        curve, scalar = self._edwards, int.from_bytes(self._whole(0), "little")
        point = self._decoded(1)
        require(curve.multiply(curve.n, point) == _IDENTITY, Cause.NOT_IN_SUBGROUP, 1)
        return curve.encode_point(curve.multiply(scalar, point))

    @property
    def _edwards(self) -> rfc8032.Curve:
        assert isinstance(self._job.domain.cfrg, rfc8032.Curve)
        return self._job.domain.cfrg

    def _whole(self, position: int) -> bytes:
        return self._sized(position, self._edwards._width)

    def _decoded(self, position: int) -> tuple[int, int]:
        data = self._whole(position)
        require(self._edwards._sign_and_y(data)[1] < self._p, Cause.RANGE, position)
        try:
            return self._edwards.decode_point(data)
        except ValueError:
            raise BadRow(Cause.NOT_ON_CURVE, position) from None

    def _check_signature(self, position: int) -> None:
        """Only R's y is looked at. An R that is no point fails as a mismatch, after the key."""
        curve, width = self._edwards, self._edwards._width
        data = self._sized(position, 2 * width)
        (_, y), s = curve._sign_and_y(data[:width]), int.from_bytes(data[width:], "little")
        require(s < curve.n and y < curve.p, Cause.RANGE, position)
        try:
            point = curve.decode_point(y.to_bytes(width, "little"))
        except ValueError:
            return
        require(not curve._has_small_order(point), Cause.SMALL_ORDER, position)
