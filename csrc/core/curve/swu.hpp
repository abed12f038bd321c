// The simplified SWU map from a field element to a point (RFC 9380, sections 6.6.2 and 6.6.3), for
// p = 3 mod 4, in constant time and without an inversion.
#pragma once

#include "core/curve/curve.hpp"

namespace ecbatch {

template <class C>
class SimplifiedSwu {
 public:
  using Element = typename C::Element;

  SimplifiedSwu() : SimplifiedSwu(C(), -P::kZ) {}

  SimplifiedSwu(const C& curve, u32 size_of_z) : a_(curve.a), b_(curve.b) {
    const auto& f = curve.fp;
    const Element minus_z = f.encode(Int{{size_of_z}});
    z_ = f.neg(minus_z);
    root_of_minus_z_ = f.sqrt_candidate(minus_z);
    if constexpr (kByIsogeny) {
      a_ = f.encode(Int::from_hex(P::Isogenous::kA));
      b_ = f.encode(Int::from_hex(P::Isogenous::kB));
      const Element x = kernel_x_ = f.encode(Int::from_hex(P::Isogenous::kKernelX));
      velu_t_ = f.add(f.mul(f.encode(Int{{6}}), f.sqr(x)), f.add(a_, a_));
      velu_u_ = f.mul(f.encode(Int{{4}}), f.add(f.mul(x, f.add(f.sqr(x), a_)), b_));
    }
  }

  // What the map of u raises to (p - 3) / 4.
  Element base_of_power(const C& curve, const Element& u) const {
    const auto& f = curve.fp;
    const Candidate first = candidate(curve, u);
    return f.mul(f.mul(first.cubic, first.cube), f.sqr(first.cube));
  }

  // The point is finite. `power` is that power, or null.
  EC_INLINE typename C::Projective map(const C& curve, const Element& u,
                                       const Element* power = nullptr) const {
    const auto& f = curve.fp;
    auto [zuu, top, bottom, square, cube, cubic] = candidate(curve, u);

    // If the first has no y, this is a root of minus its y^2, and the second's y^2 is (z u^2)^3
    // times that.
    const Element root = f.sqrt_candidate(cubic, cube, power);
    const Mask first = is_equal(f.mul(f.sqr(root), cube), cubic);
    top = select(first, top, f.mul(zuu, top));
    Element y = select(first, root, f.mul(f.mul(root, root_of_minus_z_), f.mul(zuu, u)));
    y = select(is_odd(f.decode(u)) ^ is_odd(f.decode(y)), f.neg(y), y);

    if constexpr (!kByIsogeny) return {f.mul(top, bottom), f.mul(y, cube), bottom};

    // Velu's formulas for a kernel of order 3, with d = x - kernel_x:
    //   (x + t / d + u / d^2, y (1 - t / d^2 - 2 u / d^3)),
    // and then (x / 9, y / 27). That is the map of appendix E.1. The kernel's y is not in the
    // field, so d is not zero.
    const Element d = f.sub(top, f.mul(kernel_x_, bottom));
    const Element dd = f.sqr(d);
    const Element with_u = f.mul(velu_u_, cube);
    const Element with_both = f.add(f.mul(f.mul(velu_t_, d), square), with_u);
    const Element z = f.mul(d, bottom);
    return {f.mul(bottom, f.add(f.mul(top, dd), with_both)),
            f.mul(f.mul(y, cube), f.sub(f.mul(dd, d), f.add(with_both, with_u))),
            f.add(z, f.add(z, z))};
  }

 private:
  using P = typename C::Parameters;
  using Int = typename C::Int;
  // The map needs a != 0, so for such a curve it goes to another one first.
  static constexpr bool kByIsogeny = requires { typename P::Isogenous; };

  // The first candidate is x = top / bottom, with y^2 = cubic / cube. The second is z u^2 times
  // that.
  struct Candidate {
    Element zuu, top, bottom, square, cube, cubic;
  };

  EC_INLINE Candidate candidate(const C& curve, const Element& u) const {
    const auto& f = curve.fp;
    const Element zuu = f.mul(z_, f.sqr(u));
    const Element sum = f.add(f.sqr(zuu), zuu);
    const Element top = f.mul(b_, f.add(sum, f.one()));
    const Element bottom = f.mul(a_, select(is_zero(sum), z_, f.neg(sum)));
    const Element square = f.sqr(bottom), cube = f.mul(square, bottom);
    const Element cubic = f.add(f.mul(top, f.add(f.sqr(top), f.mul(a_, square))), f.mul(b_, cube));
    return {zuu, top, bottom, square, cube, cubic};
  }

  Element a_, b_;  // of the curve that the map goes to
  Element z_{}, root_of_minus_z_{};
  Element kernel_x_{}, velu_t_{}, velu_u_{};
};

}  // namespace ecbatch
