"""The rounds of checks/soak/__main__.py for the 25519 and 448 curves."""

import itertools
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

import ecbatch
from ecbatch._cli.bench import random_rows
from ecbatch._curves.named import EDWARDS_CURVES, MONTGOMERY_CURVES

from ..cases.curves import small_order_ys
from ..cases.operands import Rows
from .edges import Edges, on_both
from .trips import BATCH, corrupt, cpu_sample, signing_keys, tally_verdicts

_EDWARDS_OF: dict[Any, Any] = dict(zip(MONTGOMERY_CURVES, EDWARDS_CURVES, strict=True))
_VARIANTS: list[dict[str, Any]] = [{}, {"context": b"soak"}, {"prehash": True}]


def _signatures(
    curve: Any, size: int, device: str, options: dict[str, Any], repeating: bool
) -> Counter[str]:
    keys, messages = signing_keys(curve, size, repeating, device), random_rows(size, 32)
    signatures = curve.sign(keys, messages, device=device, **options)
    operands = curve.public_keys(keys, device=device), messages, signatures
    intact = corrupt(*operands)
    return tally_verdicts(partial(curve.verify, **options), operands, intact, device)


def _agreements(curve: Any, size: int, device: str) -> Counter[str]:
    """Public keys come from the Edwards curve's table and secrets from the ladder."""
    ours, theirs = (curve.generate_keys(size, device=device) for _ in range(2))
    sent, received = (curve.public_keys(keys, device=device) for keys in (ours, theirs))
    # X25519 ignores the top bit.
    intact = corrupt(received[:, :-1])
    secrets = curve.ecdh(ours, received, device=device)
    agreed = (secrets == curve.ecdh(theirs, sent, device=device)).all(axis=1)
    sample = cpu_sample(size)
    on_cpu = curve.ecdh(ours[sample], received[sample], device="cpu")
    wrong = (agreed != intact).sum() + (on_cpu != secrets[sample]).any(axis=1).sum()
    return Counter(accepted=int(agreed.sum()), refused=int((~agreed).sum()), wrong=int(wrong))


def round_trips(curve: Any, rows: int, device: str) -> Counter[str]:
    """One row in 16 has a bit flipped in what the other party receives."""
    counts = Counter[str]()
    for start, options in zip(range(0, rows, BATCH), itertools.cycle(_VARIANTS)):
        size = min(BATCH, rows - start)
        if curve in EDWARDS_CURVES:
            counts.update(_signatures(curve, size, device, options, start // BATCH % 2 == 0))
        else:
            counts.update(_agreements(curve, size, device))
    return counts


def compare_once(curve: Any, rows: int, device: str, counts: Counter[str]) -> None:
    both, width = partial(on_both, device, counts), curve._kinds.width
    edwards = _EDWARDS_OF.get(curve, curve)
    p, n = edwards._domain.cfrg.p, edwards._domain.cfrg.n
    edges, draw = Edges(p, n, rows, width), np.random.default_rng()

    def integers() -> Rows:
        return edges.integers()[:, ::-1].copy()

    def among(values: list[int]) -> Rows:
        table: Rows = ecbatch.from_ints(values, width)[:, ::-1]
        return table[draw.integers(len(values), size=rows)]

    keys, ys = integers(), small_order_ys(edwards._domain.cfrg)
    public_keys = both(curve.public_keys, keys)
    if curve is not edwards:
        # By the map of RFC 7748, 4.1. On X448 only the first three have a small order.
        us = [0, 1, p - 1, p, p + 1, *((1 + y) * pow(1 - y, -1, p) % p for y in ys if y != 1)]
        both(curve.ecdh, integers(), edges.choose(public_keys, integers(), integers(), among(us)))
        return

    # About half of all y are those of points, most of which have a mixed order.
    strays = edges.choose(integers(), integers(), among(ys))
    if width == 57:
        strays[:, -1] *= draw.random(rows) < 0.1  # its seven spare bits
    strays[:, -1] ^= draw.integers(2, size=rows, dtype=np.uint8) << 7
    both(curve.upmul, integers(), edges.choose(both(curve.fpmul, integers()), strays))
    messages = integers()
    options = _VARIANTS[draw.integers(len(_VARIANTS))]
    signatures = both(curve.sign, keys, messages, **options)
    r, s = np.hsplit(signatures, 2)
    suspect = np.hstack([edges.choose(r, r, r, strays[::-1]), edges.choose(s, s, s, integers())])
    signers = edges.choose(public_keys, public_keys, public_keys, strays)
    both(curve.verify, signers, messages, suspect, **options)
