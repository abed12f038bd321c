"""The calls of the formats from raw columns, beside the curve's bare call and a Python library.

The bare call gets the same rows, already taken apart and hashed. The library runs on one core, on
the first rows, and must give the same results.
"""

import hashlib
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch import _native, p256, secp256k1
from ecbatch._cli.bench import median_seconds, random_rows
from ecbatch._cli.checking import expect

from .run import Run, per_second, rate

_MOST_ROWS = 1 << 20  # of the columns that Python makes row by row
_PEER_ROWS = 256
_LIBRARIES = "pyarrow", "cryptography", "eth_account", "jwt", "embit", "coincurve"


class _Case(NamedTuple):
    call: Callable[..., Any]
    expected: NDArray[Any]
    bare: Callable[..., Any]
    bare_expected: NDArray[Any]
    peer: str
    by_peer: Callable[[int], Any]  # the result of one row


def _parts(column: Any) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    _, offsets, data = column.buffers()
    return np.frombuffer(data, np.uint8), np.frombuffer(offsets, np.int64)[: len(column) + 1]


def _senders(rows: int) -> _Case:
    from eth_account import Account

    from .format_rows import transactions

    column, senders = transactions(rows)
    messages, signatures, _ = _native.split_transactions(_parts(column), b"", 1)
    recover = partial(
        secp256k1.recover, ecbatch.hash("keccak256", _native.to_bytes(messages)), signatures
    )
    expect("recover", secp256k1.ethereum_addresses(keys := recover()), senders)

    def by_peer(row: int) -> Any:
        return list(bytes.fromhex(Account.recover_transaction(column[row].as_py())[2:]))

    call = partial(ecbatch.ethereum.senders, column)
    return _Case(call, senders, recover, keys, "eth-account", by_peer)


def _certificates(rows: int) -> _Case:
    from cryptography import x509
    from cryptography.exceptions import InvalidSignature

    from .format_rows import certificates

    objects, issuers, valid = certificates(rows)
    messages, signatures, _, _ = _native.split_signed_objects(_parts(objects), [], False, 1)
    digests, raw = (
        ecbatch.hash("sha256", _native.to_bytes(messages)),
        p256.signatures_from_der(_native.to_bytes(signatures)),
    )
    bare = partial(p256.verify_digest, p256.load_public_keys(issuers), digests, raw)
    loaded = {each: x509.load_der_x509_certificate(each) for each in issuers.unique().to_pylist()}

    def by_peer(row: int) -> bool:
        try:
            certificate = x509.load_der_x509_certificate(objects[row].as_py())
            certificate.verify_directly_issued_by(loaded[issuers[row].as_py()])
        except InvalidSignature:
            return False
        return True

    call = partial(ecbatch.x509.verify_signatures, objects, issuers)
    return _Case(call, valid, bare, valid, "cryptography", by_peer)


def _tokens(rows: int) -> _Case:
    import jwt

    from .format_rows import tokens

    column, key_set, valid = tokens(rows)
    messages, raw, _, numbers, headers = _native.split_tokens(_parts(column), 64, 1)
    by_kid = {key["kid"]: key for key in key_set["keys"]}
    kids = [jwt.get_unverified_header(header + b"..")["kid"] for header in headers]
    keys = ecbatch.to_array([p256.load_public_key(by_kid[kid]) for kid in kids], 64)[numbers - 1]
    digests = ecbatch.hash("sha256", _native.to_bytes(messages))
    loaded = jwt.PyJWKSet.from_dict(key_set)

    def by_peer(row: int) -> bool:
        token = column[row].as_py()
        try:
            jwt.PyJWS().decode(token, loaded[jwt.get_unverified_header(token)["kid"]], ["ES256"])
        except jwt.InvalidSignatureError:
            return False
        return True

    call = partial(ecbatch.jws.verify_signatures, column, key_set)
    return _Case(
        call, valid, partial(p256.verify_digest, keys, digests, raw), valid, "PyJWT", by_peer
    )


