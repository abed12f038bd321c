"""Choosing a device, and how a call behaves among threads, signals and processes."""

import math
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import ecbatch
from ecbatch import DeviceError, _native, sm2
from ecbatch._base import cgroups, devices
from ecbatch._engine import automatic, self_test
from support.examples import CALLS, examples
from support.oracles import oracle
from support.processes import SLOWNESS, run_python
from support.rows import assert_rows


@pytest.fixture
def backends(monkeypatch):
    """The back ends that calls ask for, in a fresh "auto". Nothing is computed."""
    # The sizes of these tests are on either side of the crossing for a CPU without lanes.
    monkeypatch.setattr("ecbatch._ops.estimate.LANES", 1)
    asked = []
    monkeypatch.delenv("ECBATCH_DEVICE", raising=False)
    monkeypatch.setattr(automatic, "choice", automatic.Choice())
    monkeypatch.setattr(devices, "started", set())
    monkeypatch.setattr(self_test, "require_passed", lambda *_: None)
    monkeypatch.setattr(_native, "run", lambda backend, *_, **__: asked.append(backend))
    return asked


def multiply(rows, **options):
    return sm2.upmul(np.ones(rows, np.int64), oracle("sm2").point(1), threads=2, **options)


def refuse(ordinal):
    raise DeviceError("the driver is too old")


def test_info():
    facts = ecbatch.info()
    assert facts["devices"][-2:] == ["cpu", "reference"]
    assert facts["version"][0].isdigit()
    assert "cuda" in facts["devices"] or facts["cuda_error"]
    assert ("cuda" in facts["devices"]) == ("cuda:0" in facts["gpus"])


def test_auto_keeps_a_small_call_from_starting_cuda(backends, monkeypatch):
    monkeypatch.setattr(_native, "open_gpu", lambda _: pytest.fail("CUDA was started"))
    multiply(1)
    multiply(1000)
    assert backends == ["cpu", "cpu"]


def test_auto_gives_the_gpu_large_calls_and_then_middling_ones(backends, monkeypatch):
    monkeypatch.setattr(_native, "open_gpu", lambda _: "a GPU")
    for rows in (1000, 10**6, 1000, 1):
        multiply(rows)
    assert backends == ["cpu", "cuda", "cuda", "cpu"]


def test_auto_starts_cuda_for_many_middling_calls(backends, monkeypatch):
    monkeypatch.setattr(_native, "open_gpu", lambda _: "a GPU")
    for _ in range(50):
        multiply(1000)
    assert (backends[0], backends[-1]) == ("cpu", "cuda")


def start_timed_gpu(monkeypatch, clock):
    monkeypatch.setattr("ecbatch._engine.execution.time", SimpleNamespace(perf_counter=clock))
    monkeypatch.setattr(_native, "open_gpu", lambda _: "a GPU")
    devices.started.add(devices.GPU)


@pytest.mark.parametrize(("cpu_ms", "gpu_ms"), [(0.5, 2.0), (2.0, 0.5)])
def test_auto_learns_which_is_faster_near_the_crossing(backends, monkeypatch, cpu_ms, gpu_ms):
    def clock():
        # The GPU's first call is slow, as it is when it builds tables.
        gpu_calls = backends.count("cuda")
        return (backends.count("cpu") * cpu_ms + gpu_calls * gpu_ms + 50 * (gpu_calls > 0)) / 1e3

    start_timed_gpu(monkeypatch, clock)
    for _ in range(8):
        multiply(32)
    assert set(backends[4:]) == {"cpu" if cpu_ms < gpu_ms else "cuda"}


def test_auto_carries_what_it_learnt_to_another_size(backends, monkeypatch):
    def clock():
        return (backends.count("cpu") * 3 + backends.count("cuda") * 0.8) / 1e3

    start_timed_gpu(monkeypatch, clock)
    for rows in [31] * 4 + [48] * 4:
        multiply(rows)
    assert sorted(backends[:4]) == ["cpu", "cpu", "cuda", "cuda"]
    assert backends[4:] == ["cuda"] * 4


def test_auto_goes_back_to_a_gpu_that_was_busy(backends, monkeypatch):
    def clock():
        gpu_calls = backends.count("cuda")
        return backends.count("cpu") * 0.05 + min(gpu_calls, 2) * 0.5 + gpu_calls * 0.001

    start_timed_gpu(monkeypatch, clock)
    for _ in range(20):
        multiply(2000)
    assert (backends[:3], backends[-8:]) == (["cuda", "cuda", "cpu"], ["cuda"] * 8)


def fail_on_the_gpu(backends, monkeypatch, times):
    def run(backend, *_, **__):
        backends.append(backend)
        if backend == "cuda" and backends.count("cuda") <= times:
            raise DeviceError("out of memory")

    monkeypatch.setattr(_native, "run", run)
    devices.started.add(devices.GPU)


def test_auto_leaves_a_gpu_that_is_lost(backends, monkeypatch):
    fail_on_the_gpu(backends, monkeypatch, 2)
    monkeypatch.setattr(_native, "open_gpu", refuse)
    with pytest.warns(RuntimeWarning, match="the driver is too old"):
        multiply(10**6)
    multiply(10**6)
    assert backends == ["cuda", "cpu", "cpu"]


