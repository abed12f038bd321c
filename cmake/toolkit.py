"""Chooses an nvcc whose code this machine's driver can run.

Run, it prints that nvcc's path. An argument names the one to check, and comes before $CUDACXX.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

# CI compiles a unit with this one.
OLDEST_NVCC = 12, 4
FETCHED_NVCC = 13, 0
# The oldest driver that runs what each major version builds, from the CUDA Toolkit's release notes.
OLDEST_DRIVERS = {12: 525, 13: 580}

_REMEDIES = """Either build with a CUDA 12 compiler from conda-forge:

    micromamba create -y -p ./cuda12 -c conda-forge cuda-nvcc-impl=12.9 cuda-cudart-static=12.9
    CUDACXX=$PWD/cuda12/bin/nvcc pip install .

or build for the CPU alone:

    ECBATCH_CUDA=off pip install ."""


class NoToolkit(Exception):
    pass


def _output(*command: str) -> str:
    """Empty if the program is missing or fails."""
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL, timeout=20)
    except (OSError, subprocess.SubprocessError):
        return ""


def driver_version() -> str | None:
    listed = _output("nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader")
    found = re.match(r"\d+\.[\d.]+", listed)
    return found[0] if found else None


def _version_of(nvcc: str) -> tuple[int, int] | None:
    found = re.search(r"release (\d+)\.(\d+)", _output(nvcc, "--version"))
    return (int(found[1]), int(found[2])) if found else None


def _fault(version: tuple[int, int] | None, driver: str | None) -> str | None:
    if version is None:
        return "does not run"
    if version < OLDEST_NVCC:
        return "is version {}.{}, and ecbatch needs {}.{} or later".format(*version, *OLDEST_NVCC)
    needed = OLDEST_DRIVERS.get(version[0], max(OLDEST_DRIVERS.values()))
    if driver is not None and int(driver.partition(".")[0]) < needed:
        return "is version {}.{}, whose code needs driver {} or later".format(*version, needed)
    return None


def _at_hand() -> Iterator[str]:
    """On the PATH, in the usual folders, and from PyPI."""
    roots = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    roots += sorted(map(str, Path("/usr/local").glob("cuda-*")), reverse=True)
    if (package := find_spec("nvidia")) is not None:
        roots += [f"{each}/cu13" for each in package.submodule_search_locations or ()]
    folders = [*os.get_exec_path(), *(f"{root}/bin" for root in roots if root)]
    return filter(None, (shutil.which("nvcc", path=folder) for folder in folders))


def _program_of(command: str) -> str:
    """As CMake reads $CUDACXX: the whole if it is a program, and otherwise what precedes flags."""
    if not shutil.which(command):
        with suppress(ValueError, IndexError):  # It has an open quote, or only spaces.
            return shlex.split(command)[0]
    return command


def choose(may_fetch: bool, given: str = "") -> str | None:
    """None if the one from PyPI is to be fetched. A named one may be for another machine."""
    named = given or _program_of(os.environ.get("CUDACXX", ""))
    driver, faults = None if named else driver_version(), {}
    for nvcc in [named] if named else _at_hand():
        if (fault := _fault(_version_of(nvcc), driver)) is None:
            return shutil.which(nvcc)
        faults[nvcc] = fault
    if may_fetch and not named:
        if (fault := _fault(FETCHED_NVCC, driver)) is None:
            return None
        faults["the nvcc on PyPI"] = fault
    if driver is not None and _fault(OLDEST_NVCC, driver):
        raise NoToolkit(
            f"NVIDIA's driver here is {driver}, and ecbatch needs {min(OLDEST_DRIVERS.values())} or"
            " later. Update it, or build for the CPU alone: ECBATCH_CUDA=off pip install ."
        )
    wanted = "ecbatch" if driver is None else f"this machine's NVIDIA driver, which is {driver}"
    reasons = "".join(f"  {nvcc} {fault}\n" for nvcc, fault in faults.items())
    raise NoToolkit(f"No nvcc at hand can build for {wanted}.\n{reasons}\n{_REMEDIES}")


if __name__ == "__main__":
    try:
        print(choose(may_fetch=False, given="".join(sys.argv[1:2])), end="")
    except NoToolkit as error:
        sys.exit(str(error))
