"""What the curves have in common, whatever their form: a name, and keys."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from types import ModuleType
from typing import TYPE_CHECKING, Any, overload

from .._base.arguments import (
    Errors,
    Mask,
    Raise,
    count_of,
)
from .._base.domain import Domain
from .._base.names import curve
from .._data.kinds import CfrgKinds, Kinds
from .._data.types import B, Bools, Bytes, In, R, Run, Values
from .._engine.execution import Execution
from .._keys.batch import keys_of
from .._ops import weierstrass
from .._ops.calls import performs
from .._ops.options import NO_OPTIONS

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Named(ABC):
    """What `ecbatch.curve` finds by its name."""

    __slots__ = ()

    @property
    @abstractmethod
    def name(self) -> str:
        """What `ecbatch.curve` takes."""

    def __repr__(self) -> str:
        return f"ecbatch.{self.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return curve, (self.name,)


class KeyedCurve(Named):
    __slots__ = ("_domain", "_kinds")
    _domain: Domain
    _kinds: Kinds | CfrgKinds
    _operations: ModuleType  # that declares GENERATE_KEYS, DERIVE_PUBLIC_KEYS and LOAD_PUBLIC_KEYS

    @overload
    def generate_keys(self, n: int, *, errors: Raise = ..., **more: Unpack[Run]) -> Bytes: ...
    @overload
    def generate_keys(
        self, n: int, *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[Bytes, Bools]: ...
    @performs(weierstrass.GENERATE_KEYS)
    def generate_keys(
        self,
        n: int,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Bytes | tuple[Bytes, Bools]:
        """n private keys, pseudorandom over their whole range, from a fresh seed of 256 bits.

        Those of the 25519 and 448 curves are not clamped.
        """
        execution = Execution(device, threads, progress, errors)
        return execution.values(
            self._operations.GENERATE_KEYS, self._domain, NO_OPTIONS, count_of("keys", n)
        )

    @overload
    def load_public_keys(
        self, rows: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def load_public_keys(
        self, rows: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(weierstrass.LOAD_PUBLIC_KEYS)
    def load_public_keys(
        self,
        rows: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The key of each SubjectPublicKeyInfo or certificate, in the form of `public_keys`.

        A row is DER, or its text in PEM, base64 or hex. A key that is for another curve, or is not
        valid on this one, is a bad row. A certificate is not verified.
        """
        execution = Execution(device, threads, progress, errors)
        with execution.job(self._operations.LOAD_PUBLIC_KEYS, self._domain, rows=rows) as job:
            keys = keys_of(self._domain, job.columns[0].on_host(), execution.threads)
            return execution.result_of(replace(job, operands=(keys,)))

    def load_private_key(self: Any, data: object, password: str | bytes | None = None) -> bytes:
        """The private key in `data`, which is the contents of a key file, or a JWK as a dict.

        The format is PEM or DER (PKCS#8, SEC 1 or PKCS#12), a JWK, or OpenSSH's. The key must be
        valid on this curve.
        """
        from .._keys.files import load_private

        return load_private(self, data, password)

    def load_public_key(self: Any, data: object) -> bytes:
        """The public key in `data`, which is the contents of a key file, or a JWK as a dict.

        The format is PEM or DER (a SubjectPublicKeyInfo or a certificate), a JWK or an SSH line.
        The key must be valid on this curve, and comes in the form of `public_keys`. A certificate
        is not verified.
        """
        from .._keys.files import load_public

        return load_public(self, data)

    def dump_private_key(self: Any, key: object, password: str | bytes | None = None) -> bytes:
        """One private key as PKCS#8 in PEM, encrypted if there is a password."""
        from .._keys.files import dump_private

        return dump_private(self, key, password)

    def dump_public_key(self: Any, key: object) -> bytes:
        """One public key as a SubjectPublicKeyInfo in PEM."""
        from .._keys.files import dump_public

        return dump_public(self, key)
