"""`ecbatch.connect`: the results and exceptions of local calls, for one row and for columns."""

import base64
import inspect
import itertools
import socket
import threading

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ecbatch
from ecbatch import ByteRows, InvalidRowError, ed448, p256, p384, secp256k1, sm2, sm9, x25519
from ecbatch._service import parts
from ecbatch._service.transport import Transport
from support.service import ARROW, EVERYTHING, HUB, PRIVATE, PUBLIC, SHAPES, b64, stream


def same(remote, local):
    if isinstance(local, tuple):
        return type(remote) is tuple and all(same(*two) for two in zip(remote, local, strict=True))
    if isinstance(local, ByteRows):
        return isinstance(remote, ByteRows) and remote == local
    return remote.dtype == local.dtype and np.array_equal(remote, local) and remote.flags.writeable


def locally(name, call):
    method = getattr(ecbatch.curve(SHAPES[name][0]), call)
    first, second, *_ = *inspect.signature(method).parameters, None
    key = PRIVATE[name] if first in ("keys", "master") else PUBLIC[name]
    held = [key[:32] if first == "x_only_keys" else key, *[PRIVATE.get(name)] * (second == "keys")]
    return lambda *arguments, **options: method(*held, *arguments, **options)


def cases(rows):
    """For each call whose result is not random: its key, its name and its arguments."""
    messages = [b"row %d" % (row * 7) for row in range(rows)]
    digests = ecbatch.hash("sha256", messages)
    fixed = {"deterministic": True}
    yield "sm2", "sign", [messages], {**fixed, "user_id": [each[::-1] for each in messages]}
    yield "sm2", "sign_digest", [ecbatch.to_limbs(digests, 32)], {**fixed, "encoding": "der"}
    yield "p384", "sign_digest", [ecbatch.hash("sha384", messages)], fixed
    yield "p256", "sign", [pd.Series(messages, dtype=object)], {**fixed, "hash": "sha512"}
    yield "secp256k1", "sign_recoverable", [ecbatch.to_hex(digests)], fixed
    yield "secp256k1", "schnorr_sign", [messages, digests], {}
    yield "ed448", "sign", [messages], {"context": "here", "prehash": np.True_}

    def spoilt(signatures):
        signatures[1::2, 5] ^= 1
        return signatures

    signatures = spoilt(sm2.sign(PRIVATE["sm2"], messages, user_id=b""))
    yield "sm2_public", "verify", [messages, signatures], {"user_id": b""}
    yield "p256", "verify_digest", [digests, spoilt(p256.sign_digest(PRIVATE["p256"], digests))], {}
    signatures = spoilt(secp256k1.schnorr_sign(PRIVATE["secp256k1"], messages))
    yield "secp256k1", "schnorr_verify", [messages, signatures], {}
    yield "ed448", "verify", [messages, spoilt(ed448.sign(PRIVATE["ed448"], messages))], {}
    yield "p384", "ecdh", [p384.public_keys(p384.generate_keys(rows))], {}
    yield "x25519", "ecdh", [x25519.public_keys(x25519.generate_keys(rows))], {}
    ciphertexts = sm2.encrypt(PUBLIC["sm2"], messages, encoding="der")
    yield "sm2", "decrypt", [ciphertexts], {"encoding": "der"}
    (secrets, _), (others, points) = sm2.exchange_start(rows), sm2.exchange_start(rows)
    arguments = [sm2.public_keys(others), secrets, points]
    yield "sm2", "exchange_finish", arguments, {"initiator": True, "length": 40, "own_id": "me"}

    yield "sign_master", "sign_keys", [messages], {}
    yield "encrypt_master", "encrypt_keys", [messages], {"hid": 7}
    yield "encrypt_master", "exchange_keys", [messages], {}
    signatures = spoilt(sm9.sign(PUBLIC["sign"], PRIVATE["sign"], messages))
    yield "sign_master_public", "verify", [HUB, messages, signatures], {}
    public, lengths = PUBLIC["encrypt"], np.array([len(each) for each in messages], np.int32)
    yield "encrypt", "decrypt", [HUB, sm9.encrypt(public, HUB, messages)], {"length": lengths}
    yield "encrypt", "decapsulate", [HUB, sm9.encapsulate(public, HUB, n=rows)[1]], {"length": 5}
    secrets, points = sm9.exchange_start(public, messages, hid=3)
    options = {"initiator": False, "hid": 3}
    yield "encrypt", "exchange_finish", [HUB, messages, secrets, points], options


