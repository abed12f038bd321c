"""The lanes' machine code, which valgrind cannot run, read from its disassembly.

Their data is loaded into vector registers, and stored from them. If no instruction brings anything
from there to a general register, a mask register or the flags, no branch or address depends on it.
The reading also finds any such instruction in code that other processors run.
"""

import re
import subprocess
from collections.abc import Iterator

from ecbatch import _native

from ..report import Report

Code = list[tuple[str, str]]  # mnemonics and operands, in AT&T's order

_VECTOR = re.compile(r"%[xyz]mm\d")
_TO_GENERAL = re.compile(r"%[re]\w+$")
_SETS_FLAGS = re.compile(r"v?(ptest|testp|u?comis|pcmp[ei]str)\w*")
_AVX512 = re.compile(r"%zmm|%k[0-7]|%[xy]mm(1[6-9]|[23]\d)")
_SLOT = re.compile(r"(-?0x[0-9a-f]+)?\((%r[sb]p)\)")
_BYTES = {"x": 16, "y": 32, "z": 64}


def functions_of(listing: str) -> Iterator[tuple[str, Code]]:
    for name, body in re.findall(r"^\w+ <([^\n]*)>:\n(.*?)(?:\n\n|\Z)", listing, re.M | re.S):
        lines = re.findall(r"^ *\w+:\t(\w+) *([^#\n]*?) *(?:#.*)?$", body, re.M)
        yield name, lines


def is_in_lanes(name: str) -> bool:
    return "lanes::Avx512" in name


def _slot(operand: str) -> tuple[str, int] | None:
    found = _SLOT.fullmatch(operand)
    return (found[2], int(found[1] or "0", 16)) if found else None


def _spilled_and_read(code: Code) -> Iterator[str]:
    """Reads by general instructions of stack slots that a vector was the last to be stored in."""
    vectors: set[tuple[str, int]] = set()
    for mnemonic, operands in code:
        *sources, target = operands.split(",")
        vector = _VECTOR.search(operands)
        is_store = mnemonic.startswith(("mov", "vmov", "vextract")) and _slot(target) is not None
        if not vector and mnemonic != "lea":
            read = sources if is_store else [*sources, target]
            if any(slot and (slot[0], slot[1] & -8) in vectors for slot in map(_slot, read)):
                yield f"{mnemonic} {operands}"
        if is_store and (slot := _slot(target)):
            size = _BYTES[vector[0][1]] if vector and mnemonic[-2:] not in ("vq", "vd") else 8
            size = 16 if re.match(r"vextract\w(32x4|64x2|128)", mnemonic) else size
            words = {(slot[0], (slot[1] & -8) + at) for at in range(0, size, 8)}
            vectors = vectors | words if vector else vectors - words


def leaks_of(code: Code) -> list[str]:
    """The instructions of a function in the lanes by which data could decide anything."""

    def leaks(mnemonic: str, operands: str) -> bool:
        if "%k" in operands or re.search("gather|scatter|maskmov", mnemonic):
            return True
        if mnemonic.startswith(("call", "jmp")):
            return not is_in_lanes(operands) and "__stack_chk_fail" not in operands
        to_general = _VECTOR.search(operands) and _TO_GENERAL.search(operands)
        return bool(to_general or _SETS_FLAGS.fullmatch(mnemonic))

    return [" ".join(each) for each in code if leaks(*each)] + list(_spilled_and_read(code))


def unportable(name: str, code: Code) -> list[str]:
    """The instructions of any other function that its processor may lack."""
    may_use_avx = "avx2" in name
    return [
        f"{mnemonic} {operands}"
        for mnemonic, operands in code
        if _AVX512.search(operands)
        or (mnemonic.startswith("v") and not may_use_avx)
        or is_in_lanes(operands)
    ]


def check_lanes(report: Report) -> None:
    command = ["objdump", "--disassemble", "--demangle", "--no-show-raw-insn", _native.__file__]
    functions = list(functions_of(subprocess.check_output(command, text=True)))
    in_lanes = [(name, code) for name, code in functions if is_in_lanes(name)]
    real = [(name, code) for name, code in in_lanes if "Planted" not in name]

    products = sum(each[0].startswith("vpmadd52") for _, code in real for each in code)
    leaks = {name: found[:3] for name, code in real if (found := leaks_of(code))}
    text = f"lanes: {len(real)} functions, {products} multiply-adds; these let data out: {leaks}"
    report.add(products > 0 and not leaks, text)
    for fault in "none", "branch", "address", "spill":
        (code,) = (code for name, code in in_lanes if re.search(rf"Planted.*::{fault}\(", name))
        found = leaks_of(code)
        report.add(bool(found) == (fault != "none"), f"planted in the lanes, {fault}: {found[:1]}")

    others = [(name, code) for name, code in functions if not is_in_lanes(name)]
    strays = {name: found[:3] for name, code in others if (found := unportable(name, code))}
    report.add(not strays, f"{len(others)} other functions; these need AVX or call it: {strays}")
    # Under any other name, the lanes themselves have to be refused.
    refused = sum(bool(unportable("", code)) for _, code in real)
    report.add(refused > 0, f"control: {refused} functions of the lanes are not portable")
