"""Taking connections from the port that the workers share, so that each has about as many."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

from . import limits

_PAUSE_SECONDS, _FAILURE_SECONDS = 1e-3, 0.05
_MOST_AFTER_A_PAUSE = 8  # A busy worker's turns are long, and one in each would be too few.
_MOST_A_TURN = 64  # within its share. With fewer than after a pause, it would never catch up.


class Acceptor:
    """Left to race, the first worker to wake takes most of a burst, and later falls behind."""

    def __init__(
        self,
        listener: socket.socket,
        protocol: Callable[[], asyncio.Protocol],
        tls: ssl.SSLContext | None,
        has_over_its_share: Callable[[], bool],
    ) -> None:
        self.opening: set[asyncio.Task[None]] = set()  # as those in a TLS handshake
        self._listener, self._protocol, self._tls = listener, protocol, tls
        self._has_over_its_share = has_over_its_share
        self._loop = asyncio.get_running_loop()
        self._pause: asyncio.TimerHandle | None = None
        listener.setblocking(False)
        listener.listen(limits.CONNECTIONS)
        self._loop.add_reader(listener.fileno(), self._hear)

    def close(self) -> None:
        if self._pause is not None:
            self._pause.cancel()
        self._loop.remove_reader(self._listener.fileno())
        self._listener.close()

    def _hear(self) -> None:
        """A worker with more than its share lets the others go first, but does not rely on them."""
        if self._has_over_its_share():
            return self._pause_for(_PAUSE_SECONDS)
        for _ in range(_MOST_A_TURN):
            if not self._accept() or self._has_over_its_share():
                break

    def _pause_for(self, seconds: float) -> None:
        self._loop.remove_reader(self._listener.fileno())
        self._pause = self._loop.call_later(seconds, self._resume)

    def _resume(self) -> None:
        self._loop.add_reader(self._listener.fileno(), self._hear)
        for _ in range(_MOST_AFTER_A_PAUSE):
            if not self._accept():
                break

    def _accept(self) -> bool:
        """Whether it took one."""
        try:
            accepted = self._listener.accept()[0]
        except (BlockingIOError, ConnectionAbortedError):
            return False
        except OSError:  # as when the process is out of files
            self._pause_for(_FAILURE_SECONDS)
            return False
        self.opening.add(task := self._loop.create_task(self._open(accepted)))
        task.add_done_callback(self.opening.remove)
        return True

    async def _open(self, accepted: socket.socket) -> None:
        with suppress(OSError):  # as a client causes
            await self._loop.connect_accepted_socket(
                self._protocol,
                accepted,
                ssl=self._tls,
                ssl_handshake_timeout=limits.PATIENCE_SECONDS if self._tls else None,
            )
