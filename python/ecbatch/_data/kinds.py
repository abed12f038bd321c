"""The operands of a curve, whose widths are those of its p and its n."""

from .._native import Reading
from .columns import Kind

# SHA-256 and SM3 count its bits in a 64-bit word.
MESSAGE = Kind("message", Reading.TEXT, longest=2**61 - 1)
LONGEST_STREAM = (2**32 - 1) * 32  # SM3's KDF counts its blocks in 32 bits, from 1.
# A whole ciphertext of SM2 or SM9, and the parts of fixed length that the host cuts from it.
CIPHERTEXT = Kind("ciphertext", Reading.HEX)
C1 = Kind("ciphertext's C1", Reading.HEX, (64,))
C3 = Kind("ciphertext's C3", Reading.HEX, (32,))
DEFAULT_USER_ID = b"1234567812345678"  # of SM2, by GM/T 0009
# A SubjectPublicKeyInfo or a certificate, as DER or as text.
KEY_INFO = Kind("public key", Reading.TEXT)

_FOR_A_FILE = "load_private_key reads PEM and base64"


def width_of(modulus: int) -> int:
    return (modulus.bit_length() + 7) // 8


def small_integer(name: str) -> Kind:
    return Kind(name, Reading.INTEGER, (8,), is_small_integer=True)


class Kinds:
    def __init__(self, p: int, n: int) -> None:
        self.p_width, self.n_width = x, k = width_of(p), width_of(n)
        self.scalar = Kind("scalar", Reading.INTEGER, (k,), k)
        lost_zeros = "if it has lost its leading zeros, pass it as an int, or as hex after 0x"
        sign_byte = "if it starts with the 00 of Java's BigInteger, cut that, or put 0x first"
        self.key = Kind(
            "private key",
            Reading.INTEGER,
            (k,),
            k,
            mistakes=((k + 1, sign_byte), *((short, lost_zeros) for short in range(1, k))),
            tells_length=True,
            if_not_hex=f"it needs {2 * k} digits; {lost_zeros}; {_FOR_A_FILE}",
        )
        self.nonce = Kind("nonce", Reading.INTEGER, (k,), k)
        # With coordinates of one byte, the compressed form would be as long as x||y.
        forms = (2 * x, 2 * x + 1, x + 1) if x > 1 else (2, 3)
        self.point = Kind("point", Reading.HEX, forms, x)
        self.public_key = Kind("public key", Reading.HEX, forms, x)
        self.signature = Kind(
            "signature", Reading.HEX, (2 * k,), k, "; for DER, pass encoding='der'"
        )
        self.der_signature = Kind("signature", Reading.HEX)
        # The longest signature, as der::longest has it, and a byte for its length.
        body = 2 * (3 + k)
        self.der_room = (2 if body < 0x80 else 3) + body + 1


class CfrgKinds:
    """In byte form only. The last three are for the Edwards curves."""

    def __init__(self, width: int) -> None:
        self.width = width
        with_public_key = (
            "libsodium and Go put the public key after it, so pass only the seed, its first half"
        )
        self.key = Kind(
            "private key",
            Reading.HEX,
            (width,),
            mistakes=((2 * width, with_public_key),),
            tells_length=True,
            if_not_hex=f"it needs {2 * width} digits; {_FOR_A_FILE}",
        )
        self.public_key = Kind("public key", Reading.HEX, (width,))
        self.signature = Kind("signature", Reading.HEX, (2 * width,))
        self.scalar = Kind("scalar", Reading.LITTLE_ENDIAN, (width,))
        self.point = Kind("point", Reading.HEX, (width,))
