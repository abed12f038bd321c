"""The faults of checks/native/planted_suite.hpp, as calls."""

import ctypes
import sys
from typing import Any

import ecbatch
from benchmarks.probes import probe_job
from ecbatch import _native
from ecbatch._base.devices import CPU, parse
from ecbatch._base.domain import Domain
from ecbatch._data.operands import read
from ecbatch._engine.running import run_once
from ecbatch._ops.estimate import Estimate
from ecbatch._ops.options import Options

from ..cases.calls import Call, Subject


class _Planted:
    def multiply(self, fault: str, scalars: Any, *, device: str, threads: int) -> Any:
        column = read(scalars, ecbatch.p256._kinds.scalar)
        job = probe_job(Domain("planted"), fault, (column,), 64, Options(method="jacobian"))
        return run_once(parse(device) or CPU, Estimate(job, threads)).result


def planted(*faults: str) -> Subject:
    calls = [Call("multiply", "secrets", leading=(fault,)) for fault in faults]
    return Subject("planted", _Planted(), ecbatch.p256, calls)


def instrumented(build: str, symbol: str) -> ctypes.CDLL:
    """The native module, which must be of the build that has this symbol."""
    library = ctypes.CDLL(_native.__file__)
    if not hasattr(library, symbol):
        sys.exit(f"This check needs its own build: put `checks/with-build {build}` before it.")
    return library
