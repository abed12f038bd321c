"""Single requests, answered by batch calls."""

import numbers
import sys
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from .._base.arguments import bounded
from .._base.errors import shown
from .dispatcher import Dispatcher
from .futures import new_future
from .requests import routed

if TYPE_CHECKING:
    import asyncio

RowResult = bytes | bool | tuple[bytes, ...]


class Batcher:
    """Gathers single requests, from any threads and event loops, into batch calls.

    Each call and set of options has a queue. A request that finds nothing running starts at once.
    While a batch runs, the next one gathers; it starts when that one ends, or beside it after
    `max_wait` seconds. At most `max_pending` requests are accepted and not yet answered.

    Leaving a `with` or `async with` block closes it.
    """

    __module__ = "ecbatch"
    __slots__ = ("__weakref__", "_dispatcher")
    _dispatcher: Dispatcher

    def __init__(self, max_wait: float = 0.005, max_pending: int = 16384) -> None:
        if isinstance(max_wait, bool) or not isinstance(max_wait, numbers.Real):
            raise TypeError(f"max_wait must be a number of seconds, not {type(max_wait).__name__}")
        if not max_wait >= 0:
            raise ValueError(f"max_wait must be at least 0, not {shown(max_wait)}")
        most = bounded("max_pending", max_pending, 1, sys.maxsize)
        self._dispatcher = Dispatcher(float(max_wait), most)

    def submit(
        self, call: Callable[..., Any], /, *row: object, **options: object
    ) -> Future[RowResult]:
        """A future of the one row that `call(*row, **options)` gives: bytes, a bool or a tuple.

        The values are copied. A bad row sets InvalidRowError on its own future. With `max_pending`
        requests under way, this waits for room. Callbacks run in a thread of the Batcher.
        """
        route, values = routed(call, row, options)
        future = new_future()
        accepted = self._dispatcher.put(route, (future, values), True)
        if accepted is not None:
            try:
                accepted.wait()
            except BaseException:
                future.cancel()
                raise
        return future

    async def call(self, call: Callable[..., Any], /, *row: object, **options: object) -> RowResult:
        """As `submit`, for asyncio: the result itself. Waiting for room does not block the loop."""
        route, values = routed(call, row, options)
        future: asyncio.Future[RowResult] = _asyncio().get_running_loop().create_future()
        self._dispatcher.put(route, (future, values), False)
        try:
            return await future
        finally:
            del future  # An error refers to this frame, and a cycle would keep the row.

    def close(self) -> None:
        """Refuses new requests, and returns when all earlier ones have been answered."""
        self._dispatcher.close()

    def __enter__(self) -> "Batcher":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> "Batcher":
        return self

    async def __aexit__(self, *error: object) -> None:
        await _asyncio().to_thread(self.close)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Batcher cannot be pickled or copied: make one in each process")


def _asyncio() -> Any:
    """It is slow to import, and whoever awaits has done so."""
    return sys.modules["asyncio"]
