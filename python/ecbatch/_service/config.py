"""The service's configuration, from its file or from the command's flags."""

import ipaddress
import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from .._keys.disk import read_file
from . import keys, tokens
from .access import Access, Token
from .tls import Tls

DEFAULT_LISTEN = "127.0.0.1:8200"
_HOST_AND_PORT = re.compile(r"(?:\[(.+)\]|([^:]+)):([0-9]{1,5})")
_MOST_WORKERS = 256
_SIGNATURE_CALLS = frozenset(("sign", "verify"))


class _Entry(msgspec.Struct, forbid_unknown_fields=True):
    pass


class _KeyEntry(_Entry):
    file: str
    password_file: str | None = None


class _TokenEntry(_Entry):
    sha256: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-fA-F]{64}\Z")]
    allow: dict[str, frozenset[str]] = {}
    identity_prefix: str = ""


class _File(_Entry):
    listen: str = DEFAULT_LISTEN
    tls_certificate: str | None = None
    tls_key: str | None = None
    workers: int = 1
    keys: dict[str, Any] = {}
    tokens: dict[str, Any] = {}


class Address(NamedTuple):
    host: str  # as the configuration has it
    family: socket.AddressFamily
    resolved: tuple[Any, ...]


@dataclass(frozen=True, repr=False)
class Config:
    address: Address
    tls: Tls | None
    workers: int
    access: Access

    def __post_init__(self) -> None:
        if not 1 <= self.workers <= _MOST_WORKERS:
            raise ValueError(f"workers must be from 1 to {_MOST_WORKERS}")
        if self.tls is None and not ipaddress.ip_address(self.address.resolved[0]).is_loopback:
            raise ValueError(
                f"{self.address.host} is not a loopback address, so it needs TLS: give"
                " tls_certificate and tls_key in a configuration file"
            )


def from_file(path: Path) -> Config:
    with _naming(str(path)):
        text = read_file(path, "the configuration")[0].decode("utf-8-sig")
        file = msgspec.toml.decode(text, type=_File)
        if (file.tls_certificate is None) != (file.tls_key is None):
            raise ValueError("tls_certificate and tls_key go together")
        tls = None
        if file.tls_certificate is not None and file.tls_key is not None:
            tls = Tls.read(path.parent / file.tls_certificate, path.parent / file.tls_key)
        held = [_key_of(name, entry, path.parent) for name, entry in file.keys.items()]
        access = Access(held, [_token_of(*each) for each in file.tokens.items()])
        return Config(_address(file.listen), tls, file.workers, access)


def from_flags(
    files: Mapping[str, Path], password_file: Path | None, listen: str, workers: int, token: str
) -> Config:
    """With one token, which may sign and verify with each key."""
    held = [_key(name, path, password_file) for name, path in files.items()]
    allow = {key.name: _SIGNATURE_CALLS.intersection(key.calls) for key in held}
    for name, calls in allow.items():
        if not calls:
            raise ValueError(f"the key {name} neither signs nor verifies, so it needs --config")
    access = Access(held, [Token("default", tokens.digest_of(token.encode()), allow)])
    return Config(_address(listen), None, workers, access)


def _key_of(name: str, table: object, folder: Path) -> keys.HeldKey:
    tokens.check_name(name, "key")
    with _naming(f"the key {name}"):
        entry = msgspec.convert(table, _KeyEntry)
    password_file = None if entry.password_file is None else folder / entry.password_file
    return _key(name, folder / entry.file, password_file)


def _key(name: str, path: Path, password_file: Path | None) -> keys.HeldKey:
    tokens.check_name(name, "key")
    with _naming(f"the key {name}"):
        return keys.load(name, path, password_file)


def _token_of(name: str, table: object) -> Token:
    tokens.check_name(name, "token")
    with _naming(f"the token {name}"):
        entry = msgspec.convert(table, _TokenEntry)
    allow = {key: calls for key, calls in entry.allow.items() if calls}
    return Token(name, bytes.fromhex(entry.sha256), allow, entry.identity_prefix.encode())


def _address(listen: str) -> Address:
    match = _HOST_AND_PORT.fullmatch(listen)
    if match is None or int(match[3]) >= 1 << 16:
        raise ValueError(f"listen must be a host and a port, as {DEFAULT_LISTEN} or [::1]:8200")
    host = match[1] or match[2]
    try:
        family, *_, resolved = socket.getaddrinfo(host, match[3], type=socket.SOCK_STREAM)[0]
    except OSError as error:
        raise ValueError(f"listen: {host}: {error.strerror}") from None
    return Address(host, family, resolved)


@contextmanager
def _naming(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, msgspec.MsgspecError) as error:
        raise ValueError(f"{what}: {error}") from None
