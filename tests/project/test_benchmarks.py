"""The command `python -m benchmarks`, at a tiny size."""

import functools
import json
import re
import subprocess
import sys

import numpy as np
import pytest

import ecbatch
from benchmarks import cfrg, chains, footprint, fresh, latency, openssl, peers, sm9_cpu
from benchmarks.__main__ import SECTIONS, main
from benchmarks.probes import probe_job, probe_settings, run_probe
from checks.cases.forms import current_form
from ecbatch import _native, sm9
from ecbatch._base.domain import Domain
from ecbatch._batcher import answers
from ecbatch._cli import checking
from ecbatch._cli.bench import REPEATS, median_seconds, on_host
from ecbatch._cli.bench_sm9 import Sm9Workload
from ecbatch._data.operands import read
from ecbatch._engine.execution import Execution
from support import ROOT
from support.other_curves import curve_named
from support.processes import SANITIZED

pytestmark = pytest.mark.slow

CALLS = [
    "fpmul",
    "upmul",
    "ecdh",
    "add",
    "double",
    "public_keys",
    "generate_keys",
    "signatures_to_der",
]
CALLS += ["msm", "sum", "sign", "verify", "sign_digest", "verify_digest", "hash_to_curve"]
OWN_CALLS = {
    ecbatch.sm2: ["encrypt", "decrypt"],
    ecbatch.secp256k1: [
        *("sign_recoverable", "recover", "ethereum_addresses", "schnorr_sign", "schnorr_verify")
    ],
    ecbatch.x25519: ["generate_keys", "public_keys", "ecdh"],
    ecbatch.ed25519: ["generate_keys", "public_keys", "sign", "verify", "fpmul", "upmul"],
    sm9: [name for name in dir(sm9) if name[0] != "_" and callable(getattr(sm9, name))],
    sm9.g2: ["fpmul", "upmul"],  # and so for G1
    sm9.gt: ["pow"],
}
FORMS = ["integers", "doubles"]


class StandIn:
    """Offers no more than a DeviceArray does."""

    def __init__(self, array):
        self._array, self.shape, self.dtype = array.copy("K"), array.shape, array.dtype

    def __len__(self):
        return len(self._array)

    def numpy(self):
        return self._array.copy("K")


@pytest.fixture
def no_gpu(monkeypatch):
    info = {**ecbatch.info(), "devices": ["cpu"], "gpus": {}, "cuda_error": "hidden", "threads": 2}
    monkeypatch.setattr(ecbatch, "info", lambda: info)
    return info


@pytest.fixture
def stand_in(monkeypatch, no_gpu):
    """Runs on the CPU what is meant for the GPU."""

    def redirected(function):
        @functools.wraps(function)
        def call(*operands, **options):
            resident = any(isinstance(operand, StandIn) for operand in operands)
            assert not resident or options["device"] == "cuda"
            if options.get("device") in ("cuda", "auto"):
                options["device"] = "cpu"
            operands = [x.numpy() if isinstance(x, StandIn) else x for x in operands]
            result = function(*operands, **options)
            if resident and isinstance(result, tuple):
                return tuple(map(StandIn, result))
            return StandIn(result) if resident else result

        return call

    no_gpu["devices"] = ["cuda", "cpu"]
    for kind in (type(ecbatch.sm2), type(ecbatch.p256)):
        for name in CALLS:
            monkeypatch.setattr(kind, name, redirected(getattr(kind, name)))
    for curve, names in OWN_CALLS.items():
        for name in names:
            monkeypatch.setattr(type(curve), name, redirected(getattr(type(curve), name)))
    for name in ("mul", "sqr", "inv", "pow", "sqrt"):
        monkeypatch.setattr(ecbatch.PrimeField, name, redirected(getattr(ecbatch.PrimeField, name)))
    monkeypatch.setattr(ecbatch, "hash", redirected(ecbatch.hash))
    monkeypatch.setattr(ecbatch, "to_device", StandIn)
    monkeypatch.setattr(_native, "held_bytes", lambda _: {"gpu": 2, "pinned": 1})


@pytest.fixture
def bench(tmp_path):
    def run(flags, code=0):
        assert main([*flags.split(), "--out", str(tmp_path / "report.json")]) == code
        return json.loads((tmp_path / "report.json").read_text())

    return run


