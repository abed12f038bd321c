"""The operations of secp256k1 behind `ecbatch.ethereum` and `ecbatch.bitcoin`."""

from dataclasses import replace

from .._data.columns import Kind
from .._data.kinds import small_integer
from .._native import Reading
from .answers import formats as answers
from .operation import VERDICTS, Cost, Count, Operand, Operation, Result, Secrecy, no_answers
from .reference import formats as twin
from .shared import MESSAGES

_WIDTH = 32
SIGNATURE_OF_TRANSACTION = Kind("transaction's signature", Reading.HEX, (2 * _WIDTH + 1,))
PARENT = Kind("parent", Reading.HEX, (3 * _WIDTH,))  # x||y||chain code
_INTERNAL_KEY = Kind("internal key", Reading.HEX, (_WIDTH,), _WIDTH, ", which is a public key's x")


def _one(parameter: str, name: str, of_curve: str) -> Operand:
    """A single value, of one of the curve's kinds."""
    miscount = f"the {name} must be a single value, not {{given}} rows"
    return Operand(
        parameter, lambda on: replace(getattr(on.kinds, of_curve), name=name), Count.ONE, miscount
    )


_SCAN_KEY = _one("scan_key", "scan key", "key")

# The host puts digests in place of the messages, from a job of their own. Beside the scratch of a
# recovery few messages are on a GPU at once, and each chunk would wait for its longest.
MESSAGE_SIGNERS = Operation(
    "ethereum_signers",
    operands=(
        MESSAGES,
        Operand("signatures", Kind("signature", Reading.HEX, (65,), advice=", which is r||s||v")),
    ),
    result=Result(20),
    secrecy=Secrecy.PUBLIC,
    cost=Cost(70e-6, 900e-6, lanes_gain=6),
    reference=twin.ethereum_signers,
    known_answers=answers.ethereum_signers,
)
SENDERS = replace(
    MESSAGE_SIGNERS,
    operands=(
        Operand("transactions", Kind("transaction", Reading.HEX)),
        Operand("transactions", SIGNATURE_OF_TRANSACTION, is_cut_out=True),
    ),
    known_answers=no_answers,
)
DERIVE = Operation(
    "derive_children",
    operands=(
        Operand("xpub", PARENT, is_cut_out=True),
        Operand("indices", small_integer("child's index")),
    ),
    result=Result(2 * _WIDTH),
    secrecy=Secrecy.PUBLIC,
    cost=Cost(8e-6, 150e-6, lanes_gain=3),
    reference=twin.derive_children,
    known_answers=answers.derive_children,
)
TAPROOT_KEYS = Operation(
    "taproot_keys",
    operands=(
        Operand("internal_keys", _INTERNAL_KEY),
        Operand("merkle_roots", Kind("Merkle root", Reading.HEX, (_WIDTH, 0)), is_optional=True),
    ),
    result=Result(_WIDTH, limbs_of=_WIDTH),
    secrecy=Secrecy.PUBLIC,
    cost=Cost(14e-6, 250e-6, lanes_gain=4),
    reference=twin.taproot_keys,
    known_answers=answers.taproot_keys,
)
# For each label, x||y of the labelled spend key, and then the label's tweak.
SILENT_ADDRESSES = Operation(
    "silent_addresses",
    operands=(
        _SCAN_KEY,
        _one("spend_public_key", "spend key", "public_key"),
        Operand("labels", small_integer("label")),
    ),
    result=Result(3 * _WIDTH),
    secrecy=Secrecy.SECRET,
    cost=Cost(14e-6, 300e-6, lanes_gain=4),
    reference=twin.silent_addresses,
    known_answers=answers.silent_addresses,
)
SCAN = Operation(
    "scan_silent_payments",
    operands=(
        _SCAN_KEY,
        Operand("tweaks", lambda on: replace(on.kinds.point, name="tweak")),
        Operand("outputs", Kind("row of outputs", Reading.HEX)),
        Operand("addresses", Kind("addresses", Reading.HEX)),
        Operand("k", small_integer("k")),
    ),
    result=VERDICTS,
    secrecy=Secrecy.SECRET,
    cost=Cost(70e-6, 1e-3, lanes_gain=5),
    reference=twin.scan_silent_payments,
    known_answers=answers.scan_silent_payments,
)
