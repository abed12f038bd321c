"""Why rows fail to verify: a search for the conventions under which each would pass."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._base.names import weierstrass_curves
from .._base.status import CAUSE_MASK, Cause, describe
from .._data.columns import Column, Kind
from .._data.kinds import DEFAULT_USER_ID, width_of
from .._data.operands import read
from .._engine.execution import Execution
from .._native import Reading
from .._ops.job import Job
from .._ops.operation import Operation
from .._ops.options import Options
from .._ops.secp256k1 import SCHNORR_VERIFY
from .._rows import ByteRows, byte_rows
from . import conventions as _conventions
from . import spellings as _spellings
from .conventions import Convention
from .findings import Condition, Finding, conditions_of
from .spellings import Mask, Spelling, rows_of, selected
from .verifier import SchnorrVerifier, Verifier, WeierstrassVerifier

# Failing rows are searched in parts, which bounds the memory. The first is small: it shows what to
# try first, so that a batch with one cause costs about one more verification a row.
_FIRST_ROWS = 64
_PART_BYTES = 1 << 25
_BYTES_BESIDE_THE_MESSAGE = 256

_HIGH_S = Condition("a high s is allowed", option=("low_s", False))
_ECDSA = Condition("the scheme is ECDSA", "verify", scheme="ecdsa")
_SCHNORR = Condition("the scheme is BIP-340's", "schnorr_verify", scheme="schnorr")

Conditions = tuple[Condition, ...]


def diagnose(
    curve: Verifier,
    operation: Operation,
    options: Options,
    given: dict[str, object],
    *,
    device: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> tuple[NDArray[np.uint16], list[Finding]]:
    """A code for each row of a verification, and each code's finding. Zero is for a valid row.

    `given` has the operands by parameter, as the caller passed them.
    """
    execution = Execution(device, threads, progress)
    with execution.job(operation, curve._domain, options, **given) as job:
        status = execution.statuses(job)
    codes, numbers = np.zeros(job.rows, np.uint16), {Finding(): 0}
    if status is None:
        return codes, list(numbers)

    for value in np.flatnonzero(np.bincount(status)[1:]) + 1:
        finding = Finding(job.fault(_portable(int(value))).reason)
        codes[status == value] = numbers.setdefault(finding, len(numbers))
    run = {"device": device, "threads": threads}
    if curve.scheme == "eddsa":
        search, widths = _Search(partial(_edwards_trials, curve, job.options, run)), (0, 0, 0, 0)
    elif operation is SCHNORR_VERIFY:
        search = _Search(partial(_schnorr_trials, cast(SchnorrVerifier, curve), run))
        widths = 0, 0, curve._kinds.n_width, 0
    else:
        search = _Search(_WeierstrassTrials(cast(WeierstrassVerifier, curve), job, run))
        widths = curve._kinds.p_width, 0, curve._kinds.n_width, 0
    sources = [
        _Source(column.on_host().as_bytes(), given[operand.parameter], width)
        for operand, column, width in zip(operation.operands, job.operands, widths, strict=False)
        if column is not None
    ]
    is_searched = status != 0
    for source in sources:
        is_searched &= source.has_value
    for rows in _parts(np.flatnonzero(is_searched), sources[1].column, progress):
        spellings = [source.decodings(rows) for source in sources]
        spellings[0] += [
            key
            for each in spellings[0]
            for key in _spellings.certified_keys(each, partial(curve.load_public_keys, **run))
        ]
        for finding, found in search.run(len(rows), *spellings):
            codes[rows[found]] = numbers.setdefault(finding, len(numbers))
    return codes, list(numbers)


def _portable(status: int) -> int:
    """Native code refuses a high s unverified. If that is all that is wrong, the search says so."""
    is_high = status & CAUSE_MASK == Cause.HIGH_S
    return status & ~CAUSE_MASK | Cause.MISMATCH if is_high else status


def _parts(rows: NDArray[np.intp], signed: Column, progress: bool) -> Iterator[NDArray[np.intp]]:
    sizes = signed.lengths()[rows % len(signed)] + _BYTES_BESIDE_THE_MESSAGE
    cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // _PART_BYTES)) + 1
    parts = [part for part in np.split(rows, np.union1d(cuts, [_FIRST_ROWS])) if len(part)]
    if not progress:
        yield from parts
        return
    from tqdm.auto import tqdm  # slow to import

    with tqdm(total=len(rows), desc="explain", unit=" rows", unit_scale=True) as bar:
        for part in parts:
            yield part
            bar.update(len(part))


@dataclass(frozen=True, repr=False)
class _Source:
    """An operand on the host."""

    column: Column
    value: object
    width: int  # of each integer, if it is a pair of them

    @cached_property
    def causes(self) -> NDArray[np.uint8]:
        causes = self.column.causes
        return np.zeros(len(self.column), np.uint8) if causes is None else causes

    @property
    def has_value(self) -> Mask:
        return np.isin(self.causes, (0, Cause.NOT_HEX))

    @cached_property
    def text(self) -> Column:
        """Read again, since a str that is not hex leaves nothing in the column."""
        return read(self.value, Kind(self.column.kind.name, Reading.TEXT)).on_host()

    def decodings(self, rows: NDArray[np.intp]) -> list[Spelling]:
        rows = rows if len(self.column) > 1 else np.zeros(1, np.intp)
        given = Spelling((), _taken(self.column, rows), self.causes[rows] == 0)
        unread = None if given.fits.all() else Spelling((), _taken(self.text, rows), ~given.fits)
        return _spellings.decodings(self.column.kind.name, self.width, given, unread)


def _taken(column: Column, rows: NDArray[np.intp]) -> ByteRows:
    """`rows` ascend."""
    if column.offsets is None:
        return rows_of(column.data[rows])
    wanted = np.zeros(rows[-1] + 1 - rows[0], bool)
    wanted[rows - rows[0]] = True
    return selected(byte_rows(column.data, column.offsets[rows[0] : rows[-1] + 2]), wanted)


@dataclass(frozen=True, repr=False)
class _Trial:
    key: Spelling
    signed: Spelling
    signature: Spelling
    convention: Convention

    @property
    def conditions(self) -> Conditions:
        last = conditions_of(self.convention.condition, self.convention.further)
        return *self.key.conditions, *self.signature.conditions, *self.signed.conditions, *last

    @property
    def guesses(self) -> int:
        return self.signed.is_guess + self.convention.is_guess

    @property
    def only_reads_der(self) -> bool:
        is_as_said = not self.signed.conditions and not self.convention.condition
        return is_as_said and _spellings.AS_DER in self.signature.conditions

    def fitting(self, is_open: Mask) -> Mask:
        rows = is_open & self.key.fits & self.signed.fits & self.signature.fits
        return rows & self.convention.fitting(self.signed.values)

    def passes(self, is_open: Mask) -> Mask:
        rows = self.fitting(is_open)
        passes = np.zeros_like(rows)
        if rows.any():
            values = self.key.values, self.signed.values, self.signature.values
            passes[rows] = self.convention.passes(rows, *values)
        return passes


class _Search:
    """Tries all that a row's form suggests, each combination with at most one guess."""

    def __init__(self, trials: Callable[..., Iterator[_Trial]]) -> None:
        self._trials = trials
        self._found: Counter[Conditions] = Counter()

    def run(self, count: int, *operands: list[Spelling]) -> Iterator[tuple[Finding, Mask]]:
        """Sets of rows, each with what was found for it."""
        trials = [trial for trial in self._trials(*operands) if trial.guesses <= 1]
        is_open = np.ones(count, bool)
        for trial in sorted(trials, key=lambda trial: -self._found[trial.conditions]):
            if trial.conditions and (passes := trial.passes(is_open)).any():
                self._found[trial.conditions] += int(passes.sum())
                is_open &= ~passes
                yield Finding("", trial.conditions), passes
        # Nothing is strict DER by chance, so its length is not what is wrong with it.
        for trial in trials:
            if trial.only_reads_der and (rows := trial.fitting(is_open)).any():
                is_open &= ~rows
                yield Finding(describe(Cause.MISMATCH, "signature"), trial.conditions), rows


