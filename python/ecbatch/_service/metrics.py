"""Counts in memory that the worker processes share, and their text for Prometheus.

No label names a key or a token, so any token may read them.
"""

import bisect
import mmap
from collections.abc import Iterator

import numpy as np

from .calls import ALL_CALLS

CONTENT_TYPE = b"text/plain; version=0.0.4"
ABANDONED = 499  # nginx's status for a request whose client has gone

_ACTIONS = ("other", "read", "list", "metrics", *ALL_CALLS)
_STATUSES = (200, 400, 403, 404, 405, 413, 415, 429, ABANDONED, 500, 503)
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 10.0)
_GAUGES = {
    "connections": "Open connections.",
    "weight_bytes": "The weight of the requests in flight.",
    "gpu_workers": "Workers that can use the GPU.",
    "workers": "Workers that are serving.",
}
# A worker has a row of doubles: the gauges, and then these for each action.
_ROWS, _SECONDS, _BY_STATUS = 0, 1, 2
_BY_BUCKET = _BY_STATUS + len(_STATUSES)
_AN_ACTION = _BY_BUCKET + len(_BUCKETS) + 1
_STARTS = {action: len(_GAUGES) + place * _AN_ACTION for place, action in enumerate(_ACTIONS)}
_WIDTH = len(_GAUGES) + len(_ACTIONS) * _AN_ACTION


class Metrics:
    """Made before the workers are forked. Each writes only its own row, so there is no lock."""

    def __init__(self, workers: int) -> None:
        self._cells = memoryview(mmap.mmap(-1, 8 * _WIDTH * workers)).cast("d")

    def count(self, worker: int, action: str, status: int, rows: int, seconds: float) -> None:
        cells, start = self._cells, worker * _WIDTH + _STARTS[action or "other"]
        if status == 200:
            cells[start + _ROWS] += rows
        cells[start + _SECONDS] += seconds
        cells[start + _BY_STATUS + _STATUSES.index(status)] += 1
        cells[start + _BY_BUCKET + bisect.bisect_left(_BUCKETS, seconds)] += 1

    def set_gauges(self, worker: int, **values: float) -> None:
        """Any that is not given becomes zero."""
        for place, name in enumerate(_GAUGES):
            self._cells[worker * _WIDTH + place] = values.get(name, 0.0)

    def total(self, gauge: str) -> int:
        return int(sum(self._cells[list(_GAUGES).index(gauge) :: _WIDTH]))

    def text(self) -> bytes:
        totals = np.asarray(self._cells).reshape(-1, _WIDTH).sum(axis=0).tolist()
        return "".join(f"{line}\n" for line in _lines(totals)).encode()


def _lines(totals: list[float]) -> Iterator[str]:
    for (name, meaning), value in zip(_GAUGES.items(), totals, strict=False):
        yield from _heading(name, "gauge", meaning)
        yield f"ecbatch_{name} {value:.0f}"
    by_action = {action: totals[start : start + _AN_ACTION] for action, start in _STARTS.items()}
    used = {f'call="{action}"': cells for action, cells in by_action.items() if any(cells)}

    yield from _heading("requests_total", "counter", "Requests, but for those of health.")
    for label, cells in used.items():
        for status, count in zip(_STATUSES, cells[_BY_STATUS:], strict=False):
            if count:
                yield f'ecbatch_requests_total{{{label},status="{status}"}} {count:.0f}'
    yield from _heading("rows_total", "counter", "Rows of the requests that were answered.")
    for label, cells in used.items():
        yield f"ecbatch_rows_total{{{label}}} {cells[_ROWS]:.0f}"
    yield from _heading("request_seconds", "histogram", "From a request's head to its answer.")
    for label, cells in used.items():
        for bound, count in zip((*_BUCKETS, "+Inf"), np.cumsum(cells[_BY_BUCKET:]), strict=True):
            yield f'ecbatch_request_seconds_bucket{{{label},le="{bound}"}} {count:.0f}'
        yield f"ecbatch_request_seconds_sum{{{label}}} {cells[_SECONDS]}"
        yield f"ecbatch_request_seconds_count{{{label}}} {sum(cells[_BY_BUCKET:]):.0f}"


def _heading(name: str, kind: str, meaning: str) -> tuple[str, str]:
    return f"# HELP ecbatch_{name} {meaning}", f"# TYPE ecbatch_{name} {kind}"
