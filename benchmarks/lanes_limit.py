"""The rate of vpmadd52 on one core, and how many of them a pack of eight rows takes."""

import time
from typing import Any

import numpy as np

import ecbatch
from ecbatch._base.devices import CPU
from ecbatch._cli.bench import REPEATS, random_rows
from ecbatch._cli.checking import expect
from ecbatch._data.columns import Kind
from ecbatch._data.operands import read
from ecbatch._engine.running import run_once
from ecbatch._native import Reading
from ecbatch._ops.estimate import Estimate

from .probes import probe_job, probe_settings

# As in csrc/testing/lanes_probing.hpp and lanes_probe.hpp.
_MULTIPLY_ADDS, _CHAINS, _ROUNDS = 12, 16, 1 << 16

# A product, a square, and the reduction of either.
_M, _S, _R = np.eye(3, dtype=int)
_REDUCTIONS = {"sm2": 20, "p256": 30, "secp256k1": 13, "x25519": 12}


def multiply_adds_a_second() -> float:
    """In a loop of nothing else, with independent chains."""
    rows = random_rows(64, 16)
    column = read(rows, Kind("factors", Reading.HEX, (16,)))
    job = probe_job(ecbatch.p256._domain, "lane_field", (probe_settings(_MULTIPLY_ADDS), column), 8)
    # Chain i starts at the first word shifted right by i, and adds the low half of the product.
    known = [
        sum((a >> i) + _ROUNDS * (a * b % 2**52) for i in range(_CHAINS)) % 2**64
        for a, b in rows.view("<u8").tolist()
    ]
    best = np.inf
    for _ in range(4 * REPEATS):
        start = time.thread_time()
        result: Any = run_once(CPU, Estimate(job, 1)).result
        best = min(best, time.thread_time() - start)
        expect("vpmadd52", result.view("<u8")[:, 0], np.array(known, np.uint64))
    return len(rows) // 8 * _CHAINS * _ROUNDS / best


def multiply_adds_of(curve: Any, call: str) -> int | None:
    """Those of the call's multiplications of points. The rest of its work is left out."""
    if curve.name not in _REDUCTIONS or call == "recover":
        return None
    m, s = _M + _R, _S + _R
    if curve.name == "x25519":
        cost = 255 * (5 * m + 4 * s)
    else:
        # Each formula has one difference of two products, with one reduction.
        doubling = (3 if curve.a == 0 else 4) * m + 4 * s - _R
        addition, step = 8 * m + 3 * s - _R, 8 * m + 2 * s - _R
        table = doubling + (3 * m + s) + 15 * (5 * m + 2 * s) + 16 * (4 * m + s)
        if curve.a == 0:
            unknown = table + 125 * doubling + 51 * addition + 26 * m
        else:
            unknown = table + 255 * doubling + 51 * addition
        costs = {"ecdh": unknown, "verify": unknown + 22 * step, "sign": 2 * 42 * step}
        cost = (costs | {"verify_digest": costs["verify"], "sign_digest": 42 * step})[call]
    return int(cost @ [50, 30, _REDUCTIONS[curve.name]])
