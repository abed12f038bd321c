"""Constant time on the GPU: Nsight Compute's counters must not depend on the secrets."""

import csv
import ctypes
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import patterns
from .calls import Call, Operands, Subject, subjects
from .planted import instrumented, planted
from .report import Report

ROWS = 2048
WARMING_CALLS = 16  # which bring enough rows for a `base` to get its table

# Each of these must be exactly the same for all patterns.
EXACT = {
    "instructions": ["smsp__inst_executed", "smsp__thread_inst_executed_pred_on"],
    "divergence": ["smsp__sass_branch_targets_threads_divergent"],
    "sectors": [
        f"l1tex__t_sectors_pipe_lsu_mem_{space}_op_{way}"
        for space in ("global", "local")
        for way in ("ld", "st")
    ],
}
# The first also counts clashes with the cache's own traffic, which differ from run to run. So its
# range over the patterns is held to a share of the second, the passes through shared memory.
CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld"
PASSES = "l1tex__data_pipe_lsu_wavefronts_mem_shared"
NOISE = 0.005

METRICS = [*(name for names in EXACT.values() for name in names), CONFLICTS, PASSES]
PLANTED = {
    "none": set(),
    "branch": {"instructions", "divergence"},
    "address": {"sectors"},
    "bank": {"conflicts"},
}

Counters = dict[str, int]


def _cases() -> Iterator[tuple[Subject, list[Call]]]:
    for subject in (*subjects(), planted(*PLANTED)):
        yield subject, [call for call in subject.calls if call.on_gpu]


def _profiled() -> None:
    """Makes one range of each call and pattern. The profiler runs this once for each pass."""
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()

    def ask(function: str, *arguments: object) -> None:
        if error := getattr(driver, function)(*arguments):
            sys.exit(f"{function} gave CUDA error {error}")

    ask("cuInit", 0)
    ask("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    ask("cuCtxSetCurrent", context)
    for subject, calls in _cases():
        curve = subject.curve
        each = [
            Operands(curve, patterns.secrets(name, curve.n, ROWS), "cuda")
            for name in patterns.NAMES
        ]
        for call in calls:
            functions = [call.bind(subject.owner, operands, "cuda") for operands in each]
            for _ in range(WARMING_CALLS if "base" in call.operands else 4):
                functions[0]()
            for function in functions:
                ask("cuProfilerStart")
                function()
                ask("cuProfilerStop")


def _measure() -> list[Counters]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        command = [
            *("ncu", "--replay-mode=app-range", "--clock-control=none", "--cache-control=none"),
            *("--csv", "--page=raw", "--print-units=base", f"--log-file={log}"),
            "--metrics=" + ",".join(f"{name}.sum" for name in METRICS),
            *(sys.executable, "-m", __spec__.name, "profiled"),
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


def _spread(counters: list[Counters], name: str) -> int:
    return max(each[name] for each in counters) - min(each[name] for each in counters)


def _judge(counters: list[Counters]) -> tuple[set[str], str]:
    """What depends on the pattern, and a summary."""
    spreads = {
        kind: max(_spread(counters, name) for name in names) for kind, names in EXACT.items()
    }
    share = _spread(counters, CONFLICTS) / max(1, min(each[PASSES] for each in counters))
    varying = {kind for kind, spread in spreads.items() if spread}
    varying |= {"conflicts"} if share > NOISE else set()
    totals = (f"{counters[0][EXACT[kind][0]]:,} {kind} (range {spreads[kind]:,})" for kind in EXACT)
    return varying, f"{', '.join(totals)}, conflicts range over {share:.2%} of passes"


def main() -> None:
    instrumented("gpu", "ecbatch_cycles")
    if sys.argv[1:]:
        return _profiled()
    cases = [(subject, call) for subject, calls in _cases() for call in calls]
    ranges, size = _measure(), len(patterns.NAMES)
    if len(ranges) != size * len(cases):
        sys.exit(f"Nsight Compute gave {len(ranges)} ranges, not {size * len(cases)}")
    report = Report()
    for index, (subject, call) in enumerate(cases):
        counters = ranges[size * index :][:size]
        varying, summary = _judge(counters)
        leaks = PLANTED[str(call.leading[0])] if subject.name == "planted" else set()
        as_expected = leaks <= varying if leaks else not varying
        report.add(as_expected and counters[0][METRICS[0]] > 0, f"{subject.name}.{call}: {summary}")
    report.exit()


if __name__ == "__main__":
    main()
