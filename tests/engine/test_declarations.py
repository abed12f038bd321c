"""The declarations of the operations, against native code and the public calls."""

import ast
import inspect
from pathlib import Path

import pytest

import ecbatch
from ecbatch import InvalidRowError, _native, ed25519, p256, secp256k1, sm2, sm9
from ecbatch._base.domain import HASHING
from ecbatch._base.status import CAUSE_BITS, Cause
from ecbatch._curves.named import CURVES, EDWARDS_CURVES, MONTGOMERY_CURVES
from ecbatch._ops.calls import row_call
from ecbatch._ops.catalog import operations_of
from ecbatch._ops.options import HASHES, FieldForm, TableUse
from support import ROOT

OWNERS = [*CURVES, *MONTGOMERY_CURVES, *EDWARDS_CURVES, sm9, *(curve.field for curve in CURVES)]
DOMAINS = [HASHING, *(owner._domain for owner in OWNERS)]
PROBES = {"mod_p", "mod_n", "chain_mod_p", "chain_mod_n", "map_to_curve", "fp12", "doubles"}
PROBES |= {"lane_field", "cpu_form"}
MANUAL = ROOT / "docs" / "api.md"


@pytest.mark.parametrize("backend", [*_native.BACKENDS, *["cuda"] * bool(_native.CUDA_BUILD)])
def test_native_code_has_the_declared_operations_and_no_other(backend):
    declared = {}
    for domain in DOMAINS:
        names = (each.name for each in operations_of(domain))
        here = (name for name in names if backend == "cpu" or not name.endswith("partial_sums"))
        declared.setdefault(domain.suite, set()).update(here)
    native = _native.operations(backend)
    if _native.TEST_BUILD:
        native = {suite: set(names) - PROBES for suite, names in native.items() if suite != "probe"}
    assert {suite: set(names) for suite, names in native.items()} == declared


def test_native_code_has_the_same_enums_and_room_for_the_operands():
    only_in_python = {"TOO_LONG": 21, "UNEXPECTED_LENGTH": 26}
    assert _native.CAUSES | only_in_python == {each.name: each.value for each in Cause}
    assert list(_native.HASH_NAMES.items()) == [(name, i) for i, name in enumerate(HASHES)]
    assert {each.name: each.value for each in TableUse} == _native.TABLE_USES
    assert {each.name.lower(): each.value for each in FieldForm} == _native.FIELD_FORMS
    assert _native.CAUSE_BITS == CAUSE_BITS
    counts = {len(each.operands) for domain in DOMAINS for each in operations_of(domain)}
    assert max(counts) <= _native.MOST_OPERANDS


@pytest.mark.parametrize("owner", [*OWNERS, sm9.g1, sm9.g2, sm9.gt], ids=lambda o: repr(o)[:28])
def test_every_batch_call_names_an_operation_that_has_its_operands(owner):
    calls = [call for name, call in inspect.getmembers(owner, inspect.ismethod) if name[0] != "_"]
    calls = [call for call in calls if "progress" in inspect.signature(call).parameters]
    assert calls
    for call in calls:
        assert inspect.signature(call).return_annotation != "Any"
        if (
            call.__name__ not in ("generate_keys", "explain", "schnorr_explain", "sum", "msm")
            and call != sm2.exchange_start
        ):
            parameters = inspect.signature(call).parameters.values()
            operands = [p.name for p in parameters if p.annotation in ("object", "In[Any, B]")]
            assert list(row_call(call, "").operands) == [
                n for n in operands if n != "unsafe_nonces"
            ]


POINT = p256.fpmul(1, device="cpu").tobytes()


@pytest.mark.parametrize(
    ("call", "arguments", "operand", "cause"),
    [
        (p256.ecdh, (1, POINT[::-1]), "public_keys", "not_on_curve"),
        (p256.ecdh, (0, POINT), "keys", "range"),
        (p256.add, (POINT, POINT[1:]), "q", "length"),
        (p256.fpmul, (1, "xy"), "base", "not_hex"),
        (p256.signatures_from_der, (b"0",), "rows", "encoding"),
        (p256.field.pow, (1, -1), "exponents", "negative"),
        (secp256k1.recover, (bytes(32), POINT, 5), "v", "range"),
        (sm2.decrypt, (1, b"\4" + bytes(99)), "ciphertexts", "infinity"),
        (ed25519.sign, (bytes(32), [None]), "messages", "null"),
        (sm9.sign_keys, (0, "user"), "master", "range"),
        (ecbatch.hash, ("sm3", "\ud800"), "messages", "not_unicode"),
    ],
)
def test_an_error_names_the_parameter_and_the_cause(call, arguments, operand, cause, device):
    with pytest.raises(InvalidRowError) as caught:
        call(*arguments, device=device)
    assert (caught.value.operand, caught.value.cause) == (operand, cause)
    assert f"row 0: {caught.value.reason} (" in str(caught.value)


def test_so_does_that_of_a_conversion():
    for convert, operand in ((ecbatch.from_ints, "values"), (ecbatch.to_array, "rows")):
        with pytest.raises(InvalidRowError) as caught:
            convert([None], 4)
        assert (caught.value.operand, caught.value.cause) == (operand, "null")


def test_the_manual_has_every_cause_that_a_row_can_raise():
    text = MANUAL.read_text(encoding="utf-8")
    assert [each for each in Cause if f"`{each.name.lower()}`" not in text] == [Cause.RETRY]


def test_no_layer_imports_a_public_name_from_the_package():
    root = Path(ecbatch.__file__).parent
    taken = {
        name.name
        for path in root.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and path != root / "__init__.py"
        if node.module == "ecbatch" or (not node.module and path.parents[node.level - 1] == root)
        for name in node.names
    }
    assert taken == {"_native", "reference"}
