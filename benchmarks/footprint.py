"""Start-up times and memory, each measured in a new process."""

import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ecbatch._cli.bench import REPEATS
from ecbatch._cli.checking import WrongResult

from .run import Run

_IMPORT = """
import time
start = time.perf_counter()
import numpy
in_numpy = time.perf_counter() - start
import ecbatch
seconds = time.perf_counter() - start
import json
print(json.dumps([seconds, in_numpy, "/libcuda.so" in open("/proc/self/maps").read()]))
"""


def _python(*arguments: str) -> Iterator[Any]:
    """Each line that the process prints, read as JSON, even if it then fails."""
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=Path(__file__).parent.parent,
        capture_output=True,
        text=True,
    )
    yield from map(json.loads, done.stdout.splitlines())
    if done.returncode:
        raise RuntimeError(f"the process ended with {done.returncode}: {done.stderr.strip()}")


def in_new_process(run: Run, probe: str, *arguments: object) -> None:
    """Adds the records of a probe in fresh.py."""
    with run.guard(probe):
        for record in _python("-m", "benchmarks.fresh", probe, json.dumps(arguments)):
            notes = [f"{record['seconds']:.3f} s"] if "seconds" in record else []
            notes += [
                f"{key.removesuffix('_bytes')} {value / 2**20:,.0f} MiB"
                for key, value in record.items()
                if key.endswith("_bytes") and value is not None
            ]
            run.add(record, ", ".join(notes))


def measure(run: Run) -> None:
    with run.guard("import"):
        imports = [line for _ in range(1 + REPEATS) for line in _python("-c", _IMPORT)]
        if any(loaded for *_, loaded in imports):
            raise WrongResult("import ecbatch loaded libcuda")
        seconds, in_numpy = (statistics.median(line[i] for line in imports[1:]) for i in (0, 1))
        run.add(
            {"call": "import", "seconds": seconds, "numpy_seconds": in_numpy},
            f"{seconds:.3f} s, of which NumPy {in_numpy:.3f} s, without libcuda",
        )
    names = [curve.name for curve in run.curves]
    if not names:
        return
    if run.gpu_for("starting CUDA, first calls and memory"):
        in_new_process(run, "start-and-memory", names, run.rows)
    if run.mapped_rows and run.gpu_for("mapped files"):
        in_new_process(run, "mapped", names, run.rows, run.mapped_rows)
