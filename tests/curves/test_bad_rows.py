"""Bad rows: verdicts, InvalidRowError, errors="mask" and FormatWarning."""

import functools
import pickle
import warnings

import numpy as np
import pytest

from ecbatch import FormatWarning, InvalidRowError, p256, reference
from support import cfrg
from support.all_calls import (
    each_curve_and_call,
    each_value_call,
    each_verdict_call,
    example_of,
)
from support.edges import bad_points, malformed_der
from support.examples import VALUE_CALLS, VERDICT_CALLS, examples
from support.oracles import oracle
from support.rows import (
    TOP,
    assert_rows,
    assert_same_rows,
    byte_form,
    limb_form,
    pack,
    to_der,
    unpack,
)


def bad_values(name, kind, good):
    """What can be wrong with an operand of this kind, given a good value of it."""
    text = good.hex()
    if kind == "messages":
        return {"null": None}
    if kind == "contexts":
        return {"null": None, "long": bytes(256)}
    if kind in ("plaintexts", "tags"):
        return {"null": None, "empty": b""} | ({"long": bytes(65536)} if kind == "tags" else {})
    values = {
        "null": None,
        "not hex": text[:-1] + "g",
        "not ASCII": text[:-1] + "\u0131",
        "odd number of digits": text[:-1],
        "empty text": "",
        "empty": b"",
        "a byte short": good[:-1],
        "two bytes long": good + b"\0\0",
    }
    if name in cfrg.GROUPS:
        return values | cfrg.bad_values(name, kind, good)
    group = oracle(name)
    if kind in ("scalars", "keys", "nonces"):
        values |= {"negative": -1, "2^256": 2**256, "2^256 + 1 in hex": hex(2**256 + 1)}
        values |= {"short hex without 0x": "05", "0x alone": "0x", "zero in front": b"\0" + good}
    else:
        values["short hex"] = "0x05"
    if kind in ("keys", "nonces"):
        values |= {"0": pack(0), "n": pack(group.n), "n + 1": group.n + 1, "all ones": pack(TOP)}
    if kind == "keys":
        values["just above the range"] = pack(group.largest_key + 1)
    if kind in ("points", "public_keys"):
        values |= bad_points(name)
    if kind == "public_keys":
        values |= {f"{size} zeros": bytes(size) for size in (33, 64, 65)}
    if kind == "signatures":
        r, s = unpack(good)
        values |= {"DER": to_der(good), "r = 0": pack(0, s), "s = 0": pack(r, 0)}
        values |= {"s = n": pack(r, group.n), "all ones": pack(TOP, TOP)}
    if kind == "recoverable":
        r, s = unpack(good[:64])
        values |= {
            "no v": good[:64],
            "r = 0": pack(0, s) + b"\0",
            "s = n": pack(r, group.n) + b"\0",
        }
        values |= {f"v = {v}": good[:64] + bytes([v]) for v in (2, 3, 4, 26, 29, 34)}
        values["r is no x"] = pack(5, s) + b"\0"
    if kind == "x_only_keys":
        values |= {"no x": pack(5), "0": pack(0), "1 + p": pack(1 + group.p), "02": b"\2" + good}
    if kind == "schnorr":
        r, s = unpack(good)
        values |= {"r = p": pack(group.p, s), "s = n": pack(r, group.n), "zeros": bytes(64)}
    if kind == "ciphertexts":
        c1, rest = good[1:65], good[65:]
        values |= {"no 04": good[1:], "no C2": good[:97], "02": b"\2" + good[1:]}
        values |= {
            f"C1: {k}": b"\4" + v + rest for k, v in bad_points(name).items() if len(v) == 64
        }
        values |= {"C1 at infinity": b"\4" + bytes(64) + rest, "C1 twice": b"\4" + c1 + c1 + rest}
    if kind == "der":
        r, s = reference.der.decode_signature(good)
        values |= malformed_der(pack(r, s))
        values["r + 2^256"] = reference.der.encode_signature(r + 2**256, s)
        values["s + 2^256"] = reference.der.encode_signature(r, s + 2**256)
    return values


