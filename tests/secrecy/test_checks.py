"""That checks/ covers every call, and that its checks can fail."""

import inspect
import re
import subprocess
import sys
from dataclasses import replace
from functools import partialmethod

import numpy as np
import pytest

import ecbatch
from checks import nonces
from checks.cases import patterns
from checks.cases.calls import UNCHECKED, gpu_cases, subjects
from checks.cases.curves import CFRG_CURVES
from checks.cases.forms import current_form
from checks.cases.operands import Operands, operands_for
from checks.constant_time import machine_code, nsight, timing
from checks.fuzz.targets import curves as fuzzed_names
from checks.soak import __main__ as soak
from ecbatch import _native, sm9
from ecbatch._base.names import _by_alias
from ecbatch._engine import running, self_test
from support import ROOT
from support.native import counted, spoiling
from support.processes import SANITIZED, forks_beside_threads, run_python

SUBJECTS = pytest.mark.parametrize("subject", list(subjects()), ids=lambda subject: subject.name)


@SUBJECTS
def test_every_call_is_checked_or_has_a_reason(subject):
    names = ecbatch.__all__ if subject.owner is ecbatch else dir(subject.owner)
    public = {n for n in names if n[0] != "_" and inspect.isroutine(getattr(subject.owner, n))}
    if not subject.curve._domain.has_map:
        public.discard("hash_to_curve")  # which only raises
    assert public - UNCHECKED.keys() <= {call.name for call in subject.calls} <= public


def test_every_group_of_sm9_is_a_subject():
    groups = [getattr(sm9, name) for name in dir(sm9) if name[0] != "_"]
    groups = [each for each in groups if not isinstance(each, int | str) and not callable(each)]
    assert [sm9, *groups] == [subject.owner for subject in subjects() if subject.curve is sm9]


@SUBJECTS
def test_each_call_takes_each_pattern_and_asks_for_wiping(subject, monkeypatch):
    run, wiped = _native.run, []
    for name in patterns.NAMES:
        operands = operands_for(subject.curve, patterns.secrets(name, subject.curve, 3), "cpu")
        for call in subject.calls:
            function = call.bind(subject.owner, operands, "cpu")
            with monkeypatch.context() as patch:
                patch.setattr(
                    _native, "run", lambda *a, **k: wiped.append(k["secret"]) or run(*a, **k)
                )
                result = function()
            rows = {len(part) for part in (result if isinstance(result, tuple) else [result])}
            is_whole_sum = call.name in ("sum", "msm") and "groups" not in call.operands
            assert rows == {1 if is_whole_sum or call.name.endswith("master_public") else 3}
    assert set(wiped) == {True}


def _listed(result):
    if isinstance(result, tuple):
        return list(zip(*map(_listed, result), strict=True))
    if isinstance(result, list):  # of silent payments
        return result
    return [bytes(memoryview(row)) for row in result]


@SUBJECTS
def test_each_call_gives_what_the_cpu_gives(gpu, subject):
    """Short enough to put every call under compute-sanitizer. The rows end inside a warp."""
    operands = operands_for(subject.curve, subject.random_secrets(37), "cpu")
    for call in subject.calls:
        if call.on_device:
            first, second, found = (
                _listed(call.bind(subject.owner, operands, device)())
                for device in ("cpu", "cpu", gpu)
            )
            assert found == first if first == second else len(set(found)) == 37, str(call)


def test_the_calls_of_sm9_take_the_paths_that_they_name(monkeypatch):
    """Without them, a call keeps only its master's pairing value and the generators' tables."""
    monkeypatch.setattr(self_test, "require_passed", lambda *_: None)
    operands = operands_for(sm9, sm9.generate_keys(2, device="cpu"), "cpu")
    named = [(subject, call) for subject in subjects() for call in subject.calls if call.tables]
    named = [(subject, call) for subject, call in named if subject.curve is sm9]
    pairs = [(subject, call) for subject, call in named if call.tables == "without"]
    assert {call.name for _, call in pairs} == {call.name for _, call in named}
    for subject, call in pairs:
        without = call.bind(subject.owner, operands, "cpu")
        with_tables = replace(call, tables="with").bind(subject.owner, operands, "cpu")
        ecbatch.clear_caches()
        without()
        kept = _native.cpu_table_bytes()
        with_tables()
        assert _native.cpu_table_bytes() > kept, call


def test_the_calls_on_keys_that_repeat_take_combs():
    (subject,) = (each for each in subjects() if each.name == "sm2")
    operands = operands_for(subject.curve, subject.random_secrets(9), "cpu")
    combs = []
    for call in (call for call in subject.calls if call.tables):
        with counted() as counts:
            call.bind(subject.owner, operands, "cpu")()
        combs.append(counts["combs"])
    assert combs == [2, 1]


