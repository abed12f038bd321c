"""Operands that several families of operations have."""

from collections.abc import Callable

from .._data.columns import Kind, copy_if_single
from .._data.kinds import C1, C3, CIPHERTEXT, KEY_INFO, MESSAGE
from .operation import Count, Operand, Result, Setting

MESSAGES = Operand("messages", MESSAGE)
# The host takes out the keys, and the operation validates them.
KEY_INFOS = Operand("rows", KEY_INFO)
# Those of a decryption. The host cuts out C1 and C3, and leaves C2 in place of the whole.
CIPHERTEXTS = (
    Operand("ciphertexts", CIPHERTEXT),
    Operand("ciphertexts", C1, is_cut_out=True),
    Operand("ciphertexts", C3, is_cut_out=True),
)
ENCRYPTED = Result(C1.widths[0] + C3.widths[0], rewrites=True)
DECRYPTED = Result(rewrites=True)
WHOLE = slice(None)


def nonces(kind: Kind | Callable[[Setting], Kind]) -> Operand:
    miscount = "unsafe_nonces needs one nonce for each of {rows} rows, not {given}"
    return Operand("unsafe_nonces", kind, Count.ONE_A_ROW, miscount, is_optional=True)


def base(kind: Kind | Callable[[Setting], Kind]) -> Operand:
    miscount = "base must be one point, not {given}; upmul takes one a row"
    return Operand("base", kind, Count.ONE, miscount, is_optional=True, prepare=copy_if_single)


def exchanged(on: Setting) -> Result:
    """Of a key exchange: two confirmations, which are digests of SM3, and the secret."""
    to_send, to_expect, secret = slice(32), slice(32, 64), slice(64, None)
    # A bad row's confirmations are random too: one that the peer could foresee would pass.
    return Result(64 + on.options.length, parts=(secret, to_send, to_expect), shared_secret=WHOLE)
