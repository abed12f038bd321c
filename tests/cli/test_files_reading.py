"""Reading files as people save them, damaged rows included."""

import os
import random
import time
from pathlib import Path

import pytest

from ecbatch import p256
from support.files import (
    EXPECTED,
    FORGED,
    GOOD,
    HEADER,
    MISMATCH,
    NAMES,
    ROWS,
    as_csv,
    as_jsonl,
    as_table,
    causes,
    compressed,
    in_a_folder_with_keys,  # noqa: F401
    in_pieces_of_any_size,
    pa,
    piece_size,  # noqa: F401
    pq,
    refusal,
    run,
    save,
    signed_rows,
)

# The import above skips these tests without pyarrow.
# isort: split
from ecbatch._cli.files import formats, pipeline, source, text
from ecbatch._cli.files.contents import opened
from ecbatch._cli.files.header import Layout, Wanted
from ecbatch._cli.files.stages import Stages


def with_hex(change):
    return [[change(key), message, change(signature)] for key, message, signature in ROWS]


SAVED = {
    "clean.csv": as_csv(),
    "bom.csv": as_csv().encode("utf-8-sig"),
    "crlf.csv": as_csv(end="\r\n"),
    "cr.csv": as_csv(end="\r"),
    "utf-16.txt": as_csv(separator="\t", end="\r\n").encode("utf-16"),
    "utf-16-be.csv": ("\ufeff" + as_csv()).encode("utf-16-be"),
    "semicolons.csv": as_csv(separator=";"),
    "bars.csv": as_csv(separator="|"),
    "tabs.TSV": as_csv(separator="\t"),
    "quoted.csv": as_csv(quote_all=True),
    "spaced.csv": as_csv(separator=", "),
    "spaced-and-quoted.csv": as_csv(separator="; ", quote_all=True),
    "spaced-but-for-quotes.csv": as_csv(separator=", ").replace(', "', ',"'),
    "no-last-end.csv": as_csv()[:-1],
    "blank-lines.csv": "\n" + as_csv(end="\n\n  \n,,\n"),
    "title.csv": 'sep=;\n"Signature" audit, 2024\n' + as_csv(separator=";"),
    "names.csv": as_csv(names=["Public Key", " MESSAGE ", " Signature\u00a0"]),
    "reversed.csv": as_csv([row[::-1] for row in ROWS], NAMES[::-1]),
    "more-columns.csv": as_csv([["é", *row, ""] for row in ROWS], ["a\nb", *NAMES, ""]),
    "0x.csv": as_csv(with_hex(lambda digits: "0x" + digits.upper())),
    "padded.csv": as_csv(with_hex(lambda digits: f"  {digits}\t\u00a0")),
    "clean.jsonl": as_jsonl(),
    "windows.ndjson": as_jsonl(end=" \r\n\r\n", ensure_ascii=False).encode("utf-8-sig"),
    "utf-16.jsonl": as_jsonl(ensure_ascii=False).encode("utf-16"),
    "names.jsonl": as_jsonl(names=["publicKey", "Message", "signature "]),
    "nested.jsonl": as_jsonl([[{"message": [1]}, *row] for row in ROWS], ["more", *NAMES]),
    "clean.parquet": as_table(),
    "padded.parquet": as_table(with_hex(lambda digits: f" 0X{digits} "), ["PublicKey", *NAMES[1:]]),
    "csv-without-suffix": as_csv(),
    "jsonl-without-suffix": as_jsonl(),
    "parquet-without-suffix": as_table(),
    "padded-title.csv": "Audit,,\r\n,,\r\n" + as_csv(end="\r\n"),
    "narrow-title.csv": "Made on May 1, 2024\n" + as_csv(),
    "a.csv.gz": compressed(HEADER, "gzip") + compressed(as_csv()[len(HEADER) :], "gzip"),
    "a.tsv.bz2": compressed(as_csv(separator="\t").encode("utf-16"), "bz2"),
    "a.jsonl.ZST": compressed(as_jsonl(), "zstd"),
    "gzip-without-suffix": compressed(as_jsonl(), "gzip"),
}
PASSED_OVER = {
    "blank-lines.csv": "31 blank lines",
    "title.csv": "2 title lines",
    "padded-title.csv": "1 title line and 1 blank line",
    "narrow-title.csv": "1 title line",
    "windows.ndjson": "9 blank lines",
}


