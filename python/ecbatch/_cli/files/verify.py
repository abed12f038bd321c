"""`ecbatch verify`."""

import argparse
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._base.errors import FormatWarning
from ..._base.status import Cause, describe
from ..._explain.findings import Finding
from . import arrays, console, keys, output, paths, runs
from .arrays import Mask
from .cells import UNREAD
from .contents import opened
from .flags import Request, in_flags
from .header import CONTEXT, MESSAGE, PUBLIC_KEY, SIGNATURE, USER_ID, flag
from .pipeline import Batch, Input
from .runs import Failures, Span
from .source import CAUSE, Write
from .stages import Stages
from .verdicts import VerdictFile

_VERIFYING_THREADS = 3  # so that batches are on their way while the GPU has another
_EXPLAINING_THREADS = 3
_RENDERING_THREADS = 4  # Each keeps the memory of a run of verdicts.
_MISMATCH = Finding(describe(Cause.MISMATCH, "signature"))
_QUOTES = "would pass if the message is in quotes (--quoting none keeps those of a cell)"


def run(arguments: argparse.Namespace) -> int:
    request, files = Request.of(arguments, signs=False), paths.files_in(arguments.files)
    is_alone = files == arguments.files[:1]
    verdict_file = None
    if arguments.out is not None:
        output.check_target(arguments.out, [*files, arguments.public_key])
        verdict_file = VerdictFile(arguments.out, names_files=not is_alone)
    key = arguments.public_key and keys.public_key(
        request.curve, arguments.public_key, x_only=request.is_schnorr
    )

    valid = invalid = 0
    notes: list[str] = []
    first_fault = ""
    with ExitStack() as stack:
        # It is about one batch. The causes say the same about each row.
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore", FormatWarning)
        write = None
        for path in files:
            with ExitStack() as reading:
                file = Input(path, reading.enter_context(opened(path)), request, is_alone=is_alone)
                audit = _Audit(request, file, key)
                if verdict_file is None:
                    deque(audit.verified(*reading.enter_context(file.batches())), maxlen=0)
                else:
                    if write is None:
                        out = stack.enter_context(output.replacing(arguments.out))
                        write = stack.enter_context(verdict_file.writer(out))
                    _report(audit, file, verdict_file.of(path), write)
                first_fault = first_fault or audit.first_fault()
            valid, invalid = valid + audit.valid, invalid + audit.invalid
            notes += file.passed_over()
        if not valid + invalid:
            raise ValueError("the files have no rows")

    console.say(f"{valid} valid, {invalid} invalid")
    for note in notes + [f"The first invalid row is {first_fault}"] * bool(first_fault):
        console.note(note)
    return int(invalid > 0)


