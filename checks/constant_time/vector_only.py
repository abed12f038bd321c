"""The code that valgrind cannot run, read from its disassembly.

SHA-256 by the SHA extensions keeps all data in vector registers. If no instruction brings anything
from them or from memory into a general register or the flags, no branch or address depends on it.
"""

import re
import subprocess

from ecbatch import _native

from ..report import Report

_NO_DATA = re.compile(r"(lea|nop|push|pop|data16|cs|endbr)\w*")
_SETS_FLAGS = re.compile(r"v?(ptest|u?comis|pcmp[ei]str)\w*")


def _instructions(listing: str, function: str) -> list[tuple[str, str]]:
    """Each as its mnemonic and operands, in AT&T's order."""
    bodies = re.findall(
        rf"^\w+ <[^\n]*{re.escape(function)}[^\n]*>:\n(.*?)\n\n", listing, re.M | re.S
    )
    return re.findall(r"^ *\w+:\t(\w+) *([^#<\n]*?) *(?:[#<].*)?$", "\n".join(bodies), re.M)


def _lets_data_out(mnemonic: str, operands: str) -> bool:
    if _NO_DATA.fullmatch(mnemonic) or not re.search(r"%xmm|\(", operands):
        return False
    to_vector = re.search(r"%xmm\d+$", operands)
    vector_to_memory = "%xmm" in operands and operands.endswith(")")
    return bool(_SETS_FLAGS.fullmatch(mnemonic)) or not (to_vector or vector_to_memory)


def check_sha_extensions(report: Report) -> None:
    command = ["objdump", "--disassemble", "--demangle", "--no-show-raw-insn", _native.__file__]
    listing = subprocess.check_output(command, text=True)

    code = _instructions(listing, "x86::compress_sha256(")
    rounds = sum(mnemonic == "sha256rnds2" for mnemonic, _ in code)
    leaks = [" ".join(each) for each in code if _lets_data_out(*each) or each[0].startswith("call")]
    text = f"SHA extensions: {len(code)} instructions, of which these let data out: {leaks}"
    report.add(rounds == 32 and not leaks, text)

    # The portable code of SM3 computes in general registers, so the same test has to refuse it.
    found = sum(_lets_data_out(*each) for each in _instructions(listing, "Sm3::compress("))
    report.add(found > 0, f"control, SM3: {found} instructions let data out")
