"""Inputs and expected results for the curves of RFC 7748 and RFC 8032, without native code."""

import functools
import hashlib
import itertools
import random
from dataclasses import dataclass

import pytest
from Cryptodome.Hash import SHA512, SHAKE256
from Cryptodome.Signature import eddsa
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ed448, ed25519, x448, x25519

from checks.cases.forms import current_form
from ecbatch._base.status import Cause
from ecbatch._curves.named import EDWARDS_CURVES, MONTGOMERY_CURVES
from ecbatch.reference import rfc7748, rfc8032
from support.examples import EXAMPLE_ROWS, Example
from support.rows import affordable

WIDTHS = {"x25519": 32, "x448": 56, "ed25519": 32, "ed448": 57}
GROUPS = {
    group.name: group for group in (rfc7748.X25519, rfc7748.X448, rfc8032.ED25519, rfc8032.ED448)
}
IDENTITY = 0, 1

_OPENSSL = {
    "x25519": (x25519.X25519PrivateKey, x25519.X25519PublicKey),
    "x448": (x448.X448PrivateKey, x448.X448PublicKey),
    "ed25519": (ed25519.Ed25519PrivateKey, ed25519.Ed25519PublicKey),
    "ed448": (ed448.Ed448PrivateKey, ed448.Ed448PublicKey),
}


def _each(curves):
    return pytest.mark.parametrize("curve", curves, ids=lambda curve: curve.name)


each_montgomery, each_edwards = _each(MONTGOMERY_CURVES), _each(EDWARDS_CURVES)
each_cfrg = _each(MONTGOMERY_CURVES + EDWARDS_CURVES)


def affordable_in_doubles(device, name, items):
    """All the items, but for the model of doubles, which takes 0.1 s for a row of a 448 curve."""
    if (device, current_form()) != ("_model", "doubles"):
        return list(items)
    return affordable("reference", items, 6 if "448" in name else 20)


def little(name, value):
    return value.to_bytes(WIDTHS[name], "little")


def random_rows(name, seed, count):
    generator = random.Random(f"{name} {seed}")
    return [generator.randbytes(WIDTHS[name]) for _ in range(count)]


# The peers


def peer_public_key(name, key):
    return _OPENSSL[name][0].from_private_bytes(key).public_key().public_bytes_raw()


def peer_ecdh(name, key, public_key):
    """None where OpenSSL refuses."""
    private, public = _OPENSSL[name]
    try:
        return private.from_private_bytes(key).exchange(public.from_public_bytes(public_key))
    except ValueError:
        return None


def peer_sign(name, key, message, context=b"", prehash=False):
    """By OpenSSL, or by PyCryptodome for the variants that `cryptography` does not offer."""
    if not (context or prehash):
        return _OPENSSL[name][0].from_private_bytes(key).sign(message)
    if prehash:
        message = (SHA512 if name == "ed25519" else SHAKE256).new(message)
    return eddsa.new(_pycryptodome_key(key), "rfc8032", context).sign(message)


_pycryptodome_key = functools.cache(eddsa.import_private_key)


def openssl_accepts(name, public_key, message, signature):
    try:
        _OPENSSL[name][1].from_public_bytes(public_key).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True


# Points and scalars at the edges


def encoded(name, y, odd=False):
    """Whether or not a point has this y."""
    return little(name, y | odd << 8 * WIDTHS[name] - 1)


def lifted(name, y):
    """The Edwards point with this y and an even x, or None."""
    try:
        return GROUPS[name].decode_point(encoded(name, y))
    except ValueError:
        return None


@functools.cache
def point(name, k, torsion=0):
    """k times the generator, plus one of the `small_order_points`, as a row."""
    group = GROUPS[name]
    multiple = group.multiply(k % group.n, group.generator)
    return group.encode_point(group.add(multiple, small_order_points(name)[torsion]))


@functools.cache
def small_order_points(name):
    """All of them on an Edwards curve, as the multiples of one."""
    group = GROUPS[name]
    for found in filter(None, (lifted(name, y) for y in itertools.count(2))):
        first = group.multiply(group.n, found)
        multiples = [group.multiply(i, first) for i in range(group.cofactor)]
        if len(set(multiples)) == group.cofactor:
            return multiples


