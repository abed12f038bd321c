"""The client's requests over HTTP, and the exceptions that the service's refusals stand for."""

import ipaddress
import os
import re
from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np
import urllib3

from .._base.status import Fault, bad_rows_error
from .replies import JSON

_KEPT_CONNECTIONS = 64
_CONNECT_SECONDS = 10.0
# No call changes the service, so any may be sent again. The pauses add up to about 13 seconds.
_RETRY = urllib3.Retry(
    total=7,
    connect=2,
    read=1,  # for a connection that was kept, and has been closed meanwhile
    other=0,
    redirect=False,
    allowed_methods=None,
    status_forcelist=(429, 502, 503),
    backoff_factor=0.1,
    raise_on_status=False,
    respect_retry_after_header=False,
)


class Busy(ConnectionError):
    """The token's share was full at the last try."""


class Transport:
    def __init__(
        self, url: str, token: str, ca_file: str | os.PathLike[str] | None, timeout: float
    ) -> None:
        parts = urllib3.util.parse_url(url)
        if parts.scheme not in ("http", "https") or not parts.host or parts.auth or parts.query:
            raise ValueError("the URL must be like https://host:8200")
        if parts.scheme == "http" and (ca_file is not None or not _is_loopback(parts.host)):
            raise ValueError("the URL must be https, unless it is of loopback and has no ca_file")
        # The error of the HTTP library would quote it.
        if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
            raise ValueError("the token must be a str of ASCII, without spaces or a line's end")
        self.url, self._token = parts.url.rstrip("/"), token
        self._pool = urllib3.PoolManager(
            maxsize=_KEPT_CONNECTIONS,
            timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=timeout),
            retries=_RETRY,
            ca_certs=None if ca_file is None else os.fspath(ca_file),
        )

    def close(self) -> None:
        self._pool.clear()

    def send(self, path: str, body: Any = None, content_type: bytes = JSON) -> bytes:
        """A POST, or without a body a GET."""
        try:
            response = self._pool.request(
                "GET" if body is None else "POST",
                f"{self.url}/v1/ecbatch/{path}",
                body=body,
                headers={"X-Vault-Token": self._token, "Content-Type": content_type.decode()},
                redirect=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise ConnectionError(f"{self.url}: {getattr(error, 'reason', error)}") from None
        if response.status != 200:
            raise self._error(response.status, response.data)
        return response.data

    def _error(self, status: int, body: bytes) -> Exception:
        try:
            facts: Mapping[str, Any] = msgspec.json.decode(body, type=dict[str, Any])
            text = str(facts["errors"][0])
        except (msgspec.DecodeError, LookupError):  # It is a proxy's.
            return ConnectionError(f"{self.url} answered with the status {status}")
        if status == 403:
            return PermissionError(text)
        if facts.get("type") == "InvalidRowError":
            fault = Fault(facts["operand"], facts["cause"], text)
            return bad_rows_error(np.ones(1, np.uint8), fault)
        if status in (400, 413):
            return TypeError(text) if facts.get("type") == "TypeError" else ValueError(text)
        kind = Busy if status == 429 else ConnectionError
        return kind(f"{self.url} answered with the status {status}: {text}")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"
