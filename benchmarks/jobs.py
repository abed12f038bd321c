"""Whole jobs, from the columns that users have to the results that they want, on the host."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch import p256, sm2
from ecbatch._cli.bench import Workload, median_seconds, random_rows
from ecbatch._cli.checking import expect

from .from_numpy import MESSAGE_BYTES
from .run import Run, rate

# Its name, the job, and the check of a result.
Job = tuple[str, Callable[[], Any], Callable[[Any], None]]

_MOST_ROWS = 1 << 20  # Python makes some of the columns row by row.
_SAMPLE = [0, -1]


def _giving(name: str, job: Callable[[], Any], expected: NDArray[Any]) -> Job:
    return name, job, partial(expect, name, expected=expected)


def _strings(texts: list[Any]) -> Any:
    import pyarrow

    return pyarrow.array(texts, pyarrow.string())


def _of_sm2(work: Workload, device: str) -> Iterator[Job]:
    verifying = work.verifying(work.signing(work.digests))
    signed = np.hstack([np.asarray(verifying.operands[2]), work.points])
    hashes, signatures = (_strings(ecbatch.to_hex(rows)) for rows in (work.digests, signed))

    def audit() -> Any:
        both = ecbatch.to_array(signatures, 128)
        return sm2.verify(both[:, 64:], ecbatch.from_hex(hashes), both[:, :64], device=device)

    yield _giving("audit a ledger", audit, verifying.result())

    messages = random_rows(work.rows, MESSAGE_BYTES)

    def check_messages(found: Any) -> None:
        expect("encryption", ecbatch.to_array(found, MESSAGE_BYTES), messages)

    def check_ciphertexts(keys: NDArray[Any], found: Any) -> None:
        check_messages(sm2.decrypt(keys, found, device=device))
        last = sm2.decrypt(keys[-1], found[-1], device="reference")
        expect("encryption", ecbatch.to_array(last, MESSAGE_BYTES), messages[-1:])

    for name, rows in (("encrypt", slice(None)), ("encrypt one key", slice(1))):
        encrypt = partial(sm2.encrypt, work.points[rows], messages, device=device)
        yield name, encrypt, partial(check_ciphertexts, work.keys[rows])
    ciphertexts = sm2.encrypt(work.points, messages, device=device)
    yield "decrypt", partial(sm2.decrypt, work.keys, ciphertexts, device=device), check_messages


def _of_p256(work: Workload, device: str) -> Iterator[Job]:
    items = _strings([f"user{row}@example.org" for row in range(work.rows)])

    def blind(items: Any, device: str) -> Any:
        points = p256.hash_to_curve(items, b"benchmark", device=device)
        return p256.upmul(work.keys[0], points, device=device)

    blinded = blind(items, device)
    expect("blinding", blinded[_SAMPLE], blind(items.take([0, work.rows - 1]), "reference"))
    yield _giving("blind a set", partial(blind, items, device), blinded)


_JOBS = {"sm2": _of_sm2, "p256": _of_p256}


def measure(run: Run) -> None:
    if find_spec("pyarrow") is None:
        return run.skip("all", "pyarrow is not installed")
    for curve in (each for each in run.curves if each.name in _JOBS):
        work = Workload(curve, min(run.rows, _MOST_ROWS), run.device)
        for name, job, check in _JOBS[curve.name](work, run.device):
            with run.guard(f"{curve.name} {name}"):
                run.add(rate(curve.name, name, work.rows, median_seconds(job, check)))
