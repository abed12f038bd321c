"""The structures that hold one key in the clear: PKCS#8, SEC 1, and those of X.509.

No library has to know a curve, so all curves take one path.
"""

from typing import Any

from asn1crypto import core, keys, x509

from .._data.kinds import width_of
from . import gmssl, oids
from .asn1 import (
    Algorithm,
    algorithm,
    decoded,
    encoding_of,
    is_absent,
    octets_of,
    oid_of,
    parts_of,
    structure,
)
from .stored_key import Parameters, StoredCurve, StoredKey, UnknownCurve

# The library's own versions of these three take only the algorithms and curves that it knows.
_PrivateKeyInfo = structure(
    ("version", core.Integer),
    ("algorithm", Algorithm),
    ("key", core.OctetString),
    ("attributes", core.SetOf, {"implicit": 0, "optional": True}),
    ("public", core.Any, {"optional": True}),
)
_EcPrivateKey = structure(
    ("version", core.Integer),
    ("key", core.OctetString),
    ("curve", keys.ECDomainParameters, {"explicit": 0, "optional": True}),
    ("public", core.OctetBitString, {"explicit": 1, "optional": True}),
)
_PublicKeyInfo = structure(("algorithm", Algorithm), ("key", core.OctetBitString))


def from_pkcs8(der: bytes) -> StoredKey:
    info = decoded(_PrivateKeyInfo, der)
    if info["version"].native not in (0, 1):
        raise ValueError("PKCS#8 has two versions")
    (oid, parameters), inner = parts_of(info["algorithm"]), info["key"].native
    if gmssl.is_sm9(oid):
        return gmssl.read_private(oid, parameters, inner)
    curve = _curve_of_algorithm(oid, parameters)
    if oid in oids.ALGORITHMS.values():
        public = None if is_absent(info["public"]) else _attached(info["public"])
        return StoredKey(curve, True, decoded(core.OctetString, inner).native, public)
    if not _is_weierstrass(oid):
        return StoredKey(curve, is_private=True)
    key = from_sec1(inner)
    if None not in (curve, key.curve) and curve != key.curve:
        raise ValueError("the key is on two curves")
    return StoredKey(curve or key.curve, True, key.private, key.public)


def from_sec1(der: bytes) -> StoredKey:
    key = decoded(_EcPrivateKey, der)
    if key["version"].native != 1:
        raise ValueError("SEC 1 has only version 1")
    curve = None if is_absent(key["curve"]) else _curve(key["curve"])
    point = None if is_absent(key["public"]) else octets_of(key["public"])
    return StoredKey(curve, True, key["key"].native, point)


def from_public_key_info(der: bytes) -> StoredKey:
    info = decoded(_PublicKeyInfo, der)
    curve = _curve_of_algorithm(*parts_of(info["algorithm"]))
    return StoredKey(curve, is_private=False, public=octets_of(info["key"]))


def from_certificate(der: bytes) -> StoredKey:
    """A token's padding or OpenSSL's trust settings may follow it."""
    signed = decoded(x509.Certificate, der, whole=False)["tbs_certificate"]
    return from_public_key_info(encoding_of(signed["subject_public_key_info"]))


def to_pkcs8(curve: str | Parameters, private: bytes, point: bytes) -> bytes:
    if curve in oids.ALGORITHMS:
        inner = core.OctetString(private)
    else:
        inner = _EcPrivateKey({"version": 1, "key": private, "public": point})
    return wrapped(_algorithm_of(curve), inner.dump())


def wrapped(key_algorithm: Any, key: bytes) -> bytes:
    """PKCS#8 in version 1, without the public key: OpenSSL 3.0 reads no other."""
    return bytes(_PrivateKeyInfo({"version": 0, "algorithm": key_algorithm, "key": key}).dump())


def to_public_key_info(curve: str | Parameters, point: bytes) -> bytes:
    return bytes(_PublicKeyInfo({"algorithm": _algorithm_of(curve), "key": point}).dump())


def _algorithm_of(curve: str | Parameters) -> Any:
    if isinstance(curve, str):
        if curve in oids.ALGORITHMS:
            return algorithm(oids.ALGORITHMS[curve])
        return algorithm(oids.EC_PUBLIC_KEY, core.ObjectIdentifier(oids.CURVES[curve]))
    fields = {
        "version": 1,
        "field_id": {"field_type": "prime_field", "parameters": curve.p},
        "curve": {name: getattr(curve, name).to_bytes(width_of(curve.p), "big") for name in "ab"},
        "base": curve.generator,
        "order": curve.n,
        "cofactor": 1,
    }
    return algorithm(oids.EC_PUBLIC_KEY, keys.SpecifiedECDomain(fields))


def _attached(field: Any) -> bytes:
    """The public key of version 2 (RFC 5958). Its tag is implicit, but some make it explicit."""
    der = encoding_of(field)
    tagging = {"explicit" if der[0] == 0xA1 else "implicit": 1}
    return octets_of(core.OctetBitString.load(der, strict=True, **tagging))


def _is_weierstrass(oid: str) -> bool:
    # OpenSSL reads SM2's curve in the place of the algorithm too.
    return oid in (oids.EC_PUBLIC_KEY, oids.CURVES["sm2"])


def _curve_of_algorithm(oid: str, parameters: bytes) -> StoredCurve:
    # RFC 8410 forbids a NULL too, which some writers put after every algorithm.
    if oid in oids.ALGORITHMS.values() and parameters not in (b"", b"\x05\x00"):
        raise ValueError("the algorithm has no parameters")
    if not _is_weierstrass(oid):
        return oids.NAMES.get(oid, f"the algorithm {oid}")
    return _curve(decoded(keys.ECDomainParameters, parameters)) if parameters else None


def _curve(choice: Any) -> StoredCurve:
    given = choice.chosen
    if choice.name == "implicit_ca":
        return None
    if choice.name == "named":
        oid = oid_of(given)
        # Those of RFC 8410 are algorithms, which cannot stand for a curve of SEC 1.
        return oids.NAMES[oid] if oid in oids.CURVES.values() else UnknownCurve(oid)
    if given["field_id"]["field_type"].native != "prime_field":
        return "a curve over a binary field"
    if given["cofactor"].native not in (None, 1):
        return "a curve with a cofactor"
    a, b = (int.from_bytes(given["curve"][name].native, "big") for name in "ab")
    p = given["field_id"]["parameters"].native
    return Parameters(p, a, b, given["base"].native, given["order"].native)
