"""The path that a scan for silent payments takes for a transaction with very many outputs."""

from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

from ecbatch._formats import crowded_rows


@contextmanager
def crowding_every_row() -> Iterator[None]:
    with mock.patch.multiple(crowded_rows, _MOST_COMPARISONS=0, _MOST_FOR_AN_ADDRESS=0):
        yield