@functools.cache
def mixed_batch(name, call):
    """Every bad value of every operand, in a row that is otherwise good, around two good rows."""
    example = example_of(name, call)
    first, second = (tuple(column[i] for column in example.columns) for i in (0, 1))
    table = [
        (f"{kind}: {label}", (*first[:i], value, *first[i + 1 :]), example.filler)
        for i, kind in enumerate(example.kinds)
        for label, value in bad_values(name, kind, first[i]).items()
    ]
    table.insert(1, ("good", first, example.expected[0]))
    table.insert(-1, ("good", second, example.expected[1]))
    labels, operands, expected = zip(*table, strict=True)
    return labels, list(zip(*operands, strict=True)), expected


@each_verdict_call
def test_verdict_on_a_bad_row_is_false(curve, device, call):
    labels, columns, expected = mixed_batch(curve.name, call)
    with warnings.catch_warnings():
        warnings.simplefilter("error", FormatWarning)
        result = example_of(curve.name, call).run(curve, columns, device=device)
    assert_rows(result, expected, labels)


@each_value_call
def test_error_lists_every_bad_row(curve, device, call):
    labels, columns, _ = mixed_batch(curve.name, call)
    with pytest.raises(InvalidRowError) as caught:
        example_of(curve.name, call).run(curve, columns, device=device)
    assert list(caught.value.rows) == [i for i, label in enumerate(labels) if label != "good"]


@each_value_call
def test_mask(curve, device, call):
    labels, columns, expected = mixed_batch(curve.name, call)
    found, ok = example_of(curve.name, call).masked(columns, device=device)
    assert_same_rows(ok, [label == "good" for label in labels], labels)
    assert_same_rows(found, expected, labels)


@pytest.mark.parametrize("call", VALUE_CALLS)
def test_mask_without_bad_rows(device, call):
    example = examples("p256")[call]
    columns, expected = example.take(range(2))
    result, ok = example.run(p256, columns, errors="mask", device=device)
    assert_rows(ok, [True, True])
    assert_rows(result, expected)


def poison_of(name):
    """These values pass the reading of operands, and would be zero as a denominator."""
    if name in cfrg.GROUPS:
        return cfrg.poison(name)
    return {
        "keys": pack(oracle(name).largest_key + 1),
        "nonces": pack(0),
        "points": pack(1, 0),
        "public_keys": pack(1, 0),
        "signatures": pack(1, 0),
        "der": to_der(pack(1, 0)),
        "recoverable": pack(0, 1) + b"\0",
        "x_only_keys": pack(0),
    }


@each_curve_and_call
def test_bad_rows_leave_a_shared_inversion_alone(curve, native_device, call):
    example, count, poison = example_of(curve.name, call), 131, poison_of(curve.name)
    columns, expected = example.take([i % len(example.expected) for i in range(count)])
    bad = [0, 31, 32, 77, 127, 130]
    targets = [i for i, kind in enumerate(example.kinds) if kind in poison] or [0]
    for turn, row in enumerate(bad):
        target = targets[turn % len(targets)]
        columns[target][row] = poison.get(example.kinds[target])
        expected[row] = example.filler
    found, ok = example.masked(columns, device=native_device)
    assert not example.widths or [row for row in range(count) if not ok[row]] == bad
    assert_same_rows(found, expected)


@pytest.mark.parametrize("call", VALUE_CALLS)
def test_bad_single_value_makes_every_row_bad(device, call):
    example = example_of("sm2", call)
    columns, _ = example.take(range(3))
    count = 3 if len(columns) > 1 else 1
    for columns[0] in (b"short", "not hex", [None]):
        assert example.masked(columns, device=device) == ([example.filler] * count, [False] * count)


def test_bad_single_key_or_point_makes_every_row_bad(curve, device):
    point, off_curve = oracle(curve.name).point(2), bad_points(curve.name)["y off by one"]
    for call in (
        lambda: curve.sign(0, [b"a", b"b"], device=device),
        lambda: curve.sign_digest(curve.n, [bytes(32)] * 2, device=device),
        lambda: curve.ecdh(curve.n, [point] * 2, device=device),
        lambda: curve.ecdh([2, 3], off_curve, device=device),
        lambda: curve.upmul([0, 3], off_curve, device=device),
        lambda: curve.add(off_curve, [point, bytes(64)], device=device),
    ):
        with pytest.raises(InvalidRowError) as caught:
            call()
        assert list(caught.value.rows) == [0, 1]


