"""SM9's key encapsulation and encryption, and what a bad row may release."""

import functools
import itertools
import random

import numpy as np
import pytest

import ecbatch
from ecbatch import InvalidRowError, _native, sm9
from ecbatch._base.status import Cause
from support.native import assert_target_is_wiped, set_chunk_rows
from support.rows import assert_rows, pack, rows
from support.sm9_algebra import N
from support.sm9_calls import assert_listed, few, listed, pass_self_tests
from support.sm9_edges import edge_scalars
from support.sm9_schemes import ALICE, BOB, CENTRE, Centre, ciphertext_der, h1, scalars

MASTER, KEY = CENTRE.encrypt_public, CENTRE.encrypt_key(BOB)
(NONCE,) = scalars("encryption", 1)
MIB = 2**20
FORMATS = [{}, {"prefix": True}, {"encoding": "der"}]
each_format = pytest.mark.parametrize("form", FORMATS, ids=["raw", "04", "der"])


def laid_out(row, encoding=None, prefix=False):
    return ciphertext_der(row) if encoding else b"\4" * prefix + row


def assert_both_ways(identities, messages, device, form=None, centre=CENTRE, hid=3):
    form, nonces = form or {}, [NONCE] * len(messages)
    labels = [(len(a), len(b)) for a, b in zip(identities, messages, strict=True)]
    raw = map(functools.partial(centre.encrypt, hid=hid), identities, messages, nonces)
    expected, options = [laid_out(row, **form) for row in raw], {"device": device, **form}
    master = centre.encrypt_public
    found = sm9.encrypt(master, identities, messages, hid=hid, unsafe_nonces=nonces, **options)
    assert_rows(found, expected, labels)
    keys = [centre.encrypt_key(identity, hid) for identity in identities]
    assert_rows(sm9.encrypt_keys(centre.secret, identities, hid=hid, device=device), keys)
    lengths = list(map(len, messages))
    assert_rows(
        sm9.decrypt(keys, identities, expected, length=lengths, **options), messages, labels
    )


@each_format
def test_message_lengths_in_every_format(device, form):
    # K2 starts wherever the message ends. DER's lengths take a further byte from 128, 256 and
    # 65,536 on, and the sequence is about 110 bytes longer than the message.
    draw = random.Random(1)
    lengths = [33, 32, 1, 256, *range(2, 32), *range(34, 70), *range(126, 130), *range(145, 153)]
    lengths = few(device, [*lengths, 255, 65535, 65536], 1, 4)
    assert_both_ways([BOB] * len(lengths), list(map(draw.randbytes, lengths)), device, form)


def test_identity_lengths_around_the_blocks_of_the_hash(device):
    # The key stream hashes seven whole blocks, the identity and a counter of four bytes.
    draw, lengths = random.Random(2), few(device, [61, 0, 52, 60, *range(1, 70), 116, 128], 2, 4)
    identities = list(map(draw.randbytes, lengths))
    assert_both_ways(identities, [bytes(range(40))] * len(lengths), device)

    both = [CENTRE.encapsulate(identity, NONCE, 40) for identity in few(device, identities, 1, 2)]
    identities, on = identities[: len(both)], {"length": 40, "device": device}
    found = sm9.encapsulate(MASTER, identities, unsafe_nonces=[NONCE] * len(both), **on)
    assert_listed(found, map(b"".join, both))
    keys = list(map(CENTRE.encrypt_key, identities))
    assert_rows(sm9.decapsulate(keys, identities, found[1], **on), listed(found[0]))


def test_messages_around_the_size_of_a_piece(fast_device):
    data = random.Random(3).randbytes(MIB + 1)
    lengths = [MIB + 1, 3, 2**14 - 1, 2**14, 2**14 + 1, 2**16 + 1, MIB]
    assert_both_ways([BOB] * len(lengths), [data[:length] for length in lengths], fast_device)


