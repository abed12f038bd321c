"""Running calls: single rows in batches, and columns in slices that take turns."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._base import devices
from .._base.errors import FormatWarning, holding_warnings, warn
from .._batcher.answers import answers
from .._batcher.batcher import Batcher
from .._batcher.requests import Route, Row, routed
from .._ops.estimate import GPU_CORES
from .calls import Call
from .link import WorkerEnd, is_for_verifier
from .quick_rows import QuickRows
from .request import Abandoned, Request

_T = TypeVar("_T")

_THREADS = 4
_THREADS_A_TOKEN = 2
_QUEUES_A_TOKEN = 16
_VERIFIER_QUEUES_A_TOKEN = 2  # of one call. Each has a turn there, for which all workers wait.
# By the operation's cost, which leaves out the CPU's lanes and the tables of one key.
_SLICE_SECONDS = 0.25


class Slice(NamedTuple):
    result: Any  # an array, ByteRows, or a tuple of arrays
    ok: NDArray[np.bool_] | None  # None for verdicts
    warning: str = ""  # why no row verifies, if their form tells


class Work:
    def __init__(self) -> None:
        self.link: WorkerEnd | None = None  # to the verifier
        self._quick_rows, self._batcher = QuickRows(), Batcher()
        # By token: its requests in the Batcher, by their call and options.
        self._queues: defaultdict[str, Counter[tuple[object, ...]]] = defaultdict(Counter)
        self._pool = ThreadPoolExecutor(_THREADS, "ecbatch serve")
        self._turns: defaultdict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(_THREADS_A_TOKEN)
        )

    def close(self) -> None:
        self._batcher.close()
        self._pool.shutdown()

    async def in_turn(self, request: Request, function: Callable[..., _T], *given: Any) -> _T:
        """Runs it in a thread. No token has all the threads, and each waits in order."""
        async with self._turns[request.caller.name]:
            return await asyncio.get_running_loop().run_in_executor(self._pool, function, *given)

    async def step(self, request: Request, function: Callable[..., _T], *given: Any) -> _T:
        """For reading or writing a request's values, which is quick if they are few."""
        return (
            function(*given) if request.is_light else await self.in_turn(request, function, *given)
        )

    async def one_row(self, request: Request, call: Call, *row: Any, **arguments: Any) -> Any:
        """Bytes, a bool or a tuple of bytes, as from a Batcher."""
        route, values = routed(call.method, row, arguments)
        quick = self._quick_rows.answer(call, route, values) if request.is_light else None
        if quick is not None:
            try:
                return await quick
            finally:
                del quick  # An error refers to this frame, and a cycle would keep the body.
        queues = self._queues[request.caller.name]
        queue = call, *map(arguments.get, call.options)
        if request.is_light and (queue in queues or len(queues) < _QUEUES_A_TOKEN):
            queues[queue] += 1
            try:
                if self.link is not None and is_for_verifier(call):
                    has_few = sum(each[0] is call for each in queues) <= _VERIFIER_QUEUES_A_TOKEN
                    if has_few and self.link.takes(values):
                        verdict = await self.link.verdict(route, values)
                        if verdict is not None:
                            return verdict
                return await self._batcher.call(call.method, *row, **arguments)
            finally:
                queues[queue] -= 1
                if not queues[queue]:
                    del queues[queue]
        # A long message would hold up the batch that it was in, and many queues those of others.
        return await self.in_turn(request, _alone, route, values)

    async def columns(
        self,
        request: Request,
        call: Call,
        singles: Mapping[str, Any],
        columns: Mapping[str, Any],
        rows: int,
    ) -> list[Slice]:
        """`singles` has the key and the options too. It stops early if the client goes."""
        size, slices = _rows_a_slice(call), []
        gone = asyncio.ensure_future(request.receive())  # After the body, only that can come.
        try:
            for start in range(0, rows or 1, size):
                if gone.done():
                    raise Abandoned
                part = {name: column[start : start + size] for name, column in columns.items()}
                slices.append(await self.in_turn(request, _run, call, {**singles, **part}))
        finally:
            gone.cancel()
        return slices


def _alone(route: Route, row: Row) -> Any:
    found: list[Any] = answers(route, [row])
    if isinstance(found[0], BaseException):
        raise found.pop()  # so that this frame does not refer to it
    return found[0]


def _rows_a_slice(call: Call) -> int:
    cost = call.known.operation.cost
    cores = GPU_CORES if devices.GPU in devices.started else devices.usable_cores()
    return max(64, int(_SLICE_SECONDS * cores / (cost.a_row * cost.growth(call.domain))))


def _run(call: Call, arguments: dict[str, Any]) -> Slice:
    if not call.known.gives_verdicts:
        return Slice(*call.method(**arguments, errors="mask"))
    with holding_warnings() as held:
        verdicts = call.method(**arguments)
    advice = ""
    for warning in held:
        if isinstance(warning, FormatWarning):
            advice = str(warning)
        else:  # It is about the GPU, and for the log.
            warn(str(warning), type(warning))
    return Slice(verdicts, None, advice)
