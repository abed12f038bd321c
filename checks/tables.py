"""SM9's two paths: with the tables of a master key, one user's key or a base, and without."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from unittest import mock

from ecbatch._engine import running
from ecbatch._ops.job import Options, TableUse

# Otherwise the choice depends on how many rows earlier calls have had.
_USES = {"with": TableUse.AT_ONCE, "without": TableUse.NEVER}
TABLES = tuple(_USES)


@contextmanager
def using_tables(choice: str) -> Iterator[None]:
    convert = running._native_options

    def chosen(options: Options, *rest: Any) -> Any:
        return convert(replace(options, tables=_USES[choice]), *rest)

    with mock.patch.object(running, "_native_options", chosen):
        yield
