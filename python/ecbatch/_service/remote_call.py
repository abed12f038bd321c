"""One call through the service: operands are read as for a local call, and sent in parts."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from .._base.arguments import check_flag, count_of
from .._base.errors import FormatWarning, warn
from .._base.status import Fault, bad_rows_error, check_errors_option, fault_of
from .._data.columns import Column, Kind
from .._data.conversions import to_array, to_arrow
from .._data.kinds import MESSAGE
from .._data.operands import read
from .._ops.job import count_rows
from .._ops.operation import Count, Setting
from .._ops.options import Options, default_hash
from .._rows import ByteRows, byte_rows
from . import arrow
from .calls import Call
from .parts import Pace, parts_of
from .replies import ARROW
from .transport import Busy, Transport

# A longer single value becomes a column, as it would not fit in the schema's metadata.
_SINGLE_BYTES = 16 << 10


def remote_call(
    transport: Transport, path: str, call: Call, pace: Pace, given: dict[str, Any]
) -> Any:
    """`given` has the arguments by name, without the key."""
    errors, progress, n = (
        given.pop("errors", "raise"),
        given.pop("progress", False),
        given.pop("n", None),
    )
    check_errors_option(errors)
    check_flag("progress", progress)
    options = {name: _plain(given[name]) for name in call.options if name in given}
    for name, value in options.items():  # To the service, a null leaves an option out.
        if value is None and call.known.signature.parameters[name].default is not None:
            raise TypeError(f"{name} cannot be None")
    columns = _columns(call, given, options)
    declared = call.known.operation.operands
    in_order = [None if each.is_cut_out else columns.get(each.parameter) for each in declared]
    rows = count_rows(
        call.known.operation, list(in_order), None if n is None else count_of("rows", n)
    )

    singles = {
        name: _value(column)
        for name, column in columns.items()
        if len(column) == 1 and column.causes is None and column.total_bytes <= _SINGLE_BYTES
    }
    # As JSON, a single row shares a batch with those of other clients.
    if rows == 1 and len(singles) == len(columns) and (errors == "raise" or not columns):
        answer = transport.send(path, msgspec.json.encode(options | singles))
        result = _from_json(call, options, answer)
        return result if errors == "raise" else (result, np.ones(1, bool))

    # A stream needs a column to count its rows by, and a secret of one row is never repeated.
    counted = [name for name in columns if call.known.operands[name].values is Count.ONE_A_ROW]
    for name in counted or list(columns)[: len(singles) == len(columns)]:
        singles.pop(name, None)
    varying = {name: column for name, column in columns.items() if name not in singles}
    tables = _answers(transport, path, call, pace, options | singles, varying, rows, progress)
    return _from_tables(call, tables, columns, errors)


def _plain(option: Any) -> Any:
    """As JSON has it. The service checks the value."""
    return option.item() if isinstance(option, np.generic) else option


def _columns(call: Call, given: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Column]:
    curve = call.domain.curve
    hash_name = options.get("hash") or ("sha256" if curve is None else default_hash(curve))
    setting = Setting(call.domain, Options(hash_name, der=options.get("encoding") == "der"))
    columns = {}
    for name in call.operands:
        if name in given and not call.known.is_absent(name, given[name]):
            kind = call.known.operands[name].kind
            column = read(given[name], kind if isinstance(kind, Kind) else kind(setting))
            columns[name] = column.on_host().as_bytes()
    return columns


def _value(column: Column) -> bytes | int:
    value = column.flat(1).data.tobytes()
    return int.from_bytes(value, "big") if column.kind.is_small_integer else value


def _from_json(call: Call, options: Mapping[str, Any], answer: bytes) -> Any:
    result = msgspec.json.decode(answer, type=dict[str, bool | bytes | list[bytes]])["result"]
    if isinstance(result, bool):
        return np.array([result])
    if isinstance(result, list):
        return tuple(to_array(part, len(part)) for part in result)
    if call.name in ("encrypt", "decrypt") or options.get("encoding") == "der":
        return byte_rows(np.frombuffer(result, np.uint8), np.array([0, len(result)], np.int64))
    return to_array(result, len(result))


def _answers(
    transport: Transport,
    path: str,
    call: Call,
    pace: Pace,
    arguments: Mapping[str, Any],
    columns: Mapping[str, Column],
    rows: int,
    progress: bool,
) -> list[Any]:
    from tqdm.auto import tqdm  # slow to import

    metadata = {"arguments": msgspec.json.encode(arguments)}

    answered: list[range] = []

    def send(body: memoryview) -> bytes:
        """The other parts may reach the same worker, and keep the token's share there full."""
        while True:
            before = len(answered)
            try:
                return transport.send(path, body, ARROW)
            except Busy:
                if len(answered) == before:
                    raise

    def answer(part: range) -> Any:
        arrays = {name: _array(column, part) for name, column in columns.items()}
        body = arrow.write_table(pa.table(arrays, metadata=metadata))
        table = pa.ipc.open_stream(send(body)).read_all()
        answered.append(part)
        table.validate(full=True)
        if table.num_rows != len(part):
            raise ConnectionError(f"{transport.url} answered with another number of rows")
        return table

    parts, tables = parts_of(columns.values(), rows, call.bytes_a_row(arguments), pace), []
    pool = ThreadPoolExecutor(pace.at_once, "ecbatch client")
    try:
        with tqdm(
            total=rows, desc=call.name, unit=" rows", unit_scale=True, disable=not progress
        ) as bar:
            for table in pool.map(answer, parts):
                tables.append(table)
                bar.update(table.num_rows)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return tables


