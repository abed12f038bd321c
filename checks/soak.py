"""Many round trips of signing and verifying, and a device against the CPU on awkward rows."""

import argparse
import itertools
import math
import operator
import re
import time
from collections import Counter
from typing import Any

import numpy as np

import ecbatch
from ecbatch._bench import random_rows
from ecbatch._job import HASHES

from .calls import Rows
from .curves import EVERY_CURVE, share
from .report import Report

BATCH = 1 << 22
CPU_SAMPLE = 4096  # of each batch, since a device could be wrong in signing and verifying alike
EDGE_BATCH = 1 << 14


def round_trips(curve: Any, rows: int, device: str) -> Counter[str]:
    """Every row has a new key. One in 16 has a bit flipped in its key, message or signature."""
    draw, counts = np.random.default_rng(), Counter[str]()
    variants = itertools.cycle(itertools.product(("_digest", ""), (False, True)))
    for start, (suffix, deterministic) in zip(range(0, rows, BATCH), variants, strict=False):
        size = min(BATCH, rows - start)
        sign, verify = getattr(curve, f"sign{suffix}"), getattr(curve, f"verify{suffix}")
        keys, signed = (
            curve.generate_keys(size, device=device),
            random_rows(size, HASHES[curve._hash]),
        )
        signatures = sign(keys, signed, deterministic=deterministic, device=device)
        operands = curve.public_keys(keys, device=device), signed, signatures

        corrupted = draw.choice(size, size // 16, replace=False)
        for operand, part in zip(operands, np.array_split(corrupted, 3), strict=True):
            # A digest is cut to the length of the order.
            count = (
                min(operand.shape[1], keys.shape[1] - 1) if operand is signed else operand.shape[1]
            )
            bits = draw.integers(8 * count, size=len(part))
            operand[part, bits // 8] ^= (1 << bits % 8).astype(np.uint8)
        expected = np.ones(size, bool)
        expected[corrupted] = False

        verdicts = verify(*operands, device=device)
        sample = draw.integers(size, size=min(size, CPU_SAMPLE))
        on_cpu = verify(*(operand[sample] for operand in operands), device="cpu")
        counts["accepted"] += int(verdicts.sum())
        counts["refused"] += int((~verdicts).sum())
        counts["wrong"] += int((verdicts != expected).sum() + (on_cpu != expected[sample]).sum())
    return counts


class Edges:
    """Integers whose limbs are mostly extreme, or near those of p, n and n / 2."""

    def __init__(self, curve: Any, rows: int, width: int) -> None:
        self._draw, self._rows, self._width = np.random.default_rng(), rows, width
        anchors = [value % 256**width for value in (0, curve.n, curve.p, curve.n // 2, -1)]
        self._anchors = ecbatch.to_limbs(ecbatch.from_ints(anchors, self._width), self._width)

    def choose(self, *columns: Rows) -> Rows:
        return np.stack(columns)[
            self._draw.integers(len(columns), size=self._rows), np.arange(self._rows)
        ]

    def integers(self) -> Rows:
        draw = self._draw
        limbs = self._anchors[draw.integers(len(self._anchors), size=self._rows)]
        extremes = np.array([0, 1, 2**31 - 1, 2**31, 2**32 - 2, 2**32 - 1], np.uint32)
        # Each row has its own share of changed limbs, from none to nearly all.
        luck = draw.random(limbs.shape) / draw.random((self._rows, 1)).clip(1e-9)
        limbs = np.where(luck < 0.9, draw.choice(extremes, limbs.shape), limbs)
        limbs = np.where(luck < 0.2, draw.integers(2**32, size=limbs.shape, dtype=np.uint32), limbs)
        limbs[:, 0] += draw.integers(-3, 4, self._rows).astype(np.uint32)
        limbs[:, -1] &= np.uint32(2**32 - 1 >> -self._width % 4 * 8)
        result: Rows = ecbatch.from_limbs(limbs, self._width)
        return result

    def compressed_points(self) -> Rows:
        return np.hstack([self._draw.integers(2, 4, (self._rows, 1), np.uint8), self.integers()])


def _differing(found: Any, expected: Any) -> Any:
    if isinstance(found, np.ndarray):
        return (found != expected).any(axis=1)
    return np.fromiter(map(operator.ne, found, expected), bool)


def compare_once(curve: Any, rows: int, device: str, counts: Counter[str]) -> None:
    def both(call: Any, *operands: Any, **options: Any) -> Any:
        results = []
        for name in (device, "cpu"):
            if "verify" in call.__name__:
                verdicts = call(*operands, device=name, **options)
                results.append((verdicts[:, None], verdicts))
            else:
                results.append(call(*operands, errors="mask", device=name, **options))
        (found, found_ok), (expected, ok) = results
        counts["wrong"] += int((_differing(found, expected) | (found_ok != ok)).sum())
        counts["good rows"] += int(ok.sum())
        counts["bad rows"] += int((~ok).sum())
        return expected

    widths = curve._kinds.n_width, curve._kinds.p_width, HASHES[curve._hash]
    edges, of_field, of_hash = (Edges(curve, rows, width) for width in widths)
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


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="A curve that is not tuned gets a tenth of both."
    )
    parser.add_argument("--rows", type=int, default=10**8, help="round trips for each curve")
    parser.add_argument("--seconds", type=float, default=30, help="of comparing, for each curve")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--only", default="", help="a regular expression for the curves to check")
    arguments = parser.parse_args(argv)
    report = Report()
    for name, curve in EVERY_CURVE.items():
        if not re.search(arguments.only, name):
            continue
        counts = round_trips(curve, math.ceil(share(curve, arguments.rows)), arguments.device)
        report.add(counts["wrong"] == 0, f"{name}, round trips: {_text(counts)}")
        rows = math.ceil(share(curve, min(arguments.rows, EDGE_BATCH)))
        counts, end = Counter(), time.monotonic() + share(curve, arguments.seconds)
        while not counts or time.monotonic() < end:
            compare_once(curve, rows, arguments.device, counts)
        report.add(counts["wrong"] == 0, f"{name}, against the CPU: {_text(counts)}")
    report.exit()


if __name__ == "__main__":
    main()
