"""The options of an operation."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from .. import reference
from .._base.arguments import check_flag
from .._base.errors import shown

# In the order of HashName in csrc/core/op/runner/batch.hpp, with the length of a digest.
HASHES: dict[Any, int] = {
    "sha224": 28,
    "sha256": 32,
    "sha384": 48,
    "sha512": 64,
    "sm3": 32,
    "keccak256": 32,
}


def digest_width(name: str) -> int:
    if not isinstance(name, str) or name not in HASHES:
        raise ValueError(f"unknown hash {shown(name)}: choose from {', '.join(HASHES)}")
    return HASHES[name]


def default_hash(curve: reference.Curve) -> str:
    if curve is reference.SM2:
        return "sm3"
    bits = curve.n.bit_length()
    return "sha256" if bits <= 256 else "sha384" if bits <= 384 else "sha512"


class TableUse(IntEnum):
    """As in csrc/core/op/runner/batch.hpp."""

    ONCE_WORTHWHILE = 0
    AT_ONCE = 1
    NEVER = 2


class FieldForm(IntEnum):
    """As in csrc/core/op/runner/batch.hpp."""

    FASTEST = 0
    INTEGERS = 1
    DOUBLES = 2


@dataclass(frozen=True)
class Options:
    """As in csrc/core/op/runner/batch.hpp, but for the last three."""

    hash: str = "sha256"
    vartime: bool = False
    deterministic: bool = False
    low_s: bool = False
    der: bool = False
    prehash: bool = False
    hid: int = 0
    initiator: bool = False
    tables: TableUse = TableUse.ONCE_WORTHWHILE
    attempt: int = 0
    set_rows: int = 0
    form: FieldForm = FieldForm.FASTEST
    method: str = "auto"  # which the engine turns into `affine`
    # Native code sees these two in the width of the result.
    compressed: bool = False
    length: int = 0  # of a shared secret

    def __post_init__(self) -> None:
        for name in ("vartime", "deterministic", "low_s", "prehash", "initiator", "compressed"):
            check_flag(name, getattr(self, name))
        digest_width(self.hash)
        if self.method not in ("auto", "affine", "jacobian"):
            raise ValueError(
                f"method must be 'auto', 'affine' or 'jacobian', not {shown(self.method)}"
            )


NO_OPTIONS = Options()
