"""From decoded cells to what the library takes: r and s joined, and keys out of their DER."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._data.conversions import to_arrow
from ..._data.kinds import width_of
from . import arrays
from .cells import UNREAD
from .flags import Request
from .header import PUBLIC_KEY, SIGNATURE, R, S
from .source import CAUSE

Columns = dict[str, pa.Array]

_SEQUENCE = 0x30


def assembled(columns: Columns, request: Request) -> Columns:
    if R in columns:
        columns = _with_signatures(columns, width_of(request.curve.n))
    if PUBLIC_KEY in columns:
        if request.encodings[PUBLIC_KEY] == "pem":
            return _with_keys(columns, request.signer, np.ones(len(columns[CAUSE]), bool))
        if (wrapped := _is_der(columns[PUBLIC_KEY], request.key_widths)) is not None:
            return _with_keys(columns, request.signer, wrapped)
    return columns


def _with_signatures(columns: Columns, width: int) -> Columns:
    """An integer may have lost its leading zeros, or have one for its sign."""
    halves, causes = [], [columns[CAUSE]]
    for role in R, S:
        digits = pc.ascii_ltrim(columns[role].view(pa.large_string()), "\0")
        is_long = np.diff(arrays.offsets_of(digits)) > width
        causes.append(arrays.where(is_long, f"the {role} has more than {width} bytes"))
        halves.append(pc.ascii_lpad(digits, width, "\0").view(pa.large_binary()))
    others = {role: column for role, column in columns.items() if role not in (R, S)}
    return others | {SIGNATURE: arrays.joined(*halves), CAUSE: arrays.first_given(*causes)}


def _is_der(keys: pa.Array, widths: tuple[int, ...]) -> arrays.Mask | None:
    """None if no row is. No SubjectPublicKeyInfo is as long as a bare key of its curve."""
    offsets = arrays.offsets_of(keys)
    lengths = np.diff(offsets)
    if not len(keys) or (lengths[0] in widths and (lengths == lengths[0]).all()):
        return None
    found = (lengths > 0) & ~np.isin(lengths, widths)
    starts = offsets[:-1][found] - offsets[0]
    found[found] = np.frombuffer(arrays.bytes_of(keys), np.uint8)[starts] == _SEQUENCE
    return found if found.any() else None


def _with_keys(columns: Columns, signer: Any, wanted: arrays.Mask) -> Columns:
    """A row that gives no key keeps its cell, for `explain`."""
    cells = columns[PUBLIC_KEY]
    keys, ok = signer.load_public_keys(cells, errors="mask", device="cpu")
    wanted = wanted & columns[CAUSE].is_null().to_numpy(zero_copy_only=False)
    keys, unread = to_arrow(keys).cast(pa.large_binary()), wanted & ~ok
    if (wanted & ok).all():
        return columns | {PUBLIC_KEY: keys}
    cause = f"the public key is not a valid SubjectPublicKeyInfo or certificate of {signer.name}"
    return columns | {
        PUBLIC_KEY: pc.if_else(wanted & ok, keys, cells),
        CAUSE: arrays.first_given(columns[CAUSE], arrays.where(unread, cause)),
        UNREAD: pc.or_(columns[UNREAD], pa.array(unread)),
    }
