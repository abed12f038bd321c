"""What SM9's schemes must give, from the logarithms of all their points: no pairing is needed."""

import random
from dataclasses import dataclass

import numpy as np

from support.oracles import peer_digest
from support.rows import pack
from support.sm9_algebra import G1, G2, GT, N


def scalars(seed, count):
    """Seeded values that are valid as master secrets and as nonces."""
    generator = random.Random(f"sm9 {seed}")
    return [generator.randrange(1, N) for _ in range(count)]


def sm3(*parts):
    return peer_digest("sm3", b"".join(parts))


def kdf(data, length):
    counters = range(1, length // 32 + 2)
    return b"".join(sm3(data, i.to_bytes(4, "big")) for i in counters)[:length]


def h1(identity, hid):
    return int.from_bytes(kdf(b"\1" + identity + bytes([hid]), 40), "big") % (N - 1) + 1


def h2(message, w):
    return int.from_bytes(kdf(b"\2" + message + w, 40), "big") % (N - 1) + 1


def element(tag, content):
    size = len(content)
    digits = size.to_bytes((size.bit_length() + 7) // 8, "big")
    length = bytes([size]) if size < 128 else bytes([128 + len(digits)]) + digits
    return bytes([tag]) + length + content


def signature_der(row):
    return element(0x30, element(4, row[:32]) + element(3, b"\0\4" + row[32:]))


def ciphertext_der(row):
    c1, c3, c2 = element(3, b"\0\4" + row[:64]), element(4, row[64:96]), element(4, row[96:])
    return element(0x30, element(2, b"\0") + c1 + c3 + c2)


@dataclass(frozen=True)
class Centre:
    """One master secret, used for every scheme. Nothing here refuses an unusable nonce."""

    secret: int

    @property
    def sign_public(self):
        return G2.row(self.secret)

    @property
    def encrypt_public(self):
        return G1.row(self.secret)

    def identity_log(self, identity, hid):
        return (h1(identity, hid) + self.secret) % N

    def key_log(self, identity, hid):
        return self.secret * pow(self.identity_log(identity, hid), -1, N) % N

    def sign_key(self, identity, hid=1):
        return G1.row(self.key_log(identity, hid))

    def encrypt_key(self, identity, hid=3):
        return G2.row(self.key_log(identity, hid))

    def exchange_key(self, identity, hid=2):
        return self.encrypt_key(identity, hid)

    def sign(self, identity, message, nonce, hid=1):
        h = h2(message, GT.row(self.secret * nonce))
        return pack(h) + G1.row((nonce - h) * self.key_log(identity, hid))

    def ephemeral_point(self, identity, nonce, hid=2):
        return G1.row(nonce * self.identity_log(identity, hid))

    def encapsulate(self, identity, nonce, length=32, hid=3):
        """The secret and the ciphertext."""
        c = self.ephemeral_point(identity, nonce, hid)
        return kdf(c + GT.row(self.secret * nonce) + identity, length), c

    def encrypt(self, identity, message, nonce, hid=3):
        stream, c1 = self.encapsulate(identity, nonce, len(message) + 32, hid)
        c2 = (np.frombuffer(message, np.uint8) ^ np.frombuffer(stream[:-32], np.uint8)).tobytes()
        return c1 + sm3(c2, stream[-32:]) + c2

    def exchange(self, id_a, id_b, r_a, r_b, length=16, hid=2):
        """The secret, and the confirmations that A, who initiates, and B send."""
        points = self.ephemeral_point(id_b, r_a, hid) + self.ephemeral_point(id_a, r_b, hid)
        g1, g2, g3 = (GT.row(self.secret * r) for r in (r_a, r_b, r_a * r_b))
        inner = sm3(g2, g3, id_a, id_b, points)
        secret = kdf(id_a + id_b + points + g1 + g2 + g3, length)
        return secret, sm3(b"\x83", g1, inner), sm3(b"\x82", g1, inner)


CENTRE = Centre(*scalars("master", 1))
ALICE, BOB = b"Alice", b"Bob"
