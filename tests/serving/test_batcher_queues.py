"""When a Batcher runs a request: gathering, the bound, cancelling, closing and asyncio."""

import asyncio
import concurrent.futures
import contextlib
import gc
import hashlib
import resource
import signal
import sys
import textwrap
import threading
import weakref

import pytest

import ecbatch
from ecbatch import Batcher, InvalidRowError, p256, sm2
from ecbatch._batcher import dispatcher
from support.batching import PATIENCE, results, until
from support.processes import SANITIZED, forks_beside_threads, run_python
from support.rows import rows


def request(number, name="sha256"):
    return ecbatch.hash, name, b"%d" % number


def digests(numbers, name="sha256"):
    return [hashlib.new(name, b"%d" % number).digest() for number in numbers]


def in_thread(function, *arguments):
    pool = concurrent.futures.ThreadPoolExecutor(1)
    future = pool.submit(function, *arguments)
    pool.shutdown(wait=False)
    return future


def raise_cancelled():
    raise asyncio.CancelledError  # which is no Exception


def held(batcher):
    return len(batcher._dispatcher._held)


# Gathering


def test_an_idle_request_runs_at_once_on_the_cpu(gate):
    point, signature = rows(sm2.public_keys(1))[0], rows(sm2.sign(1, b"m"))[0]
    with Batcher(max_wait=float("inf")) as batcher:
        for _ in range(3):
            future = batcher.submit(sm2.verify, point, b"m", signature, device="auto")
            assert future.result(PATIENCE) is True
    assert [call[:3] for call in gate.calls] == [("cpu", "verify", 1)] * 3


def test_under_load_auto_takes_the_gpu(gate, gpu):
    messages = [b"%d" % i for i in range(4000)]
    keys = sm2.generate_keys(len(messages), device=gpu)
    columns = rows(sm2.public_keys(keys)), messages, rows(sm2.sign(keys, messages))
    futures = gate.gather(sm2.verify, list(zip(*columns, strict=True)), device="auto")
    assert results(futures) == [True] * len(messages)
    assert [call[:3] for call in gate.calls] == [("cuda", "verify", len(messages))]


def test_requests_gather_while_a_batch_runs_up_to_a_limit(gate):
    count = dispatcher._MOST_ROWS + 5
    futures = gate.gather(ecbatch.hash, [request(i)[1:] for i in range(count)])
    assert (results(futures), gate.sizes) == (digests(range(count)), [count - 5, 5])


def test_after_max_wait_a_second_batch_starts_but_no_third(gate):
    with Batcher(max_wait=0.01) as batcher, gate.shut():
        futures = []
        for number in range(2):
            futures.append(batcher.submit(*request(number)))
            gate.wait_for(number + 1)
        futures += [batcher.submit(*request(number)) for number in (2, 3)]
        assert not concurrent.futures.wait(futures, 0.1).done
        assert gate.sizes == [1, 1]
    assert (results(futures), gate.sizes) == (digests(range(4)), [1, 1, 2])


def test_batches_take_turns_but_lone_requests_do_not(gate, monkeypatch):
    monkeypatch.setattr(dispatcher, "_SECONDS_A_TURN", 10 * PATIENCE)
    with Batcher(max_wait=2 * PATIENCE) as batcher:
        for number in range(3):
            assert results([batcher.submit(*request(number))]) == digests([number])
        with gate.shut():
            first = batcher.submit(*request(0))
            gate.wait_for(4)
            later = [batcher.submit(*request(1)), batcher.submit(*request(1, "sha512"))]
        assert results([first]) == digests([0])
        assert not concurrent.futures.wait(later, 0.1).done
        monkeypatch.setattr(dispatcher, "_SECONDS_A_TURN", 0)
        with batcher._dispatcher._changed:
            batcher._dispatcher._next_turn = 0
            batcher._dispatcher._changed.notify_all()
    assert results(later) == digests([1]) + digests([1], "sha512")


