"""`msm` and `sum`, on uniform terms and on the shapes that real inputs have.

Every point is a known multiple of the generator, so Python's integers give the expected sum.
"""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch._cli.bench import median_seconds, on_host, random_rows
from ecbatch._cli.checking import expect

from .run import Run, rate

# y^2 = x^3 + 3, of EIP-196.
_BN254_P = 21888242871839275222246405745257275088696311157297823662689037894645226208583
_BN254_N = 21888242871839275222246405745257275088548364400416034343698204186575808495617
_GROUPS = 1000

Rows = NDArray[np.uint8]


def _shapes(scalars: Rows, logarithms: Rows) -> Iterator[tuple[str, Rows, Rows]]:
    rows = len(scalars)
    yield "", scalars, logarithms
    yield ", bits", ecbatch.from_ints(scalars[:, 0].astype(np.int64) % 2, 32), logarithms
    yield ", equal scalars", scalars[:1].repeat(rows, axis=0), logarithms
    yield ", one point", scalars, logarithms[:1].repeat(rows, axis=0)


def _measure(run: Run, name: str, curve: Any) -> None:
    def place(array: NDArray[Any]) -> Any:
        return ecbatch.to_device(array) if run.has_gpu else array

    def timed(call: str, function: Callable[..., Any], totals: list[int]) -> None:
        expected = curve.fpmul([each % curve.n for each in totals], device="cpu")
        with run.guard(f"{name} {call}"):
            on_device = partial(function, device=run.device)
            seconds = median_seconds(
                on_device, lambda found: expect(call, on_host(found), expected)
            )
            run.add(rate(name, call, run.rows, seconds))

    uniform = random_rows(run.rows, 32), random_rows(run.rows, 32)
    for shape, scalars, logarithms in _shapes(*uniform):
        points = curve.fpmul(logarithms, device=run.device)
        total = sum(map(operator.mul, ecbatch.to_ints(scalars), ecbatch.to_ints(logarithms)))
        msm = partial(curve.msm, place(scalars), place(points))
        timed(f"msm, vartime{shape}", partial(msm, vartime=True), [total])
        if not shape:
            timed("msm", msm, [total])
        if not shape and run.has_gpu:
            from_host = partial(curve.msm, scalars, points, vartime=True)
            timed("msm, vartime, from NumPy", from_host, [total])

    points, numbers = place(curve.fpmul(uniform[1], device=run.device)), ecbatch.to_ints(uniform[1])
    timed("sum", partial(curve.sum, points), [sum(numbers)])
    groups, totals = np.random.default_rng(0).integers(_GROUPS, size=run.rows), [0] * _GROUPS
    for group, number in zip(groups.tolist(), numbers, strict=True):
        totals[group] += number
    timed(f"sum, {_GROUPS:,} groups", partial(curve.sum, points, place(groups), _GROUPS), totals)


def measure(run: Run) -> None:
    for curve in run.curves:
        _measure(run, curve.name, curve)
    _measure(run, "bn254", ecbatch.Curve(_BN254_P, 0, 3, 1, 2, _BN254_N))