@pytest.mark.parametrize("name", CFRG_CURVES)
def test_each_long_loop_reaches_native_code_in_both_forms(name, monkeypatch):
    cases, options, seen = (
        list(gpu_cases(list(subjects()), f"^{name}")),
        running._native_options,
        [],
    )
    monkeypatch.setattr(
        running, "_native_options", lambda *a: seen.append(a[0].form.name.lower()) or options(*a)
    )
    for subject, call in cases:
        operands = Operands(subject.curve, subject.random_secrets(2), "cpu")
        call.bind(subject.owner, operands, "cpu")()
        assert (seen[-1], current_form()) == (call.form or "fastest", "fastest")
    looping = {call.name for _, call in cases} - {"generate_keys"}
    for form in "integers", "doubles":
        named = [call.name for _, call in cases if str(call).endswith(f" on {form}")]
        assert sorted(named) == sorted(looping)


@pytest.mark.parametrize("name", ["ed25519", "ed448"])
def test_the_patterns_survive_as_edwards_scalars(name):
    curve = CFRG_CURVES[name]
    n = curve._domain.cfrg.n
    tiny, sparse, dense = (
        [int.from_bytes(row, "little") % n for row in patterns.secrets(pattern, curve, 20)]
        for pattern in ("tiny", "sparse", "dense")
    )
    assert min(tiny) == 0 < max(tiny) < 256
    assert {k.bit_count() for k in sparse} == {2}
    assert {k.bit_count() for k in dense} == {n.bit_length() - 3}


def test_the_t_test_finds_a_small_difference_under_noise_and_no_other():
    draw = np.random.default_rng(3)
    is_fixed = draw.random(4000) < 0.5
    cycles = draw.normal(10**6, 100, 4000) + np.arange(4000) % 4 * 5000
    cycles[::97] += 10**6
    assert timing.largest_t(cycles, is_fixed) < timing.LIMIT
    assert timing.largest_t(cycles + 30 * is_fixed, is_fixed) > timing.LIMIT


def test_a_carry_that_guards_an_instruction_is_found():
    def listing(*instructions):
        return "".join(f"/*{at:03x}0*/   {each} ;\n" for at, each in enumerate(instructions))

    spill = "@P1 LOP3.LUT R3, R3, 0x2, RZ, 0xfc, !PT"
    carry, test = "IMAD.WIDE.U32.X R4, P1, R6, R7, R4, P0", "ISETP.NE.AND P1, PT, R2, RZ, PT"
    reads_only = "IADD3.X R4, P0, R4, R5, RZ, P1, !PT"
    assert machine_code.guarded_by_carries(listing(test, carry, spill)) == 1
    assert machine_code.guarded_by_carries(listing(carry, test, reads_only, spill)) == 0
    # Only the first branch leads to the last instruction.
    for before, after, found in (test, carry, 0), (carry, test, 1):
        branching = listing(before, "@P0 BRA 0x40", after, "BRA 0x50", spill)
        assert machine_code.guarded_by_carries(branching) == found


def test_a_stack_is_found():
    usage = " Function one:\n  REG:48 STACK:0 SHARED:0\n Function two:\n  REG:9 STACK:64 SHARED:0\n"
    assert machine_code.stacks(usage) == [("one", 0), ("two", 64)]


@pytest.mark.parametrize(
    ("metric", "kinds"),
    [(nsight.SECTORS, {"sectors"}), (nsight.UNGUARDED, {"predication"}), (nsight.CONFLICTS, set())],
)
def test_one_unit_of_an_exact_counter_is_a_leak(metric, kinds):
    counters = dict.fromkeys(nsight.METRICS, 10**6)
    assert nsight.judge([counters, counters | {metric: 10**6 + 1}])[0] == kinds


def test_repeats_are_counted_on_whole_tags():
    tags = np.array([[1, 2], [1, 3], [4, 2], [1, 2], [5, 6], [1, 2]], np.uint64)
    assert nonces.count_repeats(tags) == 2
    assert nonces.count_repeats(tags[:3]) == 0