@pytest.mark.skipif(SANITIZED, reason="the switches that come with time outnumber the requests")
def test_threads_that_submit_do_not_switch_for_each_request():
    """Queued on a lock, they would switch twice a request, and batches would have two rows."""

    def submit_all():
        return [batcher.submit(*request(number)) for number in range(10_000)]

    before = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
    with Batcher() as batcher:
        threads = [in_thread(submit_all) for _ in range(8)]
        futures = [thread.result(PATIENCE) for thread in threads]
    assert resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw - before < 40_000
    assert list(map(results, futures)) == [digests(range(10_000))] * 8


def test_a_slow_queue_holds_up_no_other(gate):
    with Batcher(max_wait=0) as batcher, gate.shut():
        slow = [batcher.submit(*request(number)) for number in range(50)]
        gate.wait_for(1)
        other = batcher.submit(*request(0), device="reference")  # which passes no gate
        assert [other.result(PATIENCE)] == digests([0])
        assert not any(future.done() for future in slow)


def test_queues_that_come_together_each_get_a_thread(gate):
    with Batcher() as batcher:
        batcher.submit(*request(0)).result(PATIENCE)
        until(lambda: batcher._dispatcher._idle_threads)
        with gate.shut():
            for name in ("sha224", "sha384", "sha512"):
                batcher.submit(*request(0, name))
            gate.wait_for(4)
    assert gate.sizes == [1] * 4


def test_the_next_batch_runs_while_results_are_delivered(gate):
    delivered = threading.Event()
    with Batcher(max_wait=PATIENCE) as batcher:
        with gate.shut():
            batcher.submit(*request(0)).add_done_callback(lambda _: delivered.wait(PATIENCE))
            gate.wait_for(1)
            future = batcher.submit(*request(1))
            until(lambda: batcher._dispatcher._idle_threads)
        try:
            assert [future.result(dispatcher._IDLE_SECONDS / 2)] == digests([1])
        finally:
            delivered.set()


def test_queues_and_threads_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(dispatcher, "_IDLE_SECONDS", 0.05)
    batcher = Batcher()
    running, bases = batcher._dispatcher, rows(p256.fpmul(list(range(1, 101))))
    for _ in range(2):
        futures = [batcher.submit(p256.fpmul, 1, base) for base in bases]
        assert len(running._threads) <= dispatcher._MOST_THREADS
        assert results(futures) == bases
        until(lambda: not running._threads)
        assert not (running._queues or running._waiting or running._pending)


def test_an_idle_batcher_refers_to_no_request():
    key = bytes(range(32))
    before = sys.getrefcount(key)
    with Batcher() as batcher:
        future = batcher.submit(ecbatch.sm9.sign_keys, key, key)
        assert len(future.result(PATIENCE)) == 64
        gone = weakref.ref(future)
        del future
        until(lambda: gone() is None and sys.getrefcount(key) == before)


# The bound


def test_submit_waits_for_room(gate):
    with Batcher(max_wait=PATIENCE, max_pending=3) as batcher:
        with gate.shut():
            futures = [batcher.submit(*request(number)) for number in range(3)]
            waiting = in_thread(batcher.submit, *request(3))
            until(lambda: held(batcher))
            assert not concurrent.futures.wait([waiting], 0.05).done
            with pytest.raises(TypeError, match="list"):
                batcher.submit(*request(4), device=["cpu"])
        futures.append(waiting.result(PATIENCE))
        assert futures[0].done()
    assert results(futures) == digests(range(4))


@pytest.mark.parametrize("most", [1, 7])
def test_no_more_are_pending_than_the_bound(most):
    futures = []
    with Batcher(max_wait=0, max_pending=most) as batcher:
        for number in range(300):
            futures.append(batcher.submit(*request(number, ("sha256", "sha512")[number % 2])))
            assert sum(not future.done() for future in futures) <= most
    assert results(futures[::2]) == digests(range(0, 300, 2))


