"""Damaged key files: each is refused with a ValueError, or gives the key that it was made from."""

import functools

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, pkcs12

from ecbatch import p256
from ecbatch._keys import armour, derivation, encryption

from ..choices import Choices

_KEY, _PASSWORD = bytes(range(1, 33)), b"password"
# So that a changed count takes no time.
derivation.MOST_ITERATIONS, encryption.SM3_ITERATIONS = 100, 1


@functools.cache
def _files() -> list[tuple[bytes, str]]:
    """Each has the public key too, without which any change would give another good key."""
    peer = ec.derive_private_key(int.from_bytes(_KEY, "big"), ec.SECP256R1())
    plain, builder = serialization.NoEncryption(), PrivateFormat.PKCS12.encryption_builder()
    der = peer.private_bytes(Encoding.DER, PrivateFormat.PKCS8, plain)
    ssh = peer.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, plain).decode()
    files = [
        (der, "PRIVATE KEY"),
        (
            peer.private_bytes(Encoding.DER, PrivateFormat.TraditionalOpenSSL, plain),
            "EC PRIVATE KEY",
        ),
        (encryption.sealed_with_sm4(der, _PASSWORD), "ENCRYPTED PRIVATE KEY"),
        (armour.from_base64(armour.body(ssh, "OPENSSH PRIVATE KEY")), "OPENSSH PRIVATE KEY"),
    ]
    for scheme in pkcs12.PBES.PBESv1SHA1And3KeyTripleDESCBC, pkcs12.PBES.PBESv2SHA256AndAES256CBC:
        sealing = builder.kdf_rounds(1).key_cert_algorithm(scheme).hmac_hash(hashes.SHA1())
        sealed = sealing.build(_PASSWORD)
        files.append(
            (pkcs12.serialize_key_and_certificates(None, peer, None, None, sealed), "PRIVATE KEY")
        )
    return files


def check(data: bytes) -> bool:
    choices = Choices(data)
    der, label = choices.one_of(_files())
    while choices.below(2):
        at = (256 * choices.below(256) + choices.below(256)) % len(der)
        der = der[:at] + choices.raw(choices.one_of([1, 1, 0, 2])) + der[at + 1 :]
    given = choices.edited(armour.pem(der, label).decode()) if choices.below(2) else der
    try:
        key = p256.load_private_key(given, _PASSWORD)
    except ValueError as error:
        assert error.__context__ is None and _KEY.hex()[:16] not in str(error)
        return False
    assert key == _KEY
    return True
