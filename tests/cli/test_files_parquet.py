"""Parquet: the signed copy changes no column, and memory does not depend on how values repeat."""

import io
import json
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import pytest

from ecbatch import p256
from support.files import (
    KEY,
    MESSAGES,
    SIGN,
    in_a_folder_with_keys,  # noqa: F401
    in_pieces_of_any_size,
    pa,
    piece_size,  # noqa: F401
    pq,
    refusal,
    run,
)

# The import above skips these tests without pyarrow.
# isort: split
from ecbatch._cli.files import formats, parquet, parquet_sizes, source, thrift
from ecbatch._cli.files.contents import opened
from ecbatch._cli.files.header import Layout, Wanted
from ecbatch._cli.files.stages import Stages

VALUES = {
    "flag": (True, pa.bool_()),
    "small": (-3, pa.int8()),
    "unsigned": (2**64 - 1, pa.uint64()),
    "real": (-0.5, pa.float32()),
    "price": (Decimal("12.30"), pa.decimal128(9, 2)),
    "huge": (Decimal(10**50), pa.decimal256(60, 0)),
    "day": (date(9999, 12, 31), pa.date32()),
    "clock": (time(23, 59), pa.time64("ns")),
    "instant": (1, pa.timestamp("ns", "Asia/Shanghai")),
    "span": (5, pa.duration("ms")),
    "fixed": (b"ab", pa.binary(2)),
    "label": ("x", pa.dictionary(pa.int32(), pa.string())),
    "tags": ([1, None], pa.list_(pa.int32())),
    "pairs": ([("k", 1)], pa.map_(pa.string(), pa.int64())),
    "nested": ({"message": "m"}, pa.struct({"message": pa.string()})),
    "nothing": (None, pa.null()),
}


def signed_copy(*flags, **reading):
    """Signs a.parquet, and checks that the copy has all its bytes, types and values."""
    assert run("sign", "a.parquet", *SIGN, "b.parquet", *flags).code == 0
    data, metadata = Path("a.parquet").read_bytes(), pq.read_metadata("a.parquet")
    assert Path("b.parquet").read_bytes().startswith(data[: -8 - metadata.serialized_size])
    schema = pq.read_metadata("b.parquet").schema
    assert list(schema)[:-1] == list(metadata.schema)
    copy = pq.read_table("b.parquet", page_checksum_verification=True, **reading)
    assert copy.drop_columns("signature").equals(pq.read_table("a.parquet", **reading))
    assert p256.verify(p256.public_keys(KEY), copy["message"], copy["signature"]).all()
    return copy


@pytest.mark.parametrize(
    "options",
    [
        {"write_page_index": True, "compression": "zstd", "data_page_version": "2.0"},
        {"store_schema": False, "use_compliant_nested_type": False, "version": "2.6"},
    ],
)
@in_pieces_of_any_size
def test_every_type_is_kept(options):
    columns = {
        name: pa.array([value, None, value] * 3, type) for name, (value, type) in VALUES.items()
    }
    table = pa.table({**columns, "message": MESSAGES})
    with pq.ParquetWriter("a.parquet", table.schema, **options) as writer:
        for start, end in (0, 5), (5, 5), (5, 6), (6, 9):
            writer.write_table(table[start:end])
    assert signed_copy()["message"].to_pylist() == MESSAGES


@pytest.mark.parametrize(
    ("unit", "instants"),
    [
        ("us", [datetime(9999, 12, 31, 23, 59, 59, 999_999), datetime(1, 1, 1)]),
        ("ns", [1_700_000_000_123_456_789, None]),
    ],
)
def test_int96_timestamps_are_kept(unit, instants):
    column = pa.array(instants, pa.timestamp(unit))
    table = pa.table({"message": ["a", "b"], "valid_to": column})
    pq.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert signed_copy(coerce_int96_timestamp_unit=unit)["valid_to"].chunk(0).equals(column)


