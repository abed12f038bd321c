"""Compact tokens, against a regular expression for their form and PyJWT for their verdict."""

import base64
import functools
import re
import warnings

import jwt
import numpy as np
from cryptography.hazmat.primitives.asymmetric import ed25519

import ecbatch
from ecbatch import _native

from ..choices import Choices

_KEY = ed25519.Ed25519PrivateKey.from_private_bytes(bytes(32))
_WIDTH = 66  # a little more than a good signature has
_PART = r"((?:[\w-]{4})*(?:[\w-]{2,3})?)"
_TOKEN = re.compile(rf"({_PART}\.{_PART})\.{_PART}".encode())
_HEADERS = '{"alg":"EdDSA","kid":"k"}', '{"alg":"EdDSA"}', '{"kid":"k","alg":"EdDSA","crit":["a"]}'


@functools.cache
def _jwk() -> dict[str, object]:
    return dict(jwt.get_algorithm_by_name("EdDSA").to_jwk(_KEY.public_key(), True), kid="k")


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _by_pyjwt(token: bytes) -> bool:
    try:
        header = jwt.PyJWS().decode_complete(token, _KEY.public_key(), ["EdDSA"])["header"]
    except jwt.PyJWTError:
        return False
    return bool(header.get("kid", "k") == "k")


def check(data: bytes) -> bool:
    choices = Choices(data)
    header = choices.edited(choices.one_of(_HEADERS)).encode(errors="surrogatepass")
    message = f"{_encoded(header)}.{_encoded(choices.raw(choices.below(40)))}"
    good = f"{message}.{_encoded(_KEY.sign(message.encode()))}"
    token = choices.edited(good).encode(errors="surrogatepass")

    row = np.frombuffer(token, np.uint8)[None]
    messages, signatures, sizes, _, headers = _native.split_tokens((row, None), _WIDTH, 1)
    match = _TOKEN.fullmatch(token)
    signature = base64.urlsafe_b64decode(match[4] + b"==") if match else b""
    if match and _encoded(signature).encode() == match[4]:
        kept = signature if len(signature) <= _WIDTH else b""
        assert (_native.to_bytes(messages), headers) == ([match[1]], [match[2]])
        assert (sizes[0], signatures[0].tobytes()) == (len(kept), kept.ljust(_WIDTH, b"\0"))
    else:
        assert headers == []

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        valid = bool(ecbatch.jws.verify_signatures(token, _jwk(), device="cpu")[0])
    # PyJWT also takes padding, a name that comes twice, and JSON that is not UTF-8.
    assert not valid or (token == good.encode() and _by_pyjwt(token))
    assert valid or token != good.encode() or header.decode(errors="replace") not in _HEADERS[:2]
    return valid
