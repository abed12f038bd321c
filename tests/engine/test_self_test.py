"""The known-answer test at a device's first use of a curve."""

import numpy as np
import pytest

import ecbatch
from ecbatch import DeviceError, _native, p256, sm2, sm9
from ecbatch._base.devices import Device
from ecbatch._base.domain import HASHING
from ecbatch._curves.named import CURVES, EDWARDS_CURVES, MONTGOMERY_CURVES
from ecbatch._engine import automatic, self_test
from ecbatch._ops.catalog import example_of, operations_of
from support.native import spoiling
from support.oracles import oracle
from support.rows import assert_rows
from support.sm9_calls import CALLS, MASTER_CALLS
from support.sm9_calls import example_of as sm9_example

SUBJECTS = {curve.name: curve for curve in (*CURVES, *MONTGOMERY_CURVES, *EDWARDS_CURVES, sm9)}
SUBJECTS |= {f"{curve.name}.field": curve.field for curve in CURVES}


@pytest.fixture
def untested(monkeypatch):
    """Gives a function that spoils one operation on one back end, and returns a log of all."""
    monkeypatch.setattr(self_test, "_passed", set())
    monkeypatch.setattr(self_test, "_refused", {})
    self_test._require_halves.cache_clear()
    run = _native.run

    def install(faulty_backend=None, operation=None, stand_in=None):
        log, spoiled = [], spoiling(run, faulty_backend, operation, stand_in)

        def logged(backend, ordinal, suite, name, *rest, **options):
            log.append((backend, suite, name))
            return spoiled(backend, ordinal, suite, name, *rest, **options)

        monkeypatch.setattr(_native, "run", logged)
        return log

    return install


@pytest.mark.parametrize("name", ["hash", *SUBJECTS])
def test_the_answers_are_the_references(name):
    domain = SUBJECTS[name]._domain if name in SUBJECTS else HASHING
    example = example_of(domain)
    cases = [
        (each, case) for each in operations_of(example) for case in each.known_answers(example)
    ]
    assert example.suite == domain.suite
    assert len(cases) >= (3 if name.startswith("x") else 5)
    assert all(self_test.is_answered(Device("reference"), example, *case) for case in cases)


@pytest.mark.parametrize(
    ("operation", "call"),
    [
        ("field_sqrt", lambda device: ecbatch.PrimeField(13).add(1, 2, device=device)),
        ("field_mul", lambda device: sm2.field.add(1, 2, device=device)),
        ("verify", lambda device: ecbatch.Curve(17, 2, 2, 5, 1, 19).fpmul(1, device=device)),
        ("ecdh", lambda device: ecbatch.brainpoolP512r1.fpmul(1, device=device)),
    ],
)
def test_fields_and_other_curves_take_it_too(native_device, untested, operation, call):
    untested(native_device, operation)
    with pytest.raises(DeviceError, match=rf"self-test .*{operation}"):
        call(native_device)


@pytest.mark.parametrize(
    ("name", "operation"),
    [
        *(("x25519", operation) for operation in ("public_keys", "ecdh")),
        *(("ed25519", name) for name in ("public_keys", "sign", "verify", "fpmul", "upmul")),
        ("x448", "ecdh"),
        ("ed448", "verify"),
    ],
)
def test_the_25519_and_448_curves_take_it_too(native_device, untested, name, operation):
    untested(native_device, operation)
    with pytest.raises(DeviceError, match=rf"self-test .*{name}, {operation}"):
        ecbatch.curve(name).generate_keys(1, device=native_device)


@pytest.mark.parametrize("call", [c for c in (*MASTER_CALLS, *CALLS) if "-der" not in c])
def test_sm9_takes_it_for_each_operation(fast_device, untested, call):
    example = sm9_example(call)
    operation = example.method.replace(".", "_").replace("exchange_keys", "encrypt_keys")
    log = untested(fast_device, operation)
    with pytest.raises(DeviceError, match=rf"self-test .*sm9, {operation}\)"):
        example.run(example.operands, device=fast_device)
    assert [name for _, suite, name in log if suite == "sm9"] == [operation]


def test_sm9_takes_it_once_for_an_operation(native_device, untested):
    log = untested()
    for _ in range(2):
        sm9.g1.fpmul(1, device=native_device)
        sm9.generate_keys(1, device=native_device)
    first = ["g1_fpmul"] * 2 + ["generate_keys"] * 2
    assert [name for _, suite, name in log if suite == "sm9"] == first + first[1:3]


@pytest.mark.parametrize("curve", [ecbatch.brainpoolP384r1, ecbatch.Curve(17, 2, 2, 5, 1, 19)])
def test_a_curve_is_tested_even_if_its_suite_has_passed(native_device, untested, curve):
    log = untested()
    for other in (ecbatch.p192, ecbatch.p384) * 2:
        other.fpmul(1, device=native_device)
    assert [name for *_, name in log[-3:]] == ["fpmul"] * 3
    untested(native_device, "ecdh")
    with pytest.raises(DeviceError, match=rf"self-test .*{curve.name}, ecdh"):
        curve.fpmul(1, device=native_device)


