"""SM9's awkward scalars, and the rows that its calls must refuse, by what is wrong with them."""

import functools
import itertools

from support import sm9_algebra as algebra
from support.rows import TOP, pack, unpack
from support.sm9_algebra import G1, G2, GT, TWIST_COFACTOR, N, P, T, pack_g1, pack_g2, pack_gt
from support.sm9_schemes import Centre, element, h1, h2, scalars


@functools.cache
def edge_scalars():
    """Values in [0, 2^256). The first dozen are for the slow devices."""
    # p has order 12 mod n, so its powers hold the cube roots of unity too.
    roots = [pow(P, i, N) for i in range(12)]
    values = [N - 1, TOP, 0, roots[1], N, 1, roots[4], N + 1, 2**255, N - 2, 2, roots[3] + 1]
    values += [*range(34), *range(N - 34, N + 3), N // 2, N // 2 + 1, TOP - 1, TOP - N]
    values += [2**bits + d for bits in (32, 63, 64, 65, 127, 128, 129, 192, 252) for d in (-1, 0)]
    values += [TOP // 0xFF * byte for byte in (0x01, 0x0F, 0x11, 0x55, 0x7F, 0x80, 0xAA, 0xF0)]
    values += [(root * a + b) % N for root in roots for a, b in ((1, 0), (1, 1), (1, -1), (2, 0))]
    values += [(a + b * roots[4]) % N for a in (-16, -2, 3, 15, 17) for b in (-15, -3, 2, 16)]
    # Four parts of one size, with every choice of signs but the first.
    for size, signs in itertools.product((1, T, 2**64 - 1), itertools.product((1, -1), repeat=3)):
        values.append(size * (1 + sum(s * roots[i] for i, s in enumerate(signs, 1))) % N)
    values += [T, 2 * T + 1, 6 * T + 2, 6 * T**2 + 2 * T, 6 * T**2 + 4 * T + 1]
    # A table's last addition, of d * 2^shift, is a doubling when k = 2 * d * 2^shift mod n.
    for shift in sorted({bits // width * width for bits in (255, 256) for width in range(4, 13)}):
        top = N >> shift | 1
        values += [sign * (2 * d << shift) % N for d in (1, top - 2, top) for sign in (1, -1)]
    return list(dict.fromkeys(values))


def signature_on_the_generator(identity, message):
    """A centre, h, and a valid signature whose S is h P1.

    A verifier may fold g^h into a pairing, as e(S + h P1, master): here that sum is a doubling.
    """
    (log,) = scalars("w", 1)
    h = h2(message, GT.row(log))
    centre = Centre((log - h * h1(identity, 1)) * pow(2 * h, -1, N) % N)
    signature = centre.sign(identity, message, log * pow(centre.secret, -1, N))
    assert signature == pack(h) + G1.row(h)
    return centre, h, signature


@functools.cache
def small_order_point(order):
    point = algebra.multiple(N * TWIST_COFACTOR // order, algebra.twist_point(1))
    assert point is not None and algebra.multiple(order, point) is None
    return point


@functools.cache
def outside_g2():
    """Points of the twist."""
    random_point = algebra.twist_point(*scalars("twist", 1))
    points = {
        "G2 plus order 13": algebra.add(G2.element(5), small_order_point(13)),
        "order 13": small_order_point(13),
        "a random point of the twist": random_point,
        "order 1621": small_order_point(1621),
        "G2 plus order 1621": algebra.add(G2.element(5), small_order_point(1621)),
        "order 13 * 1621": algebra.add(small_order_point(13), small_order_point(1621)),
        "no part in G2": algebra.multiple(N, random_point),
    }
    return {label: pack_g2(point) for label, point in points.items()}


@functools.cache
def outside_gt():
    """Elements of GF(p^12)."""
    value, good = tuple(scalars("field", 12)), GT.element(5)
    cyclotomic = algebra.cyclotomic(value)
    elements = {
        "cyclotomic": cyclotomic,
        "zero": algebra.ZERO,
        "minus one": algebra.scaled(algebra.ONE, -1),
        "unitary": algebra.unitary(value),
        "random": value,
        "cyclotomic, with no part in GT": algebra.power(cyclotomic, N),
        "the negative of an element": algebra.scaled(good, -1),
        "an element times a cube root of one": algebra.scaled(good, pow(-2, (P - 1) // 3, P)),
        "twice an element": algebra.scaled(good, 2),
        "w": algebra.W,
    }
    return {label: pack_gt(each) for label, each in elements.items()}


@functools.cache
def unreduced(group):
    """For each integer of a row, an element with p added to that one."""
    found = {}
    for at in range(len(group.row(1)) // 32):
        candidates = (list(unpack(group.row(log))) for log in itertools.count(1))
        values = next(values for values in candidates if values[at] + P <= TOP)
        values[at] += P
        found[f"integer {at} plus p"] = pack(*values)
    return found


@functools.cache
def off_the_curve(group):
    """Rows of a point's width, other than infinity."""
    good, (x, y) = group.row(5), group.element(5)
    half = len(good) // 2
    found = {
        "y off by one": good[:-1] + bytes([good[-1] ^ 1]),
        # It has order n, and the endomorphisms act on it as they do on the group.
        "an isomorphic curve": group.encode((algebra.times(x, (4, 0)), algebra.times(y, (8, 0)))),
        "y = 0": good[:half] + bytes(half),
        "x = 0": bytes(half) + good[half:],
        "(0, 1)": (1).to_bytes(2 * half, "big"),
        "all p": pack(P) * (half // 16),
        "all ones": b"\xff" * 2 * half,
        **unreduced(group),
    }
    if group is G2:
        found["a point of G1"] = pack_g2(G1.element(5))
        found["low coefficients first"] = pack(*x, *y)
    else:
        found["half of a point of G2"] = pack_g1(G2.element(5))
    return found


@functools.cache
def bad_points(group):
    """Rows that are neither an element nor infinity."""
    good, other = group.row(5), G1 if group is G2 else G2
    half, odd = len(good) // 2, good[-1] % 2
    return {
        **(outside_g2() if group is G2 else {}),
        **off_the_curve(group),
        "04, off the curve": b"\4" + off_the_curve(group)["y off by one"],
        "04, zeros": b"\4" + bytes(len(good)),
        **({"04, order 13": b"\4" + outside_g2()["order 13"]} if group is G2 else {}),
        **{f"prefix {prefix}": bytes([prefix]) + good for prefix in (0, 2, 5, 6 + odd)},
        "compressed": bytes([2 + odd]) + good[:half],
        "the other group": other.row(5),
        "one zero byte": b"\0",
    }


def bad_signatures(good):
    (h,), s = unpack(good[:32]), good[32:]
    found = {f"h = {label}": pack(v) + s for label, v in {"0": 0, "n": N, "all ones": TOP}.items()}
    found |= {f"S: {label}": pack(h) + row for label, row in bad_points(G1).items()}
    return found | {"S at infinity": pack(h, 0, 0), "04 before h": b"\4" + good, "S alone": s}


def _bad_sequences(fields):
    """Near misses of the SEQUENCE of these (tag, content) fields, one of them a point."""
    parts = [element(*field) for field in fields]
    body = b"".join(parts)
    good = element(0x30, body)

    def replaced(at, part):
        return element(0x30, b"".join([*parts[:at], part, *parts[at + 1 :]]))

    found = {
        "tag alone": b"\x30",
        "empty sequence": element(0x30, b""),
        "set, not sequence": b"\x31" + good[1:],
        "byte after the sequence": good + b"\0",
        "byte after the fields": element(0x30, body + b"\0"),
        "a further field": element(0x30, body + parts[-1]),
        "last fields swapped": element(0x30, b"".join([*parts[:-2], parts[-1], parts[-2]])),
        "padded length": b"\x30\x83" + len(body).to_bytes(3, "big") + body,
        "length of 2^64 - 1": b"\x30\x88" + b"\xff" * 8 + body,
        "indefinite length": b"\x30\x80" + body + b"\0\0",
    }
    for at, (tag, content) in enumerate(fields):
        variants = {
            "missing": b"",
            "empty": element(tag, b""),
            "constructed": element(tag | 0x20, content),
            "another tag": element(4 if tag != 4 else 2, content),
            "padded length": bytes([tag, 0x82]) + len(content).to_bytes(2, "big") + content,
        }
        if tag == 3:
            point = content[2:]
            variants |= {
                "unused bits": element(3, b"\1\4" + point),
                "no 04": element(3, b"\0" + point),
                "prefix 06": element(3, b"\0\6" + point),
                "a byte long": element(3, content + b"\0"),
                "infinity": element(3, b"\0\4" + bytes(64)),
                "off the curve": element(3, content[:-1] + bytes([content[-1] ^ 1])),
            }
        found |= {f"field {at}: {label}": replaced(at, part) for label, part in variants.items()}
    return found, replaced


def bad_der_signatures(raw):
    h = raw[:32]
    found, replaced = _bad_sequences([(4, h), (3, b"\0\4" + raw[32:])])
    for label, value in {"padded": b"\0" + h, "short": h[1:], "0": pack(0), "n": pack(N)}.items():
        found[f"h is {label}"] = replaced(0, element(4, value))
    return found | {"raw": raw}


def bad_ciphertexts(good):
    c1, c3, c2 = good[:64], good[64:96], good[96:]
    found = {f"C1: {label}": row + c3 + c2 for label, row in off_the_curve(G1).items()}
    return found | {
        "C1 at infinity": bytes(64) + c3 + c2,
        "another C1": G1.row(5) + c3 + c2,
        "04": b"\4" + good,
        "C2 before C3": c1 + c2 + c3,
        "no C2": c1 + c3,
        "C1 alone": c1,
    }


def bad_der_ciphertexts(raw):
    c3 = raw[64:96]
    found, replaced = _bad_sequences([(2, b"\0"), (3, b"\0\4" + raw[:64]), (4, c3), (4, raw[96:])])
    # The types 1, 2, 4 and 8 are SM4's modes.
    for value in (b"\1", b"\2", b"\4", b"\x08", b"\xff", b"\0\0", b"\1\0"):
        found[f"type {value.hex()}"] = replaced(0, element(2, value))
    for label, value in {"short": c3[:-1], "long": c3 + b"\0"}.items():
        found[f"C3 is {label}"] = replaced(2, element(4, value))
    return found | {"raw": raw}


def bad_values(kind, good):
    """For an operand of this kind. `good` is a good value of it, raw if the kind is DER."""
    if kind in ("identities", "messages"):
        return {"null": None}
    if kind == "plaintexts":
        return {"null": None, "empty": b""}
    text = good.hex()
    found = {"null": None, "not hex": text[:-1] + "g", "odd digits": text[:-1], "empty": b""}
    found |= {"a byte short": good[:-1], "two bytes long": good + b"\0\0"}
    if kind in ("scalars", "nonces", "ephemeral secrets", "master secret"):
        found |= {"negative": -1, "2^256": 2**256}
        if kind != "scalars":
            found |= {"0": pack(0), "n": pack(N), "n + 1": pack(N + 1), "all ones": pack(TOP)}
        return found
    if kind == "elements":
        return outside_gt() | unreduced(GT) | found | {"04": b"\4" + good}
    if kind[:2] in ("g1", "g2"):
        found = bad_points(G1 if kind[:2] == "g1" else G2) | found
        return found if kind.endswith("points") else {"infinity": bytes(len(good))} | found
    makers = {
        "signatures": bad_signatures,
        "der signatures": bad_der_signatures,
        "ciphertexts": bad_ciphertexts,
        "der ciphertexts": bad_der_ciphertexts,
    }
    return makers[kind](good) | found
