"""Constant time on the GPU: Welch's t-test of fixed against random secrets, in cycles.

The method is that of dudect (Reparaz, Balasch and Verbauwhede, "Dude, is my code constant time?",
2017): the classes come in random order, and the test is repeated without the slowest samples.
"""

import argparse
import ctypes
import random
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch import _native

from .calls import Call, Operands, Subject, subjects
from .planted import instrumented, planted
from .report import Report

LIMIT = 4.5
ROWS = 128
FEWEST_SAMPLES = 200
RANDOM_BATCHES = 512
KEPT_SHARES = (1.0, 0.9, 0.5)
# Calls take the four workspaces in turn, and each has its own distance from the multiprocessor.
ENGINES = 4
FIXED_SECRET = 2


def largest_t(cycles: NDArray[Any], is_fixed: NDArray[np.bool_]) -> float:
    centred = cycles.astype(float)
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
        self._read = instrumented("gpu", "ecbatch_cycles").ecbatch_cycles
        self._read.restype = ctypes.c_int64
        self._run = _native.run

    def cycles(self, functions: list[Callable[[], Any]]) -> list[int]:
        with mock.patch.object(_native, "run", self._timed):
            readings = [(function(), self._read())[1] for function in functions]
        if min(readings) <= 0:
            raise RuntimeError("the cycle counter was not read")
        return readings

    def _timed(
        self, backend: str, ordinal: int, suite: str, name: str, *rest: Any, **more: Any
    ) -> bool:
        return self._run(backend, ordinal, "timed", f"{suite}.{name}", *rest, **more)


def _sample(
    subject: Subject, call: Call, fixed: Operands, drawn: list[Operands], seconds: float
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    on_fixed, *on_drawn = (call.bind(subject.owner, each, "cuda") for each in (fixed, *drawn))
    stopwatch = Stopwatch()
    # Untimed: the self-test, the tables, and the growth of every workspace.
    for _ in range(32768 // ROWS if "base" in call.operands else ENGINES):
        on_fixed()
    cycles: list[int] = []
    is_fixed: list[bool] = []
    end = time.monotonic() + seconds
    while len(cycles) < FEWEST_SAMPLES or time.monotonic() < end:
        classes = [random.random() < 0.5 for _ in range(40)]
        cycles += stopwatch.cycles(
            [on_fixed if each else random.choice(on_drawn) for each in classes]
        )
        is_fixed += classes
    return np.array(cycles), np.array(is_fixed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.0, help="for each call")
    seconds = parser.parse_args().seconds
    report = Report()
    for subject in (*subjects(), planted("none", "branch", "address", "bank")):
        keys = subject.random_secrets(RANDOM_BATCHES * ROWS)
        drawn = [Operands(subject.curve, part, "cuda") for part in np.split(keys, RANDOM_BATCHES)]
        equal = ecbatch.from_ints([FIXED_SECRET] * ROWS, keys.shape[1])
        fixed = Operands(subject.curve, equal, "cuda")
        for call in subject.calls:
            if not call.on_gpu:
                continue
            cycles, is_fixed = _sample(subject, call, fixed, drawn, seconds)
            t = largest_t(cycles, is_fixed)
            gap = np.median(cycles[~is_fixed]) - np.median(cycles[is_fixed])
            leaks = subject.name == "planted" and call.leading != ("none",)
            report.add(
                (t >= LIMIT) == leaks,
                f"{subject.name}.{call}: |t| = {t:.1f} over {len(cycles):,} calls of"
                f" {np.median(cycles):,.0f} cycles; random takes {gap:+,.0f}",
            )
    report.exit()


if __name__ == "__main__":
    main()
