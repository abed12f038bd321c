"""What the calls of checks/cases/calls.py are given."""

import base64
import hashlib
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch import sm9
from ecbatch._ops.options import HASHES

Rows = NDArray[np.uint8]


class Operands:
    """The secret ones are all made from `secrets`, which are valid private keys."""

    PUBLIC = frozenset(
        {
            "count",
            "width",
            "base",
            "peers",
            "digests",
            "tag",
            "ciphertexts",
            "repeated_peers",
            "copied_peer",
            "paid_outputs",
            "labels",
            "groups",
        }
    )

    def __init__(self, curve: Any, secrets: Rows, device: str) -> None:
        self._curve, self._device = curve, device
        self.secrets = secrets
        self.count, self.width = secrets.shape

    @cached_property
    def one_secret(self) -> Rows:
        return self.secrets[:1].copy()

    @cached_property
    def other_secrets(self) -> Rows:
        return self.secrets[::-1].copy()

    @cached_property
    def limbs(self) -> Any:
        return ecbatch.to_limbs(self.secrets, self.width)

    @cached_property
    def as_bytes(self) -> list[bytes]:
        return [row.tobytes() for row in self.secrets]

    @cached_property
    def as_hex(self) -> list[str]:
        return ["0x" * (row % 2) + value.hex() for row, value in enumerate(self.as_bytes)]

    @cached_property
    def as_bare_hex(self) -> list[str]:
        return [value.hex() for value in self.as_bytes]

    @cached_property
    def as_base64(self) -> list[str]:
        return [base64.b64encode(value).decode() for value in self.as_bytes]

    @cached_property
    def messages(self) -> Rows:
        """More than a block of any hash, and no whole number of words."""
        return np.tile(self.secrets, 5)[:, :-1].copy()

    @cached_property
    def squares(self) -> Any:
        return self._curve.field.sqr(self.secrets, device=self._device)

    @cached_property
    def points(self) -> Any:
        return self._curve.public_keys(self.secrets, device=self._device)

    @cached_property
    def other_points(self) -> Any:
        return self.points[::-1].copy()

    @cached_property
    def other_multiples(self) -> Any:
        """Of an Edwards curve's generator. Unlike a public key, one is the identity for a zero."""
        return self._curve.fpmul(self.other_secrets, device=self._device)

    @cached_property
    def compressed(self) -> Any:
        return self._curve.encode_points(self.points, compressed=True, device=self._device)

    @cached_property
    def ciphertexts(self) -> Any:
        """Public, though they have to be made for the secrets."""
        return self._curve.encrypt(self.points, self.messages, device=self._device)

    @cached_property
    def paid_outputs(self) -> Rows:
        """Public too: another's output, and one to `base` with the last label."""
        curve = self._curve
        run: dict[str, Any] = {"device": self._device}

        def tagged(tag: bytes, rows: Rows, number: int) -> Any:
            head = np.frombuffer(2 * hashlib.sha256(b"BIP0352/" + tag).digest(), np.uint8)
            tail = np.array([0, 0, 0, number], np.uint8)
            parts = np.tile(head, (len(rows), 1)), rows, np.tile(tail, (len(rows), 1))
            return ecbatch.hash("sha256", np.hstack(parts), **run)

        shared = curve.upmul(self.one_secret, self.peers, **run)
        tweaks = tagged(b"SharedSecret", curve.encode_points(shared, compressed=True, **run), 0)
        label = curve.fpmul(tagged(b"Label", self.one_secret, self.labels[-1]), **run)
        paid = curve.add(curve.fpmul(tweaks, **run), curve.add(self.base, label, **run), **run)
        return np.hstack([self.peers[:, :32], paid[:, :32]])

    # The other public operands are the same whatever the secrets.

    tag = b"the tag of a check"
    labels = 0, 7

    @cached_property
    def groups(self) -> Any:
        """The last is as high as the rows allow, so that there is a result for each row."""
        return np.append(np.arange(self.count - 1) // 2, self.count - 1)

    @cached_property
    def peers(self) -> Any:
        keys: NDArray[Any] = np.arange(self.count) + 1000
        if self._curve._domain.cfrg:
            keys = np.random.default_rng(0).integers(256, size=self.secrets.shape, dtype=np.uint8)
        return self._curve.public_keys(keys, device=self._device)

    @cached_property
    def base(self) -> Any:
        return self.peers[:1]

    @cached_property
    def copied_peer(self) -> Any:
        return self.base.repeat(self.count, axis=0)

    @cached_property
    def repeated_peers(self) -> Any:
        """Two in turn, and a third in the first row alone."""
        return self.peers[[0, *(1 + row % 2 for row in range(1, self.count))]]

    @cached_property
    def digests(self) -> Rows:
        shape = self.count, HASHES[self._curve._hash]
        return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


class Sm9Operands(Operands):
    """Any point of its group is some user's key, so the keys are the secrets' multiples."""

    PUBLIC = Operands.PUBLIC | {
        *("sign_public", "encrypt_public", "identities", "identity", "peer_ids", "g2_base"),
        *("ciphertexts_to_one", "message_length"),
    }

    @cached_property
    def one_hex(self) -> str:
        return self.as_hex[0]

    @cached_property
    def points(self) -> Any:
        return sm9.g1.fpmul(self.secrets, device=self._device)

    @cached_property
    def one_point(self) -> Any:
        return self.points[:1].copy()

    @cached_property
    def g2_points(self) -> Any:
        return sm9.g2.fpmul(self.secrets, device=self._device)

    @cached_property
    def one_g2_point(self) -> Any:
        return self.g2_points[:1].copy()

    @cached_property
    def other_g2_points(self) -> Any:
        return self.g2_points[::-1].copy()

    @cached_property
    def g2_as_hex(self) -> list[str]:
        return [
            "04" * (row % 2) + point.tobytes().hex() for row, point in enumerate(self.g2_points)
        ]

    @cached_property
    def elements(self) -> Any:
        return sm9.pairing(self.points, self.g2_base, device=self._device)

    @cached_property
    def other_elements(self) -> Any:
        return self.elements[::-1].copy()

    @cached_property
    def ciphertexts(self) -> Any:
        return self._encrypted(self.g2_points)

    @cached_property
    def ciphertexts_to_one(self) -> Any:
        # As a key a row, so that making them leaves no table.
        return self._encrypted(self.one_g2_point.repeat(self.count, axis=0))

    @cached_property
    def message_length(self) -> int:
        return int(self.messages.shape[1])

    def _encrypted(self, keys: Rows) -> Rows:
        """From the receiver's side, as no master key is known for these keys."""
        size, device = self.messages.shape[1], self._device
        stream = sm9.decapsulate(keys, self.identities, self.peers, length=size + 32, device=device)
        c2 = self.messages ^ stream[:, :size]
        c3 = ecbatch.hash("sm3", np.hstack([c2, stream[:, size:]]), device=device)
        return np.hstack([self.peers, c3, c2])

    # The other public operands are the same whatever the secrets.

    identity = b"one user"

    @cached_property
    def identities(self) -> list[bytes]:
        return [b"user %d" % row for row in range(self.count)]

    @cached_property
    def peer_ids(self) -> list[bytes]:
        return [b"peer %d" % row for row in range(self.count)]

    @cached_property
    def peers(self) -> Any:
        return sm9.g1.fpmul(np.arange(self.count) + 1000, device=self._device)

    @cached_property
    def g2_base(self) -> Any:
        return sm9.g2.fpmul(1000, device=self._device)

    @cached_property
    def sign_public(self) -> Any:
        return sm9.sign_master_public(2000, device=self._device)

    @cached_property
    def encrypt_public(self) -> Any:
        return sm9.encrypt_master_public(3000, device=self._device)


def operands_for(curve: Any, secrets: Rows, device: str) -> Operands:
    return (Sm9Operands if curve is sm9 else Operands)(curve, secrets, device)
