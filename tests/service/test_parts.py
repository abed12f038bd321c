"""How the client cuts columns into requests."""

import numpy as np
import pytest

from ecbatch._data.kinds import MESSAGE
from ecbatch._data.operands import read
from ecbatch._service import limits
from ecbatch._service.calls import calls_of
from ecbatch._service.parts import Pace, pace_of, parts_of


def cut(columns, rows, bytes_a_row, *weights):
    columns = [read(each, MESSAGE).on_host().as_bytes() for each in columns]
    return list(parts_of(columns, rows, bytes_a_row, Pace(weights, 1)))


def test_a_part_is_as_long_as_its_weight_allows_and_never_empty():
    # With the other two values, three offsets and 60 more, a row weighs 100 beyond its length.
    ragged = [bytes(length) for length in (0, 100, 0, 900, 0, 0, 0, 1)]
    columns = ragged, np.zeros((8, 10), np.uint8), b"single"
    ends = (0, 2), (2, 3), (3, 4), (4, 7), (7, 8)
    assert cut(columns, 8, 60, 300) == [range(*each) for each in ends]
    assert cut(columns, 8, 60, 100, 2000) == [range(1), range(1, 8)]
    assert cut([[]], 0, 60, 300) == [range(0)]


def test_a_part_fits_a_body_whatever_its_weight():
    wide = np.broadcast_to(np.uint8(0), (70, limits.MIB))
    assert cut([wide], 70, 0, limits.REQUEST_WEIGHT) == [range(62), range(62, 70)]
    most = limits.ARROW_ROWS
    assert cut([b""], most + 1, 0, limits.REQUEST_WEIGHT) == [range(most), range(most, most + 1)]


@pytest.mark.parametrize("gpu_workers", [0, 1, 2, 3, 4, 64])
def test_the_parts_in_flight_leave_half_of_a_tokens_share(gpu_workers):
    for call in calls_of("sm9", "sign_master").values():
        pace = pace_of(call, gpu_workers)
        assert max(pace.weights) * pace.at_once <= limits.TOKEN_WEIGHT / 2 * max(1, gpu_workers)
        assert max(pace.weights) <= limits.REQUEST_WEIGHT
