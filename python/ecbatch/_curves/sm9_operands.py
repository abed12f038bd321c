"""What SM9's operands hold, and how its master keys and private keys are read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from .._base.domain import SM9
from .._data.columns import Column, Kind, Operand, copy_if_single
from .._data.kinds import MESSAGE
from .._engine.encryption import LONGEST_STREAM
from .._engine.execution import Execution
from .._native import Reading
from .._ops.job import Job, common_rows

WIDTH = 32  # of a scalar, a coordinate and a digest
G1_WIDTH, G2_WIDTH, GT_WIDTH = 2 * WIDTH, 4 * WIDTH, 12 * WIDTH
SIGNATURE_WIDTH, DER_SIGNATURE_WIDTH = 3 * WIDTH, 104
_IN_G1, _IN_G2 = (G1_WIDTH, G1_WIDTH + 1), (G2_WIDTH, G2_WIDTH + 1)


def _kind(name: str, widths: tuple[int, ...], others: dict[tuple[int, ...], str]) -> Kind:
    """`others` has the lengths of what is easily passed in its place."""
    mistakes = tuple((length, text) for lengths, text in others.items() for length in lengths)
    return Kind(name, Reading.HEX, widths, mistakes=mistakes)


SCALAR = Kind("scalar", Reading.INTEGER, (WIDTH,))
NONCE = replace(SCALAR, name="nonce")
EPHEMERAL_SECRET = replace(SCALAR, name="ephemeral secret")
MASTER_SECRET = replace(SCALAR, name="master secret")

G1_POINT = _kind("G1 point", _IN_G1, {_IN_G2: "that is the length of a G2 point"})
G2_POINT = _kind("G2 point", _IN_G2, {_IN_G1: "that is the length of a G1 point"})
GT_ELEMENT = Kind("GT element", Reading.HEX, (GT_WIDTH,))

SIGN_MASTER_PUBLIC = _kind(
    "master public key",
    _IN_G2,
    {
        _IN_G1: "it looks like one for encryption, and this call takes sign_master_public's",
        (WIDTH,): "it looks like a master secret, and this call takes its sign_master_public",
    },
)
ENCRYPT_MASTER_PUBLIC = _kind(
    "master public key",
    _IN_G1,
    {
        _IN_G2: "it looks like one for signing, and this call takes encrypt_master_public's",
        (WIDTH,): "it looks like a master secret, and this call takes its encrypt_master_public",
    },
)
SIGN_KEY = _kind(
    "private key", _IN_G1, {_IN_G2: "it looks like one for decryption, not one of sign_keys"}
)
ENCRYPT_KEY = _kind(
    "private key", _IN_G2, {_IN_G1: "it looks like one for signing, not one of encrypt_keys"}
)
EXCHANGE_KEY = _kind(
    "private key", _IN_G2, {_IN_G1: "it looks like one for signing, not one of exchange_keys"}
)

SIGNATURE = _kind(
    "signature",
    (SIGNATURE_WIDTH, SIGNATURE_WIDTH + 1),
    {(DER_SIGNATURE_WIDTH,): "these look like DER: pass encoding='der'"},
)
DER_SIGNATURE = _kind(
    "signature", (), {SIGNATURE.widths: "these look like raw h and S: pass encoding='raw'"}
)
ENCAPSULATION = Kind("ciphertext", Reading.HEX, _IN_G1)
PEER_POINT = Kind("peer's point", Reading.HEX, _IN_G1)

IDENTITY = replace(MESSAGE, name="identity")
OWN_IDENTITY = replace(MESSAGE, name="own identity")
PEER_IDENTITY = replace(MESSAGE, name="peer's identity")
PLAINTEXT = replace(MESSAGE, longest=LONGEST_STREAM - WIDTH)  # The stream ends with C3's key.


def job(operation: str, *operands: Operand | None, **settings: Any) -> Job:
    return Job(SM9, operation, operands, common_rows(*operands), **settings)


def read_master(execution: Execution, value: object, kind: Kind) -> Operand:
    column = execution.read(value, kind)
    if len(column) != 1:
        raise ValueError(f"the {kind.name} must be a single value, not {len(column)} rows")
    # A secret names no table, and a copy would be one more to wipe.
    return column if kind is MASTER_SECRET else copy_if_single(column)


@contextmanager
def private_keys(execution: Execution, keys: object, kind: Kind) -> Iterator[Operand]:
    """As `copy_if_single`, since one key may name a table. The copy is wiped afterwards."""
    column = execution.read(keys, kind)
    if len(column) != 1:
        yield column
        return
    copy = copy_if_single(column).on_host() if isinstance(column, Column) else column.on_host()
    try:
        yield copy
    finally:
        copy.data.fill(0)
