"""Single rows that the event loop answers itself, and those that it leaves to threads."""

import asyncio
import json
import time

import pytest

from ecbatch import InvalidRowError, p256, sm9
from ecbatch._batcher.requests import routed
from ecbatch._service import quick_rows
from ecbatch._service.calls import calls_of
from support.service import b64, running

KEY = bytes(31) + b"\7"
SIGN = calls_of("p256", "private")["sign"]


@pytest.fixture
def batches(monkeypatch):
    """The number of rows in each batch so far."""
    sizes, real = [], quick_rows.answers
    monkeypatch.setenv("ECBATCH_DEVICE", "auto")
    monkeypatch.setattr(
        quick_rows, "answers", lambda route, rows: (sizes.append(len(rows)), real(route, rows))[1]
    )
    return sizes


def offer(quick, call, *row, **options):
    return quick.answer(call, *routed(call.method, row, options))


def in_one_turn(call, rows):
    """The answers of the rows that were taken."""

    async def main():
        quick = quick_rows.QuickRows()
        taken = filter(None, [offer(quick, call, *row) for row in rows])
        return await asyncio.gather(*taken, return_exceptions=True)

    return asyncio.run(main())


def test_the_rows_of_a_turn_are_one_batch_and_fail_alone(batches):
    first, bad, last = in_one_turn(SIGN, [(KEY, b"a"), (bytes(32), b"b"), (KEY, b"c")])
    assert batches == [3] and isinstance(bad, InvalidRowError)
    assert p256.verify(p256.public_keys(KEY), [b"a", b"c"], [first, last]).all()


@pytest.mark.parametrize(
    "arrivals, expected",
    [
        pytest.param([2, 3, 1], [6], id="while each turn brings rows"),
        pytest.param([2, 0, 0, 3], [2, 3], id="not beyond a turn that brings none"),
        pytest.param([1] * 6, [4, 2], id="for few turns"),
        pytest.param([64, 3], [64, 3], id="not with enough rows"),
    ],
)
def test_a_batch_waits_for_more_rows(batches, arrivals, expected):
    async def main():
        quick, futures = quick_rows.QuickRows(), []
        for count in arrivals:
            futures += [offer(quick, SIGN, KEY, b"%d" % (len(futures) + i)) for i in range(count)]
            await asyncio.sleep(0)
        return await asyncio.gather(*futures)

    signatures = asyncio.run(main())
    assert batches == expected
    messages = [b"%d" % row for row in range(sum(arrivals))]
    assert p256.verify(p256.public_keys(KEY), messages, signatures).all()


def test_a_turn_takes_no_more_than_its_time(batches):
    assert 100 < len(in_one_turn(SIGN, [(KEY, b"")] * 2000)) < 1000
    assert len(in_one_turn(SIGN, [(KEY, bytes(50_000))] * 9)) == 2


def test_a_pairing_is_not_quick(batches):
    verify = calls_of("sm9", "sign_master_public")["verify"]
    assert not in_one_turn(verify, [(bytes(sm9.sign_master_public(KEY)[0]), b"", b"", b"")])


def test_a_device_that_the_user_names_is_kept(batches, monkeypatch):
    monkeypatch.setenv("ECBATCH_DEVICE", "cuda")
    assert not in_one_turn(SIGN, [(KEY, b"")])


def test_the_loop_gets_a_turn_after_a_slow_batch(batches, monkeypatch):
    counted = quick_rows.answers
    monkeypatch.setattr(quick_rows, "answers", lambda *given: time.sleep(0.01) or counted(*given))

    async def main():
        quick = quick_rows.QuickRows()
        futures = [offer(quick, SIGN, KEY, b"", hash=name) for name in ("sha256", "sha384")]
        while not batches:
            await asyncio.sleep(0)
        assert [future.done() for future in futures] == [True, False]
        assert len(await futures[1]) == 64
        assert len(await offer(quick, SIGN, KEY, b"")) == 64

    asyncio.run(main())


@pytest.mark.slow
@pytest.mark.parametrize(
    "size, prelude",
    [
        pytest.param(90_000, "", id="on the loop"),
        pytest.param(90_000, "quick_rows._SECONDS_A_TURN = 0", id="in the Batcher"),
        pytest.param(300_000, "", id="alone"),
    ],
)
def test_a_refused_row_is_freed_without_the_garbage_collector(tmp_path, size, prelude):
    prelude = f"import gc\nfrom ecbatch._service import quick_rows\ngc.disable()\n{prelude}"
    body = json.dumps({"ciphertexts": b64(b"\4" * size)}).encode()
    with running(tmp_path, {"t": {"sm2": ["decrypt"]}}, prelude=prelude) as service:

        def resident_after(requests):
            for _ in range(requests):
                assert service.ask("POST", "/v1/ecbatch/sm2/decrypt", body)[0] == 400
            return service.resident_bytes()

        before = resident_after(20)
        assert resident_after(200) - before < 50 * size
