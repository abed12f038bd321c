"""The `ecbatch` command."""

import json
import subprocess
import sys
from importlib import metadata, resources

import pytest

import ecbatch
from ecbatch import _native
from ecbatch._cli import comparison
from ecbatch._cli.checking import WrongResult
from ecbatch._cli.command import main
from ecbatch._engine import self_test

TIMED = ["sign_digest", "verify_digest", "fpmul", "upmul"]


@pytest.fixture
def spoil(monkeypatch):
    """Makes a native operation give a wrong last row, from its call number `after` on."""
    run = _native.run

    def install(operation, after=0):
        calls = []

        def spoiled(backend, ordinal, suite, name, operands, out, status, *rest, **options):
            any_bad = run(backend, ordinal, suite, name, operands, out, status, *rest, **options)
            if not any_bad:
                status[:] = 0
            calls.append(name)
            if name == operation and calls.count(name) > after:
                (status if out is None else out)[-1] ^= 1
            return bool(status.any())

        monkeypatch.setattr(_native, "run", spoiled)

    return install


def test_the_package_ships_its_command_and_types():
    (entry,) = metadata.entry_points(group="console_scripts", name="ecbatch")
    assert entry.load() is main
    assert (resources.files("ecbatch") / "py.typed").is_file()
    assert (resources.files("ecbatch") / "_native.pyi").is_file()


def test_info_tests_each_device():
    done = subprocess.run([sys.executable, "-m", "ecbatch", "info"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert ecbatch.info()["version"] in done.stdout
    for device in ecbatch.info()["devices"]:
        assert f"self-test on {device}: passed" in done.stdout


def test_a_reader_that_leaves_changes_no_status():
    command = [sys.executable, "-m", "ecbatch", "bench", "--rows", "1", "--device", "cpu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_info_reports_a_device_that_is_wrong(spoil, capsys):
    spoil("hash")
    assert main(["info"]) == 1
    assert "self-test on cpu: FAILED" in capsys.readouterr().out


def test_bench_prints_json(native_device, capsys):
    assert (
        main(["bench", "--curve", "P-256", "--rows", "40", "--device", native_device, "--json"])
        == 0
    )
    results = json.loads(capsys.readouterr().out)["results"]
    assert [(row["curve"], row["call"]) for row in results] == [("p256", call) for call in TIMED]
    for row in results:
        assert (row["device"], row["rows"]) == (native_device, 40)
        assert row["rows_per_second"] == pytest.approx(40 / row["seconds"])


def test_bench_takes_the_curves_of_the_rfcs(native_device, capsys):
    of_edwards, of_montgomery = ["sign", "verify", "fpmul", "upmul"], ["public_keys", "ecdh"]
    calls = {"Ed25519": of_edwards, "ed448": of_edwards, "X25519": of_montgomery}
    calls["x448"] = of_montgomery
    assert main(["bench", "--curve", *calls, "--rows", "3", "--device", native_device]) == 0
    lines = capsys.readouterr().out.splitlines()[1:]
    expected = [[name.lower(), call] for name in calls for call in calls[name]]
    assert [line.split()[:2] for line in lines] == expected


def test_bench_takes_sm9(fast_device, capsys):
    assert main(["bench", "--curve", "SM9", "--rows", "2", "--device", fast_device]) == 0
    lines = capsys.readouterr().out.splitlines()[1:]
    calls = "sign", "verify", "encapsulate", "decapsulate", "pairing"
    assert [line.split()[:2] for line in lines] == [["sm9", call] for call in calls]


def test_bench_covers_the_main_curves_by_default(capsys):
    assert main(["bench", "--rows", "1"]) == 0
    lines = capsys.readouterr().out.splitlines()[1:]
    expected = [[name, call] for name in ("sm2", "p256", "secp256k1") for call in TIMED]
    assert [line.split()[:2] for line in lines] == expected


@pytest.mark.parametrize(
    ("operation", "after"),
    [("sign_digest", 3), ("verify_digest", 10), ("fpmul", 0), ("fpmul", 3), ("upmul", 3)],
)
def test_bench_gives_no_rate_for_a_wrong_result(spoil, capsys, operation, after):
    spoil(operation, after)
    assert main(["bench", "--curve", "sm2", "--rows", "3", "--device", "cpu"]) == 1
    printed = capsys.readouterr()
    assert f"sm2.{operation} gave a wrong result" in printed.err
    assert operation not in printed.out


@pytest.mark.parametrize(
    ("name", "operation", "after"),
    [
        ("ed25519", "sign", 0),
        ("ed25519", "sign", 4),
        ("ed25519", "verify", 3),
        ("ed25519", "fpmul", 0),
        ("ed25519", "upmul", 3),
        ("x25519", "public_keys", 0),
        ("x25519", "ecdh", 0),
        ("x25519", "ecdh", 4),
    ],
)
def test_nor_on_the_curves_of_the_rfcs(spoil, capsys, name, operation, after):
    ecbatch.curve(name).generate_keys(1, device="cpu")  # The test at first use is not the subject.
    spoil(operation, after)
    assert main(["bench", "--curve", name, "--rows", "3", "--device", "cpu"]) == 1
    printed = capsys.readouterr()
    assert f"{name}.{operation} gave a wrong result" in printed.err
    assert operation not in printed.out


def test_nor_on_sm9(spoil, capsys, monkeypatch):
    monkeypatch.setattr(self_test, "require_passed", lambda *_: None)  # It would find it first.
    spoil("sign", 2)
    assert main(["bench", "--curve", "sm9", "--rows", "3", "--device", "cpu"]) == 1
    printed = capsys.readouterr()
    assert "sm9.sign gave a wrong result" in printed.err
    assert "sign" not in printed.out


@pytest.mark.parametrize(("name", "call"), [("x448", "ecdh"), ("ed448", "sign")])
def test_info_covers_the_curves_of_the_rfcs(monkeypatch, name, call):
    honest = getattr(type(ecbatch.curve(name)), call)

    def spoiled(curve, *operands, device):
        return honest(curve, *operands, device=device) ^ (curve.name == name and device == "cpu")

    monkeypatch.setattr(type(ecbatch.curve(name)), call, spoiled)
    monkeypatch.setattr(comparison, "CURVES", ())
    with pytest.raises(WrongResult, match=f"{name}.{call} gave a wrong result"):
        comparison.compare_with_reference("cpu")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--curve", "p257"], "p257"),
        (["--rows", "0"], "--rows"),
        (["--device", "tpu"], "tpu"),
        (["--device", "cuda:99", "--rows", "1"], "ecbatch: "),
    ],
)
def test_bench_names_what_it_cannot_do(capsys, flags, cause):
    assert main(["bench", *flags]) == 2
    assert cause in capsys.readouterr().err
