// The group law of a short Weierstrass curve of odd prime order. Costs are in products (M) and
// squares (S). All of it is constant time except what ends in _vartime.
//
// In the lanes a value's type has its bounds, and storing it as an Element may cost a reduction. So
// the formulas that run there leave the types of their terms to `auto`.
#pragma once

#include "core/curve/coefficient.hpp"
#include "core/curve/points.hpp"
#include "core/field/words.hpp"

namespace ecbatch {

template <class F, class Coefficient>
class Group {
 public:
  using Element = typename F::Element;
  using A = Affine<Element>;
  using J = Jacobian<Element>;
  using X = Xyzz<Element>;

  EC_INLINE Group(const F& field, const Coefficient& a) : f(field), a_(a) {}

  // Both are right only if `p` is finite.
  EC_INLINE J to_jacobian(const A& p) const {
    EC_ASSERT(!p.is_infinity().vartime());
    return {p.x, p.y, f.one()};
  }

  EC_INLINE X to_xyzz(const A& p) const { return {p.x, p.y, f.one(), f.one()}; }

  EC_INLINE X to_xyzz(const J& p) const {
    const Element zz = f.sqr(p.z);
    return {p.x, p.y, zz, f.mul(zz, p.z)};
  }

  EC_INLINE J to_jacobian(const X& p) const { return {f.mul(p.x, p.zz), f.mul(p.y, p.zzz), p.zz}; }

