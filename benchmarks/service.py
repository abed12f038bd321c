"""Loads `ecbatch serve` with wrk and with its own client, and checks the answers.

`vault`: both servers on one core and wrk on the others, with a P-256 key.
`latency`: single SM2 and SM9 verifications, at rising offered loads.
`arrow`: columns through `ecbatch.connect`.
"""

import argparse
import base64
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import ecbatch
from ecbatch import p256, sm2, sm9
from ecbatch._cli.bench import random_rows
from ecbatch._cli.checking import WrongResult, expect

from . import servers

_SCRIPT = Path(__file__).with_name("load.lua")
_DISTINCT = 4000  # messages, which are also the items of a batch
_FORGED_EVERY = 16
_SHARES = 0.01, 0.1, 0.25, 0.5, 0.75  # of the highest rate, to offer
_TARGET = 61_000  # offered too, so that a short run still answers 60,000 a second


class _Run(NamedTuple):
    answers: int
    rate: float
    failed: int
    invalid: int  # the answers with a verdict of false
    p50: float
    p99: float
    kept: list[Any]


class _Load(NamedTuple):
    folder: Path
    seconds: int
    threads: int
    launcher: Sequence[str] = ()

    def run(
        self,
        to: servers.Endpoint,
        path: str,
        bodies: list[Any],
        connections: int,
        offered: float = 0,
    ) -> _Run:
        """`offered` is in requests a second. Without it, each answer is followed by a request."""
        file = self.folder / "bodies"
        file.write_text("".join(json.dumps(each) + "\n" for each in bodies))
        threads = min(self.threads, connections)
        flags = f"-t{threads}", f"-c{connections}", f"-d{self.seconds}"
        command = [*self.launcher, "wrk", *flags, "--timeout=60", f"-s{_SCRIPT}", to.url + path]
        output = subprocess.check_output(
            [*command, "--", str(file), to.token, str(offered / threads)]
        )
        run = _Run(**json.loads(output.splitlines()[-1]))
        if run.failed or not run.kept:
            raise WrongResult(f"{path}: {run.failed} of {run.answers} requests failed")
        return run

    def check_verdicts(self, run: _Run, connections: int) -> None:
        """wrk does not say which request an answer is for, so the forged ones are counted."""
        if abs(run.invalid - run.answers / _FORGED_EVERY) > connections / 2 + self.threads:
            raise WrongResult(f"{run.invalid} of {run.answers} signatures were called invalid")


def _text(rows: Any) -> list[str]:
    return [base64.b64encode(bytes(row)).decode() for row in rows]


def _is_genuine(rows: int) -> Any:
    return np.arange(rows) % _FORGED_EVERY != 0


def _spoilt(messages: Any) -> Any:
    changed = messages.copy()
    changed[::_FORGED_EVERY, 0] ^= 1
    return changed


def _transit_rates(load: _Load, server: servers.Endpoint, key: bytes) -> Iterator[float]:
    """Of signatures a second: signing and verifying, singly and then in batches."""
    messages = random_rows(_DISTINCT, 32)
    verify = partial(p256.verify, p256.public_keys(key), encoding="der")
    signatures = _text(p256.sign(key, messages, encoding="der"))
    to_sign = [{"input": each} for each in _text(messages)]
    pairs = zip(_text(_spoilt(messages)), signatures, strict=True)
    to_verify = [{"input": text, "signature": f"vault:v1:{signature}"} for text, signature in pairs]

    def signature_in(result: Any) -> bytes:
        return base64.b64decode(result["signature"].removeprefix("vault:v1:"))

    run = load.run(server, "/v1/transit/sign/pay", to_sign, 64)
    if any(verify(messages, signature_in(each["data"])).sum() != 1 for each in run.kept):
        raise WrongResult("a signature is not that of any input")
    yield run.rate
    run = load.run(server, "/v1/transit/verify/pay", to_verify, 64)
    load.check_verdicts(run, 64)
    yield run.rate

    run = load.run(server, "/v1/transit/sign/pay", [{"batch_input": to_sign}], 2)
    found = [signature_in(each) for each in run.kept[0]["data"]["batch_results"]]
    expect("a batch's signing", verify(messages, found), np.ones(_DISTINCT, bool))
    yield run.rate * _DISTINCT
    run = load.run(server, "/v1/transit/verify/pay", [{"batch_input": to_verify}], 2)
    verdicts = np.array([each["valid"] for each in run.kept[0]["data"]["batch_results"]])
    expect("a batch's verifying", verdicts, _is_genuine(_DISTINCT))
    yield run.rate * _DISTINCT


