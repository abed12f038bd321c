"""What each call of SM9 refuses, the cause that it names, and that other rows stay right."""

import functools
import itertools
import re

import pytest

from checks.cases.tables import using_tables
from ecbatch import FormatWarning, InvalidRowError, sm9
from support.rows import assert_rows, pack, unpack
from support.sm9_algebra import G1, G2, GT, N
from support.sm9_calls import (
    CALLS,
    MASTER_CALLS,
    ROWS,
    SINGLE_KINDS,
    each_call,
    each_group,
    example_of,
    few,
    pass_self_tests,
)
from support.sm9_edges import bad_values, outside_g2, outside_gt, unreduced
from support.sm9_schemes import ALICE, BOB, Centre, h1

NEVER_SINGLE = {"nonces", "ephemeral secrets"}
quiet = pytest.mark.filterwarnings("ignore::ecbatch.FormatWarning")


def bad_values_of(call, position):
    kind = example_of(call).kinds[position]
    source = example_of(call.removesuffix("-der") if kind.startswith("der") else call)
    operand = source.operands[position]
    return bad_values(kind, operand if kind in SINGLE_KINDS else operand[0])


def affordable_faults(device, values):
    """The model spends as long on a bad row as on a good one, and reads it as the CPU does."""
    items = list(values.items())
    return items[:2] + items[7::12] if device == "_model" else items


@functools.cache
def mixed_batch(call, device):
    """Every bad value of every operand, in a row that is otherwise good, around two good rows."""
    example = example_of(call)
    faults = [
        (position, f"{kind}: {label}", value)
        for position, kind in enumerate(example.kinds)
        if kind not in SINGLE_KINDS
        for label, value in affordable_faults(device, bad_values_of(call, position))
    ]
    faults = [faults[0], None, *faults[1:], *few(device, [None, faults[0]], 0)]
    operands, expected = example.take([0 if fault else i % ROWS for i, fault in enumerate(faults)])
    for row, fault in enumerate(faults):
        if fault:
            operands[fault[0]][row], expected[row] = fault[2], example.filler
    return [fault[1] if fault else "good" for fault in faults], operands, expected


@each_call
def test_every_fault_of_every_operand(call, device):
    labels, operands, expected = mixed_batch(call, device)
    found, ok = example_of(call).masked(operands, device=device)
    assert [
        label for label, good in zip(labels, ok, strict=True) if good != (label == "good")
    ] == []
    assert found == expected


@pytest.mark.parametrize("tables", ["with", "without"])
@pytest.mark.parametrize("call", ["sign", "verify", "encrypt", "exchange_finish-responder"])
def test_every_fault_with_and_without_the_tables_of_the_master(call, tables, fast_device):
    labels, operands, expected = mixed_batch(call, fast_device)
    pass_self_tests(fast_device)
    with using_tables(tables):
        found = example_of(call).masked(operands, device=fast_device)
    assert found == (expected, [label == "good" for label in labels])


@pytest.mark.parametrize("call", [call for call in CALLS if not re.search("verify|is_valid", call)])
def test_the_error_lists_every_bad_row(call, fast_device):
    labels, operands, _ = mixed_batch(call, fast_device)
    with pytest.raises(InvalidRowError) as caught:
        example_of(call).run(operands, device=fast_device)
    assert caught.value.rows == [i for i, label in enumerate(labels) if label != "good"]


@quiet
@pytest.mark.parametrize("call", [c for c in [*MASTER_CALLS, *CALLS] if not c.endswith("-der")])
def test_a_bad_single_value_makes_every_row_bad(call, device):
    example = example_of(call)
    for position, kind in enumerate(example.kinds):
        if kind in NEVER_SINGLE or (device in ("reference", "_model") and kind not in SINGLE_KINDS):
            continue
        # A batch needs another operand that has its rows.
        others = {*example.kinds[:position], *example.kinds[position + 1 :]}
        count = 2 if others - SINGLE_KINDS - {"nonces"} else 1
        operands, _ = example.take(range(count))
        for label, value in few(device, bad_values_of(call, position).items(), 4, 3):
            operands[position] = [None] if value is None else value
            found = example.masked(operands, device=device)
            assert found == ([example.filler] * count, [False] * count), (kind, label)


