"""Batch calls over Dask arrays and series, for more than one GPU or machine."""

import functools as _functools
import operator as _operator
import typing as _typing
import uuid as _uuid

import numpy as _np

try:
    import dask.array as _da
    from dask.highlevelgraph import HighLevelGraph as _HighLevelGraph
except ImportError as _error:
    raise ImportError(
        "ecbatch.dask needs Dask, which is in an extra: pip install 'ecbatch[dask]'", name="dask"
    ) from _error

from ._dask import layout as _dask_layout
from ._dask import operands as _dask_operands
from ._dask import task as _dask_task
from ._engine import execution as _execution
from ._ops import calls as _calls

if _typing.TYPE_CHECKING:
    from dask.dataframe import Series as _Series

    from ._base.arguments import Mask as _Mask
    from ._base.arguments import Raise as _Raise
    from ._rows import ByteRows as _ByteRows

    _Call: _typing.TypeAlias = _typing.Callable[..., object]
    # An operand or option that is no Dask series, and so leaves the result an array.
    _Plain: _typing.TypeAlias = (
        _da.Array
        | _np.ndarray[_typing.Any, _typing.Any]
        | _ByteRows
        | _typing.Sequence[object]
        | _typing.Mapping[str, object]
        | int
        | None
    )

__all__ = ["map"]

_NAME = "ecbatch.dask.map"


# `exchange_finish`, the one call here that has several results.
@_typing.overload
def map(  # type: ignore[overload-overlap]
    call: "_Call", /, *columns: object, initiator: bool, **options: object
) -> tuple[_typing.Any, ...]: ...
@_typing.overload
def map(  # type: ignore[overload-overlap]
    call: "_Call", /, *columns: "_Plain", errors: "_Raise" = ..., **options: "_Plain"
) -> _da.Array: ...
@_typing.overload
def map(  # type: ignore[overload-overlap]
    call: "_Call", /, *columns: "_Plain", errors: "_Mask", **options: "_Plain"
) -> tuple[_da.Array, _da.Array]: ...
@_typing.overload
def map(
    call: "_Call",
    /,
    *columns: "_Plain | _Series",
    errors: "_Raise" = ...,
    **options: "_Plain | _Series",
) -> "_Series": ...
@_typing.overload
def map(
    call: "_Call", /, *columns: "_Plain | _Series", errors: "_Mask", **options: "_Plain | _Series"
) -> "tuple[_Series, _Series]": ...
@_typing.overload
def map(call: "_Call", /, *columns: object, **options: object) -> _typing.Any: ...
def map(call: _typing.Callable[..., object], /, *columns: object, **options: object) -> _typing.Any:
    """`call(*columns, **options)` on each partition, lazily.

    An operand is a Dask array or series, a single value, or a column in memory if the lengths of
    the chunks are known. With a series among them, the result is a series with that index, and
    bytes have an Arrow dtype. Otherwise it is an array with their chunks, and ByteRows become an
    array of `bytes` objects. A tuple becomes a tuple of those. `device` is that of each worker. By
    default, the tasks that a machine runs at once share its cores; `threads` is for each of them.

    Private keys travel to the scheduler and the workers. A task may run twice, so calls that make
    a secret are refused, and a signature or ciphertext may differ each time that it is computed.
    """
    described, given = _bound(call, columns, options)
    operands = [
        _dask_operands.classify(declared, given.pop(name))
        for name, declared in described.operands.items()
        if name in given and not described.is_absent(name, given[name])
    ]
    for option, value in given.items():
        _dask_operands.refuse_collection(option, value)
    layout = _dask_layout.Layout(operands)
    on_no_rows = _functools.partial(_on_no_rows, call, described, operands, given)
    empty = on_no_rows()
    integers = [each.name for each in operands if _may_be_decimal(each, on_no_rows)]

    # A name that came from the operands would be a hash of keys, and would make two maps of a
    # randomized call one.
    name = f"ecbatch-{described.name}-{_uuid.uuid4().hex}"
    arguments = given | layout.constants
    work = _dask_task.Work(name, call, arguments, layout.sources, layout.chunks, integers)
    if layout.series:
        return _as_series(work, layout, empty)
    form = _dask_task.as_blocks(empty)
    layer: dict[_typing.Any, object] = {
        _key(name, index, form): (_dask_task.Task(work, index, start, in_memory), *keys)
        for index, (start, in_memory, keys) in enumerate(layout.partitions())
    }
    graph = _HighLevelGraph.from_collections(name, layer, layout.arrays)
    return _arrays(graph, name, layout.chunks, form)


