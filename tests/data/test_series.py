"""The series of pandas and Polars, and NumPy's arrays of strings and objects, as operands."""

import random
import subprocess
import sys

import numpy as np
import pytest

import ecbatch
from ecbatch import p256
from ecbatch._base.status import Cause
from ecbatch._data.columns import Kind
from ecbatch._data.kinds import small_integer
from ecbatch._data.operands import read
from ecbatch._native import Reading
from support.oracles import oracle, peer_digest
from support.rows import assert_rows, byte_form, pack

TEXT, HEX = Kind("message", Reading.TEXT), Kind("row", Reading.HEX)
SCALAR = Kind("scalar", Reading.INTEGER, (32,))
TEXTS = ["00fF", None, "0x12", "", "签名"]
AS_TEXT = [b"00fF", "NULL", b"0x12", b"", "签名".encode()]
AS_HEX = [b"\0\xff", "NULL", b"\x12", b"", "NOT_HEX"]


def found(value, kind, threads=None):
    """Each row as bytes, or the name of its cause."""
    column = read(value, kind, threads)
    causes = [0] * len(column) if column.causes is None else column.causes.tolist()
    pairs = zip(ecbatch._native.to_bytes(column.storage), causes, strict=True)
    return [Cause(cause).name if cause else row for row, cause in pairs]


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


@pytest.fixture
def pl():
    return pytest.importorskip("polars")


def pandas_forms(pd, values, dtype):
    if "pyarrow" in str(dtype):
        pytest.importorskip("pyarrow")
    series = pd.Series(values, dtype=dtype, index=[7] * len(values))
    backwards = pd.Series(values[::-1], dtype=dtype)[::-1]
    joined = pd.concat([series.iloc[:2], series.iloc[2:]])
    return series, backwards, joined, pd.Index(series), series.array


@pytest.mark.parametrize(
    "dtype",
    [
        None,
        object,
        "string[python]",
        "string[pyarrow]",
        "large_string[pyarrow]",
        "category",
        "Sparse[object]",
    ],
    ids=str,
)
def test_pandas_strings(pd, dtype):
    for column in pandas_forms(pd, TEXTS, dtype):
        assert found(column, TEXT) == AS_TEXT
        assert found(column, HEX) == AS_HEX
        assert found(column[:0], HEX) == []
        result, ok = ecbatch.from_hex(column, errors="mask")
        assert result == [b"\0\xff", b"", b"\x12", b"", b""]
        assert ok.tolist() == [True, False, True, True, False]


@pytest.mark.parametrize("dtype", [object, "binary[pyarrow]", "category"], ids=str)
def test_pandas_bytes(pd, dtype):
    for column in pandas_forms(pd, [b"a\0", None, b"", b"a\0"], dtype):
        assert found(column, HEX) == [b"a\0", "NULL", b"", b"a\0"]


@pytest.mark.parametrize("dtype", [object, "Int64", "int64[pyarrow]", "category"], ids=str)
def test_pandas_integers_with_nulls_lose_no_digit(pd, dtype):
    values = pd.array([2**63 - 1, None, -1, 2**53 + 1], "Int64")
    for column in pandas_forms(pd, values, dtype):
        assert found(column, SCALAR) == [pack(2**63 - 1), "NULL", "NEGATIVE", pack(2**53 + 1)]


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int32", "uint64", "UInt8", "uint8[pyarrow]"])
def test_pandas_integers_are_a_value_a_row(pd, dtype):
    for column in *pandas_forms(pd, [27, 28, 29], dtype), pd.RangeIndex(27, 30):
        assert found(column, SCALAR) == [pack(27), pack(28), pack(29)]
        assert ecbatch.to_ints(read(column, small_integer("v")).data) == [27, 28, 29]
        with pytest.raises(TypeError, match=r"^message: .*not integers"):
            read(column, TEXT)


def test_pandas_objects_of_mixed_types(pd):
    values = [2**255, "0x5", pack(6), None, np.nan, pd.NA, pd.NaT]
    expected = [pack(2**255), pack(5), pack(6), *["NULL"] * 4]
    assert found(pd.Series(values), SCALAR) == found(values, SCALAR) == expected


