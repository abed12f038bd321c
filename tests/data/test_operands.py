"""The forms that an operand may take, broadcasting, the form of results, and refused calls."""

import array
import ctypes
import functools

import numpy as np
import pytest

import ecbatch
from ecbatch import p256, sm2
from support.examples import CALLS, examples
from support.oracles import oracle, peer_digest
from support.rows import assert_rows, byte_form, compress, limb_form, pack, rows, unpack

each_call = pytest.mark.parametrize("call", CALLS)

VARYING = {"messages", "der"}
INTEGERS = {"scalars", "keys", "nonces"}
POINTS = {"points", "public_keys"}
LIMB_RESULTS = {"fpmul", "upmul", "add", "double", "negate", "public_keys", "sign", "sign_digest"}


def read_only(values):
    values.flags.writeable = False
    return values


def misaligned(values):
    shifted = np.frombuffer(bytearray(values.nbytes + 1), values.dtype, offset=1)
    shifted = shifted.reshape(values.shape)
    shifted[...] = values
    return shifted


def inside_records(values):
    """A field of packed records: an odd row stride, and other data between the rows."""
    layout = np.dtype([("tag", "u1", 3), ("value", values.dtype, values.shape[1:])])
    records = np.full(len(values) * layout.itemsize, 0xA5, np.uint8).view(layout)
    records["value"] = values
    return records["value"]


LAYOUTS = {
    "row-major": np.ascontiguousarray,
    "column-major": np.asfortranarray,
    "read-only": read_only,
    "misaligned": misaligned,
    "misaligned columns": lambda values: misaligned(values.T).T,
    "inside records": inside_records,
    "every other row": lambda values: np.repeat(values, 2, axis=0)[::2],
    "every other column": lambda values: np.repeat(values, 2, axis=1)[:, ::2],
    "top of taller columns": lambda values: np.asfortranarray(np.vstack([values, ~values]))[:3],
    "rows reversed": lambda values: values[::-1].copy()[::-1],
    "columns reversed": lambda values: values[:, ::-1].copy()[:, ::-1],
}


def objects(items):
    result = np.empty(len(items), object)
    result[:] = items
    return result


def string_array(items, **options):
    if not hasattr(getattr(np, "dtypes", None), "StringDType"):
        pytest.skip("StringDType needs NumPy 2")
    return np.array(items, np.dtypes.StringDType(**options))


def hexes(column):
    return [row.hex() for row in column]


class OnlyDLPack:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


def ctypes_rows(column):
    return (ctypes.c_uint8 * len(column[0]) * len(column)).from_buffer_copy(b"".join(column))


CONTAINERS = {
    "tuple": tuple,
    "bytearrays": lambda column: [bytearray(row) for row in column],
    "arrays in a list": lambda column: list(byte_form(column)),
    "object array": objects,
    "strided object array": lambda column: objects(column[::-1])[::-1],
    "hex": hexes,
    "0x and upper case": lambda column: ["0x" + row.hex().upper() for row in column],
    "mixed": lambda column: [column[0], column[1].hex(), bytearray(column[2])],
    "hex objects": lambda column: objects(hexes(column)),
    "U array": lambda column: np.array(hexes(column)),
    "wide strided U array": lambda column: np.array(hexes(column[::-1]), "U200")[::-1],
    "StringDType": lambda column: string_array(hexes(column)),
    "ByteRows": lambda column: ecbatch.from_hex(hexes(column)),
    "memoryview": lambda column: memoryview(byte_form(column)),
    "ctypes": ctypes_rows,
    "DLPack": lambda column: OnlyDLPack(byte_form(column)),
}

SINGLES = {
    "bytes": bytes,
    "bytearray": bytearray,
    "1-D array": lambda row: np.frombuffer(row, np.uint8),
    "strided 1-D array": lambda row: np.repeat(np.frombuffer(row, np.uint8), 2)[::2],
    "memoryview": memoryview,
    "array.array": lambda row: array.array("B", row),
    "list of one": lambda row: [row],
    "array of one row": lambda row: byte_form([row]),
}


