"""Checking a key file's keys on a curve of RFC 7748 or RFC 8032, where they are plain bytes."""

from .._base.errors import InvalidRowError
from ..reference import rfc8032
from .curve import KeyCurve
from .stored_key import StoredKey


def as_stored(curve: KeyCurve) -> str:
    """As RFC 8410 and RFC 8037 spell it."""
    return curve.name.capitalize()


def private_key(curve: KeyCurve, stored: StoredKey) -> bytes:
    key = _of_right_length(curve, "private key", stored.private)
    if stored.public not in (None, public_key_of(curve, key)):
        raise ValueError("the public key in the file is not that of its private key")
    return key


def public_key_of(curve: KeyCurve, key: bytes) -> bytes:
    try:
        return bytes(curve.public_keys(key, device="cpu"))
    except InvalidRowError as error:
        raise ValueError(error.reason) from None


def public_key(curve: KeyCurve, key: bytes) -> bytes:
    """Refuses an Edwards key under which no signature is valid."""
    key, parameters = _of_right_length(curve, "public key", key), curve._domain.cfrg
    if isinstance(parameters, rfc8032.Curve):
        if (point := _decoded(parameters, key)) is None:
            raise ValueError(f"the public key is not a validly encoded point of {curve.name}")
        if parameters._has_small_order(point):
            raise ValueError(f"the public key has a small order, which {curve.name} refuses")
    return key


def _decoded(parameters: rfc8032.Curve, key: bytes) -> tuple[int, int] | None:
    try:
        return parameters.decode_point(key)
    except ValueError:
        return None


def _of_right_length(curve: KeyCurve, name: str, key: bytes) -> bytes:
    if len(key) != curve._kinds.width:
        raise ValueError(f"the {name} has {len(key)} bytes, not {curve._kinds.width}")
    return key
