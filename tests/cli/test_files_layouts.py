"""Other layouts of keys and signatures, BIP-340, key files of hex, and several files."""

import base64
import csv
import json
from pathlib import Path

import pytest

import ecbatch
from ecbatch import ed25519, p256, secp256k1, sm2
from support.files import (
    GOOD,
    HEADER,
    KEY,
    MISMATCH,
    NAMES,
    ROWS,
    SIGN,
    as_csv,
    as_jsonl,
    as_table,
    causes,
    compressed,
    in_a_folder_with_keys,  # noqa: F401
    pq,
    refusal,
    run,
    save,
    write_keys,
)
from support.key_files import openssl

POINT, MESSAGE, SIGNATURE = bytes.fromhex(ROWS[0][0]), ROWS[0][1], bytes.fromhex(ROWS[0][2])
PEM = p256.dump_public_key(POINT).decode()
INFO = base64.b64decode("".join(PEM.splitlines()[1:-1]))


def b64(data):
    return base64.b64encode(data).decode()


def with_keys(*keys):
    return [[key, MESSAGE, SIGNATURE.hex()] for key in keys]


def test_the_encodings_of_a_column_of_keys():
    certificate = openssl(
        "req -new -x509 -key input -subj /CN=a", p256.dump_private_key(1)
    ).decode()
    columns = {
        "hex": [POINT.hex(), INFO.hex(), "\\x" + POINT.hex(), " \\\\x" + INFO.hex()],
        "base64": [b64(POINT), b64(INFO)],
        "pem": [PEM, PEM.replace("\n", "\\n"), certificate],
    }
    for encoding, keys in columns.items():
        text, flag = as_csv(with_keys(*keys)), f"--public-key-encoding {encoding}"
        assert causes("a.csv", text, *flag.split()) == [""] * len(keys)
        assert all(flag in cause or encoding == "hex" for cause in causes("a.csv", text))
    assert causes("a.parquet", as_table(with_keys(INFO, POINT))) == ["", ""]


def test_keys_that_cannot_be_loaded():
    other = sm2.dump_public_key(sm2.public_keys(1)).decode()
    text = as_jsonl(with_keys(PEM, other, "-" * 64, None, POINT.hex()))
    unread = "the public key is not a valid SubjectPublicKeyInfo or certificate of p256"
    assert causes("a.jsonl", text, "--public-key-encoding", "pem") == [
        "",
        unread,
        unread,
        "the public key is missing",
        "would pass if the public key is decoded from hex (--public-key-encoding hex)",
    ]
    flags = "--public-key", "public.pem", "--public-key-encoding", "pem"
    assert "is for a column" in refusal("verify", "a.jsonl", *flags)


def test_a_cause_names_its_flag():
    cells = [b64(SIGNATURE), "\\x" + SIGNATURE.hex(), "?" * 64]
    assert causes("a.csv", as_csv([[POINT.hex(), MESSAGE, cell] for cell in cells])) == [
        "would pass if the signature is decoded from base64 (--signature-encoding base64)",
        "",
        "the signature is not hex, or has an odd number of digits",
    ]
    assert "(--curve p256)" in causes("a.csv", HEADER + GOOD, curve="secp256k1")[0]
    # Text that is not hex is never valid, though it is what was signed.
    assert "not hex" in causes("a.csv", HEADER + GOOD, "--message-encoding", "hex")[0]

    row = (
        ecbatch.to_hex(sm2.public_keys(1))[0],
        "m",
        sm2.sign(1, "m", user_id="ann").tobytes().hex(),
    )
    text = as_csv([[*row, "ann"]], [*NAMES, "User ID"])
    assert causes("a.csv", text, curve="sm2")[0].endswith("only with --user-id-column user_id")
    assert causes("a.csv", text, "--user-id-column", "user_id", curve="sm2") == [""]


