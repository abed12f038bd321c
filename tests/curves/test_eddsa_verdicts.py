"""The rules by which Ed25519 and Ed448 verify, and the diagnosis of the rows that they refuse."""

import base64
import hashlib

import nacl.exceptions
import nacl.signing
import numpy as np
import pytest

import ecbatch
from ecbatch import FormatWarning
from ecbatch._base.status import CAUSE_BITS, CAUSE_MASK, Cause
from ecbatch._engine.execution import Execution
from ecbatch._ops.edwards import VERIFY
from ecbatch.reference import rfc8032
from support.cfrg import (
    GROUPS,
    MISMATCH,
    WIDTHS,
    affordable_in_doubles,
    each_edwards,
    mixed_order_rows,
    openssl_accepts,
    peer_public_key,
    peer_sign,
    point,
    random_rows,
    undecodable_points,
    verification_edges,
)
from support.native import table_bytes
from support.rows import assert_rows

# From so many rows on, a single key has a table.
TABLE_ROWS = {"cpu": 520, "_model": 520, "cuda": 33_000}


def assert_faults(curve, device, cases, one_key=False):
    rows = ((case.public_key, case.message, case.signature) for case in cases)
    keys, messages, signatures = zip(*rows, strict=True)
    execution = Execution(device, None, False)
    operands = {"messages": messages, "signatures": signatures, "context": b""}
    operands["public_keys"] = keys[0] if one_key else keys
    with execution.job(VERIFY, curve._domain, **operands) as job:
        statuses = execution.statuses(job).tolist()
    found = [(Cause(s & CAUSE_MASK), s >> CAUSE_BITS) if s else None for s in statuses]
    pairs = zip(cases, found, strict=True)
    assert not {case.label: (fault, case.fault) for case, fault in pairs if fault != case.fault}


def all_cases(name):
    cofactor = GROUPS[name].cofactor
    mixed = (mixed_order_rows(name, in_key, 40) for in_key in range(cofactor))
    return [*verification_edges(name), *(case for cases in mixed for case in cases)]


@each_edwards
def test_each_rule_and_its_cause(curve, device_and_form):
    cases = affordable_in_doubles(device_and_form, curve.name, verification_edges(curve.name))
    assert_faults(curve, device_and_form, cases)


@each_edwards
def test_points_of_mixed_order(curve, device):
    cofactor, count = GROUPS[curve.name].cofactor, 40 if device in ("cpu", "cuda") else 11
    parts = range(cofactor) if device in ("cpu", "cuda") else (0, 1)
    cases = [case for in_key in parts for case in mixed_order_rows(curve.name, in_key, count)]
    assert {case.fault for case in cases} == {None, MISMATCH}
    assert_faults(curve, device, cases)


