"""A text file as blocks of whole lines in UTF-8, each of which a format parses into a piece."""

import codecs
import io
import itertools
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ... import _native
from . import arrays, source
from .contents import Contents, Extent
from .header import Layout
from .source import PassedOver, Piece
from .stages import Stages

# Without a limit, one missing line end or quote could bring the whole file into memory.
LONGEST_ROW = 1 << 25
# The columns are looked for in so many lines.
HEAD_LINES = 100
_SAMPLE_BYTES = 1 << 16
_MARKED_ENCODINGS = "utf-8-sig", "utf-16", "utf-32"

# Bytes that a codec refuses become a surrogate, which is not valid UTF-8. They are then refused
# where those of a UTF-8 file are, and where the number of their line is known.
_AS_SURROGATE = "ecbatch.surrogate"
codecs.register_error(_AS_SURROGATE, lambda error: ("\ud800", getattr(error, "end", 0)))


class Parsed(NamedTuple):
    table: pa.Table
    original: pa.Table | None
    blank_lines: int
    rest: bytes = b""  # the start of a row that goes on in the next block


# Takes lines, the number of the first, and whether the file ends with them.
Parse = Callable[[pa.Array, int, bool], Parsed]


_Part = bytes | memoryview | Extent


class _Block(NamedTuple):
    parts: tuple[_Part, ...]  # left for a worker to read and join
    share: float  # of the whole file, if that is known

    @property
    def size(self) -> int:
        return sum(map(len, self.parts))

    def then(self, other: "_Block") -> "_Block":
        return _Block(self.parts + other.parts, self.share + other.share)

    def joined(self) -> pa.Buffer:
        data = pa.allocate_buffer(self.size)
        left = np.frombuffer(data, np.uint8)
        for part in self.parts:
            if isinstance(part, Extent):
                part.read_into(left.data)
            else:
                left[: len(part)] = np.frombuffer(part, np.uint8)
            left = left[len(part) :]
        return data


