"""The signatures of tokens in the compact form of JWS (RFC 7515)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._base.arguments import Errors, Mask, Raise
from .._base.domain import HASHING
from .._base.status import Cause, Fault, fault_of
from .._curves.weierstrass import WeierstrassCurve
from .._data.columns import Column, Kind, causes_if_any
from .._data.kinds import KEY_INFO, MESSAGE
from .._data.types import B, In, Run, Verdicts
from .._engine.execution import Execution
from .._ops import signatures
from .._ops.calls import performs
from .._ops.operation import Operand
from .key_set import CURVES, Choice, Key, key_set_of
from .parts import column_of
from .verdicts import Check, Plan, verdicts, warn_if_none_is_read

if TYPE_CHECKING:
    from typing_extensions import Unpack

Keys: TypeAlias = Mapping[str, Any] | str | bytes

_TOKEN = Kind("token", _native.Reading.TEXT)
# It only declares the operand: each curve's own operation is what runs.
_VERIFY = replace(signatures.VERIFY, operands=(Operand("tokens", _TOKEN),))
# The GPU shares no key among fewer rows (csrc/cuda/key_site.hpp). With so many for each key, few
# rows can have one that is too rare to share.
_FEWEST_SHARING_ROWS, _ROWS_A_SHARED_KEY = 1 << 17, 1 << 10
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
    threads = execution.threads
    widest = max((key.signature_bytes for key in key_set.keys), default=0)
    messages, signed, sizes, numbers, headers = _native.split_tokens(given.storage, widest, threads)
    if given.causes is not None:
        numbers[given.causes != 0] = 0
    is_read = numbers != 0
    warn_if_none_is_read(is_read, "a compact token: three parts of base64url between two dots")

    # By the number of a header. A kind of row is the place of its curve, or beyond those for a row
    # without a key.
    chosen = [Choice.NO_KEY, *map(key_set.chosen_by, headers)]
    kinds = [len(CURVES) - each if each < 0 else key_set.keys[each].curve for each in chosen]

    def plan_of(kind: int) -> Plan:
        if kind >= len(CURVES):
            return _WITHOUT_KEY[len(CURVES) - kind]
        keys = {at: key_set.keys[each] for at, each in enumerate(chosen) if kinds[at] == kind}
        width = next(iter(keys.values())).signature_bytes
        causes = causes_if_any((sizes != width) * np.uint8(Cause.LENGTH))
        points = _points(CURVES[kind], keys, int(np.count_nonzero(kind_of_row == kind)))
        if len(points) > 1:
            by_header = np.zeros((len(chosen), points.shape[1]), np.uint8)
            by_header[list(keys)] = points
            points = _native.look_up_rows(by_header, numbers, threads)
        columns = {
            "public_keys": Column(KEY_INFO, points),
            "messages": column_of(MESSAGE, messages),
            "signatures": Column(_TOKEN, signed[:, :width], None, causes),
        }
        verify = partial(CURVES[kind].verify, device=device, threads=threads, progress=progress)
        return Check(verify, columns)

    if len(set(kinds[1:])) == 1 and is_read.all():
        kind_of_row = np.full(len(numbers), kinds[1], np.uint8)
    else:
        table = np.array(kinds, np.uint8)[:, None]
        kind_of_row = _native.look_up_rows(table, numbers, threads)[:, 0]
    return verdicts(execution, kind_of_row, plan_of, job.gpu)


def _points(curve: object, keys: Mapping[int, Key], rows: int) -> NDArray[np.uint8]:
    """In the form for so many rows. If all are the same, there is only one."""
    points = np.array([np.frombuffer(key.point, np.uint8) for key in keys.values()])
    if (points == points[0]).all():
        return points[:1]
    # Compressed, they are half as much to copy, and a key that is shared is decompressed only once.
    are_shared = rows >= max(_FEWEST_SHARING_ROWS, _ROWS_A_SHARED_KEY * len(points))
    if are_shared and isinstance(curve, WeierstrassCurve):
        return curve.encode_points(points, compressed=True, device="cpu")
    return points
