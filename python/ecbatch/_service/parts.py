"""How the client cuts a long column into requests, and how many it keeps in flight."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, repeat
from typing import NamedTuple

from .._data.columns import Column
from . import limits
from .calls import Call

_BODY_BYTES = limits.ARROW_BYTES - limits.MIB  # The rest is for the metadata and the nulls.
_OFFSET_BYTES = 8
_PART_WEIGHT = 24 * limits.MIB
_SLOW_WEIGHT_A_WORKER = 30 * limits.MIB


class Pace(NamedTuple):
    weights: tuple[int, ...]  # of the first parts. The last is that of all later ones too.
    at_once: int


def pace_of(call: Call, gpu_workers: int) -> Pace:
    """Sending overlaps the work, and the parts in flight take at most half of a token's share."""
    workers = min(gpu_workers, 4)
    if workers < 2:
        return Pace((_PART_WEIGHT,), 4)
    if not call.is_slow_on_gpu:
        return Pace((_PART_WEIGHT,), 2 * workers)
    # Workers take turns on the GPU, so each part has to fill it alone. Parts of one size would all
    # end together, and leave it idle while the next ones were sent.
    return Pace(tuple(workers * _SLOW_WEIGHT_A_WORKER * fifths // 5 for fifths in (2, 3, 4, 5)), 4)


def parts_of(columns: Iterable[Column], rows: int, bytes_a_row: int, pace: Pace) -> Iterator[range]:
    """Each has at least one row, unless there are none. A row weighs `bytes_a_row` more."""
    width, ragged = 0, []
    for column in columns:
        width += _OFFSET_BYTES
        if column.offsets is None or len(column) == 1:
            width += column.longest()
        else:
            ragged.append(column.offsets)

    def overflows(weight: int, start: int, last: int) -> bool:
        count = last + 1 - start
        body = count * width + sum(int(each[last + 1] - each[start]) for each in ragged)
        is_heavy = body + count * bytes_a_row > weight
        return is_heavy or body > _BODY_BYTES or count > limits.ARROW_ROWS

    if not rows:
        yield range(0)
    start, weights = 0, chain(pace.weights, repeat(pace.weights[-1]))
    while start < rows:
        key = partial(overflows, next(weights), start)
        stop = bisect_left(range(rows), True, start + 1, key=key)
        yield range(start, stop)
        start = stop
