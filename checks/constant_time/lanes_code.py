"""The lanes' machine code, which valgrind cannot run, read from its disassembly.

Their data is loaded into vector registers, and stored from them. If no instruction brings it from
there to a general register, a mask register or the flags, no branch or address depends on it. A
compiler also parks pointers and counts in vector registers, so the reading follows each value along
every path of its function, through registers and fixed slots of the stack.

It also finds any vector instruction in code that other processors run.
"""

import re
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from ecbatch import _native

from ..report import Report


class Instruction(NamedTuple):
    address: int
    mnemonic: str
    operands: str  # in AT&T's order

    def __str__(self) -> str:
        return f"{self.mnemonic} {self.operands}"


Code = list[Instruction]
Place = tuple[str, int]  # a vector register, or a word of the stack

_VECTOR = re.compile(r"%([xyz])mm(\d+)")
_SLOT = re.compile(r"(-?0x[0-9a-f]+)?\((%r[sb]p)\)")
_AVX512 = re.compile(r"%zmm|%k[0-7]|%[xy]mm(1[6-9]|[23]\d)")
_FORBIDDEN = re.compile(r"gather|scatter|maskmov|ptest|testp|comis|pcmp[ei]str")
_COPIES = re.compile(r"v?mov(q|d|dq\w+|[au]p[sd])|vp?broadcast\w+")
_BYTES = {"x": 16, "y": 32, "z": 64}
_ALL_VECTORS = frozenset(("vector", i) for i in range(32))


def functions_of(listing: str) -> Iterator[tuple[str, Code]]:
    for name, body in re.findall(r"^\w+ <([^\n]*)>:\n(.*?)(?:\n\n|\Z)", listing, re.M | re.S):
        lines = re.findall(r"^ *(\w+):\t(\w+) *([^#\n]*?) *(?:#.*)?$", body, re.M)
        yield name, [Instruction(int(address, 16), *rest) for address, *rest in lines]


def is_in_lanes(name: str) -> bool:
    return "lanes::Avx512" in name


def _places(operand: str, size: int) -> set[Place]:
    if vector := _VECTOR.fullmatch(operand):
        return {("vector", int(vector[2]))}
    if slot := _SLOT.fullmatch(operand):
        start = int(slot[1] or "0", 16)
        return {(slot[2], at) for at in range(start & -8, start + size, 8)}
    return set()


def _step(each: Instruction, data: frozenset[Place]) -> tuple[frozenset[Place], bool]:
    """Where data may be after the instruction, and whether the instruction lets it out."""
    mnemonic = each.mnemonic
    if mnemonic.startswith("call"):
        return data | {("vector", 0)}, False  # which may hold its result
    if mnemonic.startswith(("j", "lea", "nop")):
        return data, False
    *sources, target = re.split(r",(?![^(]*\))", each.operands)
    vector = _VECTOR.search(each.operands)
    size = _BYTES[vector[1]] if vector else 1
    if re.fullmatch(r"v?mov[qd]|vpbroadcast[qd]|vbroadcasts[sd]", mnemonic):
        size = 4
    elif re.fullmatch(r"vextract\w(32x4|64x2|128)", mnemonic):
        size = 16
    written = _places(target, size)
    reads_data = any(_places(source, size) & data for source in sources)
    if not vector:
        if mnemonic.startswith("mov"):
            return data - written, reads_data
        return data, reads_data or bool(written & data)
    if not _VECTOR.match(target) and "(" not in target:
        return data, reads_data
    # Rows are loaded two words at a time. A single word is a pointer or a constant.
    is_loaded = size > 8 and any("(" in source and not _places(source, 1) for source in sources)
    is_zeroed = "xor" in mnemonic and len(set(sources)) == 1
    if is_zeroed or (_COPIES.fullmatch(mnemonic) and not reads_data and not is_loaded):
        # A whole vector on the stack may have been written by a callee.
        from_stack = size > 8 and any(_SLOT.fullmatch(source) for source in sources)
        if not from_stack:
            return data - written, False
    return data | written, False


def leaks_of(code: Code) -> list[str]:
    """The instructions of a function in the lanes by which data could decide anything."""
    position = {each.address: i for i, each in enumerate(code)}
    leaks = {
        each
        for each in code
        if "%k" in each.operands
        or _FORBIDDEN.search(each.mnemonic)
        or (
            each.mnemonic.startswith(("call", "j"))
            and not is_in_lanes(each.operands)
            and "__stack_chk_fail" not in each.operands
        )
    }
    before, waiting = {0: _ALL_VECTORS}, [0]
    while waiting:
        each = code[i := waiting.pop()]
        data, lets_out = _step(each, before[i])
        if lets_out:
            leaks.add(each)
        following = [] if each.mnemonic in ("ret", "jmp") or i + 1 == len(code) else [i + 1]
        if each.mnemonic.startswith("j") and (target := re.match(r"[0-9a-f]+ ", each.operands)):
            following += [j for j in [position.get(int(target[0], 16))] if j is not None]
        for j in following:
            if j not in before or not data <= before[j]:
                before[j] = data | before.get(j, frozenset())
                waiting.append(j)
    return [str(each) for each in sorted(leaks)]


def unportable(name: str, code: Code) -> list[str]:
    """The instructions of any other function that its processor may lack."""
    may_use_avx = "avx2" in name
    return [
        str(each)
        for each in code
        if _AVX512.search(each.operands)
        or (each.mnemonic.startswith("v") and not may_use_avx)
        or is_in_lanes(each.operands)
    ]


def check_lanes(report: Report) -> None:
    command = ["objdump", "--disassemble", "--demangle", "--no-show-raw-insn", _native.__file__]
    functions = list(functions_of(subprocess.check_output(command, text=True)))
    in_lanes = [(name, code) for name, code in functions if is_in_lanes(name)]
    real = [(name, code) for name, code in in_lanes if "Planted" not in name]

    products = sum(each.mnemonic.startswith("vpmadd52") for _, code in real for each in code)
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
