"""The first process: it reads the configuration, keeps its children running, and hears signals.

It never starts CUDA, so it can fork a child at any time.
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
from . import log, orders
from .config import Config
from .link import is_for_verifier
from .metrics import Metrics

_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_RESTART_SECONDS = 1.0  # so that a worker which cannot start does not spin
_UNSENT_BYTES = 128 << 10
_VERIFIER = -1  # its number among the children


@dataclass
class _Child:
    process: BaseProcess
    pipe: Pipe
    owes: int = 1  # reports: one for its start, and one for each reload
    is_warm: bool = False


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
            self._start_verifier_if_needed()
            self._watch(announce)
        finally:
            self._listener.close()
            for child in self._children.values():
                child.pipe.close()
            if _VERIFIER in self._children:  # The workers take its rows back.
                self._children[_VERIFIER].process.kill()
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
        try:
            child.pipe.recv()
        except (EOFError, OSError):
            return self._replace(number, is_up)
        child.owes -= 1
        if not child.is_warm:
            child.is_warm = True
            for worker in range(self._config.workers) if number == _VERIFIER else [number]:
                self._link(worker)

    def _link(self, worker: int) -> None:
        """Gives it and the verifier a new socket pair, if both are warm."""
        pair = [self._children[each] for each in (worker, _VERIFIER) if each in self._children]
        if sum(child.is_warm for child in pair) == 2:
            for child, end in zip(pair, socket.socketpair(), strict=True):
                with end, suppress(OSError):  # It has ended, and its successor gets another.
                    orders.send(child.pipe, end)

    def _replace(self, number: int, is_up: bool) -> None:
        child = self._children.pop(number)
        child.pipe.close()
        child.process.join()
        if number == _VERIFIER:
            log.event("verifier_ended", status=child.process.exitcode)
            if not child.is_warm:  # as without a GPU. The workers do without it.
                return
        elif not is_up:
            raise ChildProcessError("a worker could not start")
        else:
            self._metrics.set_gauges(number)
            log.event("worker_ended", worker=number, status=child.process.exitcode)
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
                orders.send(child.pipe, new)
                child.owes += 1
        if self._metrics.total("gpu_workers"):
            self._start_verifier_if_needed()
        return True

    def _start_verifier_if_needed(self) -> None:
        access = self._config.access
        calls = (call for key in access.keys.values() for call in access.allowed_calls(key))
        may_share_gpu = self._config.workers > 1 and devices.parse(None) is None
        if may_share_gpu and _VERIFIER not in self._children and any(map(is_for_verifier, calls)):
            self._start(_VERIFIER)

    def _start(self, number: int) -> None:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()
        process = context.Process(target=self._be_child, args=(number, theirs))
        self._children[number] = _Child(process, ours)
        process.start()
        theirs.close()

    def _be_child(self, number: int, pipe: Pipe) -> None:
        signal.set_wakeup_fd(-1)
        for each in _SIGNALS:  # A terminal sends them to every process of the service.
            signal.signal(each, signal.SIG_IGN)
        # A child learns that the supervisor is gone when the last copy of its end is closed.
        for child in self._children.values():
            child.pipe.close()
        try:
            from . import verifier, worker  # Their libraries start threads, which no fork copies.

            if number == _VERIFIER:
                self._listener.close()
                verifier.run(self._config, pipe)
            else:
                worker.run(self._config, self._listener, pipe, self._metrics, number)
        except Exception as error:
            is_plain = isinstance(error, DeviceError | OSError | ImportError)
            name = "verifier" if number == _VERIFIER else number
            log.failure(error, worker=name, reason=str(error) if is_plain else None)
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
