"""Reading one row's operands for device="reference", with the causes that native code gives."""

from ..._base.status import CAUSE_BITS, Cause
from ..._data.kinds import width_of
from ...reference import SM2, der
from ...reference.curves import Curve, Point
from ..job import HASHES, Job


class BadRow(Exception):
    def __init__(self, cause: Cause, position: int) -> None:
        self.status = cause | position << CAUSE_BITS


def require(condition: object, cause: Cause, position: int) -> None:
    if not condition:
        raise BadRow(cause, position)


class Reader:
    """Each method takes an operand's position, and raises BadRow."""

    def __init__(self, job: Job, cells: dict[int, bytes], too_large: set[int]) -> None:
        """`too_large` has the operands whose limbs did not fit their bytes."""
        self._job = job
        self._options = job.options
        self._cells = cells
        self._too_large = too_large
        self._p, self._p_width = job.domain.p, width_of(job.domain.p)
        self._is_sm2 = job.domain.curve is SM2

    @property
    def _curve(self) -> Curve:
        assert self._job.domain.curve is not None
        return self._job.domain.curve

    @property
    def _n_width(self) -> int:
        return width_of(self._curve.n)

    @property
    def _key_bound(self) -> int:
        return self._curve.n - self._is_sm2

    def _sized(self, position: int, *lengths: int) -> bytes:
        require(len(self._cells[position]) in lengths, Cause.LENGTH, position)
        return self._cells[position]

    def _filled(self, position: int) -> bytes:
        require(self._cells[position], Cause.EMPTY, position)
        return self._cells[position]

    def _integer(self, position: int, width: int) -> int:
        require(position not in self._too_large, Cause.RANGE, position)
        return int.from_bytes(self._sized(position, width), "big")

    def _element(self, position: int) -> int:
        value = self._integer(position, self._p_width)
        require(value < self._p, Cause.RANGE, position)
        return value

    def _digest(self, position: int = 1) -> bytes:
        return self._sized(position, HASHES[self._options.hash])

    def _scalar(self, position: int) -> int:
        return self._integer(position, self._n_width) % self._curve.n

    def _secret(self, position: int, bound: int) -> int:
        value = self._integer(position, self._n_width)
        require(0 < value < bound, Cause.RANGE, position)
        return value

    def _point(self, position: int) -> Point:
        width = self._p_width
        data = self._sized(position, 2 * width, 2 * width + 1, width + 1)
        require(position not in self._too_large, Cause.NOT_ON_CURVE, position)
        if not any(data):
            return None
        prefixes = b"\x04" if len(data) > 2 * width else b"\x02\x03"
        require(len(data) == 2 * width or data[0] in prefixes, Cause.ENCODING, position)
        try:
            return self._curve.decode_point(data)
        except ValueError:
            raise BadRow(Cause.NOT_ON_CURVE, position) from None

    def _finite_point(self, position: int) -> Point:
        point = self._point(position)
        require(point is not None, Cause.INFINITY, position)
        return point

    def _signature(self, position: int, trailing: int = 0) -> tuple[int, int]:
        """`trailing` is the number of bytes that follow r||s."""
        width = self._n_width
        if self._options.der:
            try:
                r, s = der.decode_signature(self._cells[position])
            except ValueError:
                raise BadRow(Cause.ENCODING, position) from None
            require(max(r, s).bit_length() <= 8 * width, Cause.ENCODING, position)
        else:
            r, s = divmod(self._integer(position, 2 * width + trailing) >> 8 * trailing, 256**width)
        require(0 < r < self._curve.n and 0 < s < self._curve.n, Cause.RANGE, position)
        return r, s