  // Takes 1 / zzz, or zero for infinity.
  EC_INLINE A to_affine(const X& p, const Element& inverse) const {
    EC_ASSERT(p.is_infinity().vartime() ? is_zero(inverse).vartime() : inverts(inverse, p.zzz));
    return {f.mul(p.x, f.sqr(f.mul(p.zz, inverse))), f.mul(p.y, inverse)};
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

  // Any point. 3M + 4S if a = 0, 4M + 4S if a = -3, else 4M + 6S. The usual result is scaled by
  // 1/2, which trades its factors 2, 4 and 8 for one halving.
  EC_INLINE J twice(const J& p) const {
    const auto slope = three_halves(a_.tangent_third(f, p.x, p.z));
    const auto z = f.mul(p.y, p.z);
    const auto yy = f.sqr(p.y);
    const auto xyy = f.mul(p.x, yy);
    const Element x = f.sub(f.sub(f.sqr(slope), xyy), xyy);
    return {x, f.mul_sub_sqr(slope, f.sub(xyy, x), yy), z};
  }

  // Finite points. 8M + 3S. If p is q or -q, the result is infinity.
  EC_INLINE J add_distinct(const J& p, const A& q) const {
    EC_ASSERT(!(p.is_infinity() | q.is_infinity()).vartime());
    const auto zz = f.sqr(p.z);
    const auto dx = f.sub(f.mul(q.x, zz), p.x);
    const auto dy = f.sub(f.mul(q.y, f.mul(p.z, zz)), p.y);
    const auto z = f.mul(p.z, dx);
    const Powers run = powers(dx);
    const A sum = line(A{p.x, p.y}, dy, run, run.cube);
    return {sum.x, sum.y, z};
  }

  // A finite q. 8M + 2S. If p is infinity, q or -q, the result is infinity.
  EC_INLINE X add_distinct(const X& p, const A& q) const {
    EC_ASSERT(!q.is_infinity().vartime());
    const Powers run = powers(f.sub(f.mul(q.x, p.zz), p.x));
    return line(p, f.sub(f.mul(q.y, p.zzz), p.y), run, run.cube);
  }

  // Finite points with p != q. 4M + 2S.
  EC_INLINE X add_distinct(const A& p, const A& q) const {
    EC_ASSERT(
        !(p.is_infinity() | q.is_infinity() | (is_equal(p.x, q.x) & is_equal(p.y, q.y))).vartime());
    const Powers run = powers(f.sub(q.x, p.x));
    const A sum = line(p, f.sub(q.y, p.y), run, run.cube);
    return {sum.x, sum.y, run.square, run.cube};
  }

  // Right only for finite points. 8M + 3S: where p = q, the line is the tangent at q.
  EC_INLINE X add_finite(const X& p, const A& q) const {
    const Element dx = f.sub(f.mul(q.x, p.zz), p.x);
    const Element dy = f.sub(f.mul(q.y, p.zzz), p.y);
    const auto same = is_zero(dx) & is_zero(dy);
    const X start = settled(select(same, to_xyzz(q), p));
    const Element rise = select(same, Element(three_halves(a_.tangent_third(f, start.x))), dy);
    const Powers run = powers(select(same, start.y, dx));
    return line(start, rise, run, select(same, f.zero(), run.cube));
  }

  // Any p; right only if q is finite.
  EC_INLINE X add_complete(const X& p, const A& q) const {
    return select(p.is_infinity(), to_xyzz(q), add_finite(p, q));
  }

  // The same in fewer registers, for a loop on the longest numbers.
  EC_INLINE X add_complete_lean(const X& p, const A& q) const {
    const Mask alone = p.is_infinity();
    const X start = select(alone, to_xyzz(q), p);
    const Element dx = f.sub(f.mul(q.x, start.zz), start.x);
    return any_line(start, dx, f.sub(f.mul(q.y, start.zzz), start.y), alone);
  }

  // Any points, which p() and q() load when they are needed. 12M + 3S, and 1M + 1S more for an a
  // that comes at run time. Both are brought to one scale, and one at infinity is replaced with the
  // other.
  template <class P, class Q>
  EC_INLINE X add_loaded(P p, Q q) const {
    const Mask no_p = p().is_infinity(), no_q = q().is_infinity();
    const auto left = [&] { return select(no_p, q(), p()); };
    const auto right = [&] { return select(no_q, p(), q()); };
    X start;
    start.x = f.mul(left().x, right().zz);
    const Element dx = f.sub(f.mul(right().x, left().zz), start.x);
    start.y = f.mul(left().y, right().zzz);
    const Element dy = f.sub(f.mul(right().y, left().zzz), start.y);
    start.zz = f.mul(left().zz, right().zz);
    start.zzz = f.mul(left().zzz, right().zzz);
    return any_line(start, dx, dy, no_p | no_q);
  }

  // Any p and a finite q.
  EC_INLINE X add_vartime(const X& p, const A& q) const {
    if (p.is_infinity().vartime()) return to_xyzz(q);
    const bool same =
        is_equal(f.mul(q.x, p.zz), p.x).vartime() && is_equal(f.mul(q.y, p.zzz), p.y).vartime();
    return same ? to_xyzz(twice(to_jacobian(q))) : add_distinct(p, q);
  }

  // Any points. Where dx = 0 the x of add_distinct() is dy^2, so it tells p = q from p = -q.
  EC_INLINE J add_vartime(const J& p, const A& q) const {
    if (q.is_infinity().vartime()) return p;
    if (p.is_infinity().vartime()) return to_jacobian(q);
    J sum = add_distinct(p, q);
    if (sum.is_infinity().vartime() && is_zero(sum.x).vartime()) sum = twice(p);
    return sum;
  }

  // Takes the (x, y) of finite points that share their z, with p != q and p != -q. Replaces q with
  // p + q and rescales p to match it; returns the factor by which z grew. 4M + 2S (Meloni, "New
  // point addition formulae for ECC applications", 2007).
  EC_INLINE Element add_same_z(A& p, A& q) const {
    EC_ASSERT(!is_equal(p.x, q.x).vartime());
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

  // Affine sums come in two halves, so that many can share the inversion between them.

  // Finite points with p != q and p != -q, and 1 / (q.x - p.x). 2M + 1S.
  EC_INLINE A add_distinct(const A& p, const A& q, const Element& inverse) const {
    EC_ASSERT(!(p.is_infinity() | q.is_infinity()).vartime() && inverts(inverse, f.sub(q.x, p.x)));
    return along(p, q.x, f.mul(f.sub(q.y, p.y), inverse));
  }

  // A finite point, and 1 / p.y. 2M + 2S.
  EC_INLINE A twice(const A& p, const Element& inverse) const {
    EC_ASSERT(inverts(inverse, p.y));
    return along(p, p.x, f.mul(three_halves(a_.tangent_third(f, p.x)), inverse));
  }

  // Any points. It is never zero.
  EC_INLINE Element slope_denominator(const A& p, const A& q) const {
    const Element run = select(is_equal(p.x, q.x), p.y, f.sub(q.x, p.x));
    return select(is_zero(run), f.one(), run);
  }

  // Any points, and the inverse of their slope_denominator(). 2M + 2S.
  EC_INLINE A add_complete(const A& p, const A& q, const Element& inverse) const {
    EC_ASSERT(inverts(inverse, slope_denominator(p, q)));
    const Mask vertical = is_equal(p.x, q.x);
    const Element rise = select(vertical, three_halves(a_.tangent_third(f, p.x)), f.sub(q.y, p.y));
    const A sum = select(vertical & ~is_equal(p.y, q.y), A{}, along(p, q.x, f.mul(rise, inverse)));
    return select(p.is_infinity(), q, select(q.is_infinity(), p, sum));
  }

 private:
  struct Powers {
    Element square, cube;
  };

  EC_INLINE bool inverts(const Element& inverse, const Element& a) const {
    return is_equal(f.mul(inverse, a), f.one()).vartime();
  }

  template <class Run>
  EC_INLINE Powers powers(const Run& run) const {
    const auto square = f.sqr(run);
    return {square, f.mul(run, square)};
  }

  // The sum of p and a second point on the line of slope rise / run through it, scaled by the run.
  // `gap` is the difference of their x at that scale: run^3 for a chord, and zero for a tangent.
  template <class Rise>
  EC_INLINE A line(const A& p, const Rise& rise, const Powers& run, const Element& gap) const {
    const auto scaled_x = f.mul(p.x, run.square);
    const Element x = f.sub(f.sub(f.sub(f.sqr(rise), gap), scaled_x), scaled_x);
    return {x, f.mul_sub(rise, f.sub(scaled_x, x), p.y, run.cube)};
  }

  template <class Rise>
  EC_INLINE X line(const X& p, const Rise& rise, const Powers& run, const Element& gap) const {
    const Element zz = f.mul(p.zz, run.square);
    const Element zzz = f.mul(p.zzz, run.cube);
    const A sum = line(A{p.x, p.y}, rise, run, gap);
    return {sum.x, sum.y, zz, zzz};
  }

  // The sum of p and the point at those distances from it; or, if `alone`, p itself, which a run of
  // 1 leaves as it is. The order of the steps keeps seven elements alive, for which a GPU thread
  // has registers.
  EC_INLINE X any_line(const X& p, const Element& dx, const Element& dy, Mask alone) const {
    const Mask same = is_zero(dx) & is_zero(dy);
    const Element rise = select(same, three_halves(a_.tangent_third_by_zz(f, p.x, p.zz)), dy);
    const Powers run = powers(select(alone, f.one(), select(same, p.y, dx)));
    const Element zz = f.mul(p.zz, run.square), x = f.mul(p.x, run.square);
    const Element zzz = f.mul(p.zzz, run.cube), y = f.mul(p.y, run.cube);
    const Element taken = f.add(select(same, f.zero(), run.cube), f.add(x, x));
    const Element new_x = select(alone, x, f.sub(f.sqr(rise), taken));
    return {new_x, select(alone, y, f.sub(f.mul(rise, f.sub(x, new_x)), y)), zz, zzz};
  }

  // The sum of p and the point at `other_x` on the line of that slope through p.
  EC_INLINE A along(const A& p, const Element& other_x, const Element& slope) const {
    const Element x = f.sub(f.sub(f.sqr(slope), p.x), other_x);
    return {x, f.sub(f.mul(slope, f.sub(p.x, x)), p.y)};
  }

  template <class Value>
  EC_INLINE auto three_halves(const Value& a) const {
    return f.add(a, f.half(a));
  }

  F f;
  Coefficient a_;
};

}  // namespace ecbatch
