"""From a file to batches of decoded rows, which are ready by the time that they are asked for."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from tqdm import tqdm

from ..._base import devices
from . import cells, formats, operands
from .contents import Contents
from .flags import Request
from .header import CONTEXT, DIGEST, MESSAGE, USER_ID
from .source import Piece, Source
from .stages import Stages

# A GPU needs so many rows to be busy, and they make "auto" start it at the first call.
_GPU_ROWS = 1 << 18
_BATCH_BYTES = 3 << 24
# Each holds a batch twice over, and the library decodes it on more threads.
_DECODING_THREADS = 2


@dataclass(frozen=True, repr=False)
class Batch:
    columns: dict[str, pa.Array]  # of all its pieces
    pieces: list[Piece]  # with no columns left in their tables

    def spans(self) -> Iterator[tuple[Piece, slice]]:
        """Each piece, and which rows of the batch it has."""
        end = 0
        for piece in self.pieces:
            start, end = end, end + len(piece.table)
            yield piece, slice(start, end)


class Input:
    """An open file whose columns have been found."""

    def __init__(
        self, path: Path, contents: Contents, request: Request, *, is_alone: bool = True
    ) -> None:
        """Only a file that `is_alone` must have rows."""
        self._is_alone = is_alone
        self._path, self._request, self._is_pipe = path, request, contents.is_pipe
        with _naming(path):
            self.format = formats.of_input(contents)
            self.source: Source = formats.source_of(
                self.format, contents, request.wanted, request.layout
            )
        self.has_digests = DIGEST in self.source.roles
        if self.has_digests:
            request.check_for_digests()

    @property
    def expects_gpu(self) -> bool:
        device = devices.parse(self._request.options.get("device"))
        return devices.gpu_is_present() if device is None else device.backend == "cuda"

    @property
    def place(self) -> str:
        """To follow a row's number."""
        return "" if self._is_alone else f" of {self._path}"

    def operands(self, columns: dict[str, pa.Array]) -> tuple[pa.Array, dict[str, Any]]:
        """What is signed, and the options of the call."""
        by_row = {role: columns[role] for role in (USER_ID, CONTEXT) if role in columns}
        return columns[DIGEST if self.has_digests else MESSAGE], self._request.options | by_row

    def passed_over(self) -> list[str]:
        """A note on such lines, if there were any."""
        lines = self.source.passed_over
        counts = (lines.titles, "title line"), (lines.blank_lines, "blank line")
        parts = [f"{count} {noun}{'s' * (count > 1)}" for count, noun in counts if count]
        return [f"Passed over {' and '.join(parts)}{self.place}"] if parts else []

    @contextmanager
    def batches(self) -> Iterator[tuple[Stages, Iterator[Batch]]]:
        """Make long calls from the thread that draws them: only there does Ctrl-C stop one."""
        with ExitStack() as stack:
            bar = stack.enter_context(_bar())
            stages = stack.enter_context(Stages())
            batches = self._batches(stages)
            # A thread that waits on a pipe could not be stopped.
            if not self._is_pipe:
                batches = stages.in_turns([batches], 1)
            yield stages, _counted(batches, bar)

    def _batches(self, stages: Stages) -> Iterator[Batch]:
        with _naming(self._path):
            least_rows = _GPU_ROWS if self.expects_gpu else 1
            groups = _grouped(self.source.pieces(stages), least_rows, self._is_alone)
            yield from stages.map(self._decoded, groups, _DECODING_THREADS)

    def _decoded(self, pieces: list[Piece]) -> Batch:
        """All at once: piece by piece, the threads would mostly wait for the GIL."""
        table = pa.concat_tables(piece.table for piece in pieces)
        columns = cells.decoded(table, self._request.encodings)
        emptied = [replace(piece, table=piece.table.select([])) for piece in pieces]
        return Batch(operands.assembled(columns, self._request), emptied)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Says in which file a fault is."""
    try:
        yield
    except (ValueError, OSError, pa.ArrowNotImplementedError) as error:
        raise ValueError(f"{path}: {str(error).strip()}") from error


def _grouped(pieces: Iterable[Piece], least_rows: int, needs_rows: bool) -> Iterator[list[Piece]]:
    group: list[Piece] = []
    all_rows = rows = size = 0
    for piece in pieces:
        if not len(piece.table) and piece.original is None:
            continue
        group.append(piece)
        rows += len(piece.table)
        all_rows += len(piece.table)
        size += piece.table.get_total_buffer_size()
        size += 0 if piece.original is None else piece.original.get_total_buffer_size()
        if rows >= least_rows or size >= _BATCH_BYTES:
            yield group
            group, rows, size = [], 0, 0
    if needs_rows and not all_rows:
        raise ValueError("the file has no rows")
    if group:
        yield group


def _bar() -> "tqdm[Any]":
    return tqdm(unit=" rows", unit_scale=True, leave=False, disable=not sys.stderr.isatty())


def _counted(batches: Iterable[Batch], bar: "tqdm[Any]") -> Iterator[Batch]:
    share = 0.0
    for batch in batches:
        yield batch
        rows = sum(len(piece.table) for piece in batch.pieces)
        share += sum(piece.share for piece in batch.pieces)
        # How many rows a text file has is not known before its end.
        bar.total = round((bar.n + rows) / min(share, 1.0)) if share else None
        bar.update(rows)
