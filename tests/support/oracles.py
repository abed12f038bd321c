"""Expected values for the three main curves. No native code computes them."""

import functools
import hashlib
import random
from dataclasses import asdict

from Cryptodome.Hash import keccak
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from ecbatch import reference
from support.rows import pack, pack_point, unpack

DEFAULT_USER_ID = b"1234567812345678"
HASHES = ["sha224", "sha256", "sha384", "sha512", "sm3", "keccak256"]
PEER_CURVES = {"p256": ec.SECP256R1(), "secp256k1": ec.SECP256K1()}


def peer_digest(name, data):
    if name == "keccak256":
        return keccak.new(data=data, digest_bits=256).digest()
    if name != "sm3":
        return hashlib.new(name, data).digest()
    state = hashes.Hash(hashes.SM3())
    state.update(data)
    return state.finalize()


class Oracle(reference.Curve):
    """A reference curve that multiplies its generator fast enough for thousands of rows."""

    def multiply(self, k, point):
        return self.times_g(k) if point == self.generator else super().multiply(k, point)

    def times_g(self, k):
        return _times_g(self, k % self.n)

    def point(self, k):
        """k * G as a row."""
        return pack_point(self.times_g(k))

    @property
    def largest_key(self):
        return self.n - 2 if self.name == "sm2" else self.n - 1

    def scalars(self, seed, count):
        """Seeded values that are valid as keys and as nonces."""
        generator = random.Random(f"{self.name} {seed}")
        return [generator.randrange(1, self.n - 1) for _ in range(count)]

    def digest(self, key, message, hash_name="sha256", user_id=DEFAULT_USER_ID):
        if self.name == "sm2":
            return reference.sm2.message_digest(self, self.times_g(key), message, user_id)
        return reference.hashes.digest(hash_name, message)

    def sign(self, key, digest, nonce, low_s=None):
        """r||s, or None for an unusable nonce. `low_s` defaults as it does in the API."""
        if self.name == "sm2":
            signature = reference.sm2.sign_digest(self, key, digest, nonce)
        else:
            low_s = self.name == "secp256k1" if low_s is None else low_s
            signature = reference.ecdsa.sign_digest(self, key, digest, nonce, low_s)
        return signature and pack(*signature)

    def sign_deterministic(self, key, digest, hash_name="sha256", low_s=None):
        hash_name = "sm3" if self.name == "sm2" else hash_name
        nonces = reference.rfc6979.nonces(self.n, key, digest, hash_name)
        return next(filter(None, (self.sign(key, digest, k, low_s) for k in nonces)))

    def nonce_of(self, key, digest, signature):
        """The signing equation solved for k: `sign` with it repeats only a valid signature."""
        r, s = unpack(signature)
        if self.name == "sm2":
            return (s + (r + s) * key) % self.n
        return (int.from_bytes(digest[:32], "big") + r * key) * pow(s, -1, self.n) % self.n

    def steer(self, u1, u2, x):
        """(e, r, s) that make a verifier compute u1 * G + u2 * Q and compare its x with this x."""
        n = self.n
        if self.name == "sm2":
            return (u2 - u1 - x) % n, (u2 - u1) % n, u1 % n
        s = x * pow(u2, -1, n) % n
        return u1 * s % n, x % n, s

    def point_from(self, x, step=1):
        """The first point at x, x + step, x + 2 * step and so on."""
        while not (point := self.lift_x(x, odd=False)):
            x += step
        return point


@functools.cache
def oracle(name):
    return Oracle(**asdict(getattr(reference, name.upper())))


@functools.cache
def _times_g(curve, k):
    if k and curve.name in PEER_CURVES:
        numbers = ec.derive_private_key(k, PEER_CURVES[curve.name]).public_key().public_numbers()
        return numbers.x, numbers.y
    terms = [_table(curve, i)[byte] for i, byte in enumerate(k.to_bytes(32, "little")) if byte]
    return functools.reduce(curve.add, terms, None)


@functools.cache
def _table(curve, position):
    """0 to 256 times 256^position * G."""
    base = _table(curve, position - 1)[256] if position else curve.generator
    multiples = [None]
    for _ in range(256):
        multiples.append(curve.add(multiples[-1], base))
    return multiples
