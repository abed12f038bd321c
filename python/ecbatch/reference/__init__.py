"""The readable implementation behind ``device="reference"``, on plain Python integers.

It shares nothing with the native code, so that each can check the other. It is slow and not
constant time: do not give it keys that matter.
"""

from . import curves, der, ecdsa, hashes, rfc6979, sm2
from .curves import P256, SECP256K1, SM2, Curve

__all__ = [
    "P256",
    "SECP256K1",
    "SM2",
    "Curve",
    "curves",
    "der",
    "ecdsa",
    "hashes",
    "rfc6979",
    "sm2",
]
