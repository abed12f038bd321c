"""One key or base for many rows: its cached table, and the work that is done once."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ecbatch
from support.edges import edge_scalars, verification_edges
from support.native import set_chunk_rows, table_bytes
from support.oracles import oracle
from support.processes import run_python
from support.rows import INFINITY, assert_rows, byte_form, compress, limb_form, pack

# Tables take the model long, and sm2 and p256 share their formulas.
pytestmark = pytest.mark.slow_on("p256", "_model")

MIB = 2**20


def worth(device):
    """The rows that get a point its table for public scalars, and are enough for the other."""
    return 32768 if device == "cuda" else 352


def tiled(column, rows):
    array = column if isinstance(column, np.ndarray) else byte_form(column)
    return array[np.arange(max(rows, len(array))) % len(array)]


@pytest.mark.parametrize("method", ["affine", "jacobian"])
@pytest.mark.parametrize("vartime", [False, True])
def test_a_base_with_its_table(curve, native_device, vartime, method):
    expect, scalars = oracle(curve.name), edge_scalars(curve.name)
    ecbatch.clear_caches()
    found = curve.fpmul(
        tiled(list(map(pack, scalars)), worth(native_device)),
        expect.point(7),
        vartime=vartime,
        method=method,
        device=native_device,
    )
    assert table_bytes(native_device) > 0
    assert np.array_equal(found, tiled([expect.point(7 * k) for k in scalars], len(found)))


@pytest.mark.parametrize(("width", "vartime"), [(6, False), (10, False), (12, True), (16, True)])
def test_every_entry_of_a_window(curve, native_device, width, vartime):
    # Consecutive odd scalars take consecutive entries, and their points differ by twice the step.
    options = {"vartime": vartime, "device": native_device}
    shift = 2 * width
    scalars = [
        1 + (2 * j << shift) for j in range(2 ** min(width, 16 if native_device == "cuda" else 12))
    ]
    points = curve.fpmul(scalars, **options)
    assert_rows(points[:1], [oracle(curve.name).point(1)])
    step = oracle(curve.name).point(2 << shift)
    assert np.array_equal(curve.add(points[:-1], step, device="cpu"), points[1:])


def test_a_table_comes_once_small_calls_add_up_and_serves_every_encoding(curve, native_device):
    expect = oracle(curve.name)
    base, scalars = expect.point(9), np.arange(worth(native_device) // 2)
    ecbatch.clear_caches()
    first = curve.fpmul(scalars, base, vartime=True, device=native_device)
    assert table_bytes(native_device) == 0
    assert_rows(first[:3], [INFINITY, base, expect.point(18)])
    sizes = set()
    for form in (b"\x04" + base, compress(base), limb_form([base]), base.hex()):
        assert np.array_equal(curve.fpmul(scalars, form, vartime=True, device=native_device), first)
        sizes.add(table_bytes(native_device))
    assert len(sizes) == 1
    assert sizes != {0}


def test_a_table_belongs_to_the_value_and_not_to_the_array(curve, native_device):
    point, scalars = oracle(curve.name).point, np.arange(worth(native_device))
    base = byte_form([point(3)])
    for log in (3, -3, 4, 3):
        base[:] = byte_form([point(log)])
        assert_rows(
            curve.fpmul(scalars, base, device=native_device)[-1:], [point(log * int(scalars[-1]))]
        )


def test_bases_that_get_no_table(curve, native_device):
    scalars = np.arange(worth(native_device))
    ecbatch.clear_caches()
    assert not curve.fpmul(scalars, INFINITY, device=native_device).any()
    for bad in (pack(1, 1), b"\x05" + oracle(curve.name).point(1), "not hex"):
        found, ok = curve.fpmul(scalars, bad, errors="mask", device=native_device)
        assert (found == 0xFF).all()
        assert not ok.any()
    assert table_bytes(native_device) == 0


def test_verification_edges_under_one_key(curve, native_device):
    def key_of(case):
        return case.public_key

    for key, group in itertools.groupby(sorted(verification_edges(curve.name), key=key_of), key_of):
        cases = list(group)
        columns = [case.digest for case in cases], [case.signature for case in cases]
        for rows in (1, worth(native_device)):
            operands = (tiled(column, rows) for column in columns)
            found = curve.verify_digest(key, *operands, device=native_device)
            assert np.array_equal(found, tiled(np.array([case.valid for case in cases]), rows))


@pytest.mark.parametrize("key", [1, 2, -1])
def test_equal_and_opposite_points_inside_the_tables(curve, native_device, key):
    # With u1 small, the generator's terms start with the digit that u2 * key equals or cancels.
    expect = oracle(curve.name)
    cases = []
    for width, u1, sign in itertools.product((12, 16), (1, 3, 5), (1, -1)):
        u2 = sign * (u1 - 2**width) * pow(key, -1, expect.n) % expect.n
        cases.append(expect.steer(u1, u2, expect.times_g(u1 + u2 * key)[0]))
    digests = tiled([pack(e) for e, _, _ in cases], worth(native_device))
    signatures = tiled([pack(r, s) for _, r, s in cases], worth(native_device))
    for keys in (expect.point(key), tiled([expect.point(key)], len(digests))):
        assert curve.verify_digest(keys, digests, signatures, device=native_device).all()
        assert not curve.verify_digest(
            keys, digests[:, ::-1] ^ 1, signatures, device=native_device
        ).any()


@pytest.mark.parametrize("ids", [b"one", [b"a", b"", b"ccc"] * 15], ids=["one ID", "an ID a row"])
def test_signing_and_verifying_messages_with_one_key(curve, native_device, monkeypatch, ids):
    set_chunk_rows(monkeypatch, 16)
    expect = oracle(curve.name)
    (key,), messages = expect.scalars("one", 1), [b"%d" % i for i in range(45)]
    options = {"device": native_device} | ({"user_id": ids} if curve.name == "sm2" else {})
    each_id = ids if isinstance(ids, list) else [ids] * 45
    digests = [expect.digest(key, m, user_id=i) for m, i in zip(messages, each_id, strict=True)]
    found = curve.sign(key, messages, deterministic=True, **options)
    assert_rows(found, [expect.sign_deterministic(key, digest) for digest in digests])
    messages[17] = b"changed"
    verdicts = curve.verify(compress(expect.point(key)), messages, found, **options)
    assert verdicts.tolist() == [i != 17 for i in range(45)]


def test_one_bad_value_is_bad_in_every_row(native_device):
    sm2, messages = ecbatch.sm2, [None, b"a", b"b"]
    for key, user_id in ((0, b""), (sm2.n - 1, b""), (5, bytes(8192))):
        _, ok = sm2.sign(key, messages, user_id=user_id, errors="mask", device=native_device)
        assert not ok.any()
    _, ok = sm2.sign(5, messages, errors="mask", device=native_device)
    assert ok.tolist() == [False, True, True]


@pytest.mark.slow_on("_model")
def test_the_cache_is_bounded_and_right_while_threads_push_tables_out(native_device):
    point, scalars = oracle("secp256k1").point, np.arange(worth(native_device))
    bound, count = (240 * MIB, 12) if native_device == "cuda" else (64 * MIB, 28)

    def last_row(log):
        return ecbatch.secp256k1.fpmul(scalars, point(log), vartime=True, device=native_device)[-1:]

    ecbatch.clear_caches()
    logs = [*range(2, 2 + count), 2, 3]
    with ThreadPoolExecutor(4) as pool:
        for log, found in zip(logs, pool.map(last_row, logs), strict=True):
            assert_rows(found, [point(log * int(scalars[-1]))])
    assert bound / 2 < table_bytes(native_device) <= bound
    ecbatch.clear_caches()
    assert table_bytes(native_device) == 0


def test_clearing_caches_loads_no_driver():
    code = (
        "import ecbatch; ecbatch.clear_caches(); print('libcuda' in open('/proc/self/maps').read())"
    )
    assert run_python(code).stdout == "False\n"
