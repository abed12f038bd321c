"""The readable implementation behind ``device="reference"``, on plain Python integers.

It shares nothing with the native code, so that each can check the other. It is slow and not
constant time: do not give it keys that matter.

Its functions take one value at a time. There is a module for each standard: `ecdsa`, `rfc6979`
(deterministic nonces), `der` (signatures), `bip340`, `bitcoin`, `sm2`, `sm9`, `rfc7748` (X25519 and
X448), `rfc8032` (EdDSA), `rfc9380` (hashing to a curve) and `hashes`. The named Weierstrass curves
are `SM2`, `SECP256K1`, `P192`, `P224`, `P256`, `P384`, `P521`, `BRAINPOOL_P256R1`,
`BRAINPOOL_P384R1` and `BRAINPOOL_P512R1`. Each is a `reference.Curve`, on which a point is a pair
of ints, or None for infinity.
"""

from . import (
    bip340,
    bitcoin,
    curves,
    der,
    ecdsa,
    hashes,
    rfc6979,
    rfc7748,
    rfc8032,
    rfc9380,
    sm2,
    sm9,
)
from .curves import (
    BRAINPOOL_P256R1,
    BRAINPOOL_P384R1,
    BRAINPOOL_P512R1,
    P192,
    P224,
    P256,
    P384,
    P521,
    SECP256K1,
    SM2,
    Curve,
)

__all__ = [
    "BRAINPOOL_P256R1",
    "BRAINPOOL_P384R1",
    "BRAINPOOL_P512R1",
    "P192",
    "P224",
    "P256",
    "P384",
    "P521",
    "SECP256K1",
    "SM2",
    "Curve",
    "bip340",
    "bitcoin",
    "curves",
    "der",
    "ecdsa",
    "hashes",
    "rfc6979",
    "rfc7748",
    "rfc8032",
    "rfc9380",
    "sm2",
    "sm9",
]