@forks_beside_threads
def test_no_nonce_or_key_repeats_across_threads_and_forks():
    command = [sys.executable, "-m", "checks.nonces", "--rows=6000", "--device=cpu"]
    command += ["--only=^(sm2|p256|secp256k1|p521|secp160r1|x25519|ed448)$"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.stdout.endswith("13 passed, 0 failed\n"), done.stdout + done.stderr


@forks_beside_threads
def test_nor_on_sm9():
    command = [sys.executable, "-m", "checks.nonces", "--rows=3000", "--device=cpu", "--only=sm9"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert done.stdout.endswith("6 passed, 0 failed\n"), done.stdout + done.stderr


def test_each_draw_of_sm9_would_show_a_repeated_nonce(monkeypatch):
    draws = nonces.sm9_draws()
    for name in "sign", "encapsulate", "encrypt", "exchange_start":
        repeating = partialmethod(getattr(type(sm9), name), unsafe_nonces=[2**200, 2**201, 2**200])
        monkeypatch.setattr(type(sm9), name, repeating)
    tags = {what: draw(3, "cpu")[:, :16].copy().view(np.uint64) for what, draw in draws.items()}
    assert [nonces.count_repeats(each) for each in tags.values()] == [1, 1, 1, 1, 0]


def run_soak(device, *flags):
    with pytest.raises(SystemExit) as caught:
        soak.main(["--rows=96", "--seconds=0", f"--device={device}", *flags])
    return caught.value.code


@pytest.mark.slow_on("_model")
def test_a_short_soak(native_device, capsys):
    assert run_soak(native_device, "--only=^(?!.* on |sm9)") == 0
    assert "90 accepted, 6 refused, 0 wrong" in capsys.readouterr().out


@pytest.mark.parametrize("name", CFRG_CURVES)
def test_a_short_soak_in_each_form(native_device, name, capsys):
    rows = 6 if native_device == "_model" else 96  # The model of doubles is slow.
    assert run_soak(native_device, f"--only=^{name} ", f"--rows={rows}") == 0
    counts = {"cpu": (90, 6), "_model": (2, 1), "cuda": (45, 3)}[native_device]
    line = "round trips: {} accepted, {} refused, 0 wrong".format(*counts)
    assert capsys.readouterr().out.count(line) == (1 if native_device == "cpu" else 2)


def test_a_short_soak_of_sm9(native_device, capsys):
    rows, accepted = (20, 0) if native_device == "_model" else (240, 16)  # The model is slow.
    assert run_soak(native_device, "--only=sm9", f"--rows={rows}") == 0
    assert f"{accepted} accepted, 8 refused, 0 wrong" in capsys.readouterr().out


@pytest.mark.test_build
@pytest.mark.parametrize(
    ("operation", "failing"),
    [
        ("verify", ["round trips", "against the CPU"]),
        ("decapsulate", ["round trips", "against the CPU"]),
        ("decrypt", ["round trips", "against the CPU"]),
        ("exchange_finish", ["round trips", "against the CPU"]),
        ("gt_pow", ["against the CPU"]),
    ],
)
def test_the_soak_finds_a_wrong_row_of_sm9(monkeypatch, capsys, operation, failing):
    run = _native.run

    def spoiled(backend, ordinal, suite, called, operands, out, status, *rest, **options):
        any_bad = run("cpu", ordinal, suite, called, operands, out, status, *rest, **options)
        if (backend, called) != ("_model", operation):
            return any_bad
        if out is None:
            status[:] = status * any_bad == 0
            return True
        out[:, -1] += 1
        out[::2, 0] ^= 1
        return any_bad

    monkeypatch.setattr(self_test, "require_passed", lambda *_: None)
    monkeypatch.setattr(_native, "run", spoiled)
    assert run_soak("_model", "--only=sm9", "--rows=160") == 1
    assert re.findall("FAILED sm9, (.*):", capsys.readouterr().out) == failing


@pytest.mark.test_build
@pytest.mark.parametrize("operation", ["verify_digest", "add"])
@pytest.mark.parametrize("name", ["p256", "p224"])
def test_the_soak_finds_a_wrong_row(monkeypatch, operation, name):
    monkeypatch.setattr(_native, "run", spoiling(_native.run, "_model", operation, "cpu"))
    assert run_soak("_model", f"--only={name}", "--rows=320") == 1


@pytest.mark.test_build
@pytest.mark.parametrize(
    ("name", "operation", "failing"),
    [
        ("x25519", "public_keys", ["round trips", "against the CPU"]),
        ("x448", "ecdh", ["round trips", "against the CPU"]),
        ("ed25519", "verify", ["round trips", "against the CPU"]),
        ("ed448", "upmul", ["against the CPU"]),
    ],
)
def test_the_soak_finds_a_wrong_row_in_one_form(monkeypatch, capsys, name, operation, failing):
    run = _native.run

    def spoiled_on_doubles(backend, ordinal, suite, called, operands, out, *rest, **options):
        any_bad = run("cpu", ordinal, suite, called, operands, out, *rest, **options)
        if (backend, called, current_form()) != ("_model", operation, "doubles"):
            return any_bad
        if out is not None:
            out[::2, 0] ^= 1
        return any_bad and out is not None

    monkeypatch.setattr(_native, "run", spoiled_on_doubles)
    assert run_soak("_model", f"--only=^{name} ", "--rows=160") == 1
    failed = re.findall("FAILED (.*):", capsys.readouterr().out)
    assert failed == [f"{name} on doubles, {what}" for what in failing]


@pytest.mark.skipif(not SANITIZED, reason="for the checking build")
@pytest.mark.parametrize(
    ("fault", "report"),
    [
        ("Field(p256, 'p', 'cpu').check('add', [(p256.p, 0, 0, 0)])", "assertion failed: are_red"),
        ("Field(p256, 'n', '_model').check('sqr', [(p256.n, 0, 0, 0)])", "assertion failed: are_"),
        ("hash('sm3', as_strided(np.zeros(2000, np.uint8), (2010,)))", "heap-buffer-overflow"),
    ],
)
def test_the_checking_build_stops_at_a_fault(fault, report):
    code = f"""if True:
        import sys, numpy as np
        sys.path += {[str(ROOT), str(ROOT / "tests")]!r}
        from numpy.lib.stride_tricks import as_strided
        from ecbatch import hash, p256
        from support.fields import Field
        {fault}
    """
    done = run_python(code)
    assert done.returncode != 0
    assert report in done.stderr


def test_the_fuzzer_knows_every_name_of_a_curve():
    assert _by_alias == fuzzed_names._NAMES