def test_auto_gives_the_cpu_one_call_that_failed_on_a_sound_gpu(backends, monkeypatch):
    fail_on_the_gpu(backends, monkeypatch, 1)
    monkeypatch.setattr(_native, "open_gpu", lambda _: "a GPU")
    with pytest.warns(RuntimeWarning, match="out of memory"):
        multiply(10**6)
    multiply(10**6)
    assert backends == ["cuda", "cpu", "cuda"]


def test_auto_returns_to_a_gpu_that_has_since_taken_a_call(backends, monkeypatch):
    monkeypatch.setattr(_native, "open_gpu", refuse)
    monkeypatch.setattr(devices, "gpu_is_present", lambda: False)
    for device in ("auto", "cuda", "auto"):
        multiply(10**6, device=device)
    assert backends == ["cpu", "cuda", "cuda"]


def test_auto_tries_again_a_gpu_that_was_full_ever_more_seldom(backends, monkeypatch):
    tries = []

    def open_gpu(_):
        tries.append(len(backends))
        if len(tries) <= 3:
            raise DeviceError("out of memory")

    monkeypatch.setattr(_native, "open_gpu", open_gpu)
    monkeypatch.setattr(devices, "gpu_is_present", lambda: True)
    with pytest.warns(RuntimeWarning, match="out of memory") as caught:
        for _ in range(100):
            multiply(10_000)
    first, second, third = np.diff(tries)
    assert 1 < first < second < third
    assert (backends.index("cuda"), set(backends[tries[-1] :])) == (tries[-1], {"cuda"})
    assert len(caught) == 1


def test_auto_counts_the_time_that_a_slow_cpu_really_took(backends, monkeypatch):
    clock = SimpleNamespace(perf_counter=lambda: 0.1 * len(backends))
    monkeypatch.setattr("ecbatch._engine.execution.time", clock)
    monkeypatch.setattr(_native, "open_gpu", lambda _: "a GPU")
    for _ in range(6):
        multiply(100)  # which is estimated at 3 ms
    assert backends == ["cpu"] * 5 + ["cuda"]


@pytest.mark.parametrize("threads", [None, 128])
@pytest.mark.parametrize(("quota", "device"), [(2, "cuda"), (math.inf, "cpu")])
def test_auto_allows_for_a_quota_on_a_large_host(backends, monkeypatch, threads, quota, device):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(128))
    monkeypatch.setattr(devices, "cpu_quota", lambda: quota)
    monkeypatch.setattr(_native, "open_gpu", lambda _: "a GPU")
    sm2.upmul(np.ones(500_000, np.int64), oracle("sm2").point(1), threads=threads)
    assert backends == [device]


V1 = "5:memory:/job\n4:cpu,cpuacct:/docker/abc\n0::/\n"


