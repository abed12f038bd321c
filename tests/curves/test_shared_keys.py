"""Public keys that repeat in a column: their combs change no result and no cause."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ecbatch
from checks.cases.features import using_lanes
from checks.cases.tables import using_tables
from ecbatch import _native, p256, secp256k1, sm2
from ecbatch._cli.bench import on_host, random_rows
from ecbatch._rows import byte_rows
from support import cfrg
from support.devices import usable
from support.edges import bad_points, edge_scalars, verification_edges
from support.native import counted, set_chunk_rows, table_bytes
from support.oracles import oracle
from support.other_curves import CUSTOM, NAMED, curve_named
from support.rows import assert_rows, byte_form, compress, limb_form, pack, unpack

MIB = 2**20

pytestmark = [pytest.mark.slow_on("_model"), pytest.mark.slow_on("lanes_model")]


@pytest.fixture(params=["cpu", "scalar", "lanes_model", "_model", "cuda"])
def native_device(request):
    """Also the CPU without its lanes, and with their model."""
    lanes = {"scalar": None, "lanes_model": "ifma_model"}
    if request.param not in lanes:
        yield usable(request.param)
        return
    with using_lanes(lanes[request.param]):
        yield "cpu"


def shuffled(counts):
    """The number of each row's key."""
    return np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))


def with_combs(call, *operands, **options):
    """The result, once it is known to be that without combs, with the same status in each row."""
    run, statuses = _native.run, []

    def watched(*arguments, **settings):
        any_bad = run(*arguments, **settings)
        statuses[-1] = arguments[6].tolist() if any_bad else None
        return any_bad

    results = []
    for tables in ("without", "with"):
        statuses.append(None)
        with pytest.MonkeyPatch.context() as patch, using_tables(tables), counted() as counts:
            patch.setattr(_native, "run", watched)
            results.append(call(*operands, **options))
        assert (counts["combs"] > 0) == (tables == "with")
    assert statuses[0] == statuses[1]
    return results[1]


