"""Answering the requests of one route, by as few batch calls as serve them best."""

import copy
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .. import _native
from .._base import devices
from .._base.errors import InvalidRowError
from .._engine.execution import rows_apart
from .._ops.calls import row_call
from .._ops.operation import Sharing
from .._rows import ByteRows
from .requests import Route, Row, Value, thawed

Answer = bytes | bool | tuple[bytes, ...] | BaseException

# On the CPU, a key with so many rows, and such a share of them, is worth a call of its own.
_ROWS_WORTH_A_CALL = 16
_SHARE_WORTH_A_CALL = 1 / 8


def answers(route: Route, rows: Sequence[Row]) -> list[Answer]:
    """One for each row. It raises nothing."""
    try:
        batch = _Batch(route)
        return batch.in_parts(rows, batch.labels(rows))
    except BaseException as error:
        return _failing(error, rows)


class _Batch:
    def __init__(self, route: Route) -> None:
        shape, settings, _ = route
        self._call, self._columns = shape.call, shape.columns
        self._known = row_call(self._call, "Batcher")
        # As a batch of one, in which None is a null.
        self._settings: dict[str, Any] = {
            name: (value,) if name in self._known.operands else thawed(value)
            for name, value in zip(shape.settings, settings, strict=True)
        }
        # An operand that gains from it becomes a single value, but only beside one that does not:
        # identical requests must still be a row each, and get nonces of their own.
        self._sharing = [self._known.operands[name].sharing for name in self._columns]
        self._can_share = Sharing.NOTHING in self._sharing

    def labels(self, rows: Sequence[Row]) -> Iterable[object] | None:
        """One for each row, if those with different labels are to go into different calls."""
        if not self._columns:
            return range(len(rows))  # as for sign_master_public, which gives one row
        has_key = self._can_share and self._sharing[0] is Sharing.MUCH
        if not has_key or len(rows) <= _ROWS_WORTH_A_CALL or self._may_use_gpu():
            return None
        keys = _hashed([row[0] for row in rows])
        fewest = max(_ROWS_WORTH_A_CALL, _SHARE_WORTH_A_CALL * len(rows))
        counts = enumerate(Counter(keys).items())
        common = {key: label for label, (key, count) in counts if count >= fewest}
        return map(common.get, keys) if common else None

    def in_parts(self, rows: Sequence[Row], labels: Iterable[object] | None) -> list[Answer]:
        if labels is None:
            return self._together(rows)
        parts: dict[object, list[int]] = {}
        for place, label in enumerate(labels):
            parts.setdefault(label, []).append(place)
        found: dict[int, Answer] = {}
        for places in parts.values():
            part = self._together([rows[place] for place in places])
            found.update(zip(places, part, strict=True))
        return [found[place] for place in range(len(rows))]

    def _may_use_gpu(self) -> bool:
        """There a second call costs more than one key saves on the rows of a batch."""
        device = devices.parse(self._settings.get("device"))
        return devices.GPU in devices.started if device is None else device.backend == "cuda"

    def _together(self, rows: Sequence[Row]) -> list[Answer]:
        """One request can fail a whole call, by the type of a value or by its size."""
        labels: list[object] = []
        try:
            return self._by_one_call(rows)
        except Exception as error:
            if isinstance(error, TypeError):
                labels = [tuple(map(type, row)) for row in rows]
            elif isinstance(error, MemoryError):
                labels = [2 * place < len(rows) for place in range(len(rows))]
            if len(set(labels)) <= 1:
                return _failing(error, rows)
        return self.in_parts(rows, labels)

    def _by_one_call(self, rows: Sequence[Row]) -> list[Answer]:
        arguments = dict(self._settings)
        columns = zip(self._columns, self._sharing, zip(*rows, strict=True), strict=True)
        for name, sharing, column in columns:
            may_share = self._can_share and sharing is not Sharing.NOTHING
            is_shared = may_share and len(set(_hashed(column))) == 1
            arguments[name] = column[:1] if is_shared else column
        with rows_apart() as faults:
            if self._known.gives_verdicts:
                return listed(self._call(**arguments))
            result, ok = self._call(**arguments, errors="mask")
        found = listed(result)
        for row in np.flatnonzero(~ok).tolist():
            found[row] = InvalidRowError(faults[row].reason, [0], **faults[row]._asdict())
        return found


def _hashed(values: Sequence[Value]) -> Sequence[object]:
    """For a set, which compares two secrets only if their hashes are equal.

    Python keys the hash of bytes and of a str, but not that of an int.
    """
    if set(map(type, values)) == {bytes}:
        return values
    return [(type(each), hex(each) if isinstance(each, int) else each) for each in values]


def _failing(error: BaseException, rows: Sequence[Row]) -> list[Answer]:
    # Its frames hold the values of other requests.
    error.__traceback__ = error.__context__ = error.__cause__ = None
    return [copy.copy(error) for _ in rows]


def listed(result: Any) -> list[Any]:
    if isinstance(result, tuple):
        return list(zip(*map(listed, result), strict=True))
    if isinstance(result, ByteRows) or result.ndim == 1:
        return list(result.tolist())
    return _native.to_bytes((result, None))
