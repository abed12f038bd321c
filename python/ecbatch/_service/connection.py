"""uvicorn's HTTP/1.1 protocol, with the limits on a connection that it lacks."""

import asyncio
import time
from collections import deque
from typing import NoReturn

from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)

from . import limits
from .replies import Refusal

# llhttp refuses Vault's method LIST, so a request for it is renamed to one that llhttp knows.
LIST = "SEARCH"

_LONG_HEAD = 431, f"a request's head has at most {limits.HEAD_BYTES:,} bytes"


class _OneWrite:
    """A response's transport, which holds the head back until the body starts.

    uvicorn writes them apart, and each write is a system call and a packet.
    """

    __slots__ = ("_head", "_transport")

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._head: bytes | None = None  # empty once it has been sent

    def write(self, data: bytes) -> None:
        if self._head is None and not data.startswith(b"HTTP/1.1 100 "):
            self._head = data
        elif self._head:
            head, self._head = self._head, b""
            self._transport.write(head + data)
        else:
            self._transport.write(data)

    def __getattr__(self, name: str) -> object:
        return getattr(self._transport, name)


class Connection(HttpToolsProtocol):
    _in_request = False  # whether one has begun to arrive, and not ended
    _in_body = False
    _has_asked = False
    _is_last = False  # whether the request that is arriving asked to close the connection
    _framing_bytes = 0  # since the last byte of a body: a head, or a chunk's size or trailers
    _spare_chunks = 0.0  # that the body may still have, beyond one in each read
    _deadline = 0.0  # for what is arriving, or for the next request
    _stalled_since = 0.0  # if the client is not taking an answer

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._unanswered: deque[RequestResponseCycle] = deque()
        self._deadline = time.monotonic() + limits.PATIENCE_SECONDS
        if len(self.connections) > limits.CONNECTIONS:
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        for cycle in self._unanswered:  # uvicorn tells only the newest.
            cycle.disconnected = True
            cycle.message_event.set()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if not self._in_request and data.startswith(b"LIST "):
            data = LIST.encode() + data[4:]
        self._spare_chunks += 1
        # Outside a body, no more is parsed at once than a head may have.
        while data and not self.transport.is_closing():
            room = len(data) if self._in_body else limits.HEAD_BYTES - self._framing_bytes
            piece, data = data[:room], data[room:]
            self._framing_bytes += len(piece)
            super().data_received(piece)
            if self._framing_bytes >= limits.HEAD_BYTES:
                self._refuse(*_LONG_HEAD)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._in_request = True
        if self._has_asked:  # The first request's time counts from the connection.
            self._deadline = time.monotonic() + limits.PATIENCE_SECONDS

    def on_headers_complete(self) -> None:
        if self.parser.should_upgrade():  # The parser would pass over the body.
            self._stop_parsing(400, "there is no protocol to upgrade to: use HTTP/1.1")
        if len(self._unanswered) == limits.PIPELINED:
            self._stop_parsing(429, "too many requests are pipelined")
        # A head that came in one piece with the end of a body has not been counted.
        if not self._framing_bytes and self._head_bytes() > limits.HEAD_BYTES:
            self._stop_parsing(*_LONG_HEAD)
        super().on_headers_complete()
        if self._unanswered:  # uvicorn has stopped reading, and would not see the client go.
            self.flow.resume_reading()
        self.headers = []  # so that no trailer counts as a header
        if self.scope["method"] != "HEAD":
            self.cycle.transport = _OneWrite(self.transport)  # type: ignore[assignment]
        self._unanswered.append(self.cycle)
        self._in_body = self._has_asked = True
        self._framing_bytes, self._spare_chunks = 0, limits.SHORT_CHUNKS
        # To close while the body arrives would reset the connection, and lose a refusal.
        self._is_last = not (self.cycle.keep_alive and self.parser.should_keep_alive())
        self.cycle.keep_alive = True
        if self._is_last:  # uvicorn 0.32 would close for the header itself.
            headers = self.scope["headers"]
            self.scope["headers"] = [each for each in headers if each[0] != b"connection"]

    def on_body(self, body: bytes) -> None:
        self._framing_bytes = 0
        self._spare_chunks += len(body) / limits.LEAST_CHUNK_BYTES - 1
        if self._spare_chunks < 0:
            self._stop_parsing(400, "the body's chunks are too short")
        # The rest of a refused body is read, so that its sender gets to read the refusal. It earns
        # no time.
        if self._unanswered:
            self._deadline += len(body) / limits.LEAST_BYTES_A_SECOND
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._in_request = self._in_body = False
        self._framing_bytes = 0
        super().on_message_complete()
        if not self._unanswered:
            self._deadline = time.monotonic() + limits.IDLE_SECONDS
        if self._is_last:
            self.shutdown()

    def on_response_complete(self) -> None:
        self._unanswered.popleft()
        is_idle = not (self._in_request or self.transport.is_closing())
        seconds = limits.IDLE_SECONDS if is_idle else limits.PATIENCE_SECONDS
        self._deadline = time.monotonic() + seconds
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse(400, "the request is not valid HTTP/1.1")

    def pause_writing(self) -> None:
        self._stalled_since = time.monotonic()
        super().pause_writing()

    def resume_writing(self) -> None:
        self._stalled_since = 0.0
        super().resume_writing()

    def shutdown(self) -> None:
        """Closes it, once what has been asked is answered."""
        if not self._unanswered:
            self._deadline = min(self._deadline, time.monotonic() + limits.PATIENCE_SECONDS)
        super().shutdown()

    def end_if_late(self, now: float) -> None:
        if self._stalled_since and now > self._stalled_since + limits.PATIENCE_SECONDS:
            self.transport.abort()
        elif now > self._deadline and (self.transport.is_closing() or not self._owes_an_answer()):
            if self._in_request:
                self._refuse(408, "the request took too long to arrive")
            self.transport.abort()

    def _owes_an_answer(self) -> bool:
        """To a request that has arrived whole."""
        return len(self._unanswered) > self._in_body

    def _head_bytes(self) -> int:
        return len(self.url) + sum(len(name) + len(value) for name, value in self.headers)

    def _make_room(self) -> None:
        """Drops the connection that is nearest its deadline, of those that wait for no answer."""
        others = [each for each in self.connections if isinstance(each, Connection)]
        waiting = [each for each in others if not each._unanswered and each is not self]
        if not waiting:
            return self._refuse(503, "the service has too many connections")
        dropped = min(waiting, key=lambda each: each._deadline)
        self.connections.discard(dropped)
        dropped.transport.abort()

    def _stop_parsing(self, status: int, text: str) -> NoReturn:
        """For the parser's callbacks."""
        self._refuse(status, text)
        raise Refusal(status, text)

    def _refuse(self, status: int, text: str) -> None:
        if self.transport.is_closing():
            return
        # It must not land in the middle of another answer, or stand for an earlier request's.
        if not self._owes_an_answer() and not (self._in_body and self.cycle.response_started):
            body = bytes(Refusal(status, text).reply().body)
            head = b"content-type: application/json\r\ncontent-length: %d\r\nconnection: close"
            self.transport.write(STATUS_LINE[status] + head % len(body) + b"\r\n\r\n" + body)
        for cycle in self._unanswered:
            cycle.disconnected = True  # so that nothing more is written
        self.transport.close()
