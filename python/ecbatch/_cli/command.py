"""The `ecbatch` command.

It exits with 0, with 1 for an invalid row or a wrong result, or with 2 if it cannot do the job.
"""

import argparse
import importlib.util
import json
import os
import signal
from collections.abc import Sequence
from dataclasses import asdict

from .._base import devices
from .._base.errors import DeviceError
from .._base.names import curve
from .._curves.named import MAIN_CURVES, sm9
from .._engine.info import info
from . import serve
from .files import console, flags

_DEFAULT_ROWS = {"cuda": 1 << 22, "cpu": 1 << 12, "reference": 4}
_DEFAULT_SM9_ROWS = {"cuda": 1 << 20, "cpu": 1 << 9, "reference": 2}


def _info(_: argparse.Namespace) -> int:
    from .checking import WrongResult
    from .comparison import compare_with_reference

    facts = info()
    for key, value in facts.items():
        if isinstance(value, dict):
            value = [f"{name} {model}" for name, model in value.items()]
        console.say(
            f"{key:<11} {(', '.join(value) if isinstance(value, list) else value) or 'none'}"
        )
    failed = False
    for device in facts["devices"]:
        try:
            compare_with_reference(device)
            console.say(f"self-test on {device}: passed")
        except (WrongResult, DeviceError) as error:
            console.say(f"self-test on {device}: FAILED: {error}")
            failed = True
    return int(failed)


def _bench(arguments: argparse.Namespace) -> int:
    from .checking import WrongResult

    try:
        _print_rates(arguments)
    except WrongResult as error:
        console.note(f"ecbatch: {error}")
        return 1
    return 0


def _print_rates(arguments: argparse.Namespace) -> None:
    from .bench import measure, workload
    from .bench_sm9 import Sm9Workload

    curves = [curve(name) for name in arguments.curve] if arguments.curve else MAIN_CURVES
    if arguments.rows is not None and arguments.rows < 1:
        raise ValueError("--rows must be at least 1")
    facts = info()
    device = arguments.device or os.environ.get("ECBATCH_DEVICE") or "auto"
    if device == "auto":
        # A rate means little unless it is that of one device.
        device = facts["devices"][0]
        if device == "cpu":
            console.note(f"No usable GPU: {facts['cuda_error']}")
    chosen = devices.parse(device) or devices.CPU
    # One count serves all the curves, so the slowest decides.
    defaults = _DEFAULT_SM9_ROWS if sm9 in curves else _DEFAULT_ROWS
    rows = arguments.rows or defaults.get(chosen.backend, 64)
    hardware = {
        "cuda": facts["gpus"].get(f"cuda:{chosen.ordinal}", "not usable"),
        "cpu": f"{facts['threads']} threads",
    }.get(chosen.backend, "1 thread")

    workloads = (
        Sm9Workload(rows, device) if each is sm9 else workload(each, rows, device)
        for each in curves
    )
    rates = (rate for work in workloads for rate in measure(work))
    if arguments.json:
        results = [asdict(rate) for rate in rates]
        console.say(json.dumps({"info": facts, "hardware": hardware, "results": results}, indent=2))
        return
    console.say(f"{device} ({hardware}), {rows:,} rows from NumPy arrays, every result checked")
    for rate in rates:
        console.say(f"{rate.curve:<15} {rate.call:<14} {rate.rows_per_second:>13,.0f} rows/s")


def _verify(arguments: argparse.Namespace) -> int:
    _require_pyarrow()
    from .files import verify

    return verify.run(arguments)


def _sign(arguments: argparse.Namespace) -> int:
    _require_pyarrow()
    from .files import sign

    return sign.run(arguments)


def _require_pyarrow() -> None:
    if importlib.util.find_spec("pyarrow") is None:
        raise ImportError('reading files needs pyarrow: pip install "ecbatch[files]"')


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ecbatch", description="Batch elliptic-curve cryptography"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("info", help="describe the installation and test each device").set_defaults(
        run=_info
    )
    bench = commands.add_parser("bench", help="time and check signing, verifying and multiplying")
    bench.add_argument("--curve", nargs="+", action="extend", help="default: sm2 p256 secp256k1")
    bench.add_argument(
        "--rows",
        type=int,
        help="default: 4,194,304 on a GPU, 4,096 on the CPU; with sm9, 1,048,576 and 512",
    )
    bench.add_argument("--device", help="cuda, cuda:N, cpu or reference; default: a GPU if usable")
    bench.add_argument("--json", action="store_true", help="print JSON")
    bench.set_defaults(run=_bench)
    # An abbreviation that works today could be made ambiguous by any new flag.
    verify = commands.add_parser("verify", help="verify each row of a file", allow_abbrev=False)
    flags.add_to_verify(verify)
    verify.set_defaults(run=_verify)
    sign = commands.add_parser("sign", help="sign each row of a file", allow_abbrev=False)
    flags.add_to_sign(sign)
    sign.set_defaults(run=_sign)
    serve.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    console.open_closed_streams()
    try:
        arguments = _parser().parse_args(argv)
        code: int = arguments.run(arguments)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        # Left to Python, a failure would exit with 1, which is a verdict.
        console.note(f"ecbatch: {_described(error)}")
        return 2
    finally:
        console.flush()
    return code


def _described(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, DeviceError | ValueError | OSError | ImportError):
        return str(error)
    return f"{type(error).__name__}: {error}"
