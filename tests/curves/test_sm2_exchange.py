"""SM2's key exchange, against the standard's example and gmalg."""

import dask.array as da
import gmalg
import numpy as np
import pytest

import ecbatch
from ecbatch import InvalidRowError, sm2
from ecbatch.dask import map as dask_map
from support.rows import compress, limb_form, pack, rows

N = sm2.n


def points(*keys):
    return rows(sm2.fpmul(list(keys), device="cpu"))


def finished(*operands, **options):
    return [rows(part) for part in sm2.exchange_finish(*operands, **options)]


def test_the_example_of_the_standard(vectors, device):
    (case,) = vectors("sm2_key_exchange")
    for own, peer in "ab", "ba":
        operands = (case[name] for name in (f"d_{own}", f"pub_{peer}", f"r_{own}", f"eph_{peer}"))
        found = finished(*operands, initiator=own == "a", device=device)
        assert found == [[bytes.fromhex(case[name])] for name in ("key", f"s_{own}", f"s_{peer}")]


@pytest.mark.parametrize(("initiator", "length"), [(True, 1), (False, 77)])
def test_with_gmalg(device, initiator, length):
    (ours,), (theirs,) = points(5), points(7)
    peer = gmalg.SM2(pack(7), b"their ID", b"\4" + theirs)
    peer_point, t = peer.begin_key_exchange()
    secret, point = sm2.exchange_start(1, device=device)
    mode = gmalg.KEYXCHG_MODE.RESPONDER if initiator else gmalg.KEYXCHG_MODE.INITIATOR
    expected = peer.end_key_exchange(length, t, b"\4" + point.tobytes(), b"us", b"\4" + ours, mode)
    options = {"own_id": "us", "peer_id": "their ID", "length": length, "device": device}
    assert finished(5, theirs, secret, peer_point, initiator=initiator, **options)[0] == [expected]


def test_both_sides_agree_in_any_form(native_device):
    count, run = 70, {"device": native_device, "length": 33}
    keys, ids = np.arange(2, 2 + count), [b"m" * (i * 8191 // (count - 1)) for i in range(count)]
    (a, to_hub), (b, to_meters) = (sm2.exchange_start(count, device=native_device) for _ in "ab")
    assert len({*rows(a), *rows(b)}) == 2 * count
    hub = N - 2, limb_form(points(*keys.tolist())), b, list(map(compress, rows(to_hub)))
    at_hub = finished(*hub, initiator=False, own_id="hub", peer_id=ids, **run)
    meters = keys, points(N - 2)[0], a, to_meters
    secrets, to_send, to_expect = finished(
        *meters, initiator=True, own_id=ids, peer_id="hub", **run
    )
    assert at_hub == [secrets, to_expect, to_send]
    assert len({*secrets, *to_send, *to_expect}) == 3 * count
    last = keys[-1], meters[1], a[-1], to_meters[-1]
    options = {"own_id": ids[-1], "peer_id": "hub", "length": 33, "device": "reference"}
    assert finished(*last, initiator=True, **options)[0] == secrets[-1:]


def short_x(point):
    return 2**127 + int.from_bytes(point[:32], "big") % 2**127


def test_a_sum_that_is_a_doubling(device):
    (point,) = points(9)
    operands = 5, points(9 * short_x(point) % N), 6, point
    expected = finished(*operands, initiator=True, device="reference")
    assert finished(*operands, initiator=True, device=device) == expected


def test_bad_rows(device):
    own_point, peer_key, peer_point = points(6, 7, 9)
    good = {"keys": 5, "peer_public_keys": peer_key, "ephemeral_secrets": 6}
    good |= {"peer_points": peer_point, "own_id": b"a", "peer_id": b"b"}
    cases = [
        ({"keys": N - 1}, "keys", "range"),
        ({"peer_public_keys": peer_key[::-1]}, "peer_public_keys", "not_on_curve"),
        ({"ephemeral_secrets": 0}, "ephemeral_secrets", "range"),
        ({"peer_points": bytes(64)}, "peer_points", "infinity"),
        ({"own_id": None}, "own_id", "null"),
        ({"peer_id": bytes(8192)}, "peer_id", "too_long"),
        ({"keys": -6 * short_x(own_point) % N}, "peer_points", "no_key"),
        ({"peer_public_keys": points(-9 * short_x(peer_point) % N)[0]}, "peer_points", "no_key"),
    ]
    options = {"initiator": True, "device": device}
    for change, operand, cause in cases:
        with pytest.raises(InvalidRowError) as caught:
            sm2.exchange_finish(**{k: [v] for k, v in (good | change).items()}, **options)
        assert (caught.value.operand, caught.value.cause) == (operand, cause)
    columns = {k: [v, *(change.get(k, v) for change, *_ in cases)] for k, v in good.items()}
    parts, ok = sm2.exchange_finish(**columns, errors="mask", **options)
    assert ok.tolist() == [True] + [False] * len(cases)
    assert [rows(part)[:1] for part in parts] == finished(**good, **options)
    assert len({row for part in parts for row in rows(part)}) == 3 * len(ok)


def test_wrong_arguments():
    (point,) = points(7)
    with pytest.raises(ValueError, match="one secret for each of 2 rows, not 1"):
        sm2.exchange_finish(5, point, 6, [point] * 2, initiator=True)
    with pytest.raises(ValueError, match="length"):
        sm2.exchange_finish(5, point, 6, point, initiator=True, length=0)
    with pytest.raises(TypeError, match="initiator"):
        sm2.exchange_finish(5, point, 6, point, initiator="no")
    (secrets, ephemeral), ok = sm2.exchange_start(2, errors="mask")
    assert ok.all() and (sm2.fpmul(secrets) == ephemeral).all()


def test_through_a_batcher_and_dask():
    peer_key, *peers = points(7, 8, 9, 10)
    secrets, options = ecbatch.from_ints([2, 3, 4], 32), {"initiator": False, "own_id": "hub"}
    expected = finished(5, peer_key, secrets, peers, **options)
    with ecbatch.Batcher() as batcher:
        requests = zip(secrets, peers, strict=True)
        futures = [
            batcher.submit(sm2.exchange_finish, 5, peer_key, *r, **options) for r in requests
        ]
        assert [future.result() for future in futures] == list(zip(*expected, strict=True))
    parts = dask_map(
        sm2.exchange_finish, 5, peer_key, da.from_array(secrets, (2, 32)), peers, **options
    )
    assert [rows(part.compute(scheduler="synchronous")) for part in parts] == expected
    with pytest.raises(ValueError, match="exchange_start"):
        dask_map(sm2.exchange_start, 3)
