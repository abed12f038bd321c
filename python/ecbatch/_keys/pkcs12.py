"""The private key of a PKCS#12 file (RFC 7292). Its certificates are passed over."""

from collections.abc import Iterator
from typing import Any

from asn1crypto import pkcs12
from cryptography.hazmat.primitives import constant_time, hashes, hmac

from .._base.errors import PasswordNeeded
from . import derivation, encryption, pkix
from .asn1 import decoded, encoding_of, is_absent, parts_of
from .refusals import Refusal, WrongPassword, attempt, check_limit
from .stored_key import StoredKey

# Each costs a key derivation. Writers make one, for the certificates.
MOST_ENCRYPTED_PARTS = 4

_PBMAC1 = "1.2.840.113549.1.5.14"
_HASHES: dict[str, derivation.Hash] = {
    "1.3.14.3.2.26": hashes.SHA1(),
    "2.16.840.1.101.3.4.2.4": hashes.SHA224(),
    "2.16.840.1.101.3.4.2.1": hashes.SHA256(),
    "2.16.840.1.101.3.4.2.2": hashes.SHA384(),
    "2.16.840.1.101.3.4.2.3": hashes.SHA512(),
    "1.2.156.10197.1.401": hashes.SM3(),
}


def is_one(der: bytes) -> bool:
    return attempt(_contents, der) is not None


def read(der: bytes, password: bytes | None) -> StoredKey:
    """A file that was exported without a password has the empty one."""
    try:
        return _read(der, password or b"")
    except WrongPassword:
        if password is not None:
            raise
    raise PasswordNeeded


def _contents(der: bytes) -> tuple[bytes, Any]:
    """What the MAC covers, and the MAC."""
    pfx = decoded(pkcs12.Pfx, der, whole=False)
    if pfx["version"].native != "v3" or pfx["auth_safe"]["content_type"].native != "data":
        raise ValueError("this is not PKCS#12 under a password")
    return pfx["auth_safe"]["content"].native, pfx["mac_data"]


def _read(der: bytes, password: bytes) -> StoredKey:
    contents, mac = _contents(der)
    if not is_absent(mac) and not _matches(mac, contents, password):
        raise WrongPassword
    parts: dict[str, list[Any]] = {"data": [], "encrypted_data": []}
    for part in decoded(pkcs12.AuthenticatedSafe, contents):
        parts.setdefault(part["content_type"].native, []).append(part["content"])
    bags = [bag for part in parts["data"] for bag in _key_bags(part.native)]
    bags = bags or list(_hidden_key_bags(parts["encrypted_data"], password))
    if len(bags) != 1:
        raise Refusal(
            f"the PKCS#12 file has {len(bags)} private keys, not one: `openssl pkcs12` or `keytool"
            " -importkeystore -srcalias` takes it apart"
        )
    key = encoding_of(bags[0]["bag_value"])
    if bags[0]["bag_id"].native == "key_bag":
        return pkix.from_pkcs8(key)
    info = decoded(encryption.EncryptedKey, key)
    return encryption.opened(info["algorithm"], info["data"].native, password, pkix.from_pkcs8)


def _key_bags(der: bytes) -> list[Any]:
    bags = decoded(pkcs12.SafeContents, der)
    return [bag for bag in bags if bag["bag_id"].native in ("key_bag", "pkcs8_shrouded_key_bag")]


def _hidden_key_bags(parts: list[Any], password: bytes) -> Iterator[Any]:
    check_limit("encrypted parts", len(parts), MOST_ENCRYPTED_PARTS)
    for part in parts:
        info = part["encrypted_content_info"]
        scheme, data = info["content_encryption_algorithm"], info["encrypted_content"].native
        yield from encryption.opened(scheme, data, password, _key_bags)


def _matches(mac: Any, contents: bytes, password: bytes) -> bool:
    oid, parameters = parts_of(mac["mac"]["digest_algorithm"])
    if oid == _PBMAC1:  # RFC 9579, whose parameters have the shape of PBES2's
        given = decoded(encryption.Pbes2, parameters)
        digest = encryption.hash_of_hmac(parts_of(given["scheme"])[0])
        keys = [encryption.derived(given["derivation"], password, None)]
    else:
        digest = encryption.known(_HASHES, oid, "hash")
        cost = mac["mac_salt"].native, mac["iterations"].native
        keys = [
            derivation.pkcs12(digest, spelling, *cost, 3, digest.digest_size)
            for spelling in derivation.pkcs12_spellings(password)
        ]
    expected = mac["mac"]["digest"].native
    return any(constant_time.bytes_eq(_hmac(digest, key, contents), expected) for key in keys)


def _hmac(digest: derivation.Hash, key: bytes, data: bytes) -> bytes:
    state = hmac.HMAC(key, digest)
    state.update(data)
    return state.finalize()
