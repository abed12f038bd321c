"""The operations of SM9's three groups, and its pairing."""

from .._data import sm9_kinds as kinds
from .._data.columns import Kind
from .._data.sm9_kinds import G1_WIDTH, G2_WIDTH, GT_WIDTH
from .._native import Reading
from .answers import sm9 as answers
from .operation import LIGHT, VERDICTS, Cost, Operand, Operation, Result, Secrecy
from .reference import sm9 as twin
from .shared import base
from .sums import point_sums

_SCALARS = Operand("scalars", kinds.SCALAR)

G1_FPMUL = Operation(
    "g1_fpmul",
    operands=(_SCALARS, base(kinds.G1_POINT)),
    result=Result(G1_WIDTH),
    secrecy=Secrecy.UNLESS_VARTIME,
    cost=Cost(15e-6, 300e-6, lanes_gain=5),
    reference=twin.g1_fpmul,
    known_answers=answers.G1.fpmul,
)
G1_UPMUL = Operation(
    "g1_upmul",
    operands=(_SCALARS, Operand("points", kinds.G1_POINT)),
    result=Result(G1_WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(55e-6, 900e-6, lanes_gain=4.5),
    reference=twin.g1_fpmul,
    known_answers=answers.G1.upmul,
)
G1_ADD = Operation(
    "g1_add",
    operands=(Operand("p", kinds.G1_POINT), Operand("q", kinds.G1_POINT)),
    result=Result(G1_WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(1e-6, 100e-6),
    reference=twin.g1_add,
    known_answers=answers.G1.add,
)
G1_SUMS = point_sums(
    "g1_",
    _SCALARS,
    Operand("points", kinds.G1_POINT),
    lambda _: Result(G1_WIDTH),
)
G1_SUB, G1_ADD_PARTIAL_SUMS, G1_SUM, G1_MSM, G1_MSM_VARTIME = G1_SUMS
# A point may be a private key, so even its test is wiped.
G1_IS_VALID_POINT = Operation(
    "g1_is_valid_point",
    operands=(Operand("points", kinds.G1_POINT),),
    result=VERDICTS,
    secrecy=Secrecy.SECRET,
    cost=LIGHT,
    reference=twin.g1_is_valid_point,
    known_answers=answers.G1.is_valid_point,
)
G2_FPMUL = Operation(
    "g2_fpmul",
    operands=(_SCALARS, base(kinds.G2_POINT)),
    result=Result(G2_WIDTH),
    secrecy=Secrecy.UNLESS_VARTIME,
    cost=Cost(55e-6, 1e-3),
    reference=twin.g2_fpmul,
    known_answers=answers.G2.fpmul,
)
G2_UPMUL = Operation(
    "g2_upmul",
    operands=(_SCALARS, Operand("points", kinds.G2_POINT)),
    result=Result(G2_WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(230e-6, 4e-3),
    reference=twin.g2_fpmul,
    known_answers=answers.G2.upmul,
)
G2_ADD = Operation(
    "g2_add",
    operands=(Operand("p", kinds.G2_POINT), Operand("q", kinds.G2_POINT)),
    result=Result(G2_WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(170e-6, 3e-3),
    reference=twin.g2_add,
    known_answers=answers.G2.add,
)
G2_IS_VALID_POINT = Operation(
    "g2_is_valid_point",
    operands=(Operand("points", kinds.G2_POINT),),
    result=VERDICTS,
    secrecy=Secrecy.SECRET,
    cost=Cost(85e-6, 1.5e-3),
    reference=twin.g2_is_valid_point,
    known_answers=answers.G2.is_valid_point,
)
GT_MUL = Operation(
    "gt_mul",
    operands=(Operand("a", kinds.GT_ELEMENT), Operand("b", kinds.GT_ELEMENT)),
    result=Result(GT_WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(220e-6, 3.5e-3),
    reference=twin.gt_mul,
    known_answers=answers.gt_mul,
)
GT_POW = Operation(
    "gt_pow",
    operands=(Operand("elements", kinds.GT_ELEMENT), _SCALARS),
    result=Result(GT_WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(320e-6, 5e-3),
    reference=twin.gt_pow,
    known_answers=answers.gt_pow,
)
PAIRING = Operation(
    "pairing",
    operands=(Operand("g1_points", kinds.G1_POINT), Operand("g2_points", kinds.G2_POINT)),
    result=Result(GT_WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(520e-6, 8e-3),
    reference=twin.pairing,
    known_answers=answers.pairing,
)
# Cuts one part from a result that is to become a tuple.
COPY = Operation(
    "copy",
    operands=(Operand("part", Kind("part", Reading.HEX)),),
    result=lambda on: Result(on.options.length),
    secrecy=Secrecy.SECRET,
    cost=LIGHT,
    reference=twin.copy,
    known_answers=answers.copy,
)
