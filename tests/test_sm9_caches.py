"""One master key, private key or base for many rows: its tables change no result and no verdict."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ecbatch
from ecbatch import sm9
from sm9_algebra import G1, G2, N
from sm9_calls import (
    ROWS,
    assert_listed,
    each_group,
    example_of,
    few,
    listed,
    pass_self_tests,
    table_bytes,
    table_rows,
)
from sm9_edges import bad_points, edge_scalars, signature_on_the_generator
from sm9_schemes import ALICE, BOB, CENTRE, Centre, h1
from support import assert_rows, byte_form, pack

pytestmark = pytest.mark.filterwarnings("ignore::ecbatch.FormatWarning")

MIB = 2**20
FINISH = "exchange_finish-initiator"
# The position of the private key.
WITH_KEY = {"sign": 1, "decapsulate": 0, "decrypt": 0, FINISH: 1}
WITH_MASTER = ["sign", "verify", "encapsulate", "encrypt", "exchange_start", FINISH]
EVERY_CALL = [*WITH_MASTER, "decapsulate", "decrypt"]
# Each call with a key a row, if it takes one and a master; and with one key.
SHAPES = [*((call, None) for call in WITH_MASTER), *((call, BOB) for call in WITH_KEY)]
each_shape = pytest.mark.parametrize(
    ("call", "owner"), SHAPES, ids=[f"{call}{'-one key' * bool(owner)}" for call, owner in SHAPES]
)


def start_afresh(device):
    pass_self_tests(device)
    ecbatch.clear_caches()


def batch(call, owner, count, centre=CENTRE):
    """The operands and the results of so many rows. An owner's key is a single value."""
    operands, expected = example_of(call, centre, owner).take([i % ROWS for i in range(count)])
    if owner and call in WITH_KEY:
        operands[WITH_KEY[call]] = operands[WITH_KEY[call]][0]
    return operands, expected


def assert_right(call, owner, count, device, centre=CENTRE):
    operands, expected = batch(call, owner, count, centre)
    assert_listed(example_of(call).run(operands, device=device), expected)


def earn_tables(call, operands, device):
    """By enough rows, all but the first null, since those cost nothing."""
    padding = [None] * (table_rows(device) - 1)
    operands = [each[:1] + padding if isinstance(each, list) else each for each in operands]
    return example_of(call).masked(operands, device=device)[0][0]


@each_shape
def test_results_before_and_after_the_tables_come_and_go(call, owner, native_device):
    count = len(few(native_device, range(ROWS), model=2))
    start_afresh(native_device)
    assert_right(call, owner, count, native_device)
    before = table_bytes(native_device)
    operands, expected = batch(call, owner, 1)
    assert earn_tables(call, operands, native_device) == expected[0]
    after = table_bytes(native_device)
    assert after > before
    assert_right(call, owner, count, native_device)
    assert table_bytes(native_device) == after
    ecbatch.clear_caches()
    assert table_bytes(native_device) == 0
    assert_right(call, owner, 1, native_device)


