"""SM9's fields and groups by the textbook. It shares no code and no tower with the package.

An element of GF(p^2) is (c0, c1) for c0 + c1 u, and a point of either curve is a pair of them, or
None. An element of GF(p^12) is its twelve coefficients as a polynomial in w, with w^12 = -2.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from support.rows import pack, unpack

T = 0x600000000058F98A
P = 36 * T**4 + 36 * T**3 + 24 * T**2 + 6 * T + 1
N = 36 * T**4 + 36 * T**3 + 18 * T**2 + 6 * T + 1
TWIST_COFACTOR = 2 * P - N
CYCLOTOMIC_COFACTOR = (P**4 - P**2 + 1) // N


def repeated(combine, identity, value, count):
    result = identity
    for bit in f"{count:b}":
        result = combine(result, result)
        if bit == "1":
            result = combine(result, value)
    return result


# GF(p^2)


def minus(a, b):
    return (a[0] - b[0]) % P, (a[1] - b[1]) % P


def times(a, b):
    return (a[0] * b[0] - 2 * a[1] * b[1]) % P, (a[0] * b[1] + a[1] * b[0]) % P


def over(a, b):
    scale = pow(b[0] ** 2 + 2 * b[1] ** 2, -1, P)
    return times(a, (b[0] * scale, -b[1] * scale))


def _root(a):
    """In GF(p), where p = 5 mod 8; None if there is none."""
    first = pow(a, (P + 3) // 8, P)
    candidates = first, first * pow(2, (P - 1) // 4, P) % P
    return next((root for root in candidates if (root * root - a) % P == 0), None)


def square_root(a):
    """Of an element outside GF(p); None if there is none."""
    norm = _root(a[0] ** 2 + 2 * a[1] ** 2)
    if norm is None:
        return None
    half = (P + 1) // 2
    c0 = _root((a[0] + norm) * half) or _root((a[0] - norm) * half)
    return c0, a[1] * pow(2 * c0, -1, P) % P


# The curve y^2 = x^3 + 5 and its twist y^2 = x^3 + 5u, whose law is the same


def slope(a, b):
    if a == b:
        return over(times((3, 0), times(a[0], a[0])), times((2, 0), a[1]))
    return over(minus(b[1], a[1]), minus(b[0], a[0]))


def add(a, b):
    if a is None or b is None:
        return a or b
    if a[0] == b[0] and a[1] != b[1]:
        return None
    m = slope(a, b)
    x = minus(minus(times(m, m), a[0]), b[0])
    return x, minus(times(m, minus(a[0], x)), a[1])


def multiple(k, point):
    return repeated(add, None, point, k)


def constant_of(point):
    """The b of the curve y^2 = x^3 + b through it."""
    x, y = point
    return minus(times(y, y), times(x, times(x, x)))


def twist_point(start):
    """The first with x = start + k u, for k from 1 on."""
    for k in range(1, 99):
        x = start, k
        if y := square_root(minus(times(x, times(x, x)), (0, -5))):
            return x, y
    raise AssertionError("half of all x have a point")


def pack_g1(point):
    return bytes(64) if point is None else pack(point[0][0], point[1][0])


def pack_g2(point):
    return bytes(128) if point is None else pack(*point[0][::-1], *point[1][::-1])


def unpack_g1(row):
    return tuple((coordinate, 0) for coordinate in unpack(row))


def unpack_g2(row):
    x1, x0, y1, y0 = unpack(row)
    return (x0, x1), (y0, y1)


# GF(p^12)

ZERO, ONE, W = (0,) * 12, (1,) + (0,) * 11, (0, 1) + (0,) * 10
_ORDER = 11, 5, 8, 2, 10, 4, 7, 1, 9, 3, 6, 0  # of the powers of w in a row


def pack_gt(a):
    return pack(*(a[exponent] for exponent in _ORDER))


def unpack_gt(row):
    return tuple(value for _, value in sorted(zip(_ORDER, unpack(row), strict=True)))


def product(a, b):
    wide = [0] * 24
    for i, x in enumerate(a):
        for j, y in enumerate(b, i):
            wide[j] += x * y
    return tuple((wide[i] - 2 * wide[i + 12]) % P for i in range(12))


def scaled(a, factor):
    return tuple(value * factor % P for value in a)


def power(a, exponent):
    return repeated(product, ONE, a, exponent)


def frobenius(a, count=1):
    """a^(p^count). Each w^i is scaled by w^(i (p^count - 1)), a power of -2."""
    return tuple(value * pow(_FROBENIUS, i * count, P) % P for i, value in enumerate(a))


_FROBENIUS = pow(-2, (P - 1) // 12, P)


def unitary(a):
    """a^(p^6 - 1), or 0 for 0. The inverse is the product of the other conjugates over the norm."""
    others = functools.reduce(product, (frobenius(a, count) for count in range(1, 12)))
    norm = product(a, others)[0]
    return scaled(product(frobenius(a, 6), others), pow(norm, P - 2, P))


def cyclotomic(a):
    """a^((p^6 - 1) (p^2 + 1))."""
    a = unitary(a)
    return product(frobenius(a, 2), a)


def final_power(a):
    """a^((p^12 - 1) / n)."""
    return power(cyclotomic(a), CYCLOTOMIC_COFACTOR)


def pairing(left, right):
    """The R-ate pairing of GM/T 0044.1, annex B. On G2 the Frobenius map multiplies by p."""
    (x, _), (y, _) = left

    def line(a, b):
        # Through a and b, untwisted by (x / w^2, y / w^3); times w^3, which the final power drops.
        m = slope(a, b)
        c = minus(times(m, a[0]), a[1])
        return c[0], 0, -m[0] * x, y, 0, 0, c[1], 0, -m[1] * x, 0, 0, 0

    value, point = ONE, right
    for bit in f"{6 * T + 2:b}"[1:]:
        value, point = product(product(value, value), line(point, point)), add(point, point)
        if bit == "1":
            value, point = product(value, line(point, right)), add(point, right)
    for term in (multiple(P % N, right), multiple(-(P**2) % N, right)):
        value, point = product(value, line(point, term)), add(point, term)
    return final_power(value)


# The three groups, by discrete logarithms

P1 = (
    (0x93DE051D62BF718FF5ED0704487D01D6E1E4086909DC3280E8C4E4817C66DDDD, 0),
    (0x21FE8DDA4F21E607631065125C395BBC1C1C00CBFA6024350C464CD70A3EA616, 0),
)
P2 = (
    (
        0x3722755292130B08D2AAB97FD34EC120EE265948D19C17ABF9B7213BAF82D65B,
        0x85AEF3D078640C98597B6027B441A01FF1DD2C190F5E93C454806C11D8806141,
    ),
    (
        0xA7CF28D519BE3DA65F3170153D278FF247EFBA98A71A08116215BBA5C999A7C7,
        0x17509B092E845C1266BA0D262CBEE6ED0736A96FA347C8BD856DC76B84EBEB96,
    ),
)


@dataclass(frozen=True)
class Group:
    name: str
    combine: Callable
    identity: tuple | None
    generator: Callable
    encode: Callable

    def element(self, log):
        return _element(self, log % N)

    def row(self, log):
        return self.encode(self.element(log))


@functools.cache
def _element(group, log):
    digits = ((i, log >> 4 * i & 15) for i in range(64))
    terms = (_window(group, i)[digit] for i, digit in digits if digit)
    return functools.reduce(group.combine, terms, group.identity)


@functools.cache
def _window(group, position):
    """0 to 16 times 16^position times the generator."""
    base = _window(group, position - 1)[16] if position else group.generator()
    multiples = [group.identity]
    for _ in range(16):
        multiples.append(group.combine(multiples[-1], base))
    return multiples


G1 = Group("g1", add, None, lambda: P1, pack_g1)
G2 = Group("g2", add, None, lambda: P2, pack_g2)
GT = Group("gt", product, ONE, lambda: pairing(P1, P2), pack_gt)
