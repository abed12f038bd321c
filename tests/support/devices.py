"""Which devices the tests can use."""

import functools
import os

import pytest

import ecbatch
from ecbatch import _native
from ecbatch._base.devices import Device
from ecbatch._curves.named import CURVES, EDWARDS_CURVES, MONTGOMERY_CURVES
from ecbatch._engine import self_test


@functools.cache
def cuda_problem():
    info = ecbatch.info()
    if "cuda" not in info["devices"]:
        return f"no usable GPU: {info['cuda_error']}"
    pass_self_tests("cuda")
    return None


def pass_self_tests(device):
    """Up front, so that their calls do not turn up among those of whichever test is first."""
    domains = [domain for known in CURVES for domain in (known._domain, known.field._domain)]
    domains += [known._domain for known in (*MONTGOMERY_CURVES, *EDWARDS_CURVES)]
    suites = _native.operations(device)  # ECBATCH_SUITES may have left some out.
    for domain in domains:
        if domain.suite in suites:
            self_test.require_passed(Device(device), domain)


def usable(device):
    if device == "cuda" and cuda_problem():
        if os.environ.get("ECBATCH_REQUIRE_GPU") == "1":
            pytest.fail(f"ECBATCH_REQUIRE_GPU=1, but {cuda_problem()}", pytrace=False)
        pytest.skip(cuda_problem())
    return device
