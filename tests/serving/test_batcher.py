"""What a request to a Batcher gets, whatever else is in its batch."""

import hashlib
import operator
import pickle
import sys
import warnings
from functools import partial

import numpy as np
import pyarrow
import pytest

import ecbatch
from ecbatch import Batcher, InvalidRowError, ed25519, p256, secp256k1, sm2, sm9
from ecbatch._base import devices, names
from ecbatch._batcher import answers
from ecbatch._engine import automatic
from ecbatch._ops.calls import row_call
from support import sm9_calls
from support.all_calls import each_curve_and_call, example_of
from support.batching import PATIENCE, results
from support.rows import limb_form, pack, rows
from support.sm9_schemes import CENTRE

KEY = pack(7)
POINT = rows(p256.public_keys(KEY, device="cpu"))[0]


def answer(call, *row, **options):
    with Batcher() as batcher:
        return batcher.submit(call, *row, **options).result(PATIENCE)


def assert_one_batch(gate, device, count):
    assert {(call.backend, call.rows) for call in gate.calls} == {(device, count)}


@each_curve_and_call
def test_each_call_of_each_curve(gate, fast_device, curve, call):
    example = example_of(curve.name, call)
    columns, options, expected = list(example.columns), dict(example.options), example.expected
    if example.kinds[-1] == "nonces":
        columns.pop()
        if call != "encrypt":
            options["deterministic"] = True
            expected = rows(getattr(curve, example.method)(*columns, **options, device="cpu"))
    if example.kinds[-1] == "contexts":
        columns[-1] = [{"context": context} for context in columns[-1]]
    requests = list(zip(*columns, strict=True))
    method = getattr(curve, example.method)
    found = results(gate.gather(method, requests, **options, device=fast_device))
    assert_one_batch(gate, fast_device, len(requests))
    assert {type(each) for each in found} == {type(expected[0])}
    if call == "encrypt":
        keys, _ = example_of(curve.name, "decrypt").columns
        found, expected = curve.decrypt(keys, found, device="cpu").tolist(), columns[1]
    assert found == list(expected)


