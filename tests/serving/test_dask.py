"""`ecbatch.dask.map` in one process. A cluster is in test_dask_cluster.py."""

import itertools
import operator
import pickle

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dask.base import tokenize

import ecbatch
from ecbatch import FormatWarning, InvalidRowError, _native, p256, secp256k1, sm2, sm9
from ecbatch.dask import map as dask_map
from support import sm9_calls
from support.all_calls import each_curve_and_call, example_of
from support.processes import run_python
from support.rows import rows

ROWS = 40
KEYS = np.random.default_rng(1).integers(1, 255, (ROWS, 32), np.uint8)
PUBLIC = sm2.public_keys(KEYS, device="cpu")
MESSAGES = [b"\xff\x00" * i for i in range(ROWS)]
SIGNED = sm2.sign(KEYS, MESSAGES, deterministic=True, device="cpu")
VALID = np.arange(ROWS) % 3 != 1
SUSPECT = np.where(VALID[:, None], SIGNED, np.roll(SIGNED, 1, axis=0))
SEEDS = itertools.count()
UNEVEN = (0, 1, 22, 0, 16, 1)


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        yield


def array(values, chunks=UNEVEN):
    if isinstance(values, list):
        values = np.fromiter(values, object, len(values))
    return da.from_array(values, (chunks, *values.shape[1:]))


def unknown(known):
    return known[da.ones(len(known), dtype=bool, chunks=known.chunks[:1])]


def series(values, dtype=object, partitions=3, **more):
    return dd.from_pandas(pd.Series(values, dtype=dtype, **more), npartitions=partitions)


def never_computed(shape, dtype=np.uint8):
    return da.from_delayed(dask.delayed(operator.truediv)(1, 0), shape, dtype)


def computed(result):
    """Every block or partition is what the array or series says that it is."""
    if isinstance(result, dd.Series):
        partitions = dask.compute(*result.to_delayed())
        assert {(each.dtype, each.name) for each in partitions} == {(result.dtype, result.name)}
        return pd.concat(partitions)
    blocks = dask.compute(*result.to_delayed().ravel())
    assert isinstance(result._meta, np.ndarray)
    for block, length in zip(blocks, result.chunks[0], strict=True):
        assert type(block) is np.ndarray
        assert (block.dtype, block.shape[1:]) == (result.dtype, result.shape[1:])
        assert np.isnan(length) or len(block) == length
    return result.compute()


def listed(result):
    if isinstance(result, tuple):
        return [b"".join(parts) for parts in zip(*map(listed, result), strict=True)]
    values = computed(result)
    is_listed = isinstance(values, pd.Series) or values.dtype == object
    return values.tolist() if is_listed else rows(values)


def check_example(call, operands, kinds, options, expected):
    """A call that draws nonces cannot give the expected bytes, but gives rows of their form."""
    chunks = (1, 0, len(expected) - 1)
    lazy = [array(each, chunks) if isinstance(each, list) else each for each in operands]
    if kinds[-1] == "contexts":
        options = options | {"context": lazy.pop()}
    if kinds[-1] != "nonces":
        result = dask_map(call, *lazy, **options)
        assert listed(result) == expected
        return None
    found = listed(dask_map(call, *lazy[:-1], **options))
    assert len(found) == len(expected)
    return found


@each_curve_and_call
def test_every_call_of_the_curves(curve, call):
    example = example_of(curve.name, call)
    columns, method = list(map(list, example.columns)), example.method
    found = check_example(
        getattr(curve, method), columns, example.kinds, example.options, list(example.expected)
    )
    if found is None:
        return
    if method == "encrypt":
        assert curve.decrypt(example_of("sm2", "decrypt").columns[0], found) == columns[1]
    elif method == "sign_recoverable":
        assert rows(curve.recover(columns[1], found)) == rows(curve.public_keys(columns[0]))
    else:
        verify = getattr(curve, method.replace("sign", "verify"))
        assert verify(curve.public_keys(columns[0]), columns[1], found, **example.options).all()


