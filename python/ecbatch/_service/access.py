"""Who may do what with which key."""

import hmac
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .calls import Call
from .keys import HeldKey
from .replies import denied
from .tokens import digest_of

# A token is found by this much of its hash, and the whole hash is then compared in constant time.
_INDEX_BYTES = 8

# On a curve, the first call lets its caller do the second, for the reason given.
_GIVES = (
    ("sm2", "ecdh", "decrypt", "the shared x of a ciphertext's C1 gives its key stream"),
    ("sm9", "decapsulate", "decrypt", "the secret of a ciphertext's C1 is its key stream"),
)


@dataclass(frozen=True, repr=False)
class Token:
    name: str
    digest: bytes
    allow: Mapping[str, frozenset[str]]  # the calls, by the name of the key
    identity_prefix: bytes = b""


class Access:
    """Raises ValueError unless each token's limits are real ones."""

    def __init__(self, keys: Iterable[HeldKey], tokens: Iterable[Token]) -> None:
        self.keys = {key.name: key for key in keys}
        self._tokens: dict[bytes, Token] = {}
        for token in tokens:
            first = self._tokens.setdefault(token.digest[:_INDEX_BYTES], token)
            if first is not token:
                raise ValueError(f"the tokens {first.name} and {token.name} have the same hash")
        for token in self.tokens:
            try:
                self._check(token)
            except ValueError as error:
                raise ValueError(f"the token {token.name}: {error}") from None

    @property
    def tokens(self) -> list[Token]:
        return list(self._tokens.values())

    def authenticate(self, presented: bytes) -> Token:
        digest = digest_of(presented)
        token = self._tokens.get(digest[:_INDEX_BYTES])
        if token is None or not hmac.compare_digest(token.digest, digest):
            raise denied()
        return token

    def allowed_calls(self, key: HeldKey) -> list[Call]:
        """Those that any token may make."""
        allowed = {name for token in self.tokens for name in token.allow.get(key.name, ())}
        return [call for call in key.calls.values() if call.name in allowed]

    def _check(self, token: Token) -> None:
        if token.digest == digest_of(b""):
            raise ValueError("its hash is that of an empty token")
        for name, calls in token.allow.items():
            if (key := self.keys.get(name)) is None:
                raise ValueError(f"there is no key {name!r}")
            if unknown := sorted(calls - key.calls.keys()):
                served = ", ".join(key.calls)
                raise ValueError(f"the key {name} has no call {unknown[0]!r}, but only {served}")
            for given, withheld, reason in self._ways_round(key):
                if given in calls and withheld not in calls:
                    raise ValueError(
                        f"on the key {name}, {given} would undo the lack of {withheld}, as"
                        f" {reason}. Allow both, or use two keys"
                    )

    def _ways_round(self, key: HeldKey) -> list[tuple[str, str, str]]:
        ways = [(given, other, why) for curve, given, other, why in _GIVES if curve == key.curve]
        # Anyone can encrypt to a key, but an exchange needs its holder to have taken part.
        same = (each for each in self.keys.values() if each.public == key.public)
        if any(
            call.name == "exchange_finish" for each in same for call in self.allowed_calls(each)
        ):
            ways.append(("ecdh", "exchange_finish", "it multiplies any point by the key"))
        return ways
