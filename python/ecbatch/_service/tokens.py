"""Making tokens, and the names that they and keys may have."""

import hashlib
import re
import secrets

# A name is one segment of a path, and needs no escaping in a log or between TOML's quotes.
_NAME = re.compile(r"\w[\w.-]{0,127}")


def new_token() -> str:
    """With 256 random bits, so that one round of SHA-256 is enough to store it."""
    return "ecb_" + secrets.token_urlsafe(32)


def digest_of(token: bytes) -> bytes:
    return hashlib.sha256(token).digest()


def check_name(name: str, of: str) -> None:
    if not _NAME.fullmatch(name):
        raise ValueError(
            f"the name of a {of} has 1 to 128 letters, digits and underscores, and after the first"
            " also dots and hyphens"
        )
