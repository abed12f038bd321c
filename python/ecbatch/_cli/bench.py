"""Timing and checking, for `ecbatch bench` and benchmarks/."""

import random
import statistics
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._curves.named import EDWARDS_CURVES, MONTGOMERY_CURVES
from .._data.conversions import to_array
from .._ops.options import HASHES
from .._rows import ByteRows
from .checking import expect

REPEATS = 5
MESSAGE_BYTES = 32
_SAMPLE_ROWS = 4096

# p, a, b, gx, gy and n, for a Curve whose order is longer than its p (SEC 2 version 1.0, 2.4.2).
SECP160R1 = (
    2**160 - 2**31 - 1,
    -3,
    0x1C97BEFC_54BD7A8B_65ACF89F_81D4D4AD_C565FA45,
    0x4A96B568_8EF57328_46646989_68C38BB9_13CBFC82,
    0x23A62855_3168947D_59DCC912_04235137_7AC5FB32,
    0x1_00000000_00000000_0001F4C8_F927AED3_CA752257,
)

Operand = NDArray[Any] | bytes  # a value a row, or one value
Place = Callable[[Operand], object]  # gives an operand where the timed call is to find it


@dataclass(frozen=True)
class Rate:
    curve: str
    call: str
    device: str
    rows: int
    seconds: float
    rows_per_second: float


def _unmoved(operand: Operand) -> object:
    return operand


def on_host(result: Any) -> Any:
    """As one array. The parts of a tuple are put side by side."""
    if isinstance(result, tuple):
        return np.hstack([on_host(part) for part in result])
    if isinstance(result, ByteRows):
        return to_array(result, len(result[0]))
    return result if isinstance(result, np.ndarray) else result.numpy()


def _take(operand: Operand, rows: slice | list[int]) -> Operand:
    return operand if isinstance(operand, bytes) else operand[rows]


def median_seconds(
    call: Callable[[], Any], check: Callable[[Any], None], repeats: int = REPEATS
) -> float:
    """The wall-clock median after a warm-up. Each result is checked, and freed, off the clock."""
    seconds = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
        check(result)
        del result
    return statistics.median(seconds[1:])


@dataclass
class Case(ABC):
    """A call with its operands, and the way to check its result."""

    what: str
    function: Callable[..., Any]
    operands: tuple[Operand, ...]
    device: str  # for work that is not timed

    @property
    def rows(self) -> int:
        return max(len(operand) for operand in self.operands if not isinstance(operand, bytes))

    def seconds(self, place: Place = _unmoved, **options: Any) -> float:
        """`options` are for the timed call, and must not change its result."""
        operands = [place(operand) for operand in self.operands]
        return median_seconds(
            lambda: self.function(*operands, **options), lambda result: self.check(result, place)
        )

    @abstractmethod
    def check(self, result: Any, place: Place = _unmoved) -> None:
        """Raises WrongResult."""

    @abstractmethod
    def head(self, rows: int) -> "Case":
        """The same call on the first rows."""


@dataclass
class Repeatable(Case):
    """Every result must equal the first, a sample of which the reference recomputes."""

    known: NDArray[Any] | None = None  # the whole result, if there is one to hold the first to
    sampled: bool = False

    def check(self, result: Any, place: Place = _unmoved) -> None:
        found = on_host(result)
        if self.known is not None:
            expect(self.what, found, self.known)
        if not self.sampled:
            # Row 0 is in every head, and row 1 is a bad row of a verification.
            sample = sorted({0, 1 % self.rows, self.rows - 1})
            operands = (_take(operand, sample) for operand in self.operands)
            expect(self.what, found[sample], on_host(self.function(*operands, device="reference")))
            self.sampled = True
        if self.known is None:
            self.known = found

    def result(self) -> NDArray[Any]:
        if not self.sampled:
            self.check(self.function(*self.operands, device=self.device))
        assert self.known is not None
        return self.known

    def head(self, rows: int) -> "Repeatable":
        known = self.result()[:rows]
        operands = tuple(_take(operand, slice(rows)) for operand in self.operands)
        return replace(self, operands=operands, known=known)


