"""The affine and the Jacobian method, which must give the same bytes for every scalar."""

import numpy as np
import pytest

from ecbatch import _native
from ecbatch._engine import running
from support.edges import edge_scalars
from support.oracles import oracle
from support.rows import INFINITY, assert_rows, byte_form, limb_form, pack

METHODS = ["affine", "jacobian"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("vartime", [False, True])
def test_fpmul_at_the_edges(curve, native_device, method, vartime):
    scalars = edge_scalars(curve.name)
    found = curve.fpmul(scalars, vartime=vartime, method=method, device=native_device)
    assert_rows(found, [oracle(curve.name).point(k) for k in scalars], labels=scalars)


@pytest.mark.parametrize("method", METHODS)
def test_upmul_at_the_edges_and_at_infinity(curve, native_device, method):
    expect, scalars = oracle(curve.name), edge_scalars(curve.name)
    logs = [0 if i % 50 == 7 else i % 3 + 1 for i in range(len(scalars))]
    found = curve.upmul(scalars, list(map(expect.point, logs)), method=method, device=native_device)
    expected = [expect.point(k * log) for k, log in zip(scalars, logs, strict=True)]
    assert_rows(found, expected, labels=scalars)


@pytest.mark.parametrize("method", METHODS)
def test_the_whole_group_law(curve, device, method):
    point = oracle(curve.name).point
    pairs = [(a, b) for a in (0, 1, -1, 2, 5) for b in (0, 1, -1, -2, 5)]
    p, q = ([point(k) for k in column] for column in zip(*pairs, strict=True))
    assert_rows(curve.add(p, q, method=method, device=device), [point(a + b) for a, b in pairs])
    assert_rows(curve.double(p, method=method, device=device), [point(2 * a) for a, _ in pairs])


@pytest.mark.parametrize("call", ["fpmul", "upmul"])
def test_a_bad_row_does_not_spoil_a_shared_inversion(curve, native_device, call):
    point = oracle(curve.name).point
    scalars = [pack(3), b"short", pack(0), pack(4)]
    others = [[point(1), pack(1, 1), point(1), point(1)]] * (call == "upmul")
    found, ok = getattr(curve, call)(
        scalars, *others, method="affine", errors="mask", device=native_device
    )
    assert ok.tolist() == [True, False, True, True]
    assert_rows(found, [point(3), b"\xff" * 64, INFINITY, point(4)])


def test_signing_by_either_method(curve, native_device, monkeypatch):
    expect = oracle(curve.name)
    keys, nonces = expect.scalars("keys", 5), [1, 2, expect.n - 1, *expect.scalars("nonces", 2)]
    expected = [
        expect.sign(d, expect.digest(d, b"m"), k) for d, k in zip(keys, nonces, strict=True)
    ]
    for method in METHODS:
        monkeypatch.setattr(
            "ecbatch._ops.estimate.Estimate.faster_method", lambda *_, method=method: method
        )
        assert_rows(curve.sign(keys, b"m", unsafe_nonces=nonces, device=native_device), expected)


@pytest.mark.parametrize(
    ("method", "rows", "affine"),
    [("affine", 1, True), ("jacobian", 500, False), ("auto", 1, False), ("auto", 500, True)],
)
def test_the_method_reaches_the_native_code(curve, monkeypatch, method, rows, affine):
    asked, options = [], _native.Options
    monkeypatch.setattr(_native, "Options", lambda **all: asked.append(all) or options(**all))
    monkeypatch.setattr("ecbatch._ops.estimate.LANES", 1)
    running._native_options.cache_clear()
    curve.fpmul([1] * rows, method=method, device="cpu", threads=1)
    assert [each["affine"] for each in asked] == [affine]


@pytest.mark.parametrize("method", ["projective", None, True])
def test_an_unknown_method(curve, method):
    with pytest.raises(ValueError, match="method must be"):
        curve.double(INFINITY, method=method)


@pytest.mark.parametrize("form", [byte_form, limb_form])
def test_sums_straight_from_arrays(curve, native_device, form):
    point, bad = oracle(curve.name).point, [pack(1, 1), pack(curve.p, 0), pack(0, 2**256 - 1)]
    pairs = [(a, b) for a in (0, 1, -1, 2, 5) for b in (0, 1, -1, -2, 5)]
    rows = [(point(a), point(b), point(a + b)) for a, b in pairs]
    for i, value in enumerate(bad):
        rows.insert(4 * i, (value, point(1), b"\xff" * 64))
        rows.insert(20 + i, (INFINITY, value, b"\xff" * 64))
    p, q, expected = map(form, zip(*rows, strict=True))
    found, ok = curve.add(p, q, errors="mask", device=native_device)
    assert np.array_equal(found, expected)
    assert ok.tolist() == [row[2] != b"\xff" * 64 for row in rows]
