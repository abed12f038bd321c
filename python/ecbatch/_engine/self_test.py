"""The known-answer test that a device takes at its first use of each suite of native code.

A suite's field has a test apart from its curve's, which builds tables. A curve that shares its
suite also takes one case on its own numbers, since they choose among the suite's formulas.
SM9's operations and the sums each take their cases at their own first use, as those are slow.

There is no lock, which a fork could inherit. Threads that come together each run the test.
"""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from .. import _native
from .._base.devices import CPU, Device, has_machine_code
from .._base.domain import HASHING, Domain
from .._base.errors import DeviceError, warn
from .._data.columns import Column, Kind
from .._ops.answers.weierstrass import halving
from .._ops.catalog import example_of, operations_of
from .._ops.estimate import Estimate
from .._ops.job import Job
from .._ops.operation import KnownAnswer, Operation, Result, Setting, Sum
from .._ops.options import TableUse
from .._ops.sums import partial_width
from .._ops.weierstrass import ECDH
from .running import job_of_totals, run_once

_OPERAND = Kind("operand", _native.Reading.HEX)

_passed: set[tuple[Device, str, bool, Operation | None]] = set()
_refused: dict[Device, str] = {}


def require_passed(device: Device, domain: Domain, operation: Operation | None = None) -> None:
    """A device that has failed once is refused for every suite from then on."""
    _require_not_refused(device)
    if device.backend == "reference":
        return
    only = operation if domain.is_sm9 or isinstance(operation, Sum) else None
    test = device, domain.suite, domain.is_curve, only
    if test not in _passed:
        if device.backend == "cuda":
            _warn_if_it_compiles(device.ordinal)
        if domain.is_curve:
            require_passed(device, HASHING)  # which every curve uses
        example = example_of(domain)
        by_row = (each for each in operations_of(example) if not isinstance(each, Sum))
        for each in by_row if only is None else [only]:
            for case in each.known_answers(example):
                _require_answered(device, example, each, case)
                # On a GPU, tables have kernels of their own, and take little time to build.
                if case.master and device.backend == "cuda":
                    with_tables = replace(case.options, tables=TableUse.AT_ONCE)
                    _require_answered(device, example, each, case._replace(options=with_tables))
        _passed.add(test)
    if not domain.is_tuned:
        _require_halves(device, domain)


@cache
def _warn_if_it_compiles(ordinal: int) -> None:
    _native.open_gpu(ordinal)
    card = _native.gpu_capability(ordinal)
    if not has_machine_code(_native.CUDA_BUILD, card):
        warn(
            f"this build of ecbatch has no machine code for sm_{card}, so the driver compiles it."
            " A first call can take a minute, and that code is not checked for constant time."
            f" Install ecbatch from source on this machine, or anywhere with CUDAARCHS={card}",
            RuntimeWarning,
        )


@lru_cache(maxsize=256)  # A program may make curves without end.
def _require_halves(device: Device, domain: Domain) -> None:
    if domain.curve is not None:
        _require_answered(device, domain, ECDH, halving(domain.curve))


def _require_answered(
    device: Device, domain: Domain, operation: Operation, case: KnownAnswer
) -> None:
    if not is_answered(device, domain, operation, case):
        what = f"{domain.curve.name if domain.curve else domain.suite}, {operation.name}"
        _refused[device] = f"{device} is refused: its self-test gave a wrong result ({what})"
        _require_not_refused(device)


def open_gpu(ordinal: int) -> str:
    """Starts it, and gives its name. Raises DeviceError unless it is usable."""
    _require_not_refused(Device("cuda", ordinal))
    return _native.open_gpu(ordinal)


def is_answered(device: Device, domain: Domain, operation: Operation, case: KnownAnswer) -> bool:
    if isinstance(operation, Sum):
        return _is_summed(device, domain, operation, case)
    # On a GPU each lane of a warp reads tables in its own way.
    copies = 33 if device.backend == "cuda" else 2
    operands = tuple(None if rows is None else _column(rows * copies) for rows in case.operands)
    if case.master:
        master = np.frombuffer(bytes.fromhex(case.master), np.uint8)
        operands = Column(_OPERAND, master[None]), *operands
    expected, good = bytes.fromhex(case.result), list(case.good) * copies
    width, rewrites = case.random_bytes or len(expected), bool(case.rewritten)
    job = Job(
        domain, operation, operands, len(good), Result(width, rewrites=rewrites), case.options
    )
    # No retries: a faulty device could ask for them without end.
    job = job.with_target()
    outcome = run_once(device, Estimate(job, 1))
    if ([True] * job.rows if outcome.status is None else (outcome.status == 0).tolist()) != good:
        return False
    if rewrites and job.rewritten[:: len(case.good)] != [bytes.fromhex(case.rewritten)] * copies:
        return False
    if not isinstance(outcome.result, np.ndarray):
        return True
    if case.random_bytes:
        return len({row[:16].tobytes() for row in outcome.result}) == copies
    return outcome.result.tobytes() == expected * copies


def _is_summed(device: Device, domain: Domain, operation: Sum, case: KnownAnswer) -> bool:
    operands = tuple(None if rows is None else _column(rows) for rows in case.operands)
    expected, result = bytes.fromhex(case.result), operation.result
    width = (result if isinstance(result, Result) else result(Setting(domain, case.options))).width
    form = Result(partial_width(operation, domain), sums=len(expected) // width)
    job = Job(domain, operation, operands, len(case.operands[0] or ()), form, case.options)
    outcome = run_once(device, Estimate(job, 1))
    assert isinstance(outcome.result, np.ndarray)
    totals = run_once(CPU, Estimate(job_of_totals(job, outcome.result, width), 1)).result
    assert isinstance(totals, np.ndarray)
    return outcome.status is None and totals.tobytes() == expected


def _column(rows: list[str]) -> Column:
    return Column(_OPERAND, *_native.pack(rows, _OPERAND.reading, 0)).flat(len(rows))


def _require_not_refused(device: Device) -> None:
    if _refused and device in _refused:
        raise DeviceError(_refused[device])
