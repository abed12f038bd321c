"""Which of a file's columns plays which role."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..._base.errors import shown

# A role is also the default name of its column.
PUBLIC_KEY = "public_key"
MESSAGE = "message"
DIGEST = "digest"
SIGNATURE = "signature"
R, S = "r", "s"  # in place of the signature
USER_ID = "user_id"
CONTEXT = "context"

# An RE2 pattern for the UTF-8 of what does not matter in a name.
PADDING = r"(?:[ _'-]|\xc2\xa0|\xef\xbb\xbf)*"

_MOST_SHOWN = 20
_IGNORED = re.compile(r"[\s_'\ufeff-]")


def noun(role: str) -> str:
    return "user ID" if role == USER_ID else role.replace("_", " ")


def flag(role: str) -> str:
    return f"--{role.replace('_', '-')}-column"


def no_digests(curve: str) -> str:
    return (
        f"{curve} signs messages, not digests{', even with --prehash' * curve.startswith('ed')}. If"
        f" a digest is itself the message, use {flag(MESSAGE)} NAME --message-encoding hex"
    )


def spellings(name: str) -> str:
    """An RE2 pattern for the UTF-8 of this name, from its first letter on."""
    return "".join(_in_any_case(letter) + PADDING for letter in _IGNORED.sub("", name))


def _in_any_case(letter: str) -> str:
    if letter.isascii():
        return rf"(?i:\x{ord(letter):02x})"  # RE2 scans quickly for a first letter in this form.
    forms = sorted(form.encode() for form in {letter, letter.upper(), letter.lower()})
    return "(?:" + "|".join("".join(rf"\x{byte:02x}" for byte in form) for form in forms) + ")"


def _folded(name: str) -> str:
    return _IGNORED.sub("", name).casefold()


@dataclass(frozen=True)
class Layout:
    """What flags say about a text file."""

    encoding: str | None = None
    header_line: int | None = None  # from 1
    quoting: str | None = None


@dataclass(frozen=True)
class Wanted:
    """The columns to read. With both a message and a digest here, a file may have either."""

    names: dict[str, str | None]  # by role; None unless a flag gives it
    adds_signature: bool
    without_digests: str | None = None  # the name of the curve, if it signs only messages

    def name(self, role: str) -> str:
        given = self.names[role]
        return role if given is None else given

    def missing(self, header: Sequence[str]) -> list[str]:
        """The roles that keep this from being the header."""
        absent = [role for role in self._read if not self._matches(role, header)]
        if MESSAGE in self.names and DIGEST in self.names:
            absent = [
                role for role in absent if role != DIGEST and (role != MESSAGE or DIGEST in absent)
            ]
        return absent

    def positions(self, header: Sequence[str]) -> dict[str, int]:
        """Where each role is. Raises unless there is exactly one answer."""
        if missing := self.missing(header):
            raise ValueError(self._absence(missing[0], header))
        if self.adds_signature and (taken := self._matches(SIGNATURE, header)):
            raise ValueError(
                f"there is a column {shown(header[taken[0]])} already: name the new one with"
                f" {flag(SIGNATURE)}"
            )
        found: dict[str, int] = {}
        for role in self._read:
            matches = self._matches(role, header)
            exact = [position for position in matches if header[position] == self.names[role]]
            if len(exact or matches) > 1:
                raise ValueError(
                    f"the {noun(role)} may be in any of the columns"
                    f" {_listed([header[position] for position in matches])}: rename one, or give"
                    f" its exact name with {flag(role)}"
                )
            if matches:
                found[role] = (exact or matches)[0]
        if MESSAGE in found and DIGEST in found:
            raise ValueError(
                "there are columns for both a message and a digest: say which is signed with"
                f" {flag(MESSAGE)} or {flag(DIGEST)}"
            )
        if len(set(found.values())) < len(found):
            raise ValueError("one column is named for two roles")
        return found

    def passed_over(self, role: str, header: Sequence[str]) -> bool:
        """Whether a column has the name of a role that counts only if a flag names it."""
        return role not in self.names and _folded(role) in map(_folded, header)

    @property
    def _read(self) -> list[str]:
        return [role for role in self.names if role != SIGNATURE or not self.adds_signature]

    def _matches(self, role: str, header: Sequence[str]) -> list[int]:
        wanted = _folded(self.name(role))
        return [position for position, name in enumerate(header) if _folded(name) == wanted]

    def _absence(self, role: str, header: Sequence[str]) -> str:
        names, fix = shown(self.name(role)), f"name it with {flag(role)}"
        if role == MESSAGE and DIGEST in self.names:
            names, fix = f"{names} or {DIGEST!r}", f"{fix} or {flag(DIGEST)}"
        if role == MESSAGE and self.without_digests and DIGEST in map(_folded, header):
            fix = no_digests(self.without_digests)
        if role == SIGNATURE and {R, S} <= set(map(_folded, header)):
            fix += f", or pass {flag(R)} r {flag(S)} s"
        if role == PUBLIC_KEY:
            fix += ", or give one key with --public-key"
        return f"there is no column {names}, only {_listed(header)}: {fix}"


def _listed(names: Sequence[str]) -> str:
    # What was taken for a header may be a row of secrets, or a key file given by mistake.
    listed = ", ".join(map(shown, names[:_MOST_SHOWN])) or "none"
    return f"{listed} and more" if len(names) > _MOST_SHOWN else listed
