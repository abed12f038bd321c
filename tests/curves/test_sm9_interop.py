"""SM9 against gmalg, both ways, and its DER against pyasn1."""

import functools
import itertools

import gmalg
import pytest
from pyasn1.codec.der import decoder, encoder
from pyasn1.type import univ

from ecbatch import sm9
from support.rows import assert_rows, pack, rows
from support.sm9_calls import few, listed
from support.sm9_schemes import ALICE, BOB, CENTRE, scalars

SECRET = pack(CENTRE.secret)
MESSAGE = b"\0\0leading zeros, and more than one block of the key stream"


@functools.cache
def peer_centre(hid=3):
    masters = gmalg.SM9KGC().generate_mpk_sign(SECRET), gmalg.SM9KGC().generate_mpk_encrypt(SECRET)
    centre = gmalg.SM9KGC(b"\1", SECRET, masters[0], bytes([hid]), SECRET, masters[1])
    return centre, masters


@functools.cache
def peer_keys(identity, hid=3):
    """The masters' public keys and the identity's keys, as gmalg writes them: with 04."""
    centre, masters = peer_centre(hid)
    return *masters, centre.generate_sk_sign(identity), centre.generate_sk_encrypt(identity)


@functools.cache
def peer(identity, hid=3):
    sign_master, master, sign_key, key = peer_keys(identity, hid)
    return gmalg.SM9(b"\1", sign_master, sign_key, bytes([hid]), master, key, identity)


@functools.cache
def made_by_peer(method, *arguments):
    """With gmalg's own randomness, but once, since it is slow."""
    return getattr(peer(ALICE), method)(*arguments)


@functools.cache
def read_by_peer(identity, method, *arguments):
    return getattr(peer(identity), method)(*arguments)


(NONCE,) = scalars("interop", 1)


def test_keys(device):
    on = {"device": device}
    ours = [sm9.sign_master_public(SECRET, **on), sm9.encrypt_master_public(SECRET, **on)]
    ours += [sm9.sign_keys(SECRET, BOB, **on), sm9.encrypt_keys(SECRET, BOB, **on)]
    assert [b"\4" + key.tobytes() for key in ours] == list(peer_keys(BOB))
    assert_rows(sm9.exchange_keys(SECRET, BOB, **on), [peer_keys(BOB, 2)[3][1:]])


def test_signatures(device):
    master, _, key, _ = peer_keys(ALICE)
    h, s = made_by_peer("sign", MESSAGE)
    found = sm9.verify(master, ALICE, [MESSAGE, b"other"], h.rjust(32, b"\0") + s, device=device)
    assert_rows(found, [True, False])
    (ours,) = rows(sm9.sign(master, key, MESSAGE, unsafe_nonces=NONCE, device=device))
    assert read_by_peer(ALICE, "verify", MESSAGE, ours[:32], b"\4" + ours[32:])


def test_a_signature_whose_h_starts_with_zero():
    # gmalg drops the zero, and what is left has the length of a signature without 04.
    master, _, key, _ = peer_keys(ALICE)
    messages = (b"%d" % i for i in itertools.count())
    message = next(each for each in messages if CENTRE.sign(ALICE, each, NONCE)[0] == 0)
    h, s = gmalg.SM9(b"\1", master, key, uid=ALICE, rnd_fn=lambda _: NONCE).sign(message)
    assert len(h + s) == 96
    found = sm9.verify(master, ALICE, message, [h + s, b"\0" + h + s], device="cpu")
    assert_rows(found, [False, True])
    assert_rows(
        sm9.sign(master, key, message, unsafe_nonces=NONCE, device="cpu"), [b"\0" + h + s[1:]]
    )


def test_encapsulation(device):
    _, master, _, key = peer_keys(BOB)
    secret, point = made_by_peer("encapsulate", 45, BOB)
    assert_rows(sm9.decapsulate(key, BOB, point, length=45, device=device), [secret])
    secret, point = sm9.encapsulate(master, BOB, length=45, unsafe_nonces=NONCE, device=device)
    assert read_by_peer(BOB, "decapsulate", b"\4" + point.tobytes(), 45) == secret.tobytes()


def test_encryption(device):
    _, master, _, key = peer_keys(BOB)
    theirs, on = made_by_peer("encrypt", MESSAGE, BOB), {"prefix": True, "device": device}
    assert_rows(sm9.decrypt(key, BOB, theirs, length=len(MESSAGE), **on), [MESSAGE])
    (ours,) = sm9.encrypt(master, BOB, MESSAGE, unsafe_nonces=NONCE, **on)
    assert read_by_peer(BOB, "decrypt", ours) == MESSAGE


@functools.cache
def peer_exchange(our_point, we_initiate):
    """Bob's point and secret."""
    nonce, point = peer(BOB, 2).begin_key_exchange(ALICE)
    mode = gmalg.KEYXCHG_MODE.RESPONDER if we_initiate else gmalg.KEYXCHG_MODE.INITIATOR
    return point, peer(BOB, 2).end_key_exchange(45, nonce, point, ALICE, b"\4" + our_point, mode)


@pytest.mark.parametrize("initiator", [True, False])
def test_key_exchange(device, initiator):
    _, master, _, key = peer_keys(ALICE, 2)
    nonce, our_point = sm9.exchange_start(master, BOB, unsafe_nonces=NONCE, device=device)
    point, secret = peer_exchange(our_point.tobytes(), initiator)
    options = {"initiator": initiator, "length": 45, "device": device}
    found = sm9.exchange_finish(master, key, ALICE, BOB, nonce, point, **options)
    assert listed(found[0]) == [secret]


def sequence(*fields):
    value = univ.Sequence()
    for position, field in enumerate(fields):
        value.setComponentByPosition(position, field)
    return encoder.encode(value)


def point_field(row):
    return univ.BitString.fromOctetString(b"\4" + row)


def test_the_der_of_a_signature(device):
    raw, on = CENTRE.sign(ALICE, MESSAGE, NONCE), {"encoding": "der", "device": device}
    theirs = sequence(univ.OctetString(raw[:32]), point_field(raw[32:]))
    master = CENTRE.sign_public
    (ours,) = sm9.sign(master, CENTRE.sign_key(ALICE), MESSAGE, unsafe_nonces=NONCE, **on)
    assert (ours, len(ours), decoder.decode(ours)[1]) == (theirs, 104, b"")
    assert_rows(sm9.verify(master, ALICE, MESSAGE, theirs, **on), [True])


def test_the_der_of_a_ciphertext(device):
    messages = [bytes(length) for length in few(device, [128, 1, 20, 21, 127, 256, 65536], 1, 2)]
    theirs = [
        sequence(univ.Integer(0), point_field(c[:64]), *map(univ.OctetString, (c[64:96], c[96:])))
        for c in (CENTRE.encrypt(BOB, message, NONCE) for message in messages)
    ]
    nonces, on = [NONCE] * len(messages), {"encoding": "der", "device": device}
    ours = sm9.encrypt(CENTRE.encrypt_public, BOB, messages, unsafe_nonces=nonces, **on)
    assert_rows(ours, theirs)
    assert_rows(
        sm9.decrypt(CENTRE.encrypt_key(BOB), BOB, theirs, length=list(map(len, messages)), **on),
        messages,
    )
