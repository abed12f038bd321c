"""Binary data as text: PEM (RFC 7468), bare base64 and hex."""

import base64
import re
from contextlib import suppress

_BEGINNING = re.compile(r"-----BEGIN ([A-Z0-9 ]{1,40})-----")
# An environment variable or a string of JSON has its line breaks spelled out.
_ESCAPED_BREAK = re.compile(r"\\{1,2}[nr]")
_HEX = re.compile(r"(?:0[xX]|\\x)?([0-9a-fA-F]+)")
_BASE64 = re.compile(r"[\w+/-]+={0,2}", re.ASCII)


def has_der(text: str) -> bool:
    """Any DER has one of the tags 1 to 8. A key as text in its strings is not its own."""
    return re.search("[\1-\x08]", text) is not None


def labels(text: str) -> list[str]:
    return list(dict.fromkeys(_BEGINNING.findall(text)))


def body(text: str, label: str) -> str:
    """What the first block of that label holds. Empty if it has no end."""
    inside, end, _ = text.partition(f"-----BEGIN {label}-----")[2].partition(
        f"-----END {label}-----"
    )
    return _ESCAPED_BREAK.sub("\n", inside) if end else ""


def from_base64(text: str) -> bytes:
    """Passes over what is in neither alphabet, such as an email's quoting. Empty if it fails."""
    with suppress(ValueError):
        return base64.urlsafe_b64decode(re.sub(r"[^\w+/-]", "", text, flags=re.ASCII) + "==")
    return b""


def hex_digits(text: str) -> str | None:
    """None unless the text is hex, apart from white space and a prefix."""
    found = _HEX.fullmatch("".join(text.split()))
    return found and found[1]


def from_bare_text(text: str) -> bytes | None:
    """None unless it is hex or base64. DER starts with 30 in one, and with M in the other."""
    if (digits := hex_digits(text)) is not None:
        return None if len(digits) % 2 else bytes.fromhex(digits)
    joined = "".join(_ESCAPED_BREAK.sub("", text).split())
    return from_base64(joined) if _BASE64.fullmatch(joined) else None


def pem(der: bytes, label: str) -> bytes:
    text = base64.b64encode(der).decode()
    lines = [text[start : start + 64] for start in range(0, len(text), 64)]
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----\n"]).encode()
