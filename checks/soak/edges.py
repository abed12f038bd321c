"""Awkward rows, and the comparison of a device with the CPU on them."""

import operator
from collections import Counter
from typing import Any

import numpy as np

import ecbatch

from ..cases.operands import Rows

_SHARING_SECRETS = ("ecdh", "encapsulate", "decapsulate", "exchange_finish")  # Bad rows are random.


class Edges:
    """Big-endian integers whose limbs are mostly extreme, or near those of p, n and n / 2."""

    def __init__(self, p: int, n: int, rows: int, width: int) -> None:
        self._draw, self._rows, self._width = np.random.default_rng(), rows, width
        anchors = [value % 256**width for value in (0, n, p, n // 2, -1)]
        self._anchors = ecbatch.to_limbs(ecbatch.from_ints(anchors, self._width), self._width)

    def choose(self, *columns: Rows) -> Rows:
        return np.stack(columns)[
            self._draw.integers(len(columns), size=self._rows), np.arange(self._rows)
        ]

    def integers(self) -> Rows:
        draw = self._draw
        limbs = self._anchors[draw.integers(len(self._anchors), size=self._rows)]
        extremes = np.array([0, 1, 2**31 - 1, 2**31, 2**32 - 2, 2**32 - 1], np.uint32)
        # Each row has its own share of changed limbs, from none to nearly all.
        luck = draw.random(limbs.shape) / draw.random((self._rows, 1)).clip(1e-9)
        limbs = np.where(luck < 0.9, draw.choice(extremes, limbs.shape), limbs)
        limbs = np.where(luck < 0.2, draw.integers(2**32, size=limbs.shape, dtype=np.uint32), limbs)
        limbs[:, 0] += draw.integers(-3, 4, self._rows).astype(np.uint32)
        limbs[:, -1] &= np.uint32(2**32 - 1 >> -self._width % 4 * 8)
        result: Rows = ecbatch.from_limbs(limbs, self._width)
        return result

    def compressed_points(self) -> Rows:
        return np.hstack([self._draw.integers(2, 4, (self._rows, 1), np.uint8), self.integers()])


def _differing(found: Any, expected: Any) -> Any:
    if isinstance(found, tuple):
        found, expected = np.hstack(found), np.hstack(expected)
    if isinstance(found, np.ndarray):
        return (found != expected).any(axis=1)
    return np.fromiter(map(operator.ne, found, expected), bool)


def on_both(device: str, counts: Counter[str], call: Any, *operands: Any, **options: Any) -> Any:
    """Counts the rows in which the device and the CPU differ, and gives the CPU's result."""
    results = []
    for name in (device, "cpu"):
        if "verify" in call.__name__ or call.__name__ == "is_valid_point":
            verdicts = call(*operands, device=name, **options)
            results.append((verdicts[:, None], verdicts))
        else:
            results.append(call(*operands, errors="mask", device=name, **options))
    (found, found_ok), (expected, ok) = results
    differing = _differing(found, expected)
    if call.__name__ in _SHARING_SECRETS:
        differing &= ok
    counts["wrong"] += int((differing | (found_ok != ok)).sum())
    counts["good rows"] += int(ok.sum())
    counts["bad rows"] += int((~ok).sum())
    return expected
