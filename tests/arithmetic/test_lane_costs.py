"""What `auto` makes of the lanes, and the benchmark that measures them."""

import json

import numpy as np
import pytest

import ecbatch
from benchmarks import __main__ as command
from benchmarks import lanes as section
from ecbatch._engine import running
from ecbatch._ops.estimate import Estimate
from support.lanes import needs_ifma


def estimates(monkeypatch, call, rows):
    """Of the call's job, without lanes and with them."""
    seen, run = [], running.run_once
    monkeypatch.setattr(running, "run_once", lambda d, e, *rest: seen.append(e) or run(d, e, *rest))
    keys = ecbatch.p256.generate_keys(rows, device="cpu")
    call(keys, ecbatch.p256.public_keys(keys, device="cpu"))
    for lanes in 1, 8:
        monkeypatch.setattr("ecbatch._ops.estimate.LANES", lanes)
        yield Estimate(seen[-1].job, 64)


def ecdh(keys, points):
    return ecbatch.p256.ecdh(keys, points, device="cpu")


def test_the_cpu_gains_and_the_gpu_does_not(monkeypatch):
    without, within = estimates(monkeypatch, ecdh, 1024)
    assert within.core_seconds < without.core_seconds / 4
    assert within.gpu_seconds() == without.gpu_seconds()


def test_one_row_gains_nothing(monkeypatch):
    without, within = estimates(monkeypatch, ecdh, 1)
    assert within.core_seconds == without.core_seconds


def test_a_pack_costs_the_same_however_full_and_has_one_thread(monkeypatch):
    (_, short), (_, full) = (estimates(monkeypatch, ecdh, rows) for rows in (2, 8))
    assert short.core_seconds == full.core_seconds
    assert full.cpu_threads == 1


def test_the_affine_method_gives_way(monkeypatch):
    def fpmul(keys, _):
        return ecbatch.p256.fpmul(keys, device="cpu")

    found = [each.faster_method(False) for each in estimates(monkeypatch, fpmul, 4096)]
    assert found == ["affine", "jacobian"]


def measured(tmp_path, *curves):
    path = tmp_path / "report.json"
    status = command.main(
        ["--only", "lanes", "--rows", "8", "--out", str(path), "--curve", *curves]
    )
    return status, json.loads(path.read_text())


@needs_ifma
@pytest.mark.test_build
def test_the_benchmark(tmp_path):
    status, report = measured(tmp_path, "secp256k1", "x25519")
    limit, *calls = report["sections"]["lanes"]
    assert (status, limit["call"]) == (0, "vpmadd52")
    names = ["ecdh", "sign_digest", "verify_digest", "recover", "ecdh"]
    assert [each["call"] for each in calls] == names
    assert all(each["peers"][0]["name"] == "scalar" for each in calls)


@needs_ifma
def test_a_wrong_peer_fails_the_benchmark(tmp_path, monkeypatch):
    wrong = section.Contender("numpy", lambda: np.zeros((8, 32), np.uint8))
    monkeypatch.setattr(section, "_crypto_mb", lambda *_: lambda: wrong)
    status, report = measured(tmp_path, "x25519")
    assert (status, [each["what"] for each in report["failures"]]) == (1, ["x25519 ecdh"])
