"""Vault's Transit API, through hvac, with `cryptography` and the library as judges."""

import base64
import hashlib

import hvac
import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from benchmarks.servers import token_of
from ecbatch import p256, secp256k1, sm2
from support.service import PRIVATE, PUBLIC, SHAPES, b64

MESSAGE = b"pay 100"
INPUT = b64(MESSAGE)
SIGNERS = "sm2", "p256", "p384", "p521", "secp256k1", "brainpoolP256r1", "ed25519", "ed448"


@pytest.fixture
def transit(service):
    client = hvac.Client(service.url, service.token)
    yield client.secrets.transit
    client.adapter.close()


def bytes_of(signature):
    assert signature.startswith("vault:v1:")
    return base64.urlsafe_b64decode(signature[9:] + "==")


def signed(transit, name, **options):
    return transit.sign_data(name, options.pop("input", INPUT), **options)["data"]["signature"]


@pytest.mark.parametrize("marshaling", ["asn1", "jws"])
@pytest.mark.parametrize("name", SIGNERS)
def test_a_signature_verifies_for_its_input_alone(transit, name, marshaling):
    signature = signed(transit, name, marshaling_algorithm=marshaling)
    verdicts = [
        transit.verify_signed_data(name, each, signature, marshaling_algorithm=marshaling)["data"]
        for each in (INPUT, b64(b"pay 101"))
    ]
    assert verdicts == [{"valid": True}, {"valid": False}]


@pytest.mark.parametrize("name", ["p256", "p384", "p521", "secp256k1"])
@pytest.mark.parametrize(
    "algorithm, judge",
    [
        (None, hashes.SHA256),
        ("sha2-224", hashes.SHA224),
        ("sha2-384", hashes.SHA384),
        ("sha2-512", hashes.SHA512),
        ("sha3-256", hashes.SHA3_256),
        ("sha3-512", hashes.SHA3_512),
    ],
)
def test_the_key_that_is_read_verifies_under_each_hash(service, transit, name, algorithm, judge):
    pem = transit.read_key(name)["data"]["keys"]["1"]["public_key"]
    key = serialization.load_pem_public_key(pem.encode())
    digest = b64(hashlib.new(judge.name.replace("-", "_"), MESSAGE).digest())
    for path, body in (
        ("", {"input": INPUT, "hash_algorithm": algorithm}),
        (f"/{algorithm}" if algorithm else "", {"input": digest, "prehashed": True}),
        ("", {"input": digest, "prehashed": "true"}),
    ):
        _, answer = service.ask("PUT", f"/v1/transit/sign/{name}{path}", body)
        signature = answer["data"]["signature"]
        key.verify(bytes_of(signature), MESSAGE, ec.ECDSA(judge()))
        _, answer = service.ask(
            "PUT", f"/v1/transit/verify/{name}{path}", body | {"signature": signature}
        )
        assert answer["data"] == {"valid": True}


def test_sm2_signs_with_the_usual_id_and_secp256k1_with_a_low_s(transit):
    assert sm2.verify(PUBLIC["sm2"], MESSAGE, bytes_of(signed(transit, "sm2")), encoding="der")
    digest = bytes(range(32))
    signature = bytes_of(signed(transit, "sm2", input=b64(digest), prehashed=True))
    assert sm2.verify_digest(PUBLIC["sm2"], digest, signature, encoding="der")
    rows = [bytes_of(signed(transit, "secp256k1", marshaling_algorithm="jws")) for _ in range(20)]
    assert secp256k1.verify(PUBLIC["secp256k1"], MESSAGE, rows, low_s=True).all()


def test_a_public_key_verifies_what_the_library_signed(transit):
    signature = "vault:v1:" + b64(sm2.sign(PRIVATE["sm2"], MESSAGE, encoding="der")[0])
    assert transit.verify_signed_data("sm2_public", INPUT, signature)["data"]["valid"]
    assert not transit.read_key("sm2_public")["data"]["supports_signing"]
    with pytest.raises(hvac.exceptions.Forbidden):
        signed(transit, "sm2_public")


def test_a_long_input_with_line_breaks(transit):
    message = bytes(range(256)) * 2000
    signature = bytes_of(signed(transit, "p256", input=base64.encodebytes(message).decode()))
    assert p256.verify(PUBLIC["p256"], message, signature, encoding="der")


