"""Constant time on the GPU: Nsight Compute's counters must not depend on the secrets."""

import argparse
import csv
import ctypes
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from ..cases import patterns
from ..cases.calls import Call, Subject, gpu_cases, subjects, warm_up
from ..cases.operands import Operands, operands_for
from ..report import Report
from .planted import instrumented, planted

ROWS = 2048

WARPS, THREADS = "smsp__inst_executed", "smsp__thread_inst_executed"
UNGUARDED = "smsp__thread_inst_executed_pred_on"
SECTORS = "l1tex__t_sectors_pipe_lsu"  # loads and stores, of global and local memory
# The first also counts clashes with the cache's own traffic, which differ from run to run. So its
# range over the patterns is held to a share of the second, the passes through shared memory.
CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld"
PASSES = "l1tex__data_pipe_lsu_wavefronts_mem_shared"
NOISE = 0.005

METRICS = [WARPS, THREADS, UNGUARDED, SECTORS, CONFLICTS, PASSES]

PLANTED = {
    "none": set(),
    "branch": {"instructions", "divergence"},
    "address": {"sectors"},
    "bank": {"conflicts"},
}

Counters = dict[str, int]


def _profiled(cases: list[tuple[Subject, Call]]) -> None:
    """Makes one range of each call and pattern. The profiler runs this once for each pass."""
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()

    def ask(function: str, *arguments: object) -> None:
        if error := getattr(driver, function)(*arguments):
            sys.exit(f"{function} gave CUDA error {error}")

    ask("cuInit", 0)
    ask("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    ask("cuCtxSetCurrent", context)
    for subject, call in cases:
        spare, *functions = (
            call.bind(subject.owner, each, "cuda") for each in _operands(subject.curve)
        )
        warm_up(call, spare, ROWS)
        for function in functions:
            ask("cuProfilerStart")
            function()
            ask("cuProfilerStop")


@cache
def _operands(curve: Any) -> list[Operands]:
    """For warming up, then for each pattern. So all build a key's table, or none does."""
    spare = patterns.secrets("random", curve, ROWS + 1)[1:]
    secrets = [spare, *(patterns.secrets(name, curve, ROWS) for name in patterns.NAMES)]
    return [operands_for(curve, each, "cuda") for each in secrets]


def _measure(kernel: str) -> list[Counters]:
    """Of each whole call, or else of its one kernel with that in its name."""
    scope = ["--replay-mode=app-range"]
    if kernel:
        scope = [
            "--profile-from-start=off",
            "--kernel-name-base=mangled",
            f"--kernel-name=regex:{kernel}",
        ]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        command = [
            *("ncu", *scope, "--clock-control=none", "--cache-control=none"),
            *("--csv", "--page=raw", "--print-units=base", f"--log-file={log}"),
            "--metrics=" + ",".join(f"{name}.sum" for name in METRICS),
            *(sys.executable, "-m", __spec__.name, f"--profiled={kernel}", *sys.argv[1:]),
        ]
        failed = subprocess.run(command).returncode
        lines = log.read_text().splitlines()
    if failed:
        sys.exit("\n".join(lines[-20:]))
    _units, *ranges = csv.DictReader(line for line in lines if line.startswith('"'))
    return [
        {name: int(float(row[f"{name}.sum"].replace(",", ""))) for name in METRICS}
        for row in ranges
    ]


def _exact(counters: Counters) -> Counters:
    """What must be the same for all patterns, to the last unit."""
    return {
        "instructions": counters[WARPS],
        "divergence": 32 * counters[WARPS] - counters[THREADS],  # lanes that a branch left idle
        "predication": counters[THREADS] - counters[UNGUARDED],  # and those that a guard did
        "sectors": counters[SECTORS],
    }


def _spread(counters: list[Counters], name: str) -> int:
    return max(each[name] for each in counters) - min(each[name] for each in counters)


def judge(counters: list[Counters]) -> tuple[set[str], str]:
    """What depends on the pattern, and a summary."""
    exact = [_exact(each) for each in counters]
    spreads = {kind: _spread(exact, kind) for kind in exact[0]}
    share = _spread(counters, CONFLICTS) / max(1, min(each[PASSES] for each in counters))
    varying = {kind for kind, spread in spreads.items() if spread}
    varying |= {"conflicts"} if share > NOISE else set()
    totals = (f"{kind} {exact[0][kind]:,} (range {spread:,})" for kind, spread in spreads.items())
    return varying, f"{', '.join(totals)}, conflicts range over {share:.2%} of passes"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the calls to check")
    parser.add_argument("--profiled", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    instrumented("gpu", "ecbatch_cycles")
    cases = list(gpu_cases([*subjects(), planted(*PLANTED)], arguments.only))
    if arguments.profiled is not None:
        return _profiled([case for case in cases if case[1].kernel == arguments.profiled])
    cases.sort(key=lambda case: case[1].kernel)
    kernels = dict.fromkeys(call.kernel for _, call in cases)
    ranges, size = [each for kernel in kernels for each in _measure(kernel)], len(patterns.NAMES)
    if len(ranges) != size * len(cases):
        sys.exit(f"Nsight Compute gave {len(ranges)} ranges, not {size * len(cases)}")
    report = Report()
    for index, (subject, call) in enumerate(cases):
        counters = ranges[size * index :][:size]
        varying, summary = judge(counters)
        leaks = PLANTED[str(call.leading[0])] if subject.name == "planted" else set()
        as_expected = leaks <= varying if leaks else not varying
        report.add(as_expected and counters[0][WARPS] > 0, f"{subject.name}.{call}: {summary}")
    report.exit()


if __name__ == "__main__":
    main()
