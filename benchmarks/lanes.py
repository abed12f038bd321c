"""One core with AVX-512 IFMA, beside the fastest peers and our own scalar code.

The contenders of a call take turns, and each has the best of its times in thread CPU time. So the
ratios hold on a machine that is busy with other work too.
"""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from importlib import metadata, util
from typing import Any, NamedTuple

import numpy as np

import ecbatch
from checks.cases.features import using_lanes
from ecbatch import _native
from ecbatch._cli.bench import MESSAGE_BYTES, REPEATS, random_rows
from ecbatch._cli.checking import expect
from ecbatch._curves.named import EDWARDS_CURVES, MONTGOMERY_CURVES

from . import crypto_mb
from .crypto_mb import Rows
from .lanes_limit import multiply_adds_a_second, multiply_adds_of
from .run import Record, Run, per_second, rate

_ROWS = 4096
_SCALAR_ROWS = 256  # The scalar code gains nothing from more.
_OTHER_CURVES = ecbatch.p384, ecbatch.p521, ecbatch.curve("brainpoolP256r1")
_IN_CRYPTO_MB = "p256", "p384", "sm2", "x25519", "ed25519"


class Contender(NamedTuple):
    name: str
    run: Callable[[], Any]
    read: Callable[[Any], Rows] = np.asarray  # its result, off the clock


class Contest(NamedTuple):
    call: str
    operands: tuple[Rows, ...]
    peer: Callable[[], Contender] | None = None
    signed_for: Rows | None = None  # the public keys, if the results are signatures


def _crypto_mb(prepare: Callable[..., Any], curve: Any, *operands: Rows) -> Any:
    if curve.name not in _IN_CRYPTO_MB or crypto_mb.library() is None:
        return None
    return lambda: Contender(crypto_mb.DISTRIBUTION, *prepare(curve.name, *operands))


def _coincurve(call: str, *operands: Rows) -> Contender:
    """libsecp256k1, a row at a time, with its keys parsed and its signatures as DER."""
    from coincurve import PrivateKey, PublicKey

    curve, columns = ecbatch.secp256k1, [list(map(bytes, each)) for each in operands]
    if call == "verify_digest":
        keys = [PublicKey(b"\4" + point) for point in columns[0]]
        rows = list(zip(keys, columns[1], curve.signatures_to_der(operands[2]), strict=True))
        return Contender("coincurve", lambda: [k.verify(s, d, hasher=None) for k, d, s in rows])
    if call == "recover":
        recover = partial(PublicKey.from_signature_and_message, hasher=None)
        return Contender(
            "coincurve",
            lambda: list(map(recover, columns[1], columns[0])),
            lambda keys: ecbatch.to_array([key.format(False)[1:] for key in keys], 64),
        )
    # Its ECDH gives the SHA-256 of the compressed point.
    pairs = [(PrivateKey(key), b"\4" + point) for key, point in zip(*columns, strict=True)]
    products = curve.upmul(*operands, device="cpu")
    x_of = {hashlib.sha256(bytes([2 + p[-1] % 2, *p[:32]])).digest(): p[:32] for p in products}
    return Contender(
        "coincurve",
        lambda: [key.ecdh(point) for key, point in pairs],
        lambda digests: np.array([x_of.get(each, np.zeros(32, np.uint8)) for each in digests]),
    )


def _contests(curve: Any, rows: int) -> Iterator[Contest]:
    keys, nonces = (curve.generate_keys(rows, device="cpu") for _ in range(2))
    points = curve.public_keys(keys, device="cpu")

    def peer(call: str, of_crypto_mb: Any, *operands: Rows) -> Any:
        if curve is ecbatch.secp256k1 and util.find_spec("coincurve"):
            return partial(_coincurve, call, *operands)
        return _crypto_mb(of_crypto_mb, curve, *operands)

    if curve not in EDWARDS_CURVES:
        yield Contest("ecdh", (nonces, points), peer("ecdh", crypto_mb.ecdh, nonces, points))
    if curve in MONTGOMERY_CURVES:
        return
    suffix = "" if curve in (ecbatch.sm2, *EDWARDS_CURVES) else "_digest"
    signed = random_rows(rows, hashlib.new(curve._hash).digest_size if suffix else MESSAGE_BYTES)
    theirs = _crypto_mb(crypto_mb.sign, curve, keys, signed, points, nonces)
    yield Contest(f"sign{suffix}", (keys, signed), theirs, points)

    signatures = getattr(curve, f"sign{suffix}")(keys, signed, device="cpu")
    signatures[1::16, 40] ^= 1
    operands, call = (points, signed, signatures), f"verify{suffix}"
    yield Contest(call, operands, peer(call, crypto_mb.verify, *operands))
    if curve is ecbatch.secp256k1:
        pair = signed, curve.sign_recoverable(keys, signed, device="cpu")
        yield Contest("recover", pair, peer("recover", None, *pair))