def _bound(
    call: object, columns: tuple[object, ...], options: dict[str, object]
) -> tuple[_calls.RowCall, dict[str, _typing.Any]]:
    if _calls.makes_secrets(call):
        name = getattr(call, "__name__", "")
        raise ValueError(
            f"{_NAME} refuses {name}, which makes secrets: Dask may run a task twice, and what"
            " was made from the first run's would not match the second's. Call it directly"
        )
    described = _calls.row_call(call, _NAME)
    given = described.bind(columns, options)
    _calls.refuse_nonces(given, _NAME)
    return described, given


def _on_no_rows(
    call: _typing.Callable[..., object],
    described: _calls.RowCall,
    operands: list[_dask_operands.Argument],
    options: dict[str, _typing.Any],
    /,
    **samples: object,
) -> _typing.Any:
    """Raises what needs no data, and gives the form of the result. It does not start CUDA."""
    device, errors = options.get("device"), options.get("errors", "raise")
    progress = options.get("progress", False)
    _execution.Execution("cpu" if device is None else device, None, progress, errors)
    if progress:
        raise ValueError(
            f"{_NAME} computes nothing itself, so it has no progress to show: use"
            " dask.diagnostics.ProgressBar or distributed.progress"
        )
    samples = {operand.name: operand.sample for operand in operands} | samples
    trial = options | samples | {"device": "cpu"}
    if described.gives_verdicts:
        return call(**trial)
    # The sample of a master key that is yet to be computed is not a valid one.
    masked: _typing.Any = call(**trial | {"errors": "mask"})
    return masked if errors == "mask" else masked[0]


def _may_be_decimal(
    operand: _dask_operands.Argument, on_no_rows: _typing.Callable[..., object]
) -> bool:
    """Whether it is a Dask column that could hold text, where the call would take integers."""
    is_column = operand.is_series or (operand.is_array and operand.rows not in (0, 1))
    if not is_column or operand.value.dtype.kind not in "OU":
        return False
    try:
        on_no_rows(**{operand.name: _np.empty(0, _np.int64)})
    except TypeError:
        return False
    return True


def _as_series(work: _dask_task.Work, layout: _dask_layout.Layout, empty: object) -> _typing.Any:
    from ._dask import series as _dask_series  # which needs pandas, as arrays do not

    return _dask_series.results(work, layout, empty)


def _key(name: str, index: int, form: _typing.Any) -> tuple[_typing.Any, ...]:
    return (name, index) if isinstance(form, tuple) or form.ndim == 1 else (name, index, 0)


def _arrays(
    graph: _HighLevelGraph, name: str, chunks: tuple[float, ...], form: _typing.Any
) -> _typing.Any:
    """The layer `name` as an array, or as arrays in tuples that are nested as those of `form`."""
    if not isinstance(form, tuple):
        widths = ((width,) for width in form.shape[1:])
        untyped: _typing.Any = _da.Array
        return untyped(graph, name, (chunks, *widths), meta=form[:0])
    parts = []
    for position, part in enumerate(form):
        own = f"part{position}-{name}"
        layer: dict[_typing.Any, object] = {
            _key(own, index, part): (_operator.getitem, (name, index), position)
            for index in range(len(chunks))
        }
        whole = _HighLevelGraph({**graph.layers, own: layer}, {**graph.dependencies, own: {name}})
        parts.append(_arrays(whole, own, chunks, part))
    return tuple(parts)
