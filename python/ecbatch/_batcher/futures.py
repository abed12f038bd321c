"""The futures of a batch, which may belong to threads or to event loops."""

import _thread
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from .answers import Answer

if TYPE_CHECKING:
    import asyncio  # slow to import

AnyFuture: TypeAlias = "Future[Any] | asyncio.Future[Any]"


class _LazyCondition(_thread.RLock):  # type: ignore[misc]
    """A lock, which gets its threading.Condition when a thread first waits."""

    _condition: threading.Condition | None = None

    def wait(self, timeout: float | None = None) -> bool:
        if self._condition is None:
            self._condition = threading.Condition(self)
        return self._condition.wait(timeout)

    def notify_all(self) -> None:
        if self._condition is not None:
            self._condition.notify_all()


class _LeanFuture(Future[Any]):
    """Future's methods on a cheaper lock.

    With the standard one, which makes a Condition for each request, a Batcher falls behind below
    60,000 requests a second.
    """

    def __init__(self) -> None:
        self._condition = _LazyCondition()  # type: ignore[assignment]
        self._state = "PENDING"
        self._result = None
        self._exception = None
        self._waiters = []
        self._done_callbacks: list[object] = []


def _contents(future: Future[Any]) -> dict[str, object]:
    return {**vars(future), "_condition": None}


# Those attributes are private, and another version of Python may have others.
new_future = _LeanFuture if _contents(_LeanFuture()) == _contents(Future()) else Future[Any]


def begin(future: AnyFuture) -> bool:
    """Whether its answer is still wanted. Call it once for every future, also a cancelled one.

    `concurrent.futures.wait` and `as_completed` see a cancellation only after this.
    """
    if not isinstance(future, Future):
        return not future.done()
    try:
        return future.set_running_or_notify_cancel()
    except RuntimeError:  # Its caller has settled it.
        return False


def deliver(futures: Sequence[AnyFuture], answers: Sequence[Answer]) -> None:
    by_loop: dict[asyncio.AbstractEventLoop, list[tuple[AnyFuture, Answer]]] = {}
    others = []
    for pair in zip(futures, answers, strict=True):
        if isinstance(pair[0], Future):
            others.append(pair)
        else:
            by_loop.setdefault(pair[0].get_loop(), []).append(pair)
    # Waking a loop is a system call that gives up the GIL, so each is woken once for a batch.
    for loop, pairs in by_loop.items():
        with suppress(RuntimeError):  # The loop has been closed.
            loop.call_soon_threadsafe(settle, pairs)
    settle(others)


def settle(pairs: Iterable[tuple[AnyFuture, Answer]]) -> None:
    for future, answer in pairs:
        try:
            if isinstance(answer, BaseException):
                future.set_exception(answer)
            else:
                future.set_result(answer)
        except BaseException:
            # It was cancelled meanwhile, or a callback raised. The others are still owed.
            continue
