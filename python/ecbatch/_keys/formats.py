"""Telling the format of a key file's contents."""

import codecs
import importlib.util
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from .._base.status import Cause, describe
from . import armour, jwk, openssh
from .refusals import WrongPassword
from .stored_key import StoredKey

_T = TypeVar("_T")

# Far more than any key, or any bundle of certificates.
MOST_BYTES = 1 << 22
_LIBRARIES = ("asn1crypto", "bcrypt", "cryptography")
_BOMS = codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE


class UnknownFormat(ValueError):
    pass


def require_libraries() -> None:
    if not all(map(importlib.util.find_spec, _LIBRARIES)):
        raise ImportError('keys in PEM or DER need an extra: pip install "ecbatch[keys]"')


def read(data: object, password: object, *, private: bool | None) -> StoredKey:
    """`private` is what is wanted of a file that has both kinds of key, or None for either."""
    secret = password_bytes(password)
    if isinstance(data, Mapping):
        return jwk.read(data)
    contents = contents_of(data)
    text = text_of(contents)
    if text.lstrip().startswith("{"):
        return jwk.read(jwk.parse(text))
    is_text = not armour.has_der(text)
    if is_text and "-----BEGIN " not in text and openssh.has_public_line(text):
        return openssh.read_public(text)

    require_libraries()
    from . import containers

    key = containers.read_der(armour.from_bare_text(text) or contents, secret, private=private)
    if key is not None:
        return key
    if is_text and "-----BEGIN " in text:
        return containers.read_pem(text, secret, private=private)
    if contents.startswith((b"\xfe\xed\xfe\xed", b"\xce\xce\xce\xce")):
        raise ValueError(
            "this is a Java keystore: `keytool -importkeystore -deststoretype pkcs12` converts it"
        )
    raise UnknownFormat(
        "the data is not PEM, a JWK, or the DER of PKCS#8, SEC 1, PKCS#12, a SubjectPublicKeyInfo"
        " or a certificate; a bare key, in bytes or hex, needs no loading"
    )


def text_of(contents: bytes) -> str:
    # PowerShell's > writes UTF-16, and Notepad may add a BOM.
    is_wide = contents.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return contents.decode("utf-16" if is_wide else "utf-8-sig", "replace")


def with_password_in(contents: bytes | None, load: Callable[[bytes | None], _T]) -> _T:
    """Loads with the first line of a password file, or with None if there is no such file.

    A line that has a BOM is tried without it and then with it, since OpenSSL takes it for text.
    """
    if contents is None:
        return load(None)
    if contents.startswith(_BOMS):
        with suppress(WrongPassword):
            return load(_first_line(text_of(contents).encode()))
    return load(_first_line(contents))


def _first_line(contents: bytes) -> bytes:
    return (contents.splitlines() or [b""])[0]


def password_bytes(password: object) -> bytes | None:
    if password is None:
        return None
    if isinstance(password, bytes | bytearray):
        return bytes(password)
    if not isinstance(password, str):
        raise TypeError(f"password must be bytes or str, not {type(password).__name__}")
    # The codec's exception holds the password, so it must not become our context.
    with suppress(UnicodeError):
        return password.encode()
    raise ValueError(describe(Cause.NOT_UNICODE, "password"))


def new_password(password: object) -> bytes | None:
    if (secret := password_bytes(password)) == b"":
        raise ValueError("the password is empty: pass None for a key that is not encrypted")
    return secret


def contents_of(data: object) -> bytes:
    if not isinstance(data, str | bytes | bytearray | memoryview):
        raise TypeError(
            f"expected the contents of a key file as bytes or str, or a JWK as a dict, not"
            f" {type(data).__name__}"
        )
    if len(data) > MOST_BYTES:
        raise ValueError(f"a key file has at most {MOST_BYTES:,} bytes, not {len(data):,}")
    return data.encode(errors="replace") if isinstance(data, str) else bytes(data)
