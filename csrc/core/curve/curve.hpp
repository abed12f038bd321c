// A curve as the formulas use it: two fields and a few encoded constants. It is made once on the
// host, and reaches the GPU as a kernel parameter.
#pragma once

#include "core/curve/endomorphism.hpp"
#include "core/curve/group.hpp"
#include "core/field/field.hpp"
#include "core/field/montgomery.hpp"

namespace ecbatch {

// A point's coordinates as plain integers.
template <class Int>
struct Coordinates {
  Int x, y;
};

template <class P, class Word>
struct Curve {
  using Parameters = P;
  using Fp = Field<typename P::template Prime<Word>>;
  using Int = typename Fp::Int;
  using Fn = Field<AnyPrime<Int>>;
  using Element = typename Fp::Element;
  using Point = Affine<Element>;
  using Projective = Jacobian<Element>;
  using Sum = Xyzz<Element>;
  static constexpr bool kHasEndomorphism = requires { typename P::Lattice; };

  Fp fp;
  Fn fn{AnyPrime<Int>(Int::from_hex(P::kN))};
  Element a = fp.neg(fp.encode(Int{{-P::kA}}));
  Element b = fp.encode(Int::from_hex(P::kB));
  Point generator{fp.encode(Int::from_hex(P::kGx)), fp.encode(Int::from_hex(P::kGy))};
  Endomorphism<P, Fp> endomorphism{fp};

  EC_INLINE Int order() const { return fn.modulus(); }

  EC_INLINE auto group() const { return Group<Fp, P::kA>(fp); }
  template <Loop kLoop = Loop::kPlain>
  EC_INLINE auto group_for_loops() const {
    const auto inlined = fp.template for_loops<kLoop>();
    return Group<std::remove_const_t<decltype(inlined)>, P::kA>(inlined);
  }

  EC_INLINE Coordinates<Int> coordinates(const Point& p) const {
    return {fp.decode(p.x), fp.decode(p.y)};
  }

  // Sets `point`, and tells whether the coordinates are those of a finite point of the curve.
  EC_INLINE Mask from_coordinates(const Coordinates<Int>& c, Point& point) const {
    const auto f = fp.for_loops();
    point = {f.encode(c.x), f.encode(c.y)};
    const Element minus_b = f.mul_sub_sqr(point.x, f.add(f.sqr(point.x), a), point.y);
    return is_below(c.x, f.modulus()) & is_below(c.y, f.modulus()) & is_zero(f.add(minus_b, b));
  }

  // The y of that parity, if any point has this x. from_coordinates refuses it if none has.
  EC_INLINE Int solve_y(const Int& x, Mask odd) const {
    const Element u = fp.encode(x);
    const Int y = fp.decode(fp.sqrt_candidate(fp.add(fp.mul(u, fp.add(fp.sqr(u), a)), b)));
    return select(is_odd(y) ^ odd, fp.modulus() - y, y);
  }

  // Whether p is finite and its x is `residue` mod n, without an inversion. As p < 2 n, x is
  // either the residue or that plus n.
  EC_INLINE bool has_x_mod_n_vartime(const Sum& p, Int residue) const {
    if (p.is_infinity().vartime()) return false;
    while (is_below(residue, fp.modulus()).vartime()) {
      if (is_equal(fp.mul(fp.encode(residue), p.zz), p.x).vartime()) return true;
      if (add_to(residue, order()) != 0) break;
    }
    return false;
  }
};

}  // namespace ecbatch
