"""One worker process: it warms up, and then serves until its supervisor's pipe closes."""

import asyncio
import fcntl
import gc
import os
import resource
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import formatdate
from functools import partial
from multiprocessing.connection import Connection as Pipe

import uvicorn
import uvloop
from uvicorn.server import ServerState

from .._base import devices
from .._base.caches import clear_caches
from . import limits, log, orders
from .accepting import Acceptor
from .app import App
from .config import Config
from .connection import Connection
from .link import WorkerEnd
from .metrics import Metrics
from .warm_up import start_gpu, warm_up

_TICK_SECONDS = 0.25
_SPARE_FILES = 8


def run(config: Config, listener: socket.socket, pipe: Pipe, metrics: Metrics, number: int) -> None:
    """It sends None through the pipe when it serves, and after each Config that it is sent."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = limits.FILES if hard == resource.RLIM_INFINITY else hard - _SPARE_FILES
    most = min(allowed, limits.FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
    # Linux doubles the table of files as needed, and each time stops a threaded process for 15 ms.
    os.close(fcntl.fcntl(pipe.fileno(), fcntl.F_DUPFD, most - 1))
    log.take_over_messages()

    start_gpu()
    warm_up(config.access)
    uvloop.run(_Worker(config, pipe, metrics, number).serve(listener))


class _Worker:
    def __init__(self, config: Config, pipe: Pipe, metrics: Metrics, number: int) -> None:
        self._pipe, self._metrics, self._number = pipe, metrics, number
        self._app = App(config.access, metrics, number)
        self._tls = None if config.tls is None else config.tls.context()
        self._state = ServerState()
        self._is_stopping = False
        self._had_gpu = devices.GPU in devices.started

    async def serve(self, listener: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(_log_failure)
        settings = uvicorn.Config(
            self._app,
            interface="asgi3",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_keep_alive=limits.IDLE_SECONDS,
        )
        settings.load()
        protocol = partial(Connection, settings, self._state, {})
        self._acceptor = Acceptor(listener, protocol, self._tls, self._has_over_its_share)
        # A full collection stops every request, for a time that grows with what is loaded.
        gc.collect()
        gc.freeze()
        loop.add_signal_handler(signal.SIGTERM, self._stop)
        loop.add_reader(self._pipe.fileno(), self._hear)
        self._tick()
        self._report()

        while not self._is_stopping:
            await asyncio.sleep(_TICK_SECONDS)
            self._tick()
        self._acceptor.close()
        while self._state.connections or self._state.tasks:
            for connection in list(self._state.connections):
                if not connection.transport.is_closing():
                    connection.shutdown()
            await asyncio.sleep(_TICK_SECONDS / 10)
            self._tick()
        self._app.audit.flush()
        self._app.work.close()

    def _stop(self) -> None:
        self._is_stopping = True

    def _has_over_its_share(self) -> bool:
        self._publish()
        total = self._metrics.total
        return self._connections() * total("workers") > total("connections")

    def _connections(self) -> int:
        return len(self._state.connections) + len(self._acceptor.opening)

    def _report(self) -> None:
        with suppress(OSError):  # The supervisor is stopping, which the pipe tells next.
            self._pipe.send(None)

    def _hear(self) -> None:
        loop = asyncio.get_running_loop()
        with _spare_files():
            order = orders.receive(self._pipe)
            if order is None:
                loop.remove_reader(self._pipe.fileno())
                self._stop()
            elif isinstance(order, socket.socket):
                self._linking = loop.create_task(self._link(order))
            else:
                self._reload(order)

    async def _link(self, end: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        _, self._app.work.link = await loop.connect_accepted_socket(WorkerEnd, end)

    def _reload(self, config: Config) -> None:
        loop = asyncio.get_running_loop()
        kept = {key.private for key in config.access.keys.values()}
        drops_tables = any(
            key.curve == "sm9" and key.private not in kept for key in self._app.access.keys.values()
        )
        # A token that was taken away is refused from now on, without waiting for the warm-up.
        self._app.access = config.access
        if config.tls is not None and self._tls is not None:
            # A context cannot drop a certificate, so each handshake is handed to the newest.
            newest = config.tls.context()
            self._tls.sni_callback = lambda peer, *_: setattr(peer, "context", newest)
        loop.run_in_executor(None, _adopt, config, drops_tables).add_done_callback(
            lambda _: self._report()
        )

    def _tick(self) -> None:
        now = time.monotonic()
        for connection in list(self._state.connections):
            assert isinstance(connection, Connection)
            connection.end_if_late(now)
        if (link := self._app.work.link) is not None and link.take_back_if_late(now):
            log.event("verifier_late", worker=self._number)
        self._state.default_headers = [(b"date", formatdate(usegmt=True).encode())]
        has_gpu = devices.GPU in devices.started
        if has_gpu != self._had_gpu:
            log.event("gpu_found" if has_gpu else "gpu_lost", worker=self._number)
        self._had_gpu = has_gpu
        self._publish()

    def _publish(self) -> None:
        self._metrics.set_gauges(
            self._number,
            connections=self._connections(),
            weight_bytes=self._app.load.total,
            gpu_workers=self._had_gpu,
            workers=1,
        )


@contextmanager
def _spare_files() -> Iterator[None]:
    """A socket or a certificate from the supervisor needs some, though connections have all."""
    most, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most + _SPARE_FILES, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _adopt(config: Config, drops_tables: bool) -> None:
    if drops_tables:  # The table of an SM9 key is as secret as the key.
        clear_caches()
    warm_up(config.access)


def _log_failure(_: asyncio.AbstractEventLoop, context: dict[str, object]) -> None:
    error = context.get("exception")
    if isinstance(error, BaseException) and not isinstance(error, OSError):  # as a client causes
        log.failure(error)
