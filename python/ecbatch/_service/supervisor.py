"""The first process: it reads the configuration, keeps the workers running, and hears signals.

It never starts CUDA, so it can fork a worker at any time.
"""

import multiprocessing
import os
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection as Pipe
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from .._base import devices
from .._base.errors import DeviceError
from . import log
from .config import Config
from .metrics import Metrics

_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_RESTART_SECONDS = 1.0  # so that a worker which cannot start does not spin
_UNSENT_BYTES = 128 << 10


@dataclass
class _Child:
    process: BaseProcess
    pipe: Pipe
    owes: int = 1  # reports: one for its start, and one for each reload


def serve(read_config: Callable[[], Config], announce: Callable[[str], None]) -> None:
    """Returns after SIGTERM or SIGINT. `announce` gets the URL, once every worker is warm."""
    if devices.parse(None) not in (None, devices.CPU):
        raise ValueError(
            "ECBATCH_DEVICE must be auto or cpu here: CUDA_VISIBLE_DEVICES chooses a GPU"
        )
    _Supervisor(read_config).run(announce)


class _Supervisor:
    def __init__(self, read_config: Callable[[], Config]) -> None:
        self._read_config = read_config
        self._config = read_config()
        self._listener = _bound(self._config)
        self._metrics = Metrics(self._config.workers)
        self._children: dict[int, _Child] = {}
        self._signals, self._signals_in = socket.socketpair()

    def run(self, announce: Callable[[str], None]) -> None:
        self._signals_in.setblocking(False)
        signal.set_wakeup_fd(self._signals_in.fileno())
        for each in _SIGNALS:
            signal.signal(each, lambda *_: None)
        try:
            for number in range(self._config.workers):
                self._start(number)
            self._watch(announce)
        finally:
            self._listener.close()
            for child in self._children.values():
                child.pipe.close()
            for child in self._children.values():
                child.process.join()

    def _watch(self, announce: Callable[[str], None]) -> None:
        is_up = is_reloading = False
        while True:
            ready = wait([self._signals, *(child.pipe for child in self._children.values())])
            if self._signals in ready:
                if set(self._signals.recv(256)) != {signal.SIGHUP}:
                    return log.event("stopping")
                is_reloading |= self._reload()
            for number, child in list(self._children.items()):
                if child.pipe in ready:
                    self._hear(number, is_up)
            if any(child.owes for child in self._children.values()):
                continue
            if not is_up:
                log.event("serving", url=self._url(), workers=self._config.workers)
                announce(self._url())
            if is_reloading:
                log.event("reloaded")
            is_up, is_reloading = True, False

    def _hear(self, number: int, is_up: bool) -> None:
        child = self._children[number]
        with suppress(EOFError, OSError):
            child.pipe.recv()
            child.owes -= 1
            return
        child.pipe.close()
        child.process.join()
        if not is_up:
            raise ChildProcessError("a worker could not start")
        log.event("worker_ended", worker=number, status=child.process.exitcode)
        self._metrics.set_gauges(number)
        time.sleep(_RESTART_SECONDS)
        self._start(number)

    def _reload(self) -> bool:
        old = self._config
        try:
            new = self._read_config()
            if (new.address, new.workers, not new.tls) != (old.address, old.workers, not old.tls):
                raise ValueError("listen, workers and whether there is TLS change only at a start")
        except Exception as error:
            log.event("reload_refused", reason=str(error) or type(error).__name__)
            return False
        self._config = new
        for child in self._children.values():
            with suppress(OSError):  # It has ended, and its successor gets the new one.
                child.pipe.send(new)
                child.owes += 1
        return True

    def _start(self, number: int) -> None:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        process = context.Process(target=self._be_worker, args=(number, theirs))
        self._children[number] = _Child(process, ours)
        process.start()
        theirs.close()

    def _be_worker(self, number: int, pipe: Pipe) -> None:
        signal.set_wakeup_fd(-1)
        for each in _SIGNALS:  # A terminal sends them to every process of the service.
            signal.signal(each, signal.SIG_IGN)
        # A worker learns that the supervisor is gone when the last copy of its end is closed.
        for child in self._children.values():
            child.pipe.close()
        try:
            from . import worker  # Its libraries start threads, which a fork would not copy.

            worker.run(self._config, self._listener, pipe, self._metrics, number)
        except Exception as error:
            is_plain = isinstance(error, DeviceError | OSError | ImportError)
            log.failure(error, worker=number, reason=str(error) if is_plain else None)
            os._exit(1)

    def _url(self) -> str:
        host = self._config.address.host
        scheme, port = "https" if self._config.tls else "http", self._listener.getsockname()[1]
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"


def _bound(config: Config) -> socket.socket:
    """It is not listening yet. The first worker that is warm makes it so."""
    listener = socket.socket(config.address.family)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    # The kernel then asks for more of an answer as soon as a client has taken some.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
    try:
        listener.bind(config.address.resolved)
    except OSError as error:
        listener.close()
        host, port = config.address.host, config.address.resolved[1]
        raise ValueError(f"cannot listen on port {port} of {host}: {error.strerror}") from None
    return listener
