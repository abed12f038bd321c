"""What the supervisor sends to a child through its pipe: a Config, or an end of a socket pair."""

import os
import socket
from multiprocessing.connection import Connection as Pipe
from multiprocessing.reduction import recv_handle, send_handle

from .config import Config


def send(pipe: Pipe, order: Config | socket.socket) -> None:
    if isinstance(order, Config):
        return pipe.send(order)
    # To pickle a socket, multiprocessing would listen on another.
    pipe.send(None)
    send_handle(pipe, order.fileno(), None)


def receive(pipe: Pipe) -> Config | socket.socket | None:
    """None once the supervisor has closed the pipe."""
    # The event loop has made it non-blocking, but an order may arrive in pieces.
    os.set_blocking(pipe.fileno(), True)
    try:
        config: Config | None = pipe.recv()
        return socket.socket(fileno=recv_handle(pipe)) if config is None else config
    except (EOFError, OSError):
        return None
