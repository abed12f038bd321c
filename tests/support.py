"""Inputs and expected results that several test files share. No native code computes them."""

import functools
import hashlib
import os
import random
import subprocess
import sys
from dataclasses import asdict, dataclass

import numpy as np
import pytest
from Cryptodome.Hash import keccak
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from ecbatch import InvalidRowError, _native, reference
from ecbatch._base.status import Cause

DEFAULT_USER_ID = b"1234567812345678"
HASHES = ["sha224", "sha256", "sha384", "sha512", "sm3", "keccak256"]
PEER_CURVES = {"p256": ec.SECP256R1(), "secp256k1": ec.SECP256K1()}
INFINITY = bytes(64)
TOP = 2**256 - 1
SANITIZED = "asan" in os.environ.get("LD_PRELOAD", "")  # as checks/with-build runs the ranges build

# For a test that forks beside another thread and runs on in the child. A thread that Python has
# joined counts too: it may still be freeing its memory.
forks_beside_threads = pytest.mark.skipif(
    SANITIZED, reason="the child may inherit a held lock of the sanitizer's allocator"
)


def run_python(code, *arguments, **environment):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=600 if SANITIZED else 120,
    )


def set_chunk_rows(monkeypatch, rows):
    """Puts the boundaries of chunks among a few rows. Zero leaves them where they are."""
    if rows:
        monkeypatch.setattr("ecbatch._ops.estimate.Estimate.chunk_rows", lambda *_: rows)


def requesting_retries(run, requests):
    """Wraps `_native.run`, so that each call asks to retry the next list of rows in `requests`."""

    def run_and_request(*arguments, **options):
        assert not run(*arguments, **options)
        arguments[6][:] = 0
        arguments[6][requests.pop(0)] = Cause.RETRY
        return True

    return run_and_request


def spoiling(run, faulty_backend, operation, stand_in=None):
    """Wraps `_native.run`, so that one operation gives a wrong last row, or accepts every row.

    `stand_in` is a back end that does the work of all.
    """

    def spoiled(backend, ordinal, suite, name, operands, out, *rest, **options):
        any_bad = run(stand_in or backend, ordinal, suite, name, operands, out, *rest, **options)
        if (backend, name) != (faulty_backend, operation):
            return any_bad
        if out is None:
            return False
        out[-1, -1] ^= 1
        return any_bad

    return spoiled


# Encodings


def pack(*integers, width=32):
    return b"".join(value.to_bytes(width, "big") for value in integers)


def unpack(row, width=32):
    return tuple(int.from_bytes(row[i : i + width], "big") for i in range(0, len(row), width))


def pack_point(point):
    return INFINITY if point is None else pack(*point)


