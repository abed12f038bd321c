"""The card's multiplier, the field products beside it, and each call's share of it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import ecbatch
from ecbatch._bench import expect, median_seconds, random_rows
from ecbatch._execution import Execution
from ecbatch._job import Job, Options
from ecbatch._operands import read
from ecbatch._weierstrass import SCALAR

from .run import Run

# Enough that reading and writing the rows is under 1% of the time.
_MULTIPLIER_ROUNDS, _PRODUCT_ROUNDS = 16384, 1024
_SAMPLES = 3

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


def multiply_adds(rounds: int, start: int) -> int:
    """What csrc/core/op/probe_suite.hpp computes."""
    even_limbs = 0x9B05688D_00000000_510E527F_00000000_A54FF53B_00000000_3C6EF373
    sums = [i * start for i in range(1, 5)]
    for i in range(4 * rounds):
        sums[i % 4] += even_limbs * (sums[(i + 3) % 4] & 0xFFFFFFFF)
    return sum(sums) % 2**256


def product_chain(modulus: int, rounds: int, u: int, v: int) -> int:
    for _ in range(rounds):
        u = u * v % modulus
        v = v * u % modulus
    return v


def _rounds_a_second(
    run: Run, suite: str, operation: str, model: Callable[..., int], count: int, rounds: int
) -> float:
    """`count` is the number of operands."""
    rows = run.rows
    operands = [random_rows(rows, 32) for _ in range(count)]
    sample = np.linspace(0, rows - 1, _SAMPLES, dtype=np.intp)
    values = zip(*(ecbatch.to_ints(operand[sample]) for operand in operands), strict=True)
    expected = ecbatch.from_ints([model(rounds, *row) for row in values], 32)
    columns = tuple(read(ecbatch.to_device(operand), SCALAR) for operand in operands)
    job = Job(suite, operation, columns, rows, 32, options=Options(rounds=rounds))
    seconds = median_seconds(
        lambda: Execution("cuda", None, False).values(job),
        lambda result: expect(operation, result.numpy()[sample], expected),
    )
    return rows * rounds / seconds


def measure(run: Run) -> None:
    if not run.gpu_for("all"):
        return
    limit = 16 * _rounds_a_second(
        run, "probe", "multiply_adds", multiply_adds, 1, _MULTIPLIER_ROUNDS
    )
    run.add({"call": "IMAD.WIDE", "per_second": limit}, f"{limit / 1e12:8.2f} T/s")
    for curve in run.curves:
        # The order goes the way of any prime, with 64 instructions more for its reduction.
        for name, instructions in ("p", _instructions(curve, _M)), ("n", 128):
            model = partial(product_chain, getattr(curve, name))
            rate = 2 * _rounds_a_second(
                run, curve.name, f"chain_mod_{name}", model, 2, _PRODUCT_ROUNDS
            )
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
