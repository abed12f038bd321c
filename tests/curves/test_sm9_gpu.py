"""SM9 with operands on the GPU, and in batches that fill it."""

import numpy as np
import pytest

import ecbatch
from ecbatch import ByteRows, DeviceArray, InvalidRowError, _native, sm9, to_device
from support.native import requesting_retries, set_chunk_rows
from support.rows import byte_form, pack, without_random_filler
from support.sm9_calls import (
    CALLS,
    MASTER_CALLS,
    ROWS,
    assert_listed,
    each_call,
    example_of,
    listed,
)
from support.sm9_schemes import ALICE, BOB, CENTRE

LARGE = 60_013
# Both ends, and rows at every position in a warp.
SAMPLE = [*range(0, LARGE, 397), LARGE - 1]


def placed(operand):
    """On the GPU, if the rows make an array."""
    column = operand if isinstance(operand, list) else [operand]
    return to_device(byte_form(column)) if len(set(map(len, column))) == 1 else operand


def parts_of(result):
    return result if isinstance(result, tuple) else (result,)


@pytest.mark.parametrize("chunk_rows", [0, 7])
@pytest.mark.parametrize("call", [*MASTER_CALLS, *CALLS])
def test_every_call(gpu, monkeypatch, call, chunk_rows):
    set_chunk_rows(monkeypatch, chunk_rows)
    example = example_of(call)
    mixed = [0] if call in MASTER_CALLS else [i % ROWS for i in range(17)]
    # With one row repeated, the identities and messages make arrays too.
    for indices in (mixed, mixed[-1:] * len(mixed)):
        columns, expected = example.take(indices)
        for operands in (list(map(placed, columns)), [placed(columns[0]), *columns[1:]]):
            found = example.run(operands)
            kind = ByteRows if example.widths == (None,) else DeviceArray
            assert all(type(part) is kind for part in parts_of(found))
            assert_listed(found, expected)


@pytest.mark.parametrize("call", ["sign", "decapsulate", "decrypt", "exchange_finish-responder"])
def test_one_key_on_the_gpu_with_and_without_its_table(gpu, call):
    example = example_of(call, owner=BOB)
    position = next(i for i, kind in enumerate(example.kinds) if kind.endswith("keys"))
    key = example.operands[position][0]
    there = to_device(np.frombuffer(key, np.uint8))
    ecbatch.clear_caches()
    for count in (3, 300):
        operands, expected = example.take([i % ROWS for i in range(count)])
        operands[position] = there
        assert_listed(example.run(operands), expected)
    assert there.numpy().tobytes() == key


@pytest.mark.parametrize("device", ["cuda", "cpu", "reference"])
def test_a_mask_and_every_part_are_on_the_gpu(gpu, device):
    example = example_of("encapsulate")
    (master, identities, nonces), expected = example.take(range(2))
    nonces[0], expected[0] = pack(0), example.filler
    operands = master, identities, placed(nonces)
    found, ok = example.run(operands, errors="mask", device=device)
    assert [type(part) for part in (*found, ok)] == [DeviceArray] * 3
    assert listed(ok) == [False, True]
    assert without_random_filler(listed(found), listed(ok), example.secret_bytes) == expected
    with pytest.raises(InvalidRowError) as caught:
        example.run(operands, device=device)
    assert caught.value.rows == [0]


def test_a_retry_keeps_both_parts_on_the_gpu(gpu, monkeypatch):
    identities, run, requests = placed([ALICE] * 3), _native.run, [[1], [], []]
    sm9.encapsulate(CENTRE.encrypt_public, identities)  # for its self-tests
    retrying = requesting_retries(run, requests)

    def planted(*arguments, **options):
        return (retrying if arguments[3] == "encapsulate" else run)(*arguments, **options)

    monkeypatch.setattr(_native, "run", planted)
    secrets, points = sm9.encapsulate(CENTRE.encrypt_public, identities)
    assert len(requests) == 1
    assert type(secrets) is type(points) is DeviceArray
    assert_listed(sm9.decapsulate(CENTRE.encrypt_key(ALICE), ALICE, points), listed(secrets))


def test_a_long_identity_and_a_long_message_on_the_gpu(gpu):
    array = np.random.default_rng(1).integers(0, 256, (2, 2**20 + 77), np.uint8)
    texts, there = listed(array), to_device(array)
    signatures = [CENTRE.sign(text, text, 5) for text in texts]
    keys = sm9.sign_keys(CENTRE.secret, there)
    assert_listed(sm9.sign(CENTRE.sign_public, keys, there, unsafe_nonces=[5, 5]), signatures)
    assert_listed(sm9.verify(CENTRE.sign_public, there, there, signatures[0]), [True, False])
    found = sm9.encapsulate(CENTRE.encrypt_public, there, unsafe_nonces=[5, 5])
    assert_listed(found, [b"".join(CENTRE.encapsulate(text, 5)) for text in texts])


@each_call
def test_sizes_around_warps_and_blocks_on_fresh_memory(gpu, call):
    # To initcheck, a workspace that has been used or wiped is initialized.
    example = example_of(call)
    for size in (31, 33, 127, 129, 257, 1025):
        ecbatch.clear_caches()
        operands, expected = example.take(np.random.default_rng(size).integers(ROWS, size=size))
        assert_listed(example.run(operands, device=gpu), expected)


