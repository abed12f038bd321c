"""Requests that are too large, too slow or too many, and what they leave for others."""

import json
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np
import pyarrow as pa
import pytest

import ecbatch
from benchmarks.servers import token_of
from ecbatch._service import limits
from support.service import ARROW, HUB, b64, gauge, head, raw, running, status_on, stream, until

SIGN, COLUMNS = "/v1/transit/sign/p256", "/v1/ecbatch/p256/sign"
TWO = {
    "first": {"p256": ["sign"], "sm2": ["encrypt"], "encrypt": ["encapsulate"]},
    "second": {"p256": ["sign"]},
}
HEALTH = b"GET /v1/sys/health HTTP/1.1\r\nHost: h\r\n\r\n"
MESSAGES = pa.table({"messages": [b"a", b"b"]})


def arrow(service, body, path=COLUMNS):
    status, answer = service.ask("POST", path, body, Content_Type=ARROW)
    return status, "" if status == 200 else answer["errors"][0]


@pytest.mark.parametrize(
    "path, most, more",
    [(SIGN, limits.JSON_BYTES, ""), (COLUMNS, limits.ARROW_BYTES, f"Content-Type: {ARROW}\r\n")],
)
def test_a_long_body_is_refused_before_it_is_sent(service, path, most, more):
    with raw(service) as connection:
        connection.sendall(head(service, path, most + 1, more=more))
        assert status_on(connection) == 413


def test_a_body_may_have_all_of_its_limit_and_may_come_in_chunks(service):
    body = b"{}".ljust(limits.JSON_BYTES)
    assert service.ask("POST", SIGN, body)[0] == 200
    assert service.ask("POST", SIGN, iter([body[:1], body[1:]]))[0] == 200
    assert service.ask("POST", SIGN, iter([body, b" "]))[0] == 413
    assert service.ask("POST", SIGN, b"{}", Content_Encoding="gzip")[0] == 415


@pytest.mark.parametrize("items", [limits.BATCH_ITEMS + 1, 2_000_000])
def test_a_batch_has_a_limit(service, items):
    assert service.ask("POST", SIGN, b'{"batch_input":[' + b"{}," * (items - 1) + b"{}]}")[0] == 413


def test_a_head_has_a_limit(service):
    start = HEALTH[:-2] + b"X: "
    for size, status in (limits.HEAD_BYTES, 200), (limits.HEAD_BYTES + 1, 431):
        with raw(service) as connection:
            connection.sendall(start.ljust(size - 4, b"x") + b"\r\n\r\n")
            assert status_on(connection) == status


def test_trailers_have_a_limit(service):
    start = head(service, SIGN, 0).replace(b"Content-Length: 0", b"Transfer-Encoding: chunked")
    with raw(service) as connection:
        with suppress(ConnectionError):
            connection.sendall(start + b"2\r\n{}\r\n0\r\n" + b"X: y\r\n" * 200_000 + b"\r\n")
        assert status_on(connection) in (431, None)


def test_a_trailer_is_no_header(service):
    start = f"POST {SIGN} HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n"
    with raw(service) as connection:
        connection.sendall(f"{start}0\r\nX-Vault-Token: {service.token}\r\n\r\n".encode())
        assert status_on(connection) == 403


def test_a_head_behind_a_body_has_the_limit_too(service):
    with raw(service) as connection, connection.makefile("rb") as answers:
        connection.sendall(head(service, SIGN, 2, more="Expect: 100-continue\r\n"))
        assert status_on(connection) == 100
        connection.sendall(b"{}" + HEALTH[:-2] + b"X: %s\r\n\r\n" % (b"x" * 20_000))
        with suppress(ConnectionError):
            assert b"sealed" not in answers.read()


def test_a_body_of_tiny_chunks_is_dropped(service):
    start = head(service, SIGN, 0).replace(b"Content-Length: 0", b"Transfer-Encoding: chunked")
    for count, statuses in (1000, [200]), (5000, [400, None]):
        with raw(service) as connection:
            connection.sendall(start + b"2\r\n{}\r\n" + b"1\r\n \r\n" * count + b"0\r\n\r\n")
            assert status_on(connection) in statuses


def test_heads_that_the_parser_would_misread(service):
    upgrade = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\n"
    for request, status in (
        (b"\x16\x03\x01 hello\r\n\r\n", 400),
        (b"GET http://h HTTP/1.1\r\n\r\n", 400),
        # Its body would be passed over, and the empty message signed.
        (head(service, SIGN, 16, more=upgrade) + b'{"input":"AA=="}', 400),
        (head(service, SIGN, "0" * 5000 + "2") + b"{}", 200),
    ):
        with raw(service) as connection:
            connection.sendall(request)
            assert status_on(connection) == status


