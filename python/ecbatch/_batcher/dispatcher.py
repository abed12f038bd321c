"""The queues of a Batcher, and the threads that turn them into batches.

An idle request starts at once. Others gather while their queue's batch runs, so batches grow with
the load (Nagle's rule, RFC 896).
"""

import atexit
import os
import threading
import time
import weakref
from collections import OrderedDict
from concurrent.futures import Future
from dataclasses import dataclass, field

from .answers import answers
from .futures import AnyFuture, begin, deliver
from .requests import Route, Row

# A request can be cancelled until its batch begins, and has no answer until that ends.
_MOST_ROWS = 4096
_BATCHES_A_QUEUE = 2
_MOST_THREADS = 8
# A call holds the GIL for about 0.1 ms. Back to back, small batches would leave their callers so
# little of it that the next ones were small too.
_SECONDS_A_TURN = 0.0005
_IDLE_SECONDS = 10.0  # after which a thread ends, so that a forgotten Batcher keeps none

Request = tuple[AnyFuture, Row]
_Held = tuple[Route, Request, threading.Event | None]


@dataclass(slots=True, eq=False, repr=False)
class _Queue:
    route: Route
    requests: list[Request] = field(default_factory=list)
    due: float = 0.0  # when they have waited `max_wait`
    running: int = 0


class Dispatcher:
    def __init__(self, max_wait: float, max_pending: int) -> None:
        self._max_wait, self._max_pending = max_wait, max_pending
        self._closed = False
        self._reset()
        _all.add(self)

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._queues: dict[Route, _Queue] = {}  # that have requests, waiting or running
        self._waiting: dict[_Queue, None] = {}  # in the order of their turns
        self._next_turn = 0.0
        self._pending = 0
        self._held: OrderedDict[AnyFuture, _Held] = OrderedDict()  # until there is room
        self._threads: set[threading.Thread] = set()
        self._idle_threads = 0

    def put(self, route: Route, request: Request, blocks: bool) -> threading.Event | None:
        """If the request is held until there is room, and the caller `blocks`: what to wait for."""
        self._refuse_reentry()
        try:
            # A thread that slept on the lock would get it while another has the GIL, and from then
            # on each request would cost a switch of threads.
            while not self._lock.acquire(False):
                time.sleep(0)
            if self._closed:
                raise RuntimeError("the Batcher is closed")
            if self._pending < self._max_pending:
                self._accept(route, request)
                return None
            hash(route)  # An option that is a list is to fail here, in its caller's thread.
            # A callback cannot wait for the room that its own thread has to make.
            waits = blocks and threading.current_thread() not in self._threads
            accepted = threading.Event() if waits else None
            future = request[0]
            self._held[future] = route, request, accepted
            if isinstance(future, Future):
                future.add_done_callback(self._withdraw)
            return accepted
        finally:
            try:  # noqa: SIM105 (`suppress` would cost a tenth of a request)
                self._lock.release()
            except RuntimeError:  # Ctrl-C came first. An RLock knows whose it is.
                pass

    def close(self) -> None:
        self._refuse_reentry()
        with self._lock:
            self._closed = True
            self._changed.notify_all()
        while threads := self._threads.copy():
            if threading.current_thread() in threads:
                return
            threads.pop().join()

    def _refuse_reentry(self) -> None:
        if self._lock._is_owned():  # type: ignore[attr-defined]  # as threading.Condition asks
            raise RuntimeError("a Batcher cannot be used by a signal handler that interrupts it")

    def _withdraw(self, future: AnyFuture) -> None:
        """Drops a held request that has been cancelled, and wakes those who wait for its future."""
        if not future.cancelled():
            return
        with self._lock:
            was_held = self._held.pop(future, None) is not None
        if was_held:
            begin(future)

    def _accept(self, route: Route, request: Request) -> None:
        queue = self._queues.get(route)
        if queue is None or not queue.requests:
            queue = queue or _Queue(route)
            if queue.running < _BATCHES_A_QUEUE:
                self._wake_thread()
            queue.due = time.monotonic() + self._max_wait
            self._queues[route] = queue
            self._waiting[queue] = None
        queue.requests.append(request)
        self._pending += 1

    def _wake_thread(self) -> None:
        if self._idle_threads:
            self._changed.notify()
        elif len(self._threads) < _MOST_THREADS:
            thread = threading.Thread(target=self._work, name="ecbatch.Batcher", daemon=True)
            try:
                thread.start()
            except RuntimeError:  # There are too many, or Python is exiting.
                if not self._threads:
                    raise
            else:
                self._threads.add(thread)

    def _work(self) -> None:
        with self._lock:  # Ctrl-C may have kept its starter from doing so.
            self._threads.add(threading.current_thread())
        try:
            while self._serve_batch():
                pass
        finally:
            self._threads.discard(threading.current_thread())

    def _serve_batch(self) -> bool:
        """In a frame of its own, so that an idle thread refers to no request."""
        with self._lock:
            if (queue := self._next_queue()) is None:
                self._threads.discard(threading.current_thread())  # before it is counted on
                if self._closed:
                    self._changed.notify_all()
                return False
            requests = self._take(queue)
        wanted = [request for request in requests if begin(request[0])]
        found = answers(queue.route, [row for _, row in wanted]) if wanted else []
        with self._lock:
            queue.running -= 1
            if queue.requests:
                self._wake_thread()
            elif not queue.running:
                del self._queues[queue.route]
            if len(requests) == 1 and not self._queues:
                self._next_turn = 0.0  # It was alone, and so may the next one be.
        deliver([future for future, _ in wanted], found)
        with self._lock:
            self._pending -= len(requests)
            self._accept_held()
        return True

    def _next_queue(self) -> _Queue | None:
        """Waits for one that may start a batch. None if this thread is to end."""
        end = time.monotonic() + _IDLE_SECONDS
        while self._waiting or not (self._closed or time.monotonic() >= end):
            queue, seconds = self._first_ready()
            if queue is not None:
                return queue
            self._idle_threads += 1
            self._changed.wait(seconds)
            self._idle_threads -= 1
        return None

    def _first_ready(self) -> tuple[_Queue | None, float]:
        """Or else how long to wait for one. Only running queues are passed over, so few are."""
        now, seconds = time.monotonic(), _IDLE_SECONDS
        for queue in self._waiting:
            if queue.running < _BATCHES_A_QUEUE:
                start = queue.due if queue.running else min(queue.due, self._next_turn)
                if start <= now:
                    return queue, 0.0
                seconds = min(seconds, start - now)
                if not queue.running:
                    break
        return None, seconds

    def _take(self, queue: _Queue) -> list[Request]:
        requests, queue.requests = queue.requests[:_MOST_ROWS], queue.requests[_MOST_ROWS:]
        queue.running += 1
        self._next_turn = time.monotonic() + _SECONDS_A_TURN
        del self._waiting[queue]
        if queue.requests:
            self._waiting[queue] = None
        if self._waiting:
            self._wake_thread()
        return requests

    def _accept_held(self) -> None:
        while self._held and self._pending < self._max_pending:
            future, (route, request, accepted) = self._held.popitem(last=False)
            if future.cancelled():
                begin(future)
            else:
                self._accept(route, request)
            if accepted is not None:
                accepted.set()


_all: weakref.WeakSet[Dispatcher] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    for dispatcher in list(_all):
        dispatcher.close()


def _reset_all() -> None:
    """A child has none of the threads, and leaves the pending requests to its parent."""
    for dispatcher in _all:
        dispatcher._reset()


os.register_at_fork(after_in_child=_reset_all)