def _schnorr_trials(
    curve: SchnorrVerifier,
    run: dict[str, Any],
    keys: list[Spelling],
    messages: list[Spelling],
    signatures: list[Spelling],
) -> Iterator[_Trial]:
    width = curve._kinds.p_width
    xs = [x for key in keys for x in _spellings.x_only_keys(key, width)]
    signed = [*messages, *_spellings.edited_messages(messages[0])]
    pairs = [pair for each in signatures for pair in _spellings.schnorr_signatures(each, width)]
    combinations = itertools.product(xs, signed, pairs, _conventions.of_schnorr(curve, run))
    yield from itertools.starmap(_Trial, combinations)

    # A signature of ECDSA's, under a whole key.
    points = [point for key in keys for point in _spellings.points(key, width)]
    pairs = [
        pair for each in signatures for pair in _spellings.raw_signatures(each, curve, False, run)
    ]
    ecdsa = Convention(_ECDSA, partial(curve.verify, **run), is_guess=True)
    yield from itertools.starmap(_Trial, itertools.product(points, messages, pairs, [ecdsa]))


def _edwards_trials(
    curve: Verifier,
    options: Options,
    run: dict[str, Any],
    keys: list[Spelling],
    messages: list[Spelling],
    signatures: list[Spelling],
    contexts: list[Spelling] | None = None,
) -> Iterator[_Trial]:
    width = curve._kinds.width
    combinations = itertools.product(
        [point for key in keys for point in _spellings.edwards_keys(key, width)],
        [*messages, *_spellings.edited_messages(messages[0])],
        [pair for each in signatures for pair in _spellings.edwards_signatures(each, width)],
        _conventions.of_eddsa(curve, contexts, options.prehash, run),
    )
    return itertools.starmap(_Trial, combinations)


