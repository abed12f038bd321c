"""Who gets in, and what the log and the metrics tell."""

import base64

import pyarrow as pa
import pytest
from prometheus_client.parser import text_string_to_metric_families

import ecbatch
from benchmarks.servers import token_of
from support.service import ARROW, HUB, PRIVATE, PUBLIC, SHAPES, b64, running, stream, until

DENIED = 403, {"errors": ["permission denied"]}
ROUTES = [
    ("POST", "/v1/transit/sign/{}"),
    ("POST", "/v1/transit/verify/{}"),
    ("GET", "/v1/transit/keys/{}"),
    ("DELETE", "/v1/transit/keys/{}"),
    ("GET", "/v1/ecbatch/{}"),
    ("POST", "/v1/ecbatch/{}/sign"),
    ("GET", "/v1/ecbatch/{}/none"),
]


@pytest.mark.parametrize("token", ["", "wrong", token_of("all")[:-1]], ids=["none", "wrong", "cut"])
def test_every_route_but_health_needs_a_token(service, token):
    for method, path in *ROUTES, ("GET", "/metrics"), ("LIST", "/v1/transit/keys"), ("GET", "/"):
        assert service.ask(method, path.format("p256"), token=token) == DENIED


def test_a_bearer_token_serves_too(service):
    for scheme, status in ("Bearer", 200), ("Basic", 403):
        header = f"{scheme} {token_of('nothing')}"
        assert service.ask("GET", "/metrics", token="", Authorization=header)[0] == status


def test_an_unknown_key_looks_like_a_forbidden_one(service):
    for method, path in ROUTES:
        for name in "sm2", "none":
            assert service.ask(method, path.format(name), b"{", token_of("verifier")) == DENIED


def test_what_allow_does_not_name_is_refused(service):
    with ecbatch.connect(service.url, token_of("verifier")) as client:
        key = client.key("p256")
        assert not key.verify(b"", bytes(64))
        for attempt in (
            lambda: key.sign(b""),
            lambda: key.sign([b"", b""]),
            lambda: key.verify_digest(bytes(32), bytes(64)),
            lambda: client.key("sm2"),
        ):
            with pytest.raises(PermissionError):
                attempt()
    assert service.ask("POST", "/v1/transit/sign/p256", {}, token_of("verifier")) == DENIED


@pytest.mark.parametrize("call", ["fpmul", "upmul", "dump_private_key", "_domain", "generate_keys"])
def test_only_a_scheme_is_a_call(service, call):
    assert service.ask("POST", f"/v1/ecbatch/p256/{call}", {}) == DENIED


@pytest.mark.parametrize("name", ["unsafe_nonces", "keys", "device", "threads", "errors"])
def test_a_request_gives_no_nonce_key_or_device(service, name):
    value, path = bytes(31) + b"\1", "/v1/ecbatch/p256/sign"
    assert service.ask("POST", path, {"messages": "", name: b64(value)})[0] == 400
    for body in (
        stream(pa.table({"messages": [b""], name: [value]})),
        stream(pa.table({"messages": [b""]}), arguments=f'{{"{name}": "{b64(value)}"}}'),
    ):
        assert service.ask("POST", path, body, Content_Type=ARROW)[0] == 400


def test_no_description_has_a_private_key(service):
    for name in SHAPES:
        told = service.ask("GET", f"/v1/ecbatch/{name}")[1]
        assert base64.b64decode(told.pop("public_key")) == PUBLIC[name]
        assert told.keys() == {"curve", "kind", "calls", "gpu_workers"}


def test_keys_are_issued_only_under_the_prefix(service):
    with ecbatch.connect(service.url, token_of("meters")) as client:
        issue = client.key("sign_master").sign_keys
        assert issue("meter/1").shape == (1, 64)
        assert issue(["meter/1", None, "meter/"], errors="mask")[1].tolist() == [True, False, True]
        for identities in "meter", "", ["meter/1"] * 3000 + ["other/meter/"], [b"meter", b"/1"]:
            with pytest.raises(PermissionError, match="prefix"):
                issue(identities)
    for column in pa.array(["other"]), pa.array([b"other"], pa.binary(5)):
        body, path = stream(pa.table({"identities": column})), "/v1/ecbatch/sign_master/sign_keys"
        assert service.ask("POST", path, body, token_of("meters"), Content_Type=ARROW)[0] == 403


