"""The twins of the operations of a Weierstrass curve."""

import os
from collections.abc import Callable, Iterator
from typing import TypeVar

from ..._base.status import Cause
from ...reference import bip340, der, ecdsa, hashes, rfc6979, rfc9380, sm2
from ...reference.curves import Point
from .reader import BadRow, Row, random_below, require

_T = TypeVar("_T")


def _pack(width: int, *integers: int) -> bytes:
    return b"".join(value.to_bytes(width, "big") for value in integers)


def fpmul(row: Row) -> bytes:
    if 1 in row.cells:
        return upmul(row)
    return _encode(row, row.curve.multiply(row.scalar(0), row.curve.generator))


def upmul(row: Row) -> bytes:
    return _encode(row, row.curve.multiply(row.scalar(0), row.point(1)))


def add(row: Row) -> bytes:
    return _encode(row, row.curve.add(row.point(0), row.point(max(row.cells))))


def negate(row: Row) -> bytes:
    return _encode(row, row.curve.negate(row.point(0)))


def is_valid_point(row: Row) -> bytes:
    row.finite_point(0)
    return b""


def encode_points(row: Row) -> bytes:
    compressed = row.width <= 2 * row.p_width
    return row.curve.encode_point(row.finite_point(0), compressed)


def load_public_keys(row: Row) -> bytes:
    return _encode(row, row.finite_point(0))


def generate_keys(row: Row) -> bytes:
    return _pack(row.n_width, random_below(row.key_bound))


def public_keys(row: Row) -> bytes:
    return _encode(row, _public_key(row, row.secret(0, row.key_bound)))


def ecdh(row: Row) -> bytes:
    key = row.secret(0, row.key_bound)
    return _encode(row, row.curve.multiply(key, row.finite_point(1)))[: row.p_width]


def sign(row: Row) -> bytes:
    key = row.secret(0, row.key_bound)
    return _sign(row, key, _hash_message(row, _public_key(row, key) if row.is_sm2 else None))


def sign_digest(row: Row) -> bytes:
    return _sign(row, row.secret(0, row.key_bound), row.digest())


def verify(row: Row) -> bytes:
    signature, key = row.signature(2), row.finite_point(0)
    return _verify(row, key, _hash_message(row, key), *signature)


def verify_digest(row: Row) -> bytes:
    signature, key = row.signature(2), row.finite_point(0)
    return _verify(row, key, row.digest(), *signature)


def convert_signatures(row: Row) -> bytes:
    return _encode_signature(row, *row.signature(0), as_der=not row.options.der)


def hash_to_curve(row: Row) -> bytes:
    return _encode(row, rfc9380.hash_to_curve(row.curve, row.cells[0], row.filled(1)))


def sign_recoverable(row: Row) -> bytes:
    key, digest, low_s = row.secret(0, row.key_bound), row.digest(), row.options.low_s
    r, s, recovery_id = _with_a_nonce(
        row, key, digest, lambda k: ecdsa.sign_recoverable(row.curve, key, digest, k, low_s)
    )
    return _pack(row.n_width, r, s) + bytes([recovery_id])


def recover(row: Row) -> bytes:
    apart = 2 in row.cells
    signature, digest = row.signature(1, trailing=not apart), row.digest(0)
    v = row.integer(2, 8) if apart else row.cells[1][-1]
    require(v < 4 or v >= 27, Cause.RANGE, 2 if apart else 1)
    key = ecdsa.recover(
        row.curve, digest, *signature, v if v < 4 else (v - 27) % (4 if v < 35 else 2)
    )
    require(key, Cause.NO_KEY, 1)
    return _encode(row, key)


def ethereum_addresses(row: Row) -> bytes:
    return hashes.digest("keccak256", _encode(row, row.finite_point(0)))[-20:]


def schnorr_sign(row: Row) -> bytes:
    key = row.secret(0, row.key_bound)
    aux = row.sized(2, 32) if 2 in row.cells else os.urandom(32)
    signature = bip340.sign(row.curve, key, row.cells[1], aux)
    if signature is None:
        raise BadRow(Cause.UNUSABLE_NONCE, 2) if 2 in row.cells else BadRow(Cause.RETRY, 0)
    return _pack(32, *signature)