def test_identities_around_the_size_of_a_piece(fast_device):
    data, on = random.Random(4).randbytes(MIB + 1), {"device": fast_device}
    identities = [data[:length] for length in (MIB + 1, 3, 2**16, 2**16 + 1, MIB - 1)]
    assert_both_ways(identities, [bytes(range(40)), data[: 2**16 + 1], b"a", b"b", b"c"], **on)
    both = [CENTRE.encapsulate(data, nonce) for nonce in (NONCE, 1)]
    found = sm9.encapsulate(MASTER, data, n=2, unsafe_nonces=[NONCE, 1], **on)
    assert_listed(found, map(b"".join, both))
    assert_rows(sm9.decapsulate(CENTRE.encrypt_key(data), data, found[1], **on), rows(found[0]))


def test_lengths_of_an_encapsulated_key(device):
    secret, point = CENTRE.encapsulate(BOB, NONCE, 65536)
    for length in few(device, [33, 1, 65536, 2, 31, 32, 63, 64, 65, 255, 1000, 65535], 1, 3):
        on = {"length": length, "device": device}
        found = sm9.encapsulate(MASTER, [BOB] * 2, unsafe_nonces=[NONCE] * 2, **on)
        assert list(map(listed, found)) == [[secret[:length]] * 2, [point] * 2]
        assert_rows(sm9.decapsulate(KEY, BOB, [point] * 2, **on), [secret[:length]] * 2)


@pytest.mark.parametrize("threads", [1, 3])
def test_secrets_so_large_that_threads_part_them_from_their_points(fast_device, threads):
    both = [CENTRE.encapsulate(BOB, nonce, 65535) for nonce in (NONCE, 1, 2)]
    options = {"length": 65535, "n": 18, "threads": threads, "device": fast_device}
    found = sm9.encapsulate(MASTER, BOB, unsafe_nonces=[NONCE, 1, 2] * 6, **options)
    assert_listed(found, list(map(b"".join, both)) * 6)
    assert all(part.flags.c_contiguous and part.base is None for part in found)


@pytest.mark.parametrize("secret", [1, h1(BOB, 3)], ids=["1", "H1"])
def test_edge_nonces_and_master_secrets(device, secret):
    # At H1, the two terms of the identity's point are equal.
    centre, nonces = Centre(secret), few(device, (k for k in edge_scalars() if 0 < k < N), 2, 4)
    nonces = nonces if secret == 1 else nonces[:70]
    assert_rows(sm9.encrypt_master_public(secret, device=device), [centre.encrypt_public])
    options = {"n": len(nonces), "unsafe_nonces": nonces, "device": device}
    expected = [b"".join(centre.encapsulate(BOB, nonce)) for nonce in nonces]
    assert_listed(sm9.encapsulate(centre.encrypt_public, BOB, **options), expected)


@pytest.mark.parametrize("hid", [0, 255])
def test_another_hid(native_device, hid):
    assert_both_ways([BOB], [b"m"], native_device, hid=hid)
    found = sm9.encapsulate(
        MASTER, BOB, length=5, hid=hid, unsafe_nonces=NONCE, device=native_device
    )
    assert_listed(found, [b"".join(CENTRE.encapsulate(BOB, NONCE, 5, hid))])


@pytest.mark.parametrize("start", [0x00, 0x04, 0x30], ids=hex)
def test_a_ciphertext_that_starts_like_something_else(fast_device, start):
    centre = Centre((1 - h1(BOB, 3)) % N)  # so that C1 is the nonce times the generator
    nonce = next(k for k in itertools.count(1) if centre.ephemeral_point(BOB, k, 3)[0] == start)
    for form in FORMATS:
        row, on = laid_out(centre.encrypt(BOB, b"hi", nonce), **form), {"device": fast_device}
        found = sm9.encrypt(centre.encrypt_public, BOB, b"hi", unsafe_nonces=nonce, **form, **on)
        assert_rows(found, [row])
        assert_rows(sm9.decrypt(centre.encrypt_key(BOB), BOB, row, length=2, **form, **on), [b"hi"])


