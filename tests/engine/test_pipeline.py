"""Large calls on the GPU: their memory, a card with little left, and stopping them."""

import numpy as np
import pytest

import ecbatch
from ecbatch import _native, p256, to_device
from support.processes import run_python

MIB = 2**20

# Takes all but a part of the card's memory, which would fail any test that ran beside it.
BUSY = """
import subprocess, sys, warnings, numpy as np, ecbatch
from ecbatch import DeviceError, _native, p256

keys = p256.generate_keys(2**20, device="cpu")
digests = keys[::-1]
points = p256.public_keys(keys, device="cuda")
signatures = p256.sign_digest(keys, digests, device="cuda")
signatures[5::7, 0] ^= 1
expected = np.arange(len(keys)) % 7 != 5
p256.verify_digest(points[:9], digests[:9], signatures[:9], device="cuda")
total = p256.msm(keys, points, vartime=True, device="cpu")
ecbatch.clear_caches()

def verify():
    found = p256.verify_digest(points, digests, signatures, device="cuda")
    return np.array_equal(found, expected), _native.held_bytes(0)["gpu"] // 2**20

spare, taken = _native.allocate(0, 100 * 2**20), []
for power in range(36, 20, -1):
    try:
        while True:
            taken.append(_native.allocate(0, 2**power))
    except DeviceError:
        pass
try:
    verify()
except DeviceError as error:
    print("out of memory" in str(error))
with warnings.catch_warnings(record=True) as caught:
    some = (column[:20_000] for column in (points, digests, signatures))
    found = p256.verify_digest(*some, device="auto")
print(np.array_equal(found, expected[:20_000]), "out of memory" in str(caught[0].message))
sys.stdout.flush()
subprocess.run([sys.executable, "-c", sys.argv[1]])
del spare
right, held = verify()
print(right, held <= 104)
print(np.array_equal(p256.msm(keys, points, vartime=True, device="cuda"), total))
del taken
right, held = verify()
print(right, held > 200)
"""

# Another process, which finds no room even for CUDA itself.
LATECOMER = """
import ecbatch
try:
    ecbatch.sm2.fpmul(1, device="cuda")
except ecbatch.DeviceError as error:
    print(ecbatch.info()["devices"], "memory" in str(error) or "busy" in str(error))
"""

FILLING = """
import sys
from ecbatch import DeviceError, _native
taken = []
for power in range(36, 20, -1):
    try:
        while True:
            taken.append(_native.allocate(0, 2**power))
    except DeviceError:
        pass
print(flush=True)
sys.stdin.read()
"""

# A process that starts while the card is full, and goes on after it has room again.
PATIENT = """
import subprocess, sys, warnings, numpy as np, ecbatch
from ecbatch import _native, sm2
from ecbatch._ops import estimate

estimate.LANES = 1  # so that these rows are worth starting a GPU for
pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
other = subprocess.Popen([sys.executable, "-c", sys.argv[1]], **pipes)
other.stdout.readline()
backends, run = [], _native.run
_native.run = lambda backend, *a, **k: backends.append(backend) or run(backend, *a, **k)
scalars = np.arange(1, 120_000)
with warnings.catch_warnings(record=True) as caught:
    expected = sm2.fpmul(scalars, device="auto", threads=1)
print(backends[-1], len(caught))
other.communicate()
print(np.array_equal(sm2.fpmul(scalars, device="auto", threads=1), expected), backends[-1])
"""

INTERRUPTED = """
import signal, threading, time, numpy as np, ecbatch

signal.signal(signal.SIGINT, signal.default_int_handler)
scalars = ecbatch.sm2.generate_keys(2**26, device="cuda")
scalars = {place}(scalars)
point = ecbatch.sm2.fpmul(1, device="cuda")
threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
start = time.monotonic()
try:
    ecbatch.sm2.upmul(scalars, point, method="affine", device="cuda", progress=True)
except KeyboardInterrupt:
    print(time.monotonic() - start < 1.3, end=" ")
    print((ecbatch.sm2.upmul(1, point, device="cuda") == point).all())
"""


@pytest.mark.parametrize("threads", [1, 3, None])
@pytest.mark.parametrize("place", [np.asarray, to_device])
def test_many_chunks_agree_with_the_cpu(gpu, threads, place):
    def on_host(result):
        return result if isinstance(result, np.ndarray) else result.numpy()

    count, options = 1_700_003, {"device": gpu, "threads": threads}
    keys = p256.generate_keys(count, **options)
    digests, sample = keys[::-1], np.r_[0:count:4001, count - 1]
    points = p256.public_keys(place(keys), **options)
    assert np.array_equal(on_host(points)[sample], p256.public_keys(keys[sample], device="cpu"))
    for vartime in (False, True):
        affine = p256.fpmul(place(keys), vartime=vartime, method="affine", **options)
        assert np.array_equal(on_host(affine), on_host(points))
    shared = [
        p256.upmul(place(digests), points, method=m, **options) for m in ("affine", "jacobian")
    ]
    assert np.array_equal(*map(on_host, shared))
    signatures = on_host(p256.sign_digest(place(keys), place(digests), **options))
    signatures[::1001, 40] ^= 4
    verdicts = p256.verify_digest(points, place(digests), place(signatures), **options)
    assert np.array_equal(on_host(verdicts), np.arange(count) % 1001 != 0)


def test_memory_stays_bounded(gpu, tmp_path):
    keys = np.lib.format.open_memmap(tmp_path / "keys.npy", "w+", np.uint8, (3 * MIB, 32))
    keys[:] = p256.generate_keys(len(keys), device=gpu)
    for operand in (keys, to_device(keys)):
        points = p256.public_keys(operand, device=gpu)
        p256.verify(points, operand, p256.sign(operand, operand, device=gpu), device=gpu)
    del operand, points
    held = _native.held_bytes(0)
    assert 0 < held["gpu"] <= 2048 * MIB
    assert 0 < held["pinned"] <= 128 * MIB
    ecbatch.clear_caches()


@pytest.mark.test_build
@pytest.mark.whole_gpu
def test_a_busy_card(gpu):
    done = run_python(BUSY, LATECOMER)
    assert done.stdout.splitlines() == [
        "True",
        "True True",
        "['cpu', 'reference'] True",
        "True True",
        "True",
        "True True",
    ], done.stderr


@pytest.mark.whole_gpu
def test_auto_takes_up_a_card_that_was_full_at_first(gpu):
    done = run_python(PATIENT, FILLING)
    assert done.stdout.splitlines() == ["cpu 1", "True cuda"], done.stderr


@pytest.mark.whole_gpu
@pytest.mark.parametrize("place", ["np.asarray", "ecbatch.to_device"])
def test_ctrl_c_stops_a_long_call(gpu, place):
    done = run_python(INTERRUPTED.format(place=place))
    assert done.stdout == "True True\n", done.stderr
    assert "upmul" in done.stderr