@pytest.mark.parametrize(
    "call", [call for call in sm9_calls.CALLS if call not in ("encapsulate", "exchange_start")]
)
def test_every_call_of_sm9(call):
    example = sm9_calls.example_of(call)
    method, options = operator.attrgetter(example.method)(sm9), example.options
    found = check_example(method, example.operands, example.kinds, options, example.expected)
    if found is None:
        return
    master, _, messages, _ = example.operands
    if example.method == "sign":
        assert sm9.verify(master, sm9_calls.IDENTITIES, messages, found, **options).all()
    else:
        keys, lengths = sm9_calls.example_of("decrypt").operands[0], list(map(len, messages))
        assert sm9.decrypt(keys, sm9_calls.IDENTITIES, found, length=lengths, **options) == messages


def test_the_length_that_sm9_expects():
    messages, key = [b"a", b"bb", b"cc"], sm9.encrypt_keys(5, b"Bob")
    sent = sm9.encrypt(sm9.encrypt_master_public(5), b"Bob", messages).tolist()
    wanted = np.array([1, 2, 3], np.uint8)
    for ciphertexts, options, good in [
        (array(sent, 1), {"length": 2}, [False, True, True]),
        (array(sent, 1), {"length": wanted}, [True, True, False]),
        (array(sent, 1), {"length": array(wanted, 2)}, [True, True, False]),
        (series(sent), {"length": series(wanted, np.uint8)}, [True, True, False]),
        (series(sent), {"unsafe_any_length": True}, [True] * 3),
    ]:
        found, ok = dask_map(sm9.decrypt, key, b"Bob", ciphertexts, errors="mask", **options)
        assert listed(ok) == good
        assert listed(found) == [each * kept for each, kept in zip(messages, good, strict=True)]
    with pytest.raises(TypeError, match="needs length="):
        dask_map(sm9.decrypt, key, b"Bob", series(sent))


def test_fields_other_curves_and_hashes():
    numbers = np.arange(1, ROWS + 1)
    own = ecbatch.Curve(*(getattr(ecbatch.p192, name) for name in ("p", "a", "b", "gx", "gy", "n")))
    for call in (own.fpmul, ecbatch.p521.public_keys, ecbatch.PrimeField(101).inv):
        assert listed(dask_map(call, array(numbers))) == rows(call(numbers))
    digests = dask_map(ecbatch.hash, "sm3", array(MESSAGES))
    assert listed(digests) == rows(ecbatch.hash("sm3", MESSAGES))


def test_it_is_lazy_and_leaves_the_device_to_the_workers(monkeypatch):
    devices, run = [], _native.run
    monkeypatch.setattr(_native, "run", lambda *a, **k: devices.append(a[0]) or run(*a, **k))
    monkeypatch.setattr(_native, "open_gpu", lambda _: pytest.fail("CUDA was started"))
    monkeypatch.setenv("ECBATCH_DEVICE", "cuda")
    for device in (None, "auto", "cuda", "cuda:99"):
        result = dask_map(sm2.public_keys, never_computed((5, 32)), device=device)
        assert (result.chunks, result.dtype) == (((5,), (64,)), np.uint8)
    assert set(devices) <= {"cpu"}
    monkeypatch.undo()
    with pytest.raises(ecbatch.DeviceError):
        dask_map(sm2.public_keys, array(KEYS), device="cuda:99").compute()


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"colour": 1}, TypeError, "colour"),
        ({"encoding": "pem"}, ValueError, "encoding"),
        ({"errors": "skip"}, ValueError, "errors"),
        ({"device": "tpu"}, ValueError, "device"),
        ({"threads": 0}, ValueError, "threads"),
        ({"progress": True}, ValueError, "ProgressBar"),
        ({"unsafe_nonces": KEYS}, ValueError, "refuses unsafe_nonces"),
        ({"deterministic": never_computed((), bool)}, TypeError, "cannot be a Dask Array"),
        ({"keys": never_computed((5, 31))}, ValueError, "32 bytes"),
        ({"keys": never_computed((5,))}, ValueError, "32 bytes"),
        ({"keys": never_computed((5, 32), float)}, TypeError, "float64"),
        ({"keys": never_computed((5,), "S32")}, TypeError, "S dtype"),
        ({"keys": never_computed((5, np.nan))}, ValueError, "width"),
        ({"keys": never_computed((4, 32))}, ValueError, "4 for keys, 5 for messages"),
        ({"keys": KEYS}, ValueError, "40 for keys, 5 for messages"),
        ({"keys": KEYS[:5, 1:]}, ValueError, "32 bytes"),
        ({"keys": series([1.5] * 5, float)}, TypeError, "float64"),
        ({"keys": series([1] * 5).to_frame()}, TypeError, "one column"),
        ({"keys": dask.delayed(KEYS)}, TypeError, "computed first"),
        ({"keys": {1: 2}}, TypeError, "keys"),
        ({"user_id": series([1] * 5, int, 1)}, TypeError, "not integers"),
        ({"keys": series([1] * 5, int)}, ValueError, "3 for keys, 1 for messages"),
        ({"keys": KEYS, "messages": series(["m"] * ROWS)}, ValueError, "column of the series"),
        ({"keys": ecbatch.to_limbs(KEYS[:1], 32), "messages": series(["m"])}, TypeError, "limbs"),
        ({"messages": b"m"}, TypeError, "no operand"),
    ],
)
def test_mistakes_that_need_no_data_raise_at_once(options, error, text):
    with pytest.raises(error, match=text):
        dask_map(sm2.sign, **{"keys": KEYS[0], "messages": never_computed((5, 9))} | options)


