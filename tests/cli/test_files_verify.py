"""`ecbatch verify`: its flags, its verdicts and its refusals."""

import base64
import hashlib
import json
from pathlib import Path

import pytest

from ecbatch import p256, sm2
from support.files import (
    EXPECTED,
    GOOD,
    HEADER,
    KEY,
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
    piece_size,  # noqa: F401
    pq,
    refusal,
    run,
    save,
    signed_rows,
)

# The import above skips these tests without pyarrow.
# isort: split
from ecbatch._cli.files import cells, text


def test_each_device_signs_and_verifies(device):
    assert causes("a.csv", as_csv(ROWS[:2]), device=device) == ["", ""]
    save("b.csv", "message\na\nb\n")
    assert run("sign", "b.csv", "--key", "key.pem", "--out", "c.csv", device=device).code == 0
    assert causes("c.csv", Path("c.csv").read_bytes(), "--public-key", "public.pem") == ["", ""]


@in_pieces_of_any_size
def test_the_gpu_gives_the_verdicts_of_many_batches(gpu):
    assert causes("a.parquet", as_table(ROWS * 5), device=gpu) == EXPECTED * 5


def test_verdicts_have_the_format_of_their_suffix():
    save("a.csv", HEADER + GOOD + "x,y,z\n")
    cause = "the public key is not hex, or has an odd number of digits"
    for name in "v.tsv", "v.jsonl":
        assert run("verify", "a.csv", "--out", name).code == 1
    assert Path("v.tsv").read_text() == f"row\tverdict\tcause\n1\tvalid\t\n2\tinvalid\t{cause}\n"
    assert list(map(json.loads, Path("v.jsonl").read_text().splitlines())) == [
        {"row": 1, "verdict": "valid", "cause": None},
        {"row": 2, "verdict": "invalid", "cause": cause},
    ]


def test_flags_name_the_columns():
    contents = as_csv([["x", *row] for row in ROWS], ["Body", "from", "body", "sig"])
    flags = ["--public-key-column", "FROM", "--message-column", "body", "--signature-column", "sig"]
    assert causes("a.csv", contents, *flags) == EXPECTED


def test_one_public_key_overrides_the_column():
    signature = p256.sign(KEY, "plain").tobytes().hex()
    contents = f"{HEADER}nonsense,plain,{signature}\n{GOOD}"
    assert causes("a.csv", contents, "--public-key", "public.pem") == ["", MISMATCH]


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        (
            "a.csv",
            '\ufeffLedger,,\r\nid, message, note, signature\r\n1, "two\nlines", é, '
            "fBArQbfa45gRA0CWu"
            "JWWG4VTTtz8EynwhwBm1QzY1bvrxsbz35+VtPBX53W0Oqtk95s2KiMQW/F7ANUUbHf1aw==\r\n",
        ),
        (
            "a.jsonl",
            '{"message": "\\u00e9", "signature": "6WpzCQC4lDi0ltJ/MGSbD+XGOWixeoiD2o76NwratTn+aubRw'
            'yBckyuRGioa0+L7NoHks73nYxF38ratf1C0CQ=="}\n',
        ),
    ],
    ids=["csv", "jsonl"],
)
def test_what_the_first_release_signed_verifies(name, contents):
    save(name, contents)
    result = run("verify", name, "--public-key", "public.pem", "--signature-encoding", "base64")
    assert result[:2] == (0, "1 valid, 0 invalid\n")


def test_digests_are_verified_as_they_are():
    rows = signed_rows(hash="sha384")
    rows = [[k, hashlib.sha384(m.encode()).hexdigest(), s] for k, m, s in rows]
    contents = as_csv(rows, ["public_key", "digest", "signature"])
    assert causes("a.csv", contents, "--hash", "sha384") == [""] * len(rows)


