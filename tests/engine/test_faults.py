"""An unusable GPU, threads, forks and exits: a right result or a clear error, and no harm after."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ecbatch
from ecbatch import _native, p256, to_device
from support.examples import CALLS, examples
from support.processes import forks_beside_threads, run_python
from support.rows import assert_rows

needs_cuda_build = pytest.mark.skipif(not _native.CUDA_BUILD, reason="built without CUDA")

# Prints what `cuda` raises, what `auto` warns of, and whether the rest is as it should be.
UNUSABLE = """
import warnings, numpy as np, ecbatch
from ecbatch import DeviceError, p256
from ecbatch._base import devices
from ecbatch._ops import estimate

devices.gpu_is_present = lambda: True
estimate.LANES = 1  # so that these rows are worth starting a GPU for
scalars = np.arange(1, 60_000)
{before}
for _ in range(2):
    try:
        p256.is_valid_point(bytes(63) + b"1", device="cuda")
    except DeviceError as error:
        print("raised:", error)
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    results = [p256.fpmul(scalars, device="auto", threads=1) for _ in range(2)]
print("warned:", *(warning.message for warning in caught))
ecbatch.clear_caches()
expected = p256.fpmul(scalars, device="cpu")
right = all(np.array_equal(each, expected) for each in results)
print(right, len(caught), ecbatch.info()["devices"])
"""

DRIVER = """
import ctypes
cuda, primary = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
def ask(name, *arguments):
    assert getattr(cuda, name)(*arguments) == 0, name
def current():
    context = ctypes.c_void_p()
    ask("cuCtxGetCurrent", ctypes.byref(context))
    return context.value
ask("cuInit", 0)
"""

IN_USE = f"""{DRIVER}
resident = ecbatch.to_device(ecbatch.from_ints(scalars, 32))
kept = p256.fpmul(resident)
ask("cuDevicePrimaryCtxRetain", ctypes.byref(primary), 0)
"""

LOSSES = {
    "another library traps": """