def test_calls_that_it_refuses():
    column = never_computed((5, 64))
    for call in (sm2.generate_keys, sm9.generate_keys, sm9.encapsulate, sm9.exchange_start):
        with pytest.raises(ValueError, match="may run a task twice"):
            dask_map(call, PUBLIC[0], column)
    for call in (len, lambda rows: rows, sm2.load_public_key, ecbatch.to_hex):
        with pytest.raises(TypeError, match="batch call"):
            dask_map(call, column)
    for base in (column, series(rows(PUBLIC)), PUBLIC):
        with pytest.raises(ValueError, match="base must be a single value"):
            dask_map(sm2.fpmul, never_computed((5, 32)), base)


@pytest.mark.parametrize(
    "public",
    [
        da.from_array(PUBLIC, (7, 24)),
        da.from_array(PUBLIC, ((0, 39, 0, 1), 64)),
        unknown(da.from_array(PUBLIC, (UNEVEN, 24))),
        array(np.array(ecbatch.to_hex(PUBLIC)), 9),
        PUBLIC,
        rows(PUBLIC),
        tuple(ecbatch.to_hex(PUBLIC)),
        ecbatch.from_hex(ecbatch.to_hex(PUBLIC)),
        pd.Series(rows(PUBLIC), index=range(ROWS, 0, -1)),
        pd.Series(ecbatch.to_hex(PUBLIC), dtype="string[pyarrow]"),
        pa.array(rows(PUBLIC)),
        pa.chunked_array([rows(PUBLIC[:9]), rows(PUBLIC[9:])]),
        memoryview(PUBLIC),
    ],
    ids=lambda value: type(value).__name__,
)
def test_columns_are_lined_up(public):
    result = dask_map(sm2.verify, messages=array(MESSAGES), signatures=SUSPECT, public_keys=public)
    is_first = isinstance(public, da.Array) and not np.isnan(public.shape[0])
    assert result.chunks == (public.chunks[0] if is_first else UNEVEN,)
    assert listed(result) == VALID.tolist()


def test_a_column_of_polars():
    keys = pytest.importorskip("polars").Series(rows(KEYS))
    assert listed(dask_map(sm2.sign, keys, array(MESSAGES), deterministic=True)) == rows(SIGNED)


def test_operands_on_the_gpu(gpu):
    keys = array(KEYS).map_blocks(ecbatch.to_device, meta=KEYS[:0])
    shared = dask_map(sm2.ecdh, keys, ecbatch.to_device(PUBLIC), device=gpu)
    assert listed(shared) == rows(sm2.ecdh(KEYS, PUBLIC, device="cpu"))


@pytest.mark.parametrize(
    "key",
    [
        KEYS[0],
        KEYS[:1],
        KEYS[0].tobytes(),
        bytearray(KEYS[0].tobytes()),
        KEYS[0].tobytes().hex(),
        (KEYS[0].tobytes(),),
        int.from_bytes(KEYS[0].tobytes(), "big"),
        pa.scalar(KEYS[0].tobytes()),
        array(KEYS)[:1],
        da.from_array(KEYS[0], 5),
    ],
    ids=lambda value: type(value).__name__,
)
def test_single_values(key):
    expected = rows(sm2.sign(KEYS[0], MESSAGES, deterministic=True))
    for messages in (array(MESSAGES), unknown(array(MESSAGES)), series(MESSAGES)):
        assert listed(dask_map(sm2.sign, key, messages, deterministic=True)) == expected


