"""Whole jobs on what other programs signed: an SM2 ledger, ES256 tokens and WebAuthn assertions."""

import base64
import functools
import hashlib
import itertools
import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

import ecbatch
from ecbatch import p256, secp256k1, sm2
from support import ROOT
from support.oracles import DEFAULT_USER_ID, oracle, peer_digest
from support.peers import gmssl_signer, openssl
from support.rows import affordable, assert_rows, pack

# The public keys of the first two have an x that starts with 04 and with 00.
SM2_KEYS = [0xB, 0x147, *oracle("sm2").scalars("ledger", 4)]
# The x of the first starts with 00.
P256_KEYS = [0x17B, *oracle("p256").scalars("credentials", 5)]
ES256 = ec.ECDSA(hashes.SHA256(), deterministic_signing=True)
MISMATCH = "the signature does not match"


def entry(row):
    return f"转账 {row}, 100.00 "


@functools.cache
def by_gmssl(row, message):
    key = SM2_KEYS[row]
    return gmssl_signer(key, oracle("sm2").point(key)).sign_with_sm3(message, pack(7 + row).hex())


def by_openssl(row, message, user_id):
    command = f"dgst -sm3 -sign key -sigopt distid:{user_id.decode()} input"
    return openssl(command, message, key=sm2.dump_private_key(SM2_KEYS[row]))


def ledger(device, sign):
    """Its last entry was changed after it was signed."""
    rows = range(2 if device == "reference" else len(SM2_KEYS))
    return pd.DataFrame(
        {
            "public_key": [oracle("sm2").point(SM2_KEYS[row]).hex() for row in rows],
            "message": [*map(entry, rows[:-1]), entry("changed")],
            "signature": [sign(row, entry(row).encode()) for row in rows],
        }
    )


def all_but_the_last(table):
    return [True] * (len(table) - 1) + [False]


def test_a_ledger_signed_by_gmssl(device):
    table = ledger(device, by_gmssl)
    columns = table.public_key, table.message, table.signature
    assert_rows(sm2.verify(*columns, device=device), all_but_the_last(table))
    assert sm2.explain(*columns, device=device) == {len(table) - 1: MISMATCH}


@pytest.mark.parametrize("user_id", [b"", DEFAULT_USER_ID])
def test_a_ledger_signed_by_openssl(device, user_id):
    table = ledger(device, lambda *row: base64.b64encode(by_openssl(*row, user_id)).decode())
    columns = table.public_key, table.message, ecbatch.from_base64(table.signature)
    valid = sm2.verify(*columns, user_id=user_id, encoding="der", device=device)
    assert_rows(valid, all_but_the_last(table))


def test_a_ledger_in_the_layout_of_fisco_bcos(device):
    def sign(row, transaction):
        signature = by_gmssl(row, peer_digest("sm3", transaction))
        return f"0x{signature}{oracle('sm2').point(SM2_KEYS[row]).hex()}"

    table = ledger(device, sign)
    signatures = ecbatch.to_array(table.signature, 128)
    transaction_hashes = ecbatch.hash("sm3", table.message, device=device)
    valid = sm2.verify(signatures[:, 64:], transaction_hashes, signatures[:, :64], device=device)
    assert_rows(valid, all_but_the_last(table))