def test_a_field_does_not_wait_for_the_test_of_a_curve(untested):
    log = untested()
    p256.field.neg(1, device="cpu")
    assert all(name.startswith("field_") for *_, name in log)


def test_it_runs_once_for_each_curve_and_before_the_call(native_device, untested):
    log = untested()
    for curve in (sm2, sm2, p256, sm2):
        curve.negate(oracle(curve.name).point(1), device=native_device)
    of_p256 = ["sub", "generate_keys", "public_keys", "public_keys", "ecdh", "hash_to_curve"]
    of_p256 += ["sign", "sign", "verify"]
    of_sm2 = [*of_p256, "encrypt", "decrypt", "exchange_finish"]
    of_hashing, twice = ["hash"] * 6 + ["hash160"], ["negate"] * 2
    assert [name for *_, name in log] == of_hashing + of_sm2 + twice + of_p256 + twice


def repeat_the_first_result(monkeypatch, operation):
    run = _native.run

    def stuck(backend, ordinal, suite, name, operands, out, *rest, **options):
        any_bad = run(backend, ordinal, suite, name, operands, out, *rest, **options)
        if name == operation:
            out[:] = out[0]
        return any_bad

    monkeypatch.setattr(_native, "run", stuck)


@pytest.mark.parametrize("operation", ["sign", "generate_keys"])
def test_a_device_whose_randomness_is_stuck_is_refused(untested, monkeypatch, operation):
    repeat_the_first_result(monkeypatch, operation)
    with pytest.raises(DeviceError, match=rf"self-test .*p256, {operation}"):
        p256.fpmul(1, device="cpu")


@pytest.mark.parametrize("operation", ["sign", "encapsulate", "exchange_start"])
def test_a_device_whose_sm9_nonces_are_stuck_is_refused(untested, monkeypatch, operation):
    example = sm9_example(operation)
    repeat_the_first_result(monkeypatch, operation)
    with pytest.raises(DeviceError, match=rf"self-test .*sm9, {operation}"):
        example.run(example.operands, device="cpu")


@pytest.mark.test_build
@pytest.mark.parametrize(
    "operation", ["public_keys", "ecdh", "sign", "verify", "hash", "encrypt", "decrypt"]
)
def test_a_device_that_fails_is_refused_for_everything(native_device, untested, operation):
    log = untested(native_device, operation)
    calls = [
        lambda device: sm2.fpmul(1, device=device),
        lambda device: ecbatch.hash("sm3", b"", device=device),
    ]
    for call in calls[::-1] if operation == "hash" else calls:
        with pytest.raises(
            DeviceError, match=rf"self-test gave a wrong result \(\w+, {operation}\)"
        ):
            call(native_device)
    assert log[-1][2] == operation
    assert "fpmul" not in [name for *_, name in log]
    other = "_model" if native_device == "cpu" else "cpu"
    assert_rows(sm2.fpmul(1, device=other), [oracle("sm2").point(1)])


@pytest.mark.parametrize("operation", ["encrypt", "decrypt"])
def test_a_device_that_rewrites_wrongly_is_refused(untested, monkeypatch, operation):
    run = _native.run

    def spoiled(*arguments, target, **options):
        any_bad = run(*arguments, target=target, **options)
        if arguments[3] == operation:
            target[0] ^= 1
        return any_bad

    monkeypatch.setattr(_native, "run", spoiled)
    with pytest.raises(DeviceError, match=rf"self-test .*sm2, {operation}"):
        sm2.fpmul(1, device="cpu")


def test_auto_and_info_pass_over_a_gpu_that_failed(untested, monkeypatch):
    log = untested("cuda", "verify", stand_in="cpu")
    monkeypatch.setattr(_native, "gpu_count", lambda: 1)
    monkeypatch.setattr(_native, "open_gpu", lambda _: "a GPU")
    monkeypatch.setattr(self_test, "_warn_if_it_compiles", lambda _: None)
    monkeypatch.setattr(automatic, "choice", automatic.Choice())
    monkeypatch.setattr("ecbatch._base.devices.started", set())
    assert "cuda" in ecbatch.info()["devices"]
    with pytest.warns(RuntimeWarning, match="cuda:0 is refused: its self-test"):
        points = sm2.fpmul(np.full(5000, 3), device="auto", threads=1)
    assert_rows(points, [oracle("sm2").point(3)] * 5000)
    assert log[-1] == ("cpu", "sm2", "fpmul")
    assert "cuda" not in ecbatch.info()["devices"]
    assert "self-test" in ecbatch.info()["cuda_error"]


def test_a_test_that_could_not_run_is_taken_again(untested, monkeypatch):
    def no_memory(*_, **__):
        raise DeviceError("out of memory")

    with monkeypatch.context() as patch:
        patch.setattr(_native, "run", no_memory)
        with pytest.raises(DeviceError, match="out of memory"):
            sm2.fpmul(1, device="cpu")
    log = untested()
    assert_rows(sm2.fpmul(1, device="cpu"), [oracle("sm2").point(1)])
    assert ("cpu", "sm2", "verify") in log
