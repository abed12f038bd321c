"""SM9's rows and calls, for `ecbatch bench` and benchmarks/."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._curves.named import sm9
from .bench import MESSAGE_BYTES, Case, Drawing, Operand, Repeatable, on_host, random_rows

_IDENTITY_BYTES = 16

Rows = NDArray[np.uint8]
Verdicts = NDArray[np.bool_]


def _same(first: Rows, second: Rows) -> Verdicts:
    verdicts: Verdicts = (first == second).all(axis=1)
    return verdicts


class Sm9Workload:
    """A distinct user a row under one pair of master keys. Each call is made when first needed."""

    MAIN_CALLS = ("sign", "verify", "encapsulate", "decapsulate", "pairing")

    curve = sm9

    def __init__(self, rows: int, device: str, masters: Rows | None = None) -> None:
        self.rows, self.device = rows, device
        self.masters = sm9.generate_keys(2, device=device) if masters is None else masters
        self.sign_master, self.encrypt_master = (row.tobytes() for row in self.masters)
        self.sign_public = sm9.sign_master_public(self.sign_master, device=device).tobytes()
        self.encrypt_public = sm9.encrypt_master_public(
            self.encrypt_master, device=device
        ).tobytes()
        self.identities = random_rows(rows, _IDENTITY_BYTES)
        self.messages = random_rows(rows, MESSAGE_BYTES)

    def main_cases(self) -> Iterator[tuple[str, Case]]:
        for call in self.MAIN_CALLS:
            yield call, getattr(self, call)

    def _made(self, function: Callable[..., Any], *operands: Operand, **options: Any) -> Any:
        return function(*operands, **options, device=self.device)

    def _repeatable(
        self, call: str, *operands: Operand, known: NDArray[Any] | None = None, **options: Any
    ) -> Repeatable:
        function = partial(attrgetter(call)(sm9), **options)
        return Repeatable(f"sm9.{call}", function, operands, self.device, known)

    def _drawing(
        self, call: str, *operands: Operand, by: Callable[..., Verdicts], on: tuple[Operand, ...]
    ) -> Drawing:
        return Drawing(f"sm9.{call}", getattr(sm9, call), operands, self.device, by, on)

    # Users' keys

    @cached_property
    def signing_keys(self) -> Any:
        return self._made(sm9.sign_keys, self.sign_master, self.identities)

    @cached_property
    def decrypting_keys(self) -> Any:
        return self._made(sm9.encrypt_keys, self.encrypt_master, self.identities)

    @cached_property
    def sign_keys(self) -> Repeatable:
        operands = self.sign_master, self.identities
        return self._repeatable("sign_keys", *operands, known=self.signing_keys)

    @cached_property
    def encrypt_keys(self) -> Repeatable:
        operands = self.encrypt_master, self.identities
        return self._repeatable("encrypt_keys", *operands, known=self.decrypting_keys)

    # Signatures

    @cached_property
    def sign(self) -> Drawing:
        return self._signing(self.signing_keys, self.identities)

    @cached_property
    def sign_one_key(self) -> Drawing:
        return self._signing(self.signing_keys[0].tobytes(), self.identities[0].tobytes())

    def _signing(self, keys: Operand, identities: Operand) -> Drawing:
        operands = self.sign_public, keys, self.messages
        return self._drawing("sign", *operands, by=self._verifies, on=(identities, self.messages))

    def _verifies(self, signatures: Rows, identities: Operand, messages: Rows, device: str) -> Any:
        return sm9.verify(self.sign_public, identities, messages, signatures, device=device)

    @cached_property
    def verify(self) -> Repeatable:
        """One in 16 is corrupted in the lowest bit of h, which only the equation can tell."""
        signatures = self._made(sm9.sign, *self.sign.operands)
        signatures[1::16, 31] ^= 1
        operands = self.sign_public, self.identities, self.messages, signatures
        return self._repeatable("verify", *operands, known=np.arange(self.rows) % 16 != 1)

    # Key encapsulation

    @cached_property
    def encapsulate(self) -> Drawing:
        operands = self.encrypt_public, self.identities
        return self._drawing("encapsulate", *operands, by=self._decapsulates, on=operands[1:])

    def _decapsulates(self, results: Rows, identities: Rows, device: str) -> Verdicts:
        keys = sm9.encrypt_keys(self.encrypt_master, identities, device=self.device)
        found, _ = sm9.decapsulate(keys, identities, results[:, 32:], errors="mask", device=device)
        return _same(found, results[:, :32])

    @cached_property
    def decapsulate(self) -> Repeatable:
        return self._decapsulating(self.decrypting_keys, self.identities)

    @cached_property
    def decapsulate_one_key(self) -> Repeatable:
        key, identity = self.decrypting_keys[0].tobytes(), self.identities[0].tobytes()
        return self._decapsulating(key, identity, n=self.rows)

    def _decapsulating(self, keys: Operand, identities: Operand, **count: int) -> Repeatable:
        secrets, sent = self._made(sm9.encapsulate, self.encrypt_public, identities, **count)
        return self._repeatable("decapsulate", keys, identities, sent, known=secrets)

    # Encryption

    @cached_property
    def encrypt(self) -> Drawing:
        operands = self.encrypt_public, self.identities, self.messages
        return self._drawing("encrypt", *operands, by=self._decrypts, on=operands[1:])

    def _decrypts(self, results: Rows, identities: Rows, messages: Rows, device: str) -> Verdicts:
        keys = sm9.encrypt_keys(self.encrypt_master, identities, device=self.device)
        found, _ = sm9.decrypt(
            keys, identities, results, length=MESSAGE_BYTES, errors="mask", device=device
        )
        return np.array([a == b.tobytes() for a, b in zip(found, messages, strict=True)])

    @cached_property
    def decrypt(self) -> Repeatable:
        ciphertexts = on_host(self._made(sm9.encrypt, *self.encrypt.operands))
        operands = self.decrypting_keys, self.identities, ciphertexts
        return self._repeatable("decrypt", *operands, known=self.messages, length=MESSAGE_BYTES)

    # Key exchange

    @cached_property
    def exchange_start(self) -> Drawing:
        operands = self.encrypt_public, self.identities
        return self._drawing("exchange_start", *operands, by=self._pairs_up, on=operands[1:])

    def _pairs_up(self, results: Rows, identities: Rows, device: str) -> Verdicts:
        """Whether e(R, the peer's key) = e(r Ppub, P2), on which the parties' agreement rests."""
        keys = sm9.exchange_keys(self.encrypt_master, identities, device=self.device)
        theirs, _ = sm9.pairing(results[:, 32:], keys, errors="mask", device=device)
        multiples = sm9.g1.upmul(results[:, :32], self.encrypt_public, device=device)
        return _same(theirs, sm9.pairing(multiples, sm9.g2.fpmul(1, device=device), device=device))

    @cached_property
    def exchange_finish(self) -> Repeatable:
        """As the initiator. The responder's results differ only in the confirmations' order."""
        master, ours = self.encrypt_public, self.identities
        theirs = random_rows(*ours.shape)
        our_keys, their_keys = (
            self._made(sm9.exchange_keys, self.encrypt_master, each) for each in (ours, theirs)
        )
        (our_secrets, sent), (their_secrets, received) = (
            self._made(sm9.exchange_start, master, each) for each in (theirs, ours)
        )
        answering = master, their_keys, theirs, ours, their_secrets, sent
        secrets, to_send, to_expect = self._made(sm9.exchange_finish, *answering, initiator=False)
        operands = master, our_keys, ours, theirs, our_secrets, received
        known = np.hstack([secrets, to_expect, to_send])
        return self._repeatable("exchange_finish", *operands, known=known, initiator=True)

    # The groups. Users' keys serve as distinct points.

    @cached_property
    def _scalars(self) -> Rows:
        return random_rows(self.rows, 32)

    @cached_property
    def pairing(self) -> Repeatable:
        return self._repeatable("pairing", self.signing_keys, self.decrypting_keys)

    @cached_property
    def g1_fpmul(self) -> Repeatable:
        return self._repeatable("g1.fpmul", self._scalars)

    @cached_property
    def g2_fpmul(self) -> Repeatable:
        return self._repeatable("g2.fpmul", self._scalars)

    @cached_property
    def g1_upmul(self) -> Repeatable:
        return self._repeatable("g1.upmul", self._scalars, self.signing_keys)

    @cached_property
    def g2_upmul(self) -> Repeatable:
        return self._repeatable("g2.upmul", self._scalars, self.decrypting_keys)

    @cached_property
    def gt_pow(self) -> Repeatable:
        return self._repeatable("gt.pow", self.pairing.result(), self._scalars)