def test_ctrl_c_while_waiting_for_room_withdraws_the_request(gate):
    def interrupt():
        until(lambda: held(batcher))
        threading.Event().wait(0.2)  # for the main thread to reach its wait
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with Batcher(max_pending=1) as batcher, gate.shut():
            first = batcher.submit(*request(0))
            in_thread(interrupt)
            with pytest.raises(KeyboardInterrupt):
                batcher.submit(*request(1))
    finally:
        signal.signal(signal.SIGINT, handler)
    assert (results([first]), gate.sizes) == (digests([0]), [1])


def test_room_is_given_in_order_and_a_callback_does_not_wait_for_it(gate, monkeypatch):
    order, seen, pack = [], [], ecbatch._native.pack
    monkeypatch.setattr(
        ecbatch._native, "pack", lambda items, *rest: seen.extend(items) or pack(items, *rest)
    )

    def submit(number):
        batcher.submit(*request(number)).add_done_callback(lambda _: order.append(number))

    with Batcher(max_pending=1) as batcher:
        with gate.shut():
            batcher.submit(*request(0)).add_done_callback(lambda _: submit(3))
            for number in (1, 2):
                in_thread(submit, number)
                until(lambda count=number: held(batcher) == count)
        until(lambda: len(order) == 3)
    assert (seen, gate.sizes) == ([b"0", b"1", b"2", b"3"], [1] * 4)


def test_ctrl_c_while_a_thread_starts_does_not_hide_it_from_close(gate, monkeypatch):
    start = threading.Thread.start

    def interrupted(thread):
        start(thread)
        raise KeyboardInterrupt

    batcher = Batcher()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(threading.Thread, "start", interrupted)
        batcher.submit(*request(0))
    until(lambda: batcher._dispatcher._idle_threads)
    with gate.shut():
        future = batcher.submit(*request(1))
        closing = in_thread(batcher.close)
        assert not concurrent.futures.wait([closing], 0.05).done
    closing.result(PATIENCE)
    assert [future.result(0)] == digests([1])


# Cancelling and closing


def test_a_cancelled_request_is_not_run(gate):
    with Batcher(max_wait=PATIENCE) as batcher:
        with gate.shut():
            running = batcher.submit(*request(9))
            gate.wait_for(1)
            futures = [batcher.submit(*request(number)) for number in range(4)]
            assert running.running() and not running.cancel()
            assert futures[1].cancel() and futures[2].cancel()
        assert not concurrent.futures.wait(futures, PATIENCE).not_done
    assert (results(futures[::3]), gate.sizes) == (digests([0, 3]), [1, 2])
    assert futures[1].cancelled() and batcher._dispatcher._pending == 0


@contextlib.contextmanager
def holding_three(gate):
    """Futures that a callback got from `submit`, while another request has the only room."""
    futures, release = [], threading.Event()

    def callback(_):
        futures.extend([batcher.submit(*request(number)) for number in range(3)])
        release.wait(PATIENCE)

    with Batcher(max_pending=1) as batcher:
        with gate.shut():
            batcher.submit(*request(9)).add_done_callback(callback)
        until(lambda: futures)
        try:
            yield batcher, futures, release
        finally:
            release.set()


@pytest.mark.parametrize(
    "finished",
    [
        lambda futures: concurrent.futures.wait(futures, PATIENCE).done,
        lambda futures: set(concurrent.futures.as_completed(futures, PATIENCE)),
    ],
    ids=["wait", "as_completed"],
)
def test_cancelling_a_request_that_is_held_for_room_wakes_its_waiters(gate, caplog, finished):
    with holding_three(gate) as (batcher, futures, _):
        waiting = in_thread(finished, futures[1:2])
        assert not concurrent.futures.wait([waiting], 0.02).done
        assert futures[1].cancel() and futures[1].cancel()
        assert waiting.result(PATIENCE) == finished(futures[1:2]) == {futures[1]}
        assert held(batcher) == 2
    assert (results(futures[::2]), gate.sizes) == (digests([0, 2]), [1] * 3)
    assert not caplog.records  # A future that is notified twice logs it.


