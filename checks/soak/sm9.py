"""The rounds of checks/soak/__main__.py for SM9."""

import itertools
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import ecbatch
from ecbatch import sm9
from ecbatch._cli.bench import random_rows

from ..cases.curves import twist_points
from ..cases.operands import Rows
from .edges import Edges, on_both
from .trips import BATCH, corrupt, tally_verdicts

_MESSAGE_BYTES = 45  # With the key of C3, it takes more than two blocks of the key stream.


class _Trips:
    """Users under a new master key: one a row, or one for all rows."""

    def __init__(self, size: int, one_key: bool, device: str) -> None:
        self._size, self._device = size, device
        self._master = sm9.generate_keys(1, device=device)
        self._encrypt_public = sm9.encrypt_master_public(self._master, device=device)
        self._users = random_rows(1 if one_key else size, 16)
        self._identities = np.broadcast_to(self._users, (size, 16)).copy()
        self._messages = random_rows(size, _MESSAGE_BYTES)

    def _tally(
        self, opens: Callable[..., Any], keys: Rows, corrupted: tuple[Rows, ...], *rest: Rows
    ) -> Counter[str]:
        """opens(keys, *corrupted, *rest, device) gives the verdicts."""
        intact, operands = corrupt(*corrupted), (*corrupted, *rest)
        if len(keys) == 1:
            return tally_verdicts(partial(opens, keys), operands, intact, self._device)
        return tally_verdicts(opens, (keys, *operands), intact, self._device)

    def signatures(self) -> Counter[str]:
        public = sm9.sign_master_public(self._master, device=self._device)
        keys = sm9.sign_keys(self._master, self._users, device=self._device)
        signatures = sm9.sign(public, keys, self._messages, device=self._device)
        operands = self._identities, self._messages, signatures
        intact = corrupt(*operands)
        return tally_verdicts(partial(sm9.verify, public), operands, intact, self._device)

    def encapsulations(self) -> Counter[str]:
        def opens(keys: Rows, identities: Rows, sent: Rows, secrets: Rows, device: str) -> Any:
            found, ok = sm9.decapsulate(keys, identities, sent, errors="mask", device=device)
            return ok & (found == secrets).all(axis=1)

        secrets, sent = sm9.encapsulate(self._encrypt_public, self._identities, device=self._device)
        keys = sm9.encrypt_keys(self._master, self._users, device=self._device)
        return self._tally(opens, keys, (self._identities, sent), secrets)

    def encryptions(self) -> Counter[str]:
        garbled = Counter[str]()

        def opens(keys: Rows, identities: Rows, sent: Rows, messages: Rows, device: str) -> Any:
            found, ok = sm9.decrypt(
                keys, identities, sent, length=_MESSAGE_BYTES, errors="mask", device=device
            )
            plain, _ = ecbatch.to_array(found, _MESSAGE_BYTES, errors="mask")
            garbled["wrong"] += int((ok & (plain != messages).any(axis=1)).sum())
            return ok

        operands = self._encrypt_public, self._identities, self._messages
        sent = ecbatch.to_array(sm9.encrypt(*operands, device=self._device), 96 + _MESSAGE_BYTES)
        keys = sm9.encrypt_keys(self._master, self._users, device=self._device)
        counts = self._tally(opens, keys, (self._identities, sent), self._messages)
        counts.update(garbled)
        return counts

    def exchanges(self) -> Counter[str]:
        public, device = self._encrypt_public, self._device
        ours, theirs = self._identities, random_rows(self._size, 16)

        def agrees(
            keys: Rows, peers: Rows, got: Rows, own: Rows, drawn: Rows, answer: Rows, device: str
        ) -> Any:
            (secrets, to_send, to_expect), ok = sm9.exchange_finish(
                public, keys, own, peers, drawn, got, initiator=True, errors="mask", device=device
            )
            return ok & (np.hstack([secrets, to_expect, to_send]) == answer).all(axis=1)

        (our_secrets, sent), (their_secrets, received) = (
            sm9.exchange_start(public, each, device=device) for each in (theirs, ours)
        )
        our_keys, their_keys = (
            sm9.exchange_keys(self._master, each, device=device) for each in (self._users, theirs)
        )
        answer = sm9.exchange_finish(
            public, their_keys, theirs, ours, their_secrets, sent, initiator=False, device=device
        )
        return self._tally(
            agrees, our_keys, (theirs, received), ours, our_secrets, np.hstack(answer)
        )


