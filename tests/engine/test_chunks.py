"""Cutting a batch into chunks, and rows that have to be run again."""

import itertools
import random

import numpy as np
import pytest

import ecbatch
from ecbatch import _native, reference
from support.all_calls import (
    each_curve_and_call,
    example_of,
)
from support.examples import EXAMPLE_ROWS, examples
from support.native import requesting_retries, set_chunk_rows
from support.oracles import oracle, peer_digest
from support.rows import assert_rows, byte_form, limb_form, pack, rows, to_der

MIB = 2**20


@pytest.fixture(params=[1, 7, 33])
def small_chunks(request, monkeypatch):
    set_chunk_rows(monkeypatch, request.param)


@each_curve_and_call
def test_every_call_in_small_chunks(curve, native_device, small_chunks, call):
    example = example_of(curve.name, call)
    columns, expected = example.take([i % EXAMPLE_ROWS for i in range(36)])
    assert_rows(example.run(curve, columns, device=native_device, threads=5), expected)


def test_limbs_single_values_and_bad_rows_in_small_chunks(curve, native_device, small_chunks):
    expect = oracle(curve.name)
    keys = [0 if i % 5 == 3 else i + 1 for i in range(70)]
    found, ok = curve.public_keys(limb_form(map(pack, keys)), errors="mask", device=native_device)
    assert ok.tolist() == [key != 0 for key in keys]
    points = [expect.point(key) if key else b"\xff" * 64 for key in keys]
    assert np.array_equal(found, limb_form(points))
    products = curve.upmul(keys, expect.point(3), device=native_device)
    assert_rows(products, [expect.point(3 * key) for key in keys])


def test_randomness_differs_between_chunks(curve, native_device, small_chunks):
    assert len(set(rows(curve.generate_keys(100, device=native_device)))) == 100
    signatures = curve.sign(5, [b"the same"] * 100, device=native_device)
    assert len({row[:32] for row in rows(signatures)}) == 100


@pytest.mark.parametrize("name", ["sha256", "sha384", "sm3"])
def test_messages_around_the_size_of_a_piece(native_device, name):
    # A long message is hashed in pieces of 64 KiB on the CPU and 1 MiB on the GPU.
    data = random.Random(name).randbytes(2 * MIB + 1)
    lengths = [MIB + 1, 3, 2**16 - 1, 2**16, 2**16 + 1, MIB - 1, MIB, 0, 2 * MIB, 2 * MIB + 1]
    messages = [data[:length] for length in lengths]
    expected = [peer_digest(name, message) for message in messages]
    assert_rows(ecbatch.hash(name, messages, device=native_device), expected)


def test_more_message_bytes_than_a_chunk_holds(native_device):
    generator = random.Random(1)
    messages = [generator.randbytes(generator.randrange(20_000)) for _ in range(2000)]
    expected = [peer_digest("sha256", message) for message in messages]
    assert_rows(ecbatch.hash("sha256", messages, device=native_device), expected)


@pytest.mark.parametrize("order", ["C", "F"])
def test_an_array_of_long_messages(native_device, order):
    array = np.random.default_rng(2).integers(0, 256, (3, MIB + 77), np.uint8)
    expected = [peer_digest("sha256", row) for row in rows(array)]
    found = ecbatch.hash("sha256", np.asarray(array, order=order), device=native_device)
    assert_rows(found, expected)


def test_one_long_message_for_many_keys(native_device):
    expect, message = oracle("p256"), random.Random(3).randbytes(MIB + 5)
    keys = [1, 2, 3]
    expected = [expect.sign_deterministic(key, peer_digest("sha256", message)) for key in keys]
    assert_rows(
        ecbatch.p256.sign(keys, message, deterministic=True, device=native_device), expected
    )


def test_a_huge_cell_in_every_operand_is_only_a_bad_row(native_device):
    example = examples("sm2")["verify"]
    columns, expected = example.take([0, 1, 3])
    columns.append([b"1234567812345678"] * 3)
    for column in columns:
        column[1] = bytes(9 * MIB)
    found = ecbatch.sm2.verify(*columns[:3], user_id=columns[3], device=native_device)
    assert found.tolist() == [expected[0], False, expected[2]] == [True, False, True]


@pytest.mark.parametrize("encoding", ["raw", "der"])
def test_a_retry_takes_the_next_nonce(curve, native_device, monkeypatch, encoding):
    # No input is known that gives r = 0 or s = 0, so the request for a retry is planted: rows 1 and
    # 3 make it at first, and row 3 once more.
    requests = [[1, 3], [1], []]
    monkeypatch.setattr(_native, "run", requesting_retries(_native.run, requests))
    expect = oracle(curve.name)
    keys, messages = [11, 12, 13, 14], [b"a", b"bb", b"", b"dddd"]
    found = curve.sign(
        byte_form(map(pack, keys)),
        messages,
        deterministic=True,
        encoding=encoding,
        device=native_device,
    )

    expected = []
    for key, message, skipped in zip(keys, messages, [0, 1, 0, 2], strict=True):
        digest = expect.digest(key, message)
        name = "sm3" if curve.name == "sm2" else "sha256"
        nonces = reference.rfc6979.nonces(curve.n, key, digest, name)
        signature = expect.sign(key, digest, next(itertools.islice(nonces, skipped, None)))
        expected.append(to_der(signature) if encoding == "der" else signature)
    assert_rows(found, expected)
    assert not requests
