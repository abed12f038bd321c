"""The calls of SM9."""

from typing import Any

from .._base import domain
from .._base.errors import shown
from .._data.columns import Operand
from .._data.kinds import MESSAGE
from .._engine import encryption
from .._engine.execution import Execution
from .._ops.job import Job, Options, bounded, check_flag, common_rows, count_of
from ..reference import _sm9_parameters
from . import sm9_operands as kinds
from .keyed import Named
from .signatures import is_der, read_nonces
from .sm9_groups import PointGroup, TargetGroup
from .sm9_operands import G1_WIDTH, G2_WIDTH, WIDTH, job, private_keys, read_master

_LONGEST_SECRET = 1 << 16
_LAYOUTS = {"c1c3c2": "c1c3c2", "raw": "c1c3c2", "der": "sm9_der"}
_LAYOUT_ADVICE = (
    ". If the key, its hid and the identity are right, try another layout: prefix=True, as gmalg"
    " has it, or encoding='der'"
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

    domain = domain.SM9
    name = "sm9"
    p = _sm9_parameters.P
    n = _sm9_parameters.N
    g1 = PointGroup("g1", kinds.G1_POINT)
    g2 = PointGroup("g2", kinds.G2_POINT)
    gt = TargetGroup("gt")

    def pairing(
        self,
        g1_points: object,
        g2_points: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The R-ate pairing of each pair, in 384 bytes. It is 1 if either point is infinity."""
        execution = Execution(device, threads, progress, errors)
        p, q = execution.read(g1_points, kinds.G1_POINT), execution.read(g2_points, kinds.G2_POINT)
        return execution.values(job("pairing", p, q, width=kinds.GT_WIDTH))

    def generate_keys(
        self,
        n: int,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """n master secrets, pseudorandom over their whole range, from a fresh seed of 256 bits."""
        execution = Execution(device, threads, progress, errors)
        return execution.values(Job(self._domain, "generate_keys", (), count_of("keys", n), WIDTH))

    def sign_master_public(
        self,
        master: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The master public key for `sign` and `verify`: one row of 128 bytes, in G2."""
        execution = Execution(device, threads, progress, errors)
        secret = read_master(execution, master, kinds.MASTER_SECRET)
        return execution.values(job("sign_master_public", secret, width=G2_WIDTH))

    def encrypt_master_public(
        self,
        master: object,
        *,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The master public key for encryption and key exchange: one row of 64 bytes, in G1."""
        execution = Execution(device, threads, progress, errors)
        secret = read_master(execution, master, kinds.MASTER_SECRET)
        return execution.values(job("encrypt_master_public", secret, width=G1_WIDTH))

    def sign_keys(
        self,
        master: object,
        identities: object,
        *,
        hid: int = 1,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Each identity's private key for `sign`: 64 bytes, in G1."""
        execution = Execution(device, threads, progress, errors)
        return _extract(execution, "sign_keys", master, identities, hid, G1_WIDTH)

    def encrypt_keys(
        self,
        master: object,
        identities: object,
        *,
        hid: int = 3,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Each identity's private key for `decrypt` and `decapsulate`: 128 bytes, in G2."""
        execution = Execution(device, threads, progress, errors)
        return _extract(execution, "encrypt_keys", master, identities, hid, G2_WIDTH)

    def exchange_keys(
        self,
        master: object,
        identities: object,
        *,
        hid: int = 2,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Each identity's private key for `exchange_finish`: 128 bytes, in G2."""
        execution = Execution(device, threads, progress, errors)
        return _extract(execution, "encrypt_keys", master, identities, hid, G2_WIDTH)

    def sign(
        self,
        master_public: object,
        keys: object,
        messages: object,
        *,
        encoding: str = "raw",
        unsafe_nonces: object = None,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Signatures as h||S in 96 bytes, or as ByteRows if `encoding` is "der". Nonces are hedged.

        A single key that signs many rows gets a table, which stays until `clear_caches()`.
        """
        execution = Execution(device, threads, progress, errors)
        options = Options(der=is_der(encoding))
        master = read_master(execution, master_public, kinds.SIGN_MASTER_PUBLIC)
        # A padded row ends with its length.
        width = kinds.DER_SIGNATURE_WIDTH + 1 if options.der else kinds.SIGNATURE_WIDTH
        with private_keys(execution, keys, kinds.SIGN_KEY) as key_column:
            operands = master, execution.read(messages, MESSAGE), key_column
            nonces = read_nonces(execution, kinds.NONCE, unsafe_nonces, common_rows(*operands))
            signing = job("sign", *operands, nonces, width=width, options=options)
            return execution.values(signing, padded=options.der)

    def verify(
        self,
        master_public: object,
        identities: object,
        messages: object,
        signatures: object,
        *,
        hid: int = 1,
        encoding: str = "raw",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Whether each signature is that identity's; a bad row is not."""
        execution = Execution(device, threads, progress)
        options = _options(hid, der=is_der(encoding))
        operands = (
            read_master(execution, master_public, kinds.SIGN_MASTER_PUBLIC),
            execution.read(messages, MESSAGE),
            execution.read(signatures, kinds.DER_SIGNATURE if options.der else kinds.SIGNATURE),
            execution.read(identities, kinds.IDENTITY),
        )
        return execution.verdicts(job("verify", *operands, options=options))

    def encapsulate(
        self,
        master_public: object,
        identities: object,
        *,
        length: int = 32,
        hid: int = 3,
        n: int | None = None,
        unsafe_nonces: object = None,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """(secrets, ciphertexts): `length` fresh bytes for each identity, and the 64 to send it.

        `n` asks for so many rows towards one identity.
        """
        execution = Execution(device, threads, progress, errors)
        options, width, count = _options(hid), G1_WIDTH + _length(length), _optional_count(n)
        master = read_master(execution, master_public, kinds.ENCRYPT_MASTER_PUBLIC)
        column = execution.read(identities, kinds.IDENTITY)
        rows = _rows_towards(column, count)
        operands = master, column, read_nonces(execution, kinds.NONCE, unsafe_nonces, rows)
        secret = slice(G1_WIDTH, None)
        joint = Job(
            self._domain,
            "encapsulate",
            operands,
            rows,
            width,
            options=options,
            shared_secret=secret,
        )
        return execution.parts(joint, secret, slice(G1_WIDTH))

    def decapsulate(
        self,
        keys: object,
        identities: object,
        ciphertexts: object,
        *,
        length: int = 32,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """The secrets. A wrong key, identity or point gives another secret, not a bad row.

        A single key that serves many rows gets a table, which stays until `clear_caches()`.
        """
        execution = Execution(device, threads, progress, errors)
        width = _length(length)
        with private_keys(execution, keys, kinds.ENCRYPT_KEY) as key_column:
            operands = (
                key_column,
                execution.read(identities, kinds.IDENTITY),
                execution.read(ciphertexts, kinds.ENCAPSULATION),
            )
            return execution.values(
                job("decapsulate", *operands, width=width, shared_secret=slice(None))
            )

    def encrypt(
        self,
        master_public: object,
        identities: object,
        messages: object,
        *,
        hid: int = 3,
        encoding: str = "c1c3c2",
        prefix: bool = False,
        unsafe_nonces: object = None,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """Ciphertexts in the KDF's stream mode, as ByteRows. An empty message is a bad row.

        `encoding` is "c1c3c2" (or "raw"), in which `prefix=True` puts 04 before C1; or "der".
        """
        execution = Execution(device, threads, progress, errors)
        options, layout = _options(hid), encryption.layout_of(encoding, prefix, _LAYOUTS)
        operands = (
            read_master(execution, master_public, kinds.ENCRYPT_MASTER_PUBLIC),
            execution.read(messages, kinds.PLAINTEXT),
            execution.read(identities, kinds.IDENTITY),
        )
        nonces = read_nonces(execution, kinds.NONCE, unsafe_nonces, common_rows(*operands))
        encrypting = job("encrypt", *operands, nonces, options=options)
        return encryption.encrypt(execution, layout, encrypting)

    def decrypt(
        self,
        keys: object,
        identities: object,
        ciphertexts: object,
        *,
        length: object = None,
        unsafe_any_length: bool = False,
        encoding: str = "c1c3c2",
        prefix: bool = False,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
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
        with private_keys(execution, keys, kinds.ENCRYPT_KEY) as key_column:
            lengths = None if length is None else execution.read_integers(length, "length")
            operands = (
                key_column,
                execution.read(ciphertexts, encryption.CIPHERTEXT),
                execution.read(identities, kinds.IDENTITY),
                lengths,
            )
            decrypting = job("decrypt", *operands)
            return encryption.decrypt(execution, layout, decrypting, _LAYOUT_ADVICE, lengths)

    def exchange_start(
        self,
        master_public: object,
        peer_ids: object,
        *,
        hid: int = 2,
        n: int | None = None,
        unsafe_nonces: object = None,
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """(ephemeral_secrets, ephemeral_points), for either side. The points go to the peers.

        `n` asks for so many rows towards one identity.
        """
        execution = Execution(device, threads, progress, errors)
        options, count = _options(hid), _optional_count(n)
        master = read_master(execution, master_public, kinds.ENCRYPT_MASTER_PUBLIC)
        peers = execution.read(peer_ids, kinds.PEER_IDENTITY)
        rows = _rows_towards(peers, count)
        operands = master, peers, read_nonces(execution, kinds.NONCE, unsafe_nonces, rows)
        width = G1_WIDTH + WIDTH
        joint = Job(self._domain, "exchange_start", operands, rows, width, options=options)
        return execution.parts(joint, slice(G1_WIDTH, None), slice(G1_WIDTH))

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
        errors: str = "raise",
        device: str | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Any:
        """(secrets, confirmations_to_send, confirmations_to_expect). One side is the `initiator`.

        Each row needs an ephemeral secret of its own. Nothing shows that the peer has the same
        secret until its confirmation has been compared, in constant time, with the expected one.
        A single key that serves many rows gets a table, which stays until `clear_caches()`.
        """
        execution = Execution(device, threads, progress, errors)
        options, width = _options(hid, initiator=initiator), 2 * WIDTH + _length(length)
        master = read_master(execution, master_public, kinds.ENCRYPT_MASTER_PUBLIC)
        with private_keys(execution, keys, kinds.EXCHANGE_KEY) as key_column:
            ephemeral = execution.read(ephemeral_secrets, kinds.EPHEMERAL_SECRET)
            operands = (
                master,
                key_column,
                execution.read(own_ids, kinds.OWN_IDENTITY),
                execution.read(peer_ids, kinds.PEER_IDENTITY),
                ephemeral,
                execution.read(peer_points, kinds.PEER_POINT),
            )
            # The confirmations are random too: one that the peer could foresee would pass.
            joint = job(
                "exchange_finish",
                *operands,
                width=width,
                options=options,
                shared_secret=slice(None),
            )
            if len(ephemeral) != joint.rows:
                raise ValueError(
                    f"ephemeral_secrets needs one secret for each of {joint.rows} rows, not"
                    f" {len(ephemeral)}: exchange_start makes them, with n= for one peer"
                )
            parts = slice(2 * WIDTH, None), slice(WIDTH), slice(WIDTH, 2 * WIDTH)
            return execution.parts(joint, *parts)


def _options(hid: int, **others: Any) -> Options:
    return Options(hid=bounded("hid", hid, 0, 255), **others)


def _length(length: int) -> int:
    return bounded("length", length, 1, _LONGEST_SECRET)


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


def _optional_count(n: int | None) -> int | None:
    return None if n is None else count_of("rows", n)


def _rows_towards(identities: Operand, count: int | None) -> int:
    if count is None:
        return len(identities)
    if len(identities) not in (1, count):
        raise ValueError(f"n is {shown(count)}, but there are {len(identities)} identities")
    return count


def _extract(
    execution: Execution, operation: str, master: object, identities: object, hid: int, width: int
) -> Any:
    options = _options(hid)
    secret = read_master(execution, master, kinds.MASTER_SECRET)
    column = execution.read(identities, kinds.IDENTITY)
    return execution.values(job(operation, secret, column, width=width, options=options))