@pytest.mark.parametrize("rows", [0, 1, 7])
def test_each_call_gives_what_the_local_one_does(client, monkeypatch, rows):
    monkeypatch.setattr(parts, "_PART_WEIGHT", 1000)
    for name, call, arguments, options in cases(rows):
        modes = [{}] if "verify" in call else [{}, {"errors": "mask"}]
        for mode in modes:
            remote = getattr(client.key(name), call)(*arguments, **options, **mode)
            assert same(remote, locally(name, call)(*arguments, **options, **mode)), (name, call)


def test_the_calls_without_operands(client):
    for name, call in ("sm2", "public_keys"), ("sign_master", "sign_master_public"):
        for mode in {}, {"errors": "mask"}:
            assert same(getattr(client.key(name), call)(**mode), locally(name, call)(**mode))
    assert {name: client.key(name).public_key for name in PUBLIC} == PUBLIC


@pytest.mark.parametrize("rows", [1, 3])
def test_the_calls_with_nonces_are_undone_by_local_ones(client, rows):
    messages = [b"row %d" % row for row in range(rows)]
    assert sm2.decrypt(PRIVATE["sm2"], client.key("sm2_public").encrypt(messages)) == messages
    signatures = client.key("sign").sign(messages, encoding="der")
    assert sm9.verify(PUBLIC["sign"], HUB, messages, signatures, encoding="der").all()
    sender, key = client.key("encrypt_master_public"), PRIVATE["encrypt"]
    assert sm9.decrypt(key, HUB, sender.encrypt(HUB, messages), length=5) == messages
    secrets, points = sender.encapsulate(HUB, n=rows, length=20)
    assert secrets.shape == (rows, 20) and len(set(map(bytes, secrets))) == rows
    assert np.array_equal(sm9.decapsulate(key, HUB, points, length=20), secrets)

    public, hub = PUBLIC["encrypt"], client.key("encrypt")
    keys = client.key("encrypt_master").exchange_keys(messages, hid=3)
    a, to_hub = sm9.exchange_start(public, HUB, hid=3, n=rows)
    b, to_meters = hub.exchange_start(messages, hid=3)
    at_hub, sent, _ = hub.exchange_finish(HUB, messages, b, to_hub, initiator=False, hid=3)
    theirs = sm9.exchange_finish(public, keys, messages, HUB, a, to_meters, initiator=True, hid=3)
    assert np.array_equal(at_hub, theirs[0]) and np.array_equal(sent, theirs[2])


def test_every_served_call_is_tested_above():
    tested = {call for _, call, *_ in cases(0)}
    tested |= {"public_keys", "sign_master_public", "encrypt_master_public"}
    tested |= {"encrypt", "encapsulate", "exchange_start"}
    assert tested == {call for calls in EVERYTHING.values() for call in calls}


PEER = PUBLIC["p256"]


@pytest.mark.parametrize(
    "name, call, arguments, options",
    [
        ("p256", "ecdh", [[PEER] * 5 + [PEER[::-1], PEER, None]], {}),
        ("p256", "ecdh", [[PEER.hex(), "zz", PEER[:9].hex()]], {}),
        ("p256", "ecdh", [PEER[::-1]], {}),
        ("p256", "ecdh", [[None]], {}),
        ("p256", "ecdh", [np.zeros((2, 7), np.uint8)], {}),
        ("p256", "sign", [[b"", 1.5]], {}),
        ("p256", "sign", [[b"a", b"b"]], {"encoding": "pem"}),
        ("p256", "sign", [b"a"], {"hash": "md5"}),
        ("p256", "sign", [b"a"], {"errors": "ignore"}),
        ("p256", "verify", [[b"a", b"b"], [bytes(64)] * 3], {}),
        ("sm2", "sign", [[b"a", b"b"]], {"user_id": bytes(9000)}),
        ("sm2", "encrypt", [[b"a", b""]], {}),
        ("sm2", "exchange_finish", [PUBLIC["sm2"], 5, [PUBLIC["sm2"]] * 2], {"initiator": True}),
        ("encrypt", "decrypt", [HUB, bytes(100)], {}),
        ("encrypt", "encapsulate", [[b"a", b"b"]], {"n": 3}),
        ("encrypt", "encapsulate", [HUB], {"length": 0}),
    ],
)
def test_a_mistake_raises_what_it_does_locally(client, monkeypatch, name, call, arguments, options):
    monkeypatch.setattr(parts, "_PART_WEIGHT", 600)
    errors = []
    for method in locally(name, call), getattr(client.key(name), call):
        with pytest.raises((TypeError, ValueError)) as caught:
            method(*arguments, **options)
        errors.append((caught.type, str(caught.value), vars(caught.value)))
    assert errors[0] == errors[1]


