"""Holding a result to the one that was expected, for `ecbatch info` and `ecbatch bench`."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

_COMPARING_THREADS = 8
_THREADED_BYTES = 1 << 24  # below this, one thread has compared before the others have started


class WrongResult(Exception):
    pass


def _equal(first: NDArray[Any], second: NDArray[Any]) -> bool:
    if (first.shape, first.dtype) != (second.shape, second.dtype):
        return False
    if first.nbytes < _THREADED_BYTES or first.nbytes % 8:
        return np.array_equal(first, second)
    if first.flags.f_contiguous:
        first, second = first.T, second.T
    parts = (
        np.array_split(array.ravel().view(np.uint64), _COMPARING_THREADS)
        for array in (first, second)
    )
    with ThreadPoolExecutor(_COMPARING_THREADS) as pool:
        return all(pool.map(np.array_equal, *parts))


def expect(what: str, found: NDArray[Any], expected: NDArray[Any]) -> None:
    if not _equal(found, expected):
        raise WrongResult(f"{what} gave a wrong result")
