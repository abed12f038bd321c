"""Seeing and holding up the native calls that a Batcher makes."""

import contextlib
import threading
import time
from typing import NamedTuple

import ecbatch

PATIENCE = 120  # seconds


class NativeCall(NamedTuple):
    backend: str
    operation: str
    rows: int
    singles: tuple  # the positions of the operands that are one value


class Gate:
    """While it is shut, calls in the threads of a Batcher wait at it."""

    def __init__(self, run):
        self.calls, self._run, self._open = [], run, threading.Event()
        self._open.set()

    def __call__(self, backend, ordinal, suite, operation, operands, out, status, *rest, **more):
        if threading.current_thread().name == "ecbatch.Batcher":
            singles = tuple(
                position
                for position, storage in enumerate(operands)
                if storage and storage[1] is None and len(storage[0]) == 1
            )
            self.calls.append(NativeCall(backend, operation, len(status), singles))
            assert self._open.wait(PATIENCE)
        return self._run(backend, ordinal, suite, operation, operands, out, status, *rest, **more)

    @contextlib.contextmanager
    def shut(self):
        self._open.clear()
        try:
            yield
        finally:
            self._open.set()

    @property
    def sizes(self):
        return [call.rows for call in self.calls]

    def wait_for(self, count):
        until(lambda: len(self.calls) >= count)

    def gather(self, call, requests, **options):
        """The futures of requests that all come while a copy of the first is running.

        Afterwards `calls` has only theirs. A request may end in a dict of its own options.
        """

        def submit(request):
            *row, own = request if isinstance(request[-1], dict) else (*request, {})
            return batcher.submit(call, *row, **own, **options)

        with ecbatch.Batcher(max_wait=PATIENCE) as batcher:
            submit(requests[0]).exception(PATIENCE)  # with the self-test
            self.calls.clear()
            with self.shut():
                submit(requests[0])
                self.wait_for(1)
                futures = list(map(submit, requests))
        del self.calls[0]
        return futures


def until(condition):
    end = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.001)


def results(futures):
    """With the class of an exception in place of a result."""
    return [
        type(error) if (error := each.exception(PATIENCE)) else each.result() for each in futures
    ]
