"""Columns of transactions, certificates and tokens of usual shapes. Every row is distinct."""

import base64
import datetime
import json
from typing import Any

import numpy as np
import pyarrow as pa
import rlp
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding
from numpy.typing import NDArray

import ecbatch
from ecbatch import p256, secp256k1
from ecbatch._cli.bench import random_rows
from ecbatch.reference.der import _element

# The master key of BIP-32's first vector.
XPUB = (
    "xpub661MyMwAqRbcFtXgS5sYJABqqG9YLmC4Q1Rdap9gSE8NqtwybGhePY2gZ29ESFjqJoCu1Rupje8YtGqsefD265TMg7u"
    "sUDFdp6W1EGMcet8"
)
_ISSUERS, _TOKEN_KEYS = 16, 4


def is_genuine(rows: int) -> NDArray[np.bool_]:
    return np.arange(rows) % 16 != 1


def private_key(number: int) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(number, ec.SECP256R1())


def transactions(rows: int) -> tuple[Any, Any]:
    """Of type 2 on the main chain, and their senders.

    As in a block of 2024, about a third are transfers, a third have the 68 bytes of a token's
    transfer, and the rest have data of log-normal length.
    """
    draw = np.random.default_rng(0)
    long = np.minimum(draw.lognormal(6.2, 1.1, rows), 100_000).astype(int)
    sizes, pool = np.choose(draw.integers(3, size=rows), [0, 68, long]), draw.bytes(100_020)
    fields = [
        b"".join(
            map(rlp.encode, (1, row, 10**9, 10**10, 21_000, pool[:20], 10**15, pool[:size], []))
        )
        for row, size in enumerate(sizes.tolist())
    ]
    keys = secp256k1.generate_keys(rows)
    signatures = secp256k1.sign_recoverable(keys, ecbatch.hash("keccak256", [*map(_typed, fields)]))
    signed = [
        _typed(
            each
            + b"".join(
                rlp.encode(bytes(part).lstrip(b"\0")) for part in (row[64:], row[:32], row[32:64])
            )
        )
        for each, row in zip(fields, signatures, strict=True)
    ]
    senders = secp256k1.ethereum_addresses(secp256k1.public_keys(keys))
    return pa.array(signed, pa.large_binary()), senders


def _typed(fields: bytes) -> bytes:
    return b"\2" + bytes(rlp.codec.length_prefix(len(fields), 0xC0)) + fields


def _certificate(number: int, serial: int) -> x509.Certificate:
    name = x509.Name.from_rfc4514_string(f"CN=Example Issuing CA {number},O=Example,C=US")
    dates = datetime.datetime(2025, 1, 1), datetime.datetime(2026, 1, 1)
    key = private_key(number)
    hosts = [x509.DNSName(f"host-{each}.devices.example.org") for each in range(6)]
    builder = x509.CertificateBuilder(name, name, key.public_key(), serial, *dates)
    return builder.add_extension(x509.SubjectAlternativeName(hosts), False).sign(
        key, hashes.SHA256()
    )


def certificates(rows: int) -> tuple[Any, Any, NDArray[np.bool_]]:
    """Of about 600 bytes, their issuers' certificates, and the verdicts. The serials differ."""
    marker = b"\x7f" * 8
    issuers = [_certificate(1 + each, int.from_bytes(marker, "big")) for each in range(_ISSUERS)]
    signers = np.random.default_rng(0).integers(_ISSUERS, size=rows)
    templates = [each.tbs_certificate_bytes for each in issuers]
    messages = [
        templates[signer].replace(marker, (2**62 + row).to_bytes(8, "big"), 1)
        for row, signer in enumerate(signers.tolist())
    ]
    signatures = p256.sign(signers + 1 + _ISSUERS * ~is_genuine(rows), messages, encoding="der")
    algorithm = bytes.fromhex("300a06082a8648ce3d040302")
    objects = [
        _element(0x30, message + algorithm + _element(3, b"\0" + signature))
        for message, signature in zip(messages, signatures, strict=True)
    ]
    named = pa.array([each.public_bytes(Encoding.DER) for each in issuers], pa.large_binary())
    return pa.array(objects, pa.large_binary()), named.take(signers), is_genuine(rows)


def _encoded(data: Any) -> str:
    return base64.urlsafe_b64encode(bytes(data)).decode().rstrip("=")


def tokens(rows: int) -> tuple[Any, dict[str, Any], NDArray[np.bool_]]:
    """ES256 tokens of about 320 bytes under four keys, their JWK Set, and the verdicts."""
    points = p256.public_keys(np.arange(1, _TOKEN_KEYS + 1))
    keys = [
        {
            "kty": "EC",
            "crv": "P-256",
            "kid": f"key-{place}",
            "x": _encoded(xy[:32]),
            "y": _encoded(xy[32:]),
        }
        for place, xy in enumerate(points)
    ]
    headers = [_encoded(json.dumps({"alg": "ES256", "kid": key["kid"]}).encode()) for key in keys]
    signers = np.random.default_rng(0).integers(_TOKEN_KEYS, size=rows)
    messages = [
        headers[signer] + "." + _encoded(b'{"sub":"%s"}' % subject.tobytes().hex().encode())
        for signer, subject in zip(signers.tolist(), random_rows(rows, 66), strict=True)
    ]
    signatures = p256.sign(signers + 1 + _TOKEN_KEYS * ~is_genuine(rows), messages)
    whole = [
        f"{message}.{_encoded(each)}" for message, each in zip(messages, signatures, strict=True)
    ]
    return pa.array(whole, pa.large_string()), {"keys": keys}, is_genuine(rows)
