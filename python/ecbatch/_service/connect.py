"""`ecbatch.connect`, which loads the client and its libraries only when it is called."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from .client import Client


def connect(
    url: str, token: str, ca_file: str | PathLike[str] | None = None, *, timeout: float = 600.0
) -> Client:
    """A client of `ecbatch serve`. Its `key(name)` gives a RemoteKey, whose calls run there.

    `ca_file` has the certificates to trust in place of the system's. `timeout` is the most seconds
    to wait for an answer, before a request is sent once more and then given up.
    Threads may share a client, but processes may not.
    """
    try:
        from .client import Client
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            'connect needs an extra: pip install "ecbatch[client]"', name=error.name
        ) from None
    return Client(url, token, ca_file, timeout)
