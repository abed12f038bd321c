"""Other libraries, called a row at a time. Worker processes import this, so it imports little."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from threading import Barrier
from typing import Any

# Private key, x||y, digest and signature. For X25519, X448 and EdDSA, the operands of our call.
Row = tuple[bytes, ...]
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


def _verifying(verifiers: list[tuple[Any, bytes, bytes]], refusal: type[Exception]) -> Loop:
    def verify() -> list[bool]:
        verdicts = []
        for key, first, second in verifiers:
            try:
                key.verify(first, second)
                verdicts.append(True)
            except refusal:
                verdicts.append(False)
        return verdicts

    return verify


def _pynacl(call: str, rows: list[Row]) -> Loop:
    """A SigningKey holds its public key, which we derive for each row that has a key of its own."""
    from nacl.exceptions import BadSignatureError
    from nacl.signing import SigningKey, VerifyKey

    if call == "verify":
        return _verifying([(VerifyKey(point), m, s) for point, m, s in rows], BadSignatureError)
    load = cache(SigningKey)
    signers = [(load(key), message) for key, message in rows]
    return lambda: [key.sign(message).signature for key, message in signers]


def _cryptography_ed448(call: str, rows: list[Row]) -> Loop:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed448 import Ed448PrivateKey, Ed448PublicKey

    if call == "verify":
        verifiers = [(Ed448PublicKey.from_public_bytes(point), s, m) for point, m, s in rows]
        return _verifying(verifiers, InvalidSignature)
    load = cache(Ed448PrivateKey.from_private_bytes)
    signers = [(load(key), message) for key, message in rows]
    return lambda: [key.sign(message) for key, message in signers]


def _cryptography_ecdh(_: str, rows: list[Row]) -> Loop:
    from cryptography.hazmat.primitives.asymmetric import x448, x25519

    kinds: dict[int, Any] = {
        32: (x25519.X25519PrivateKey, x25519.X25519PublicKey),
        56: (x448.X448PrivateKey, x448.X448PublicKey),
    }
    private, public = kinds[len(rows[0][0])]
    pairs = [(private.from_private_bytes(key), public.from_public_bytes(u)) for key, u in rows]
    return lambda: [key.exchange(other) for key, other in pairs]


@dataclass(frozen=True)
class Peer:
    name: str  # of its distribution
    prepare: Callable[[str, list[Row]], Loop]  # builds the key objects, off the clock
    der: bool = False  # whether its signatures are DER, or r||s
    most_rows: int | None = None  # in one process

    @property
    def module(self) -> str:
        return "nacl" if self.name == "PyNaCl" else self.name


PEERS = {
    "p256": Peer("cryptography", _cryptography, der=True),
    "secp256k1": Peer("coincurve", _coincurve, der=True),
    "sm2": Peer("gmssl", _gmssl, der=False, most_rows=8),  # pure Python, at milliseconds a row
    "x25519": Peer("cryptography", _cryptography_ecdh),
    "x448": Peer("cryptography", _cryptography_ecdh),
    "ed25519": Peer("PyNaCl", _pynacl),
    "ed448": Peer("cryptography", _cryptography_ed448),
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
