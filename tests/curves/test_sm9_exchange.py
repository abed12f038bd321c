"""SM9's key exchange."""

import random

import pytest

import ecbatch
from ecbatch import sm9
from support.native import set_chunk_rows
from support.rows import assert_rows, pack, rows
from support.sm9_algebra import G1, N
from support.sm9_calls import assert_listed, few, listed
from support.sm9_schemes import ALICE, BOB, CENTRE, Centre, h1, scalars

MASTER = CENTRE.encrypt_public
R_A, R_B = scalars("exchange", 2)
MIB = 2**20


def assert_both_parties(cases, device, centre=CENTRE, length=16, hid=2):
    """Each case is the identities of A and B, and their ephemeral secrets."""
    expected = [centre.exchange(*case, length, hid) for case in cases]
    secrets, *sent = map(list, zip(*expected, strict=True))
    id_a, id_b, r_a, r_b = zip(*cases, strict=True)
    ids, nonces, on = (id_a, id_b), (r_a, r_b), {"hid": hid, "device": device}
    for own, peer in ((0, 1), (1, 0)):
        keys = [centre.exchange_key(identity, hid) for identity in ids[own]]
        points = list(map(centre.ephemeral_point, ids[own], nonces[peer], [hid] * len(cases)))
        operands = centre.encrypt_public, keys, ids[own], ids[peer], nonces[own], points
        found = sm9.exchange_finish(*operands, initiator=own == 0, length=length, **on)
        assert list(map(listed, found)) == [secrets, sent[own], sent[peer]]


def test_identity_lengths_around_the_blocks_of_the_hash(device):
    # The points follow both identities, so they start at every offset in a block.
    draw, lengths = random.Random(1), [(61, 6), (0, 0), (64, 64), *((i, 3) for i in range(64))]
    cases = [(*map(draw.randbytes, pair), R_A, R_B) for pair in few(device, lengths, 1, 2)]
    assert_both_parties(cases, device)


def test_identities_around_the_size_of_a_piece(fast_device):
    data = random.Random(2).randbytes(MIB + 1)
    pairs = [(data, BOB), (ALICE, BOB), (data[: 2**16 + 1], data), (ALICE, data[: 2**16])]
    assert_both_parties([(*pair, R_A, R_B) for pair in pairs], fast_device)


@pytest.mark.parametrize("length", [1, 31, 32, 33, 65, 65536])
def test_lengths_of_the_secret(fast_device, length):
    assert_both_parties(
        [(ALICE, BOB, R_A, R_B), (BOB, ALICE, R_A, R_B)], fast_device, length=length
    )


def test_edge_secrets_and_a_party_that_meets_itself(device):
    # In the first, both points are one; in the last, g3 is g.
    cases = [(ALICE, ALICE, R_A, R_A), (ALICE, BOB, 1, N - 1), (ALICE, BOB, R_A, pow(R_A, -1, N))]
    assert_both_parties(few(device, cases, 1, 2), device)


@pytest.mark.parametrize("hid", [0, 255])
def test_another_hid_and_a_master_secret_equal_to_the_hash(native_device, hid):
    centre, on = Centre(h1(BOB, hid)), {"device": native_device}
    assert_rows(
        sm9.exchange_keys(centre.secret, BOB, hid=hid, **on), [centre.exchange_key(BOB, hid)]
    )
    found = sm9.exchange_start(centre.encrypt_public, BOB, hid=hid, unsafe_nonces=R_A, **on)
    assert_listed(found, [pack(R_A) + centre.ephemeral_point(BOB, R_A, hid)])
    assert_both_parties([(ALICE, BOB, R_A, R_B)], native_device, centre, hid=hid)


def test_drawn_secrets_differ_and_belong_to_their_points(device, monkeypatch):
    set_chunk_rows(monkeypatch, 7)
    count = len(few(device, range(20), 2, 9))
    made = [sm9.exchange_start(MASTER, BOB, n=count, device=device) for _ in range(2)]
    secrets = [value for each, _ in made for value in ecbatch.to_ints(each)]
    assert len(set(secrets)) == 2 * count and all(0 < value < N for value in secrets)
    points = [row for _, each in made for row in rows(each)]
    assert points == [CENTRE.ephemeral_point(BOB, secret) for secret in secrets]


def test_one_server_agrees_with_many_clients_and_with_no_impostor(fast_device):
    on, server = {"device": fast_device}, "服务器"
    clients = [f"client {i}" for i in range(9)]
    keys = sm9.exchange_keys(CENTRE.secret, clients, **on)
    server_key = sm9.exchange_keys(CENTRE.secret, server, **on)
    theirs, their_points = sm9.exchange_start(MASTER, server, n=9, **on)
    ours, our_points = sm9.exchange_start(MASTER, clients, **on)

    keys[2] = keys[3]
    their_points[5] = list(G1.row(7))
    of_clients = keys, clients, server, theirs, our_points
    of_server = server_key, server, clients, ours, their_points
    secret, sent, expected = map(
        rows, sm9.exchange_finish(MASTER, *of_clients, initiator=True, **on)
    )
    other = sm9.exchange_finish(MASTER, *of_server, initiator=False, **on)
    for left, right in zip((secret, expected, sent), map(rows, other), strict=True):
        assert [i for i in range(9) if left[i] != right[i]] == [2, 5]

    same_role = sm9.exchange_finish(MASTER, *of_server, initiator=True, **on)
    assert not set(rows(same_role[0])) & set(secret)
