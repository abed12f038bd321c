"""Reading JSON Web Keys (RFC 7517), with the members of RFC 7518, 6.2, and RFC 8037."""

import base64
import json
import re
from collections.abc import Mapping
from contextlib import suppress

from .. import reference
from .._base.errors import shown
from .._data.kinds import width_of
from .stored_key import StoredKey

_CURVES = {
    # RFC 7518 and RFC 8812
    "P-256": reference.P256,
    "P-384": reference.P384,
    "P-521": reference.P521,
    "secp256k1": reference.SECP256K1,
    # The rest have no registered name.
    **dict.fromkeys(["P-256K", "SECP256K1"], reference.SECP256K1),  # in Azure Key Vault
    "SM2": reference.SM2,
    "P-192": reference.P192,
    "P-224": reference.P224,
    **dict.fromkeys(["BP-256", "brainpoolP256r1"], reference.BRAINPOOL_P256R1),
    **dict.fromkeys(["BP-384", "brainpoolP384r1"], reference.BRAINPOOL_P384R1),
    **dict.fromkeys(["BP-512", "brainpoolP512r1"], reference.BRAINPOOL_P512R1),
}
_OKP_CURVES = ("X25519", "X448", "Ed25519", "Ed448")
_OTHER_TYPES = {"RSA": "RSA", "oct": "a symmetric algorithm"}
_BASE64 = re.compile(r"[\w+/-]+=*", re.ASCII)


def parse(text: str) -> object:
    # The decoder's exception holds the whole text, so it must not become our context.
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    raise ValueError("the key starts like a JWK, but is not valid JSON")


def unwrapped(jwk: object) -> Mapping[object, object]:
    if isinstance(jwk, Mapping) and isinstance(keys := jwk.get("keys"), list):
        if len(keys) != 1:
            raise ValueError(f"the JWK Set has {len(keys)} keys: pass the one with the right 'kid'")
        jwk = keys[0]
    if not isinstance(jwk, Mapping):
        raise ValueError("a JWK must be a JSON object")
    # Azure Key Vault has a JWK under "key", with nulls for what it lacks, and types such as EC-HSM.
    if "kty" not in jwk and isinstance(inner := jwk.get("key"), Mapping):
        return inner
    return jwk


def read(given: object) -> StoredKey:
    jwk = unwrapped(given)
    kind, is_private = _text(jwk, "kty").removesuffix("-HSM"), jwk.get("d") is not None
    if kind not in ("EC", "OKP"):
        return StoredKey(_OTHER_TYPES.get(kind, f"the key type {shown(kind)}"), is_private)
    name = _text(jwk, "crv")
    if kind == "OKP" and name in _OKP_CURVES:
        private = _octets(jwk, "d") if is_private else b""
        return StoredKey(name, is_private, private, _octets(jwk, "x"))
    if kind != "EC" or name not in _CURVES:
        return StoredKey(f"the {kind} curve {shown(name)}", is_private)
    width = width_of(_CURVES[name].p)
    # Writers that go through an integer drop leading zeros, or add one for the sign.
    x, y = (_octets(jwk, member).lstrip(b"\0").rjust(width, b"\0") for member in "xy")
    if len(x) != width or len(y) != width:
        raise ValueError(f"the JWK's 'x' and 'y' must have {width} bytes each")
    private = _octets(jwk, "d") if is_private else b""
    return StoredKey(_CURVES[name].name, is_private, private, b"\x04" + x + y)


def _text(jwk: Mapping[object, object], member: str) -> str:
    if not isinstance(value := jwk.get(member), str):
        raise ValueError(f"the JWK needs a string '{member}'")
    return value


def _octets(jwk: Mapping[object, object], member: str) -> bytes:
    text = _text(jwk, member)
    # The decoder would skip characters outside the alphabet.
    if not _BASE64.fullmatch(text) or len(text.rstrip("=")) % 4 == 1:
        raise ValueError(f"the JWK's '{member}' is not base64url")
    return base64.urlsafe_b64decode(text.rstrip("=") + "==")
