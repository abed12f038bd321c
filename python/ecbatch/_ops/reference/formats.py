"""The twins of the operations on transactions and wallets."""

from ..._base.status import Cause
from ...reference import bitcoin, ecdsa, hashes
from ...reference.curves import Point
from .reader import Row, require

_ADDRESS_BYTES = 96
_MOST_OUTPUTS = 32767


def ethereum_signers(row: Row) -> bytes:
    (r, s), v = row.signature(1, trailing=1), row.cells[1][-1]
    require(v in (0, 1, 27, 28) or v >= 35, Cause.RANGE, 1)
    require(2 * s < row.curve.n or not row.options.low_s, Cause.HIGH_S, 1)
    key = ecdsa.recover(row.curve, row.cells[0], r, s, v if v < 2 else (v - 27) % 2)
    require(key, Cause.NO_KEY, 1)
    return hashes.digest("keccak256", _encoded(row, key))[-20:]


def derive_children(row: Row) -> bytes:
    parent, index = row.cells[0], row.integer(1, 8)
    require(index < 2**31, Cause.RANGE, 1)
    point, _ = bitcoin.child(row.curve.decode_point(parent[:64]), parent[64:], index)
    require(point, Cause.NO_KEY, 1)
    return _encoded(row, point)


def taproot_keys(row: Row) -> bytes:
    internal = row.curve.lift_x(row.integer(0, 32), odd=False)
    require(internal, Cause.NOT_ON_CURVE, 0)
    point = bitcoin.taproot_key(internal, row.sized(1, 0, 32) if 1 in row.cells else b"")
    require(point, Cause.NO_KEY, 0)
    return _encoded(row, point)[:32]


def silent_addresses(row: Row) -> bytes:
    key, spend_key, label = row.secret(0, row.key_bound), row.finite_point(1), row.integer(2, 8)
    tweak = bitcoin.label_tweak(key, label) if label < 2**32 else 0
    point = bitcoin.tweaked(spend_key, tweak)
    require(point, Cause.NO_KEY, 1)
    return _encoded(row, point) + tweak.to_bytes(32, "big")


def scan_silent_payments(row: Row) -> bytes:
    key, point, joined = row.secret(0, row.key_bound), row.finite_point(1), row.cells[2]
    require(len(joined) % 32 == 0 and len(joined) <= 32 * _MOST_OUTPUTS, Cause.LENGTH, 2)
    tweak, tweaks = bitcoin.shared_tweak(key, point, row.integer(4, 8)), {}
    for address in _cut(row.cells[3], _ADDRESS_BYTES):
        if tweak and (paid := bitcoin.tweaked(row.curve.decode_point(address[:64]), tweak)):
            total = (tweak + int.from_bytes(address[64:], "big")) % row.curve.n
            tweaks[_encoded(row, paid)[:32]] = total.to_bytes(32, "big")
    found = [output + tweaks[output] for output in _cut(joined, 32) if output in tweaks]
    require(found, Cause.MISMATCH, 2)
    return found[0][: row.width]


def _cut(joined: bytes, width: int) -> list[bytes]:
    return [joined[start : start + width] for start in range(0, len(joined), width)]


def _encoded(row: Row, point: Point) -> bytes:
    return row.curve.encode_point(point)[1:]
