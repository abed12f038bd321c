"""The named curves."""

from typing import Any

from . import reference
from ._ecdsa import EcdsaCurve
from ._edwards import EdwardsCurve
from ._errors import shown
from ._montgomery import MontgomeryCurve
from ._secp256k1 import Secp256k1Curve
from ._sm2 import Sm2Curve
from ._sm9 import Sm9

sm2 = Sm2Curve(reference.SM2)
p256 = EcdsaCurve(reference.P256)
secp256k1 = Secp256k1Curve(reference.SECP256K1, low_s=True)
p192 = EcdsaCurve(reference.P192)
p224 = EcdsaCurve(reference.P224)
p384 = EcdsaCurve(reference.P384)
p521 = EcdsaCurve(reference.P521)
brainpoolP256r1 = EcdsaCurve(reference.BRAINPOOL_P256R1)
brainpoolP384r1 = EcdsaCurve(reference.BRAINPOOL_P384R1)
brainpoolP512r1 = EcdsaCurve(reference.BRAINPOOL_P512R1)
x25519 = MontgomeryCurve(reference.rfc7748.X25519)
x448 = MontgomeryCurve(reference.rfc7748.X448)
ed25519 = EdwardsCurve(reference.rfc8032.ED25519)
ed448 = EdwardsCurve(reference.rfc8032.ED448)
sm9 = Sm9()

MAIN_CURVES = (sm2, p256, secp256k1)
CURVES = (*MAIN_CURVES, p192, p224, p384, p521, brainpoolP256r1, brainpoolP384r1, brainpoolP512r1)
MONTGOMERY_CURVES = (x25519, x448)
EDWARDS_CURVES = (ed25519, ed448)
_NAMED: tuple[Any, ...] = (*CURVES, *MONTGOMERY_CURVES, *EDWARDS_CURVES, sm9)
_NIST = {192: p192, 224: p224, 256: p256, 384: p384, 521: p521}
_BY_NAME = {
    **{known.name.lower(): known for known in _NAMED},
    **{f"secp{bits}r1": known for bits, known in _NIST.items()},
    **{f"nistp{bits}": known for bits, known in _NIST.items()},
    **dict.fromkeys(("sm2p256v1", "curvesm2"), sm2),
    "sm9bn256v1": sm9,
    "prime192v1": p192,
    "prime256v1": p256,
    "k256": secp256k1,
    "curve25519": x25519,
    "curve448": x448,
    "edwards25519": ed25519,
    "edwards448": ed448,
}


def curve(name: str) -> Any:
    """The curve with that name or alias, such as "P-256", in any case."""
    if not isinstance(name, str):
        raise TypeError(f"the name of a curve is a str, not {type(name).__name__}")
    found = _BY_NAME.get(name.lower().replace("-", "").replace("_", "").replace(" ", ""))
    if found is None:
        names = ", ".join(known.name for known in _NAMED)
        raise ValueError(f"unknown curve {shown(name)}: choose from {names}")
    return found


# So that the pickle of a curve names nothing private.
curve.__module__ = "ecbatch"
