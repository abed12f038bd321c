"""The futures of a batch, which may belong to threads or to event loops."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from .answers import Answer

if TYPE_CHECKING:
    import asyncio  # slow to import

AnyFuture: TypeAlias = "Future[Any] | asyncio.Future[Any]"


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
            loop.call_soon_threadsafe(_settle, pairs)
    _settle(others)


def _settle(pairs: Iterable[tuple[AnyFuture, Answer]]) -> None:
    for future, answer in pairs:
        try:
            if isinstance(answer, BaseException):
                future.set_exception(answer)
            else:
                future.set_result(answer)
        except BaseException:
            # It was cancelled meanwhile, or a callback raised. The others are still owed.
            continue
