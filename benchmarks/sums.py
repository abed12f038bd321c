"""`msm` and `sum`, on uniform terms and on the shapes that real inputs have.

Every point is a known multiple of the generator, so the CPU's arithmetic on scalars gives the
expected sum.
"""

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
    yield ", bits", ecbatch.from_ints(scalars[:, -1].astype(np.int64) % 2, 32), logarithms
    yield ", equal scalars", scalars[:1].repeat(rows, axis=0), logarithms
    yield ", one point", scalars, logarithms[:1].repeat(rows, axis=0)


def _measure(run: Run, name: str, curve: Any) -> None:
    def place(array: NDArray[Any]) -> Any:
        return ecbatch.to_device(array) if run.has_gpu else array

    def timed(call: str, function: Callable[..., Any], totals: Rows) -> None:
        expected = curve.fpmul(totals, device="cpu")
        with run.guard(f"{name} {call}"):
            on_device = partial(function, device=run.device)
            seconds = median_seconds(
                on_device, lambda found: expect(call, on_host(found), expected)
            )
            run.add(rate(name, call, run.rows, seconds))

    field = curve.scalars
    uniform = [field.reduce(random_rows(run.rows, 48), device="cpu") for _ in range(2)]
    for shape, scalars, logarithms in _shapes(*uniform):
        points = curve.fpmul(logarithms, device=run.device)
        total = field.sum(field.mul(scalars, logarithms, device="cpu"), device="cpu")
        msm = partial(curve.msm, place(scalars), place(points))
        timed(f"msm, vartime{shape}", partial(msm, vartime=True), total)
        if not shape:
            timed("msm", msm, total)
        if not shape and run.has_gpu:
            from_host = partial(curve.msm, scalars, points, vartime=True)
            timed("msm, vartime, from NumPy", from_host, total)

    points = place(curve.fpmul(uniform[1], device=run.device))
    timed("sum", partial(curve.sum, points), field.sum(uniform[1], device="cpu"))
    groups = np.random.default_rng(0).integers(_GROUPS, size=run.rows)
    totals = field.sum(uniform[1], groups, _GROUPS, device="cpu")
    timed(f"sum, {_GROUPS:,} groups", partial(curve.sum, points, place(groups), _GROUPS), totals)


def measure(run: Run) -> None:
    for curve in run.curves:
        _measure(run, curve.name, curve)
    _measure(run, "bn254", ecbatch.Curve(_BN254_P, 0, 3, 1, 2, _BN254_N))
