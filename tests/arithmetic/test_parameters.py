"""The checks of a caller's own prime or curve, and the names of the others."""

import itertools
import math
import pickle

import pytest

import ecbatch
from ecbatch import Curve, PrimeField, p256, reference
from ecbatch._base import parameters
from ecbatch._cli.bench import SECP160R1
from ecbatch._curves.named import CURVES
from support.other_curves import CUSTOM, curve_named, prime_from

NAMES = ("p", "a", "b", "gx", "gy", "n")
P256 = {name: getattr(p256, name) for name in NAMES}


def test_primes_are_told_from_composites():
    sieved = [n for n in range(2, 3000) if all(n % d for d in range(2, math.isqrt(n) + 1))]
    assert [n for n in range(-5, 3000) if parameters.is_prime(n)] == sieved


@pytest.mark.parametrize(
    "p",
    [
        *(-7, 0, 1, 2, 4, 9, 2**256, p256.p * p256.n, p256.p**2),
        561,  # passes Fermat's test to every base that is prime to it
        3825123056546413051,  # passes that of Miller and Rabin to every prime base up to 23
    ],
)
def test_a_modulus_must_be_an_odd_prime(p):
    with pytest.raises(ValueError, match="p is not an odd prime"):
        PrimeField(p)
    with pytest.raises(ValueError, match="p is not an odd prime"):
        Curve(**P256 | {"p": p})


def test_a_modulus_has_at_most_521_bits():
    with pytest.raises(ValueError, match="p has 522 bits, and may have at most 521"):
        PrimeField(prime_from(2**521 + 1, 2))


@pytest.mark.parametrize("value", [7.0, "7", b"\x07", None, True, [7]])
@pytest.mark.parametrize("name", NAMES)
def test_a_parameter_must_be_an_int(name, value):
    with pytest.raises(TypeError, match=f"{name} must be an int, not {type(value).__name__}"):
        Curve(**P256 | {name: value})
    with pytest.raises(TypeError, match="p must be an int"):
        PrimeField(value)


# Wei25519: Curve25519 in this form, with 8 times as many points as its generator's order.
_P = 2**255 - 19
_A, _THIRD = 486662, pow(3, -1, _P)
_WEI = reference.Curve("", _P, (3 - _A**2) * _THIRD % _P, (2 * _A**3 - 9 * _A) * _THIRD**3, 0, 0, 0)
WEI25519 = (
    *(_P, _WEI.a, _WEI.b, *_WEI.lift_x((9 + _A * _THIRD) % _P, odd=True)),
    2**252 + 27742317777372353535851937790883648493,
)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"a": 0, "b": 0, "gx": 1, "gy": 1}, "the curve is singular"),
        ({"a": -3, "b": 2, "gx": 2, "gy": 2}, "the curve is singular"),
        ({"gy": p256.gy + 1}, "is not on the curve"),
        ({"b": p256.b + 1}, "is not on the curve"),
        ({"gx": 0, "gy": 0}, "is not on the curve"),
        ({"gx": p256.gx + p256.p}, r"must be in \[0, p\)"),
        ({"gy": -p256.gy}, r"must be in \[0, p\)"),
        ({"n": p256.n + 1}, "n is not prime"),
        ({"n": 2 * p256.n}, "n is not prime"),
        ({"n": -p256.n}, "n is not prime"),
        ({"n": 0}, "n is not prime"),
        ({"n": ecbatch.sm2.n}, "n is not the order of the generator"),
        ({"n": 2**99999 - 1}, "n is not the order of the generator"),
        (dict(zip(NAMES, WEI25519, strict=True)), "the cofactor is not 1"),
        (dict(zip(NAMES, (3, 2, 1, 0, 1, 7), strict=True)), "p must be above 3"),
        (dict(zip(NAMES, (5, 2, 1, 0, 1, 7), strict=True)), "n must be at least 11"),
    ],
)
def test_what_is_not_a_curve_of_prime_order(changes, message):
    with pytest.raises(ValueError, match=message):
        Curve(**P256 | changes)


@pytest.mark.parametrize("p", [5, 7, 11, 13, 23, 31, 37, 41])
def test_exactly_the_small_curves_of_prime_order_are_taken(p):
    """Here Hasse's bound alone would let a cofactor of 2 pass."""
    taken = 0
    for a, b in itertools.product(range(p), repeat=2):
        group = reference.Curve("", p, a, b, 0, 0, 0)
        points = list(filter(None, (group.lift_x(x, odd) for x in range(p) for odd in (0, 1))))
        if (4 * a**3 + 27 * b * b) % p == 0 or not points:
            continue
        count = len(points) + 1
        n = max(filter(parameters.is_prime, (d for d in range(count + 1) if d and count % d == 0)))
        generator = next(point for point in points if group.multiply(n, point) is None)
        if n == count and n >= 11:
            taken += Curve(p, a, b, *generator, n).n == count
        else:
            with pytest.raises(ValueError, match="cofactor" if n != count else "at least 11"):
                Curve(p, a, b, *generator, n)
    assert taken or p == 5


@pytest.mark.parametrize("known", CURVES, ids=repr)
def test_the_named_curves_pass_the_same_checks(known):
    numbers = [getattr(known, name) for name in NAMES]
    assert [getattr(Curve(*numbers), name) for name in NAMES] == numbers
    assert eval(repr(known)) is known is pickle.loads(pickle.dumps(known))


@pytest.mark.parametrize("name", [name for name in CUSTOM if name[0].isdigit()])
def test_the_constructed_curves_have_the_sizes_in_their_names(name):
    curve = curve_named(name)
    assert f"{curve.p.bit_length()}-{curve.n.bit_length()}" == name


def test_a_curve_is_a_value():
    curve = Curve(*SECP160R1)
    assert (curve.name, curve.a, curve.field.p) == ("custom", curve.p - 3, curve.p)
    assert curve == Curve(curve.p, curve.a, *SECP160R1[2:]) != curve_named("toy-17")
    assert len({curve, Curve(*SECP160R1)}) == 1
    assert eval(repr(curve)) == curve == pickle.loads(pickle.dumps(curve))
    assert b"._" not in pickle.dumps((curve, ecbatch.reference.P256))


@pytest.mark.parametrize(
    ("known", "aliases"),
    [
        (ecbatch.p192, ["P-192", "secp192r1", "prime192v1", "NIST P-192"]),
        (ecbatch.p224, ["P-224", "secp224r1", "nistp224"]),
        (ecbatch.p384, ["P-384", "SECP384R1", "nistp384"]),
        (ecbatch.p521, ["P-521", "secp521r1", "NIST P-521"]),
        (ecbatch.brainpoolP256r1, ["brainpoolP256r1", "BRAINPOOL_P256R1"]),
        (ecbatch.brainpoolP384r1, ["brainpoolp384r1"]),
        (ecbatch.brainpoolP512r1, ["BrainpoolP512R1"]),
    ],
)
def test_aliases(known, aliases):
    assert all(ecbatch.curve(alias) is known for alias in [known.name, *aliases])
