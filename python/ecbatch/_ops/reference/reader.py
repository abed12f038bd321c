"""Reading one row's operands for device="reference", with the causes that native code gives."""

import os

from ..._base.domain import Domain
from ..._base.status import CAUSE_BITS, Cause
from ..._data.kinds import width_of
from ...reference import SM2, der
from ...reference.curves import Curve, Point
from ..options import HASHES, Options


def random_below(bound: int) -> int:
    """In [1, bound), with a bias under 2^-128."""
    return 1 + int.from_bytes(os.urandom(width_of(bound) + 16), "big") % (bound - 1)


class BadRow(Exception):
    def __init__(self, cause: Cause, position: int) -> None:
        self.status = cause | position << CAUSE_BITS


def require(condition: object, cause: Cause, position: int) -> None:
    if not condition:
        raise BadRow(cause, position)


class Row:
    """One row of a job. Each method takes an operand's position, and raises BadRow."""

    def __init__(
        self,
        domain: Domain,
        options: Options,
        width: int,
        cells: dict[int, bytes],
        too_large: set[int],
    ) -> None:
        """`width` is the result's. `too_large` has the operands whose limbs exceed their bytes."""
        self.domain, self.options, self.width = domain, options, width
        self.cells = cells
        self._too_large = too_large
        self.p, self.p_width = domain.p, width_of(domain.p)
        self.so_far = b""  # of a sum: the partial sum of the row's group
        self.is_sm2 = domain.curve is SM2

    @property
    def curve(self) -> Curve:
        assert self.domain.curve is not None
        return self.domain.curve

    @property
    def n_width(self) -> int:
        return self.p_width if self.domain.is_sm9 else width_of(self.curve.n)

    @property
    def key_bound(self) -> int:
        return self.curve.n - self.is_sm2

    def sized(self, position: int, *lengths: int) -> bytes:
        require(len(self.cells[position]) in lengths, Cause.LENGTH, position)
        return self.cells[position]

    def filled(self, position: int) -> bytes:
        require(self.cells[position], Cause.EMPTY, position)
        return self.cells[position]

    def integer(self, position: int, width: int) -> int:
        require(position not in self._too_large, Cause.RANGE, position)
        return int.from_bytes(self.sized(position, width), "big")

    def element(self, position: int) -> int:
        value = self.integer(position, self.p_width)
        require(value < self.p, Cause.RANGE, position)
        return value

    def digest(self, position: int = 1) -> bytes:
        return self.sized(position, HASHES[self.options.hash])

    def scalar(self, position: int) -> int:
        return self.integer(position, self.n_width) % self.curve.n

    def secret(self, position: int, bound: int) -> int:
        value = self.integer(position, self.n_width)
        require(0 < value < bound, Cause.RANGE, position)
        return value

    def octet_key(self, width: int) -> bytes:
        """A private key of RFC 7748 or RFC 8032, which is the first operand."""
        key = self.sized(0, width)
        require(key != b"\xff" * width, Cause.FILLER, 0)
        return key

    def point(self, position: int) -> Point:
        width = self.p_width
        data = self.sized(position, 2 * width, 2 * width + 1, width + 1)
        require(position not in self._too_large, Cause.NOT_ON_CURVE, position)
        if not any(data):
            return None
        prefixes = b"\x04" if len(data) > 2 * width else b"\x02\x03"
        require(len(data) == 2 * width or data[0] in prefixes, Cause.ENCODING, position)
        try:
            return self.curve.decode_point(data)
        except ValueError:
            raise BadRow(Cause.NOT_ON_CURVE, position) from None

    def finite_point(self, position: int) -> Point:
        point = self.point(position)
        require(point is not None, Cause.INFINITY, position)
        return point

    def signature(self, position: int, trailing: int = 0) -> tuple[int, int]:
        """`trailing` is the number of bytes that follow r||s."""
        width = self.n_width
        if self.options.der:
            try:
                r, s = der.decode_signature(self.cells[position])
            except ValueError:
                raise BadRow(Cause.ENCODING, position) from None
            require(max(r, s).bit_length() <= 8 * width, Cause.ENCODING, position)
        else:
            r, s = divmod(self.integer(position, 2 * width + trailing) >> 8 * trailing, 256**width)
        require(0 < r < self.curve.n and 0 < s < self.curve.n, Cause.RANGE, position)
        return r, s
