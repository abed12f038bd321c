"""Calls on the GPU from pageable NumPy arrays to a new array, and what the transfers cost."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ecbatch._cli.bench import Case, median_seconds, random_rows
from ecbatch._cli.checking import expect

from .placing import OnGpu
from .run import Run, rate

MESSAGE_BYTES = 100
_OF_CFRG = {"x25519": ("ecdh",), "ed25519": ("sign one key", "sign", "verify")}


def _cases(work: Any) -> Iterator[tuple[str, Case]]:
    if work.curve.name in _OF_CFRG:
        for call in _OF_CFRG[work.curve.name]:
            yield call, getattr(work, call.replace(" ", "_"))
        return
    yield from work.main_cases()
    if work.curve.name == "sm2":
        messages = random_rows(work.rows, MESSAGE_BYTES)
        for suffix, one_key in (("", False), (" one key", True)):
            signing = work.signing(messages, one_key=one_key)
            yield f"sign{suffix}", signing
            yield f"verify{suffix}", work.verifying(signing)


def _copy_seconds(source: NDArray[np.uint8], threads: int) -> float:
    """Into memory that is already mapped, as the pinned buffers are."""
    target = np.zeros_like(source)
    parts = np.array_split(target, threads), np.array_split(source, threads)

    def check(_: object) -> None:
        expect("copying", target, source)
        target.fill(0)

    with ThreadPoolExecutor(threads) as pool:
        return median_seconds(lambda: list(pool.map(np.copyto, *parts)), check)


def measure(run: Run) -> None:
    if not run.gpu_for("all"):
        return
    curves = [*run.curves, *(curve for curve in run.cfrg_curves if curve.name in _OF_CFRG)]
    for curve in curves:
        place, section = OnGpu(), "resident" if curve in run.curves else "cfrg"
        for call, case in _cases(run.workload(curve)):
            with run.guard(f"{curve.name} {call}"):
                record = rate(curve.name, call, case.rows, case.seconds(device="cuda"))
                note = ""
                with run.guard(f"{curve.name} {call}, resident"):
                    known = run.find(section, curve.name, call)
                    resident = known["seconds"] if known else case.seconds(place, device="cuda")
                    # Only the part of the transfers that the arithmetic does not hide.
                    share = 1 - resident / record["seconds"]
                    record.update(resident_seconds=resident, transfer_share=share)
                    note = f"{share:4.0%} in transfers"
                run.add(record, note)

    source = random_rows(run.rows, 64)
    for threads in sorted({1, run.cores}):
        speed = source.nbytes / _copy_seconds(source, threads)
        record = {"call": "host copy", "threads": threads, "bytes_per_second": speed}
        run.add(record, f"{speed / 1e9:7.1f} GB/s, threads={threads}")
