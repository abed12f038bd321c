"""Encryption under a password: PKCS#5 (RFC 8018), PKCS#12's schemes, and OpenSSL's PEM headers.

`cryptography` reads these only for the curves that it knows, and at any cost that a file asks for.
"""

import os
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from asn1crypto import algos, core
from cryptography.hazmat.primitives import hashes

from .._base.errors import PasswordNeeded
from . import armour, ciphers, derivation
from .asn1 import Algorithm, algorithm, decoded, is_absent, parts_of, structure
from .ciphers import Cipher
from .refusals import Refusal, WrongPassword, attempt

_T = TypeVar("_T")

# The largest of the settings for scrypt in OWASP's Password Storage Cheat Sheet that OpenSSL
# has the memory to read.
_SCRYPT_COST = {"n": 2**14, "r": 8, "p": 5}
# The same sheet's count for SHA-256, which costs about as much as SM3. GmSSL has no scrypt.
SM3_ITERATIONS = 600_000

_PBES2, _PBKDF2, _SCRYPT = (
    "1.2.840.113549.1.5.13",
    "1.2.840.113549.1.5.12",
    "1.3.6.1.4.1.11591.4.11",
)
_HMAC_SHA1, _HMAC_SM3 = "1.2.840.113549.2.7", "1.2.156.10197.1.401.2"
# GM/T 0091 has the same structures under OIDs of its own, and SM3 by default.
_SM_PBES2, _SM_PBKDF2 = "1.2.156.10197.6.4.1.5.2", "1.2.156.10197.6.4.1.5.1"
_HMACS: dict[str, derivation.Hash] = {
    _HMAC_SHA1: hashes.SHA1(),
    "1.2.840.113549.2.8": hashes.SHA224(),
    "1.2.840.113549.2.9": hashes.SHA256(),
    "1.2.840.113549.2.10": hashes.SHA384(),
    "1.2.840.113549.2.11": hashes.SHA512(),
    "1.2.840.113549.2.12": hashes.SHA512_224(),
    "1.2.840.113549.2.13": hashes.SHA512_256(),
    "2.16.840.1.101.3.4.2.13": hashes.SHA3_224(),
    "2.16.840.1.101.3.4.2.14": hashes.SHA3_256(),
    "2.16.840.1.101.3.4.2.15": hashes.SHA3_384(),
    "2.16.840.1.101.3.4.2.16": hashes.SHA3_512(),
    _HMAC_SM3: hashes.SM3(),
    "1.2.156.10197.1.401.3.1": hashes.SM3(),  # in Tongsuo and OpenSSL
}
_PBES1: dict[str, tuple[derivation.Hash, Cipher]] = {
    "1.2.840.113549.1.5.3": (hashes.MD5(), ciphers.DES),
    "1.2.840.113549.1.5.6": (hashes.MD5(), Cipher("RC2", 8)),
    "1.2.840.113549.1.5.10": (hashes.SHA1(), ciphers.DES),
    "1.2.840.113549.1.5.11": (hashes.SHA1(), Cipher("RC2", 8)),
}
_PKCS12 = {
    "1.2.840.113549.1.12.1.1": Cipher("RC4", 16),
    "1.2.840.113549.1.12.1.2": Cipher("RC4", 5),
    "1.2.840.113549.1.12.1.3": ciphers.DES_3,
    "1.2.840.113549.1.12.1.4": Cipher("DES", 16),
    "1.2.840.113549.1.12.1.5": Cipher("RC2", 16),
    "1.2.840.113549.1.12.1.6": Cipher("RC2", 5),
}
_DEK_INFO = re.compile(r"DEK-Info:\s*([\w-]{1,20})\s*,\s*", re.ASCII)

_OPTIONAL = {"optional": True}
EncryptedKey = structure(("algorithm", Algorithm), ("data", core.OctetString))
Pbes2 = structure(("derivation", Algorithm), ("scheme", Algorithm))
_Pbkdf2 = structure(
    ("salt", core.OctetString),
    ("iterations", core.Integer),
    ("size", core.Integer, _OPTIONAL),
    ("prf", Algorithm, _OPTIONAL),
)
_Scrypt = structure(
    ("salt", core.OctetString),
    *((name, core.Integer) for name in "nrp"),
    ("size", core.Integer, _OPTIONAL),
)
_Gcm = structure(("nonce", core.OctetString), ("tag_size", core.Integer, {"default": 12}))


def opened(scheme: Any, data: bytes, password: bytes | None, read: Callable[[bytes], _T]) -> _T:
    """What `read` makes of `data`, which is encrypted as the AlgorithmIdentifier `scheme` says."""
    if password is None:
        raise PasswordNeeded
    for cipher, key, iv, tag_size in _keys(*parts_of(scheme), password):
        plain = attempt(cipher.decrypt, key, iv, data, tag_size)
        if plain is not None and (result := attempt(read, plain)) is not None:
            return result
    raise WrongPassword


