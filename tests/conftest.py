"""Fixtures that run a test on every device and curve, and that find the conformance vectors."""

import functools
import json
import os
from pathlib import Path

import pytest

import ecbatch
from ecbatch import reference

pytest.register_assert_rewrite("support")

# "_model" is the GPU's 32-bit arithmetic, run on the host.
NATIVE_DEVICES = ["cpu", "_model", "cuda"]

# A multiplication takes the reference tens of milliseconds, and many tests give it the same rows
# in different forms. The method is pure, so remembering its results hides nothing.
reference.Curve.multiply = functools.cache(reference.Curve.multiply)


@functools.cache
def cuda_problem():
    info = ecbatch.info()
    return None if "cuda" in info["devices"] else f"no usable GPU: {info['cuda_error']}"


def usable(device):
    if device == "cuda" and cuda_problem():
        if os.environ.get("ECBATCH_REQUIRE_GPU") == "1":
            pytest.fail(f"ECBATCH_REQUIRE_GPU=1, but {cuda_problem()}", pytrace=False)
        pytest.skip(cuda_problem())
    return device


@pytest.fixture(params=["reference", *NATIVE_DEVICES])
def device(request):
    return usable(request.param)


@pytest.fixture(params=NATIVE_DEVICES)
def native_device(request):
    return usable(request.param)


# The parameter puts "cuda" in the test's name, so that `-k cuda` selects every GPU test.
@pytest.fixture(params=["cuda"])
def gpu(request):
    return usable(request.param)


@pytest.fixture(params=["sm2", "p256", "secp256k1"])
def curve(request):
    return getattr(ecbatch, request.param)


@pytest.fixture(params=["p256", "secp256k1"])
def ecdsa_curve(request):
    return getattr(ecbatch, request.param)


@pytest.fixture
def vectors():
    """Gives the cases of one file in $ECBATCH_VECTORS, by its name without the suffix."""
    folder = os.environ.get("ECBATCH_VECTORS")
    if not folder:
        pytest.skip("ECBATCH_VECTORS does not name a folder of conformance vectors")

    def load(name):
        cases = json.loads((Path(folder) / f"{name}.json").read_text(encoding="utf-8"))["cases"]
        assert cases, f"{name}.json has no cases"
        return cases

    return load
