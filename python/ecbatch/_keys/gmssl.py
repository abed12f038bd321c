"""The structures of SM9's keys, as GmSSL 3 has them in src/sm9_key.c."""

from typing import Any

from asn1crypto import core

from .._data.sm9_kinds import G1_WIDTH, G2_WIDTH, WIDTH
from . import oids
from .asn1 import algorithm, decoded, octets_of, oid_of, structure
from .stored_key import StoredKey

_PUBLIC = ("master_public", core.OctetBitString)
_MasterPublicKey = structure(_PUBLIC)
_MasterKey = structure(("key", core.Integer), _PUBLIC)
_UserKey = structure(("key", core.OctetBitString), _PUBLIC)

_SCHEMES = {oid: scheme for scheme, oid in oids.SM9_SCHEMES.items()}
_SCHEME_BY_PUBLIC_WIDTH = {G2_WIDTH: "sign", G1_WIDTH: "encrypt"}
PUBLIC_LABELS = {"sign": "SM9 SIGN MASTER PUBLIC KEY", "encrypt": "SM9 ENC MASTER PUBLIC KEY"}


def is_sm9(oid: str) -> bool:
    return oid == oids.SM9 or oid in _SCHEMES


def read_public(der: bytes) -> StoredKey:
    point = _point(decoded(_MasterPublicKey, der)["master_public"])
    kind = f"{_SCHEME_BY_PUBLIC_WIDTH[len(point)]}_master_public"
    return StoredKey("sm9", is_private=False, public=point, kind=kind)


def read_private(oid: str, parameters: bytes, inner: bytes) -> StoredKey:
    """From the parts of PKCS#8."""
    if oid == oids.SM9:
        scheme = _SCHEMES[oid_of(decoded(core.ObjectIdentifier, parameters))]
        given, kind = decoded(_MasterKey, inner), f"{scheme}_master"
        key = given["key"].native.to_bytes(WIDTH, "big")
    else:
        given, kind = decoded(_UserKey, inner), _SCHEMES[oid]
        key = _point(given["key"])
    return StoredKey("sm9", True, key, _point(given["master_public"]), kind)


def write_public(point: bytes) -> bytes:
    return bytes(_MasterPublicKey({"master_public": b"\4" + point}).dump())


def write_private(scheme: str, key: bytes, master_public: bytes) -> tuple[Any, bytes]:
    """The algorithm and the key of PKCS#8, for a master secret or a user's point."""
    oid, public = oids.SM9_SCHEMES[scheme], {"master_public": b"\4" + master_public}
    if len(key) == WIDTH:
        inner = _MasterKey({"key": int.from_bytes(key, "big"), **public})
        return algorithm(oids.SM9, core.ObjectIdentifier(oid)), inner.dump()
    return algorithm(oid), _UserKey({"key": b"\4" + key, **public}).dump()


def _point(bits: Any) -> bytes:
    octets = octets_of(bits)
    if octets[0] != 4 or len(octets) - 1 not in _SCHEME_BY_PUBLIC_WIDTH:
        raise ValueError("this is not an uncompressed point")
    return octets[1:]
