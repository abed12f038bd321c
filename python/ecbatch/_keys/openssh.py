"""OpenSSH's Ed25519 keys: a public line (RFC 8709, section 4), and a private block."""

import base64
import re
from contextlib import suppress

from .._base.errors import PasswordNeeded
from .stored_key import StoredKey

_TYPE = r"(?:sk-)?(?:ssh|ecdsa)-[a-z0-9@.-]{1,40}"
_LINE = re.compile(rf"^[ \t]*({_TYPE})[ \t]+(AAAA\S*)", re.MULTILINE)
# The public key, which starts with its type, is never encrypted.
_FIRST_TYPE = re.compile(rf"\0\0\0.({_TYPE})".encode(), re.DOTALL)
_ED25519 = re.compile(rb"\0\0\0\x0bssh-ed25519\0\0\0\x20(.{32})", re.DOTALL)
_NOT_ENCRYPTED = b"openssh-key-v1\0\0\0\0\x04none"
_NAMES = {"ssh-rsa": "RSA", "ssh-dss": "DSA"}


def has_public_line(text: str) -> bool:
    # DER may hold any text, such as a certificate's subject, but it has control characters too.
    return _LINE.search(text) is not None and "\x06" not in text


def read_public(text: str) -> StoredKey:
    lines = _LINE.findall(text)
    if len(lines) != 1:
        raise ValueError(f"there are {len(lines)} OpenSSH keys: pass the line of one")
    kind, encoded = lines[0]
    if kind != "ssh-ed25519":
        return _other(kind, private=False)
    if (key := _ED25519.fullmatch(_decoded(encoded))) is None:
        raise ValueError("the ssh-ed25519 line is damaged")
    return StoredKey("Ed25519", is_private=False, public=key[1])


def read_private(body: str, password: bytes | None) -> StoredKey:
    """`body` is what a PEM block has between its first line and its last."""
    from Cryptodome.IO import PEM
    from Cryptodome.PublicKey import ECC

    contents, label = _decoded(body), "OPENSSH PRIVATE KEY"
    kind, public = _FIRST_TYPE.search(contents), _ED25519.search(contents)
    if kind is not None and kind[1] != b"ssh-ed25519":
        return _other(kind[1].decode(), private=True)
    is_encrypted = public is not None and not contents.startswith(_NOT_ENCRYPTED)
    if is_encrypted and password is None:
        raise PasswordNeeded
    if public is not None:
        # The library raises many types, and some of them quote the input.
        with suppress(Exception):
            key = ECC.import_key(PEM.encode(contents, label), password)  # type: ignore[arg-type]
            return StoredKey("Ed25519", True, bytes(key.seed), public[1])
    if is_encrypted:
        raise ValueError(
            "the key cannot be decrypted: the password is wrong, or the cipher is not aes256-ctr"
        )
    raise ValueError(f"the PEM's {label} block is damaged")


def _other(kind: str, *, private: bool) -> StoredKey:
    if kind.startswith("ecdsa-") and "@" not in kind:
        command = f"ssh-keygen {'-p' if private else '-e'} -m PKCS8"
        raise ValueError(f"the key is {kind} in OpenSSH's format: {command} converts it")
    return StoredKey(_NAMES.get(kind, f"OpenSSH's {kind}"), private)


def _decoded(text: str) -> bytes:
    """Empty unless it is base64."""
    with suppress(ValueError):
        return base64.b64decode("".join(text.split()), validate=True)
    return b""