def test_a_pandas_column_of_empty_cells(pd):
    for column in (
        pd.Series([np.nan] * 2),
        pd.Series([pd.NaT] * 2),
        pd.Series([None] * 2, dtype="category"),
    ):
        assert found(column, HEX) == ["NULL"] * 2
    assert found(pd.Series([], dtype=float), HEX) == []


def test_what_pandas_has_that_is_no_column_of_rows(pd):
    for operand, text in [
        (pd.DataFrame({"a": [1]}), "not a DataFrame"),
        (pd.MultiIndex.from_tuples([(1, 2)]), "not a MultiIndex"),
        (pd.Series([1, None]), "use the dtype Int64"),
        (pd.Series([True]), "of bool"),
        (pd.Series([True, None], dtype="boolean"), "bool"),
        (pd.Series(pd.to_datetime(["2020"])), "of datetime64"),
        (pd.Series(pd.to_datetime(["2020"], utc=True)), "Timestamp"),
    ]:
        with pytest.raises(TypeError, match=f"^scalar: .*{text}"):
            p256.fpmul(operand)


def test_a_pandas_series_of_arrow_bytes_is_not_copied(pd):
    pytest.importorskip("pyarrow")
    points = p256.fpmul([1, 2, 3])
    series = pd.Series(pd.arrays.ArrowExtensionArray(ecbatch.to_arrow(points)))
    assert read(series.iloc[1:], HEX).data.ctypes.data == points[1:].ctypes.data


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("library", "dtypes"),
    [("pandas", '[None, object, "string", "category"]'), ("polars", "[None, library.Categorical]")],
)
def test_without_pyarrow(library, dtypes):
    pytest.importorskip(library)
    script = f"""
import sys
sys.modules["pyarrow"] = None
import ecbatch, {library} as library
for dtype in {dtypes}:
    result, ok = ecbatch.from_hex(library.Series(["ab", None], dtype=dtype), errors="mask")
    print(result.tolist(), ok.tolist())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert set(done.stdout.splitlines()) == {r"[b'\xab', b''] [True, False]"}


def polars_forms(pl, values, dtype):
    series = pl.Series(values, dtype=dtype)
    longer = pl.Series(values * 4, dtype=dtype)
    joined = pl.concat([series[:2], series[2:]], rechunk=False)
    return series, longer[3 * len(values) :], joined


def test_polars_strings(pl):
    for dtype in pl.String, pl.Categorical, pl.Enum(["x", *filter(None, TEXTS), ""]), pl.Object:
        for column in polars_forms(pl, TEXTS, dtype):
            assert found(column, TEXT) == AS_TEXT
            assert found(column, HEX) == AS_HEX
            assert found(column[:0], HEX) == []


def test_polars_bytes(pl):
    values = [bytes(range(40)), None, b"", b"a\0"]
    for column in polars_forms(pl, values, pl.Binary):
        assert found(column, HEX) == [values[0], "NULL", *values[2:]]
    for column in polars_forms(pl, [[1, 2], None, [3, 4]], pl.Array(pl.UInt8, 2)):
        assert found(column, HEX) == [b"\1\2", "NULL", b"\3\4"]
    assert found(pl.Series(byte_form([b"ab", b"cd"])), HEX) == [b"ab", b"cd"]
    assert found(pl.Series([None, None]), HEX) == ["NULL"] * 2


@pytest.mark.parametrize(
    ("dtype", "largest"),
    [("Int8", 127), ("Int64", 2**63 - 1), ("Int128", 2**127 - 1), ("Object", 2**255)],
)
def test_polars_integers(pl, dtype, largest):
    for column in polars_forms(pl, [largest, None, -1], getattr(pl, dtype)):
        assert found(column, SCALAR) == [pack(largest), "NULL", "NEGATIVE"]


def test_polars_unsigned_integers_of_128_bits(pl):
    assert found(pl.Series([2**128 - 1], dtype=pl.UInt128), SCALAR) == [pack(2**128 - 1)]


def test_what_polars_has_that_is_no_column_of_rows(pl):
    for operand, text in (pl.DataFrame({"a": [1]}), "DataFrame"), (pl.Series([1.0]), "floats"):
        with pytest.raises(TypeError, match=f"^scalar: .*{text}"):
            p256.fpmul(operand)


def test_byte_rows_into_polars(pl):
    assert pl.Series(ecbatch.from_hex(["ab", "", "cdef"])[1:]).to_list() == [b"", b"\xcd\xef"]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_calls_on_series(device, library):
    series = pytest.importorskip(library).Series
    points = [oracle("p256").point(k) for k in (2, 3)]
    result = p256.upmul(series([5, 7]), series([point.hex() for point in points]), device=device)
    assert_rows(result, [oracle("p256").point(k) for k in (10, 21)])
    digests = [peer_digest("sm3", b"ab"), peer_digest("sm3", b"")]
    assert_rows(ecbatch.hash("sm3", series(["ab", ""]), device=device), digests)


def string_dtype(**options):
    if not hasattr(getattr(np, "dtypes", None), "StringDType"):
        pytest.skip("StringDType needs NumPy 2")
    return np.dtypes.StringDType(**options)


@pytest.fixture(params=["<U", ">U", "<U300", "T", "O"])
def text_dtype(request):
    return string_dtype() if request.param == "T" else np.dtype(request.param)


def test_every_length_of_utf8(text_dtype):
    edges = [1, 0x7F, 0x80, 0x131, 0x7FF, 0x800, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF]
    # Points are taken 16 at a time, and those left over in another way.
    texts = ["a" * at + chr(code) + "\0b" * 3 for code in edges for at in range(36)]
    texts += ["", "a" * 299]
    array = np.array(texts, text_dtype)
    assert found(array, TEXT) == [text.encode() for text in texts]
    assert found(array[::-3], TEXT) == [text.encode() for text in texts[::-3]]
    assert found(array[:0], TEXT) == []
    assert found(np.array("ab", text_dtype), HEX) == [b"\xab"]


def test_a_point_whose_low_byte_is_a_digit_is_none(text_dtype):
    texts = ["1" * at + "\u0131" + "1" * (19 - at) for at in range(20)]
    assert found(np.array(texts, text_dtype), HEX) == ["NOT_HEX"] * 20


@pytest.mark.parametrize("code", [0xD800, 0xDFFF, 0x110000, 0xFFFFFFFF])
def test_points_that_are_not_unicode(code):
    array = np.array([[0x31, code], [0x31, 0x32]], np.uint32).view("U2").reshape(2)
    assert found(array, TEXT) == ["NOT_UNICODE", b"12"]
    assert found(array, HEX) == ["NOT_HEX", b"\x12"]


def test_misaligned_fields_of_records():
    records = np.array([(1, "ab", "cd"), (2, "", "ef")], "u1, U2, O")
    assert found(records["f1"], HEX) == [b"\xab", b""]
    assert found(records["f2"], HEX) == [b"\xcd", b"\xef"]
    assert found(records["f2"][1:], HEX) == [b"\xef"]


def test_missing_values_of_string_dtype():
    for missing in None, np.nan:
        array = np.array(["ab", missing], string_dtype(na_object=missing))
        assert found(array, TEXT) == [b"ab", "NULL"]
    assert found(np.array(["ab", "NA"], string_dtype(na_object="NA")), TEXT) == [b"ab", b"NA"]
    assert found(np.empty(2, string_dtype()), TEXT) == [b"", b""]


@pytest.mark.parametrize("threads", [1, 5])
def test_large_arrays_of_hex(text_dtype, threads):
    generator = random.Random(2)
    expected = [generator.randbytes(generator.choice([3, 64, 140])) for _ in range(20_000)]
    array = np.array([value.hex() for value in expected], text_dtype)
    array[5000], expected[5000] = "zz", "NOT_HEX"
    assert found(array, HEX, threads) == expected
