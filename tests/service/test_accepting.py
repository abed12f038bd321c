"""What a worker takes from the shared port in one turn of its loop."""

import asyncio
import errno
import os
import socket
from contextlib import ExitStack

import pytest
import uvloop

from ecbatch._service import accepting
from ecbatch._service.accepting import Acceptor


class Closing(asyncio.Protocol):
    def connection_made(self, transport):
        transport.close()


@pytest.mark.parametrize(("share", "taken"), [(0, 1), (20, 21), (1000, accepting._MOST_A_TURN)])
def test_a_worker_below_its_share_catches_up_in_one_turn(share, taken):
    async def main():
        with ExitStack() as stack:
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            acceptor = Acceptor(listener, Closing, None, lambda: len(acceptor.opening) > share)
            for _ in range(100):
                stack.enter_context(socket.create_connection(listener.getsockname()))
            acceptor._hear()
            acceptor.close()
            return len(await asyncio.gather(*acceptor.opening))

    assert uvloop.run(main()) == taken


def test_a_worker_without_files_does_not_spin():
    tries = []

    class Full(socket.socket):
        def accept(self):
            tries.append(None)
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    async def main():
        with Full() as listener:
            listener.bind(("127.0.0.1", 0))
            acceptor = Acceptor(listener, Closing, None, lambda: False)
            with socket.create_connection(listener.getsockname()):
                await asyncio.sleep(0.2)
            acceptor.close()

    uvloop.run(main())
    assert len(tries) < 20
