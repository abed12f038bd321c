"""Batcher: the latency of single verifications against the load that is offered.

Requests arrive as a Poisson process, whether or not earlier ones have been answered. A latency
counts from the planned arrival, so it includes any time by which the sender fell behind. An
idle request is timed from its `submit` until its `result` returns.
"""

import asyncio
import gc
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

import ecbatch
from ecbatch import _native, sm2, sm9
from ecbatch._cli.bench import Repeatable, Workload, random_rows
from ecbatch._cli.bench_sm9 import Sm9Workload
from ecbatch._cli.checking import expect

from .from_numpy import MESSAGE_BYTES
from .run import Run

LOADS = (1_000, 10_000, 40_000, 60_000, 80_000, 100_000)  # requests a second
_SECONDS = 2
_IDLE_REQUESTS, _IDLE_PAUSE = 200, 0.005
_UNANSWERED = 2
_KEEPING_UP = 0.95  # of the offered load; no higher one is tried after less


class _Trial:
    """One request for each row of a case, at these times."""

    def __init__(self, call: Callable[..., Any], case: Repeatable, arrivals: Sequence[float]):
        self._call, self._case, self._arrivals = call, case.head(len(arrivals)), arrivals
        # In forms that the garbage collector passes over, so that its pauses are for requests.
        self._columns = [
            repeat(each) if isinstance(each, bytes) else tuple(_native.to_bytes((each, None)))
            for each in self._case.operands
        ]
        self._verdicts = bytearray([_UNANSWERED]) * len(arrivals)
        self._answered = array("d", bytes(8 * len(arrivals)))
        self._sent, self._start = array("d", arrivals), 0.0  # the first counts from the second

    def _requests(self) -> Iterator[tuple[float, int, tuple[bytes, ...]]]:
        """Each with the seconds until it is due."""
        self._start = time.perf_counter()
        rows = zip(*self._columns, strict=False)
        for number, (arrival, row) in enumerate(zip(self._arrivals, rows, strict=True)):
            yield self._start + arrival - time.perf_counter(), number, row

    def _note(self, number: int, future: Future[Any]) -> None:
        self._verdicts[number], self._answered[number] = future.result(), time.perf_counter()

    def by_waiting(self, batcher: ecbatch.Batcher) -> None:
        for _, number, row in self._requests():
            time.sleep(_IDLE_PAUSE)
            self._sent[number] = time.perf_counter() - self._start
            self._note(number, batcher.submit(self._call, *row))

    def by_submit(self, batcher: ecbatch.Batcher) -> None:
        for pause, number, row in self._requests():
            if pause > 0:
                time.sleep(pause)
            batcher.submit(self._call, *row).add_done_callback(partial(self._note, number))

    def by_asyncio(self, batcher: ecbatch.Batcher) -> None:
        async def request(number: int, row: tuple[bytes, ...]) -> None:
            self._verdicts[number] = bool(await batcher.call(self._call, *row))
            self._answered[number] = time.perf_counter()
            del tasks[number]

        async def send() -> None:
            for pause, number, row in self._requests():
                # A sender that is behind still lets the loop run, as a server's reading would.
                if pause > 0 or number % 256 == 0:
                    await asyncio.sleep(pause)
                tasks[number] = asyncio.create_task(request(number, row))
            await asyncio.gather(*tasks.values())

        tasks: dict[int, asyncio.Task[None]] = {}
        asyncio.run(send())

    def measure(self, caller: str) -> dict[str, Any]:
        gc.collect()  # what was made for the trial
        with ecbatch.Batcher() as batcher:
            getattr(self, f"by_{caller}")(batcher)
        assert self._case.known is not None
        verdicts = np.frombuffer(self._verdicts, np.uint8)
        expect(f"Batcher, {self._case.what}", verdicts, self._case.known.astype(np.uint8))
        answered = np.array(self._answered) - self._start
        percentiles = np.percentile(answered - self._sent, (50, 99, 99.9, 100))
        return {
            "rows": len(answered),
            "rows_per_second": len(answered) / answered.max(),
            "seconds": dict(zip(("p50", "p99", "p99.9", "max"), percentiles.tolist(), strict=True)),
        }


def _cases(rows: int, device: str) -> Iterator[tuple[Any, Repeatable]]:
    work = Workload(sm2, rows, device)
    yield sm2, work.verifying(work.signing(random_rows(rows, MESSAGE_BYTES)))
    yield sm9, Sm9Workload(rows, device).verify


def _poisson(load: int, most: int) -> tuple[float, ...]:
    gaps = np.random.default_rng().exponential(1 / load, min(most, load * _SECONDS))
    return tuple(np.cumsum(gaps).tolist())


def _measure(run: Run, curve: Any, case: Repeatable, caller: str) -> None:
    def report(load: int | None, arrivals: Sequence[float]) -> float:
        found = _Trial(curve.verify, case, arrivals).measure(caller if load else "waiting")
        call = f"verify, {caller}, {'idle' if load is None else f'{load // 1000}k'}"
        note = ", ".join(f"{name} {1e3 * each:.2f} ms" for name, each in found["seconds"].items())
        run.add({"curve": curve.name, "call": call, "offered": load, **found}, note)
        return float(found["rows_per_second"] * arrivals[-1] / len(arrivals))

    if caller == "submit":
        report(None, [_IDLE_PAUSE * (1 + i) for i in range(min(case.rows, _IDLE_REQUESTS))])
    for load in LOADS if caller == "submit" else LOADS[1:]:
        if report(load, _poisson(load, case.rows)) < _KEEPING_UP:
            break


def measure(run: Run) -> None:
    for curve, case in _cases(min(run.rows, _SECONDS * LOADS[-1]), run.device):
        with run.guard(f"{curve.name} warm-up"):
            # As a server would, so that both devices have their tables.
            curve.verify(*case.head(min(case.rows, 256)).operands, device="cpu")
            case.result()
        for caller in ("submit", "asyncio"):
            with run.guard(f"{curve.name} by {caller}"):
                _measure(run, curve, case, caller)