def round_trips(curve: Any, rows: int, device: str) -> Counter[str]:
    """Of each scheme in equal parts. One in 16 has a bit flipped in what the other party gets."""
    schemes = _Trips.signatures, _Trips.encapsulations, _Trips.encryptions, _Trips.exchanges
    counts, each = Counter[str](), -(-rows // (2 * len(schemes)))
    for scheme, one_key, start in itertools.product(schemes, (False, True), range(0, each, BATCH)):
        counts.update(scheme(_Trips(min(BATCH, each - start), one_key, device)))
    return counts


class _Awkward:
    def __init__(self, rows: int) -> None:
        self._rows, self._edges = rows, Edges(sm9.p, sm9.n, rows, 32)
        self.integers, self.choose = self._edges.integers, self._edges.choose

    def wide(self, count: int) -> Rows:
        return np.hstack([self.integers() for _ in range(count)])

    def mostly(self, good: Rows, *others: Rows) -> Rows:
        return self.choose(*[good] * (3 * len(others)), *others)

    def g1_points(self) -> Rows:
        """With an awkward x. Half are on the curve, and so in the group."""
        field, x = ecbatch.PrimeField(sm9.p), self.integers()
        options: dict[str, Any] = {"errors": "mask", "device": "cpu"}
        cube, _ = field.pow(x, 3, **options)
        y, _ = field.sqrt(field.add(cube, 5, **options)[0], **options)
        return np.hstack([x, y])

    def outside_g2(self) -> Rows:
        table: Rows = ecbatch.to_array(twist_points(), 128)
        return table[np.random.default_rng().integers(len(table), size=self._rows)]


def _compare_groups(both: Callable[..., Any], edges: _Awkward) -> tuple[Rows, Rows]:
    """Gives points of G1 and of G2, some of them bad."""
    found = []
    for group, strays in (
        (sm9.g1, [edges.g1_points(), edges.g1_points()]),
        (sm9.g2, [edges.outside_g2(), edges.wide(4)]),
    ):
        both(group.fpmul, edges.integers(), vartime=True)
        points = edges.mostly(both(group.fpmul, edges.integers()), *strays)
        negatives = both(group.upmul, sm9.n - 1, points)
        others = edges.choose(points, negatives, points[::-1], np.zeros_like(points))
        both(group.is_valid_point, others)
        both(group.add, points, others)
        both(group.upmul, edges.integers(), others)
        both(group.fpmul, edges.integers(), points[:1])
        found.append(points)
    elements = edges.mostly(both(sm9.pairing, *found), edges.wide(12))
    both(sm9.gt.mul, both(sm9.gt.pow, elements, edges.integers()), elements[::-1])
    return found[0], found[1]


def compare_once(curve: Any, rows: int, device: str, counts: Counter[str]) -> None:
    both, edges = partial(on_both, device, counts), _Awkward(rows)
    g1_points, g2_points = _compare_groups(both, edges)
    masters = (value for _ in itertools.count() for value in ecbatch.to_ints(edges.integers()))
    master = next(value for value in masters if 0 < value < sm9.n)
    identities, messages = edges.integers(), edges.integers()

    def nonces() -> dict[str, Rows]:
        return {"unsafe_nonces": edges.integers()}

    public = both(sm9.sign_master_public, master)
    keys = edges.mostly(both(sm9.sign_keys, master, identities), g1_points)
    both(sm9.sign, public, keys[:1], messages, **nonces())
    h, s = np.hsplit(both(sm9.sign, public, keys, messages, **nonces()), [32])
    suspect = np.hstack([edges.mostly(h, edges.integers()), edges.mostly(s, g1_points)])
    both(sm9.verify, public, identities, messages, suspect)

    public = both(sm9.encrypt_master_public, master)
    keys = edges.mostly(both(sm9.encrypt_keys, master, identities), g2_points)
    sent = edges.mostly(both(sm9.encapsulate, public, identities, **nonces())[1], g1_points)
    # One byte of the key stream is zero in one row of 256, which is then bad.
    both(sm9.decapsulate, keys, identities, sent, length=1)
    both(sm9.decapsulate, keys[:1], identities, sent)
    ciphertexts = both(sm9.encrypt, public, identities, messages[:, -1:], **nonces())
    both(sm9.decrypt, keys, identities, ciphertexts, length=1)
    received = edges.mostly(both(sm9.exchange_start, public, identities, **nonces())[1], g1_points)
    operands = public, keys, identities, messages, edges.integers(), received
    both(sm9.exchange_finish, *operands, initiator=bool(master % 2))
