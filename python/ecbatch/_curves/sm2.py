"""The calls of SM2: signatures, encryption and key exchange."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Final, overload

from .._base.arguments import (
    Der,
    Errors,
    Mask,
    Raise,
    Raw,
    SignatureEncoding,
    Sm2Encoding,
    is_der,
    secret_length,
)
from .._base.status import check_errors_option
from .._data.kinds import DEFAULT_USER_ID
from .._data.types import B, Bools, Bytes, In, Parts, R, Run, Values, Varying
from .._engine import encryption
from .._engine.execution import Execution
from .._ops import signatures as ops
from .._ops.calls import performs
from .._ops.options import Options
from .._ops.sm2 import DECRYPT, ENCRYPT, EXCHANGE_FINISH
from .._ops.weierstrass import GENERATE_KEYS
from .._rows import ByteRows
from .signing import Diagnosis, by_row, diagnosis, refuse_two_sources
from .weierstrass import WeierstrassCurve

if TYPE_CHECKING:
    from typing_extensions import Unpack

_LAYOUTS = {"c1c3c2": "c1c3c2", "c1c2c3": "c1c2c3", "der": "der"}
_FORMATS = encryption.Formats(
    _LAYOUTS, "So the key is wrong, or the row is damaged", compressed=True
)


class SigningDigests(Run, total=False):
    deterministic: bool
    unsafe_nonces: object


class Signing(SigningDigests, total=False):
    user_id: object


class Decrypting(Run, total=False):
    prefix: bool


class Encrypting(Decrypting, total=False):
    unsafe_nonces: object


class Exchanging(Run, total=False):
    length: int


class Sm2Curve(WeierstrassCurve):
    __doc__ = WeierstrassCurve.__doc__
    __slots__ = ()
    scheme: Final = "sm2"

    @overload
    def sign(
        self,
        keys: In[R, B],
        messages: In[R, B],
        *,
        encoding: Raw = ...,
        errors: Raise = ...,
        **more: Unpack[Signing],
    ) -> R: ...
    @overload
    def sign(
        self,
        keys: In[R, B],
        messages: In[R, B],
        *,
        encoding: Raw = ...,
        errors: Mask,
        **more: Unpack[Signing],
    ) -> tuple[R, B]: ...
    @overload
    def sign(
        self,
        keys: object,
        messages: object,
        *,
        encoding: Der,
        errors: Raise = ...,
        **more: Unpack[Signing],
    ) -> ByteRows: ...
    @overload
    def sign(
        self,
        keys: object,
        messages: object,
        *,
        encoding: Der,
        errors: Mask,
        **more: Unpack[Signing],
    ) -> tuple[ByteRows, Bools]: ...
    @performs(ops.SIGN)
    def sign(
        self,
        keys: object,
        messages: object,
        *,
        user_id: object = DEFAULT_USER_ID,
        deterministic: bool = False,
        encoding: SignatureEncoding = "raw",
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values | Varying:
        """Signatures of GB/T 32918.2 as r||s, or as ByteRows if `encoding` is "der".

        `user_id` is one value or one a row, of at most 8,191 bytes. Nonces are hedged, or those of
        RFC 6979 with HMAC-SM3 if `deterministic`. `unsafe_nonces` is for known-answer tests: a
        nonce that is known, biased or used twice gives away the key.
        """
        execution = Execution(device, threads, progress, errors)
        options = _signing(deterministic, encoding, unsafe_nonces)
        return execution.values(
            ops.SIGN,
            self._domain,
            options,
            keys=keys,
            messages=messages,
            unsafe_nonces=unsafe_nonces,
            user_id=user_id,
        )

    @overload
    def sign_digest(
        self,
        keys: In[R, B],
        digests: In[R, B],
        *,
        encoding: Raw = ...,
        errors: Raise = ...,
        **more: Unpack[SigningDigests],
    ) -> R: ...
    @overload
    def sign_digest(
        self,
        keys: In[R, B],
        digests: In[R, B],
        *,
        encoding: Raw = ...,
        errors: Mask,
        **more: Unpack[SigningDigests],
    ) -> tuple[R, B]: ...
    @overload
    def sign_digest(
        self,
        keys: object,
        digests: object,
        *,
        encoding: Der,
        errors: Raise = ...,
        **more: Unpack[SigningDigests],
    ) -> ByteRows: ...
    @overload
    def sign_digest(
        self,
        keys: object,
        digests: object,
        *,
        encoding: Der,
        errors: Mask,
        **more: Unpack[SigningDigests],
    ) -> tuple[ByteRows, Bools]: ...
    @performs(ops.SIGN_DIGEST)
    def sign_digest(
        self,
        keys: object,
        digests: object,
        *,
        deterministic: bool = False,
        encoding: SignatureEncoding = "raw",
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values | Varying:
        """As `sign`, on digests e = SM3(Z||M), where Z hashes the user ID and the public key."""
        execution = Execution(device, threads, progress, errors)
        options = _signing(deterministic, encoding, unsafe_nonces)
        return execution.values(
            ops.SIGN_DIGEST,
            self._domain,
            options,
            keys=keys,
            digests=digests,
            unsafe_nonces=unsafe_nonces,
        )

    @performs(ops.VERIFY)
    def verify(
        self,
        public_keys: In[Any, B],
        messages: In[Any, B],
        signatures: In[Any, B],
        *,
        user_id: In[Any, B] = DEFAULT_USER_ID,
        encoding: SignatureEncoding = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> B:
        """Whether each signature is valid for that user ID; a bad row is not."""
        execution = Execution(device, threads, progress)
        options = Options("sm3", der=is_der(encoding))
        return execution.verdicts(
            ops.VERIFY,
            self._domain,
            options,
            public_keys=public_keys,
            messages=messages,
            signatures=signatures,
            user_id=user_id,
        )

    @performs(ops.VERIFY_DIGEST)
    def verify_digest(
        self,
        public_keys: In[Any, B],
        digests: In[Any, B],
        signatures: In[Any, B],
        *,
        encoding: SignatureEncoding = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> B:
        """As `verify`, on the digests e = SM3(Z||M) that `sign_digest` takes."""
        execution = Execution(device, threads, progress)
        options = Options("sm3", der=is_der(encoding))
        return execution.verdicts(
            ops.VERIFY_DIGEST,
            self._domain,
            options,
            public_keys=public_keys,
            digests=digests,
            signatures=signatures,
        )

    def explain(
        self,
        public_keys: object,
        messages: object,
        signatures: object,
        *,
        user_id: object = DEFAULT_USER_ID,
        encoding: SignatureEncoding = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> dict[int, str]:
        """For each row that `verify` refuses, a convention that it would pass under, or its fault.

        The wording may change. A row that would pass under another convention is still not valid.
        """
        run = {"device": device, "threads": threads, "progress": progress}
        options = Options("sm3", der=is_der(encoding))
        operands = {"public_keys": public_keys, "messages": messages, "signatures": signatures}
        return by_row(*diagnosis(self, ops.VERIFY, options, run, **operands, user_id=user_id))

    @overload
    def encrypt(
        self,
        public_keys: object,
        messages: object,
        *,
        encoding: Sm2Encoding = ...,
        errors: Raise = ...,
        **more: Unpack[Encrypting],
    ) -> ByteRows: ...
    @overload
    def encrypt(
        self,
        public_keys: object,
        messages: object,
        *,
        encoding: Sm2Encoding = ...,
        errors: Mask,
        **more: Unpack[Encrypting],
    ) -> tuple[ByteRows, Bools]: ...
    @performs(ENCRYPT)
    def encrypt(
        self,
        public_keys: object,
        messages: object,
        *,
        encoding: Sm2Encoding = "c1c3c2",
        prefix: bool = True,
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Varying:
        """Ciphertexts of GB/T 32918.4, as ByteRows. An empty message is a bad row.

        `encoding` is "c1c3c2", "c1c2c3" or "der". In the first two, `prefix=False` omits the 04 of
        C1. `unsafe_nonces` is for known-answer tests: a known nonce gives away the message.
        """
        execution = Execution(device, threads, progress, errors)
        layout = encryption.layout_of(encoding, prefix, _LAYOUTS)
        with execution.job(
            ENCRYPT,
            self._domain,
            public_keys=public_keys,
            messages=messages,
            unsafe_nonces=unsafe_nonces,
        ) as job:
            return encryption.encrypt(execution, layout, job)

    @overload
    def decrypt(
        self,
        keys: object,
        ciphertexts: object,
        *,
        encoding: Sm2Encoding = ...,
        errors: Raise = ...,
        **more: Unpack[Decrypting],
    ) -> ByteRows: ...
    @overload
    def decrypt(
        self,
        keys: object,
        ciphertexts: object,
        *,
        encoding: Sm2Encoding = ...,
        errors: Mask,
        **more: Unpack[Decrypting],
    ) -> tuple[ByteRows, Bools]: ...
    @performs(DECRYPT)
    def decrypt(
        self,
        keys: object,
        ciphertexts: object,
        *,
        encoding: Sm2Encoding = "c1c3c2",
        prefix: bool = True,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Varying:
        """The messages, as ByteRows. Nothing is released of a row whose C3 does not match.

        `encoding` and `prefix` are as for `encrypt`, and are never guessed. After a prefix,
        C1 may be compressed.
        """
        execution = Execution(device, threads, progress, errors)
        layout = encryption.layout_of(encoding, prefix, _LAYOUTS)
        with execution.job(DECRYPT, self._domain, keys=keys, ciphertexts=ciphertexts) as job:
            return encryption.decrypt(execution, layout, job, _FORMATS)

    @overload
    def exchange_start(
        self, n: int, *, errors: Raise = ..., **more: Unpack[Run]
    ) -> tuple[Bytes, Bytes]: ...
    @overload
    def exchange_start(
        self, n: int, *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[tuple[Bytes, Bytes], Bools]: ...
    @performs(GENERATE_KEYS)
    def exchange_start(
        self,
        n: int,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Parts:
        """(ephemeral_secrets, ephemeral_points) of GB/T 32918.3, for n exchanges on either side.

        The points go to the peers.
        """
        check_errors_option(errors)
        secrets = self.generate_keys(n, device=device, threads=threads)
        points, ok = self.public_keys(
            secrets, errors="mask", device=device, threads=threads, progress=progress
        )
        return ((secrets, points), ok) if errors == "mask" else (secrets, points)

    @overload
    def exchange_finish(
        self,
        keys: In[R, B],
        peer_public_keys: In[R, B],
        ephemeral_secrets: In[R, B],
        peer_points: In[R, B],
        *,
        initiator: bool,
        own_id: In[R, B] = ...,
        peer_id: In[R, B] = ...,
        errors: Raise = ...,
        **more: Unpack[Exchanging],
    ) -> tuple[R, R, R]: ...
    @overload
    def exchange_finish(
        self,
        keys: In[R, B],
        peer_public_keys: In[R, B],
        ephemeral_secrets: In[R, B],
        peer_points: In[R, B],
        *,
        initiator: bool,
        own_id: In[R, B] = ...,
        peer_id: In[R, B] = ...,
        errors: Mask,
        **more: Unpack[Exchanging],
    ) -> tuple[tuple[R, R, R], B]: ...
    @performs(EXCHANGE_FINISH)
    def exchange_finish(
        self,
        keys: object,
        peer_public_keys: object,
        ephemeral_secrets: object,
        peer_points: object,
        *,
        initiator: bool,
        own_id: object = DEFAULT_USER_ID,
        peer_id: object = DEFAULT_USER_ID,
        length: int = 16,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Parts:
        """Ends each key exchange, as (secrets, confirmations_to_send, confirmations_to_expect).

        `keys` are this side's private keys. `ephemeral_secrets` come from its `exchange_start`, and
        `peer_points` from the peer's. Exactly one of the two sides passes `initiator=True`.

        `own_id` and `peer_id` are the user IDs of this side and of the peer, which passes them the
        other way round. Each is one value or one a row, and b"1234567812345678" by default. A
        secret has `length` bytes, from 1 to 65,536, and a confirmation has 32.

        Each row needs an ephemeral secret of its own. Nothing shows that the peer has the same
        secret until its confirmation has been compared, in constant time, with the expected one.
        """
        execution = Execution(device, threads, progress, errors)
        return execution.values(
            EXCHANGE_FINISH,
            self._domain,
            Options(initiator=initiator, length=secret_length(length)),
            keys=keys,
            peer_public_keys=peer_public_keys,
            ephemeral_secrets=ephemeral_secrets,
            peer_points=peer_points,
            own_id=own_id,
            peer_id=peer_id,
        )

    def _diagnose(
        self,
        public_keys: object,
        signed: object,
        signatures: object,
        *,
        digests: bool,
        user_id: object = DEFAULT_USER_ID,
        encoding: str = "raw",
        **run: Any,
    ) -> Diagnosis:
        """`explain` for the command, which also verifies digests."""
        operation, name = (ops.VERIFY_DIGEST, "digests") if digests else (ops.VERIFY, "messages")
        operands = {"public_keys": public_keys, name: signed, "signatures": signatures}
        options = Options("sm3", der=is_der(encoding))
        return diagnosis(self, operation, options, run, **operands, user_id=user_id)


def _signing(deterministic: bool, encoding: str, unsafe_nonces: object) -> Options:
    options = Options("sm3", deterministic=deterministic, der=is_der(encoding))
    refuse_two_sources(deterministic, unsafe_nonces)
    return options
