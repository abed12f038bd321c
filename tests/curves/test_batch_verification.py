"""`schnorr_verify` checks long columns in sets of rows, and its verdicts are those of each row."""

import numpy as np
import pytest

import ecbatch
from checks.cases.forms import overriding
from ecbatch import _native, reference, secp256k1
from ecbatch._ops.options import TableUse
from support.rows import assert_rows, pack, rows

N, P = secp256k1.n, secp256k1.p


def signed(count, device="cpu"):
    """Keys, messages and signatures, with a key a row."""
    draw = np.random.default_rng(count)
    keys, messages = (draw.integers(256, size=(count, 32), dtype=np.uint8) for _ in range(2))
    public = secp256k1.public_keys(keys, device=device)[:, :32].copy()
    return public, messages, secp256k1.schnorr_sign(keys, messages, device=device)


def counted(call):
    """Its result, and how many rows it has settled by sets."""
    before = _native.counters()["rows_in_sets"]
    return call(), _native.counters()["rows_in_sets"] - before


def in_sets(set_rows, *operands, device):
    with overriding(set_rows=set_rows, tables=TableUse.NEVER):
        return secp256k1.schnorr_verify(*operands, device=device, threads=1)


def shifted(signature, amount):
    return list(pack((int.from_bytes(signature[32:], "big") + amount) % N))


def test_the_vectors_of_the_proposal(vectors, native_device):
    cases = vectors("schnorr_bip340_secp256k1")
    operands = [[bytes.fromhex(case[name]) for case in cases] for name in ("pk", "msg", "sig")]
    for set_rows in 1, 2, 64:
        found = in_sets(set_rows, *operands, device=native_device)
        assert_rows(found, [case["valid"] for case in cases], [case["name"] for case in cases])


@pytest.mark.test_build
@pytest.mark.parametrize("count, set_rows", [(2, 2), (9, 1), (17, 4), (130, 64), (129, 4096)])
def test_valid_rows_are_never_verified_again(count, set_rows, native_device):
    operands = signed(count)
    in_sets(set_rows, *operands, device=native_device)  # The self-test has sets too.
    found, settled = counted(lambda: in_sets(set_rows, *operands, device=native_device))
    assert found.all() and settled == count


@pytest.mark.test_build
def test_equal_rows_and_related_keys_pass_in_the_lanes(lanes):
    keys = [1, 1, N - 1, 2, 2, 3] * 7
    signatures = secp256k1.schnorr_sign(keys, b"", bytes(32))
    operands = secp256k1.public_keys(keys)[:, :32], b"", signatures
    in_sets(64, *operands, device="cpu")
    found, settled = counted(lambda: in_sets(64, *operands, device="cpu"))
    assert found.all() and settled == len(keys)


def test_a_forgery_at_each_place_of_a_set(native_device):
    keys, messages, signatures = signed(64)
    forged = np.arange(64) % 9 == 0  # a later place in each set
    messages[forged, 0] ^= 1
    assert_rows(in_sets(8, keys, messages, signatures, device=native_device), ~forged)


def test_errors_that_cancel_are_found(native_device):
    keys, messages, signatures = signed(16)
    # The sum of each set's equations still holds, and in the second also that of multiples 1, 2, 3.
    for row, amount in (0, 5), (1, -5), (4, 1), (5, -2), (6, 1):
        signatures[row, 32:] = shifted(signatures[row].tobytes(), amount)
    signatures[[8, 9], 32:] = signatures[[9, 8], 32:]
    expected = ~np.isin(np.arange(16), [0, 1, 4, 5, 6, 8, 9])
    assert_rows(in_sets(4, keys, messages, signatures, device=native_device), expected)


def test_a_commitment_of_odd_y_or_at_infinity_is_refused(native_device):
    def for_key_one(r, k):
        return pack(r, (k + reference.bip340._tagged("challenge", pack(r, secp256k1.gx))) % N)

    even, odd = (int.from_bytes(row[:32], "big") for row in rows(secp256k1.fpmul([2, 6])))
    cases = (even, 2), (even, -2), (odd, 6), (odd, -6), (0, 0), (1, 0)
    signatures = [for_key_one(*case) for case in cases]
    found = in_sets(1, [pack(secp256k1.gx)] * 6, b"", signatures, device=native_device)
    assert_rows(found, [True, False, False, True, False, False])


@pytest.mark.test_build
def test_malformed_rows_keep_their_causes_and_fail_no_set(native_device):
    keys, messages, signatures = map(rows, signed(12))
    keys[1], keys[2], keys[3], messages[4] = pack(5), pack(P + 1), b"short", None
    s = signatures[5][32:]
    signatures[5:9] = pack(5) + s, pack(P) + s, pack(1, N), s
    operands = keys, messages, signatures
    causes = secp256k1.schnorr_explain(*operands, device=native_device)
    found, settled = counted(lambda: in_sets(12, *operands, device=native_device))
    assert_rows(found, [row not in range(1, 9) for row in range(12)])
    assert settled == 12
    with overriding(set_rows=12):
        assert secp256k1.schnorr_explain(*operands, device=native_device) == causes


@pytest.mark.test_build
def test_malformed_rows_do_not_cut_a_failed_set_into_pieces(fast_device):
    keys, messages, signatures = signed(1024)
    is_forged = np.isin(np.arange(1024), [0, 400, 1023])
    messages[is_forged, 0] ^= 1
    signatures[~is_forged, 32:] = 0xFF
    in_sets(1024, keys, messages, signatures, device=fast_device)
    found, settled = counted(lambda: in_sets(1024, keys, messages, signatures, device=fast_device))
    assert not found.any() and settled == 0


@pytest.mark.test_build
def test_a_long_column_takes_sets_unless_many_would_fail(fast_device):
    count, set_rows = (1 << 20, 12288) if fast_device == "cuda" else (1 << 16, 4096)
    count += 77
    keys, messages, signatures = signed(count, fast_device)
    place = ecbatch.to_device if fast_device == "cuda" else np.asarray

    def settled_with(forged, place):
        changed = messages.copy()
        changed[forged, 0] ^= 1
        operands = map(place, (keys, changed, signatures))
        found, settled = counted(
            lambda: secp256k1.schnorr_verify(*operands, device=fast_device, threads=1)
        )
        found = found if isinstance(found, np.ndarray) else found.numpy()
        assert np.flatnonzero(~found).tolist() == forged
        return settled

    unsampled = count - 8 * set_rows
    for each in {place, np.asarray}:
        assert settled_with([], each) == unsampled
        # The last rows are in no sample.
        assert 0 < unsampled - settled_with([5, count - 1], each) <= 2 * set_rows
        assert settled_with(list(range(9, count, set_rows)), each) == 0


def test_a_long_message_in_a_set_that_fails(gpu):
    keys = secp256k1.generate_keys(40)
    messages = [bytes([row]) * (1 << 21 if row in (3, 4) else 9) for row in range(40)]
    signatures = secp256k1.schnorr_sign(keys, messages)
    signatures[[4, 6], 63] ^= 1
    found = in_sets(16, secp256k1.public_keys(keys)[:, :32], messages, signatures, device="cuda")
    assert np.flatnonzero(~found).tolist() == [4, 6]