def test_a_held_request_that_is_cancelled_as_room_comes_wakes_its_waiters(
    gate, caplog, monkeypatch
):
    withdraw = dispatcher.Dispatcher._withdraw

    def late(self, future):
        if future.cancelled():
            release.set()
            until(lambda: not held(batcher))
        withdraw(self, future)

    monkeypatch.setattr(dispatcher.Dispatcher, "_withdraw", late)
    with holding_three(gate) as (batcher, futures, release):
        assert futures[0].cancel()
    assert concurrent.futures.wait(futures, 0).done == set(futures)
    assert (results(futures[1:]), gate.sizes, caplog.records) == (digests([1, 2]), [1] * 3, [])


def test_closing_answers_all_and_then_refuses(gate):
    batcher = Batcher(max_wait=PATIENCE, max_pending=10)
    with gate.shut():
        futures = [batcher.submit(*request(number)) for number in range(10)]
        waiting = in_thread(batcher.submit, *request(10))
        until(lambda: held(batcher))
        closing = in_thread(batcher.close)
        assert not concurrent.futures.wait([closing], 0.05).done
    closing.result(PATIENCE)
    futures.append(waiting.result(PATIENCE))
    assert [future.result(0) for future in futures] == digests(range(11))
    assert not batcher._dispatcher._threads
    with pytest.raises(RuntimeError, match="closed"):
        batcher.submit(*request(0))
    batcher.close()


def test_a_block_that_raises_still_answers_all():
    with pytest.raises(ZeroDivisionError), Batcher() as batcher:
        futures = [batcher.submit(*request(number)) for number in range(100)]
        raise ZeroDivisionError
    assert [future.result(0) for future in futures] == digests(range(100))


@pytest.mark.parametrize("misdeed", ["raise", "exit", "cancelled", "close", "settle"])
def test_no_caller_costs_another_its_answer(gate, misdeed):
    with Batcher(max_wait=PATIENCE) as batcher, gate.shut():
        batcher.submit(*request(9))
        gate.wait_for(1)
        futures = [batcher.submit(*request(number)) for number in range(3)]
        if misdeed == "settle":
            futures[0].set_result(None)
        else:
            deeds = {"raise": lambda: 1 / 0, "exit": sys.exit, "close": batcher.close}
            deeds["cancelled"] = raise_cancelled
            futures[0].add_done_callback(lambda _: deeds[misdeed]())
    assert [future.result(0) for future in futures[1:]] == digests([1, 2])


def test_a_signal_handler_is_refused_while_its_thread_is_inside():
    with Batcher() as batcher:
        for use in (batcher.close, lambda: batcher.submit(*request(0))):
            with batcher._dispatcher._lock, pytest.raises(RuntimeError, match="signal handler"):
                use()
        assert results([batcher.submit(*request(1))]) == digests([1])