def test_columns_of_r_and_s():
    messages = [str(i) for i in range(400)]
    signatures = p256.sign(KEY, messages, deterministic=True)
    pairs = zip(*(ecbatch.to_ints(signatures[:, at : at + 32]) for at in (0, 32)), strict=True)
    numbers = [(m, r, s) for m, (r, s) in zip(messages, pairs, strict=True)]
    assert any(min(r, s) < 2**248 for _, r, s in numbers)
    names, key = ["message", "R", "S"], ["--public-key", "public.pem"]
    flags = [*key, "--r-column", "r", "--s-column", "s"]

    def written(spell):
        return [[m, spell(r), spell(s)] for m, r, s in numbers]

    def java(number):
        return number.to_bytes(number.bit_length() // 8 + 1, "big")

    for name, contents, *more in [
        ("a.csv", as_csv(written(hex), names)),
        ("a.jsonl", as_jsonl(written("{:064X}".format), names)),
        ("a.parquet", as_table(written(java)[:40], names)),
        ("b.csv", as_csv(written(lambda n: b64(java(n))), names), "--signature-encoding", "base64"),
    ]:
        assert set(causes(name, contents, *flags, *more)) == {""}
    m, r, s = numbers[0]
    bad = [[m, hex(s), hex(r)], [m, str(r), hex(s)], [m, hex(r), "?"]]
    assert causes("c.csv", as_csv(bad, names), *flags) == [
        MISMATCH,
        "the r has more than 32 bytes",
        "the s is not hex, or has an odd number of digits",
    ]
    assert "or pass --r-column r --s-column s" in refusal("verify", "a.csv", *key)
    assert "exclude" in refusal("verify", "a.csv", *flags, "--signature-format", "der")
    assert "do not apply" in refusal("verify", "a.csv", *flags, curve="ed25519")


def test_schnorr():
    write_keys(secp256k1)
    point, scheme, on = secp256k1.public_keys(KEY).tobytes(), ["--scheme", "schnorr"], "secp256k1"
    save("a.csv", "message\nm\n")
    assert run("sign", "a.csv", *SIGN, "b.csv", *scheme, curve=on).code == 0
    signature = Path("b.csv").read_text().split(",")[-1].strip()
    assert secp256k1.schnorr_verify(point[:32], "m", signature).all()
    save("x.hex", point[:32].hex())
    for file in "public.pem", "x.hex":
        assert run("verify", "b.csv", "--public-key", file, *scheme, curve=on).code == 0
    text = as_csv([[point[:32].hex(), message, signature] for message in "mn"])
    assert causes("c.csv", text, *scheme, curve=on) == ["", "the Schnorr signature does not match"]
    assert "(--scheme schnorr)" in causes("c.csv", text, curve=on)[0]
    text = as_csv([[Path("public.pem").read_text(), "m", signature]])
    assert causes("d.csv", text, *scheme, "--public-key-encoding", "pem", curve=on) == [""]
    assert "is for secp256k1, not p256" in refusal("verify", "c.csv", *scheme)
    for flags in ["--low-s"], ["--digest-column", "message"], ["--signature-format", "der"]:
        assert "does not apply" in refusal("verify", "c.csv", *scheme, *flags, curve=on)


@pytest.mark.parametrize("curve", [p256, ed25519], ids=repr)
def test_key_files_of_hex(curve):
    point, on = curve.public_keys(KEY).tobytes(), {"curve": curve.name}
    save("a.csv", "message\nm\n")
    for spell in (lambda key: key.hex() + "\n", lambda key: f"0x{key.hex()}\r\n".encode("utf-16")):
        save("key.pem", spell(KEY))
        save("public.pem", spell(point))
        assert run("sign", "a.csv", *SIGN, "b.csv", **on).code == 0
        assert run("verify", "b.csv", "--public-key", "public.pem", **on).code == 0
    for digits in KEY.hex()[1:], "00" + KEY.hex(), "0x" + KEY.hex()[:40]:
        save("key.pem", digits)
        message = refusal("sign", "a.csv", *SIGN, "c.csv", **on)
        assert "hex digits, not 64" in message and KEY.hex()[8:24] not in message


def test_hex_that_is_der_is_never_a_bare_key():
    der = base64.b64decode(ed25519.dump_private_key(KEY).splitlines()[1])
    assert len(der) == 48
    save("a.csv", "message\nm\n")
    save("key.pem", der.hex())
    assert "for Ed25519, not p384" in refusal("sign", "a.csv", *SIGN, "b.csv", curve="p384")


def test_a_password_file_with_a_bom():
    save("a.csv", "message\nm\n")
    command, plain = "pkcs8 -topk8 -in input -iter 1 -passout file:word", p256.dump_private_key(KEY)
    for password, saved in ("pé", "utf-8-sig"), ("pé", "utf-16"), ("\ufeffpé", "utf-8"):
        save("key.pem", openssl(command, plain, word=password.encode()))
        save("word", f"{password}\r\n".encode(saved))
        assert run("sign", "a.csv", *SIGN, "b.csv", "--password-file", "word").code == 0


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_several_files_and_a_folder(suffix):
    Path("data/day=2").mkdir(parents=True)
    save("data/day=2/a,b.parquet", as_table(ROWS[3:5]))
    save("data/a.csv.gz", compressed(HEADER + GOOD, "gzip"))
    save("data/empty.csv", HEADER)
    save("data/_SUCCESS", "")
    save("data/.a.crc", "?")
    save("last.jsonl", as_jsonl(ROWS[:1]))
    fault = f"The first invalid row is 2 of data/day=2/a,b.parquet: {MISMATCH}\n"
    assert run("verify", "data", "last.jsonl") == (1, "3 valid, 1 invalid\n", fault)
    assert run("verify", "data", "last.jsonl", "--out", f"out.{suffix}").code == 1
    if suffix == "parquet":
        found = pq.read_table("out.parquet").to_pylist()
    else:
        lines = Path(f"out.{suffix}").read_text().splitlines()
        found = csv.DictReader(lines) if suffix == "csv" else map(json.loads, lines)
    assert [(row["file"], int(row["row"]), row["verdict"]) for row in found] == [
        ("data/a.csv.gz", 1, "valid"),
        ("data/day=2/a,b.parquet", 1, "valid"),
        ("data/day=2/a,b.parquet", 2, "invalid"),
        ("last.jsonl", 1, "valid"),
    ]


def test_no_file_of_several_is_passed_over():
    Path("data").mkdir()
    assert "the folder has no files" in refusal("verify", "data")
    save("data/a.csv", HEADER)
    assert "the files have no rows" in refusal("verify", "data", "--out", "out.csv")
    save("data/b.csv", HEADER + GOOD)
    assert "which is read" in refusal("verify", "data", "--out", "data/b.csv")
    assert "absent.csv: No such file" in refusal("verify", "data", "absent.csv", "--out", "out.csv")
    save("data/notes.txt", "nothing")
    assert "data/notes.txt: there is no column" in refusal("verify", "data", "--out", "out.csv")
    Path("data/link").symlink_to(Path().resolve())
    assert "data/link: a link to a folder" in refusal("verify", "data")
