"""The operations of SM2's encryption."""

from dataclasses import replace

from .._data.kinds import LONGEST_STREAM, MESSAGE
from .answers import weierstrass as answers
from .operation import (
    Affine,
    Cost,
    Operand,
    Operation,
    Secrecy,
)
from .reference import weierstrass as twin
from .shared import CIPHERTEXTS, DECRYPTED, ENCRYPTED
from .signatures import NONCES
from .weierstrass import KEYS, TABLED_PUBLIC_KEYS

_PLAINTEXTS = Operand("messages", replace(MESSAGE, longest=LONGEST_STREAM))

ENCRYPT = Operation(
    "encrypt",
    operands=(TABLED_PUBLIC_KEYS, _PLAINTEXTS, NONCES),
    result=ENCRYPTED,
    secrecy=Secrecy.SECRET,
    cost=Cost(75e-6, 1000e-6, affine=Affine.ON_THE_CPU, lanes_gain=5),
    reference=twin.encrypt,
    known_answers=answers.encrypt,
)
DECRYPT = Operation(
    "decrypt",
    operands=(KEYS, *CIPHERTEXTS),
    result=DECRYPTED,
    secrecy=Secrecy.SECRET,
    cost=Cost(60e-6, 800e-6, lanes_gain=5.5),
    reference=twin.decrypt,
    known_answers=answers.decrypt,
)
