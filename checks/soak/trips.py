"""Corrupting some rows of a round trip, and counting the verdicts on them."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..cases.operands import Rows

BATCH = 1 << 22
_CPU_SAMPLE = 4096


def cpu_sample(rows: int) -> NDArray[np.int64]:
    """The rows that the CPU takes too, since a device could be wrong in both halves of a trip."""
    return np.random.default_rng().choice(rows, min(rows, _CPU_SAMPLE), replace=False)


def signing_keys(curve: Any, rows: int, repeating: bool, device: str) -> Rows:
    """A new key a row; or else a few keys with many rows, and ever more keys with ever fewer."""
    keys: Rows = curve.generate_keys(rows, device=device)
    return (
        keys[(rows ** np.random.default_rng().random(rows)).astype(int) - 1] if repeating else keys
    )


def corrupt(*operands: Rows, one_in: int = 16) -> NDArray[np.bool_]:
    """Flips a bit of one operand in that share of the rows, and tells which rows are intact."""
    draw, rows = np.random.default_rng(), len(operands[0])
    corrupted = draw.choice(rows, -(-rows // one_in), replace=False)
    for operand, part in zip(operands, np.array_split(corrupted, len(operands)), strict=True):
        bits = draw.integers(8 * operand.shape[1], size=len(part))
        operand[part, bits // 8] ^= (1 << bits % 8).astype(np.uint8)
    intact = np.ones(rows, bool)
    intact[corrupted] = False
    return intact


def tally_verdicts(
    verify: Callable[..., Any], operands: Sequence[Rows], expected: NDArray[np.bool_], device: str
) -> Counter[str]:
    verdicts, sample = verify(*operands, device=device), cpu_sample(len(expected))
    on_cpu = verify(*(operand[sample] for operand in operands), device="cpu")
    wrong = (verdicts != expected).sum() + (on_cpu != expected[sample]).sum()
    return Counter(accepted=int(verdicts.sum()), refused=int((~verdicts).sum()), wrong=int(wrong))
