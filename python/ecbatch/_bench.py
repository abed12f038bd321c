"""The measurements behind `ecbatch bench`, and the self-test of `ecbatch info`."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._curves import CURVES
from ._hash import hash
from ._job import HASHES

_SAMPLE = 3  # rows of each result that the reference recomputes
_REPEATS = 5


class WrongResult(Exception):
    pass


@dataclass(frozen=True)
class Rate:
    curve: str
    call: str
    device: str
    rows: int
    seconds: float
    rows_per_second: float


def _expect(what: str, found: NDArray[Any], expected: NDArray[Any]) -> None:
    if not np.array_equal(found, expected):
        raise WrongResult(f"{what} gave a wrong result")


def measure(curve: Any, rows: int, device: str) -> Iterator[Rate]:
    """The median time of each call from NumPy arrays of distinct random rows, after a warm-up.

    Every timed result is checked: in full against the first one (signatures, which differ each
    time, by verifying them), and on a sample against the reference.
    """
    generator = np.random.default_rng()
    keys, scalars = (curve.generate_keys(rows, device=device) for _ in range(2))
    digests = generator.integers(0, 256, (rows, 32), np.uint8)
    points = curve.public_keys(keys, device=device)
    sample = generator.choice(rows, min(rows, _SAMPLE), replace=False)

    def timed(call: str, operands: list[Any], check: Callable[[Any], None]) -> Rate:
        seconds = []
        for _ in range(1 + _REPEATS):
            start = time.perf_counter()
            result = getattr(curve, call)(*operands, device=device)
            seconds.append(time.perf_counter() - start)
            check(result)
            del result
        median = statistics.median(seconds[1:])
        return Rate(curve.name, call, device, rows, median, rows / median)

    def checked(call: str, *operands: Any) -> Any:
        result = getattr(curve, call)(*operands, device=device)
        expected = getattr(curve, call)(
            *(column[sample] for column in operands), device="reference"
        )
        _expect(f"{curve.name}.{call}", result[sample], expected)
        return result

    def repeatable(call: str, *operands: Any, known: NDArray[Any] | None = None) -> Rate:
        first = checked(call, *operands)
        if known is not None:
            _expect(f"{curve.name}.{call}", first, known)
        return timed(
            call, [*operands], lambda result: _expect(f"{curve.name}.{call}", result, first)
        )

    def check_signatures(signatures: Any) -> None:
        verdicts = curve.verify_digest(points, digests, signatures, device=device)
        _expect(f"{curve.name}.sign_digest", verdicts, np.ones(rows, bool))

    signatures = curve.sign_digest(keys, digests, device=device)
    checked("verify_digest", points, digests, signatures)
    yield timed("sign_digest", [keys, digests], check_signatures)

    intact = np.arange(rows) % 16 != 1
    signatures[~intact, -1] ^= 1
    yield repeatable("verify_digest", points, digests, signatures, known=intact)
    yield repeatable("fpmul", scalars)
    yield repeatable("upmul", scalars, points)


def self_test(device: str) -> None:
    """Compares every hash and curve with the reference. Raises WrongResult."""
    messages = [b"", b"ecbatch" * 20]
    for name in HASHES:
        _expect(name, hash(name, messages, device=device), hash(name, messages, device="reference"))
    for curve in CURVES:
        keys = curve.generate_keys(2, device=device)
        points = curve.public_keys(keys, device="reference")
        signatures = curve.sign(keys, messages, deterministic=True, device="reference")
        _expect(f"{curve.name}.public_keys", curve.public_keys(keys, device=device), points)
        signed = curve.sign(keys, messages, deterministic=True, device=device)
        _expect(f"{curve.name}.sign", signed, signatures)
        verdicts = curve.verify(points, messages[0], signatures, device=device)
        _expect(f"{curve.name}.verify", verdicts, np.array([True, False]))
        shared = curve.ecdh(keys, points[::-1], device=device)
        _expect(
            f"{curve.name}.ecdh", shared[:1], curve.ecdh(keys[1], points[0], device="reference")
        )
