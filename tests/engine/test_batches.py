"""Sizes around tiles, warps, blocks and chunks; threads; and calls from several threads."""

import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ecbatch
from ecbatch._curves.named import MAIN_CURVES
from support.all_calls import (
    each_curve_and_call,
    example_of,
)
from support.edges import edge_scalars, endomorphism_scalars, verification_edges
from support.examples import CALLS, EXAMPLE_ROWS, examples
from support.oracles import HASHES, oracle, peer_digest
from support.rows import assert_rows, byte_form, limb_form, pack, rows

# A warp is 32 rows, a block 128 to 256, and a CPU tile up to 512.
SIZES = [1, 2, 31, 32, 33, 127, 128, 129, 255, 256, 257, 513]
# On an H100, a chunk is a multiple of this many rows.
WAVE = 50_688
LARGE_CALLS = ["fpmul", "upmul", "add", "sign_digest", "verify_digest"]


def drawn(count, choices=EXAMPLE_ROWS):
    """Seeded indices with no period, so that a misplaced row shows whatever the distance."""
    return np.random.default_rng(count).integers(choices, size=count)


def assert_same(result, expected):
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    wrong = np.flatnonzero((result != expected).reshape(len(result), -1).any(axis=1))
    assert wrong.size == 0, f"{wrong.size} of {len(result)} rows differ, first {wrong[:5]}"


def as_array(column):
    return np.array(column) if isinstance(column[0], bool) else byte_form(column)


@each_curve_and_call
def test_sizes_around_warps_tiles_and_blocks(curve, native_device, call):
    example = example_of(curve.name, call)
    if native_device == "cuda":
        sizes = [*SIZES, 511, 513, 1023, 1025, 4095, 4097]
    elif native_device == "cpu":
        # The runner is the same for every curve, so one of them takes all the sizes.
        sizes = SIZES if curve.name == "secp256k1" else [1, 129]
    else:
        sizes = [1, 33]
    for size in sizes:
        columns, expected = example.take(drawn(size))
        assert_rows(example.run(curve, columns, device=native_device), expected)


@each_curve_and_call
def test_every_call_on_fresh_memory(curve, gpu, call):
    # To initcheck, a workspace that has been used or wiped is initialized.
    example = example_of(curve.name, call)
    columns, expected = example.take(drawn(131))
    has_methods = curve in MAIN_CURVES and example.method in ("fpmul", "upmul", "add")
    for options in [{"method": "affine"}, {"method": "jacobian"}] if has_methods else [{}]:
        ecbatch.clear_caches()
        assert_rows(example.run(curve, columns, device=gpu, **options), expected)


@pytest.mark.parametrize("threads", [1, 2, 3, 64])
@pytest.mark.parametrize("call", ["fpmul", "add", "sign", "sign-der", "verify"])
def test_threads_do_not_change_the_result(call, threads):
    example = examples("sm2")[call]
    for size in (2, 389):
        columns, expected = example.take(drawn(size))
        assert_rows(example.run(ecbatch.sm2, columns, threads=threads, device="cpu"), expected)


@pytest.mark.parametrize("call", CALLS)
def test_every_call_takes_threads(device, call):
    example = examples("sm2")[call]
    columns, expected = example.take(range(3))
    assert_rows(example.run(ecbatch.sm2, columns, threads=2, device=device), expected)


def test_threads_never_share_a_hedged_nonce(curve):
    signatures = curve.sign_digest(2, [bytes(32)] * 1000, threads=4, device="cpu")
    assert len(set(rows(signatures[:, :32]))) == 1000


def test_calls_from_several_threads(native_device):
    jobs = [
        (ecbatch.curve(name), examples(name)[call])
        for call in ("fpmul", "upmul", "sign", "verify")
        for name in ("sm2", "p256", "secp256k1")
    ]

    def run(numbered):
        number, (curve, example) = numbered
        columns, expected = example.take(drawn(20 + number))
        return example.run(curve, columns, device=native_device), expected

    with ThreadPoolExecutor(4) as pool:
        for result, expected in pool.map(run, enumerate(jobs)):
            assert_rows(result, expected)


@pytest.mark.parametrize("call", LARGE_CALLS)
def test_sizes_around_chunks(curve, gpu, call):
    example = examples(curve.name)[call]
    arrays, expected = [byte_form(c) for c in example.columns], as_array(example.expected)
    sizes = [WAVE - 1, WAVE, WAVE + 1, 2 * WAVE + 1, 4 * WAVE - 1, 4 * WAVE, 4 * WAVE + 1]
    # The last size is for the ring of staging buffers, which no curve treats differently.
    for size in [*sizes, 24 * WAVE + 1] if curve.name == "sm2" else sizes:
        indices = drawn(size)
        result = example.run(curve, [values[indices] for values in arrays], device=gpu)
        assert_same(result, expected[indices])


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("call", ["upmul", "sign_digest"])
def test_limb_form_across_chunks(gpu, call, order):
    example, indices = examples("p256")[call], drawn(8 * WAVE + 3)
    columns = [np.asarray(limb_form(c)[indices], order=order) for c in example.columns]
    result = example.run(ecbatch.p256, columns, device=gpu)
    assert result.flags.f_contiguous
    assert_same(result, limb_form(example.expected)[indices])