def _checker(curve: Any, contest: Contest) -> Callable[[str, Rows], None]:
    """Signatures are verified. Any other result must be ours, of which the reference takes two."""
    if (public_keys := contest.signed_for) is not None:
        verify = getattr(curve, contest.call.replace("sign", "verify"))

        def check(who: str, found: Rows) -> None:
            signed = (each[: len(found)] for each in (public_keys, contest.operands[1]))
            expect(who, verify(*signed, found, device="cpu"), np.ones(len(found), bool))

        return check
    function = getattr(curve, contest.call)
    known = function(*contest.operands, device="cpu")
    sample = function(*(each[:2] for each in contest.operands), device="reference")
    expect(f"{curve.name}.{contest.call}", known[:2], sample)
    return lambda who, found: expect(who, found, known[: len(found)])


def _seconds_a_row(curve: Any, contest: Contest) -> dict[str, float]:
    def ours(rows: int | None) -> Callable[[], Any]:
        operands = (each[:rows] for each in contest.operands)
        return partial(getattr(curve, contest.call), *operands, device="cpu", threads=1)

    contenders = [Contender("lanes", ours(None))]
    if _native.TEST_BUILD:
        contenders.append(Contender("scalar", ours(_SCALAR_ROWS)))
    if contest.peer:
        contenders.append(contest.peer())
    check, best = _checker(curve, contest), dict[str, float]()
    for name, run, read in contenders * REPEATS:
        with using_lanes(None) if name == "scalar" else nullcontext():
            start = time.thread_time()
            result = run()
            seconds = time.thread_time() - start
        found = read(result)
        check(f"{curve.name}.{contest.call} by {name}", found)
        best[name] = min(best.get(name, np.inf), seconds / len(found))
    return best


def _record(curve: Any, contest: Contest, limit: float | None) -> tuple[Record, str]:
    times, rows = _seconds_a_row(curve, contest), len(contest.operands[0])
    ours = times.pop("lanes")
    peers = [
        {"name": name, "rows_per_second": 1 / seconds, "ratio": seconds / ours}
        | ({} if name == "scalar" else {"version": metadata.version(name)})
        for name, seconds in times.items()
    ]
    record = rate(curve.name, contest.call, rows, ours * rows, peers=peers)
    notes = [f"{t / ours:.2f}x {name} ({per_second(1 / t).strip()})" for name, t in times.items()]
    if limit and (count := multiply_adds_of(curve, contest.call)):
        record["share"] = count / 8 / ours / limit
        notes.append(f"{record['share']:.0%} of the limit")
    return record, ", ".join(notes)


def measure(run: Run) -> None:
    if "ifma" not in _native.cpu_features():
        return run.skip("all", "the processor has no AVX-512 IFMA")
    if crypto_mb.library() is None:
        run.skip("crypto_mb", f"{crypto_mb.DISTRIBUTION} is missing")
    limit = multiply_adds_a_second() if _native.TEST_BUILD else None
    if limit:
        run.add({"call": "vpmadd52", "per_second": limit}, f"{limit / 1e9:8.2f} G/s")
    others = _OTHER_CURVES if len(run.curves) == 3 else ()
    for curve in (*run.curves, *run.cfrg_curves, *others):
        is_long = curve.name.endswith(("384", "448", "521"))
        rows = -(-min(run.rows, _ROWS // 4 if is_long else _ROWS) // 8) * 8
        for contest in _contests(curve, rows):
            with run.guard(f"{curve.name} {contest.call}"):
                run.add(*_record(curve, contest, limit))
