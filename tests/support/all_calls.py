"""An example of every call that a curve has, for the tests of what all calls have in common."""

import functools
from dataclasses import replace

import pytest

import ecbatch
from ecbatch import reference
from ecbatch._curves.named import EDWARDS_CURVES, MAIN_CURVES, MONTGOMERY_CURVES
from support import cfrg, sm9_calls
from support.examples import EXAMPLE_ROWS, VALUE_CALLS, VERDICT_CALLS, Example, examples
from support.oracles import oracle, peer_digest
from support.rows import pack, pack_point, unpack

# Beyond those of `support.examples`.
_OWN_VALUE_CALLS = {
    "sm2": ["hash_to_curve", "encrypt", "decrypt"],
    "p256": ["hash_to_curve"],
    "secp256k1": [
        "hash_to_curve",
        "sign_recoverable",
        "recover",
        "ethereum_addresses",
        "schnorr_sign",
    ],
    **cfrg.VALUE_CALLS,
}
_OWN_VERDICT_CALLS = {"secp256k1": ["schnorr_verify"], **cfrg.VERDICT_CALLS}
GIVING_BYTE_ROWS = {"sign-der", "encrypt", "decrypt"}


def _each(*lists, of_sm9=()):
    pairs = [
        pytest.param(curve, call, id=f"{curve.name}-{call}")
        for common, own in lists
        for curve in (*MAIN_CURVES, *MONTGOMERY_CURVES, *EDWARDS_CURVES)
        for call in (common if curve in MAIN_CURVES else []) + own.get(curve.name, [])
    ]
    pairs += [pytest.param(ecbatch.sm9, call, id=f"sm9-{call}") for call in of_sm9]
    return pytest.mark.parametrize(("curve", "call"), pairs)


_VALUES, _VERDICTS = (VALUE_CALLS, _OWN_VALUE_CALLS), (VERDICT_CALLS, _OWN_VERDICT_CALLS)
each_value_call, each_verdict_call = _each(_VALUES), _each(_VERDICTS)
each_curve_and_call = _each(_VALUES, _VERDICTS)
each_call_of_any_family = _each(_VALUES, _VERDICTS, of_sm9=sm9_calls.CALLS)
# Also the calls of SM9 that take only a master secret, and so always give one row.
each_call_with_masters = _each(_VALUES, _VERDICTS, of_sm9=sm9_calls.MASTER_CALLS + sm9_calls.CALLS)


def gives_verdicts(call):
    return "verify" in call or call in VERDICT_CALLS


@functools.cache
def example_of(name, call):
    if name == "sm9":
        return sm9_calls.example_of(call)
    example = _example_of(name, call)
    if gives_verdicts(call):
        return replace(example, owner=ecbatch.curve(name))
    width = None if call in GIVING_BYTE_ROWS else len(example.expected[0])
    secret_bytes = width if call == "ecdh" else 0
    return replace(example, owner=ecbatch.curve(name), widths=(width,), secret_bytes=secret_bytes)


def _example_of(name, call):
    if name in cfrg.GROUPS:
        return cfrg.example_of(name, call)
    common = examples(name)
    if call in common:
        return common[call]
    group = oracle(name)
    keys, messages, nonces = common["sign"].columns
    digests, points = common["sign_digest"].columns[1], common["public_keys"].expected
    ds, ks = ([unpack(row)[0] for row in column] for column in (keys, nonces))

    def example(expected, **columns):
        return Example(call, tuple(columns), tuple(columns.values()), list(expected), {})

    if call == "hash_to_curve":
        tags = [b"tag" * (1 + 9 * i) for i in range(EXAMPLE_ROWS)]
        hashed = map(functools.partial(reference.rfc9380.hash_to_curve, group), digests, tags)
        return example(map(pack_point, hashed), messages=digests, tags=tags)
    if call in ("encrypt", "decrypt"):
        messages = [message or b"never empty" for message in messages]
    if call == "encrypt":
        parts = map(
            functools.partial(reference.sm2.encrypt, group), map(unpack, points), messages, ks
        )
        whole = (b"\x04" + pack_point(c1) + c3 + c2 for c1, c3, c2 in parts)
        return example(whole, public_keys=points, plaintexts=messages, nonces=nonces)
    if call == "decrypt":
        return example(messages, keys=keys, ciphertexts=example_of(name, "encrypt").expected)
    if call == "sign_recoverable":
        sign = functools.partial(reference.ecdsa.sign_recoverable, group, low_s=True)
        signatures = (pack(r, s) + bytes([v]) for r, s, v in map(sign, ds, digests, ks))
        return example(signatures, keys=keys, digests=digests, nonces=nonces)
    if call == "recover":
        signatures = example_of(name, "sign_recoverable").expected
        return example(points, digests=digests, recoverable=signatures)
    if call == "ethereum_addresses":
        return example((peer_digest("keccak256", row)[12:] for row in points), public_keys=points)
    signatures = [
        pack(*reference.bip340.sign(group, *row)) for row in zip(ds, messages, nonces, strict=True)
    ]
    if call == "schnorr_sign":
        return example(signatures, keys=keys, messages=messages, aux=nonces)
    verdicts = common["verify"].expected
    suspect = [row if verdicts[i] else signatures[i - 1] for i, row in enumerate(signatures)]
    xs = [row[:32] for row in points]
    return example(verdicts, x_only_keys=xs, messages=messages, schnorr=suspect)
