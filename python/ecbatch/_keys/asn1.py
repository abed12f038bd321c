"""What the readers of DER and BER share. asn1crypto does the decoding."""

from typing import Any

from asn1crypto import algos, core, parser

# The library takes quadratic time over a tag or an arc of an OID, which is a run of high bytes.
_HIGH_BIT = bytes(byte >> 7 for byte in range(256))
_TOO_LONG_A_RUN = b"\1" * 4096

Algorithm = algos.AlgorithmIdentifier


def structure(*fields: tuple[Any, ...]) -> Any:
    """A SEQUENCE of these fields: each a name, a type, and perhaps options."""
    return type("Structure", (core.Sequence,), {"_fields": list(fields)})


def decoded(schema: Any, der: bytes, *, whole: bool = True) -> Any:
    """Raises unless `der` has that type. Unless it is `whole`, other bytes may follow."""
    if _TOO_LONG_A_RUN in der.translate(_HIGH_BIT):
        raise ValueError("a tag or an OID is too long")
    value = schema.load(der, strict=whole)
    # The library checks a field's type only when it is asked for, and allows further fields.
    fields = [value[i] for i in range(len(value))] if isinstance(value, core.Sequence) else []
    if fields and len(fields) > len(schema._fields):
        raise ValueError("the structure has more fields")
    return value


def is_absent(value: Any) -> bool:
    return isinstance(value, core.Void)


def encoding_of(value: Any) -> bytes:
    """Without an explicit tag, and empty if it is absent.

    The library's `dump` takes a length that ends in 80 for BER's indefinite one, and encodes such a
    value anew, which fails for an algorithm that it does not know.
    """
    if is_absent(value):
        return b""
    inner = value.parsed if isinstance(value, core.Any) else value
    return bytes(parser.emit(inner.class_, inner.method, inner.tag, inner.contents))


def oid_of(value: Any) -> str:
    """Raises for one that is too long to be real, since a message may show it."""
    if len(value.contents) > 32:
        raise ValueError("the OID is too long")
    return str(value.dotted)


def parts_of(algorithm: Any) -> tuple[str, bytes]:
    """The OID of an AlgorithmIdentifier, and the encoding of its parameters, if any."""
    plain = decoded(Algorithm, encoding_of(algorithm))
    return oid_of(plain["algorithm"]), encoding_of(plain["parameters"])


def algorithm(oid: str, parameters: Any = None) -> Any:
    return Algorithm({"algorithm": oid, "parameters": parameters})


def octets_of(bits: Any) -> bytes:
    """Of a BIT STRING. BouncyCastle has counted the zeros that end a point as unused bits."""
    unused, octets = bits.contents[0], bytes(bits.contents[1:])
    if bits.method or unused > 7 or (unused and octets[-1] & ((1 << unused) - 1)):
        raise ValueError("the bits are not whole bytes")
    return octets