@pytest.mark.parametrize("call", sm9_calls.CALLS + sm9_calls.MASTER_CALLS)
def test_each_call_of_sm9(gate, fast_device, call):
    example = sm9_calls.example_of(call)
    kinds, operands, expected = example.kinds, example.operands, example.expected
    count = sm9_calls.ROWS
    columns = [
        [each] * count if kind in sm9_calls.SINGLE_KINDS else each
        for kind, each in zip(kinds, operands, strict=True)
        if kind != "nonces"
    ]
    method = operator.attrgetter(example.method)(sm9)
    requests = list(zip(*columns, strict=True))
    found = results(gate.gather(method, requests, **example.options, device=fast_device))
    assert_one_batch(gate, fast_device, len(expected))
    if kinds[-1] != "nonces":
        joined = [b"".join(each) if isinstance(each, tuple) else each for each in found]
        assert joined == expected * (count // len(expected))
        return
    identities, options = sm9_calls.IDENTITIES, {**example.options, "device": "cpu"}
    keys = list(map(CENTRE.encrypt_key, identities))
    if example.method == "sign":
        assert sm9.verify(operands[0], identities, operands[2], found, **options).all()
    elif example.method == "encrypt":
        lengths = list(map(len, operands[2]))
        assert sm9.decrypt(keys, identities, found, length=lengths, **options) == operands[2]
    else:
        secrets, points = map(list, zip(*found, strict=True))
        if example.method == "encapsulate":
            assert rows(sm9.decapsulate(keys, identities, points, **options)) == secrets
        else:
            assert rows(method(*operands[:2], unsafe_nonces=secrets, **options)[1]) == points


def test_hashes_fields_and_curves_of_ones_own(gate):
    messages = [bytes(length) for length in range(5)]
    found = results(gate.gather(ecbatch.hash, [("sha256", each) for each in messages]))
    assert found == [hashlib.sha256(each).digest() for each in messages]
    found = results(gate.gather(ecbatch.PrimeField(101).inv, [(a,) for a in (2, 0, 100, 101)]))
    assert found == [bytes([51]), InvalidRowError, bytes([100]), InvalidRowError]
    own = ecbatch.Curve(p256.p, p256.a, p256.b, p256.gx, p256.gy, p256.n)
    assert answer(own.public_keys, KEY) == POINT


def test_every_public_batch_call_is_taken_or_refused_by_name():
    owners = (ecbatch, *names._curves, sm9.g1, sm9.g2, sm9.gt, sm2.field)
    refused = set()
    for owner in owners:
        for name in ecbatch.__all__ if owner is ecbatch else dir(owner):
            call = getattr(owner, name)
            if name[0] != "_" and "progress" in (getattr(call, "__kwdefaults__", None) or ()):
                try:
                    assert row_call(call, "Batcher").operands
                except ValueError:
                    refused.add(name)
    assert refused == {
        "generate_keys",
        "exchange_start",
        "explain",
        "schnorr_explain",
        "msm",
        "sum",
    }


# Bad requests


def test_a_bad_request_fails_no_other(gate, fast_device):
    causes = {
        bytes(32): "is out of range",
        bytes(31): "has the wrong length",
        "not hex": "is not hex",
        -1: "is negative",
        None: "is null",
    }
    keys = [KEY, *causes, 7, KEY.hex()]
    futures = gate.gather(p256.public_keys, [(key,) for key in keys], device=fast_device)
    assert results(futures) == [POINT, *[InvalidRowError] * len(causes), POINT, POINT]
    assert_one_batch(gate, fast_device, len(keys))
    for future, cause in zip(futures[1:], causes.values(), strict=False):
        assert str(future.exception()).startswith(f"the private key {cause}")
        assert future.exception().rows == [0]
    fault = operator.attrgetter("operand", "cause", "reason")
    for future, key in zip(futures[1:], causes, strict=False):
        with pytest.raises(InvalidRowError) as direct:
            p256.public_keys([key])
        assert fault(future.exception()) == fault(direct.value)


def test_a_value_of_the_wrong_type_fails_no_other(gate):
    messages = [b"one", 2, "three", 4]
    futures = gate.gather(ecbatch.hash, [("sha256", message) for message in messages])
    one, three = (hashlib.sha256(each).digest() for each in (b"one", b"three"))
    assert results(futures) == [one, TypeError, three, TypeError]
    assert futures[1].exception() is not futures[3].exception()
    assert futures[1].exception().__traceback__ is None


def test_a_request_too_large_for_memory_fails_no_other(gate, monkeypatch):
    pack_items = ecbatch._native.pack

    def short_of_memory(items, *rest):
        if b"huge" in items:
            raise MemoryError
        return pack_items(items, *rest)

    monkeypatch.setattr(ecbatch._native, "pack", short_of_memory)
    messages = [b"0", b"1", b"2", b"huge", b"4"]
    expected = [hashlib.sha256(each).digest() for each in messages]
    expected[3] = MemoryError
    assert results(gate.gather(ecbatch.hash, [("sha256", each) for each in messages])) == expected


def test_a_bad_option_or_master_key_fails_only_its_own_requests(gate):
    signature = rows(p256.sign(KEY, b"m", low_s=True))[0]
    options = [{"low_s": True}, {"low_s": 1}, {"encoding": "pem"}, {"device": "cuda:99"}, {}]
    futures = gate.gather(p256.verify, [(POINT, b"m", signature, each) for each in options])
    assert results(futures) == [True, TypeError, ValueError, ecbatch.DeviceError, True]

    masters = [CENTRE.secret, 0, None, b"short", pack(CENTRE.secret)]
    found = results(gate.gather(sm9.sign_keys, [(master, b"Bob") for master in masters]))
    key = CENTRE.sign_key(b"Bob")
    assert found == [key, InvalidRowError, InvalidRowError, InvalidRowError, key]


def test_an_empty_dst_is_a_bad_row_alone_or_beside_others(gate):
    (point,) = rows(p256.hash_to_curve(b"m", b"tag"))
    for tags in ([b"tag", b"", "tag"], [b"tag"] * 2, [b""], [b""] * 2):
        futures = gate.gather(p256.hash_to_curve, [(b"m", dst) for dst in tags])
        assert results(futures) == [point if dst else InvalidRowError for dst in tags]
        assert b"" not in tags or futures[tags.index(b"")].exception().cause == "empty"
        assert gate.sizes == [len(tags)]


def test_the_length_that_sm9_expects(gate):
    key, sent = CENTRE.encrypt_key(b"Bob"), sm9.encrypt(CENTRE.encrypt_public, b"Bob", b"abc")[0]
    lengths = [3, np.uint8(3), np.array([3], np.uint8), b"\x03", [3], 2, -1, [None]]
    futures = gate.gather(sm9.decrypt, [(key, b"Bob", sent, {"length": each}) for each in lengths])
    assert results(futures) == [b"abc"] * 5 + [InvalidRowError] * 3
    assert gate.sizes == [len(lengths)]
    options = [{"unsafe_any_length": True}, {}, {"length": None}]
    futures = gate.gather(sm9.decrypt, [(key, b"Bob", sent, each) for each in options])
    assert results(futures) == [b"abc", TypeError, TypeError]


def test_a_bad_row_has_the_advice_for_its_own_length(gate):
    keys = CENTRE.sign_key(b"Bob"), bytes(3), CENTRE.encrypt_key(b"Bob")
    futures = gate.gather(sm9.sign, [(CENTRE.sign_public, key, b"m") for key in keys])
    assert ["decryption" in str(future.exception()) for future in futures] == [False, False, True]


def test_a_lone_unreadable_signature_is_false_without_a_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert answer(p256.verify, POINT, b"m", b"short") is False
        with pytest.raises(ecbatch.FormatWarning):
            p256.verify(POINT, b"m", b"short")


@pytest.mark.parametrize(
    ("call", "row", "options", "error", "text"),
    [
        (p256.sign, (KEY, b"m"), {"unsafe_nonces": KEY}, ValueError, "unsafe_nonces"),
        (p256.sign, (KEY, b"m"), {"errors": "mask"}, TypeError, "takes no `errors`"),
        (p256.sign, (KEY, b"m"), {"progress": True}, ValueError, "progress"),
        (p256.sign, (KEY, b"m"), {"user_id": b""}, TypeError, "sign: .*user_id"),
        (p256.sign, (KEY, b"m"), {"hash": ["sha256"]}, TypeError, "list"),
        (p256.sign, (KEY,), {}, TypeError, "sign: missing .*messages"),
        (p256.sign, (KEY, [b"1", b"2"]), {}, ValueError, "messages: .* not 2 rows"),
        (p256.sign, (np.ones((2, 32), np.uint8), b""), {}, ValueError, "keys: .* not 2 rows"),
        (p256.sign, (KEY, []), {}, ValueError, "not 0 rows"),
        (p256.sign, (True, b"m"), {}, TypeError, "keys: .* not bool"),
        (p256.sign, (1.0, b"m"), {}, TypeError, "keys: .* not float"),
        (p256.sign, (KEY, object()), {}, TypeError, "messages: expected"),
        (p256.sign, (limb_form([KEY]), b"m"), {}, TypeError, "keys: .*uint8"),
        (p256.sign, (np.array([KEY]), b"m"), {}, TypeError, "S dtype"),
        (sm9.encapsulate, (CENTRE.encrypt_public, b"Bob"), {"n": 2}, ValueError, "one row"),
        (secp256k1.recover, (KEY, POINT, np.array([27, 28], np.uint8)), {}, ValueError, "2 rows"),
        (p256.generate_keys, (1,), {}, ValueError, "no rows"),
        (p256.explain, (POINT, b"m", b""), {}, ValueError, "explain"),
        (p256.load_public_key, (b"",), {}, TypeError, "batch call"),
        (ecbatch.from_hex, ("00",), {}, TypeError, "batch call"),
        (type(p256).sign, (p256, KEY, b"m"), {}, TypeError, "batch call"),
        (partial(p256.sign, KEY), (b"m",), {}, TypeError, "batch call"),
        (print, (), {}, TypeError, "batch call"),
    ],
)
def test_what_is_no_request_is_refused_at_once(call, row, options, error, text):
    with Batcher() as batcher:
        with pytest.raises(error, match=text) as caught:
            batcher.submit(call, *row, **options)
        assert KEY.hex() not in str(caught.value) and repr(KEY) not in str(caught.value)
        assert batcher.submit(p256.public_keys, KEY).result(PATIENCE) == POINT


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"max_wait": -1}, ValueError),
        ({"max_wait": float("nan")}, ValueError),
        ({"max_wait": "1"}, TypeError),
        ({"max_pending": 0}, ValueError),
        ({"max_pending": 1.5}, TypeError),
    ],
)
def test_bad_settings(options, error):
    with pytest.raises(error, match=next(iter(options))):
        Batcher(**options)


