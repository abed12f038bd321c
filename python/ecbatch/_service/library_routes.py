"""The routes under /v1/ecbatch: a call of the library by its name, on one row or on columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from .._base.errors import InvalidRowError
from .._data.conversions import to_arrow
from .._ops.calls import is_small_integer
from . import arrow, issuing, limits
from .calls import Call
from .keys import HeldKey
from .metrics import Metrics
from .replies import ARROW, Refusal, Reply, malformed
from .request import Request
from .work import Slice, Work


async def answer(request: Request, work: Work, counts: Metrics, path: Sequence[str]) -> Reply:
    if len(path) == 1:
        return _description(request, path[0], counts.total("gpu_workers"))
    if len(path) != 2:
        raise Refusal(404, "unsupported path")
    key = request.visible_key(path[0])
    call = request.granted(key, path[1])
    request.require_method("POST", "PUT")
    is_arrow = request.headers.get(b"content-type", b"").lower().startswith(ARROW)
    try:
        return await (_columns if is_arrow else _one_row)(request, work, key, call)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise malformed(error, type="TypeError") from None
    except InvalidRowError as error:
        raise Refusal(400, error.reason, type="InvalidRowError", **_fault(error)) from None
    except (TypeError, ValueError) as error:
        # The library's errors show no value that could be a secret.
        kind = "TypeError" if isinstance(error, TypeError) else "ValueError"
        raise Refusal(400, str(error), type=kind) from None


def _description(request: Request, name: str, gpu_workers: int) -> Reply:
    request.action = "read"
    key = request.visible_key(name)
    request.require_method("GET")
    calls = [each for each in key.calls if each in request.caller.allow[name]]
    facts = {"curve": key.curve, "kind": key.kind, "public_key": key.public, "calls": calls}
    return Reply(msgspec.json.encode(facts | {"gpu_workers": gpu_workers}))


async def _one_row(request: Request, work: Work, key: HeldKey, call: Call) -> Reply:
    body = await request.body(limits.JSON_BYTES)
    arguments = await work.step(request, call.arguments_in, body)
    request.rows = 1
    if issues := call.name in issuing.CALLS:
        _check_issuing(request, key, call, arguments)
    result = await work.one_row(request, call, **key.operands(call), **arguments)
    if issues:
        issuing.check_result(key, request.access.keys.values(), result)
    return Reply(msgspec.json.encode({"result": result}))


async def _columns(request: Request, work: Work, key: HeldKey, call: Call) -> Reply:
    body = await request.body(limits.ARROW_BYTES)
    table = await work.step(request, arrow.read_table, body)
    singles = call.arguments_in((table.schema.metadata or {}).get(b"arguments", b""))
    columns = dict(zip(table.column_names, table.columns, strict=True))
    _check_columns(call, singles, columns)
    request.rows = rows = table.num_rows
    request.weigh(len(body) + rows * call.bytes_a_row(singles))
    if call.name in issuing.CALLS:
        await work.step(request, _check_issuing, request, key, call, singles | columns)
    singles |= key.operands(call)
    slices = await work.columns(request, call, singles, columns, rows)
    written = await work.in_turn(request, _written, request, key, call, singles, columns, slices)
    return Reply(written, ARROW)


def _check_columns(call: Call, singles: Mapping[str, Any], columns: Mapping[str, Any]) -> None:
    if not columns or not columns.keys() <= set(call.operands):
        raise TypeError(f"the columns of {call.name} are among: {', '.join(call.operands)}")
    for name, column in columns.items():
        if name in singles:
            raise TypeError(f"{name} is both a column and an argument")
        if pa.types.is_integer(column.type) and not is_small_integer(call.known.operands[name]):
            raise TypeError(f"{name}: expected a column of bytes or strings, not integers")
    # A slice of one row would hide that a single secret serves all rows.
    if "ephemeral_secrets" in singles:
        raise ValueError("ephemeral_secrets must be a column, with a secret for each row")


def _check_issuing(request: Request, key: HeldKey, call: Call, given: Mapping[str, Any]) -> None:
    if "identities" not in given:
        raise TypeError(f"{call.name}: missing a required argument: 'identities'")
    issuing.check_request(request.caller, key, call, given)


def _written(
    request: Request,
    key: HeldKey,
    call: Call,
    singles: Mapping[str, Any],
    columns: Mapping[str, Any],
    slices: Sequence[Slice],
) -> memoryview:
    if call.name in issuing.CALLS:
        for each in slices:
            issuing.check_result(key, request.access.keys.values(), each.result)
    table = pa.concat_tables(map(_table, slices))
    notes: dict[str, bytes | str] = {}
    if all(each.warning for each in slices):
        notes["warning"] = slices[0].warning
    if "ok" in table.column_names and not (ok := table["ok"].to_numpy()).all():
        row = int(np.argmin(ok))
        try:
            call.method(**singles, **{name: each[row : row + 1] for name, each in columns.items()})
        except InvalidRowError as error:
            notes["fault"] = msgspec.json.encode(_fault(error) | {"reason": error.reason})
    return arrow.write_table(table.replace_schema_metadata(notes))


def _table(each: Slice) -> Any:
    if each.ok is None:
        return pa.table({"result": each.result})
    if isinstance(each.result, tuple):
        results = {f"result_{place}": to_arrow(part) for place, part in enumerate(each.result)}
    else:
        results = {"result": to_arrow(each.result)}
    return pa.table({**results, "ok": each.ok})


def _fault(error: InvalidRowError) -> dict[str, str]:
    return {"operand": error.operand, "cause": error.cause}