def converted(example, convert, kinds=None):
    """Three rows, with the columns of these kinds (by default, of fixed width) converted."""
    columns, expected = example.take(range(3))
    chosen = set(example.kinds) - VARYING if kinds is None else kinds
    pairs = zip(example.kinds, columns, strict=True)
    return [convert(column) if kind in chosen else column for kind, column in pairs], expected


def assert_refused(call, *operands, **options):
    """The call as a whole is refused: it is not taken for bad rows."""
    with pytest.raises((TypeError, ValueError)) as caught:
        call(*operands, **options)
    assert not isinstance(caught.value, ecbatch.InvalidRowError)


@each_call
def test_byte_form_in_every_layout(device, call):
    example = examples("sm2")[call]
    for label, layout in LAYOUTS.items():
        columns, expected = converted(example, lambda c, layout=layout: layout(byte_form(c)))
        assert rows(example.run(sm2, columns, device=device)) == expected, label


@each_call
def test_limb_form_in_every_layout(device, call):
    example = examples("p256")[call]
    for label, layout in LAYOUTS.items():
        columns, expected = converted(example, lambda c, layout=layout: layout(limb_form(c)))
        result = example.run(p256, columns, device=device)
        if example.method in LIMB_RESULTS and call != "sign-der":
            assert (result.dtype, result.flags.f_contiguous) == (np.uint32, True), label
            assert result.tolist() == limb_form(expected).tolist(), label
        else:
            assert rows(result) == expected, label


@pytest.mark.parametrize("call", ["upmul", "add", "sign_digest"])
def test_first_operand_decides_the_form_of_the_result(curve, device, call):
    example = examples(curve.name)[call]
    (first, *rest), expected = example.take(range(2))
    result = example.run(curve, [limb_form(first), *map(byte_form, rest)], device=device)
    assert result.dtype == np.uint32
    assert result.tolist() == limb_form(expected).tolist()
    result = example.run(curve, [byte_form(first), *map(limb_form, rest)], device=device)
    assert_rows(result, expected)


@pytest.mark.parametrize("container", CONTAINERS)
def test_containers(device, container):
    for call in ("upmul", "sign_digest", "verify_digest"):
        example = examples("sm2")[call]
        columns, expected = converted(example, CONTAINERS[container])
        assert rows(example.run(sm2, columns, device=device)) == expected, call


@pytest.mark.parametrize("call", ["fpmul", "upmul", "public_keys", "ecdh", "sign"])
def test_python_ints(device, call):
    example = examples("sm2")[call]
    for container in (list, objects, lambda values: [hex(value) for value in values]):
        columns, expected = converted(
            example, lambda c, container=container: container([unpack(v)[0] for v in c]), INTEGERS
        )
        assert_rows(example.run(sm2, columns, device=device), expected)


@pytest.mark.parametrize("call", ["fpmul", "public_keys"])
def test_small_scalars(curve, device, call):
    values = [1, 0xABC, 2**32, 2**63 - 1]
    expected = [oracle(curve.name).point(k) for k in values]
    column = np.array(values, np.int64)
    for operand in (
        column,
        column[::-1].copy()[::-1],
        misaligned(column),
        array.array("q", values),
        np.array([hex(k) for k in values]),
        [1, "0xAbC", pack(2**32), pack(2**63 - 1).hex()],
    ):
        assert_rows(getattr(curve, call)(operand, device=device), expected)
    for operand in (0xABC, "0xabc"):
        assert_rows(getattr(curve, call)(operand, device=device), expected[1:2])


def test_negative_int64_is_a_bad_row(device):
    column = np.array([-1, 5, -(2**63)], np.int64)
    result, ok = p256.fpmul(column, errors="mask", device=device)
    assert ok.tolist() == [False, True, False]
    assert rows(result)[1] == oracle("p256").point(5)


