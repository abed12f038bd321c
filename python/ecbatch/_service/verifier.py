"""The verifier: one process that merges the slow single verifications of all workers.

The driver gives the GPU to one process at a time, while the calls of one process overlap. A worker
keeps each row until it has the verdict, so this process may end at any time.
"""

import asyncio
import gc
import socket
from collections import Counter, defaultdict
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection as Pipe
from typing import Any

import uvloop

from .._base import devices
from .._base.errors import DeviceError
from .._batcher.answers import answers
from .._batcher.requests import Route, Row, with_settings
from .._ops.calls import row_call
from . import log, orders
from .config import Config
from .link import End, Questions, Verdicts, is_for_verifier
from .warm_up import start_gpu, warm_up

_CALLS_AT_ONCE = 2  # Each takes most of a core, and with more the answers come little sooner.
_SHARE_OF_CORES = 0.5  # The workers need the rest.

_Asked = tuple[End, int, Row]


def run(config: Config, pipe: Pipe) -> None:
    """Returns if there is no GPU, or when the pipe closes. Raises DeviceError if the GPU fails.

    It sends None through the pipe as a worker does.
    """
    log.take_over_messages()
    start_gpu()
    if devices.GPU in devices.started:
        warm_up(config.access, is_for_verifier)
    if devices.GPU in devices.started:
        gc.collect()
        gc.freeze()
        uvloop.run(_Verifier(pipe).serve())


class _VerifierEnd(End):
    def __init__(self, ask: Callable[[End, Questions], None]) -> None:
        self._ask = ask

    def message_received(self, message: Questions) -> None:
        self._ask(self, message)


class _Verifier:
    def __init__(self, pipe: Pipe) -> None:
        self._pipe, self._cores = pipe, devices.usable_cores()
        self._queues: dict[Route, list[_Asked]] = {}
        self._unanswered: Counter[Route] = Counter()  # rows, waiting or running
        self._pool = ThreadPoolExecutor(_CALLS_AT_ONCE, "ecbatch verifier")
        self._turns = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._tasks: set[asyncio.Task[Any]] = set()

    async def serve(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._ended: asyncio.Future[BaseException | None] = self._loop.create_future()
        self._loop.add_reader(self._pipe.fileno(), self._hear)
        self._report()
        if (error := await self._ended) is not None:
            raise error

    def _end(self, error: BaseException | None) -> None:
        self._loop.remove_reader(self._pipe.fileno())
        if not self._ended.done():
            self._ended.set_result(error)

    def _spawn(self, coroutine: Coroutine[Any, Any, Any]) -> None:
        self._tasks.add(task := self._loop.create_task(coroutine))
        task.add_done_callback(self._reap)

    def _reap(self, task: asyncio.Task[Any]) -> None:
        self._tasks.remove(task)
        if not task.cancelled() and task.exception() is not None:
            self._end(task.exception())

    def _report(self) -> None:
        with suppress(OSError):  # The supervisor is stopping, which the pipe tells next.
            self._pipe.send(None)

    def _hear(self) -> None:
        order = orders.receive(self._pipe)
        if order is None:
            self._end(None)
        elif isinstance(order, socket.socket):
            self._spawn(self._loop.connect_accepted_socket(lambda: _VerifierEnd(self._ask), order))
        else:
            self._spawn(self._adopt(order))

    async def _adopt(self, config: Config) -> None:
        await asyncio.to_thread(warm_up, config.access, is_for_verifier)
        self._report()

    def _ask(self, end: End, questions: Questions) -> None:
        for route, rows in questions.items():
            if route not in self._queues:
                self._queues[route] = []
                self._spawn(self._drain(route))
            self._queues[route] += [(end, serial, row) for serial, row in rows]
            self._unanswered[route] += len(rows)

    async def _drain(self, route: Route) -> None:
        """Starts a batch whenever it is this queue's turn, until the queue is empty."""
        cost = row_call(route[0].call, "the service").operation.cost
        while self._queues[route]:
            await self._turns.acquire()
            batch, self._queues[route] = self._queues[route], []
            # "auto" sees one batch at a time, and would keep every core busy under a steady load.
            on_cpu = self._unanswered[route] * cost.a_row / (self._cores * _SHARE_OF_CORES)
            device = "cpu" if on_cpu < cost.latency else "cuda"
            self._spawn(self._answer(route, batch, device))
            if device == "cuda":  # Calls that began together would end together, and leave a gap.
                await asyncio.sleep(cost.latency / _CALLS_AT_ONCE)
        del self._queues[route]

    async def _answer(self, route: Route, batch: list[_Asked], device: str) -> None:
        rows = [row for _, _, row in batch]
        on_device = with_settings(route, device=device)
        found = await self._loop.run_in_executor(self._pool, answers, on_device, rows)
        if isinstance(found[0], DeviceError):
            raise found[0]  # Only a new process can get a new CUDA context.
        self._turns.release()
        self._unanswered -= Counter({route: len(batch)})
        by_end: dict[End, Verdicts] = defaultdict(list)
        for (end, serial, _), answer in zip(batch, found, strict=True):
            by_end[end].append((serial, answer if isinstance(answer, bool) else None))
        for end, verdicts in by_end.items():
            end.send(verdicts)
