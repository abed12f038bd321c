"""Private keys that differ in whatever a careless implementation would depend on."""

import random
from collections.abc import Callable

import ecbatch

from .calls import Rows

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


def secrets(pattern: str, n: int, rows: int) -> Rows:
    draw = random.Random(0)
    values = [_PATTERNS[pattern](draw, n) for _ in range(rows)]
    result: Rows = ecbatch.from_ints(values, (n.bit_length() + 7) // 8)
    return result