@pytest.mark.parametrize("name", SAVED)
@in_pieces_of_any_size
def test_a_file_as_people_save_it_gives_the_clean_result(name):
    assert causes(name, SAVED[name], passed_over=PASSED_OVER.get(name, "")) == EXPECTED


def test_hex_of_digits_alone_stays_hex():
    digits = ["0012", "1e10", "00"]
    rows = signed_rows([bytes.fromhex(each) for each in digits])
    rows = [[key, each, signature] for each, (key, _, signature) in zip(digits, rows, strict=True)]
    assert causes("a.csv", as_csv(rows), "--message-encoding", "hex") == [""] * 3


@in_pieces_of_any_size
def test_a_message_keeps_what_looks_like_a_bom():
    rows = [row[1:] + row[:1] for row in signed_rows(["\ufeffa"] * 4)]
    assert causes("a.csv", as_csv(rows, NAMES[1:] + NAMES[:1])) == [""] * 4


def test_a_space_in_the_header_alone_trims_no_message():
    contents = "public_key, message, signature\n" + as_csv(signed_rows([" a", " b"]))[len(HEADER) :]
    assert causes("a.csv", contents) == ["", ""]


@pytest.mark.parametrize(("suffix", "codec"), [("gz", "gzip"), ("bz2", "bz2"), ("zst", "zstd")])
@pytest.mark.parametrize("kept", [1, 200, -1])
def test_a_compressed_file_that_is_cut_off_gives_no_counts(suffix, codec, kept):
    save(f"a.csv.{suffix}", compressed(as_csv(), codec)[:kept])
    assert f"a.csv.{suffix}: Truncated" in refusal("verify", f"a.csv.{suffix}")


