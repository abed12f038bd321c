"""Ed25519 and Ed448 (RFC 8032), with contexts and prehashing. Keys and signatures are bytes."""

from dataclasses import dataclass

from . import _integers

__all__ = ["ED448", "ED25519", "Curve", "public_key", "sign", "verify"]

_Point = tuple[int, int]
_Fractions = tuple[int, int, int]  # x and y, and the denominator that they share

_IDENTITY = 0, 1
_LONGEST_CONTEXT = 255
_PREHASH_BYTES = 64


@dataclass(frozen=True)
class Curve:
    """a x^2 + y^2 = 1 + d x^2 y^2 modulo the prime p, with a generator (gx, gy) of prime order n.

    A point is (x, y), and the identity is (0, 1). The group operations trust their points.
    """

    name: str
    p: int
    a: int
    d: int
    gx: int
    gy: int
    n: int  # the RFC's L
    cofactor: int

    @property
    def generator(self) -> _Point:
        return self.gx, self.gy

    def add(self, first: _Point, second: _Point) -> _Point:
        """The whole group law."""
        return self._divided(self._sum((*first, 1), (*second, 1)))

    def multiply(self, k: int, point: _Point) -> _Point:
        """k times the point, for any integer k, which is not reduced modulo n."""
        x, y = point
        result, term = (*_IDENTITY, 1), (-x if k < 0 else x, y, 1)
        for bit in f"{abs(k):b}":
            result = self._sum(result, result)
            if bit == "1":
                result = self._sum(result, term)
        return self._divided(result)

    def encode_point(self, point: _Point) -> bytes:
        """y, with the parity of x as its top bit (5.1.2 and 5.2.2)."""
        x, y = point
        return (y | x % 2 << 8 * self._width - 1).to_bytes(self._width, "little")

    def decode_point(self, data: bytes) -> _Point:
        """Raises ValueError for anything that `encode_point` gives for no point of the curve."""
        odd, y = self._sign_and_y(data)
        if len(data) == self._width and y < self.p:
            x_squared = (y * y - 1) * pow(self.d * y * y - self.a, -1, self.p)
            x = _integers.square_root(x_squared, self.p)
            if x is not None and not (x == 0 and odd):
                return (x if x % 2 == odd else self.p - x), y
        raise ValueError(f"not the encoding of a point on {self.name}")

    @property
    def _width(self) -> int:
        return self.p.bit_length() // 8 + 1

    def _sign_and_y(self, data: bytes) -> tuple[int, int]:
        return divmod(int.from_bytes(data, "little"), 1 << 8 * self._width - 1)

    def _has_small_order(self, point: _Point) -> bool:
        return self.multiply(self.cofactor, point) == _IDENTITY

    def _sum(self, first: _Fractions, second: _Fractions) -> _Fractions:
        """x = (x1 y2 + x2 y1) / (1 + t) and y = (y1 y2 - a x1 x2) / (1 - t), t = d x1 x2 y1 y2.

        Neither denominator is ever zero, since a is a square and d is not (section 3).
        """
        (x1, y1, z1), (x2, y2, z2), p = first, second, self.p
        xx, yy, zz = x1 * x2 % p, y1 * y2 % p, z1 * z2 % p
        one, t = zz * zz % p, self.d * xx * yy % p
        x, y = zz * (x1 * y2 + x2 * y1) * (one - t), zz * (yy - self.a * xx) * (one + t)
        return x % p, y % p, (one + t) * (one - t) % p

    def _divided(self, point: _Fractions) -> _Point:
        x, y, z = point
        inverse = pow(z, -1, self.p)
        return x * inverse % self.p, y * inverse % self.p


# Section 5.1. d is -121665 / 121666, and gy is 4 / 5.
ED25519 = Curve(
    name="ed25519",
    p=2**255 - 19,
    a=-1,
    d=0x52036CEE_2B6FFE73_8CC74079_7779E898_00700A4D_4141D8AB_75EB4DCA_135978A3,
    gx=0x216936D3_CD6E53FE_C0A4E231_FDD6DC5C_692CC760_9525A7B2_C9562D60_8F25D51A,
    gy=0x66666666_66666666_66666666_66666666_66666666_66666666_66666666_66666658,
    n=2**252 + 0x14DEF9DE_A2F79CD6_5812631A_5CF5D3ED,
    cofactor=8,
)

