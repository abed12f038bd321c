"""Draws ecbatch beside its peers, from the table of them in docs/performance.md."""

import argparse
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .plot import COLOURS, STYLE

_PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
_PEER_COLOUR = "#a0a0a0"


class Pair(NamedTuple):
    call: str
    ours: str  # Both rates are as the page has them.
    peer: str
    theirs: str


def _table(heading: str) -> dict[str, dict[str, str]]:
    """The first under that heading, by its first column and then by its header."""
    section = _PAGE.read_text(encoding="utf-8").partition(f"# {heading}\n")[2]
    lines = takewhile(str.strip, section[section.index("\n|") + 1 :].splitlines())
    header, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def _pairs(heading: str, calls: Sequence[str]) -> list[Pair]:
    table = _table(heading)
    return [Pair(call, table[call]["rate"], *table[call]["peer"].rsplit(" ", 1)) for call in calls]


def _draw(axes: Axes, title: str, pairs: Sequence[Pair]) -> None:
    for place, pair in enumerate(pairs):
        bars = (-0.2, pair.ours, "ecbatch", COLOURS[0]), (0.2, pair.theirs, pair.peer, _PEER_COLOUR)
        for shift, rate, name, colour in bars:
            bar = axes.barh(place + shift, float(rate), 0.38, color=colour)
            axes.bar_label(bar, [f"{rate} {name}"], padding=3)
    axes.set_yticks(range(len(pairs)), [pair.call for pair in pairs])
    axes.invert_yaxis()
    axes.set_title(title, loc="left", fontsize="medium")
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.set_xlim(0, 1.35 * max(float(pair.ours) for pair in pairs))
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers_plot", description=__doc__)
    parser.add_argument("out", type=Path, metavar="FILE.svg")
    out = parser.parse_args(argv).out
    calls = [
        f"{curve}.{call}_digest" for curve in ("sm2", "secp256k1") for call in ("sign", "verify")
    ]
    on_gpu = _pairs("Other GPU libraries", calls)
    on_cpu = _pairs(
        "With AVX-512 IFMA",
        ["p256.sign_digest", "p256.verify_digest", "sm2.verify", "secp256k1.verify_digest"],
    )
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(9, 2.8), layout="constrained")
        left, right = figure.subplots(1, 2)
        _draw(left, "One H100, millions a second", on_gpu)
        _draw(right, "One Zen 5 core, thousands a second", on_cpu)
        figure.savefig(out, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
