"""`ecbatch verify`."""

import argparse
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import starmap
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
from .runs import Failures
from .source import CAUSE, Write
from .stages import Stages
from .verdicts import VerdictFile

_VERIFYING_THREADS = 2  # so that one batch is on its way while the GPU has the other
_THREADS = 3  # to find causes
_RENDERING_THREADS = 6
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

    def verified(self, stages: Stages, batches: Iterable[Batch]) -> Iterator[tuple[Batch, Mask]]:
        for batch, valid in self.each(stages, _VERIFYING_THREADS)(self._verify, batches):
            count = int(np.count_nonzero(valid))
            self.valid, self.invalid = self.valid + count, self.invalid + len(valid) - count
            if count < len(valid):
                self._note_first_invalid(batch, valid)
            yield batch, valid

    def each(self, stages: Stages, threads: int) -> Callable[..., Iterator[Any]]:
        """A `map` for calls of the library."""
        # The CPU is busy already, and may take too long for a thread that Ctrl-C cannot stop.
        return partial(stages.map, threads=threads) if self._file.expects_gpu else map

    def _verify(self, batch: Batch) -> tuple[Batch, Mask]:
        call = self._curve.verify_digest if self._file.has_digests else self._curve.verify
        operands, options = self._arguments(batch.columns)
        valid: Mask = call(*operands, **options)
        if (faults := batch.columns[CAUSE]).null_count < len(faults):
            valid &= faults.is_null().to_numpy(zero_copy_only=False)
        return batch, valid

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

    def _note_first_invalid(self, batch: Batch, valid: Mask) -> None:
        for piece, rows in batch.spans():
            if valid[rows].all():
                continue
            position = int(valid[rows].argmin())
            if self._first_invalid is None or piece.first + position < self._first_invalid[0]:
                columns = _taken(batch.columns, [rows.start + position])
                self._first_invalid = piece.first + position, columns


def _taken(columns: dict[str, pa.Array], rows: object) -> dict[str, pa.Array]:
    return {name: column.take(rows) for name, column in columns.items()}


def _report(audit: _Audit, file: Input, verdict_file: VerdictFile, write: Write) -> None:
    def explained(failures: Failures) -> Failures:
        columns = {
            name: arrays.single(failures.table[name]) for name in failures.table.column_names
        }
        return Failures(failures.spans, pa.table({CAUSE: audit.causes(columns)}))

    with file.batches() as (stages, batches):
        pools = runs.pooled(starmap(runs.failures_of, audit.verified(stages, batches)))
        ordered = runs.in_order(audit.each(stages, _THREADS)(explained, pools))
        stages.consume(
            write, stages.map(lambda run: verdict_file.rendered(*run), ordered, _RENDERING_THREADS)
        )
