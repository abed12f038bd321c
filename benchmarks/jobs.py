"""Whole jobs, from the columns that users have to the results that they want, on the host."""

import base64
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch import p256, secp256k1, sm2
from ecbatch._cli.bench import Workload, median_seconds, random_rows
from ecbatch._cli.checking import expect

from .from_numpy import MESSAGE_BYTES
from .run import Run, rate

# Its name, the job, and the check of a result.
Job = tuple[str, Callable[[], Any], Callable[[Any], None]]

_MOST_ROWS = 1 << 20  # Python makes some of the columns row by row.
_SAMPLE = [0, -1]


def _giving(name: str, job: Callable[[], Any], expected: NDArray[Any]) -> Job:
    return name, job, partial(expect, name, expected=expected)


def _strings(texts: list[Any]) -> Any:
    import pyarrow

    return pyarrow.array(texts, pyarrow.string())


def _of_sm2(work: Workload, device: str) -> Iterator[Job]:
    verifying = work.verifying(work.signing(work.digests))
    signed = np.hstack([np.asarray(verifying.operands[2]), work.points])
    hashes, signatures = (_strings(ecbatch.to_hex(rows)) for rows in (work.digests, signed))

    def audit() -> Any:
        both = ecbatch.to_array(signatures, 128)
        return sm2.verify(both[:, 64:], ecbatch.from_hex(hashes), both[:, :64], device=device)

    yield _giving("audit a ledger", audit, verifying.result())

    messages = random_rows(work.rows, MESSAGE_BYTES)

    def check_messages(found: Any) -> None:
        expect("encryption", ecbatch.to_array(found, MESSAGE_BYTES), messages)

    def check_ciphertexts(keys: NDArray[Any], found: Any) -> None:
        check_messages(sm2.decrypt(keys, found, device=device))
        last = sm2.decrypt(keys[-1], found[-1], device="reference")
        expect("encryption", ecbatch.to_array(last, MESSAGE_BYTES), messages[-1:])

    for name, rows in (("encrypt", slice(None)), ("encrypt one key", slice(1))):
        encrypt = partial(sm2.encrypt, work.points[rows], messages, device=device)
        yield name, encrypt, partial(check_ciphertexts, work.keys[rows])
    ciphertexts = sm2.encrypt(work.points, messages, device=device)
    yield "decrypt", partial(sm2.decrypt, work.keys, ciphertexts, device=device), check_messages


def _of_p256(work: Workload, device: str) -> Iterator[Job]:
    import pyarrow.compute

    def encoded(rows: NDArray[Any]) -> Iterator[bytes]:
        return (base64.urlsafe_b64encode(row.tobytes()).rstrip(b"=") for row in rows)

    signed = [b"eyJhbGciOiJFUzI1NiJ9." + body for body in encoded(random_rows(work.rows, 90))]
    signatures = p256.sign(work.keys[0], signed, device=device)
    signatures[1::16, -1] ^= 1
    tokens = _strings(list(map(b".".join, zip(signed, encoded(signatures), strict=True))))
    key = p256.dump_public_key(work.points[0])

    def verify() -> Any:
        parts = pyarrow.compute.split_pattern(tokens, ".", max_splits=1, reverse=True)
        text, signature = (pyarrow.compute.list_element(parts, i) for i in (0, 1))
        raw = ecbatch.from_base64(signature)
        return p256.verify(p256.load_public_key(key), text, raw, device=device)

    yield _giving("verify ES256 tokens", verify, np.arange(work.rows) % 16 != 1)

    items = _strings([f"user{row}@example.org" for row in range(work.rows)])

    def blind(items: Any, device: str) -> Any:
        points = p256.hash_to_curve(items, b"benchmark", device=device)
        return p256.upmul(work.keys[0], points, device=device)

    blinded = blind(items, device)
    expect("blinding", blinded[_SAMPLE], blind(items.take([0, work.rows - 1]), "reference"))
    yield _giving("blind a set", partial(blind, items, device), blinded)


def _of_secp256k1(work: Workload, device: str) -> Iterator[Job]:
    transactions = random_rows(work.rows, MESSAGE_BYTES)
    digests = ecbatch.hash("keccak256", transactions, device=device)
    signatures = secp256k1.sign_recoverable(work.keys, digests, device=device)
    v = signatures[:, 64].astype(np.int64) + 37

    def senders() -> Any:
        digests = ecbatch.hash("keccak256", transactions, device=device)
        keys = secp256k1.recover(digests, signatures[:, :64], v, device=device)
        return secp256k1.ethereum_addresses(keys, device=device)

    addresses = work.repeatable("ethereum_addresses", work.points).result()
    yield _giving("recover senders", senders, addresses)


_JOBS = {"sm2": _of_sm2, "p256": _of_p256, "secp256k1": _of_secp256k1}


def measure(run: Run) -> None:
    if not all(map(find_spec, ("pyarrow", "asn1crypto", "cryptography"))):
        return run.skip("all", "the extra `files` is not installed")
    for curve in run.curves:
        work = Workload(curve, min(run.rows, _MOST_ROWS), run.device)
        for name, job, check in _JOBS[curve.name](work, run.device):
            with run.guard(f"{curve.name} {name}"):
                run.add(rate(curve.name, name, work.rows, median_seconds(job, check)))