def _array(column: Column, part: range) -> Any:
    """Those rows. One that could not be read is null, and a single value is repeated."""
    rows: Any = np.zeros(len(part), np.intp) if len(column) == 1 else slice(part.start, part.stop)
    if column.kind.is_small_integer:
        array = pa.array(
            np.ascontiguousarray(column.data[rows]).view(">u8")[:, 0].astype(np.uint64)
        )
    elif column.offsets is None:
        array = to_arrow(column.data[rows])
    else:
        whole = byte_rows(column.data, column.offsets)
        array = pa.array(whole).take(rows) if len(column) == 1 else pa.array(whole[rows])
    if column.causes is None:
        return array
    return array.take(pa.array(np.arange(len(part)), mask=column.causes[rows] != 0))


def _from_tables(call: Call, tables: list[Any], sent: Mapping[str, Column], errors: str) -> Any:
    notes = [table.schema.metadata or {} for table in tables]
    whole = pa.concat_tables(table.replace_schema_metadata() for table in tables)
    if call.known.gives_verdicts:
        if all(b"warning" in each for each in notes):
            warn(notes[0][b"warning"].decode(), FormatWarning)
        return _bools(whole["result"])
    ok = _bools(whole["ok"])
    if errors == "raise" and not ok.all():
        told = next(each[b"fault"] for each in notes if b"fault" in each)
        fault = _fault(Fault(**msgspec.json.decode(told)), sent, int(np.argmin(ok)))
        raise bad_rows_error((~ok).view(np.uint8), fault)
    results = tuple(_rows(column) for column in whole.drop_columns("ok").columns)
    result = results if len(results) > 1 else results[0]
    return result if errors == "raise" else (result, ok)


def _fault(told: Fault, sent: Mapping[str, Column], row: int) -> Fault:
    """The service saw a null where a value could not be read here."""
    column = sent.get(told.operand)
    if told.cause != "null" or column is None or column.causes is None:
        return told
    return fault_of(int(column.causes[row % len(column)]), told.operand, column.kind.name)


def _bools(column: Any) -> NDArray[np.bool_]:
    return np.array(column.to_numpy(), bool)


def _rows(column: Any) -> NDArray[np.uint8] | ByteRows:
    if pa.types.is_fixed_size_binary(column.type):
        rows: NDArray[np.uint8] = to_array(column, column.type.byte_width)
        return rows
    flat = read(column, MESSAGE).on_host().flat(len(column))
    assert flat.offsets is not None
    return byte_rows(flat.data, flat.offsets)