def test_a_refusal_reaches_a_client_that_sends_all_first_and_asked_to_close(service):
    assert service.ask("POST", SIGN, bytes(limits.JSON_BYTES + 1), Connection="close")[0] == 413


def test_a_few_requests_may_be_pipelined_but_not_many(service):
    for count, answered in (limits.PIPELINED, limits.PIPELINED), (400, 0):
        with raw(service) as connection, connection.makefile("rb") as answers:
            connection.sendall(HEALTH * (count - 1) + HEALTH[:-2] + b"Connection: close\r\n\r\n")
            text = b""
            with suppress(ConnectionError):
                text = answers.read()
        assert text.count(b"200 OK") == answered


def test_arrow_that_stands_for_more_than_its_bytes_is_refused(service):
    zeros = pa.table({"messages": [bytes(1 << 20)] * 8})
    for codec in "zstd", "lz4":
        status, text = arrow(service, stream(zeros, pa.ipc.IpcWriteOptions(compression=codec)))
        assert (status, text) == (400, "a record batch must not be compressed")
    old = pa.ipc.IpcWriteOptions(metadata_version=pa.ipc.MetadataVersion.V4)
    assert "V5" in arrow(service, stream(MESSAGES, old))[1]
    for column in (
        pa.array(["a"]).dictionary_encode(),
        pa.array([b"a"], pa.binary_view()),
        pa.array([[1]], pa.list_(pa.uint8(), 1)),
        pa.array([1.5]),
        pa.array([bytes(16)], pa.uuid()),
    ):
        assert "must be of binary" in arrow(service, stream(pa.table({"messages": column})))[1]
    assert arrow(service, stream(pa.table({"messages": pa.nulls(limits.ARROW_ROWS + 1)})))[0] == 413
    assert (
        "at most 8 columns" in arrow(service, stream(pa.table(dict.fromkeys("abcdefghi", (1,)))))[1]
    )
    assert arrow(service, stream(pa.concat_tables([MESSAGES] * 1025)))[0] == 413
    assert arrow(service, stream(MESSAGES, other="x" * limits.ARROW_METADATA_BYTES))[0] == 413


def test_a_single_value_or_a_result_counts_for_every_row(service):
    identities = pa.table({"identities": [b""] * 5000})
    for call, arguments in (
        ("encrypt", {"messages": b64(bytes(60_000))}),
        ("encapsulate", {"length": 60_000}),
    ):
        body = stream(identities, arguments=json.dumps(arguments))
        assert arrow(service, body, f"/v1/ecbatch/encrypt/{call}")[0] == 413


def test_malformed_arrow_is_refused(service):
    good = stream(MESSAGES)
    assert arrow(service, good) == (200, "")
    offsets = struct.pack("<3i", 0, 1, 2)
    twice = pa.Table.from_arrays([MESSAGES[0]] * 2, ["messages"] * 2)
    for body in (
        *(good[:length] for length in (0, 7, 40, len(good) - 16, len(good) - 8)),
        good + good,
        good.replace(offsets, struct.pack("<3i", 0, 1 << 30, 2)),
        good.replace(offsets, struct.pack("<3i", 0, 1, 1 << 30)),
        stream(twice),
        stream(pa.table({})),
        stream(pa.table({"messages": [1]})),
        stream(MESSAGES, arguments='{"messages": ""}'),
        stream(MESSAGES, arguments="["),
    ):
        assert arrow(service, body)[0] == 400


def test_an_ephemeral_secret_is_not_repeated(service):
    arguments = json.dumps({"ephemeral_secrets": b64(bytes(32)), "initiator": True})
    body = stream(pa.table({"peer_points": [b""]}), arguments=arguments)
    assert "must be a column" in arrow(service, body, "/v1/ecbatch/sm2/exchange_finish")[1]


def test_a_bad_request_fails_no_other_in_its_batch(service, client):
    key, peer = client.key("p256"), client.key("p256").public_key
    expected = bytes(key.ecdh(peer)[0])

    def ask(place):
        with suppress(ecbatch.InvalidRowError):
            return bytes(key.ecdh(peer[::-1] if place % 3 else peer)[0])

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(ask, range(300))) == [expected, None, None] * 100


