"""The same requests to a real Vault that has the same keys, and Vault's own command."""

import base64
import hashlib
import json
import os
import subprocess

import pytest

import ecbatch
from benchmarks import servers
from support.service import PUBLIC, b64

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(servers.vault_program() is None, reason="vault is not on the PATH"),
]

TYPES = {"p256": "ecdsa-p256", "p384": "ecdsa-p384", "p521": "ecdsa-p521", "ed25519": "ed25519"}
INPUT, DIGEST = b64(b"hello"), b64(hashlib.sha256(b"hello").digest())
SIGNING = [
    *({}, None, {"input": ""}, {"input": None}, {"input": "aGVs\r\nbG8="}, {"input": "aGVsbG9="}),
    *({"input": text} for text in ("a", "aGVsbG8", "-_8=", "AAAA====", [])),
    *({"input": DIGEST, "prehashed": value} for value in (True, "true", 1, False, "yes")),
    *(
        {"input": INPUT, "hash_algorithm": name}
        for name in ("", "x", "none", "sha2-224", "sha2-256", "sha2-512", "sha3-224", "sha3-384")
    ),
    *({"input": INPUT, "marshaling_algorithm": name} for name in ("asn1", "jws", "x", "")),
    *({"input": INPUT, "key_version": version} for version in (0, 1, "1")),
    {"input": INPUT, "context": ""},
    {"batch_input": []},
    {"batch_input": [{"input": INPUT, "reference": "r"}, {"input": "a", "reference": "s"}, {}]},
    *(b"[]", b"input=aGVsbG8="),
]


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vault")
    with servers.vault(folder) as vault:
        files = {}
        for name, kind in TYPES.items():
            vault.ask("POST", f"/v1/transit/keys/{name}", {"type": kind, "exportable": True})
            key = vault.ask("GET", f"/v1/transit/export/signing-key/{name}")[1]["data"]["keys"]["1"]
            if name == "ed25519":
                key = ecbatch.ed25519.dump_private_key(base64.b64decode(key)[:32]).decode()
            files[name] = key.encode()
        tokens = {"all": {"allow": dict.fromkeys(TYPES, ("sign", "verify"))}}
        arguments = "--config", servers.write_config(folder, files, tokens)
        with servers.service(folder, arguments, servers.token_of("all")) as ours:
            yield vault, ours


def outline(value):
    """Without what must differ: the wording of errors, identifiers, times and hedged signatures."""
    if isinstance(value, list):
        return [outline(each) for each in value]
    if not isinstance(value, dict):
        return value
    vague = "error", "errors", "request_id", "signature", "creation_time", "exportable"
    return {name: type(each) if name in vague else outline(each) for name, each in value.items()}


def alike(both, method, path, body=None, **more):
    answers = [each.ask(method, f"/v1/{path}", body, **more) for each in both]
    assert outline(list(answers[0])) == outline(list(answers[1])), (path, body)
    return answers


@pytest.mark.parametrize("name", TYPES)
def test_signing_gives_the_same_statuses_and_fields_and_each_verifies_the_other(both, name):
    crossed = 0
    for body in SIGNING:
        if name == "ed25519" and any(each in str(body) for each in ("sha2-224", "sha3")):
            continue  # Vault ignores these.
        for status, answer in alike(both, "POST", f"transit/sign/{name}", body):
            if status == 200 and "signature" in answer["data"]:
                asked = {**(body or {}), "signature": answer["data"]["signature"]}
                asked.pop("key_version", None)
                verdicts = alike(both, "POST", f"transit/verify/{name}", asked)
                assert verdicts[0][1]["data"] == {"valid": True}
                crossed += 1
    assert crossed >= 24


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("marshaling", ["asn1", "jws"])
def test_damaged_signatures_get_the_same_verdicts(both, name, marshaling):
    options = {"marshaling_algorithm": marshaling}
    _, answer = both[0].ask("POST", f"/v1/transit/sign/{name}", {"input": INPUT, **options})
    good = answer["data"]["signature"]
    raw = base64.urlsafe_b64decode(good[9:] + "==")
    encode = (
        b64
        if marshaling == "asn1"
        else lambda each: base64.urlsafe_b64encode(each).decode().rstrip("=")
    )
    rows = raw + b"0", raw[:-1], raw[:-1] + bytes([raw[-1] ^ 1]), b"", bytes(64)
    rows += bytes.fromhex("3006020100020100"), bytes.fromhex("300702020001020101")
    texts = [good, "", "x", "vault:v1", "vault:v1:a", "vault:vx:aa", f"vault:v2:{good[9:]}"]
    texts += [f"vault:v1:{encode(each)}" for each in rows]
    items = [{"input": INPUT, "signature": each} for each in texts]
    items += [{"input": "a", "signature": good}, {"signature": good}]
    for item in (*items, {"input": INPUT}):
        alike(both, "POST", f"transit/verify/{name}", item | options)
    alike(both, "POST", f"transit/verify/{name}", {"batch_input": items, **options})
    alike(both, "POST", f"transit/verify/{name}", {"batch_input": [*items, {"input": INPUT}]})


def test_reading_listing_and_refusals(both):
    for name in "p256", "p384", "p521":
        alike(both, "GET", f"transit/keys/{name}")
    theirs, ours = (each.ask("GET", "/v1/transit/keys/ed25519")[1] for each in both)
    theirs["data"]["supports_derivation"] = False
    assert outline(theirs) == outline(ours)
    for method, path in (
        *(("LIST", "transit/keys"), ("GET", "transit/keys?list=true"), ("GET", "transit/keys")),
        *(("GET", "transit/sign/p256"), ("GET", "transit/none"), ("POST", "sys/health")),
    ):
        alike(both, method, path)
    for token in "", "wrong":
        assert alike(both, "POST", "transit/sign/p256", {}, token=token)[0][0] == 403


def test_the_vault_command(service, tmp_path):
    def vault(*arguments):
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "VAULT_FORMAT": "json"}
        environment |= {"VAULT_ADDR": service.url, "VAULT_TOKEN": service.token}
        done = subprocess.run(
            ["vault", *arguments], env=environment, capture_output=True, check=True
        )
        return json.loads(done.stdout)

    given = f"input={DIGEST}", "prehashed=true"
    signature = vault("write", "transit/sign/sm2", *given, "key_version=1")["data"]["signature"]
    assert vault("write", "transit/verify/sm2", *given, f"signature={signature}")["data"]["valid"]
    pem = vault("read", "transit/keys/sm2")["data"]["keys"]["1"]["public_key"]
    assert ecbatch.sm2.load_public_key(pem) == PUBLIC["sm2"]
    assert "sm2" in vault("list", "transit/keys")
