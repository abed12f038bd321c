"""What the footprint and sm9 sections measure in a new process. It prints a record a line."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

import ecbatch
from ecbatch import _native
from ecbatch._cli.bench import Workload, random_rows
from ecbatch._cli.bench_sm9 import Sm9Workload
from ecbatch._cli.checking import expect

from .placing import OnGpu
from .run import Record, rate


def _held() -> dict[str, int]:
    """Apart from DeviceArrays."""
    held = _native.held_bytes(0)
    return {"gpu_bytes": held["gpu"], "pinned_bytes": held["pinned"]}


def _driver_bytes() -> int | None:
    """In use on all GPUs by all processes, so only its changes mean anything."""
    command = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    try:
        return sum(map(int, subprocess.check_output(command, text=True).split())) << 20
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None


def _first_calls(curve: Any) -> Iterator[Record]:
    """Each is timed once, after the ones before it: only one call is the first."""
    # From the reference, since native code could build tables that the GPU would then be spared.
    keys, digests = curve.generate_keys(1, device="reference"), random_rows(2, 32)
    sign = partial(curve.sign_digest, keys, digests[0], deterministic=True)
    points, signatures = curve.public_keys(keys, device="reference"), sign(device="reference")
    verify = partial(curve.verify_digest, points.repeat(2, axis=0), digests, signatures)
    calls = [
        ("sign_digest", sign, signatures),
        ("verify_digest", verify, np.array([True, False])),
        ("fpmul vartime", partial(curve.fpmul, keys, vartime=True), points),
    ]
    for call, function, expected in calls:
        start = time.perf_counter()
        result = function(device="cuda")
        seconds = time.perf_counter() - start
        expect(f"{curve.name}.{call}", result, expected)
        yield {"curve": curve.name, "call": f"first {call}", "seconds": seconds}


def _held_after_each(
    curve: Any, keys: Any, digests: Any, methods: list[str]
) -> list[dict[str, int]]:
    """What is held after a call of each kind. Nothing here is timed."""
    held = []

    def call(function: Callable[..., Any], *operands: Any, **options: Any) -> Any:
        result = function(*operands, device="cuda", **options)
        held.append(_held())
        return result

    key = curve.generate_keys(1, device="cpu").tobytes()
    point = curve.public_keys(key, device="cpu").tobytes()
    points = call(curve.public_keys, keys)
    for method in methods:
        call(curve.fpmul, keys, method=method)
        call(curve.fpmul, keys, vartime=True, method=method)
        call(curve.upmul, keys, points, method=method)
    call(curve.fpmul, keys, point)
    call(curve.ecdh, keys, points)
    call(curve.add, points, call(curve.double, points))
    call(curve.verify_digest, points, digests, call(curve.sign_digest, keys, digests))
    signatures = call(curve.sign_digest, key, digests, deterministic=True)
    call(curve.verify_digest, point, digests, signatures)
    call(curve.verify, points, points, call(curve.sign, keys, points))
    call(ecbatch.hash, "sha512", points)
    return held


def start_and_memory(names: list[str], rows: int) -> Iterator[Record]:
    before = _driver_bytes()

    def driver() -> Record:
        now = _driver_bytes()
        return {"driver_bytes": None if now is None or before is None else now - before}

    def most(call: str, held: list[dict[str, int]]) -> Record:
        peaks = {key: max(each[key] for each in held) for key in held[0]}
        return {"call": call, "rows": rows, **peaks, **driver()}

    start = time.perf_counter()
    ecbatch.info()
    yield {"call": "starting CUDA", "seconds": time.perf_counter() - start, **driver()}
    curves = [ecbatch.curve(name) for name in names]
    for curve in curves:
        yield from _first_calls(curve)

    # With the first bit clear, a random row is a key on every curve.
    keys, digests = random_rows(rows, 32), random_rows(rows, 32)
    keys[:, 0] >>= 1
    held = [each for curve in curves for each in _held_after_each(curve, keys, digests, ["auto"])]
    yield most("held, from NumPy", held)
    place = OnGpu()
    held = _held_after_each(curves[0], place(keys), place(digests), ["jacobian", "affine"])
    del place
    yield most("held, then resident", held)
    ecbatch.clear_caches()
    yield most("held, after clear_caches", [_held()])


def mapped(names: list[str], rows: int, mapped_rows: int) -> Iterator[Record]:
    """The files have just been written, so they are in the page cache as far as it has room."""
    curve = ecbatch.curve(names[0])
    work = Workload(curve, rows, "cuda")
    baseline = rate(curve.name, "verify_digest", rows, work.verify_digest.seconds(device="cuda"))
    yield baseline

    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
        verdicts = []
        for start in range(0, mapped_rows, rows):
            piece = Workload(curve, min(rows, mapped_rows - start), "cuda").verify_digest
            for file, operand in zip(files, piece.operands, strict=True):
                file.write(np.asarray(operand).data)
                file.flush()
            verdicts.append(np.asarray(piece.known))
        columns = (np.memmap(file, np.uint8, "r").reshape(mapped_rows, -1) for file in files)
        case = work.repeatable("verify_digest", *columns, known=np.concatenate(verdicts))
        record = rate(curve.name, "verify_digest mapped", mapped_rows, case.seconds(device="cuda"))
    yield {**record, "ratio": record["rows_per_second"] / baseline["rows_per_second"], **_held()}


def sm9_first_calls() -> Iterator[Record]:
    """Each is timed once, on one row. It has that operation's self-test in it."""
    ecbatch.info()  # It starts CUDA.
    work = Sm9Workload(1, "cpu")
    for call, case in list(work.main_cases()):
        start = time.perf_counter()
        result = case.function(*case.operands, device="cuda")
        seconds = time.perf_counter() - start
        case.check(result)
        yield {"curve": "sm9", "call": f"first {call}", "seconds": seconds}


PROBES: dict[str, Callable[..., Iterator[Record]]] = {
    "start-and-memory": start_and_memory,
    "mapped": mapped,
    "sm9-first-calls": sm9_first_calls,
}

if __name__ == "__main__":
    for line in PROBES[sys.argv[1]](*json.loads(sys.argv[2])):
        print(json.dumps(line), flush=True)
