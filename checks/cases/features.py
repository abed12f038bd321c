"""Choosing the CPU's extensions within one process, on a test build."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from unittest import mock

from ecbatch import _native

LANES = "ifma", "ifma_model"


@contextmanager
def using_features(names: Iterable[str]) -> Iterator[None]:
    """No other thread may be in a call."""
    try:
        with mock.patch.dict(os.environ, ECBATCH_CPU_FEATURES=",".join(names) or "none"):
            _native.choose_cpu_features()
            yield
    finally:
        _native.choose_cpu_features()


@contextmanager
def using_lanes(lanes: str | None) -> Iterator[None]:
    """One of LANES, or None for the scalar code. The other extensions stay as they are."""
    others = [name for name in _native.cpu_features() if name not in LANES]
    with using_features([*others, lanes] if lanes else others):
        yield
