"""EdDSA reads a message twice. One nonce with two challenges would give away the key."""

import contextlib
import threading
import time

import numpy as np
import pytest

from cfrg import each_edwards, peer_sign, random_rows
from support import rows

SIZE, PLACE = 300 << 10, 200_001
ROWS = 8
# About half of the rows are bad on two idle cores. On one, the changes need a preemption.
PATIENCE = 120  # seconds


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


@pytest.mark.parametrize("prehash", [False, True])
@pytest.mark.parametrize("key_rows", [1, ROWS])
@each_edwards
def test_a_row_is_bad_or_signs_one_version(curve, key_rows, prehash):
    (key,) = random_rows(curve.name, "changing", 1)
    versions = [bytes(PLACE) + bytes([bit]) + bytes(SIZE - PLACE - 1) for bit in (0, 1)]
    possible = {peer_sign(curve.name, key, each, prehash=prehash) for each in versions}
    withheld = b"\xff" * 2 * len(key)
    if not prehash:  # which reads the message once
        possible.add(withheld)

    seen, end = set(), time.monotonic() + PATIENCE
    with changing_message() as message:
        messages = np.broadcast_to(message, (ROWS, SIZE))
        while seen != possible:
            assert time.monotonic() < end, "an outcome was never reached"
            signatures, ok = curve.sign(
                [key] * key_rows, messages, prehash=prehash, errors="mask", device="cpu", threads=1
            )
            assert ok.tolist() == [row != withheld for row in rows(signatures)]
            seen.update(rows(signatures))
            assert seen <= possible
