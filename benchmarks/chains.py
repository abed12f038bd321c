"""Arithmetic in registers: each row runs through many rounds before its result is written."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import ecbatch
from ecbatch._base.domain import Domain
from ecbatch._cli.bench import median_seconds, random_rows
from ecbatch._cli.checking import expect
from ecbatch._data.columns import Kind
from ecbatch._data.kinds import width_of
from ecbatch._data.operands import read
from ecbatch._native import Reading

from .probes import probe_job, probe_settings, run_probe

# As FieldFunction in csrc/testing/field_probes.hpp has them.
FUNCTIONS = {"sums": 0, "products": 3, "squares": 4}
_SAMPLES = 3


def multiply_adds(rounds: int, start: int) -> int:
    """What csrc/testing/probe_suite.hpp computes."""
    even_limbs = 0x9B05688D_00000000_510E527F_00000000_A54FF53B_00000000_3C6EF373
    sums = [i * start for i in range(1, 5)]
    for i in range(4 * rounds):
        sums[i % 4] += even_limbs * (sums[(i + 3) % 4] & 0xFFFFFFFF)
    return sum(sums) % 2**256


def field_chain(function: str, modulus: int, rounds: int, u: int, v: int) -> int:
    """What `chain` in csrc/testing/field_probes.hpp computes."""
    if function == "squares":
        return (pow(u, 2**rounds, modulus) + pow(v, 2**rounds, modulus)) % modulus
    for _ in range(rounds):
        u = (u + v if function == "sums" else u * v) % modulus
        v = (v + u if function == "sums" else v * u) % modulus
    return v


def multiply_adds_a_second(rows: int) -> float:
    # Enough that reading and writing the rows is under 1% of the time.
    rounds = 16384
    operands = [random_rows(rows, 32)]
    return 16 * _rounds_a_second(Domain("probe"), "multiply_adds", multiply_adds, operands, rounds)


def field_rate(curve: Any, modulus: str, function: str, rows: int) -> float:
    """So many a second. `modulus` is "p" or "n"."""
    prime = curve._domain.p if modulus == "p" else curve.n
    return _chain_rate(curve._domain, f"chain_mod_{modulus}", prime, function, rows)


def form_rate(curve: Any, function: str, rows: int, mixed: bool) -> float:
    """The same mod p, in the form that is set, or with some warps in each."""
    where = curve._domain, "chain_mod_p"
    if curve is ecbatch.secp256k1:  # None of its calls has more than one form.
        where = Domain("probe"), "chain_of_secp256k1"
    return _chain_rate(*where, curve._domain.p, function, rows, mixed)


def _chain_rate(
    domain: Domain, operation: str, prime: int, function: str, rows: int, mixed: bool = False
) -> float:
    rounds = 8192 if function == "sums" else 1024
    operands = [random_rows(rows, width_of(prime)) for _ in range(2)]
    model = partial(field_chain, function, prime)
    return 2 * _rounds_a_second(
        domain, operation, model, operands, rounds, FUNCTIONS[function], mixed
    )


def _rounds_a_second(
    domain: Domain,
    operation: str,
    model: Callable[..., int],
    operands: list[Any],
    rounds: int,
    function: int = 0,
    mixed: bool = False,
) -> float:
    rows, width = operands[0].shape
    sample = np.linspace(0, rows - 1, _SAMPLES, dtype=np.intp)
    values = zip(*(ecbatch.to_ints(operand[sample]) for operand in operands), strict=True)
    expected = ecbatch.from_ints([model(rounds, *row) for row in values], width)
    kind = Kind("integer", Reading.INTEGER, (width,))
    columns = tuple(read(ecbatch.to_device(operand), kind) for operand in operands)
    job = probe_job(domain, operation, (probe_settings(function, rounds, mixed), *columns), width)
    seconds = median_seconds(
        lambda: run_probe(job, "cuda"),
        lambda result: expect(operation, result.numpy()[sample], expected),
    )
    return float(rows * rounds / seconds)
