"""CFCA's .sm2 file: a private key under SM4, and its certificate."""

from typing import Any

from asn1crypto import core
from cryptography.hazmat.primitives import hashes

from .._base.errors import PasswordNeeded
from . import ciphers, derivation, pkix
from .asn1 import decoded, oid_of, structure
from .refusals import WrongPassword, attempt
from .stored_key import StoredKey

_SM2_DATA = "1.2.156.10197.6.1.4.2.1"
_TYPE, _DATA = ("type", core.ObjectIdentifier), ("data", core.OctetString)
_File = structure(
    ("version", core.Integer),
    ("key", structure(_TYPE, ("cipher", core.ObjectIdentifier), _DATA)),
    ("certificate", structure(_TYPE, _DATA)),
)


def is_one(der: bytes) -> bool:
    return attempt(_parts, der) is not None


def read(der: bytes, password: bytes | None) -> StoredKey:
    if password is None:
        raise PasswordNeeded
    encrypted, certificate = _parts(der)
    # The first block of SM2's KDF is the IV, and then the key.
    both = derivation.pbkdf1(hashes.SM3(), password, b"\0\0\0\1", 1)
    key = attempt(ciphers.SM4.decrypt, both[16:], both[:16], encrypted)
    # Java adds a sign byte, or drops leading zeros.
    if key is None or len(key) > 33:
        raise WrongPassword
    public = pkix.from_certificate(certificate)
    return StoredKey(public.curve, True, key, public.public)


def _parts(der: bytes) -> tuple[Any, Any]:
    file = decoded(_File, der, whole=False)
    if oid_of(file["key"]["type"]) != _SM2_DATA:
        raise ValueError("this is not SM2's data")
    return file["key"]["data"].native, file["certificate"]["data"].native
