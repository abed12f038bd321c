"""The reference's DER, and the package's calls for it, against cryptography."""

from collections.abc import Callable

from asn1crypto import core, parser
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

from ecbatch.reference import der

from ..seeds import SIGNERS, element


def _decoded(decode: Callable[[bytes], tuple[int, int]], data: bytes) -> tuple[int, int] | None:
    try:
        return decode(data)
    except ValueError:
        return None


def _framed(data: bytes) -> bytes:
    """As in der.cpp."""
    if not data or data[0] < 0x80:
        return data
    cut = 1 + data[0] % len(data)
    body = b"".join(bytes([2, len(part) % 256]) + part for part in (data[1:cut], data[cut:]))
    return element(0x30, body[:255])


def _however_padded(data: bytes) -> tuple[int, int]:
    """By asn1crypto, which also reads BER, so the headers must be those that it would write."""
    body = parser.parse(data, strict=True)[4]
    r = parser.parse(body)[4]
    s = parser.parse(body[parser.peek(body) :], strict=True)[4]
    integers = b"".join(parser.emit(0, 0, core.Integer.tag, each) for each in (r, s))
    if not r or not s or data != parser.emit(0, 1, core.Sequence.tag, integers):
        raise ValueError("these are not two integers")
    return int.from_bytes(r, "big"), int.from_bytes(s, "big")


def check(data: bytes) -> bool:
    data = _framed(data)
    pair = _decoded(decode_dss_signature, data)
    assert _decoded(der.decode_signature, data) == pair
    if pair is not None:
        assert der.encode_signature(*pair) == data

    padded = _decoded(_however_padded, data)
    for curve in SIGNERS:
        raw, ok = curve.signatures_from_der([data, b"\1"], False, errors="mask", device="cpu")
        assert ok.tolist() == [bool(padded and all(0 < each < curve.n for each in padded)), False]
        if ok[0]:
            assert tuple(int.from_bytes(half, "big") for half in raw[0].reshape(2, -1)) == padded

        good = pair is not None and all(0 < value < curve.n for value in pair)
        # A row of another length follows, which a read past the first would reach.
        raw, ok = curve.signatures_from_der([data, b"\1"], errors="mask", device="cpu")
        assert ok.tolist() == [good, False]
        if good:
            assert tuple(int.from_bytes(half, "big") for half in raw[0].reshape(2, -1)) == pair
            assert curve.signatures_to_der(raw[0], device="cpu") == [data]
    return pair is not None