def _beside_vault(folder: Path, arguments: argparse.Namespace) -> None:
    first, *others = sorted(os.sched_getaffinity(0))
    pinned = "taskset", "-c", str(first)
    load = _Load(folder, arguments.seconds, 1, ("taskset", "-c", str((others or [first])[0])))
    with servers.vault(folder, pinned) as vault:
        vault.ask("POST", "/v1/transit/keys/pay", {"type": "ecdsa-p256", "exportable": True})
        pem = vault.ask("GET", "/v1/transit/export/signing-key/pay")[1]["data"]["keys"]["1"]
        version, key = vault.ask("GET", "/v1/sys/health")[1]["version"], p256.load_private_key(pem)
        theirs = list(_transit_rates(load, vault, key))
    flags = "--key", f"pay={servers.write_private(folder / 'pay.pem', pem.encode())}"
    on_cpu = "env", "ECBATCH_DEVICE=cpu", *pinned
    with servers.service(folder, [*flags, "--listen", "127.0.0.1:0"], launcher=on_cpu) as ours:
        rates = list(_transit_rates(load, ours, key))
    print(f"{'one core, P-256, a second':<28}{'ecbatch':>10}{f'Vault {version}':>14}")
    names = "sign", "verify", f"sign, {_DISTINCT:,} a batch", f"verify, {_DISTINCT:,} a batch"
    for name, rate, peer in zip(names, rates, theirs, strict=True):
        print(f"{name:<28}{rate:>10,.0f}{peer:>14,.0f}{rate / peer:>7.1f}x", flush=True)


@contextmanager
def _holding_keys(folder: Path, workers: int) -> Iterator[tuple[servers.Service, bytes, bytes]]:
    """The service, its SM2 key and its SM9 master key."""
    key, master = bytes(sm2.generate_keys(1)[0]), bytes(sm9.generate_keys(1)[0])
    files = {"sm2": sm2.dump_private_key(key), "sm9": sm9.dump_key(master, "sign_master")}
    tokens = {"t": {"allow": {"sm2": ["sign", "verify"], "sm9": ["sign_keys", "verify"]}}}
    config = servers.write_config(folder, files, tokens, f"workers = {workers}")
    with servers.service(folder, ["--config", config], servers.token_of("t")) as service:
        device = service.ask("GET", "/v1/sys/health")[1]["device"]
        print(f"{workers} workers on {device}", flush=True)
        yield service, key, master


def _signed_by_sm9(master: bytes, identities: Any, messages: Any) -> Any:
    return sm9.sign(sm9.sign_master_public(master), sm9.sign_keys(master, identities), messages)


def _offers(highest: float) -> list[float]:
    return sorted([share * highest for share in _SHARES] + [_TARGET] * (highest >= _TARGET))


