"""The curves that the checks run on, by name."""

from functools import cache
from typing import Any

import ecbatch
from ecbatch._bench import SECP160R1
from ecbatch._curves import CURVES, EDWARDS_CURVES, MONTGOMERY_CURVES
from ecbatch.reference import rfc8032

EVERY_CURVE: dict[str, Any] = {
    **{curve.name: curve for curve in CURVES},
    "secp160r1": ecbatch.Curve(*SECP160R1),
}
CFRG_CURVES: dict[str, Any] = {curve.name: curve for curve in (*MONTGOMERY_CURVES, *EDWARDS_CURVES)}
# An order of up to 32 bits has code of its own. It is too short for checks that rest on chance.
SHORT_CURVE = ecbatch.Curve(4295044609, 3386578486, 3689400527, 1, 2788125162, 4294913537)


def share(curve: Any, amount: float) -> float:
    """Of a check's rows or seconds. The curves that are not tuned share their code."""
    return amount if curve._domain.is_tuned else amount / 10


@cache
def small_order_ys(curve: rfc8032.Curve) -> list[int]:
    """Those of the multiples of a point whose order is the cofactor."""
    for y in range(2, 100):
        try:
            point = curve.decode_point(y.to_bytes(curve._width, "little"))
        except ValueError:
            continue
        first = curve.multiply(curve.n, point)
        multiples = {curve.multiply(i, first) for i in range(curve.cofactor)}
        if len(multiples) == curve.cofactor:
            return sorted({y for _, y in multiples})
    raise ValueError(f"found no point of {curve.name} whose order is the cofactor")