@each_group
def test_a_bad_base_makes_every_row_bad(group, device):
    calls = getattr(sm9, group.name)
    for label, base in few(device, bad_values(f"{group.name} points", group.row(5)).items(), 9, 9):
        if base is not None:
            found, ok = calls.fpmul([0, 1], base=base, errors="mask", device=device)
            assert (ok.tolist(), (found == 0xFF).all()) == ([False] * 2, True), label


@each_call
def test_bad_rows_leave_a_shared_inversion_alone(call, fast_device):
    # These pass the reading of operands, and would give zero as a denominator.
    poison = {"g1": pack(1, 0), "g2": outside_g2()["order 13"], "elements": bytes(384)}
    poison |= {"nonces": pack(0), "ephemeral": pack(0), "signatures": pack(1, 1, 0)}
    poison["ciphertexts"] = pack(1, 0, 0, 0)
    example, bad = example_of(call), [0, 15, 16, 31, 32, 36]
    operands, expected = example.take([i % ROWS for i in range(37)])
    targets = [i for i in example.places if example.kinds[i].split()[0] in poison] or example.places
    for row, target in zip(bad, itertools.cycle(targets)):
        operands[target][row] = poison.get(example.kinds[target].split()[0])
        expected[row] = example.filler
    found = example.masked(operands, device=fast_device, threads=1)
    assert found == (expected, [row not in bad for row in range(37)])


CAUSES = [
    ("g1.add", 0, "a byte short", "has the wrong length"),
    ("g1.add", 1, "compressed", "has the wrong length"),
    ("g1.add", 0, "prefix 0", "is not validly encoded"),
    ("g1.add", 0, "integer 1 plus p", "is not a point of the curve"),
    ("g1.upmul", 1, "y off by one", "is not a point of the curve"),
    ("g1.upmul", 0, "negative", "is negative"),
    ("g2.add", 1, "prefix 2", "is not validly encoded"),
    ("g2.add", 1, "integer 2 plus p", "is not a point of the curve"),
    ("g2.add", 0, "order 13", "is not in the subgroup"),
    ("g2.upmul", 1, "a point of G1", "is not a point of the curve"),
    ("g2.upmul", 1, "G2 plus order 1621", "is not in the subgroup"),
    ("pairing", 1, "an isomorphic curve", "is not a point of the curve"),
    ("pairing", 1, "G2 plus order 13", "is not in the subgroup"),
    ("gt.mul", 1, "integer 11 plus p", "is out of range"),
    ("gt.mul", 0, "zero", "is not in the subgroup"),
    ("gt.pow", 0, "cyclotomic", "is not in the subgroup"),
    ("sign_master_public", 0, "0", "is out of range"),
    ("encrypt_keys", 0, "n", "is out of range"),
    ("sign", 0, "order 1621", "is not in the subgroup"),
    ("sign", 1, "infinity", "is the point at infinity"),
    ("sign", 2, "null", "is null"),
    ("encapsulate", 0, "infinity", "is the point at infinity"),
    ("decapsulate", 0, "a random point of the twist", "is not in the subgroup"),
    ("decapsulate", 2, "infinity", "is the point at infinity"),
    ("encrypt", 2, "empty", "is empty"),
    ("decrypt", 2, "C1: y off by one", "is not a point of the curve"),
    ("decrypt", 2, "another C1", "does not match"),
    ("decrypt-der", 2, "type 01", "is not validly encoded"),
    ("exchange_finish-initiator", 4, "n", "is out of range"),
    ("exchange_finish-responder", 5, "infinity", "is the point at infinity"),
]