def test_null_in_a_string_array_is_a_bad_row(device):
    result, ok = p256.fpmul(
        string_array(["0x5", None], na_object=None), errors="mask", device=device
    )
    assert ok.tolist() == [True, False]
    assert rows(result)[0] == oracle("p256").point(5)


@pytest.mark.parametrize("call", ["upmul", "add", "double", "negate", "ecdh", "verify"])
def test_encodings_of_points(curve, device, call):
    example = examples(curve.name)[call]
    for convert in (
        lambda column: byte_form([compress(row) for row in column]),
        lambda column: byte_form([b"\x04" + row for row in column]),
        lambda column: [compress(column[0]), column[1], b"\x04" + column[2]],
        lambda column: np.array(hexes([b"\x04" + column[0], compress(column[1]), column[2]])),
    ):
        columns, expected = converted(example, convert, POINTS)
        assert_rows(example.run(curve, columns, device=device), expected)


@pytest.mark.parametrize(
    "container", [list, tuple, objects, np.array, string_array], ids=lambda f: f.__name__
)
def test_text_messages_are_utf8_and_never_hex(device, container):
    texts = ["abcd", "0x12", "", " padded ", "é", "签名", "🔑", "a\x00b"]
    expected = [peer_digest("sha256", text.encode()) for text in texts]
    assert_rows(ecbatch.hash("sha256", container(texts), device=device), expected)
    assert_rows(ecbatch.hash("sha256", texts[0], device=device), expected[:1])


def test_text_messages_are_signed_as_utf8(curve, device):
    group, texts = oracle(curve.name), ["abcd", "签名"]
    expected = [group.sign(2, group.digest(2, text.encode()), 7) for text in texts]
    assert_rows(curve.sign(2, texts, unsafe_nonces=[7, 7], device=device), expected)
    assert_rows(curve.verify(group.point(2), texts, expected, device=device), [True, True])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_messages_and_user_ids_in_byte_form(device, layout):
    group = oracle("sm2")
    messages = [bytes(range(i, i + 70)) for i in range(3)]
    user_ids = [b"alice", b"bob\x00\x00", b"carol"]
    expected = [
        group.sign(2, group.digest(2, message, user_id=user_id), 7)
        for message, user_id in zip(messages, user_ids, strict=True)
    ]
    operand, ids = (LAYOUTS[layout](byte_form(column)) for column in (messages, user_ids))
    assert_rows(sm2.sign(2, operand, user_id=ids, unsafe_nonces=[7] * 3, device=device), expected)
    digests = [peer_digest("sha512", message) for message in messages]
    assert_rows(ecbatch.hash("sha512", operand, device=device), digests)


@each_call
def test_single_values_give_one_row(device, call):
    example = examples("sm2")[call]
    columns, expected = example.take([0])
    for label, single in SINGLES.items():
        result = example.run(sm2, [single(row) for (row,) in columns], device=device)
        assert rows(result) == expected, label


def one_of_each(curve):
    """For each call of several operands, its good rows as a function of one small number each."""
    group = oracle(curve.name)

    def digest(m):
        return group.digest(2, b"%d" % m)

    def signature(d):
        return group.sign(d, digest(2), 7)

    def message(m):
        return b"%d" % m

    return {
        "upmul": ((pack, group.point), lambda k, q: group.point(k * q)),
        "add": ((group.point, group.point), lambda a, b: group.point(a + b)),
        "ecdh": ((pack, group.point), lambda d, q: group.point(d * q)[:32]),
        "sign": ((pack, message), lambda d, m: group.sign(d, group.digest(d, message(m)), 7)),
        "sign_digest": ((pack, digest), lambda d, m: group.sign(d, digest(m), 7)),
        "verify": ((group.point, message, signature), lambda *row: row == (2, 2, 2)),
        "verify_digest": ((group.point, digest, signature), lambda *row: row == (2, 2, 2)),
    }


