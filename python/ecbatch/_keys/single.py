"""One key, from any form of an operand."""

from .. import _native
from .._base.status import describe
from .._data.columns import Kind
from .._data.operands import read


def single(key: object, kind: Kind) -> bytes:
    column = read(key, kind).on_host().as_bytes()
    if len(column) != 1:
        raise ValueError(f"a file holds one {kind.name}, not {len(column)}")
    if column.causes is not None and column.causes[0]:
        raise ValueError(describe(int(column.causes[0]), kind.name))
    (value,) = _native.to_bytes(column.storage)
    if len(value) not in kind.widths:
        raise ValueError(f"the {kind.name} has {len(value)} bytes, not {kind.lengths}")
    return value
