"""`ecbatch sign` and `ecbatch verify` on Ed25519 and Ed448."""

import csv

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed448 import Ed448PrivateKey
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import ecbatch
from support.files import (
    MESSAGES,
    MISMATCH,
    NAMES,
    SIGN,
    as_csv,
    as_jsonl,
    as_table,
    causes,
    in_a_folder_with_keys,  # noqa: F401
    refusal,
    run,
    save,
)

PEERS = {
    "ed25519": Ed25519PrivateKey.from_private_bytes(bytes(range(32))),
    "ed448": Ed448PrivateKey.from_private_bytes(bytes(range(57))),
}
KEY = ["--public-key", "public.pem"]


@pytest.fixture(params=PEERS)
def name(request, in_a_folder_with_keys):  # noqa: F811
    curve, key = ecbatch.curve(request.param), PEERS[request.param].private_bytes_raw()
    save("key.pem", curve.dump_private_key(key))
    save("public.pem", curve.dump_public_key(curve.public_keys(key)))
    return request.param


def signatures_in(path):
    with open(path, encoding="utf-8", newline="") as file:
        return [row["signature"] for row in csv.DictReader(file)]


def row_of(name, message, **options):
    curve, key = ecbatch.curve(name), PEERS[name].private_bytes_raw()
    point, signature = curve.public_keys(key), curve.sign(key, message, **options)
    return [point.tobytes().hex(), message, signature.tobytes().hex()]


def test_sign_gives_the_signatures_of_cryptography(name, native_device):
    # Neither of the other columns counts unless a flag names it.
    save("a.csv", as_csv([[m, "ab", "c"] for m in MESSAGES], ["message", "digest", "context"]))
    options = {"curve": name, "device": native_device}
    assert run("sign", "a.csv", *SIGN, "b.csv", **options) == (0, "9 signed\n", "")
    assert signatures_in("b.csv") == [PEERS[name].sign(m.encode()).hex() for m in MESSAGES]
    assert run("verify", "b.csv", *KEY, **options) == (0, "9 valid, 0 invalid\n", "")


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--context é1", {"context": "é1"}),
        ("--prehash", {"prehash": True}),
        ("--context-column why --prehash", {"context": ["", "007", " é "], "prehash": True}),
    ],
)
def test_contexts_and_prehashing(name, flags, options):
    messages, key = ["a", "", "c"], PEERS[name].private_bytes_raw()
    save("a.csv", as_csv(zip(messages, ["", "007", " é "], strict=True), ["message", "Why"]))
    assert run("sign", "a.csv", *SIGN, "b.csv", *flags.split(), curve=name).code == 0
    expected = ecbatch.curve(name).sign(key, messages, **options)
    assert signatures_in("b.csv") == ecbatch.to_hex(expected)
    assert run("verify", "b.csv", *KEY, *flags.split(), curve=name).out == "3 valid, 0 invalid\n"
    assert run("verify", "b.csv", *KEY, curve=name).out == "0 valid, 3 invalid\n"


@pytest.mark.parametrize(("file", "form"), [("a.jsonl", as_jsonl), ("a.parquet", as_table)])
def test_contexts_in_the_other_formats(file, form):
    rows = [[*row_of("ed25519", "m", context="00"), context] for context in ("00", None, "x" * 256)]
    contents, flags = form(rows, [*NAMES, "context"]), ["--context-column", "context"]
    found = causes(file, contents, *flags, curve="ed25519")
    assert found[:2] == ["", "the context is missing"]
    assert found[2].startswith("the context is too long")


def test_causes_are_in_terms_of_flags(name):
    good, plain = row_of(name, "m", context="c"), row_of(name, "m")
    identity = "01".ljust(len(good[0]), "0")
    rows = [good, plain, row_of(name, "m", context="c", prehash=True)]
    rows += [[good[0], "n", good[2]], [identity, *good[1:]], [*good[:2], good[2][2:]]]
    assert causes("a.csv", as_csv(rows), "--context", "c", curve=name) == [
        "",
        "would pass if the context is empty (without --context or --context-column)",
        "would pass if the message is prehashed (--prehash)",
        MISMATCH,
        "the public key has a point of small order",
        "the signature has the wrong length",
    ]
    assert causes("a.csv", as_csv([plain]), "--prehash", curve=name) == [
        "would pass if the message is not prehashed (without --prehash)"
    ]


def test_a_digest_is_signed_only_as_a_message(name):
    digest = bytes(range(64))
    save("a.csv", f"Digest\n{digest.hex()}\n")
    advice = "--message-column NAME --message-encoding hex"
    for flags in [], ["--prehash"], ["--digest-column", "digest"]:
        message = refusal("sign", "a.csv", *SIGN, "b.csv", *flags, curve=name)
        assert f"{name} signs messages, not digests" in message
        assert advice in message
    flags = advice.replace("NAME", "digest").split()
    assert run("sign", "a.csv", *SIGN, "b.csv", *flags, curve=name).code == 0
    assert signatures_in("b.csv") == [PEERS[name].sign(digest).hex()]
    assert "signs messages, not digests" in refusal("verify", "b.csv", *KEY, curve=name)


@pytest.mark.parametrize(
    ("curve", "flags", "message"),
    [
        ("ed25519", "--hash sha512", "--hash does not apply to ed25519"),
        ("ed25519", "--low-s", "--low-s does not apply to ed25519"),
        ("ed448", "--signature-format der", "--signature-format does not apply to ed448"),
        ("ed448", "--user-id a", "--user-id does not apply to ed448"),
        ("ed448", "--user-id-column a", "--user-id-column does not apply to ed448"),
        ("p256", "--context=", "--context does not apply to p256"),
        ("sm2", "--context-column a", "--context-column does not apply to sm2"),
        ("p256", "--prehash", "--prehash does not apply to p256"),
        ("ed25519", "--context " + "é" * 128, "--context may have at most 255 bytes"),
        ("X25519", "", "x25519 is for key agreement and does not sign: ed25519 does"),
        ("x448", "", "x448 is for key agreement and does not sign: ed448 does"),
        ("sm9", "", "sm9 has identities and a master key"),
        ("ed25519", "", "the key is for p256, not ed25519"),
    ],
    ids=lambda value: value[:24],
)
def test_what_does_not_apply_is_refused(curve, flags, message):
    save("a.csv", "message\nm\n")
    save("b.csv", "message,signature\nm,00\n")
    assert message in refusal("sign", "a.csv", *SIGN, "c.csv", *flags.split(), curve=curve)
    assert message in refusal("verify", "b.csv", *KEY, *flags.split(), curve=curve)


def test_the_keys_of_openssh():
    peer, encoding = PEERS["ed25519"], serialization.Encoding
    form = serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    save("id", peer.private_bytes(encoding.PEM, *form))
    public = peer.public_key().public_bytes(encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    save("id.pub", public + b" ann@example.org\n")
    save("a.csv", "message\nm\n")
    assert run("sign", "a.csv", "--key", "id", "--out", "b.csv", curve="ed25519").code == 0
    assert signatures_in("b.csv") == [peer.sign(b"m").hex()]
    assert run("verify", "b.csv", "--public-key", "id.pub", curve="ed25519").code == 0