@pytest.mark.skipif(
    not hasattr(pq.ParquetWriter, "add_key_value_metadata"), reason="this pyarrow cannot write one"
)
def test_the_footer_is_kept_and_its_schemas_have_the_new_column():
    spark = b"org.apache.spark.sql.parquet.row.metadata"
    message = {"name": "message", "type": "string", "nullable": True, "metadata": {}}
    table = pa.table({"message": ["a"]}, metadata={"origin": "test"})
    with pq.ParquetWriter("a.parquet", table.schema) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(
            {"source": "ledger 7", spark: json.dumps({"fields": [message]})}
        )
    copy = signed_copy("--signature-encoding", "hex")
    footer = pq.read_metadata("b.parquet").metadata
    assert (copy.schema.metadata, footer[b"source"]) == ({b"origin": b"test"}, b"ledger 7")
    assert json.loads(footer[spark]) == {"fields": [message, message | {"name": "signature"}]}


def test_another_reader_takes_the_copy(monkeypatch):
    polars = pytest.importorskip("polars")
    monkeypatch.setattr(source, "PIECE_ROWS", 3)
    polars.DataFrame({"message": MESSAGES * 4}).write_parquet("a.parquet", row_group_size=10)
    copy = signed_copy()
    assert polars.read_parquet("b.parquet").to_dicts() == copy.to_pylist()


def test_thrift_writes_the_footer_that_it_read():
    pq.write_table(pa.table({f"c{i}": [-i, 2**40] for i in range(20)}), "a.parquet")
    footer = Path("a.parquet").read_bytes()[-8 - pq.read_metadata("a.parquet").serialized_size : -8]
    assert thrift.encoded(thrift.decoded(io.BytesIO(footer))) == footer


def pieces():
    """Those of a.parquet, as `verify` reads them."""
    wanted = Wanted({"message": None}, adds_signature=False)
    with opened(Path("a.parquet")) as contents, Stages() as stages:
        file = formats.source_of(formats.Format.PARQUET, contents, wanted, Layout())
        return list(file.pieces(stages))


def test_values_of_a_fixed_size_keep_their_places_in_a_slice():
    values = [b"ab", None, b"cd", None, b"ef", b"gh"]
    plain = parquet._plain(pa.array(values, pa.binary(2))[2:5])
    assert (plain.type, plain.to_pylist()) == (pa.large_binary(), values[2:5])


def test_long_row_groups_are_read_in_order(monkeypatch):
    monkeypatch.setattr("ecbatch._base.devices.usable_cores", lambda: 4)
    monkeypatch.setattr(source, "PIECE_ROWS", 5)
    monkeypatch.setattr(parquet, "_MOST_ROWS_AHEAD", 9)
    pq.write_table(pa.table({"message": ["a"] * 30}), "a.parquet", row_group_size=10)
    assert [piece.first for piece in pieces()] == [0, 5, 10, 15, 20, 25]


LONG = "x" * 10_000


@pytest.mark.parametrize(
    ("type", "options"),
    [
        (pa.string(), {}),
        (pa.large_binary(), {}),
        (pa.binary(len(LONG)), {}),
        (pa.dictionary(pa.int32(), pa.string()), {}),
        (pa.string(), {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
        (pa.string(), {"use_dictionary": False, "compression": "zstd", "data_page_version": "1.0"}),
        (pa.string(), {"use_dictionary": False, "data_page_version": "2.0"}),
    ],
    ids=str,
)
def test_repeated_values_make_no_large_piece(monkeypatch, type, options):
    monkeypatch.setattr(source, "PIECE_BYTES", 100_000)
    monkeypatch.setattr(parquet_sizes, "_MOST_BYTES", 100_000)
    messages = [None] * 3000 + [LONG] * 200
    table = pa.table({"message": pa.array(messages, type)})
    pq.write_table(table, "a.parquet", write_batch_size=2, data_page_size=15_000, **options)
    columns = [piece.table["message"] for piece in pieces()]
    assert sum(map(len, columns)) == len(messages)
    assert max(column.nbytes for column in columns) < 250_000


def test_a_damaged_page_header_is_refused(monkeypatch):
    monkeypatch.setattr(parquet_sizes, "_MOST_BYTES", 1)
    pq.write_table(pa.table({"message": ["a"]}), "a.parquet")
    Path("a.parquet").write_bytes(b"PAR1\0" + Path("a.parquet").read_bytes()[5:])
    assert "the page at byte 4 is damaged" in refusal("sign", "a.parquet", *SIGN, "b.parquet")
