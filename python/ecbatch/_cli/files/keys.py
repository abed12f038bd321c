"""Keys from the files that flags name."""

import getpass
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..._base.errors import PasswordNeeded
from ..._keys import armour, files
from ..._keys.disk import read_file
from ..._keys.formats import UnknownFormat, text_of, with_password_in


def public_key(curve: Any, path: Path, *, x_only: bool = False) -> bytes:
    data = _contents(path, "--public-key")
    try:
        try:
            key = bytes(curve.load_public_key(data))
        except UnknownFormat:
            if (digits := armour.hex_digits(text_of(data))) is None:
                raise
            is_x = x_only and len(digits) == 2 * curve._kinds.p_width
            key = files.bare_public(curve, "02" * is_x + digits)
    except ValueError as error:
        is_private = _loads(curve.load_private_key, data)
        cause = "this is a private key, not a public one" if is_private else error
        raise ValueError(f"{path}: {cause}") from None
    return key[: curve._kinds.p_width] if x_only else key


def private_key(curve: Any, path: Path, password_file: Path | None) -> bytes:
    data = _contents(path, "--key")
    secret = None if password_file is None else _contents(password_file, "--password-file")
    try:
        try:
            return bytes(with_password_in(secret, partial(curve.load_private_key, data)))
        except PasswordNeeded:
            return bytes(curve.load_private_key(data, _typed_password(path)))
        except UnknownFormat:
            if (digits := armour.hex_digits(text_of(data))) is None:
                raise
            return files.bare_private(curve, digits)
    except ValueError as error:
        is_public = _loads(curve.load_public_key, data)
        cause = "this is a public key, not a private one" if is_public else error
        raise ValueError(f"{path}: {cause}") from None


def _typed_password(path: Path) -> str:
    if sys.stdin.isatty():
        with suppress(EOFError):
            return getpass.getpass(f"Password of {path}: ")
    raise ValueError(
        "the key is encrypted: type its password at a terminal, or use --password-file"
    )


def _loads(load: Callable[[bytes], object], data: bytes) -> bool:
    with suppress(ValueError):
        load(data)
        return True
    return False


def _contents(path: Path, flag: str) -> bytes:
    return read_file(path, f"the file of {flag}")[0]
