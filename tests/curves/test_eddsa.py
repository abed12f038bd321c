"""Ed25519 and Ed448: keys and signatures, against the RFC and against other libraries."""

import random

import nacl.signing
import numpy as np
import pytest

from ecbatch import InvalidRowError, _native, ed25519
from ecbatch.reference import rfc8032
from support.cfrg import GROUPS, WIDTHS, each_edwards, peer_public_key, peer_sign, random_rows
from support.rows import affordable, assert_rows

KIB, MIB = 2**10, 2**20
BLOCKS = {"ed25519": 128, "ed448": 136}


def assert_signs_and_verifies(curve, device, key, messages, contexts=None, prehash=False):
    """One key's signatures are the peer's, and verify."""
    options = {"context": contexts or b"", "prehash": prehash, "device": device}
    pairs = list(zip(messages, contexts or [b""] * len(messages), strict=True))
    expected = [peer_sign(curve.name, key, *pair, prehash) for pair in pairs]
    labels = [tuple(map(len, pair)) for pair in pairs]
    assert_rows(curve.sign(key, messages, **options), expected, labels)
    verdicts = curve.verify(peer_public_key(curve.name, key), messages, expected, **options)
    assert_rows(verdicts, [True] * len(pairs), labels)


def boundary_lengths(name, heads):
    """After one of these heads, they end next to where a block does, or its padding starts."""
    block = BLOCKS[name]
    ends = (block - 17, block - 16, block - 1, block) if name == "ed25519" else (block - 1, block)
    return sorted({(end - head) % block for head in heads for end in (*ends, block + 1)})


@each_edwards
def test_rfc_vectors(curve, device_and_form, vectors):
    cases = vectors(f"{curve.name}_rfc8032")
    for prehash in (False, True):
        chosen = [case for case in cases if case["variant"].endswith("ph") == prehash]
        keys, public_keys, messages, contexts, signatures = (
            [bytes.fromhex(case[field]) for case in chosen]
            for field in ("sk", "pk", "msg", "context", "sig")
        )
        options = {"context": contexts, "prehash": prehash, "device": device_and_form}
        assert_rows(curve.public_keys(keys, device=device_and_form), public_keys)
        assert_rows(curve.sign(keys, messages, **options), signatures)
        assert curve.verify(public_keys, messages, signatures, **options).all()


def test_sign_input_vectors(device, vectors):
    cases = affordable(device, vectors("ed25519_sign_input"), 12)
    keys, public_keys, messages, signatures = (
        [bytes.fromhex(case[field]) for case in cases] for field in ("sk", "pk", "msg", "sig")
    )
    assert_rows(ed25519.public_keys(keys, device=device), public_keys)
    assert_rows(ed25519.sign(keys, messages, device=device), signatures)
    assert ed25519.verify(public_keys, messages, signatures, device=device).all()


@each_edwards
def test_a_key_a_row_against_openssl(curve, device_and_form):
    name, run = curve.name, {"device": device_and_form}
    keys = [
        bytes(WIDTHS[name]),
        b"\xfe".ljust(WIDTHS[name], b"\xff"),
        *random_rows(name, "openssl", 10),
    ]
    keys = affordable(device_and_form, keys)
    messages = [key[: 5 * i] for i, key in enumerate(keys)]
    public_keys = [peer_public_key(name, key) for key in keys]
    signatures = [peer_sign(name, *row) for row in zip(keys, messages, strict=True)]
    assert_rows(curve.public_keys(keys, **run), public_keys)
    assert_rows(curve.sign(keys, messages, **run), signatures)
    assert curve.verify(public_keys, messages, signatures, **run).all()


def test_against_libsodium(device):
    keys = affordable(device, random_rows("ed25519", "libsodium", 20))
    peers = list(map(nacl.signing.SigningKey, keys))
    assert_rows(ed25519.public_keys(keys, device=device), [bytes(p.verify_key) for p in peers])
    expected = [peer.sign("één".encode()).signature for peer in peers]
    assert_rows(ed25519.sign(keys, "één", device=device), expected)


@pytest.mark.parametrize("prehash", [False, True], ids=["pure", "prehash"])
@each_edwards
def test_messages_around_the_end_of_a_block(curve, device, prehash):
    name, width = curve.name, WIDTHS[curve.name]
    dom = 0 if name == "ed25519" else 10
    lengths = boundary_lengths(name, [0] if prehash else [dom + width, dom + 2 * width])
    lengths += [length + BLOCKS[name] for length in lengths]
    if device in ("cpu", "cuda") and not prehash:
        lengths = range(3 * BLOCKS[name])
    messages = [random.Random(n).randbytes(n) for n in affordable(device, lengths, 2)]
    assert_signs_and_verifies(curve, device, *random_rows(name, 1, 1), messages, prehash=prehash)


@pytest.mark.parametrize("prehash", [False, True], ids=["pure", "prehash"])
@each_edwards
def test_contexts_around_the_end_of_a_block(curve, device, prehash):
    name, width, message = curve.name, WIDTHS[curve.name], b"short"
    dom, signed = 34 if name == "ed25519" else 10, 64 if prehash else len(message)
    heads = [dom + width + signed, dom + 2 * width + signed, *[dom] * (not prehash)]
    lengths = [0, 1, 255, *boundary_lengths(name, heads)]
    if device in ("cpu", "cuda"):
        lengths += [length + BLOCKS[name] for length in lengths if length + BLOCKS[name] < 255]
    contexts = [random.Random(n).randbytes(n) for n in affordable(device, lengths, 2)]
    key, messages = random_rows(name, 2, 1)[0], [message] * len(contexts)
    assert_signs_and_verifies(curve, device, key, messages, contexts, prehash)


