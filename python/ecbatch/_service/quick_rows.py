"""Single rows that take a core less time than their requests do, answered by the event loop itself.

A Batcher's thread would wait for the GIL several times in each batch, and its GPU for the other
workers' turns. Here the rows that arrive in consecutive turns of the loop make a batch.
"""

import asyncio
import time
from functools import cache

from .._base import devices
from .._batcher.answers import answers
from .._batcher.futures import settle
from .._batcher.requests import Route, Row, with_settings
from .._ops.estimate import LANES
from .calls import Call

# By estimate. Nothing else is served during a turn's batches, so further rows go to the Batcher.
_SECONDS_A_TURN = 3e-3
_SECONDS_A_BATCH = 0.2e-3
_MOST_SECONDS_A_ROW = 100e-6  # alone, and so without lanes
_BYTES_A_SECOND = 50e6  # as in encrypting, which hashes the most
# With fewer rows, much of a batch's time is that of the call itself. So they wait for more while
# each turn brings some, but for few turns, since a turn may be long.
_ROWS_WORTH_A_CALL, _GATHERING_TURNS = 64, 3


@cache
def _seconds_a_row(call: Call) -> float:
    """In a full batch, or infinity if the call is not a quick one."""
    cost = call.known.operation.cost
    alone = cost.a_row * cost.growth(call.domain)
    if alone > _MOST_SECONDS_A_ROW or cost.derives_result:
        return float("inf")
    return alone / cost.lanes_gain if LANES > 1 else alone


class QuickRows:
    def __init__(self) -> None:
        self._may_use_cpu = devices.parse(None) in (None, devices.CPU)
        self._batches: dict[Route, tuple[list[asyncio.Future[object]], list[Row]]] = {}
        self._seconds = 0.0

    def answer(self, call: Call, route: Route, row: Row) -> asyncio.Future[object] | None:
        """None if this turn has no room for the row."""
        batch = self._batches.get(route)
        size = sum([len(value) for value in row if isinstance(value, bytes)])
        seconds = self._seconds + _seconds_a_row(call) + size / _BYTES_A_SECOND
        if batch is None or not row:  # A row without values is a call of its own.
            seconds += _SECONDS_A_BATCH
        if seconds > _SECONDS_A_TURN or not self._may_use_cpu:
            return None
        loop = asyncio.get_running_loop()
        if batch is None:
            if not self._batches:
                loop.call_soon(self._gather, _GATHERING_TURNS, 0)
            batch = self._batches[route] = [], []
        self._seconds = seconds
        batch[0].append(future := loop.create_future())
        batch[1].append(row)
        return future

    def _gather(self, turns: int, rows_before: int) -> None:
        rows = sum(len(futures) for futures, _ in self._batches.values())
        if turns and rows_before < rows < _ROWS_WORTH_A_CALL:
            asyncio.get_running_loop().call_soon(self._gather, turns - 1, rows)
        else:
            self._run()

    def _run(self) -> None:
        """A batch that builds its key's table takes longer, and the others then wait a turn."""
        end = time.monotonic() + _SECONDS_A_TURN
        for route in list(self._batches):
            futures, rows = self._batches.pop(route)
            found = answers(with_settings(route, device="cpu", threads=1), rows)
            settle(zip(futures, found, strict=True))
            if self._batches and time.monotonic() > end:
                asyncio.get_running_loop().call_soon(self._run)
                return
        self._seconds = 0.0
