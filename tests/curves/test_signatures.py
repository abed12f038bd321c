"""Signing and verifying: nonces, hashes, low s, user IDs, DER, and steered verification."""

import functools
import itertools
import random

import pytest

import ecbatch
from ecbatch import sm2
from support.edges import edge_scalars, endomorphism_scalars, malformed_der, verification_edges
from support.examples import examples
from support.oracles import DEFAULT_USER_ID, HASHES, oracle, peer_digest
from support.rows import TOP, affordable, assert_rows, limb_form, pack, rows, to_der, unpack


def signer(curve):
    """The oracle, a private key, its public key and a nonce."""
    group = oracle(curve.name)
    (d,), (k,) = group.scalars("keys", 1), group.scalars("nonces", 1)
    return group, d, group.point(d), k


def odd_digits(k, width):
    """The terms d * 2^shift, every d odd and |d| < 2^width, that sum to an odd k."""
    terms = []
    for shift in range(0, 256 - width, width):
        digit = k % 2 ** (width + 1) - 2**width
        terms.append(digit << shift)
        k = (k - digit) >> width
    return [*terms, k << (width * len(terms))]


@functools.cache
def steered_signatures(name):
    """Valid (public key, digest, signature) rows whose two scalars u1 and u2 are chosen."""
    group = oracle(name)
    n = group.n
    d, u = group.scalars("steering", 2)
    u |= 1
    edges = edge_scalars(name)
    triples = [(d, k, u) for k in edges[::2]] + [(d, u, k) for k in edges[1::2]]
    triples += [(key, a, b) for key in (1, -1, 2, -2) for a in (1, 2, -1) for b in (1, 2, 3, -1)]
    if name == "secp256k1":
        triples += [(d, u, k) for k in endomorphism_scalars()[::4]]
    # While the terms of u1 * G are added to u2 * Q, the sum meets the next term or its negative.
    for width in (6, 7, 8, 16):
        terms = odd_digits(u, width)
        for i, sign in itertools.product((0, 1, len(terms) // 2, len(terms) - 1), (1, -1)):
            triples.append((d, u, (sign * terms[i] - sum(terms[:i])) * pow(d, -1, n)))
    cases = []
    for key, u1, u2 in triples:
        total = group.times_g(u1 + u2 * key)
        if total and u2 % n:
            e, r, s = group.steer(u1, u2, total[0])
            if r and s:
                cases.append((group.point(key), pack(e), pack(r, s)))
    return cases


def test_verification_edges(curve, device):
    cases = verification_edges(curve.name)
    columns = zip(*[(c.public_key, c.digest, c.signature) for c in cases], strict=True)
    result = curve.verify_digest(*columns, device=device)
    assert_rows(result, [c.valid for c in cases], [c.label for c in cases])


def test_verification_with_chosen_scalars(curve, device):
    cases = affordable(device, steered_signatures(curve.name))
    result = curve.verify_digest(*zip(*cases, strict=True), device=device)
    assert_rows(result, [True] * len(cases), cases)


def test_any_changed_byte_fails_verification(curve, device):
    group, d, public_key, k = signer(curve)
    message = b"8 bytes."
    whole = public_key + message + group.sign(d, group.digest(d, message), k)
    cases = [whole]
    for i in affordable(device, range(len(whole))):
        cases.append(whole[:i] + bytes([whole[i] ^ 1 << i % 8]) + whole[i + 1 :])
    columns = zip(*[(row[:64], row[64:72], row[72:]) for row in cases], strict=True)
    assert_rows(curve.verify(*columns, device=device), [True] + [False] * (len(cases) - 1))


def test_edge_nonces_and_keys(curve, device):
    group, d, _, k = signer(curve)
    edges = affordable(device, [v for v in edge_scalars(curve.name) if 0 < v < curve.n], 2)
    pairs = [(d, nonce) for nonce in edges] + [(key, k) for key in (1, 2, group.largest_key)]
    keys, nonces = zip(*pairs, strict=True)
    digest = bytes(range(32))
    result = curve.sign_digest(keys, digest, unsafe_nonces=nonces, device=device)
    assert_rows(result, [group.sign(key, digest, nonce) for key, nonce in pairs], pairs)


def test_digests_at_and_above_n(curve, device):
    group, d, _, k = signer(curve)
    digests = [pack(e) for e in (0, 1, curve.n - 1, curve.n, curve.n + 1, TOP)]
    result = curve.sign_digest(d, digests, unsafe_nonces=[k] * 6, device=device)
    assert_rows(result, [group.sign(d, digest, k) for digest in digests])
    result = curve.sign_digest(d, digests, deterministic=True, device=device)
    assert_rows(result, [group.sign_deterministic(d, digest) for digest in digests])


def test_nonce_that_gives_a_forbidden_signature_is_a_bad_row(curve, device):
    group, d, _, k = signer(curve)
    n, x = curve.n, group.times_g(k)[0]
    # SM2: r = 0, r + k = n and s = 0. ECDSA: s = 0.
    forbidden = [-x, -x - k, k * pow(d, -1, n) - x] if curve is sm2 else [-x * d]
    digests = [pack(e % n) for e in (1, *forbidden, 2)]
    nonces = [k] * len(digests)
    result, ok = curve.sign_digest(d, digests, unsafe_nonces=nonces, errors="mask", device=device)
    assert ok.tolist() == [True] + [False] * len(forbidden) + [True]
    assert_rows(result, [group.sign(d, digest, k) or b"\xff" * 64 for digest in digests])


@pytest.mark.parametrize("call", ["sign", "sign_digest"])
def test_hedged_signatures_are_valid_and_never_share_a_nonce(curve, device, call):
    group, d, _, _ = signer(curve)
    digest = group.digest(d, b"the same row")
    column = [b"the same row" if call == "sign" else digest] * (1 if device == "reference" else 150)
    batches = [rows(getattr(curve, call)(d, column, device=device)) for _ in range(2)]
    signatures = batches[0] + batches[1]
    assert len({signature[:32] for signature in signatures}) == 2 * len(column)
    for signature in signatures[::37]:
        assert group.sign(d, digest, group.nonce_of(d, digest, signature)) == signature


def test_hedged_nonces_use_every_bit(curve, native_device):
    group, d, _, _ = signer(curve)
    options = {} if curve is sm2 else {"low_s": False}
    signatures = rows(curve.sign_digest(d, [bytes(32)] * 256, device=native_device, **options))
    nonces = [group.nonce_of(d, bytes(32), signature) for signature in signatures]
    # A bit's count is 128 with a deviation of 8, so 64 away is a chance below 1e-15.
    assert max(abs(sum(k >> bit & 1 for k in nonces) - 128) for bit in range(256)) < 64


def test_rfc6979_moves_on_from_a_candidate_above_n(device):
    # The key of RFC 6979, A.2.5. The message is from the tests of Go's crypto/ecdsa, whose authors
    # searched for one at which the first candidate is refused.
    group, d = oracle("p256"), 0xC9AFA9D845BA75166B5C215767B1D6934E50C3DB36E89B127B8A622B120F6721
    messages = [b"before", b"wv[vnX", b"after"]
    expected = [group.sign_deterministic(d, group.digest(d, message)) for message in messages]
    assert expected[1].hex().startswith("efd9073b652e76da")
    assert_rows(ecbatch.p256.sign(d, messages, deterministic=True, device=device), expected)


@pytest.mark.parametrize("name", HASHES)
def test_each_hash(ecdsa_curve, device, name):
    curve, options = ecdsa_curve, {"hash": name, "device": device}
    group, d, public_key, k = signer(curve)
    messages = affordable(device, [b"m" * size for size in (3, 0, 55, 56, 64, 111, 112, 300)], 1)
    digests = [peer_digest(name, message) for message in messages]
    nonces, valid = [k] * len(messages), [True] * len(messages)
    expected = [group.sign(d, digest, k) for digest in digests]
    deterministic = [group.sign_deterministic(d, digest, name) for digest in digests]
    assert_rows(curve.sign(d, messages, unsafe_nonces=nonces, **options), expected)
    assert_rows(curve.sign(d, messages, deterministic=True, **options), deterministic)
    assert_rows(curve.verify(public_key, messages, expected, **options), valid)
    for column in (digests, limb_form(digests, len(digests[0]))):
        assert_rows(curve.sign_digest(d, column, unsafe_nonces=nonces, **options), expected)
        assert_rows(curve.sign_digest(d, column, deterministic=True, **options), deterministic)
        assert_rows(curve.verify_digest(public_key, column, expected, **options), valid)


@pytest.mark.parametrize("name", HASHES)
def test_digest_has_exactly_the_length_of_the_hash(device, name):
    curve, options = ecbatch.p256, {"hash": name, "device": device}
    group, d, public_key, k = signer(curve)
    digests = [bytes(size) for size in (0, 20, 28, 31, 32, 33, 48, 64, 65)]
    right = [len(digest) == len(peer_digest(name, b"")) for digest in digests]
    nonces = [k] * len(digests)
    _, ok = curve.sign_digest(d, digests, unsafe_nonces=nonces, errors="mask", **options)
    assert_rows(ok, right)
    signature = group.sign(d, bytes(32), k)
    assert_rows(curve.verify_digest(public_key, digests, signature, **options), right)


def test_message_of_every_length(curve, native_device):
    group, d, public_key, k = signer(curve)
    messages = [random.Random(size).randbytes(size) for size in range(130)]
    expected = [group.sign(d, group.digest(d, message), k) for message in messages]
    assert_rows(curve.sign(d, messages, unsafe_nonces=[k] * 130, device=native_device), expected)
    assert_rows(curve.verify(public_key, messages, expected, device=native_device), [True] * 130)


def test_long_message_among_short_ones(curve, native_device):
    group, d, public_key, k = signer(curve)
    messages = [b"short", random.Random(5).randbytes(5 * 2**20 + 1), b""]
    if curve is sm2:
        # The reference's own SM3 would take half a minute over this message.
        parameters = pack(curve.a, curve.b, curve.gx, curve.gy)
        z = peer_digest("sm3", b"\x00\x80" + DEFAULT_USER_ID + parameters + public_key)
        digests = [peer_digest("sm3", z + message) for message in messages]
    else:
        digests = [peer_digest("sha256", message) for message in messages]
    expected = [group.sign(d, digest, k) for digest in digests]
    assert_rows(curve.sign(d, messages, unsafe_nonces=[k] * 3, device=native_device), expected)
    assert_rows(curve.verify(public_key, messages, expected, device=native_device), [True] * 3)


@functools.cache
def around_half(name):
    """Digests for which the signer's s is 1, the last low s, the first high s and n - 1."""
    group, d, _, k = signer(oracle(name))
    r, n = group.times_g(k)[0], group.n
    values = [1, n // 2, n // 2 + 1, n - 1]
    return r, values, [pack((s * k - r * d) % n) for s in values]


@pytest.mark.parametrize("options", [{}, {"low_s": True}, {"low_s": False}], ids=str)
def test_low_s_when_signing(ecdsa_curve, device, options):
    curve = ecdsa_curve
    _, d, _, k = signer(curve)
    r, values, digests = around_half(curve.name)
    low_s = options.get("low_s", curve.name == "secp256k1")
    result = curve.sign_digest(d, digests, unsafe_nonces=[k] * 4, device=device, **options)
    assert_rows(result, [pack(r, min(s, curve.n - s) if low_s else s) for s in values])


@pytest.mark.parametrize("options", [{}, {"low_s": True}, {"low_s": False}], ids=str)
def test_low_s_when_verifying(ecdsa_curve, device, options):
    _, _, public_key, _ = signer(ecdsa_curve)
    r, values, digests = around_half(ecdsa_curve.name)
    signatures = [pack(r, s) for s in values]
    result = ecdsa_curve.verify_digest(public_key, digests, signatures, device=device, **options)
    assert_rows(result, [True, True] + [not options.get("low_s")] * 2)


def test_low_s_on_messages(ecdsa_curve, device):
    curve = ecdsa_curve
    group, d, public_key, k = signer(curve)
    # k and n - k give opposite values of s.
    nonces, digest = [k, curve.n - k], group.digest(d, b"m")
    pair = [group.sign(d, digest, nonce, low_s=False) for nonce in nonces]
    for low_s, expected in ((False, pair), (True, [min(pair)] * 2)):
        result = curve.sign([d, d], b"m", unsafe_nonces=nonces, low_s=low_s, device=device)
        assert_rows(result, expected)
    assert_rows(curve.verify(public_key, b"m", max(pair), device=device), [True])
    result = curve.verify(public_key, b"m", sorted(pair), low_s=True, device=device)
    assert_rows(result, [True, False])


@functools.cache
def signed_by_user(user_id):
    group, d, _, k = signer(sm2)
    return group.sign(d, group.digest(d, b"m", user_id=user_id), k)


@pytest.mark.parametrize("size", [0, 1, 16, 8191])
def test_one_user_id(device, size):
    _, d, public_key, k = signer(sm2)
    user_id = b"u" * size
    signature, default = signed_by_user(user_id), signed_by_user(DEFAULT_USER_ID)
    result = sm2.sign(d, [b"m"] * 2, user_id=user_id, unsafe_nonces=[k] * 2, device=device)
    assert_rows(result, [signature] * 2)
    result = sm2.verify(public_key, b"m", [signature, default], user_id=user_id, device=device)
    assert_rows(result, [True, False])


def test_a_user_id_for_each_row(device):
    # Z hashes 194 bytes beside the ID, so these lengths put its end everywhere in a block.
    _, d, public_key, k = signer(sm2)
    user_ids = [b"u" * size for size in affordable(device, [*range(66), 255, 256, 8191], 2)]
    expected = [signed_by_user(user_id) for user_id in user_ids]
    result = sm2.sign(d, b"m", user_id=user_ids, unsafe_nonces=[k] * len(user_ids), device=device)
    assert_rows(result, expected)
    result = sm2.verify(public_key, b"m", expected, user_id=user_ids, device=device)
    assert_rows(result, [True] * len(user_ids))
    result = sm2.verify(public_key, b"m", expected[0], user_id=user_ids, device=device)
    assert_rows(result, [True] + [False] * (len(user_ids) - 1))


def test_user_id_as_text_is_utf8(device):
    _, d, _, k = signer(sm2)
    for text in ("用户@example.com", "abcd"):
        result = sm2.sign(d, b"m", user_id=text, unsafe_nonces=k, device=device)
        assert_rows(result, [signed_by_user(text.encode())])


def test_user_id_that_is_null_or_too_long_is_a_bad_row(device):
    # The length in bits of 8192 + 16 bytes wraps to that of the default ID.
    _, d, public_key, k = signer(sm2)
    user_ids = [DEFAULT_USER_ID.ljust(8192 + 16), DEFAULT_USER_ID, None, bytes(8192)]
    signature, good = signed_by_user(DEFAULT_USER_ID), [False, True, False, False]
    options = {"unsafe_nonces": [k] * 4, "errors": "mask", "device": device}
    result, ok = sm2.sign(d, b"m", user_id=user_ids, **options)
    assert_rows(ok, good)
    assert_rows(result, [signature if valid else b"\xff" * 64 for valid in good])
    assert_rows(sm2.verify(public_key, b"m", signature, user_id=user_ids, device=device), good)
    _, ok = sm2.sign(d, [b"m"] * 4, user_id=bytes(8192), **options)
    assert_rows(ok, [False] * 4)


def test_der_conversions(curve):
    values = [1, 127, 128, 255, 256, 2**247, 2**248 - 1, 2**248, 2**255 - 1, 2**255, curve.n - 1]
    raw = [pack(r, s) for r, s in itertools.product(values, repeat=2)]
    encoded = curve.signatures_to_der(raw)
    assert isinstance(encoded, ecbatch.ByteRows)
    assert_rows(encoded, [to_der(row) for row in raw])
    assert_rows(curve.signatures_to_der(limb_form(raw)), [to_der(row) for row in raw])
    assert_rows(curve.signatures_from_der(encoded), raw)
    assert_rows(curve.signatures_from_der([to_der(row).hex() for row in raw]), raw)


def test_der_conversions_of_bad_rows(curve):
    signature = examples(curve.name)["sign"].expected[0]
    r, s = unpack(signature)
    too_large = ecbatch.reference.der.encode_signature(r + 2**256, s)
    bad = [*malformed_der(signature).values(), too_large, None]
    with pytest.raises(ecbatch.InvalidRowError) as caught:
        curve.signatures_from_der([to_der(signature), *bad])
    assert list(caught.value.rows) == list(range(1, len(bad) + 1))
    result, ok = curve.signatures_from_der([*bad, to_der(signature)], errors="mask")
    assert_rows(ok, [False] * len(bad) + [True])
    assert_rows(result, [b"\xff" * 64] * len(bad) + [signature])
    result, ok = curve.signatures_to_der([signature[1:], signature, None], errors="mask")
    assert_rows(ok, [False, True, False])
    assert_rows(result, [b"", to_der(signature), b""])


def test_der_on_digests(curve, device):
    group, d, _, k = signer(curve)
    result = curve.sign_digest(d, bytes(32), unsafe_nonces=k, encoding="der", device=device)
    assert_rows(result, [to_der(group.sign(d, bytes(32), k))])
    cases = verification_edges(curve.name)
    columns = zip(*[(c.public_key, c.digest, to_der(c.signature)) for c in cases], strict=True)
    result = curve.verify_digest(*columns, encoding="der", device=device)
    assert_rows(result, [c.valid for c in cases], [c.label for c in cases])


def test_der_of_exactly_64_bytes_is_not_guessed_at(curve, device):
    group, d, public_key, _ = signer(curve)
    # Choose r and s so that their lengths add up to 58 bytes, then the digest to fit them.
    if curve is sm2:
        r = s = 2**230
        e = (r - group.times_g(s + (r + s) * d)[0]) % curve.n
    else:
        r, k = next((x, k) for k in range(1, 99) if 2**248 <= (x := group.times_g(k)[0]) < 2**255)
        s = 2**206
        e = (s * k - r * d) % curve.n
    both = [pack(r, s), to_der(pack(r, s))]
    assert len(both[1]) == 64
    assert_rows(curve.verify_digest(public_key, pack(e), both, device=device), [True, False])
    result = curve.verify_digest(public_key, pack(e), both, encoding="der", device=device)
    assert_rows(result, [False, True])
