"""Mixed requests to `ecbatch serve`: each answer must be its request's, and memory must stay flat.

The expected answers come from local calls on the CPU. The service is reloaded as it goes.
"""

import argparse
import asyncio
import base64
import json
import random
import signal
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import pyarrow as pa
import uvloop

from benchmarks import servers
from ecbatch import ed25519, p256, sm2, sm9
from ecbatch._service.arrow import write_table
from ecbatch._service.replies import ARROW, JSON

from ..report import Report

_KEY = bytes(range(1, 33))
_ALLOW = {
    "ed25519": ["sign"],
    "p256": ["verify", "ecdh"],
    "sm2": ["sign", "decrypt"],
    "sm9": ["sign_keys", "verify"],
}
_DISTINCT = 8192
_CONNECTIONS = 128  # of each client process
_REQUESTS_A_CONNECTION = 2000
_RELOAD_SECONDS = 10
# The most that memory may grow from its highest in the first half to its highest in the second.
_GROWTH = 1.05


class Case(NamedTuple):
    request: bytes
    status: bytes
    expected: bytes  # a part of the answer's body


def _b64(row: Any) -> str:
    return base64.b64encode(bytes(row)).decode()


def _case(token: str, path: str, body: Any, expected: str | bytes, status: int = 200) -> Case:
    is_json = isinstance(body, dict)
    sent, kind = (json.dumps(body).encode(), JSON) if is_json else (bytes(body), ARROW)
    head = f"POST /v1/{path} HTTP/1.1\r\nHost: h\r\nX-Vault-Token: {token}\r\n"
    head += f"Content-Type: {kind.decode()}\r\nContent-Length: {len(sent)}\r\n\r\n"
    part = expected.encode() if isinstance(expected, str) else expected
    return Case(head.encode() + sent, b"%d" % status, part)


def cases(token: str, count: int) -> Iterator[Case]:
    """Only calls whose result is fixed. Of 64, one is Arrow, one a batch, and four are refused."""
    generator = random.Random(0)
    on_cpu: dict[str, Any] = {"device": "cpu"}
    for number in range(count):
        message = generator.randbytes(generator.randint(1, 200))
        text, kind, is_genuine = _b64(message), number % 64, generator.random() < 0.5
        if kind < 20:
            signature = ed25519.sign(_KEY, message, **on_cpu)[0]
            yield _case(token, "transit/sign/ed25519", {"input": text}, _b64(signature))
        elif kind < 40:
            signed = p256.sign(_KEY, message + b"x" * (not is_genuine), encoding="der", **on_cpu)
            item = {"input": text, "signature": f"vault:v1:{_b64(signed[0])}"}
            verdict = f'"valid":{json.dumps(is_genuine)}'
            if kind == 39:
                batch = [item | {"reference": f"{number}.{place}"} for place in range(8)]
                expected = f'{verdict},"reference":"{number}.7"'
                yield _case(token, "transit/verify/p256", {"batch_input": batch}, expected)
            else:
                yield _case(token, "transit/verify/p256", item, verdict)
        elif kind < 51:
            body = {"messages": text, "deterministic": True}
            signature = sm2.sign(_KEY, message, deterministic=True, **on_cpu)[0]
            yield _case(token, "ecbatch/sm2/sign", body, _b64(signature))
        elif kind < 53:
            public, key = sm9.sign_master_public(_KEY), sm9.sign_keys(_KEY, message, **on_cpu)
            signature = sm9.sign(public, key, message + b"x" * (not is_genuine), **on_cpu)[0]
            body = {"identities": text, "messages": text, "signatures": _b64(signature)}
            yield _case(token, "ecbatch/sm9/verify", body, f'"result":{json.dumps(is_genuine)}')
        elif kind < 56:
            ciphertext = sm2.encrypt(sm2.public_keys(_KEY, **on_cpu), message, **on_cpu)[0]
            yield _case(
                token, "ecbatch/sm2/decrypt", {"ciphertexts": _b64(ciphertext)}, f'"{text}"'
            )
        elif kind < 58:
            peer = p256.public_keys(number, **on_cpu)[0]
            secret = p256.ecdh(_KEY, peer, **on_cpu)[0]
            yield _case(token, "ecbatch/p256/ecdh", {"public_keys": _b64(peer)}, _b64(secret))
        elif kind == 58:
            key = sm9.sign_keys(_KEY, message, **on_cpu)[0]
            yield _case(token, "ecbatch/sm9/sign_keys", {"identities": text}, _b64(key))
        elif kind == 59:
            rows = [message + bytes([row]) for row in range(16)]
            table = pa.table({"messages": rows}, metadata={"arguments": '{"deterministic":true}'})
            signatures = sm2.sign(_KEY, rows, deterministic=True, **on_cpu)
            yield _case(token, "ecbatch/sm2/sign", write_table(table), signatures.tobytes())
        else:
            yield (
                _case(
                    token, "ecbatch/p256/ecdh", {"public_keys": _b64(bytes(64))}, "infinity", 400
                ),
                _case(token, "transit/sign/ed25519", {"input": text + "*"}, "base64", 400),
                _case(token, "transit/sign/p256", {"input": text}, "permission denied", 403),
                _case(text[:8], "transit/sign/sm2", {"input": text}, "permission denied", 403),
            )[kind - 60]