def test_a_master_key_that_is_yet_to_be_computed():
    master = dask_map(sm9.sign_master_public, da.from_array(KEYS[0] >> 1, 16))
    keys = dask_map(sm9.sign_keys, KEYS[0] >> 1, array([b"a", b"b", b"c"], 2))
    signatures = dask_map(sm9.sign, master, keys, b"m")
    valid = dask_map(sm9.verify, master, [b"a", b"x", b"c"], b"m", signatures)
    assert listed(valid) == [True, False, True]
    names = series([b"a", b"x", b"c"]).clear_divisions()
    valid = dask_map(sm9.verify, master, names, b"m", signatures[:1].compute())
    assert listed(valid) == [True, False, False]


def test_values_are_not_taken_for_keys_of_the_graph_and_are_copied():
    keys, memory, user = array(KEYS), KEYS.copy(), bytearray(b"id")
    named = dask.persist(keys)[0]
    signed = dask_map(sm2.sign, named, named.name, deterministic=True)
    assert listed(signed) == rows(sm2.sign(KEYS, named.name, deterministic=True))
    signed = dask_map(sm2.sign, memory, array(MESSAGES), user_id=user, deterministic=True)
    memory[:], user[0] = 0, 0
    assert listed(signed) == rows(sm2.sign(KEYS, MESSAGES, user_id=b"id", deterministic=True))


def test_operands_by_keyword():
    users = [f"user {i}" for i in range(ROWS)]
    signed = dask_map(sm2.sign, KEYS[0], b"m", user_id=series(users), deterministic=True)
    assert listed(signed) == rows(sm2.sign(KEYS[0], b"m", user_id=users, deterministic=True))
    signed = secp256k1.sign_recoverable(KEYS, KEYS)
    for v in (array(signed[:, 64]), signed[:, 64], pd.Series(signed[:, 64], dtype="Int16")):
        found = dask_map(secp256k1.recover, array(KEYS), signed[:, :64], v=v)
        assert listed(found) == rows(secp256k1.public_keys(KEYS))


def test_an_empty_dst_alone_in_its_partition_is_a_bad_row():
    tags = [b"", b"a", b"b"]
    points, ok = dask_map(sm2.hash_to_curve, b"m", array(tags, (1, 2)), errors="mask")
    assert listed(ok) == [False, True, True]
    assert listed(points) == rows(sm2.hash_to_curve(b"m", tags, errors="mask")[0])
    for alone in (array(tags, 1), series(tags)):
        with pytest.raises(InvalidRowError) as caught:
            dask_map(sm2.hash_to_curve, b"m", alone).compute()
        assert caught.value.cause == "empty"
    assert listed(dask_map(sm2.hash_to_curve, array(tags, 1), tags, errors="mask")[1]) == listed(ok)
    with pytest.raises(ValueError, match="dst must not be empty"):
        dask_map(sm2.hash_to_curve, array(tags, 1), b"")


def test_an_index_and_a_map_beside_the_series_it_came_from():
    numbers = series(range(1, 7), int, index=range(11, 17))
    squares = dask_map(p256.field.sqr, numbers)
    assert ecbatch.to_ints(computed(dask_map(p256.field.sub, numbers.index, numbers))) == [10] * 6
    cubes = dask_map(p256.field.mul, squares, numbers)
    assert ecbatch.to_ints(computed(cubes)) == [1, 8, 27, 64, 125, 216]


def test_the_limb_form():
    limbs = ecbatch.to_limbs(KEYS, 32)
    result = dask_map(sm2.public_keys, da.from_array(limbs, (UNEVEN, 3)))
    assert (result.dtype, result.chunks) == (np.uint32, (UNEVEN, (16,)))
    assert np.array_equal(computed(result), ecbatch.to_limbs(PUBLIC, 32))


def test_no_rows():
    result = dask_map(sm2.sign, array(KEYS[:0], (0, 0)), array([], (0,)), encoding="der")
    assert (result.chunks, result.dtype, listed(result)) == (((0, 0),), object, [])
    assert computed(dask_map(sm2.ecdh, KEYS[0], array(PUBLIC[:0], (0,)))).shape == (0, 32)


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([b"\x01" * 32, None, 2**200, "0x07"], object),
        (["01" * 32, None, "0x02", "0x07"], "string[pyarrow]"),
        (["01" * 32, None, "0x02", "01" * 32], "category"),
        ([b"\x01" * 32, None, b"\x02" * 32, b"\x03" * 32], pd.ArrowDtype(pa.binary())),
        ([5, None, 2**60 + 1, 7], "Int64"),
        ([5, 0, 6, 7], np.uint8),
    ],
)
def test_series_with_a_bad_row(values, dtype):
    points, ok = dask_map(sm2.public_keys, series(values, dtype), errors="mask")
    assert listed(ok) == [True, False, True, True]
    assert listed(points) == rows(sm2.public_keys(values, errors="mask")[0])


