"""The keys that tokens are verified with, and which of them a token's header chooses."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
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
_FOREIGN = {
    "RSA": tuple(f"{family}{bits}" for family in ("RS", "PS") for bits in (256, 384, 512)),
    "oct": ("HS256", "HS384", "HS512"),
}
_OURS = {name for names in _ALGORITHMS for name in names}


@dataclass(frozen=True)
class Key:
    kid: str | None
    algorithms: tuple[str, ...]  # that it may verify
    curve: int | None = None  # its place in CURVES, or None if ecbatch cannot use it
    point: bytes = b""


class KeySet:
    def __init__(self, keys: list[Key]) -> None:
        self.keys = keys
        self._named: dict[tuple[object, str], int] = {}
        self._fitting: dict[str, list[int]] = {}
        for place, key in enumerate(keys):
            for algorithm in key.algorithms:
                self._fitting.setdefault(algorithm, []).append(place)
                first = keys[self._named.setdefault((key.kid, algorithm), place)]
                if key.kid is not None and first.point != key.point:
                    raise ValueError(
                        f"keys: two keys for {algorithm} have the kid {shown(key.kid)}"
                    )

    def chosen_by(self, header: bytes) -> int | None:
        """The place of the one key that a header, in base64url, may be verified with."""
        fields = _fields_of(header)
        if fields is None or "crit" in fields:  # No extension is understood.
            return None
        algorithm, kid = fields.get("alg"), fields.get("kid", "")
        if not isinstance(algorithm, str) or not isinstance(kid, str):
            return None
        if "kid" in fields and [key.kid for key in self.keys[:2]] != [None]:
            return self._named.get((kid, algorithm))
        fitting = self._fitting.get(algorithm, [])
        # A token that only such keys fit cannot be checked, whichever it is for.
        is_foreign = algorithm not in _OURS and bool(fitting)
        return fitting[0] if len(fitting) == 1 or is_foreign else None


def key_set_of(keys: object) -> KeySet:
    if isinstance(keys, Mapping):
        keys = json.dumps(dict(keys))
    if not isinstance(keys, str | bytes | bytearray):
        raise TypeError(f"keys must be a JWK Set, a JWK or PEM, not {type(keys).__name__}")
    return _read(formats.contents_of(keys))


@lru_cache(maxsize=64)
def _read(contents: bytes) -> KeySet:
    text = formats.text_of(contents)
    if not text.lstrip().startswith("{"):
        return KeySet([_from_key_info(contents, text)])
    parsed: Any = jwk.parse(text)
    members = parsed.get("keys", [parsed])
    if not isinstance(members, list) or not members:
        raise ValueError("keys: a JWK Set has a list of at least one key")
    found = []
    for place, member in enumerate(members):
        try:
            found.append(_from_jwk(member))
        except ValueError as error:
            raise ValueError(f"keys: key {place}: {error}") from None
    return KeySet(found)


def _from_jwk(member: Any) -> Key:
    stored = jwk.read(member)
    kid, named, operations = member.get("kid"), member.get("alg"), member.get("key_ops", ["verify"])
    if not isinstance(kid, str | None) or not isinstance(named, str | None):
        raise ValueError("its 'kid' and 'alg' must be strings")
    if (
        member.get("use", "sig") != "sig"
        or not isinstance(operations, list)
        or "verify" not in operations
    ):
        return Key(kid, ())
    names = [curve.name for curve in CURVES]
    if (name := str(stored.curve).lower()) not in names:
        algorithms = _FOREIGN.get(member.get("kty"), ()) if named is None else (named,)
        return Key(kid, tuple(each for each in algorithms if each != "none" and each not in _OURS))
    place = names.index(name)
    algorithms = tuple(each for each in _ALGORITHMS[place] if named in (None, each))
    return Key(kid, algorithms, place, CURVES[place].load_public_key(member))


def _from_key_info(contents: bytes, text: str) -> Key:
    if text.count("-----BEGIN PUBLIC KEY") > 1:
        raise ValueError("keys: PEM has no kid to tell several keys apart by: pass a JWK Set")
    given = contents if contents.startswith(b"0") else text.encode()  # DER, or any text as UTF-8
    row, identifiers = (
        np.frombuffer(given, np.uint8)[None],
        [identifiers_of(c._domain) for c in CURVES],
    )
    place = int(_native.identify_keys((row, None), identifiers, 1)[1][0])
    if place == len(CURVES) + 1:
        return Key(None, _FOREIGN["RSA"])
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
