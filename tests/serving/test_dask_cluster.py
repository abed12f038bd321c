"""`ecbatch.dask.map` on two worker processes, which listen on the loopback interface."""

import hashlib
import logging
import os
import signal
import time
import warnings
from collections import Counter

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ecbatch
from benchmarks.cluster import two_workers
from ecbatch import FormatWarning, InvalidRowError, _native, sm2
from ecbatch._dask import task
from ecbatch.dask import map as dask_map
from support.batching import until

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

PATIENCE = 240  # seconds
BLOCKS, BLOCK = 24, 50
ROWS = BLOCKS * BLOCK


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = {
        "temporary-directory": str(tmp_path_factory.mktemp("dask")),
        # By default a cluster gives up a killed worker that is not back within 15 s.
        "distributed.deploy.lost-worker-timeout": PATIENCE,
    }
    with dask.config.set(settings), two_workers(1, logging.CRITICAL, timeout=PATIENCE) as client:
        yield client


def survives_a_killed_worker(client, folder, device):
    keys = sm2.generate_keys(ROWS, device="cpu")
    keys[7::97] = 0
    messages = [b"row %d" % i for i in range(ROWS)]
    expected, good = sm2.sign(keys, messages, deterministic=True, errors="mask", device="cpu")
    public, _ = sm2.public_keys(keys, errors="mask", device="cpu")
    runs, victim = folder / "runs", folder / "victim"
    runs.mkdir()

    def witness(block, block_id=None):
        """Notes each run. The first worker to have signed three blocks stops, holding the third."""
        held = sum(_native.held_bytes(0).values()) if device == "cuda" else 0
        (runs / f"{os.getpid()} {block_id[0]} {held} {time.monotonic_ns()}").touch()
        if len(list(runs.glob(f"{os.getpid()} *"))) == 3:
            try:
                victim.symlink_to(f"{os.getpid()} {block_id[0]}")
            except FileExistsError:
                return block
            time.sleep(PATIENCE)
        return block

    client.wait_for_workers(2, PATIENCE)
    lazy = da.from_array(keys, (BLOCK, 32), name=False)
    signed, ok = dask_map(
        sm2.sign, lazy, messages, deterministic=True, errors="mask", device=device
    )
    signed = signed.map_blocks(witness, meta=signed._meta)
    valid = dask_map(sm2.verify, public, messages, signed, device=device)
    workers = {pid: address for address, pid in client.run(os.getpid).items()}
    job = client.persist([signed, ok, valid])

    until(victim.is_symlink)
    pid, stopped_at = map(int, os.readlink(victim).split())
    address = workers[pid]

    def has_results():
        return any(key[0] == job[0].name for key in client.has_what()[address])

    until(has_results)
    assert client.processing()[address]
    os.kill(pid, signal.SIGKILL)

    found = [future.result(PATIENCE) for future in client.compute(job)]
    assert np.array_equal(found[0], expected)
    assert found[1].tolist() == found[2].tolist() == good.tolist()
    assert 0 < good.sum() < ROWS
    noted = [tuple(map(int, path.name.split())) for path in runs.iterdir()]
    counts = Counter(block for _, block, _, _ in noted)
    assert set(counts) == set(range(BLOCKS))
    assert counts[stopped_at] >= 2
    assert address not in client.nthreads()
    client.wait_for_workers(2, PATIENCE)
    return noted


def test_a_worker_is_killed_in_mid_job(client, tmp_path):
    survives_a_killed_worker(client, tmp_path, "cpu")


@pytest.mark.test_build
def test_a_worker_on_the_gpu_is_killed_in_mid_job(gpu, client, tmp_path):
    noted = survives_a_killed_worker(client, tmp_path, gpu)
    assert len({pid for pid, _, held, _ in noted if held > 0} - {os.getpid()}) >= 2


def test_parquet_files_are_encrypted_and_decrypted(client, tmp_path):
    key = sm2.generate_keys(1)
    messages = [b"\xff\x00 %d" % i for i in range(60)]
    for i in range(6):
        table = pa.table({"message": messages[10 * i :][:10], "n": range(10)})
        pq.write_table(table, tmp_path / f"{i}.parquet")
    frame = dd.read_parquet(tmp_path)
    ciphertexts = dask_map(sm2.encrypt, sm2.public_keys(key), frame[frame.n > 4].message)
    found = dask_map(sm2.decrypt, da.from_array(key, name=False), ciphertexts).compute()
    assert found.tolist() == [message for i, message in enumerate(messages) if i % 10 > 4]

    shuffled = frame.shuffle("n")
    digests = dask_map(ecbatch.hash, "sha256", shuffled.message)
    table = shuffled.assign(digest=digests).compute()
    found = dict(zip(table.message, table.digest, strict=True))
    assert found == {message: hashlib.sha256(message).digest() for message in messages}


def test_an_array_beside_a_series(client):
    numbers = dd.from_pandas(pd.Series(range(6)), npartitions=2)
    sums = dask_map(sm2.field.add, numbers, da.arange(6, chunks=3)).compute()
    assert ecbatch.to_ints(sums) == [0, 2, 4, 6, 8, 10]


def test_errors_and_warnings_reach_the_client_without_the_key(client):
    key = sm2.generate_keys(1).tobytes().hex()
    points = sm2.public_keys(sm2.generate_keys(20))
    points[[12, 14]] = 1
    with pytest.raises(InvalidRowError, match=r"^row 12: the public key") as caught:
        dask_map(sm2.ecdh, key, da.from_array(points, (5, 64))).compute()
    assert caught.value.rows == [12, 14]
    assert key[:8] not in str(caught.getrepr(style="native")) + str(client.get_worker_logs())
    with pytest.raises(ecbatch.DeviceError):
        dask_map(sm2.negate, da.from_array(points), device="cuda:99").compute()

    texts = da.from_array(np.array(["not hex"] * 4, object), 2)
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        assert not dask_map(sm2.is_valid_point, texts).compute().any()
        until(lambda: sum(each.category is FormatWarning for each in seen) == 2)


def test_a_worker_counts_the_others_on_its_machine_once_a_map(client):
    def count():
        asked = task._threads_on_host.cache_info().misses
        counts = [task._tasks_at_once(name) for name in ("first", "first", "second")]
        return counts, task._threads_on_host.cache_info().misses - asked

    client.wait_for_workers(2, PATIENCE)
    assert client.submit(count).result(PATIENCE) == ([2] * 3, 2)