@pytest.mark.filterwarnings("ignore:Dask currently has limited support")
def test_ints_that_dask_has_made_strings_of_are_refused():
    frame = pd.DataFrame({"n": [1000, 2000], "b": [b"ab", b"cd"], "s": "0x1000"}, dtype=object)
    with dask.config.set({"dataframe.convert-string": True}):
        converted = dd.from_pandas(frame, npartitions=2)
        mapped = dd.from_map(lambda row: frame[row : row + 1], range(2))
    square = ecbatch.PrimeField(65521).sqr
    for column in (
        converted.n,
        converted.persist().n,
        converted.rename(columns={"n": "k"}).k,
        converted.n.to_dask_array(),
        mapped.n,
    ):
        with pytest.raises(ValueError, match=r"^a: .*convert-string") as caught:
            dask_map(square, column, errors="mask")[0].compute()
        assert "1000" not in str(caught.value) and "2000" not in str(caught.value)
    assert listed(dask_map(square, converted.s)) == rows(square([0x1000] * 2))
    assert listed(dask_map(ecbatch.hash, "sm3", converted.b)) == rows(ecbatch.hash("sm3", frame.b))


@pytest.mark.parametrize(
    "dtype",
    [
        object,
        "string[python]",
        "string[pyarrow]",
        "category",
        pd.ArrowDtype(pa.string()),
        pd.ArrowDtype(pa.dictionary(pa.int32(), pa.string())),
    ],
    ids=str,
)
def test_decimal_text_is_refused_in_any_dtype_but_other_hex_is_read(dtype):
    texts, square = ["0010", None, "10a0", "0x1000"], ecbatch.PrimeField(65521).sqr
    found, _ = dask_map(square, series(texts, dtype, 1), errors="mask")
    assert listed(found) == rows(square([0x10, None, 0x10A0, 0x1000], errors="mask")[0])
    with pytest.raises(ValueError, match="decimal digits"):
        dask_map(square, series([*texts, "1000"], dtype, 1), errors="mask")[0].compute()


def test_decimal_text_is_refused_only_where_an_integer_could_be():
    digits = "1" * 64
    column = series([digits] * 2, "string", 1)
    for call, operands, name in [
        (sm2.public_keys, [column], "keys"),
        (ecbatch.ed25519.fpmul, [column], "scalars"),
        (secp256k1.recover, [KEYS[0], SIGNED[0], column], "v"),
    ]:
        with pytest.raises(ValueError, match=f"^{name}: .*decimal digits"):
            dask_map(call, *operands).compute()
    sign = ecbatch.ed25519.sign
    assert listed(dask_map(sign, column, column)) == rows(sign(digits, [digits] * 2))


