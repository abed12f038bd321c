"""An example of every call that a curve has, for the tests of what all calls have in common."""

import functools

import pytest

from ecbatch import reference
from ecbatch._curves.named import EDWARDS_CURVES, MAIN_CURVES, MONTGOMERY_CURVES
from support import cfrg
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


def _each(*lists):
    pairs = [
        pytest.param(curve, call, id=f"{curve.name}-{call}")
        for common, own in lists
        for curve in (*MAIN_CURVES, *MONTGOMERY_CURVES, *EDWARDS_CURVES)
        for call in (common if curve in MAIN_CURVES else []) + own.get(curve.name, [])
    ]
    return pytest.mark.parametrize(("curve", "call"), pairs)


_VALUES, _VERDICTS = (VALUE_CALLS, _OWN_VALUE_CALLS), (VERDICT_CALLS, _OWN_VERDICT_CALLS)
each_value_call, each_verdict_call = _each(_VALUES), _each(_VERDICTS)
each_curve_and_call = _each(_VALUES, _VERDICTS)


def gives_verdicts(call):
    return "verify" in call or call in VERDICT_CALLS


@functools.cache
def example_of(name, call):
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
