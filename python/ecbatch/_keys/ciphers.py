"""The ciphers of key files, by their OIDs and by OpenSSL's names."""

from typing import Any, NamedTuple

from cryptography.hazmat.decrepit.ciphers.algorithms import ARC4, TripleDES
from cryptography.hazmat.primitives import ciphers, padding
from cryptography.hazmat.primitives.ciphers import algorithms, modes

from . import rc2


class Cipher(NamedTuple):
    family: str
    key_size: int
    mode: str = "CBC"

    @property
    def block_size(self) -> int:
        return 16 if self.family in ("AES", "SM4") else 8

    def encrypt(self, key: bytes, iv: bytes, data: bytes) -> bytes:
        """In CBC mode."""
        padder = padding.PKCS7(8 * self.block_size).padder()
        state = ciphers.Cipher(self._keyed(key), modes.CBC(iv)).encryptor()
        return state.update(padder.update(data) + padder.finalize()) + state.finalize()

    def decrypt(self, key: bytes, iv: bytes, data: bytes, tag_size: int = 16) -> bytes:
        """Raises for wrong padding or a wrong tag."""
        if self.mode == "GCM":
            return self._decrypt_gcm(key, iv, data, tag_size)
        if self.family == "RC4":
            return ciphers.Cipher(ARC4(key), None).decryptor().update(data)
        if self.family == "RC2":
            padded = rc2.decrypt(key, iv, data)
        else:
            mode = modes.CBC(iv) if self.mode == "CBC" else modes.ECB()
            state = ciphers.Cipher(self._keyed(key), mode).decryptor()
            padded = state.update(data) + state.finalize()
        unpadder = padding.PKCS7(8 * self.block_size).unpadder()
        return unpadder.update(padded) + unpadder.finalize()

    def _decrypt_gcm(self, key: bytes, iv: bytes, data: bytes, tag_size: int) -> bytes:
        state = ciphers.Cipher(self._keyed(key), modes.GCM(iv, min_tag_length=12)).decryptor()
        if tag_size == 0:
            return state.update(data)
        return state.update(data[:-tag_size]) + state.finalize_with_tag(data[-tag_size:])

    def _keyed(self, key: bytes) -> Any:
        if self.family == "DES":
            return TripleDES((key * 3)[:24])  # With one key three times, this is DES.
        return algorithms.AES(key) if self.family == "AES" else algorithms.SM4(key)


AES_256, SM4, DES, DES_3 = Cipher("AES", 32), Cipher("SM4", 16), Cipher("DES", 8), Cipher("DES", 24)
AES_256_OID, SM4_OID = "2.16.840.1.101.3.4.1.42", "1.2.156.10197.1.104.2"

BY_OID = {
    "2.16.840.1.101.3.4.1.2": Cipher("AES", 16),
    "2.16.840.1.101.3.4.1.22": Cipher("AES", 24),
    AES_256_OID: AES_256,
    "2.16.840.1.101.3.4.1.6": Cipher("AES", 16, "GCM"),
    "2.16.840.1.101.3.4.1.26": Cipher("AES", 24, "GCM"),
    "2.16.840.1.101.3.4.1.46": Cipher("AES", 32, "GCM"),
    "1.2.840.113549.3.7": DES_3,
    "1.3.14.3.2.7": DES,
    SM4_OID: SM4,
    "1.2.156.10197.1.104.1": Cipher("SM4", 16, "ECB"),
}
BY_NAME = {
    "AES-128-CBC": Cipher("AES", 16),
    "AES-192-CBC": Cipher("AES", 24),
    "AES-256-CBC": AES_256,
    "ID-AES256-GCM": Cipher("AES", 32, "GCM"),
    "DES-EDE3-CBC": DES_3,
    "DES-CBC": DES,
    "SM4-CBC": SM4,
}
