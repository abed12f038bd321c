"""Arrow arrays as operands, and results as Arrow arrays."""

import base64
import gc
import pickle
import random
import struct
import subprocess
import sys
import weakref

import numpy as np
import pytest

import ecbatch
from ecbatch import p256, sm2
from ecbatch._base.status import Cause
from ecbatch._data.columns import Kind
from ecbatch._data.kinds import small_integer
from ecbatch._data.operands import read
from ecbatch._native import Reading
from support.examples import examples
from support.oracles import oracle, peer_digest
from support.rows import assert_rows, byte_form, pack, rows

pa = pytest.importorskip("pyarrow")

TEXT, HEX = Kind("message", Reading.TEXT), Kind("row", Reading.HEX)
BINARY = [pa.binary(), pa.large_binary(), pa.binary_view()]
STRINGS = [pa.string(), pa.large_string(), pa.string_view()]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]

# A view holds up to 12 bytes in place.
VARIED = [b"", b"\0", b"twelve bytes", b"thirteen byte", b"ends in zero\0", bytes(range(256))] * 2


def found(value, kind, threads=None):
    """Each row as bytes, or the name of its cause."""
    column = read(value, kind, threads)
    causes = [0] * len(column) if column.causes is None else column.causes.tolist()
    pairs = zip(ecbatch._native.to_bytes(column.storage), causes, strict=True)
    return [Cause(cause).name if cause else row for row, cause in pairs]


class OnlyArray:
    def __init__(self, source):
        self.__arrow_c_array__ = source.__arrow_c_array__


class OnlyStream:
    def __init__(self, source):
        self.__arrow_c_stream__ = source.__arrow_c_stream__


class Tagged(pa.ExtensionType):
    def __init__(self, storage):
        super().__init__(storage, "ecbatch.test")

    def __arrow_ext_serialize__(self):
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, _):
        return cls(storage)


def sliced(values, type_):
    """Past a whole byte of the bitmap, and into the next."""
    others = [values[-1], None, None] * 3 + [values[0], None]
    return pa.array(others + values + others, type_)[len(others) :][: len(values)]


def chunked(values, type_):
    empty = pa.array([], type_)
    return pa.chunked_array([empty, pa.array(values[:1], type_), empty, sliced(values[1:], type_)])


def encoded(values, type_, index_type="int8"):
    codes = list(range(len(values)))[::-1]
    return pa.DictionaryArray.from_arrays(sliced(codes, index_type), sliced(values[::-1], type_))


SHAPES = {
    "whole": pa.array,
    "sliced": sliced,
    "chunked": chunked,
    "one chunk": lambda values, type_: pa.chunked_array(
        [pa.array([], type_), sliced(values, type_)]
    ),
    "dictionary": encoded,
    "two dictionaries": lambda values, type_: pa.chunked_array(
        [encoded(values[:2], type_, "uint64"), encoded(values[2:], type_, "uint64")]
    ),
    "extension": lambda values, type_: Tagged(pa.array([], type_).type).wrap_array(
        sliced(values, type_)
    ),
    "only an array": lambda values, type_: OnlyArray(sliced(values, type_)),
    "only a stream": lambda values, type_: OnlyStream(chunked(values, type_)),
    "scalars": lambda values, type_: list(pa.array(values, type_)),
}


@pytest.fixture(params=SHAPES)
def shape(request):
    return SHAPES[request.param]


@pytest.mark.parametrize("type_", BINARY, ids=str)
def test_binary(shape, type_):
    for kind in TEXT, HEX:
        assert found(shape(VARIED, type_), kind) == VARIED
        assert found(shape([None, *VARIED, None], type_), kind) == ["NULL", *VARIED, "NULL"]
        assert found(shape([b""] * 3, type_), kind) == [b""] * 3
        assert found(shape([None] * 3, type_), kind) == ["NULL"] * 3


