"""Scalars, points and signatures at the edges, for the three main curves."""

import functools
from dataclasses import dataclass

from support.oracles import oracle
from support.rows import INFINITY, TOP, pack, pack_point, to_der, unpack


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