@pytest.mark.parametrize(("call", "owner"), [("encapsulate", None), ("decapsulate", BOB)])
def test_tables_come_once_small_calls_add_up_and_serve_every_encoding(call, owner, fast_device):
    start_afresh(fast_device)
    operands, expected = batch(call, owner, table_rows(fast_device) // 4)
    single, sizes = operands[0], []
    for operands[0] in (single, b"\4" + single, single.hex(), byte_form([single]), [single]):
        assert_listed(example_of(call).run(operands, device=fast_device), expected)
        sizes.append(table_bytes(fast_device))
    assert sizes[0] == sizes[1] == sizes[2] < sizes[3] == sizes[4]


def test_a_key_a_row_is_not_kept(fast_device):
    start_afresh(fast_device)
    operands, expected = example_of("decapsulate", owner=BOB).take([0] * table_rows(fast_device))
    assert_listed(example_of("decapsulate").run(operands, device=fast_device), expected)
    assert table_bytes(fast_device) == 0


def test_masters_keys_and_calls_in_turn(fast_device):
    # Opposite masters share their x. And each point is met in several roles: the first centre
    # gives Bob, as his keys, the public keys of the last two.
    centres = [CENTRE, Centre(N - CENTRE.secret)]
    centres += [Centre(CENTRE.key_log(BOB, hid)) for hid in (1, 3)]
    turns = [(call, BOB, centre) for call in EVERY_CALL for centre in centres]
    turns += [(call, ALICE, CENTRE) for call in WITH_KEY]
    start_afresh(fast_device)
    for call, owner, centre in turns:
        operands, expected = batch(call, owner, 1, centre)
        assert earn_tables(call, operands, fast_device) == expected[0]
    for call, owner, centre in reversed(turns):
        assert_right(call, owner, 2, fast_device, centre)
    for group, centre in itertools.product((G1, G2), centres):
        found = getattr(sm9, group.name).fpmul(3, base=group.row(centre.secret), device=fast_device)
        assert_rows(found, [group.row(3 * centre.secret)])


@pytest.mark.parametrize(("call", "position"), [("sign", 0), ("sign", 1), ("decrypt", 0)])
def test_a_table_belongs_to_the_value_and_not_to_the_array(call, position, fast_device):
    array = None
    for centre in (CENTRE, Centre(N - CENTRE.secret), CENTRE):
        operands, expected = batch(call, BOB, 1, centre)
        value = byte_form([operands[position]])
        array = operands[position] = value.copy() if array is None else array
        array[:] = value
        assert earn_tables(call, operands, fast_device) == expected[0]
        assert np.array_equal(array, value)


def near_misses(good):
    """Bad points, among them some that share a coordinate with this good one."""
    group, half = G1 if len(good) == 64 else G2, len(good) // 2
    found = {"same x": good[:-1] + bytes([good[-1] ^ 1]), "infinity": bytes(len(good))}
    if group is G2:
        found = {label: bad_points(G2)[label] for label in ("G2 plus order 13", "order 13")} | found
        found["order 1621"] = bad_points(G2)["order 1621"]
    found |= {"same y": bytes([good[0] ^ 1]) + good[1:], "prefix": b"\6" + good}
    found |= {"a byte more": good + b"\0", "x alone": good[:half]}
    return found | {"an isomorphic curve": bad_points(group)["an isomorphic curve"]}


@pytest.mark.parametrize("call", EVERY_CALL)
def test_a_bad_master_or_key_stays_bad_however_many_rows_it_has(call, native_device):
    example, (operands, expected) = example_of(call), batch(call, BOB, 1)
    start_afresh(native_device)
    assert earn_tables(call, operands, native_device) == expected[0]
    for position, good in enumerate(operands):
        if isinstance(good, list):
            continue
        for label, value in few(native_device, near_misses(good).items(), model=1):
            given = [*operands[:position], value, *operands[position + 1 :]]
            results = [example.masked(given, device=native_device)[0][0]]
            results += [earn_tables(call, given, native_device) for _ in range(2)]
            assert results == [example.filler] * 3, (position, label)
    assert listed(example.run(operands, device=native_device)) == expected


@each_group
def test_a_bad_base_stays_bad_however_many_rows_it_has(group, native_device):
    calls, on = getattr(sm9, group.name), {"errors": "mask", "device": native_device}
    ks = [1] + [None] * table_rows(native_device)
    assert calls.fpmul(ks, base=group.row(5), **on)[1][0]
    for label, base in few(native_device, near_misses(group.row(5)).items(), model=1):
        for _ in range(2):
            found, ok = calls.fpmul(ks, base=base, **on)
            expected = base if label == "infinity" else b"\xff" * len(group.row(5))
            assert (found[0].tobytes(), ok[0]) == (expected, label == "infinity"), label


@pytest.mark.parametrize(
    ("call", "hid"),
    [("verify", 1), ("encapsulate", 3), ("encrypt", 3), ("exchange_start", 2), (FINISH, 2)],
)
def test_an_identity_whose_hash_is_the_master_secret_or_its_negative(call, hid, fast_device):
    # Then the terms from the generator's table and from the master's are equal, or opposite.
    position = 3 if call == FINISH else 1
    special = example_of(call, owner=BOB).operands[position][0]
    equal = Centre(h1(special, hid))
    operands, expected = batch(call, BOB, 1, equal)
    assert earn_tables(call, operands, fast_device) == expected[0]

    operands, expected = batch(call, BOB, 2, Centre(N - h1(ALICE, hid)))
    assert earn_tables(call, operands, fast_device) == expected[0]
    operands[position][0], expected[0] = ALICE, example_of(call).filler
    assert example_of(call).masked(operands, device=fast_device) == (expected, [False, True])


def test_false_signatures_stay_false_with_the_tables(fast_device):
    centre, h, signature = signature_on_the_generator(ALICE, b"m")
    earn_tables("verify", [centre.sign_public, [ALICE], [b"m"], [signature]], fast_device)
    cases = [(ALICE, b"m", signature), (BOB, b"m", signature), (ALICE, b"", signature)]
    cases.append((ALICE, b"m", pack(h) + G1.row(-h)))
    found = sm9.verify(centre.sign_public, *zip(*cases, strict=True), device=fast_device)
    assert_rows(found, [True, False, False, False])


def test_edge_nonces_in_the_tables(native_device):
    nonces = few(native_device, (k for k in edge_scalars() if 0 < k < N), model=4)
    centre, on = Centre(1), {"unsafe_nonces": nonces, "device": native_device}
    for call in ("sign", "encapsulate"):
        earn_tables(call, batch(call, BOB, 1, centre)[0], native_device)
    found = sm9.sign(centre.sign_public, centre.sign_key(BOB), [b"m"] * len(nonces), **on)
    assert_rows(found, [centre.sign(BOB, b"m", nonce) for nonce in nonces])
    found = sm9.encapsulate(centre.encrypt_public, BOB, n=len(nonces), **on)
    assert_listed(found, [b"".join(centre.encapsulate(BOB, nonce)) for nonce in nonces])


def test_the_cache_is_bounded_and_right_while_threads_push_tables_out(fast_device):
    start_afresh(fast_device)
    logs, rows = range(2, 302), [2] + [None] * (table_rows(fast_device) - 1)

    def twice(log):
        return sm9.g1.fpmul(rows, base=G1.row(log), errors="mask", device=fast_device)[0][:1]

    twice(1)
    one = table_bytes(fast_device)
    with ThreadPoolExecutor(4) as pool:
        assert_rows(np.vstack(list(pool.map(twice, logs))), [G1.row(2 * log) for log in logs])
    bound = min(256 * one, (240 if fast_device == "cuda" else 64) * MIB)
    assert bound / 2 < table_bytes(fast_device) <= bound
    ecbatch.clear_caches()
    assert table_bytes(fast_device) == 0


def test_calls_from_several_threads_while_the_caches_are_cleared(fast_device):
    turns = [(call, *batch(call, owner, 1)) for call, owner in SHAPES] * 3

    def run(turn):
        call, operands, expected = turn
        if call == "verify":
            ecbatch.clear_caches()
        return earn_tables(call, operands, fast_device) == expected[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, turns)) == [True] * len(turns)
