"""The R-ate pairing of GM/T 0044.1.

A point (x, y) of the twist stands for (x / w^2, y / w^3) on y^2 = x^3 + 5 over GF(p^12).
"""

from ._group import Point
from ._sm9_fields import GAMMA, ONE, Fp2, Fp12
from ._sm9_parameters import N, P, T
from ._sm9_twist import G2, TwistPoint, slope


def pairing(p: Point, q: TwistPoint) -> Fp12:
    """e(p, q) for p in G1 and q in G2, which it trusts. It is 1 if either is infinity."""
    if p is None or q is None:
        return ONE
    f = ONE
    t: TwistPoint = q
    for bit in f"{6 * T + 2:b}"[1:]:
        f, t = f * f * _line(t, t, p), G2.add(t, t)
        if bit == "1":
            f, t = f * _line(t, q, p), G2.add(t, q)
    for other in (_frobenius(q), G2.negate(_frobenius(_frobenius(q)))):
        f, t = f * _line(t, other, p), G2.add(t, other)
    return final_exponentiation(f)


def final_exponentiation(f: Fp12) -> Fp12:
    """The power (p^12 - 1) / n = (p^6 - 1) (p^2 + 1) (p^4 - p^2 + 1) / n. Zero is a ValueError."""
    f = f.frobenius(6) * f.inverse()
    f = f.frobenius(2) * f
    return f ** ((P**4 - P**2 + 1) // N)


def is_in_gt(element: Fp12) -> bool:
    """Whether its order divides n."""
    return element**N == ONE


def _frobenius(point: tuple[Fp2, Fp2]) -> tuple[Fp2, Fp2]:
    """Raises both coordinates of the point that this one stands for to the power p."""
    x, y = point
    return x.conjugate() * Fp2(pow(GAMMA, -2, P)), y.conjugate() * Fp2(pow(GAMMA, -3, P))


def _line(first: TwistPoint, second: TwistPoint, at: tuple[int, int]) -> Fp12:
    """The line through two points, at a point of G1, times w^3.

    That factor is in GF(p^4), which the final exponentiation takes to 1.
    """
    assert first is not None and second is not None
    (x, y), gradient = first, slope(first, second)
    terms = {0: gradient * x - y, 2: -gradient * Fp2(at[0]), 3: Fp2(at[1])}
    coefficients = [0] * 12
    for power, term in terms.items():
        coefficients[power], coefficients[power + 6] = term.c0, term.c1
    return Fp12(tuple(coefficients))
