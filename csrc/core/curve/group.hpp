// The group law of a short Weierstrass curve of odd prime order. Costs are in products (M) and
// squares (S). All of it is constant time except what ends in _vartime.
#pragma once

#include "core/curve/points.hpp"

namespace ecbatch {

template <class F, int kA>
class Group {
  static_assert(kA == 0 || kA == -3);

 public:
  using Element = typename F::Element;
  using A = Affine<Element>;
  using J = Jacobian<Element>;

  EC_INLINE explicit Group(const F& field) : f(field) {}

  // `p` must be finite.
  EC_INLINE J to_jacobian(const A& p) const { return {p.x, p.y, f.one()}; }
  EC_INLINE Xyzz<Element> to_xyzz(const A& p) const { return {p.x, p.y, f.one(), f.one()}; }

  EC_INLINE J to_jacobian(const Xyzz<Element>& p) const {
    return {f.mul(p.x, f.sqr(p.zz)), f.mul(p.y, f.sqr(p.zzz)), p.zzz};
  }

  // (x s^2, y s^3). With s = 1 / z this is the affine point, and s = 0 gives infinity.
  EC_INLINE A scale(const Element& x, const Element& y, const Element& s) const {
    const Element ss = f.sqr(s);
    return {f.mul(x, ss), f.mul(y, f.mul(s, ss))};
  }

  // `p` must be finite.
  EC_INLINE A negate_if(Mask mask, const A& p) const {
    return {p.x, f.negate_nonzero_if(mask, p.y)};
  }

  // Any point. 3M + 4S if a = 0, else 4M + 4S. The usual result is scaled by 1/2, which trades its
  // factors 2, 4 and 8 for one halving.
  EC_INLINE J twice(const J& p) const {
    Element slope = tangent_third(p.x, p.z);
    slope = f.add(slope, f.half(slope));
    const Element z = f.mul(p.y, p.z);
    const Element yy = f.sqr(p.y);
    const Element xyy = f.mul(p.x, yy);
    const Element x = f.sub(f.sub(f.sqr(slope), xyy), xyy);
    return {x, f.mul_sub_sqr(slope, f.sub(xyy, x), yy), z};
  }

  // Finite points with p != q; p = -q gives infinity. 8M + 3S.
  EC_INLINE J add_distinct(const J& p, const A& q) const {
    const Element zz = f.sqr(p.z);
    const Element dx = f.sub(f.mul(q.x, zz), p.x);
    const Element dy = f.sub(f.mul(q.y, f.mul(p.z, zz)), p.y);
    const Element z = f.mul(p.z, dx);
    const Chord sum = chord(p.x, p.y, dx, dy);
    return {sum.x, sum.y, z};
  }

  // The same conditions. 8M + 2S.
  EC_INLINE Xyzz<Element> add_distinct(const Xyzz<Element>& p, const A& q) const {
    const Chord sum = chord(p.x, p.y, f.sub(f.mul(q.x, p.zz), p.x), f.sub(f.mul(q.y, p.zzz), p.y));
    return {sum.x, sum.y, f.mul(p.zz, sum.dx2), f.mul(p.zzz, sum.dx3)};
  }

  // Any p, and a finite q. Where dx = 0 the chord's x is dy^2, so it tells p = q from p = -q.
  EC_INLINE J add_complete(const J& p, const A& q) const {
    const J sum = add_distinct(p, q);
    const Mask same = sum.is_infinity() & is_zero(sum.x);
    return select(p.is_infinity(), to_jacobian(q), select(same, twice(to_jacobian(q)), sum));
  }

  // Any points.
  EC_INLINE J add_vartime(const J& p, const J& q) const {
    if (p.is_infinity().declassify()) return q;
    if (q.is_infinity().declassify()) return p;
    const A u = scale(p.x, p.y, q.z);
    const A v = scale(q.x, q.y, p.z);
    const Element dx = f.sub(v.x, u.x);
    const Element dy = f.sub(v.y, u.y);
    if ((is_zero(dx) & is_zero(dy)).declassify()) return twice(p);
    const Chord sum = chord(u.x, u.y, dx, dy);
    return {sum.x, sum.y, f.mul(f.mul(p.z, q.z), dx)};
  }

  // Any points. See add_complete.
  EC_INLINE J add_vartime(const J& p, const A& q) const {
    if (q.is_infinity().declassify()) return p;
    if (p.is_infinity().declassify()) return to_jacobian(q);
    J sum = add_distinct(p, q);
    if (sum.is_infinity().declassify() && is_zero(sum.x).declassify()) sum = twice(p);
    return sum;
  }

  // Takes the (x, y) of finite points that share their z, with p != q and p != -q. Replaces q with
  // p + q and rescales p to match it; returns the factor by which z grew. 4M + 2S (Meloni, "New
  // point addition formulae for ECC applications", 2007).
  EC_INLINE Element add_same_z(A& p, A& q) const {
    const Element dx = f.sub(q.x, p.x);
    const Element dy = f.sub(q.y, p.y);
    const Element dx2 = f.sqr(dx);
    const Element qx = f.mul(q.x, dx2);
    p.x = f.mul(p.x, dx2);
    p.y = f.mul(p.y, f.sub(qx, p.x));
    q.x = f.sub(f.sub(f.sqr(dy), p.x), qx);
    q.y = f.sub(f.mul(dy, f.sub(p.x, q.x)), p.y);
    return dx;
  }

  // The affine sum of any two points comes in two halves, so that many sums can share the
  // inversion between them. The denominator is zero where p = -q.
  EC_INLINE Element slope_denominator(const A& p, const A& q) const {
    return select(is_equal(p.x, q.x), f.add(p.y, q.y), f.sub(q.x, p.x));
  }

  EC_INLINE A add_affine(const A& p, const A& q, const Element& inverse_denominator) const {
    const Element third = tangent_third(p.x);
    const Element rise =
        select(is_equal(p.x, q.x), f.add(f.add(third, third), third), f.sub(q.y, p.y));
    const Element slope = f.mul(rise, inverse_denominator);
    const Element x = f.sub(f.sub(f.sqr(slope), p.x), q.x);
    const A sum{x, f.sub(f.mul(slope, f.sub(p.x, x)), p.y)};
    const A finite_sum = select(is_zero(inverse_denominator), A{}, sum);
    return select(p.is_infinity(), q, select(q.is_infinity(), p, finite_sum));
  }

 private:
  struct Chord {
    Element x, y, dx2, dx3;
  };

  // The sum of (x, y) and (x + dx, y + dy), scaled by dx.
  EC_INLINE Chord chord(const Element& x, const Element& y, const Element& dx,
                        const Element& dy) const {
    const Element dx2 = f.sqr(dx);
    const Element dx3 = f.mul(dx, dx2);
    const Element scaled_x = f.mul(x, dx2);
    const Element sum_x = f.sub(f.sub(f.sub(f.sqr(dy), dx3), scaled_x), scaled_x);
    return {sum_x, f.mul_sub(dy, f.sub(scaled_x, sum_x), y, dx3), dx2, dx3};
  }

  // (3 x^2 + a z^4) / 3
  EC_INLINE Element tangent_third(const Element& x, const Element& z) const {
    if constexpr (kA == 0) {
      return f.sqr(x);
    } else {
      const Element zz = f.sqr(z);
      return f.mul(f.sub(x, zz), f.add(x, zz));
    }
  }

  EC_INLINE Element tangent_third(const Element& x) const {
    return kA == 0 ? f.sqr(x) : f.sub(f.sqr(x), f.one());
  }

  F f;
};

}  // namespace ecbatch