@functools.cache
def zero_case():
    """An identity whose key stream starts with a zero byte, and no second one, under NONCE."""

    def start(identity):
        return CENTRE.encapsulate(identity, NONCE, 2)[0]

    identities = (b"user %d" % i for i in itertools.count())
    return next(each for each in identities if start(each)[0] == 0 != start(each)[1])


def test_an_encapsulated_key_of_zeros_is_refused_both_ways(device):
    identity, on = zero_case(), {"errors": "mask", "device": device}
    identities, nonces = [identity, BOB], [NONCE] * 2
    (zero, point), good = (CENTRE.encapsulate(each, NONCE, 1) for each in identities)
    assert zero == b"\0" != good[0]
    found, ok = sm9.encapsulate(MASTER, identities, length=1, unsafe_nonces=nonces, **on)
    assert (listed(found)[1], ok.tolist()) == (b"".join(good), [False, True])
    assert rows(found[1])[0] == b"\xff" * 64
    keys = list(map(CENTRE.encrypt_key, identities))
    found, ok = sm9.decapsulate(keys, identities, [point, good[1]], length=1, **on)
    assert (rows(found)[1], ok.tolist()) == (good[0], [False, True])

    with pytest.raises(InvalidRowError, match="nonce is unusable"):
        sm9.encapsulate(MASTER, identity, length=1, unsafe_nonces=NONCE, device=device)
    found = sm9.encapsulate(MASTER, identity, length=2, unsafe_nonces=NONCE, device=device)
    assert_listed(found, [b"".join(CENTRE.encapsulate(identity, NONCE, 2))])


def test_a_key_stream_of_zeros_is_refused_both_ways(device):
    identity, messages, on = zero_case(), [b"a", b"ab"], {"errors": "mask", "device": device}
    ciphertexts = [CENTRE.encrypt(identity, message, NONCE) for message in messages]
    assert ciphertexts[0].endswith(b"a")
    found, ok = sm9.encrypt(MASTER, identity, messages, unsafe_nonces=[NONCE] * 2, **on)
    assert (found, ok.tolist()) == ([b"", ciphertexts[1]], [False, True])
    found, ok = sm9.decrypt(
        CENTRE.encrypt_key(identity), identity, ciphertexts, length=[1, 2], **on
    )
    assert (found, ok.tolist()) == ([b"", b"ab"], [False, True])


@pytest.mark.parametrize("method", ["encapsulate", "encrypt"])
def test_a_drawn_nonce_that_gives_zeros_is_drawn_again(fast_device, monkeypatch, method):
    run, retried = _native.run, []

    def watched(*arguments, **options):
        any_bad = run(*arguments, **options)
        if any_bad and Cause.RETRY in arguments[6]:
            retried.append(arguments[3])
        return any_bad

    monkeypatch.setattr(_native, "run", watched)
    on, messages = {"device": fast_device}, np.arange(200, dtype=np.uint8)[:, None]
    # One row in 256 is drawn again, so forty calls all miss it with a chance of 2^-45.
    for _ in range(40):
        if method == "encapsulate":
            secrets, points = sm9.encapsulate(MASTER, BOB, length=1, n=200, **on)
        else:
            ciphertexts = sm9.encrypt(MASTER, BOB, messages, **on)
            table = ecbatch.to_array(ciphertexts, 97)
            secrets, points = table[:, 96:] ^ messages, table[:, :64]
        if retried:
            break
    assert method in retried and secrets.all()
    assert len(set(rows(points))) == 200
    if method == "encapsulate":
        assert_rows(sm9.decapsulate(KEY, BOB, points, length=1, **on), rows(secrets))
    else:
        assert_rows(sm9.decrypt(KEY, BOB, ciphertexts, length=1, **on), rows(messages))