def plant(monkeypatch, owner, name, after):
    """Flips a bit in the middle row of native results, from call number `after` on."""
    function, calls = getattr(owner, name), []

    @functools.wraps(function)
    def spoiled(*operands, **options):
        result = function(*operands, **options)
        if options.get("device") != "reference":
            calls.append(name)
            if len(calls) > after:
                array = result._array if isinstance(result, StandIn) else result
                array[(len(array) // 2, -1)[: array.ndim]] ^= True
        return result

    monkeypatch.setattr(owner, name, spoiled)


def test_without_a_gpu_it_says_what_it_skips(no_gpu, bench):
    report = bench("--curve p256 --rows 5 --only resident cfrg numpy sizes reading footprint cpu")
    sections = report["sections"]
    assert {row["section"] for row in report["skipped"]} == set(sections) - {"reading", "cpu"}
    assert sections["resident"] == sections["numpy"] == report["failures"] == []
    assert [row["rows"] for row in sections["sizes"]] == [1, 4, 5] * 6
    assert [row["call"] for row in sections["footprint"]] == ["import"]
    assert len(sections["reading"]) >= 11
    compared = [(row["threads"], row["peers"][0]["name"]) for row in sections["cpu"]]
    assert compared == [(1, "cryptography")] * 2 + [(2, "cryptography")] * 2


def test_the_forms_of_public_keys(no_gpu, bench):
    records = bench("--rows 3 --only keys")["sections"]["keys"]
    assert [row["rows"] for row in records] == [3] * 5


def test_it_runs_as_a_module():
    command = [sys.executable, "-m", "benchmarks", "--only", "reading", "--rows", "3"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "signatures as DER" in done.stdout


def test_the_gpu_sections_on_a_stand_in(stand_in, bench):
    sections = bench("--curve sm2 --rows 4 --only resident numpy methods sizes")["sections"]
    assert (len(sections["resident"]), len(sections["methods"])) == (13, 6)
    resident = {row["call"]: row["seconds"] for row in sections["resident"]}
    shares = {row["call"]: row for row in sections["numpy"] if "transfer_share" in row}
    assert len(shares) == 8
    assert shares["upmul"]["transfer_share"] == 1 - resident["upmul"] / shares["upmul"]["seconds"]
    assert set(sections["sizes"][0]["seconds"]) == {"cpu", "cuda", "auto"}


def test_the_calls_of_secp256k1_and_the_jobs(stand_in, bench):
    assert len(bench("--curve secp256k1 --rows 3 --only resident")["sections"]["resident"]) == 18
    assert len(bench("--rows 3 --only jobs")["sections"]["jobs"]) == 5


def test_the_sums_are_checked(no_gpu, bench, monkeypatch):
    records = bench("--rows 20 --only sums --curve sm2")["sections"]["sums"]
    assert [record["curve"] for record in records] == ["sm2"] * 7 + ["bn254"] * 7
    monkeypatch.setattr(type(ecbatch.sm2), "msm", lambda self, *_, **__: self.fpmul(1))
    assert len(bench("--rows 20 --only sums --curve sm2", code=1)["failures"]) == 5


def test_the_formats_beside_their_peers(no_gpu, bench, monkeypatch):
    pytest.importorskip("eth_account")
    records = bench("--rows 20 --only formats")["sections"]["formats"]
    peers = ["eth-account", "cryptography", "PyJWT", "embit", "coincurve"]
    assert [row["peer"] for row in records] == peers
    monkeypatch.setattr(ecbatch.jws, "verify_signatures", lambda *_, **__: np.ones(20, bool))
    failures = bench("--rows 20 --only formats", code=1)["failures"]
    assert [each["what"] for each in failures] == ["jws.verify_signatures"]


def test_the_table_of_moduli_on_a_stand_in(stand_in, bench, monkeypatch):
    monkeypatch.setattr(chains, "FUNCTIONS", {})  # which go to the GPU by a way of their own
    records = bench("--rows 2 --only moduli")["sections"]["moduli"]
    assert len({(row["curve"], row["call"]) for row in records}) == 6 * 10


@pytest.fixture
def chains_on_the_cpu(monkeypatch):
    monkeypatch.setattr(chains, "read", lambda operand, kind: read(operand.numpy(), kind))

    class OnCpu(Execution):
        def __init__(self, device, *rest):
            super().__init__({"cuda": "cpu"}[device], *rest)

        def result_of(self, job):
            return StandIn(super().result_of(job))

    monkeypatch.setattr("benchmarks.probes.Execution", OnCpu)


def assert_the_cfrg_section(records, rows):
    def in_each_form(*calls):
        return [*calls, *(f"{call}, {form}" for call in calls for form in FORMS)]

    of_montgomery = in_each_form("ecdh", "public_keys")
    of_edwards = in_each_form("fpmul", "upmul", "sign", "sign one key", "verify", "verify one key")
    expected = [(name, call) for name in ("x25519", "x448") for call in of_montgomery]
    expected += [(name, call) for name in ("ed25519", "ed448") for call in of_edwards]
    expected += [
        (name, f"{function} mod p, {form}")
        for name in ("x25519", "x448", "secp256k1")
        for function in ("products", "squares")
        for form in (*FORMS, "mixed")
    ]
    assert sorted((row["curve"], row["call"]) for row in records) == sorted(expected)
    sizes = {(row["curve"][-3:], row["rows"]) for row in records if "rows" in row}
    assert sizes == {("519", rows), ("448", rows // 4)}
    assert current_form() == "fastest"


@pytest.mark.test_build
def test_the_cfrg_curves_on_a_stand_in(stand_in, chains_on_the_cpu, bench, monkeypatch):
    seen, mixed = [], []

    def noting_the_form(*arguments):
        seen.append(current_form())
        return median_seconds(*arguments)

    def noting_a_mixed_chain(function, rounds, is_mixed):
        mixed.append(is_mixed)
        return probe_settings(function, rounds, is_mixed)

    for module in cfrg, chains:
        monkeypatch.setattr(module, "median_seconds", noting_the_form)
    monkeypatch.setattr(chains, "probe_settings", noting_a_mixed_chain)
    sections = bench("--curve x25519 x448 ed25519 ed448 --rows 8 --only cfrg numpy")["sections"]
    assert_the_cfrg_section(sections["cfrg"], 8)
    assert seen == [row["form"].replace("mixed", "doubles") for row in sections["cfrg"]]
    assert mixed == [row["form"] == "mixed" for row in sections["cfrg"] if "mod p" in row["call"]]
    resident = {(row["curve"], row["call"]): row.get("seconds") for row in sections["cfrg"]}
    shares = [row for row in sections["numpy"] if "transfer_share" in row]
    assert [row["call"] for row in shares] == ["ecdh", "sign one key", "sign", "verify"]
    assert all(row["resident_seconds"] == resident[row["curve"], row["call"]] for row in shares)


@pytest.mark.unsanitized
@pytest.mark.test_build
def test_the_cfrg_curves_on_the_gpu(gpu, bench):
    report = bench("--curve x25519 x448 ed25519 ed448 --rows 200 --only cfrg numpy")
    assert_the_cfrg_section(report["sections"]["cfrg"], 200)
    assert len([row for row in report["sections"]["numpy"] if "transfer_share" in row]) == 4


def test_a_wrong_form_fails_the_run(stand_in, bench, monkeypatch):
    plant(monkeypatch, type(ecbatch.ed25519), "fpmul", 1 + REPEATS)
    report = bench("--curve ed25519 --rows 3 --only cfrg", code=1)
    assert [row["what"] for row in report["failures"]] == [f"ed25519 fpmul, {f}" for f in FORMS]
    assert current_form() == "fastest"


def test_the_peers_of_the_cfrg_curves(no_gpu, bench):
    pytest.importorskip("nacl")
    report = bench("--curve x25519 x448 ed25519 ed448 --rows 4 --only cpu jobs limits methods")
    signing = ["sign one key", "sign", "verify"]
    expected = [("x25519", "ecdh", "cryptography"), ("x448", "ecdh", "cryptography")]
    expected += [("ed25519", call, "PyNaCl") for call in signing]
    expected += [("ed448", call, "cryptography") for call in signing]
    records = report["sections"]["cpu"]
    assert [(row["curve"], row["call"], row["peers"][0]["name"]) for row in records] == expected * 2
    assert [row["threads"] for row in records] == [1] * 8 + [2] * 8


def test_the_footprint_probes_on_a_stand_in(stand_in):
    records = list(fresh.start_and_memory(["p256"], 4))
    assert [row["gpu_bytes"] for row in records if "gpu_bytes" in row] == [2] * 3
    assert [row["rows"] for row in fresh.mapped(["p256"], 4, 10)] == [4, 10]


@pytest.mark.unsanitized
@pytest.mark.test_build
def test_every_section_on_the_gpu(gpu, bench):
    others = [name for name in SECTIONS if "sm9" not in name and name != "lanes"]
    report = bench(f"--curve p256 --rows 20 --mapped-rows 50 --only {' '.join(others)}")
    assert [name for name, records in report["sections"].items() if records] == others


@pytest.fixture
def sm9_without_the_reference(monkeypatch):
    """It takes a tenth of a second a pairing, and test_command.py holds these cases to it."""
    init = Execution.__init__

    def on_the_cpu(self, device, *rest):
        init(self, "cpu" if device == "reference" else device, *rest)

    monkeypatch.setattr(Execution, "__init__", on_the_cpu)


@pytest.fixture
def probes_in_this_process(monkeypatch):
    def run(*arguments):
        return fresh.PROBES[arguments[-2]](*json.loads(arguments[-1]))

    monkeypatch.setattr(footprint, "_python", run)


def assert_the_sm9_section(records, rows):
    rates = {row["call"]: row for row in records if "rows_per_second" in row}
    assert len(rates) == 18
    assert (rates["sign_keys"]["rows"], rates["pairing"]["rows"]) == (rows, rows // 4)
    assert [call for call, row in rates.items() if not row["resident"]] == ["encrypt", "decrypt"]
    assert [row["gaps"]["card"] for row in rates.values() if "gaps" in row] == ["RTX 3080"] * 9
    others = [row["call"].split()[0] for row in records if "rows_per_second" not in row]
    assert others == ["small"] * 4 + ["first"] * 5


def test_sm9_on_a_stand_in(stand_in, sm9_without_the_reference, probes_in_this_process, bench):
    assert_the_sm9_section(bench("--rows 8 --only sm9")["sections"]["sm9"], 8)


@pytest.mark.unsanitized
def test_sm9_on_the_gpu(gpu, sm9_without_the_reference, bench):
    assert_the_sm9_section(bench("--rows 80 --only sm9")["sections"]["sm9"], 80)


@pytest.mark.parametrize("call", ["sign", "encapsulate", "encrypt", "exchange_start"])
@pytest.mark.parametrize("column", [0, -1])
def test_a_wrong_byte_in_what_sm9_draws_is_found(call, column):
    case = getattr(Sm9Workload(3, "cpu"), call)
    result = on_host(case.function(*case.operands, device="cpu"))
    case.check(result)
    result[1, column] ^= 1
    with pytest.raises(checking.WrongResult, match=f"sm9.{call} gave"):
        case.check(result)


@pytest.mark.skipif(SANITIZED, reason="gmalg is pure Python, which is slow in this build")
def test_single_requests_of_sm9_beside_gmalg(no_gpu, bench):
    pytest.importorskip("gmalg")
    records = bench("--rows 1 --only sm9-cpu")["sections"]["sm9-cpu"]
    assert [row["call"] for row in records] == list(sm9_cpu.CALLS)
    for row in records:
        assert (list(row["seconds"]), row["peers"][0]["name"]) == (["known", "new"], "gmalg")


def test_a_wrong_request_fails_the_run(no_gpu, bench, monkeypatch):
    monkeypatch.setitem(sys.modules, "gmalg", None)
    monkeypatch.setattr(sm9_cpu, "CALLS", ("sign_keys", "decapsulate"))
    plant(monkeypatch, type(sm9), "decapsulate", 3)
    report = bench("--rows 1 --only sm9-cpu", code=1)
    assert [row["what"] for row in report["failures"]] == ["sm9 decapsulate"]
    assert [row["what"] for row in report["skipped"]] == ["gmalg"]


@pytest.mark.parametrize(
    ("section", "call", "after"),
    [
        ("resident", "double", 0),
        ("resident", "add", 5),
        ("numpy", "sign_digest", 5),
        ("methods", "upmul", 8),
        ("jobs", "upmul", 3),
        ("reading", "signatures_from_der", 5),
    ],
)
def test_a_wrong_result_fails_the_run(stand_in, bench, monkeypatch, section, call, after):
    plant(monkeypatch, type(ecbatch.p256), call, after)
    report = bench(f"--curve p256 --rows 3 --only {section}", code=1)
    assert report["failures"][0]["why"].startswith("WrongResult")
    assert call not in [row["call"] for row in report["sections"][section]]


def test_a_wrong_peer_fails_the_run(no_gpu, bench, monkeypatch):
    no_gpu["threads"] = 1
    honest = peers.PEERS["secp256k1"].prepare

    def credulous(call, rows):
        return honest(call, rows) if call == "sign_digest" else lambda: [True] * len(rows)

    monkeypatch.setitem(peers.PEERS, "secp256k1", peers.Peer("coincurve", credulous, der=True))
    (failure,) = bench("--curve secp256k1 --rows 3 --only cpu", code=1)["failures"]
    assert "coincurve's verify_digest gave a wrong result" in failure["why"]


@pytest.mark.parametrize("missing", [["openssl"], ["gmssl", "openssl"]])
def test_a_missing_peer_is_reported(no_gpu, bench, monkeypatch, missing):
    no_gpu["threads"] = 1
    monkeypatch.setenv("PATH", "")
    if "gmssl" in missing:
        monkeypatch.setitem(sys.modules, "gmssl", None)
    report = bench("--curve sm2 --rows 2 --only cpu")
    skipped = [(row["what"], row["why"]) for row in report["skipped"]]
    assert skipped == [(f"{name}, threads=1", "missing") for name in missing]
    assert [len(row["peers"]) for row in report["sections"]["cpu"]] == [2 - len(missing)] * 2


def test_the_total_of_openssl_s_processes_is_read(monkeypatch):
    printed = "Got: +F7:0:256:CurveSM2:14.0:19.0 from 0\n+F7:0:256:CurveSM2:30.0:35.5\n"
    done = subprocess.CompletedProcess([], 0, printed, "")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: done)
    assert openssl.sm2_rates(2) == {"sign_digest": 30, "verify_digest": 35.5}


@pytest.mark.parametrize("orders", ["CC", "FF", "CF", "FC"])
def test_large_results_are_compared_in_full(monkeypatch, orders):
    monkeypatch.setattr(checking, "_THREADED_BYTES", 0)
    values = np.arange(37 * 16, dtype=np.uint32).reshape(37, 16)
    found, expected = (values.copy(order) for order in orders)
    checking.expect("it", found, expected)
    found[-1, -1] ^= 1
    with pytest.raises(checking.WrongResult):
        checking.expect("it", found, expected)


def test_the_plot_keeps_its_text(no_gpu, bench, tmp_path):
    plot = pytest.importorskip("benchmarks.plot")
    bench("--rows 2 --only sizes")
    plot.main([str(tmp_path / "report.json"), str(tmp_path / "sizes.svg")])
    assert ">verify_digest, CPU</text>" in (tmp_path / "sizes.svg").read_text()


def test_the_readmes_chart_has_the_figures_of_the_manual(tmp_path):
    pytest.importorskip("benchmarks.peers_plot").main([str(tmp_path / "peers.svg")])
    drawn, kept = (
        re.findall(r">([^<]+)</text>", (folder / "peers.svg").read_text(encoding="utf-8"))
        for folder in (tmp_path, ROOT / "docs")
    )
    assert len(drawn) > 16 and drawn == kept


def chained(curve, domain, operation, row, device, **settings):
    columns = tuple(read(value, curve._kinds.scalar) for value in row)
    job = probe_job(domain, operation, (probe_settings(**settings), *columns), curve._kinds.n_width)
    return ecbatch.to_ints(run_probe(job, device))


@pytest.mark.test_build
def test_the_chain_that_measures_the_multiplier(native_device):
    row = [2**256 - 3]
    found = chained(ecbatch.p256, Domain("probe"), "multiply_adds", row, native_device, rounds=32)
    assert found == [chains.multiply_adds(32, *row)]


@pytest.mark.test_build
@pytest.mark.parametrize("name", ["sm2", "p256", "secp256k1", "p192", "p224", "p384", "p521"])
@pytest.mark.parametrize("function", chains.FUNCTIONS)
@pytest.mark.parametrize("modulus", "pn")
def test_the_chains_that_measure_a_field(name, native_device, function, modulus):
    curve = curve_named(name)
    row, number = [256**curve._kinds.n_width - 3, 3**120], chains.FUNCTIONS[function]
    operation, options = f"chain_mod_{modulus}", {"function": number, "rounds": 32}
    found = chained(curve, curve._domain, operation, row, native_device, **options)
    assert found == [chains.field_chain(function, getattr(curve, modulus), 32, *row)]


@pytest.mark.parametrize("wrong", [False, True])
def test_latency_is_reported_only_with_right_verdicts(
    no_gpu, sm9_without_the_reference, bench, monkeypatch, wrong
):
    monkeypatch.setattr(latency, "LOADS", (200, 1000))
    monkeypatch.setattr(latency, "_KEEPING_UP", 0)
    if wrong:
        monkeypatch.setattr(answers, "listed", lambda verdicts: [True] * len(verdicts))
    report = bench("--rows 20 --only latency", code=wrong)
    records = report["sections"]["latency"]
    assert len(report["failures"]) == 4 * wrong
    assert [row["offered"] for row in records] == ([] if wrong else [None, 200, 1000, 1000] * 2)
    assert all(0 < row["seconds"]["p50"] <= row["seconds"]["p99"] for row in records)


def test_a_folder_is_verified_alone_and_on_clusters(no_gpu, bench):
    records = bench("--rows 70 --only cluster")["sections"]["cluster"]
    assert [(row["workers"], row["rows"]) for row in records] == [(0, 70), (2, 70), (1, 70)]
