"""`ecbatch sign`: the copy that it writes, its key and its refusals."""

import base64
import csv
import io
import random
import re
import sys
from pathlib import Path

import pytest

import ecbatch
from ecbatch import p256, sm2
from support.files import (
    KEY,
    SIGN,
    as_csv,
    as_jsonl,
    as_table,
    causes,
    compressed,
    in_a_folder_with_keys,  # noqa: F401
    in_pieces_of_any_size,
    pa,
    piece_size,  # noqa: F401
    refusal,
    run,
    save,
    write_keys,
)

# The import above skips these tests without pyarrow.
# isort: split
from ecbatch._cli.files import cells


@pytest.mark.parametrize(
    ("name", "contents", "expected"),
    [
        (
            "a.csv",
            '\ufeffTitle\r\n\r\nid;Message\r\n=1+1;"a\r\n""b"\r\n\r\n"007"; x ',
            '\ufeffTitle\r\n\r\nid;Message;signature\r\n=1+1;"a\r\n""b";@\r\n\r\n"007"; x ;@\n',
        ),
        ("a.csv", "sep=;\r\nmessage\r\na,b\rc\r", "sep=;\r\nmessage;signature\r\na,b;@\rc;@\r"),
        ("a.csv", 'message\n \n""\n', 'message,signature\n ,@\n"",@\n'),
        ("a.csv", "id, message\n1, a\n2,  b\n", "id, message, signature\n1, a, @\n2,  b, @\n"),
        ("a.tsv", "message\né\n,\n".encode("utf-16"), "\ufeffmessage\tsignature\né\t@\n,\t@\n"),
        (
            "a.jsonl",
            '{"n":1.10,"message":"\\u00e9"}\r\n\n{"message": "", "o": {"signature": 1} }',
            '{"n":1.10,"message":"\\u00e9", "signature": "@"}\n'
            '{"message": "", "o": {"signature": 1} , "signature": "@"}\n',
        ),
    ],
)
@in_pieces_of_any_size
def test_sign_copies_text_unchanged(name, contents, expected):
    save(name, contents)
    assert run("sign", name, *SIGN, f"signed-{name}")[:2] == (0, "2 signed\n")
    written = Path(f"signed-{name}").read_bytes()
    assert re.sub("[0-9a-f]{128}", "@", written.decode()) == expected
    result = run("verify", f"signed-{name}", "--public-key", "public.pem")
    assert result[:2] == (0, "2 valid, 0 invalid\n")


def test_messages_are_signed_as_utf8_whatever_the_encoding():
    save("a.csv.gz", compressed("编号,message\r\n1,100元\r\n".encode("gbk"), "gzip"))
    assert run("sign", "a.csv.gz", *SIGN, "b.csv", "--file-encoding", "gbk").code == 0
    start, _, signature = Path("b.csv").read_bytes().decode().rpartition(",")
    assert start == "\ufeff编号,message,signature\r\n1,100元"
    assert p256.verify(p256.public_keys(KEY), "100元".encode(), signature.strip())
    # The copy's BOM settles its encoding, so the flags that signed it verify it.
    flags = "--public-key", "public.pem", "--file-encoding", "gbk"
    assert run("verify", "b.csv", *flags) == (0, "1 valid, 0 invalid\n", "")


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(
    ("curve", "flags"),
    [
        (sm2, "--user-id-column id --signature-encoding base64 --signature-format der"),
        (sm2, "--user-id ann --signature-column =a,b --message-encoding hex"),
        (p256, "--hash sha512 --low-s --signature-encoding hex --signature-format der"),
        (ecbatch.secp256k1, "--digest-column message --signature-encoding base64"),
    ],
)
def test_what_sign_writes_verifies(suffix, curve, flags):
    write_keys(curve)
    rows = [[str(row), f"{row:064x}"] for row in range(40)]
    as_format = {"csv": as_csv, "jsonl": as_jsonl, "parquet": as_table}[suffix]
    save(f"a.{suffix}", as_format(rows, ["id", "message"]))
    assert (
        run("sign", f"a.{suffix}", *SIGN, f"b.{suffix}", *flags.split(), curve=curve.name)[0] == 0
    )
    written, flags = (
        Path(f"b.{suffix}").read_bytes(),
        ["--public-key", "public.pem", *flags.split()],
    )
    assert causes(f"b.{suffix}", written, *flags, curve=curve.name) == [""] * 40


def test_no_new_cell_is_a_formula():
    save("a.csv", "message\n" + "a\n" * 1500)  # One signature in 64 starts with a plus.
    flags = ["--signature-encoding", "base64", "--signature-column", "=sig"]
    assert run("sign", "a.csv", *SIGN, "b.csv", *flags).code == 0
    written = Path("b.csv").read_text()
    added = [row[1] for row in csv.reader(io.StringIO(written))]
    assert added[0] == "'=sig"
    assert {cell[:2] for cell in added[1:] if not re.match(r"[\w/]", cell)} == {"'+"}
    assert run("verify", "b.csv", "--public-key", "public.pem", *flags).out.startswith("1500 valid")


