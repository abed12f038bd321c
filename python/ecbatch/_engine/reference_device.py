"""device="reference": the operations of csrc/core/op, row by row, on ecbatch.reference."""

import secrets
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._base.status import Cause
from .._data.conversions import to_limbs
from .._ops.job import Job
from .._ops.reference.cfrg import EdwardsRow, MontgomeryRow
from .._ops.reference.reader import BadRow, Reader, require
from .._rows import put_rows
from ..reference import bip340, der, ecdsa, hashes, rfc6979, rfc7748, rfc9380, sm2
from ..reference._integers import square_root
from ..reference.curves import Point

_T = TypeVar("_T")


def _pack(width: int, *integers: int) -> bytes:
    return b"".join(value.to_bytes(width, "big") for value in integers)


class _Row(Reader):
    """A public method for each operation. It gives the result, and then the rewritten operand."""

    def hash(self) -> bytes:
        return hashes.digest(self._options.hash, self._cells[0])

    def field_add(self) -> bytes:
        return self._reduced(self._element(0) + self._element(1))

    def field_sub(self) -> bytes:
        return self._reduced(self._element(0) - self._element(1))

    def field_neg(self) -> bytes:
        return self._reduced(-self._element(0))

    def field_mul(self) -> bytes:
        return self._reduced(self._element(0) * self._element(1))

    def field_sqr(self) -> bytes:
        return self._reduced(self._element(0) ** 2)

    def field_pow(self) -> bytes:
        return self._reduced(pow(self._element(0), self._element(1), self._p))

    def field_inv(self) -> bytes:
        require(self._element(0), Cause.NO_INVERSE, 0)
        return self._reduced(pow(self._element(0), -1, self._p))

    def field_sqrt(self) -> bytes:
        root = square_root(self._element(0), self._p)
        if root is None:
            raise BadRow(Cause.NO_ROOT, 0)
        return self._reduced(-root if root % 2 else root)

    def fpmul(self) -> bytes:
        if 1 in self._cells:
            return self.upmul()
        return self._encode(self._curve.multiply(self._scalar(0), self._curve.generator))

    def upmul(self) -> bytes:
        return self._encode(self._curve.multiply(self._scalar(0), self._point(1)))

    def add(self) -> bytes:
        return self._encode(self._curve.add(self._point(0), self._point(max(self._cells))))

    def negate(self) -> bytes:
        return self._encode(self._curve.negate(self._point(0)))

    def is_valid_point(self) -> bytes:
        self._finite_point(0)
        return b""

    def encode_points(self) -> bytes:
        compressed = self._job.width <= 2 * self._p_width
        return self._curve.encode_point(self._finite_point(0), compressed)

    def generate_keys(self) -> bytes:
        return _pack(self._n_width, 1 + secrets.randbelow(self._key_bound - 1))

    def public_keys(self) -> bytes:
        return self._encode(self._public_key(self._secret(0, self._key_bound)))

    def ecdh(self) -> bytes:
        key = self._secret(0, self._key_bound)
        return self._encode(self._curve.multiply(key, self._finite_point(1)))[: self._p_width]

    def sign(self) -> bytes:
        key = self._secret(0, self._key_bound)
        return self._sign(key, self._hash_message(self._public_key(key) if self._is_sm2 else None))

    def sign_digest(self) -> bytes:
        return self._sign(self._secret(0, self._key_bound), self._digest())

    def verify(self) -> bytes:
        signature, key = self._signature(2), self._finite_point(0)
        return self._verify(key, self._hash_message(key), *signature)

    def verify_digest(self) -> bytes:
        signature, key = self._signature(2), self._finite_point(0)
        return self._verify(key, self._digest(), *signature)

    def convert_signatures(self) -> bytes:
        return self._encode_signature(*self._signature(0), as_der=not self._options.der)

    def hash_to_curve(self) -> bytes:
        return self._encode(rfc9380.hash_to_curve(self._curve, self._cells[0], self._filled(1)))

    def sign_recoverable(self) -> bytes:
        key, digest, low_s = self._secret(0, self._key_bound), self._digest(), self._options.low_s
        r, s, recovery_id = self._with_a_nonce(
            key, digest, lambda k: ecdsa.sign_recoverable(self._curve, key, digest, k, low_s)
        )
        return _pack(self._n_width, r, s) + bytes([recovery_id])

    def recover(self) -> bytes:
        apart = 2 in self._cells
        signature, digest = self._signature(1, trailing=not apart), self._digest(0)
        v = self._integer(2, 8) if apart else self._cells[1][-1]
        require(v in (0, 1, 2, 3, 27, 28) or v >= 35, Cause.RANGE, 2 if apart else 1)
        key = ecdsa.recover(self._curve, digest, *signature, v if v < 4 else (v - 27) % 2)
        require(key, Cause.NO_KEY, 1)
        return self._encode(key)

    def ethereum_addresses(self) -> bytes:
        return hashes.digest("keccak256", self._encode(self._finite_point(0)))[-20:]

    def schnorr_sign(self) -> bytes:
        key = self._secret(0, self._key_bound)
        aux = self._sized(2, 32) if 2 in self._cells else secrets.token_bytes(32)
        signature = bip340.sign(self._curve, key, self._cells[1], aux)
        if signature is None:
            raise BadRow(Cause.UNUSABLE_NONCE, 2) if 2 in self._cells else BadRow(Cause.RETRY, 0)
        return _pack(32, *signature)

    def schnorr_verify(self) -> bytes:
        (r, s), key = divmod(self._integer(2, 64), 256**32), self._integer(0, 32)
        require(bip340.verify(self._curve, key, self._cells[1], r, s), Cause.MISMATCH, 2)
        return b""

    def encrypt(self) -> bytes:
        key = self._finite_point(0)
        c1, c3, c2 = self._with_a_nonce(
            0, b"", lambda k: sm2.encrypt(self._curve, key, self._filled(1), k)
        )
        return self._encode(c1) + c3 + c2

    def decrypt(self) -> bytes:
        key, c1 = self._secret(0, self._key_bound), self._finite_point(2)
        message = sm2.decrypt(self._curve, key, c1, self._cells[3], self._filled(1))
        if message is None:
            raise BadRow(Cause.MISMATCH, 3)
        return message

    def _reduced(self, value: int) -> bytes:
        return _pack(self._p_width, value % self._p)

    def _public_key(self, key: int) -> Point:
        return self._curve.multiply(key, self._curve.generator)

    def _hash_message(self, public_key: Point) -> bytes:
        if not self._is_sm2:
            return hashes.digest(self._options.hash, self._cells[1])
        try:
            return sm2.message_digest(self._curve, public_key, self._cells[1], self._cells[3])
        except ValueError:
            # The key is finite by now, so it is the user ID that was refused.
            raise BadRow(Cause.LENGTH, 3) from None

    def _nonces(self, key: int, digest: bytes) -> Iterator[int]:
        n = self._curve.n
        if 2 in self._cells:
            return iter([self._secret(2, n)])
        if self._options.deterministic:
            return rfc6979.nonces(n, key, digest, self._options.hash)
        return iter(lambda: 1 + secrets.randbelow(n - 1), None)

    def _with_a_nonce(self, key: int, digest: bytes, use: Callable[[int], _T | None]) -> _T:
        """The key and the digest are for RFC 6979."""
        for nonce in self._nonces(key, digest):
            if (result := use(nonce)) is not None:
                return result
        raise BadRow(Cause.UNUSABLE_NONCE, 2)

    def _sign(self, key: int, digest: bytes) -> bytes:
        def sign(nonce: int) -> tuple[int, int] | None:
            if self._is_sm2:
                return sm2.sign_digest(self._curve, key, digest, nonce)
            return ecdsa.sign_digest(self._curve, key, digest, nonce, self._options.low_s)

        r, s = self._with_a_nonce(key, digest, sign)
        return self._encode_signature(r, s, as_der=self._options.der)

    def _verify(self, key: Point, digest: bytes, r: int, s: int) -> bytes:
        if self._is_sm2:
            valid = sm2.verify_digest(self._curve, key, digest, r, s)
        else:
            valid = ecdsa.verify_digest(self._curve, key, digest, r, s, self._options.low_s)
        require(valid, Cause.MISMATCH, 2)
        return b""

    def _encode(self, point: Point) -> bytes:
        return _pack(self._p_width, *(point or (0, 0)))

    def _encode_signature(self, r: int, s: int, *, as_der: bool) -> bytes:
        if not as_der:
            return _pack(self._n_width, r, s)
        encoded = der.encode_signature(r, s)
        return encoded.ljust(self._job.width - 1, b"\0") + bytes([len(encoded)])