def compress(row):
    return bytes([2 + row[-1] % 2]) + row[: len(row) // 2]


def to_der(row):
    return reference.der.encode_signature(*unpack(row, len(row) // 2))


def byte_form(column):
    return np.array([list(row) for row in column], dtype=np.uint8)


def limb_form(column, width=32):
    def limbs(row):
        values = [int.from_bytes(row[i : i + width], "big") for i in range(0, len(row), width)]
        return [v >> shift & 0xFFFFFFFF for v in values for shift in range(0, 8 * width, 32)]

    return np.array([limbs(row) for row in column], dtype=np.uint32, order="F")


def rows(result):
    """A result in byte form, verdicts or ByteRows, as a list of bytes or of bools."""
    if isinstance(result, np.ndarray) and result.dtype != bool:
        assert (result.dtype, result.ndim) == (np.uint8, 2)
        return [row.tobytes() for row in result]
    return result.tolist()


def assert_rows(result, expected, labels=None):
    assert_same_rows(rows(result), expected, labels)


def assert_same_rows(found, expected, labels=None):
    """Like ==, but names the first wrong rows instead of printing two long lists."""
    assert len(found) == len(expected)
    wrong = [i for i, row in enumerate(found) if row != expected[i]]
    shown = [(labels[i] if labels else i, found[i], expected[i]) for i in wrong[:3]]
    assert not wrong, f"{len(wrong)} of {len(found)} rows differ; (row, found, expected): {shown}"


def without_random_filler(found, ok, width=None):
    """Checks that the first `width` bytes of each bad row are random, and puts 0xFF there."""
    secrets = [row[:width] for row, good in zip(found, ok, strict=True) if not good]
    assert len({*secrets, b"\xff" * len(secrets[0])}) == len(secrets) + 1
    filler = b"\xff" * len(secrets[0])
    return [
        row if good else filler + row[len(filler) :] for row, good in zip(found, ok, strict=True)
    ]


def affordable(device, items, count=4):
    """All the items, or for the slow reference device a few that are spread over them."""
    items = list(items)
    if device != "reference" or len(items) <= count:
        return items
    return [items[i * len(items) // count] for i in range(count)]


# Expected values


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


# Scalars and points at the edges


@functools.cache
def edge_scalars(name):
    """Values in [0, 2^256) at which a windowed multiplication is most likely to go wrong."""
    n = oracle(name).n
    values = [0, 1, n - 1, n, n + 1, TOP, TOP - 1, n // 2, n // 2 + 1]
    # With 4-bit digits, the last addition meets its own table entry within 32 of 0 and of n.
    values += [*range(34), *range(n - 34, n + 34)]
    values += [
        2**bits + d for bits in (*range(32, 256, 32), 127, 129, 252, 255) for d in (-1, 0, 1)
    ]
    values += [TOP // 0xFF * byte for byte in (0x01, 0x0F, 0x11, 0x55, 0x7F, 0x80, 0xAA, 0xF0)]
    values += [(2**bits - 1) << (256 - bits) for bits in range(32, 256, 32)]
    # A fixed-point table is walked low window first, so the last addition, of d * 2^shift, is a
    # doubling when k = 2 * d * 2^shift mod n. Only a d near n / 2^shift is then k's own top digit.
    for width in (1, 6, 10, 12, 16):
        for shift in {255 // width * width, 256 // width * width}:
            top = n >> shift | 1
            for d in (1, 3, top - 2, top, top + 2):
                values += [sign * (2 * d << shift) % n for sign in (1, -1)]
    return list(dict.fromkeys(values))


@functools.cache
def endomorphism_scalars():
    """a + b * lambda on secp256k1, for small halves and for the largest that a split gives."""
    n = oracle("secp256k1").n
    root = next(r for g in range(2, 9) if (r := pow(g, (n - 1) // 3, n)) != 1)
    small = [(a, b) for a in range(-3, 4) for b in range(-3, 4)]
    small += [pair for d in range(-32, 33) for pair in ((d, 0), (0, d))]
    small += [(a, b) for a in (-30, -16, 15, 17) for b in (-17, -15, 16, 30)]
    values = []
    for lam in (root, n - 1 - root):
        # Euclid's algorithm, stopped half-way, gives a short basis of a + b * lambda = 0 mod n.
        u, v = (n, 0), (lam, -1)
        while u[0] ** 2 > n:
            u, v = v, (u[0] % v[0], u[1] - u[0] // v[0] * v[1])
        w = (u[0] + v[0], u[1] + v[1])
        halves = [
            ((i * first[0] + j * second[0]) // 2 + da, (i * first[1] + j * second[1]) // 2 + db)
            for first, second in ((u, v), (u, w))
            for i, j in ((1, 1), (1, -1), (-1, 1), (-1, -1), (1, 0), (0, 1))
            for da, db in ((0, 0), (1, 0), (0, 1), (1, 1), (-1, -1))
        ]
        values += [(a + b * lam) % n for a, b in small + halves]
    return list(dict.fromkeys(values))


@functools.cache
def small_y_point(name):
    """A point whose y + p fits in 32 bytes; x is a root of the curve's cubic at that y."""
    point = {
        "sm2": (0x9C17043EFFE1A805A74A9A5E70B9D659705D3242094A566DC016F49311178D1F, 1),
        "p256": (0xD7325D7646CD60D80A92738CEB345F844CFFAF35841022CAB176F692DE8DE1D7, 5),
        "secp256k1": (0x1FE1E5EF3FCEB5C135AB7741333CE5A6E80D68167653F6B2B24BCBCFAAAFF507, 1),
    }[name]
    assert oracle(name).contains(point)
    return point


@functools.cache
def bad_points(name):
    """Rows that are neither a point nor infinity, by what is wrong with them."""
    curve = oracle(name)
    p, good = curve.p, curve.point(5)
    x, y = unpack(good)
    small_x, small_y = curve.point_from(1), small_y_point(name)
    no_point = next(x for x in range(1, 99) if curve.lift_x(x, odd=False) is None)
    return {
        "y off by one": pack(x, y ^ 1),
        "top bit of x flipped": pack(x ^ 2**255, y),
        "y = 0": pack(x, 0),
        "x = 0": pack(0, y),
        "(0, 1)": pack(0, 1),
        "(p, p)": pack(p, p),
        "(p, 0)": pack(p, 0),
        "x + p": pack(small_x[0] + p, small_x[1]),
        "y + p": pack(small_y[0], small_y[1] + p),
        "all ones": pack(TOP, TOP),
        "another curve": oracle("p256" if name != "p256" else "secp256k1").point(5),
        "04, off the curve": b"\x04" + pack(x, y ^ 1),
        "04, zeros": b"\x04" + INFINITY,
        "00 before x and y": b"\x00" + good,
        "02 before x and y": b"\x02" + good,
        "hybrid": bytes([6 + y % 2]) + good,
        "02, no such x": b"\x02" + pack(no_point),
        "03, no such x": b"\x03" + pack(no_point),
        "02, x + p": b"\x02" + pack(small_x[0] + p),
        "02, x = p": b"\x02" + pack(p),
        "00 before x": b"\x00" + good[:32],
        "04 before x": b"\x04" + good[:32],
        "x alone": good[:32],
        "63 bytes": good[:63],
        "66 bytes": b"\x04" + good + b"\x00",
        "one zero byte": b"\x00",
        "empty": b"",
    }


@dataclass(frozen=True)
class Verification:
    label: str
    public_key: bytes
    digest: bytes
    signature: bytes
    valid: bool


@functools.cache
def verification_edges(name):
    """Signatures that steer a verifier into each special case of the equation and its ranges."""
    curve = oracle(name)
    n, p = curve.n, curve.p
    d, u1, u2 = curve.scalars("verification", 3)
    q = curve.times_g(d)
    cases = []

    def case(label, valid, key, e, r, s):
        cases.append(Verification(label, pack_point(key), pack(e), pack(r, s), valid))

    def x_of(k):
        return curve.times_g(k)[0]

    def key_for(total, a):
        """The Q for which a * G + 1 * Q is this point."""
        return curve.add(total, curve.times_g(-a))

    e, r, s = curve.steer(u1, u2, x_of(u1 + u2 * d))
    case("ordinary", True, q, e, r, s)
    case("negated key", False, curve.negate(q), e, r, s)
    for label, value in {"0": 0, "n": n, "n + 1": n + 1, "2^256 - 1": TOP}.items():
        case(f"r = {label}", False, q, e, value, s)
        case(f"s = {label}", False, q, e, r, value)
        case(f"e = r = s = {label}", False, q, value, value, value)

    case("equal halves", True, q, *curve.steer(u2 * d, u2, x_of(2 * u2 * d)))
    case("equal halves, x of one", False, q, *curve.steer(u2 * d, u2, x_of(u2 * d)))
    # The sum is infinity. Each x is what some mishandling of that would compare with.
    for label, x in {"one": x_of(u2 * d), "twice one": x_of(2 * u2 * d), "zero": 0}.items():
        case(f"opposite halves, x of {label}", False, q, *curve.steer(-u2 * d, u2, x))
    case("key at infinity", False, None, *curve.steer(u1, u2, x_of(u1)))

    for label, total in {"n": curve.point_from(n + 1), "p": curve.point_from(p - 1, -1)}.items():
        key = key_for(total, u1)
        e, r, s = curve.steer(u1, 1, total[0])
        case(f"x(R) >= n, near {label}", True, key, e, r, s)
        if name != "sm2":
            case(f"r = x(R) >= n, near {label}", False, key, e, total[0], s)

    # Comparing x(R) with r + n is right only while r + n < p.
    low = curve.point_from(1)
    for label, wrap in {"p": p, "2^256": 2**256}.items():
        steered = curve.steer(u1, 1, low[0] + wrap - n)
        case(f"x(R) + {label} = r + n", False, key_for(low, u1), *steered)

    # r, s and e must be small for r + n, s + n and e + n to fit.
    if name == "sm2":
        key, (e, r, s) = q, curve.steer(5, 8, x_of(5 + 8 * d))
    else:
        key, (e, r, s) = key_for(low, 5), curve.steer(5, 1, low[0])
    case("small r and s", True, key, e, r, s)
    case("r + n", False, key, e, r + n, s)
    case("s + n", False, key, e, r, s + n)
    for label, e in {"0": 0, "n": n, "n + 1": n + 1, "2^256 - 1": TOP}.items():
        case(f"e = {label}", True, q, e, *unpack(curve.sign(d, pack(e), u1)))

    if name == "sm2":
        # The equation holds in each of these, so only the range checks refuse them.
        e, r, s = curve.steer(u1, u1, x_of(u1 + u1 * d))
        case("r = 0 and the equation holds", False, q, e, 0, s)
        case("r = n and the equation holds", False, q, e, n, s)
        e, r, s = curve.steer(0, u2, x_of(u2 * d))
        case("s = 0 and the equation holds", False, q, e, r, 0)
        case("s = n and the equation holds", False, q, e, r, n)
        case("r + s = n and the equation holds", False, q, *curve.steer(u1, 0, x_of(u1)))
        for label, total in {"is 0": curve.lift_x(0, False), "is small": low}.items():
            case(f"x(R) {label}", True, key_for(total, u1), *curve.steer(u1, 1, total[0]))
    return cases


# One example of every call

# Odd and prime, so that repeating the rows never lines up with a tile, warp or block.
EXAMPLE_ROWS = 13


@dataclass(frozen=True)
class Example:
    """Good rows for one call. `kinds` says what each column holds."""

    method: str
    kinds: tuple
    columns: tuple
    expected: list
    options: dict

    def run(self, curve, columns, **options):
        columns = list(columns)
        if self.kinds[-1] == "nonces":
            options["unsafe_nonces"] = columns.pop()
        if self.kinds[-1] == "contexts":
            options["context"] = columns.pop()
        return getattr(curve, self.method)(*columns, **self.options, **options)

    def take(self, indices):
        """The columns and the expected results at these rows."""
        columns = [[column[i] for i in indices] for column in self.columns]
        return columns, [self.expected[i] for i in indices]


VERDICT_CALLS = ["is_valid_point", "verify", "verify-der", "verify_digest"]
VALUE_CALLS = [
    "fpmul",
    "fpmul-vartime",
    "upmul",
    "upmul-vartime",
    "add",
    "double",
    "negate",
    "encode_points",
    "public_keys",
    "ecdh",
    "sign",
    "sign-der",
    "sign-deterministic",
    "sign_digest",
]
CALLS = VALUE_CALLS + VERDICT_CALLS


@functools.cache
def examples(name):
    """An Example for each of CALLS. Verdicts are False in rows 2, 5, 8 and 11."""
    curve = oracle(name)
    ds, ks = curve.scalars("keys", EXAMPLE_ROWS), curve.scalars("nonces", EXAMPLE_ROWS)
    keys, nonces = [pack(d) for d in ds], [pack(k) for k in ks]
    points, others = [curve.point(d) for d in ds], [curve.point(k) for k in ks]
    products = [curve.point(d * k) for d, k in zip(ds, ks, strict=True)]
    messages = [random.Random(i).randbytes((29 * i + 11) % 156) for i in range(EXAMPLE_ROWS)]
    digests = list(map(curve.digest, ds, messages))
    signatures = list(map(curve.sign, ds, digests, ks))
    verdicts = [i % 3 != 2 for i in range(EXAMPLE_ROWS)]

    def spoiled(column):
        return [
            row if valid else row[:-1] + bytes([row[-1] ^ 1])
            for row, valid in zip(column, verdicts, strict=True)
        ]

    def example(method, expected, options=None, **columns):
        kinds = tuple(kind.removeprefix("other_") for kind in columns)
        return Example(method, kinds, tuple(columns.values()), expected, options or {})

    der, vartime = {"encoding": "der"}, {"vartime": True}
    signing = {"keys": keys, "messages": messages}
    checking = {"public_keys": points, "messages": messages}
    sums = [curve.point(d + k) for d, k in zip(ds, ks, strict=True)]
    deterministic = list(map(curve.sign_deterministic, ds, digests))
    suspect = spoiled(signatures)
    return {
        "fpmul": example("fpmul", points, scalars=keys),
        "fpmul-vartime": example("fpmul", points, vartime, scalars=keys),
        "upmul": example("upmul", products, scalars=keys, points=others),
        "upmul-vartime": example("upmul", products, vartime, scalars=keys, points=others),
        "add": example("add", sums, points=points, other_points=others),
        "double": example("double", [curve.point(2 * d) for d in ds], points=points),
        "negate": example("negate", [curve.point(-d) for d in ds], points=points),
        "encode_points": example(
            "encode_points", [b"\x04" + row for row in points], public_keys=points
        ),
        "public_keys": example("public_keys", points, keys=keys),
        "ecdh": example("ecdh", [row[:32] for row in products], keys=keys, public_keys=others),
        "sign": example("sign", signatures, **signing, nonces=nonces),
        "sign-der": example("sign", list(map(to_der, signatures)), der, **signing, nonces=nonces),
        "sign-deterministic": example("sign", deterministic, {"deterministic": True}, **signing),
        "sign_digest": example(
            "sign_digest", signatures, keys=keys, digests=digests, nonces=nonces
        ),
        "is_valid_point": example("is_valid_point", verdicts, public_keys=spoiled(points)),
        "verify": example("verify", verdicts, **checking, signatures=suspect),
        "verify-der": example("verify", verdicts, der, **checking, der=list(map(to_der, suspect))),
        "verify_digest": example(
            "verify_digest", verdicts, public_keys=points, digests=digests, signatures=suspect
        ),
    }


def malformed_der(signature):
    """Near misses of one signature's DER encoding, by what is wrong with them."""

    def element(tag, content):
        return bytes([tag, len(content)]) + content

    def sequence(*integers):
        return element(0x30, b"".join(element(0x02, content) for content in integers))

    good = to_der(signature)
    r, s = (v.to_bytes(v.bit_length() // 8 + 1, "big") for v in unpack(signature))
    assert sequence(r, s) == good
    return {
        "empty": b"",
        "tag alone": b"\x30",
        "empty sequence": sequence(),
        "one integer": sequence(r),
        "three integers": sequence(r, s, b"\x01"),
        "cut short": good[:-1],
        "byte after the sequence": good + b"\x00",
        "byte after s": element(0x30, good[2:] + b"\x00"),
        "set, not sequence": b"\x31" + good[1:],
        "r is a bit string": element(0x30, element(0x03, r) + element(0x02, s)),
        "s is a bit string": element(0x30, element(0x02, r) + element(0x03, s)),
        "length too small": bytes([0x30, good[1] - 1]) + good[2:],
        "length too large": bytes([0x30, good[1] + 1]) + good[2:],
        "length in the long form": b"\x30\x81" + good[1:],
        "length of 4 GiB": b"\x30\x84\xff\xff\xff\xff" + good[2:],
        "indefinite length": b"\x30\x80" + good[2:] + b"\x00\x00",
        "length of r in the long form": element(0x30, b"\x02\x81" + good[3:]),
        "r runs past the end": good[:3] + b"\x7f" + good[4:],
        "r is padded": sequence(b"\x00" + r, s),
        "s is padded": sequence(r, b"\x00" + s),
        "r is empty": sequence(b"", s),
        "s is empty": sequence(r, b""),
        "r is negative": sequence(pack(unpack(signature)[0] | 2**255), s),
        "s is negative": sequence(r, pack(unpack(signature)[1] | 2**255)),
        "r and s, raw": signature,
    }


def assert_target_is_wiped(monkeypatch, ending, call, operands, device):
    """For encrypt or decrypt, on two rows of which the second is bad."""
    run, targets = _native.run, []

    def watched(*arguments, target, **options):
        any_bad = run(*arguments, target=target, **options)
        targets.append((target, target.tobytes()))
        if ending == "interrupt":
            raise KeyboardInterrupt
        return any_bad

    monkeypatch.setattr(_native, "run", watched)
    if ending == "mask":
        found, _ = call(*operands, errors="mask", device=device)
        assert (found[1], found._data.tobytes(), found._data.base) == (b"", found[0], None)
    else:
        with pytest.raises(InvalidRowError if ending == "raise" else KeyboardInterrupt):
            call(*operands, device=device)
    ((target, at_first),) = targets
    assert any(at_first) and not target.any()
