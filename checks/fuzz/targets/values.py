"""Lists of Python values, as the public calls read them, against the rules of docs/operands.md."""

import hashlib
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import ecbatch
from ecbatch._data.columns import Kind
from ecbatch._data.conversions import _deliver
from ecbatch._data.operands import read
from ecbatch._native import Reading

from ..choices import Choices

Row = bytes | None  # None for a bad row


def _value(choices: Choices, width: int) -> object:
    raw = choices.raw(max(0, width + choices.one_of([0, 0, 0, 0, 1, -1, -width, 9])))
    form = choices.below(8)
    if form < 3:
        digits = "".join(choices.one_of([digit, digit.upper()]) for digit in raw.hex())
        prefix = choices.one_of(["", "", "0x", "0x", "0X", "0x" + "0" * 17])
        return choices.edited(prefix + digits)
    if form < 5:
        number = choices.one_of([int.from_bytes(raw, "big"), 0, 256**width, 256**width // 2])
        number = choices.one_of([number, number, number - 1, -number])
        return np.int64(number) if abs(number) < 2**63 and choices.below(2) else number
    if form < 7:
        spread = np.repeat(np.frombuffer(raw[::-1], np.uint8), 2)[::-2]
        return choices.one_of([raw, bytearray(raw), memoryview(raw).cast("c"), spread])
    wrong = [True, 1.0, [1], np.zeros(width, np.int8), np.zeros((1, width), np.uint8)]
    return choices.one_of([None, None, None, float("nan"), np.datetime64(1, "s"), *wrong])


def _as_it_is(value: object) -> Row:
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return None
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.ndim == 1:
        return value.tobytes()
    raise TypeError


def _as_text(value: object) -> Row:
    if not isinstance(value, str):
        return _as_it_is(value)
    return None if re.search("[\ud800-\udfff]", value) else value.encode()


def _as_hex(value: object) -> Row:
    if not isinstance(value, str):
        return _as_it_is(value)
    match = re.fullmatch("(?:0[xX])?((?:[0-9a-fA-F]{2})*)", value)
    return bytes.fromhex(match[1]) if match else None


def _from_hex(value: object) -> Row:
    if isinstance(value, str):
        return _as_hex(value)
    text = _as_it_is(value)
    return None if text is None else _as_hex(text.decode("latin-1"))


def _as_integer(value: object, width: int) -> Row:
    if isinstance(value, str) and value.startswith(("0x", "0X")):
        value = int(value, 16) if re.fullmatch("[0-9a-fA-F]+", value[2:]) else None
    if isinstance(value, int | np.int64) and not isinstance(value, bool):
        return int(value).to_bytes(width, "big") if 0 <= int(value) < 256**width else None
    return _as_hex(value)


def _as_scalar(value: object, width: int) -> Row:
    """Of an Edwards curve, by docs/25519-and-448.md."""
    digits = len(value) - 2 if isinstance(value, str) and value[:2] in ("0x", "0X") else None
    if digits == 2 * width:
        return None
    if (digits is not None and digits < 2 * width) or isinstance(value, int | np.int64):
        row = _as_integer(value, width)
        return row and row[::-1]
    return _as_hex(value)


def _read_scalars(values: object, width: int, errors: str) -> Any:
    """As `fpmul` does, but at any width, and without taking them mod L."""
    column = read(values, Kind("scalar", Reading.LITTLE_ENDIAN, (width,))).on_host()
    return _deliver(column, *column.fixed(width), errors)


def _compare(
    call: Callable[..., Any], values: Any, oracle: Callable[[object], Row], width: int | None
) -> bool:
    """Whether every row was good, and there was one. Without a width, a row has any length."""
    try:
        rows = [oracle(value) for value in values]
    except TypeError:
        try:
            call(values, errors="mask")
        except TypeError:
            return False
        raise AssertionError(f"no TypeError for {values!r}") from None
    good = [row is not None and width in (None, len(row)) for row in rows]
    expected = [row if ok else b"\xff" * (width or 0) for row, ok in zip(rows, good, strict=True)]
    result, ok = call(values, errors="mask")
    assert ok.tolist() == good, values
    assert [bytes(row) for row in result] == expected, values
    return bool(good) and all(good)


def _digest(value: object) -> Row:
    message = _as_text(value)
    return None if message is None else hashlib.sha256(message).digest()


def check(data: bytes) -> bool:
    choices = Choices(data)
    width = choices.one_of([1, 2, 3, 7, 8, 9, 16, 32, 33, 57])
    values = [_value(choices, width) for _ in range(choices.one_of([1, 2, 3, 5, 12, 0]))]

    from_ints, as_integer = (partial(f, width=width) for f in (ecbatch.from_ints, _as_integer))
    _compare(partial(ecbatch.to_array, width=width), tuple(values), _as_hex, width)
    _compare(partial(ecbatch.hash, "sha256", device="cpu"), values, _digest, 32)
    _compare(ecbatch.from_hex, values, _from_hex, None)
    # These take one type, so a mixed list would seldom reach their parsers.
    _compare(ecbatch.from_hex, [v for v in values if isinstance(v, str | None)], _as_hex, None)
    words = np.array([v for v in values if isinstance(v, np.int64)], np.int64)
    _compare(from_ints, words, as_integer, width)
    texts = [v for v in values if isinstance(v, str) and not v.endswith("\0")]
    _compare(from_ints, np.array(texts, "U"), as_integer, width)
    read_scalars, as_scalar = (partial(f, width=width) for f in (_read_scalars, _as_scalar))
    for column in words, np.array(texts, "U"), values:
        _compare(read_scalars, column, as_scalar, width)
    return _compare(from_ints, values, as_integer, width)
