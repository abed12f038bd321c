"""The operations of Ethereum, and of Bitcoin's Schnorr signatures."""

from dataclasses import replace

from .._data.columns import Kind, copy_if_single
from .._data.kinds import small_integer
from .._native import Reading
from .answers import weierstrass as answers
from .operation import (
    VERDICTS,
    Affine,
    Cost,
    Operand,
    Operation,
    Result,
    Secrecy,
    Sharing,
    no_answers,
)
from .reference import weierstrass as twin
from .shared import MESSAGES
from .signatures import DIGESTS, NONCES
from .weierstrass import KEYS, PUBLIC_KEYS, point

_WIDTH = 32
_DER = tuple(
    (length, "recover reads r||s||v, and DER has no v: pass signatures_from_der's result, and v")
    for length in range(2 * _WIDTH + 2, 2 * _WIDTH + 10)
)
_WITH_V = Kind(
    "signature",
    Reading.HEX,
    (2 * _WIDTH + 1,),
    advice=", which is r||s||v",
    mistakes=((2 * _WIDTH, "for r||s alone, pass v"), *_DER),
    tells_length=True,
)
_WITHOUT_V = Kind(
    "signature",
    Reading.HEX,
    (2 * _WIDTH,),
    _WIDTH,
    ", since v is given apart",
    mistakes=((2 * _WIDTH + 1, "with v given apart, cut it from the signature"), *_DER),
    tells_length=True,
)
_X_ONLY_KEY = Kind("x-only key", Reading.HEX, (_WIDTH,), _WIDTH, ", which is a public key's x")
_SCHNORR_SIGNATURE = Kind("Schnorr signature", Reading.HEX, (2 * _WIDTH,), _WIDTH)
_AUX = Kind("aux", Reading.HEX, (_WIDTH,))

SIGN_RECOVERABLE = Operation(
    "sign_recoverable",
    operands=(KEYS, DIGESTS, NONCES),
    result=Result(2 * _WIDTH + 1),
    secrecy=Secrecy.SECRET,
    cost=Cost(14e-6, 300e-6, affine=Affine.ON_THE_CPU, lanes_gain=4.5),
    reference=twin.sign_recoverable,
    known_answers=answers.sign_recoverable,
)
RECOVER = Operation(
    "recover",
    operands=(DIGESTS, Operand("signatures", _WITH_V)),
    result=point,
    secrecy=Secrecy.PUBLIC,
    cost=Cost(70e-6, 850e-6, lanes_gain=6),
    reference=twin.recover,
    known_answers=answers.recover,
)
RECOVER_WITH_V_APART = replace(
    RECOVER,
    operands=(
        DIGESTS,
        Operand("signatures", _WITHOUT_V),
        Operand("v", small_integer("v"), is_optional=True),
    ),
    known_answers=no_answers,
)
ETHEREUM_ADDRESSES = Operation(
    "ethereum_addresses",
    operands=(PUBLIC_KEYS,),
    result=Result(20),
    secrecy=Secrecy.PUBLIC,
    cost=Cost(0.6e-6, 30e-6),
    reference=twin.ethereum_addresses,
    known_answers=answers.ethereum_addresses,
)
SCHNORR_SIGN = Operation(
    "schnorr_sign",
    operands=(KEYS, MESSAGES, Operand("aux", _AUX, is_optional=True)),
    result=Result(2 * _WIDTH, limbs_of=_WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(26e-6, 600e-6, affine=Affine.ON_THE_CPU, lanes_gain=4),
    reference=twin.schnorr_sign,
    known_answers=answers.schnorr_sign,
)
SCHNORR_VERIFY = Operation(
    "schnorr_verify",
    operands=(
        Operand("x_only_keys", _X_ONLY_KEY, sharing=Sharing.MUCH, prepare=copy_if_single),
        MESSAGES,
        Operand("signatures", _SCHNORR_SIGNATURE),
    ),
    result=VERDICTS,
    secrecy=Secrecy.PUBLIC,
    cost=Cost(70e-6, 850e-6, lanes_gain=6),
    reference=twin.schnorr_verify,
    known_answers=answers.schnorr_verify,
)
