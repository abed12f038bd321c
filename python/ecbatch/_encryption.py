"""SM2 encryption. The devices work on a ciphertext's parts, which the host splits and joins."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._columns import Column, Kind, copy_if_single
from ._errors import InvalidRowError, shown
from ._execution import Execution
from ._job import Job, check_flag, common_rows
from ._native import Reading
from ._rows import ByteRows, byte_rows
from ._signatures import read_nonces
from ._weierstrass import WeierstrassCurve

Layout = tuple[_native.Layout, bool]

_WIDTH = 32  # of a coordinate, and of a digest
# The key stream counts its blocks in 32 bits, from 1.
_PLAINTEXT = Kind("message", Reading.TEXT, longest=(2**32 - 1) * _WIDTH)
_CIPHERTEXT = Kind("ciphertext", Reading.HEX)
_C1 = Kind("ciphertext's C1", Reading.HEX, (2 * _WIDTH,))
_C3 = Kind("ciphertext's C3", Reading.HEX, (_WIDTH,))
_ADVICE = (
    ". If the key is right, try another layout: OpenSSL has encoding='der', and gmssl"
    " encoding='c1c2c3', prefix=False"
)


def layout_of(encoding: str, prefix: bool) -> Layout:
    check_flag("prefix", prefix)
    if not isinstance(encoding, str) or encoding not in _native.Layout.__members__:
        raise ValueError(f"encoding must be 'c1c3c2', 'c1c2c3' or 'der', not {shown(encoding)}")
    return _native.Layout.__members__[encoding], bool(prefix)


def encrypt(
    curve: WeierstrassCurve,
    execution: Execution,
    layout: Layout,
    public_keys: object,
    messages: object,
    unsafe_nonces: object,
) -> Any:
    keys = copy_if_single(execution.read(public_keys, curve._kinds.public_key))
    plaintexts = execution.read(messages, _PLAINTEXT).on_host()
    rows = common_rows(keys, plaintexts)
    nonces = read_nonces(execution, curve._kinds.nonce, unsafe_nonces, rows)
    operands = keys, plaintexts.flat(rows), nonces

    def joined(c1_and_c3: NDArray[np.uint8], c2: ByteRows) -> ByteRows:
        parts = (c1_and_c3, None), c2._own_storage()
        return byte_rows(*_native.join_ciphertexts(*parts, *layout, execution.threads))

    job = Job(curve._domain, "encrypt", operands, rows, 3 * _WIDTH, rewrites=True)
    return execution.rewritten(job, joined)


def decrypt(
    curve: WeierstrassCurve, execution: Execution, layout: Layout, keys: object, ciphertexts: object
) -> Any:
    key_column = execution.read(keys, curve._kinds.key)
    whole = execution.read(ciphertexts, _CIPHERTEXT).on_host().as_bytes()
    rows = common_rows(key_column, whole)
    c1_and_c3, (data, offsets), causes = _native.split_ciphertexts(
        whole.storage, *layout, execution.threads
    )
    if whole.causes is not None:
        causes = np.where(whole.causes != 0, whole.causes, causes)
    c2 = replace(whole, data=data, offsets=offsets, causes=causes if causes.any() else None)
    c1, c3 = Column(_C1, c1_and_c3[:, : 2 * _WIDTH]), Column(_C3, c1_and_c3[:, 2 * _WIDTH :])
    job = Job(curve._domain, "decrypt", (key_column, c2.flat(rows), c1, c3), rows, rewrites=True)
    try:
        return execution.rewritten(job, lambda _, messages: messages)
    except InvalidRowError as error:
        at_fault = str(error).startswith(f"row 0: the {_CIPHERTEXT.name}")
        if len(error.rows) < rows or not at_fault or whole.causes is not None:
            raise
        raise InvalidRowError(f"{error}{_ADVICE}", error.rows) from None
