"""EdDSA and BIP-340 read a message twice. One nonce with two challenges would give away the key."""

import contextlib
import threading
import time
from functools import partial

import numpy as np
import pytest

from ecbatch import InvalidRowError, reference, secp256k1
from support.cfrg import each_edwards, peer_sign, random_rows
from support.rows import pack, rows

SIZE, PLACE = 300 << 10, 200_001
ROWS = 8
# About half of the rows are bad on two idle cores. On one, the changes need a preemption.
PATIENCE = 120  # seconds
VERSIONS = [bytes(PLACE) + bytes([bit]) + bytes(SIZE - PLACE - 1) for bit in (0, 1)]


@contextlib.contextmanager
def changing_message():
    """Zeros, but for one byte that another thread keeps flipping. So it has two versions."""
    message, done = np.zeros(SIZE, np.uint8), threading.Event()

    def flip():
        while not done.is_set():
            message[PLACE] ^= 1

    flipper = threading.Thread(target=flip)
    flipper.start()
    try:
        yield message
    finally:
        done.set()
        flipper.join()


def assert_outcomes(sign, possible, withheld):
    """Signs the changing message until each possible signature has come up, and no other."""
    seen, end = set(), time.monotonic() + PATIENCE
    with changing_message() as message:
        messages = np.broadcast_to(message, (ROWS, SIZE))
        while seen != possible:
            assert time.monotonic() < end, "an outcome was never reached"
            signatures, ok = sign(messages, errors="mask", device="cpu", threads=1)
            assert ok.tolist() == [row != withheld for row in rows(signatures)]
            seen.update(rows(signatures))
            assert seen <= possible


@pytest.mark.parametrize("prehash", [False, True])
@pytest.mark.parametrize("key_rows", [1, ROWS])
@each_edwards
def test_an_eddsa_row_is_bad_or_signs_one_version(curve, key_rows, prehash):
    (key,) = random_rows(curve.name, "changing", 1)
    possible = {peer_sign(curve.name, key, each, prehash=prehash) for each in VERSIONS}
    withheld = b"\xff" * 2 * len(key)
    if not prehash:  # which reads the message once
        possible.add(withheld)
    assert_outcomes(partial(curve.sign, [key] * key_rows, prehash=prehash), possible, withheld)


def schnorr_signature(message):
    return pack(*reference.bip340.sign(reference.SECP256K1, 7, message, bytes(32)))


@pytest.mark.parametrize("key_rows", [1, ROWS])
def test_a_schnorr_row_with_a_fixed_aux_is_bad_or_signs_one_version(key_rows):
    withheld = b"\xff" * 64
    sign = partial(secp256k1.schnorr_sign, [7] * key_rows, aux=bytes(32))
    assert_outcomes(sign, {*map(schnorr_signature, VERSIONS), withheld}, withheld)


@pytest.mark.unsanitized
def test_a_schnorr_message_that_another_kernel_changes(gpu):
    cupy = pytest.importorskip("cupy")
    message, done = cupy.zeros(SIZE, np.uint8), threading.Event()
    # It has no interface that would make the call wait for the other stream.
    interface = {**message.__cuda_array_interface__, "stream": None}
    shared = type("Shared", (), {"__cuda_array_interface__": interface})()

    def flip():
        with cupy.cuda.Stream(non_blocking=True) as stream:
            while not done.is_set():
                message[PLACE : PLACE + 1] ^= 1
                stream.synchronize()

    cupy.cuda.Device().synchronize()
    flipper, seen, end = threading.Thread(target=flip), set(), time.monotonic() + PATIENCE
    possible = {*map(schnorr_signature, VERSIONS), "changed"}
    flipper.start()
    try:
        while seen != possible:
            assert time.monotonic() < end, "an outcome was never reached"
            try:
                seen.add(secp256k1.schnorr_sign(7, shared, bytes(32), device=gpu).numpy().tobytes())
            except InvalidRowError as error:
                seen.add(error.cause)
            assert seen <= possible
    finally:
        done.set()
        flipper.join()
