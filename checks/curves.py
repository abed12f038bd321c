"""The curves that the checks run on, by name."""

from typing import Any

import ecbatch
from ecbatch._bench import SECP160R1
from ecbatch._curves import CURVES

EVERY_CURVE: dict[str, Any] = {
    **{curve.name: curve for curve in CURVES},
    "secp160r1": ecbatch.Curve(*SECP160R1),
}
# An order of up to 32 bits has code of its own. It is too short for checks that rest on chance.
SHORT_CURVE = ecbatch.Curve(4295044609, 3386578486, 3689400527, 1, 2788125162, 4294913537)


def share(curve: Any, amount: float) -> float:
    """Of a check's rows or seconds. The curves that are not tuned share their code."""
    return amount if curve._domain.is_tuned else amount / 10
