"""The calls that each kind of key serves, and the arguments that a request may give them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec

from .._base import names
from .._base.domain import Domain
from .._ops.calls import RowCall, is_small_integer, row_call

# A call binds its first parameter to the private key, the public key, or the public key's x. Each
# is a whole scheme: none multiplies a key by a point of the caller's and returns more than `ecdh`.
_OF_A_PUBLIC_KEY = ("verify", "verify_digest", "schnorr_verify", "encrypt")
_OF_A_PRIVATE_KEY = (
    *("public_keys", "sign", "sign_digest", "sign_recoverable", "schnorr_sign"),
    *("ecdh", "decrypt", "exchange_finish", *_OF_A_PUBLIC_KEY),
)
_TOWARDS_AN_IDENTITY = ("encapsulate", "encrypt", "exchange_start")
_CALLS = {
    "public": _OF_A_PUBLIC_KEY,
    "private": _OF_A_PRIVATE_KEY,
    # Those of SM9.
    "sign_master_public": ("verify",),
    "sign_master": ("sign_master_public", "sign_keys", "verify"),
    "sign": ("sign", "verify"),
    "encrypt_master_public": _TOWARDS_AN_IDENTITY,
    "encrypt_master": (
        *("encrypt_master_public", "encrypt_keys", "exchange_keys"),
        *_TOWARDS_AN_IDENTITY,
    ),
    "encrypt": ("decapsulate", "decrypt", "exchange_finish", *_TOWARDS_AN_IDENTITY),
}
ALL_CALLS = sorted({name for calls in _CALLS.values() for name in calls})
PRIVATE_PARAMETERS = ("keys", "master")
# A request may give these options and no other, so not `unsafe_nonces` or `device`.
_OPTIONS = {
    "deterministic": bool,
    "encoding": str,
    "hash": str,
    "hid": int,
    "initiator": bool,
    "length": int,
    "low_s": bool,
    "prefix": bool,
    "prehash": bool,
    "unsafe_any_length": bool,
}
# More than any result takes beyond its message and `length`.
_RESULT_BYTES = 160
_SLOW_SECONDS = 5e-3


@dataclass(frozen=True, eq=False)
class Call:
    name: str
    method: Callable[..., Any]
    domain: Domain
    known: RowCall
    held: tuple[str, ...]  # the parameters that the key fills
    operands: tuple[str, ...]  # the others that take a value a row
    options: tuple[str, ...]
    decoder: msgspec.json.Decoder[Any]

    @property
    def is_slow_on_gpu(self) -> bool:
        """However few its rows are, as with a pairing."""
        return self.known.operation.cost.latency >= _SLOW_SECONDS

    def arguments_in(self, text: bytes) -> dict[str, Any]:
        """From a JSON object, in which bytes are base64. A null leaves an argument out."""
        given = msgspec.structs.asdict(self.decoder.decode(text or b"{}"))
        return {name: value for name, value in given.items() if value is not None}

    def bytes_a_row(self, arguments: Mapping[str, Any]) -> int:
        """What each row adds to a request's weight, given its options and single values."""
        singles = sum(len(value) for value in arguments.values() if isinstance(value, bytes))
        length = arguments.get("length", 0) if "length" in self.options else 0
        return _RESULT_BYTES + singles + (length if length in range(1 << 17) else 0)


@cache
def calls_of(curve_name: str, kind: str) -> dict[str, Call]:
    curve = names.curve(curve_name)
    return {name: _call(curve, name) for name in _CALLS[kind] if hasattr(curve, name)}


def _call(curve: Any, name: str) -> Call:
    method = getattr(curve, name)
    known = row_call(method, "the service")
    parameters = list(known.signature.parameters)
    # In `ecdh`, `public_keys` comes second, and is the peer's.
    held = [parameters[0], *(each for each in parameters[1:] if each == "keys")]
    operands = [each for each in known.operands if each not in held]
    options = [each for each in parameters if each in _OPTIONS and each not in operands]
    types: dict[str, Any] = {
        each: int if is_small_integer(known.operands[each]) else bytes for each in operands
    }
    types |= {each: _OPTIONS[each] for each in options}
    fields: list[Any] = [(each, kind | None, None) for each, kind in types.items()]
    arguments = msgspec.defstruct("Arguments", fields, forbid_unknown_fields=True)
    return Call(
        name,
        method,
        curve._domain,
        known,
        *(tuple(held), tuple(operands), tuple(options)),
        msgspec.json.Decoder(arguments),
    )