def _latency(folder: Path, arguments: argparse.Namespace) -> None:
    load = _Load(folder, arguments.seconds, max(1, arguments.workers // 3))
    connections = arguments.connections
    with _holding_keys(folder, arguments.workers) as (service, key, master):
        messages, identities = random_rows(_DISTINCT, 32), random_rows(_DISTINCT, 16)
        columns = {
            "sm2": {"signatures": sm2.sign(key, messages)},
            "sm9": {
                "identities": identities,
                "signatures": _signed_by_sm9(master, identities, messages),
            },
        }

        def rate_at(name: str, bodies: list[Any], offered: float) -> float:
            run = load.run(service, f"/v1/ecbatch/{name}/verify", bodies, connections, offered)
            load.check_verdicts(run, connections)
            rates = f"{f'{offered:,.0f}' if offered else 'most':>10}{run.rate:>10,.0f}"
            print(f"{name:<8}{rates}{1e3 * run.p50:>9.1f}{1e3 * run.p99:>9.1f}", flush=True)
            return run.rate

        print(f"{'verify':<8}{'offered':>10}{'answered':>10}{'p50 ms':>9}{'p99 ms':>9}")
        for name, own in columns.items():
            texts = {
                each: _text(rows) for each, rows in (own | {"messages": _spoilt(messages)}).items()
            }
            bodies = [
                dict(zip(texts, row, strict=True)) for row in zip(*texts.values(), strict=True)
            ]
            highest = rate_at(name, bodies, 0)
            for offered in arguments.offered or _offers(highest):
                rate_at(name, bodies, offered)


def _timed(name: str, call: Callable[..., Any], columns: Sequence[Any], callers: int) -> Any:
    """The best of three, with the rows shared among so many threads."""
    shares, best = [np.array_split(column, callers) for column in columns], float("inf")
    with ThreadPoolExecutor(callers) as pool:
        for _ in range(3):
            start = time.perf_counter()
            results = list(pool.map(call, *shares))
            best = min(best, time.perf_counter() - start)
    print(
        f"{name:<16}{len(columns[0]):>12,} rows{len(columns[0]) / best:>14,.0f} a second",
        flush=True,
    )
    return np.concatenate(results)


def _arrow(folder: Path, arguments: argparse.Namespace) -> None:
    rows = arguments.rows
    timed = partial(_timed, callers=max(1, arguments.workers // 4))
    with (
        _holding_keys(folder, arguments.workers) as (service, key, master),
        ecbatch.connect(service.url, service.token) as client,
    ):
        messages, held = random_rows(rows, 32), client.key("sm2")
        signatures = timed("sm2 sign", held.sign, [messages])
        expect("sign", sm2.verify(sm2.public_keys(key), messages, signatures), np.ones(rows, bool))
        verdicts = timed("sm2 verify", held.verify, [_spoilt(messages), signatures])
        expect("verify", verdicts, _is_genuine(rows))

        identities, held = random_rows(max(1, rows // 4), 16), client.key("sm9")
        keys = timed("sm9 sign_keys", held.sign_keys, [identities])
        expect("sign_keys", keys, sm9.sign_keys(master, identities))
        few = max(1, rows // arguments.sm9_share)
        identities, messages = identities[:few], messages[:few]
        columns = identities, _spoilt(messages), _signed_by_sm9(master, identities, messages)
        expect("verify", timed("sm9 verify", held.verify, columns), _is_genuine(few))


_SECTIONS = {
    "vault": (_beside_vault, ("wrk", "vault", "taskset")),
    "latency": (_latency, ("wrk",)),
    "arrow": (_arrow, ()),
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.service", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(_SECTIONS), default=list(_SECTIONS))
    parser.add_argument("--seconds", type=int, default=5, help="of each run of wrk; default: 5")
    parser.add_argument("--workers", type=int, default=1, help="but for `vault`; default: 1")
    parser.add_argument("--connections", type=int, default=64, help="for `latency`; default: 64")
    parser.add_argument(
        "--offered", type=int, nargs="+", help="rates for `latency`; default: shares of the most"
    )
    parser.add_argument("--rows", type=int, help="for `arrow`; default: 2^23 with a GPU, or 2^19")
    arguments = parser.parse_args(argv)
    has_gpu = "cuda" in ecbatch.info()["devices"]
    arguments.rows = arguments.rows or 1 << (23 if has_gpu else 19)
    arguments.sm9_share = 4 if has_gpu else 128  # of the rows, for SM9's pairings
    for name in arguments.only:
        section, programs = _SECTIONS[name]
        if missing := [each for each in programs if shutil.which(each) is None]:
            print(f"{name}: skipped, as {missing[0]} is not on the PATH")
            continue
        with tempfile.TemporaryDirectory() as folder:
            section(Path(folder), arguments)
    return 0


if __name__ == "__main__":
    sys.exit(main())