class _Audit:
    """Verifies batches, and keeps count."""

    def __init__(self, request: Request, file: Input, key: bytes | None) -> None:
        self._request, self._curve, self._file, self._key = request, request.signer, file, key
        self.valid = self.invalid = 0
        self._first_invalid: tuple[int, dict[str, pa.Array]] | None = None

    def verified(self, stages: Stages, batches: Iterable[Batch]) -> Iterator[Failures]:
        for failures in self.each(stages, _VERIFYING_THREADS)(self._verify, batches):
            self.valid += sum(len(span.rows) - len(span.invalid) for span in failures.spans)
            self.invalid += len(failures.table)
            self._note_first_invalid(failures)
            yield failures

    def each(self, stages: Stages, threads: int) -> Callable[..., Iterator[Any]]:
        """A `map` for calls of the library."""
        # The CPU is busy already, and may take too long for a thread that Ctrl-C cannot stop.
        return partial(stages.map, threads=threads) if self._file.expects_gpu else map

    def _verify(self, batch: Batch) -> Failures:
        call = self._curve.verify_digest if self._file.has_digests else self._curve.verify
        operands, options = self._arguments(batch.columns)
        valid: Mask = call(*operands, **options)
        if (faults := batch.columns[CAUSE]).null_count < len(faults):
            valid &= faults.is_null().to_numpy(zero_copy_only=False)
        return runs.failures_of(batch, valid)

    def causes(self, columns: dict[str, pa.Array]) -> pa.Array:
        """Of invalid rows."""
        is_unread = columns[UNREAD].to_numpy(zero_copy_only=False)
        unexplained = is_unread | columns[CAUSE].is_null().to_numpy(zero_copy_only=False)
        if not unexplained.any():
            return columns[CAUSE]
        failed = _taken(columns, np.flatnonzero(unexplained))
        operands, options = self._arguments(failed)
        codes, findings = self._curve._diagnose(
            *operands, digests=self._file.has_digests, **options
        )
        if not (codes.astype(bool) | is_unread[unexplained]).all():
            raise RuntimeError("a row was refused once and accepted once: the device is faulty")
        # A cell that was not decoded has its cause already, unless another reading of it was found.
        has_conditions = np.array([bool(finding.conditions) for finding in findings])
        codes[is_unread[unexplained] & ~has_conditions[codes]] = 0
        found = arrays.looked_up(codes, list(map(self._sentence, findings)))
        if self._file.source.strips_quotes and MESSAGE in failed:
            in_quotes = self._pass_in_quotes(failed) & ~is_unread[unexplained]
            found = arrays.first_given(arrays.where(in_quotes, _QUOTES), found)
        return arrays.first_given(arrays.spread(found, unexplained), columns[CAUSE])

    def _sentence(self, finding: Finding) -> str:
        sentence = finding.sentence(in_flags)
        for role in USER_ID, CONTEXT:
            is_unused = self._request.wanted.passed_over(role, self._file.source.names)
            if finding == _MISMATCH and is_unused and self._request.takes(role):
                sentence += f"; the column {role} counts only with {flag(role)} {role}"
        return sentence

    def _pass_in_quotes(self, columns: dict[str, pa.Array]) -> Mask:
        quoted = arrays.joined(b'"', pc.replace_substring(columns[MESSAGE], '"', '""'), b'"')
        operands, options = self._arguments(columns | {MESSAGE: quoted})
        valid: Mask = self._curve.verify(*operands, **options)
        return valid

    def first_fault(self) -> str:
        if self._first_invalid is None:
            return ""
        row, columns = self._first_invalid
        return f"{row + 1}{self._file.place}: {self.causes(columns)[0]}"

    def _arguments(self, columns: dict[str, pa.Array]) -> tuple[list[object], dict[str, Any]]:
        signed, options = self._file.operands(columns)
        return [self._key or columns[PUBLIC_KEY], signed, columns[SIGNATURE]], options

    def _note_first_invalid(self, failures: Failures) -> None:
        position = 0
        for _, rows in failures.spans:
            if len(rows) and (self._first_invalid is None or rows[0] < self._first_invalid[0]):
                self._first_invalid = int(rows[0]), runs.columns_of(failures.table.take([position]))
            position += len(rows)

    def note_causes(self, span: Span, causes: pa.Array) -> None:
        """Spares `first_fault` a search of its own."""
        if len(causes) and self._first_invalid and self._first_invalid[0] == span.invalid[0]:
            self._first_invalid[1][CAUSE] = causes.take([0])


def _taken(columns: dict[str, pa.Array], rows: object) -> dict[str, pa.Array]:
    return {name: column.take(rows) for name, column in columns.items()}


def _report(audit: _Audit, file: Input, verdict_file: VerdictFile, write: Write) -> None:
    def explained(failures: Failures) -> Failures:
        causes = audit.causes(runs.columns_of(failures.table))
        return Failures(failures.spans, pa.table({CAUSE: causes}))

    def rendered(run: tuple[Span, pa.Array]) -> Any:
        audit.note_causes(*run)
        return verdict_file.rendered(*run)

    with file.batches() as (stages, batches):
        pools = runs.pooled(audit.verified(stages, batches))
        ordered = runs.in_order(audit.each(stages, _EXPLAINING_THREADS)(explained, pools))
        stages.consume(write, stages.map(rendered, ordered, _RENDERING_THREADS))
