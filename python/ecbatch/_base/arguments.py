"""The literal values of options, and checks of the flags and integers that a caller gives."""

import operator
from typing import Any, Literal

import numpy as np

from .errors import shown

Raise = Literal["raise"]
Mask = Literal["mask"]
Errors = Literal["raise", "mask"]
HashName = Literal["sha224", "sha256", "sha384", "sha512", "sm3", "keccak256"]
Method = Literal["auto", "affine", "jacobian"]
Raw = Literal["raw"]
Der = Literal["der"]
SignatureEncoding = Literal["raw", "der"]
Sm2Encoding = Literal["c1c3c2", "c1c2c3", "der"]
Sm9Encoding = Literal["c1c3c2", "raw", "der"]

_FLAGS = bool, np.bool_


def check_flag(name: str, value: object) -> None:
    # A string such as "no" is true, and some of these flags give up a protection.
    if not isinstance(value, _FLAGS):
        raise TypeError(f"{name} must be True or False, not {type(value).__name__}")


def bounded(name: str, value: Any, least: int, most: int) -> int:
    """An integer option, as an int."""
    if isinstance(value, _FLAGS) or not hasattr(type(value), "__index__"):
        raise TypeError(f"{name} must be an int, not {type(value).__name__}")
    number = operator.index(value)
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most:,}, not {shown(number)}")
    return number


def secret_length(length: int) -> int:
    return bounded("length", length, 1, 1 << 16)


def count_of(what: str, n: int) -> int:
    number = operator.index(n)
    if number < 0:
        raise ValueError(f"the number of {what} cannot be negative: {shown(number)}")
    return number


def is_der(encoding: str) -> bool:
    if encoding not in ("raw", "der"):
        raise ValueError(f"encoding must be 'raw' or 'der', not {shown(encoding)}")
    return encoding == "der"
