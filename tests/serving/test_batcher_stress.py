"""Up to a million mixed requests to one Batcher, from threads and event loops at once."""

import asyncio
import hashlib
import random
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import pytest

import ecbatch
from ecbatch import Batcher, InvalidRowError, ed25519, p256, sm2, sm9
from support.batching import PATIENCE, results
from support.processes import SANITIZED
from support.rows import pack, rows

MILLION = pytest.param(
    1_000_000,
    marks=[pytest.mark.slow, pytest.mark.skipif(SANITIZED, reason="it would take many minutes")],
)
THREADS, LOOPS, TASKS_A_LOOP = 4, 2, 1500


def mixed_requests(device, count, chance):
    """(call, row, options, expected). No two rows of a call are alike, nor two of their values."""
    run = {"device": device}

    def numbers(share):
        return range(1, 1 + round(share * count))

    def texts(share):
        return [b"request %d" % i for i in numbers(share)]

    for name in ("sha256", "sha512"):
        for text in texts(0.2):
            yield ecbatch.hash, (name, text), run, hashlib.new(name, text).digest()
    square = p256.field.sqr
    for i in numbers(0.3):
        yield square, (-i if i % 97 == 0 else i,), run, pack(i * i) if i % 97 else InvalidRowError

    messages = texts(0.1)
    keys = [pack(1 + i % 3) for i in range(len(messages))]
    for call, options in ((sm2.sign, {**run, "deterministic": True}), (ed25519.sign, run)):
        for *row, signature in zip(
            keys, messages, rows(call(keys, messages, **options)), strict=True
        ):
            yield call, row, options, signature

    def verifications(call, first, signers, messages, signatures):
        for row in zip(signers, messages, rows(signatures), strict=True):
            is_intact = chance.random() < 0.5
            signature = row[2] if is_intact else row[2][:9] + bytes([row[2][9] ^ 1]) + row[2][10:]
            yield call, (*first, *row[:2], signature), run, is_intact

    messages = texts(0.088)
    keys = sm2.generate_keys(len(messages), **run)
    points, signatures = rows(sm2.public_keys(keys, **run)), sm2.sign(keys, messages, **run)
    yield from verifications(sm2.verify, (), points, messages, signatures)

    messages = texts(0.01)
    for i, ciphertext in enumerate(sm2.encrypt(points[0], messages, **run)):
        given, expected = (ciphertext, messages[i]) if i % 7 else (ciphertext[:-1], InvalidRowError)
        yield sm2.decrypt, (keys[0], given), run, expected

    for secret in (5, 6):
        names, master = texts(0.001), rows(sm9.sign_master_public(secret, **run))[0]
        signatures = sm9.sign(master, sm9.sign_keys(secret, names, **run), names, **run)
        yield from verifications(sm9.verify, (master,), names, names, signatures)


def by_submit(batcher, requests):
    """The answers. One request in 50 is also sent a second time, and cancelled."""
    found, futures = [], deque()
    for number, (call, row, options, _) in enumerate(requests):
        futures.append(batcher.submit(call, *row, **options))
        if number % 50 == 0:
            batcher.submit(call, *row, **options).cancel()
        if len(futures) > 3000:
            found += results([futures.popleft()])
    return found + results(futures)


def by_asyncio(batcher, requests):
    found, left = [None] * len(requests), enumerate(requests)

    async def client():
        for number, (call, row, options, _) in left:
            try:
                found[number] = await batcher.call(call, *row, **options)
            except InvalidRowError:
                found[number] = InvalidRowError

    async def main():
        await asyncio.gather(*(client() for _ in range(TASKS_A_LOOP)))

    asyncio.run(main())
    return found


@pytest.mark.unsanitized
@pytest.mark.parametrize("count", [40_000, MILLION])
def test_every_answer_matches_its_request(fast_device, count):
    chance = random.Random(1)
    requests = list(mixed_requests(fast_device, count, chance))
    assert len(requests) == count
    chance.shuffle(requests)
    callers = [by_submit] * THREADS + [by_asyncio] * LOOPS
    shares = [requests[first :: len(callers)] for first in range(len(callers))]
    # The callers keep more under way than the bound allows.
    with Batcher(max_pending=8192) as batcher, ThreadPoolExecutor(len(callers)) as pool:
        work = [
            pool.submit(*each)
            for each in zip(callers, [batcher] * len(callers), shares, strict=True)
        ]
        for share, done in zip(shares, work, strict=True):
            answers = done.result(4 * PATIENCE)
            assert sum(a != request[3] for a, request in zip(answers, share, strict=True)) == 0
