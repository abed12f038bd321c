"""The named curves."""

from .. import reference
from .._base.names import register
from .ecdsa import EcdsaCurve
from .edwards import EdwardsCurve
from .montgomery import MontgomeryCurve
from .secp256k1 import Secp256k1Curve
from .sm2 import Sm2Curve
from .sm9 import Sm9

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

register(sm2, "sm2p256v1", "curvesm2")
register(p256, "secp256r1", "nistp256", "prime256v1")
register(secp256k1, "k256")
register(p192, "secp192r1", "nistp192", "prime192v1")
register(p224, "secp224r1", "nistp224")
register(p384, "secp384r1", "nistp384")
register(p521, "secp521r1", "nistp521")
register(brainpoolP256r1)
register(brainpoolP384r1)
register(brainpoolP512r1)
register(x25519, "curve25519")
register(x448, "curve448")
register(ed25519, "edwards25519")
register(ed448, "edwards448")
register(sm9, "sm9bn256v1")
