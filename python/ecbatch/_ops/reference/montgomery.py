"""The twins of the operations of X25519 and X448."""

import os

from ..._base.status import Cause
from ...reference import rfc7748
from .reader import Row, require


def generate_keys(row: Row) -> bytes:
    return os.urandom(row.p_width)


def public_keys(row: Row) -> bytes:
    return rfc7748.public_key(_montgomery(row), row.octet_key(row.p_width))


def check_public_keys(row: Row) -> bytes:
    return row.sized(0, row.p_width)


def ecdh(row: Row) -> bytes:
    key, u = row.octet_key(row.p_width), row.sized(1, row.p_width)
    secret = rfc7748.ecdh(_montgomery(row), key, u)
    require(any(secret), Cause.SMALL_ORDER, 1)
    return secret


def _montgomery(row: Row) -> rfc7748.Curve:
    assert isinstance(row.domain.cfrg, rfc7748.Curve)
    return row.domain.cfrg
