"""The GPU tests under compute-sanitizer. Other arguments go to pytest, such as -n for xdist."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from .calls import Operands
from .planted import instrumented, planted
from .report import Report

# Each tool, and the planted fault that it has to find.
TOOLS = {"memcheck": "overrun", "racecheck": "race", "initcheck": "uninitialized"}


def _run_planted(fault: str) -> None:
    subject = planted(fault)
    operands = Operands(subject.curve, subject.random_secrets(128), "cpu")
    subject.calls[0].bind(subject.owner, operands, "cuda")()


def _sanitize(tool: str, arguments: list[str], *, quiet: bool = False) -> tuple[int, str]:
    """Python's exit status, and what the tool says of it and of its children."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        options = [f"--tool={tool}", "--target-processes=all", f"--log-file={log}"]
        # Tests ask for GPUs that are not there, and those errors are handled.
        options.append("--report-api-errors=no")
        command = ["compute-sanitizer", *options, sys.executable, *arguments]
        return subprocess.run(command, capture_output=quiet).returncode, log.read_text()


def _findings(log: str) -> int:
    counts = re.findall(r"(?:ERROR|RACECHECK) SUMMARY: (\d+)", log)
    if not counts:
        sys.exit(f"compute-sanitizer gave no summary:\n{log}")
    return sum(map(int, counts))


def _test(tool: str, size: str, arguments: list[str], report: Report) -> None:
    status, log = _sanitize(tool, ["-m", "pytest", *arguments])
    print(log[:6000])
    report.add(
        status == 0 and _findings(log) == 0, f"{tool}, {size} tests: {_findings(log)} findings"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", choices=list(TOOLS), action="append")
    parser.add_argument("--planted", help=argparse.SUPPRESS)
    arguments, for_pytest = parser.parse_known_args()
    instrumented("gpu", "ecbatch_cycles")
    if arguments.planted:
        return _run_planted(arguments.planted)

    os.environ["ECBATCH_REQUIRE_GPU"] = "1"
    report = Report()
    for tool in arguments.tool or TOOLS:
        _, log = _sanitize(tool, ["-m", __spec__.name, "--planted", TOOLS[tool]], quiet=True)
        if _findings(log) == 0:
            print(log)
        report.add(_findings(log) > 0, f"{tool}, planted {TOOLS[tool]}: {_findings(log)} findings")
        # A long kernel holds up each short one of the other workers, so the long ones come last.
        with tempfile.NamedTemporaryFile("r") as put_off:
            selection = ["-k", "cuda", "-m", "not whole_gpu and not unsanitized"]
            _test(tool, "small", [*selection, f"--put-off={put_off.name}", *for_pytest], report)
            large = list(dict.fromkeys(put_off.read().splitlines()))
        # racecheck looks within one block at a time, and takes minutes for a large batch of them.
        if large and tool != "racecheck":
            _test(tool, "large", [*large, *for_pytest], report)
    report.exit()


if __name__ == "__main__":
    main()