@dataclass
class Signing(Case):
    """Signatures differ each time. All are verified, and a row of each result by the reference."""

    verify: Callable[..., Any]
    public_keys: Operand
    sampled_results: int = REPEATS
    _samples: list[tuple[int, bytes]] = field(default_factory=list, init=False)

    def check(self, result: Any, place: Place = _unmoved) -> None:
        signed = place(self.public_keys), place(self.operands[1])
        verdicts = self.verify(*signed, result, device=self.device)
        expect(self.what, on_host(verdicts), np.ones(self.rows, bool))
        row = random.randrange(self.rows)
        self._samples.append((row, on_host(result)[row].tobytes()))

    def seconds(self, place: Place = _unmoved, **options: Any) -> float:
        seconds = super().seconds(place, **options)
        # The reference comes last, since it is slow enough to let the device fall idle.
        samples, self._samples = self._samples[-self.sampled_results :], []
        rows = [row for row, _ in samples]
        signed = _take(self.public_keys, rows), _take(self.operands[1], rows)
        verdicts = self.verify(*signed, [value for _, value in samples], device="reference")
        expect(self.what, verdicts, np.ones(len(rows), bool))
        return seconds

    def head(self, rows: int) -> "Signing":
        public_keys, *operands = (
            _take(operand, slice(rows)) for operand in (self.public_keys, *self.operands)
        )
        return replace(self, operands=tuple(operands), public_keys=public_keys, sampled_results=1)


@dataclass
class Drawing(Case):
    """Results differ each time, and cost more to check than to make.

    So the other party takes a sample of each, and the reference one row of the last.
    """

    accepts: Callable[..., NDArray[np.bool_]]  # (results, *theirs, device)
    theirs: tuple[Operand, ...]
    _last: tuple[list[int], NDArray[Any]] = field(init=False)

    def check(self, result: Any, place: Place = _unmoved) -> None:
        rows = random.sample(range(self.rows), min(self.rows, _SAMPLE_ROWS))
        self._last = rows, on_host(result)[rows]
        self._require_accepted(len(rows), self.device)

    def seconds(self, place: Place = _unmoved, **options: Any) -> float:
        seconds = super().seconds(place, **options)
        self._require_accepted(1, "reference")
        return seconds

    def head(self, rows: int) -> "Drawing":
        operands, theirs = (
            tuple(_take(operand, slice(rows)) for operand in each)
            for each in (self.operands, self.theirs)
        )
        return Drawing(self.what, self.function, operands, self.device, self.accepts, theirs)

    def _require_accepted(self, count: int, device: str) -> None:
        rows, results = (each[:count] for each in self._last)
        theirs = (_take(operand, list(rows)) for operand in self.theirs)
        expect(self.what, self.accepts(results, *theirs, device), np.ones(count, bool))


