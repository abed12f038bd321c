"""The process that merges the single SM9 verifications of several workers, on a fake GPU."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

import ecbatch
from benchmarks.servers import token_of
from ecbatch import sm9
from support.service import (
    FAKE_GPU,
    HUB,
    PRIVATE,
    PUBLIC,
    b64,
    config,
    gauge,
    head,
    is_refused,
    out_of_files,
    raw,
    reload,
    running,
    until,
)

pytestmark = pytest.mark.slow

KEY = "sign_master_public"
VERIFY = f"/v1/ecbatch/{KEY}/verify"
TOKENS = {"first": {KEY: ["verify"]}, "second": {KEY: ["verify"]}}
SIGNATURE = sm9.sign(PUBLIC[KEY], PRIVATE["sign"], b"genuine")[0]

# Each batch of the verifier adds its process, device and rows to a file, and waits while another
# file exists. On any machine, 15 rows are then too many for the CPU.
SPY = """
import time
from ecbatch._base import devices
from ecbatch._batcher import answers as module

def answers(route, rows, real=module.answers):
    if "device" in route[0].settings:
        with open({batches!r}, "a") as file:
            print(os.getpid(), route[1][-1], len(rows), file=file)
        while os.path.exists({held!r}):
            time.sleep(0.01)
    return real(route, rows)

