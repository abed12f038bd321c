"""Two properties of the GPU's machine code, read with cuobjdump. It needs no GPU.

No instruction is guarded by a carry: ptxas may add one where the source has no condition, and
the time may then depend on the operands. And no kernel that takes a secret has a stack, which would
lie in memory that is never wiped.
"""

import importlib.util
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator

from ecbatch import _native

from ..report import Report

# Kernels that are exempt, by a part of their mangled names. Each must really need it, which also
# shows that the search works.
BRANCHING_ON_SIGNATURES = ["equations_of", "require_x"]
# These take only public keys and scalars, and have a guard or a stack on some of a release's cards.
ON_PUBLIC_DATA = re.compile(
    r"\d(add_multiples_vartime|multiply_(base|combs)_vartime|make_teeth|make_entries)I"
)

_INSTRUCTION = re.compile(r"/\*(\w+)\*/\s+(?:@!?(P\d) )?\s*([A-Z0-9_.]+) ?([^;]*);")
_TARGET = re.compile(r"0x\w+")
_WRITTEN_PREDICATES = re.compile(r"(?:R\w+, )?((?:P\w, )*)")
_ADDERS = ("IADD", "IMAD")


def guarded_by_carries(listing: str) -> int:
    """A guard counts if the last instruction before it that wrote its predicate was an addition.

    What follows an unconditional branch comes after the branches that lead to it.
    """
    writers: dict[str, str] = {}
    jumps: dict[int, dict[str, str]] = {}  # the writers where each place was jumped to
    count, falls_through = 0, True
    for address, guard, opcode, operands in _INSTRUCTION.findall(listing):
        if not falls_through:
            writers = jumps.get(int(address, 16), writers)
        falls_through = opcode != "BRA" or bool(guard) or not operands.startswith("0x")
        if opcode == "BRA" and (target := _TARGET.search(operands)):
            there = jumps.setdefault(int(target[0], 16), dict(writers))
            there |= {name: by for name, by in writers.items() if by.startswith(_ADDERS)}
        count += writers.get(guard, "").startswith(_ADDERS)
        written = _WRITTEN_PREDICATES.match(operands)
        assert written is not None
        writers |= dict.fromkeys(re.findall(r"P\d", written[1]), opcode)
    return count


def dump(what: str) -> str:
    nvidia = importlib.util.find_spec("nvidia")
    roots = nvidia.submodule_search_locations if nvidia else None
    from_pypi = (f"{root}/cu13/bin" for root in roots or ())
    tool = shutil.which("cuobjdump") or shutil.which("cuobjdump", path=":".join(from_pypi))
    if tool is None or "sm_" not in _native.CUDA_BUILD:
        sys.exit("This check needs cuobjdump, and a build that has machine code for a GPU.")
    return subprocess.check_output([tool, what, _native.__file__], text=True)


def _guards() -> Iterator[tuple[str, int]]:
    for kernel in dump("--dump-sass").split("Function : ")[1:]:
        name, _, listing = kernel.partition("\n")
        yield name, guarded_by_carries(listing)


def stacks(usage: str) -> list[tuple[str, int]]:
    """The bytes of each kernel's, from what --dump-resource-usage prints."""
    return [(name, int(n)) for name, n in re.findall(r"Function (\S+):\n.*STACK:(\d+)", usage)]


def main() -> None:
    report, guards, sizes = Report(), list(_guards()), stacks(dump("--dump-resource-usage"))
    report.add(len(sizes) == len(guards), "control: both listings have as many kernels")
    for what, kernels, exempt in (
        ("an instruction that a carry guards", guards, BRANCHING_ON_SIGNATURES),
        ("a stack", sizes, []),
    ):
        found = [name for name, amount in kernels if amount and "Planted" not in name]
        found = [name for name in found if not ON_PUBLIC_DATA.search(name)]
        faulty = [name for name in found if not any(part in name for part in exempt)]
        report.add(
            not faulty, f"{len(faulty)} of {len(kernels)} kernels have {what} {faulty or ''}"
        )
        for part in exempt:
            report.add(any(part in name for name in found), f"control: {part} has {what}")
    report.exit()


if __name__ == "__main__":
    main()