@pytest.mark.parametrize(
    "call", ["upmul", "add", "ecdh", "sign", "sign_digest", "verify", "verify_digest"]
)
def test_single_value_is_used_for_every_row(curve, device, call):
    makers, answer = one_of_each(curve)[call]
    options = {"unsafe_nonces": [7] * 3} if call.startswith("sign") else {}
    numbers = [3, 2, 3]
    for varying in range(len(makers)):
        expected = [
            answer(*[number if i == varying else 2 for i in range(len(makers))])
            for number in numbers
        ]
        for label, single in {
            "value": bytes,
            "list of one": SINGLES["list of one"],
            "array of one row": SINGLES["array of one row"],
            "zero stride": lambda row: np.broadcast_to(byte_form([row]), (3, len(row))),
        }.items():
            operands = [single(make(2)) for make in makers]
            operands[varying] = [makers[varying](number) for number in numbers]
            result = getattr(curve, call)(*operands, device=device, **options)
            assert rows(result) == expected, (varying, label)


def test_zero_rows_in_limb_form_and_with_a_mask(device):
    result, ok = p256.fpmul(np.empty((0, 8), np.uint32), errors="mask", device=device)
    assert (result.shape, result.dtype) == ((0, 16), np.uint32)
    assert (ok.shape, ok.dtype) == ((0,), bool)


@each_call
def test_inputs_are_kept_and_results_are_new(device, call):
    example = examples("sm2")[call]
    columns, expected = converted(example, byte_form)
    first = example.run(sm2, columns, device=device)
    second = example.run(sm2, [column[::-1] for column in columns], device=device)
    assert_rows(first, expected)
    assert_rows(second, expected[::-1])
    for column, original in zip(columns, example.take(range(3))[0], strict=True):
        assert [bytes(row) for row in column] == original
    if call == "sign-der":
        assert isinstance(first, ecbatch.ByteRows)
    else:
        assert type(first) is np.ndarray
        assert first.flags.c_contiguous
        assert first.flags.writeable
        others = [second, *(column for column in columns if isinstance(column, np.ndarray))]
        assert not any(np.shares_memory(first, other) for other in others)


def test_user_ids_of_unequal_length():
    assert_refused(sm2.sign, 2, [b"m"] * 3, user_id=[b"a", b"b"])


@pytest.mark.parametrize("call", ["sign", "sign_digest"])
def test_nonces_are_never_broadcast(curve, call):
    sign = functools.partial(getattr(curve, call), 2, [bytes(32), pack(1)])
    for nonces in (7, pack(7), [7], byte_form([pack(7)]), [], [7, 8, 9]):
        with pytest.raises(ValueError) as caught:
            sign(unsafe_nonces=nonces)
        assert not isinstance(caught.value, ecbatch.InvalidRowError)
    assert_refused(sign, unsafe_nonces=[7, 8], deterministic=True)