@functools.cache
def small_order_us(name):
    """Every encoding of a point of small order on a Montgomery curve or on its twist."""
    p, us = GROUPS[name].p, {0, 1, GROUPS[name].p - 1}
    if name == "x25519":
        # The map of RFC 7748, 4.1. On X448 and on both twists, no order is above 4.
        us |= {(1 + y) * pow(1 - y, -1, p) % p for _, y in small_order_points("ed25519")[1:]}
    values = [value for u in sorted(us) for value in (u, u + p) if value < 2 ** p.bit_length()]
    values += [value + 2**255 for value in values if name == "x25519"]
    return [little(name, value) for value in values]


@functools.cache
def undecodable_points(name):
    """Rows of the right length that are no Edwards point: {label: (row, cause)}."""
    p, top = GROUPS[name].p, 2 ** (8 * WIDTHS[name] - 1)
    small = next(y for y in itertools.count(2) if lifted(name, y))
    no_x = next(y for y in itertools.count(2) if not lifted(name, y))
    too_large = {"p": p, "p + 1": p + 1, "p + a point's": p + small, "all ones": top - 1}
    if name == "ed448":
        too_large |= {f"a point's, with bit {bit}": small + 2**bit for bit in range(448, 455)}
    found = {
        f"y = {label}, sign {odd}": (encoded(name, y, odd), Cause.RANGE)
        for label, y in too_large.items()
        for odd in (0, 1)
    }
    return found | {
        "no x": (encoded(name, no_x), Cause.NOT_ON_CURVE),
        "no x, sign 1": (encoded(name, no_x, True), Cause.NOT_ON_CURVE),
        "x = 0 and y = 1, sign 1": (encoded(name, 1, True), Cause.NOT_ON_CURVE),
        "x = 0 and y = -1, sign 1": (encoded(name, p - 1, True), Cause.NOT_ON_CURVE),
    }