def test_a_masked_row_is_filled_as_it_is_locally(client):
    arguments = {"digests": [bytes(32), None, b"short"], "deterministic": True, "errors": "mask"}
    for encoding in "raw", "der":
        remote = client.key("p256").sign_digest(**arguments, encoding=encoding)
        assert same(remote, locally("p256", "sign_digest")(**arguments, encoding=encoding))
    secrets, ok = client.key("p256").ecdh([bytes(64)] * 2, errors="mask")
    assert not ok.any() and len({*map(bytes, secrets), b"\xff" * 32}) == 3


def test_a_format_warning_reaches_the_caller(client):
    signatures = p256.sign(PRIVATE["p256"], [b"a", b"b"], encoding="der")
    with pytest.warns(ecbatch.FormatWarning, match="look like DER"):
        assert not client.key("p256").verify([b"a", b"b"], signatures).any()


@pytest.mark.parametrize("others_pass", [True, False])
def test_a_part_outwaits_the_others_of_its_call(client, monkeypatch, others_pass):
    """They may all reach one worker, and keep the token's share there full."""
    monkeypatch.setattr("ecbatch._service.client.pace_of", lambda *_: parts.Pace((1,), 4))
    key, real = client.key("p256"), Transport.send
    serials, one_is_answered = itertools.count(), threading.Event()

    def send(self, *given):
        if (serial := next(serials)) == 4:  # It is the second of its thread.
            one_is_answered.set()
        if not others_pass or (serial == 0 and one_is_answered.wait(60)):
            raise self._error(429, b'{"errors": ["too much work"]}')
        return real(self, *given)

    monkeypatch.setattr(Transport, "send", send)
    messages = [bytes([number]) for number in range(12)]
    if others_pass:
        assert p256.verify(PUBLIC["p256"], messages, key.sign(messages)).all()
    else:
        with pytest.raises(ConnectionError, match="429: too much work"):
            key.sign(messages)


def test_a_column_beyond_the_limit_of_a_body_is_split(client, service):
    messages = np.random.default_rng(0).integers(0, 256, (17000, 4000), np.uint8)
    signatures = client.key("p256").sign(messages, progress=True)
    assert p256.verify(PUBLIC["p256"], messages, signatures).all()
    long = messages[:100].tobytes()
    assert client.key("p256").verify(long, p256.sign(PRIVATE["p256"], [long] * 2)).all()
    with pytest.raises(ValueError, match="at most 67,108,864 bytes"):
        client.key("p256").sign(messages.tobytes())


def test_a_bad_row_late_in_a_long_request_is_named(client):
    peers = [PEER] * 40_000
    peers[-2] = PEER[::-1]
    with pytest.raises(InvalidRowError) as caught:
        client.key("p256").ecdh(peers)
    assert (caught.value.rows, caught.value.cause) == ([39_998], "not_on_curve")


def test_none_is_no_default(client):
    with pytest.raises(TypeError, match="hid"):
        client.key("sign_master").sign_keys(b"", hid=None)
    assert client.key("p256").sign(b"", hash=None, low_s=None).shape == (1, 64)


@pytest.mark.parametrize("option", ["unsafe_nonces", "device", "keys"])
def test_a_call_takes_no_key_nonce_or_device(client, option):
    with pytest.raises(TypeError, match=option):
        client.key("p256").sign(b"", **{option: 1})
    with pytest.raises(AttributeError, match="no call 'upmul', but only public_keys"):
        client.key("p256").upmul(1)


def test_the_routes_as_another_language_sees_them(service):
    body = {"messages": b64(b"m"), "encoding": "der"}
    status, answer = service.ask("POST", "/v1/ecbatch/sm2/sign", body)
    assert status == 200
    assert sm2.verify(PUBLIC["sm2"], b"m", base64.b64decode(answer["result"]), encoding="der")

    sent = stream(pa.table({"messages": ["m", None]}), arguments='{"encoding": "der"}')
    _, answer = service.ask("POST", "/v1/ecbatch/sm2/sign", sent, Content_Type=ARROW)
    table = pa.ipc.open_stream(answer).read_all()
    assert table["ok"].to_pylist() == [True, False] and b'"null"' in table.schema.metadata[b"fault"]
    assert sm2.verify(PUBLIC["sm2"], "m", table["result"], encoding="der").tolist() == [True, False]


def test_the_client_keeps_its_token_to_itself(service):
    with pytest.raises(ValueError, match="must be https"):
        ecbatch.connect("http://service.invalid:8200", "secret")
    with pytest.raises(ValueError, match="a line's end") as caught:
        ecbatch.connect(service.url, "secret\n")
    assert "secret" not in str(caught.value)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        client = ecbatch.connect(f"http://127.0.0.1:{unheard.getsockname()[1]}", "secret")
        with pytest.raises(ConnectionError) as caught:
            client.key("p256")
    assert "secret" not in f"{caught.value} {client!r}"
