"""Signing, verifying and ECDH on one CPU thread and on all cores, beside other libraries."""

import multiprocessing
import shutil
import statistics
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import metadata, util
from itertools import repeat
from typing import Any

import numpy as np

import ecbatch
from ecbatch._cli.bench import REPEATS, Case, Workload, workload
from ecbatch._curves.named import EDWARDS_CURVES, MONTGOMERY_CURVES

from . import openssl, peers
from .run import Record, Run, per_second, rate, rows_for

_ROWS = 4096
_ROWS_A_CORE = 512  # on all cores, so that a round is long beside the time to start it


def _calls(curve: Any) -> tuple[str, ...]:
    if curve in MONTGOMERY_CURVES:
        return ("ecdh",)
    if curve in EDWARDS_CURVES:
        return "sign one key", "sign", "verify"
    return "sign_digest", "verify_digest"


def _peer_rows(work: Any, case: Case, der: bool) -> list[peers.Row]:
    columns: Sequence[Any] = case.operands
    if isinstance(work, Workload):
        signatures: Any = work.verify_digest.operands[-1][: case.rows]
        if der:
            signatures = work.curve.signatures_to_der(signatures, device="cpu")
        columns = work.keys, work.points, work.digests, signatures
    values = (repeat(each) if isinstance(each, bytes) else map(bytes, each) for each in columns)
    return list(zip(*values, strict=False))


def _peer_rate(
    work: Any, call: str, case: Case, processes: int, spread: Callable[..., Any]
) -> Record:
    curve, peer = work.curve, peers.PEERS[work.curve.name]
    each = min(work.rows // processes, peer.most_rows or work.rows)
    count = each * processes
    case, seconds = case.head(count), []
    case.what = f"{peer.name}'s {call}"
    rows = _peer_rows(work, case, peer.der)
    shares = [rows[start : start + each] for start in range(0, count, each)]
    workers = list(spread(partial(peers.rounds, peer, call, 1 + REPEATS), shares))

    for parts in zip(*workers, strict=True):
        starts, ends, results = zip(*parts, strict=True)
        seconds.append(max(ends) - min(starts))
        found = [value for result in results for value in result]
        if call.startswith("verify"):
            case.check(np.array(found))
        elif peer.der:
            case.check(curve.signatures_from_der(found, device="cpu"))
        else:
            case.check(ecbatch.to_array(found, 64 if isinstance(work, Workload) else len(found[0])))
    return {
        "name": peer.name,
        "version": metadata.version(peer.name),
        "rows": count,
        "rows_per_second": count / statistics.median(seconds[1:]),
    }


def _openssl_rates(run: Run, processes: int) -> dict[str, Record]:
    what = f"openssl, threads={processes}"
    with run.guard(what):
        if not shutil.which("openssl"):
            run.skip(what, "missing")
        elif (rates := openssl.sm2_rates(processes)) is None:
            run.skip(what, "it has no SM2")
        else:
            peer = {"name": "openssl", "version": openssl.version()}
            return {call: {**peer, "rows_per_second": value} for call, value in rates.items()}
    return {}


def _compare(run: Run, curve: Any, rows: int, threads: int, spread: Callable[..., Any]) -> None:
    work, peer = workload(curve, rows, "cpu"), peers.PEERS[curve.name]
    name, present = peer.name, util.find_spec(peer.module) is not None
    if not present:
        run.skip(f"{name}, threads={threads}", "missing")
    from_openssl = _openssl_rates(run, threads) if curve.name == "sm2" else {}

    for call in _calls(curve):
        with run.guard(f"{curve.name} {call}, threads={threads}"):
            case = getattr(work, call.replace(" ", "_"))
            seconds = case.seconds(device="cpu", threads=threads)
            others = [from_openssl[call]] if from_openssl else []
            if present:
                with run.guard(f"{name} {call}, threads={threads}"):
                    others.append(_peer_rate(work, call, case, threads, spread))
            note = f"threads={threads}"
            for other in others:
                other["ratio"] = rows / seconds / other["rows_per_second"]
                theirs = per_second(other["rows_per_second"]).strip()
                note += f", {other['ratio']:.2f}x {other['name']} ({theirs})"
            run.add(rate(curve.name, call, rows, seconds, threads=threads, peers=others), note)


def measure(run: Run) -> None:
    curves = *run.curves, *run.cfrg_curves
    for curve in curves:
        _compare(run, curve, rows_for(curve, min(run.rows, _ROWS)), 1, map)
    if run.cores == 1:
        return
    # Not forked, since this process has threads and may have started CUDA.
    context = multiprocessing.get_context("spawn")
    barrier = context.Barrier(run.cores)
    with ProcessPoolExecutor(run.cores, context, peers.join, (barrier,)) as pool:
        for curve in curves:
            rows = rows_for(curve, min(run.rows, _ROWS_A_CORE)) * run.cores
            _compare(run, curve, rows, run.cores, pool.map)