@pytest.mark.parametrize("prehash", [False, True], ids=["pure", "prehash"])
@each_edwards
def test_messages_that_are_hashed_in_pieces(curve, native_device, prehash):
    data = random.Random(3).randbytes(2 * MIB + 1)
    lengths = [16 * KIB + 1, 3, 16 * KIB, 16 * KIB - 1, 0, 32 * KIB, 64 * KIB, 64 * KIB + 1]
    # The model cuts messages as the CPU does.
    lengths += [MIB, 1, MIB + 1] * (native_device != "_model")
    lengths += [MIB - 1, 2 * MIB, 2 * MIB + 1] * (native_device == "cuda")
    key, messages = random_rows(curve.name, 3, 1)[0], [data[:length] for length in lengths]
    contexts = [b"c" * (i % 3 * 100) for i in range(len(lengths))]
    assert_signs_and_verifies(curve, native_device, key, messages, contexts, prehash)
    signatures = curve.sign(key, messages[:1], prehash=prehash, device=native_device)
    spoiled = [messages[0], messages[0][:-1] + b"!", b"!" + messages[0][1:]]
    public_key = peer_public_key(curve.name, key)
    verdicts = curve.verify(public_key, spoiled, signatures, prehash=prehash, device=native_device)
    assert verdicts.tolist() == [True, False, False]


@each_edwards
def test_one_long_message_for_many_keys(curve, native_device):
    keys = random_rows(curve.name, 4, 3)
    message = random.Random(4).randbytes(MIB + 5 if native_device == "cuda" else 70 * KIB)
    expected = [peer_sign(curve.name, key, message) for key in keys]
    assert_rows(curve.sign(keys, message, device=native_device), expected)
    public_keys = [peer_public_key(curve.name, key) for key in keys]
    verdicts = curve.verify(public_keys, message, expected[::-1], device=native_device)
    assert verdicts.tolist() == [False, True, False]


@each_edwards
def test_a_signature_passes_only_as_its_own_variant(curve, device):
    (key,), contexts = random_rows(curve.name, 5, 1), [b"", b"one", b"two"]
    public_key = peer_public_key(curve.name, key)
    for signed, verified in [(False, False), (False, True), (True, False), (True, True)]:
        signature = peer_sign(curve.name, key, b"m", contexts[signed], signed)
        options = {"context": contexts, "prehash": verified, "device": device}
        expected = [signed == verified and i == signed for i in range(3)]
        assert curve.verify(public_key, b"m", signature, **options).tolist() == expected


@each_edwards
def test_a_context_is_text_and_counts_as_an_operand(curve, device):
    (key,), run = random_rows(curve.name, 6, 1), {"device": device}
    expected = [peer_sign(curve.name, key, b"m", context) for context in (b"ab", b"")]
    assert_rows(curve.sign(key, b"m", context=["ab", ""], **run), expected)
    assert_rows(curve.sign(key, [b"m"] * 2, context="ab", **run), expected[:1] * 2)
    assert_rows(curve.sign(key, b"m", context=[b"", b""], **run), expected[1:] * 2)
    assert curve.sign(key, b"m", context=[], **run).shape == (0, 2 * len(key))
    with pytest.raises(ValueError, match="2 for the message, 3 for the context"):
        curve.sign(key, [b"m"] * 2, context=[b""] * 3, **run)
    for context, text in ((bytes(256), "too long .* a context 255"), ([None], "null")):
        with pytest.raises(InvalidRowError, match=f"the context is {text}") as caught:
            curve.sign(key, [b"m"] * 2, context=context, **run)
        assert caught.value.rows == [0, 1]


def test_native_code_gets_its_own_copy_of_the_contexts(monkeypatch):
    contexts, seen, run = np.ones((2, 5), np.uint8), [], _native.run

    def watched(*arguments, **options):
        seen[:] = arguments[4]
        return run(*arguments, **options)

    monkeypatch.setattr(_native, "run", watched)
    ed25519.sign(bytes(32), b"m", context=contexts, device="cpu")
    assert np.array_equal(seen[2][0], contexts)
    assert not np.shares_memory(seen[2][0], contexts)


@each_edwards
def test_many_distinct_rows_agree_with_the_cpu(curve, gpu, field_form):
    keys = np.random.default_rng(8).integers(256, size=(5000, WIDTHS[curve.name]), dtype=np.uint8)
    public_keys, signatures = (
        curve.public_keys(keys, device=gpu),
        curve.sign(keys, keys, device=gpu),
    )
    assert np.array_equal(public_keys, curve.public_keys(keys, device="cpu"))
    assert np.array_equal(signatures, curve.sign(keys, keys, device="cpu"))
    products = [curve.upmul(keys, public_keys, device=each) for each in (gpu, "cpu")]
    assert np.array_equal(*products)
    signatures[::3, 40] ^= 1
    verdicts = curve.verify(public_keys, keys, signatures, device=gpu)
    assert np.array_equal(verdicts, np.arange(len(keys)) % 3 != 0)


@each_edwards
def test_what_the_reference_refuses(curve):
    group, key = GROUPS[curve.name], bytes(WIDTHS[curve.name])
    public_key, signature = peer_public_key(curve.name, key), peer_sign(curve.name, key, b"")
    assert rfc8032.verify(group, public_key, b"", signature)
    assert not rfc8032.verify(group, public_key, b"", signature, context=bytes(256))
    with pytest.raises(ValueError, match="a context has at most 255 bytes"):
        rfc8032.sign(group, key, b"", context=bytes(256))
    with pytest.raises(ValueError, match=f"has {len(key)} bytes"):
        rfc8032.public_key(group, key + key)
