"""The client of the service, whose keys have the calls of their curves."""

import inspect
import os
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import msgspec

from .._base import names
from . import tokens
from .calls import Call, calls_of
from .parts import pace_of
from .remote_call import remote_call
from .transport import Transport


class _Description(msgspec.Struct):
    curve: str
    kind: str
    public_key: bytes
    gpu_workers: int = 0


class RemoteKey:
    """A key that the service holds, from `Client.key`.

    It has the calls of its curve that its kind serves, without the key operand:
    `key.sign(messages)` stands for `curve.sign(keys, messages)`. On SM9 the master public key is
    left out too. The calls take no `device`, `threads` or `unsafe_nonces`.

    Attributes:
        name (str): The key's name in the service.
        curve: Its curve, such as `ecbatch.p256`, whose own calls run locally.
        kind (str): "private" or "public", or on SM9 one of the kinds of `sm9.load_key`.
        public_key (bytes): Its public key, in the form of the curve's `public_keys`. On SM9 it is
            the master public key.
    """

    def __init__(self, transport: Transport, name: str) -> None:
        tokens.check_name(name, "key")
        self._transport, self._path = transport, quote(name)
        found = msgspec.json.decode(transport.send(self._path), type=_Description)
        self.name, self.kind = name, found.kind
        self.curve = names.curve(found.curve)
        self.public_key, self._gpu_workers = found.public_key, found.gpu_workers
        for call in calls_of(found.curve, found.kind).values():
            setattr(self, call.name, self._method(call))

    def __repr__(self) -> str:
        return f"<the {self.curve.name} key {self.name} at {self._transport.url}>"

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        served = ", ".join(calls_of(self.curve.name, self.kind))
        raise AttributeError(f"the key {self.name} has no call {name!r}, but only {served}")

    def _method(self, call: Call) -> Callable[..., Any]:
        kept = (*call.operands, *call.options, "n", "errors", "progress")
        signature = inspect.Signature(
            [each for each in call.known.signature.parameters.values() if each.name in kept]
        )
        transport, path = self._transport, f"{self._path}/{call.name}"
        pace = pace_of(call, self._gpu_workers)

        def method(*arguments: Any, **options: Any) -> Any:
            try:
                given = signature.bind(*arguments, **options).arguments
            except TypeError as error:
                raise TypeError(f"{call.name}: {error}") from None
            return remote_call(transport, path, call, pace, dict(given))

        method.__name__, method.__doc__ = call.name, call.method.__doc__
        method.__signature__ = signature  # type: ignore[attr-defined]
        return method


class Client:
    """What `ecbatch.connect` gives. Leaving a `with` block closes its connections."""

    def __init__(
        self, url: str, token: str, ca_file: str | os.PathLike[str] | None, timeout: float
    ) -> None:
        self._transport = Transport(url, token, ca_file, timeout)

    def __repr__(self) -> str:
        return f"<ecbatch client of {self._transport.url}>"

    def key(self, name: str) -> RemoteKey:
        """The key that the service holds under that name. It asks the service to describe the key.

        Raises PermissionError if there is no such key, or the token has no call on it.
        """
        return RemoteKey(self._transport, name)

    def close(self) -> None:
        """Closes the connections that are kept open. A later call opens a new one."""
        self._transport.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