@pytest.mark.parametrize("width", [0, 1, 33])
def test_fixed_size_binary(shape, width):
    values = [bytes([i]) * width for i in range(10)]
    assert found(shape(values, pa.binary(width)), HEX) == values
    assert found(shape([None, *values], pa.binary(width)), HEX) == ["NULL", *values]


@pytest.mark.parametrize("shape", [name for name in SHAPES if name != "scalars"], indirect=True)
def test_fixed_size_lists_of_uint8(shape):
    values = [[1, 2, 3], None, [4, None, 6], [7, 8, 9]]
    expected = [b"\1\2\3", "NULL", "NULL", b"\7\x08\x09"]
    assert found(shape(values, pa.list_(pa.uint8(), 3)), HEX) == expected


def test_a_list_whose_child_is_a_slice():
    child = pa.array([None, 0, 0, 1, 2, 3, 4, None, 6], pa.uint8())[1:]
    assert found(pa.FixedSizeListArray.from_arrays(child, 2)[1:], HEX) == [b"\1\2", b"\3\4", "NULL"]


@pytest.mark.parametrize("type_", STRINGS, ids=str)
def test_strings_are_utf8_or_hex_as_a_str_is(shape, type_):
    texts = ["abcd", "0x12", "", " 00 ", "签名", "abc", "0XaB" + "cD" * 40, "a\0", None]
    as_text = [text.encode() for text in texts[:-1]]
    assert found(shape(texts, type_), TEXT) == [*as_text, "NULL"]
    as_hex = [b"\xab\xcd", b"\x12", b"", *["NOT_HEX"] * 3, b"\xab" + b"\xcd" * 40, "NOT_HEX"]
    assert found(shape(texts, type_), HEX) == [*as_hex, "NULL"]
    numbers = shape(["0x1", "0x", "0x0000102", "0x10000", "0102"], type_)
    expected = [b"\0\1", "NOT_HEX", b"\1\2", "TOO_LARGE", b"\1\2"]
    assert found(numbers, Kind("scalar", Reading.INTEGER, (2,))) == expected


@pytest.mark.parametrize("type_", INTEGERS)
@pytest.mark.parametrize("width", [1, 3, 8, 32])
def test_integers(shape, type_, width):
    limits = np.iinfo(type_)
    values = [0, 127, min(255, limits.max), min(256, limits.max), limits.max, limits.min]
    expected = [
        "NEGATIVE" if v < 0 else "TOO_LARGE" if v >= 256**width else v.to_bytes(width, "big")
        for v in values
    ]
    kind = Kind("scalar", Reading.INTEGER, (width,))
    assert found(shape([*values, None], type_), kind) == [*expected, "NULL"]


def test_small_integers(shape):
    for values in shape([27, None, 28], "uint8"), shape(["0x1b", None, "0x1c"], pa.string()):
        column = read(values, small_integer("v"))
        assert column.causes.tolist() == [0, Cause.NULL, 0]
        assert ecbatch.to_ints(column.data[::2]) == [27, 28]


def test_the_null_type():
    assert found(pa.nulls(3), HEX) == found(chunked([None] * 3, pa.null()), TEXT) == ["NULL"] * 3


def test_null_indices_into_a_dictionary():
    assert found(pa.array(["ab", None, "ab"]).dictionary_encode(), HEX) == [
        b"\xab",
        "NULL",
        b"\xab",
    ]
    assert found(pa.array([None], pa.string()).dictionary_encode(), HEX) == ["NULL"]


@pytest.mark.parametrize(
    "type_", [*BINARY, *STRINGS, pa.binary(32), pa.int64(), pa.null()], ids=str
)
def test_no_rows(type_):
    for empty in pa.array([], type_), pa.chunked_array([], type_), pa.nulls(9, type_)[9:]:
        assert p256.fpmul(empty).shape == (0, 64)


