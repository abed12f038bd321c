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
        """The key in a file of GmSSL 3's, which must be of that `kind` and valid."""
        from .._keys.sm9 import load

        return load(self, data, kind, password)

    def load_master_public(self, data: object, password: str | bytes | None = None) -> bytes:
        """The master public key that a file of any kind holds, as a user's key does too."""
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
        """One key in PEM, in GmSSL 3's layout. A user's key needs its `master_public`.

        GmSSL reads a private key only if it has a password.
        """
        from .._keys.sm9 import dump

        return dump(self, key, kind, password, master_public)
