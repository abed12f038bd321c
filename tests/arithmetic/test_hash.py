"""ecbatch.hash, against hashlib and cryptography."""

import random

import numpy as np
import pytest

import ecbatch
from support.oracles import HASHES, peer_digest
from support.rows import assert_rows, byte_form, rows

each_hash = pytest.mark.parametrize("name", HASHES)


def assert_digests(name, operand, messages, **options):
    expected = [peer_digest(name, message) for message in messages]
    assert_rows(ecbatch.hash(name, operand, **options), expected, [len(m) for m in messages])


@each_hash
def test_every_length_in_one_batch(device, name):
    # Up to two blocks of SHA-512 and the start of a third, in an order that mixes the lengths.
    generator = random.Random(1)
    messages = [generator.randbytes(size) for size in generator.sample(range(260), 260)]
    assert_digests(name, messages, messages, device=device)


@each_hash
def test_arrays_as_wide_as_the_padding_boundaries(device, name):
    generator = random.Random(2)
    for width in (0, 1, 3, 55, 56, 63, 64, 65, 111, 112, 119, 120, 127, 128, 129):
        messages = [generator.randbytes(width) for _ in range(3)]
        assert_digests(name, byte_form(messages), messages, device=device)


@each_hash
def test_messages_that_look_like_padding(device, name):
    messages = [b"", b"\x00", b"\x80", b"a", b"a\x00", b"a\x80", bytes(64), b"\xff" * 128, b""]
    assert_digests(name, messages, messages, device=device)


@each_hash
def test_only_empty_messages(device, name):
    assert_digests(name, [b""] * 3, [b""] * 3, device=device)


@each_hash
def test_long_message_among_short_ones(native_device, name):
    long = random.Random(3).randbytes(5 * 2**20)
    messages = [b"first", long, b"", long[:70_001], *[b"row %d" % i for i in range(40)]]
    assert_digests(name, messages, messages, device=native_device)


@each_hash
def test_many_rows(native_device, name):
    generator = random.Random(4)
    messages = [generator.randbytes(generator.randrange(200)) for _ in range(1025)]
    assert_digests(name, messages, messages, device=native_device, threads=3)


@each_hash
@pytest.mark.parametrize("count", [0, 1, 2])
def test_shape_of_the_result(device, name, count):
    result = ecbatch.hash(name, [b"m"] * count, device=device)
    assert (result.shape, result.dtype) == ((count, len(peer_digest(name, b""))), np.uint8)
    assert result.flags.c_contiguous
    assert result.flags.writeable


def test_null_is_a_bad_row_and_not_the_empty_message(device):
    with pytest.raises(ecbatch.InvalidRowError) as caught:
        ecbatch.hash("sm3", [b"", None], device=device)
    assert list(caught.value.rows) == [1]
    result, ok = ecbatch.hash("sm3", [b"", None], errors="mask", device=device)
    assert ok.tolist() == [True, False]
    assert rows(result) == [peer_digest("sm3", b""), b"\xff" * 32]


def test_unknown_hash():
    with pytest.raises(ValueError, match="md5"):
        ecbatch.hash("md5", [b"m"])
