"""Where the targets start: good inputs, and near misses that mutation would be slow to make."""

import itertools
import math
import random
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Iterator

import ecbatch
from ecbatch.reference import BRAINPOOL_P384R1, P224, P256, P521, SECP256K1, SM2, Curve
from ecbatch.reference._integers import byte_length, square_root
from ecbatch.reference.der import _element, _integer
from ecbatch.reference.rfc8032 import ED448, ED25519

from ..cases.curves import EVERY_CURVE, small_order_ys

# The first byte of a point's input picks from these, here and in targets/points.cpp.
CURVES = SM2, P256, SECP256K1, P224, BRAINPOOL_P384R1, P521
# With secp160r1, their orders have 21, 28, 32, 48 and 66 bytes.
SIGNERS = [EVERY_CURVE["secp160r1"], *(ecbatch.curve(curve.name) for curve in CURVES)]
# Those of targets/der.cpp.
_DER_WIDTHS = 1, 21, 32, 48, 61, 66


def width_of(curve: Curve) -> int:
    """The bytes of a coordinate."""
    return byte_length(curve.p)


def element(tag: int, content: bytes, long_form: bool = False) -> bytes:
    """Of DER, for up to 255 bytes."""
    return bytes([tag, *[0x81] * (long_form or len(content) > 127), len(content)]) + content


def noise() -> Iterator[bytes]:
    generator = random.Random(0)
    return (generator.randbytes(length) for length in range(0, 400, 4))