ask("cuCtxSetCurrent", primary)
module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
ptx = b".version 7.0\\n.target sm_75\\n.address_size 64\\n.visible .entry stop() { trap; }"
ask("cuModuleLoadData", ctypes.byref(module), ptx)
ask("cuModuleGetFunction", ctypes.byref(kernel), module, b"stop")
ask("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None)
assert cuda.cuCtxSynchronize() != 0
""",
    "an operand is not where it claims": """
class Overstated:
    __cuda_array_interface__ = resident.__cuda_array_interface__ | {"strides": (2**40, 1)}
try:
    p256.sign_digest(Overstated(), bytes(32))
    print("no error")
except DeviceError:
    pass
""",
    # The second release is of the hold that ecbatch has.
    "another library destroys the context": """
ask("cuDevicePrimaryCtxRelease_v2", 0)
ask("cuDevicePrimaryCtxRelease_v2", 0)
""",
}
AFTER_THE_LOSS = """
uses = [kept.__dlpack__, lambda: kept.__cuda_array_interface__, kept.numpy]
for use in (*uses, lambda: p256.is_valid_point(kept), lambda: ecbatch.to_device(scalars)):
    try:
        use()
        print("no error")
    except DeviceError:
        pass
del kept, uses
"""


def assert_unusable(cause, before="", **environment):
    done = run_python(UNUSABLE.format(before=before), **environment)
    assert (done.returncode, done.stderr) == (0, "")
    first, again, warned, rest = done.stdout.splitlines()
    for line, start in ((first, "raised:"), (again, "raised:"), (warned, "warned:")):
        assert line.startswith(start)
        assert cause in line
    assert rest == "True 1 ['cpu', 'reference']"


@needs_cuda_build
def test_no_driver(tmp_path):
    (tmp_path / "libcuda.so.1").write_text("not a library")
    assert_unusable("no NVIDIA driver is installed", LD_LIBRARY_PATH=str(tmp_path))


@needs_cuda_build
def test_an_old_driver(shared_library):
    source = """extern "C" {
        int cuInit(unsigned) { return 0; }
        int cuDriverGetVersion(int* version) { return *version = 11040, 0; }
    }"""
    folder = shared_library("libcuda.so.1", source).parent
    assert_unusable("the NVIDIA driver supports CUDA 11.4", LD_LIBRARY_PATH=str(folder))


@pytest.mark.unsanitized
def test_a_card_that_the_build_has_no_code_for(gpu):
    # The first makes the driver ignore the machine code, and the second the PTX.
    settings = {"CUDA_FORCE_PTX_JIT": "1", "CUDA_DISABLE_PTX_JIT": "1", "CUDA_CACHE_DISABLE": "1"}
    assert_unusable("this build cannot run on the", **settings)


@pytest.mark.unsanitized
@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_context(gpu, loss):
    assert_unusable("CUDA", IN_USE + LOSSES[loss] + AFTER_THE_LOSS)


@pytest.mark.parametrize(("kib", "blocks"), [(64, 1), (164, 2)], ids=["as a T4", "as an A100"])
def test_less_shared_memory(gpu, curve, kib, blocks):
    try:
        assert _native.cap_shared_memory(0, kib << 10) <= blocks
        for call in CALLS:
            example = examples(curve.name)[call]
            columns, expected = example.take(np.arange(601) % len(example.expected))
            methods = [{"method": "affine"}] if example.method in ("fpmul", "upmul") else []
            for options in ({}, *methods):
                assert_rows(example.run(curve, columns, device=gpu, **options), expected)
    finally:
        _native.cap_shared_memory(0, 2**30)


@pytest.mark.unsanitized
def test_the_callers_context_stays_current(gpu):
    code = f"""{DRIVER}
import numpy as np, ecbatch
def use():
    points = ecbatch.p256.fpmul(ecbatch.to_device(np.arange(9)))
    points.numpy(), ecbatch.info(), ecbatch.p256.fpmul(np.arange(300_000), device="cuda")
    try:
        ecbatch.p256.public_keys(0, device="cuda")
    except ValueError:
        del points
    ecbatch.clear_caches()
    return current()
print(use())
own = ctypes.c_void_p()
ask("cuCtxCreate_v2", ctypes.byref(own), 0, 0)
print(use() == own.value)
"""
    done = run_python(code)
    assert done.stdout == "None\nTrue\n", done.stderr


def test_the_callers_stream_stays_current(gpu):
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        points = p256.fpmul(torch.ones((9, 32), dtype=torch.uint8, device="cuda"))
        assert torch.cuda.current_stream() == stream
        assert p256.is_valid_point(torch.from_dlpack(points)).numpy().all()


def test_sixteen_threads_while_the_caches_are_cleared(native_device):
    rows = {"cuda": 150_000, "cpu": 400, "_model": 5}[native_device]
    together = threading.Barrier(16)

    def work(number):
        place = to_device if native_device == "cuda" and number % 2 else np.asarray
        keys = p256.generate_keys(rows, device=native_device)
        together.wait()
        for _ in range(2):
            signatures = p256.sign(place(keys), keys, device=native_device)
            if number % 8 == 0:
                ecbatch.clear_caches()
            keys[number % rows, -1] ^= 1
            points = p256.public_keys(keys, device=native_device)
            verdicts = p256.verify(points, keys, signatures, device=native_device)
            verdicts = verdicts.numpy() if place is to_device else verdicts
            assert np.flatnonzero(~verdicts).tolist() == [number % rows]

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))


@forks_beside_threads
def test_forks_while_other_threads_are_in_calls():
    code = """if True:
        import os, signal, threading, ecbatch
        expected = ecbatch.sm2.fpmul(5, device="reference")
        def work():
            while True:
                ecbatch.sm2.fpmul([5] * 40, device="cpu")
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        for _ in range(25):
            if os.fork() == 0:
                signal.alarm(60)
                os._exit(not (ecbatch.sm2.fpmul([5] * 40, device="cpu") == expected).all())
            print(os.wait()[1], end="")
    """
    assert run_python(code).stdout == "0" * 25


@pytest.mark.unsanitized
@pytest.mark.parametrize("rows", [16, 10**6])
def test_python_exits_while_a_daemon_thread_is_in_a_call(native_device, rows):
    code = """if True:
        import sys, threading, time, numpy as np, ecbatch
        def call():
            return ecbatch.sm2.fpmul(np.arange(int(sys.argv[1])), device=sys.argv[2])
        def work():
            while True:
                call()
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)
        alive = ecbatch.sm2.fpmul(1, device=sys.argv[2])
        threading.Thread(target=work, daemon=True).start()
        keeps_the_interpreter_shutting_down = Slow()
        time.sleep(0.2)
    """
    done = run_python(code, str(rows), native_device)
    assert (done.returncode, done.stderr) == (0, "")
