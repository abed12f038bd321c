"""Damaged Arrow streams: each is refused, or is a table that takes no more room than its bytes."""

import functools

import pyarrow as pa

from ecbatch._service.arrow import read_table
from ecbatch._service.replies import Refusal

from ..choices import Choices


@functools.cache
def _streams() -> list[bytes]:
    plain = pa.table({"a": [b"one", None], "b": ["", "two"], "c": [1, 2]}, metadata={"k": "v"})
    zeros = pa.table({"a": [bytes(100_000)]})
    tables = [
        *((each, None) for each in (plain, plain, pa.concat_tables([plain] * 2), plain[:0])),
        (pa.table({"a": pa.array([b"ab"], pa.binary(2)), "b": pa.nulls(1)}), None),
        (pa.table({"a": pa.array(["a"]).dictionary_encode()}), None),
        (zeros, pa.ipc.IpcWriteOptions(compression="zstd")),
    ]
    streams = []
    for table, options in tables:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write_table(table)
        streams.append(sink.getvalue().to_pybytes())
    return streams


def check(data: bytes) -> bool:
    choices = Choices(data)
    stream = choices.one_of(_streams())
    while choices.below(2):
        at = (256 * choices.below(256) + choices.below(256)) % len(stream)
        stream = stream[:at] + choices.raw(choices.one_of([1, 1, 1, 0, 9])) + stream[at + 1 :]
    before = pa.total_allocated_bytes()
    try:
        table = read_table(stream)
    except Refusal as refusal:
        assert refusal.status in (400, 413)
        return False
    assert pa.total_allocated_bytes() - before <= 8 * len(stream)
    assert table.equals(pa.ipc.open_stream(stream).read_all())
    return True
