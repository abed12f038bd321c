"""Intel's crypto_mb, from the distribution ipp-crypto, which takes eight rows in a call.

Each function lays out its operands off the clock. It gives the loop of calls, and a function that
reads the results in the form that ours have.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[Any]
Prepared = tuple[Callable[[], list[int]], Callable[[list[int]], Rows]]

DISTRIBUTION = "ipp-crypto"
_PREFIXES = {"p256": "nistp256", "p384": "nistp384", "sm2": "sm2"}
_SM2_USER_ID = b"1234567812345678"


def _load(distribution: str, name: str) -> ctypes.CDLL:
    path = next(path for path in metadata.files(distribution) or () if path.name == name)
    return ctypes.CDLL(str(path.locate()), ctypes.RTLD_GLOBAL)


@cache
def library() -> ctypes.CDLL | None:
    try:
        for needed in "libintlc.so.5", "libimf.so", "libsvml.so", "libirng.so":
            _load("intel-cmplr-lib-rt", needed)
        return _load(DISTRIBUTION, "libcrypto_mb.so")
    except metadata.PackageNotFoundError:
        return None


def _words(integers: Rows) -> Rows:
    """Big-endian rows as little-endian ones."""
    return np.ascontiguousarray(integers[:, ::-1])


def _halves(rows: Rows) -> list[Rows]:
    return [np.ascontiguousarray(half) for half in np.hsplit(rows, 2)]


def _lengths(rows: Rows) -> Rows:
    return np.full(len(rows), rows.shape[1], np.int32)


def _loop(name: str, *operands: Rows | None) -> Callable[[], list[int]]:
    """A matrix is passed as pointers to its rows, and a vector as it is. Gives the statuses."""
    function = getattr(library(), f"mbx_{name}_mb8")
    function.restype = ctypes.c_uint32
    rows = len(next(each for each in operands if each is not None))
    assert rows % 8 == 0

    def listed(each: Rows) -> Rows:
        return each.ctypes.data + each.strides[0] * np.arange(rows) if each.ndim == 2 else each

    lists = [None if each is None else listed(each) for each in operands]
    calls = [
        [ctypes.c_void_p(None if each is None else each[first:].ctypes.data) for each in lists]
        for first in range(0, rows, 8)
    ]

    def loop(_alive: object = (operands, lists)) -> list[int]:
        return [function(*arguments) for arguments in calls]

    return loop


def _verdicts(statuses: list[int]) -> Rows:
    """A status has four bits for each row."""
    return np.array([status >> 4 * lane & 15 == 0 for status in statuses for lane in range(8)])


def _signed(curve: str, messages: Rows) -> list[Rows]:
    """Its SM2 hashes the user ID and the message. Its ECDSA takes the digest."""
    if curve != "sm2":
        return [messages]
    ids = np.tile(np.frombuffer(_SM2_USER_ID, np.uint8), (len(messages), 1))
    return [ids, _lengths(ids), messages, _lengths(messages)]


def ecdh(curve: str, keys: Rows, points: Rows) -> Prepared:
    shared = np.zeros_like(keys)
    if curve == "x25519":
        return _loop("x25519", shared, keys, points), lambda _: shared
    x, y = map(_words, _halves(points))
    loop = _loop(f"{_PREFIXES[curve]}_ecdh", shared, _words(keys), x, y, None, None)
    return loop, lambda _: shared


def verify(curve: str, points: Rows, messages: Rows, signatures: Rows) -> Prepared:
    r, s = _halves(signatures)
    if curve == "ed25519":
        return _loop("ed25519_verify", r, s, messages, _lengths(messages), points), _verdicts
    operands = *_signed(curve, messages), *map(_words, _halves(points))
    return _loop(f"{_PREFIXES[curve]}_ecdsa_verify", r, s, *operands, None, None), _verdicts


def sign(curve: str, keys: Rows, messages: Rows, points: Rows, nonces: Rows) -> Prepared:
    """It is given the nonces and the public keys, which we make."""
    r, s = np.zeros_like(keys), np.zeros_like(keys)
    if curve == "ed25519":
        loop = _loop("ed25519_sign", r, s, messages, _lengths(messages), keys, points)
    else:
        public = (*map(_words, _halves(points)), None) if curve == "sm2" else ()
        operands = *_signed(curve, messages), _words(nonces), _words(keys), *public
        loop = _loop(f"{_PREFIXES[curve]}_ecdsa_sign", r, s, *operands, None)
    return loop, lambda _: np.hstack([r, s])
