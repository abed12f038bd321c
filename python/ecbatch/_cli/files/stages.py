"""Lazy, bounded stages of a pipeline, on threads. pyarrow and the library release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from ..._base import devices

T = TypeVar("T")
U = TypeVar("U")

# In one stage. Each holds a piece of the file, so this bounds the memory on any machine.
_MOST_THREADS = 12


class Stages:
    """Leaving the block stops every stage, and waits for the work that has begun."""

    def __init__(self) -> None:
        self.threads = min(devices.usable_cores(), _MOST_THREADS)
        self._pools: list[ThreadPoolExecutor] = []

    def __enter__(self) -> "Stages":
        return self

    def __exit__(self, *_: object) -> None:
        for wait in False, True:
            for pool in self._pools:
                pool.shutdown(wait, cancel_futures=True)

    def map(self, function: Callable[[T], U], items: Iterable[T], threads: int = 0) -> Iterator[U]:
        """The results in order. The items are drawn by whoever draws the results."""
        threads = threads or self.threads
        pool = self._pool(threads)
        pending: deque[Future[U]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads or pending[0].done():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def consume(self, function: Callable[[T], object], items: Iterable[T]) -> None:
        """Calls the function on each item in order, while the next is being drawn."""
        deque(self.map(function, items, 1), maxlen=0)

    def in_turns(self, streams: Iterable[Iterator[T]], threads: int) -> Iterator[T]:
        """An item of each stream in turn, with so many of them running one item ahead."""
        pool, waiting = self._pool(threads), iter(streams)

        def advanced(stream: Iterator[T]) -> tuple[Iterator[T], Future[list[T]]]:
            return stream, pool.submit(lambda: list(islice(stream, 1)))

        pending = deque(map(advanced, islice(waiting, threads)))
        while pending:
            stream, future = pending.popleft()
            items = future.result()
            pending.extend(map(advanced, [stream] if items else islice(waiting, 1)))
            yield from items

    def _pool(self, threads: int) -> ThreadPoolExecutor:
        self._pools.append(pool := ThreadPoolExecutor(threads))
        return pool
