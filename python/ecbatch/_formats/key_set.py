"""The keys that tokens are verified with, and which of them a token's header chooses."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from itertools import product
from typing import Any

import numpy as np

from .. import _native
from .._base.errors import shown
from .._curves.named import ed448, ed25519, p256, p384, p521, secp256k1
from .._keys import formats, jwk
from .._keys.batch import identifiers_of

CURVES: tuple[Any, ...] = p256, p384, p521, secp256k1, ed25519, ed448
# For each curve: RFC 7518, RFC 8812, RFC 8037 and RFC 9864. The hash is the curve's default.
_ALGORITHMS = (
    ("ES256",),
    ("ES384",),
    ("ES512",),
    ("ES256K",),
    ("EdDSA", "Ed25519"),
    ("EdDSA", "Ed448"),
)
# Those that a key which ecbatch cannot use may be for, by its type.
_FOREIGN: dict[str, tuple[str | None, ...]] = {
    "RSA": tuple(f"{family}{bits}" for family in ("RS", "PS") for bits in (256, 384, 512)),
    "oct": ("HS256", "HS384", "HS512"),
}
_NOT_ELLIPTIC, _SEVERAL = len(CURVES) + 1, len(CURVES) + 3  # of the codes of `identify_keys`


class Choice(IntEnum):
    """What a header leads to, if not to a key."""

    NO_KEY = -1
    UNSUPPORTED = -2
    AMBIGUOUS = -3


@dataclass(frozen=True)
class Key:
    kid: str | None
    algorithms: tuple[str | None, ...]  # that it may verify. None stands for ones that are unknown.
    curve: int | None = None  # its place in CURVES, or None if ecbatch cannot use it
    point: bytes = b""

    @property
    def signature_bytes(self) -> int:
        return 0 if self.curve is None else int(CURVES[self.curve]._kinds.signature.widths[0])


class KeySet:
    def __init__(self, keys: list[Key]) -> None:
        self.keys = keys
        self._kids = {key.kid for key in keys}
        # By kid, or for all keys by `...`, and by algorithm: the place of a key, or a Choice.
        self._chosen: dict[tuple[object, str | None], int] = {}
        for place, key in enumerate(keys):
            for entry in product((key.kid, ...), key.algorithms):
                choice = Choice.UNSUPPORTED if key.curve is None else place
                first = self._chosen.setdefault(entry, choice)
                if first == choice or (first >= 0 and keys[first].point == key.point):
                    continue
                if isinstance(entry[0], str):
                    raise ValueError(f"keys: two keys for {entry[1]} have the kid {shown(key.kid)}")
                self._chosen[entry] = Choice.AMBIGUOUS

    def chosen_by(self, header: bytes) -> int:
        """The place of the one key that a header, in base64url, is verified with, or a Choice."""
        fields = _fields_of(header)
        if fields is None or "crit" in fields:  # No extension is understood.
            return Choice.NO_KEY
        algorithm, kid = fields.get("alg"), fields.get("kid", "")
        if not isinstance(algorithm, str) or algorithm == "none" or not isinstance(kid, str):
            return Choice.NO_KEY
        # A key without a kid answers to any that no other key has.
        among = ... if "kid" not in fields else kid if kid in self._kids else None
        return self._chosen.get((among, algorithm), self._chosen.get((among, None), Choice.NO_KEY))


def key_set_of(keys: object) -> KeySet:
    if isinstance(keys, Mapping):
        keys = json.dumps(dict(keys))
    if not isinstance(keys, str | bytes | bytearray):
        raise TypeError(f"keys must be a JWK Set, a JWK or PEM, not {type(keys).__name__}")
    contents = formats.contents_of(keys)
    text = formats.text_of(contents)
    if not text.lstrip().startswith("{"):
        return KeySet([_from_key_info(contents, text)])
    parsed: Any = jwk.parse(text)
    members = parsed.get("keys", [parsed])
    if not isinstance(members, list) or not members:
        raise ValueError("keys: a JWK Set has a list of at least one key")
    found, faults = [], []
    for place, member in enumerate(members):
        try:
            found.append(_from_jwk(jwk.unwrapped(member)))
        except ValueError as error:
            # RFC 7517, 5, passes over such a member. Its tokens are still not called invalid.
            faults.append(f"keys: key {place}: {error}")
            if isinstance(member, dict) and isinstance(member.get("kid"), str):
                found.append(Key(member["kid"], (None,)))
    if len(faults) == len(members):
        raise ValueError(faults[0])
    return KeySet(found)


def _from_jwk(given: Mapping[Any, Any]) -> Key:
    stored = jwk.read(given)
    member = {name: value for name, value in given.items() if value is not None}
    kid, named, operations = member.get("kid"), member.get("alg"), member.get("key_ops", ["verify"])
    if not isinstance(kid, str | None) or not isinstance(named, str | None):
        raise ValueError("its 'kid' and 'alg' must be strings")
    may_verify = isinstance(operations, list) and "verify" in operations
    if member.get("use", "sig") != "sig" or not may_verify:
        return Key(kid, ())
    names = [curve.name for curve in CURVES]
    if (name := str(stored.curve).lower()) not in names:
        usual = _FOREIGN.get(member["kty"].removesuffix("-HSM"), (None,))
        return Key(kid, usual if named is None else (named,))
    place = names.index(name)
    algorithms = tuple(each for each in _ALGORITHMS[place] if named in (None, each))
    return Key(kid, algorithms, place, CURVES[place].load_public_key(member))


def _from_key_info(contents: bytes, text: str) -> Key:
    given = contents if contents.startswith(b"0") else text.encode()  # DER, or any text as UTF-8
    identifiers = [identifiers_of(curve._domain) for curve in CURVES]
    row = np.frombuffer(given, np.uint8)[None]
    place = int(_native.identify_keys((row, None), identifiers, 1)[1][0])
    if place == _NOT_ELLIPTIC:
        return Key(None, _FOREIGN["RSA"])
    if place == _SEVERAL:
        raise ValueError("keys: PEM has no kid to tell several keys apart by: pass a JWK Set")
    if place >= len(CURVES):
        raise ValueError(
            "keys must be a JWK Set, a JWK, or the PEM of a public key or a certificate on one of"
            f" {', '.join(curve.name for curve in CURVES)}"
        )
    points, ok = CURVES[place].load_public_keys(given, errors="mask", device="cpu")
    if not ok[0]:
        raise ValueError(f"keys: the key is not a valid point of {CURVES[place].name}")
    return Key(None, _ALGORITHMS[place], place, bytes(points[0]))


def _fields_of(header: bytes) -> dict[str, Any] | None:
    """None unless it is a JSON object in UTF-8, in which no name comes twice."""
    try:
        text = base64.urlsafe_b64decode(header + b"==").decode()
        fields = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def _without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(members)
    if len(fields) < len(members):
        raise ValueError
    return fields