def as_arrow(kind, column, flavour):
    if flavour == "hex" and kind != "messages":
        return chunked([row.hex() for row in column], pa.string())
    if flavour == "fixed" and kind not in ("messages", "der"):
        return sliced(column, pa.binary(len(column[0])))
    return sliced(column, pa.binary_view() if flavour == "views" else pa.binary())


@pytest.mark.parametrize("flavour", ["binary", "fixed", "views", "hex"])
@pytest.mark.parametrize("call", ["upmul", "sign", "verify"])
def test_calls(device, call, flavour):
    example = examples("sm2")[call]
    columns, expected = example.take(range(3))
    pairs = zip(example.kinds, columns, strict=True)
    operands = [as_arrow(kind, column, flavour) for kind, column in pairs]
    assert rows(example.run(sm2, operands, device=device)) == expected


def with_nulls(array, bitmap):
    """The values stay where they are."""
    buffers = [pa.py_buffer(bytes([bitmap])), *array.buffers()[1:]]
    return pa.Array.from_buffers(array.type, len(array), buffers)


@pytest.mark.parametrize("type_", [pa.binary(), pa.binary(32)], ids=str)
def test_a_good_value_under_a_null_is_not_used(device, type_):
    keys = with_nulls(pa.array([pack(2), pack(3), pack(4)], type_), 0b101)
    points = [oracle("p256").point(2), b"\xff" * 64, oracle("p256").point(4)]
    result, ok = p256.public_keys(keys, errors="mask", device=device)
    assert (rows(result), ok.tolist()) == (points, [True, False, True])
    assert rows(ecbatch.to_array(keys, 32, errors="mask")[0]) == [pack(2), b"\xff" * 32, pack(4)]
    assert keys.buffers()[-1].to_pybytes() == pack(2, 3, 4)
    with pytest.raises(ecbatch.InvalidRowError, match="row 1: the private key is null"):
        p256.public_keys(keys, device=device)


def test_a_good_signature_under_a_null_is_not_valid(device):
    (keys, messages, signatures), _ = examples("sm2")["verify"].take([0, 0, 0])
    assert sm2.verify(keys, messages, signatures, device=device).all()
    for position in range(3):
        operands = [keys, messages, signatures]
        operands[position] = with_nulls(pa.array(operands[position]), 0b101)
        assert sm2.verify(*operands, device=device).tolist() == [True, False, True]


def test_a_long_value_under_a_null_is_only_null():
    column = with_nulls(pa.array([b"ab", b"x" * 9000, b"cd"]), 0b101)
    assert found(column, Kind("user ID", Reading.TEXT, longest=8191)) == [b"ab", "NULL", b"cd"]
    with pytest.raises(ecbatch.InvalidRowError) as caught:
        ecbatch.to_limbs(column, 2)
    assert caught.value.rows == [1]


def test_one_row_serves_every_row(device):
    expected = [oracle("p256").point(6), oracle("p256").point(10)]
    for scalar in (
        pa.array([pack(2)]),
        pa.array([b"", pack(2)])[1:],
        pa.chunked_array([[], ["0x2"]], pa.string()),
        pa.scalar(pack(2)),
        pa.scalar(pack(2).hex()),
        pa.scalar(2, pa.uint8()),
    ):
        points = [oracle("p256").point(3), oracle("p256").point(5)]
        assert_rows(p256.upmul(scalar, points, device=device), expected)
    _, ok = p256.upmul(pa.scalar(None, pa.binary()), points, errors="mask", device=device)
    assert ok.tolist() == [False, False]


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("bad_rows", [[], [0], [1023, 1024, 30_000], [39_999]], ids=str)
def test_large_columns_on_several_threads(threads, bad_rows):
    generator = random.Random(1)
    for lengths in [64], [0, 5, 64, 200]:
        expected = [generator.randbytes(generator.choice(lengths)) for _ in range(40_000)]
        texts = ["0x" * (row % 3 == 0) + value.hex() for row, value in enumerate(expected)]
        for row in bad_rows:
            texts[row], expected[row] = texts[row] + "0g", "NOT_HEX"
        column = pa.chunked_array([texts[:1], texts[1:2500], texts[2500:]])
        assert found(column, HEX, threads) == expected
        assert (read(column, HEX, threads).offsets is None) == (lengths == [64] and not bad_rows)


