"""Conversions between bytes, limbs, integers, hex and base64, and the ByteRows sequence."""

import base64
import random
import string
from collections.abc import Sequence

import numpy as np
import pytest

import ecbatch
from support.oracles import peer_digest
from support.rows import assert_rows, byte_form, limb_form, rows

each_width = pytest.mark.parametrize("width", [1, 3, 4, 8, 9, 28, 32, 66])

VARIED = [b"first", b"", b"\x00", b"ends in zeros\x00\x00", bytes(range(256))]


def samples(width):
    generator = random.Random(width)
    edges = [
        bytes(width),
        b"\xff" * width,
        b"\x01".ljust(width, b"\0"),
        b"\x01".rjust(width, b"\0"),
    ]
    return edges + [generator.randbytes(width) for _ in range(70)]


def assert_only_middle_rows_are_bad(convert, good, bad, expected, filler):
    column = [good, *bad, good]
    with pytest.raises(ecbatch.InvalidRowError) as caught:
        convert(column)
    assert list(caught.value.rows) == list(range(1, len(bad) + 1))
    result, ok = convert(column, errors="mask")
    assert_rows(ok, [True, *[False] * len(bad), True], column)
    assert_rows(result, [expected, *[filler] * len(bad), expected], column)


@pytest.fixture
def byte_rows():
    return ecbatch.from_hex([row.hex() for row in VARIED])


def test_order_of_limbs():
    row = byte_form([bytes(range(1, 13))])
    assert ecbatch.to_limbs(row, 12).tolist() == [[0x090A0B0C, 0x05060708, 0x01020304]]
    assert ecbatch.to_limbs(row, 6).tolist() == [[0x03040506, 0x0102, 0x090A0B0C, 0x0708]]


@each_width
@pytest.mark.parametrize("integers", [1, 2])
def test_to_limbs(width, integers):
    column = samples(width * integers)
    values = byte_form(column)
    for operand in (values, np.asfortranarray(values), np.repeat(values, 2, axis=1)[:, ::2]):
        limbs = ecbatch.to_limbs(operand, width)
        assert (limbs.dtype, limbs.flags.f_contiguous) == (np.uint32, True)
        assert limbs.tolist() == limb_form(column, width).tolist()


@each_width
@pytest.mark.parametrize("integers", [1, 2])
def test_from_limbs(width, integers):
    column = samples(width * integers)
    limbs = limb_form(column, width)
    for operand in (limbs, np.ascontiguousarray(limbs), np.repeat(limbs, 2, axis=0)[::2]):
        result = ecbatch.from_limbs(operand, width)
        assert result.flags.c_contiguous
        assert_rows(result, column)


@pytest.mark.parametrize(
    ("convert", "operand", "width"),
    [
        (ecbatch.to_limbs, np.zeros((2, 33), np.uint8), 32),
        (ecbatch.to_limbs, np.zeros((2, 32), np.float32), 32),
        (ecbatch.to_limbs, np.zeros((2, 32), np.uint8), 0),
        (ecbatch.from_limbs, np.zeros((2, 9), np.uint32), 32),
        (ecbatch.from_limbs, np.zeros((2, 8), np.float32), 32),
        (ecbatch.from_limbs, np.zeros((2, 8), np.uint32), 0),
        (ecbatch.from_ints, [1], -1),
        (ecbatch.from_ints, [1.5], 32),
        (ecbatch.to_array, np.zeros((2, 31), np.uint8), 32),
    ],
)
def test_wrong_shapes_and_types(convert, operand, width):
    with pytest.raises((TypeError, ValueError)):
        convert(operand, width)


@each_width
def test_from_ints(width):
    column = samples(width)
    values = [int.from_bytes(row, "big") for row in column]
    for operand in (
        values,
        tuple(values),
        np.array(values, object),
        [hex(value) for value in values],
        [f"0x{value:0200X}" for value in values],
    ):
        assert_rows(ecbatch.from_ints(operand, width), column)
    assert_rows(ecbatch.from_ints(values[1], width), column[1:2])


def test_from_int64():
    values = [0, 1, 2**32, 2**63 - 1]
    result = ecbatch.from_ints(np.array(values, np.int64), 12)
    assert_rows(result, [value.to_bytes(12, "big") for value in values])
    _, ok = ecbatch.from_ints(np.array([-1, 65535, 65536], np.int64), 2, errors="mask")
    assert ok.tolist() == [False, True, False]


@each_width
def test_from_ints_of_bad_rows(width):
    bad = [-1, -(2**300), 256**width, hex(256**width), 2**999, None, "0x", "0xg", "-0x1", ""]

    def convert(column, **options):
        return ecbatch.from_ints(column, width, **options)

    assert_only_middle_rows_are_bad(convert, 7, bad, b"\x07".rjust(width, b"\0"), b"\xff" * width)