async def _converse(port: int, pool: Sequence[Case], count: int, seed: str) -> int:
    """The number of wrong answers."""
    generator, wrong = random.Random(seed), 0
    for start in range(0, count, _REQUESTS_A_CONNECTION):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for case in generator.choices(pool, k=min(_REQUESTS_A_CONNECTION, count - start)):
            writer.write(case.request)
            head = await reader.readuntil(b"\r\n\r\n")
            length = head.partition(b"content-length: ")[2].partition(b"\r")[0]
            body = await reader.readexactly(int(length))
            wrong += head[9:12] != case.status or case.expected not in body
        writer.close()
    return wrong


def client(port: int, pool: Sequence[Case], count: int, seed: int) -> int:
    async def all_connections() -> int:
        shares = [len(range(each, count, _CONNECTIONS)) for each in range(_CONNECTIONS)]
        talks = (_converse(port, pool, share, f"{seed} {at}") for at, share in enumerate(shares))
        return sum(await asyncio.gather(*talks))

    return uvloop.run(all_connections())


def _soak(folder: Path, requests: int, workers: int, report: Report) -> None:
    files = {each.name: each.dump_private_key(_KEY) for each in (ed25519, p256, sm2)}
    files["sm9"] = sm9.dump_key(_KEY, "sign_master")
    config = servers.write_config(folder, files, {"t": {"allow": _ALLOW}}, f"workers = {workers}")
    pool, clients = list(cases(servers.token_of("t"), min(requests, _DISTINCT))), -(-workers // 2)
    with (
        servers.service(folder, ["--config", config], servers.token_of("t")) as service,
        ProcessPoolExecutor(clients, get_context("spawn")) as processes,
    ):
        pids, memory, start = service.workers(), [], time.monotonic()
        shares = [len(range(each, requests, clients)) for each in range(clients)]
        runs = [
            processes.submit(client, service.port, pool, *each[::-1]) for each in enumerate(shares)
        ]
        while wait(runs, 1).not_done:
            memory.append(service.resident_bytes())
            if len(memory) % _RELOAD_SECONDS == 0:
                service.process.send_signal(signal.SIGHUP)
        wrong, seconds = sum(run.result() for run in runs), time.monotonic() - start
        memory += [service.resident_bytes()] * 2
        report.add(wrong == 0, f"{requests:,} requests in {seconds:.0f} s, {wrong} answers wrong")
        report.add(service.workers() == pids, f"{len(pids)} processes, of which none ended")
    early, late = max(memory[: len(memory) // 2]), max(memory[len(memory) // 2 :])
    report.add(late <= _GROWTH * early, f"memory: {early / 1e6:.1f} MB, then {late / 1e6:.1f} MB")
    with service.log.open("rb") as log:
        audited = sum(line.startswith(b'{"event":"request"') for line in log)
    report.add(audited == requests, f"{audited:,} audit lines")


def main(argv: Sequence[str] | None = None) -> NoReturn:
    parser = argparse.ArgumentParser(prog="python -m checks.soak.service", description=__doc__)
    parser.add_argument("--requests", type=int, default=10_000_000, help="default: 10,000,000")
    parser.add_argument("--workers", type=int, default=1, help="default: 1")
    arguments, report = parser.parse_args(argv), Report()
    with tempfile.TemporaryDirectory() as folder:
        _soak(Path(folder), arguments.requests, arguments.workers, report)
    report.exit()


if __name__ == "__main__":
    main()
