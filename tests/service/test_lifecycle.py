"""Signals, TLS, a worker that dies, and a GPU that is lost."""

import json
import os
import signal
import ssl
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

import ecbatch
from benchmarks.servers import token_of
from ecbatch import p256
from support.service import (
    FAKE_GPU,
    PUBLIC,
    config,
    gauge,
    head,
    is_refused,
    out_of_files,
    raw,
    reload,
    running,
    status_on,
    until,
    write_tls,
)

pytestmark = pytest.mark.slow

SIGN = "/v1/transit/sign/p256"
SIGNER = {"first": {"p256": ["sign"]}}


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_what_was_accepted_is_answered_before_it_stops(tmp_path, stop):
    body = json.dumps({"batch_input": [{"input": ""}] * 3000}).encode()
    with (
        running(tmp_path, SIGNER, "workers = 2") as service,
        raw(service) as busy,
        raw(service) as idle,
    ):
        busy.sendall(head(service, SIGN, len(body), more="Expect: 100-continue\r\n"))
        assert status_on(busy) == 100
        for pid in service.process.pid, *service.workers():  # as a terminal or systemd does
            os.kill(pid, stop)
        until(lambda: is_refused(service))
        assert status_on(idle) is None
        busy.sendall(body)
        with busy.makefile("rb") as file:
            answer = json.loads(file.read().partition(b"\r\n\r\n")[2])
        assert len(answer["data"]["batch_results"]) == 3000
        assert service.process.wait(60) == 0
    assert service.events("request")[-1]["rows"] == 3000


def test_a_reload_changes_keys_and_tokens_on_every_worker_unless_it_is_bad(tmp_path):
    def statuses(token, path=SIGN):
        return {service.ask("POST", path, {}, token_of(token))[0] for _ in range(20)}

    with running(tmp_path, SIGNER | {"stays": {"sign": ["sign"]}}, "workers = 2") as service:
        path = config(tmp_path, {"second": {"p256": ["sign"], "sm2": ["sign"]}}, "workers = 2")
        key = p256.generate_keys(1)
        (tmp_path / "p256.pem").write_bytes(p256.dump_private_key(key))
        assert statuses("first") == {200} and statuses("second") == {403}
        reload(service)
        assert statuses("first") == {403} and statuses("second", "/v1/transit/sign/sm2") == {200}

        good = path.read_text()
        for text, cause in ("[", "service.toml"), (good.replace("= 2", "= 3"), "only at a start"):
            path.write_text(text)
            assert cause in reload(service, "reload_refused")["reason"]
        path.write_text(good)
        (tmp_path / "p256.pem").write_bytes(b"half a file")
        assert "the key p256" in reload(service, "reload_refused")["reason"]

        # A worker that takes the place of another has the configuration that is in force.
        for pid in service.workers():
            os.kill(pid, signal.SIGKILL)
        until(lambda: len(service.events("worker_ended")) == 2)
        with ecbatch.connect(service.url, token_of("second")) as client:
            assert p256.verify(p256.public_keys(key), b"m", client.key("p256").sign(b"m"))


def test_a_worker_waits_for_the_rest_of_a_long_configuration(tmp_path):
    prelude = """if True:
        import time
        from multiprocessing.connection import Connection
        Connection._send = lambda *given, send=Connection._send: (send(*given), time.sleep(0.2))
    """
    with running(tmp_path, SIGNER, prelude=prelude) as service:
        config(tmp_path, {f"t{number}": SIGNER["first"] for number in range(500)})
        reload(service)
        assert service.ask("POST", SIGN, {}, token_of("t499"))[0] == 200
        assert service.events("worker_ended") == []


def test_the_workers_share_a_burst_of_connections_but_wait_for_none_that_is_stuck(tmp_path):
    def served_by(service, stack, count):
        """How many of so many new connections each worker took, by its requests' identifiers."""
        before = len(service.events("request"))
        connections = [stack.enter_context(raw(service)) for _ in range(count)]
        for each in connections:
            each.sendall(head(service, SIGN, 2) + b"{}")
        assert set(map(status_on, connections)) == {200}
        until(lambda: len(service.events("request")) == before + count)
        return sorted(Counter(e["id"][:24] for e in service.events("request")[before:]).values())

    # So long a pause, that no worker is too slow to take its turn on a busy machine.
    prelude = "from ecbatch._service import accepting\naccepting._PAUSE_SECONDS = 0.2"
    with running(tmp_path, SIGNER, "workers = 2", prelude) as service, ExitStack() as stack:
        assert served_by(service, stack, 80)[0] in range(30, 41)
        os.kill(stuck := service.workers()[0], signal.SIGSTOP)
        stack.callback(os.kill, stuck, signal.SIGCONT)
        assert served_by(service, stack, 12) == [12]


def test_a_worker_that_ran_out_of_files_accepts_again(tmp_path):
    with running(tmp_path, SIGNER, FILES=64) as service:
        with out_of_files(service, service.workers(), 64):
            pass
        assert service.ask("POST", SIGN, {})[0] == 200
        assert service.events("failure") == service.events("worker_ended") == []