def opened_pem(body: str, password: bytes | None, read: Callable[[bytes], _T]) -> _T:
    """The same for the body of a PEM block with a DEK-Info header (RFC 1421)."""
    if password is None:
        raise PasswordNeeded
    if (header := _DEK_INFO.search(body)) is None:
        raise ValueError("the header is damaged")
    cipher, rest = known(ciphers.BY_NAME, header[1].upper(), "cipher"), body[header.end() :]
    # On one line, only its length tells where the IV ends.
    digits = len(rest.split()[0]) if cipher.mode == "GCM" else 2 * cipher.block_size
    iv, data = bytes.fromhex(rest[:digits]), armour.from_base64(rest[digits:])
    key = derivation.openssl_pem(password, iv[:8], cipher.key_size)
    if (result := attempt(lambda: read(cipher.decrypt(key, iv, data, tag_size=0)))) is None:
        raise WrongPassword
    return result


def sealed_with_aes(data: bytes, password: bytes) -> bytes:
    """An EncryptedPrivateKeyInfo, under scrypt."""
    cost = algorithm(_SCRYPT, _Scrypt({"salt": os.urandom(16), **_SCRYPT_COST}))
    return _sealed(data, password, cost, ciphers.AES_256_OID)


def sealed_with_sm4(data: bytes, password: bytes) -> bytes:
    """An EncryptedPrivateKeyInfo in the one scheme that GmSSL 3 reads."""
    fields = {"salt": os.urandom(16), "iterations": SM3_ITERATIONS, "size": ciphers.SM4.key_size}
    cost = algorithm(_PBKDF2, _Pbkdf2({**fields, "prf": algorithm(_HMAC_SM3)}))
    return _sealed(data, password, cost, ciphers.SM4_OID)


def hash_of_hmac(oid: str) -> derivation.Hash:
    return known(_HMACS, oid, "HMAC")


def derived(function: Any, password: bytes, size: int | None) -> bytes:
    """A key by the AlgorithmIdentifier of PBKDF2 or scrypt, which gives a size that is None."""
    oid, encoded = parts_of(function)
    schemas = {_PBKDF2: _Pbkdf2, _SM_PBKDF2: _Pbkdf2, _SCRYPT: _Scrypt}
    given = decoded(known(schemas, oid, "key derivation"), encoded)
    salt, stated = given["salt"].native, given["size"].native
    size = size or stated
    if stated not in (None, size) or not 0 < size <= 128:
        raise ValueError("the key has the wrong size")
    if oid == _SCRYPT:
        n, r, p = (given[name].native for name in "nrp")
        return derivation.scrypt(password, salt, n, r, p, size)
    default = _HMAC_SHA1 if oid == _PBKDF2 else _HMAC_SM3
    prf = default if is_absent(given["prf"]) else parts_of(given["prf"])[0]
    return derivation.pbkdf2(hash_of_hmac(prf), password, salt, given["iterations"].native, size)


def known(table: dict[str, _T], name: str, what: str) -> _T:
    if name not in table:
        raise Refusal(
            f"the file uses the {what} {name}, which is unknown here: encrypt the key again, as"
            " with `openssl pkey -aes256`"
        )
    return table[name]


def _sealed(data: bytes, password: bytes, function: Any, cipher_oid: str) -> bytes:
    cipher, iv = ciphers.BY_OID[cipher_oid], os.urandom(16)
    scheme = Pbes2({"derivation": function, "scheme": algorithm(cipher_oid, core.OctetString(iv))})
    encrypted = cipher.encrypt(derived(function, password, cipher.key_size), iv, data)
    return bytes(EncryptedKey({"algorithm": algorithm(_PBES2, scheme), "data": encrypted}).dump())


def _keys(oid: str, encoded: bytes, password: bytes) -> Iterator[tuple[Cipher, bytes, bytes, int]]:
    """The cipher, key, IV and size of a tag, for each spelling of the password."""
    if oid in (_PBES2, _SM_PBES2):
        given = decoded(Pbes2, encoded)
        name, parameters = parts_of(given["scheme"])
        cipher = known(ciphers.BY_OID, name, "cipher")
        iv, tag_size = _iv_and_tag_size(cipher, parameters)
        yield cipher, derived(given["derivation"], password, cipher.key_size), iv, tag_size
    elif oid in _PBES1:
        digest, cipher = _PBES1[oid]
        both = derivation.pbkdf1(digest, password, *_salt_and_iterations(encoded))
        yield cipher, both[:8], both[8:16], 0
    else:
        cipher, cost = known(_PKCS12, oid, "encryption scheme"), _salt_and_iterations(encoded)
        for spelling in derivation.pkcs12_spellings(password):
            key = derivation.pkcs12(hashes.SHA1(), spelling, *cost, 1, cipher.key_size)
            yield cipher, key, derivation.pkcs12(hashes.SHA1(), spelling, *cost, 2, 8), 0


def _salt_and_iterations(encoded: bytes) -> tuple[bytes, int]:
    given = decoded(algos.Pbes1Params, encoded)
    return given["salt"].native, given["iterations"].native


def _iv_and_tag_size(cipher: Cipher, parameters: bytes) -> tuple[bytes, int]:
    if cipher.mode == "ECB":
        return b"", 0
    # RFC 5084 has a structure for GCM. PyCryptodome writes the nonce alone.
    if cipher.mode == "GCM" and (given := attempt(decoded, _Gcm, parameters)) is not None:
        return given["nonce"].native, max(given["tag_size"].native, 12)
    return decoded(core.OctetString, parameters).native, 16
