"""One operation over columns, as every device takes it."""

import operator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import reference
from .._base.domain import Domain
from .._base.errors import shown
from .._data.columns import Column, Operand, limb_count
from .._data.gpu_view import GpuView
from .._rows import ByteRows, byte_rows

# In the order of HashName in csrc/core/op/batch.hpp, with the length of a digest.
HASHES = {"sha224": 28, "sha256": 32, "sha384": 48, "sha512": 64, "sm3": 32, "keccak256": 32}

REWRITTEN = 1  # as Batch::kRewritten


def check_flag(name: str, value: object) -> None:
    # A string such as "no" is true, and some of these flags give up a protection.
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {type(value).__name__}")


def bounded(name: str, value: Any, least: int, most: int) -> int:
    """An integer option, as an int."""
    if isinstance(value, bool | np.bool_) or not hasattr(type(value), "__index__"):
        raise TypeError(f"{name} must be an int, not {type(value).__name__}")
    number = operator.index(value)
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most:,}, not {shown(number)}")
    return number


def count_of(what: str, n: int) -> int:
    number = operator.index(n)
    if number < 0:
        raise ValueError(f"the number of {what} cannot be negative: {shown(number)}")
    return number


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
    """As in csrc/core/op/batch.hpp."""

    ONCE_WORTHWHILE = 0
    AT_ONCE = 1
    NEVER = 2


@dataclass(frozen=True)
class Options:
    """As in csrc/core/op/batch.hpp, but for `method`, which may still be "auto"."""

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
    method: str = "auto"

    def __post_init__(self) -> None:
        for name in ("vartime", "deterministic", "low_s", "prehash", "initiator"):
            check_flag(name, getattr(self, name))
        digest_width(self.hash)
        if self.method not in ("auto", "affine", "jacobian"):
            raise ValueError(
                f"method must be 'auto', 'affine' or 'jacobian', not {shown(self.method)}"
            )


_DEFAULTS = Options()


@dataclass(slots=True)
class Job:
    domain: Domain
    operation: str
    operands: tuple[Operand | None, ...]  # in the order that csrc/core/op gives for the operation
    rows: int
    width: int = 0  # of a result row in bytes; zero if the statuses are the result
    limbs_of: int = 0  # for a result in limb form, the width of each of its integers
    options: Options = _DEFAULTS
    # Whether a second result goes to `target`, at the offsets of the operand at REWRITTEN.
    rewrites: bool = False
    target: NDArray[np.uint8] | None = field(default=None, repr=False)
    # The bytes of a result row that two parties must agree on. In a bad row they are random.
    shared_secret: slice | None = None
    columns: list[Operand] = field(init=False)  # the operands that are present
    gpu: int | None = field(init=False)  # the one that the caller has operands on

    def __post_init__(self) -> None:
        self.columns = [column for column in self.operands if column is not None]
        ordinals = {column.gpu for column in self.columns if column.gpu is not None}
        if len(ordinals) > 1:
            names = " and ".join(f"cuda:{ordinal}" for ordinal in sorted(ordinals))
            raise ValueError(f"the operands are on {names}; to_device moves an array")
        self.gpu = ordinals.pop() if ordinals else None
        if self.rewrites and self.target is None:
            self.target = np.empty(self._offsets()[-1], np.uint8)

    @property
    def operand_names(self) -> list[str]:
        return ["" if column is None else column.kind.name for column in self.operands]

    @property
    def rewritten(self) -> ByteRows:
        """What the target holds, in bad rows too."""
        assert self.target is not None
        return byte_rows(self.target, self._offsets())

    def wipe_target(self) -> None:
        if self.target is not None:
            self.target.fill(0)

    def on_host(self) -> "Job":
        moved = (None if column is None else column.on_host() for column in self.operands)
        return replace(self, operands=tuple(moved))

    def new_result(self) -> NDArray[Any]:
        if self.limbs_of:
            return np.empty(
                (self.rows, limb_count(self.width, self.limbs_of)), np.uint32, order="F"
            )
        return np.empty((self.rows, self.width), np.uint8)

    def new_result_on(self, gpu: int) -> GpuView:
        if self.limbs_of:
            return GpuView.empty(
                (self.rows, limb_count(self.width, self.limbs_of)), np.uint32, gpu, "F"
            )
        return GpuView.empty((self.rows, self.width), np.uint8, gpu)

    def _offsets(self) -> NDArray[np.int64]:
        source = self.operands[REWRITTEN]
        assert isinstance(source, Column) and source.offsets is not None
        return source.offsets


def common_rows(*operands: Operand | None) -> int:
    """A single value serves any number of rows, none included."""
    batches = [column for column in operands if column is not None and len(column) != 1]
    if len({len(column) for column in batches}) > 1:
        counts = ", ".join(f"{len(column)} for the {column.kind.name}" for column in batches)
        raise ValueError(f"the operands differ in their number of rows: {counts}")
    return len(batches[0]) if batches else 1