def _children(rows: int) -> _Case:
    from embit.bip32 import HDKey

    from .format_rows import XPUB

    parent, scalars = HDKey.from_string(XPUB).child(0), random_rows(rows, 32)
    call = partial(ecbatch.bitcoin.derive, XPUB, np.arange(rows), "0")

    def by_peer(row: int) -> Any:
        key = parent.child(row).key
        key.compressed = False
        return list(key.sec()[1:])

    bare = partial(secp256k1.fpmul, scalars, vartime=True)
    return _Case(call, call(device="cpu"), bare, secp256k1.fpmul(scalars), "embit", by_peer)


def _silent_payments(rows: int) -> _Case:
    """Two outputs a row and the label for change. One row in 1,024 is paid."""
    import coincurve

    scan_key, spend_key = (bytes(each) for each in secp256k1.generate_keys(2))
    tweaks = secp256k1.encode_points(secp256k1.fpmul(random_rows(rows, 32)), compressed=True)
    outputs, is_paid = random_rows(rows, 64), np.arange(rows) % 1024 == 1
    spend = coincurve.PrivateKey(spend_key).public_key

    def tagged(tag: bytes, data: bytes) -> bytes:
        return hashlib.sha256(
            2 * hashlib.sha256(b"BIP0352/" + tag).digest() + data + bytes(4)
        ).digest()

    addresses = spend, spend.add(tagged(b"Label", scan_key))

    def paid_by(row: int) -> list[bytes]:
        shared = coincurve.PublicKey(bytes(tweaks[row])).multiply(scan_key).format()
        return [address.add(tagged(b"SharedSecret", shared)).format()[1:] for address in addresses]

    for row in np.flatnonzero(is_paid).tolist():
        outputs[row, 32:] = list(paid_by(row)[0])

    def call(device: str) -> Any:
        scan = ecbatch.bitcoin.scan_silent_payments
        found = np.zeros(rows, bool)
        found[
            [
                each.row
                for each in scan(scan_key, spend.format(), tweaks, outputs, [0], device=device)
            ]
        ] = True
        return found

    def by_peer(row: int) -> bool:
        return any(
            each in (bytes(outputs[row, :32]), bytes(outputs[row, 32:])) for each in paid_by(row)
        )

    bare = partial(secp256k1.ecdh, scan_key, tweaks)
    return _Case(
        call, is_paid, bare, secp256k1.upmul(scan_key, tweaks)[:, :32], "coincurve", by_peer
    )


_CASES = {
    "ethereum.senders": _senders,
    "x509.verify_signatures": _certificates,
    "jws.verify_signatures": _tokens,
    "bitcoin.derive": _children,
    "scan_silent_payments": _silent_payments,
}


def measure(run: Run) -> None:
    if not all(map(find_spec, _LIBRARIES)):
        return run.skip("all", "the extra `bench` is not installed")
    for name, make in _CASES.items():
        rows = run.rows if make in (_children, _silent_payments) else min(run.rows, _MOST_ROWS)
        with run.guard(name):
            case = make(rows)
            seconds, bare_seconds = (
                median_seconds(
                    partial(call, device=run.device), partial(expect, name, expected=result)
                )
                for call, result in ((case.call, case.expected), (case.bare, case.bare_expected))
            )
            few, start = min(rows, _PEER_ROWS), time.perf_counter()
            theirs = np.array([case.by_peer(row) for row in range(few)], case.expected.dtype)
            peer_rate = few / (time.perf_counter() - start)
            expect(case.peer, theirs, case.expected[:few])
            share = bare_seconds / seconds
            more = {"share_of_bare": share, "peer": case.peer, "peer_rows_per_second": peer_rate}
            note = f"{share:.2f} of the bare call; {case.peer} {per_second(peer_rate).strip()}"
            run.add(rate("", name, rows, seconds, **more), note)
