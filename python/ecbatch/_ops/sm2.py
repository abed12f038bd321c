"""The operations of SM2's encryption and key exchange."""

from dataclasses import replace

from .._data.kinds import LONGEST_STREAM, MESSAGE
from .answers import weierstrass as answers
from .operation import (
    Affine,
    Cost,
    Count,
    Operand,
    Operation,
    Secrecy,
    Sharing,
)
from .reference import weierstrass as twin
from .shared import CIPHERTEXTS, DECRYPTED, ENCRYPTED, exchanged
from .signatures import NONCES, USER_ID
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
EXCHANGE_FINISH = Operation(
    "exchange_finish",
    operands=(
        KEYS,
        Operand(
            "peer_public_keys", lambda on: replace(on.kinds.public_key, name="peer's public key")
        ),
        Operand(
            "ephemeral_secrets",
            lambda on: replace(on.kinds.nonce, name="ephemeral secret"),
            Count.ONE_A_ROW,
            "ephemeral_secrets needs one secret for each of {rows} rows, not {given}:"
            " exchange_start makes them",
        ),
        Operand("peer_points", lambda on: replace(on.kinds.point, name="peer's point")),
        Operand("own_id", replace(USER_ID, name="own ID"), sharing=Sharing.LITTLE),
        Operand("peer_id", replace(USER_ID, name="peer's ID"), sharing=Sharing.LITTLE),
    ),
    result=exchanged,
    secrecy=Secrecy.SECRET,
    cost=Cost(150e-6, 2000e-6, derives_result=True, lanes_gain=5),
    reference=twin.exchange_finish,
    known_answers=answers.exchange_finish,
)
