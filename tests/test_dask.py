"""`ecbatch.dask.map` in one process. A cluster is in test_dask_cluster.py."""

import concurrent.futures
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
import sm9_calls
from all_calls import each_curve_and_call, example_of
from ecbatch import FormatWarning, InvalidRowError, _dask_task, _native, p256, secp256k1, sm2, sm9
from ecbatch.dask import map as dask_map
from support import rows, run_python

ROWS = 40
KEYS = sm2.generate_keys(ROWS, device="cpu")
PUBLIC = sm2.public_keys(KEYS, device="cpu")
MESSAGES = [b"\xff\x00" * i for i in range(ROWS)]
SIGNED = sm2.sign(KEYS, MESSAGES, deterministic=True, device="cpu")
VALID = np.arange(ROWS) % 3 != 1
SUSPECT = np.where(VALID[:, None], SIGNED, np.roll(SIGNED, 1, axis=0))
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
    """Every block is what the array says that it is."""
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
    return values.tolist() if values.dtype == object else rows(values)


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
        keys = sm9_calls.example_of("decrypt").operands[0]
        assert sm9.decrypt(keys, sm9_calls.IDENTITIES, found, **options) == messages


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
        ({"keys": KEYS, "messages": series(["m"] * ROWS)}, ValueError, "lengths=True"),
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


def test_objects_that_dask_has_made_strings_of():
    frame = pd.DataFrame({"n": [10**63, 2], "b": [b"ab", b"cd"], "s": ["0x1", None]}, dtype=object)
    with dask.config.set({"dataframe.convert-string": True}):
        converted, alone = dd.from_pandas(frame, npartitions=2), series(frame.n)
    for column in (converted.n, converted.b, converted[converted.s.notnull()].n, alone):
        with pytest.raises(TypeError, match="convert-string"):
            dask_map(sm2.fpmul, column)
    assert listed(dask_map(sm2.fpmul, converted.s, errors="mask")[1]) == [True, False]
    assert listed(dask_map(ecbatch.hash, "sm3", converted.b)) == rows(ecbatch.hash("sm3", frame.b))


@pytest.fixture
def folder(tmp_path):
    columns = {"key": rows(PUBLIC), "message": MESSAGES, "signature": rows(SUSPECT)}
    table = pa.table(columns | {"n": range(ROWS), **{f"other{i}": VALID for i in range(9)}})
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
        assert result.numblocks == (part.npartitions,)
        order = part.n.compute().to_numpy(int)  # Arrow's file system does not sort the files.
        assert sorted(order) == kept.tolist()
        assert listed(result) == VALID[order].tolist()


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


def test_two_maps_over_one_shuffle_agree(folder):
    frame = dd.read_parquet(folder).shuffle("n", shuffle_method="disk")
    signatures = dask_map(p256.sign, KEYS[0], frame.message)
    valid = dask_map(p256.verify, p256.public_keys(KEYS[0]), frame.message, signatures)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert valid.compute(scheduler="threads", pool=pool).tolist() == [True] * ROWS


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


def test_an_exchange_with_a_mask_and_never_one_secret_for_all():
    example = sm9_calls.example_of("exchange_finish-initiator")
    *first, secrets, points = example.operands
    spoiled = array([*points[:-1], None], 2)
    parts, ok = dask_map(
        sm9.exchange_finish, *first, secrets, spoiled, errors="mask", initiator=True
    )
    assert listed(ok) == [True] * 4 + [False]
    assert listed(parts) == [*example.expected[:4], b"\xff" * 80]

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


def test_a_task_carries_only_its_own_rows():
    hexes = ecbatch.to_hex(KEYS)
    for keys in (hexes, pa.array(hexes), pd.Series(hexes, dtype="string[pyarrow]")):
        result = dask_map(sm2.sign, keys, array(MESSAGES, 20))
        sent = pickle.dumps(result.dask.layers[result.name][result.name, 0, 0])
        assert hexes[19].encode() in sent
        assert hexes[20].encode() not in sent


def test_tasks_share_the_cores(monkeypatch):
    seen, start = [], ecbatch._execution.Execution.__init__

    def spy(self, device, threads, *rest):
        seen.append(threads)
        start(self, device, threads, *rest)

    monkeypatch.setattr(_dask_task, "usable_cores", lambda: 12)
    monkeypatch.setattr(ecbatch._execution.Execution, "__init__", spy)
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


def test_a_result_selects_the_rows_of_a_persisted_frame_whose_index_repeats(tmp_path):
    points = ecbatch.to_hex(sm2.fpmul(list(range(1, 6))))
    for day in range(4):
        table = pd.DataFrame({"point": points, "n": range(5 * day, 5 * day + 5)})
        table.loc[day, "point"] = "01" * 64
        table.to_parquet(tmp_path / f"{day}.parquet")
    frame = dd.read_parquet(tmp_path, dtype_backend="pyarrow").persist()
    valid = ecbatch.dask.map(sm2.is_valid_point, frame.point)
    assert frame.loc[~valid].n.compute().tolist() == [0, 6, 12, 18]