def test_a_hid_is_no_way_to_a_key_of_the_other_kind(service):
    with ecbatch.connect(service.url, token_of("meters")) as client:
        issue = client.key("encrypt_master").exchange_keys
        assert (issue("meter/1", hid=2) == issue("meter/1")).all()
        for identities in "meter/1", ["meter/1", "meter/2"]:
            with pytest.raises(PermissionError, match="hid"):
                issue(identities, hid=3)


@pytest.mark.parametrize("identities", [HUB, [b"other", HUB]])
def test_a_held_key_is_not_issued(client, identities):
    master = client.key("encrypt_master")
    for issue in client.key("sign_master").sign_keys, master.encrypt_keys:
        with pytest.raises(PermissionError, match="holds"):
            issue(identities)
    with pytest.raises(PermissionError, match="holds"):
        master.exchange_keys(identities, hid=3)


def test_the_log_and_the_metrics_tell_who_did_what_and_nothing_of_a_request(tmp_path):
    secret = "5ecre7" * 20
    with running(tmp_path, {"billing": {"sm2": ["sign", "encrypt"]}}, "workers = 2") as service:
        with ecbatch.connect(service.url, service.token) as client:
            client.key("sm2").sign([secret] * 5)
        answers = [
            service.ask("POST", "/v1/transit/sign/sm2", {"input": secret}),
            service.ask("POST", "/v1/transit/sign/sm2", {"hash_algorithm": secret}),
            service.ask("POST", "/v1/transit/sign/sm2", {secret: 1}),
            service.ask("POST", "/v1/ecbatch/sm2/encrypt", {"messages": secret + "*"}),
            service.ask(
                "POST", "/v1/ecbatch/sm2/encrypt", {"messages": "AA==", "encoding": secret}
            ),
            service.ask("POST", "/v1/ecbatch/sm2/decrypt", {}),
            service.ask("POST", f"/v1/ecbatch/sm2/{secret}", {}),
            service.ask("POST", f"/v1/transit/sign/{secret}%0A%22", {}),
            service.ask("GET", f"/{secret}?{secret}", token=secret),
        ]
        lines = until(lambda: len(found := service.events("request")) == 11 and found)
        text = service.ask("GET", "/metrics")[1].decode()
    facts = [
        tuple(each[name] for name in ("token", "key", "call", "rows", "status")) for each in lines
    ]
    assert sorted(facts, key=str) == sorted(
        [
            ("billing", "sm2", "read", 0, 200),
            ("billing", "sm2", "sign", 5, 200),
            ("billing", "sm2", "sign", 1, 200),
            *[("billing", "sm2", "sign", 0, 400)] * 2,
            ("billing", "sm2", "encrypt", 0, 400),
            ("billing", "sm2", "encrypt", 1, 400),
            ("billing", "sm2", "decrypt", 0, 403),
            ("billing", "sm2", None, 0, 403),
            ("billing", None, None, 0, 403),
            (None, None, None, 0, 403),
        ],
        key=str,
    )
    assert answers[0][1]["request_id"] in {each["id"] for each in lines}
    everything = f"{service.log.read_text()} {text} {answers}"
    for private in "5ecre7", service.token, PRIVATE["sm2"].hex(), b64(PRIVATE["sm2"]):
        assert private not in everything

    families = text_string_to_metric_families(text)
    samples = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
    assert samples["ecbatch_rows_total", "sign"] == 6
    assert samples["ecbatch_requests_total", "sign", "400"] == 2
    assert samples["ecbatch_request_seconds_bucket", "sign", "+Inf"] == 4
    assert samples["ecbatch_workers",] == 2
    assert "billing" not in text and "sm2" not in text
