"""What the tests of `ecbatch verify` and `ecbatch sign` share."""

import csv
import functools
import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest

import ecbatch
from ecbatch import p256
from ecbatch._base import devices
from ecbatch._cli.command import main

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
pytest.importorskip("asn1crypto")

KEY = bytes(range(1, 33))
NAMES = ["public_key", "message", "signature"]
MESSAGES = ["plain", " padded ", "", "007", "1e5", "NULL", 'a "b", c;\td', "x\ny\r\n", "梁é\0"]
FORGED = 4  # the row whose signature is another's
MISMATCH = "the signature does not match"
SIGN = ["--key", "key.pem", "--out"]


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def in_a_folder_with_keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_keys(p256)


@pytest.fixture(params=[7, 300, 1 << 22])
def piece_size(request, monkeypatch):
    """Puts the boundaries of pieces everywhere, and gathers batches as for a GPU."""
    monkeypatch.setattr("ecbatch._cli.files.source.PIECE_BYTES", request.param)
    monkeypatch.setattr("ecbatch._cli.files.source.TEXT_BYTES", request.param)
    monkeypatch.setattr("ecbatch._cli.files.text.HEAD_LINES", 3)
    monkeypatch.setattr("ecbatch._cli.files.text._SAMPLE_BYTES", request.param * 2 // 3)
    monkeypatch.setattr("ecbatch._cli.files.runs._RUN_ROWS", 4)
    monkeypatch.setattr("ecbatch._cli.files.pipeline._GPU_ROWS", 5)
    monkeypatch.setattr("ecbatch._cli.files.pipeline.Input.expects_gpu", True)
    monkeypatch.setattr(devices, "usable_cores", lambda: 3)


in_pieces_of_any_size = pytest.mark.usefixtures("piece_size")


def run(*arguments, curve="p256", device="cpu"):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = main([*map(str, arguments), "--curve", curve, "--device", device])
    return Result(code, out.getvalue(), err.getvalue())


def causes(name, contents, *flags, passed_over="", **options):
    """Verifies contents, and gives each row's cause, having checked all else that is reported."""
    save(name, contents)
    result = run("verify", name, "--out", "verdicts.csv", *flags, **options)
    assert result.code != 2, result.err
    with open("verdicts.csv", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    found = [cause for _, _, cause in rows]
    assert [header, *rows] == [
        ["row", "verdict", "cause"],
        *([str(i), "invalid" if c else "valid", c] for i, c in enumerate(found, 1)),
    ]
    bad = [f"The first invalid row is {i}: {c}\n" for i, c in enumerate(found, 1) if c]
    counts = f"{len(found) - len(bad)} valid, {len(bad)} invalid\n"
    note = f"Passed over {passed_over}\n" if passed_over else ""
    assert result == (int(bool(bad)), counts, note + "".join(bad[:1]))
    assert run("verify", name, *flags, **options) == result
    return found


def refusal(*arguments, **options):
    """The message of a command that cannot do its job, and that changes no file."""
    before = folder()
    result = run(*arguments, **options)
    assert (result.code, result.out, folder()) == (2, "", before)
    assert result.err.startswith("ecbatch: ")
    return result.err


def compressed(contents, codec):
    sink = pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, codec) as stream:
        stream.write(contents.encode() if isinstance(contents, str) else contents)
    return sink.getvalue().to_pybytes()


def folder():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@functools.cache
def key_files(curve):
    return curve.dump_private_key(KEY), curve.dump_public_key(curve.public_keys(KEY))


def write_keys(curve):
    for name, contents in zip(["key.pem", "public.pem"], key_files(curve), strict=True):
        save(name, contents)


def save(name, contents):
    if isinstance(contents, pa.Table):
        pq.write_table(contents, name, row_group_size=2)
    else:
        Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)


def signed_rows(messages=MESSAGES, curve=p256, **options):
    keys = list(range(1, len(messages) + 1))
    points, signatures = curve.public_keys(keys), curve.sign(keys, messages, **options)
    columns = ecbatch.to_hex(points), messages, ecbatch.to_hex(signatures)
    return [list(row) for row in zip(*columns, strict=True)]


ROWS = signed_rows(deterministic=True)
ROWS[FORGED][2] = ROWS[0][2]
EXPECTED = [MISMATCH * (row == FORGED) for row in range(len(ROWS))]
GOOD = ",".join(ROWS[0]) + "\n"
HEADER = ",".join(NAMES) + "\n"


def as_csv(rows=ROWS, names=NAMES, separator=",", end="\n", quote_all=False):
    def cell(value):
        is_plain = not quote_all and not re.search(r'[,;\t|"\r\n]', value)
        return value if is_plain else '"' + value.replace('"', '""') + '"'

    return "".join(separator.join(map(cell, row)) + end for row in [names, *rows])


def as_jsonl(rows=ROWS, names=NAMES, end="\n", **options):
    return "".join(json.dumps(dict(zip(names, row, strict=True)), **options) + end for row in rows)


def as_table(rows=ROWS, names=NAMES):
    return pa.table([list(column) for column in zip(*rows, strict=True)], names)
