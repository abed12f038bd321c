"""The operations of SM9's schemes."""

from .._data import sm9_kinds as kinds
from .._data.columns import Kind, copy_if_single
from .._data.kinds import small_integer
from .._data.sm9_kinds import G1_WIDTH, G2_WIDTH, WIDTH
from .answers import sm9 as answers
from .operation import (
    LIGHT,
    VERDICTS,
    Cost,
    Count,
    Operand,
    Operation,
    Result,
    Secrecy,
    Setting,
    Sharing,
)
from .reference import sm9 as twin
from .shared import CIPHERTEXTS, DECRYPTED, ENCRYPTED, MESSAGES, WHOLE, exchanged, nonces


def _master(parameter: str, kind: Kind) -> Operand:
    miscount = f"the {kind.name} must be a single value, not {{given}} rows"
    # A secret names no table, and a copy would be one more to wipe.
    prepare = None if kind is kinds.MASTER_SECRET else copy_if_single
    return Operand(parameter, kind, Count.ONE, miscount, prepare=prepare)


def _private_keys(kind: Kind) -> Operand:
    """A single one may name a table, for which it is copied."""
    return Operand("keys", kind, sharing=Sharing.MUCH, prepare=copy_if_single, is_wiped=True)


def _signed(on: Setting) -> Result:
    if on.options.der:
        return Result(kinds.DER_SIGNATURE_WIDTH + 1, is_padded=True)
    return Result(kinds.SIGNATURE_WIDTH)


def _encapsulated(on: Setting) -> Result:
    point, secret = slice(G1_WIDTH), slice(G1_WIDTH, None)
    return Result(G1_WIDTH + on.options.length, parts=(secret, point), shared_secret=secret)


_MASTER = _master("master", kinds.MASTER_SECRET)
_SIGN_PUBLIC = _master("master_public", kinds.SIGN_MASTER_PUBLIC)
_ENCRYPT_PUBLIC = _master("master_public", kinds.ENCRYPT_MASTER_PUBLIC)
_IDENTITIES = Operand("identities", kinds.IDENTITY)
_PEER_IDS = Operand("peer_ids", kinds.PEER_IDENTITY)
_NONCES = nonces(kinds.NONCE)
_SIGNATURES = Operand(
    "signatures", lambda on: kinds.DER_SIGNATURE if on.options.der else kinds.SIGNATURE
)
# The host compares them with the ciphertexts, and native code passes over them.
_LENGTHS = Operand("length", small_integer("length"), is_optional=True)
_EPHEMERAL_SECRETS = Operand(
    "ephemeral_secrets",
    kinds.EPHEMERAL_SECRET,
    Count.ONE_A_ROW,
    "ephemeral_secrets needs one secret for each of {rows} rows, not {given}: exchange_start makes"
    " them, with n= for one peer",
)

GENERATE_KEYS = Operation(
    "generate_keys",
    operands=(),
    result=Result(WIDTH),
    secrecy=Secrecy.MAKES_ONE,
    cost=LIGHT,
    reference=twin.generate_keys,
    known_answers=answers.generate_keys,
)
SIGN_MASTER_PUBLIC = Operation(
    "sign_master_public",
    operands=(_MASTER,),
    result=Result(G2_WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(55e-6, 1e-3),
    reference=twin.sign_master_public,
    known_answers=answers.sign_master_public,
)
ENCRYPT_MASTER_PUBLIC = Operation(
    "encrypt_master_public",
    operands=(_MASTER,),
    result=Result(G1_WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(15e-6, 300e-6),
    reference=twin.encrypt_master_public,
    known_answers=answers.encrypt_master_public,
)
SIGN_KEYS = Operation(
    "sign_keys",
    operands=(_MASTER, _IDENTITIES),
    result=Result(G1_WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(17e-6, 400e-6, lanes_gain=3),
    reference=twin.sign_keys,
    known_answers=answers.sign_keys,
)
ENCRYPT_KEYS = Operation(
    "encrypt_keys",
    operands=(_MASTER, _IDENTITIES),
    result=Result(G2_WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(55e-6, 1e-3),
    reference=twin.encrypt_keys,
    known_answers=answers.encrypt_keys,
)
SIGN = Operation(
    "sign",
    operands=(_SIGN_PUBLIC, MESSAGES, _private_keys(kinds.SIGN_KEY), _NONCES),
    result=_signed,
    secrecy=Secrecy.SECRET,
    cost=Cost(130e-6, 2e-3),
    reference=twin.sign,
    known_answers=answers.sign,
)
VERIFY = Operation(
    "verify",
    operands=(_SIGN_PUBLIC, MESSAGES, _SIGNATURES, _IDENTITIES),
    result=VERDICTS,
    secrecy=Secrecy.PUBLIC,
    cost=Cost(650e-6, 6e-3),
    reference=twin.verify,
    known_answers=answers.verify,
)
ENCAPSULATE = Operation(
    "encapsulate",
    operands=(_ENCRYPT_PUBLIC, _IDENTITIES, _NONCES),
    result=_encapsulated,
    secrecy=Secrecy.MAKES_ONE,
    cost=Cost(110e-6, 1.5e-3, derives_result=True),
    reference=twin.encapsulate,
    known_answers=answers.encapsulate,
)
DECAPSULATE = Operation(
    "decapsulate",
    operands=(
        _private_keys(kinds.ENCRYPT_KEY),
        _IDENTITIES,
        Operand("ciphertexts", kinds.ENCAPSULATION),
    ),
    result=lambda on: Result(on.options.length, shared_secret=WHOLE),
    secrecy=Secrecy.SECRET,
    cost=Cost(520e-6, 8e-3, derives_result=True),
    reference=twin.decapsulate,
    known_answers=answers.decapsulate,
)
ENCRYPT = Operation(
    "encrypt",
    operands=(_ENCRYPT_PUBLIC, Operand("messages", kinds.PLAINTEXT), _IDENTITIES, _NONCES),
    result=ENCRYPTED,
    secrecy=Secrecy.SECRET,
    cost=Cost(110e-6, 1.5e-3),
    reference=twin.encrypt,
    known_answers=answers.encrypt,
)
DECRYPT = Operation(
    "decrypt",
    operands=(_private_keys(kinds.ENCRYPT_KEY), *CIPHERTEXTS, _IDENTITIES, _LENGTHS),
    result=DECRYPTED,
    secrecy=Secrecy.SECRET,
    cost=Cost(520e-6, 8e-3),
    reference=twin.decrypt,
    known_answers=answers.decrypt,
)
EXCHANGE_START = Operation(
    "exchange_start",
    operands=(_ENCRYPT_PUBLIC, _PEER_IDS, _NONCES),
    result=Result(G1_WIDTH + WIDTH, parts=(slice(G1_WIDTH, None), slice(G1_WIDTH))),
    secrecy=Secrecy.MAKES_ONE,
    cost=Cost(35e-6, 600e-6),
    reference=twin.exchange_start,
    known_answers=answers.exchange_start,
)
EXCHANGE_FINISH = Operation(
    "exchange_finish",
    operands=(
        _ENCRYPT_PUBLIC,
        _private_keys(kinds.EXCHANGE_KEY),
        Operand("own_ids", kinds.OWN_IDENTITY),
        _PEER_IDS,
        _EPHEMERAL_SECRETS,
        Operand("peer_points", kinds.PEER_POINT),
    ),
    result=exchanged,
    secrecy=Secrecy.SECRET,
    cost=Cost(880e-6, 13e-3, derives_result=True),
    reference=twin.exchange_finish,
    known_answers=answers.exchange_finish,
)
