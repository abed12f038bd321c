"""The declaration of an operation: all that the Python side knows of it, in one value."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from .._base.domain import Domain
from .._data.columns import AnyColumn, Kind
from .._data.kinds import CfrgKinds, Kinds
from .options import Options
from .reference.reader import Row


class Setting(NamedTuple):
    """What the widths of an operation's operands and result may depend on."""

    domain: Domain
    options: Options

    @property
    def kinds(self) -> Kinds:
        assert self.domain.curve is not None
        return Kinds(self.domain.p, self.domain.curve.n)

    @property
    def cfrg_kinds(self) -> CfrgKinds:
        return CfrgKinds(self.domain.cfrg_width)


class Count(Enum):
    """How many values an operand has."""

    ANY = auto()  # one a row, or a single one for all rows
    ONE = auto()
    ONE_A_ROW = auto()  # A single one is never repeated, as for a nonce.


class Sharing(Enum):
    """What a call gains when all rows have the same value, and it is passed as a single one."""

    NOTHING = auto()
    LITTLE = auto()
    MUCH = auto()  # as for a key, whose rows may be worth a call of their own


class Operand(NamedTuple):
    parameter: str  # of the public method
    kind: Kind | Callable[[Setting], Kind]
    values: Count = Count.ANY
    miscount: str = ""  # the error for another number of values, with {given} and {rows}
    is_optional: bool = False  # whether None leaves it out, and is not a null
    sharing: Sharing = Sharing.NOTHING
    # Gives the column that the job takes in place of the one that was read, or None for none.
    prepare: Callable[[AnyColumn], AnyColumn | None] | None = None
    is_wiped: bool = False  # whether a copy that `prepare` makes is wiped after the call
    is_cut_out: bool = False  # whether the host cuts it from another operand, as C1 of a ciphertext


class Result(NamedTuple):
    """The form of a result. With no width and nothing rewritten, the statuses are the verdicts."""

    width: int = 0  # of a row, in bytes
    limbs_of: int = 0  # the width of its integers, if it is in limb form when the first operand is
    is_padded: bool = False  # whether a row's last byte is the length of what counts
    rewrites: bool = False  # whether the second operand gives a result of its own length too
    parts: tuple[slice, ...] = ()  # of a row, if the call gives a tuple
    shared_secret: slice | None = None  # the bytes that two parties agree on: random in a bad row
    sums: int = 0  # If not zero, each chunk gives so many partial sums, and no row has a result.


VERDICTS = Result()


class Secrecy(Enum):
    """Memory is wiped after an operation that has a secret."""

    PUBLIC = auto()
    UNLESS_VARTIME = auto()
    SECRET = auto()
    MAKES_ONE = auto()  # which differs each time, so that the operation must not be run twice


class Affine(Enum):
    """When batched affine additions are the faster method, on a curve that has the choice."""

    NEVER = auto()
    ALWAYS = auto()
    ON_THE_CPU = auto()  # for enough rows, as with any multiple of a fixed point
    ALSO_ON_THE_GPU = auto()  # for very many rows that are there already


class Cost(NamedTuple):
    """Round figures from one machine, which `python -m benchmarks` measures."""

    a_row: float  # seconds on one core
    latency: float  # seconds for a call of a few rows on the GPU, beyond those of any call
    growth: Callable[[Domain], float] = lambda _: 1.0  # of both, on a larger or untuned domain
    affine: Affine = Affine.NEVER
    a_row_with_one_key: float | None = None
    derives_result: bool = False  # whether one thread hashes out a result of any length
    lanes_gain: float = 1.0  # how many times as fast a row is where the CPU has lanes


LIGHT = Cost(0.15e-6, 0.0)


class KnownAnswer(NamedTuple):
    """A case of the self-test, in hex. An operand is as many rows as `good` has, or None."""

    operands: tuple[list[str] | None, ...]
    options: Options
    result: str = ""  # of the one row, or nothing for verdicts
    good: tuple[bool, ...] = (True,)
    random_bytes: int = 0  # the width of a result of which no two may be alike
    rewritten: str = ""
    master: str = ""  # a single value that comes before the operands


def no_answers(_: Domain) -> Iterable[KnownAnswer]:
    """For an operation that is made of steps which the answers of others reach."""
    return ()


@dataclass(frozen=True, eq=False)
class Operation:
    """No field has a default, so that none can be forgotten."""

    name: str  # in the native suite
    operands: tuple[Operand, ...]  # in the order that its C++ lists them
    result: Result | Callable[[Setting], Result]
    secrecy: Secrecy
    cost: Cost
    reference: Callable[[Row], bytes]
    known_answers: Callable[[Domain], Iterable[KnownAnswer]]

    def has_secret(self, options: Options) -> bool:
        is_declared_public = self.secrecy is Secrecy.UNLESS_VARTIME and options.vartime
        return self.secrecy is not Secrecy.PUBLIC and not is_declared_public


@dataclass(frozen=True, eq=False)
class Sum(Operation):
    """It adds up its rows. Its known answers have all rows of a job, and all of its results."""

    total: Operation  # which adds the partial sums of one result
    partial_integers: int  # of a partial sum, each with the bytes of p
    tile_rows: int  # the most that the CPU takes at once
