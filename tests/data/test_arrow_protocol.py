"""Arrow's C interfaces from a producer of our own, which counts releases and can misbehave."""

import ctypes
import errno
import gc
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_int, c_int64, c_void_p

import pytest

import ecbatch
from ecbatch._data.columns import Kind
from ecbatch._data.operands import read
from ecbatch._native import Reading

ROW = Kind("row", Reading.HEX)
Release = CFUNCTYPE(None, c_void_p)
Answer = CFUNCTYPE(c_int, c_void_p, c_void_p)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


def fields(names, type_):
    return [(name, type_) for name in names.split()]


class Schema(Structure):
    _fields_ = (
        *fields("format name metadata", c_char_p),
        *fields("flags child_count", c_int64),
        *fields("children dictionary", c_void_p),
        ("release", Release),
        ("context", c_void_p),
    )


class Array(Structure):
    _fields_ = (
        *fields("length null_count offset buffer_count child_count", c_int64),
        ("buffers", POINTER(c_char_p)),
        *fields("children dictionary", c_void_p),
        ("release", Release),
        ("context", c_void_p),
    )


class Stream(Structure):
    _fields_ = (
        *fields("schema next", Answer),
        ("last_error", c_void_p),
        ("release", Release),
        ("context", c_void_p),
    )


class Producer:
    """A stream of chunks of the rows b"ab" and b"cd". `changes` apply to the last chunk."""

    def __init__(self, chunks, format=b"w:2", error=0, **changes):
        self._left, self._format, self._error, self._changes = chunks, format, error, changes
        self._kept = []
        self.releases = []  # how often each structure that was given out has been released

    def __arrow_c_stream__(self, requested_schema=None):
        stream = self._make(Stream, schema=Answer(self._schema), next=Answer(self._next))
        return new_capsule(ctypes.addressof(stream), b"arrow_array_stream", None)

    def _make(self, type_, **values):
        number = len(self.releases)
        self.releases.append(0)

        def release(address):
            self.releases[number] += 1
            type_.from_address(address).release = Release()

        self._kept.append(type_(release=Release(release), **values))
        return self._kept[-1]

    def _schema(self, _, out):
        return self._give(out, self._make(Schema, format=self._format))

    def _next(self, _, out):
        if self._left == 0:
            return self._error or self._give(out, Array())
        self._left -= 1
        values = {"length": 2, "buffer_count": 2, "buffers": (c_char_p * 2)(None, b"abcd")}
        return self._give(out, self._make(Array, **values | ({} if self._left else self._changes)))

    @staticmethod
    def _give(out, structure):
        ctypes.memmove(out, ctypes.addressof(structure), ctypes.sizeof(structure))
        return 0


def test_a_borrowed_chunk_is_released_once_when_its_last_view_goes():
    producer = Producer(1)
    second_row = read(producer, ROW).data[1]
    gc.collect()
    assert producer.releases == [1, 1, 0]
    assert second_row.tobytes() == b"cd"
    assert not second_row.flags.writeable
    del second_row
    assert producer.releases == [1, 1, 1]


@pytest.mark.parametrize("chunks", [0, 2, 40])
def test_gathered_chunks_are_released_once_and_at_once(chunks):
    producer = Producer(chunks)
    column = read(producer, ROW)
    assert producer.releases == [1] * (2 + chunks)
    assert column.data.tobytes() == b"abcd" * chunks


def test_an_empty_chunk_needs_no_buffers():
    producer = Producer(2, length=0, buffer_count=0, buffers=None)
    assert ecbatch.to_hex(producer) == ["6162", "6364"]
    assert producer.releases == [1] * 4


def test_nulls_that_have_not_been_counted():
    assert ecbatch.to_hex(Producer(1, null_count=-1)) == ["6162", "6364"]
    producer = Producer(1, null_count=-1, buffers=(c_char_p * 2)(b"\2", b"abcd"))
    assert ecbatch.to_array(producer, 2, errors="mask")[1].tolist() == [False, True]


def test_a_stream_that_fails_gives_no_rows():
    producer = Producer(2, error=errno.EIO)
    with pytest.raises(RuntimeError, match="the Arrow stream failed: "):
        read(producer, ROW)
    assert producer.releases == [1] * 4


@pytest.mark.parametrize("format", [b"g", b"w:", b"w:-1", b"w:2x", b"w:2147483648", b"+w:2", b""])
def test_a_type_that_is_refused_is_not_read(format):
    producer = Producer(1, format)
    with pytest.raises(TypeError, match="row: expected a column of bytes or strings"):
        read(producer, ROW)
    assert producer.releases == [1, 1]


@pytest.mark.parametrize("chunks", [1, 3])
@pytest.mark.parametrize(
    "changes",
    [
        {"length": -1},
        {"length": 2**62},
        {"offset": -1},
        {"null_count": 1},
        {"buffer_count": 1},
        {"buffers": (c_char_p * 2)()},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_a_malformed_array(chunks, changes):
    producer = Producer(chunks, **changes)
    with pytest.raises(ValueError, match="the Arrow array is malformed"):
        read(producer, ROW)
    assert producer.releases == [1] * (2 + chunks)