@functools.cache
def edge_scalars(name):
    """Values of a scalar's width at which a reduction or a window is most likely to go wrong."""
    n, top = GROUPS[name].n, 256 ** WIDTHS[name] - 1
    bits = n.bit_length()
    values = [k for small in (0, 1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32) for k in (small, n - small)]
    values += [n + 1, n // 2, n // 2 + 1, 2 * n - 1, 2 * n, top // n * n - 1, top // n * n, top]
    values += [2**place + d for place in (64, 224, bits - 1, bits, bits + 2) for d in (-1, 0)]
    values += [top // 0xFF * byte for byte in (0x11, 0x77, 0x88, 0xF0)]
    # Where the last window's entry is the sum so far, or its negative, for each table's width.
    for shift in {(bits - 1) // width * width for width in (4, 6, 8, 10, 12, 14, 16)}:
        for d in (1, n >> shift | 1):
            values += [(2 * d << shift) % n, -(2 * d << shift) % n, (d << shift) - 1]
    return list(dict.fromkeys(values))


# Signatures at the edges


@dataclass(frozen=True)
class Signed:
    label: str
    public_key: bytes
    message: bytes
    signature: bytes
    fault: tuple | None  # the cause and the operand's position
    openssl_may_accept: bool = False


MISMATCH = Cause.MISMATCH, 2
_KEY, _NONCE = 3**150, 5**100


def _challenge(name, r, public_key, message):
    data = r + public_key + message
    if name == "ed25519":
        digest = hashlib.sha512(data).digest()
    else:
        digest = hashlib.shake_256(b"SigEd448\0\0" + data).digest(114)
    return int.from_bytes(digest, "little") % GROUPS[name].n


def _signed(name, key, nonce, public_key, r, message):
    """S = nonce + k key, whatever the encodings that are hashed into k; and k."""
    k = _challenge(name, r, public_key, message)
    return r + little(name, (nonce + k * key) % GROUPS[name].n), k


@functools.cache
def mixed_order_rows(name, in_key, count):
    """For one key, whose part of small order has that index, with every such part in R."""
    cofactor, public_key, cases = GROUPS[name].cofactor, point(name, _KEY, in_key), []
    for row in range(count):
        in_r, message = row % cofactor, b"row %d" % row
        signature, k = _signed(name, _KEY, _NONCE, public_key, point(name, _NONCE, in_r), message)
        holds = name == "ed448" or (in_r + k * in_key) % cofactor == 0
        if row % 11 == 10:
            holds, message = False, b"another"
        label = f"part {in_key} in the key and {in_r} in R, row {row}"
        cases.append(Signed(label, public_key, message, signature, None if holds else MISMATCH))
    return cases


@functools.cache
def verification_edges(name):
    """Where a rule refuses a row, the equation holds if it can, so that nothing else would."""
    group, width, cases = GROUPS[name], WIDTHS[name], []
    n, p, cofactor = group.n, group.p, group.cofactor
    good_key, good_r = point(name, _KEY), point(name, _NONCE)

    def case(label, fault, public_key, r, key=_KEY, nonce=_NONCE, parts=(0, 0), lax=False):
        """`parts` has the indices of the key's and R's parts of small order, which must cancel."""
        for message in (b"try %d" % i for i in itertools.count()):
            signature, k = _signed(name, key, nonce, public_key, r, message)
            if (parts[1] + k * parts[0]) % cofactor == 0:
                cases.append(Signed(label, public_key, message, signature, fault, lax))
                return

    case("ordinary", None, good_key, good_r)
    message, good = cases[0].message, cases[0].signature
    s, too_large = int.from_bytes(good[width:], "little"), (Cause.RANGE, 2)

    def edited(label, fault, signature=good, public_key=good_key):
        cases.append(Signed(label, public_key, message, signature, fault))

    for label, value in {"0": 0, "L - 1": n - 1, "S + 1": s + 1, "-S": n - s}.items():
        edited(f"S = {label}", MISMATCH, good_r + little(name, value))
    top = 256**width - 1
    larger = {"L": n, "S + L": s + n, "the last S + j L": s + (top - s) // n * n, "all ones": top}
    larger |= {f"S + 2^{bit}": s + 2**bit for bit in (8 * width - 8, 8 * width - 1)}
    for label, value in larger.items():
        edited(f"S = {label}", too_large if value >= n else MISMATCH, good_r + little(name, value))
    case("the key negated", MISMATCH, point(name, -_KEY), good_r)
    case("R negated", MISMATCH, good_key, point(name, -_NONCE))
    case("R is the key", None, good_key, good_key, nonce=_KEY)
    case("the key is the generator", None, point(name, 1), good_r, key=1)
    case("the key is minus the generator", None, point(name, -1), point(name, 1), key=-1, nonce=1)

    for i in range(cofactor):
        small, mixed = point(name, 0, i), point(name, _KEY, 1)
        of_key, of_r = (Cause.SMALL_ORDER, 0), (Cause.SMALL_ORDER, 2)
        case(f"small key {i}", of_key, small, good_r, key=0, parts=(i, 0), lax=True)
        case(f"small R {i}", of_r, mixed, small, nonce=0, parts=(1, i), lax=True)
        case(f"mixed key {i}", None, point(name, _KEY, i), good_r, parts=(i, 0))
        case(f"mixed R {i}", None, mixed, point(name, _NONCE, i), parts=(1, i))
    identity = point(name, 0)
    case("both the identity", (Cause.SMALL_ORDER, 2), identity, identity, 0, 0, lax=True)
    case("R is the identity", (Cause.SMALL_ORDER, 2), good_key, identity, nonce=0, lax=True)

    for label, (row, cause) in undecodable_points(name).items():
        # A lax reader takes most of these for points of small order.
        case(f"key: {label}", (cause, 0), row, good_r, key=0, parts=(1, 0), lax=True)
        of_r = Cause.SMALL_ORDER if label.startswith("x = 0") else Cause.MISMATCH
        case(f"R: {label}", (cause if cause == Cause.RANGE else of_r, 2), good_key, row, nonce=0)
    if name == "ed448":
        for label, excess in {"p": p, "2^448": 2**448, "2^454": 2**454}.items():
            key, r = (
                little(name, int.from_bytes(row, "little") + excess) for row in (good_key, good_r)
            )
            case(f"the key's y + {label}", (Cause.RANGE, 0), key, good_r)
            case(f"R's y + {label}", too_large, good_key, r)

    no_x = undecodable_points(name)["no x"][0]
    edited("short signature", (Cause.LENGTH, 2), good[:-1])
    edited("long signature", (Cause.LENGTH, 2), good + b"\0")
    edited("short key", (Cause.LENGTH, 0), public_key=good_key[:-1])
    edited("long key", (Cause.LENGTH, 0), public_key=good_key + b"\0")
    edited("S before the key", too_large, good_r + little(name, n), good_key[:-1])
    edited("S before a small R", too_large, identity + little(name, n))
    edited("a small R before the key", (Cause.SMALL_ORDER, 2), identity + good[width:], no_x)
    edited("the key before R's x", (Cause.SMALL_ORDER, 0), no_x + good[width:], identity)
    return cases


# One example of every call

_MULTIPLYING = ["public_keys", "fpmul", "upmul"]
VALUE_CALLS = {
    "x25519": ["public_keys", "ecdh"],
    "x448": ["public_keys", "ecdh"],
    "ed25519": [*_MULTIPLYING, "sign", "sign-prehash"],
    "ed448": [*_MULTIPLYING, "sign-context"],
}
VERDICT_CALLS = {"ed25519": ["verify", "verify-prehash"], "ed448": ["verify-context"]}


@functools.cache
def example_of(name, call):
    """Verdicts are False in rows 2, 5, 8 and 11. A variant has a context a row."""
    method, _, variant = call.partition("-")
    keys, others = (random_rows(name, seed, EXAMPLE_ROWS) for seed in ("keys", "others"))
    public_keys = [peer_public_key(name, key) for key in keys]

    def example(expected, **columns):
        options = {"prehash": True} if variant == "prehash" else {}
        return Example(method, tuple(columns), tuple(columns.values()), list(expected), options)

    if method == "public_keys":
        return example(public_keys, keys=keys)
    if method == "ecdh":
        secrets = map(functools.partial(peer_ecdh, name), others, public_keys)
        return example(secrets, keys=others, public_keys=public_keys)
    ks = [int.from_bytes(key, "little") for key in keys]
    if method == "fpmul":
        return example((point(name, k) for k in ks), scalars=keys)
    if method == "upmul":
        products = (point(name, k * ks[i - 1]) for i, k in enumerate(ks))
        return example(products, scalars=keys, points=[point(name, k) for k in ks[-1:] + ks[:-1]])
    messages = [random.Random(i).randbytes((29 * i + 11) % 156) for i in range(EXAMPLE_ROWS)]
    contexts = [b"c" * (bool(variant) * (51 * i + 102) % 306) for i in range(EXAMPLE_ROWS)]
    named = {"contexts": contexts} if variant else {}
    sign = functools.partial(peer_sign, name, prehash=variant == "prehash")
    signatures = list(map(sign, keys, messages, contexts))
    if method == "sign":
        return example(signatures, keys=keys, messages=messages, **named)
    verdicts = [i % 3 != 2 for i in range(EXAMPLE_ROWS)]
    suspect = [row if verdicts[i] else signatures[i - 1] for i, row in enumerate(signatures)]
    columns = {"public_keys": public_keys, "messages": messages, "signatures": suspect}
    return example(verdicts, **columns, **named)


def bad_values(name, kind, good):
    """What can be wrong with an operand of this kind, beyond its length and its hex."""
    width = WIDTHS[name]
    if kind == "scalars":
        return {"negative": -1, "too large": 256**width, "long hex": "0x00" + good.hex()}
    values = {"short hex": "0x05"}
    if kind == "public_keys" and name.startswith("x"):
        return values | {f"small order {i}": u for i, u in enumerate(small_order_us(name))}
    if kind in ("points", "public_keys"):
        values |= {label: row for label, (row, _) in undecodable_points(name).items()}
        values["small order"] = point(name, 0, 1)
    if kind == "signatures":
        values |= {"zeros": bytes(2 * width), "all ones": b"\xff" * 2 * width}
    return values


def poison(name):
    """Values that pass the reading of operands, and could leave a zero as a denominator."""
    if name.startswith("x"):
        return {"public_keys": little(name, 0)}
    no_x = undecodable_points(name)["no x"][0]
    return {"points": no_x, "public_keys": no_x, "signatures": no_x + little(name, 0)}