@each_width
@pytest.mark.parametrize("options", [{}, {"byteorder": "big"}, {"byteorder": "little"}], ids=str)
def test_to_ints(width, options):
    column = samples(width)
    expected = [int.from_bytes(row, options.get("byteorder", "big")) for row in column]
    for operand in (byte_form(column), np.asfortranarray(byte_form(column)), column):
        result = ecbatch.to_ints(operand, **options)
        assert result == expected
        assert {type(value) for value in result} == {int}


def test_unknown_byte_order():
    with pytest.raises(ValueError, match="byteorder"):
        ecbatch.to_ints(byte_form([b"ab"]), byteorder="middle")


@each_width
def test_to_array(width):
    column = samples(width)
    texts, values = [row.hex() for row in column], byte_form(column)
    for operand in (column, texts, np.array(texts), ecbatch.from_hex(texts), values):
        result = ecbatch.to_array(operand, width)
        assert_rows(result, column)
        assert result.flags.c_contiguous
        assert result.flags.writeable
        assert not np.shares_memory(result, values)


def test_to_array_of_bad_rows():
    def convert(column, **options):
        return ecbatch.to_array(column, 4, **options)

    bad = [b"abc", b"abcde", b"", None, "010203", "0102030g"]
    assert_only_middle_rows_are_bad(convert, b"abcd", bad, b"abcd", b"\xff" * 4)


@each_width
def test_to_hex(width):
    column = samples(width)
    for operand in (byte_form(column), np.asfortranarray(byte_form(column))):
        assert ecbatch.to_hex(operand) == [row.hex() for row in column]


def test_rows_of_varying_length_to_hex_and_ints(byte_rows):
    for operand in (VARIED, byte_rows):
        assert ecbatch.to_hex(operand) == [row.hex() for row in VARIED]
        assert ecbatch.to_ints(operand) == [int.from_bytes(row, "big") for row in VARIED]


def test_from_hex():
    texts = [row.hex() for row in VARIED]
    for operand in (texts, np.array(texts), ["0x" + text.upper() for text in texts]):
        result = ecbatch.from_hex(operand)
        assert isinstance(result, ecbatch.ByteRows)
        assert result.tolist() == VARIED
    assert ecbatch.from_hex("00fF").tolist() == [b"\x00\xff"]


def test_every_character_at_every_place_in_hex():
    # Digits are read 16 at a time, and those left over in another way.
    texts = ["1" * at + chr(code) + "a" * (21 - at) for at in range(22) for code in range(128)]
    # Each of these is two bytes in UTF-8.
    texts += ["1" * at + chr(code) + "a" * (20 - at) for at in (0, 9) for code in range(128, 2048)]
    result, ok = ecbatch.from_hex(texts, errors="mask")
    valid = [set(text) <= set(string.hexdigits) for text in texts]
    assert ok.tolist() == valid
    assert result.tolist() == [
        bytes.fromhex(text) if good else b"" for text, good in zip(texts, valid, strict=True)
    ]


@pytest.mark.parametrize("width", [1, 7, 8, 9, 16, 21])
def test_hex_numbers_of_every_length(width):
    texts = [f"0x{'0' * zeros}1{'e' * count}" for count in range(60) for zeros in (0, 1, 40)]
    result, ok = ecbatch.from_ints(texts, width, errors="mask")
    values = [int(text, 16) for text in texts]
    assert ok.tolist() == [value < 256**width for value in values]
    assert ecbatch.to_ints(result[ok]) == [value for value in values if value < 256**width]


def test_from_hex_of_bad_rows():
    # The neighbours of the digits and letters in ASCII, and a character whose low byte is "1".
    bad = ["abc", "0/", "0:", "0@", "0G", "0`", "0g", "0\u0131", "0\u0661", "0x0x00", None]
    assert_only_middle_rows_are_bad(ecbatch.from_hex, "0aF9", bad, b"\x0a\xf9", b"")


def text_forms(texts):
    """Texts of one length, in every form that needs no other library."""
    encoded = [text.encode() for text in texts]
    spread = [np.repeat(np.frombuffer(text, np.uint8), 2)[::2] for text in encoded]
    arrays = byte_form(encoded), np.asfortranarray(byte_form(encoded)), np.array(texts, object)
    byte_rows = ecbatch.from_hex([text.hex() for text in encoded])
    return texts, np.array(texts), encoded, spread, *arrays, byte_rows


@pytest.mark.parametrize(
    ("convert", "texts"),
    [
        (ecbatch.from_hex, ["0x01", "00fe", "00g0"]),
        (ecbatch.from_base64, ["AQ==", "AP4=", "AP?="]),
    ],
)
def test_text_in_every_form(convert, texts):
    for operand in text_forms(texts):
        result, ok = convert(operand, errors="mask")
        assert (result.tolist(), ok.tolist()) == ([b"\1", b"\0\xfe", b""], [True, True, False])
        assert convert(operand[1:2]) == [b"\0\xfe"]
    for single in texts[0], texts[0].encode(), bytearray(texts[0].encode()):
        assert convert(single) == [b"\1"]
    assert convert([]) == []
    for wrong in 5, [5], np.ones(2, np.int64), np.ones((2, 8), np.uint32):
        with pytest.raises(TypeError):
            convert(wrong)


