"""Running a probe: an operation of csrc/testing, which only a test build has."""

import struct
from collections.abc import Sequence
from typing import Any, NoReturn

from ecbatch._base.domain import Domain
from ecbatch._data.columns import AnyColumn, Kind
from ecbatch._data.operands import read
from ecbatch._engine.execution import Execution
from ecbatch._native import Reading
from ecbatch._ops.job import Job
from ecbatch._ops.operation import LIGHT, Operand, Operation, Result, Secrecy, no_answers
from ecbatch._ops.options import NO_OPTIONS, Options


def probe_settings(function: int = 0, rounds: int = 0, mixed: bool = False) -> AnyColumn:
    """A probe's first operand, as csrc/testing/probe_settings.hpp reads it."""
    return read(struct.pack(">3I", function, rounds, mixed), Kind("settings", Reading.HEX, (12,)))


def _no_reference(_: object) -> NoReturn:
    raise NotImplementedError("a probe is held to a model of its own")


def probe_job(
    domain: Domain,
    name: str,
    columns: Sequence[AnyColumn],
    width: int,
    options: Options = NO_OPTIONS,
) -> Job:
    """It has as many rows as the last column."""
    operands = tuple(Operand(column.kind.name, column.kind) for column in columns)
    result = Result(width)
    operation = Operation(name, operands, result, Secrecy.SECRET, LIGHT, _no_reference, no_answers)
    return Job(domain, operation, tuple(columns), len(columns[-1]), result, options)


def run_probe(job: Job, device: str) -> Any:
    return Execution(device, None, False).result_of(job)