def test_bad_base_makes_every_row_bad(curve, device):
    for label, base in bad_points(curve.name).items():
        result, ok = curve.fpmul([0, 1, 2], base=base, errors="mask", device=device)
        assert ok.tolist() == [False] * 3, label
        assert_rows(result, [b"\xff" * 64] * 3)
    with pytest.raises(InvalidRowError) as caught:
        curve.fpmul([1, 2], base=pack(1, 0), device=device)
    assert list(caught.value.rows) == [0, 1]


def test_hedged_signing_skips_bad_rows(curve, device):
    group = oracle(curve.name)
    result, ok = curve.sign([0, 2, 2], [b"m", b"m", None], errors="mask", device=device)
    assert ok.tolist() == [False, True, False]
    digest, signature = group.digest(2, b"m"), result[1].tobytes()
    expected = group.sign(2, digest, group.nonce_of(2, digest, signature))
    assert_rows(result, [b"\xff" * 64, expected, b"\xff" * 64])


def test_bad_rows_of_arrays(curve, device):
    group = oracle(curve.name)
    bad = [row for row in bad_points(curve.name).values() if len(row) == 64]
    column, expected = [*bad, group.point(2)], [b"\xff" * 64] * len(bad) + [group.point(4)]
    for form in (byte_form, limb_form):
        operand = form(column)
        result, ok = curve.double(operand, errors="mask", device=device)
        assert_rows(ok, [False] * len(bad) + [True])
        assert result.tolist() == form(expected).tolist()
        assert operand.tolist() == form(column).tolist()


def test_error_is_a_value_error_that_pickles(device):
    with pytest.raises(ValueError) as caught:
        p256.public_keys([1, 0, 2, None], device=device)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert type(copy) is InvalidRowError
    assert list(copy.rows) == [1, 3]
    assert str(copy) == str(caught.value)


def test_error_has_all_of_many_rows_and_a_short_text(device):
    with pytest.raises(InvalidRowError) as caught:
        p256.public_keys(np.zeros((700, 32), np.uint8), device=device)
    assert list(caught.value.rows) == list(range(700))
    assert len(str(caught.value)) < 500


def test_error_text_has_the_first_cause(device):
    def text(keys, points):
        with pytest.raises(InvalidRowError) as caught:
            p256.ecdh(keys, points, device=device)
        return str(caught.value)

    good, bad = oracle("p256").point(2), pack(1, 0)
    assert text([0, 0], [good, good]) != text([2, 2], [bad, bad])
    assert text([0, 2], [good, bad]) != text([2, 0], [bad, good])


@pytest.mark.parametrize("call", ["verify", "verify_digest"])
def test_der_given_as_raw_is_named_in_a_warning(curve, device, call):
    example = examples(curve.name)[call]
    (keys, data, signatures), _ = example.take(range(2))
    with pytest.warns(FormatWarning, match="encoding=.der"):
        result = example.run(curve, [keys, data, list(map(to_der, signatures))], device=device)
    assert_rows(result, [False, False])


@pytest.mark.parametrize("call", ["verify", "verify_digest"])
def test_raw_given_as_der_is_named_in_a_warning(curve, device, call):
    example = examples(curve.name)[call]
    columns, _ = example.take(range(2))
    with pytest.warns(FormatWarning, match="raw"):
        result = example.run(curve, columns, encoding="der", device=device)
    assert_rows(result, [False, False])


@pytest.mark.parametrize("call", ["is_valid_point", "verify_digest"])
def test_no_row_of_a_usable_length_warns(device, call):
    example = examples("p256")[call]
    for position in range(len(example.columns)):
        columns, _ = example.take(range(2))
        good = columns[position]
        for columns[position] in ([row[:-3] for row in good], ["not hex"] * 2):
            with pytest.warns(FormatWarning):
                assert_rows(example.run(p256, columns, device=device), [False, False])
    with pytest.warns(FormatWarning):
        assert_rows(example.run(p256, [b"short"] * len(columns), device=device), [False])


@pytest.mark.parametrize("call", VERDICT_CALLS)
@pytest.mark.parametrize("indices", [[], [2, 2]], ids=["no rows", "well-formed and false"])
def test_no_warning_without_a_fault_of_format(device, call, indices):
    example = examples("p256")[call]
    columns, _ = example.take(indices)
    with warnings.catch_warnings():
        warnings.simplefilter("error", FormatWarning)
        assert_rows(example.run(p256, columns, device=device), [False] * len(indices))
