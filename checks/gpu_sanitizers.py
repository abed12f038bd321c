"""The GPU tests under compute-sanitizer."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import ecbatch

from .cases.operands import Operands
from .constant_time.planted import instrumented, planted
from .report import Report


class Tool(NamedTuple):
    fault: str  # the planted one, which it has to find
    takes_threads: bool = True
    takes_large: bool = True


TOOLS = {
    "memcheck": Tool("overrun"),
    # It looks within one block at a time, and takes minutes for a large batch of them.
    "racecheck": Tool("race", takes_large=False),
    # In version 2025.3.1 it causes illegal accesses, even in a trivial program, if several threads
    # allocate memory and launch kernels.
    "initcheck": Tool("uninitialized", takes_threads=False),
}


class Run(NamedTuple):
    status: int
    findings: int
    output: str


def _run_planted(fault: str) -> None:
    subject = planted(fault)
    operands = Operands(subject.curve, subject.random_secrets(128), "cpu")
    subject.calls[0].bind(subject.owner, operands, "cuda")()
    ecbatch.clear_caches()  # It waits for the whole GPU, and only then does racecheck report.


def _sanitize(tool: str, arguments: list[str]) -> Run:
    """Runs Python with these arguments, and its children too."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log")
        options = [f"--tool={tool}", "--target-processes=all", f"--log-file={path}"]
        # Tests ask for GPUs that are not there, and those errors are handled.
        options.append("--report-api-errors=no")
        command = ["compute-sanitizer", *options, sys.executable, *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        log = path.read_text()
    output = done.stdout + done.stderr + log[:6000]
    counts = re.findall(r"(?:ERROR|RACECHECK) SUMMARY: (\d+)", log)
    if not counts:
        sys.exit(f"compute-sanitizer gave no summary:\n{output}")
    return Run(done.returncode, sum(map(int, counts)), output)


def _collect(tool: Tool, paths: list[str]) -> list[str]:
    names = "cuda" if tool.takes_threads else "cuda and not threads"
    selection = ["-n0", "-k", names, "-m", "not whole_gpu and not unsanitized", *paths]
    command = [sys.executable, "-m", "pytest", "--collect-only", "--verbosity=-1", *selection]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [line for line in lines.splitlines() if line.startswith("tests/")]


def _test(tool: str, tests: list[str], options: list[str], jobs: int, report: Report) -> None:
    # Not xdist: under one compute-sanitizer, a dozen workers take over a minute to start.
    def run(share: list[str]) -> Run:
        done = _sanitize(tool, ["-m", "pytest", "-n0", "--timeout=0", *options, *share])
        print(done.output, flush=True)
        return done

    with ThreadPoolExecutor(jobs) as pool:
        runs = list(pool.map(run, (tests[first::jobs] for first in range(min(jobs, len(tests))))))
    findings = sum(done.findings for done in runs)
    passed = bool(runs) and not findings and not any(done.status for done in runs)
    report.add(passed, f"{tool}, {len(tests)} tests: {findings} findings")


def _check(name: str, paths: list[str], jobs: int, report: Report) -> None:
    tool = TOOLS[name]
    control = _sanitize(name, ["-m", __spec__.name, "--planted", tool.fault])
    if not control.findings:
        print(control.output)
    report.add(control.findings > 0, f"{name}, planted {tool.fault}: {control.findings} findings")
    options = [] if tool.takes_threads else ["--one-thread"]
    # A long kernel holds up each short one of the other processes, so the long ones come last.
    with tempfile.NamedTemporaryFile("r") as put_off:
        _test(name, _collect(tool, paths), [*options, f"--put-off={put_off.name}"], jobs, report)
        large = sorted(set(put_off.read().splitlines()))
    if large and tool.takes_large:
        _test(name, large, options, jobs, report)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", help="as pytest takes them; all by default")
    parser.add_argument("--tool", choices=list(TOOLS), action="append")
    parser.add_argument("--jobs", type=int, default=8, help="processes at a time")
    parser.add_argument("--planted", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    instrumented("gpu", "ecbatch_cycles")
    if arguments.planted:
        return _run_planted(arguments.planted)

    os.environ["ECBATCH_REQUIRE_GPU"] = "1"
    report = Report()
    for name in arguments.tool or TOOLS:
        _check(name, arguments.tests, arguments.jobs, report)
    report.exit()


if __name__ == "__main__":
    main()
