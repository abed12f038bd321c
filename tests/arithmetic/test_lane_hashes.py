"""The hashes in the lanes, against hashlib and the reference."""

import random

import numpy as np
import pytest

import ecbatch
from ecbatch import _native, secp256k1
from ecbatch._cli.bench import random_rows
from ecbatch._ops.options import HASHES
from ecbatch.reference import hashes

pytestmark = pytest.mark.test_build

CPU = {"device": "cpu", "threads": 1}
# The master key of BIP-32's first vector.
XPUB = (
    "xpub661MyMwAqRbcFtXgS5sYJABqqG9YLmC4Q1Rdap9gSE8NqtwybGhePY2gZ29ESFjqJoCu1Rupje8YtGqsefD265TMg7u"
    "sUDFdp6W1EGMcet8"
)
EACH_HASH = pytest.mark.parametrize("name", HASHES)


def assert_right(name, sizes):
    messages = [random.Random(row).randbytes(size) for row, size in enumerate(sizes)]
    found = ecbatch.hash(name, messages, **CPU)
    assert list(map(bytes, found)) == [hashes.digest(name, each) for each in messages]


@EACH_HASH
def test_every_length_of_two_blocks_in_any_order(lanes, name):
    assert_right(name, random.Random(0).sample(range(275), 275))


@EACH_HASH
def test_every_number_of_busy_lanes_and_a_long_message_in_each(lanes, name):
    for rows in range(1, 19):
        assert_right(name, [*range(50, 49 + rows), 700])
    assert_right(name, [1500, *[3] * 20])


@EACH_HASH
def test_which_messages_the_lanes_take(lanes, name):
    def packs(messages):
        before = _native.model_packs()
        found = ecbatch.hash(name, messages, **CPU)
        assert bytes(found[0]) == hashes.digest(name, bytes(messages[0]))
        return _native.model_packs() - before

    rows = random_rows(16, 40)
    packs(rows)  # The first call may run the self-test.
    expected = 1 if name in ("sha224", "sha256", "sm3") else 2
    assert packs(rows) == (expected if lanes == "ifma_model" else 0)
    assert packs(rows[:1]) == packs(rows[:, ::2]) == 0
    assert packs([b""] * 15 + [bytes((128 << 10) + 1)]) == 0


@pytest.mark.parametrize("rows", [2, 8, 11])
def test_children_and_addresses(lanes, rows):
    indices = np.arange(2**31 - rows + 1, 2**31 + 1)
    (keys, ok), expected = (
        ecbatch.bitcoin.derive(XPUB, indices, errors="mask", device=device)
        for device in ("cpu", "reference")
    )
    assert (keys == expected[0]).all() and ok.tolist() == [True] * (rows - 1) + [False]
    addresses, ok = secp256k1.ethereum_addresses(keys, errors="mask", **CPU)
    assert ok.tolist() == expected[1].tolist()
    assert list(map(bytes, addresses[ok])) == [
        hashes.digest("keccak256", bytes(key))[12:] for key in keys[ok]
    ]