@pytest.mark.parametrize(
    "type_", [pa.binary(), pa.large_binary(), pa.binary(2), *STRINGS[:2]], ids=str
)
def test_contiguous_data_is_not_copied(type_):
    for last in [b"gh"] if type_ == pa.binary(2) else [b"gh", b"ghi"]:
        array = pa.array([b"ab", b"cd", None, b"ef", last], type_)
        for operand in array[1:], pa.chunked_array([array[:0], array[1:]]):
            assert read(operand, TEXT).data.ctypes.data == array.buffers()[-1].address + 2


def test_to_array_never_gives_the_memory_of_an_arrow_array():
    array = pa.array([b"ab", b"cd"])
    ecbatch.to_array(array, 2)[:] = 0
    assert array.to_pylist() == [b"ab", b"cd"]


def lent(data):
    """An Arrow array of rows of two bytes, and a way to tell whether its memory is still held."""
    memory = np.frombuffer(data, np.uint8).copy()
    return pa.Array.from_buffers(pa.binary(2), 2, [None, pa.py_buffer(memory)]), weakref.ref(memory)


@pytest.mark.parametrize("wrap", [OnlyArray, lambda array: pa.chunked_array([array])])
def test_the_owner_lives_as_long_as_the_column(wrap):
    array, memory = lent(b"abcd")
    column = read(wrap(array), HEX)
    del array
    gc.collect()
    assert memory() is not None
    assert column.data.tobytes() == b"abcd"
    del column
    assert memory() is None


def test_the_owner_is_released_after_a_copy_and_after_an_error():
    array, memory = lent(b"abcd")
    column = read(pa.chunked_array([array, array]), HEX)
    with pytest.raises(TypeError):
        read(pa.table({"a": array}), HEX)
    with pytest.raises(TypeError):
        read(pa.record_batch({"a": array}), HEX)
    with pytest.raises(ValueError, match="malformed"):
        read(pa.DictionaryArray.from_arrays(pa.array([2]), array, safe=False), HEX)
    del array
    gc.collect()
    assert memory() is None
    assert column.data.tobytes() == b"abcdabcd"


class Capsules:
    def __init__(self, *capsules):
        self.__arrow_c_array__ = lambda: capsules


def test_capsules_that_are_used_or_wrong():
    schema, array = pa.array([b"ab"]).__arrow_c_array__()
    for wrong in Capsules(array, schema), Capsules(None, None):
        with pytest.raises(TypeError, match="row: expected a capsule"):
            read(wrong, HEX)
    assert found(Capsules(schema, array), HEX) == [b"ab"]
    with pytest.raises(ValueError, match="has been used"):
        read(Capsules(schema, array), HEX)


def corrupted(array, buffer, at, value):
    """pyarrow checks an array as it is made, so it is changed afterwards."""
    memory = bytearray(array.buffers()[buffer])
    buffers = array.buffers()
    buffers[buffer] = pa.py_buffer(memory)
    result = pa.Array.from_buffers(array.type, len(array), buffers)
    struct.pack_into("<i", memory, at, value)
    return result


@pytest.mark.parametrize(
    ("type_", "at", "value"),
    [
        *[(pa.string(), at, value) for at, value in [(0, -1), (4, -1), (4, 41), (4, 61), (8, 0)]],
        *[(pa.string_view(), *change) for change in [(0, -1), (0, 61), (8, 1), (8, -1), (12, -1)]],
        (pa.string_view(), 44, 41),
    ],
    ids=str,
)
def test_offsets_and_views_that_point_outside(type_, at, value):
    array = corrupted(pa.array(["ab" * 10] * 3, type_), 1, at, value)
    for kind in TEXT, HEX:
        with pytest.raises(ValueError, match="malformed"):
            read(array, kind)


