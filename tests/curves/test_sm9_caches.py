"""One master key, private key or base for many rows: its tables change no result and no verdict."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ecbatch
from checks.cases.tables import using_tables
from ecbatch import sm9
from support.rows import assert_rows, byte_form, pack
from support.sm9_algebra import G1, G2, GT, N
from support.sm9_calls import (
    ROWS,
    assert_listed,
    each_group,
    example_of,
    listed,
    pass_self_tests,
    table_bytes,
    table_rows,
)
from support.sm9_edges import bad_points, edge_scalars, signature_on_the_generator
from support.sm9_schemes import ALICE, BOB, CENTRE, Centre, h1, kdf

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


def with_tables(call, operands, device):
    """The rows, from tables that are built at once, and that stay."""
    pass_self_tests(device)
    with using_tables("with"):
        return example_of(call).masked(operands, device=device)[0]


def assert_right_as_tables_come_and_go(call, owner, count, device):
    start_afresh(device)
    assert_right(call, owner, count, device)
    before = table_bytes(device)
    operands, expected = batch(call, owner, 1)
    assert with_tables(call, operands, device) == expected
    after = table_bytes(device)
    assert after > before
    assert_right(call, owner, count, device)
    assert table_bytes(device) == after
    ecbatch.clear_caches()
    assert table_bytes(device) == 0
    assert_right(call, owner, 1, device)


@each_shape
def test_results_as_tables_come_and_go(call, owner, fast_device):
    assert_right_as_tables_come_and_go(call, owner, ROWS, fast_device)


@pytest.mark.test_build
@pytest.mark.parametrize("call", ["verify", FINISH])
def test_each_kind_of_table_on_the_model(call):
    # These two have every kind. A table of GT takes the model half a second.
    assert_right_as_tables_come_and_go(call, BOB, 2, "_model")


@each_shape
def test_tables_come_once_small_calls_add_up_and_serve_every_form(call, owner, fast_device):
    start_afresh(fast_device)
    operands, expected = batch(call, owner, table_rows(fast_device) // 4)
    position = WITH_KEY[call] if owner else 0
    single, sizes = operands[position], []
    for operands[position] in (single, single.hex(), [single], byte_form([single]), single):
        assert_listed(example_of(call).run(operands, device=fast_device), expected)
        sizes.append(table_bytes(fast_device))
    assert sizes[0] == sizes[1] == sizes[2] < sizes[3] == sizes[4]
    operands[position] = b"\4" + single
    assert with_tables(call, operands, fast_device) == expected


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
        assert with_tables(call, operands, fast_device) == expected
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
        assert with_tables(call, operands, fast_device) == expected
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
def test_a_bad_master_or_key_is_bad_before_and_after_its_tables(call, fast_device):
    example, (operands, expected) = example_of(call), batch(call, BOB, 1)
    start_afresh(fast_device)
    assert with_tables(call, operands, fast_device) == expected
    for position, good in enumerate(operands):
        if isinstance(good, list):
            continue
        for label, value in near_misses(good).items():
            given = [*operands[:position], value, *operands[position + 1 :]]
            results = example.masked(given, device=fast_device)[0]
            results += with_tables(call, given, fast_device)
            results += example.masked(given, device=fast_device)[0]
            assert results == [example.filler] * 3, (position, label)
    assert listed(example.run(operands, device=fast_device)) == expected


@each_group
def test_a_bad_base_is_bad_with_its_table(group, fast_device):
    calls, on = getattr(sm9, group.name), {"errors": "mask", "device": fast_device}
    start_afresh(fast_device)
    for label, base in [("good", group.row(5)), *near_misses(group.row(5)).items()] * 2:
        with using_tables("with"):
            found, ok = calls.fpmul(1, base=base, **on)
        is_good = label in ("good", "infinity")
        expected = base if is_good else b"\xff" * len(group.row(5))
        assert (found.tobytes(), ok.tolist()) == (expected, [is_good]), label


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
    assert with_tables(call, operands, fast_device) == expected

    operands, expected = batch(call, BOB, 2, Centre(N - h1(ALICE, hid)))
    assert with_tables(call, operands, fast_device) == expected
    operands[position][0], expected[0] = ALICE, example_of(call).filler
    assert example_of(call).masked(operands, device=fast_device) == (expected, [False, True])


def test_false_signatures_stay_false_with_the_tables(fast_device):
    centre, h, signature = signature_on_the_generator(ALICE, b"m")
    cases = [(ALICE, b"m", signature), (BOB, b"m", signature), (ALICE, b"", signature)]
    cases.append((ALICE, b"m", pack(h) + G1.row(-h)))
    found = with_tables("verify", [centre.sign_public, *zip(*cases, strict=True)], fast_device)
    assert found == [True, False, False, False]


def test_edge_nonces_in_the_tables(fast_device):
    nonces = [k for k in edge_scalars() if 0 < k < N]
    # With this master, w is the power of the generator that the tests of GT have computed.
    centre, count = Centre(1), len(nonces)
    operands = centre.sign_public, centre.sign_key(BOB), [b"m"] * count, nonces
    expected = [centre.sign(BOB, b"m", nonce) for nonce in nonces]
    assert with_tables("sign", operands, fast_device) == expected
    operands = centre.encrypt_public, [BOB] * count, nonces
    expected = [b"".join(centre.encapsulate(BOB, nonce)) for nonce in nonces]
    assert with_tables("encapsulate", operands, fast_device) == expected


@pytest.mark.parametrize("call", ["g1.fpmul", "decapsulate"])
def test_the_cache_is_bounded_and_right_while_threads_push_tables_out(call, fast_device):
    def result(log):
        if call == "decapsulate":
            return sm9.decapsulate(G2.row(log), BOB, G1.row(1), device=fast_device).tobytes()
        return sm9.g1.fpmul(2, base=G1.row(log), device=fast_device).tobytes()

    def expected(log):
        return kdf(G1.row(1) + GT.row(log) + BOB, 32) if call == "decapsulate" else G1.row(2 * log)

    start_afresh(fast_device)
    logs = [*range(2, 270), 2, 3]
    with using_tables("with"), ThreadPoolExecutor(4) as pool:
        assert result(1) == expected(1)
        one = table_bytes(fast_device)
        assert list(pool.map(result, logs)) == list(map(expected, logs))
    most = (240 if fast_device == "cuda" else 64) * MIB // one
    assert table_bytes(fast_device) == min(256, most) * one
    ecbatch.clear_caches()
    assert table_bytes(fast_device) == 0


def test_calls_from_several_threads_while_the_caches_are_cleared(fast_device):
    turns = [(call, *batch(call, owner, 2)) for call, owner in SHAPES] * 3

    def is_right(turn):
        call, operands, expected = turn
        if call == "verify":
            ecbatch.clear_caches()
        return listed(example_of(call).run(operands, device=fast_device)) == expected

    start_afresh(fast_device)
    with using_tables("with"), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(is_right, turns)) == [True] * len(turns)
