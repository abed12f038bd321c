"""What a key file says, in whichever format, before any of it is checked against a curve."""

from dataclasses import dataclass
from typing import NamedTuple


class Parameters(NamedTuple):
    """A curve that a file spells out instead of naming it."""

    p: int
    a: int
    b: int
    generator: bytes
    n: int


class UnknownCurve(NamedTuple):
    """One that a file names, and that has no name here."""

    oid: str


StoredCurve = str | Parameters | UnknownCurve | None


@dataclass(frozen=True, repr=False)
class StoredKey:
    # Our name for a Weierstrass curve, another kind of key's own, or None if the file does not say.
    curve: StoredCurve
    is_private: bool
    # Of a Weierstrass curve: the integer, at whatever length it was written, and the point. Of
    # the curves of RFC 8410: the two strings of bytes. Of SM9: the key, and the master public key.
    private: bytes = b""
    public: bytes | None = None
    kind: str | None = None  # of a key of SM9
