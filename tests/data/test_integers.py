"""Columns of small integers, such as the v of a recoverable signature."""

import array

import numpy as np
import pytest

import ecbatch
from ecbatch._base.status import Cause
from ecbatch._data.kinds import small_integer
from ecbatch._data.operands import read


def found(value):
    """Each row as its integer, or the name of its cause."""
    column = read(value, small_integer("v"))
    assert (column.data.shape, column.data.dtype) == ((len(column), 8), np.uint8)
    assert column.offsets is None
    causes = [0] * len(column) if column.causes is None else column.causes.tolist()
    pairs = zip(ecbatch.to_ints(column.data), causes, strict=True)
    return [Cause(cause).name if cause else number for number, cause in pairs]


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", ">u4", ">i8"])
def test_arrays_of_every_integer_dtype(dtype):
    limits = np.iinfo(dtype)
    values = np.array([0, 27, limits.max, limits.min], dtype)
    expected = [0, 27, limits.max, "NEGATIVE" if limits.min else 0]
    assert found(values) == expected
    assert found(values[::-2]) == expected[::-2]
    assert found(values[:0]) == []


@pytest.mark.parametrize("value", [27, "0x1b", np.uint8(27), np.array(27), [27], (27,)], ids=repr)
def test_single_values(value):
    assert found(value) == [27]


def test_buffers_are_columns():
    assert found(array.array("B", [27, 28])) == [27, 28]


def test_lists_with_bad_rows():
    values = [0, "0x135", 2**64 - 1, 2**64, -1, None, "0xg", "27"]
    expected = [0, 309, 2**64 - 1, "TOO_LARGE", "NEGATIVE", "NULL", "NOT_HEX", "LENGTH"]
    assert found(values) == expected
    assert found(np.array(values, object)) == expected
    assert [found([value])[0] for value in values] == expected
    assert found(np.array(["0x1b", "0x1C"])) == [27, 28]
    assert found([]) == []


@pytest.mark.parametrize(
    "value", [1.0, True, [1.5], np.ones(2), np.ones(2, bool), np.ones((2, 8), np.uint8)], ids=repr
)
def test_what_is_no_integer_is_refused(value):
    with pytest.raises(TypeError, match=r"^v: "):
        read(value, small_integer("v"))


@pytest.mark.parametrize("dtype", ["u1", "i4", "u8"])
def test_arrays_on_a_gpu(gpu, dtype):
    values = ecbatch.to_device(np.array([27, 28], dtype), gpu)
    assert found(values) == [27, 28]
    assert read(values, small_integer("v")).gpu == 0
