"""Hashing to a curve by the simplified SWU map (RFC 9380)."""

from collections.abc import Sequence
from dataclasses import replace

from . import hashes
from .curves import Curve, Point

__all__ = ["expand_message_xmd", "hash_to_curve", "map_to_curve"]

# The hash, Z and L. SM2 is not in the RFC; its Z is the one that appendix H.2 finds.
_SUITES = {
    "p256": ("sha256", -10, 48),
    "p384": ("sha384", -12, 72),
    "p521": ("sha512", -4, 98),
    "secp256k1": ("sha256", -11, 48),
    "sm2": ("sm3", -9, 48),
}

# The curve that is isogenous to secp256k1 (8.7), and the isogeny (E.1): the numerator and the
# denominator of x and then of y, each from its constant term up.
_ISOGENOUS_A = 0x3F8731AB_DD661ADC_A08A5558_F0F5D272_E953D363_CB6F0E5D_405447C0_1A444533
_ISOGENOUS_B = 1771
_ISOGENY = (
    (
        0x8E38E38E_38E38E38_E38E38E3_8E38E38E_38E38E38_E38E38E3_8E38E38D_AAAAA8C7,
        0x07D3D4C8_0BC321D5_B9F315CE_A7FD44C5_D595D2FC_0BF63B92_DFFF1044_F17C6581,
        0x534C328D_23F234E6_E2A413DE_CA25CAEC_E4506144_037C4031_4ECBD0B5_3D9DD262,
        0x8E38E38E_38E38E38_E38E38E3_8E38E38E_38E38E38_E38E38E3_8E38E38D_AAAAA88C,
    ),
    (
        0xD3577119_3D94918A_9CA34CCB_B7B640DD_86CD4095_42F8487D_9FE6B745_781EB49B,
        0xEDADC6F6_4383DC1D_F7C4B2D5_1B542254_06D36B64_1F5E41BB_C52A5661_2A8C6D14,
        1,
    ),
    (
        0x4BDA12F6_84BDA12F_684BDA12_F684BDA1_2F684BDA_12F684BD_A12F684B_8E38E23C,
        0xC75E0C32_D5CB7C0F_A9D0A54B_12A0A6D5_647AB046_D686DA6F_DFFC90FC_201D71A3,
        0x29A61946_91F91A73_715209EF_6512E576_722830A2_01BE2018_A765E85A_9ECEE931,
        0x2F684BDA_12F684BD_A12F684B_DA12F684_BDA12F68_4BDA12F6_84BDA12F_38E38D84,
    ),
    (
        0xFFFFFFFF_FFFFFFFF_FFFFFFFF_FFFFFFFF_FFFFFFFF_FFFFFFFF_FFFFFFFE_FFFFF93B,
        0x7A06534B_B8BDB49F_D5E9E663_2722C298_9467C1BF_C8E8D978_DFB425D2_685C2573,
        0x6484AA71_6545CA2C_F3A70C3F_A8FE337E_0A3D2116_2F0D6299_A7BF8192_BFD2A76F,
        1,
    ),
)


def hash_to_curve(curve: Curve, message: bytes, dst: bytes) -> Point:
    """The random-oracle encoding (3). Raises ValueError for an empty dst."""
    name, _, length = _SUITES[curve.name]
    uniform = expand_message_xmd(name, message, dst, 2 * length)
    u0, u1 = (int.from_bytes(half, "big") for half in (uniform[:length], uniform[length:]))
    return curve.add(map_to_curve(curve, u0), map_to_curve(curve, u1))


def expand_message_xmd(name: str, message: bytes, dst: bytes, length: int) -> bytes:
    """So many uniform bytes (5.3.1). Raises ValueError for an empty dst."""
    if not dst:
        raise ValueError("dst must not be empty")
    if len(dst) > 255:
        dst = hashes.digest(name, b"H2C-OVERSIZE-DST-" + dst)
    dst += bytes([len(dst)])
    padding = bytes(hashes._BLOCK_SIZES[name])
    first = hashes.digest(name, padding + message + length.to_bytes(2, "big") + b"\0" + dst)
    blocks, block = b"", bytes(len(first))
    while len(blocks) < length:
        mixed = bytes(a ^ b for a, b in zip(first, block, strict=True))
        block = hashes.digest(name, mixed + bytes([len(blocks) // len(first) + 1]) + dst)
        blocks += block
    return blocks[:length]


def map_to_curve(curve: Curve, u: int) -> Point:
    """The point for u modulo p (6.6.2 and 6.6.3)."""
    p, z = curve.p, _SUITES[curve.name][1]
    if curve.a != 0:
        return _simplified_swu(curve, z, u % p)
    x, y = _simplified_swu(replace(curve, a=_ISOGENOUS_A, b=_ISOGENOUS_B), z, u % p)
    x_top, x_bottom, y_top, y_bottom = (_evaluate(polynomial, x) for polynomial in _ISOGENY)
    return x_top * pow(x_bottom, -1, p) % p, y * y_top * pow(y_bottom, -1, p) % p


def _simplified_swu(curve: Curve, z: int, u: int) -> tuple[int, int]:
    p, a, b = curve.p, curve.a, curve.b
    t = (z * z * u**4 + z * u * u) % p
    x = -b * pow(a, -1, p) * (1 + pow(t, -1, p)) if t else b * pow(z * a, -1, p)
    odd = u % 2 == 1
    point = curve.lift_x(x % p, odd) or curve.lift_x(z * u * u * x % p, odd)
    assert point is not None
    return point


def _evaluate(polynomial: Sequence[int], x: int) -> int:
    return sum(coefficient * x**power for power, coefficient in enumerate(polynomial))