def test_series_give_series_with_their_index_and_bytes_in_arrow():
    labels = pd.Index(np.arange(ROWS) // 2, name="label")
    keys, messages = (series(each, index=labels) for each in (rows(KEYS), MESSAGES))
    for encoding in ("raw", "der"):
        options = {"deterministic": True, "encoding": encoding}
        signed, ok = dask_map(sm2.sign, keys, messages, errors="mask", **options)
        assert (signed.dtype, ok.dtype) == (pd.ArrowDtype(pa.large_binary()), bool)
        assert signed.divisions == keys.divisions
        pd.testing.assert_index_equal(computed(signed).index, labels)
        assert listed(signed) == rows(sm2.sign(KEYS, MESSAGES, **options))
        assert listed(ok) == [True] * ROWS


def test_arrays_and_columns_in_memory_beside_a_series():
    messages = series(MESSAGES, partitions=4, index=range(5, 5 + ROWS))
    valid = dask_map(sm2.verify, array(PUBLIC, 10), messages, SUSPECT)
    table = messages.to_frame("message").assign(valid=valid).compute()
    assert table.valid.to_dict() == dict(enumerate(VALID.tolist(), 5))
    with pytest.raises(ValueError, match="number of rows of partition"):
        dask_map(sm2.verify, array(PUBLIC, (9, 11, 10, 10)), messages, SUSPECT).compute()


@pytest.fixture
def folder(tmp_path):
    columns = {"key": rows(PUBLIC), "message": MESSAGES, "signature": rows(SUSPECT)}
    table = pa.table(
        columns
        | {
            "n": range(ROWS),
            "group": np.arange(ROWS) * 5 % 7,
            **{f"other{i}": VALID for i in range(9)},
        }
    )
    for i, start in enumerate(range(0, ROWS, 8)):
        pq.write_table(table.slice(start, 8), tmp_path / f"{i}.parquet")
    with dask.config.set({"dataframe.convert-string": True}):
        yield tmp_path


@pytest.mark.parametrize("options", [{}, {"dtype_backend": "pyarrow"}, {"filesystem": "arrow"}])
def test_a_folder_of_parquet_files(folder, options):
    frame = dd.read_parquet(folder, **options)
    for part, kept in [
        (frame, np.arange(ROWS)),
        (frame[frame.n > 14], np.arange(15, ROWS)),  # which leaves no rows, and one row
        (frame.repartition(npartitions=2), np.arange(ROWS)),
    ]:
        result = dask_map(sm2.verify, part.key, part.message, part.signature)
        assert result.npartitions == part.npartitions
        table = part.assign(valid=result)[["n", "valid"]].compute()
        order = table.n.to_numpy(int)  # Arrow's file system does not sort the files.
        assert sorted(order) == kept.tolist()
        assert table.valid.tolist() == VALID[order].tolist()


def scrambled(partition):
    """Its rows come in another order each time that it is computed."""
    return partition.sample(frac=1, random_state=next(SEEDS))


@pytest.mark.parametrize(
    "reorder",
    [
        lambda frame: frame,
        lambda frame: frame.sort_values("group"),
        lambda frame: frame.merge(series(range(7), int).to_frame("group"), broadcast=False),
        lambda frame: frame.shuffle("group"),
        lambda frame: frame.set_index("group"),
        lambda frame: frame.map_partitions(scrambled),
    ],
    ids=["as read", "sort_values", "merge", "shuffle", "set_index", "scrambled"],
)
def test_results_stay_beside_their_rows(folder, reorder):
    """The index repeats: in each file, it is 0 to 7."""
    frame = reorder(dd.read_parquet(folder))
    valid = dask_map(sm2.verify, frame.key, frame.message, frame.signature)
    signed = dask_map(sm2.sign, array(KEYS)[:1], frame.message, deterministic=True)
    with dask.config.set(scheduler="threads", num_workers=4):
        table = frame.assign(valid=valid, signed=signed)[["n", "valid", "signed"]].compute()
        forged, genuine = frame[~valid].n.compute(), frame.loc[valid].n.compute()
    table = table.sort_values("n")
    assert table.valid.tolist() == VALID.tolist()
    assert table.signed.tolist() == rows(sm2.sign(KEYS[0], MESSAGES, deterministic=True))
    assert sorted(forged) == np.flatnonzero(~VALID).tolist()
    assert sorted(genuine) == np.flatnonzero(VALID).tolist()


def test_what_dask_would_join_on_a_repeating_index_is_refused(folder):
    frame = dd.read_parquet(folder)
    with pytest.raises(ValueError, match="different frames"):
        dask_map(sm2.verify, frame.key, frame.message, frame.persist().signature)
    with pytest.raises(ValueError, match="make the array a column"):
        dask_map(sm2.verify, frame.key, frame.message, array(SUSPECT, 8))
    lone = dd.read_parquet(folder / "0.parquet")
    for signatures in (lone.persist().signature, array(SUSPECT[:8], 8)):
        valid = dask_map(sm2.verify, lone.key, lone.message, signatures)
        assert lone.assign(valid=valid).compute().valid.tolist() == VALID[:8].tolist()


def test_results_outlast_a_shuffle_and_a_file(folder):
    frame = dd.read_parquet(folder, dtype_backend="pyarrow")
    signed = frame.assign(
        signed=dask_map(sm2.sign, KEYS[0], frame.message, deterministic=True),
        der=dask_map(sm2.sign, KEYS[0], frame.message, deterministic=True, encoding="der"),
    )
    signed.shuffle("group").to_parquet(folder / "signed")
    table = dd.read_parquet(folder / "signed").compute().sort_values("n")
    expected = sm2.sign(KEYS[0], MESSAGES, deterministic=True)
    assert table.signed.tolist() == rows(expected)
    assert table.der.tolist() == sm2.signatures_to_der(expected)


def test_a_file_is_read_once_and_only_the_columns_used(folder, monkeypatch):
    frame, reads = dd.read_parquet(folder), []
    result = dask_map(sm2.verify, frame.key, frame.message, frame.signature)
    engine = dd.io.parquet.arrow.ArrowDatasetEngine
    read = engine._read_table

    def spy(*arguments, **options):
        table = read(*arguments, **options)
        reads.append(sorted(table.column_names))
        return table

    monkeypatch.setattr(engine, "_read_table", spy)
    assert result.compute().tolist() == VALID.tolist()
    assert reads == [["key", "message", "signature"]] * 5
    assert np.array_equal(result.to_dask_array().compute(), VALID)


def test_two_maps_over_one_shuffle_agree(folder):
    frame = dd.read_parquet(folder).shuffle("n", shuffle_method="disk")
    signatures = dask_map(p256.sign, KEYS[0], frame.message)
    valid = dask_map(p256.verify, p256.public_keys(KEYS[0]), frame.message, signatures)
    assert valid.compute(scheduler="threads", num_workers=4).tolist() == [True] * ROWS


def test_misaligned_partitions_are_an_error():
    lone, long = unknown(array(KEYS, (1, 39))), unknown(array(PUBLIC, (39, 1)))
    for keys, public in [(lone, long), (array(KEYS, (1, 39)), long)]:
        with pytest.raises(ValueError, match="number of rows of partition"):
            dask_map(sm2.ecdh, keys, public).compute()
    with pytest.raises(ValueError, match="1 for keys, 5 by the chunks"):
        lying = da.from_delayed(dask.delayed(KEYS[:1]), (5, 32), np.uint8)
        dask_map(sm2.ecdh, lying, PUBLIC[:5]).compute()

    numbers, add = series(range(1, 7), int), p256.field.add
    with pytest.raises(ValueError, match="number of rows of partition 0"):
        dask_map(add, numbers, numbers[numbers != 2]).compute()
    with pytest.raises(ValueError, match="index of partition"):
        dask_map(add, numbers[numbers % 2 == 0], numbers[numbers % 2 == 1]).compute()
    with pytest.raises(ValueError, match="divisions"):
        dask_map(add, numbers, series(range(6), int, index=range(1, 7)))
    with pytest.raises(ValueError, match="3 for a, 1 for b"):
        dask_map(add, numbers, series(range(6), int, 1))
    evens, odds = (numbers[numbers % 2 == i].reset_index(drop=True) for i in (0, 1))
    assert ecbatch.to_ints(computed(dask_map(add, evens, odds))) == [3, 7, 11]


def test_an_error_names_rows_of_the_column_or_else_the_partition():
    keys = KEYS.copy()
    keys[[25, 30]] = 0
    with pytest.raises(InvalidRowError, match=r"^row 25: the private key.*2 of 16 rows") as caught:
        dask_map(sm2.public_keys, array(keys)).compute()
    assert (caught.value.rows, caught.value.partition) == ([25, 30], None)
    with pytest.raises(InvalidRowError, match=r"^row 2 of partition 4: the private") as caught:
        dask_map(sm2.public_keys, unknown(array(keys))).compute()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.rows, copy.partition) == ([2, 7], 4)
    with pytest.raises(InvalidRowError, match=r"^row 5 of partition 1: the private") as in_series:
        dask_map(sm2.public_keys, series(rows(keys), partitions=2)).compute()
    with pytest.raises(InvalidRowError) as direct:
        sm2.public_keys(keys)
    fault = operator.attrgetter("operand", "cause", "reason")
    assert fault(copy) == fault(in_series.value) == fault(direct.value)
    assert all(fault(copy))