def signed_by(curve, counts, sign="sign", **options):
    """Keys, messages and signatures, and which are intact."""
    signers = shuffled(counts)
    keys = curve.generate_keys(len(counts), device="cpu")
    messages = random_rows(len(signers), 32)
    signatures = getattr(curve, sign)(keys[signers], messages, device="cpu", **options)
    intact = np.arange(len(signers)) % 7 != 1
    signatures[~intact, len(signatures[0]) // 2 + 2] ^= 1
    return curve.public_keys(keys, device="cpu")[signers], messages, signatures, intact


# Keys too rare for a comb, and some of each of the first classes.
MIXED = [1] * 9 + [3, 4, 5, 15, 16, 70, 300]


@pytest.mark.parametrize("chunk_rows", [0, 1, 37])
def test_rare_and_frequent_keys(curve, native_device, monkeypatch, chunk_rows):
    *operands, intact = signed_by(curve, MIXED[:-2] if chunk_rows == 1 else MIXED)
    set_chunk_rows(monkeypatch, chunk_rows)
    assert np.array_equal(with_combs(curve.verify, *operands, device=native_device), intact)


@pytest.mark.parametrize("name", [*NAMED, *(name for name in CUSTOM if name != "toy-17")])
def test_other_curves(name, fast_device):
    curve = curve_named(name)
    *operands, intact = signed_by(curve, [1, 4, 40])
    if curve.n.bit_length() <= 32:
        with using_tables("with"), counted() as counts:
            assert np.array_equal(curve.verify(*operands, device=fast_device), intact)
        assert counts["combs"] == 0
    else:
        assert np.array_equal(with_combs(curve.verify, *operands, device=fast_device), intact)


def test_keys_in_every_form(curve, native_device):
    keys, digests, signatures, intact = signed_by(curve, [1, 1, 30, 60], "sign_digest")
    rows = [key.tobytes() for key in keys]
    mixed = [(row, b"\4" + row, compress(row))[i % 3] for i, row in enumerate(rows)]
    spaced = np.repeat(keys, 2, axis=1)[:, ::2]
    forms = [mixed, list(map(compress, rows)), limb_form(rows), np.asfortranarray(keys), spaced]
    if native_device == "cuda":
        forms += [ecbatch.to_device(keys), ecbatch.to_device(limb_form(rows))]
    for form in forms:
        found = with_combs(curve.verify_digest, form, digests, signatures, device=native_device)
        assert np.array_equal(on_host(found), intact)


def test_the_edges_of_the_equation(curve, native_device):
    cases = verification_edges(curve.name) * 4
    operands = zip(*((c.public_key, c.digest, c.signature) for c in cases), strict=True)
    found = with_combs(curve.verify_digest, *operands, device=native_device)
    assert found.tolist() == [case.valid for case in cases]


def test_bad_keys_that_repeat(curve, native_device):
    keys, digests, signatures, intact = signed_by(curve, [200], "sign_digest")
    keys = [key.tobytes() for key in keys]
    bad = [*bad_points(curve.name).values(), bytes(64), None, bytes(500)] * 5
    keys[: len(bad)], intact[: len(bad)] = bad, False
    found = with_combs(curve.verify_digest, keys, digests, signatures, device=native_device)
    assert np.array_equal(found, intact)


def doubling_scalars(n):
    """For each comb that a key of few rows may get, k whose last addition is a doubling."""
    for teeth, tables in [(4, 1), (4, 2), (5, 1), (5, 2), (6, 1), (6, 2), (7, 1), (7, 2), (8, 1)]:
        spacing = -(-256 // (teeth * tables))
        lowest = teeth * (tables - 1)
        for signs in range(2**teeth):
            entry = sum((signs >> j & 1) * 2 - 1 << spacing * (lowest + j) for j in range(teeth))
            k = 2 * entry % n
            bits = ((k if k % 2 else k - n) + 2 ** (spacing * teeth * tables) - 1) // 2
            if all(bits >> spacing * (lowest + j) & 1 == signs >> j & 1 for j in range(teeth)):
                yield k


@pytest.mark.parametrize("rows_a_key", [4, 20, 80])
def test_scalars_at_the_edges(curve, native_device, rows_a_key):
    expect = oracle(curve.name)
    scalars = [k for k in (*doubling_scalars(expect.n), *edge_scalars(curve.name)) if k % expect.n]
    u1, *keys = expect.scalars("combs", 2 + len(scalars) // rows_a_key)
    cases = []
    for row, k in enumerate(scalars):
        key = keys[row // rows_a_key]
        e, r, s = expect.steer(u1, k, expect.times_g(u1 + k * key)[0])
        cases.append((expect.point(key), pack(e), pack(r, s)))
    assert with_combs(curve.verify_digest, *zip(*cases, strict=True), device=native_device).all()


@pytest.mark.parametrize("user_id", [b"", b"one signer", "a row"])
def test_z_is_shared_only_under_one_user_id(native_device, user_id):
    counts = [1, 1, 5, 20]
    ids = [b"user %d" % (row % 3) for row in range(sum(counts))] if user_id == "a row" else user_id
    *operands, intact = signed_by(sm2, counts, user_id=ids)
    found = with_combs(sm2.verify, *operands, user_id=ids, device=native_device)
    assert np.array_equal(found, intact)
    assert not with_combs(sm2.verify, *operands, user_id=b"another", device=native_device).any()


def test_schnorr(native_device):
    keys, messages, signatures, intact = signed_by(secp256k1, MIXED, "schnorr_sign")
    keys = [key[:32].tobytes() for key in keys]
    bad = [bad_points("secp256k1")["02, no such x"][1:], b"\xff" * 32, b"short"] * 4
    keys[: len(bad)], intact[: len(bad)] = bad, False
    found = with_combs(secp256k1.schnorr_verify, keys, messages, signatures, device=native_device)
    assert np.array_equal(found, intact)


@cfrg.each_edwards
def test_eddsa(curve, native_device):
    *operands, intact = signed_by(curve, MIXED[:-1])
    assert np.array_equal(with_combs(curve.verify, *operands, device=native_device), intact)


@cfrg.each_edwards
def test_eddsa_keys_of_small_and_mixed_order(curve, native_device):
    orders = range(cfrg.GROUPS[curve.name].cofactor)
    mixed = [case for each in orders for case in cfrg.mixed_order_rows(curve.name, each, 40)[:8]]
    cases = [*cfrg.verification_edges(curve.name), *mixed] * 4
    operands = zip(*((c.public_key, c.message, c.signature) for c in cases), strict=True)
    found = with_combs(curve.verify, *operands, device=native_device)
    assert found.tolist() == [case.fault is None for case in cases]


def test_encryption_with_nonces_at_the_edges(native_device):
    expect = oracle("sm2")
    nonces = [k for k in (*doubling_scalars(expect.n), *edge_scalars("sm2")) if 0 < k < expect.n]
    keys = expect.scalars("recipients", 12)
    signers = shuffled([1] * 10 + [10, len(nonces) - 20])
    points = [expect.point(keys[signer]) for signer in signers]
    messages = [b"message %d" % row for row in range(len(nonces))]
    options = {"unsafe_nonces": nonces, "device": native_device}
    found = with_combs(sm2.encrypt, points, messages, **options)
    assert sm2.decrypt([keys[signer] for signer in signers], found, device="cpu") == messages
    assert [unpack(row[1:65]) for row in found] == [expect.times_g(k) for k in nonces]


def test_encryption_with_drawn_nonces_and_a_bad_key(native_device):
    keys = sm2.generate_keys(3, device="cpu")[shuffled([1, 8, 30])]
    points, messages = sm2.public_keys(keys, device="cpu"), [b"the same message"] * len(keys)
    points[:5] = 1
    found, good = with_combs(sm2.encrypt, points, messages, errors="mask", device=native_device)
    assert good.tolist() == [False] * 5 + [True] * 34
    assert len(set(found[5:])) == 34
    assert sm2.decrypt(keys[5:], found[5:], device="cpu") == messages[5:]


def test_ecdh_with_one_public_key_takes_its_table(curve, native_device):
    expect = oracle(curve.name)
    keys = [k for k in edge_scalars(curve.name) if 0 < k <= expect.largest_key]
    column = byte_form(list(map(pack, keys)))[
        np.arange(33_000 if native_device == "cuda" else 400) % len(keys)
    ]
    ecbatch.clear_caches()
    found = curve.ecdh(column, compress(expect.point(7)), device=native_device)
    assert table_bytes(native_device) > 0
    assert_rows(found[: len(keys)], [expect.point(7 * k)[:32] for k in keys])


def rows_to_share(device):
    return 2**17 if device == "cuda" else 512


def signed_on(device, signers):
    keys = p256.generate_keys(int(signers.max()) + 1, device=device)
    digests = random_rows(len(signers), 32)
    signatures = p256.sign_digest(keys[signers], digests, device=device)
    signatures[1::16, -1] ^= 1
    points = p256.public_keys(keys, device=device)[signers]
    return (points, digests, signatures), np.arange(len(signers)) % 16 != 1


@pytest.mark.parametrize("order", ["shuffled", "sorted", "in turn", "distinct"])
def test_a_call_finds_repeats_in_any_order(fast_device, order):
    rows = rows_to_share(fast_device)
    signers = {
        "shuffled": shuffled([rows // 8] * 8),
        "sorted": np.arange(rows) // (rows // 8),
        "in turn": np.arange(rows) % 8,
        "distinct": np.arange(rows),
    }[order]
    operands, intact = signed_on(fast_device, signers)
    with counted() as counts:
        assert np.array_equal(p256.verify_digest(*operands, device=fast_device), intact)
    assert counts["combs"] == (0 if order == "distinct" else 8)


@pytest.mark.parametrize("odd_row", [None, 0, 1, 70_001, -1])
def test_a_gpu_takes_a_column_of_one_key_as_a_single_value(gpu, odd_row):
    (keys, digests, signatures), intact = signed_on(gpu, np.zeros(rows_to_share(gpu), int))
    if odd_row is not None:
        keys[odd_row, -1] ^= 1
        intact[odd_row] = False
    limbs = ecbatch.to_limbs(keys, 32)
    arrays = keys, np.asfortranarray(keys), limbs, np.ascontiguousarray(limbs)
    ragged = byte_rows(keys.reshape(-1), np.arange(len(keys) + 1) * 64)
    for form in (*arrays, *map(ecbatch.to_device, arrays), ragged):
        with counted() as counts:
            found = p256.verify_digest(form, digests, signatures, device=gpu)
        assert np.array_equal(on_host(found), intact)
        assert counts["combs"] == (odd_row is not None)


def test_one_key_in_a_column_serves_every_scheme_on_a_gpu(gpu):
    rows = rows_to_share(gpu)
    for curve in sm2, ecbatch.ed25519, ecbatch.p384:
        *operands, intact = signed_by(curve, [64])
        tiled = [np.tile(each, (rows // 64, 1)) for each in operands]
        assert np.array_equal(curve.verify(*tiled, device=gpu), np.resize(intact, rows))
    key, messages = sm2.generate_keys(1), random_rows(rows, 5)
    points = sm2.public_keys(key).repeat(rows, 0)
    ciphertexts = sm2.encrypt(points, messages, device=gpu)
    assert np.array_equal(ecbatch.to_array(sm2.decrypt(key, ciphertexts, device=gpu), 5), messages)


@pytest.mark.parametrize(("key", "cause"), [(b"\1" * 64, "not_on_curve"), (b"\1" * 40, "length")])
def test_one_bad_key_in_a_column_fails_every_row_on_a_gpu(gpu, key, cause):
    rows = rows_to_share(gpu)
    with pytest.raises(ecbatch.InvalidRowError) as raised:
        sm2.encrypt([key] * rows, b"text", device=gpu)
    assert (len(raised.value.rows), raised.value.cause) == (rows, cause)


def test_keys_that_differ_in_one_bit_are_not_confused(native_device):
    # The hash table grows with the rows. With so many it is a sixth full, and the true key, which
    # comes last, finds no slot in one run of 10^8. With 600 rows it would in one of 20.
    keys, digests, signatures, intact = signed_by(p256, [2400], "sign_digest")
    for bit in range(512):
        keys[bit, bit // 8] ^= 1 << bit % 8
    intact[:512] = False
    found = with_combs(p256.verify_digest, keys, digests, signatures, device=native_device)
    assert np.array_equal(found, intact)


def test_calls_at_once(fast_device):
    rows = rows_to_share(fast_device)
    cases = [signed_on(fast_device, np.arange(rows) % keys) for keys in (1, 3, 9, 27)] * 2
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda case: p256.verify_digest(*case[0], device=fast_device), cases)
    assert all(map(np.array_equal, found, (intact for _, intact in cases)))


@pytest.mark.whole_gpu
@pytest.mark.parametrize("keys", [2**12, 2**20])
def test_several_spans_stay_within_the_memory_bounds(gpu, keys):
    operands, intact = signed_on(
        gpu, np.arange(2**22 + 2**21) % 2**20 % keys // (1 + keys // 2**20)
    )
    ecbatch.clear_caches()
    with counted() as counts:
        assert np.array_equal(p256.verify_digest(*operands, device=gpu), intact)
    assert counts["combs"] >= min(2 * keys, 2**19)
    held = _native.held_buffers(0)
    assert sum(size for _, size in held["arrays"]) <= 384 * MIB
    assert sum(size for _, size in held["workspaces"]) <= 1152 * MIB
