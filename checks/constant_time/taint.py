"""Constant time on the CPU: valgrind reports any branch or address that depends on a secret.

The secrets are marked as undefined memory, and go through the public API.
"""

import argparse
import ctypes
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from typing import Any
from unittest import mock

import numpy as np

import ecbatch
from ecbatch import _native
from ecbatch._engine import self_test
from ecbatch._ops.catalog import operations_of
from ecbatch._ops.operation import Affine

from ..cases.calls import Call, Subject, subjects
from ..cases.operands import Operands, operands_for
from ..report import Report
from .lanes_code import check_lanes
from .planted import instrumented, planted
from .vector_only import check_sha_extensions

ROWS = 3
ROWS_FOR_COMBS = 9  # of which two keys have four each
# Each extension is chosen by itself, so these take both ways at each. Valgrind cannot run "sha".
BACK_ENDS = ["none", "adx,avx2"] if platform.machine() == "x86_64" else ["none"]
# Nor can it run the lanes, so it runs their model. That is slow, so of each field's loops it takes
# the calls that reach them all, and of secp256k1 and Ed25519, which are fast, every call.
LANES = "ifma_model"
IN_LANES = (
    r"^(secp256k1|ed25519|x25519)\.(?!field)"
    r"|^(sm2|p256|p192|brainpoolP256r1|p384|p521|x448)\.(ecdh|public_keys\(sec|field\.sqrt)"
    r"|^(ed448|sm9\.g1)\.(up|fp)mul\(sec|^sm2\.(..crypt|sign\()|^p256\.hash_to_curve"
    r"|^ecbatch\.hash|^brainpoolP256r1\.sign_digest|^bitcoin"
)


def _memory(value: Any) -> Iterator[tuple[ctypes.c_void_p, ctypes.c_size_t]]:
    """Where the contents of an operand or a result lie."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from _memory(item)
    elif isinstance(value, ecbatch.ByteRows):
        yield from _memory(value._data)
    elif isinstance(value, np.ndarray):
        assert value.flags.forc
        yield ctypes.c_void_p(value.ctypes.data), ctypes.c_size_t(value.nbytes)
    elif not isinstance(value, int):  # as the row of a silent payment is
        name = "PyBytes_AsString" if isinstance(value, bytes) else "PyUnicode_AsUTF8"
        contents = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)((name, ctypes.pythonapi))
        yield ctypes.c_void_p(contents(value)), ctypes.c_size_t(len(value))


class Memcheck:
    def __init__(self) -> None:
        self._library = instrumented("taint", "ecbatch_taint")

    def run(self, subject: Subject, call: Call, operands: Operands, device: str) -> tuple[int, int]:
        """The number of valgrind's reports, and of the result's bytes that the taint reached."""
        function, secrets = call.bind(subject.owner, operands, device), call.secrets(operands)
        for span in _memory(secrets):
            self._library.ecbatch_taint(*span)
        before = self._library.ecbatch_error_count()
        result = function()
        reports = self._library.ecbatch_error_count() - before
        reached = sum(self._library.ecbatch_untaint(*span) for span in _memory(result))
        for span in _memory(secrets):
            self._library.ecbatch_untaint(*span)
        return reports, reached


def _sizes(subject: Subject, call: Call, device: str) -> list[int]:
    """Larger batches take other paths: a `base` gets a table, and the CPU the affine method."""
    if subject.curve is ecbatch.sm9:
        # Its calls say which path they take, and a pairing is slow. One row would be a single key.
        return [2]
    if call.tables:
        return [ROWS_FOR_COMBS]
    if "base" in call.operands:
        return [ROWS, 104]
    if subject.curve._domain.cfrg:
        # These have no such paths, and the model of doubles is slow. One row would be a single key.
        return [2 if call.form == "doubles" else ROWS]
    methods = {each.name: each.cost.affine for each in operations_of(subject.curve._domain)}
    by_rows = methods.get(call.name) in (Affine.ON_THE_CPU, Affine.ALSO_ON_THE_GPU)
    has_affine = subject.curve._domain.is_tuned and by_rows
    return [ROWS, 48] if device == "cpu" and has_affine else [ROWS]


# The self-test would build the table for verifying, which takes the model minutes here.
@mock.patch.object(self_test, "require_passed", lambda *_: None)
def _under_valgrind(back_end: str, device: str, only: str) -> None:
    memcheck, report = Memcheck(), Report()
    in_use = ",".join(_native.cpu_features()) or "none"
    report.add(in_use == back_end, f"{device} by {_native.COMPILER}, with extensions: {in_use}")
    for subject in subjects():
        calls = [c for c in subject.calls_on(device) if re.search(only, f"{subject.name}.{c}")]
        cases = [(each, n) for each in calls for n in _sizes(subject, each, device)]
        if back_end == LANES:
            calls = [c for c in calls if re.search(IN_LANES, f"{subject.name}.{c}")]
            cases = [(c, ROWS_FOR_COMBS if "_peer" in c.operands else ROWS) for c in calls]
        for call, rows in cases:
            operands = operands_for(subject.curve, subject.random_secrets(rows), "cpu")
            reports, reached = memcheck.run(subject, call, operands, device)
            # A result without taint would mean that it was lost on the way, and nothing was seen.
            is_disclosed = call.options.get("encoding") == "der" or call.name == "is_valid_point"
            followed = reached > 0 or is_disclosed
            text = (
                f"{subject.name}.{call}, {rows} rows: {reports} reports, {reached} secret bytes out"
            )
            report.add(reports == 0 and followed, text)

    print("The reports that follow are expected.", file=sys.stderr, flush=True)
    faults = ["none", "branch", "address"]
    if back_end == LANES:
        faults = [f"{fault}_in_lanes" for fault in (*faults, "spill")]
    faulty = planted(*faults)
    operands = Operands(faulty.curve, faulty.random_secrets(ROWS), "cpu")
    for call in faulty.calls:
        reports, _ = memcheck.run(faulty, call, operands, device)
        report.add(
            (reports > 0) == (call.leading != (faults[0],)), f"planted.{call}: {reports} reports"
        )
    report.exit()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the calls to check")
    parser.add_argument("--cpu-only", action="store_true", help="leave out the GPU's model")
    parser.add_argument("--inside", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        back_end, device = arguments.inside
        _under_valgrind(back_end, device, arguments.only)
    instrumented("taint", "ecbatch_taint")
    report = Report()
    # The model is the GPU's source, which has paths of its own.
    model = [] if arguments.cpu_only else [("none", "_model")]
    for back_end, device in [*((name, "cpu") for name in (*BACK_ENDS, LANES)), *model]:
        command = ["valgrind", "-q", "--error-limit=no", sys.executable, "-m", __spec__.name]
        settings = {"ECBATCH_CPU_FEATURES": back_end, "PYTHONMALLOC": "malloc"}
        command += [f"--only={arguments.only}", "--inside", back_end, device]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
        print(done.stdout + done.stderr * (done.returncode != 0))
        report.add(done.returncode == 0, f"valgrind on {device}, extensions {back_end}")
    if platform.machine() == "x86_64":
        check_sha_extensions(report)
        check_lanes(report)
    report.exit()


if __name__ == "__main__":
    main()
