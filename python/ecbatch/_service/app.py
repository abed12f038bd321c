"""The ASGI application: it lets a request in, routes it, and accounts for it."""

import itertools
import time
import uuid
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any
from urllib.parse import parse_qs

import msgspec

from .._base import devices
from . import library_routes, log, metrics, transit_routes
from .access import Access
from .replies import Refusal, Reply
from .request import Abandoned, Load, Receive, Request
from .work import Work

Send = Callable[[dict[str, Any]], Awaitable[None]]

# An answer leaves in pieces, so that it counts as in flight until the client has taken it.
_PIECE_BYTES = 256 << 10
# To ignore these would be to answer another request than the one that was made.
_UNSUPPORTED_HEADERS = (b"x-vault-namespace", b"x-vault-wrap-ttl")
# Each sets the status for a state that the service is never in. Vault's Go client sends them.
_HEALTH_PARAMETERS = {
    *("standbyok", "perfstandbyok", "standbycode", "performancestandbycode"),
    *("sealedcode", "uninitcode", "drsecondarycode", "removedcode", "haunhealthycode"),
}


class App:
    def __init__(self, access: Access, counts: metrics.Metrics, worker: int) -> None:
        self.access = access
        self.load, self.work, self.audit = Load(), Work(), log.Audit()
        self._counts, self._worker = counts, worker
        # A request's identifier has the form of a UUID, and ends in a count.
        self._prefix, self._serials = str(uuid.uuid4())[:24], itertools.count()
        self._version = version("ecbatch")

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        if scope["path"] == "/v1/sys/health":
            return await _send(send, self._health(scope))
        identifier = f"{self._prefix}{next(self._serials):012x}"
        request = Request(identifier, scope, receive, self.access, self.load)
        try:
            reply = await self._reply(request, scope["path"])
            seconds = time.perf_counter() - request.started
            self._counts.count(self._worker, request.action, reply.status, request.rows, seconds)
            self.audit.add(request, scope["client"] and scope["client"][0], reply.status)
            await _send(send, reply)
        finally:
            request.release()

    async def _reply(self, request: Request, path: str) -> Reply:
        try:
            request.authenticate()
            if any(map(request.headers.get, _UNSUPPORTED_HEADERS)):
                raise Refusal(400, "namespaces and response wrapping are not supported")
            match path.split("/"):
                case ["", "v1", "transit", *rest]:
                    return await transit_routes.answer(request, self.work, rest)
                case ["", "v1", "ecbatch", *rest]:
                    return await library_routes.answer(request, self.work, self._counts, rest)
                case ["", "metrics"]:
                    request.action = "metrics"
                    request.require_method("GET")
                    return Reply(self._counts.text(), metrics.CONTENT_TYPE)
            raise Refusal(404, "unsupported path")
        except Refusal as refusal:
            return refusal.reply()
        except Abandoned:
            return Reply(b"", status=metrics.ABANDONED)
        except MemoryError:
            return Refusal(503, "the service is short of memory").reply()
        except Exception as error:
            log.failure(error, id=request.identifier)
            return Refusal(500, "internal error").reply()

    def _health(self, scope: dict[str, Any]) -> Reply:
        if scope["method"] not in ("GET", "HEAD"):
            return Refusal(405, "unsupported operation").reply()
        query = scope["query_string"].decode("latin-1")
        if not parse_qs(query, keep_blank_values=True).keys() <= _HEALTH_PARAMETERS:
            return Refusal(400, "the query has a parameter that is not supported").reply()
        facts = {
            "initialized": True,
            "sealed": False,
            "standby": False,
            "performance_standby": False,
            "server_time_utc": int(time.time()),
            "version": self._version,
            "device": "cuda" if devices.GPU in devices.started else "cpu",
        }
        return Reply(msgspec.json.encode(facts))


async def _send(send: Send, reply: Reply) -> None:
    body, content_type, status = reply
    headers = [
        (b"content-type", content_type),
        (b"content-length", b"%d" % len(body)),
        (b"cache-control", b"no-store"),
    ]
    if status in (429, 503):
        headers.append((b"retry-after", b"1"))
    await send({"type": "http.response.start", "status": status, "headers": headers})
    if len(body) > _PIECE_BYTES:
        body = memoryview(body)
    while len(body) > _PIECE_BYTES:
        await send({"type": "http.response.body", "body": body[:_PIECE_BYTES], "more_body": True})
        body = body[_PIECE_BYTES:]
    await send({"type": "http.response.body", "body": body})