@pytest.mark.parametrize(
    ("encoding", "message"), [("gb18030", "100元"), ("cp1252", "5 €"), ("shift_jis", "表ソ")]
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@in_pieces_of_any_size
def test_another_encoding_is_refused_until_it_is_named(encoding, message, end):
    rows = [
        [*row, "张三" * (encoding == "gb18030" and i == 4)]
        for i, row in enumerate(signed_rows(["a", "b\nc", "", "d", message]))
    ]
    contents = as_csv(rows, [*NAMES, "name"], end=end).encode(encoding)
    save("a.csv", contents)
    assert "line 7 is not valid UTF-8: name the file's encoding with --file-encoding" in refusal(
        "verify", "a.csv"
    )
    assert causes("a.csv", contents, "--file-encoding", encoding) == [""] * 5


@pytest.mark.parametrize(
    ("name", "contents", "flags", "message"),
    [
        ("a.jsonl", as_jsonl().encode() + b'{"a": "\xff"}', [], "line 10 is not valid UTF-8"),
        ("a.csv", b"\xe9\n" + as_csv().encode(), [], "line 1 is not valid UTF-8"),
        (
            "a.csv",
            (HEADER + GOOD * 5 + "\ud800\n").encode("utf-16", "surrogatepass"),
            [],
            "line 7 is not valid UTF-16",
        ),
        (
            "a.csv",
            (HEADER + GOOD * 5).encode() + b"\x81",
            ["--file-encoding", "GBK"],
            "line 7 is not valid GBK",
        ),
    ],
    ids=["jsonl", "title", "utf-16", "gbk"],
)
@in_pieces_of_any_size
def test_every_line_must_be_valid_in_its_encoding(name, contents, flags, message):
    save(name, contents)
    assert message in refusal("verify", name, *flags)


POINT, _, SIGNATURE = (cell.encode() for cell in ROWS[0])
QUOTE = "has a stray quote (pass --quoting none if quotes are part of the text)"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (POINT + b",plain", "the row has fewer cells than the header's 3"),
        (b"```", "the row has fewer cells than the header's 3"),
        (GOOD.encode()[:-1] + b",", "the row has more cells than the header's 3"),
        (POINT + b',"pl"ain,' + SIGNATURE, f"the row {QUOTE}"),
        (POINT + b",plain,x" + SIGNATURE, "the signature is not hex"),
        (POINT[1:] + b",plain," + SIGNATURE, "the public key is not hex"),
        (POINT + b",plain,", "the signature has the wrong length"),
        (b"11" * 64 + b",plain," + SIGNATURE, "the public key is not a point of the curve"),
        (HEADER.encode()[:-1], "the public key is not hex"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("quote_all", [False, True])
@in_pieces_of_any_size
def test_a_damaged_row_is_invalid_in_its_place(line, cause, quote_all):
    rows = as_csv(quote_all=quote_all).encode().partition(b"\n")[2]
    found = causes("a.csv", HEADER.encode() + line + b"\n" + rows + line + b"\n" + rows + line)
    assert found[0].startswith(cause)
    assert found == [found[0], *EXPECTED] * 2 + found[:1]


OBJECT = as_jsonl(ROWS[:1]).encode()[:-1]
NOT_AN_OBJECT = "the line is not one JSON object"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (OBJECT[:-9], NOT_AN_OBJECT),
        (OBJECT + b",", NOT_AN_OBJECT),
        (OBJECT + OBJECT, NOT_AN_OBJECT),
        (OBJECT + b" null {}", NOT_AN_OBJECT),
        (b"null", NOT_AN_OBJECT),
        (b"{message}", NOT_AN_OBJECT),
        (b"{}", "the public key is missing"),
        (OBJECT.replace(b'"plain"', b"null"), "the message is missing"),
        (OBJECT.replace(b'"plain"', b"12"), "the message is not a JSON string"),
        (OBJECT.replace(b'"plain"', b'{"a": 1}'), "the message is not a JSON string"),
        (OBJECT.replace(b'"plain"', b'"x", "message": "plain"'), "the message is there twice"),
        (OBJECT.replace(b"plain", rb"\udcc3\udca9"), "the message is not UTF-8"),
        (OBJECT.replace(b"{", b'{"a": NaN, "c": 1' + b"0" * 5000 + b", "), ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_json_line_is_invalid_in_its_place(line, cause):
    rows = as_jsonl(ROWS * 8).encode()
    found = causes("a.jsonl", line + b"\n" + rows + line + b"\n" + rows + line)
    assert found == [cause, *EXPECTED * 8] * 2 + [cause]


@pytest.mark.parametrize(
    "typed",
    [
        lambda column: column,
        lambda column: column.cast(pa.large_binary()),
        lambda column: column.cast(pa.binary(64)),
        pytest.param(
            lambda column: column.cast(pa.binary_view()),
            marks=pytest.mark.skipif(
                int(pa.__version__.partition(".")[0]) < 21, reason="pyarrow 21 writes views"
            ),
        ),
        lambda column: column.dictionary_encode(),
    ],
)
def test_parquet_has_bytes_and_nulls(typed):
    rows = [[bytes.fromhex(k), m.encode(), bytes.fromhex(s)] for k, m, s in ROWS]
    rows[1][0] = rows[2][1] = None
    rows.append([rows[0][0], b"\xff", p256.sign(1, b"\xff").tobytes()])
    keys, messages, signatures = (pa.array(column) for column in zip(*rows, strict=True))
    table = pa.table([typed(keys), messages, typed(signatures)], NAMES)
    missing = ["", "the public key is missing", "the message is missing"]
    assert causes("a.parquet", table) == [*missing, *EXPECTED[3:], ""]


@in_pieces_of_any_size
def test_row_groups_of_any_size_keep_their_order():
    generator = random.Random(1)
    rows = generator.choices(range(len(ROWS)), k=150)
    table = as_table([ROWS[row] for row in rows])
    with pq.ParquetWriter("a.parquet", table.schema) as writer:
        for start, end in [(0, 60), (60, 61), (61, 61), (61, 100), (100, 103), (103, 150)]:
            writer.write_table(table[start:end])
    result = run("verify", "a.parquet", "--out", "v.parquet")
    assert result.err == f"The first invalid row is {rows.index(FORGED) + 1}: {MISMATCH}\n"
    assert pq.read_table("v.parquet").to_pydict() == {
        "row": list(range(1, 151)),
        "verdict": ["invalid" if row == FORGED else "valid" for row in rows],
        "cause": [EXPECTED[row] or None for row in rows],
    }


def test_a_row_without_the_spaces_of_the_others_is_damaged(monkeypatch):
    monkeypatch.setattr(text, "HEAD_LINES", 3)
    found = causes("a.csv", as_csv(ROWS[:2], separator=", ") + GOOD)
    assert found == ["", "", f"the row lacks a space after a separator, or {QUOTE}"]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet"])
def test_reading_runs_a_bounded_way_ahead(monkeypatch, name):
    monkeypatch.setattr("ecbatch._base.devices.usable_cores", lambda: 256)
    monkeypatch.setattr(source, "PIECE_BYTES", 1000)
    monkeypatch.setattr(source, "TEXT_BYTES", 1000)
    monkeypatch.setattr(text, "HEAD_LINES", 3)
    as_format = {"a.csv": as_csv, "a.jsonl": as_jsonl, "a.parquet": as_table}[name]
    save(name, as_format(ROWS[:1] * 1000))
    read, read_before, grouped, verify = [], [], pipeline._grouped, type(p256).verify

    def counting(pieces, _, needs_rows):
        return grouped((read.append(len(piece.table)) or piece for piece in pieces), 1, needs_rows)

    def slow_at_first(*arguments, **options):
        time.sleep(0 if read_before else 0.2)
        read_before.append(sum(read))
        return verify(*arguments, **options)

    monkeypatch.setattr(pipeline, "_grouped", counting)
    monkeypatch.setattr(type(p256), "verify", slow_at_first)
    assert run("verify", name).out == "1000 valid, 0 invalid\n"
    assert read_before[0] < 200


def test_blocks_that_workers_read_are_the_file(monkeypatch):
    monkeypatch.setattr(source, "TEXT_BYTES", 9)
    monkeypatch.setattr(text, "_SAMPLE_BYTES", 4)
    monkeypatch.setattr(text, "HEAD_LINES", 1)
    data = bytes(random.Random(0).choices(b"aa\r\n", k=3000)) + b"\n"
    save("a.csv", b"\xef\xbb\xbf" + data)

    def parse(lines, *_):
        return text.Parsed(pa.table({"line": lines}), None, 0)

    with opened(Path("a.csv")) as contents, Stages() as stages:
        pieces = text.TextFile(contents, Layout(), signs=False).pieces(stages, parse)
        lines = [line for piece in pieces for line in piece.table["line"].to_pylist()]
    assert lines == data.splitlines(keepends=True)


def test_a_file_that_shrinks_under_a_worker_gives_no_counts(monkeypatch):
    save("a.csv", HEADER + GOOD * 1000)
    monkeypatch.setattr(source, "TEXT_BYTES", 100_000)
    read = os.preadv
    monkeypatch.setattr(os, "preadv", lambda *given: os.truncate("a.csv", 70_000) or read(*given))
    message = "ecbatch: a.csv: the file was cut short while it was read\n"
    assert run("verify", "a.csv") == (2, "", message)


def test_short_lines_make_small_pieces(monkeypatch):
    monkeypatch.setattr(source, "PIECE_ROWS", 40_000)
    save("a.csv", "message\n" + "a\n" * 199_996)
    wanted = Wanted({"message": None, "signature": None}, adds_signature=True)
    with opened(Path("a.csv")) as contents, Stages() as stages:
        file = formats.source_of(formats.Format.CSV, contents, wanted, Layout())
        rows = [len(piece.table) for piece in file.pieces(stages)]
    assert sum(rows) == 199_996
    assert 30_000 < max(rows) <= 40_010
