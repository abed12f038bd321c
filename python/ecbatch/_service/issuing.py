"""The limits on issuing SM9 keys, which depend on a request's values."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .access import Token
from .calls import Call
from .keys import HeldKey
from .replies import Refusal

CALLS = frozenset(("sign_keys", "encrypt_keys", "exchange_keys"))
# These differ only in their default `hid`.
_TWINS = frozenset(("encrypt_keys", "exchange_keys"))


def check_request(token: Token, key: HeldKey, call: Call, arguments: Mapping[str, Any]) -> None:
    if call.name in _TWINS and not token.allow[key.name] >= _TWINS:
        default = call.known.signature.parameters["hid"].default
        if arguments.get("hid", default) != default:
            raise Refusal(
                403, "permission denied: another hid needs both encrypt_keys and exchange_keys"
            )
    if token.identity_prefix and not _all_start(arguments["identities"], token.identity_prefix):
        raise Refusal(403, "permission denied: an identity lacks the token's prefix")


def check_result(master: HeldKey, held: Iterable[HeldKey], issued: Any) -> None:
    """A user's key that the service holds is not issued, or its `allow` would limit nothing."""
    for key in held:
        if key.public == master.public and key.kind in ("sign", "encrypt"):
            words = np.frombuffer(key.private, np.uint64)
            rows = np.frombuffer(issued, np.uint64).reshape(-1, len(words))
            # Each word of each row is read, whatever the earlier ones were.
            if not np.bitwise_or.reduce(rows ^ words, axis=1).all():
                raise Refusal(403, "permission denied: the service holds an identity's key")


def _all_start(identities: Any, prefix: bytes) -> bool:
    if isinstance(identities, bytes):
        return identities.startswith(prefix)
    # A null is a bad row, and gets no key.
    starts = pc.starts_with(identities.cast(pa.large_binary()), pattern=prefix)
    return bool(pc.all(starts, min_count=0).as_py())