# Section 5.2.
ED448 = Curve(
    name="ed448",
    p=2**448 - 2**224 - 1,
    a=1,
    d=-39081,
    gx=0x4F1970C6_6BED0DED_221D15A6_22BF36DA_9E146570_470F1767_EA6DE324 << 224
    | 0xA3D3A464_12AE1AF7_2AB66511_433B80E1_8B00938E_2626A82B_C70CC05E,
    gy=0x693F4671_6EB6BC24_88762037_56C9C762_4BEA7373_6CA39840_87789C1E << 224
    | 0x05A0C2D7_3AD3FF1C_E67C39C4_FDBD132C_4ED7C8AD_9808795B_F230FA14,
    n=2**446 - 0x8335DC16_3BB124B6_5129C96F_DE933D8D_723A70AA_DC873D6D_54A7BB0D,
    cofactor=4,
)


def public_key(curve: Curve, key: bytes) -> bytes:
    """Raises ValueError for a key of the wrong length."""
    scalar, _ = _expanded(curve, key)
    return curve.encode_point(curve.multiply(scalar, curve.generator))


def sign(
    curve: Curve, key: bytes, message: bytes, *, context: bytes = b"", prehash: bool = False
) -> bytes:
    """R||S. Raises ValueError for a key of the wrong length, or a context of over 255 bytes."""
    dom, signed = _dom(curve, context, prehash), _signed(curve, message, prehash)
    scalar, prefix = _expanded(curve, key)
    nonce = _reduced_hash(curve, dom + prefix + signed)
    r = curve.encode_point(curve.multiply(nonce, curve.generator))
    k = _reduced_hash(curve, dom + r + public_key(curve, key) + signed)
    return r + ((nonce + k * scalar) % curve.n).to_bytes(curve._width, "little")


def verify(
    curve: Curve,
    public_key: bytes,
    message: bytes,
    signature: bytes,
    *,
    context: bytes = b"",
    prehash: bool = False,
) -> bool:
    """Whether the key and the signature are valid. Neither the key nor R may have a small order.

    The equation is S B = R + k A on Ed25519, and the same times the cofactor on Ed448.
    """
    r, s = signature[: curve._width], int.from_bytes(signature[curve._width :], "little")
    if len(signature) != 2 * curve._width or s >= curve.n:
        return False
    try:
        dom = _dom(curve, context, prehash)
        key_point, r_point = curve.decode_point(public_key), curve.decode_point(r)
    except ValueError:
        return False
    if curve._has_small_order(key_point) or curve._has_small_order(r_point):
        return False
    k = _reduced_hash(curve, dom + r + public_key + _signed(curve, message, prehash))
    left = curve.multiply(s, curve.generator)
    right = curve.add(r_point, curve.multiply(k, key_point))
    factor = curve.cofactor if curve == ED448 else 1
    return curve.multiply(factor, left) == curve.multiply(factor, right)


def _hash(curve: Curve, data: bytes, length: int) -> bytes:
    import hashlib  # loads OpenSSL, which `import ecbatch` should not wait for

    if curve == ED448:
        return hashlib.shake_256(data).digest(length)
    return hashlib.sha512(data).digest()


def _reduced_hash(curve: Curve, data: bytes) -> int:
    return int.from_bytes(_hash(curve, data, 2 * curve._width), "little") % curve.n


def _expanded(curve: Curve, key: bytes) -> tuple[int, bytes]:
    """The secret scalar, and the prefix from which nonces come (5.1.5 and 5.2.5)."""
    width = curve._width
    if len(key) != width:
        raise ValueError(f"a private key of {curve.name} has {width} bytes")
    digest = _hash(curve, key, 2 * width)
    return _integers.clamped(digest[:width], curve.p.bit_length(), curve.cofactor), digest[width:]


def _signed(curve: Curve, message: bytes, prehash: bool) -> bytes:
    return _hash(curve, message, _PREHASH_BYTES) if prehash else message


def _dom(curve: Curve, context: bytes, prehash: bool) -> bytes:
    """dom2 or dom4 (section 2), which keeps the variants apart. Plain Ed25519 has none."""
    if len(context) > _LONGEST_CONTEXT:
        raise ValueError(f"a context has at most {_LONGEST_CONTEXT} bytes")
    variant = bytes([prehash, len(context)]) + context
    if curve == ED448:
        return b"SigEd448" + variant
    return b"SigEd25519 no Ed25519 collisions" + variant if context or prehash else b""
