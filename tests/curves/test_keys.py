"""Key generation, public keys and ECDH."""

import numpy as np
import pytest

import ecbatch
from support.edges import edge_scalars
from support.oracles import oracle
from support.rows import TOP, affordable, assert_rows, compress, pack, rows, unpack


def edge_keys(device, curve):
    largest = oracle(curve.name).largest_key
    keys = [k for k in edge_scalars(curve.name) if 1 < k < largest]
    return [1, largest, *affordable(device, keys, 1)]


@pytest.mark.parametrize("count", [0, 1, 1000])
def test_generate_keys(curve, device, count):
    keys = curve.generate_keys(count, device=device)
    assert (keys.shape, keys.dtype) == ((count, 32), np.uint8)
    assert keys.flags.c_contiguous
    assert keys.flags.writeable
    assert all(1 <= unpack(key)[0] <= oracle(curve.name).largest_key for key in rows(keys))


def test_generated_keys_never_repeat_and_use_every_bit(curve, device):
    keys = np.concatenate([curve.generate_keys(2048, device=device) for _ in range(2)])
    assert len(set(rows(keys))) == 4096
    # A bit's count is 2048 with a deviation of 32, so 256 away is a chance of about 1e-15.
    counts = np.unpackbits(keys, axis=1).sum(axis=0, dtype=np.int64)
    assert np.abs(counts - 2048).max() < 256


@pytest.mark.parametrize("count", [-1, 2.5, "3", None])
def test_generate_keys_wants_a_count(count):
    with pytest.raises((TypeError, ValueError)):
        ecbatch.p256.generate_keys(count)


def test_public_keys(curve, device):
    keys = edge_keys(device, curve)
    expected = [oracle(curve.name).point(d) for d in keys]
    assert_rows(curve.public_keys(keys, device=device), expected, keys)


def test_range_of_private_keys(curve, device):
    n = curve.n
    keys = [0, 1, n - 2, n - 1, n, n + 1, TOP]
    _, ok = curve.public_keys([pack(d) for d in keys], errors="mask", device=device)
    assert ok.tolist() == [False, True, True, curve.name != "sm2", False, False, False]


def test_ecdh_edge_keys(curve, device):
    group, keys = oracle(curve.name), edge_keys(device, curve)
    (peer,) = group.scalars("base", 1)
    expected = [group.point(d * peer)[:32] for d in keys]
    assert_rows(curve.ecdh(keys, compress(group.point(peer)), device=device), expected, keys)


def test_both_sides_of_ecdh_agree(curve, device):
    group = oracle(curve.name)
    a, b = rows(curve.generate_keys(2, device=device))
    shared = group.point(unpack(a)[0] * unpack(b)[0])[:32]
    public_keys = [group.point(unpack(key)[0]) for key in (b, a)]
    assert_rows(curve.ecdh([a, b], public_keys, device=device), [shared, shared])


def test_ecdh_keeps_leading_zeros(curve, device):
    # On SM2 and P-256 this x is 0 itself, which is a finite point and so no error.
    group = oracle(curve.name)
    shared = group.point_from(0)
    half = group.multiply(pow(2, -1, group.n), shared)
    assert_rows(curve.ecdh(2, pack(*half), device=device), [pack(shared[0])])