def test_an_exchange_with_a_mask_and_never_one_secret_for_all():
    example = sm9_calls.example_of("exchange_finish-initiator")
    *first, secrets, points = example.operands
    spoiled = array([*points[:-1], None], 2)
    parts, ok = dask_map(
        sm9.exchange_finish, *first, secrets, spoiled, errors="mask", initiator=True
    )
    assert listed(ok) == [True] * 4 + [False]
    assert listed(parts)[:4] == example.expected[:4]
    columns = [series(each, partitions=2) for each in (secrets, [*points[:-1], None])]
    arrays = [array(each, (3, 2)) if isinstance(each, list) else each for each in first]
    parts, ok = dask_map(sm9.exchange_finish, *arrays, *columns, errors="mask", initiator=True)
    assert (listed(parts)[:4], listed(ok)) == (example.expected[:4], [True] * 4 + [False])

    first = [first[0], *(column[0] for column in first[1:])]
    for secret in (secrets[0], secrets[:1], array(secrets[:1], 1)):
        for peers in (array(points, 1), series(points, partitions=5)):
            with pytest.raises(ValueError, match="never broadcast"):
                dask_map(sm9.exchange_finish, *first, secret, peers, initiator=True)
        alone = dask_map(sm9.exchange_finish, *first, secret, array(points[:1], 1), initiator=True)
        assert listed(alone) == example.expected[:1]


