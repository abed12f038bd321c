"""Scanning for silent payments, against a sender on libsecp256k1 and BIP-352's vectors."""

import hashlib
import pickle
import random

import numpy as np
import pytest

import ecbatch
from ecbatch import InvalidRowError, _native, secp256k1
from ecbatch._engine import running
from ecbatch._formats import crowded_rows
from ecbatch.bitcoin import Payment, scan_silent_payments

coincurve = pytest.importorskip("coincurve")

SCAN, SPEND = (coincurve.PrivateKey(bytes(range(start, start + 32))) for start in (1, 50))
KEYS = SCAN.secret, SPEND.public_key.format()


def tagged(tag, data, number):
    prefix = hashlib.sha256(b"BIP0352/" + tag).digest()
    return hashlib.sha256(prefix * 2 + data + number.to_bytes(4, "big")).digest()


def transaction(seed, labels=(), others=1):
    """Its tweak, its outputs in any order, and those that pay each label. None is no label."""
    draw = random.Random(seed)
    sender = coincurve.PrivateKey(draw.randbytes(32))
    shared, paid = SCAN.public_key.multiply(sender.secret).format(), []
    for k, label in enumerate(labels):
        address = SPEND.public_key
        if label is not None:
            address = address.add(tagged(b"Label", SCAN.secret, label))
        paid.append(address.add(tagged(b"SharedSecret", shared, k)).format()[1:])
    outputs = paid + [draw.randbytes(32) for _ in range(others)]
    draw.shuffle(outputs)
    return sender.public_key.format(), b"".join(outputs), paid


def scanned(rows, *labels, **options):
    tweaks, outputs, _ = zip(*rows, strict=True)
    payments = scan_silent_payments(*KEYS, tweaks, outputs, labels, **options)
    for payment in payments:  # It can be spent.
        assert SPEND.add(payment.tweak).public_key.format()[1:] == payment.output
    return [(payment.row, payment.output) for payment in payments]


def all_paid(rows):
    return [(row, output) for row, (_, _, paid) in enumerate(rows) for output in paid]


def test_labelled_outputs_and_further_ones_are_found(device):
    payees = [[], [None], [0], [None, None], [2**32 - 1, None, 7, 7], []]
    payees *= 1 if device in ("reference", "_model") else 10
    rows = [transaction(row, labels, row % 3) for row, labels in enumerate(payees)]
    assert scanned(rows, 0, 7, 2**32 - 1, device=device) == all_paid(rows)


@pytest.mark.test_build
def test_labelled_outputs_in_several_packs(lanes):
    rows = [transaction(row, [[], [None], [7], [0, None]][row % 4], row % 3) for row in range(11)]
    assert scanned(rows, 0, 7, device="cpu", threads=1) == all_paid(rows)


def test_a_label_that_is_not_asked_for_ends_the_scan_of_its_transaction():
    rows = [transaction(0, [None, 3, None]), transaction(1, [3])]
    assert scanned(rows) == all_paid(rows)[:1]


def test_of_two_outputs_for_one_k_the_first_counts(device):
    (tweak, plain, _), (_, labelled, _) = (transaction(0, [label], 0) for label in (None, 1))
    rows = [(tweak, joined, None) for joined in (plain + labelled, labelled + plain, plain * 2)]
    assert scanned(rows, 1, device=device) == [(0, plain), (1, labelled), (2, plain)]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_spend_key_may_equal_a_row_s_offset_or_its_negative(device, sign):
    assert_found_at_an_offset(sign, device)


@pytest.mark.test_build
@pytest.mark.parametrize("sign", [1, -1])
def test_so_it_may_in_the_lanes(lanes, sign):
    assert_found_at_an_offset(sign, "cpu")


