"""An SM9 signature in DER: SEQUENCE { h OCTET STRING, S BIT STRING }, which has one length."""

_BEFORE_H = bytes.fromhex("3066 0420")
_BEFORE_S = bytes.fromhex("0342 00 04")  # no unused bits, and an uncompressed point


def signature_to_der(signature: bytes) -> bytes:
    """From h||x||y, which it does not look into. Raises ValueError unless that has 96 bytes."""
    if len(signature) != 96:
        raise ValueError("an SM9 signature has 96 bytes")
    return _BEFORE_H + signature[:32] + _BEFORE_S + signature[32:]


def signature_from_der(data: bytes) -> bytes:
    """h||x||y. Raises ValueError unless the data is strict DER."""
    signature = data[4:36] + data[40:]
    if len(signature) != 96 or signature_to_der(signature) != data:
        raise ValueError("not an SM9 signature in strict DER")
    return signature