def test_drawn_nonces_differ_and_the_recipient_agrees(device, monkeypatch):
    set_chunk_rows(monkeypatch, 7)
    count, on = len(few(device, range(20), 1, 8)), {"device": device}
    made = [sm9.encapsulate(MASTER, BOB, n=count, **on) for _ in range(2)]
    secrets, points = (np.vstack(parts) for parts in zip(*made, strict=True))
    assert_rows(sm9.decapsulate(KEY, BOB, points, device="cpu"), rows(secrets))
    ciphertexts = [c for _ in range(2) for c in sm9.encrypt(MASTER, [BOB] * count, "账本", **on)]
    assert_rows(
        sm9.decrypt(KEY, BOB, ciphertexts, length=6, device="cpu"), ["账本".encode()] * 2 * count
    )
    assert len({row[:32] for row in [*rows(points), *ciphertexts]}) == 4 * count


def test_a_wrong_key_or_identity_gives_another_secret_and_no_plaintext(device):
    secret, point = CENTRE.encapsulate(BOB, NONCE)
    others = [(KEY, ALICE), (CENTRE.exchange_key(BOB), BOB), (CENTRE.encrypt_key(ALICE), BOB)]
    keys, identities = zip(*few(device, others), strict=True)
    assert secret not in rows(sm9.decapsulate(keys, identities, point, device=device))
    ciphertext = CENTRE.encrypt(BOB, b"secret", NONCE)
    found, ok = sm9.decrypt(keys, identities, ciphertext, length=6, errors="mask", device=device)
    assert (found, ok.any()) == ([b""] * len(keys), False)


@each_format
def test_no_changed_byte_is_accepted(fast_device, form):
    good = laid_out(CENTRE.encrypt(BOB, b"secret", NONCE), **form)
    changed = np.tile(np.frombuffer(good, np.uint8), (len(good) + 1, 1))
    places = np.arange(len(good))
    changed[places, places] ^= (1 << places % 8).astype(np.uint8)
    found, ok = sm9.decrypt(KEY, BOB, changed, length=6, errors="mask", device=fast_device, **form)
    assert np.flatnonzero(ok).tolist() == [len(good)]
    assert_rows(found, [b""] * len(good) + [b"secret"])


@each_format
def test_no_cut_ciphertext_is_accepted(fast_device, form):
    good = laid_out(CENTRE.encrypt(BOB, b"secret", NONCE), **form)
    cut = [good[:length] for length in range(len(good) + 1)]
    found, _ = sm9.decrypt(
        KEY, BOB, cut, unsafe_any_length=True, errors="mask", device=fast_device, **form
    )
    assert_rows(found, [b""] * len(good) + [b"secret"])


def test_no_format_is_guessed(device):
    ciphertexts = [laid_out(CENTRE.encrypt(BOB, b"secret", NONCE), **form) for form in FORMATS]
    for row, form in enumerate(FORMATS):
        _, ok = sm9.decrypt(
            KEY, BOB, ciphertexts, unsafe_any_length=True, errors="mask", device=device, **form
        )
        assert np.flatnonzero(ok).tolist() == [row]


@pytest.mark.parametrize("ending", ["raise", "mask", "interrupt"])
@pytest.mark.parametrize("way", ["encrypt", "decrypt"])
def test_nothing_of_a_bad_row_stays_anywhere(native_device, monkeypatch, way, ending):
    pass_self_tests(native_device)
    good, bad = (CENTRE.encrypt(BOB, message, NONCE) for message in (b"good", b"unvouched"))
    operands = {
        "encrypt": (MASTER, [BOB, None], [b"good", b"unvouched"]),
        "decrypt": (KEY, BOB, [good, bad[:64] + pack(0) + bad[96:]]),
    }[way]
    call = sm9.encrypt if way == "encrypt" else functools.partial(sm9.decrypt, length=[4, 9])
    assert_target_is_wiped(monkeypatch, ending, call, operands, native_device)


def test_a_message_past_the_key_stream_is_refused_at_once(device):
    # The stream has 2^32 - 1 blocks, and K2 takes 32 bytes of it.
    huge = np.broadcast_to(np.uint8(0), (2, 32 * (2**32 - 2) + 1))
    with pytest.raises(InvalidRowError, match="message is too long"):
        sm9.encrypt(MASTER, BOB, huge, device=device)