@each_call
def test_arrays_of_the_wrong_width_dtype_or_rank(call):
    example = examples("sm2")[call]
    for position, kind in enumerate(example.kinds):
        columns, _ = example.take(range(3))
        width = len(columns[position][0])
        wrong = [np.ones((3, width), dtype) for dtype in (np.int8, np.uint16, np.float64, bool)]
        wrong += [np.ones((3, 1, width), np.uint8), np.ones(3, np.float64)]
        if kind not in INTEGERS:
            wrong.append(np.ones(3, np.int64))
        if kind in VARYING:
            wrong.append(np.ones((3, 8), np.uint32))
        for columns[position] in wrong:
            assert_refused(example.run, sm2, columns)
        if kind not in VARYING:
            narrow = [np.ones((3, size), np.uint8) for size in (0, width - 1, width + 2)]
            limbs = [np.ones((3, width // 4 + extra), np.uint32) for extra in (-1, 1)]
            for columns[position] in narrow + limbs:
                with pytest.raises(ValueError) as caught:
                    example.run(sm2, columns)
                assert not isinstance(caught.value, ecbatch.InvalidRowError)


@each_call
def test_items_of_a_type_that_the_operand_never_takes(call):
    example = examples("sm2")[call]
    for position, kind in enumerate(example.kinds):
        for item in (1.5, object(), *([] if kind in INTEGERS else [5])):
            columns, _ = example.take(range(3))
            columns[position][1] = item
            with pytest.raises(TypeError):
                example.run(sm2, columns)
            columns[position] = item
            with pytest.raises(TypeError):
                example.run(sm2, columns)


@pytest.mark.parametrize("call", [p256.fpmul, functools.partial(ecbatch.hash, "sha256")])
def test_s_dtype_is_refused_with_the_way_to_convert_it(call):
    with pytest.raises((TypeError, ValueError), match=r"view|frombuffer|uint8"):
        call(np.array([pack(256), pack(257)], "S32"))


def test_unknown_values_of_options(curve):
    point, signature = oracle(curve.name).point(2), pack(1, 1)
    assert_refused(curve.fpmul, 2, method="fastest")
    assert_refused(curve.upmul, 2, point, method="fastest")
    for options in ({"encoding": "pem"}, {"hash": "md5"}):
        assert_refused(curve.sign, 2, b"m", **options)
        assert_refused(curve.sign_digest, 2, bytes(32), **options)
        assert_refused(curve.verify, point, b"m", signature, **options)
        assert_refused(curve.verify_digest, point, bytes(32), signature, **options)


def test_options_of_the_other_scheme(curve):
    foreign = [{"hash": "sm3"}, {"low_s": True}] if curve is sm2 else [{"user_id": b"alice"}]
    for options in foreign:
        assert_refused(curve.sign, 2, b"m", **options)
        assert_refused(curve.verify, oracle(curve.name).point(2), b"m", pack(1, 1), **options)
    assert_refused(curve.sign_digest, 2, bytes(32), user_id=b"alice")


def test_options_are_keyword_only():
    point = oracle("p256").point(2)
    for call, arguments in (
        (p256.upmul, (2, point, True)),
        (p256.encode_points, (point, True)),
        (p256.sign, (2, b"m", "sha256")),
        (ecbatch.hash, ("sha256", b"m", "cpu")),
    ):
        with pytest.raises(TypeError):
            call(*arguments)


def test_nan_is_a_null():
    _, ok = ecbatch.hash("sm3", np.array(["a", np.nan], object), errors="mask")
    assert ok.tolist() == [True, False]


@pytest.mark.parametrize("value", [np.datetime64("2020"), np.timedelta64(1, "s"), np.float32(1)])
def test_a_numpy_scalar_is_not_read_as_its_storage(value):
    for operand in (value, [value]):
        with pytest.raises(TypeError, match="message"):
            ecbatch.hash("sm3", operand)


def test_a_buffer_of_characters_is_bytes():
    found = ecbatch.hash("sm3", memoryview(b"a\0b\0").cast("c"))
    assert np.array_equal(found, ecbatch.hash("sm3", b"a\0b\0", device="reference"))


@pytest.mark.parametrize(
    "lengths", [[5] * 200, [0] * 3, [5] * 199 + [6], [2] + [900] * 200, [900, 0, 0]]
)
def test_lists_whose_first_rows_mislead(lengths):
    values = [bytes([i]) * length for i, length in enumerate(lengths)]
    assert ecbatch.from_hex([value.hex() for value in values]) == values
    assert ecbatch.to_hex(values) == [value.hex() for value in values]


def test_a_list_that_shrinks_while_it_is_read():
    class Clears:
        def __index__(self):
            values.clear()
            return 1

    values = [Clears(), *range(100)]
    with pytest.raises(RuntimeError, match="changed size"):
        ecbatch.from_ints(values, 32)
