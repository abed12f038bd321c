"""The curves that the checks run on, by name."""

from functools import cache
from typing import Any

import ecbatch
from ecbatch._cli.bench import SECP160R1
from ecbatch._curves.named import CURVES, EDWARDS_CURVES, MONTGOMERY_CURVES
from ecbatch.reference import rfc8032
from ecbatch.reference._integers import square_root
from ecbatch.reference.sm9 import G1, G2, Fp2, N, P, TwistPoint

EVERY_CURVE: dict[str, Any] = {
    **{curve.name: curve for curve in CURVES},
    "secp160r1": ecbatch.Curve(*SECP160R1),
}
CFRG_CURVES: dict[str, Any] = {curve.name: curve for curve in (*MONTGOMERY_CURVES, *EDWARDS_CURVES)}
# An order of up to 32 bits has code of its own. It is too short for checks that rest on chance.
SHORT_CURVE = ecbatch.Curve(4295044609, 3386578486, 3689400527, 1, 2788125162, 4294913537)


def share(curve: Any, amount: float) -> float:
    """Of a check's rows or seconds. The curves that are not tuned share their code; SM9 is slow."""
    return amount if curve._domain.is_tuned and curve is not ecbatch.sm9 else amount / 10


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


def _twist_point(x: Fp2) -> TwistPoint:
    """If y = a + b u, then y^2 = a^2 - 2 b^2 + 2 a b u, and its norm is (a^2 + 2 b^2)^2."""
    square, half = x * x * x + Fp2(0, G1.b), pow(2, -1, P)
    norm = square_root((square * square.conjugate()).c0, P)
    for root in () if norm is None else (norm, -norm):
        if a := square_root((square.c0 + root) * half % P, P):
            return x, Fp2(a, square.c1 * pow(2 * a, -1, P) % P)
    return None


@cache
def twist_points() -> list[bytes]:
    """On SM9's twist and outside G2: any, of the cofactor's small orders, and those plus P2."""
    found = [point for x in range(8) if (point := _twist_point(Fp2(x, 1)))]
    cofactor = 2 * P - N
    small = [G2.multiply(N * cofactor // order, found[0]) for order in (13, 1621)]
    points = [*found, *small, *(G2.add(point, G2.generator) for point in small)]
    return [G2.encode_point(point)[1:] for point in points]