@pytest.fixture(scope="module")
def recipe():
    """What the manual's example for FISCO-BCOS defines."""
    page = (ROOT / "docs/conventions.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"## Auditing a ledger.*?```python\n(.*?)```", page, re.DOTALL)[1], names)
    return names


def test_the_recipe_on_transactions_of_fisco_bcos_2(recipe, samples):
    """They are from the tests of its Java SDK, which give them a wrong blockLimit."""
    path = samples / "sm2/fisco2_transactions.json"
    rest = {"chainId": "0x1", "groupId": "0x1", "extraData": "0x"}
    found = json.loads(path.read_text(encoding="utf-8"))
    ledger = [each | rest | {"blockLimit": hex(500 + i)} for i, each in enumerate(found)]
    ledger.append(ledger[1] | {"value": "0x1"})
    unsigned = list(map(recipe["unsigned_2x"], ledger))
    assert [peer_digest("sm3", each).hex() for each in unsigned[:2]] == [
        "3800b521f5a11529deca7e6cac480507a8b7db513bf0cf02cd26b8eac1187e87",
        "e23bc609d7e832e86b48da4e3634bee5a5ac3ffaffad23fb71ef0f31f7f1b728",
    ]
    valid, senders = recipe["audit"](unsigned, [each["signature"] for each in ledger])
    assert valid.tolist() == [True, True, False]
    assert senders == [each["from"][2:] for each in ledger]


def test_the_recipe_encodes_the_fields_of_fisco_bcos_2(recipe):
    numbers = {"nonce": "0x7f", "gasPrice": "0x80", "gas": "0x400", "blockLimit": "0x1f4"}
    rest = {"value": "0x0", "chainId": "0x1", "groupId": "0x2", "extraData": "0x00"}
    for to, data, expected in [
        ("00" * 20, "", "cf 7f 8180 820400 8201f4 80 80 80 01 02 00"),
        (
            "00" * 19 + "01",
            "ab" * 56,
            f"f85c 7f 8180 820400 8201f4 94{'00' * 19}01 80 b838{'ab' * 56} 01 02 00",
        ),
    ]:
        transaction = numbers | rest | {"to": f"0x{to}", "input": f"0x{data}"}
        assert recipe["unsigned_2x"](transaction) == bytes.fromhex(expected)


def test_the_recipe_on_a_transaction_of_fisco_bcos_3(recipe):
    """From ResponseTest.java of FISCO-BCOS/java-sdk (cd6fe37a, Apache-2.0).

    Its chain uses Keccak-256 and secp256k1, on the same bytes as one that uses SM3 and SM2.
    """
    nonce = b"93211541293974952730087763682517272771230763513029093659263835585118451786019"
    transaction = {
        "version": 0,
        "chainID": "chain0",
        "groupID": "group0",
        "blockLimit": 521,
        "nonce": nonce.hex(),  # as a node reports it from 3.3 on
        "to": "0xc8ead4b26b2c6ac14c9fd90d9684c9bc2cc40085",
        "input": "0xd91921ed" + pack(0x16B).hex(),
        "abi": "",
    }
    signature = (
        "d718e60c0b5a4afd69de84ef1084e2753c729875b3c514189f986047d354b405"
        "0c20d151efeadd0cff4b4a90517bb3200247cbe2c7dd930cf02e90c9f5939bd500"
    )
    unsigned = recipe["unsigned_3x"](transaction)
    digest = peer_digest("keccak256", unsigned)
    assert digest.hex() == "08bf58cb6974d6011b4c38dfba6042a5581d09bcdad608b35c01faab60e65f60"
    sender = secp256k1.ethereum_addresses(secp256k1.recover(digest, signature))
    assert ecbatch.to_hex(sender) == ["45ed2b4ee8546a2808f6ea30a41b4e04074b3f17"]

    fees = {"value": "0x1", "gasPrice": "0x2", "maxFeePerGas": "0x4", "maxPriorityFeePerGas": "0x5"}
    later = transaction | fees | {"gasLimit": 3, "extension": [6, 7]}
    body = unsigned[4:] + b"0x10x2" + bytes(7) + b"\x030x40x5"
    assert recipe["unsigned_3x"](later | {"version": 1}) == b"\0\0\0\1" + body
    assert recipe["unsigned_3x"](later | {"version": 2}) == b"\0\0\0\2" + body + b"\6\7"


def test_a_ledger_of_mixed_origin_is_explained(device):
    keys, message = [oracle("sm2").point(key) for key in SM2_KEYS], entry(0).encode()
    hashed = peer_digest("sm3", message)
    rows = [
        (message, by_openssl(0, message, b"").hex(), ["DER", "user ID is empty"]),
        (message, by_gmssl(1, message), []),
        (hashed.hex(), by_gmssl(2, hashed) + keys[2].hex(), ["FISCO-BCOS", "decoded from hex"]),
        (message, gmssl_signer(SM2_KEYS[3], keys[3]).sign(message, "07"), ["as the digest"]),
        (message, gmssl_signer(SM2_KEYS[4], keys[4]).sign(hashed, "07"), ["without Z"]),
    ]
    messages, signatures, words = zip(*rows[: 2 if device == "reference" else None], strict=True)
    causes = sm2.explain(keys[: len(words)], messages, signatures, device=device)
    assert list(causes) == [row for row, expected in enumerate(words) if expected]
    assert all(word in cause for row, cause in causes.items() for word in words[row]), causes


def base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


@functools.cache
def issued_tokens():
    """Tokens with their verdicts. Among the good ones are a short r, a short s and a high s."""
    issuer = ec.derive_private_key(P256_KEYS[0], ec.SECP256R1())

    def issue(subject):
        parts = {"alg": "ES256", "typ": "JWT"}, {"sub": subject}
        text = ".".join(base64url(json.dumps(part).encode()) for part in parts)
        return text, *utils.decode_dss_signature(issuer.sign(text.encode(), ES256))

    kinds = [lambda r, s: r < 2**248, lambda r, s: s < 2**248, lambda r, s: s > p256.n // 2]
    good = [next(t for t in map(issue, itertools.count()) if kind(*t[1:])) for kind in kinds]
    text, r, s = good[0]
    bad = [
        f"{issue('admin')[0]}.{base64url(pack(r, s))}",
        f"{text}.{base64url(utils.encode_dss_signature(r, s))}",
        f"{text}.{base64url(pack(r, s)[1:])}",
        f"{text}.{base64url(pack(0, 0))}",
        f"{text}.",
        f"{text}.not base64!",
        "no token",
    ]
    tokens = [f"{text}.{base64url(pack(r, s))}" for text, r, s in good]
    return [*((token, True) for token in tokens), *((token, False) for token in bad)]


@pytest.mark.parametrize("form", ["JWK", "PEM"])
def test_es256_tokens(device, form):
    public = ec.derive_private_key(P256_KEYS[0], ec.SECP256R1()).public_key()
    x, y = (base64url(pack(getattr(public.public_numbers(), name))) for name in "xy")
    key_file = {
        "JWK": json.dumps({"kty": "EC", "crv": "P-256", "kid": "1", "x": x, "y": y}),
        "PEM": public.public_bytes(
            serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        ),
    }[form]
    tokens, expected = zip(*affordable(device, issued_tokens(), 3), strict=True)

    signed, _, encoded = np.char.rpartition(tokens, ".").T
    signatures, _ = ecbatch.from_base64(encoded, errors="mask")
    valid = p256.verify(p256.load_public_key(key_file), signed, signatures, device=device)
    assert_rows(valid, list(expected))


def assertion(row):
    """A credential's x||y, and a response as a browser's JSON has it. Odd rows have extensions."""
    credential = ec.derive_private_key(P256_KEYS[row], ec.SECP256R1())
    flags, extensions = (b"\x85", b"\xa1\x68credBlob\x41\x00") if row % 2 else (b"\x05", b"")
    data = hashlib.sha256(b"example.org").digest() + flags + row.to_bytes(4, "big") + extensions
    client = json.dumps({"type": "webauthn.get", "challenge": base64url(bytes([row]) * 16)})
    signature = credential.sign(data + hashlib.sha256(client.encode()).digest(), ES256)
    numbers = credential.public_key().public_numbers()
    return {
        "key": pack(numbers.x, numbers.y),
        "authenticatorData": base64url(data),
        "clientDataJSON": base64url(client.encode()),
        "signature": base64url(signature),
    }


def test_webauthn_assertions(device):
    responses = [assertion(row) for row in range(2 if device == "reference" else len(P256_KEYS))]
    replayed = responses[0] | {"clientDataJSON": responses[1]["clientDataJSON"]}
    table = pa.Table.from_pylist([*responses, replayed])

    names = "authenticatorData", "clientDataJSON", "signature"
    data, client, signatures = (ecbatch.from_base64(table[name]) for name in names)
    parts = data, ecbatch.hash("sha256", client, device=device)
    signed = pc.binary_join_element_wise(*(ecbatch.to_arrow(p).cast("binary") for p in parts), b"")
    valid = p256.verify(table["key"], signed, signatures, encoding="der", device=device)
    assert_rows(valid, all_but_the_last(table))