@pytest.mark.parametrize(
    ("groups", "files", "quota"),
    [
        ("0::/\n", {"cpu.max": "200000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "max 100000\n"}, math.inf),
        ("0::/a:1/b\n", {"a:1/cpu.max": "50000 100000\n", "a:1/b/cpu.max": "400000 100000\n"}, 0.5),
        ("0::/a\n", {"other/cpu.max": "50000 100000\n"}, math.inf),
        (V1, {"cpu/cpu.cfs_quota_us": "150000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1.5),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, math.inf),
        (None, {}, math.inf),
    ],
)
def test_reading_the_quota(tmp_path, groups, files, quota):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroups.cpu_quota(str(tmp_path)) == quota


def test_a_gpu_that_was_asked_for_has_no_stand_in(backends, monkeypatch):
    fail_on_the_gpu(backends, monkeypatch, 1)
    with pytest.raises(DeviceError, match="out of memory"):
        multiply(10**6, device="cuda")
    assert backends == ["cuda"]


@pytest.mark.parametrize("before", [0, 8191, 8192, 20_000])
def test_auto_keeps_one_long_message_on_the_cpu(backends, monkeypatch, before):
    monkeypatch.setattr(_native, "open_gpu", lambda _: "a GPU")
    devices.started.add(devices.GPU)
    ecbatch.hash("sm3", [b"short"] * before + [bytes(50 * 2**20)])
    assert backends == ["cpu"]


def test_auto_warns_once_about_an_unusable_gpu(backends, monkeypatch):
    monkeypatch.setattr(_native, "open_gpu", refuse)
    monkeypatch.setattr(devices, "gpu_is_present", lambda: True)
    with pytest.warns(RuntimeWarning, match="the driver is too old") as caught:
        multiply(10**6)
    multiply(10**6)  # A second warning would be an error.
    assert [warning.filename for warning in caught] == [__file__]
    assert backends == ["cpu", "cpu"]


def test_auto_is_silent_without_a_gpu(backends, monkeypatch, recwarn):
    monkeypatch.setattr(_native, "open_gpu", refuse)
    monkeypatch.setattr(devices, "gpu_is_present", lambda: False)
    multiply(10**6)
    assert (backends, len(recwarn)) == (["cpu"], 0)


def test_the_environment_sets_the_default(backends, monkeypatch):
    monkeypatch.setenv("ECBATCH_DEVICE", "cuda")
    multiply(1)
    multiply(1, device="auto")
    assert backends == ["cuda", "cpu"]
    monkeypatch.setenv("ECBATCH_DEVICE", "gpu")
    with pytest.raises(ValueError, match=r"ECBATCH_DEVICE.*'gpu'"):
        multiply(1)


@pytest.mark.parametrize("rows", [0, 1])
def test_a_gpu_that_is_not_there(rows):
    with pytest.raises(DeviceError, match=r"GPU|CUDA|driver"):
        multiply(rows, device="cuda:99")


def test_a_hidden_gpu_is_refused_by_name_and_passed_over_by_auto():
    code = """if True:
        import ecbatch, numpy, warnings
        warnings.simplefilter("error")
        print(ecbatch.info()["devices"], len(ecbatch.sm2.fpmul(numpy.arange(40_000), threads=1)))
        ecbatch.sm2.fpmul(1, device="cuda")
    """
    done = run_python(code, CUDA_VISIBLE_DEVICES="", ECBATCH_DEVICE="auto")
    assert done.stdout == "['cpu', 'reference'] 40000\n"
    assert "ecbatch.DeviceError" in done.stderr


def test_importing_leaves_out_slow_modules():
    code = """if True:
        import sys, numpy
        before = set(sys.modules)
        import ecbatch
        print(sorted({"hashlib", "pathlib", "random", "tqdm"} & sys.modules.keys() - before))
    """
    assert run_python(code).stdout == "[]\n"


def test_importing_and_small_calls_load_no_driver():
    code = (
        "import ecbatch; ecbatch.sm2.fpmul(5); print('libcuda' in open('/proc/self/maps').read())"
    )
    assert run_python(code, ECBATCH_DEVICE="auto").stdout == "False\n"


def test_calls_from_many_threads(native_device):
    def call(index):
        name = ["sm2", "p256", "secp256k1"][index % 3]
        example = cases[name][CALLS[index // 3 % len(CALLS)]]
        return example.run(ecbatch.curve(name), example.columns, device=native_device), example

    cases = {name: examples(name) for name in ("sm2", "p256", "secp256k1")}
    with ThreadPoolExecutor(20) as pool:
        for found, example in pool.map(call, range(108)):
            assert_rows(found, example.expected)


def slow_call(device):
    """Takes several seconds: one thread hashes the same megabyte over and over."""
    length, count = (2**20, 10**4) if device != "cuda" else (2**28, 1)
    messages = np.broadcast_to(np.zeros(length, np.uint8), (count, length))
    return ecbatch.hash("sm3", messages, device=device, threads=1)


@pytest.mark.unsanitized
def test_other_threads_run_during_a_call_and_can_interrupt_it(native_device):
    sent = []

    def interrupt():
        sent.append(time.monotonic())
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    ecbatch.hash("sm3", b"", device=native_device)
    # The timer needs the GIL, and would be late if the call held it.
    timer = threading.Timer(0.3, interrupt)
    # A shell starts a background job with SIGINT ignored, and Python then installs no handler.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    started = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            slow_call(native_device)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, inherited)
    assert sent[0] - started < SLOWNESS
    assert time.monotonic() - sent[0] < SLOWNESS
    assert_rows(sm2.fpmul(2, device=native_device), [oracle("sm2").point(2)])


def test_progress_counts_every_row(device, capsys):
    found = ecbatch.hash("sha256", [b"a"] * 200, device=device, progress=True)
    assert np.array_equal(found, ecbatch.hash("sha256", [b"a"] * 200, device="reference"))
    assert "200/200" in capsys.readouterr().err


@pytest.mark.unsanitized
def test_a_forked_child_is_refused_the_gpu_and_keeps_the_cpu(gpu):
    code = """if True:
        import ecbatch, os
        point = ecbatch.sm2.fpmul(7, device="cuda")
        if os.fork() == 0:
            try:
                ecbatch.sm2.fpmul(7, device="cuda")
            except ecbatch.DeviceError as error:
                found = ecbatch.sm2.fpmul([7] * 9000)
                print("fork" in str(error), (found == point).all(), flush=True)
            os._exit(0)
        os.wait()
        print((ecbatch.sm2.fpmul(7, device="cuda") == point).all())
    """
    assert run_python(code, ECBATCH_DEVICE="auto").stdout == "True True\nTrue\n"


@pytest.mark.unsanitized
def test_the_ptx_runs_too(gpu):
    # The driver then ignores the machine code, as it must on a card that the build has none for.
    if "compute_" not in ecbatch.info()["cuda_build"]:
        pytest.skip("CUDAARCHS chose the targets of this build")
    code = """if True:
        import ecbatch
        found, expected = (ecbatch.hash("sm3", b"abc", device=name) for name in ("cuda", "cpu"))
        print((found == expected).all())
    """
    assert run_python(code, CUDA_FORCE_PTX_JIT="1").stdout == "True\n"
