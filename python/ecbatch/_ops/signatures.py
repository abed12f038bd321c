"""The operations of ECDSA and of SM2's signatures. A curve's suite has one of the two."""

from dataclasses import replace

from .._data.columns import Kind
from .._native import Reading
from .answers import weierstrass as answers
from .growth import by_bit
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
from .options import HASHES
from .reference import weierstrass as twin
from .shared import MESSAGES, nonces
from .weierstrass import KEYS, TABLED_PUBLIC_KEYS


def _digest(on: Setting) -> Kind:
    width = HASHES[on.options.hash]
    return Kind("digest", Reading.HEX, (width,), width, f", as {on.options.hash} gives")


def _signature(on: Setting) -> Kind:
    return on.kinds.der_signature if on.options.der else on.kinds.signature


def _signed(on: Setting) -> Result:
    if on.options.der:
        return Result(on.kinds.der_room, is_padded=True)
    return Result(2 * on.kinds.n_width, limbs_of=on.kinds.n_width)


DIGESTS = Operand("digests", _digest)
NONCES = nonces(lambda on: on.kinds.nonce)
_SIGNATURES = Operand("signatures", _signature)
# Only SM2 has them. Z counts the bits of one in two bytes.
USER_ID = Kind("user ID", Reading.TEXT, longest=8191)
_USER_IDS = Operand("user_id", USER_ID, sharing=Sharing.LITTLE)

SIGN = Operation(
    "sign",
    operands=(KEYS, MESSAGES, NONCES, _USER_IDS),
    result=_signed,
    secrecy=Secrecy.SECRET,
    cost=Cost(16e-6, 400e-6, by_bit, Affine.ON_THE_CPU, lanes_gain=4),
    reference=twin.sign,
    known_answers=answers.sign,
)
SIGN_DIGEST = Operation(
    "sign_digest",
    operands=(KEYS, DIGESTS, NONCES),
    result=_signed,
    secrecy=Secrecy.SECRET,
    cost=Cost(14e-6, 300e-6, by_bit, Affine.ON_THE_CPU, lanes_gain=4.5),
    reference=twin.sign_digest,
    known_answers=no_answers,
)
VERIFY = Operation(
    "verify",
    operands=(TABLED_PUBLIC_KEYS, MESSAGES, _SIGNATURES, _USER_IDS),
    result=VERDICTS,
    secrecy=Secrecy.PUBLIC,
    cost=Cost(65e-6, 800e-6, by_bit, lanes_gain=6),
    reference=twin.verify,
    known_answers=answers.verify,
)
VERIFY_DIGEST = Operation(
    "verify_digest",
    operands=(TABLED_PUBLIC_KEYS, DIGESTS, _SIGNATURES),
    result=VERDICTS,
    secrecy=Secrecy.PUBLIC,
    cost=Cost(65e-6, 750e-6, by_bit, lanes_gain=6),
    reference=twin.verify_digest,
    known_answers=no_answers,
)
# The option `der` is about the operand, and the result has the other encoding.
TO_DER = Operation(
    "convert_signatures",
    operands=(_SIGNATURES,),
    result=lambda on: Result(on.kinds.der_room, is_padded=True),
    secrecy=Secrecy.PUBLIC,
    cost=LIGHT,
    reference=twin.convert_signatures,
    known_answers=no_answers,
)
FROM_DER = replace(
    TO_DER, operands=(Operand("rows", _signature),), result=lambda on: Result(2 * on.kinds.n_width)
)
