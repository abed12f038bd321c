"""The installed build has a release's CUDA, and GPU code for its every target. It needs no GPU."""

import re

from ecbatch import _native

from .constant_time.machine_code import dump
from .report import Report

# Apart from the list in pyproject.toml, so that a build that lost its settings fails here.
CARDS = (75, 80, 86, 89, 90, 100, 120)
# The versions that know all of those cards, and whose code runs from driver 525 on.
TOOLKITS = ("CUDA 12.8.", "CUDA 12.9.")


def main() -> None:
    report = Report()
    build = _native.CUDA_BUILD
    report.add(build.startswith(TOOLKITS), f"the build is {build!r}, and must be CUDA 12.8 or 12.9")
    units = re.findall(r"\.sm_(\d+)\.ptx$", dump("--list-ptx"), re.MULTILINE)
    cubins = re.findall(r"\.sm_(\d+)\.cubin$", dump("--list-elf"), re.MULTILINE)
    report.add(set(units) == {"75"}, f"{len(units)} units have PTX, which must be for sm_75")
    for card in CARDS:
        count = cubins.count(str(card))
        report.add(0 < count == len(units), f"{count} units have machine code for sm_{card}")
    report.exit()


if __name__ == "__main__":
    main()
