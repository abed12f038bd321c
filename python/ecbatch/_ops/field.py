"""The operations of a prime field."""

from collections.abc import Callable, Iterator

from .._base.domain import Domain
from .._base.parameters import odd_part
from .._data.columns import Kind
from .._data.kinds import width_of
from .._native import Reading
from .answers.inputs import LONG_KEY, reduced
from .growth import by_bit, by_product
from .operation import (
    LIGHT,
    Cost,
    KnownAnswer,
    Operand,
    Operation,
    Result,
    Secrecy,
    Setting,
    Sum,
    no_answers,
)
from .options import Options
from .reference import field as twin
from .reference import sums as sum_twin
from .sums import GROUPS, PARTIAL_SUMS, sums_of_elements


def _by_root(domain: Domain) -> float:
    # csrc/core/field/roots.hpp counts the steps of a root.
    return by_bit(domain, 2 * odd_part(domain.p - 1)[1] ** 1.5)


def _integers(parameter: str, name: str = "element") -> Operand:
    def kind(on: Setting) -> Kind:
        return Kind(name, Reading.INTEGER, (width_of(on.domain.p),), width_of(on.domain.p))

    return Operand(parameter, kind)


def _element(on: Setting) -> Result:
    return Result(width_of(on.domain.p), limbs_of=width_of(on.domain.p))


def _answer(
    case: Callable[[int, int, int], tuple[int, ...]],
) -> Callable[[Domain], Iterator[KnownAnswer]]:
    """`case` takes an element, its square and p. It gives the operands, and then the result."""

    def answers(domain: Domain) -> Iterator[KnownAnswer]:
        p = domain.p
        *operands, result = (reduced(value, p) for value in case(LONG_KEY % p, LONG_KEY**2 % p, p))
        yield KnownAnswer(tuple([value] for value in operands), Options(), result)

    return answers


def _wide_value(on: Setting) -> Kind:
    return Kind("value", Reading.INTEGER, tuple(range(2 * width_of(on.domain.p), 0, -1)))


def _reduction(domain: Domain) -> Iterator[KnownAnswer]:
    value = 256 ** (2 * width_of(domain.p)) - 1
    yield KnownAnswer(([f"{value:x}"],), Options(), reduced(value, domain.p))


_A, _B = _integers("a"), _integers("b")

ADD = Operation(
    "field_add",
    operands=(_A, _B),
    result=_element,
    secrecy=Secrecy.SECRET,
    cost=LIGHT,
    reference=twin.add,
    known_answers=_answer(lambda a, b, p: (a, b, a + b)),
)
SUB = Operation(
    "field_sub",
    operands=(_A, _B),
    result=_element,
    secrecy=Secrecy.SECRET,
    cost=LIGHT,
    reference=twin.sub,
    known_answers=_answer(lambda a, b, p: (a, b, a - b)),
)
MUL = Operation(
    "field_mul",
    operands=(_A, _B),
    result=_element,
    secrecy=Secrecy.SECRET,
    cost=LIGHT,
    reference=twin.mul,
    known_answers=_answer(lambda a, b, p: (a, b, a * b)),
)
NEG = Operation(
    "field_neg",
    operands=(_A,),
    result=_element,
    secrecy=Secrecy.SECRET,
    cost=LIGHT,
    reference=twin.neg,
    known_answers=no_answers,
)
SQR = Operation(
    "field_sqr",
    operands=(_A,),
    result=_element,
    secrecy=Secrecy.SECRET,
    cost=LIGHT,
    reference=twin.sqr,
    known_answers=no_answers,
)
POW = Operation(
    "field_pow",
    operands=(_integers("bases"), _integers("exponents", "exponent")),
    result=_element,
    secrecy=Secrecy.SECRET,
    cost=Cost(9e-6, 150e-6, by_bit),
    reference=twin.power,
    known_answers=_answer(lambda a, b, p: (a, b, pow(a, b, p))),
)
INV = Operation(
    "field_inv",
    operands=(_A,),
    result=_element,
    secrecy=Secrecy.SECRET,
    cost=Cost(0.25e-6, 60e-6, by_product),
    reference=twin.inv,
    known_answers=_answer(lambda a, b, p: (a, pow(a, -1, p))),
)
SQRT = Operation(
    "field_sqrt",
    operands=(_A,),
    result=_element,
    secrecy=Secrecy.SECRET,
    cost=Cost(7e-6, 120e-6, _by_root, lanes_gain=7),
    reference=twin.sqrt,
    known_answers=_answer(lambda a, b, p: (b, -a if a % 2 else a)),
)
REDUCE = Operation(
    "field_reduce",
    operands=(Operand("rows", _wide_value),),
    result=lambda on: Result(width_of(on.domain.p)),
    secrecy=Secrecy.SECRET,
    cost=LIGHT,
    reference=twin.reduce,
    known_answers=_reduction,
)
ADD_PARTIAL_SUMS = Operation(
    "field_add_partial_sums",
    operands=(PARTIAL_SUMS,),
    result=_element,
    secrecy=Secrecy.SECRET,
    cost=LIGHT,
    reference=sum_twin.add_partial_elements,
    known_answers=no_answers,
)
SUM = Sum(
    "field_sum",
    operands=(_A, GROUPS),
    result=_element,
    secrecy=Secrecy.SECRET,
    cost=Cost(0.03e-6, 100e-6),
    reference=sum_twin.add_element,
    known_answers=sums_of_elements,
    total=ADD_PARTIAL_SUMS,
    partial_integers=1,
    tile_rows=1 << 16,
)
