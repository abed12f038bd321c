"""A plugin: in a parallel run, a test that is marked `whole_gpu` has the machine to itself."""

import fcntl
import os
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from ecbatch._base.devices import gpu_is_present

# This file and its folder serve as the locks, since flock changes neither.
_RUNNING = Path(__file__)
_QUEUE = _RUNNING.parent


@contextmanager
def _locked(path, mode):
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # A forked child may still have it open.
        os.close(descriptor)


@contextmanager
def _turn(config, alone):
    """Waits until no worker runs alone, or if `alone` until no other runs at all."""
    with ExitStack() as held:
        if hasattr(config, "workerinput") and gpu_is_present():
            # Whoever waits keeps the others from starting, or they might never all be idle.
            with _locked(_QUEUE, fcntl.LOCK_EX):
                held.enter_context(_locked(_RUNNING, fcntl.LOCK_EX if alone else fcntl.LOCK_SH))
        yield


# First, so that waiting does not count towards the test's timeout.
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item):
    with _turn(item.config, alone=item.get_closest_marker("whole_gpu") is not None):
        return (yield)


# A worker that ends frees its GPU memory, which a test that has filled the card must not see.
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_sessionfinish(session):
    with _turn(session.config, alone=False):
        return (yield)
