"""Starting `ecbatch serve` and Vault on loopback, for the benchmark, the soak and the tests."""

import hashlib
import http.client
import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

_START_SECONDS = 120


class Endpoint:
    def __init__(self, url: str, token: str, ca_file: Path | None = None) -> None:
        self.url, self.token, self.ca_file = url, token, ca_file
        self.port = urlsplit(url).port or 0

    def connection(self) -> http.client.HTTPConnection:
        if self.ca_file is None:
            return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        context = ssl.create_default_context(cafile=self.ca_file)
        return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=120, context=context)

    def ask(
        self, method: str, path: str, body: object = None, token: str | None = None, **headers: str
    ) -> tuple[int, Any]:
        """The status and the answer, decoded if it is JSON. A dict or a list is sent as JSON."""
        sent = json.dumps(body) if isinstance(body, dict | list) else body
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        if token != "":
            named["X-Vault-Token"] = token or self.token
        connection = self.connection()
        try:
            connection.request(method, path, sent, named)  # type: ignore[arg-type]
            response = connection.getresponse()
            answer = response.read()
        finally:
            connection.close()
        is_json = answer and response.getheader("content-type") == "application/json"
        return response.status, json.loads(answer) if is_json else answer


class Service(Endpoint):
    """A running `ecbatch serve`, whose log is in a file."""

    def __init__(self, process: "subprocess.Popen[str]", log: Path, token: str | None) -> None:
        assert process.stdout is not None
        if not (line := process.stdout.readline()):
            raise RuntimeError(f"the service did not start: {log.read_text()}")
        token = token or process.stdout.readline().strip().removeprefix("VAULT_TOKEN=")
        super().__init__(line.strip().removeprefix("VAULT_ADDR="), token)
        self.process, self.log = process, log

    def events(self, name: str) -> list[dict[str, Any]]:
        whole_lines = self.log.read_text("utf-8").split("\n")[:-1]
        return [each for each in map(json.loads, whole_lines) if each["event"] == name]

    def workers(self) -> list[int]:
        """Their process IDs, and the verifier's if there is one."""
        parents = {}
        for path in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                parents[int(path.parent.name)] = int(path.read_text().rpartition(")")[2].split()[1])
        return [pid for pid, parent in parents.items() if parent == self.process.pid]

    def resident_bytes(self) -> int:
        pages = (Path(f"/proc/{pid}/statm").read_text().split()[1] for pid in self.workers())
        return sum(map(int, pages)) * os.sysconf("SC_PAGE_SIZE")


def write_private(path: Path, contents: bytes) -> Path:
    path.touch(0o600)
    path.write_bytes(contents)
    return path


def write_config(
    folder: Path, keys: Mapping[str, bytes], tokens: Mapping[str, Mapping[str, Any]], top: str = ""
) -> Path:
    """The keys are files' contents. A token is `token_of(name)`, and has its table's entries."""
    lines = ['listen = "127.0.0.1:0"', top]
    for name, contents in keys.items():
        write_private(folder / f"{name}.pem", contents)
        lines += [f'[keys."{name}"]', f'file = "{name}.pem"']
    for name, entries in tokens.items():
        digest = hashlib.sha256(token_of(name).encode()).hexdigest()
        lines += [f"[tokens.{name}]", f'sha256 = "{digest}"']
        if "identity_prefix" in entries:
            lines.append(f'identity_prefix = "{entries["identity_prefix"]}"')
        lines += [
            f'allow."{key}" = {json.dumps(list(calls))}' for key, calls in entries["allow"].items()
        ]
    path = folder / "service.toml"
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path


def token_of(name: str) -> str:
    return f"token-of-{name}-{os.getpid()}"


@contextmanager
def service(
    folder: Path,
    arguments: Sequence[object],
    token: str | None = None,
    prelude: str = "",
    launcher: Sequence[str] = (),
) -> Iterator[Service]:
    """`prelude` is Python to run first. Without a token, it takes the one that is printed."""
    script = f"{prelude}\nimport sys\nfrom ecbatch._cli.command import main\nsys.exit(main())"
    command = [*launcher, sys.executable, "-c", script, "serve", *map(str, arguments)]
    log = folder / "service.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as process,
    ):
        try:
            yield Service(process, log, token)
        finally:
            _stop(process)


def vault_program() -> str | None:
    return shutil.which("vault")


@contextmanager
def vault(folder: Path, launcher: Sequence[str] = ()) -> Iterator[Endpoint]:
    """A development server, with the Transit engine mounted."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    endpoint = Endpoint(f"http://{address}", "root")
    flags = (
        "-dev",
        "-dev-root-token-id=root",
        "-dev-no-store-token",
        f"-dev-listen-address={address}",
    )
    with (
        (folder / "vault.log").open("w") as log,
        subprocess.Popen(
            [*launcher, "vault", "server", *flags],
            stdout=log,
            stderr=log,
            env={"PATH": os.environ["PATH"], "HOME": str(folder)},
        ) as process,
    ):
        try:
            _mount_transit(endpoint, process)
            yield endpoint
        finally:
            _stop(process)


def _mount_transit(endpoint: Endpoint, process: "subprocess.Popen[Any]") -> None:
    end = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < end:
        with suppress(OSError):
            if endpoint.ask("POST", "/v1/sys/mounts/transit", {"type": "transit"})[0] == 204:
                return
        time.sleep(0.1)
    raise RuntimeError("Vault did not start")


def _stop(process: "subprocess.Popen[Any]") -> None:
    process.send_signal(signal.SIGTERM)
    try:
        process.wait(60)
    finally:
        process.kill()