def test_the_view_and_the_index_of_a_null_are_not_followed():
    views = corrupted(pa.array([None, "ab" * 10], pa.string_view()), 1, 0, 2**31 - 1)
    indices = corrupted(pa.array([None, 1], pa.int32()), 1, 0, -5)
    for column in views, pa.DictionaryArray.from_arrays(indices, ["", "ab" * 10], safe=False):
        assert found(column, HEX) == ["NULL", b"\xab" * 10]


def test_a_negative_index_is_not_taken_for_a_large_one():
    column = pa.DictionaryArray.from_arrays(pa.array([-1], "int8"), ["ab"] * 256, safe=False)
    with pytest.raises(ValueError, match="outside its dictionary"):
        read(column, HEX)


@pytest.mark.parametrize(
    ("operand", "name"),
    [
        (pa.table({"key": [b"a"]}), "pass one column"),
        (pa.record_batch({"key": [b"a"]}), "pass one column"),
        (pa.array([1.0]), "floats"),
        (pa.array([1.0]).dictionary_encode(), "floats"),
        (pa.array([True]), "bools"),
        (pa.array([1], pa.timestamp("s")), "dates or times"),
        (pa.array([1], pa.decimal128(9)), "decimals"),
        (pa.array([[1]], pa.list_(pa.uint8())), "nested"),
        (pa.array([[1]], pa.list_(pa.int8(), 1)), "nested"),
        (pa.RunEndEncodedArray.from_arrays([1], [b"a"]), "run-end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_types_are_refused_by_name(operand, name):
    with pytest.raises(TypeError, match=f"^scalar: .*{name}"):
        p256.fpmul(operand)


def test_integers_are_no_messages():
    for operand in pa.array([1], pa.uint8()), pa.array([1]).dictionary_encode(), pa.scalar(1):
        with pytest.raises(TypeError, match=r"^message: .*not int"):
            ecbatch.hash("sm3", operand)


def test_conversions(shape):
    values = [pack(1, 2), pack(3, 2**256 - 1), pack(0, 0)]
    texts = [value.hex() for value in values]
    for column in shape(values, pa.binary()), shape(texts, pa.string()):
        assert_rows(ecbatch.to_array(column, 64), values)
        assert_rows(ecbatch.from_ints(column, 64), values)
        assert_rows(ecbatch.from_limbs(ecbatch.to_limbs(column, 32), 32), values)
        assert ecbatch.to_hex(column) == texts
        assert ecbatch.to_ints(column) == [int(text, 16) for text in texts]
        assert ecbatch.to_arrow(column).to_pylist() == values


@pytest.mark.parametrize("type_", BINARY + STRINGS, ids=str)
def test_from_hex_and_base64(shape, type_):
    for convert, encode in (
        (ecbatch.from_hex, base64.b16encode),
        (ecbatch.from_base64, base64.b64encode),
    ):
        texts = [None, b"!!!!", *map(encode, VARIED)]
        result, ok = convert(shape(texts, type_), errors="mask")
        assert result == [b"", b"", *VARIED]
        assert ok.tolist() == [False, False, *[True] * len(VARIED)]


def test_a_ledger_of_signatures_with_their_keys(device):
    (keys, messages, signatures), expected = examples("sm2")["verify"].take(range(3))
    texts = ["0x" + (s + key).hex() for s, key in zip(signatures, keys, strict=True)]
    both, _ = ecbatch.to_array(chunked([*texts, texts[0][:-2]], pa.string()), 128, errors="mask")
    valid = sm2.verify(both[:, 64:], [*messages, messages[0]], both[:, :64], device=device)
    assert valid.tolist() == [*expected, False]


def test_to_arrow_of_fixed_rows():
    values = [bytes([i]) * 5 + b"\0" for i in range(4)]
    array = byte_form(values)
    for operand in array, np.asfortranarray(array), np.repeat(array, 2, axis=0)[::2], values:
        result = ecbatch.to_arrow(operand)
        result.validate(full=True)
        assert (result.type, result.to_pylist()) == (pa.binary(6), values)
    assert ecbatch.to_arrow(array).buffers()[1].address == array.ctypes.data
    assert ecbatch.to_arrow(array[:0]).equals(pa.array([], pa.binary(6)))


@pytest.mark.parametrize("values", [VARIED, [], [b""], [b"", b""]])
def test_to_arrow_of_varying_rows(values):
    for operand in values, ecbatch.from_hex([value.hex() for value in values]):
        result = ecbatch.to_arrow(operand)
        result.validate(full=True)
        assert (result.type, result.to_pylist()) == (pa.large_binary(), values)


def test_the_type_of_byte_rows_does_not_depend_on_their_lengths():
    assert ecbatch.to_arrow(ecbatch.from_hex("ab")).equals(pa.array([b"\xab"], pa.large_binary()))


def test_to_arrow_of_a_bad_row():
    with pytest.raises(ecbatch.InvalidRowError, match="row 1: the row is null"):
        ecbatch.to_arrow([b"a", None])


def test_to_arrow_from_a_gpu(gpu):
    digests = ecbatch.hash("sm3", ecbatch.to_device(byte_form([b"a", b"b"]), gpu))
    assert ecbatch.to_arrow(digests).to_pylist() == [peer_digest("sm3", m) for m in (b"a", b"b")]


@pytest.mark.parametrize("library", ["pyarrow", "pandas", "polars"])
def test_a_join_on_whole_rows(library):
    module = pytest.importorskip(library)
    left, right = (
        pa.table({"point": ecbatch.to_arrow(p256.fpmul(scalars)), name: scalars})
        for name, scalars in [("a", [1, 2, 3, 4]), ("b", [4, 5, 2])]
    )
    if library == "pyarrow":
        joined = left.join(right, "point", join_type="inner").to_pydict()
    elif library == "pandas":
        joined = left.to_pandas().merge(right.to_pandas(), on="point")
    else:
        joined = module.DataFrame(left).join(module.DataFrame(right), on="point")
    assert sorted(zip(joined["a"], joined["b"], strict=True)) == [(2, 2), (4, 4)]


@pytest.mark.parametrize("part", [slice(None), slice(2, 5), slice(3, 3), slice(None, None, -2)])
def test_byte_rows_as_an_arrow_array(part):
    source = ecbatch.from_hex([value.hex() for value in VARIED])[part]
    array = pa.array(source)
    array.validate(full=True)
    assert array.to_pylist() == found(OnlyArray(source), HEX) == VARIED[part]


def test_byte_rows_are_lent_until_the_consumer_is_done():
    for consume in pa.array, lambda source: source.__arrow_c_array__():
        source = pickle.loads(pickle.dumps(ecbatch.from_hex(["ab", "cdef"])))
        offsets, held = weakref.ref(source._offsets), consume(source)
        assert pa.array(source).buffers()[2].address == source._data.ctypes.data
        del source
        assert offsets() is not None
        del held
        assert offsets() is None


def test_a_slice_of_byte_rows_takes_no_other_row_along():
    source = ecbatch.from_hex([b"secret one".hex(), b"public".hex(), b"secret two".hex()])
    assert b"secret" not in pickle.dumps(pa.array(source[1:2]))


@pytest.mark.unsanitized
def test_no_library_is_needed_or_imported():
    script = """
import sys, ecbatch
class Column:
    __arrow_c_array__ = ecbatch.from_hex(["ab", "cdef"]).__arrow_c_array__
assert ecbatch.to_hex(Column()) == ["ab", "cdef"]
assert not {"pyarrow", "pandas", "polars"} & set(sys.modules)
sys.modules["pyarrow"] = None
ecbatch.to_arrow([b"a"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.endswith('to_arrow needs pyarrow: pip install "ecbatch[arrow]"\n')
