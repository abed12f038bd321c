"""The log: a JSON object a line, on standard error. It holds no text from a request."""

import asyncio
import logging
import os
import select
import traceback
import warnings
from contextlib import suppress
from datetime import datetime, timezone

import msgspec

from .request import Request


class _Audit(msgspec.Struct, tag_field="event", tag="request", gc=False):
    time: datetime
    id: str
    client: str | None
    token: str | None
    key: str | None
    call: str | None
    rows: int
    status: int


def take_over_messages() -> None:
    """Warnings become events. Libraries log nothing, as they could quote a request."""
    logging.disable()
    warnings.simplefilter("always", RuntimeWarning)
    warnings.showwarning = lambda message, *_, **__: event("warning", text=str(message))


def event(name: str, **facts: object) -> None:
    _write([msgspec.json.encode({"event": name, "time": datetime.now(timezone.utc), **facts})])


def failure(error: BaseException, **facts: object) -> None:
    """Its type and where it came from, but not its text, which could quote a request."""
    frames = traceback.extract_tb(error.__traceback__)
    where = [f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames]
    event("failure", type=type(error).__name__, frames=where, **facts)


class Audit:
    """Writes the lines of all requests that end in one turn of the event loop together."""

    def __init__(self) -> None:
        self._lines: list[bytes] = []

    def add(self, request: Request, client: str | None, status: int) -> None:
        if not self._lines:
            asyncio.get_running_loop().call_soon(self.flush)
        token, key = request.token, request.key
        entry = _Audit(
            datetime.now(timezone.utc),
            request.identifier,
            client,
            None if token is None else token.name,
            None if key is None else key.name,
            request.action or None,
            request.rows,
            status,
        )
        self._lines.append(msgspec.json.encode(entry))

    def flush(self) -> None:
        lines, self._lines = self._lines, []
        _write(lines)


def _write(lines: list[bytes]) -> None:
    """In pieces that a pipe takes whole, so that the lines of several workers do not mix."""
    count = max(1, select.PIPE_BUF // (1 + max(map(len, lines), default=0)))
    with suppress(OSError):  # That nobody reads the log does not stop the service.
        for start in range(0, len(lines), count):
            os.write(2, b"\n".join(lines[start : start + count]) + b"\n")
