"""The signatures of tokens in the compact form of JWS (RFC 7515)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, overload

import numpy as np

from .. import _native
from .._base.arguments import Errors, Mask, Raise
from .._base.domain import HASHING
from .._base.status import Cause, Fault, fault_of
from .._data.columns import Kind
from .._data.kinds import KEY_INFO, MESSAGE
from .._data.operands import read
from .._data.types import B, In, Run, Verdicts
from .._engine.execution import Execution
from .._ops import signatures
from .._ops.calls import performs
from .._ops.operation import Operand
from .key_set import CURVES, Choice, key_set_of
from .parts import column_of
from .verdicts import Check, Plan, verdicts, warn_if_none_is_read

if TYPE_CHECKING:
    from typing_extensions import Unpack

Keys: TypeAlias = Mapping[str, Any] | str | bytes

_TOKEN = Kind("token", _native.Reading.TEXT)
# It only declares the operand: each curve's own operation is what runs.
_VERIFY = replace(signatures.VERIFY, operands=(Operand("tokens", _TOKEN),))
_WITHOUT_KEY: dict[int, Plan] = {
    Choice.NO_KEY: None,
    Choice.UNSUPPORTED: fault_of(Cause.UNSUPPORTED, "tokens", "token's key"),
    Choice.AMBIGUOUS: Fault("tokens", "ambiguous", "several keys fit, and no kid chooses one"),
}


@overload
def verify_signatures(
    tokens: In[Any, B], keys: Keys, *, errors: Raise = ..., **more: Unpack[Run]
) -> B: ...
@overload
def verify_signatures(
    tokens: In[Any, B], keys: Keys, *, errors: Mask, **more: Unpack[Run]
) -> tuple[B, B]: ...
@performs(_VERIFY)
def verify_signatures(
    tokens: object,
    keys: Keys,
    *,
    errors: Errors = "raise",
    device: str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> Verdicts | tuple[Verdicts, Verdicts]:
    """Whether each token has a valid signature by one of the keys. No claim is checked.

    `keys` is a JWK Set or a JWK, as a dict or as JSON, or PEM. The header's `kid` chooses the key,
    and its `alg` must be that key's. A token for a key that ecbatch cannot use, as one of RSA, is a
    bad row, and so is one that several keys fit. Any other that does not verify is False, and a key
    inside a token is never used.
    """
    execution, key_set = Execution(device, threads, progress, errors), key_set_of(keys)
    with execution.job(_VERIFY, HASHING, tokens=tokens) as job:
        given = job.columns[0].on_host().as_bytes()
    messages, signed, numbers, headers = _native.split_tokens(given.storage, execution.threads)
    if given.causes is not None:
        numbers[given.causes != 0] = -1
    warn_if_none_is_read(numbers >= 0, "a compact token: three parts of base64url between two dots")

    # The last entry is for the rows without a header. A kind of row is the place of its curve, or
    # beyond those for a row without a key.
    chosen = [*map(key_set.chosen_by, headers), Choice.NO_KEY]
    kinds = [len(CURVES) - each if each < 0 else key_set.keys[each].curve for each in chosen]
    key_of_header, kind_of_header = np.array(chosen), np.array(kinds, np.uint8)

    points = read([key.point for key in key_set.keys], KEY_INFO).on_host()
    used = sorted({each for each in chosen if each >= 0})
    places = np.maximum(key_of_header, 0)[numbers] if len(used) > 1 else np.array(used or [0])
    columns = {
        "public_keys": column_of(
            KEY_INFO, _native.take_rows(points.storage, places, execution.threads)
        ),
        "messages": column_of(MESSAGE, messages),
        "signatures": column_of(_TOKEN, signed),
    }

    def plan_of(kind: int) -> Plan:
        if kind >= len(CURVES):
            return _WITHOUT_KEY[len(CURVES) - kind]
        verify = partial(CURVES[kind].verify, device=device, threads=threads, progress=progress)
        return Check(verify, columns)

    return verdicts(execution, kind_of_header[numbers], plan_of, job.gpu)
