"""Round trips of signatures or shared secrets, and a device against the CPU on awkward rows."""

import argparse
import itertools
import math
import re
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ecbatch import secp256k1, sm9
from ecbatch._cli.bench import random_rows
from ecbatch._ops.options import HASHES

from ..cases.curves import CFRG_CURVES, EVERY_CURVE, share
from ..cases.forms import computing_on, forms_of
from ..cases.operands import Rows
from ..report import Report
from . import cfrg as soak_cfrg
from . import sm9 as soak_sm9
from .edges import Edges, on_both
from .trips import BATCH, corrupt, signing_keys, tally_verdicts

EDGE_BATCH = 1 << 14


def round_trips(curve: Any, rows: int, device: str) -> Counter[str]:
    """One row in 16 has a bit flipped in its key, message or signature."""
    counts = Counter[str]()
    variants = itertools.cycle(itertools.product(("_digest", ""), (False, True), (True, False)))
    for start, (suffix, deterministic, repeating) in zip(
        range(0, rows, BATCH), variants, strict=False
    ):
        size = min(BATCH, rows - start)
        sign, verify = getattr(curve, f"sign{suffix}"), getattr(curve, f"verify{suffix}")
        keys, signed = (
            signing_keys(curve, size, repeating, device),
            random_rows(size, HASHES[curve._hash]),
        )
        signatures = sign(keys, signed, deterministic=deterministic, device=device)
        public_keys = curve.public_keys(keys, device=device)
        # A digest is cut to the length of the order.
        intact = corrupt(public_keys, signed[:, : keys.shape[1] - 1], signatures)
        counts.update(tally_verdicts(verify, (public_keys, signed, signatures), intact, device))
    return counts


def schnorr_trips(rows: int, device: str) -> Counter[str]:
    """So few rows are corrupted that of a batch verification's sets some pass and some fail."""
    counts = Counter[str]()
    for start in range(0, rows, BATCH):
        size = min(BATCH, rows - start)
        keys, messages = secp256k1.generate_keys(size, device=device), random_rows(size, 32)
        signatures = secp256k1.schnorr_sign(keys, messages, device=device)
        operands = secp256k1.public_keys(keys, device=device)[:, :32], messages, signatures
        intact = corrupt(*operands, one_in=100_000)
        counts.update(tally_verdicts(secp256k1.schnorr_verify, operands, intact, device))
    return counts


def _compare_sums(
    curve: Any, scalars: Rows, points: Rows, device: str, counts: Counter[str]
) -> None:
    is_valid = curve.is_valid_point(points, device="cpu")
    scalars, points = scalars[is_valid], points[is_valid]
    groups = np.random.default_rng().geometric(0.1, len(points))
    for call in (
        partial(curve.msm, scalars, points),
        partial(curve.msm, scalars, points, vartime=True),
        partial(curve.sum, points),
        partial(curve.sum, points, groups),
    ):
        differ = (call(device=device) != call(device="cpu")).any(axis=1)
        counts.update(sums=len(differ), wrong=int(differ.sum()))


def compare_once(curve: Any, rows: int, device: str, counts: Counter[str]) -> None:
    both = partial(on_both, device, counts)
    widths = curve._kinds.n_width, curve._kinds.p_width, HASHES[curve._hash]
    edges, of_field, of_hash = (Edges(curve.p, curve.n, rows, width) for width in widths)
    keys, digests = edges.integers(), of_hash.integers()
    public_keys = both(curve.public_keys, keys)
    points = edges.choose(public_keys, both(curve.negate, of_field.compressed_points()))
    others = edges.choose(points, both(curve.negate, points), points[::-1], np.zeros_like(points))
    both(curve.ecdh, edges.integers(), points)
    for method in ("jacobian", "affine") if curve._domain.is_tuned else ("auto",):
        both(curve.add, points, others, method=method)
        for vartime in (False, True):
            both(curve.fpmul, edges.integers(), method=method, vartime=vartime)
        both(curve.upmul, edges.integers(), others, method=method)
    signatures = edges.choose(
        both(curve.sign_digest, keys, digests, unsafe_nonces=edges.integers()),
        both(curve.sign_digest, keys, digests, deterministic=True),
        np.hstack([edges.integers(), edges.integers()]),
    )
    both(curve.verify_digest, public_keys, digests, signatures)
    for name in ("add", "sub", "mul", "pow"):
        both(getattr(curve.field, name), of_field.integers(), of_field.integers())
    for name in ("neg", "sqr", "inv", "sqrt"):
        both(getattr(curve.field, name), of_field.integers())
    _compare_sums(curve, edges.integers(), others, device, counts)
    if curve._domain.has_map:
        both(curve.hash_to_curve, digests, edges.integers())
    if curve.name == "secp256k1":
        recoverable = both(curve.sign_recoverable, keys, digests, unsafe_nonces=edges.integers())
        both(curve.ethereum_addresses, both(curve.recover, digests, recoverable))
        both(curve.recover, digests, signatures, np.arange(rows) % 5)
        signatures = edges.choose(signatures, both(curve.schnorr_sign, keys, digests, keys[::-1]))
        both(curve.schnorr_verify, points[:, :32], digests, signatures)
    if curve.name == "sm2":
        ciphertexts = both(curve.encrypt, points, digests[:, -1:], unsafe_nonces=edges.integers())
        both(curve.decrypt, keys, ciphertexts)


def _text(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def _cases(device: str) -> Iterator[tuple[str, Any, str, float]]:
    """A name, a curve, the form of its field, and its share of the rows and the seconds."""
    for name, curve in EVERY_CURVE.items():
        yield name, curve, "fastest", share(curve, 1)
    forms = forms_of(device)
    for (name, curve), form in itertools.product(CFRG_CURVES.items(), forms):
        yield f"{name} on {form}", curve, form, 1 / len(forms)
    yield "sm9", sm9, "fastest", share(sm9, 1)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="SM9 and each curve that is not tuned get a tenth of both. The forms of a field"
        " share them.",
    )
    parser.add_argument("--rows", type=int, default=10**8, help="round trips for each curve")
    parser.add_argument("--seconds", type=float, default=30, help="of comparing, for each curve")
    parser.add_argument("--device", default="cuda")
    parser.add_argument(
        "--only",
        default="",
        help='a regular expression for names such as "p256" or "x448 on doubles"',
    )
    arguments = parser.parse_args(argv)
    device, report = arguments.device, Report()
    for name, curve, form, part in _cases(device):
        if not re.search(arguments.only, name):
            continue
        trips, compare = round_trips, compare_once
        if curve._domain.cfrg:
            trips, compare = soak_cfrg.round_trips, soak_cfrg.compare_once
        elif curve is sm9:
            trips, compare = soak_sm9.round_trips, soak_sm9.compare_once
        with computing_on(form):
            counts = trips(curve, math.ceil(part * arguments.rows), device)
            report.add(counts["wrong"] == 0, f"{name}, round trips: {_text(counts)}")
            if curve is secp256k1:
                counts = schnorr_trips(arguments.rows, device)
                report.add(counts["wrong"] == 0, f"{name}, Schnorr round trips: {_text(counts)}")
            rows = math.ceil(part * min(arguments.rows, EDGE_BATCH))
            counts, end = Counter(), time.monotonic() + part * arguments.seconds
            while not counts or time.monotonic() < end:
                compare(curve, rows, device, counts)
            report.add(counts["wrong"] == 0, f"{name}, against the CPU: {_text(counts)}")
    report.exit()


if __name__ == "__main__":
    main()
