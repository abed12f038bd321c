"""Fixtures that run a test on every device and curve, and that find the conformance vectors."""

import gc
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import ecbatch
from checks.cases.forms import computing_on
from ecbatch import _native
from ecbatch._curves.named import MAIN_CURVES
from ecbatch._engine import running
from support.batching import Gate
from support.devices import pass_self_tests, usable

pytest_plugins = [
    "support.fast_reference",
    "support.lanes",
    "support.ordinary_build",
    "support.whole_gpu",
]

# "_model" is the GPU's 32-bit arithmetic, run on the host.
NATIVE_DEVICES = ["cpu", "_model", "cuda"]


def pytest_addoption(parser):
    parser.addoption(
        "--put-off", metavar="FILE", help="skip tests with long kernels; list them here"
    )
    parser.addoption("--one-thread", action="store_true", help="feed the GPU from one thread")


@pytest.hookimpl(tryfirst=True)  # before `-m` reads the marks
def pytest_collection_modifyitems(items):
    for item in items:
        values = item.callspec.params.values() if hasattr(item, "callspec") else ()
        given = {value for value in values if isinstance(value, str)}
        if any(given.issuperset(mark.args) for mark in item.iter_markers("slow_on")):
            item.add_marker("slow")


def pytest_collection_finish():
    # What exists by now stays, so the garbage collector need not go through it again and again.
    gc.collect()
    gc.freeze()


def pytest_sessionfinish():
    ecbatch.clear_caches()  # It waits for the whole GPU, and only then does racecheck report.


@pytest.fixture(autouse=True)
def sanitizer_limits(request, monkeypatch):
    path, alone = map(request.config.getoption, ("put_off", "one_thread"))
    run = running.run_once

    def run_within_limits(device, estimate, *rest):
        job = estimate.job
        if path and (job.rows > 2000 or any(column.longest() > 2**16 for column in job.columns)):
            with open(path, "a", encoding="utf-8") as file:
                print(request.node.nodeid, file=file)
            pytest.skip("put off")
        if alone:
            estimate.threads = 1
        return run(device, estimate, *rest)

    if path or alone:
        monkeypatch.setattr(running, "run_once", run_within_limits)


@pytest.fixture(scope="session", autouse=True)
def host_devices_are_tested():
    for backend in _native.BACKENDS:
        pass_self_tests(backend)


@pytest.fixture(params=["reference", *NATIVE_DEVICES])
def device(request):
    return usable(request.param)


@pytest.fixture(params=NATIVE_DEVICES)
def native_device(request):
    return usable(request.param)


@pytest.fixture(params=["cpu", "cuda"])
def fast_device(request):
    """For hundreds of pairings, which take the model too long."""
    return usable(request.param)


# The parameter puts "cuda" in the test's name, so that `-k cuda` selects every GPU test.
@pytest.fixture(params=["cuda"])
def gpu(request):
    return usable(request.param)


@pytest.fixture(params=["integers", "doubles"])
def field_form(request):
    with computing_on(request.param):
        yield


@pytest.fixture(
    params=[
        "reference",
        "cpu",
        *(f"{each}-{form}" for each in ("_model", "cuda") for form in ("integers", "doubles")),
    ]
)
def device_and_form(request):
    """As `device`, with each form of the field on those that have a choice."""
    device, _, form = request.param.partition("-")
    usable(device)
    with computing_on(form or "fastest"):
        yield device


@pytest.fixture(params=[curve.name for curve in MAIN_CURVES])
def curve(request):
    return getattr(ecbatch, request.param)


@pytest.fixture(params=["p256", "secp256k1"])
def ecdsa_curve(request):
    return getattr(ecbatch, request.param)


@pytest.fixture
def gate(monkeypatch):
    monkeypatch.setattr(_native, "run", Gate(_native.run))
    return _native.run


@pytest.fixture
def shared_library(tmp_path):
    """Compiles C++ source into a library of that name, and gives its path."""
    if not shutil.which("c++"):
        pytest.skip("there is no C++ compiler")

    def build(name, source):
        command = ["c++", "-shared", "-fPIC", "-x", "c++", "-", "-o", tmp_path / name]
        subprocess.run(command, input=source, text=True, check=True)
        return tmp_path / name

    return build


@pytest.fixture
def samples():
    """The folder of public files that is beside $ECBATCH_VECTORS."""
    folder = Path(os.environ.get("ECBATCH_VECTORS") or ".").resolve().parent / "samples"
    if not os.environ.get("ECBATCH_VECTORS") or not folder.is_dir():
        pytest.skip("there is no folder of samples beside $ECBATCH_VECTORS")
    return folder


@pytest.fixture
def vectors():
    """Gives the cases of one file in $ECBATCH_VECTORS, by its name without the suffix."""
    folder = os.environ.get("ECBATCH_VECTORS")
    if not folder:
        pytest.skip("ECBATCH_VECTORS does not name a folder of conformance vectors")

    def load(name):
        cases = json.loads((Path(folder) / f"{name}.json").read_text(encoding="utf-8"))["cases"]
        assert cases, f"{name}.json has no cases"
        return cases

    return load
