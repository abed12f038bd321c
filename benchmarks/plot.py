"""Draws rate against batch size, from the JSON of `python -m benchmarks`."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
_DEVICES = {"cuda": ("GPU", "-"), "cpu": ("CPU", "--")}
# Text stays text, and the same figures give the same file.
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ecbatch",
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
}


def _draw(records: list[dict[str, Any]], calls: Sequence[str], title: str) -> Figure:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for call, colour in zip(calls, COLOURS, strict=False):
        for device, (name, line) in _DEVICES.items():
            timed = [r for r in records if r["call"] == call and device in r["seconds"]]
            if timed:
                rows = [r["rows"] for r in timed]
                rates = [r["rows"] / r["seconds"][device] for r in timed]
                axes.loglog(rows, rates, line, color=colour, label=f"{call}, {name}")
    axes.set(xlabel="rows in a call", ylabel="rows a second")
    axes.set_title(title, loc="left", fontsize="medium")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(EngFormatter(sep=" "))
        axis.set_minor_locator(NullLocator())
    axes.grid(color="#e4e4e4", linewidth=0.6)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    return figure


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.plot", description=__doc__)
    parser.add_argument("report", type=Path, metavar="FILE.json")
    parser.add_argument("out", type=Path, metavar="FILE.svg")
    parser.add_argument("--curve", help="default: the first in the file")
    parser.add_argument("--call", nargs="+", default=["sign_digest", "verify_digest"])
    arguments = parser.parse_args(argv)

    report = json.loads(arguments.report.read_text())
    records = report["sections"].get("sizes", [])
    curve = arguments.curve or (records[0]["curve"] if records else "any curve")
    records = [record for record in records if record["curve"] == curve]
    if absent := set(arguments.call) - {record["call"] for record in records}:
        parser.error(f"the file has no sizes of {', '.join(sorted(absent))} on {curve}")
    machine = report["machine"]
    hardware = [*list(machine["gpus"].values())[:1], f"{machine['threads']} CPU threads"]
    with matplotlib.rc_context(STYLE):
        figure = _draw(records, arguments.call, f"{curve} from NumPy: {', '.join(hardware)}")
        figure.savefig(arguments.out, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
