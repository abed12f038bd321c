"""One request to a Batcher: the values of its row, and what it must share with its batch."""

import json
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._data import series
from .._data.columns import Kind
from .._data.kinds import small_integer
from .._data.operands import read
from .._ops.calls import RowCall, is_small_integer, refuse_nonces, row_call
from .._rows import ByteRows

Value = bytes | str | int | None
_IMMUTABLE = frozenset((bytes, str, int))
_IMMUTABLE_SETTINGS = _IMMUTABLE | {bool, type(None)}


class Shape(NamedTuple):
    """A call, and which of its parameters are given, in the order of its signature."""

    function: Callable[..., Any]
    owner: object  # the curve or field, if the function is a method
    columns: tuple[str, ...]  # the operands that each request has a value of
    settings: tuple[str, ...]  # the options, and the operands that a batch has only one of

    @property
    def call(self) -> Callable[..., Any]:
        return self.function if self.owner is None else self.function.__get__(self.owner)


# Requests with equal routes can be the rows of one call. After the shape come the values of its
# settings, and their types, since True == 1 and a call may refuse one of them.
Route = tuple[Shape, tuple[Any, ...], tuple[type, ...]]
Row = tuple[Value, ...]

_Picker = Callable[[tuple[Any, ...]], tuple[Any, ...]]


@dataclass(frozen=True, slots=True)
class _Form:
    """One way to spell a shape. It picks from the positional arguments and then the keywords."""

    known: RowCall
    shape: Shape
    names: tuple[str, ...]
    needs_care: bool
    operands: _Picker
    columns: _Picker
    settings: _Picker


@dataclass(frozen=True, repr=False)
class _FrozenMapping:
    """A copy of an option such as a JWK Set. A dict could change, and cannot name a queue."""

    as_json: str


def _frozen(name: str, value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    try:
        return _FrozenMapping(json.dumps(dict(value)))
    except (TypeError, ValueError):
        raise TypeError(f"{name}: the {type(value).__name__} must hold only JSON values") from None


def thawed(setting: Any) -> Any:
    """A setting of a route as the call gets it, so that an error speaks of the caller's dict."""
    return json.loads(setting.as_json) if isinstance(setting, _FrozenMapping) else setting


def routed(
    call: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]
) -> tuple[Route, Row]:
    """The request's route, and a value for each of its columns that nothing can change."""
    form = _form(call, len(arguments), *options)
    given = (*arguments, *options.values()) if options else arguments
    settings = form.settings(given)
    types = tuple(map(type, settings)) if settings else ()
    if (
        form.needs_care
        or not _IMMUTABLE.issuperset(map(type, form.operands(given)))
        or (types and not _IMMUTABLE_SETTINGS.issuperset(types))
    ):
        copies = _copies(form.known, dict(zip(form.names, given, strict=True)))
        form, given = _form(call, 0, *copies), tuple(copies.values())
        settings = form.settings(given)
        types = tuple(map(type, settings))
    return (form.shape, settings, types), form.columns(given)


def with_settings(route: Route, **more: object) -> Route:
    """The route must have none of them yet."""
    shape, settings, types = route
    shape = shape._replace(settings=(*shape.settings, *more))
    return shape, (*settings, *more.values()), (*types, *map(type, more.values()))


@lru_cache(maxsize=1024)
def _form(call: Callable[..., Any], positional: int, *keywords: str) -> _Form:
    known = row_call(call, "Batcher")
    if "errors" in keywords:
        raise TypeError("Batcher takes no `errors`: a bad row sets InvalidRowError on its future")
    places = known.bind(range(positional), {k: positional + i for i, k in enumerate(keywords)})

    def picker(names: tuple[str, ...]) -> _Picker:
        found = [places[name] for name in names]
        if len(found) > 1:
            return operator.itemgetter(*found)
        return operator.itemgetter(slice(found[0], found[0] + 1) if found else slice(0))

    operands = tuple(name for name in places if name in known.operands)
    columns = tuple(name for name in operands if name not in known.singles)
    settings = tuple(name for name in places if name not in columns)
    return _Form(
        known,
        Shape(getattr(call, "__func__", call), getattr(call, "__self__", None), columns, settings),
        tuple(sorted(places, key=places.__getitem__)),
        not places.keys().isdisjoint(("unsafe_nonces", "n", "progress"))
        or any(is_small_integer(known.operands[name]) for name in operands),
        *map(picker, (operands, columns, settings)),
    )


def _copies(known: RowCall, given: dict[str, Any]) -> dict[str, Any]:
    refuse_nonces(given, "Batcher")
    given.pop("unsafe_nonces", None)
    if given.pop("n", None) not in (None, 1):
        raise ValueError("a request is one row, so Batcher takes no other n")
    if given.pop("progress", False):
        raise ValueError("Batcher shows no progress")
    copies = {}
    for name, value in given.items():
        if name not in known.operands:
            copies[name] = _frozen(name, value)
        elif not known.is_absent(name, value):
            copies[name] = (_integer if is_small_integer(known.operands[name]) else _single)(
                name, value
            )
    return copies


def _integer(name: str, value: Any) -> Value:
    """From a single small integer, or a batch of one. An unreadable one becomes a bad row."""
    if type(value) in (int, str):
        return _single(name, value)
    column = read(value, small_integer(name), 1).on_host()
    _require_one(name, len(column))
    return column.data.tobytes() if column.causes is None else b""


def _single(name: str, value: Any) -> Value:
    """From a single value, or a batch of one."""
    if value is None or type(value) in _IMMUTABLE:
        return value  # type: ignore[no-any-return]
    if isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.ndim == 1:
        return value.tobytes()
    if isinstance(value, bytes | bytearray):
        return bytes(memoryview(value))
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return int(operator.index(value))
    if series.is_arrow_scalar(value):
        return _single(name, value.as_py())
    if series.is_null(value):
        return None
    if (items := _items(name, value)) is not None:
        _require_one(name, len(items))
        return _single(name, items[0])
    if isinstance(value, np.generic | bool | float):
        raise TypeError(f"{name}: expected bytes, a str or an int, not {type(value).__name__}")
    column = read(value, Kind(name, _native.Reading.TEXT), 1)
    _require_one(name, len(column))
    return _native.to_bytes(column.on_host().as_bytes().storage)[0]


def _items(name: str, value: Any) -> Any:
    """A sequence, if the value is a column of anything but the byte form."""
    if isinstance(value, np.ndarray):
        return np.atleast_1d(value) if value.dtype.kind in "OUTi" and value.ndim <= 1 else None
    if isinstance(value, list | tuple | ByteRows):
        return value
    for method in ("to_pylist", "to_list"):  # of Arrow, and of pandas and Polars
        if hasattr(type(value), method):
            _require_one(name, len(value))
            return getattr(value, method)()
    return None


def _require_one(name: str, rows: int) -> None:
    if rows != 1:
        raise ValueError(f"{name}: a request has one value of each operand, not {rows} rows")