def assert_found_at_an_offset(sign, device):
    """The output is then twice the spend key. At infinity there is none."""
    tweaks = [transaction(row)[0] for row in range(3)]
    shared = coincurve.PublicKey(tweaks[1]).multiply(SCAN.secret).format()
    offset = tagged(b"SharedSecret", shared, 0)
    number = int.from_bytes(offset, "big")
    spend, twice = (
        coincurve.PrivateKey.from_int(times * number % secp256k1.n).public_key.format()
        for times in (sign, 2)
    )
    outputs = [bytes(32) + twice[1:]] * 3
    payments = scan_silent_payments(SCAN.secret, spend, tweaks, outputs, device=device)
    assert payments == ([Payment(1, twice[1:], offset)] if sign == 1 else [])


@pytest.mark.slow
def test_a_transaction_has_at_most_2323_payments():
    rows = [transaction(0, [None] * 2324, 0)]
    assert scanned(rows) == all_paid(rows)[:2323]


def test_many_labels_and_many_outputs(fast_device):
    rows = [transaction(0, [9999, 0]), transaction(1)]
    assert scanned(rows, *range(10_000), device=fast_device) == all_paid(rows)
    rows = [transaction(0, [None], 32_766), transaction(1)]
    assert scanned(rows, device=fast_device) == all_paid(rows)
    with pytest.raises(ValueError, match="at most 10,000 labels"):
        scan_silent_payments(*KEYS, [], [], range(10**12))


