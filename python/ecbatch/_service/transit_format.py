"""The requests of Vault's Transit engine for signing and verifying, read into calls of ours."""

import binascii
import hashlib
from base64 import b64decode
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from .._base.errors import shown
from .._ops.options import HASHES
from . import limits
from .replies import Refusal, malformed

_PREFIX = "vault:v1:"
_SHA2 = {f"sha2-{bits}": f"sha{bits}" for bits in (224, 256, 384, 512)}
_SHA3 = {f"sha3-{bits}": f"sha{bits}" for bits in (224, 256, 384, 512)}  # by its length
_HASH_OF_LENGTH = {HASHES[name]: name for name in _SHA2.values()}
_TO_URL_SAFE, _FROM_URL_SAFE = bytes.maketrans(b"+/", b"-_"), str.maketrans("-_+/=", "+/???")


class SignItem(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    input: str | None = None
    reference: str | None = None
    context: str | None = None


class VerifyItem(SignItem, gc=False):
    signature: str | None = None


class Body(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    name: str | None = None  # of the key, which hvac repeats here
    input: str | None = None
    prehashed: bool | None = None
    hash_algorithm: str | None = None
    marshaling_algorithm: str | None = None
    # For derived keys and for RSA. Clients send them empty when they are not set.
    context: str | None = None
    signature_algorithm: str | None = None
    salt_length: str | None = None


class SignBody(Body, gc=False):
    key_version: int | None = None
    batch_input: list[SignItem] | None = None


class VerifyBody(Body, gc=False):
    signature: str | None = None
    batch_input: list[VerifyItem] | None = None


# Not strict, since the `vault` command sends every value as a string.
_DECODERS: dict[str, msgspec.json.Decoder[Any]] = {
    "sign": msgspec.json.Decoder(SignBody, strict=False),
    "verify": msgspec.json.Decoder(VerifyBody, strict=False),
}


class BadItem(ValueError):
    """Fails one item of a batch, or a request that has no batch."""


def read_body(action: str, text: bytes) -> Any:
    # Counted first, since an empty item takes twenty times its bytes once it is decoded.
    if len(text) > limits.BATCH_ITEMS and text.count(b"{") > 4 * limits.BATCH_ITEMS:
        raise _too_many_items()
    try:
        body = _DECODERS[action].decode(text or b"{}")
    except (msgspec.DecodeError, UnicodeError) as error:
        raise malformed(error) from None
    for name in "context", "signature_algorithm", "salt_length":
        if getattr(body, name):
            raise Refusal(400, f"{name} is not supported")
    if action == "sign" and body.key_version not in (None, 0, 1):
        raise Refusal(400, "a key has only the version 1")
    if body.batch_input is not None:
        _check_batch(action, body)
    elif action == "verify" and body.signature is None:
        raise Refusal(400, "missing 'signature' to verify")
    return body


def _check_batch(action: str, body: Any) -> None:
    items = body.batch_input
    if not items:
        raise Refusal(400, "missing batch input to process")
    if len(items) > limits.BATCH_ITEMS:
        raise _too_many_items()
    if body.input or (action == "verify" and body.signature):
        raise Refusal(400, "beside batch_input, input and signature belong in its items")
    if action == "verify" and any(item.signature is None for item in items):
        raise Refusal(400, "some elements of batch_input are missing 'signature'")


def _too_many_items() -> Refusal:
    return Refusal(413, f"batch_input has at most {limits.BATCH_ITEMS:,} items")


class Scheme(NamedTuple):
    """How a request's inputs are signed."""

    options: dict[str, Any]
    # If the call takes digests: the hash that the library knows for each length that they may have.
    hashes: dict[int, str | None] | None
    first_hash: str | None  # one of hashlib's, if the service has to hash the inputs itself
    is_jws: bool

    def operand(self, text: str) -> bytes:
        try:
            value = _from_base64(text)
        except ValueError:
            raise BadItem("unable to decode input: illegal base64 data") from None
        if self.first_hash is not None:
            return hashlib.new(self.first_hash, value).digest()
        if self.hashes is not None and len(value) not in self.hashes:
            lengths = " or ".join(map(str, self.hashes))
            raise BadItem(f"a prehashed input has {lengths} bytes, not {len(value)}")
        return value

    def options_for(self, operand: bytes) -> dict[str, Any]:
        name = None if self.hashes is None else self.hashes[len(operand)]
        return self.options if name is None else {**self.options, "hash": name}

    def read_signature(self, text: str) -> bytes:
        if not text.startswith(_PREFIX):
            is_versioned = text.startswith("vault:v")
            raise BadItem(
                f"invalid signature: {'not of version 1' if is_versioned else 'no prefix'}"
            )
        digits = text[len(_PREFIX) :]
        try:
            return _from_base64(digits, self.is_jws)
        except ValueError:
            raise BadItem("invalid base64 signature value") from None

    def written(self, signature: bytes) -> str:
        digits = binascii.b2a_base64(signature, newline=False)
        return _PREFIX + (digits.translate(_TO_URL_SAFE, b"=") if self.is_jws else digits).decode()


def scheme_of(curve: str, body: Body, in_path: str | None) -> Scheme:
    named = {each for each in (in_path, body.hash_algorithm) if each}
    if len(named) > 1:
        raise Refusal(400, "the request names two hash algorithms")
    marshaling = "asn1" if body.marshaling_algorithm is None else body.marshaling_algorithm
    return _scheme(curve, named.pop() if named else None, bool(body.prehashed), marshaling)


@lru_cache(maxsize=1024)
def _scheme(curve: str, algorithm: str | None, prehashed: bool, marshaling: str) -> Scheme:
    if marshaling not in ("asn1", "jws"):
        raise Refusal(400, f"invalid marshaling type {shown(marshaling)}")
    is_jws = marshaling == "jws"
    options = {"encoding": "raw" if is_jws else "der"}
    if curve in ("ed25519", "ed448"):
        # Vault takes its own default as if nothing had been given, and clients send it.
        if prehashed or algorithm not in (None, "sha2-256"):
            raise Refusal(400, "only pure EdDSA is supported: no prehashed or hash_algorithm")
        return Scheme({}, None, None, is_jws)
    if curve == "sm2":
        if algorithm not in (None, "sm3"):
            raise Refusal(400, "the hash algorithm of an SM2 key is sm3")
        return Scheme(options, {32: None} if prehashed else None, None, is_jws)
    if algorithm is None and prehashed:
        return Scheme(options, dict(_HASH_OF_LENGTH), None, is_jws)
    algorithm = algorithm or "sha2-256"
    if (name := _SHA2.get(algorithm) or _SHA3.get(algorithm)) is None:
        raise Refusal(400, f"invalid hash algorithm {shown(algorithm)}")
    if algorithm in _SHA2 and not prehashed:
        return Scheme({**options, "hash": name}, None, None, is_jws)
    first_hash = None if prehashed else algorithm.replace("-", "_")
    return Scheme(options, {HASHES[name]: name}, first_hash, is_jws)


def _from_base64(text: str, is_jws: bool = False) -> bytes:
    """As Go reads it: padded, or for JWS URL-safe and not, and with line breaks anywhere."""
    text = text.replace("\n", "").replace("\r", "")
    if is_jws:
        text = text.translate(_FROM_URL_SAFE) + "=" * (-len(text) % 4)
    if len(text) % 4 or text.endswith("==="):
        raise ValueError
    return b64decode(text, validate=True)
