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
from . import arrays, console, keys, output, runs
from .arrays import Mask
from .contents import opened
from .flags import Request, in_flags
from .header import MESSAGE, PUBLIC_KEY, SIGNATURE
from .pipeline import Batch, Input
from .runs import Failures, Span
from .source import CAUSE, Write
from .stages import Stages
from .verdicts import VerdictFile

_VERIFYING_THREADS = 3  # so that batches are on their way while the GPU has another
_EXPLAINING_THREADS = 3
_QUOTES = "would pass if the message is in quotes (--quoting none keeps those of a cell)"


def run(arguments: argparse.Namespace) -> int:
    request = Request.of(arguments, signs=False)
    verdict_file = None
    if arguments.out is not None:
        output.check_target(arguments.out, [arguments.file, arguments.public_key])
        verdict_file = VerdictFile(arguments.out)
    key = arguments.public_key and keys.public_key(request.curve, arguments.public_key)

    with ExitStack() as stack:
        # It is about one batch. The causes say the same about each row.
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore", FormatWarning)
        file = Input(arguments.file, stack.enter_context(opened(arguments.file)), request)
        audit = _Audit(request.curve, file, key)
        if verdict_file is None:
            deque(audit.verified(*stack.enter_context(file.batches())), maxlen=0)
        else:
            out = stack.enter_context(output.replacing(arguments.out))
            _report(audit, file, verdict_file, stack.enter_context(verdict_file.writer(out)))
        first_fault = audit.first_fault()

    console.say(f"{audit.valid} valid, {audit.invalid} invalid")
    file.note_passed_over()
    if first_fault:
        console.note(f"The first invalid row is {first_fault}")
    return int(audit.invalid > 0)


class _Audit:
    """Verifies batches, and keeps count."""

    def __init__(self, curve: Any, file: Input, key: bytes | None) -> None:
        self._curve, self._file, self._key = curve, file, key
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
        unexplained = columns[CAUSE].is_null().to_numpy(zero_copy_only=False)
        if not unexplained.any():
            return columns[CAUSE]
        failed = _taken(columns, np.flatnonzero(unexplained))
        operands, options = self._arguments(failed)
        codes, findings = self._curve._diagnose(
            *operands, digests=self._file.has_digests, **options
        )
        if not codes.all():
            raise RuntimeError("a row was refused once and accepted once: the device is faulty")
        found = arrays.looked_up(codes, [finding.sentence(in_flags) for finding in findings])
        if self._file.source.strips_quotes and MESSAGE in failed:
            found = arrays.first_given(arrays.where(self._pass_in_quotes(failed), _QUOTES), found)
        return arrays.first_given(columns[CAUSE], arrays.spread(found, unexplained))

    def _pass_in_quotes(self, columns: dict[str, pa.Array]) -> Mask:
        quoted = arrays.joined(b'"', pc.replace_substring(columns[MESSAGE], '"', '""'), b'"')
        operands, options = self._arguments(columns | {MESSAGE: quoted})
        valid: Mask = self._curve.verify(*operands, **options)
        return valid

    def first_fault(self) -> str:
        if self._first_invalid is None:
            return ""
        row, columns = self._first_invalid
        return f"{row + 1}: {self.causes(columns)[0]}"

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
        stages.consume(write, stages.map(rendered, ordered))
