"""The calls that the curves of RFC 7748 and RFC 8032, the CFRG curves, have in common."""

from typing import Any

from . import _domain
from ._columns import Operand
from ._execution import Execution
from ._job import Job, common_rows, count_of
from ._kinds import CfrgKinds


class CfrgCurve:
    __slots__ = ("_domain", "_kinds")

    def __init__(self, parameters: _domain.CfrgParameters, width: int) -> None:
        self._domain = _domain.of_cfrg(parameters)
        self._kinds = CfrgKinds(width)

    @property
    def name(self) -> str:
        return self._domain.suite

    def __repr__(self) -> str:
        return f"ecbatch.{self.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        from ._curves import curve

        return curve, (self.name,)

    def generate_keys(
        self,
        n: int,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """n private keys: pseudorandom bytes, not clamped, from a fresh seed of 256 bits."""
        execution = Execution(device, threads, progress, errors)
        rows = count_of("keys", n)
        return execution.values(Job(self._domain, "generate_keys", (), rows, self._kinds.width))

    def public_keys(
        self,
        keys: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The public key of each private key. Any bytes of the right length are a private key."""
        execution = Execution(device, threads, progress, errors)
        column = execution.read(keys, self._kinds.key)
        return execution.values(self._job("public_keys", column, width=self._kinds.width))

    def load_private_key(self, data: object, password: str | bytes | None = None) -> bytes:
        """The key in PEM or DER (PKCS#8), a JWK or OpenSSH's format. It must be of this curve."""
        from ._key_files import load_private

        return load_private(self, data, password)

    def load_public_key(self, data: object) -> bytes:
        """The key in PEM or DER (a SubjectPublicKeyInfo or a certificate), a JWK or an SSH line.

        It must be one of this curve. A certificate is not verified.
        """
        from ._key_files import load_public

        return load_public(self, data)

    def dump_private_key(self, key: object, password: str | bytes | None = None) -> bytes:
        """One private key as PKCS#8 in PEM, encrypted if there is a password."""
        from ._key_files import dump_private

        return dump_private(self, key, password)

    def dump_public_key(self, key: object) -> bytes:
        """One public key as a SubjectPublicKeyInfo in PEM."""
        from ._key_files import dump_public

        return dump_public(self, key)

    def _job(self, operation: str, *operands: Operand | None, **settings: Any) -> Job:
        return Job(self._domain, operation, operands, common_rows(*operands), **settings)
