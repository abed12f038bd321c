"""The installed build has GPU code for every target of a release. It needs no GPU."""

import re

from .constant_time.machine_code import dump
from .report import Report

# Apart from the list in pyproject.toml, so that a build that lost its settings fails here.
CARDS = (75, 80, 86, 89, 90, 100, 120)


def main() -> None:
    report = Report()
    units = re.findall(r"\.sm_(\d+)\.ptx$", dump("--list-ptx"), re.MULTILINE)
    cubins = re.findall(r"\.sm_(\d+)\.cubin$", dump("--list-elf"), re.MULTILINE)
    report.add(set(units) == {"75"}, f"{len(units)} units have PTX, which must be for sm_75")
    for card in CARDS:
        count = cubins.count(str(card))
        report.add(0 < count == len(units), f"{count} units have machine code for sm_{card}")
    report.exit()


if __name__ == "__main__":
    main()