def test_a_workers_table_of_files_has_its_full_size_before_any_connection(tmp_path):
    with running(tmp_path, SIGNER, FILES=512) as service:
        status = Path(f"/proc/{service.workers()[0]}/status").read_text()
    assert int(status.partition("FDSize:")[2].split()[0]) >= 512


def test_a_worker_that_is_out_of_files_takes_a_renewed_certificate(tmp_path):
    with running(tmp_path, SIGNER, write_tls(tmp_path), FILES=64, PATIENCE_SECONDS=600) as service:
        with out_of_files(service, service.workers(), 64):
            write_tls(tmp_path)
            reload(service)
        service.ca_file = tmp_path / "tls.crt"
        assert service.ask("POST", SIGN, {})[0] == 200


def test_the_workers_end_with_their_supervisor(tmp_path):
    with running(tmp_path, SIGNER, "workers = 2") as service:
        service.process.kill()
        until(lambda: is_refused(service))


def test_tls_and_a_renewed_certificate(tmp_path):
    with running(tmp_path, SIGNER, write_tls(tmp_path), PATIENCE_SECONDS=3) as service:
        service.ca_file, old = tmp_path / "tls.crt", tmp_path / "old.crt"
        with raw(service) as silent:
            with ecbatch.connect(service.url, service.token, service.ca_file) as client:
                messages = [bytes([row]) * 3000 for row in range(200)]
                assert p256.verify(
                    PUBLIC["p256"], messages, client.key("p256").sign(messages)
                ).all()
            with pytest.raises(ConnectionError, match="certificate verify failed"):
                ecbatch.connect(service.url, service.token).key("p256")
            with raw(service) as plain:
                plain.sendall(head(service, SIGN, 0))
                assert b"HTTP" not in plain.recv(100)
            assert status_on(silent) is None

        old.write_bytes(service.ca_file.read_bytes())
        write_tls(tmp_path, rsa.generate_private_key(65537, 2048))
        reload(service)
        assert service.ask("POST", SIGN, {})[0] == 200

        (tmp_path / "tls.key").write_bytes(b"half a file")
        reload(service, "reload_refused")
        os.kill(*service.workers(), signal.SIGKILL)
        until(lambda: service.events("worker_ended"))
        assert service.ask("POST", SIGN, {})[0] == 200
        service.ca_file = old
        with pytest.raises(ssl.SSLCertVerificationError):
            service.ask("POST", SIGN, {})
    assert service.url.startswith("https://") and service.events("failure") == []


def test_it_warms_the_gpu_first_and_carries_on_when_that_is_lost(tmp_path):
    lost, calls = tmp_path / "lost", tmp_path / "calls"
    prelude = FAKE_GPU.format(lost=str(lost), calls=str(calls))
    with running(tmp_path, SIGNER, prelude=prelude) as service:
        assert "p256 sign\n" in calls.read_text()
        assert service.ask("GET", "/v1/sys/health")[1]["device"] == "cuda"
        assert gauge(service, "gpu_workers") == 1
        lost.touch()
        with ecbatch.connect(service.url, service.token) as client:
            for messages in [b"a", b"b"], b"c":
                assert p256.verify(
                    PUBLIC["p256"], messages, client.key("p256").sign(messages)
                ).all()
        assert service.ask("GET", "/v1/sys/health")[1]["device"] == "cpu"
        until(lambda: service.events("gpu_lost") and gauge(service, "gpu_workers") == 0)
        assert "fell off the bus" in service.events("warning")[0]["text"]


def test_a_worker_that_fails_its_self_test_stops_the_start(tmp_path):
    prelude = """if True:
        import os
        from ecbatch._engine import self_test
        self_test.is_answered = lambda *_, supervisor=os.getpid(): os.getpid() == supervisor
        os.register_at_fork(after_in_child=self_test._passed.clear)
    """
    with (
        pytest.raises(RuntimeError, match=r"(?s)wrong result.*could not start"),
        running(tmp_path, SIGNER, prelude=prelude),
    ):
        pass


def test_an_error_of_ours_is_a_500_that_quotes_nothing(tmp_path):
    prelude = "from ecbatch._service import transit_format as f\n"
    prelude += "def fail(text): raise KeyError(text)\nf._from_base64 = fail"
    with running(tmp_path, SIGNER, prelude=prelude) as service:
        assert service.ask("POST", SIGN, {"input": "5ecre7"}) == (
            500,
            {"errors": ["internal error"]},
        )
        assert service.events("failure")[0]["type"] == "KeyError"
    assert "5ecre7" not in service.log.read_text()


def test_the_service_uses_the_gpu(tmp_path, gpu):
    with (
        running(tmp_path, SIGNER) as service,
        ecbatch.connect(service.url, service.token) as client,
    ):
        assert service.ask("GET", "/v1/sys/health")[1]["device"] == gpu
        messages = p256.generate_keys(1 << 19)
        assert p256.verify(PUBLIC["p256"], messages, client.key("p256").sign(messages)).all()
        assert service.events("warning") == []
