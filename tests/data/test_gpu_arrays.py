"""Operands and results on the GPU."""

import gc
import pickle

import numpy as np
import pytest

import ecbatch
from ecbatch import (
    DeviceArray,
    DeviceError,
    FormatWarning,
    InvalidRowError,
    _native,
    sm2,
    to_device,
)
from support import cfrg
from support.all_calls import (
    GIVING_BYTE_ROWS,
    each_curve_and_call,
    example_of,
)
from support.examples import EXAMPLE_ROWS
from support.native import requesting_retries, set_chunk_rows
from support.oracles import oracle, peer_digest
from support.processes import run_python
from support.rows import assert_rows, byte_form, limb_form, pack, rows

MIB = 2**20


def fetched(result):
    assert isinstance(result, DeviceArray)
    return result.numpy()


def placed(column):
    """On the GPU, if the rows make an array."""
    return to_device(byte_form(column)) if len(set(map(len, column))) == 1 else column


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint32, np.int64, np.float32, bool])
@pytest.mark.parametrize("shape", [(), (0,), (0, 32), (5,), (7, 3), (2, 3, 4), (600_001, 9)])
def test_there_and_back(gpu, shape, dtype, order):
    array = np.asarray(np.random.default_rng(1).integers(0, 200, shape).astype(dtype), order=order)
    there = to_device(array)
    assert (there.shape, there.dtype, there.device) == (shape, dtype, "cuda:0")
    back = there.numpy()
    assert np.array_equal(back, array)
    assert back.dtype == dtype
    assert back.flags.writeable
    assert back.flags[f"{order}_CONTIGUOUS"]


def test_a_strided_host_array(gpu):
    array = np.arange(600, dtype=np.uint32).reshape(30, 20)
    for view in (array[::-2, 3:9], array.T[2:7], np.broadcast_to(array[0], (4, 20))):
        assert np.array_equal(to_device(view).numpy(), view)


def test_what_a_device_array_refuses(gpu):
    array = to_device(np.ones((2, 32), np.uint8))
    for misuse in (bool, np.asarray, lambda a: a == 1, lambda a: a != 1, lambda a: a[0], all):
        with pytest.raises(TypeError):
            misuse(array)
    assert (len(array), repr(array)) == (2, "<DeviceArray uint8 (2, 32) on cuda:0>")
    assert np.array_equal(pickle.loads(pickle.dumps(array)).numpy(), array.numpy())


def test_what_to_device_refuses():
    with pytest.raises(TypeError, match="to_device"):
        DeviceArray()
    for value in ([b"row"], np.array(["ab"]), np.array([b"a"], object), np.ones(2, ">u4")):
        with pytest.raises(TypeError, match="to_device"):
            to_device(value)
    for name in ("cpu", "auto", "cuda:x", "cuda0", "gpu"):
        with pytest.raises(ValueError, match="be 'cuda' or 'cuda:N'"):
            to_device(np.ones(1), name)
    with pytest.raises(DeviceError):
        to_device(np.ones(1), "cuda:99")


@pytest.mark.parametrize("chunk_rows", [0, 7])
@each_curve_and_call
def test_every_call(curve, gpu, monkeypatch, call, chunk_rows):
    set_chunk_rows(monkeypatch, chunk_rows)
    example = example_of(curve.name, call)
    columns, expected = example.take([i % EXAMPLE_ROWS for i in range(40)])
    # Every operand on the GPU, and then the first alone.
    for operands in (list(map(placed, columns)), [placed(columns[0]), *columns[1:]]):
        found = example.run(curve, operands)
        assert_rows(found if call in GIVING_BYTE_ROWS else fetched(found), expected)


@pytest.mark.parametrize("other", ["cpu", "reference"])
def test_another_device_leaves_the_results_on_the_gpu(gpu, other):
    points, ok = sm2.public_keys(
        to_device(byte_form([pack(2), pack(0)])), errors="mask", device=other
    )
    assert_rows(fetched(points), [oracle("sm2").point(2), b"\xff" * 64])
    assert (
        fetched(ok).tolist()
        == fetched(sm2.is_valid_point(points, device=other)).tolist()
        == [True, False]
    )