@pytest.fixture
def comparisons(monkeypatch):
    """Of each run of the scan: its device, and the most comparisons that one row takes."""
    seen, run_once = [], running.run_once

    def counting(device, estimate, *rest):
        if estimate.job.operation.name == "scan_silent_payments":
            outputs, addresses = estimate.job.columns[2:4]
            seen.append((device.backend, outputs.longest() // 32 * (addresses.longest() // 96)))
        return run_once(device, estimate, *rest)

    monkeypatch.setattr(running, "run_once", counting)
    return seen


def test_a_crowded_row_costs_no_product_of_outputs_and_labels(fast_device, comparisons):
    payees = [None, *range(299, 200, -1)]
    rows = [transaction(0, [5]), transaction(1, payees, 20_000), transaction(2, [], 9000)]
    scanned(rows[:1], device=fast_device)  # which takes the self-tests
    comparisons.clear()
    assert scanned(rows, *range(300), device=fast_device) == all_paid(rows)
    assert max(count for _, count in comparisons) == 2 * 301
    assert sum(device != "cpu" for device, _ in comparisons) <= 3


def test_a_row_becomes_crowded_as_it_is_paid(fast_device, comparisons):
    rows = [transaction(0, range(100), 0), transaction(1, [1, 2, 3])]
    assert scanned(rows, *range(299), device=fast_device) == all_paid(rows)
    assert [count for _, count in comparisons].count(100 * 300) == 3


@pytest.mark.parametrize("most", [0, 2])
def test_crowded_rows_give_what_others_do(monkeypatch, fast_device, most):
    monkeypatch.setattr(crowded_rows, "_MOST_COMPARISONS", 0)
    monkeypatch.setattr(crowded_rows, "_MOST_FOR_AN_ADDRESS", most)
    test_labelled_outputs_and_further_ones_are_found(fast_device)
    test_a_label_that_is_not_asked_for_ends_the_scan_of_its_transaction()
    test_of_two_outputs_for_one_k_the_first_counts(fast_device)
    test_arrays_and_no_rows()
    test_bad_rows_change_no_other(fast_device)


def test_a_crowded_row_with_keys_in_other_forms():
    tweak, outputs, paid = transaction(0, [1, None], 700)
    key = ecbatch.to_array(KEYS[0], 32)
    for form in ecbatch.to_limbs(key, 32), [KEYS[0].hex()], SCAN.to_int():
        payments = scan_silent_payments(form, KEYS[1], [tweak] * 2, outputs, range(99))
        assert [each[:2] for each in payments] == [(row, each) for row in (0, 1) for each in paid]


@pytest.mark.parametrize("size", [1, 2, 7])
def test_first_matches_for_every_small_count(size):
    draw = np.random.default_rng(size)
    # They differ in one byte, which may be any.
    values = np.vstack([np.eye(32, dtype=np.uint8), 255 * np.eye(32, dtype=np.uint8)])
    for count in range(70):
        known, tries = (values[draw.integers(64, size=rows)] for rows in (count, 5 * size))
        found = _native.first_matches((known, None), (tries, None), size)
        assert found.tolist() == [
            next((each for each in known.tolist() if each in group), [0] * 32)
            for group in tries.reshape(5, size, 32).tolist()
        ]
    for known, group in (values[:, :31], 1), (values, 0), (values, 5):
        with pytest.raises(ValueError, match="shape"):
            _native.first_matches((known, None), (values, None), group)


def test_arrays_and_no_rows():
    rows = [transaction(row, [None] * (row % 2), 2 - row % 2) for row in range(9)]
    tweaks, outputs = (
        ecbatch.to_array([row[i] for row in rows], width) for i, width in enumerate((33, 64))
    )
    payments = scan_silent_payments(*KEYS, tweaks, outputs, np.arange(2))
    assert [payment[:2] for payment in payments] == all_paid(rows)
    assert scan_silent_payments(*KEYS, tweaks[1], outputs[1]) == [payments[0]._replace(row=0)]
    assert scan_silent_payments(*KEYS, [], []) == []
    assert pickle.loads(pickle.dumps(payments)) == payments and b"_formats" not in pickle.dumps(
        Payment
    )


def test_bad_rows_change_no_other(device):
    tweak, outputs, (paid,) = transaction(0, [None])
    tweaks = [tweak, None, b"\2" + bytes(31) + b"\5", bytes(33), tweak, tweak, tweak, tweak]
    joined = [outputs] * 4 + [outputs + b"\0", None, b"", b"\xff" * 32 + outputs]
    payments, ok = scan_silent_payments(*KEYS, tweaks, joined, errors="mask", device=device)
    assert [payment[:2] for payment in payments] == [(0, paid), (7, paid)]
    assert ok.tolist() == [True] + [False] * 5 + [True] * 2
    with pytest.raises(InvalidRowError) as caught:
        scan_silent_payments(*KEYS, tweaks[2:], joined[2:], device=device)
    error = caught.value
    assert (error.rows, error.operand, error.cause) == ([0, 1, 2, 3], "tweaks", "not_on_curve")
    assert not scan_silent_payments(*KEYS, tweak, bytes(32 << 15), errors="mask", device=device)[1]


@pytest.mark.parametrize(
    "keys, labels, cause",
    [
        ((secp256k1.n, KEYS[1]), (), "the scan key is out of range"),
        ((KEYS[0], bytes(33)), (), "the spend key is the point at infinity"),
        (([1, 2], KEYS[1]), (), "a single value"),
        (KEYS, [2**32], "a label must be from 0"),
    ],
)
def test_bad_keys_and_labels_raise_even_if_rows_are_masked(keys, labels, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        scan_silent_payments(*keys, [], [], labels, errors="mask")
    assert "row 0" not in str(caught.value)


def test_the_vectors_of_bip_352(vectors, fast_device):
    cases = [case for case in vectors("bip352") if case["expected"]["tweak"]]
    assert len(cases) >= 26
    for case in cases:
        given, expected = case["given"], case["expected"]
        payments = scan_silent_payments(
            given["key_material"]["scan_priv_key"],
            secp256k1.public_keys(given["key_material"]["spend_priv_key"]),
            [expected["tweak"]],
            ["".join(given["outputs"])],
            given["labels"],
            device=fast_device,
        )
        assert sorted((each.output.hex(), each.tweak.hex()) for each in payments) == sorted(
            (each["pub_key"], each["priv_key_tweak"]) for each in expected["outputs"]
        )


def test_columns_on_the_gpu(gpu):
    rows = [transaction(row, [None] * (row % 2), 2 - row % 2) for row in range(200)]
    columns = (
        ecbatch.to_array([row[i] for row in rows], width) for i, width in enumerate((33, 64))
    )
    key = ecbatch.to_device(ecbatch.to_array(KEYS[0], 32))
    payments = scan_silent_payments(key, KEYS[1], *map(ecbatch.to_device, columns))
    assert [payment[:2] for payment in payments] == all_paid(rows)