def test_encodings_are_the_standard_ones():
    rows = [random.Random(length).randbytes(length) for length in [5, 0, 1, 2, 3, 64, 70, 71, 72]]
    column = pa.array(rows, pa.large_binary())[1:]
    assert cells.encoded(column, "hex").to_pylist() == [row.hex() for row in rows[1:]]
    expected = [base64.b64encode(row).decode() for row in rows[1:]]
    assert cells.encoded(column, "base64").to_pylist() == expected


MANY = '{"message": "a"}\n' * 200


@pytest.mark.parametrize(
    ("name", "contents", "flags", "message"),
    [
        ("a.csv", "message,Signature\na,\n", "", "there is a column 'Signature' already"),
        (
            "a.jsonl",
            MANY + '{"message": "a", "signature": null}',
            "",
            "201 cannot be signed: the s",
        ),
        ("a.jsonl", MANY + '{"message": "a"', "", "row 201 cannot be signed: the line is not"),
        ("a.csv", "id,message\n1,a\n2\n", "", "row 2 cannot be signed: the row has fewer"),
        ("a.csv", b"message\na\n\xff\n", "", "line 3 is not valid UTF-8"),
        ("a.csv.gz", compressed("message\na\n", "gzip"), "", "end --out with .csv"),
        (
            "a.csv",
            f"digest\n{'0' * 64}\n00\n",
            "",
            "2 cannot be signed: the digest has the wrong length\n",
        ),
        ("a.parquet", as_table([["a"], [None]], ["message"]), "", "row 2 cannot be signed"),
        ("a.csv", "message\n", "", "the file has no rows"),
        ("a.csv", "message\na\n", "--out b.parquet", "end --out with .csv"),
        ("a.csv", "message\na\n", "--out a.csv", "would replace a.csv"),
        ("a.csv", "message\na\n", "--out key.pem", "would replace key.pem"),
        (
            "a.csv",
            "message\na\n",
            "--key public.pem",
            "public.pem: this is a public key, not a private one\n",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_sign_refuses_to_lose_anything(name, contents, flags, message):
    save(name, contents)
    assert message in refusal("sign", name, *SIGN, f"signed-{name}", *flags.split())


def test_a_password_comes_from_a_file_or_a_prompt(monkeypatch):
    save("key.pem", p256.dump_private_key(KEY, " pass word"))
    save("a.csv", "message\na\n")
    save("password", " pass word\r\nmore")
    sign = ["sign", "a.csv", *SIGN, "b.csv"]
    assert "use --password-file" in refusal(*sign)
    assert "password is wrong" in refusal(*sign, "--password-file", "a.csv")
    assert run(*sign, "--password-file", "password").code == 0
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True, raising=False)
    monkeypatch.setattr("getpass.getpass", lambda _: " pass word")
    assert run(*sign).code == 0
    assert run("verify", "b.csv", "--public-key", "public.pem").out == "1 valid, 0 invalid\n"


@pytest.mark.parametrize(
    "name, flag",
    [("key.pem", "--key"), ("password", "--password-file"), ("public.pem", "--public-key")],
)
def test_a_file_is_read_whole_up_to_4_mib_and_refused_beyond(name, flag):
    # What counts is at the end of each file.
    password = b"p" * ((4 << 20) - 1) + b"!" if name == "password" else b"!"
    save("password", password)
    save("key.pem", p256.dump_private_key(KEY, password))
    save(name, Path(name).read_bytes().rjust(4 << 20, b"\n"))
    save("a.csv", "message\na\n")
    sign = ["sign", "a.csv", *SIGN, "b.csv", "--password-file", "password"]
    verify = ["verify", "b.csv", "--public-key", "public.pem"]
    assert run(*sign).code == 0
    assert run(*verify) == (0, "1 valid, 0 invalid\n", "")

    save(name, Path(name).read_bytes() + b"\n")
    message = refusal(*(verify if flag == "--public-key" else sign))
    assert message == f"ecbatch: the file of {flag} is larger than the limit of 4 MiB\n"


def test_a_key_file_without_an_end_is_refused():
    save("a.csv", "message\na\n")
    assert "limit of 4 MiB" in refusal("sign", "a.csv", "--key", "/dev/zero", "--out", "b.csv")


@pytest.mark.parametrize("flag", ["--key", "--password-file"])
def test_a_secret_in_place_of_a_name_is_not_repeated(flag):
    save("a.csv", "message\na\n")
    message = refusal("sign", "a.csv", *SIGN, "b.csv", flag, KEY.hex())
    assert flag in message
    assert KEY.hex() not in message