@pytest.mark.parametrize(("call", "position", "label", "cause"), CAUSES)
def test_the_error_names_the_cause(call, position, label, cause, device):
    example, value = example_of(call), bad_values_of(call, position)[label]
    operands, _ = example.take([0])
    operands[position] = value if example.kinds[position] in SINGLE_KINDS else [value]
    with pytest.raises(InvalidRowError, match=cause):
        example.run(operands, device=device)


@pytest.mark.parametrize("call", ["sign", "encrypt", "decapsulate", "exchange_finish-initiator"])
def test_the_error_tells_the_operands_apart(call):
    example, names = example_of(call), set()
    for position in range(len(example.kinds)):
        operands, _ = example.take([0])
        operands[position] = [None]
        with pytest.raises(InvalidRowError) as caught:
            example.run(operands, device="cpu")
        names.add(re.match(r"row 0: the (.*) is null", str(caught.value))[1])
    assert len(names) == len(example.kinds)


def test_faults_that_cancel_in_the_result_are_refused(device):
    row = outside_g2()["G2 plus order 13"]
    x1, x0, y1, y0 = unpack(row)
    opposite, on = pack(x1, x0, sm9.p - y1, sm9.p - y0), {"errors": "mask", "device": device}
    assert not sm9.g2.add(row, opposite, **on)[1].any()
    assert not sm9.g2.upmul(13, row, **on)[1].any()
    negative = outside_gt()["the negative of an element"]
    assert not sm9.gt.mul(negative, negative, **on)[1].any()
    assert not sm9.gt.pow(negative, 2, **on)[1].any()
    assert not sm9.gt.mul(GT.row(0), unreduced(GT)["integer 0 plus p"], **on)[1].any()


@pytest.mark.parametrize(
    ("call", "hid"),
    [
        *(("sign_keys", 1), ("encrypt_keys", 3), ("exchange_keys", 2), ("encapsulate", 3)),
        *(("encrypt", 3), ("exchange_start", 2)),
    ],
)
def test_an_identity_whose_hash_cancels_the_master_secret(call, hid, device):
    example = example_of(call, Centre(N - h1(ALICE, hid)), BOB)
    operands, expected = example.take(few(device, range(3)))
    operands[1][1], expected[1] = ALICE, example.filler
    assert example.masked(operands, device=device) == (
        expected,
        [True, False, True][: len(expected)],
    )
    with pytest.raises(InvalidRowError, match="identity"):
        example.run([operands[0], *(column[1:2] for column in operands[1:])], device=device)


def test_such_an_identity_is_no_signer_and_no_peer(device):
    example = example_of("verify", Centre(N - h1(ALICE, 1)), BOB)
    operands, _ = example.take(range(2))
    operands[1][0] = ALICE
    assert_rows(example.run(operands, device=device), [False, True])

    example = example_of("exchange_finish-initiator", Centre(N - h1(ALICE, 2)), BOB)
    operands, expected = example.take(range(2))
    operands[3][0], expected[0] = ALICE, example.filler
    assert example.masked(operands, device=device) == (expected, [False, True])


@pytest.mark.parametrize(
    ("call", "encoding", "advice"), [("verify-der", "raw", "der"), ("verify", "der", "raw")]
)
def test_the_other_encoding_is_named_in_a_warning(call, encoding, advice, device):
    example = example_of(call)
    with pytest.warns(FormatWarning, match=f"encoding='{advice}'"):
        found = example.run(example.take(range(2))[0], encoding=encoding, device=device)
    assert_rows(found, [False] * 2)


def test_points_of_the_other_group_are_warned_of(device):
    for calls, other in ((sm9.g1, G2), (sm9.g2, G1)):
        with pytest.warns(FormatWarning, match="wrong length"):
            assert_rows(calls.is_valid_point([other.row(1)] * 2, device=device), [False] * 2)
