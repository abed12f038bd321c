"""The card's multiplier, the field products beside it, and each call's share of it."""

from typing import Any

import numpy as np

from . import chains
from .run import Run

# Products and squares, as csrc/core/curve/group.hpp states them.
_Cost = np.ndarray[Any, np.dtype[np.int64]]
_M, _S = np.array([1, 0]), np.array([0, 1])
_SECRET_WINDOWS, _PUBLIC_WINDOWS = 26, 16


def _multiplications(curve: Any) -> dict[str, _Cost]:
    """What each call's scalar multiplications take. The rest of its work is left out."""
    step, first = 8 * _M + 2 * _S, 4 * _M + 2 * _S
    secret = first + (_SECRET_WINDOWS - 2) * step + _S
    public = first + (_PUBLIC_WINDOWS - 2) * step
    doubling, addition = (3 if curve.a == 0 else 4) * _M + 4 * _S, 8 * _M + 3 * _S
    table = doubling + (3 * _M + _S) + 7 * (5 * _M + 2 * _S) + 8 * (4 * _M + _S)
    if curve.name == "secp256k1":
        unknown = table + 128 * doubling + 65 * addition + 33 * _M
    else:
        unknown = table + 252 * doubling + 63 * addition
    return {
        "fpmul": secret,
        "fpmul vartime": public,
        "upmul": unknown,
        "ecdh": unknown,
        "sign_digest": secret,
        "sign_digest deterministic": secret,
        "verify_digest": unknown + _PUBLIC_WINDOWS * step,
        "verify_digest one key": public + _PUBLIC_WINDOWS * step,
        "add": 5 * _M + _S,
    }


def _instructions(curve: Any, cost: _Cost) -> int:
    """IMAD.WIDE. Of the three reductions only that of secp256k1 multiplies."""
    return int(cost @ (np.array([64, 36]) + (9 if curve.name == "secp256k1" else 0)))


def measure(run: Run) -> None:
    if not run.gpu_for("all"):
        return
    limit = chains.multiply_adds_a_second(run.rows)
    run.add({"call": "IMAD.WIDE", "per_second": limit}, f"{limit / 1e12:8.2f} T/s")
    for curve in run.curves:
        # The order goes the way of any prime, with 64 instructions more for its reduction.
        for name, instructions in ("p", _instructions(curve, _M)), ("n", 128):
            rate = chains.field_rate(curve, name, "products", run.rows)
            share = rate * instructions / limit
            run.add(
                {
                    "curve": curve.name,
                    "call": f"products mod {name}",
                    "per_second": rate,
                    "share": share,
                },
                f"{rate / 1e9:8.2f} G/s {share:.0%}",
            )
        for call, cost in _multiplications(curve).items():
            if (resident := run.find("resident", curve.name, call)) is None:
                continue
            share = resident["rows_per_second"] * _instructions(curve, cost) / limit
            run.add({"curve": curve.name, "call": call, "share": share}, f"{share:.0%}")
