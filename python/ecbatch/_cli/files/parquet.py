"""Parquet."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..._base.errors import shown
from . import arrays, parquet_copy, parquet_sizes, source
from .contents import Contents
from .header import SIGNATURE, Wanted, noun
from .source import CAUSE, PassedOver, Piece, Write
from .stages import Stages

_READ_BYTES = 1 << 20
# The verdicts of a row group wait in memory for those of the groups before it.
_MOST_ROWS_AHEAD = 1 << 21
# Fewer are decoded sooner than a thread is woken.
_ROWS_FOR_THREADS = 1 << 10


class Parquet:
    holds_bytes = True
    strips_quotes = False

    def __init__(self, contents: Contents, wanted: Wanted) -> None:
        if contents.is_pipe or contents.is_compressed:
            raise ValueError("Parquet cannot be read from a pipe, or from inside a compressed file")
        self.passed_over = PassedOver()
        # Unlike a Python file, this is read by many threads at once.
        self._file, self._wanted = pa.OSFile(os.fsencode(contents.stored.name)), wanted
        opened = pq.ParquetFile(self._file)
        self._metadata, self._schema = opened.metadata, opened.schema_arrow
        self._fields = {
            role: self._schema.field(position)
            for role, position in wanted.positions(self._schema.names).items()
        }
        self.names, self.roles = self._schema.names, list(self._fields)
        for role, field in self._fields.items():
            if _plain_type(field.type) is None:
                raise ValueError(
                    f"the column {shown(field.name)} has the type {field.type}, but a"
                    f" {noun(role)} must be a string or binary"
                )
        self._names = [field.name for field in self._fields.values()]
        leaves = map(self._metadata.schema.column, range(self._metadata.num_columns))
        self._columns = [
            index
            for index, leaf in enumerate(leaves)
            if leaf.path == leaf.name and leaf.name in self._names
        ]

    def pieces(self, stages: Stages) -> Iterator[Piece]:
        # One thread decodes a column of a row group. Groups are read side by side, or if they are
        # few, their columns.
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        is_long = any(group.num_rows > _MOST_ROWS_AHEAD for group in groups)
        at_once = 1 if self._wanted.adds_signature or is_long else stages.threads
        by_columns = min(at_once, self._metadata.num_row_groups) < stages.threads / 2
        return stages.in_turns(self._runs(by_columns), at_once)

    def signed(self, original: None, signatures: pa.Array) -> pa.Array:
        return signatures

    def writer(self, out: BinaryIO, signature_type: pa.DataType) -> AbstractContextManager[Write]:
        added = pa.field(self._wanted.name(SIGNATURE), signature_type)
        return parquet_copy.adding(added, self._file, out)

    def _runs(self, by_columns: bool) -> Iterator[Iterator[Piece]]:
        """Each has as many adjacent row groups as make at least a piece."""
        groups: list[int] = []
        first = rows = size = 0
        for number in range(self._metadata.num_row_groups):
            group = self._metadata.row_group(number)
            groups += [number] if group.num_rows else []
            rows, size = rows + group.num_rows, size + group.total_byte_size
            is_full = size >= source.PIECE_BYTES or rows >= source.PIECE_ROWS
            if is_full or number == self._metadata.num_row_groups - 1:
                yield self._run(groups, first, rows, by_columns)
                groups, first, rows, size = [], first + rows, 0, 0

    def _run(self, groups: list[int], first: int, rows: int, by_columns: bool) -> Iterator[Piece]:
        end = first + rows
        for table in _gathered(self._batches(groups, by_columns)):
            columns = [_plain(arrays.single(table[name])) for name in self._names]
            table = pa.table([*columns, pa.nulls(len(table), pa.string())], [*self.roles, CAUSE])
            yield Piece(table, None, first, len(table) / max(self._metadata.num_rows, 1))
            first += len(table)
        if first != end:
            raise ValueError("the file has other numbers of rows than its footer says")

    def _batches(self, groups: list[int], by_columns: bool) -> Iterator[pa.RecordBatch]:
        if not groups:
            return
        rows = min(
            parquet_sizes.rows_at_once(self._file, self._metadata, group, self._columns)
            for group in groups
        )
        reader = pq.ParquetFile(
            self._file,
            metadata=self._metadata,
            buffer_size=_READ_BYTES,
            pre_buffer=False,  # which would hold whole row groups
            page_checksum_verification=True,
        )
        use_threads = by_columns and rows >= _ROWS_FOR_THREADS
        is_coded = any(pa.types.is_dictionary(field.type) for field in self._fields.values())
        for batch in reader.iter_batches(rows, groups, self._names, use_threads=use_threads):
            # A dictionary is decoded at once, so that the size of the batch is that of its values.
            plain = (_plain(batch[name]) for name in self._names)
            yield pa.record_batch(list(plain), self._names) if is_coded else batch


def _gathered(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Joins the batches that are small, as they are if only a few values are long."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        held.append(batch)
        rows, size = rows + len(batch), size + batch.get_total_buffer_size()
        if 2 * rows >= source.PIECE_ROWS or 2 * size >= source.PIECE_BYTES:
            yield pa.Table.from_batches(held).combine_chunks()
            held, rows, size = [], 0, 0
    if held:
        yield pa.Table.from_batches(held).combine_chunks()


def _plain_type(type: pa.DataType) -> pa.DataType | None:
    """Large string or large binary, for a type whose values are one or the other."""
    if isinstance(type, pa.BaseExtensionType):
        return _plain_type(type.storage_type)
    if pa.types.is_dictionary(type):
        return _plain_type(type.value_type)
    if type in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        return pa.large_string()
    if type in (pa.binary(), pa.large_binary(), pa.binary_view()):
        return pa.large_binary()
    return pa.large_binary() if pa.types.is_fixed_size_binary(type) else None


def _plain(column: pa.Array) -> pa.Array:
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    if pa.types.is_fixed_size_binary(column.type):  # A cast would copy the values.
        offsets = np.arange(column.offset + len(column) + 1) * np.int64(column.type.byte_width)
        nulls, data = column.buffers()
        buffers = [nulls, pa.py_buffer(offsets), data]
        return pa.Array.from_buffers(pa.large_binary(), len(column), buffers, offset=column.offset)
    return column.cast(_plain_type(column.type))
