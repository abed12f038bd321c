"""`ecbatch.curve`, as type checkers see it. The function is in a layer that knows no curve."""

from typing import Any, Literal, overload

from .ecdsa import EcdsaCurve
from .edwards import EdwardsCurve
from .montgomery import MontgomeryCurve
from .secp256k1 import Secp256k1Curve
from .sm2 import Sm2Curve
from .sm9 import Sm9

@overload
def curve(name: Literal["sm2", "SM2", "sm2p256v1"]) -> Sm2Curve: ...
@overload
def curve(name: Literal["sm9", "SM9"]) -> Sm9: ...
@overload
def curve(name: Literal["secp256k1"]) -> Secp256k1Curve: ...
@overload
def curve(
    name: Literal["p192", "p224", "p256", "p384", "p521"]
    | Literal["P-192", "P-224", "P-256", "P-384", "P-521"]
    | Literal["secp192r1", "secp224r1", "secp256r1", "secp384r1", "secp521r1", "prime256v1"]
    | Literal["brainpoolP256r1", "brainpoolP384r1", "brainpoolP512r1"],
) -> EcdsaCurve: ...
@overload
def curve(name: Literal["ed25519", "ed448", "Ed25519", "Ed448"]) -> EdwardsCurve: ...
@overload
def curve(name: Literal["x25519", "x448", "X25519", "X448"]) -> MontgomeryCurve: ...

# With a union of the classes, a checker would refuse every call that one of them lacks, as `sign`.
@overload
def curve(name: str) -> Any: ...
