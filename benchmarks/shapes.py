"""Data as it comes: keys that repeat, messages of uneven length, DER, and calls of middle size."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch import ed25519, p256, secp256k1, sm2
from ecbatch._cli.bench import Repeatable, Workload, median_seconds, random_rows
from ecbatch._cli.checking import expect

from .placing import OnGpu
from .run import Run, rate

_KEY_COUNTS = 1, 64, 4096, 1 << 18
_SOME_KEYS = 4096
_FORGED_SHARES = 0, 1e-5, 1e-4, 1e-2  # of a batch verification, with a key a row
_MIDDLE_ROWS = 1 << 16
_ONE_CORE_ROWS = 1 << 14
_MIB = 1 << 20


def _shuffled(rows: int, keys: int) -> NDArray[np.intp]:
    """The signer of each row. All sign equally many."""
    return np.random.default_rng().permutation(np.arange(rows) % keys)


def _zipf(rows: int) -> NDArray[np.intp]:
    """Of a quarter as many signers as rows, the i-th signs in proportion to 1 / i."""
    shares = np.cumsum(1 / np.arange(1, rows // 4 + 2))
    return np.searchsorted(shares, np.random.default_rng().random(rows) * shares[-1])


def _verifying(
    work: Any,
    signers: NDArray[np.intp],
    sign: str,
    verify: str,
    width: int | None = None,
    forged: slice | NDArray[np.bool_] = slice(1, None, 16),
) -> Repeatable:
    """Of 32 bytes a row, with the `forged` signatures corrupted. A public key is cut to `width`."""
    signed = random_rows(len(signers), 32)
    keys, points = (np.take(rows, signers, 0) for rows in (work.keys, work.points[:, :width]))
    signatures = getattr(work.curve, sign)(keys, signed, device=work.device)
    signatures[forged, 40] ^= 1
    intact = np.ones(len(signers), bool)
    intact[forged] = False
    case: Repeatable = work.repeatable(verify, points, signed, signatures, known=intact)
    return case


def _repeating(run: Run, work: Any) -> Iterator[tuple[str, Repeatable, bool]]:
    """Each with whether its operands are to be on the GPU."""
    rows, some = work.rows, min(_SOME_KEYS, max(work.rows // 16, 1))
    if work.curve is ed25519:
        yield f"verify {some} keys", _verifying(work, _shuffled(rows, some), "sign", "verify"), True
        return
    of_digests = partial(_verifying, work, sign="sign_digest", verify="verify_digest")
    for keys in sorted({some, *(keys for keys in _KEY_COUNTS if 16 * keys <= rows)}):
        case = of_digests(_shuffled(rows, keys))
        yield f"verify_digest {keys} keys", case, True
        if keys == some and work.curve is sm2 and run.has_gpu:
            yield f"verify_digest {keys} keys, NumPy", case, False
    yield "verify_digest Zipf", of_digests(_zipf(rows)), True
    signers = _shuffled(rows, some)
    if work.curve is secp256k1:
        case = _verifying(work, signers, "schnorr_sign", "schnorr_verify", 32)
        yield f"schnorr_verify {some} keys", case, True
        for share in _FORGED_SHARES:
            forged = np.random.default_rng().random(rows) < share
            case = _verifying(work, np.arange(rows), "schnorr_sign", "schnorr_verify", 32, forged)
            yield f"schnorr_verify {share:g} forged", case, True
            if not share and run.has_gpu:
                yield "schnorr_verify 0 forged, NumPy", case, False
    if work.curve is sm2:
        yield f"verify {some} keys", _verifying(work, signers, "sign", "verify"), True
        yield (
            "ecdh one public key",
            work.repeatable("ecdh", work.keys, work.points[-1].tobytes()),
            True,
        )


def _encrypt(run: Run, work: Workload) -> None:
    signers = _shuffled(min(work.rows, _MIB), min(_SOME_KEYS, max(work.rows // 16, 1)))
    keys, points, messages = work.keys[signers], work.points[signers], random_rows(len(signers), 32)

    def check(ciphertexts: Any) -> None:
        found = sm2.decrypt(keys, ciphertexts, device=run.device)
        expect("sm2.encrypt", ecbatch.to_array(found, 32), messages)

    seconds = median_seconds(partial(sm2.encrypt, points, messages, device=run.device), check)
    run.add(rate("sm2", f"encrypt {signers.max() + 1} keys, NumPy", len(signers), seconds))


def _uneven(run: Run, work: Workload) -> None:
    import pyarrow

    rows = min(work.rows, _MIB)
    drawn = np.random.default_rng(0).lognormal(5.4, 1.73, rows).clip(1, _MIB).astype(np.int64)
    data = random_rows(1, int(drawn.sum()))[0]
    for name, lengths in (("log-normal", drawn), ("equal", np.full(rows, len(data) // rows))):
        buffers = map(pyarrow.py_buffer, (np.append(0, lengths.cumsum()), data))
        messages = pyarrow.Array.from_buffers(pyarrow.large_binary(), rows, [None, *buffers])
        # The CPU signs, so that the two devices have to agree on every message.
        signatures = sm2.sign(work.keys[:rows], messages, device="cpu")
        signatures[1::16, -1] ^= 1
        check = partial(expect, "sm2.verify", expected=np.arange(rows) % 16 != 1)
        for device in (run.device, "auto"):
            verify = partial(sm2.verify, work.points[:rows], messages, signatures, device=device)
            seconds = median_seconds(verify, check)
            run.add(rate("sm2", f"verify {name}, {device}", rows, seconds, bytes=len(data)))


def _long(run: Run, work: Workload) -> None:
    rows = min(work.rows, 64)
    messages = random_rows(rows, 4 * work.rows)
    sign = partial(p256.sign, work.keys[:rows], messages, deterministic=True)
    digests = ecbatch.hash("sha256", messages, device="cpu")
    expected = p256.sign_digest(work.keys[:rows], digests, deterministic=True, device="reference")
    check = partial(expect, "p256.sign", expected=expected)
    for device in dict.fromkeys(("cpu", run.device)):
        seconds = median_seconds(partial(sign, device=device), check)
        record = rate("p256", f"sign long, {device}", rows, seconds, bytes=messages.size)
        run.add(record, f"{seconds:.3f} s")


def _der(run: Run, work: Workload) -> None:
    curve, options = work.curve, {"encoding": "der", "device": run.device}

    def check(signatures: Any) -> None:
        verdicts = curve.verify_digest(work.points, work.digests, signatures, **options)
        expect(f"{curve.name}.sign_digest", verdicts, np.ones(work.rows, bool))

    seconds = median_seconds(partial(curve.sign_digest, work.keys, work.digests, **options), check)
    run.add(rate(curve.name, "sign_digest DER, NumPy", work.rows, seconds))


def _middle(run: Run, work: Workload) -> None:
    case = work.verify_digest.head(min(work.rows, _MIDDLE_ROWS))
    name = f"verify_digest {case.rows} rows, NumPy"
    run.add(rate(work.curve.name, name, case.rows, case.seconds(device=run.device)))


def _one_core(run: Run, work: Workload) -> None:
    rows = min(work.rows, _ONE_CORE_ROWS)
    for keys in (rows, min(rows, 16)):
        case = _verifying(work, _shuffled(rows, keys), "sign", "verify")
        seconds = case.seconds(device="cpu", threads=1)
        run.add(rate("sm2", f"verify {keys} keys, one core", rows, seconds))


def measure(run: Run) -> None:
    for curve in (*run.curves, *(each for each in run.cfrg_curves if each is ed25519)):
        for call, case, resident in _repeating(run, run.workload(curve)):
            with run.guard(f"{curve.name} {call}"):
                places = [OnGpu()] if resident and run.has_gpu else []
                run.add(rate(curve.name, call, case.rows, case.seconds(*places, device=run.device)))
    others = {sm2: [_encrypt, _uneven, _middle, _one_core], p256: [_long]}
    if not find_spec("pyarrow"):
        others[sm2].remove(_uneven)
        run.skip("messages of uneven length", "PyArrow is not installed")
    for curve in run.curves:
        for each in (_der, *others.get(curve, ())):
            with run.guard(f"{curve.name} {each.__name__[1:]}"):
                each(run, run.workload(curve))
