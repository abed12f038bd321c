"""Calls on the GPU whose longest messages are left to the host."""

import hashlib

import numpy as np
import pytest

import ecbatch
from ecbatch import ed25519, p256, secp256k1, sm2
from ecbatch._ops import signatures
from ecbatch._ops.estimate import Estimate
from ecbatch._ops.job import job_of
from ecbatch._ops.options import NO_OPTIONS
from support.native import counted, set_chunk_rows

KIB = 2**10
LENGTHS = {
    "a tail": [*range(1, 300), 8 * KIB, 8 * KIB + 1, 300 * KIB, 5, 1024 * KIB + 1, 7, 200 * KIB],
    "first and last": [500 * KIB, *[100] * 40, 500 * KIB],
    "all long": [2048 * KIB + 3] * 3,
}


@pytest.fixture(params=LENGTHS)
def messages(request):
    return [np.random.default_rng(size).bytes(size) for size in LENGTHS[request.param]]


def on_both(call, *operands, **options):
    """The GPU's result, of which the host has made some rows."""
    with counted() as counts:
        found = call(*operands, device="cuda", threads=4, **options)
    assert counts["rows_on_host"] > 0
    return found


@pytest.mark.parametrize("chunk_rows", [0, 7])
def test_hashing(gpu, messages, monkeypatch, chunk_rows):
    set_chunk_rows(monkeypatch, chunk_rows)
    found = on_both(ecbatch.hash, "sha512", messages)
    assert ecbatch.to_hex(found) == [hashlib.sha512(each).hexdigest() for each in messages]


@pytest.mark.parametrize("curve", [sm2, p256, ed25519], ids=lambda curve: curve.name)
def test_signing_and_verifying(gpu, curve, messages):
    keys = curve.generate_keys(len(messages), device="cpu")
    points, made = curve.public_keys(keys, device="cpu"), on_both(curve.sign, keys, messages)
    assert curve.verify(points, messages, made, device="cpu").all()
    assert on_both(curve.verify, points, messages, made).all()
    # The GPU reads the start of a long message, and only the host sees this change.
    changed = [message[:-1] + bytes([message[-1] ^ 1]) for message in messages]
    assert not on_both(curve.verify, points, changed, made).any()


def test_no_two_rows_draw_the_same_nonce(gpu):
    key, messages = secp256k1.generate_keys(1), [b"short", bytes(300 * KIB)] * 4
    made = on_both(secp256k1.schnorr_sign, key, messages)
    assert len({row[:32].tobytes() for row in made}) == len(messages)


def test_encrypting_and_decrypting(gpu, messages):
    keys = sm2.generate_keys(len(messages), device="cpu")
    ciphertexts = on_both(sm2.encrypt, sm2.public_keys(keys, device="cpu"), messages)
    assert sm2.decrypt(keys, ciphertexts, device="cpu") == messages
    assert on_both(sm2.decrypt, keys, ciphertexts) == messages


@pytest.mark.parametrize("bad_key", [None, bytes(32)], ids=["unread", "out of range"])
def test_a_long_row_that_is_bad(gpu, messages, bad_key):
    keys = [key.tobytes() for key in p256.generate_keys(len(messages), device="cpu")]
    keys[-1] = bad_key
    options = {"deterministic": True, "errors": "mask"}
    made, good = on_both(p256.sign, keys, messages, **options)
    assert good.tolist() == [True] * (len(messages) - 1) + [False]
    assert np.array_equal(made, p256.sign(keys, messages, device="cpu", **options)[0])


def test_keys_on_the_gpu_come_to_long_messages(gpu, messages):
    keys = p256.generate_keys(len(messages), device="cpu")
    made = on_both(p256.sign, ecbatch.to_device(keys), messages, deterministic=True)
    assert np.array_equal(made.numpy(), p256.sign(keys, messages, deterministic=True, device="cpu"))


def test_short_messages_stay_on_the_gpu(gpu):
    with counted() as counts:
        ecbatch.hash("sm3", [bytes(size) for size in range(0, 8 * KIB + 1, 64)], device=gpu)
    assert counts["rows_on_host"] == 0


def test_the_estimate_allows_for_a_tail():
    def estimate(lengths):
        values = {"keys": bytes(31) + b"\1", "messages": [bytes(size) for size in lengths]}
        with job_of(signatures.SIGN, p256._domain, NO_OPTIONS, values, 1) as job:
            return Estimate(job, 1)

    even, tail = estimate([400] * 20_000), estimate([200] * 19_999 + [4_000_000])
    # A core takes 10 ms for the long one, and a thread of the GPU 200.
    assert 0.009 < tail.gpu_seconds() - even.gpu_seconds() < 0.013
    assert tail.gpu_seconds() < tail.cpu_seconds()
