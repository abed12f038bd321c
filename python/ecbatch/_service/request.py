"""One request: what is known of it, and the share of the worker's memory that it holds."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any

from . import limits
from .access import Access, Token
from .calls import Call
from .keys import HeldKey
from .replies import Refusal, denied

Receive = Callable[[], Awaitable[dict[str, Any]]]


class Abandoned(Exception):
    """The client has gone, or has been dropped."""


class Load:
    """The weight of the requests that are accepted and not yet answered."""

    def __init__(self) -> None:
        self.total = 0
        self._by_token: Counter[str] = Counter()

    def add(self, token: Token, weight: int) -> None:
        if self._by_token[token.name] + weight > limits.TOKEN_WEIGHT:
            raise Refusal(429, "this token has too much work in flight")
        if self.total + weight > limits.TOTAL_WEIGHT:
            raise Refusal(503, "the service has too much work in flight")
        self._by_token[token.name] += weight
        self.total += weight

    def remove(self, token: Token, weight: int) -> None:
        self._by_token[token.name] -= weight
        self.total -= weight


class Request:
    # What the audit line tells. None of it is text from the client.
    token: Token | None = None
    key: HeldKey | None = None
    action = ""
    rows = 0

    weight = 0

    def __init__(
        self, identifier: str, scope: dict[str, Any], receive: Receive, access: Access, load: Load
    ) -> None:
        self.started = time.perf_counter()
        self.identifier = identifier
        self.method: str = scope["method"]
        self.query: bytes = scope["query_string"]
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        self.receive = receive
        self.access = access  # A reload does not change it under the request.
        self._load = load

    @property
    def caller(self) -> Token:
        assert self.token is not None
        return self.token

    @property
    def is_light(self) -> bool:
        """Whether its values are few enough for the event loop, and to share a batch."""
        return self.weight <= limits.LEAST_WEIGHT

    def authenticate(self) -> None:
        presented = self.headers.get(b"x-vault-token")
        if not presented:
            scheme, _, credentials = self.headers.get(b"authorization", b"").partition(b" ")
            presented = credentials if scheme.lower() == b"bearer" else b""
        self.token = self.access.authenticate(presented)

    def visible_key(self, name: str) -> HeldKey:
        """One on which the token has any call."""
        self.key = self.access.keys.get(name)
        if self.key is None or name not in self.caller.allow:
            raise denied()
        return self.key

    def granted(self, key: HeldKey, name: str) -> Call:
        if name in key.calls:
            self.action = name
        if name not in self.caller.allow[key.name]:
            raise denied()
        return key.calls[name]

    def require_method(self, *methods: str) -> None:
        if self.method not in methods:
            raise Refusal(405, "unsupported operation")
        if self.query:
            raise Refusal(400, "this route takes no query")

    def weigh(self, weight: int) -> None:
        """Raises its weight to so much, or refuses it."""
        if weight > limits.REQUEST_WEIGHT:
            raise Refusal(
                413,
                "the body, the results and each single value once a row may have"
                f" {limits.REQUEST_WEIGHT:,} bytes together",
            )
        if (more := max(weight, limits.LEAST_WEIGHT) - self.weight) > 0:
            self._load.add(self.caller, more)
            self.weight += more

    def release(self) -> None:
        if self.weight:
            self._load.remove(self.caller, self.weight)

    async def body(self, most: int) -> bytes:
        if b"content-encoding" in self.headers:
            raise Refusal(415, "a body must not be compressed")
        # The HTTP parser has checked the header, and holds the body to it. A chunked one has none.
        size = int(self.headers.get(b"content-length", b"").lstrip(b"0") or 0)
        pieces: list[bytes] = []
        received, has_more = 0, True
        while size <= most:
            if size >= self.weight:
                self.weigh(size)
            if not has_more:
                return b"".join(pieces)
            message = await self.receive()
            if message["type"] == "http.disconnect":
                raise Abandoned
            pieces.append(message["body"])
            received, has_more = received + len(message["body"]), message["more_body"]
            size = max(size, received)
        raise Refusal(413, f"this body may have at most {most:,} bytes")
