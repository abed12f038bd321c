"""SM9's keys, from and to the contents of files."""

from typing import Literal

KeyKind = Literal[
    "sign_master",
    "encrypt_master",
    "sign_master_public",
    "encrypt_master_public",
    "sign",
    "encrypt",
]


class Sm9KeyFiles:
    __slots__ = ()

    def load_key(self, data: object, kind: KeyKind, password: str | bytes | None = None) -> bytes:
        """The key in the contents of a GmSSL 3 key file, which must be of that `kind` and valid.

        `kind` is "sign_master" or "encrypt_master" for a master secret, "sign_master_public" or
        "encrypt_master_public" for a master public key, and "sign" or "encrypt" for a user's key. A
        key for the key exchange has the kind "encrypt".
        """
        from .._keys.sm9 import load

        return load(self, data, kind, password)

    def load_master_public(self, data: object, password: str | bytes | None = None) -> bytes:
        """The master public key in the contents of a key file. A file of every kind holds one."""
        from .._keys.sm9 import load_master_public

        return load_master_public(self, data, password)

    def dump_key(
        self,
        key: object,
        kind: KeyKind,
        password: str | bytes | None = None,
        *,
        master_public: object = None,
    ) -> bytes:
        """One key in PEM, in GmSSL 3's layout, encrypted if there is a password.

        `kind` is "sign_master" or "encrypt_master" for a master secret, "sign_master_public" or
        "encrypt_master_public" for a master public key, and "sign" or "encrypt" for a user's key. A
        user's key needs its `master_public`, and a master public key takes no password. GmSSL reads
        a private key only if it has a password.
        """
        from .._keys.sm9 import dump

        return dump(self, key, kind, password, master_public)