@pytest.mark.parametrize("count", [4, 3000])
def test_each_item_of_a_batch_has_its_own_result(service, transit, count):
    messages = [b"row %d" % row for row in range(count)]
    items = [{"input": b64(each), "reference": f'"{row}\n'} for row, each in enumerate(messages)]
    items[1]["input"], items[2]["context"] = "*", "AA=="
    results = transit.sign_data("p256", batch_input=items)["data"]["batch_results"]
    assert [each["reference"] for each in results] == [each["reference"] for each in items]
    assert [row for row, each in enumerate(results) if "error" in each] == [1, 2]
    signatures = [each.get("signature", "vault:v1:") for each in results]
    valid = p256.verify(PUBLIC["p256"], messages, list(map(bytes_of, signatures)), encoding="der")
    assert valid.tolist() == [row not in (1, 2) for row in range(count)]

    signatures[2] = signatures[0]
    items = [{"input": b64(m), "signature": s} for m, s in zip(messages, signatures, strict=True)]
    _, answer = service.ask("POST", "/v1/transit/verify/p256", {"batch_input": items})
    results = answer["data"]["batch_results"]
    assert [each["valid"] for each in results] == valid.tolist()
    assert [row for row, each in enumerate(results) if "error" in each] == [1]


def test_a_batch_may_mix_digests_of_several_lengths(transit):
    digests = [bytes([row]) * length for row, length in enumerate((32, 64, 31, 32, 48))]
    items = [{"input": b64(each)} for each in digests]
    results = transit.sign_data("p256", prehashed=True, batch_input=items)["data"]["batch_results"]
    assert "not 31" in results.pop(2)["error"]
    del digests[2]
    for digest, result in zip(digests, results, strict=True):
        options = {"hash": f"sha{8 * len(digest)}", "encoding": "der"}
        assert p256.verify_digest(PUBLIC["p256"], digest, bytes_of(result["signature"]), **options)


@pytest.mark.parametrize(
    "path, body",
    [
        ("sign/p256", {"input": INPUT, "unknown": 1}),
        ("sign/p256", {"input": INPUT, "name": "p384"}),
        ("sign/p256", {"input": INPUT, "context": "AA=="}),
        ("sign/p256", {"input": INPUT, "signature_algorithm": "pss"}),
        ("sign/p256", {"input": INPUT, "salt_length": "auto"}),
        ("sign/p256", {"input": INPUT, "key_version": 2}),
        ("sign/p256", {"input": INPUT, "hash_algorithm": "sha1"}),
        ("sign/p256", {"input": INPUT, "prehashed": True}),
        ("sign/p256", {"input": b64(bytes(32)), "prehashed": True, "hash_algorithm": "sha2-384"}),
        ("sign/p256", {"input": INPUT, "batch_input": [{"input": INPUT}]}),
        ("sign/p256", {"batch_input": [{"input": INPUT, "unknown": 1}]}),
        ("sign/p256", {"input": "aGVsbG8"}),
        ("sign/p256", {"input": "AAAA===="}),
        ("sign/p256", {"input": "é==="}),
        ("sign/p256", b'{"input": "\xff"}'),
        ("sign/p256", b'{"batch_input":' + b"[" * 100_000),
        ("sign/p256/sha2-384", {"input": INPUT, "hash_algorithm": "sha2-256"}),
        ("sign/p256?prehashed=true", {"input": INPUT}),
        ("sign/sm2", {"input": INPUT, "hash_algorithm": "sha2-256"}),
        ("sign/ed25519", {"input": b64(bytes(64)), "prehashed": True}),
        ("sign/sign", {"input": INPUT}),
        ("verify/p256", {"input": INPUT, "hmac": "vault:v1:AAAA"}),
    ],
    ids=lambda each: str(each)[:60],
)
def test_what_is_not_supported_is_refused(service, path, body):
    status, answer = service.ask("POST", f"/v1/transit/{path}", body)
    assert status == 400 and len(answer["errors"]) == 1


@pytest.mark.parametrize("header", ["X_Vault_Namespace", "X_Vault_Wrap_TTL"])
def test_a_header_that_changes_a_request_is_refused(service, header):
    assert service.ask("POST", "/v1/transit/sign/p256", {}, **{header: "1"})[0] == 400


def test_keys_are_listed_and_read_but_never_written(service, transit):
    assert transit.list_keys()["data"]["keys"] == sorted(SHAPES)
    types = {name: transit.read_key(name)["data"]["type"] for name in SHAPES}
    assert [types[name] for name in ("p256", "secp256k1", "sm2", "ed25519", "sign")] == [
        *("ecdsa-p256", "ecdsa-secp256k1", "sm2", "ed25519", "sm9")
    ]
    _, answer = service.ask("GET", "/v1/transit/keys?list=true", token=token_of("verifier"))
    assert answer["data"] == {"keys": ["p256"]}
    for method in "POST", "DELETE":
        assert service.ask(method, "/v1/transit/keys/p256")[0] == 405
    for path in "keys/p256/rotate", "export/signing-key/p256", "backup/p256":
        assert service.ask("POST", f"/v1/transit/{path}")[0] == 404


def test_health_needs_no_token(service):
    client = hvac.Client(service.url)
    assert client.sys.read_health_status(standby_ok=True).status_code == 200
    assert client.sys.read_health_status(method="GET")["sealed"] is False
    client.adapter.close()
    assert service.ask("GET", "/v1/sys/health?activecode=299", token="")[0] == 400
