"""The operations that every Weierstrass curve has, but for its signatures."""

from .._data.columns import Kind, copy_if_single
from .._native import Reading
from .answers import weierstrass as answers
from .growth import by_bit, by_product
from .operation import (
    LIGHT,
    VERDICTS,
    Affine,
    Cost,
    Operand,
    Operation,
    Result,
    Secrecy,
    Setting,
    Sharing,
    no_answers,
)
from .reference import weierstrass as twin
from .shared import KEY_INFOS, MESSAGES, WHOLE, base
from .sums import point_sums

KEYS = Operand("keys", lambda on: on.kinds.key, sharing=Sharing.MUCH)
PUBLIC_KEYS = Operand("public_keys", lambda on: on.kinds.public_key, sharing=Sharing.MUCH)
# A single one may have a table.
TABLED_PUBLIC_KEYS = PUBLIC_KEYS._replace(prepare=copy_if_single)
_SCALARS = Operand("scalars", lambda on: on.kinds.scalar)
_POINTS, _P, _Q = (Operand(name, lambda on: on.kinds.point) for name in ("points", "p", "q"))
_TAG = Kind("dst", Reading.TEXT, longest=65535)  # as kLongestTag


def point(on: Setting) -> Result:
    return Result(2 * on.kinds.p_width, limbs_of=on.kinds.p_width)


FPMUL = Operation(
    "fpmul",
    operands=(_SCALARS, base(lambda on: on.kinds.point)),
    result=point,
    secrecy=Secrecy.UNLESS_VARTIME,
    cost=Cost(12e-6, 200e-6, by_bit, Affine.ALSO_ON_THE_GPU, lanes_gain=5),
    reference=twin.fpmul,
    known_answers=no_answers,
)
UPMUL = Operation(
    "upmul",
    operands=(_SCALARS, _POINTS),
    result=point,
    secrecy=Secrecy.SECRET,
    cost=Cost(60e-6, 700e-6, by_bit, lanes_gain=6),
    reference=twin.upmul,
    known_answers=no_answers,
)
# Without q, it doubles.
ADD = Operation(
    "add",
    operands=(_P, _Q),
    result=point,
    secrecy=Secrecy.SECRET,
    cost=Cost(0.6e-6, 70e-6, by_product, Affine.ALWAYS),
    reference=twin.add,
    known_answers=no_answers,
)
SUMS = point_sums("", _SCALARS, _POINTS, point)
SUB, ADD_PARTIAL_SUMS, SUM, MSM, MSM_VARTIME = SUMS
NEGATE = Operation(
    "negate",
    operands=(_P,),
    result=point,
    secrecy=Secrecy.SECRET,
    cost=LIGHT,
    reference=twin.negate,
    known_answers=no_answers,
)
IS_VALID_POINT = Operation(
    "is_valid_point",
    operands=(_POINTS,),
    result=VERDICTS,
    secrecy=Secrecy.PUBLIC,
    cost=LIGHT,
    reference=twin.is_valid_point,
    known_answers=no_answers,
)
ENCODE_POINTS = Operation(
    "encode_points",
    operands=(_POINTS,),
    result=lambda on: Result(1 + (1 if on.options.compressed else 2) * on.kinds.p_width),
    secrecy=Secrecy.SECRET,
    cost=LIGHT,
    reference=twin.encode_points,
    known_answers=no_answers,
)
LOAD_PUBLIC_KEYS = Operation(
    "encode_points",
    operands=(KEY_INFOS,),
    result=lambda on: Result(2 * on.kinds.p_width),
    secrecy=Secrecy.PUBLIC,
    cost=LIGHT,
    reference=twin.load_public_keys,
    known_answers=no_answers,
)
GENERATE_KEYS = Operation(
    "generate_keys",
    operands=(),
    result=lambda on: Result(on.kinds.n_width),
    secrecy=Secrecy.MAKES_ONE,
    cost=LIGHT,
    reference=twin.generate_keys,
    known_answers=answers.generate_keys,
)
DERIVE_PUBLIC_KEYS = Operation(
    "public_keys",
    operands=(KEYS,),
    result=point,
    secrecy=Secrecy.SECRET,
    cost=Cost(12e-6, 200e-6, by_bit, Affine.ALSO_ON_THE_GPU, lanes_gain=5),
    reference=twin.public_keys,
    known_answers=answers.public_keys,
)
ECDH = Operation(
    "ecdh",
    operands=(KEYS, TABLED_PUBLIC_KEYS),
    result=lambda on: Result(on.kinds.p_width, shared_secret=WHOLE),
    secrecy=Secrecy.SECRET,
    cost=Cost(60e-6, 700e-6, by_bit, lanes_gain=6),
    reference=twin.ecdh,
    known_answers=answers.ecdh,
)
HASH_TO_CURVE = Operation(
    "hash_to_curve",
    operands=(MESSAGES, Operand("dst", _TAG, sharing=Sharing.LITTLE)),
    result=point,
    secrecy=Secrecy.SECRET,
    cost=Cost(12e-6, 400e-6, by_bit, lanes_gain=3),
    reference=twin.hash_to_curve,
    known_answers=answers.hash_to_curve,
)