def test_text_on_a_gpu(gpu):
    result, ok = ecbatch.from_hex(ecbatch.to_device(byte_form([b"ab", b"zz"]), gpu), errors="mask")
    assert (result.tolist(), ok.tolist()) == ([b"\xab", b""], [True, False])


def test_base64_of_rfc_4648():
    texts = ["", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"]
    assert ecbatch.from_base64(texts) == [b"foobar"[:length] for length in range(7)]


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_base64_of_every_length(encode):
    values = [row for length in range(1, 80) for row in samples(length)]
    texts = [encode(value).decode() for value in values]
    assert ecbatch.from_base64(texts) == values
    assert ecbatch.from_base64([text.rstrip("=") for text in texts]) == values


def test_every_character_at_every_place_in_base64():
    # Digits are read 16 at a time, and those left over in another way.
    texts = [
        b"z" * at + bytes([code]) + b"Q" * (23 - at) for at in range(23) for code in range(256)
    ]
    digits = set((string.ascii_letters + string.digits + "+/-_").encode())
    valid = [set(text) <= digits for text in texts]
    result, ok = ecbatch.from_base64(texts, errors="mask")
    assert ok.tolist() == valid
    assert result.tolist() == [
        base64.urlsafe_b64decode(text) if good else b""
        for text, good in zip(texts, valid, strict=True)
    ]


@pytest.mark.parametrize("start", ["", "A" * 12, "A" * 16])
def test_from_base64_of_bad_rows(start):
    lengths = ["A", "AAAAA", "A==="]
    padding = ["=", "==", "====", "AA=", "AA===", "AAA==", "AAAA====", "AA=A", "AA==AA=="]
    spare_bits = ["AB", "AI==", "AAB", "AAC="]
    others = ["+A-A", "/" + "A" * 18 + "_", "AAAA\n", " AAA", "AA\u0141", "AAA\udc80"]
    bad = [start + text for text in lengths + padding + spare_bits + others]
    assert_only_middle_rows_are_bad(ecbatch.from_base64, "-_8", [*bad, None], b"\xfb\xff", b"")
    with pytest.raises(ecbatch.InvalidRowError, match="row 0: the row is not base64"):
        ecbatch.from_base64(bad[-1])


def test_zero_rows():
    empty = np.empty((0, 64), np.uint8)
    assert ecbatch.to_limbs(empty, 32).shape == (0, 16)
    assert ecbatch.from_limbs(np.empty((0, 16), np.uint32), 32).shape == (0, 64)
    assert ecbatch.from_ints([], 32).shape == (0, 32)
    assert ecbatch.to_array([], 32).shape == (0, 32)
    assert ecbatch.to_ints(empty) == []
    assert ecbatch.to_hex(empty) == []
    assert ecbatch.from_hex([]).tolist() == []
    assert ecbatch.p256.signatures_to_der(empty).tolist() == []
    assert ecbatch.p256.signatures_from_der([]).shape == (0, 64)


def test_byte_rows_is_a_sequence_of_bytes(byte_rows):
    assert isinstance(byte_rows, Sequence)
    assert len(byte_rows) == 5
    assert list(byte_rows) == VARIED
    assert [byte_rows[i] for i in range(-5, 5)] == VARIED * 2
    assert list(reversed(byte_rows)) == VARIED[::-1]
    assert {type(row) for row in (byte_rows[0], *byte_rows, *byte_rows.tolist())} == {bytes}
    assert b"\x00" in byte_rows
    assert b"firs" not in byte_rows
    for index in (5, -6):
        with pytest.raises(IndexError):
            byte_rows[index]


@pytest.mark.parametrize(
    "part", [slice(1, 4), slice(3, None), slice(None, None, -2), slice(4, 2), slice(0, 99)], ids=str
)
def test_slices_of_byte_rows(byte_rows, device, part):
    assert list(byte_rows[part]) == VARIED[part]
    digests = rows(ecbatch.hash("sha256", byte_rows[part], device=device))
    assert digests == [peer_digest("sha256", row) for row in VARIED[part]]


def test_byte_rows_is_read_only(byte_rows):
    with pytest.raises(TypeError):
        byte_rows[0] = b"other"
    byte_rows.tolist().clear()
    assert byte_rows.tolist() == VARIED


@pytest.mark.parametrize("column", [[None], [None, None], [b""]])
def test_to_limbs_of_nothing_but_bad_rows(column):
    with pytest.raises(ecbatch.InvalidRowError) as caught:
        ecbatch.to_limbs(column, 32)
    assert caught.value.rows == list(range(len(column)))
