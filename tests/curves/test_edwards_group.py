"""fpmul and upmul on the Edwards curves, and the forms of their scalars."""

import nacl.bindings
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from ecbatch import InvalidRowError, ed25519
from ecbatch._base.status import Cause, describe
from ecbatch._data.operands import read
from support.cfrg import (
    GROUPS,
    IDENTITY,
    WIDTHS,
    affordable_in_doubles,
    each_edwards,
    edge_scalars,
    little,
    point,
    random_rows,
    undecodable_points,
)
from support.rows import affordable, assert_rows, rows


@each_edwards
def test_the_generator_has_the_order_l(curve):
    group = GROUPS[curve.name]
    assert group.decode_point(group.encode_point(group.generator)) == group.generator
    assert group.multiply(group.n, group.generator) == IDENTITY
    assert group.multiply(-1, group.generator) == (group.p - group.gx, group.gy)


@each_edwards
def test_edge_scalars(curve, device_and_form):
    name, run = curve.name, {"device": device_and_form}
    scalars = affordable(device_and_form, edge_scalars(name), 8)
    scalars = affordable_in_doubles(device_and_form, name, scalars)
    expected = [point(name, k) for k in scalars]
    assert_rows(curve.fpmul(scalars, **run), expected, scalars)
    assert_rows(curve.upmul(scalars, point(name, 1), **run), expected, scalars)


@each_edwards
def test_other_points_and_the_identity(curve, device_and_form):
    name, n = curve.name, GROUPS[curve.name].n
    pairs = [(5, 0), (0, 0), (n - 1, 0), (0, 7), (n, 7), (n - 1, n - 1), (3**150, 5**100)]
    scalars, points = [k for k, _ in pairs], [point(name, d) for _, d in pairs]
    expected = [point(name, k * d) for k, d in pairs]
    assert_rows(curve.upmul(scalars, points, device=device_and_form), expected)
    assert expected[0] == little(name, 1)


def test_against_libsodium(device):
    # libsodium drops the top bit of a scalar.
    scalars = [row[:-1] + bytes([row[-1] >> 1]) for row in random_rows("ed25519", "sodium", 12)]
    points = list(map(nacl.bindings.crypto_scalarmult_ed25519_base_noclamp, scalars))
    assert_rows(ed25519.fpmul(scalars, device=device), points)
    expected = list(map(nacl.bindings.crypto_scalarmult_ed25519_noclamp, scalars, points[::-1]))
    assert_rows(ed25519.upmul(scalars, points[::-1], device=device), expected)


@each_edwards
def test_a_bad_point_and_its_cause(curve, device_and_form):
    name, run = curve.name, {"device": device_and_form}
    bad = [*undecodable_points(name).values(), (point(name, 5)[:-1], Cause.LENGTH)]
    for torsion in range(1, GROUPS[name].cofactor):
        bad += [(point(name, k, torsion), Cause.NOT_IN_SUBGROUP) for k in (0, 5)]
    bad = affordable_in_doubles(device_and_form, name, bad[::-1])
    # A multiple of the cofactor would hide a part of small order.
    found, ok = curve.upmul(8, [point(name, 5), *(row for row, _ in bad)], errors="mask", **run)
    assert_rows(found, [point(name, 40), *[b"\xff" * WIDTHS[name]] * len(bad)])
    assert ok.tolist() == [True, *[False] * len(bad)]
    for cause, row in {cause: row for row, cause in bad}.items():
        with pytest.raises(InvalidRowError, match=describe(cause, "point")):
            curve.upmul(0, row, **run)
    with pytest.raises(InvalidRowError, match="the scalar has the wrong length"):
        curve.upmul(b"short", bad[0][0], **run)


def scalars_read(curve, operand):
    """Each row's number, or the cause for which it is bad."""
    data, causes = read(operand, curve._kinds.scalar).fixed(WIDTHS[curve.name])
    numbers = [int.from_bytes(row, "little") for row in rows(data)]
    return [Cause(c).name if c else k for k, c in zip(numbers, causes, strict=True)]


def polars_series(values, dtype=None):
    polars = pytest.importorskip("polars")
    return polars.Series(values, dtype=dtype and getattr(polars, dtype))


INTEGER_COLUMNS = {
    "list": list,
    "NumPy's scalars": lambda values: list(np.array(values)),
    "int64": np.array,
    "objects": lambda values: np.array(values, object),
    "Arrow": pa.array,
    "Arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
    "pandas": pd.Series,
    "Polars": polars_series,
    "Polars Int128": lambda values: polars_series(values, "Int128"),
}


@pytest.mark.parametrize("form", INTEGER_COLUMNS)
@each_edwards
def test_an_integer_is_that_number(curve, form):
    values = [0, 1, 258, 2**63 - 1]
    assert scalars_read(curve, INTEGER_COLUMNS[form]([*values, -1])) == [*values, "NEGATIVE"]


@each_edwards
def test_wide_integers_and_nulls(curve):
    top = 256 ** WIDTHS[curve.name]
    assert scalars_read(curve, [top - 2, top, None]) == [top - 2, "TOO_LARGE", "NULL"]
    assert scalars_read(curve, pa.array([258, None], pa.uint16())) == [258, "NULL"]
    assert scalars_read(curve, pd.Series([2**64 - 2, None], dtype="UInt64")) == [2**64 - 2, "NULL"]


@pytest.mark.parametrize("form", [list, np.array, pa.array, polars_series])
@each_edwards
def test_short_hex_is_a_number_and_whole_hex_is_bytes(curve, form):
    digits = 2 * WIDTHS[curve.name]
    whole = little(curve.name, 0x102).hex()
    table = {
        "0x102": 0x102,
        "0X0Ab": 0xAB,
        "0x0": 0,
        "0x" + "102".rjust(digits - 1, "0"): 0x102,
        "0x1" + "0" * (digits - 2): 16 ** (digits - 2),
        whole: 0x102,
        "0x" + whole: "AMBIGUOUS",
        "0102": "LENGTH",
        "0x" + whole + "00": "LENGTH",
        "0x" + whole + "0": "NOT_HEX",
        "102": "NOT_HEX",
        "0x": "NOT_HEX",
        "0x1g": "NOT_HEX",
    }
    assert scalars_read(curve, form(list(table))) == list(table.values())


@each_edwards
def test_every_form_reaches_the_device(curve, device):
    as_bytes = little(curve.name, 258)
    for scalars in ([258, "0x102", as_bytes, as_bytes.hex()], np.array([258] * 2), 258):
        assert set(rows(curve.fpmul(scalars, device=device))) == {point(curve.name, 258)}


@each_edwards
@pytest.mark.parametrize("form", [list, np.array])
def test_hex_of_a_number_is_that_number_or_a_bad_row(curve, form):
    digits = 2 * WIDTHS[curve.name]
    short, full = 16 ** (digits - 1) - 3, 16 ** (digits - 1) + 3
    texts = [hex(short), hex(full), f"0X{5:0{digits}x}", little(curve.name, full).hex()]
    found, ok = curve.fpmul(form(texts), errors="mask", device="cpu")
    assert ok.tolist() == [True, False, False, True]
    assert_rows(found[ok], [point(curve.name, short), point(curve.name, full)])
    with pytest.raises(InvalidRowError, match=r"as an int.*without 0x") as caught:
        curve.upmul(hex(full), point(curve.name, 1), device="cpu")
    assert caught.value.cause == "ambiguous"
