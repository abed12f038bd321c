"""The keys that the service holds, from their files."""

import os
import stat
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .._base import names
from .._base.errors import PasswordNeeded
from .._keys import formats
from .._keys.disk import read_file
from .._keys.files import identify
from .calls import PRIVATE_PARAMETERS, Call, calls_of


@dataclass(frozen=True, repr=False)
class HeldKey:
    name: str
    curve: str
    kind: str  # "private", "public", or one of SM9's
    private: bytes  # empty if there is none
    public: bytes  # on SM9, the master public key
    modified: float  # when its file was

    @property
    def calls(self) -> dict[str, Call]:
        return calls_of(self.curve, self.kind)

    def operands(self, call: Call) -> dict[str, bytes]:
        """The key as the call takes it."""
        return {parameter: self._as(parameter) for parameter in call.held}

    def _as(self, parameter: str) -> bytes:
        if parameter in PRIVATE_PARAMETERS:
            return self.private
        return self.public[:32] if parameter == "x_only_keys" else self.public


def load(name: str, path: Path, password_file: Path | None) -> HeldKey:
    data, status = read_file(path, "its file")
    secret = None
    if password_file is not None:
        secret, of_password = read_file(password_file, "its password file")
        require_private(password_file, of_password)
    key = _decoded(name, data, secret, status.st_mtime)
    if key.private:
        require_private(path, status)
    if not key.calls:
        raise ValueError(f"a public key of {key.curve} serves no call")
    return key


def require_private(path: Path, status: os.stat_result) -> None:
    if status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        mode = stat.S_IMODE(status.st_mode)
        raise ValueError(f"{path} is open to other users (mode {mode:03o}): run chmod 600 on it")


def _decoded(name: str, data: bytes, secret: bytes | None, modified: float) -> HeldKey:
    try:
        return HeldKey(name, *formats.with_password_in(secret, partial(_parts, data)), modified)
    except PasswordNeeded:
        raise ValueError("it is encrypted, and has no password file") from None
    except formats.UnknownFormat:
        raise ValueError("its file is not PEM, DER or a JWK, which name their curve") from None


def _parts(data: bytes, password: bytes | None) -> tuple[str, str, bytes, bytes]:
    name, kind = identify(data, password)
    curve: Any = names.curve(name)
    if kind == "public":
        return name, kind, b"", curve.load_public_key(data)
    if kind == "private":
        private = curve.load_private_key(data, password)
        return name, kind, private, bytes(curve.public_keys(private, device="cpu")[0])
    private = b"" if kind.endswith("_public") else curve.load_key(data, kind, password)
    return name, kind, private, curve.load_master_public(data, password)