def test_slow_clients_are_dropped(tmp_path):
    with (
        running(tmp_path, TWO, PATIENCE_SECONDS=1, IDLE_SECONDS=1) as service,
        ExitStack() as stack,
    ):
        silent, in_head, in_body, refused, deaf, idle = (
            stack.enter_context(raw(service)) for _ in range(6)
        )
        in_head.sendall(HEALTH[:-2])
        in_body.sendall(head(service, SIGN, 100) + b"{")
        refused.sendall(head(service, SIGN, 1 << 40, "wrong"))
        idle.sendall(HEALTH)
        body = stream(pa.table({"messages": [bytes(1 << 20)] * 24}))
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        deaf.sendall(
            head(service, "/v1/ecbatch/sm2/encrypt", len(body), more=f"Content-Type: {ARROW}\r\n")
            + body
        )

        assert [status_on(each) for each in (silent, in_head, in_body)] == [None, 408, 408]
        assert status_on(refused) == 403
        with pytest.raises(ConnectionError):
            until(lambda: refused.sendall(bytes(1 << 16)))
        until(lambda: any(each["call"] == "encrypt" for each in service.events("request")))
        until(lambda: gauge(service, "connections") <= 1 and gauge(service, "weight_bytes") == 0)


def test_work_in_flight_is_bounded_for_a_token_and_for_all(tmp_path):
    bounds = {"TOKEN_WEIGHT": 2 << 20, "TOTAL_WEIGHT": 3 << 20, "PATIENCE_SECONDS": 600}
    with running(tmp_path, TWO, **bounds) as service:
        first, second = service.token, token_of("second")
        with raw(service) as large, raw(service) as small:
            large.sendall(head(service, SIGN, 2 << 20))
            until(lambda: gauge(service, "weight_bytes") == 2 << 20)
            assert [service.ask("POST", SIGN, {}, each)[0] for each in (first, second)] == [
                429,
                200,
            ]
            small.sendall(head(service, SIGN, 1 << 20, second))
            until(lambda: gauge(service, "weight_bytes") == 3 << 20)
            assert service.ask("POST", SIGN, {}, second)[0] == 503

            # The client waits for room.
            with ecbatch.connect(service.url, first) as client, ThreadPoolExecutor() as pool:
                signed = pool.submit(client.key("p256").sign, b"")
                until(lambda: sum(each["status"] == 429 for each in service.events("request")) > 1)
                large.close()
                assert signed.result().shape == (1, 64)
        until(lambda: gauge(service, "weight_bytes") == 0)


def test_connections_that_ask_nothing_make_room(tmp_path):
    with (
        running(tmp_path, TWO, CONNECTIONS=4, PATIENCE_SECONDS=600) as service,
        ExitStack() as stack,
    ):
        silent = [stack.enter_context(raw(service)) for _ in range(4)]
        assert service.ask("POST", SIGN, {})[0] == 200
        assert status_on(silent[0]) is None
        for _ in range(4):
            busy = stack.enter_context(raw(service))
            busy.sendall(head(service, SIGN, 2, more="Expect: 100-continue\r\n"))
            assert status_on(busy) == 100
        assert status_on(stack.enter_context(raw(service))) == 503


def test_long_requests_let_others_through_and_end_when_their_client_goes(tmp_path, monkeypatch):
    monkeypatch.setenv("ECBATCH_DEVICE", "cpu")
    # Each is minutes of work for a core.
    body = stream(pa.table({"identities": pa.repeat(pa.scalar(HUB), 200_000)}))
    start = "/v1/ecbatch/encrypt/encapsulate", len(body)
    with running(
        tmp_path, TWO, prelude="import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    ) as service:
        with ExitStack() as stack:
            for _ in range(6):
                long = stack.enter_context(raw(service))
                long.sendall(head(service, *start, more=f"Content-Type: {ARROW}\r\n") + body)
            until(lambda: gauge(service, "weight_bytes") > 6 * 30e6)
            long.sendall(HEALTH)  # A request behind it must not hide that its client has gone.
            for token in token_of("second"), service.token:
                with ecbatch.connect(service.url, token) as client:
                    assert client.key("p256").sign(np.zeros((100, 8), np.uint8)).shape == (100, 64)
                    assert client.key("p256").sign(b"").shape == (1, 64)
            assert not any(each["call"] == "encapsulate" for each in service.events("request"))
        until(lambda: gauge(service, "weight_bytes") == 0)
        ended = [
            each["status"] for each in service.events("request") if each["call"] == "encapsulate"
        ]
        assert ended == [499] * 6


def test_rows_that_each_have_other_options_are_answered(client):
    key = client.key("encrypt_master_public")
    with ThreadPoolExecutor(40) as pool:
        found = pool.map(
            lambda length: key.encapsulate(HUB, length=length)[0], range(60_000, 60_080)
        )
        assert [secrets.shape[1] for secrets in found] == list(range(60_000, 60_080))