class TextFile:
    """Its last line gets a line end if it has none."""

    def __init__(self, contents: Contents, layout: Layout, *, signs: bool) -> None:
        self._contents = contents
        # A pipe ends in the same way whether its writer finished or failed.
        self._needs_last_end = signs and contents.is_pipe and not contents.is_compressed
        detected = json.detect_encoding(contents.stream.peek(4))
        self.encoding = detected if detected in _MARKED_ENCODINGS else layout.encoding or detected
        self.passed_over = PassedOver()
        self._read_size = min(_SAMPLE_BYTES, source.TEXT_BYTES)
        self._blocks = self._read_blocks()

        self._start, lines = _Block((b"",), 0.0), 0
        wanted_lines = HEAD_LINES + (layout.header_line or 1) - 1
        for block in self._blocks:
            self._start = self._start.then(block)
            lines += len(lines_of(block.joined()))
            if lines >= wanted_lines or self._start.size > LONGEST_ROW:
                break
        # The first lines, with their ends.
        self.head: list[bytes] = self._lines(self._start, 1)[:wanted_lines].to_pylist()
        if lines < wanted_lines and not any(line.strip() for line in self.head):
            raise ValueError("the file is empty")

    def pieces(self, stages: Stages, parse: Parse, skipped_lines: int = 0) -> Iterator[Piece]:
        def parsed(block: _Block, first_line: int, is_last: bool) -> tuple[Parsed, int]:
            lines = self._lines(block, first_line)
            result = parse(lines, first_line, is_last)
            return result, len(lines) - len(result.rest.splitlines())

        def ahead(block: _Block) -> tuple[_Block, tuple[Parsed, int] | None, bool]:
            # A worker knows neither the number of a block's first line, nor whether a row starts
            # there. So a block that it refuses is parsed again in its turn.
            with suppress(ValueError):
                return block, parsed(block, 1, False), False
            return block, None, False

        start = bytes(self._start.joined())[sum(map(len, self.head[:skipped_lines])) :]
        blocks = itertools.chain([_Block((start,), self._start.share)] * bool(start), self._blocks)
        nothing = _Block((), 0.0)
        rows, line, rest, held = 0, skipped_lines + 1, b"", nothing
        for block, result, is_last in itertools.chain(
            stages.map(ahead, blocks), [(nothing, None, True)]
        ):
            held = held.then(block)
            # An unfinished row is parsed again only once it has doubled, which takes linear time.
            if not held.size or (held.size < 2 * len(rest) and not is_last):
                continue
            (table, original, blank_lines, after), count = (
                parsed(held, line, is_last) if rest or result is None else result
            )
            self.passed_over.blank_lines += blank_lines
            yield Piece(table, original, rows, held.share)
            rows, line, rest, held = rows + len(table), line + count, after, _Block((after,), 0.0)

    def _lines(self, block: _Block, first_line: int) -> pa.Array:
        lines = lines_of(block.joined())
        if not arrays.is_utf8(arrays.as_one_row(lines)):
            line = first_line + int(arrays.matching(lines, arrays.UTF8).argmin())
            raise ValueError(
                f"line {line} is not valid {self.encoding.removesuffix('-sig').upper()}: name the"
                " file's encoding with --file-encoding, such as gb18030 or cp1252"
            )
        return lines

    def _read_blocks(self) -> Iterator[_Block]:
        parts: list[_Part] = []
        done, held = 0.0, b""
        for data in self._read_utf8():
            if isinstance(data, Extent):
                parts, held = [*parts, held, data], b""
                continue
            self._read_size = _size_of_a_piece(data[-_SAMPLE_BYTES:])
            # A last CR waits for what follows, so that no block ends inside a CRLF.
            data, held = (held + data).removesuffix(b"\r"), b"\r" * data.endswith(b"\r")
            cut = data.rfind(b"\n") + 1 or data.rfind(b"\r") + 1
            if cut:
                before, done = done, self._contents.share_read()
                yield _Block((*parts, memoryview(data)[:cut]), done - before)
                parts.clear()
            parts.append(data[cut:])
            if sum(map(len, parts)) > LONGEST_ROW:
                raise ValueError(f"a line is longer than {LONGEST_ROW >> 20} MiB")
        if any(parts) and not held and self._needs_last_end:
            raise ValueError(
                "the pipe ends inside a line, which may have been cut off: end the last line, or"
                " name the file itself"
            )
        if any(parts) or held:
            yield _Block((*parts, held or b"\n"), 0.0)

    def _read_utf8(self) -> Iterator[bytes | Extent]:
        """The bytes after an extent have a line end."""
        stream = self._contents.stream
        if self.encoding in ("utf-8", "utf-8-sig"):
            stream.read(len("".encode(self.encoding)))  # the BOM, if there is one
            while (parts := self._read_or_skip(self._read_size))[-1]:
                yield from parts
            return
        # It is kept, because it would close the stream when collected.
        self._decoder = io.TextIOWrapper(stream, self.encoding, _AS_SURROGATE, newline="")
        while characters := self._decoder.read(self._read_size):
            yield characters.encode(errors="surrogatepass")

    def _read_or_skip(self, size: int) -> tuple[bytes] | tuple[Extent, bytes]:
        """One thread copies too slowly for a GPU, so it reads only enough to find a line end."""
        contents, stream, skipped = self._contents, self._contents.stream, size - _SAMPLE_BYTES
        if skipped > 0 and not (contents.is_pipe or contents.is_compressed):
            start = stream.tell()
            stream.seek(start + skipped)
            if b"\n" in (sample := stream.read(_SAMPLE_BYTES)):
                return Extent(stream.fileno(), start, skipped), sample
            stream.seek(start)
        return (stream.read(size),)


def _size_of_a_piece(sample: bytes) -> int:
    lines = max(sample.count(b"\n"), sample.count(b"\r"), 1)
    return min(source.PIECE_ROWS * len(sample) // lines, source.TEXT_BYTES)


def lines_of(data: pa.Buffer) -> pa.Array:
    """With their ends, which are LF, CRLF or CR."""
    values = np.frombuffer(data, np.uint8)
    found = _native.places_of(values, ord("\n"), ord("\r"))
    ends = found[(values[found] == ord("\n")) | (values.take(found + 1, mode="clip") != ord("\n"))]
    return arrays.rows_at(data, np.concatenate([[0], ends + 1]))