def test_it_does_not_pickle():
    with pytest.raises(TypeError, match="each process"):
        pickle.dumps(Batcher())


# Values


def test_each_form_of_a_single_value(gate):
    pandas, polars = map(pytest.importorskip, ("pandas", "polars"))

    array = np.frombuffer(KEY, np.uint8)
    forms = [
        *(KEY, bytearray(KEY), memoryview(KEY), array, array[None], np.repeat(array, 2)[::2]),
        *(7, np.int8(7), np.array([7]), np.array(7), "0x7", np.str_(KEY.hex()), [KEY], (7,)),
        *(np.array([KEY.hex()]), np.array([KEY], object), ecbatch.from_hex([KEY.hex()])),
        *(pyarrow.array([KEY.hex()]), pyarrow.scalar(KEY.hex()), pyarrow.chunked_array([[KEY]])),
        *(pandas.Series([KEY.hex()], index=[5]), polars.Series([KEY])),
    ]
    nulls = [None, float("nan"), pandas.NA, [None], pyarrow.scalar(None, pyarrow.string())]
    found = results(gate.gather(p256.public_keys, [(each,) for each in forms + nulls]))
    assert found == [POINT] * len(forms) + [InvalidRowError] * len(nulls)


def test_a_value_on_the_gpu(gpu):
    key = ecbatch.to_device(np.frombuffer(KEY, np.uint8)[None])
    assert answer(p256.public_keys, key) == POINT


