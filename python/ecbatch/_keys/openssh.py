"""OpenSSH's Ed25519 and ECDSA keys: a public line (RFC 8709, RFC 5656), and a private block."""

import re

from .._base.errors import PasswordNeeded
from . import armour
from .refusals import Refusal, WrongPassword, attempt, check_limit
from .stored_key import StoredKey

LABEL = "OPENSSH PRIVATE KEY"
# ssh-keygen makes 16 or 24, and guides advise 100.
MOST_ROUNDS = 4096

_TYPE = r"(?:sk-)?(?:ssh|ecdsa)-[a-z0-9@.-]{1,40}"
_LINE = re.compile(rf"^[ \t]*({_TYPE})[ \t]+(AAAA\S*)", re.MULTILINE)
_NAMES = {"ssh-rsa": "RSA", "ssh-dss": "DSA"}
_CURVES = {"ssh-ed25519": "Ed25519", **{f"ecdsa-sha2-nistp{n}": f"p{n}" for n in (256, 384, 521)}}
_MAGIC = b"openssh-key-v1\0"
_CIPHERS = (b"aes256-ctr", b"aes256-cbc", b"aes256-gcm@openssh.com")


def has_public_line(text: str) -> bool:
    # DER may hold any text, such as a certificate's subject, but it has control characters too.
    return _LINE.search(text) is not None and "\x06" not in text


def read_public(text: str) -> StoredKey:
    lines = _LINE.findall(text)
    if len(lines) != 1:
        raise ValueError(f"there are {len(lines)} OpenSSH keys: pass the line of one")
    kind, encoded = lines[0]
    if kind not in _CURVES:
        return _other(kind, private=False)
    if (point := attempt(_point, kind, armour.from_base64(encoded))) is None:
        raise ValueError(f"the {kind} line is damaged")
    return StoredKey(_CURVES[kind], is_private=False, public=point)


def read_private(contents: bytes, password: bytes | None) -> StoredKey | None:
    """None if it is damaged."""
    return attempt(_read_private, contents, password) if contents.startswith(_MAGIC) else None


def _read_private(contents: bytes, password: bytes | None) -> StoredKey:
    # The library would pay any cost, so the header of PROTOCOL.key is read here first.
    (cipher, _, options), rest = _strings(contents[len(_MAGIC) :], 3)
    (public,), _ = _strings(rest[4:], 1)
    kind = _strings(public, 1)[0][0].decode()
    if re.fullmatch(_TYPE, kind) and kind not in _CURVES:
        return _other(kind, private=True)
    point = _point(kind, public)
    if cipher == b"none":
        return StoredKey(_CURVES[kind], True, _secret(contents, None), point)
    if cipher not in _CIPHERS:
        raise Refusal("the key's cipher is not AES-256: `ssh-keygen -p -Z aes256-ctr` changes it")
    check_limit("rounds of bcrypt", int.from_bytes(_strings(options, 1)[1], "big"), MOST_ROUNDS)
    if password is None:
        raise PasswordNeeded
    if (secret := attempt(_secret, contents, password)) is None:
        raise WrongPassword
    return StoredKey(_CURVES[kind], True, secret, point)


def _secret(contents: bytes, password: bytes | None) -> bytes:
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519
    from cryptography.hazmat.primitives.serialization import load_ssh_private_key

    key = load_ssh_private_key(armour.pem(contents, LABEL), password)
    if isinstance(key, ed25519.Ed25519PrivateKey):
        return key.private_bytes_raw()
    assert isinstance(key, ec.EllipticCurvePrivateKey)
    return key.private_numbers().private_value.to_bytes((key.key_size + 7) // 8, "big")


def _point(kind: str, public: bytes) -> bytes:
    names = [kind] if kind == "ssh-ed25519" else [kind, kind.removeprefix("ecdsa-sha2-")]
    (*found, point), rest = _strings(public, len(names) + 1)
    if rest or found != [name.encode() for name in names]:
        raise ValueError("the key is not of its type")
    return point


def _strings(data: bytes, count: int) -> tuple[list[bytes], bytes]:
    """So many strings of RFC 4251, and what follows them."""
    found = []
    for _ in range(count):
        end = 4 + int.from_bytes(data[:4], "big")
        if end > len(data):
            raise ValueError("a string is cut off")
        found.append(data[4:end])
        data = data[end:]
    return found, data


def _other(kind: str, *, private: bool) -> StoredKey:
    return StoredKey(_NAMES.get(kind, f"OpenSSH's {kind}"), private)
