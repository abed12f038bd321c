"""Other libraries, called a row at a time. Worker processes import this, so it imports little."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Barrier
from typing import Any

Row = tuple[bytes, bytes, bytes, bytes]  # private key, x||y, digest, signature
Loop = Callable[[], list[Any]]
Round = tuple[float, float, list[Any]]  # start, end, results

_BARRIER_SECONDS = 120  # so that the others do not wait for ever for a worker that has died
_barrier: Barrier | None = None


def _cryptography(call: str, rows: list[Row]) -> Loop:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec, utils

    curve, scheme = ec.SECP256R1(), ec.ECDSA(utils.Prehashed(hashes.SHA256()))
    if call == "sign_digest":
        signers = [(ec.derive_private_key(int(k.hex(), 16), curve), d) for k, _, d, _ in rows]
        return lambda: [key.sign(digest, scheme) for key, digest in signers]

    load = ec.EllipticCurvePublicKey.from_encoded_point
    verifiers = [(load(curve, b"\x04" + point), d, s) for _, point, d, s in rows]

    def verify() -> list[bool]:
        verdicts = []
        for key, digest, signature in verifiers:
            try:
                key.verify(signature, digest, scheme)
                verdicts.append(True)
            except InvalidSignature:
                verdicts.append(False)
        return verdicts

    return verify


def _coincurve(call: str, rows: list[Row]) -> Loop:
    from coincurve import PrivateKey, PublicKey

    if call == "sign_digest":
        signers = [(PrivateKey(key), digest) for key, _, digest, _ in rows]
        return lambda: [key.sign(digest, hasher=None) for key, digest in signers]
    verifiers = [(PublicKey(b"\x04" + point), d, s) for _, point, d, s in rows]
    return lambda: [key.verify(s, digest, hasher=None) for key, digest, s in verifiers]


def _gmssl(call: str, rows: list[Row]) -> Loop:
    from gmssl.sm2 import CryptSM2, default_ecc_table

    prepared = []
    for key, point, digest, signature in rows:
        user = CryptSM2(key.hex(), "")
        user.public_key = point.hex()  # the constructor would strip an x that starts with 04
        prepared.append((user, digest, signature.hex()))
    if call == "verify_digest":
        return lambda: [bool(user.verify(s, digest)) for user, digest, s in prepared]
    n = int(default_ecc_table["n"], 16)
    return lambda: [user.sign(d, f"{1 + secrets.randbelow(n - 1):064x}") for user, d, _ in prepared]


@dataclass(frozen=True)
class Peer:
    name: str  # of its module and its distribution
    prepare: Callable[[str, list[Row]], Loop]  # builds the key objects, off the clock
    der: bool  # whether its signatures are DER, or r||s
    most_rows: int | None = None  # in one process


PEERS = {
    "p256": Peer("cryptography", _cryptography, der=True),
    "secp256k1": Peer("coincurve", _coincurve, der=True),
    "sm2": Peer("gmssl", _gmssl, der=False, most_rows=8),  # pure Python, at milliseconds a row
}


def join(barrier: Barrier) -> None:
    """Makes this worker start each round together with the others."""
    global _barrier
    _barrier = barrier


def rounds(peer: Peer, call: str, count: int, rows: list[Row]) -> list[Round]:
    """On Linux, the monotonic clock is the same in every process."""
    loop, done = peer.prepare(call, rows), []
    for _ in range(count):
        if _barrier is not None:
            _barrier.wait(_BARRIER_SECONDS)
        start = time.monotonic()
        results = loop()
        done.append((start, time.monotonic(), results))
    return done
