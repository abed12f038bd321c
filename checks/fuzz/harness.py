"""Runs one Python target under atheris: `python -m checks.fuzz.harness STEM [ARGUMENT ...]`."""

import importlib
import mmap
import os
import sys

import atheris


def open_tally() -> memoryview:
    """The counts of refused and accepted inputs."""
    if "FUZZ_TALLY" not in os.environ:
        return memoryview(bytearray(16)).cast("Q")
    with open(os.environ["FUZZ_TALLY"], "r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), 16)).cast("Q")


def main() -> None:
    with atheris.instrument_imports(include=["ecbatch", "checks"]):
        target = importlib.import_module(f"checks.fuzz.targets.{sys.argv.pop(1)}")
    tally = open_tally()

    def run(data: bytes) -> None:
        tally[target.check(data)] += 1

    atheris.Setup(sys.argv, run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