def test_limbs_stay_column_major(curve, gpu):
    point = oracle(curve.name).point
    p = curve.fpmul(to_device(limb_form(map(pack, range(70)))))
    found = fetched(curve.add(p, to_device(np.ascontiguousarray(p.numpy()))))
    assert found.flags.f_contiguous
    assert np.array_equal(found, limb_form([point(2 * k) for k in range(70)]))
    assert_rows(fetched(ecbatch.from_limbs(p, 32)), [point(k) for k in range(70)])


def test_single_values_and_integers(curve, gpu):
    point = oracle(curve.name).point
    one = to_device(np.frombuffer(point(3), np.uint8))
    for call in (curve.fpmul, curve.upmul):
        assert_rows(fetched(call([1, 2], one)), [point(3), point(6)])
    found, ok = curve.fpmul(to_device(np.array([4, -1])), errors="mask")
    assert_rows(fetched(found), [point(4), b"\xff" * 64])
    assert fetched(ok).tolist() == [True, False]
    signatures = curve.sign(to_device(np.frombuffer(pack(3), np.uint8)), [b"a", b"b"])
    assert fetched(curve.verify(one, [b"a", b"c"], signatures)).tolist() == [True, False]


@cfrg.each_edwards
def test_contexts_and_integers_of_the_edwards_curves(curve, gpu):
    name, (key,) = curve.name, cfrg.random_rows(curve.name, "gpu", 1)
    public_key = to_device(np.frombuffer(cfrg.peer_public_key(name, key), np.uint8))
    for contexts in ([b""], [b"one"], [b"one", b"two"]):
        there = to_device(byte_form(contexts))
        signatures = curve.sign(key, b"m", context=there)
        assert_rows(fetched(signatures), [cfrg.peer_sign(name, key, b"m", c) for c in contexts])
        assert fetched(curve.verify(public_key, b"m", signatures, context=there)).all()
    _, ok = curve.sign(key, b"m", context=to_device(np.ones((2, 256), np.uint8)), errors="mask")
    assert fetched(ok).tolist() == [False, False]
    assert_rows(fetched(curve.fpmul(to_device(np.array([258])))), [cfrg.point(name, 258)])


@pytest.mark.parametrize("prehash", [False, True])
@cfrg.each_edwards
def test_long_messages_of_the_edwards_curves(curve, gpu, prehash):
    name, (key,) = curve.name, cfrg.random_rows(curve.name, "gpu", 1)
    array = np.random.default_rng(2).integers(0, 256, (2, MIB + 77), np.uint8)
    messages, public_key = to_device(array), cfrg.peer_public_key(name, key)
    expected = [cfrg.peer_sign(name, key, row, prehash=prehash) for row in rows(array)]
    assert_rows(fetched(curve.sign(key, messages, prehash=prehash)), expected)
    verdicts = curve.verify(public_key, messages, expected[0], prehash=prehash)
    assert fetched(verdicts).tolist() == [True, False]


def test_no_rows(gpu):
    points = sm2.fpmul(to_device(np.zeros((0, 32), np.uint8)))
    assert (fetched(points).shape, fetched(sm2.is_valid_point(points)).shape) == ((0, 64), (0,))


@pytest.mark.parametrize("rows", [1, 15, 16, 17, 2047, 2048, 2049])
def test_a_bad_row_at_either_end_is_reported_and_then_forgotten(gpu, rows):
    keys = sm2.generate_keys(rows)
    for row in (0, rows - 1):
        spoilt = keys.copy()
        spoilt[row] = 0
        with pytest.raises(InvalidRowError) as caught:
            sm2.public_keys(to_device(spoilt))
        assert caught.value.rows == [row]
        found = fetched(sm2.public_keys(to_device(keys)))
        assert np.array_equal(found, sm2.public_keys(keys, device="cpu"))


