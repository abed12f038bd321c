"""The weaknesses of the standard's encryption, and how the expected length meets them."""

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ecbatch import InvalidRowError, sm9
from support.sm9_schemes import BOB, CENTRE, sm3

MASTER, KEY = CENTRE.encrypt_public, CENTRE.encrypt_key(BOB)
CPU = {"device": "cpu"}


def xor(a, b):
    return bytes(x ^ y for x, y in zip(a, b, strict=True))


def stream_of(c1, length):
    return sm9.decapsulate(KEY, BOB, c1, length=length, **CPU).tobytes()


def test_a_ciphertext_that_is_cut_short_and_given_a_new_c3_is_refused(device):
    known = bytes(range(32))
    (whole,) = sm9.encrypt(MASTER, BOB, b"secret" + known, **CPU)
    c1, c2, rest = whole[:64], whole[96:102], whole[102:]
    both = [c1 + sm3(c2, xor(rest, known)) + c2, whole]
    found, ok = sm9.decrypt(KEY, BOB, both, length=38, errors="mask", device=device)
    assert (found, ok.tolist()) == ([b"", b"secret" + known], [False, True])
    assert sm9.decrypt(KEY, BOB, both[0], unsafe_any_length=True, device=device) == [b"secret"]


def test_the_error_for_another_length_does_not_tell_whether_c3_was_right():
    (good,) = sm9.encrypt(MASTER, BOB, b"secret", **CPU)
    errors = []
    for row in (good, good[:64] + bytes(32) + good[96:]):
        with pytest.raises(InvalidRowError, match="expected length") as caught:
            sm9.decrypt(KEY, BOB, row, length=5, **CPU)
        errors.append((str(caught.value), vars(caught.value)))
    assert errors[0] == errors[1]


def test_one_block_of_sm4_is_refused_for_every_length_of_its_message():
    c1 = sm9.encapsulate(MASTER, BOB, **CPU)[1].tobytes()
    stream = stream_of(c1, 48)
    c2 = Cipher(algorithms.SM4(stream[:16]), modes.ECB()).encryptor().update(bytes(16))
    row = c1 + sm3(c2, stream[16:]) + c2
    # Its padding takes at least a byte.
    _, ok = sm9.decrypt(KEY, BOB, row, length=np.arange(16), errors="mask", **CPU)
    assert ok.tolist() == [False] * 16


@pytest.mark.parametrize("form", [list, np.uint8, np.int32, np.uint64])
def test_a_length_for_each_row(form, device):
    ciphertexts = sm9.encrypt(MASTER, BOB, [b"a", b"bc", b"def"], **CPU)
    found, ok = sm9.decrypt(
        KEY, BOB, ciphertexts, length=form([1, 3, 3]), errors="mask", device=device
    )
    assert (found, ok.tolist()) == ([b"a", b"", b"def"], [True, False, True])


@pytest.mark.parametrize(
    ("length", "cause"), [([None], "null"), (-1, "negative"), (2**64 + 1, "too_large")]
)
def test_a_bad_length_is_a_bad_row(length, cause):
    with pytest.raises(InvalidRowError) as caught:
        sm9.decrypt(KEY, BOB, sm9.encrypt(MASTER, BOB, b"a", **CPU), length=length, **CPU)
    assert (caught.value.operand, caught.value.cause) == ("length", cause)


def test_decrypt_needs_a_length_or_the_flag_and_not_both():
    ciphertexts = sm9.encrypt(MASTER, BOB, [b"a"] * 2, **CPU)
    with pytest.raises(TypeError, match=r"needs length=.*encapsulate with an authenticated cipher"):
        sm9.decrypt(KEY, BOB, ciphertexts)
    with pytest.raises(TypeError, match="exclude each other"):
        sm9.decrypt(KEY, BOB, ciphertexts, length=1, unsafe_any_length=True)
    with pytest.raises(TypeError, match="must be True or False"):
        sm9.decrypt(KEY, BOB, ciphertexts, unsafe_any_length="no")
    with pytest.raises(ValueError, match="3 for the length"):
        sm9.decrypt(KEY, BOB, ciphertexts, length=[1] * 3)


def test_decapsulating_c1_gives_the_key_stream():
    (whole,) = sm9.encrypt(MASTER, BOB, b"secret", **CPU)
    assert xor(stream_of(whole[:64], 6), whole[96:]) == b"secret"