class _WeierstrassTrials:
    def __init__(self, curve: WeierstrassVerifier, job: Job, run: dict[str, Any]) -> None:
        self._curve = curve
        self._options: Options = job.options
        self._digests = job.operation.name == "verify_digest"
        self._run = run

    def __call__(
        self,
        keys: list[Spelling],
        signed: list[Spelling],
        signatures: list[Spelling],
        user_ids: list[Spelling] | None = None,
    ) -> Iterator[_Trial]:
        edits = _spellings.edited_digests if self._digests else _spellings.edited_messages
        signed = [*signed, *edits(signed[0])]
        width = self._curve._kinds.p_width
        points = [point for key in keys for point in _spellings.points(key, width)]
        pairs = [pair for signature in signatures for pair in self._raw(signature)]
        for curve in _of_equal_widths(self._curve):
            on_curve = [key for point in points if (key := self._on(curve, point)).fits.any()]
            conventions = list(self._conventions(curve, user_ids)) if on_curve else []
            combinations = itertools.product(on_curve, signed, pairs, conventions)
            yield from itertools.starmap(_Trial, combinations)
        if self._curve.name == "secp256k1":
            yield from self._as_schnorr(keys, signed, signatures)

    def _as_schnorr(
        self, keys: list[Spelling], signed: list[Spelling], signatures: list[Spelling]
    ) -> Iterator[_Trial]:
        curve, width = cast(SchnorrVerifier, self._curve), self._curve._kinds.p_width
        convention = Convention(_SCHNORR, partial(curve.schnorr_verify, **self._run), is_guess=True)
        xs = [x for key in keys for x in _spellings.x_only_keys(key, width)]
        pairs = [pair for each in signatures for pair in _spellings.schnorr_signatures(each, width)]
        return itertools.starmap(_Trial, itertools.product(xs, signed, pairs, [convention]))

    def _raw(self, signature: Spelling) -> Iterator[Spelling]:
        for pair in _spellings.raw_signatures(signature, self._curve, self._options.der, self._run):
            if not self._options.low_s:
                yield pair
                continue
            is_high = _has_high_s(pair.values, self._curve.n)
            yield replace(pair, fits=pair.fits & ~is_high)
            yield pair.then(_HIGH_S, pair.values, is_high)

    def _on(self, curve: WeierstrassVerifier, point: Spelling) -> Spelling:
        values, is_valid = curve.encode_points(point.values, errors="mask", **self._run)
        condition = (
            ""
            if curve is self._curve
            else Condition(f"the curve is {curve.name}", curve=curve.name)
        )
        return point.then(condition, rows_of(values), is_valid)

    def _conventions(
        self, curve: WeierstrassVerifier, user_ids: list[Spelling] | None
    ) -> Iterator[Convention]:
        if curve.scheme == "sm2":
            default = [Spelling((), rows_of([DEFAULT_USER_ID]), np.ones(1, bool))]
            yield from _conventions.of_sm2(curve, user_ids or default, self._digests, self._run)
        else:
            name = self._options.hash if self._curve.scheme == "ecdsa" else curve._hash
            yield from _conventions.of_ecdsa(curve, name, self._digests, self._run)


def _of_equal_widths(curve: WeierstrassVerifier) -> list[WeierstrassVerifier]:
    """The curve, and those that its keys and signatures can be mistaken for."""
    widths = {curve._kinds.p_width, curve._kinds.n_width}
    others = (other for other in weierstrass_curves() if other is not curve)
    return [curve, *(other for other in others if {other._kinds.p_width} == widths)]


def _has_high_s(signatures: ByteRows, n: int) -> Mask:
    width = width_of(n)
    # Strings of one length compare as big-endian integers do.
    s = np.ascontiguousarray(signatures._data.reshape(-1, 2 * width)[:, width:]).view(f"S{width}")
    return np.asarray(s[:, 0] > (n // 2).to_bytes(width, "big"))