def test_a_wrong_format_warns_but_not_a_stray_row():
    der = sm2.signatures_to_der(SIGNED).tolist()
    for signatures in (array(der), array(der, 2), series(der)):
        lazy = dask_map(sm2.verify, PUBLIC[0], b"m", signatures)
        with pytest.warns(FormatWarning, match="in a partition.*encoding='der'"):
            assert not lazy.compute().any()
    stray = array([None, *rows(SIGNED[1:])])
    assert listed(dask_map(sm2.verify, PUBLIC, MESSAGES, stray)) == [False] + [True] * 39


def test_names_are_new_and_show_no_secret():
    key, messages = KEYS[0].tobytes().hex(), array(MESSAGES)
    first, second = (dask_map(sm2.sign, key, messages) for _ in range(2))
    assert first.name != second.name
    assert (first != second).any(axis=1).all().compute()
    for secret in (key, [key] * ROWS):
        result = dask_map(sm2.sign, secret, messages)
        tasks = dict(result.dask.layers[result.name])
        assert key[:8] not in repr(tasks) + repr(dict(dask.optimize(result)[0].dask))
        task = tasks[result.name, 2, 0][0]
        before = tokenize(task)
        task.in_memory.clear(), task.work.arguments.clear()
        assert tokenize(task) == before


def test_series_too_are_named_anew_and_show_no_secret():
    key, messages = KEYS[0].tobytes().hex(), series(MESSAGES)
    first, second = (dask_map(sm2.sign, key, messages) for _ in range(2))
    assert (first != second).all().compute()
    assert key[:8] not in repr(first) + first.expr.tree_repr() + repr(dict(first.dask))


def test_a_task_carries_only_its_own_rows():
    hexes = ecbatch.to_hex(KEYS)
    for keys in (hexes, pa.array(hexes), pd.Series(hexes, dtype="string[pyarrow]")):
        result = dask_map(sm2.sign, keys, array(MESSAGES, 20))
        sent = pickle.dumps(result.dask.layers[result.name][result.name, 0, 0])
        assert hexes[19].encode() in sent
        assert hexes[20].encode() not in sent


def test_tasks_share_the_cores(monkeypatch):
    seen, start = [], ecbatch._engine.execution.Execution.__init__

    def spy(self, device, threads, *rest):
        seen.append(threads)
        start(self, device, threads, *rest)

    monkeypatch.setattr("ecbatch._dask.task.usable_cores", lambda: 12)
    monkeypatch.setattr(ecbatch._engine.execution.Execution, "__init__", spy)
    for chunks, options, workers, expected in [
        (40, {}, None, 12),
        (10, {}, None, 3),
        (2, {}, None, 1),
        (2, {}, 2, 6),
        (2, {"threads": 5}, None, 5),
    ]:
        result = dask_map(sm2.public_keys, array(KEYS, chunks), **options)
        seen.clear()
        with dask.config.set(num_workers=workers):
            result.compute()
        assert set(seen) == {expected}


def test_without_dask_the_error_names_the_extra():
    done = run_python(
        "import sys, ecbatch\n"
        "assert 'dask' not in sys.modules\n"
        "sys.modules['dask'] = None\n"
        "try:\n    import ecbatch.dask\n"
        "except ImportError as error:\n    print(error)"
    )
    assert "ecbatch[dask]" in done.stdout
