"""The offsets of ByteRows, which a pickle supplies and native code must check, against slices."""

import itertools

import numpy as np

from ecbatch._rows import byte_rows

from ..choices import Choices


def check(data: bytes) -> bool:
    choices = Choices(data)
    buffer = bytes(range(choices.below(32)))
    offsets = list(itertools.accumulate(choices.below(10) - 1 for _ in range(choices.below(8))))
    if offsets and choices.seldom():
        offsets[choices.below(len(offsets))] = choices.one_of([-(2**63), 2**32, 2**63 - 1])
    bounds = [0, *offsets, len(buffer)]
    good = bool(offsets) and bounds == sorted(bounds)
    try:
        rows = byte_rows(np.frombuffer(buffer, np.uint8), np.array(offsets, np.int64)).tolist()
    except ValueError:
        rows = None
    expected = [buffer[start:end] for start, end in itertools.pairwise(offsets)] if good else None
    assert rows == expected, (len(buffer), offsets)
    return good
