"""SM9's two paths: with the tables of a master key, one user's key or a base, and without."""

from collections.abc import Iterator
from contextlib import contextmanager

from ecbatch._ops.options import TableUse

from .forms import overriding

# Otherwise the choice depends on how many rows earlier calls have had.
_USES = {"with": TableUse.AT_ONCE, "without": TableUse.NEVER}
TABLES = tuple(_USES)


@contextmanager
def using_tables(choice: str) -> Iterator[None]:
    with overriding(tables=_USES[choice]):
        yield