def _row_type(job: Job) -> type[Reader]:
    if job.domain.is_sm9:
        from .._ops.reference.sm9 import Sm9Row  # The other suites need not wait for the pairing.

        return Sm9Row
    if job.domain.cfrg is None:
        return _Row
    return MontgomeryRow if isinstance(job.domain.cfrg, rfc7748.Curve) else EdwardsRow


def run(
    job: Job,
    result: NDArray[Any],
    status: NDArray[np.uint8],
    progress: Callable[[int], object] | None,
) -> None:
    columns = {
        position: column.on_host().as_bytes()
        for position, column in enumerate(job.operands)
        if column is not None
    }
    values = {position: _native.to_bytes(column.storage) for position, column in columns.items()}
    causes = {at: column.causes for at, column in columns.items() if column.causes is not None}
    for row in range(job.rows):
        value = b""
        if status[row] == 0:
            cells = {position: rows[row % len(rows)] for position, rows in values.items()}
            too_large = {position for position, rows in causes.items() if rows[row % len(rows)]}
            try:
                value = getattr(_row_type(job)(job, cells, too_large), job.operation)()
            except BadRow as bad:
                status[row] = bad.status
        value, rewritten = value[: job.width], value[job.width :]
        if rewritten:
            put_rows(job.rewritten, np.array([row]), np.frombuffer(rewritten, np.uint8))
        if status[row]:
            result[row] = np.iinfo(result.dtype).max
        elif job.limbs_of:
            result[row] = to_limbs(value, job.limbs_of)[0]
        else:
            result[row] = np.frombuffer(value, np.uint8)
        if progress is not None:
            progress(row + 1)