def test_base64_is_read_in_both_alphabets():
    def url_safe(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    rows = [
        [key, base64.b64encode(message.encode()).decode(), url_safe(bytes.fromhex(signature))]
        for key, message, signature in signed_rows(encoding="der")
    ]
    flags = "--message-encoding base64 --signature-encoding base64 --signature-format der"
    assert causes("a.jsonl", as_jsonl(rows), *flags.split()) == [""] * len(rows)


@pytest.mark.parametrize(
    ("curve", "options", "advice", "flags"),
    [
        (p256, {"encoding": "der"}, "(--signature-format der)", ["--signature-format", "der"]),
        (p256, {"hash": "sha512"}, "(--hash sha512)", ["--hash", "sha512"]),
        (sm2, {"user_id": b""}, "(--user-id '')", ["--user-id", ""]),
        (sm2, {"user_id": "梁"}, MISMATCH, ["--user-id", "梁"]),
    ],
)
def test_a_cause_names_the_flag_that_fits(curve, options, advice, flags):
    contents = as_csv(signed_rows(["a"], curve, **options))
    assert causes("a.csv", contents, curve=curve.name)[0].endswith(advice)
    assert causes("a.csv", contents, *flags, curve=curve.name) == [""]


def test_a_cause_names_the_encoding_that_fits():
    [[key, _, signature]] = signed_rows([b"\0\xff"])
    assert causes("a.csv", as_csv([[key, "00ff", signature]])) == [
        "would pass if the message is decoded from hex (--message-encoding hex)"
    ]


def test_low_s_refuses_a_high_s():
    [[key, message, low]] = signed_rows(["a"], low_s=True)
    high = f"{low[:64]}{p256.n - int(low[64:], 16):064x}"
    contents = as_csv([[key, message, low], [key, message, high]])
    assert causes("a.csv", contents) == ["", ""]
    cause = "would pass if a high s is allowed (without --low-s)"
    assert causes("a.csv", contents, "--low-s") == ["", cause]


def test_a_user_id_column_counts_only_when_named():
    ids = ["ann", "", " bo "]
    rows = signed_rows(["a"] * 3, sm2, user_id=ids)
    contents = as_csv([[*row, id] for row, id in zip(rows, ids, strict=True)], [*NAMES, "user_id"])
    assert causes("a.csv", contents, "--user-id-column", "user_id", curve="sm2") == [""] * 3
    assert all(causes("a.csv", contents, curve="sm2"))


DIGESTS = "public_key,digest,signature\n" + GOOD


@pytest.mark.parametrize(
    ("name", "contents", "flags", "message"),
    [
        ("a.csv", "", "", "a.csv: the file is empty"),
        ("a.jsonl", "\ufeff \n", "", "a.jsonl: the file is empty"),
        ("a.csv", HEADER + "\n", "", "a.csv: the file has no rows"),
        ("a.parquet", as_table()[:0], "", "a.parquet: the file has no rows"),
        ("a.csv", "Title\nkey;message;signature\n", "", "no column 'public_key', only 'key', 'mes"),
        ("a.csv", "public_key,text,signature\n", "", "--message-column or --digest-column"),
        ("a.csv", GOOD, "", "only <str, not shown>, 'plain', <str, not shown>"),
        ("a.csv", "Message," + HEADER, "", "any of the columns 'Message', 'message'"),
        ("a.csv", "message," + HEADER, "--message-column message", "any of the columns"),
        ("a.csv", "digest," + HEADER, "", "both a message and a digest"),
        ("a.csv", HEADER + GOOD, "--message-column signature", "two roles"),
        ("a.csv", GOOD + HEADER + GOOD, "", "line 1 could be a row"),
        ("a.csv", (HEADER + GOOD).encode("utf-16")[:-1], "", "line 2 is not valid UTF-16"),
        ("a.csv", b"PK\3\4", "", "save it as CSV"),
        ("a.csv.xz", b"\xfd7zXZ\0", "", "compressed with xz"),
        ("a.parquet.gz", compressed("PAR1", "gzip"), "", "inside a compressed file"),
        ("a.csv", HEADER + GOOD, "--file-encoding hex", "'hex' is not an encoding"),
        ("a.csv", HEADER + GOOD, "--header-line 0", "--header-line is from 1 to 10,000"),
        ("a.csv", HEADER + GOOD, "--header-line 3", "there is no line 3"),
        ("a.csv", "Title\n" + HEADER + GOOD, "--header-line 1", "only 'Title'"),
        ("a.jsonl", as_jsonl(), "--quoting none", "apply only to CSV and TSV"),
        ("a.parquet", as_table(), "--file-encoding gbk", "does not apply to Parquet"),
        ("a.json", json.dumps([{"message": "a"}]), "", "a JSON array"),
        ("a.json", json.dumps({"message": "a"}, indent=1), "", "whole JSON object"),
        ("a.parquet", HEADER + GOOD, "", "a.parquet: Parquet magic bytes not found"),
        ("a.parquet", as_table([["a", 1, "b"]]), "", "'message' has the type int64"),
        ("a.csv", HEADER + GOOD, "--user-id x", "--user-id does not apply to p256"),
        ("a.csv", HEADER + GOOD, "--user-id-column x", "--user-id-column does not apply to p256"),
        ("a.csv", DIGESTS, "--message-encoding text", "a digest is hex or base64"),
        (
            "a.csv",
            HEADER + GOOD,
            "--public-key key.pem",
            "key.pem: this is a private key, not a public one\n",
        ),
        ("a.csv", HEADER + GOOD, "--out v.xlsx", "choose from .csv, .tsv, .jsonl, .parquet"),
        ("a.csv", HEADER + GOOD, "--out ./a.csv", "would replace a.csv"),
        ("a.csv", HEADER + GOOD, "--out none/v.csv", "none/v.csv: No such file or directory"),
        ("a.csv", HEADER + GOOD, "--out .", "not an ordinary file"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_verify_names_why_it_cannot_do_the_job(name, contents, flags, message):
    save(name, contents)
    save("v.csv", "earlier verdicts")
    assert message in refusal("verify", name, "--out", "v.csv", *flags.split())


def test_more_that_verify_cannot_do(monkeypatch):
    save("a.csv", DIGESTS)
    assert "none.csv: No such file" in refusal("verify", "none.csv")
    assert "unknown curve" in refusal("verify", "a.csv", curve="p257")
    assert "'tpu'" in refusal("verify", "a.csv", device="tpu")
    assert "--hash does not apply to sm2" in refusal(
        "verify", "a.csv", "--hash", "sm3", curve="sm2"
    )
    assert "to digests on sm2" in refusal("verify", "a.csv", "--user-id", "a", curve="sm2")
    monkeypatch.setattr(text, "LONGEST_ROW", 99)
    save("a.csv", HEADER + "a" * 100)
    assert "a line is longer than" in refusal("verify", "a.csv")


def test_a_damaged_parquet_page_gives_no_counts():
    pq.write_table(as_table(), "a.parquet", compression="none", write_page_checksum=True)
    save("a.parquet", Path("a.parquet").read_bytes().replace(b"plain", b"plaim", 1))
    assert "a.parquet: could not verify page integrity" in refusal("verify", "a.parquet")


def test_an_unforeseen_failure_is_not_a_verdict(monkeypatch):
    save("a.csv", HEADER + GOOD)
    monkeypatch.setattr(cells, "decoded", lambda *_, **__: {}["surprise"])
    assert "KeyError: 'surprise'" in refusal("verify", "a.csv", "--out", "v.csv")
