"""The calls of SM9."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, overload

from .._base.arguments import (
    Der,
    Errors,
    Mask,
    Raise,
    Raw,
    SignatureEncoding,
    Sm9Encoding,
    bounded,
    check_flag,
    count_of,
    is_der,
    secret_length,
)
from .._base.domain import SM9
from .._data.types import B, Bools, Bytes, In, Parts, R, Run, Values, Varying
from .._engine import encryption
from .._engine.execution import Execution
from .._ops import sm9 as ops
from .._ops import sm9_groups
from .._ops.calls import performs
from .._ops.options import NO_OPTIONS, Options
from .._rows import ByteRows
from ..reference import _sm9_parameters
from .keyed import Named
from .sm9_groups import FirstGroup, PointGroup, TargetGroup

if TYPE_CHECKING:
    from typing_extensions import Unpack

KeyKind = Literal[
    "sign_master",
    "encrypt_master",
    "sign_master_public",
    "encrypt_master_public",
    "sign",
    "encrypt",
]

_LAYOUTS = {"c1c3c2": "c1c3c2", "raw": "c1c3c2", "der": "sm9_der"}
_FORMATS = encryption.Formats(
    _LAYOUTS,
    "So the key, its hid or the identity is wrong, or the writer is one that ecbatch does not read:"
    " GmSSL 3 makes C3 with HMAC, against the standard, and some encrypt with SM4",
)


class Sm9(Named):
    """Identity-based signatures, encryption and key exchange by GM/T 0044, and their pairing.

    Every call takes a batch: an operand is an array with a value a row, a list, or a single value
    that serves every row. A master key is always a single value. A bad row raises InvalidRowError,
    unless errors="mask" asks for (result, ok). `device` is "auto", "cuda", "cuda:N", "cpu" or
    "reference"; `threads` limits the host's threads; `progress` shows a bar. Results are on the GPU
    if any operand is.

    `hid` is the byte that follows an identity in its hash. It must be the one that the key was made
    with. `unsafe_nonces` is for known-answer tests: a known nonce gives away the key or the secret.
    """

    __slots__ = ()

    _domain = SM9
    name = "sm9"
    p = _sm9_parameters.P
    n = _sm9_parameters.N
    g1 = FirstGroup(
        "g1",
        sm9_groups.G1_FPMUL,
        sm9_groups.G1_UPMUL,
        sm9_groups.G1_ADD,
        sm9_groups.G1_IS_VALID_POINT,
    )
    g2 = PointGroup(
        "g2",
        sm9_groups.G2_FPMUL,
        sm9_groups.G2_UPMUL,
        sm9_groups.G2_ADD,
        sm9_groups.G2_IS_VALID_POINT,
    )
    gt = TargetGroup("gt")

    @overload
    def pairing(
        self, g1_points: In[R, B], g2_points: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def pairing(
        self, g1_points: In[R, B], g2_points: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(sm9_groups.PAIRING)
    def pairing(
        self,
        g1_points: object,
        g2_points: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The R-ate pairing of each pair, in 384 bytes. It is 1 if either point is infinity."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(sm9_groups.PAIRING, SM9, g1_points=g1_points, g2_points=g2_points)

    @overload
    def generate_keys(self, n: int, *, errors: Raise = ..., **more: Unpack[Run]) -> Bytes: ...
    @overload
    def generate_keys(
        self, n: int, *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[Bytes, Bools]: ...
    @performs(ops.GENERATE_KEYS)
    def generate_keys(
        self,
        n: int,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Bytes | tuple[Bytes, Bools]:
        """n master secrets, pseudorandom over their whole range, from a fresh seed of 256 bits."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.GENERATE_KEYS, SM9, NO_OPTIONS, count_of("keys", n))

    @overload
    def sign_master_public(
        self, master: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def sign_master_public(
        self, master: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.SIGN_MASTER_PUBLIC)
    def sign_master_public(
        self,
        master: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The master public key for `sign` and `verify`: one row of 128 bytes, in G2."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.SIGN_MASTER_PUBLIC, SM9, master=master)

    @overload
    def encrypt_master_public(
        self, master: In[R, B], *, errors: Raise = ..., **more: Unpack[Run]
    ) -> R: ...
    @overload
    def encrypt_master_public(
        self, master: In[R, B], *, errors: Mask, **more: Unpack[Run]
    ) -> tuple[R, B]: ...
    @performs(ops.ENCRYPT_MASTER_PUBLIC)
    def encrypt_master_public(
        self,
        master: object,
        *,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The master public key for encryption and key exchange: one row of 64 bytes, in G1."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(ops.ENCRYPT_MASTER_PUBLIC, SM9, master=master)

    @overload
    def sign_keys(
        self,
        master: In[R, B],
        identities: In[R, B],
        *,
        hid: int = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def sign_keys(
        self,
        master: In[R, B],
        identities: In[R, B],
        *,
        hid: int = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @performs(ops.SIGN_KEYS)
    def sign_keys(
        self,
        master: object,
        identities: object,
        *,
        hid: int = 1,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each identity's private key for `sign`: 64 bytes, in G1."""
        execution = Execution(device, threads, progress, errors)
        options = _options(hid)
        return execution.values(ops.SIGN_KEYS, SM9, options, master=master, identities=identities)

    @overload
    def encrypt_keys(
        self,
        master: In[R, B],
        identities: In[R, B],
        *,
        hid: int = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def encrypt_keys(
        self,
        master: In[R, B],
        identities: In[R, B],
        *,
        hid: int = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @performs(ops.ENCRYPT_KEYS)
    def encrypt_keys(
        self,
        master: object,
        identities: object,
        *,
        hid: int = 3,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each identity's private key for `decrypt` and `decapsulate`: 128 bytes, in G2."""
        execution = Execution(device, threads, progress, errors)
        options = _options(hid)
        return execution.values(
            ops.ENCRYPT_KEYS, SM9, options, master=master, identities=identities
        )

    @overload
    def exchange_keys(
        self,
        master: In[R, B],
        identities: In[R, B],
        *,
        hid: int = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def exchange_keys(
        self,
        master: In[R, B],
        identities: In[R, B],
        *,
        hid: int = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @performs(ops.ENCRYPT_KEYS)
    def exchange_keys(
        self,
        master: object,
        identities: object,
        *,
        hid: int = 2,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """Each identity's private key for `exchange_finish`: 128 bytes, in G2."""
        execution = Execution(device, threads, progress, errors)
        options = _options(hid)
        return execution.values(
            ops.ENCRYPT_KEYS, SM9, options, master=master, identities=identities
        )

    @overload
    def sign(
        self,
        master_public: In[R, B],
        keys: In[R, B],
        messages: In[R, B],
        *,
        unsafe_nonces: object = ...,
        encoding: Raw = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def sign(
        self,
        master_public: In[R, B],
        keys: In[R, B],
        messages: In[R, B],
        *,
        unsafe_nonces: object = ...,
        encoding: Raw = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @overload
    def sign(
        self,
        master_public: object,
        keys: object,
        messages: object,
        *,
        unsafe_nonces: object = ...,
        encoding: Der,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> ByteRows: ...
    @overload
    def sign(
        self,
        master_public: object,
        keys: object,
        messages: object,
        *,
        unsafe_nonces: object = ...,
        encoding: Der,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[ByteRows, Bools]: ...
    @performs(ops.SIGN)
    def sign(
        self,
        master_public: object,
        keys: object,
        messages: object,
        *,
        encoding: SignatureEncoding = "raw",
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values | Varying:
        """Signatures as h||S in 96 bytes, or as ByteRows if `encoding` is "der". Nonces are hedged.

        A single key that signs many rows gets a table, which stays until `clear_caches()`.
        """
        execution = Execution(device, threads, progress, errors)
        options = Options(der=is_der(encoding))
        return execution.values(
            ops.SIGN,
            SM9,
            options,
            master_public=master_public,
            keys=keys,
            messages=messages,
            unsafe_nonces=unsafe_nonces,
        )

    @performs(ops.VERIFY)
    def verify(
        self,
        master_public: In[Any, B],
        identities: In[Any, B],
        messages: In[Any, B],
        signatures: In[Any, B],
        *,
        hid: int = 1,
        encoding: SignatureEncoding = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> B:
        """Whether each signature is that identity's; a bad row is not."""
        execution = Execution(device, threads, progress)
        options = _options(hid, der=is_der(encoding))
        return execution.verdicts(
            ops.VERIFY,
            SM9,
            options,
            master_public=master_public,
            identities=identities,
            messages=messages,
            signatures=signatures,
        )

    @overload
    def encapsulate(
        self,
        master_public: In[R, B],
        identities: In[R, B],
        *,
        length: int = ...,
        hid: int = ...,
        n: int | None = ...,
        unsafe_nonces: object = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> tuple[R, R]: ...
    @overload
    def encapsulate(
        self,
        master_public: In[R, B],
        identities: In[R, B],
        *,
        length: int = ...,
        hid: int = ...,
        n: int | None = ...,
        unsafe_nonces: object = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[tuple[R, R], B]: ...
    @performs(ops.ENCAPSULATE)
    def encapsulate(
        self,
        master_public: object,
        identities: object,
        *,
        length: int = 32,
        hid: int = 3,
        n: int | None = None,
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Parts:
        """(secrets, ciphertexts): `length` fresh bytes for each identity, and the 64 to send it.

        `n` asks for so many rows towards one identity.
        """
        execution = Execution(device, threads, progress, errors)
        options, rows = (
            _options(hid, length=secret_length(length)),
            None if n is None else count_of("rows", n),
        )
        return execution.values(
            ops.ENCAPSULATE,
            SM9,
            options,
            rows,
            master_public=master_public,
            identities=identities,
            unsafe_nonces=unsafe_nonces,
        )

    @overload
    def decapsulate(
        self,
        keys: In[R, B],
        identities: In[R, B],
        ciphertexts: In[R, B],
        *,
        length: int = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> R: ...
    @overload
    def decapsulate(
        self,
        keys: In[R, B],
        identities: In[R, B],
        ciphertexts: In[R, B],
        *,
        length: int = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[R, B]: ...
    @performs(ops.DECAPSULATE)
    def decapsulate(
        self,
        keys: object,
        identities: object,
        ciphertexts: object,
        *,
        length: int = 32,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Values:
        """The secrets. A wrong key, identity or point gives another secret, not a bad row.

        A single key that serves many rows gets a table, which stays until `clear_caches()`.
        """
        execution = Execution(device, threads, progress, errors)
        options = Options(length=secret_length(length))
        return execution.values(
            ops.DECAPSULATE, SM9, options, keys=keys, identities=identities, ciphertexts=ciphertexts
        )

    @overload
    def encrypt(
        self,
        master_public: object,
        identities: object,
        messages: object,
        *,
        hid: int = ...,
        encoding: Sm9Encoding = ...,
        prefix: bool = ...,
        unsafe_nonces: object = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> ByteRows: ...
    @overload
    def encrypt(
        self,
        master_public: object,
        identities: object,
        messages: object,
        *,
        hid: int = ...,
        encoding: Sm9Encoding = ...,
        prefix: bool = ...,
        unsafe_nonces: object = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[ByteRows, Bools]: ...
    @performs(ops.ENCRYPT)
    def encrypt(
        self,
        master_public: object,
        identities: object,
        messages: object,
        *,
        hid: int = 3,
        encoding: Sm9Encoding = "c1c3c2",
        prefix: bool = False,
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Varying:
        """Ciphertexts in the KDF's stream mode, as ByteRows. An empty message is a bad row.

        `encoding` is "c1c3c2" (or "raw"), in which `prefix=True` puts 04 before C1; or "der".
        """
        execution = Execution(device, threads, progress, errors)
        options = _options(hid)
        layout = encryption.layout_of(encoding, prefix, _LAYOUTS)
        with execution.job(
            ops.ENCRYPT,
            SM9,
            options,
            master_public=master_public,
            identities=identities,
            messages=messages,
            unsafe_nonces=unsafe_nonces,
        ) as job:
            return encryption.encrypt(execution, layout, job)

    @overload
    def decrypt(
        self,
        keys: object,
        identities: object,
        ciphertexts: object,
        *,
        length: object = ...,
        unsafe_any_length: bool = ...,
        encoding: Sm9Encoding = ...,
        prefix: bool = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> ByteRows: ...
    @overload
    def decrypt(
        self,
        keys: object,
        identities: object,
        ciphertexts: object,
        *,
        length: object = ...,
        unsafe_any_length: bool = ...,
        encoding: Sm9Encoding = ...,
        prefix: bool = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[ByteRows, Bools]: ...
    @performs(ops.DECRYPT)
    def decrypt(
        self,
        keys: object,
        identities: object,
        ciphertexts: object,
        *,
        length: object = None,
        unsafe_any_length: bool = False,
        encoding: Sm9Encoding = "c1c3c2",
        prefix: bool = False,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Varying:
        """The messages, as ByteRows. Nothing is released of a row whose C3 does not match.

        `length` is the expected length of the message, one value or one a row; any other is a bad
        row. C3 does not fix the length, so with `unsafe_any_length=True` in its place, whoever
        knows 32 bytes of a message and sees which ciphertexts are accepted can read the rest.

        `encoding` and `prefix` are as for `encrypt`, and are never guessed. A single key that
        serves many rows gets a table, which stays until `clear_caches()`.
        """
        execution = Execution(device, threads, progress, errors)
        layout = encryption.layout_of(encoding, prefix, _LAYOUTS)
        _require_length(length, unsafe_any_length)
        with execution.job(
            ops.DECRYPT,
            SM9,
            keys=keys,
            identities=identities,
            ciphertexts=ciphertexts,
            length=length,
        ) as job:
            return encryption.decrypt(execution, layout, job, _FORMATS)

    @overload
    def exchange_start(
        self,
        master_public: In[R, B],
        peer_ids: In[R, B],
        *,
        hid: int = ...,
        n: int | None = ...,
        unsafe_nonces: object = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> tuple[R, R]: ...
    @overload
    def exchange_start(
        self,
        master_public: In[R, B],
        peer_ids: In[R, B],
        *,
        hid: int = ...,
        n: int | None = ...,
        unsafe_nonces: object = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[tuple[R, R], B]: ...
    @performs(ops.EXCHANGE_START)
    def exchange_start(
        self,
        master_public: object,
        peer_ids: object,
        *,
        hid: int = 2,
        n: int | None = None,
        unsafe_nonces: object = None,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Parts:
        """(ephemeral_secrets, ephemeral_points), for either side. The points go to the peers.

        `n` asks for so many rows towards one identity.
        """
        execution = Execution(device, threads, progress, errors)
        options, rows = _options(hid), None if n is None else count_of("rows", n)
        return execution.values(
            ops.EXCHANGE_START,
            SM9,
            options,
            rows,
            master_public=master_public,
            peer_ids=peer_ids,
            unsafe_nonces=unsafe_nonces,
        )

    @overload
    def exchange_finish(
        self,
        master_public: In[R, B],
        keys: In[R, B],
        own_ids: In[R, B],
        peer_ids: In[R, B],
        ephemeral_secrets: In[R, B],
        peer_points: In[R, B],
        *,
        initiator: bool,
        length: int = ...,
        hid: int = ...,
        errors: Raise = ...,
        **more: Unpack[Run],
    ) -> tuple[R, R, R]: ...
    @overload
    def exchange_finish(
        self,
        master_public: In[R, B],
        keys: In[R, B],
        own_ids: In[R, B],
        peer_ids: In[R, B],
        ephemeral_secrets: In[R, B],
        peer_points: In[R, B],
        *,
        initiator: bool,
        length: int = ...,
        hid: int = ...,
        errors: Mask,
        **more: Unpack[Run],
    ) -> tuple[tuple[R, R, R], B]: ...
    @performs(ops.EXCHANGE_FINISH)
    def exchange_finish(
        self,
        master_public: object,
        keys: object,
        own_ids: object,
        peer_ids: object,
        ephemeral_secrets: object,
        peer_points: object,
        *,
        initiator: bool,
        length: int = 16,
        hid: int = 2,
        errors: Errors = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Parts:
        """(secrets, confirmations_to_send, confirmations_to_expect). One side is the `initiator`.

        Each row needs an ephemeral secret of its own. Nothing shows that the peer has the same
        secret until its confirmation has been compared, in constant time, with the expected one.
        A single key that serves many rows gets a table, which stays until `clear_caches()`.
        """
        execution = Execution(device, threads, progress, errors)
        options = _options(hid, initiator=initiator, length=secret_length(length))
        return execution.values(
            ops.EXCHANGE_FINISH,
            SM9,
            options,
            master_public=master_public,
            keys=keys,
            own_ids=own_ids,
            peer_ids=peer_ids,
            ephemeral_secrets=ephemeral_secrets,
            peer_points=peer_points,
        )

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


def _options(hid: int, **others: Any) -> Options:
    return Options(hid=bounded("hid", hid, 0, 255), **others)


def _require_length(length: object, unsafe_any_length: bool) -> None:
    check_flag("unsafe_any_length", unsafe_any_length)
    if length is None and not unsafe_any_length:
        raise TypeError(
            "sm9.decrypt needs length=, the expected length of the message: the standard's C3 does"
            " not fix it, and ciphertexts that are cut short can reveal the message. For messages"
            " of any length, use encapsulate with an authenticated cipher, or pass"
            " unsafe_any_length=True"
        )
    if length is not None and unsafe_any_length:
        raise TypeError("length and unsafe_any_length=True exclude each other")
