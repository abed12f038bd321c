"""Why a row has no result. A status is zero, or a cause and the position of its operand."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import InvalidRowError, shown

CAUSE_BITS = 5
CAUSE_MASK = (1 << CAUSE_BITS) - 1


class Cause(IntEnum):
    # As in csrc/core/op/runner/column.hpp.
    LENGTH = 1
    ENCODING = 2
    RANGE = 3
    NOT_ON_CURVE = 4
    INFINITY = 5
    UNUSABLE_NONCE = 6
    RETRY = 7
    MISMATCH = 8
    HIGH_S = 9
    NO_KEY = 10
    EMPTY = 11
    NO_INVERSE = 12
    NO_ROOT = 13
    SMALL_ORDER = 14
    NOT_IN_SUBGROUP = 15
    # As in src/decoding.hpp.
    NULL = 16
    NOT_HEX = 17
    NEGATIVE = 18
    TOO_LARGE = 19
    NOT_UNICODE = 20
    TOO_LONG = 21  # which only _data/operands.py gives
    NOT_BASE64 = 22
    AMBIGUOUS = 23
    # As in csrc/core/op/runner/column.hpp again.
    FILLER = 24
    CHANGED = 25
    # Only _engine/encryption.py gives this.
    UNEXPECTED_LENGTH = 26
    # As in src/decoding.hpp again.
    OTHER_CURVE = 27
    UNSUPPORTED = 28
    OTHER_CHAIN = 29


_TEXTS = {
    Cause.LENGTH: "has the wrong length",
    Cause.ENCODING: "is not validly encoded",
    Cause.RANGE: "is out of range",
    Cause.NOT_ON_CURVE: "is not a point of the curve",
    Cause.INFINITY: "is the point at infinity",
    Cause.UNUSABLE_NONCE: "is unusable for this row",
    Cause.RETRY: "found no usable nonce",
    Cause.MISMATCH: "does not match",
    Cause.HIGH_S: "has a high s",
    Cause.NO_KEY: "is not that of any key",
    Cause.EMPTY: "is empty",
    Cause.NO_INVERSE: "is zero, which has no inverse",
    Cause.NO_ROOT: "has no square root",
    Cause.SMALL_ORDER: "has a point of small order",
    Cause.NOT_IN_SUBGROUP: "is not in the subgroup of prime order",
    Cause.NULL: "is null",
    Cause.NOT_HEX: "is not hex, or has an odd number of digits",
    Cause.NEGATIVE: "is negative",
    Cause.TOO_LARGE: "is too large for its width",
    Cause.NOT_UNICODE: "cannot be encoded as UTF-8",
    Cause.TOO_LONG: "is too long (a user ID may have 8,191 bytes, a context 255, a dst 65,535,"
    " a message 2^61 - 1, and one to encrypt 2^37 - 32, or 32 fewer on sm9)",
    Cause.NOT_BASE64: "is not base64",
    Cause.AMBIGUOUS: "has 0x and the digits of a whole scalar, so it could be a number or"
    " little-endian bytes: pass a number as an int, and bytes as hex without 0x",
    Cause.FILLER: "is all 0xFF, which is what errors='mask' puts in a bad row",
    Cause.CHANGED: "changed while it was being signed",
    Cause.UNEXPECTED_LENGTH: "does not hold a message of the expected length",
    Cause.OTHER_CURVE: "is for another curve or algorithm",
    Cause.UNSUPPORTED: "is of a type or algorithm that ecbatch lacks",
    Cause.OTHER_CHAIN: "is for another chain",
}


class Fault(NamedTuple):
    """Why one row is bad, as InvalidRowError has it."""

    operand: str
    cause: str
    reason: str


def describe(cause: int, name: str) -> str:
    """`name` is that of one value of the operand, as "public key"."""
    if name.endswith("identity") and cause == Cause.NO_INVERSE:
        return f"the {name} has no private key under this master key"
    if name == "peer's point" and cause == Cause.NO_KEY:
        return f"the {name} gives infinity as the shared point"
    if name == "child's index" and cause == Cause.RANGE:
        return f"the {name} is 2^31 or more, and a hardened child needs the private key"
    return f"the {name} {_TEXTS[Cause(cause)]}"


def fault_of(cause: int, parameter: str, name: str, advice: str = "") -> Fault:
    return Fault(parameter, Cause(cause).name.lower(), describe(cause, name) + advice)


def check_errors_option(errors: str) -> None:
    if errors not in ("raise", "mask"):
        raise ValueError(f"errors must be 'raise' or 'mask', not {shown(errors)}")


def bad_rows_error(
    status: NDArray[np.uint8], first: Fault, may_mask: bool = True
) -> InvalidRowError:
    rows, advice = np.flatnonzero(status).tolist(), "; errors='mask' returns the others" * may_mask
    return InvalidRowError(
        f"row {rows[0]}: {first.reason} ({len(rows)} of {len(status)} rows are bad{advice})",
        rows,
        **first._asdict(),
    )


def raise_if_bad(causes: NDArray[np.uint8], parameter: str, name: str) -> None:
    """For a call of one operand."""
    if np.count_nonzero(causes):
        first = int(causes[np.argmax(causes != 0)])
        raise bad_rows_error(causes, fault_of(first, parameter, name))
