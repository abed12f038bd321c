"""Facts about SM9's curve that the native code relies on, and that the tests' inputs rely on."""

import itertools
import math
import random

import pytest

from support import sm9_algebra as algebra
from support.sm9_algebra import CYCLOTOMIC_COFACTOR, G1, G2, GT, ONE, TWIST_COFACTOR, N, P, T
from support.sm9_edges import outside_g2, outside_gt

TRACE = P + 1 - N


def determinant(matrix):
    def sign(order):
        return (-1) ** sum(a > b for a, b in itertools.combinations(order, 2))

    return sum(
        sign(order) * math.prod(row[i] for row, i in zip(matrix, order, strict=True))
        for order in itertools.permutations(range(len(matrix)))
    )


def resultant(f, g):
    """Of two polynomials, highest coefficient first, by Sylvester's matrix."""

    def shifts(polynomial, count):
        return [[0] * i + polynomial + [0] * (count - 1 - i) for i in range(count)]

    return determinant(shifts(f, len(g) - 1) + shifts(g, len(f) - 1))


def test_the_resultant_is_the_product_of_the_differences_of_the_roots():
    # (X - 1)(X - 2)(X - 3) and (X - 5)(X - 7).
    assert resultant([1, -6, 11, -6], [1, -12, 35]) == (4 * 3 * 2) * (6 * 5 * 4)


def test_the_last_step_of_the_miller_loop_tests_membership_of_g2():
    # The Frobenius map is a root of the second polynomial. So the order of a point that the first
    # sends to infinity divides their resultant, and it divides the order of the twist.
    value = resultant([1, -1, 1, 6 * T + 2], [1, -TRACE, P])
    assert value % N == 0
    assert math.gcd(value, TWIST_COFACTOR) == 1
    assert (P**3 - P**2 + P + 6 * T + 2) % N == 0


def test_the_twist_has_odd_order_and_one_subgroup_of_order_n():
    assert TWIST_COFACTOR % 2 == 1
    assert math.gcd(TWIST_COFACTOR, N) == 1
    assert [q for q in range(2, 2000) if TWIST_COFACTOR % q == 0] == [13, 1621]
    assert algebra.multiple(N * TWIST_COFACTOR, algebra.twist_point(2)) is None


def test_a_short_exponent_tests_membership_of_gt():
    exponent = T + 1 + T * P + T * P**2 - 2 * T * P**3
    assert exponent % N == 0
    assert CYCLOTOMIC_COFACTOR * N == P**4 - P**2 + 1
    assert math.gcd(exponent, CYCLOTOMIC_COFACTOR) == 1


def test_the_embedding_degree_is_12():
    assert [k for k in range(1, 13) if pow(P, k, N) == 1] == [12]
    assert (P**8 + P**4 + 1) % N == 0


@pytest.mark.parametrize(("group", "b"), [(G1, (5, 0)), (G2, (0, 5))], ids=["g1", "g2"])
def test_the_generators(group, b):
    assert algebra.constant_of(group.element(1)) == b
    assert algebra.multiple(N, group.element(1)) is None


def test_the_textbook_pairing_is_bilinear_and_of_order_n():
    assert algebra.pairing(G1.element(3), G2.element(-5)) == GT.element(-15)
    assert GT.element(1) != ONE == algebra.power(GT.element(1), N)


def test_the_shortcuts_of_the_textbook_field_are_powers():
    draw = random.Random(1)
    a = tuple(draw.randrange(P) for _ in range(12))
    assert algebra.frobenius(a) == algebra.power(a, P)
    assert algebra.frobenius(a, 2) == algebra.power(a, P**2)
    assert algebra.final_power(a) == algebra.power(a, (P**12 - 1) // N)


def test_the_points_outside_g2_are_on_the_twist():
    for label, row in outside_g2().items():
        point = algebra.unpack_g2(row)
        assert algebra.constant_of(point) == (0, 5), label
        assert algebra.multiple(N, point) is not None, label


def test_the_elements_outside_gt_stop_where_their_labels_say():
    for label, row in outside_gt().items():
        a = algebra.unpack_gt(row)
        is_unitary = algebra.product(a, algebra.frobenius(a, 6)) == ONE
        is_cyclotomic = algebra.product(a, algebra.frobenius(a, 4)) == algebra.frobenius(a, 2)
        assert algebra.power(a, N) != ONE, label
        assert (is_unitary and is_cyclotomic) == label.startswith("cyclotomic"), label
        assert is_unitary or label != "unitary"
