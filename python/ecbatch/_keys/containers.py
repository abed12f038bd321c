"""Keys in PEM and DER: finding the block, and telling the structure."""

from . import armour, cfca, encryption, gmssl, openssh, pkcs12, pkix
from .asn1 import decoded
from .refusals import attempt
from .stored_key import StoredKey

# GmSSL has also written ENCRYPTED SM9 SIGN MASTER KEY.
_PRIVATE_ENDINGS, _PUBLIC_ENDINGS = ("PRIVATE KEY", "MASTER KEY"), ("PUBLIC KEY", "CERTIFICATE")
_PLAIN_READERS = (
    pkix.from_pkcs8,
    pkix.from_sec1,
    pkix.from_public_key_info,
    pkix.from_certificate,
    gmssl.read_public,
)


def read_pem(text: str, password: bytes | None, *, private: bool | None) -> StoredKey:
    """The first block of the wanted kind, as in OpenSSL. With None, a private key goes first."""
    labels = armour.labels(text)
    privates = [label for label in labels if label.endswith(_PRIVATE_ENDINGS)]
    publics = [label for label in labels if label.endswith(_PUBLIC_ENDINGS)]
    wanted, fitting = {
        True: ("PRIVATE KEY", privates),
        False: ("PUBLIC KEY or CERTIFICATE", publics),
        None: ("key", privates + publics),
    }[private]
    if not fitting:
        found = ", ".join(labels[:8]) or "no readable label"
        raise ValueError(f"the PEM has no {wanted} block, but {found}")
    label, is_private = fitting[0], fitting[0] in privates
    if label.startswith(("RSA ", "DSA ")):
        return StoredKey(label[:3], is_private)

    body = armour.body(text, label)
    if label == openssh.LABEL:
        key = openssh.read_private(armour.from_base64(body), password)
    elif "Proc-Type:" in body:
        key = attempt(encryption.opened_pem, body, password, _read_plain)
    else:
        key = read_der(armour.from_base64(body), password, private=is_private)
    if key is None:
        raise ValueError(f"the PEM's {label} block is damaged")
    return key


def read_der(der: bytes, password: bytes | None, *, private: bool | None) -> StoredKey | None:
    """Goes by the structure, since PEM labels differ between writers and DER has none."""
    if (key := _read_plain(der)) is not None:
        return key
    if attempt(decoded, encryption.EncryptedKey, der) is not None:
        reader = _read_encrypted
    elif pkcs12.is_one(der):
        reader = pkcs12.read
    elif cfca.is_one(der):
        reader = cfca.read
    else:
        return None
    if private is False:
        return StoredKey(None, is_private=True)
    if (key := attempt(reader, der, password)) is None:
        raise ValueError("the file of the encrypted key is damaged")
    return key


def _read_plain(der: bytes) -> StoredKey | None:
    return next(filter(None, (attempt(reader, der) for reader in _PLAIN_READERS)), None)


def _read_encrypted(der: bytes, password: bytes | None) -> StoredKey:
    info = decoded(encryption.EncryptedKey, der)
    return encryption.opened(info["algorithm"], info["data"].native, password, pkix.from_pkcs8)
