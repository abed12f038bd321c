"""The ways in which signers get from a message to the digest that they sign."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from .._base.errors import holding_warnings
from .._data.conversions import from_ints, to_ints
from .._data.kinds import DEFAULT_USER_ID
from .._engine.hash import hash
from .._ops.options import HASHES
from .._rows import ByteRows
from .findings import Clause, Condition
from .spellings import Mask, Spelling, as_hex, lengths, selected
from .verifier import SchnorrVerifier, Verifier, WeierstrassVerifier

_DIGEST_AS_MESSAGE = Condition("the digest is taken as the message", "verify")


@dataclass(frozen=True, repr=False)
class Convention:
    condition: Clause  # empty if it is what the caller said
    verify: Callable[..., Mask]
    prepare: Callable[[ByteRows], object] = lambda signed: signed
    length: int | None = None  # that the signed value must have
    is_guess: bool = False  # whether any row fits, so that only a verification can tell
    user_ids: ByteRows | None = None
    contexts: ByteRows | None = None
    further: Clause = ""  # a second condition
    fits: Mask = field(default_factory=lambda: np.ones(1, bool))

    def fitting(self, signed: ByteRows) -> Mask:
        return self.fits if self.length is None else self.fits & (lengths(signed) == self.length)

    def passes(self, rows: Mask, keys: ByteRows, signed: ByteRows, signatures: ByteRows) -> Mask:
        """The verdicts of those rows."""
        named = {"user_id": self.user_ids, "context": self.contexts}
        options = {name: selected(each, rows) for name, each in named.items() if each is not None}
        prepared = self.prepare(selected(signed, rows))
        with holding_warnings():  # That a guess fails for every row is no mistake of the caller.
            return self.verify(
                selected(keys, rows), prepared, selected(signatures, rows), **options
            )


def of_ecdsa(
    curve: WeierstrassVerifier, name: str, digests: bool, run: dict[str, Any]
) -> Iterator[Convention]:
    """`name` is the hash that the caller gave."""

    def on_messages(name: str) -> Callable[..., Mask]:
        return partial(curve.verify, hash=name, **run)

    def on_digests(condition: Clause, name: str) -> Convention:
        return Convention(
            condition, partial(curve.verify_digest, hash=name, **run), length=HASHES[name]
        )

    # A digest shows only its length, so one hash stands for all of that length.
    by_length = {width: other for other, width in reversed(HASHES.items())} | {HASHES[name]: name}
    if digests:
        for other in by_length.values():
            yield on_digests("" if other == name else f"the hash is {other}", other)
        yield Convention(_DIGEST_AS_MESSAGE, on_messages(name))
        return

    yield Convention("", on_messages(name))
    for other in by_length.values():
        option = None if other == name else ("hash", other)
        text = "the message is taken as the digest"
        yield on_digests(Condition(text, "verify_digest", option), other)
    for other in HASHES:
        if other != name:
            yield Convention(
                Condition(f"the hash is {other}", option=("hash", other)),
                on_messages(other),
                is_guess=True,
            )
    hashed: Callable[[ByteRows], object] = partial(hash, name, **run)
    yield Convention("the message is hashed twice", on_messages(name), hashed, is_guess=True)
    yield Convention(
        f"the message is replaced by the hex of its {name} digest",
        on_messages(name),
        lambda messages: as_hex(hashed(messages)),
        is_guess=True,
    )


def of_sm2(
    curve: WeierstrassVerifier, user_ids: list[Spelling], digests: bool, run: dict[str, Any]
) -> Iterator[Convention]:
    """`user_ids` are the caller's, and then what they decode to."""
    on_messages, on_digests = partial(curve.verify, **run), partial(curve.verify_digest, **run)
    hashed, given = partial(hash, "sm3", **run), user_ids[0].values
    if digests:
        yield Convention("", on_digests, length=HASHES["sm3"])
        yield Convention(_DIGEST_AS_MESSAGE, on_messages)
        yield Convention(
            Condition(
                "the digest is taken as the message, with an empty user ID",
                "verify",
                ("user_id", b""),
            ),
            partial(on_messages, user_id=b""),
        )
        return

    yield Convention("", on_messages, user_ids=given)
    for ids in user_ids[1:]:
        # The default ID reads as hex too, so that form suggests little.
        yield Convention(
            ids.conditions[0], on_messages, is_guess=True, user_ids=ids.values, fits=ids.fits
        )
    for word, usual in {"the default": DEFAULT_USER_ID, "empty": b""}.items():
        condition = Condition(f"the user ID is {word}", option=("user_id", usual))
        differs = np.array([user_id != usual for user_id in given])
        yield Convention(condition, partial(on_messages, user_id=usual), fits=differs)
    yield Convention(
        Condition("the message is taken as the digest e", "verify_digest", aside="or gmssl's sign"),
        on_digests,
        # gmssl's `sign` takes data of any length for the integer e.
        lambda messages: from_ints([e % curve.n for e in to_ints(messages)], HASHES["sm3"]),
        is_guess=True,
    )
    yield Convention(
        Condition("the digest is SM3(M), without Z", "verify_digest"),
        on_digests,
        hashed,
        is_guess=True,
    )
    yield Convention(
        "the message is replaced by its SM3 digest, as in FISCO-BCOS",
        on_messages,
        hashed,
        is_guess=True,
        user_ids=given,
    )


def of_schnorr(curve: SchnorrVerifier, run: dict[str, Any]) -> Iterator[Convention]:
    verify = partial(curve.schnorr_verify, **run)
    yield Convention("", verify)
    for name in ("sha256", "keccak256"):
        condition = f"the message is replaced by its {name} digest"
        yield Convention(condition, verify, partial(hash, name, **run), is_guess=True)


def of_eddsa(
    curve: Verifier, contexts: list[Spelling] | None, prehash: bool, run: dict[str, Any]
) -> Iterator[Convention]:
    """`contexts` are the caller's, and then what they decode to."""
    given = None if contexts is None else contexts[0].values
    as_said = partial(curve.verify, prehash=prehash, **run)
    switched = partial(curve.verify, prehash=not prehash, **run)
    switch = Condition(
        f"the message is {'not ' * prehash}prehashed", option=("prehash", not prehash)
    )
    yield Convention("", as_said, contexts=given)
    yield Convention(switch, switched, is_guess=True, contexts=given)
    if contexts is not None:
        for decoded in contexts[1:]:
            yield Convention(
                decoded.conditions[0], as_said, contexts=decoded.values, fits=decoded.fits
            )
        empty = Condition("the context is empty", option=("context", b""))
        has_one = lengths(contexts[0].values) > 0
        yield Convention(empty, as_said, fits=has_one)
        yield Convention(empty, switched, is_guess=True, further=switch, fits=has_one)
    for name in ("sha256", "sha512"):
        yield Convention(
            f"the message is replaced by its {name} digest",
            switched if prehash else as_said,
            partial(hash, name, **run),
            is_guess=True,
            contexts=given,
            further=switch if prehash else "",
        )