def test_bad_rows(gpu):
    keys = sm2.generate_keys(900_000)
    keys[[5, 899_999]] = 0
    with pytest.raises(InvalidRowError) as caught:
        sm2.public_keys(to_device(keys))
    assert caught.value.rows == [5, 899_999]
    messages = [b"m", None] + [b"m"] * 4
    signatures, ok = sm2.sign(to_device(keys[:6]), messages, errors="mask")
    assert fetched(ok).tolist() == [True, False, True, True, True, False]
    assert (fetched(signatures)[[1, 5]] == 0xFF).all()
    with pytest.warns(FormatWarning, match="signature"):
        verdicts = sm2.verify(oracle("sm2").point(1), b"m", to_device(keys[:3]), encoding="der")
    assert not fetched(verdicts).any()


def test_a_wrong_form_is_refused(gpu):
    with pytest.raises(ValueError, match=r"scalar.*shape \(2, 31\)"):
        sm2.fpmul(to_device(np.ones((2, 31), np.uint8)))
    with pytest.raises(TypeError, match=r"scalar.*float32"):
        sm2.fpmul(to_device(np.ones((2, 8), np.float32)))


def test_conversions(gpu):
    array = np.random.default_rng(3).integers(0, 256, (5, 64), np.uint8)
    there = to_device(array)
    assert ecbatch.to_hex(there) == ecbatch.to_hex(array)
    assert np.array_equal(fetched(ecbatch.to_limbs(there, 32)), limb_form(rows(array)))
    assert np.array_equal(fetched(ecbatch.to_array(there, 64)), array)


def test_long_messages(gpu):
    array = np.random.default_rng(2).integers(0, 256, (3, 2 * MIB + 77), np.uint8)
    expected = [peer_digest("sha256", row) for row in rows(array)]
    assert_rows(fetched(ecbatch.hash("sha256", to_device(array))), expected)


def test_a_retry_keeps_the_result_on_the_gpu(gpu, monkeypatch):
    requests = [[1], [], []]
    keys = to_device(byte_form([pack(5), pack(6)]))
    with monkeypatch.context() as patch:
        patch.setattr(_native, "run", requesting_retries(_native.run, requests))
        signatures, ok = sm2.sign(keys, b"m", errors="mask")
    assert len(requests) == 1
    assert fetched(ok).all()
    assert fetched(sm2.verify(sm2.public_keys(keys), b"m", signatures)).all()


def test_results_outlive_the_caches_and_do_not_share_memory(gpu):
    point = oracle("sm2").point
    kept = [sm2.fpmul(to_device(byte_form([pack(k)]))) for k in range(100)][::2]
    gc.collect()
    kept += [sm2.fpmul(to_device(byte_form([pack(k)]))) for k in range(100, 200, 2)]
    ecbatch.clear_caches()
    assert _native.held_bytes(0) == {"gpu": 0, "pinned": 0, "tables": 0}
    assert [result.numpy().tobytes() for result in kept] == [point(k) for k in range(0, 200, 2)]


@pytest.mark.unsanitized
def test_exit_and_fork_with_arrays_alive(gpu):
    code = """if True:
        import ecbatch, numpy, os
        arrays = [ecbatch.to_device(numpy.arange(9)) for _ in range(2)]
        capsule = arrays[0].__dlpack__()
        if os.fork() == 0:
            del arrays, capsule
            ecbatch.clear_caches()
            os._exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]), arrays[1].numpy().sum())
    """
    done = run_python(code, PYTHONWARNINGS="ignore")
    assert (done.stdout, done.stderr, done.returncode) == ("7 36\n", "", 0)


def test_many_sums_with_bad_rows_among_them(curve, gpu):
    point, count = oracle(curve.name).point, 300_000
    cases = [(1, 2), (2, 2), (3, -3), (0, 4), (None, 1), (5, 0), (6, None)]
    p, q = ([pack(1, 1) if k is None else point(k) for k in ks] for ks in zip(*cases, strict=True))
    sums = [b"\xff" * 64 if None in case else point(sum(case)) for case in cases]
    p, q, sums = (np.asfortranarray(np.tile(limb_form(c), (count, 1))) for c in (p, q, sums))
    found, _ = curve.add(to_device(p), to_device(q), errors="mask")
    assert np.array_equal(fetched(found), sums)
