"""What holds for the operands and options of every call, whatever its family of curves."""

import pickle

import numpy as np
import pytest

import ecbatch
from support.all_calls import each_call_of_any_family, each_call_with_masters, example_of
from support.rows import assert_listed, byte_form, listed

NEVER_SINGLE = {"nonces", "ephemeral secrets"}


@pytest.fixture
def example(curve, call):
    return example_of(curve.name, call)


def assert_refused(example, columns, error=(TypeError, ValueError), **options):
    """The call as a whole is refused: it is not taken for bad rows."""
    with pytest.raises(error) as caught:
        example.call(columns, **options)
    assert not isinstance(caught.value, ecbatch.InvalidRowError)


def may_be_single(example):
    """The positions at which one value can stand beside the rows of another operand."""
    places = [i for i in example.places if example.kinds[i] != "nonces"]
    return [i for i in places if len(places) > 1 and example.kinds[i] not in NEVER_SINGLE]


def as_arrays(layout):
    def form(column):
        return layout(byte_form(column)) if len(set(map(len, column))) == 1 else column

    return form


FORMS = {
    "arrays": as_arrays(lambda array: array),
    "column-major arrays": as_arrays(np.asfortranarray),
    "reversed arrays": as_arrays(lambda array: array[::-1, ::-1].copy()[::-1, ::-1]),
    "parts of wider arrays": as_arrays(lambda array: np.pad(array, ((0, 0), (3, 4)))[:, 3:-4]),
    "Arrow": lambda column: ecbatch.to_arrow(column),
    "ByteRows": lambda column: ecbatch.from_hex([row.hex() for row in [b"x", *column]])[1:],
}


@each_call_with_masters
def test_operands_in_other_forms_stay_unchanged(example, fast_device):
    operands, expected = example.take([1, 3, 4] if example.places else [0])
    columns = [operand if isinstance(operand, list) else [operand] for operand in operands]
    for label, form in FORMS.items():
        given = list(map(form, columns))
        before = pickle.dumps(given)
        result = example.call(given, device=fast_device)
        example.assert_form(result, len(expected))
        assert listed(result) == expected, label
        assert pickle.dumps(given) == before, label


@each_call_of_any_family
def test_a_single_value_serves_every_row(example, fast_device):
    columns, expected = example.take([1] * 3)
    assert_listed(example.call(columns, device=fast_device), expected)
    for position in may_be_single(example):
        row = columns[position][0]
        for single in (row, [row], np.broadcast_to(byte_form([row]), (3, len(row)))):
            given = [*columns[:position], single, *columns[position + 1 :]]
            assert listed(example.call(given, device=fast_device)) == expected, position


@each_call_of_any_family
def test_zero_rows(example, device):
    lists, _ = example.take([])
    arrays = [
        np.empty((0, len(column[0])), np.uint8) if i in example.places else column
        for i, column in enumerate(example.columns)
    ]
    singles = [[*lists[:i], example.columns[i][0], *lists[i + 1 :]] for i in may_be_single(example)]
    for columns in (lists, arrays, *singles):
        example.assert_form(example.call(columns, device=device), 0)
    assert example.masked(lists, device=device) == ([], [])


@each_call_with_masters
def test_unequal_numbers_of_rows_and_unknown_options(example):
    for position in example.places if len(example.places) > 1 else []:
        for count in (0, 2, 4):
            columns, _ = example.take(range(3))
            columns[position] = example.columns[position][:count]
            assert_refused(example, columns, ValueError, device="cpu")
    columns, _ = example.take([0])
    for options in (
        {"colour": "red"},
        *({"threads": threads} for threads in (0, -1, "many")),
        {"device": "tpu"},
        {"progress": "no"},
        {"errors": "skip" if example.widths else "mask"},
    ):
        assert_refused(example, columns, **{"device": "cpu"} | options)
