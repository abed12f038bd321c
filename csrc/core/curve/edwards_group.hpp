// The group law of a x^2 + y^2 = 1 + d x^2 y^2, where a is 1 or -1, and a square, and d is none. It
// is constant time, and works over any form of a field. Costs are in products (M) and squares
// (S).
#pragma once

#include "core/field/mask.hpp"

namespace ecbatch::edwards {

// The identity is (0, 1), and the negative of (x, y) is (-x, y).
template <class Element>
struct alignas(kAlignmentOf<Element>) Affine {
  Element x, y;

  EC_INLINE friend Affine select(Mask mask, const Affine& if_set, const Affine& if_clear) {
    return {select(mask, if_set.x, if_clear.x), select(mask, if_set.y, if_clear.y)};
  }
};

// The point (x / z, y / z). z is never zero.
template <class Element>
struct Projective {
  Element x, y, z;
};

// With t = x y / z (Hisil, Wong, Carter and Dawson, "Twisted Edwards curves revisited", 2008).
template <class Element>
struct Extended : Projective<Element> {
  Element t;
};

template <class F, int kA>
class Group {
  static_assert(kA == 1 || kA == -1);

 public:
  using Element = typename F::Element;
  using A = Affine<Element>;
  using P = Projective<Element>;
  using X = Extended<Element>;

  EC_INLINE explicit Group(const F& field) : f(field) {}

  EC_INLINE A identity() const { return {{}, f.one()}; }
  EC_INLINE P to_projective(const A& p) const { return {p.x, p.y, f.one()}; }
  EC_INLINE X to_extended(const A& p) const { return {to_projective(p), f.mul(p.x, p.y)}; }

  // x must not be zero.
  EC_INLINE A negate_if(Mask mask, const A& p) const {
    return {f.negate_nonzero_if(mask, p.x), p.y};
  }

  // The next two leave t at zero unless `with_t`, which costs 1M more.

  // Any point. 3M + 4S.
  EC_INLINE X twice(const P& p, bool with_t) const {
    const auto xx = f.sqr(p.x), yy = f.sqr(p.y), zz = f.sqr(p.z);
    const auto sum = f.add(yy, xx);
    const auto difference = f.sub(yy, xx);
    const auto below_x = by_a(sum, difference);
    return from_fractions(f.sub(f.sqr(f.add(p.x, p.y)), sum), below_x, by_a(difference, sum),
                          f.normalize(f.sub(f.add(zz, zz), below_x)), with_t);
  }

  // The order of p - q must not be 1, 2 or 4: the denominators of this law, which has no d, are the
  // numerators of p - q. 7M if a = -1, else 8M. One of them makes q's t, which a table would take
  // longer to hold and select.
  EC_INLINE X add_distinct(const X& p, const A& q, bool with_t) const {
    const auto qt = f.mul(q.x, q.y);
    if constexpr (kA == -1) {
      const auto first = f.mul(f.sub(p.y, p.x), f.add(q.y, q.x));
      const auto second = f.mul(f.add(p.y, p.x), f.sub(q.y, q.x));
      const auto of_p = f.normalize(f.add(p.t, p.t));
      const auto of_q = f.mul(p.z, f.add(qt, qt));
      return from_fractions(f.add(of_p, of_q), f.add(second, first), f.sub(of_p, of_q),
                            f.sub(second, first), with_t);
    } else {
      const auto of_q = f.mul(p.z, qt);
      const auto crossed = f.mul(f.sub(p.x, p.y), f.add(q.x, q.y));
      const auto xx = f.mul(p.x, q.x), yy = f.mul(p.y, q.y);
      return from_fractions(f.add(p.t, of_q), f.add(yy, xx), f.sub(p.t, of_q),
                            f.add(crossed, f.sub(yy, xx)), with_t);
    }
  }

  // Any points. 11M + 1S (Bernstein, Birkner, Joye, Lange and Peters, "Twisted Edwards curves",
  // 2008).
  EC_INLINE P add_complete(const P& p, const P& q, const Element& d) const {
    const auto z = f.mul(p.z, q.z);
    const auto crossed = f.mul(f.add(p.x, p.y), f.add(q.x, q.y));
    const auto xx = f.mul(p.x, q.x), yy = f.mul(p.y, q.y);
    const auto sum = f.add(yy, xx);
    const auto above_x = f.mul(z, f.sub(crossed, sum));
    const auto above_y = f.mul(z, by_a(f.sub(yy, xx), sum));
    const auto dxxyy = f.mul(d, f.mul(xx, yy));
    const auto zz = f.sqr(z);
    return from_fractions(above_x, f.add(zz, dxxyy), above_y, f.sub(zz, dxxyy), false);
  }

 private:
  // The two may have different bounds, and so different types.
  template <class IfOne, class IfMinusOne>
  EC_INLINE static auto by_a(const IfOne& if_one, const IfMinusOne& if_minus_one) {
    if constexpr (kA == 1) {
      return if_one;
    } else {
      return if_minus_one;
    }
  }

  // The point (above_x / below_x, above_y / below_y).
  template <class Ax, class Bx, class Ay, class By>
  EC_INLINE X from_fractions(const Ax& above_x, const Bx& below_x, const Ay& above_y,
                             const By& below_y, bool with_t) const {
    return {{f.mul(above_x, below_y), f.mul(above_y, below_x), f.mul(below_x, below_y)},
            with_t ? Element(f.mul(above_x, above_y)) : Element{}};
  }

  F f;
};

}  // namespace ecbatch::edwards