def test_a_request_that_no_thread_can_serve_is_not_accepted(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    with Batcher(max_pending=1) as batcher:
        with monkeypatch.context() as patch:
            patch.setattr(threading.Thread, "start", refuse)
            with pytest.raises(RuntimeError, match="new thread"):
                batcher.submit(*request(0))
        assert results([batcher.submit(*request(1))]) == digests([1])


def test_a_batcher_that_is_dropped_or_left_open_still_answers():
    future = Batcher().submit(*request(0))
    gc.collect()
    assert results([future]) == digests([0])
    code = """
        import os, ecbatch
        batcher = ecbatch.Batcher()
        for scalar in range(1, 2001):
            future = batcher.submit(ecbatch.p384.fpmul, scalar, device="cpu")
            future.add_done_callback(lambda done: os.write(1, b"%d," % len(done.result())))
    """
    assert run_python(textwrap.dedent(code)).stdout == "96," * 2000


@forks_beside_threads
def test_a_forked_child_has_queues_of_its_own():
    code = """
        import os, warnings, ecbatch
        warnings.simplefilter("ignore", DeprecationWarning)
        with ecbatch.Batcher(max_pending=50) as batcher:
            futures = [batcher.submit(ecbatch.p256.fpmul, k, device="cpu") for k in range(50)]
            if (child := os.fork()) == 0:
                point = batcher.submit(ecbatch.p256.fpmul, 1, device="cpu").result(100)
                batcher.close()
                os._exit(int(point[:32].hex(), 16) != ecbatch.p256.gx)
        print(os.waitpid(child, 0)[1], len({future.result(0) for future in futures}))
    """
    assert run_python(textwrap.dedent(code)).stdout.split() == ["0", "50"]


# Futures


def test_a_future_is_the_lean_one_and_works_with_the_standard_library(gate):
    with Batcher() as batcher:
        with gate.shut():
            futures = [batcher.submit(*request(number)) for number in range(5)]
            assert type(futures[0]).__bases__ == (concurrent.futures.Future,)
            with pytest.raises(concurrent.futures.TimeoutError):
                futures[0].result(0.01)
            waiters = [in_thread(futures[0].result, PATIENCE) for _ in range(3)]
            until(lambda: len(futures[0]._condition._condition._waiters) == 3)
        assert results(waiters) == digests([0] * 3)
        assert set(concurrent.futures.as_completed(futures, PATIENCE)) == set(futures)

        async def wrapped():
            return await asyncio.wrap_future(batcher.submit(*request(5)))

        assert [asyncio.run(wrapped())] == digests([5])


# asyncio


async def eventually(condition):
    await asyncio.to_thread(until, condition)


def test_each_task_gets_its_own_result_or_exception():
    async def main():
        async with Batcher() as batcher:
            calls = (batcher.call(p256.public_keys, key) for key in (1, 0, 2, 1.5))
            return await asyncio.gather(*calls, return_exceptions=True)

    one, bad, two, wrong = asyncio.run(main())
    assert [one, two] == rows(p256.public_keys([1, 2]))
    assert (type(bad), type(wrong)) == (InvalidRowError, TypeError)


def test_the_loop_runs_while_tasks_wait_for_room_and_while_it_closes(gate):
    async def main():
        batcher = Batcher(max_wait=PATIENCE, max_pending=2)
        with gate.shut():
            tasks = [asyncio.create_task(batcher.call(*request(number))) for number in range(9)]
            await eventually(lambda: held(batcher) == 7)
            closing = asyncio.create_task(batcher.__aexit__(None, None, None))
            await eventually(lambda: batcher._dispatcher._closed)
            assert not any(task.done() for task in (*tasks, closing))
        await closing
        return await asyncio.gather(*tasks)

    assert asyncio.run(main()) == digests(range(9))
    assert max(gate.sizes) <= 2


def test_cancelled_tasks(gate):
    async def main():
        with Batcher(max_wait=PATIENCE, max_pending=3) as batcher, gate.shut():
            tasks = [asyncio.create_task(batcher.call(*request(0)))]
            await eventually(lambda: gate.calls)
            tasks += [asyncio.create_task(batcher.call(*request(number))) for number in range(1, 5)]
            await eventually(lambda: held(batcher) == 2)
            for number in (0, 1, 3):  # one that runs, one in the queue, one that waits for room
                tasks[number].cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    found = asyncio.run(main())
    assert [found[2], found[4]] == digests([2, 4])
    assert {type(found[number]) for number in (0, 1, 3)} == {asyncio.CancelledError}
    assert sum(gate.sizes) == 3


def test_a_loop_that_has_closed_costs_no_other_caller_its_answer(gate):
    async def leave():
        task = asyncio.create_task(batcher.call(*request(0)))
        await eventually(lambda: gate.calls)
        assert not task.done()

    with Batcher(max_wait=PATIENCE) as batcher, gate.shut():
        asyncio.run(leave())
        future = batcher.submit(*request(1))
    assert [future.result(0)] == digests([1])
