"""The operations of X25519 and X448. Costs are those of the first."""

from .._base.domain import Domain
from .answers import cfrg as answers
from .operation import (
    LIGHT,
    Cost,
    Operand,
    Operation,
    Result,
    Secrecy,
    Setting,
    Sharing,
    no_answers,
)
from .reference import montgomery as twin
from .shared import KEY_INFOS, WHOLE

KEYS = Operand("keys", lambda on: on.cfrg_kinds.key, sharing=Sharing.MUCH)
PUBLIC_KEYS = Operand("public_keys", lambda on: on.cfrg_kinds.public_key, sharing=Sharing.MUCH)


def octets(on: Setting) -> Result:
    return Result(on.domain.cfrg_width)


def to_448(domain: Domain) -> float:
    """The growth of any operation."""
    return 5.0 if domain.p.bit_length() == 448 else 1.0


GENERATE_KEYS = Operation(
    "generate_keys",
    operands=(),
    result=octets,
    secrecy=Secrecy.MAKES_ONE,
    cost=LIGHT._replace(growth=to_448),
    reference=twin.generate_keys,
    known_answers=answers.generate_keys,
)
DERIVE_PUBLIC_KEYS = Operation(
    "public_keys",
    operands=(KEYS,),
    result=octets,
    secrecy=Secrecy.SECRET,
    cost=Cost(12e-6, 200e-6, to_448, lanes_gain=6),
    reference=twin.public_keys,
    known_answers=answers.public_keys,
)
LOAD_PUBLIC_KEYS = Operation(
    "check_public_keys",
    operands=(KEY_INFOS,),
    result=octets,
    secrecy=Secrecy.PUBLIC,
    cost=LIGHT,
    reference=twin.check_public_keys,
    known_answers=no_answers,
)
ECDH = Operation(
    "ecdh",
    operands=(KEYS, PUBLIC_KEYS),
    result=lambda on: Result(on.domain.cfrg_width, shared_secret=WHOLE),
    secrecy=Secrecy.SECRET,
    cost=Cost(45e-6, 600e-6, to_448, lanes_gain=7),
    reference=twin.ecdh,
    known_answers=answers.ecdh,
)
