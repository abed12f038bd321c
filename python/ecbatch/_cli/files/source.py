"""What the formats have in common."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, BinaryIO, Protocol

import pyarrow as pa

from .stages import Stages

# A piece takes about a millisecond with the GIL, so smaller ones would keep threads waiting.
PIECE_BYTES = 1 << 23
# One of text takes three, most of them to hand the GIL from thread to thread.
TEXT_BYTES = 1 << 24
# Signing makes short rows many times as long.
PIECE_ROWS = 1 << 16

# The column that says what is wrong with a row. It is null in a row with no known fault.
CAUSE = "cause"

Write = Callable[[Any], object]


@dataclass(frozen=True, repr=False)
class Piece:
    """Adjacent rows of a file."""

    # A column for each role, and CAUSE. Text has a string type, but need not be valid UTF-8.
    table: pa.Table
    original: pa.Table | None = None  # the text that the file has there, if it is to be signed
    first: int = 0  # how many rows the file has before them
    share: float = 0.0  # of the whole file, if that is known


@dataclass
class PassedOver:
    """How many lines are neither the header nor rows."""

    titles: int = 0
    blank_lines: int = 0


class Source(Protocol):
    names: list[str]  # of all columns
    roles: list[str]
    passed_over: PassedOver  # complete once all pieces have been drawn

    def pieces(self, stages: Stages) -> Iterator[Piece]:
        """Every row once. They come in order if they are to be signed."""

    def signed(self, original: pa.Table, signatures: pa.Array) -> Any:
        """A piece's original with the new column, as `writer` takes it."""

    def writer(self, out: BinaryIO, signature_type: pa.DataType) -> AbstractContextManager[Write]:
        """For the signed copy."""

    @property
    def holds_bytes(self) -> bool:
        """Whether a cell can be binary."""

    @property
    def strips_quotes(self) -> bool:
        """Whether --quoting none would keep quotes that are now taken off a cell."""
