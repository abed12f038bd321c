"""A single SM9 request on one CPU core, under a known and a new master key, beside gmalg."""

import statistics
import time
from collections.abc import Callable, Sequence
from importlib import metadata, util
from typing import Any

import numpy as np

import ecbatch
from ecbatch._cli.bench import Case, Repeatable, on_host
from ecbatch._cli.bench_sm9 import Sm9Workload
from ecbatch._cli.checking import expect

from .run import Run

CALLS = (
    *("sign_keys", "encrypt_keys", "sign", "verify", "encapsulate", "decapsulate"),
    *("encrypt", "decrypt", "exchange_start", "exchange_finish"),
)
_REQUESTS = 21
_ROWS_FOR_TABLES = 64  # after which a master key has them


def _median(cases: Sequence[Case], warm_up: Case) -> float:
    """Each request comes from another user, and only `warm_up` has filled the caches."""
    ecbatch.clear_caches()
    warm_up.function(*warm_up.operands, device="cpu")
    seconds, results = [], []
    for case in cases:
        start = time.perf_counter()
        results.append(case.function(*case.operands, device="cpu", threads=1))
        seconds.append(time.perf_counter() - start)
    for case, result in zip(cases, results, strict=True):
        if isinstance(case, Repeatable):
            # The other party's result. The reference would take far longer than all the rest.
            assert case.known is not None
            expect(case.what, on_host(result), case.known)
        else:
            case.check(result)
    return statistics.median(seconds)


def _row(*parts: bytes) -> Any:
    return np.frombuffer(b"".join(parts), np.uint8)[None]


def _of_gmalg(work: Sm9Workload, call: str) -> Callable[[], Any]:
    """The same request, giving what ours gives. gmalg's points start with 04."""
    import gmalg

    def value(operand: Any) -> bytes:
        return bytes(operand if isinstance(operand, bytes) else operand[0])

    operands = [value(operand) for operand in getattr(work, call).operands]
    identity, message = value(work.identities), value(work.messages)
    signer = {"hid_s": b"\1", "mpk_s": b"\4" + work.sign_public}
    receiver = {"hid_e": b"\2" if "exchange" in call else b"\3"}
    receiver["mpk_e"] = b"\4" + work.encrypt_public
    centre = gmalg.SM9KGC(**signer, **receiver, msk_s=work.sign_master, msk_e=work.encrypt_master)
    key = operands[1] if call == "exchange_finish" else value(work.decrypting_keys)
    keys = {"sk_s": b"\4" + value(work.signing_keys), "sk_e": b"\4" + key}
    user = gmalg.SM9(**signer, **receiver, **keys, uid=identity)

    def joined(first: bytes, point: bytes) -> Any:
        return _row(first.rjust(32, b"\0"), point[1:])

    def start() -> Any:
        secret, point = user.begin_key_exchange(identity)
        return joined(secret.to_bytes(32, "big"), point)

    if call == "exchange_finish":
        master, _, _, peer, secret, received = operands
        sent = ecbatch.sm9.exchange_start(master, peer, unsafe_nonces=secret, device="cpu")[1]
        ours = int.from_bytes(secret, "big"), b"\4" + sent.tobytes()
        theirs, mode = (peer, b"\4" + received), gmalg.KEYXCHG_MODE.INITIATOR
        return lambda: _row(user.end_key_exchange(16, *ours, *theirs, mode))
    last = operands[-1]
    requests: dict[str, Callable[[], Any]] = {
        "sign_keys": lambda: _row(centre.generate_sk_sign(identity)[1:]),
        "encrypt_keys": lambda: _row(centre.generate_sk_encrypt(identity)[1:]),
        "sign": lambda: joined(*user.sign(message)),
        "verify": lambda: np.array([user.verify(message, last[:32], b"\4" + last[32:])]),
        "encapsulate": lambda: joined(*user.encapsulate(32, identity)),
        "decapsulate": lambda: _row(user.decapsulate(b"\4" + last, 32)),
        "encrypt": lambda: _row(user.encrypt(message, identity)[1:]),
        "decrypt": lambda: _row(user.decrypt(b"\4" + last)),
        "exchange_start": start,
    }
    return requests[call]


def _gmalg_seconds(work: Sm9Workload, call: str) -> float:
    """Of one request, since it takes tenths of a second."""
    case, request = getattr(work, call), _of_gmalg(work, call)
    case.what = f"gmalg's {call}"
    start = time.perf_counter()
    result = request()
    seconds = time.perf_counter() - start
    if isinstance(case, Repeatable):
        # It makes no confirmations in the key exchange.
        assert case.known is not None
        expect(case.what, result, case.known[:, :16] if call == "exchange_finish" else case.known)
    else:
        case.check(result)
    return seconds


def measure(run: Run) -> None:
    count, warm = min(run.rows, _REQUESTS), Sm9Workload(_ROWS_FOR_TABLES, "cpu")
    users = {
        "known": [Sm9Workload(1, "cpu", warm.masters) for _ in range(count)],
        "new": [Sm9Workload(1, "cpu") for _ in range(count)],
    }
    has_peer = util.find_spec("gmalg") is not None
    if not has_peer:
        run.skip("gmalg", "missing")
    for call in CALLS:
        with run.guard(f"sm9 {call}"):
            seconds = {
                master: _median([getattr(work, call) for work in works], getattr(warm, call))
                for master, works in users.items()
            }
            note, peers = f"{seconds['known'] * 1e3:.2f} ms", []
            note += f", under a new master {seconds['new'] * 1e3:.2f} ms"
            if has_peer:
                with run.guard(f"gmalg {call}"):
                    theirs = _gmalg_seconds(users["known"][0], call)
                    version = metadata.version("gmalg")
                    peers.append({"name": "gmalg", "version": version, "seconds": theirs})
                    note += f", gmalg {theirs * 1e3:.0f} ms"
            run.add({"curve": "sm9", "call": call, "seconds": seconds, "peers": peers}, note)
