"""BIP-340: known answers, coincurve, and the edges of verification."""

import random

import coincurve
import numpy as np
import pytest

from ecbatch import FormatWarning, reference, secp256k1
from support.oracles import oracle
from support.rows import affordable, assert_rows, limb_form, pack, rows, to_der

GROUP = oracle("secp256k1")
N = GROUP.n


def column(cases, field):
    return [bytes.fromhex(case[field]) for case in cases]


def coincurve_accepts(key, message, signature):
    return coincurve.PublicKeyXOnly(key).verify(signature, message)


def test_the_vectors_of_the_proposal(vectors, device):
    cases = vectors("schnorr_bip340_secp256k1")
    operands = (column(cases, field) for field in ("pk", "msg", "sig"))
    found = secp256k1.schnorr_verify(*operands, device=device)
    assert_rows(found, [case["valid"] for case in cases], [case["name"] for case in cases])
    cases = affordable(device, [case for case in cases if "sk" in case])
    operands = (column(cases, field) for field in ("sk", "msg", "aux_rand"))
    assert_rows(secp256k1.schnorr_sign(*operands, device=device), column(cases, "sig"))


def test_we_repeat_and_verify_coincurve_signatures(device):
    keys = [pack(d) for d in affordable(device, [1, N - 1, *GROUP.scalars("schnorr", 150)], 2)]
    draw = random.Random(1)
    messages, aux = ([draw.randbytes(32) for _ in keys] for _ in range(2))
    peers = list(map(coincurve.PrivateKey, keys))
    theirs = list(map(coincurve.PrivateKey.sign_schnorr, peers, messages, aux))
    assert_rows(secp256k1.schnorr_sign(keys, messages, aux=aux, device=device), theirs)
    xs = secp256k1.public_keys(keys, device=device)[:, :32]
    assert_rows(secp256k1.schnorr_verify(xs, messages, theirs, device=device), [True] * len(keys))


@pytest.mark.parametrize("key", [1, 6], ids=["even y", "odd y"])
def test_one_key_and_messages_of_any_length(device, key):
    assert GROUP.times_g(key)[1] % 2 == (key == 6)
    lengths = affordable(device, [*range(140), 2**14 + 1, 2**20, 2**20 + 65], 2)
    messages, x = [random.Random(n).randbytes(n) for n in lengths], GROUP.point(key)[:32]
    signatures = rows(secp256k1.schnorr_sign(key, messages, device=device))
    assert all(coincurve_accepts(x, *row) for row in zip(messages, signatures, strict=True))
    messages[-1] = messages[-1][:-1] + bytes([messages[-1][-1] ^ 1])
    found = secp256k1.schnorr_verify(x, messages, signatures, device=device)
    assert_rows(found, [True] * (len(messages) - 1) + [False])


def test_many_rows_under_one_key(native_device):
    # So many that the key gets a table.
    count, x = 200_001 if native_device == "cuda" else 1200, GROUP.point(6)[:32]
    signatures = secp256k1.schnorr_sign(6, np.zeros((count, 5), np.uint8), device=native_device)
    assert len(np.unique(signatures[:, :16].copy().view("V16"))) == count
    assert all(coincurve_accepts(x, bytes(5), row) for row in rows(signatures[::97]))
    signatures[::3, 50] ^= 1
    found = secp256k1.schnorr_verify(x, bytes(5), signatures, device=native_device)
    assert np.array_equal(found, np.arange(count) % 3 != 0)


def test_edges_of_verification_as_coincurve_has_them(device):
    x, message = GROUP.gx, b"hello"  # The key is 1, and its y is even.

    def signed(r, k):
        """The signature for which a verifier computes k G."""
        return pack(r, (k + reference.bip340._tagged("challenge", pack(r, x) + message)) % N)

    even, odd = GROUP.times_g(2)[0], GROUP.times_g(6)[0]
    cases = {
        "even y": signed(even, 2),
        "its negative": signed(even, -2),
        "odd y": signed(odd, 6),
        "odd y, negated": signed(odd, -6),
        "infinity, r = 0": signed(0, 0),
        "infinity, r = 1": signed(1, 0),
        "s = 0": pack(even, 0),
    }
    expected = [coincurve_accepts(pack(x), message, row) for row in cases.values()]
    assert expected == [True, False, False, True, False, False, False]
    for keys in (pack(x), [pack(x)] * len(cases)):
        found = secp256k1.schnorr_verify(keys, message, [*cases.values()], device=device)
        assert_rows(found, expected, list(cases))


@pytest.mark.parametrize("x", [0, 5, GROUP.p, GROUP.p + 1])
def test_a_bad_single_key_verifies_nothing(device, x):
    # With infinity for the key, these would be valid.
    signatures = [pack(GROUP.times_g(k)[0], k) for k in (1, 2)]
    assert_rows(secp256k1.schnorr_verify(pack(x), b"", signatures, device=device), [False] * 2)


def test_the_limb_form(device):
    expected = pack(*reference.bip340.sign(GROUP, 6, b"row", bytes(32)))
    found = secp256k1.schnorr_sign(limb_form([pack(6)]), b"row", bytes(32), device=device)
    assert np.array_equal(found, limb_form([expected]))
    key = limb_form([GROUP.point(6)[:32]])
    assert_rows(secp256k1.schnorr_verify(key, b"row", found, device=device), [True])


def test_a_whole_key_or_der_is_named(device):
    signature, key = rows(secp256k1.schnorr_sign(1, b"row", device=device))[0], GROUP.point(1)
    with pytest.warns(FormatWarning, match="x-only key has the wrong length: it has 64 bytes"):
        assert_rows(secp256k1.schnorr_verify([key], b"row", signature, device=device), [False])
    with pytest.warns(FormatWarning, match="not 64 bytes"):
        secp256k1.schnorr_verify(key[:32], b"row", [to_der(signature)], device=device)
