"""Constant time on the GPU: Welch's t-test of fixed against random secrets, in cycles.

The method is that of dudect (Reparaz, Balasch and Verbauwhede, "Dude, is my code constant time?",
2017): the classes come in random order, and the test is repeated without the slowest samples.
"""

import argparse
import ctypes
import random
import time
from collections.abc import Callable
from functools import cache
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray

from ecbatch import _native, sm9

from ..cases import patterns
from ..cases.calls import ENGINES, Call, Subject, gpu_cases, subjects, warm_up
from ..cases.operands import Operands, operands_for
from ..report import Report
from .planted import instrumented, planted

LIMIT = 4.5
ROWS = 128
FEWEST_SAMPLES = 200
BATCHES = 128
SM9_BATCHES = 16  # whose operands take pairings to make
KEPT_SHARES = (1.0, 0.9, 0.5)
# In every row, which is when a condition is most likely to hold for a whole warp.
FIXED_SECRET = 2


def largest_t(cycles: NDArray[Any], is_fixed: NDArray[np.bool_]) -> float:
    centred = cycles.astype(float)
    # Each workspace has its own distance from the multiprocessor.
    for engine in range(ENGINES):
        centred[engine::ENGINES] -= np.median(centred[engine::ENGINES])
    largest = 0.0
    for share in KEPT_SHARES:
        kept = centred <= np.quantile(centred, share)
        first, second = centred[kept & is_fixed], centred[kept & ~is_fixed]
        # Only a leak leaves a class empty, and the test on all samples has then found it.
        if min(len(first), len(second)) > 10:
            error = np.sqrt(first.var(ddof=1) / len(first) + second.var(ddof=1) / len(second))
            largest = max(largest, abs(first.mean() - second.mean()) / max(error, 1e-9))
    return largest


class Stopwatch:
    def __init__(self) -> None:
        library = instrumented("gpu", "ecbatch_cycles")
        self._choose, self._read = library.ecbatch_choose_timed, library.ecbatch_cycles
        self._read.restype = ctypes.c_int64
        self._run = _native.run
        self._readings: list[int] = []

    def cycles(self, functions: list[Callable[[], Any]]) -> list[int]:
        with mock.patch.object(_native, "run", self._timed):
            return [self._total(function) for function in functions]

    def _total(self, function: Callable[[], Any]) -> int:
        """Over all the native operations of a call."""
        self._readings.clear()
        function()
        if min(self._readings, default=0) <= 0:
            raise RuntimeError("the cycle counter was not read")
        return sum(self._readings)

    def _timed(
        self, backend: str, ordinal: int, suite: str, name: str, *rest: Any, **more: Any
    ) -> bool:
        if backend != "cuda":  # as for the total of a sum, which the taint check covers
            return self._run(backend, ordinal, suite, name, *rest, **more)
        self._choose(suite.encode(), name.encode())
        any_bad = self._run(backend, ordinal, "timed", "timed", *rest, **more)
        self._readings.append(self._read())
        return any_bad


@cache
def _classes(curve: Any) -> tuple[list[Operands], list[Operands]]:
    """Fixed and random. There are as many copies of each, so that the host finds them as fast."""
    batches = SM9_BATCHES if curve is sm9 else BATCHES
    drawn = curve.generate_keys(batches * ROWS, device="cpu")
    fixed = patterns.encoded(curve, [FIXED_SECRET] * len(drawn))
    first, second = (
        [operands_for(curve, part, "cuda") for part in np.split(keys, batches)]
        for keys in (fixed, drawn)
    )
    return first, second


def _sample(subject: Subject, call: Call, seconds: float) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    on_fixed, on_drawn = (
        [call.bind(subject.owner, each, "cuda") for each in batches]
        for batches in _classes(subject.curve)
    )
    stopwatch = Stopwatch()
    warm_up(call, on_fixed[0], ROWS)
    cycles: list[int] = []
    is_fixed: list[bool] = []
    end = time.monotonic() + seconds
    while len(cycles) < FEWEST_SAMPLES or time.monotonic() < end:
        classes = [random.random() < 0.5 for _ in range(40)]
        cycles += stopwatch.cycles(
            [random.choice(on_fixed if each else on_drawn) for each in classes]
        )
        is_fixed += classes
    return np.array(cycles), np.array(is_fixed)


def _is_timed(subject: Subject, call: Call) -> bool:
    """It needs an operand to fix, and no table of one.

    A fixed key's table would stay in the cache. That shows only that calls have the same key, which
    its fingerprint discloses anyway.

    Nor can a call be timed that waits for the host between its kernels.
    """
    if call.kernel:
        return False
    has_secret_table = call.tables == "with" and "one_" in call.operands
    return bool(call.secrets(_classes(subject.curve)[0][0])) and not has_secret_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.5, help="for each call")
    parser.add_argument("--only", default="", help="a regular expression for the calls to check")
    arguments, report = parser.parse_args(), Report()
    faulty = planted("none", "branch", "address", "bank")
    for subject, call in gpu_cases([*subjects(), faulty], arguments.only):
        if not _is_timed(subject, call):
            continue
        cycles, is_fixed = _sample(subject, call, arguments.seconds)
        t = largest_t(cycles, is_fixed)
        gap = np.median(cycles[~is_fixed]) - np.median(cycles[is_fixed])
        report.add(
            (t >= LIMIT) == (subject is faulty and call.leading != ("none",)),
            f"{subject.name}.{call}: |t| = {t:.1f} over {len(cycles):,} calls of"
            f" {np.median(cycles):,.0f} cycles; random takes {gap:+,.0f}",
        )
    report.exit()


if __name__ == "__main__":
    main()
