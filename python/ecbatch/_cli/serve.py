"""`ecbatch serve` and `ecbatch token`."""

import argparse
import importlib.util
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from .._service import tokens
from .files import console

_LIBRARIES = ("asn1crypto", "cryptography", "httptools", "msgspec", "pyarrow", "uvicorn", "uvloop")


def add_commands(commands: Any) -> None:
    serve = commands.add_parser(
        "serve", help="hold keys, and serve calls over HTTP", allow_abbrev=False
    )
    source = serve.add_mutually_exclusive_group(required=True)
    source.add_argument("--config", type=Path, metavar="FILE", help="keys and tokens, in TOML")
    source.add_argument(
        "--key",
        nargs="+",
        action="extend",
        metavar="NAME=FILE",
        help="a key to sign and verify with, under a new token",
    )
    serve.add_argument("--password-file", type=Path, metavar="FILE", help="for encrypted keys")
    serve.add_argument("--listen", metavar="HOST:PORT", help="of loopback; default: 127.0.0.1:8200")
    serve.add_argument("--workers", type=int, metavar="N", help="processes; default: 1")
    serve.set_defaults(run=_serve)
    token = commands.add_parser("token", help="make a token, and its lines for the configuration")
    token.add_argument("name")
    token.set_defaults(run=_token)


def _serve(arguments: argparse.Namespace) -> int:
    if not all(map(importlib.util.find_spec, _LIBRARIES)):
        raise ImportError('the service needs an extra: pip install "ecbatch[serve]"')
    from .._service import config, supervisor

    read: Callable[[], config.Config]
    if arguments.config is not None:
        if (arguments.password_file, arguments.listen, arguments.workers) != (None, None, None):
            raise ValueError("with --config, the file has the passwords, listen and workers")
        token, read = None, partial(config.from_file, arguments.config)
    else:
        token, files = tokens.new_token(), _key_files(arguments.key)
        listen = arguments.listen or config.DEFAULT_LISTEN
        workers = 1 if arguments.workers is None else arguments.workers
        read = partial(config.from_flags, files, arguments.password_file, listen, workers, token)

    def announce(url: str) -> None:
        console.say(f"VAULT_ADDR={url}" + ("" if token is None else f"\nVAULT_TOKEN={token}"))

    supervisor.serve(read, announce)
    return 0


def _key_files(pairs: list[str]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for pair in pairs:
        name, _, path = pair.partition("=")
        if not path:
            raise ValueError("--key takes NAME=FILE")
        if name in files:
            raise ValueError("two keys have the same name")
        files[name] = Path(path)
    return files


def _token(arguments: argparse.Namespace) -> int:
    tokens.check_name(arguments.name, "token")
    token = tokens.new_token()
    console.say(
        f"{token}\n\n"
        "# The line above is the token, for its program alone. These are for the configuration.\n"
        f'[tokens."{arguments.name}"]\n'
        f'sha256 = "{tokens.digest_of(token.encode()).hex()}"\n'
        'allow = {}  # as in { pay = ["sign", "verify"] }'
    )
    return 0
