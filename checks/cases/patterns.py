"""Private keys that differ in whatever a careless implementation would depend on."""

import random
from collections.abc import Callable
from typing import Any

import ecbatch
from ecbatch._curves.named import EDWARDS_CURVES

from .operands import Rows

# Each takes a generator and the order n, and gives a value in [1, n - 2].
_PATTERNS: dict[str, Callable[[random.Random, int], int]] = {
    "random": lambda draw, n: draw.randrange(1, n - 1),
    "tiny": lambda draw, n: draw.randrange(1, 256),
    "sparse": lambda draw, n: _two_bits(draw, n),
    "dense": lambda draw, n: (1 << n.bit_length() - 1) - 1 ^ _two_bits(draw, n),
    "equal": lambda draw, n: random.Random(1).randrange(1, n - 1),
}
NAMES = list(_PATTERNS)


def _two_bits(draw: random.Random, n: int) -> int:
    return sum(1 << bit for bit in draw.sample(range(n.bit_length() - 1), 2))


def _bound(pattern: str, curve: Any) -> int:
    if not curve._domain.cfrg:
        return int(curve.n)
    # Any bytes will do, but an Edwards scalar above n would lose these patterns in its reduction.
    is_reduced = curve in EDWARDS_CURVES and pattern in ("sparse", "dense")
    return int(curve._domain.cfrg.n if is_reduced else 256**curve._kinds.width)


def encoded(curve: Any, values: list[int]) -> Rows:
    is_little = curve._domain.cfrg is not None
    width = curve._kinds.width if is_little else -(-curve.n.bit_length() // 8)
    rows: Rows = ecbatch.from_ints(values, width)
    return rows[:, ::-1].copy() if is_little else rows


def secrets(pattern: str, curve: Any, rows: int) -> Rows:
    draw, bound = random.Random(0), _bound(pattern, curve)
    values = [_PATTERNS[pattern](draw, bound) for _ in range(rows)]
    if curve._domain.cfrg and pattern == "tiny":
        values[0] = 0  # Here it is a good row, and gives the identity as an operand and a result.
    return encoded(curve, values)
