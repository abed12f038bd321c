"""Running a test in the lanes: on AVX-512 IFMA where there is that, and on its model anywhere."""

import pytest

from checks.cases.features import LANES, using_lanes
from ecbatch import _native

HAS_IFMA = "ifma" in _native.cpu_features()
needs_ifma = pytest.mark.skipif(not HAS_IFMA, reason="the processor has no AVX-512 IFMA")


@pytest.fixture(params=[pytest.param(LANES[0], marks=needs_ifma), LANES[1]])
def lanes(request):
    with using_lanes(request.param):
        yield request.param