def der() -> Iterator[bytes]:
    values = [0, 1, 2**64, 2**1020]
    for top in (256**width for width in _DER_WIDTHS):
        values += [top // 256 - 1, top // 2 - 1, top // 2, top - 1, top]
    values += [curve.n - less for curve in SIGNERS for less in (0, 1)]
    for value in values:
        content = value.to_bytes(value.bit_length() // 8 + 1, "big")
        good, one = element(2, content), element(2, b"\1")
        padded, unpadded = element(2, b"\0" + content), element(2, content.removeprefix(b"\0"))
        for integer in good, padded, unpadded, element(2, content, long_form=True), good + b"\0":
            yield element(0x30, integer + one)
            yield element(0x30, one + integer)
        yield element(0x30, good + one, long_form=True)
        yield b"\xff" + content + b"\1"
        yield element(0x30, good + one) + b"\0"
        if value <= 256 ** max(_DER_WIDTHS):
            yield element(0x30, good + good)
    # A sequence's length on either side of 128, in each form.
    for length in range(126, 131):
        body = element(2, b"\1" * 61) + element(2, b"\1" * (length - 65))
        for form in b"", b"\x81", b"\x82\0":
            yield b"\x30" + form + bytes([length]) + body


def ciphertext() -> Iterator[bytes]:
    """The first byte picks the format."""
    for choice, length in itertools.product(range(4), (95, 96, 97, 98, 300)):
        yield bytes([choice]) + b"\4" * length
    for choice, length in itertools.product((0x41, 0x43), (65, 66, 98)):
        yield bytes([choice]) + b"\2" * length
    for value, length in itertools.product((0, 0x80, 2**248 - 1, 2**255, 2**256), (0, 1, 128, 256)):
        fields = _integer(value) + _integer(1) + _element(4, bytes(32)) + _element(4, bytes(length))
        yield b"\4" + _element(0x30, fields)
    for cipher, start, length in itertools.product(
        (0, 1), (b"\0\4", b"\1\4", b"\0\6", b"\0"), (0, 1, 20, 21, 128, 256)
    ):
        fields = _integer(cipher) + _element(3, start + bytes(64)) + _element(4, bytes(32))
        yield b"\x80" + _element(0x30, fields + _element(4, bytes(length)))


def points() -> Iterator[bytes]:
    for number, curve in enumerate(CURVES):
        # Only a small coordinate still fits once p is added to it.
        x, y = next(filter(None, (curve.lift_x(x, odd=True) for x in range(100))))
        u, v = _with_small_y(curve)
        width = width_of(curve)
        compressing = 0x80 + (number - 0x80) % len(CURVES)
        yield from (bytes([compressing, 2]) + bytes([fill]) * width for fill in range(0, 256, 15))
        pairs = [curve.generator, (x, y), (x + curve.p, y), (u, v), (u, v + curve.p)]
        for pair in [*pairs, (0, 0), (0, 1), (1, 0), (curve.p, curve.p)]:
            bare = b"".join(value.to_bytes(width, "big") for value in pair)
            yield bytes([number]) + bare
            for prefix, body in itertools.product(range(8), (bare, bare[:width])):
                yield bytes([number, prefix]) + body


def _with_small_y(curve: Curve) -> tuple[int, int]:
    """By Cardano's formula. A cube root is a power, as p is not 1 mod 9."""
    p, a = curve.p, curve.a
    third = pow(3, -1, (p - 1) // math.gcd(3, p - 1))
    for y in range(1, 1000):
        half = (y * y - curve.b) * pow(2, -1, p)
        radical = square_root((half**2 + a**3 * pow(27, -1, p)) % p, p)
        root = 0 if radical is None else pow(half + radical, third, p)
        if root and curve.contains(point := ((root - a * pow(3 * root, -1, p)) % p, y)):
            return point
    raise ValueError(f"found no point of {curve.name} with a small y")


def edwards() -> Iterator[bytes]:
    """The first byte picks the curve."""
    for number, curve in enumerate((ED25519, ED448)):
        p, n, width = curve.p, curve.n, curve._width
        sign = 2 ** (8 * width - 1)
        ys = [*small_order_ys(curve), curve.gy, 2, 3, p - 2, p, p + 1, p + 3, sign - 1]
        ys += [curve.gy + 2**bit for bit in range(p.bit_length(), 8 * width - 1)]
        for y, odd, fit in itertools.product(ys, (0, sign), (0, 0x80)):
            point = bytes([number + fit]) + (y + odd).to_bytes(width, "little")
            yield point
            yield point + (n // 2).to_bytes(width, "little")
        start = bytes([number]) + curve.encode_point(curve.generator)
        for s in 0, 1, n - 1, n, n + 1, 2 * n, sign // 128, sign, 2 * sign - 1:
            yield start + s.to_bytes(width, "little")
        yield from (start[:-1], start + b"\0", start + bytes(width - 1), start + bytes(width + 1))


def hex() -> Iterator[bytes]:
    digits = b"0123456789abcdefABCDEF" * 4
    for width, prefix in itertools.product((0, 1, 7, 8, 9, 32, 33), (b"", b"0x", b"0X")):
        for text in digits[1 : 2 * width], digits[1 : 2 * width + 2], b"0" * 40 + digits[:width]:
            yield bytes([width]) + prefix + text


def base64() -> Iterator[bytes]:
    for encode, value in itertools.product((b64encode, urlsafe_b64encode), noise()):
        for text in (encode(value[:length]) for length in (len(value) // 4, 2)):
            yield text
            yield text.rstrip(b"=")


def ucs4() -> Iterator[bytes]:
    edges = 0x7F, 0x80, 0x7FF, 0x800, 0xD7FF, 0xD800, 0xDFFF, 0xE000, 0x10000, 0x10FFFF, 0x110000
    for code, before in itertools.product(edges, (0, 15, 16, 40)):
        yield b"".join(point.to_bytes(4, "little") for point in [0x61] * before + [code, 0])


def arrow() -> Iterator[bytes]:
    """An input is a series of choices, and is also tried as a format string."""
    yield from noise()
    yield from (b"w:32", b"+w:2147483647", b"w:2147483648", b"w:-1", b"w:", b"vu", b"_pli128")


def key_info() -> Iterator[bytes]:
    """The first byte picks text, DER, or the content of an AlgorithmIdentifier."""
    point = element(3, b"\0" + P256.encode_point(P256.generator, True))
    field = element(0x30, bytes.fromhex("06072a8648ce3d0101") + _integer(P256.p))
    equation = b"".join(element(4, value.to_bytes(32, "big")) for value in (P256.a, P256.b))
    base = element(4, P256.encode_point(P256.generator, True)) + _integer(P256.n)
    explicit = _integer(1) + field + element(0x30, equation + b"\3\2\0\0") + base + _integer(1)
    for curve in bytes.fromhex("06082a8648ce3d030107"), element(0x30, explicit):
        algorithm = bytes.fromhex("06072a8648ce3d0201") + curve
        yield b"\2" + algorithm
        info = _element(0x30, element(0x30, algorithm) + point)
        fields = _integer(1) + b"\x30\0" * 4 + info
        signed = (_element(0x30, version + fields) for version in (b"", b"\xa0\3\2\1\2"))
        for der in info, *(_element(0x30, each + b"\x30\0\3\1\0") for each in signed):
            yield from (b"\1" + der, b"\1" + der + b"\0", b"\0" + b64encode(der))
            yield b"\0\\x" + der.hex().encode()
            for label, end in (b"PUBLIC KEY", b"\n"), (b"CERTIFICATE", b"\\n"):
                lines = b"-----BEGIN %s-----" % label, b64encode(der), b"-----END %s-----" % label
                yield b"\0" + end.join(lines)


def transaction() -> Iterator[bytes]:
    """Each type, in short and long forms, and a blob transaction in its two wrappers."""
    import rlp

    to, word = bytes(20), b"\1" * 32
    access, authorization = [[to, [word]]], [1, to, 0, 1, 5, 6]
    for data, recipient in (b"", b""), (b"\1", to), (bytes(60), to):
        for v in 27, 37, 2**40:
            yield rlp.encode([1, 200, 0, recipient, 2**64, data, v, word, 6])
        common = [1, 2, 3, 4, recipient, 5, data, access]
        yield b"\1" + rlp.encode([*common, 1, 5, word])
        for number, more in (2, []), (3, [7, [word]]), (4, [[authorization]]):
            yield bytes([number]) + rlp.encode([1, *common, *more, 0, 5, 6])
    body = [1, 1, 2, 3, 4, to, 5, b"", [], 7, [], 0, 5, 6]
    yield from (b"\3" + rlp.encode([body, *version, [], [], []]) for version in ([], [1]))
