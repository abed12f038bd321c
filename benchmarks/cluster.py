"""Verifying a folder of Parquet files: in one process, and on Dask clusters on this machine."""

import logging
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray

import ecbatch
from ecbatch import sm2
from ecbatch._cli.bench import median_seconds, random_rows
from ecbatch._cli.checking import expect

from .run import Run, rate

_FILES = 16
_LEAST_ROWS = 32  # of a file
_MESSAGE_BYTES = 32
_THREADS = 4  # of a worker, so that it reads some files while the GPU verifies another
_REPEATS = 3
_COLUMNS = ("public_key", "message", "signature")


def _write(folder: Path, rows: int, device: str) -> NDArray[np.bool_]:
    """Every row has its own key and message. Gives the verdicts."""
    import pyarrow
    import pyarrow.parquet

    keys, messages = sm2.generate_keys(rows, device=device), random_rows(rows, _MESSAGE_BYTES)
    points, signed = sm2.public_keys(keys, device=device), sm2.sign(keys, messages, device=device)
    valid: NDArray[np.bool_] = np.random.default_rng().permutation(rows) % 16 != 1
    signed[~valid, -1] ^= 1
    step = max(-(-rows // _FILES), _LEAST_ROWS)
    for number, start in enumerate(range(0, rows, step)):
        parts = [ecbatch.to_arrow(each[start:][:step]) for each in (points, messages, signed)]
        table, path = pyarrow.table(parts, _COLUMNS), folder / f"{number:02}.parquet"
        pyarrow.parquet.write_table(table, path, use_dictionary=False, compression="none")
    return valid


def _in_this_process(folder: Path, device: str) -> NDArray[np.bool_]:
    import pyarrow.parquet

    tables = map(pyarrow.parquet.read_table, sorted(folder.iterdir()))
    return np.concatenate([sm2.verify(*table.columns, device=device) for table in tables])


def _on_cluster(client: Any, folder: Path, device: str) -> Any:
    import dask.dataframe

    frame = dask.dataframe.read_parquet(folder, dtype_backend="pyarrow")
    valid = ecbatch.dask.map(sm2.verify, *(frame[name] for name in _COLUMNS), device=device)
    return client.compute(valid.to_dask_array()).result()


@contextmanager
def two_workers(threads: int, log_level: int, **client_options: Any) -> Iterator[Any]:
    """A client of two worker processes, which listen on the loopback interface alone."""
    distributed = import_module("distributed")

    with (
        mock.patch.dict(os.environ),  # Dask sets the workers' variables in this process too.
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=threads,
            processes=True,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            silence_logs=log_level,
        ) as cluster,
        distributed.Client(cluster, **client_options) as client,
    ):
        yield client


def measure(run: Run) -> None:
    if not all(map(find_spec, ("dask", "distributed", "pandas", "pyarrow"))):
        return run.skip("all", "the extra `dask` is not installed")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        check = partial(
            expect, "verifying the folder", expected=_write(folder, run.rows, run.device)
        )

        def add(call: str, workers: int, job: partial[Any]) -> None:
            with run.guard(call):
                seconds = median_seconds(job, check, _REPEATS)
                run.add(rate("sm2", call, run.rows, seconds, workers=workers, device=run.device))

        add("verify files, no Dask", 0, partial(_in_this_process, folder, run.device))
        with two_workers(_THREADS, logging.ERROR, set_as_default=False) as client:
            # So that no worker pays for its imports, CUDA or its tables on the clock.
            client.run(_warm_up, run.device)
            for workers, call in ((2, "verify files, 2 workers"), (1, "verify files, 1 worker")):
                _shrink(client, workers)
                add(call, workers, partial(_on_cluster, client, folder, run.device))


def _shrink(client: Any, workers: int) -> None:
    client.cluster.scale(workers)
    deadline = time.monotonic() + 60
    while len(client.nthreads()) != workers or len(client.cluster.workers) != workers:
        if time.monotonic() > deadline:
            raise TimeoutError(f"the cluster did not come to have {workers} workers")
        time.sleep(0.05)


def _warm_up(device: str) -> None:
    import_module("dask.dataframe")
    keys = sm2.generate_keys(2, device=device)
    points, signed = sm2.public_keys(keys, device=device), sm2.sign(keys, b"", device=device)
    expect("verifying", sm2.verify(points, b"", signed, device=device), np.ones(2, bool))
