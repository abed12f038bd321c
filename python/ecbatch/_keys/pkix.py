"""Keys in PEM and DER. PyCryptodome does the armour and the encryption, and pyasn1 the structures.

Neither has to know a curve, so all curves take one path.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from Cryptodome.IO import PEM, PKCS8
from Cryptodome.Util.asn1 import DerBitString, DerObject, DerOctetString, DerSequence
from pyasn1.codec.der import decoder, encoder  # type: ignore[import-untyped]
from pyasn1.type import namedtype, tag, univ  # type: ignore[import-untyped]
from pyasn1_modules import rfc3279, rfc5280, rfc5958  # type: ignore[import-untyped]

from .._base.errors import PasswordNeeded
from .._data.kinds import width_of
from . import openssh
from .stored_key import Parameters, StoredCurve, StoredKey, UnknownCurve

_T = TypeVar("_T")

_EC_PUBLIC_KEY = str(rfc3279.id_ecPublicKey)
_OIDS = {
    "sm2": "1.2.156.10197.1.301",
    "p256": "1.2.840.10045.3.1.7",
    "secp256k1": "1.3.132.0.10",
    "p192": "1.2.840.10045.3.1.1",
    "p224": "1.3.132.0.33",
    "p384": "1.3.132.0.34",
    "p521": "1.3.132.0.35",
    "brainpoolP256r1": "1.3.36.3.3.2.8.1.1.7",
    "brainpoolP384r1": "1.3.36.3.3.2.8.1.1.11",
    "brainpoolP512r1": "1.3.36.3.3.2.8.1.1.13",
}
# RFC 8410: each is an algorithm of its own, without parameters.
_ALGORITHMS = {
    "X25519": "1.3.101.110",
    "X448": "1.3.101.111",
    "Ed25519": "1.3.101.112",
    "Ed448": "1.3.101.113",
}
# The rest are here to be refused by name.
_NAMES = {
    **{oid: name for name, oid in (_OIDS | _ALGORITHMS).items()},
    "1.2.840.113549.1.1.1": "RSA",
    "1.2.840.113549.1.1.10": "RSA-PSS",
    "1.2.840.10040.4.1": "DSA",
}

# The largest of the settings for scrypt in OWASP's Password Storage Cheat Sheet that OpenSSL
# has the memory to read. PyCryptodome's PKCS#8 would take 12 s for as strong a PBKDF2.
_PROTECTION = "scryptAndAES256-CBC"
_COST: Any = {"iteration_count": 2**14, "block_size": 8, "parallelization": 5, "salt_size": 16}

_BEGINNING = re.compile(r"-----BEGIN ([A-Z0-9 ]{1,40})-----")
_UNDECRYPTED = (
    "the key cannot be decrypted: the password is wrong, or the cipher is neither AES nor 3DES"
)


def _tagged(schema: Any, number: int) -> Any:
    return schema.subtype(explicitTag=tag.Tag(tag.tagClassContext, tag.tagFormatSimple, number))


# SEC 1, C.4. The one in pyasn1_modules is RFC 5915's, which leaves out explicit parameters.
_EC_PRIVATE_KEY = univ.Sequence(
    componentType=namedtype.NamedTypes(
        namedtype.NamedType("version", univ.Integer()),
        namedtype.NamedType("privateKey", univ.OctetString()),
        namedtype.OptionalNamedType("parameters", _tagged(rfc3279.EcpkParameters(), 0)),
        namedtype.OptionalNamedType("publicKey", _tagged(univ.BitString(), 1)),
    )
)


def read_pem(text: str, password: bytes | None, *, private: bool) -> StoredKey:
    """The first block of the wanted kind, as in OpenSSL, which passes over parameters too."""
    blocks = list(_BEGINNING.finditer(text))
    endings = ("PRIVATE KEY",) if private else ("PUBLIC KEY", "CERTIFICATE")
    block = next((block for block in blocks if block[1].endswith(endings)), None)
    if block is None:
        labels = ", ".join(dict.fromkeys(block[1] for block in blocks)) or "no readable label"
        raise ValueError(f"the PEM has no {' or '.join(endings)} block, but {labels}")
    label = block[1]
    if label.startswith(("RSA ", "DSA ")):
        return StoredKey(label[:3], private)

    body, end, _ = text[block.start() :].partition(f"-----END {label}-----")
    if label == "OPENSSH PRIVATE KEY":
        return openssh.read_private(body[len(block[0]) :], password)
    is_encrypted = "Proc-Type:" in body
    if is_encrypted and password is None:
        raise PasswordNeeded
    decoded = _attempt(PEM.decode, body + end, password)
    key = None if decoded is None else _read_any(decoded[0], password, private)
    if key is None:
        raise ValueError(_UNDECRYPTED if is_encrypted else f"the PEM's {label} block is damaged")
    return key


def read_der(der: bytes, password: bytes | None, *, private: bool) -> StoredKey:
    if (key := _read_any(der, password, private)) is None:
        raise ValueError(
            "the data is not PEM, a JWK, or the DER of PKCS#8, SEC 1, a SubjectPublicKeyInfo or a"
            " certificate; a bare key, in bytes or hex, needs no loading"
        )
    return key


def write_private(
    curve: str | Parameters, private: bytes, point: bytes, password: bytes | None
) -> bytes:
    if isinstance(curve, str) and curve in _ALGORITHMS:
        # Version 1, without the public key: OpenSSL 3.0 reads no other.
        return _wrapped(DerOctetString(private).encode(), _ALGORITHMS[curve], None, password)
    key = _EC_PRIVATE_KEY.clone()
    key["version"], key["privateKey"] = 1, private
    key["publicKey"] = key["publicKey"].clone(hexValue=point.hex())
    named = DerObject().decode(_encoded_curve(curve))
    return _wrapped(encoder.encode(key), _EC_PUBLIC_KEY, named, password)


def write_public(curve: str | Parameters, point: bytes) -> bytes:
    info = rfc5280.SubjectPublicKeyInfo()
    if isinstance(curve, str) and curve in _ALGORITHMS:
        info["algorithm"]["algorithm"] = _ALGORITHMS[curve]
    else:
        info["algorithm"]["algorithm"] = _EC_PUBLIC_KEY
        info["algorithm"]["parameters"] = _encoded_curve(curve)
    info["subjectPublicKey"] = univ.BitString.fromOctetString(point)
    return _armoured(encoder.encode(info), "PUBLIC KEY")


def _wrapped(
    inner: bytes, algorithm: str, parameters: DerObject | None, password: bytes | None
) -> bytes:
    if password is None:
        return _armoured(PKCS8.wrap(inner, algorithm, key_params=parameters), "PRIVATE KEY")
    encrypted = PKCS8.wrap(inner, algorithm, password, _PROTECTION, _COST, parameters)
    return _armoured(encrypted, "ENCRYPTED PRIVATE KEY")


def _encoded_curve(curve: str | Parameters) -> bytes:
    if isinstance(curve, str):
        return bytes(encoder.encode(univ.ObjectIdentifier(_OIDS[curve])))
    given = rfc3279.ECParameters()
    given["version"], given["base"], given["order"] = 1, curve.generator, curve.n
    given["cofactor"] = 1
    given["fieldID"]["fieldType"] = rfc3279.prime_field
    given["fieldID"]["parameters"] = encoder.encode(rfc3279.Prime_p(curve.p))
    for name in "ab":
        given["curve"][name] = getattr(curve, name).to_bytes(width_of(curve.p), "big")
    return bytes(encoder.encode(given))


def _armoured(der: bytes, label: str) -> bytes:
    return PEM.encode(der, label).encode() + b"\n"


def _attempt(function: Callable[..., _T], *arguments: object) -> _T | None:
    """None if it fails. Both libraries raise many types, and some of them quote the input."""
    with suppress(Exception):
        return function(*arguments)
    return None


def _decoded(der: bytes, schema: Any) -> Any:
    value, rest = decoder.decode(der, asn1Spec=schema)
    if rest:
        raise ValueError("bytes follow the structure")
    return value


def _read_any(der: bytes, password: bytes | None, private: bool) -> StoredKey | None:
    """Goes by the structure, since PEM labels differ between writers and DER has none."""
    for reader in (_from_pkcs8, _from_sec1, _from_public_key_info, _from_certificate):
        if (key := _attempt(reader, der)) is not None:
            return key
    if _attempt(_decoded, der, rfc5958.EncryptedPrivateKeyInfo()) is None:
        return None
    if not private:
        return StoredKey(None, is_private=True)
    if password is None:
        raise PasswordNeeded
    if (key := _attempt(_from_pkcs8, der, password)) is None:
        raise ValueError(_UNDECRYPTED)
    return key


def _from_pkcs8(der: bytes, password: bytes | None = None) -> StoredKey:
    algorithm, inner, parameters = PKCS8.unwrap(der, password)
    curve = _curve_of_algorithm(algorithm, parameters)
    if algorithm in _ALGORITHMS.values():
        # PyCryptodome gives no public key from what it decrypts, and none is ever used.
        public = _attached(der) if password is None else None
        return StoredKey(curve, True, bytes(_decoded(inner, univ.OctetString())), public)
    if not _is_weierstrass(algorithm):
        return StoredKey(curve, is_private=True)
    key = _from_sec1(inner)
    if None not in (curve, key.curve) and curve != key.curve:
        raise ValueError("the key is on two curves")
    return StoredKey(curve or key.curve, True, key.private, key.public)


def _attached(pkcs8: bytes) -> bytes | None:
    """The public key of version 2 (RFC 5958), which follows any attributes."""
    fields: Any = DerSequence().decode(pkcs8)
    last = fields[-1]
    if len(fields) == 3 or (len(fields) == 4 and last[0] == 0xA0):
        return None
    # The tag is implicit, but some writers make it explicit.
    bits = DerBitString(explicit=1) if last[0] == 0xA1 else DerBitString(implicit=1)
    return bytes(bits.decode(last).value)


def _from_sec1(der: bytes) -> StoredKey:
    key = _decoded(der, _EC_PRIVATE_KEY)
    if key["version"] != 1:
        raise ValueError("SEC 1 has only version 1")
    curve = _curve(key["parameters"]) if key["parameters"].isValue else None
    point = key["publicKey"].asOctets() if key["publicKey"].isValue else None
    return StoredKey(curve, True, bytes(key["privateKey"]), point)


def _from_public_key_info(der: bytes) -> StoredKey:
    return _public(_decoded(der, rfc5280.SubjectPublicKeyInfo()))


def _from_certificate(der: bytes) -> StoredKey:
    return _public(_decoded(der, rfc5280.Certificate())["tbsCertificate"]["subjectPublicKeyInfo"])


def _public(info: Any) -> StoredKey:
    algorithm, parameters = info["algorithm"]["algorithm"], info["algorithm"]["parameters"]
    curve = _curve_of_algorithm(str(algorithm), bytes(parameters) if parameters.isValue else None)
    if len(info["subjectPublicKey"]) % 8:
        raise ValueError("the key is not a whole number of bytes")
    return StoredKey(curve, is_private=False, public=info["subjectPublicKey"].asOctets())


def _is_weierstrass(algorithm: str) -> bool:
    # OpenSSL reads SM2's curve in the place of the algorithm too.
    return algorithm in (_EC_PUBLIC_KEY, _OIDS["sm2"])


def _curve_of_algorithm(algorithm: str, parameters: bytes | None) -> StoredCurve:
    # RFC 8410 forbids a NULL too, which some writers put after every algorithm.
    if algorithm in _ALGORITHMS.values() and parameters not in (None, b"\x05\x00"):
        raise ValueError("the algorithm has no parameters")
    if not _is_weierstrass(algorithm):
        return _NAMES.get(algorithm, f"the algorithm {algorithm}")
    return None if parameters is None else _curve(_decoded(parameters, rfc3279.EcpkParameters()))


def _curve(choice: Any) -> StoredCurve:
    given = choice.getComponent()
    if choice.getName() == "implicitlyCA":
        return None
    if choice.getName() == "namedCurve":
        oid = str(given)
        # Those of RFC 8410 are algorithms, which cannot stand for a curve of SEC 1.
        return _NAMES[oid] if oid in _OIDS.values() else UnknownCurve(oid)
    if given["fieldID"]["fieldType"] != rfc3279.prime_field:
        return "a curve over a binary field"
    if given["cofactor"].isValue and given["cofactor"] != 1:
        return "a curve with a cofactor"
    p = _decoded(bytes(given["fieldID"]["parameters"]), rfc3279.Prime_p())
    a, b = (int.from_bytes(bytes(given["curve"][name]), "big") for name in "ab")
    return Parameters(int(p), a, b, bytes(given["base"]), int(given["order"]))