module.answers, devices.usable_cores = answers, lambda: 2
"""


def body_of(number, **more):
    """Every third is forged."""
    message = b"genuine" if number % 3 else b"forged"
    return {"identities": b64(HUB), "messages": b64(message), "signatures": b64(SIGNATURE)} | more


class Rig:
    def __init__(self, service, folder):
        self.service, self.folder = service, folder
        self.held, self.lost = folder / "held", folder / "lost"

    def batches(self):
        lines = (self.folder / "batches").read_text().split("\n")[:-1]
        return [(int(pid), device, int(rows)) for pid, device, rows in map(str.split, lines)]

    def verify(self, number=1, token=None, **more):
        return self.service.ask("POST", VERIFY, body_of(number, **more), token)

    def verifier(self, after=None):
        """Its process ID, once a worker uses one that is not `after`."""

        def used():
            before = len(self.batches())
            assert self.verify() == (200, {"result": True})
            return next((pid for pid, *_ in self.batches()[before:] if pid != after), None)

        return until(used)

    def verifier_takes_all(self, count=30):
        before = len(self.batches())
        assert all(self.verify() == (200, {"result": True}) for _ in range(count))
        return len(self.batches()) == before + count

    @contextmanager
    def in_flight(self, count=60):
        """Requests that have been accepted, and whose answers are checked at the end."""
        self.held.touch()
        with ExitStack() as stack:
            connections = [stack.enter_context(raw(self.service)) for _ in range(count)]
            for number, connection in enumerate(connections):
                body = json.dumps(body_of(number)).encode()
                fields = head(self.service, VERIFY, len(body), more="Connection: close\r\n")
                connection.sendall(fields + body)
            until(lambda: gauge(self.service, "weight_bytes") == count << 17)
            yield
            for number, connection in enumerate(connections):
                with connection.makefile("rb") as file:
                    answer = file.read().partition(b"\r\n\r\n")[2]
                assert json.loads(answer) == {"result": number % 3 != 0}
        self.held.unlink(missing_ok=True)


@contextmanager
def rigged(folder, tokens=TOKENS, workers=2, seconds=600, **limits):
    files = {name: str(folder / name) for name in ("lost", "calls", "batches", "held")}
    (folder / "batches").touch()
    prelude, top = (FAKE_GPU + SPY).format(**files), f"workers = {workers}"
    with running(folder, tokens, top, prelude, VERIFIER_SECONDS=seconds, **limits) as service:
        yield Rig(service, folder)
    assert b64(SIGNATURE) not in service.log.read_text()


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rigged(tmp_path_factory.mktemp("verifier")) as rig:
        until(rig.verifier_takes_all)
        yield rig
        assert rig.service.events("failure") == []


def test_a_lone_request_takes_the_cpu_and_many_share_a_call_on_the_gpu(rig):
    assert rig.verify(0) == (200, {"result": False})
    assert rig.batches()[-1][1:] == ("cpu", 1)
    before = len(rig.batches())
    with rig.in_flight():
        rig.held.unlink()
    pids, devices, rows = zip(*rig.batches()[before:], strict=True)
    assert len(set(pids)) == 1 and sum(rows) == 60 and len(rows) < 10 and "cuda" in devices
    assert gauge(rig.service, "workers") == gauge(rig.service, "gpu_workers") == 2


def test_bad_requests_get_their_own_answers_beside_good_ones(rig):
    cases = [
        ({}, 200, True),
        ({"signatures": ""}, 200, False),
        ({"hid": 2}, 200, False),
        ({"hid": 256}, 400, None),
        ({"encoding": "other"}, 400, None),
        ({"identities": None}, 400, None),
    ] * 20
    with ThreadPoolExecutor(24) as pool:
        found = pool.map(lambda case: rig.verify(**case[0]), cases)
        assert [(status, body.get("result")) for status, body in found] == [c[1:] for c in cases]


def test_a_token_with_many_options_takes_few_of_the_verifiers_turns(rig):
    rig.held.touch()
    with ThreadPoolExecutor(12) as pool:
        try:
            asked = [pool.submit(rig.verify, hid=hid) for hid in range(2, 14)]
            until(lambda: sum(each.done() for each in asked) >= 12 - 2 * 2)
        finally:
            rig.held.unlink()
    assert [each.result() for each in asked] == [(200, {"result": False})] * 12


def test_a_long_row_stays_in_its_worker(rig):
    before, message = rig.batches(), bytes(5000)
    signature = sm9.sign(PUBLIC[KEY], PRIVATE["sign"], message)[0]
    assert rig.verify(messages=b64(message), signatures=b64(signature)) == (200, {"result": True})
    assert rig.batches() == before


def test_the_verifier_has_no_socket_that_can_be_connected_to(rig):
    pid, links = rig.verifier(), set()
    for each in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            links.add(os.readlink(each))
    rows = [line.split() for line in Path(f"/proc/{pid}/net/unix").read_text().splitlines()]
    unnamed = {f"socket:[{row[6]}]" for row in rows if len(row) == 7}
    assert set() < {each for each in links if each.startswith("socket:")} <= unnamed


def test_nothing_is_lost_with_the_verifier_and_successors_are_linked(tmp_path):
    with rigged(tmp_path) as rig:
        first = rig.verifier()
        with rig.in_flight():
            os.kill(first, signal.SIGKILL)
        second = rig.verifier(after=first)
        until(rig.verifier_takes_all)
        assert [each["status"] for each in rig.service.events("verifier_ended")] == [-9]

        for pid in set(rig.service.workers()) - {second}:
            os.kill(pid, signal.SIGKILL)
        until(lambda: len(rig.service.events("worker_ended")) == 2)
        assert rig.verifier() == second
        assert rig.service.events("failure") == []


def test_workers_that_are_out_of_files_are_linked_to_a_successor(tmp_path):
    with rigged(tmp_path, FILES=64, PATIENCE_SECONDS=600) as rig:
        first = rig.verifier()
        workers = set(rig.service.workers()) - {first}
        with out_of_files(rig.service, workers, 64):
            os.kill(first, signal.SIGKILL)
            until(lambda: rig.service.events("verifier_ended"))
            for _ in range(2):  # The second reaches each worker after its socket.
                reload(rig.service)
        assert workers < set(rig.service.workers())
        until(rig.verifier_takes_all)
        assert rig.service.events("failure") == rig.service.events("worker_ended") == []


def test_a_late_verifier_gets_no_more_rows_until_it_has_answered(tmp_path):
    with rigged(tmp_path, seconds=2) as rig:
        until(rig.verifier_takes_all)
        pid = rig.verifier()
        os.kill(pid, signal.SIGSTOP)
        with ThreadPoolExecutor(20) as pool:
            while len(rig.service.events("verifier_late")) < 2:
                found = list(pool.map(rig.verify, range(20)))
                assert found == [(200, {"result": number % 3 != 0}) for number in range(20)]
        assert all(rig.verify(1, hid=7) == (200, {"result": False}) for _ in range(10))
        os.kill(pid, signal.SIGCONT)
        until(rig.verifier_takes_all)
        assert len(rig.service.events("verifier_late")) == 2


def test_the_workers_go_on_when_the_gpu_is_lost_and_a_reload_tries_it_again(tmp_path):
    with rigged(tmp_path) as rig:
        until(rig.verifier_takes_all)
        with rig.in_flight():
            rig.lost.touch()
            rig.held.unlink()
        until(lambda: len(rig.service.events("verifier_ended")) == 2)
        assert "fell off the bus" in rig.service.events("failure")[0]["reason"]
        assert rig.service.events("gpu_lost") and len(rig.service.workers()) == 2
        assert rig.verify() == (200, {"result": True})
        rig.lost.unlink()
        os.kill(rig.service.workers()[0], signal.SIGKILL)  # Its successor finds the GPU.
        until(lambda: rig.service.events("worker_ended") and gauge(rig.service, "workers") == 2)
        reload(rig.service)
        assert rig.verifier() in rig.service.workers()


def test_what_the_verifier_has_is_answered_before_the_service_stops(tmp_path):
    with rigged(tmp_path) as rig:
        until(rig.verifier_takes_all)
        with rig.in_flight():
            for pid in rig.service.process.pid, *rig.service.workers():
                os.kill(pid, signal.SIGTERM)
            until(lambda: is_refused(rig.service))
        assert rig.service.process.wait(60) == 0


def test_a_reload_starts_it_if_needed_and_changes_what_it_verifies_under(tmp_path):
    with rigged(tmp_path, {"first": {"p256": ["verify"]}}) as rig:
        assert len(rig.service.workers()) == 2
        config(tmp_path, TOKENS, "workers = 2")
        reload(rig.service)
        pid = rig.verifier()

        config(tmp_path, {"second": TOKENS["second"]}, "workers = 2")
        other = sm9.sign_master_public(sm9.generate_keys(1))
        (tmp_path / f"{KEY}.pem").write_bytes(sm9.dump_key(other, KEY))
        reload(rig.service)
        assert rig.verify()[0] == 403
        assert rig.verify(1, token_of("second")) == (200, {"result": False})
        assert rig.batches()[-1][0] == pid

        rig.service.process.kill()
        until(lambda: not _is_running(pid))


def _is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@pytest.mark.parametrize(("workers", "has_gpu"), [(1, True), (2, False)])
def test_there_is_none_with_one_worker_or_no_gpu(tmp_path, workers, has_gpu):
    if not has_gpu:
        (tmp_path / "lost").touch()
    with rigged(tmp_path, workers=workers) as rig:
        assert rig.verify() == (200, {"result": True})
        reload(rig.service)
        assert len(rig.service.workers()) == workers and rig.batches() == []
        assert len(rig.service.events("verifier_ended")) == (not has_gpu)


def test_the_client_learns_how_many_workers_have_the_gpu(rig):
    assert rig.service.ask("GET", f"/v1/ecbatch/{KEY}")[1]["gpu_workers"] == 2
    with ecbatch.connect(rig.service.url, rig.service.token) as client:
        verdicts = client.key(KEY).verify(HUB, [b"forged", b"genuine"], SIGNATURE)
    assert verdicts.tolist() == [False, True]


def test_on_a_real_gpu(tmp_path, gpu):
    with running(tmp_path, TOKENS, "workers = 2") as service:
        assert len(service.workers()) == 3
        rig = Rig(service, tmp_path)
        with ThreadPoolExecutor(256) as pool:
            found = list(pool.map(rig.verify, range(2048)))
        assert found == [(200, {"result": number % 3 != 0}) for number in range(2048)]
        assert service.events("verifier_ended") == service.events("verifier_late") == []
