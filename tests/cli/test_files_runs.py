"""`verify --out`: causes are sought for many batches at once, and written in the file's order."""

import pytest

from ecbatch import p256
from support.files import (
    MISMATCH,
    ROWS,
    as_table,
    in_a_folder_with_keys,  # noqa: F401
    pa,
    pq,
    run,
)

# The import above skips these tests without pyarrow.
# isort: split
from ecbatch._cli.files import runs, source

KEY, MESSAGE, SIGNATURE = ROWS[0]
MISSING = "the signature is missing"
BY_CAUSE = {None: ROWS[0], MISMATCH: [KEY, "other", SIGNATURE], MISSING: [KEY, MESSAGE, None]}
# Some runs have no cause, some have no valid row, and the causes first appear in either order.
CAUSES = [None] * 15 + [MISMATCH, None, MISSING] * 5 + [MISSING, MISMATCH] * 10 + [None] * 3
VERDICTS = [
    {"row": row, "verdict": "invalid" if cause else "valid", "cause": cause}
    for row, cause in enumerate(CAUSES, 1)
]


@pytest.fixture(autouse=True)
def in_groups_that_are_read_side_by_side(in_a_folder_with_keys, monkeypatch):  # noqa: F811
    monkeypatch.setattr("ecbatch._base.devices.usable_cores", lambda: 3)
    monkeypatch.setattr(source, "PIECE_ROWS", 3)
    monkeypatch.setattr(runs, "_RUN_ROWS", 7)
    pq.write_table(as_table([BY_CAUSE[cause] for cause in CAUSES]), "a.parquet", row_group_size=10)


def test_row_groups_that_are_encoded_apart_make_one_file():
    assert run("verify", "a.parquet", "--out", "v.parquet").code == 1
    file = pq.ParquetFile("v.parquet", page_checksum_verification=True)
    assert file.num_row_groups > 5
    assert file.metadata.num_rows == len(CAUSES)
    assert file.schema_arrow.types == [pa.int64(), pa.string(), pa.string()]
    assert file.read().to_pylist() == VERDICTS


def test_another_reader_takes_the_verdicts():
    polars = pytest.importorskip("polars")
    assert run("verify", "a.parquet", "--out", "v.parquet").code == 1
    assert polars.read_parquet("v.parquet").to_dicts() == VERDICTS


@pytest.mark.parametrize(
    ("limit", "value"), [("", 0), ("_POOL_ROWS", 4), ("_POOL_BYTES", 1500), ("_POOL_SPAN", 4)]
)
def test_batches_share_a_search_up_to_a_limit(monkeypatch, limit, value):
    if limit:
        monkeypatch.setattr(runs, limit, value)
    sizes, diagnose = [], type(p256)._diagnose

    def counting(curve, keys, *operands, **options):
        sizes.append(len(keys))
        return diagnose(curve, keys, *operands, **options)

    monkeypatch.setattr(type(p256), "_diagnose", counting)
    assert run("verify", "a.parquet", "--out", "v.parquet").code == 1
    assert pq.read_table("v.parquet").to_pylist() == VERDICTS
    assert sum(sizes) == CAUSES.count(MISMATCH)
    assert max(sizes) <= 6 if limit else len(sizes) == 1
