// Fp12 = Fp2[w] / (w^6 - u), in constant time. Costs are in products (M) and reductions (R) in Fp2.
//
// An element fills over a third of a GPU thread's registers, so it stays in memory: an X has
// x[i] and x.set(i, c) for the coefficient of w^i. A result must not overlap an operand.
//
// Both ways to group the coefficients are used. Those of even i, and those of odd i, are each an
// element of Fp6 = Fp2[w^2]: the even and the odd half. x.odd() is an X whose even half is the odd
// half of x. And i and i + 3 make an element of Fp4 = Fp2[v], with v = w^3, which is the standard's
// own tower.
#pragma once

#include "core/field/quadratic.hpp"

namespace ecbatch::tower {

template <class E>
struct Fp6 {
  E c0, c1, c2;  // of 1, w^2 and w^4

  template <class X>
  EC_INLINE void put(const X& to) const {
    to.set(0, c0);
    to.set(2, c1);
    to.set(4, c2);
  }
};

// The product in Fp6 of the even halves, by Karatsuba's method. 6M + 3R.
template <class X>
EC_INLINE Fp6<typename X::Element> fp6_product(const X& a, const X& b) {
  const auto v0 = a[0] * b[0], v1 = a[2] * b[2], v2 = a[4] * b[4];
  const auto cross = [&](int i, int j) EC_INLINE_LAMBDA { return (a[i] + a[j]) * (b[i] + b[j]); };
  const auto c0 = reduced(plus_u(v0, cross(2, 4) - v1 - v2));
  // Two values take fewer registers through the last two products than three would.
  const auto off1 = settled(minus_u(v0 + v1, v2)), off2 = settled(v0 + v2 - v1);
  const auto c1 = reduced(cross(0, 2) - off1);
  return {c0, c1, reduced(cross(0, 4) - off2)};
}

// The product in Fp12, by Karatsuba's method again, over Fp6. 18M + 9R.
template <class X>
EC_INLINE void multiply(const X& out, const X& a, const X& b) {
  EC_ROLLED for (int i = 0; i < 6; i += 2) {
    out.set(i, a[i] + a[i + 1]);
    out.set(i + 1, b[i] + b[i + 1]);
  }
  X left = out, right = out.odd(), to = out.odd();
  EC_ROLLED for (int step = 0; step < 2; ++step, left = a, right = b, to = out) {
    fp6_product(left, right).put(to);
  }
  const auto high = fp6_product(a.odd(), b.odd());
  const auto finish = [&](int i, const auto& of_high) EC_INLINE_LAMBDA {
    const auto low = out[i];
    out.set(i + 1, out[i + 1] - low - of_high);
    return low;
  };
  out.set(0, plus_u(finish(0, high.c0), high.c2));
  out.set(2, finish(2, high.c1) + high.c0);
  out.set(4, finish(4, high.c2) + high.c1);
}

// The square in Fp12. With halves a and b, its even half is (a + b) (a + w^2 b) - a b - w^2 a b.
// 12M + 6R.
template <class X>
EC_INLINE void square(const X& out, const X& x) {
  EC_ROLLED for (int i = 0; i < 6; i += 2) out.set(i, x[i] + x[i + 1]);
  out.set(1, plus_u(x[0], x[5]));
  EC_ROLLED for (int i = 2; i < 6; i += 2) out.set(i + 1, x[i] + x[i - 1]);
  fp6_product(out, out.odd()).put(out);
  const auto ab = fp6_product(x, x.odd());
  out.set(0, minus_u(out[0] - ab.c0, ab.c2));
  out.set(2, out[2] - ab.c1 - ab.c0);
  out.set(4, out[4] - ab.c2 - ab.c1);
  Fp6<typename X::Element>{twice(ab.c0), twice(ab.c1), twice(ab.c2)}.put(out.odd());
}

// x times the even half of h, or times 1 + w that half. 12M + 6R.
template <class X>
EC_INLINE void multiply_by_fp6(const X& out, const X& x, const X& h, bool plus_one_times_w) {
  EC_ROLLED for (int odd = 0; odd < 2; ++odd) {
    auto product = fp6_product(odd != 0 ? x.odd() : x, h);
    const bool to_odd = (odd != 0) != plus_one_times_w;
    if (plus_one_times_w) {
      if (to_odd) {
        product = {x[1] + product.c0, x[3] + product.c1, x[5] + product.c2};
      } else {
        product = {plus_u(x[0], product.c2), x[2] + product.c0, x[4] + product.c1};
      }
    }
    product.put(to_odd ? out.odd() : out);
  }
}

// x (l0 + l2 w^2 + l3 w^3). The first and last terms are one element of Fp4. 15M + 6R.
template <class X, class E>
EC_INLINE void multiply_by_line(const X& out, const X& x, const E& l0, const E& l2, const E& l3) {
  EC_ROLLED for (int i = 0; i < 3; ++i) {
    auto low = x[i] * l0;
    auto high = x[i + 3] * l3;
    const auto both = low + high;
    low = plus_u(low, high);
    const auto wrapped = x[(i + 4) % 6];
    out.set(i, reduced(low + (i < 2 ? plus_u(E{}, wrapped) : wrapped) * l2));
    high = (x[i] + x[i + 3]) * (l0 + l3) - both;
    out.set(i + 3, reduced(high + x[i + 1] * l2));
  }
}

// The coefficient of w^i in x times the sum of term(j) w^j, over the j whose bits are set in
// `powers`. This is the schoolbook method: 1M a term, and 1R. It takes more products in all than
// those above, but each coefficient can have a thread of its own.
template <class X, class Term>
EC_INLINE typename X::Element product_coefficient(const X& x, u32 i, u32 powers, Term term) {
  decltype(x[0] * x[0]) sum{};
  EC_ROLLED for (u32 j = 0; j < 6; ++j) {
    if ((powers >> j & 1) == 0) continue;
    const auto product = x[(i + 6 - j) % 6] * term(j);
    sum = j > i ? plus_u(sum, product) : sum + product;
  }
  return reduced(sum);
}

// The same in x^2, where two different coefficients meet twice. At most 4M + 1R.
template <class X>
EC_INLINE typename X::Element square_coefficient(const X& x, u32 i) {
  const auto partner = [&](u32 j) { return (i + 6 - j) % 6; };
  u32 powers = 0;
  EC_UNROLL for (u32 j = 0; j < 6; ++j) powers |= u32{j <= partner(j)} << j;
  return product_coefficient(x, i, powers, [&](u32 j) EC_INLINE_LAMBDA {
    const typename X::Element term = x[j];
    return j == partner(j) ? term : twice(term);
  });
}

// Sets the even half of `out` to the inverse of that of x, times an element of Fp that it returns.
// That is zero only if the half is.
template <class X, class F>
EC_INLINE typename F::Element scaled_fp6_inverse(const F& fp, const X& out, const X& x) {
  out.set(0, reduced(minus_u(x[0] * x[0], x[2] * x[4])));
  out.set(2, reduced(plus_u(-(x[0] * x[2]), x[4] * x[4])));
  out.set(4, reduced(x[2] * x[2] - x[0] * x[4]));
  const auto in_fp2 = reduced(plus_u(x[0] * out[0], x[4] * out[2] + x[2] * out[4]));
  EC_ROLLED for (int i = 0; i < 6; i += 2) out.set(i, reduced(out[i] * conjugate(in_fp2)));
  return norm(fp, in_fp2);
}

// The rest is for the cyclotomic subgroup, of order p^4 - p^2 + 1, which contains GT. There, with
// x = a + b w + c w^2 over Fp4 and ' for its conjugation,
//   x^2 = (3 a^2 - 2 a') + (3 v c^2 + 2 b') w + (3 b^2 - 2 c') w^2
// (Granger and Scott, "Faster squaring in the cyclotomic subgroup of sixth degree extensions", PKC
// 2010).

// c0 + c1 v
template <class E>
struct Fp4 {
  E c0, c1;
};

// 2M + 2R.
template <class E>
EC_INLINE Fp4<E> square(const Fp4<E>& a) {
  const auto cross = a.c0 * a.c1;
  const E c0 = reduced(minus_u((a.c0 + a.c1) * plus_u(a.c0, a.c1) - cross, cross));
  return {c0, twice(reduced(cross))};
}

template <class E>
EC_INLINE E thrice_minus_twice(const E& x, const E& y) {
  return twice(x - y) + x;
}

template <class E>
EC_INLINE E thrice_plus_twice(const E& x, const E& y) {
  return twice(x + y) + x;
}

// The a of x^(2^times), which depends on that of x alone.
template <class X>
EC_INLINE void square_first_third(const X& out, const X& x, u32 times) {
  Fp4<typename X::Element> a{x[0], x[3]};
  EC_ROLLED for (; times > 0; --times) {
    const auto aa = square(a);
    a = {thrice_minus_twice(aa.c0, a.c0), thrice_plus_twice(aa.c1, a.c1)};
  }
  out.set(0, a.c0);
  out.set(3, a.c1);
}

// Its b and c, which do not depend on a.
template <class X>
EC_INLINE void square_other_thirds(const X& out, const X& x, u32 times) {
  using E = typename X::Element;
  Fp4<E> b{x[1], x[4]}, c{x[2], x[5]};
  EC_ROLLED for (; times > 0; --times) {
    const Fp4<E> bb = square(b), cc = square(c);
    b = {thrice_plus_twice(plus_u(E{}, cc.c1), b.c0), thrice_minus_twice(cc.c0, b.c1)};
    c = {thrice_minus_twice(bb.c0, c.c0), thrice_plus_twice(bb.c1, c.c1)};
  }
  out.set(1, b.c0);
  out.set(4, b.c1);
  out.set(2, c.c0);
  out.set(5, c.c1);
}

// So a long run of squarings can do without a (Karabina, "Squaring in cyclotomic subgroups", 2013):
// the last term of x^2 is also b^2 + 2 a c, so a = (b^2 - c') / c. This sets a to that times an
// element of Fp, which it returns. If that is zero, so are c and b, and x is in Fp4 and so is 1.
template <class X, class F>
EC_INLINE typename F::Element scaled_first_third(const F& fp, const X& x) {
  using E = typename X::Element;
  const Fp4<E> bb = square(Fp4<E>{x[1], x[4]});
  x.set(0, bb.c0 - x[2]);
  x.set(3, bb.c1 + x[5]);
  const E a0 = reduced(minus_u(x[0] * x[2], x[3] * x[5]));
  x.set(3, reduced(x[3] * x[2] - x[0] * x[5]));
  x.set(0, a0);
  const E in_fp2 = reduced(minus_u(x[2] * x[2], x[5] * x[5]));
  EC_ROLLED for (int i = 0; i < 6; i += 3) x.set(i, reduced(x[i] * conjugate(in_fp2)));
  return norm(fp, in_fp2);
}

}  // namespace ecbatch::tower
