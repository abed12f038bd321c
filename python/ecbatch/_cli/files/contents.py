"""The bytes of an input file, decompressed."""

import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

# pyarrow's name for each compression, its suffix and its first bytes.
_COMPRESSIONS = [
    ("gzip", ".gz", rb"\x1f\x8b"),
    ("bz2", ".bz2", rb"BZh[1-9]1AY&SY"),
    ("zstd", ".zst", rb"\x28\xb5\x2f\xfd"),
]


@dataclass(frozen=True)
class Extent:
    """Bytes of an ordinary file, which any thread can read."""

    descriptor: int
    start: int
    size: int

    def __len__(self) -> int:
        return self.size

    def read_into(self, buffer: memoryview) -> None:
        done = 0
        while done < self.size:
            count = os.preadv(self.descriptor, [buffer[done : self.size]], self.start + done)
            if not count:
                raise OSError("the file was cut short while it was read")
            done += count


@dataclass(frozen=True)
class Contents:
    stream: "io.BufferedReader[Any]"
    name: Path  # without the suffix of a compression
    is_compressed: bool
    stored: "io.BufferedReader[Any]"  # the file itself
    status: os.stat_result

    @property
    def is_pipe(self) -> bool:
        return not stat.S_ISREG(self.status.st_mode)

    def share_read(self) -> float:
        """Of the whole file, or 0 if its size is not known."""
        size = 0 if self.is_pipe else self.status.st_size
        return self.stored.tell() / size if size else 0.0


class _Interruptible(io.FileIO):
    def readinto(self, buffer: Any) -> int | None:
        """Signal handlers run only in Python code. A loop in C would wait on an idle pipe first."""
        return super().readinto(buffer)


@contextmanager
def opened(path: Path) -> Iterator[Contents]:
    with io.BufferedReader(_Interruptible(os.fspath(path))) as file:
        status = os.fstat(file.fileno())
        for codec, suffix, magic in _COMPRESSIONS:
            is_named = path.suffix.lower() == suffix
            if is_named or re.match(magic, file.peek()):
                with io.BufferedReader(pa.CompressedInputStream(file, codec)) as stream:
                    name = path.with_suffix("") if is_named else path
                    yield Contents(stream, name, True, file, status)
                return
        yield Contents(file, path, False, file, status)