def as_array(result):
    return ecbatch.to_array(result, len(result[0])) if isinstance(result, ByteRows) else result


def checked(call, *operands, **options):
    """The GPU's result for all the rows, of which the CPU repeats a sample."""

    def sampled(value):
        return value[SAMPLE] if isinstance(value, np.ndarray) and len(value) == LARGE else value

    found = tuple(map(as_array, parts_of(call(*operands, device="cuda", **options))))
    options = {name: sampled(value) for name, value in options.items()}
    expected = call(*map(sampled, operands), device="cpu", **options)
    assert_listed(
        tuple(map(sampled, found)) if len(found) > 1 else sampled(found[0]), listed(expected)
    )
    return found if len(found) > 1 else found[0]


def random_columns(count):
    """Of 32 bytes, and below n."""
    columns = np.random.default_rng(count).integers(256, size=(count, LARGE, 32), dtype=np.uint8)
    columns[:, :, 0] %= sm9.n >> 248
    return columns


def test_many_distinct_rows_of_the_groups(gpu):
    a, b = random_columns(2)
    p, q = checked(sm9.g1.fpmul, a), checked(sm9.g2.fpmul, b)
    ab1, ab2 = checked(sm9.g1.upmul, b, p), checked(sm9.g2.upmul, a, q)
    assert checked(sm9.g2.is_valid_point, checked(sm9.g2.add, q, ab2)).all()
    assert checked(sm9.g1.is_valid_point, checked(sm9.g1.add, p, ab1)).all()
    value = checked(sm9.pairing, p, q)
    assert np.array_equal(checked(sm9.pairing, ab1, sm9.g2.fpmul(1)), value)
    assert np.array_equal(checked(sm9.gt.pow, checked(sm9.pairing, sm9.g1.fpmul(1), q), a), value)
    assert np.array_equal(checked(sm9.gt.mul, value, value), checked(sm9.gt.pow, value, 2))


@pytest.mark.parametrize("key_rows", [1, LARGE])
def test_many_distinct_signatures(gpu, key_rows):
    identities, messages, nonces = random_columns(3)
    identities, master = identities[:key_rows], CENTRE.sign_public
    keys = sm9.sign_keys(CENTRE.secret, identities, device=gpu)
    signatures = checked(sm9.sign, master, keys, messages, unsafe_nonces=nonces)
    signatures[::3, 31] ^= 1
    verdicts = checked(sm9.verify, master, identities, messages, signatures)
    assert np.array_equal(verdicts, np.arange(LARGE) % 3 != 0)
    for few in (2, 1001, 4096, 4097):  # Up to 4,096 rows, several threads share each.
        found = sm9.verify(master, identities[:few], messages[:few], signatures[:few], device=gpu)
        assert np.array_equal(found, verdicts[:few])
    hedged = sm9.sign(master, keys, np.zeros((LARGE, 1), np.uint8), device=gpu)
    assert len(np.unique(hedged[:, :16].copy().view("V16"))) == LARGE
    assert checked(sm9.verify, master, identities, b"\0", hedged).all()


@pytest.mark.parametrize("key_rows", [1, LARGE])
def test_many_distinct_ciphertexts(gpu, key_rows):
    identities, messages, nonces = random_columns(3)
    identities, master = identities[:key_rows], CENTRE.encrypt_public
    keys = sm9.encrypt_keys(CENTRE.secret, identities, device=gpu)
    ciphertexts = checked(sm9.encrypt, master, identities, messages, unsafe_nonces=nonces)
    assert np.array_equal(
        checked(sm9.decrypt, keys, identities, ciphertexts, length=messages.shape[1]), messages
    )
    ciphertexts[::3, 100] ^= 1
    found, ok = sm9.decrypt(
        keys, identities, ciphertexts, length=messages.shape[1], errors="mask", device=gpu
    )
    assert np.array_equal(ok, np.arange(LARGE) % 3 != 0)
    assert found.tolist() == [
        row.tobytes() * int(good) for row, good in zip(messages, ok, strict=True)
    ]

    # About 230 of these are drawn again.
    secrets, points = sm9.encapsulate(master, identities, length=1, n=LARGE, device=gpu)
    assert secrets.all() and len(np.unique(points[:, :16].copy().view("V16"))) == LARGE
    assert np.array_equal(checked(sm9.decapsulate, keys, identities, points, length=1), secrets)


def test_many_distinct_exchanges_with_one_server(gpu):
    clients, nonces = random_columns(2)
    master, keys = CENTRE.encrypt_public, checked(sm9.exchange_keys, CENTRE.secret, clients)
    ours, our_points = checked(sm9.exchange_start, master, clients, unsafe_nonces=nonces)
    theirs, their_points = sm9.exchange_start(master, BOB, n=LARGE, device=gpu)
    of_clients = master, keys, clients, BOB, theirs, our_points
    secrets, sent, expected = checked(sm9.exchange_finish, *of_clients, initiator=True)
    of_server = master, CENTRE.exchange_key(BOB), BOB, clients, ours, their_points
    found = checked(sm9.exchange_finish, *of_server, initiator=False)
    assert np.array_equal(np.hstack(found), np.hstack([secrets, expected, sent]))