@pytest.mark.parametrize("call", ["sign", "sign-deterministic", "verify"])
def test_messages_of_mixed_length_across_chunks(curve, gpu, call):
    example, indices = examples(curve.name)[call], drawn(4 * WAVE + 3)
    columns, _ = example.take(indices.tolist())
    assert_same(example.run(curve, columns, device=gpu), as_array(example.expected)[indices])


@pytest.mark.parametrize("name", HASHES)
def test_hashes_across_chunks(gpu, name):
    messages, indices = examples("p256")["sign"].columns[1], drawn(4 * WAVE + 3)
    result = ecbatch.hash(name, [messages[i] for i in indices.tolist()], device=gpu)
    assert_same(result, byte_form([peer_digest(name, m) for m in messages])[indices])


def test_bad_rows_across_chunks(curve, gpu):
    example, indices = examples(curve.name)["sign_digest"], drawn(8 * WAVE + 3)
    keys, digests, nonces = (byte_form(column)[indices] for column in example.columns)
    expected = byte_form(example.expected)[indices]
    bad = [0, *(i * WAVE + side for i in range(1, 9) for side in (-1, 0)), len(indices) - 1]
    keys[bad[::2]], nonces[bad[1::2]], expected[bad] = 0, 0, 0xFF
    result, ok = curve.sign_digest(keys, digests, unsafe_nonces=nonces, errors="mask", device=gpu)
    assert np.flatnonzero(~ok).tolist() == bad
    assert_same(result, expected)
    with pytest.raises(ecbatch.InvalidRowError) as caught:
        curve.sign_digest(keys, digests, unsafe_nonces=nonces, device=gpu)
    assert list(caught.value.rows) == bad


@pytest.mark.parametrize("vartime", [False, True], ids=["secret", "vartime"])
def test_edge_scalars_in_a_large_batch(curve, gpu, vartime):
    # A large batch may get other tables and kernels than a small one.
    group = oracle(curve.name)
    edges = edge_scalars(curve.name) + (endomorphism_scalars() if curve.name == "secp256k1" else [])
    (d,), indices = group.scalars("base", 1), drawn(2 * WAVE + 3, len(edges))
    scalars, options = byte_form([pack(k) for k in edges])[indices], {"vartime": vartime}
    of_g, of_base = (byte_form([group.point(k * m) for k in edges])[indices] for m in (1, d))
    assert_same(curve.fpmul(scalars, device=gpu, **options), of_g)
    assert_same(curve.fpmul(scalars, base=group.point(d), device=gpu, **options), of_base)
    assert_same(curve.upmul(scalars, group.point(d), device=gpu, **options), of_base)


def test_verification_edges_in_a_large_batch(curve, gpu):
    cases = verification_edges(curve.name)
    indices = drawn(2 * WAVE + 3, len(cases))
    table = [(c.public_key, c.digest, c.signature, c.valid) for c in cases]
    *columns, expected = (as_array(column)[indices] for column in zip(*table, strict=True))
    assert_same(curve.verify_digest(*columns, device=gpu), expected)


def test_distinct_rows_agree_with_the_cpu(curve, gpu):
    count, generator = WAVE + 77, np.random.default_rng(9)
    keys, nonces, messages = generator.integers(256, size=(3, count, 32), dtype=np.uint8)

    def on_both(call, *operands, **options):
        run = functools.partial(call, *operands, **options)
        result = run(device=gpu)
        assert_same(result, run(device="cpu"))
        return result

    public_keys = on_both(curve.public_keys, keys)
    on_both(curve.upmul, nonces, on_both(curve.encode_points, public_keys, compressed=True))
    signatures = on_both(curve.sign, keys, messages, unsafe_nonces=nonces)
    signatures[::3, 40] ^= 1
    verdicts = on_both(curve.verify, public_keys, messages, signatures)
    assert_same(verdicts, np.arange(count) % 3 != 0)


def test_chunks_never_share_a_hedged_nonce(curve, gpu):
    count, public_key = 8 * WAVE + 3, oracle(curve.name).point(2)
    signatures = curve.sign_digest(2, np.zeros((count, 32), np.uint8), device=gpu)
    assert len(np.unique(signatures[:, :16].copy().view("V16"))) == count
    assert curve.verify_digest(public_key, bytes(32), signatures, device=gpu).all()
    assert curve.verify_digest(public_key, bytes(32), signatures[::997], device="cpu").all()
