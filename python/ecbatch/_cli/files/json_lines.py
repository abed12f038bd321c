"""JSON Lines."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from . import arrays
from .header import SIGNATURE, Wanted, noun
from .source import CAUSE, Piece, Write
from .stages import Stages
from .text import Parsed, TextFile

_SPACE = " \t\r\n"
_NOT_AN_OBJECT = "the line is not one JSON object"
# pyarrow refuses all lines for the sake of one. They are halved until there are so few.
_LINES_FOR_PYTHON = 32


class JsonLines:
    holds_bytes = strips_quotes = False

    def __init__(self, text: TextFile, wanted: Wanted) -> None:
        self._text, self._signs = text, wanted.adds_signature
        self.passed_over = text.passed_over
        if b"".join(self._text.head).lstrip().startswith(b"["):
            raise ValueError(
                "the file is a JSON array, not one object a line: `jq -c '.[]'` converts it"
            )
        objects = [pairs for pairs in map(_members, self._text.head) if pairs is not None]
        if not objects:
            raise ValueError("none of the first lines is a whole JSON object")
        keys = list(dict.fromkeys(key for pairs in objects for key, _ in pairs))
        self._keys = {role: keys[position] for role, position in wanted.positions(keys).items()}
        self.names, self.roles = keys, list(self._keys)
        if self._signs:
            self._keys[SIGNATURE] = wanted.name(SIGNATURE)
        self._schema = pa.schema(
            {**dict.fromkeys(self._keys, pa.large_binary()), CAUSE: pa.string()}
        )

    def pieces(self, stages: Stages) -> Iterator[Piece]:
        return self._text.pieces(stages, self._parsed)

    def signed(self, original: pa.Table, signatures: pa.Array) -> pa.Buffer:
        return arrays.bytes_of(self._with_signatures(arrays.single(original["text"]), signatures))

    def writer(self, out: BinaryIO, signature_type: pa.DataType) -> AbstractContextManager[Write]:
        return nullcontext(out.write)

    def _with_signatures(self, objects: pa.Array, signatures: pa.Array | bytes) -> pa.Array:
        key = json.dumps(self._keys[SIGNATURE]).encode()
        return arrays.joined(pc.binary_slice(objects, 0, -1), b', %b: "' % key, signatures, b'"}\n')

    def _parsed(self, lines: pa.Array, first_line: int, is_last: bool) -> Parsed:
        lines = pc.ascii_trim(lines.view(pa.large_string()), _SPACE)
        lines = lines.view(pa.large_binary())
        is_row = pc.greater(pc.binary_length(lines), 0)
        if is_row.false_count:
            lines = lines.filter(is_row)
        # No value can span two such lines, as JSON has no place for "}{". So if pyarrow finds as
        # many objects as there are lines, each line is one.
        is_braced = pc.and_(pc.starts_with(lines, "{"), pc.ends_with(lines, "}"))
        mask = is_braced.to_numpy(zero_copy_only=False)
        objects = arrays.chosen(lines, mask)
        # Reading a line as it will be written shows whether it has a signature already.
        read = self._with_signatures(objects, b"") if self._signs else objects
        table = pa.concat_tables([self._schema.empty_table(), *self._tables(read)])

        def column(name: str) -> pa.Array:
            chunks = [chunk for chunk in table[name].chunks if len(chunk)]
            return arrays.spread(arrays.single(pa.chunked_array(chunks, table[name].type)), mask)

        columns = [column(role).view(pa.large_string()) for role in self.roles]
        causes = arrays.first_given(arrays.where(~mask, _NOT_AN_OBJECT), column(CAUSE))
        table = pa.table([*columns, causes], [*self.roles, CAUSE])
        original = pa.table({"text": objects}) if self._signs else None
        return Parsed(table, original, is_row.false_count)

    def _tables(self, lines: pa.Array) -> Iterator[pa.Table]:
        if len(lines) <= _LINES_FOR_PYTHON:
            yield pa.Table.from_pylist(list(map(self._row, lines.to_pylist())), self._schema)
        elif (table := self._table(lines)) is not None:
            yield table
        else:
            yield from self._tables(lines[: len(lines) // 2])
            yield from self._tables(lines[len(lines) // 2 :])

    def _table(self, lines: pa.Array) -> pa.Table | None:
        data = arrays.bytes_of(arrays.joined(lines, b"\n"))
        schema = pa.schema(dict.fromkeys(self._keys.values(), pa.large_binary()))
        with suppress(pa.ArrowInvalid):
            table = pyarrow.json.read_json(
                pa.BufferReader(data),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
                pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore"),
            )
            if len(table) == len(lines):
                causes = pa.nulls(len(lines), pa.string())
                return pa.table([*table.columns, causes], schema=self._schema)
        return None

    def _row(self, line: bytes) -> dict[str, str | bytes]:
        if (members := _members(line)) is None:
            return {CAUSE: _NOT_AN_OBJECT}
        row: dict[str, str | bytes] = {}
        for role, key in self._keys.items():
            values = [value for name, value in members if name == key]
            if len(values) > 1:
                is_added = self._signs and role == SIGNATURE
                return {CAUSE: f"the {noun(role)} is there {'already' if is_added else 'twice'}"}
            if values and isinstance(values[0], str):
                row[role] = values[0].encode(errors="surrogatepass")
            elif values and values[0] is not None:
                return {CAUSE: f"the {noun(role)} is not a JSON string"}
        return row


def _members(line: bytes) -> tuple[tuple[str, Any], ...] | None:
    """Those of the line's object, repeated keys included."""
    with suppress(ValueError, RecursionError):
        # Python refuses integers of thousands of digits, and no number is needed.
        value = json.loads(line.decode(), object_pairs_hook=tuple, parse_int=float)
        if isinstance(value, tuple):
            return value
    return None
