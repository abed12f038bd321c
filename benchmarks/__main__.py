"""Measures ecbatch, and checks all that it times. Exits with 1 if any measurement failed."""

import argparse
import json
import platform
import re
import sys
import time
from collections.abc import Callable, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import numpy as np

import ecbatch
from ecbatch._curves.named import MAIN_CURVES

from . import (
    cfrg,
    cluster,
    cpu,
    footprint,
    formats,
    from_numpy,
    jobs,
    key_infos,
    lanes,
    latency,
    limits,
    methods,
    moduli,
    reading,
    resident,
    shapes,
    sizes,
    sm9,
    sm9_cpu,
    sums,
)
from .run import CFRG_CURVES, Run

# They run in this order, and each finds the records of those before it through `Run.find`.
SECTIONS: dict[str, Callable[[Run], None]] = {
    # First, since a full garbage collection takes longer with each library that others load.
    "latency": latency.measure,
    "resident": resident.measure,
    "limits": limits.measure,
    "moduli": moduli.measure,
    "cfrg": cfrg.measure,
    "sm9": sm9.measure,
    "numpy": from_numpy.measure,
    "shapes": shapes.measure,
    "sizes": sizes.measure,
    "methods": methods.measure,
    "footprint": footprint.measure,
    "reading": reading.measure,
    "keys": key_infos.measure,
    "jobs": jobs.measure,
    "formats": formats.measure,
    "sums": sums.measure,
    "cluster": cluster.measure,
    "cpu": cpu.measure,
    "lanes": lanes.measure,
    "sm9-cpu": sm9_cpu.measure,
}


def _count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--out", type=Path, metavar="FILE.json", help="written after each section")
    parser.add_argument("--only", nargs="+", action="extend", choices=SECTIONS)
    parser.add_argument(
        "--curve",
        nargs="+",
        action="extend",
        type=ecbatch.curve,
        choices=(*MAIN_CURVES, *CFRG_CURVES),
        metavar="NAME",
        help="default: sm2 p256 secp256k1, but sm2 alone in sizes, methods, reading and keys;"
        " and in cfrg, numpy and cpu, x25519 x448 ed25519 ed448",
    )
    parser.add_argument(
        "--rows",
        type=_count,
        help="default: 4,194,304, or 4,096 without a GPU; a quarter of it on x448 and ed448, and"
        " for SM9's slower calls",
    )
    parser.add_argument(
        "--mapped-rows",
        type=_count,
        help="in footprint, also verify this many rows from files in $TMPDIR, 160 bytes a row",
    )
    return parser


def _machine() -> dict[str, Any]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        **ecbatch.info(),
        "cpu": model[1] if model else platform.machine(),
        "python": platform.python_version(),
        "numpy": np.__version__,
        "date": datetime.now(timezone.utc).isoformat(timespec="seconds"),
    }


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    machine = _machine()
    run = Run(machine, arguments.curve, arguments.rows, arguments.mapped_rows)
    durations: dict[str, float] = {}

    def save() -> None:
        if arguments.out:
            report = {
                "machine": machine,
                "sections": run.records,
                "section_seconds": durations,
                "skipped": run.skipped,
                "failures": run.failures,
            }
            arguments.out.write_text(json.dumps(report, indent=1) + "\n")

    try:
        save()
    except OSError as error:
        parser.error(str(error))
    print(f"{machine['gpus'].get('cuda:0', 'No GPU')}; {machine['cpu']}, {run.cores} threads")
    for name, measure in SECTIONS.items():
        if arguments.only and name not in arguments.only:
            continue
        start = time.perf_counter()
        run.begin(name)
        with run.guard("the rest"):
            measure(run)
        durations[name] = time.perf_counter() - start
        save()
    print(
        f"{sum(durations.values()):.0f} s, {len(run.skipped)} skipped, {len(run.failures)} failed"
    )
    return int(bool(run.failures))


if __name__ == "__main__":
    sys.exit(main())
