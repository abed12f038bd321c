"""SM9's signing keys and signatures."""

import random

import numpy as np
import pytest

from ecbatch import sm9
from support.native import set_chunk_rows
from support.rows import TOP, assert_rows, pack, rows, unpack
from support.sm9_algebra import G1, GT, N
from support.sm9_calls import few
from support.sm9_edges import edge_scalars, signature_on_the_generator
from support.sm9_schemes import ALICE, BOB, CENTRE, Centre, h1, h2, scalars, signature_der

MASTER, KEY = CENTRE.sign_public, CENTRE.sign_key(ALICE)
(NONCE,) = scalars("signing", 1)
MIB = 2**20
# H1 and H2 hash a byte, the text, then hid or w, then a counter; a block has 64 bytes, and the
# padding at least 9.
LENGTHS = [59, 0, 51, 50, 58, 63, *range(1, 50), *range(52, 58), *range(60, 63), *range(64, 131)]


def assert_both_ways(identities, messages, nonces, device, centre=CENTRE, hid=1):
    keys = [centre.sign_key(identity, hid) for identity in identities]
    expected = [centre.sign(*row, hid) for row in zip(identities, messages, nonces, strict=True)]
    master, on = centre.sign_public, {"device": device}
    assert_rows(sm9.sign_keys(centre.secret, identities, hid=hid, **on), keys)
    assert_rows(sm9.sign(master, keys, messages, unsafe_nonces=nonces, **on), expected)
    assert_rows(
        sm9.verify(master, identities, messages, expected, hid=hid, **on), [True] * len(keys)
    )


def test_lengths_around_the_blocks_of_the_hash(device):
    draw, lengths = random.Random(1), few(device, LENGTHS, 2, 4)
    texts = [draw.randbytes(length) for length in lengths]
    assert_both_ways(texts, texts, [NONCE] * len(texts), device)


def test_messages_and_identities_around_the_size_of_a_piece(fast_device):
    data = random.Random(2).randbytes(MIB + 1)
    texts = [data[:length] for length in (MIB + 1, 3, 2**16 - 1, 2**16, MIB - 1, MIB, 0)]
    assert_both_ways(texts, texts[::-1], [NONCE] * len(texts), fast_device)
    assert_both_ways(texts[:1], texts[:1], [NONCE], fast_device)

    keys = [CENTRE.sign_key(identity) for identity in (ALICE, BOB)]
    found = sm9.sign(MASTER, keys, data, device=fast_device)
    assert sm9.verify(MASTER, [ALICE, BOB], data, found, device=fast_device).all()
    assert not sm9.verify(MASTER, [ALICE, BOB], data[:-1], found, device=fast_device).any()


def test_edge_nonces(device):
    nonces = few(device, (k for k in edge_scalars() if 0 < k < N), 2, 4)
    # With this master, w is the power of the generator that the tests of GT have computed.
    centre = Centre(1)
    expected = [centre.sign(ALICE, b"m", nonce) for nonce in nonces]
    operands = centre.sign_public, centre.sign_key(ALICE), [b"m"] * len(nonces)
    assert_rows(sm9.sign(*operands, unsafe_nonces=nonces, device=device), expected)


@pytest.mark.parametrize("secret", [1, N - 1, h1(ALICE, 1)], ids=["1", "n - 1", "H1"])
def test_edge_master_secrets(secret, device):
    # At H1, the verifier's two points of G2 are equal.
    assert_rows(sm9.sign_master_public(secret, device=device), [Centre(secret).sign_public])
    assert_both_ways([ALICE], [b"m"], [NONCE], device, Centre(secret))


@pytest.mark.parametrize("hid", [0, 255])
def test_another_hid(hid, native_device):
    assert_both_ways([ALICE], [b"m"], [NONCE], native_device, hid=hid)
    signature = CENTRE.sign(ALICE, b"m", NONCE, hid)
    assert_rows(sm9.verify(MASTER, ALICE, b"m", signature, device=native_device), [False])


def test_a_signature_whose_point_is_h_times_the_generator(device):
    centre, h, signature = signature_on_the_generator(ALICE, b"m")
    both = [signature, pack(h) + G1.row(-h)]
    assert_rows(sm9.verify(centre.sign_public, ALICE, b"m", both, device=device), [True, False])


def test_near_misses_are_false(device):
    nonce = next(k for k in range(1, 99) if unpack(CENTRE.sign(ALICE, b"m", k))[0] + N <= TOP)
    good = CENTRE.sign(ALICE, b"m", nonce)
    h, x, y = unpack(good)
    cases = {
        "good": (ALICE, b"m", good),
        "h + n": (ALICE, b"m", pack(h + N, x, y)),
        "another signer": (BOB, b"m", good),
        "another message": (ALICE, b"m\0", good),
        "-S": (ALICE, b"m", pack(h, x, sm9.p - y)),
        "-h": (ALICE, b"m", pack(N - h, x, y)),
        "hid in the identity": (ALICE + b"\1", b"m", good),
        "another master": (ALICE, b"m", Centre(1).sign(ALICE, b"m", nonce)),
        "an encryption hid": (ALICE, b"m", CENTRE.sign(ALICE, b"m", nonce, 3)),
        "S is the key": (ALICE, b"m", pack(h) + KEY),
    }
    columns = list(zip(*few(device, cases.values(), 4), strict=True))
    expected = [True] + [False] * (len(columns[0]) - 1)
    assert_rows(sm9.verify(MASTER, *columns, device=device), expected, list(cases))


@pytest.mark.parametrize("master", [bytes(128), b"\4" + bytes(128)], ids=["zeros", "04, zeros"])
def test_nothing_is_valid_under_a_master_at_infinity(master, device):
    # There g = 1, so anyone could solve e(S, H1 P2) = w for S.
    forged = pack(h2(b"m", GT.row(h1(ALICE, 1)))) + G1.row(1)
    assert_rows(sm9.verify(master, ALICE, b"m", forged, device=device), [False])


@pytest.mark.parametrize("encoding", ["raw", "der"])
def test_no_changed_byte_is_accepted(fast_device, encoding):
    good = CENTRE.sign(ALICE, b"m", NONCE)
    good = signature_der(good) if encoding == "der" else good
    changed = np.tile(np.frombuffer(good, np.uint8), (len(good) + 1, 1))
    places = np.arange(len(good))
    changed[places, places] ^= (1 << places % 8).astype(np.uint8)
    found = sm9.verify(MASTER, ALICE, b"m", changed, encoding=encoding, device=fast_device)
    assert np.flatnonzero(found).tolist() == [len(good)]


def test_drawn_nonces_differ_and_give_valid_signatures(device, monkeypatch):
    set_chunk_rows(monkeypatch, 7)
    messages, on = few(device, [b"the same"] * 40, 2, 9), {"device": device}
    found = [row for _ in range(2) for row in rows(sm9.sign(MASTER, KEY, messages, **on))]
    assert len({row[:32] for row in found}) == len(found)
    assert sm9.verify(MASTER, ALICE, b"the same", found, device="cpu").all()


def test_drawn_nonces_skip_bad_rows(device):
    operands = MASTER, [KEY, bytes(64), KEY], [None, b"m", b"m"]
    found, ok = sm9.sign(*operands, encoding="der", errors="mask", device=device)
    assert (found[:2], ok.tolist()) == ([b"", b""], [False, False, True])
    assert sm9.verify(MASTER, ALICE, b"m", found[2], encoding="der", device="cpu").all()
