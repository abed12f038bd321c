"""SM9's key files, against the layout of GmSSL 3's src/sm9_key.c."""

import functools

import pytest
from Cryptodome.Util.asn1 import DerBitString, DerObjectId, DerOctetString, DerSequence

from ecbatch import FormatWarning, sm2, sm9
from ecbatch._keys import encryption
from ecbatch._keys.files import identify
from support.disclosure import assert_discreet, forms
from support.key_files import PASSWORD, armoured, openssl

MASTER = bytes.fromhex("a7d3" * 16)
SM9, ARCS = "1.2.156.10197.1.302", {"sign": 1, "encrypt": 3}
LABELS = {"sign": "SM9 SIGN MASTER PUBLIC KEY", "encrypt": "SM9 ENC MASTER PUBLIC KEY"}
KINDS = [scheme + end for scheme in ARCS for end in ("", "_master", "_master_public")]


@functools.cache
def keys_of(kind):
    """The key, and its master public key."""
    scheme = kind.partition("_")[0]
    public = getattr(sm9, f"{scheme}_master_public")(MASTER).tobytes()
    if kind == scheme:
        return getattr(sm9, f"{scheme}_keys")(MASTER, "ann").tobytes(), public
    return public if kind.endswith("public") else MASTER, public


def file_of(kind, key, public):
    scheme, point = kind.partition("_")[0], DerBitString(b"\4" + public)
    if kind.endswith("public"):
        return DerSequence([point]).encode(), LABELS[scheme]
    oids, first = [f"{SM9}.{ARCS[scheme]}"], DerBitString(b"\4" + key)
    if kind != scheme:
        oids, first = [SM9, *oids], int.from_bytes(key, "big")
    inner = DerOctetString(DerSequence([first, point]).encode())
    return DerSequence([0, DerSequence([*map(DerObjectId, oids)]), inner]).encode(), "PRIVATE KEY"


def dump(kind, password=None):
    key, public = keys_of(kind)
    return sm9.dump_key(key, kind, password, master_public=public if kind in ARCS else None)


@pytest.mark.parametrize("kind", KINDS)
def test_both_ways(kind):
    key, public = keys_of(kind)
    der, label = file_of(kind, key, public)
    assert "".join(dump(kind).decode().split()) == "".join(armoured(der, label).split())
    for data in der, armoured(der, label):
        assert (sm9.load_key(data, kind), sm9.load_master_public(data)) == (key, public)
        assert identify(data) == ("sm9", kind)
    for other in set(KINDS) - {kind}:
        with pytest.raises(ValueError, match=f"of the kind '{kind}', not '{other}'"):
            sm9.load_key(der, other)
    with pytest.raises(ValueError, match="the key is for sm9, not sm2"):
        sm2.load_public_key(der)


def test_a_password(monkeypatch):
    assert encryption.SM3_ITERATIONS >= 600_000
    monkeypatch.setattr(encryption, "SM3_ITERATIONS", 2)
    data = dump("sign_master", PASSWORD)
    structure = openssl("asn1parse -in input", data)
    assert all(name in structure for name in (b":PBKDF2", b"1.2.156.10197.1.401.2", b":sm4-cbc"))
    for label in b"ENCRYPTED PRIVATE KEY", b"ENCRYPTED SM9 SIGN MASTER KEY":
        text = data.replace(b"ENCRYPTED PRIVATE KEY", label)
        assert sm9.load_key(text, "sign_master", PASSWORD) == MASTER
    with pytest.raises(ValueError, match="pass its password"):
        sm9.load_key(data, "sign_master")
    with pytest.raises(ValueError, match="password is wrong"):
        sm9.load_key(data, "sign_master", "another")


def test_keys_that_are_not_valid():
    (key, public), (in_g2, in_g1) = keys_of("sign"), keys_of("encrypt")
    for kind, parts, message in [
        ("sign_master", (MASTER[::-1][1:], public), "not that of its master secret"),
        ("sign_master", (bytes(32), public), "out of range"),
        ("sign", (key[::-1], public), "private key is not a valid point"),
        ("sign", (in_g2, public), "private key has 128 bytes"),
        ("sign", (key, in_g1), "master public key has 64 bytes"),
        ("encrypt_master_public", (b"", bytes(64)), "not a valid point"),
    ]:
        with pytest.raises(ValueError, match=message):
            sm9.load_key(file_of(kind, *parts)[0], kind)
    with pytest.raises(ValueError, match="the key is for sm2, not sm9"):
        sm9.load_key(sm2.dump_private_key(5), "sign_master")


def test_wrong_arguments():
    key, public = keys_of("sign")
    for error, message, call in [
        (ValueError, "kind must be one of", lambda: sm9.load_key(b"", "exchange")),
        (TypeError, "master_public=", lambda: sm9.dump_key(key, "sign")),
        (TypeError, "master_public=", lambda: sm9.dump_key(1, "sign_master", master_public=public)),
        (TypeError, "no password", lambda: sm9.dump_key(public, "sign_master_public", "word")),
        (ValueError, "out of range", lambda: sm9.dump_key(sm9.n, "sign_master")),
        (ValueError, "has 128 bytes", lambda: sm9.dump_key(public, "encrypt_master_public")),
    ]:
        with pytest.raises(error, match=message):
            call()
    with pytest.warns(FormatWarning, match=r"sm9\.load_key reads PEM"):
        sm9.verify(dump("sign_master_public").decode(), "ann", "m", key[:32] + key)


def test_a_secret_in_any_form_and_place():
    calls = [lambda value: sm9.load_key(value, "sign"), lambda value: sm9.load_key(b"", value)]
    calls += [lambda value: sm9.dump_key(value, "sign_master_public")]
    assert_discreet(functools.partial(call, value) for call in calls for value in forms(MASTER))
