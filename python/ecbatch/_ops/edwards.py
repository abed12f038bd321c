"""The operations of Ed25519 and Ed448. Costs are those of the first."""

from dataclasses import replace

from .._data.columns import AnyColumn, Kind, copy_if_single, unshared
from .._native import Reading
from . import montgomery
from .answers import cfrg as answers
from .montgomery import KEYS, PUBLIC_KEYS, octets, to_448
from .operation import (
    VERDICTS,
    Cost,
    Operand,
    Operation,
    Result,
    Secrecy,
    Sharing,
)
from .reference import edwards as twin
from .shared import MESSAGES


def _unless_empty(contexts: AnyColumn) -> AnyColumn | None:
    """None for a single empty one. If that is on a GPU it stays, to say where results go."""
    is_empty = len(contexts) == 1 and contexts.causes is None and contexts.total_bytes == 0
    return None if is_empty and contexts.gpu is None else contexts


def _unchanging(contexts: AnyColumn) -> AnyColumn | None:
    """A copy, for signing.

    A context is read for the nonce, and again for the challenge. If the two differed, one nonce
    could serve two challenges. Native code compares its two readings of a message.
    """
    return None if _unless_empty(contexts) is None else unshared(contexts.on_host())


_CONTEXT = Kind("context", Reading.TEXT, longest=255)  # RFC 8032 gives its length one byte.
_CONTEXTS = Operand("context", _CONTEXT, sharing=Sharing.LITTLE, prepare=_unless_empty)
_SCALARS = Operand("scalars", lambda on: on.cfrg_kinds.scalar)

GENERATE_KEYS = replace(montgomery.GENERATE_KEYS, reference=twin.generate_keys)
DERIVE_PUBLIC_KEYS = replace(montgomery.DERIVE_PUBLIC_KEYS, reference=twin.public_keys)
LOAD_PUBLIC_KEYS = replace(
    montgomery.LOAD_PUBLIC_KEYS,
    cost=Cost(4e-6, 100e-6, to_448, lanes_gain=4),
    reference=twin.check_public_keys,
)
SIGN = Operation(
    "sign",
    operands=(KEYS, MESSAGES, _CONTEXTS._replace(prepare=_unchanging)),
    result=lambda on: Result(2 * on.domain.cfrg_width),
    secrecy=Secrecy.SECRET,
    cost=Cost(24e-6, 400e-6, to_448, a_row_with_one_key=14e-6, lanes_gain=5),
    reference=twin.sign,
    known_answers=answers.sign,
)
VERIFY = Operation(
    "verify",
    operands=(
        PUBLIC_KEYS._replace(prepare=copy_if_single),
        MESSAGES,
        Operand("signatures", lambda on: on.cfrg_kinds.signature),
        _CONTEXTS,
    ),
    result=VERDICTS,
    secrecy=Secrecy.PUBLIC,
    cost=Cost(60e-6, 850e-6, to_448, lanes_gain=7),
    reference=twin.verify,
    known_answers=answers.verify,
)
FPMUL = Operation(
    "fpmul",
    operands=(_SCALARS,),
    result=octets,
    secrecy=Secrecy.SECRET,
    cost=Cost(12e-6, 200e-6, to_448, lanes_gain=6),
    reference=twin.fpmul,
    known_answers=answers.fpmul,
)
UPMUL = Operation(
    "upmul",
    operands=(_SCALARS, Operand("points", lambda on: on.cfrg_kinds.point)),
    result=octets,
    secrecy=Secrecy.SECRET,
    cost=Cost(100e-6, 1200e-6, to_448, lanes_gain=7),
    reference=twin.upmul,
    known_answers=answers.upmul,
)
