"""The socket pair between a worker and the verifier, and the worker's end of it.

Only these two processes have its ends, so its messages are pickles, as on the supervisor's pipes.
"""

import asyncio
import itertools
import pickle
import struct
import time
from collections import defaultdict
from typing import Any

from .._batcher.requests import Route, Row
from . import limits
from .calls import Call

# Each row has a serial number. None for a verdict leaves the row to its worker.
Questions = dict[Route, list[tuple[int, Row]]]
Verdicts = list[tuple[int, bool | None]]

_LENGTH = struct.Struct("<Q")
_ROW_BYTES = 4 << 10  # A longer row would hold up its batch while one GPU thread hashed it.
# With so many rows unanswered, the next ones gather for so long, and share a message.
_BUSY_ROWS, _GATHERING_SECONDS = 8, 1e-3


def is_for_verifier(call: Call) -> bool:
    """No call with a private key is."""
    return call.is_slow_on_gpu and call.known.gives_verdicts


class End(asyncio.Protocol):
    """Sends and receives whole messages."""

    transport: asyncio.Transport

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.transport, self._arrived = transport, bytearray()

    def send(self, message: Questions | Verdicts) -> None:
        if not self.transport.is_closing():
            data = pickle.dumps(message)
            self.transport.write(_LENGTH.pack(len(data)) + data)

    def data_received(self, data: bytes) -> None:
        arrived = self._arrived
        arrived += data
        while len(arrived) >= _LENGTH.size:
            if len(arrived) < (end := _LENGTH.size + _LENGTH.unpack_from(arrived)[0]):
                return
            message = pickle.loads(arrived[_LENGTH.size : end])
            del arrived[:end]
            self.message_received(message)

    def message_received(self, message: Any) -> None:
        raise NotImplementedError


class WorkerEnd(End):
    def __init__(self) -> None:
        self._loop, self._serials = asyncio.get_running_loop(), itertools.count()
        self._unsent: Questions = defaultdict(list)
        # By serial number, with the time of asking.
        self._unanswered: dict[int, tuple[asyncio.Future[bool | None], float]] = {}
        self._is_late = False

    def takes(self, row: Row) -> bool:
        """A verifier that was late must first answer all that it has, which bounds its memory."""
        is_short = sum(len(value) for value in row if isinstance(value, bytes)) <= _ROW_BYTES
        return is_short and not (self._is_late or self.transport.is_closing())

    def verdict(self, route: Route, row: Row) -> asyncio.Future[bool | None]:
        """Its result is None if the verifier gives none, or ends, or is late."""
        if not self._unsent:
            is_busy = len(self._unanswered) >= _BUSY_ROWS
            self._loop.call_later(_GATHERING_SECONDS * is_busy, self._flush)
        serial, future = next(self._serials), self._loop.create_future()
        self._unsent[route].append((serial, row))
        self._unanswered[serial] = future, time.monotonic()
        return future

    def take_back_if_late(self, now: float) -> bool:
        """Whether the verifier has just become late."""
        if self._is_late or not self._unanswered:
            return False
        _, asked = next(iter(self._unanswered.values()))
        if now > asked + limits.VERIFIER_SECONDS:
            self._is_late = True
            self._take_back()
        return self._is_late

    def message_received(self, message: Verdicts) -> None:
        for serial, verdict in message:
            future, _ = self._unanswered.pop(serial)
            if not future.done():
                future.set_result(verdict)
        if not self._unanswered:
            self._is_late = False

    def connection_lost(self, exc: Exception | None) -> None:
        self._take_back()
        self._unanswered.clear()

    def _flush(self) -> None:
        questions, self._unsent = self._unsent, defaultdict(list)
        self.send(questions)

    def _take_back(self) -> None:
        for future, _ in self._unanswered.values():
            if not future.done():
                future.set_result(None)