def test_values_are_copied(gate):
    message, key = bytearray(b"before"), np.frombuffer(KEY, np.uint8).copy()
    expected = rows(p256.sign(KEY, b"before", deterministic=True))[0]
    with Batcher(max_wait=PATIENCE) as batcher, gate.shut():
        batcher.submit(p256.sign, KEY, b"", deterministic=True)
        gate.wait_for(1)
        future = batcher.submit(p256.sign, key, message, deterministic=True)
        message[:], key[:] = b"after", 1
    assert future.result() == expected


def test_operands_that_may_be_left_out(gate):
    signature = rows(secp256k1.sign_recoverable(KEY, bytes(32)))[0]
    pair, v = signature[:64], signature[64] + 27
    forms = [v, bytes([v]), np.uint8(v), np.array([v], np.uint8), np.array([v], np.uint16), hex(v)]
    requests = [(bytes(32), signature), (bytes(32), signature, None)]
    requests += [(bytes(32), pair, form) for form in forms]
    bad = [(bytes(32), pair, form) for form in (b"", np.array([-1]), [None], bytes([1] * 9))]
    expected = rows(secp256k1.public_keys(KEY)) * len(requests) + [InvalidRowError] * len(bad)
    assert results(gate.gather(secp256k1.recover, requests + bad)) == expected

    requests = [(7,), (7, None), (1, POINT), (1, {"base": POINT}), (7, pack(p256.gx, p256.gy))]
    assert results(gate.gather(p256.fpmul, requests)) == [POINT] * len(requests)
    assert len(answer(p256.sign, KEY, b"m", unsafe_nonces=None, progress=False)) == 64


def test_spellings_of_one_call_share_a_batch(gate):
    users = [b"", b"Alice", b"Bob"]
    options = {"deterministic": True, "encoding": "der"}
    requests = [
        (KEY, b"m", {**options, "user_id": users[0]}),
        (KEY, {"user_id": users[1], "messages": b"m", **dict(reversed(options.items()))}),
        ({"messages": b"m", "user_id": users[2], "keys": bytearray(KEY), **options},),
    ]
    found = results(gate.gather(sm2.sign, requests))
    assert gate.sizes == [3]
    assert found == sm2.sign(KEY, b"m", user_id=users, **options).tolist()