def schnorr_verify(row: Row) -> bytes:
    (r, s), key = divmod(row.integer(2, 64), 256**32), row.integer(0, 32)
    require(bip340.verify(row.curve, key, row.cells[1], r, s), Cause.MISMATCH, 2)
    return b""


def encrypt(row: Row) -> bytes:
    key = row.finite_point(0)
    c1, c3, c2 = _with_a_nonce(row, 0, b"", lambda k: sm2.encrypt(row.curve, key, row.filled(1), k))
    return _encode(row, c1) + c3 + c2


def decrypt(row: Row) -> bytes:
    key, c1 = row.secret(0, row.key_bound), row.finite_point(2)
    message = sm2.decrypt(row.curve, key, c1, row.cells[3], row.filled(1))
    if message is None:
        raise BadRow(Cause.MISMATCH, 3)
    return message


def exchange_finish(row: Row) -> bytes:
    key, peer_key = row.secret(0, row.key_bound), row.finite_point(1)
    secret, peer_point = row.secret(2, row.curve.n), row.finite_point(3)
    found = sm2.exchange(
        row.curve,
        key,
        peer_key,
        secret,
        peer_point,
        row.cells[4],
        row.cells[5],
        initiator=row.options.initiator,
        length=row.width - 64,
    )
    if found is None:
        raise BadRow(Cause.NO_KEY, 3)
    shared, to_send, to_expect = found
    return to_send + to_expect + shared


def _public_key(row: Row, key: int) -> Point:
    return row.curve.multiply(key, row.curve.generator)


def _hash_message(row: Row, public_key: Point) -> bytes:
    if not row.is_sm2:
        return hashes.digest(row.options.hash, row.cells[1])
    try:
        return sm2.message_digest(row.curve, public_key, row.cells[1], row.cells[3])
    except ValueError:
        # The key is finite by now, so it is the user ID that was refused.
        raise BadRow(Cause.LENGTH, 3) from None


def _nonces(row: Row, key: int, digest: bytes) -> Iterator[int]:
    n = row.curve.n
    if 2 in row.cells:
        return iter([row.secret(2, n)])
    if row.options.deterministic:
        return rfc6979.nonces(n, key, digest, row.options.hash)
    return iter(lambda: random_below(n), None)


def _with_a_nonce(row: Row, key: int, digest: bytes, use: Callable[[int], _T | None]) -> _T:
    """The key and the digest are for RFC 6979."""
    for nonce in _nonces(row, key, digest):
        if (result := use(nonce)) is not None:
            return result
    raise BadRow(Cause.UNUSABLE_NONCE, 2)


def _sign(row: Row, key: int, digest: bytes) -> bytes:
    def sign(nonce: int) -> tuple[int, int] | None:
        if row.is_sm2:
            return sm2.sign_digest(row.curve, key, digest, nonce)
        return ecdsa.sign_digest(row.curve, key, digest, nonce, row.options.low_s)

    r, s = _with_a_nonce(row, key, digest, sign)
    return _encode_signature(row, r, s, as_der=row.options.der)


def _verify(row: Row, key: Point, digest: bytes, r: int, s: int) -> bytes:
    if row.is_sm2:
        valid = sm2.verify_digest(row.curve, key, digest, r, s)
    else:
        valid = ecdsa.verify_digest(row.curve, key, digest, r, s, row.options.low_s)
    require(valid, Cause.MISMATCH, 2)
    return b""


def _encode(row: Row, point: Point) -> bytes:
    return _pack(row.p_width, *(point or (0, 0)))


def _encode_signature(row: Row, r: int, s: int, *, as_der: bool) -> bytes:
    if not as_der:
        return _pack(row.n_width, r, s)
    encoded = der.encode_signature(r, s)
    return encoded.ljust(row.width - 1, b"\0") + bytes([len(encoded)])
