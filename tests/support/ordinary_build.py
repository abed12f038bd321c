"""A plugin: on an ordinary build, it skips the tests that need a test build."""

import os

import pytest

from ecbatch import _native

_REASON = "needs a test build: install with ECBATCH_TEST_BUILD=1"
_HOOKS = "held_bytes", "held_buffers", "cap_shared_memory", "cpu_table_bytes"
_HOOKS += "choose_cpu_features", "model_packs", "counters"


def pytest_configure():
    if _native.TEST_BUILD:
        return
    if os.environ.get("ECBATCH_TEST_BUILD") == "1":
        raise pytest.UsageError(f"ECBATCH_TEST_BUILD=1, but {_native.__file__} is no test build")
    for name in _HOOKS:
        setattr(_native, name, lambda *_: pytest.skip(_REASON))


def pytest_runtest_setup(item):
    """Skips a test that is marked `test_build`, or has the GPU's host model as a parameter."""
    on_model = "_model" in item.name.partition("[")[2]
    if not _native.TEST_BUILD and (on_model or item.get_closest_marker("test_build")):
        pytest.skip(_REASON)