def random_rows(rows: int, width: int) -> NDArray[np.uint8]:
    words = np.random.default_rng().bit_generator.random_raw(-(-rows * width // 8))
    return words.view(np.uint8)[: rows * width].reshape(rows, width)


class _Rows:
    """Distinct random rows for one curve, and the calls on them, each made when first needed."""

    MAIN_CALLS: tuple[str, ...]

    def __init__(self, curve: Any, rows: int, device: str) -> None:
        self.curve, self.rows, self.device = curve, rows, device
        self.keys: NDArray[np.uint8] = curve.generate_keys(rows, device=device)
        self.points: NDArray[np.uint8] = curve.public_keys(self.keys, device=device)

    def repeatable(
        self, call: str, *operands: Operand, known: NDArray[Any] | None = None
    ) -> Repeatable:
        what = f"{self.curve.name}.{call}"
        return Repeatable(what, getattr(self.curve, call), operands, self.device, known)

    def main_cases(self) -> Iterator[tuple[str, Case]]:
        for call in self.MAIN_CALLS:
            yield call, getattr(self, call)


class Workload(_Rows):
    """Of a Weierstrass curve."""

    MAIN_CALLS = ("sign_digest", "verify_digest", "fpmul", "upmul")

    def __init__(self, curve: Any, rows: int, device: str) -> None:
        super().__init__(curve, rows, device)
        self.digests = random_rows(rows, HASHES[curve._hash])

    def signing(self, messages: Operand | None = None, *, one_key: bool = False) -> Signing:
        """Of `messages`, or else of the digests."""
        suffix, signed = ("_digest", self.digests) if messages is None else ("", messages)
        return Signing(
            f"{self.curve.name}.sign{suffix}",
            getattr(self.curve, f"sign{suffix}"),
            (self.keys[0].tobytes() if one_key else self.keys, signed),
            self.device,
            getattr(self.curve, f"verify{suffix}"),
            self.points[0].tobytes() if one_key else self.points,
        )

    def verifying(self, signing: Signing) -> Repeatable:
        """Of the signatures that `signing` makes, with one in 16 corrupted."""
        signatures = signing.function(*signing.operands, device=self.device)
        signatures[1::16, -1] ^= 1
        intact = np.ones(self.rows, bool)
        intact[1::16] = False
        operands = signing.public_keys, signing.operands[1], signatures
        return self.repeatable(signing.verify.__name__, *operands, known=intact)

    @cached_property
    def sign_digest(self) -> Signing:
        return self.signing()

    @cached_property
    def verify_digest(self) -> Repeatable:
        return self.verifying(self.sign_digest)

    @cached_property
    def fpmul(self) -> Repeatable:
        return self.repeatable("fpmul", self.keys, known=self.points)

    @cached_property
    def upmul(self) -> Repeatable:
        return self.repeatable("upmul", random_rows(*self.keys.shape), self.points)


class MontgomeryWorkload(_Rows):
    MAIN_CALLS = ("public_keys", "ecdh")

    @cached_property
    def public_keys(self) -> Repeatable:
        return self.repeatable("public_keys", self.keys, known=self.points)

    @cached_property
    def ecdh(self) -> Repeatable:
        """Each key with the next one's public key. The next one must find the same secret."""
        next_keys, next_points = (np.roll(rows, -1, 0) for rows in (self.keys, self.points))
        theirs = self.curve.ecdh(next_keys, self.points, device=self.device)
        return self.repeatable("ecdh", self.keys, next_points, known=theirs)


class EdwardsWorkload(_Rows):
    MAIN_CALLS = ("sign", "verify", "fpmul", "upmul")

    def __init__(self, curve: Any, rows: int, device: str) -> None:
        super().__init__(curve, rows, device)
        self.messages = random_rows(rows, MESSAGE_BYTES)

    @cached_property
    def sign(self) -> Repeatable:
        return self._signing(self.keys, self.points)

    @cached_property
    def sign_one_key(self) -> Repeatable:
        return self._signing(self.keys[0].tobytes(), self.points[0].tobytes())

    @cached_property
    def verify(self) -> Repeatable:
        return self._verifying(self.points, self.sign)

    @cached_property
    def verify_one_key(self) -> Repeatable:
        return self._verifying(self.points[0].tobytes(), self.sign_one_key)

    @cached_property
    def fpmul(self) -> Repeatable:
        return self.repeatable("fpmul", self.keys)

    @cached_property
    def upmul(self) -> Repeatable:
        return self.repeatable("upmul", random_rows(*self.keys.shape), self.points)

    def _signing(self, keys: Operand, public_keys: Operand) -> Repeatable:
        """Signatures are the same each time, so they are verified once."""
        signatures = self.curve.sign(keys, self.messages, device=self.device)
        verdicts = self.curve.verify(public_keys, self.messages, signatures, device=self.device)
        expect(f"{self.curve.name}.sign", verdicts, np.ones(self.rows, bool))
        return self.repeatable("sign", keys, self.messages, known=signatures)

    def _verifying(self, public_keys: Operand, signing: Repeatable) -> Repeatable:
        """One in 16 is corrupted in the lowest bit of S, which only the equation can tell."""
        signatures, intact = signing.result().copy(), np.arange(self.rows) % 16 != 1
        signatures[1::16, signatures.shape[1] // 2] ^= 1
        return self.repeatable("verify", public_keys, self.messages, signatures, known=intact)


def workload(curve: Any, rows: int, device: str) -> Any:
    if curve in MONTGOMERY_CURVES:
        return MontgomeryWorkload(curve, rows, device)
    return (EdwardsWorkload if curve in EDWARDS_CURVES else Workload)(curve, rows, device)


def measure(work: Any) -> Iterator[Rate]:
    """The rates of a workload's main calls from NumPy arrays."""
    for call, case in work.main_cases():
        seconds = case.seconds(device=work.device)
        yield Rate(work.curve.name, call, work.device, work.rows, seconds, work.rows / seconds)