@each_edwards
def test_one_key_of_mixed_order_with_a_table(curve, native_device):
    count = TABLE_ROWS[native_device]
    for in_key in (1,) if native_device == "_model" else (0, 1, GROUPS[curve.name].cofactor // 2):
        cases = mixed_order_rows(curve.name, in_key, 520)
        ecbatch.clear_caches()
        assert_faults(curve, native_device, cases[:11])
        without_the_key = table_bytes(native_device)
        assert_faults(curve, native_device, (cases * (count // 520 + 1))[:count], one_key=True)
        assert table_bytes(native_device) > without_the_key


@each_edwards
def test_each_rule_with_one_key(curve, native_device):
    by_key = {}
    for case in verification_edges(curve.name):
        by_key.setdefault(case.public_key, []).append(case)
    faulty = [cases for cases in by_key.values() if any(case.fault for case in cases)]
    for cases in faulty:
        assert_faults(curve, native_device, cases * 2, one_key=True)
    if native_device != "_model":
        # The good key, one of small order, and one for each way of being no point.
        rows = [row for row, _ in undecodable_points(curve.name).values()]
        keys = faulty[0][0].public_key, point(curve.name, 0, 1), rows[0], rows[-1], rows[-3]
        for cases in map(by_key.get, keys):
            copies = TABLE_ROWS[native_device] // len(cases) + 1
            assert_faults(curve, native_device, cases * copies, one_key=True)


@each_edwards
def test_openssl_agrees_except_on_small_orders_and_non_canonical_keys(curve):
    for case in all_cases(curve.name):
        accepts = openssl_accepts(curve.name, case.public_key, case.message, case.signature)
        assert accepts == (case.fault is None) or case.openssl_may_accept, case.label


def test_libsodium_agrees_everywhere():
    for case in all_cases("ed25519"):
        try:
            nacl.signing.VerifyKey(case.public_key).verify(case.message, case.signature)
            accepts = True
        except (nacl.exceptions.BadSignatureError, ValueError):
            accepts = False
        assert accepts == (case.fault is None), case.label


@each_edwards
def test_the_reference_refuses_by_itself(curve):
    # The reference device has refused these before it asks.
    for case in verification_edges(curve.name):
        if case.fault not in (None, MISMATCH):
            operands = case.public_key, case.message, case.signature
            assert not rfc8032.verify(GROUPS[curve.name], *operands), case.label


@each_edwards
def test_every_bit_matters(curve):
    (key,) = random_rows(curve.name, "bits", 1)
    row = peer_public_key(curve.name, key) + b"ab" + peer_sign(curve.name, key, b"ab", b"c") + b"c"
    flips = np.packbits(np.eye(8 * len(row) + 1, 8 * len(row), dtype=np.uint8), axis=1)
    ends = np.cumsum([len(key), 2, 2 * len(key)])
    *operands, contexts = np.split(np.frombuffer(row, np.uint8) ^ flips, ends, axis=1)
    verdicts = curve.verify(*operands, context=contexts, device="cpu")
    assert_rows(verdicts, [False] * 8 * len(row) + [True])


@each_edwards
def test_a_warning_gives_no_advice_about_der(curve, device):
    public_key, width = point(curve.name, 5), WIDTHS[curve.name]
    with pytest.warns(FormatWarning, match=f"it has 70 bytes, not {2 * width} bytes$"):
        assert not curve.verify(public_key, b"m", b"\x30" + bytes(69), device=device).any()
    with pytest.raises(ValueError, match=f"needs a row of {2 * width} bytes$"):
        curve.verify(public_key, b"m", np.zeros((1, 70), np.uint8), device=device)


def diagnosed(curve, *operands, **options):
    codes, findings = curve._diagnose(*operands, digests=False, device="cpu", **options)
    return [findings[code].sentence() for code in codes]


@each_edwards
def test_the_diagnosis_names_a_fault_or_a_convention(curve):
    name, (key,), message = curve.name, random_rows(curve.name, "diagnosis", 1), b"pay \xff"
    public_key, signature = peer_public_key(name, key), peer_sign(name, key, message)
    pem = curve.dump_public_key(public_key).decode()
    digest = hashlib.sha256(message).digest()
    table = {
        "": (public_key, message, signature),
        "the signature does not match": (public_key, b"other", signature),
        "the signature is out of range": (public_key, message, signature[:-1] + b"\x80"),
        "the signature has the wrong length": (public_key, message, signature[:-1]),
        "the public key has a point of small order": (point(name, 0), message, signature),
        "the message is null": (public_key, None, signature),
    }
    conventions = {
        "the message is decoded from hex": (public_key, message.hex(), signature),
        "the message is decoded from base64": (public_key, base64.b64encode(message), signature),
        "white space is cut from the end of the message": (public_key, message + b"\n", signature),
        "the signature is decoded from base64": (
            public_key,
            message,
            base64.b64encode(signature).decode(),
        ),
        "the signature, R||S||message as in NaCl, is cut to R||S": (
            public_key,
            message,
            signature + message,
        ),
        "the public key's first byte is cut": (b"\xed" + public_key, message, signature),
        "the public key is decoded from PEM and the public key is taken out of its"
        " SubjectPublicKeyInfo (load_public_keys)": (pem, message, signature),
        "the message is prehashed (prehash=True)": (
            public_key,
            message,
            peer_sign(name, key, message, prehash=True),
        ),
        "the message is replaced by its sha256 digest": (
            public_key,
            message,
            peer_sign(name, key, digest),
        ),
    }
    table |= {f"would pass if {condition}": row for condition, row in conventions.items()}
    assert diagnosed(curve, *zip(*table.values(), strict=True)) == list(table)


@each_edwards
def test_the_diagnosis_tries_other_variants(curve):
    (key,), context = random_rows(curve.name, "variants", 1), b"cafe"
    empty, pure = (
        "the context is empty (context=b'')",
        "the message is not prehashed (prehash=False)",
    )
    table = {
        "": (context, True),
        "the signature does not match": (b"other", True),
        f"would pass if {empty}": (b"", True),
        f"would pass if {pure}": (context, False),
        f"would pass if {empty} and {pure}": (b"", False),
        "would pass if the context is decoded from hex": (b"\xca\xfe", True),
    }
    signatures = [peer_sign(curve.name, key, b"m", *variant) for variant in table.values()]
    public_key = peer_public_key(curve.name, key)
    for contexts in (context, [context] * len(table)):
        found = diagnosed(curve, public_key, b"m", signatures, context=contexts, prehash=True)
        assert found == list(table)


def test_there_are_no_digests_to_diagnose():
    with pytest.raises(ValueError, match="ed25519 verifies messages, not digests"):
        ecbatch.ed25519._diagnose(bytes(32), bytes(64), bytes(64), digests=True)
