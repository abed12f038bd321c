"""Primes and curves of many sizes, and expected results. No native code computes them."""

import functools
import itertools
import math
import random
from dataclasses import asdict

import ecbatch
from ecbatch import reference
from ecbatch._cli.bench import SECP160R1
from ecbatch._curves.named import CURVES, MAIN_CURVES
from support.rows import pack

NAMED = [curve.name for curve in CURVES if curve not in MAIN_CURVES]

_GIVEN = {
    "toy-17": (17, 2, 2, 5, 1, 19),
    "secp160r1": SECP160R1,
    "generic-secp256k1": tuple(asdict(reference.SECP256K1).values())[1:],  # a is zero
}

# By the bits of p and of n: a number near p, the v of `_by_complex_multiplication`, and whether p
# is below that number and n above it. Most have a limb or a suite end between the two.
_CONSTRUCTED = {
    "32-33": (2**32, 17, True),
    "33-32": (2**32, 17, False),
    "40-40": (3 * 2**38, 29, True),
    "64-65": (2**64, 193, True),
    "129-128": (2**128, 169, False),
    "192-193": (2**192, 749, True),
    "193-192": (2**192, 749, False),
    "255-255": (3 * 2**253, 4967, True),
    "256-257": (2**256, 421, True),
    "321-320": (2**320, 139, False),
    "384-385": (2**384, 5891, True),
    "521-522": (2**521, 11453, True),
}
CUSTOM = [*_GIVEN, *_CONSTRUCTED]
_SMALL_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)


def _by_complex_multiplication(size, v, order_is_larger):
    """If 4 p = t^2 + 163 v^2, a curve with j = -640320^3 has p + 1 + t or p + 1 - t points."""
    t = (math.isqrt(4 * size - 163 * v * v) - 1 | 1) + (0 if order_is_larger else 2)
    p = (t * t + 163 * v * v) // 4
    n = p + 1 + (t if order_is_larger else -t)
    k = -(640320**3) * pow(1728 + 640320**3, -1, p)
    for twist in itertools.count(1):
        curve = reference.Curve("", p, 3 * k * twist**2 % p, 2 * k * twist**3 % p, 0, 0, n)
        point = next(filter(None, (curve.lift_x(x, odd=False) for x in itertools.count(1))))
        if curve.multiply(n, point) is None:
            return p, curve.a, curve.b, *point, n


@functools.cache
def curve_named(name):
    if name in _CONSTRUCTED:
        return ecbatch.Curve(*_by_complex_multiplication(*_CONSTRUCTED[name]))
    return ecbatch.Curve(*_GIVEN[name]) if name in _GIVEN else ecbatch.curve(name)


def width(modulus):
    return -(-modulus.bit_length() // 8)


def is_probably_prime(number):
    """Fermat's test, which is enough for numbers that nobody chose to pass it."""
    if number in _SMALL_PRIMES:
        return True
    return all(number % small for small in _SMALL_PRIMES) and all(
        pow(base, number - 1, number) == 1 for base in _SMALL_PRIMES[:4]
    )


def prime_from(start, step):
    return next(filter(is_probably_prime, itertools.count(start, step)))


@functools.cache
def random_prime(bits):
    return prime_from(random.Random(bits).getrandbits(bits - 1) | 2 ** (bits - 1) | 1, 2)


class Expected:
    """Rows for a curve, from the reference."""

    def __init__(self, curve):
        self.group = reference.Curve("", curve.p, curve.a, curve.b, curve.gx, curve.gy, curve.n)
        self.p, self.n = curve.p, curve.n
        self.p_width, self.n_width = width(curve.p), width(curve.n)
        self.hash = "sha256" if self.n < 2**256 else "sha384" if self.n < 2**384 else "sha512"
        self._doublings = [self.group.generator]
        while len(self._doublings) < self.n.bit_length():
            self._doublings.append(self.group.add(self._doublings[-1], self._doublings[-1]))
        self._multiples = {}

    def times_g(self, k):
        k %= self.n
        if k > self.n // 2:
            return self.group.negate(self.times_g(-k))
        if k not in self._multiples:
            terms = (point for bit, point in enumerate(self._doublings) if k >> bit & 1)
            self._multiples[k] = functools.reduce(self.group.add, terms, None)
        return self._multiples[k]

    def row(self, point):
        return pack(*(point or (0, 0)), width=self.p_width)

    def point(self, k):
        return self.row(self.times_g(k))

    def scalar(self, *values):
        return pack(*values, width=self.n_width)

    def scalars(self, seed, count):
        generator = random.Random(seed)
        return [generator.randrange(1, self.n) for _ in range(count)]

    def digest(self, e, length=64):
        """One whose leading bits are e, or None if it is too short to have them."""
        spare = 8 * length - self.n.bit_length()
        if spare >= 0:
            return pack(e << spare | (1 << spare) - 1, width=length)
        return pack(e, width=length) if e < 256**length else None

    def sign(self, key, digest, nonce):
        """r||s, or None for an unusable nonce."""
        e = int.from_bytes(digest, "big") >> max(0, 8 * len(digest) - self.n.bit_length())
        r = self.times_g(nonce)[0] % self.n
        s = (e + r * key) * pow(nonce, -1, self.n) % self.n
        return self.scalar(r, s) if r and s else None

    def sign_deterministic(self, key, digest, hash_name):
        nonces = reference.rfc6979.nonces(self.n, key, digest, hash_name)
        return next(filter(None, (self.sign(key, digest, k) for k in nonces)))

    def edge_scalars(self):
        """Where a last window meets its own table entry, and the ends of the range."""
        n, bits = self.n, self.n.bit_length()
        values = [*range(34), *range(n - 34, n + 34), n // 2, n // 2 + 1, 256**self.n_width - 1]
        values += [2 ** (bits - 1) + d for d in (-1, 0, 1)]
        for window in (4, 6, 8, 10, 12, 14, 16):
            for shift in {(bits - 1) // window * window, bits // window * window}:
                top = n >> shift | 1
                for d in (1, top - 2, top, top + 2):
                    values += [sign * (2 * d << shift) % n for sign in (1, -1)]
        return [k for k in dict.fromkeys(values) if 0 <= k < 256**self.n_width]


expected_of = functools.cache(Expected)
