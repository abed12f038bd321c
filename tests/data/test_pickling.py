"""Curves, calls, results and exceptions pickle, and name only what will stay."""

import copy
import io
import pickle

import cloudpickle
import numpy as np
import pytest

import ecbatch
from ecbatch import DeviceError, FormatWarning, InvalidRowError, p192, sm2, sm9
from ecbatch._base import names

OWNERS = [
    *names._curves,
    *(sm9.g1, sm9.g2, sm9.gt, sm2.field, ecbatch.PrimeField(101)),
    ecbatch.Curve(p192.p, p192.a, p192.b, p192.gx, p192.gy, p192.n),
]
STABLE = {f"ecbatch.{name}" for name in ecbatch.__all__} | {"ecbatch._rows.byte_rows"}


class StableUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("ecbatch") or f"{module}.{name}" in STABLE
        return super().find_class(module, name)


def copies(value):
    for protocol in range(2, pickle.HIGHEST_PROTOCOL + 1):
        yield StableUnpickler(io.BytesIO(pickle.dumps(value, protocol))).load()
    yield pickle.loads(cloudpickle.dumps(value))
    yield copy.deepcopy(value)


@pytest.mark.parametrize("owner", OWNERS, ids=lambda owner: repr(owner)[:32])
def test_curves_groups_and_fields_and_their_calls(owner):
    assert all(each == owner and type(each) is type(owner) for each in copies(owner))
    members = [getattr(owner, name) for name in dir(owner) if not name.startswith("_")]
    calls = list(filter(callable, members))
    assert len(calls) >= 2
    for call in calls:
        for each in copies(call):
            assert (each.__func__, each.__self__) == (call.__func__, owner)


def test_the_hash_function():
    assert all(each is ecbatch.hash for each in copies(ecbatch.hash))


def test_byte_rows():
    whole = ecbatch.from_hex(["ab", "", "cdef", "00"])
    for rows in (whole, whole[1:3], whole[::-2], whole[:0]):
        for each in copies(rows):
            assert (type(each), each.tolist()) == (ecbatch.ByteRows, rows.tolist())
            assert np.array_equal(ecbatch.hash("sm3", each), ecbatch.hash("sm3", rows.tolist()))


def test_device_arrays(gpu):
    for host in (ecbatch.to_limbs(sm2.generate_keys(5), 32), np.array([True, False])):
        for each in copies(ecbatch.to_device(host, gpu)):
            assert (type(each), each.device) == (ecbatch.DeviceArray, "cuda:0")
            assert np.array_equal(each.numpy(), host)
            assert each.numpy().flags.f_contiguous


def test_exceptions():
    with pytest.raises(InvalidRowError) as caught:
        sm2.public_keys([1, 0, 2, None])
    for error in (caught.value, DeviceError("no GPU"), FormatWarning("DER")):
        for each in copies(error):
            assert (type(each), each.args, vars(each)) == (type(error), error.args, vars(error))
    assert [(each.rows, each.partition) for each in copies(caught.value)][-2] == ([1, 3], None)


def test_stored_pickles_still_load():
    call = b"c__builtin__\ngetattr\n(cecbatch\ncurve\n(Vsm2\ntRVverify\ntR."
    assert pickle.loads(call) == sm2.verify
    assert pickle.loads(b"cecbatch\nPrimeField\n(I101\ntR.") == ecbatch.PrimeField(101)
    error = pickle.loads(b"cecbatch\nInvalidRowError\n(Vrow 1\ntR(dVrows\n(lI1\nasb.")
    assert (str(error), error.rows, error.partition) == ("row 1", [1], None)