def test_equal_fields_share_a_batch(gate):
    assert sm2.field is sm2.field
    sm2.field.sqr(1)
    with Batcher(max_wait=PATIENCE) as batcher, gate.shut():
        batcher.submit(sm2.field.sqr, 1)
        gate.wait_for(1)
        futures = [batcher.submit(ecbatch.PrimeField(sm2.p).sqr, a) for a in range(4)]
    assert (results(futures), gate.sizes) == ([pack(a * a) for a in range(4)], [1, 4])


# Shared keys


@pytest.mark.parametrize(
    ("call", "row"),
    [
        (sm2.sign, (KEY, b"m", {"user_id": b"Bob"})),
        # A row is run again if its key stream is all zeros: once in 256 with a message of a byte.
        (sm2.encrypt, (rows(sm2.public_keys(KEY, device="cpu"))[0], b"m" * 16)),
        (secp256k1.schnorr_sign, (KEY, b"m")),
        (sm9.sign, (CENTRE.sign_public, CENTRE.sign_key(b"Bob"), b"m")),
        (sm9.encapsulate, (CENTRE.encrypt_public, b"Bob", {"n": 1})),
        (sm9.exchange_start, (CENTRE.encrypt_public, b"Bob")),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_identical_requests_each_get_a_nonce(gate, fast_device, call, row):
    found = results(gate.gather(call, [row] * 20, device=fast_device))
    assert_one_batch(gate, fast_device, 20)
    assert len(set(found)) == 20 and not any(isinstance(each, type) for each in found)


def test_identical_requests_of_nothing_but_keys_are_a_row_each(gate):
    assert results(gate.gather(p256.public_keys, [(KEY,)] * 20)) == [POINT] * 20
    assert results(gate.gather(p256.ecdh, [(1, POINT)] * 20)) == [POINT[:32]] * 20


def test_a_key_that_all_share_is_passed_once(gate, fast_device):
    messages = [b"%d" % i for i in range(5)]
    requests = [(KEY, message, {"user_id": b"Bob"}) for message in messages]
    found = results(gate.gather(sm2.sign, requests, device=fast_device))
    assert gate.calls == [(fast_device, "sign", 5, (0, 3))]
    assert sm2.verify(sm2.public_keys(KEY), messages, found, user_id=b"Bob").all()


@pytest.mark.parametrize("device", ["cpu", "auto", "auto, with a GPU"])
def test_common_keys_get_calls_of_their_own_on_the_cpu_alone(gate, monkeypatch, device):
    monkeypatch.setattr(devices, "started", {devices.GPU} if "GPU" in device else set())
    monkeypatch.setattr(automatic.choice, "choose", lambda _: (devices.CPU, None))
    keys = [pack(i % 4 if i % 4 < 2 else i) for i in range(80)]
    messages = [b"%d" % i for i in range(80)]
    requests = list(zip(keys, messages, strict=True))
    futures = gate.gather(ed25519.sign, requests, device=device.split(",")[0])
    assert results(futures) == rows(ed25519.sign(keys, messages))
    split = [(20, (0,)), (20, (0,)), (40, ())]
    assert [call[2:] for call in gate.calls] == ([(80, ())] if "GPU" in device else split)


def test_keys_are_grouped_by_keyed_hashes_and_by_type():
    colliding = [2**200 + i * sys.hash_info.modulus for i in range(100)]
    values = [*colliding, "0x7", b"0x7", 7, None]
    assert len(set(map(hash, answers._hashed(values)))) == len(values)


def test_each_master_key_has_batches_of_its_own(gate):
    masters, identities = [5, 6, 5, 5, 6], [b"a", b"b", b"c", b"d", b"e"]
    found = results(gate.gather(sm9.sign_keys, list(zip(masters, identities, strict=True))))
    assert found == [rows(each)[0] for each in map(sm9.sign_keys, masters, identities)]
    assert (3, (0,)) in [call[2:] for call in gate.calls]
