"""Each call with its operands and results on the GPU."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ecbatch._cli.bench import Case, Signing, Workload

from .placing import OnGpu
from .run import Run, rate


def _cases(work: Workload) -> Iterator[tuple[str, Case, dict[str, Any]]]:
    curve, keys, digests = work.curve, work.keys, work.digests
    yield "fpmul", work.fpmul, {}
    yield "fpmul vartime", work.fpmul, {"vartime": True}
    yield "fpmul one base", work.repeatable("fpmul", keys, work.points[-1].tobytes()), {}
    yield "upmul", work.upmul, {}
    yield "ecdh", work.repeatable("ecdh", keys, work.upmul.result()), {}

    yield "sign_digest", work.sign_digest, {}
    deterministic = partial(curve.sign_digest, deterministic=True)
    case = replace(work.repeatable("sign_digest", keys, digests), function=deterministic)
    yield "sign_digest deterministic", case, {}
    one_key = work.signing(one_key=True)
    yield "sign_digest one key", one_key, {}
    yield "verify_digest", work.verify_digest, {}
    yield "verify_digest one key", work.verifying(one_key), {}

    # Scalars in limb form give points in column-major limb form, much sooner than to_limbs would.
    p, q = (curve.fpmul(rows.view(np.uint32), device=work.device) for rows in (keys, digests))
    yield "add", work.repeatable("add", p, q), {}
    yield "double", work.repeatable("double", p), {}

    yield "hash_to_curve", work.repeatable("hash_to_curve", digests, b"benchmark"), {}
    if curve.name == "secp256k1":
        yield from _of_secp256k1(work)


def _of_secp256k1(work: Workload) -> Iterator[tuple[str, Case, dict[str, Any]]]:
    curve, keys, digests = work.curve, work.keys, work.digests
    deterministic = partial(curve.sign_recoverable, deterministic=True)
    case = replace(work.repeatable("sign_recoverable", keys, digests), function=deterministic)
    yield "sign_recoverable", case, {}
    yield "recover", work.repeatable("recover", digests, case.result(), known=work.points), {}
    yield "ethereum_addresses", work.repeatable("ethereum_addresses", work.points), {}

    xs, name = work.points[:, :32].copy(), "secp256k1.schnorr_sign"
    signing = Signing(
        name, curve.schnorr_sign, (keys, digests), work.device, curve.schnorr_verify, xs
    )
    yield "schnorr_sign", signing, {}
    yield "schnorr_verify", work.verifying(signing), {}


def measure(run: Run) -> None:
    if not run.gpu_for("all"):
        return
    for curve in run.curves:
        place = OnGpu()
        for call, case, options in _cases(run.workload(curve)):
            with run.guard(f"{curve.name} {call}"):
                seconds = case.seconds(place, device="cuda", **options)
                run.add(rate(curve.name, call, case.rows, seconds))
