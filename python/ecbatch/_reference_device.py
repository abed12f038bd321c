"""device="reference": the operations of csrc/core/op, row by row, on ecbatch.reference."""

import secrets
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._job import HASHES, Job
from ._status import CAUSE_BITS, Cause
from .reference import P256, SECP256K1, SM2, der, ecdsa, hashes, rfc6979, sm2
from .reference.curves import Point

_CURVES = {curve.name: curve for curve in (SM2, P256, SECP256K1)}
_WIDTH = 32


class _BadRow(Exception):
    def __init__(self, cause: Cause, position: int) -> None:
        self.status = cause | position << CAUSE_BITS


def _require(condition: object, cause: Cause, position: int) -> None:
    if not condition:
        raise _BadRow(cause, position)


def _pack(*integers: int) -> bytes:
    return b"".join(value.to_bytes(_WIDTH, "big") for value in integers)


class _Row:
    """A public method for each operation, and readers that take an operand's position."""

    def __init__(self, job: Job, cells: dict[int, bytes]) -> None:
        self._job = job
        self._options = job.options
        self._cells = cells
        self._curve = _CURVES.get(job.suite, P256)
        self._is_sm2 = self._curve is SM2
        self._key_bound = self._curve.n - self._is_sm2

    def hash(self) -> bytes:
        return hashes.digest(self._options.hash, self._cells[0])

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
        return self._curve.encode_point(self._finite_point(0), self._job.width == _WIDTH + 1)

    def generate_keys(self) -> bytes:
        return _pack(1 + secrets.randbelow(self._key_bound - 1))

    def public_keys(self) -> bytes:
        return self._encode(self._public_key(self._secret(0, self._key_bound)))

    def ecdh(self) -> bytes:
        key = self._secret(0, self._key_bound)
        return self._encode(self._curve.multiply(key, self._finite_point(1)))[:_WIDTH]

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

    def _public_key(self, key: int) -> Point:
        return self._curve.multiply(key, self._curve.generator)

    def _hash_message(self, public_key: Point) -> bytes:
        if not self._is_sm2:
            return hashes.digest(self._options.hash, self._cells[1])
        try:
            return sm2.message_digest(self._curve, public_key, self._cells[1], self._cells[3])
        except ValueError:
            # The key is finite by now, so it is the user ID that was refused.
            raise _BadRow(Cause.LENGTH, 3) from None

    def _nonces(self, key: int, digest: bytes) -> Iterator[int]:
        n = self._curve.n
        if 2 in self._cells:
            return iter([self._secret(2, n)])
        if self._options.deterministic:
            return rfc6979.nonces(n, key, digest, self._options.hash)
        return iter(lambda: 1 + secrets.randbelow(n - 1), None)

    def _sign(self, key: int, digest: bytes) -> bytes:
        for nonce in self._nonces(key, digest):
            if self._is_sm2:
                signature = sm2.sign_digest(self._curve, key, digest, nonce)
            else:
                signature = ecdsa.sign_digest(self._curve, key, digest, nonce, self._options.low_s)
            if signature is not None:
                return self._encode_signature(*signature, as_der=self._options.der)
        raise _BadRow(Cause.UNUSABLE_NONCE, 2)

    def _verify(self, key: Point, digest: bytes, r: int, s: int) -> bytes:
        if self._is_sm2:
            valid = sm2.verify_digest(self._curve, key, digest, r, s)
        else:
            valid = ecdsa.verify_digest(self._curve, key, digest, r, s, self._options.low_s)
        _require(valid, Cause.MISMATCH, 2)
        return b""

    def _sized(self, position: int, *lengths: int) -> bytes:
        _require(len(self._cells[position]) in lengths, Cause.LENGTH, position)
        return self._cells[position]

    def _digest(self) -> bytes:
        return self._sized(1, HASHES[self._options.hash])

    def _scalar(self, position: int) -> int:
        return int.from_bytes(self._sized(position, _WIDTH), "big") % self._curve.n

    def _secret(self, position: int, bound: int) -> int:
        value = int.from_bytes(self._sized(position, _WIDTH), "big")
        _require(0 < value < bound, Cause.RANGE, position)
        return value

    def _point(self, position: int) -> Point:
        data = self._sized(position, 2 * _WIDTH, 2 * _WIDTH + 1, _WIDTH + 1)
        if not any(data):
            return None
        prefixes = {2 * _WIDTH + 1: b"\x04", _WIDTH + 1: b"\x02\x03"}.get(len(data), data[:1])
        _require(data[0] in prefixes, Cause.ENCODING, position)
        try:
            return self._curve.decode_point(data)
        except ValueError:
            raise _BadRow(Cause.NOT_ON_CURVE, position) from None

    def _finite_point(self, position: int) -> Point:
        point = self._point(position)
        _require(point is not None, Cause.INFINITY, position)
        return point

    def _signature(self, position: int) -> tuple[int, int]:
        if self._options.der:
            try:
                r, s = der.decode_signature(self._cells[position])
            except ValueError:
                raise _BadRow(Cause.ENCODING, position) from None
            _require(max(r, s).bit_length() <= 8 * _WIDTH, Cause.ENCODING, position)
        else:
            r, s = divmod(int.from_bytes(self._sized(position, 2 * _WIDTH), "big"), 256**_WIDTH)
        _require(0 < r < self._curve.n and 0 < s < self._curve.n, Cause.RANGE, position)
        return r, s

    def _encode(self, point: Point) -> bytes:
        return _pack(*(point or (0, 0)))

    def _encode_signature(self, r: int, s: int, *, as_der: bool) -> bytes:
        if not as_der:
            return _pack(r, s)
        encoded = der.encode_signature(r, s)
        return encoded.ljust(self._job.width - 1, b"\0") + bytes([len(encoded)])


def run(
    job: Job,
    result: NDArray[Any],
    status: NDArray[np.uint8],
    progress: Callable[[int], object] | None,
) -> None:
    columns = {
        position: _native.to_bytes(column.on_host().as_bytes().storage)
        for position, column in enumerate(job.operands)
        if column is not None
    }
    for row in range(job.rows):
        value = b"\xff" * job.width
        if status[row] == 0:
            cells = {position: values[row % len(values)] for position, values in columns.items()}
            try:
                value = getattr(_Row(job, cells), job.operation)()
            except _BadRow as bad:
                status[row] = bad.status
        if job.limbs:
            result[row] = np.frombuffer(value, ">u4").reshape(-1, _WIDTH // 4)[:, ::-1].ravel()
        else:
            result[row] = np.frombuffer(value, np.uint8)
        if progress is not None:
            progress(row + 1)
