"""The lanes leave nothing in the vector registers. test_leftovers.py covers their frames."""

import ctypes

import numpy as np
import pytest

import ecbatch
from ecbatch import _native
from support.lanes import needs_ifma

pytestmark = needs_ifma

SOURCE = r"""
extern "C" void save(char* to) {
  asm volatile(".irp i, %s\n vmovdqu64 %%%%zmm\\i, 64 * \\i(%%0)\n.endr" : : "r"(to) : "memory");
}
extern "C" void plant(long word) { asm volatile("vpbroadcastq %%0, %%%%zmm13" : : "r"(word)); }
""" % ", ".join(map(str, range(32)))  # noqa: UP031


@pytest.fixture
def registers(shared_library):
    return ctypes.CDLL(str(shared_library("registers.so", SOURCE)))


def left_by(call, registers, monkeypatch, afterwards=lambda: None):
    """The registers that look like a limb of eight equal rows, as native code returns."""
    run, saved = _native.run, np.zeros((32, 8), np.uint64)
    address = ctypes.c_void_p(saved.ctypes.data)

    def run_and_save(*arguments, **options):
        any_bad = run(*arguments, **options)
        afterwards()
        registers.save(address)
        return any_bad

    with monkeypatch.context() as patch:  # It must not outlive the array that it writes to.
        patch.setattr(_native, "run", run_and_save)
        call()
    # The C library leaves single bytes, repeated.
    return [i for i, row in enumerate(saved) if len(set(row)) == 1 and len(set(row.tobytes())) > 2]


def repeated_calls(curve):
    keys = np.repeat(curve.generate_keys(1, device="cpu"), 8, 0)
    points, options = curve.public_keys(keys, device="cpu"), {"device": "cpu", "threads": 1}
    yield lambda: curve.public_keys(keys, **options)
    yield lambda: (getattr(curve, "ecdh", None) or curve.upmul)(keys, points, **options)
    if curve is ecbatch.p256:
        yield lambda: curve.field.sqrt([(2**200 + 7) ** 2 % curve.p] * 8, **options)


@pytest.mark.parametrize("name", ["p256", "secp256k1", "p521", "x25519", "ed25519", "x448"])
def test_no_limb_stays_in_a_register(name, registers, monkeypatch):
    for call in repeated_calls(ecbatch.curve(name)):
        assert left_by(call, registers, monkeypatch) == []


@pytest.mark.parametrize("name", ["sha256", "sha512", "sm3", "keccak256"])
def test_no_word_of_a_hash_stays_in_a_register(name, registers, monkeypatch):
    messages = [bytes(range(200))] * 16
    assert left_by(lambda: ecbatch.hash(name, messages, device="cpu"), registers, monkeypatch) == []


def test_a_limb_that_stays_is_found(registers, monkeypatch):
    call = next(repeated_calls(ecbatch.p256))
    limb = ctypes.c_long(0x9E3779B97F4A7)
    assert left_by(call, registers, monkeypatch, lambda: registers.plant(limb)) == [13]
