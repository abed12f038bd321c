// A curve as the formulas use it: two fields and a few encoded constants. It is made on the host,
// and reaches the GPU as a kernel parameter.
//
// P is either the parameters of one tuned curve, whose p and n fill an Int, or AnyParameters.
#pragma once

#include "core/curve/domain.hpp"
#include "core/curve/glv.hpp"
#include "core/curve/group.hpp"
#include "core/field/length.hpp"
#include "core/field/roots.hpp"

namespace ecbatch {

// A point's coordinates as plain integers.
template <class Int>
struct Coordinates {
  Int x, y;
};

template <class P>
concept Tuned = requires { P::kN; };

// The field of the coordinates, with what reading and writing its elements takes.
template <class P, class Word>
struct BaseField {
  static constexpr bool kTuned = Tuned<P>;
  using Fp = Field<typename P::template Prime<Word>>;
  using Int = typename Fp::Int;
  using Element = typename Fp::Element;
  using Length = std::conditional_t<kTuned, FullLength<Int>, AnyLength>;

  Fp fp;
  Length p_length{fp.modulus()};
  std::conditional_t<kTuned, RootByPower, RootOfAnyPrime<Fp>> roots;

  BaseField() = default;
  explicit BaseField(const Domain& domain)
      : fp(AnyPrime<Int>(resized<Int>(domain.p))), roots(fp, resized<Int>(domain.unit)) {}
};

template <class P, class Element>
struct CoefficientOf {
  using Type = AnyCoefficient<Element>;
};

template <Tuned P, class Element>
struct CoefficientOf<P, Element> {
  using Type = FixedCoefficient<P::kA>;
};

// The order is at least 11, so p < 2 n by Hasse's bound.
template <class P, class Word>
struct Curve : BaseField<P, Word> {
  using Parameters = P;
  using Base = BaseField<P, Word>;
  using Base::fp;
  using typename Base::Element;
  using typename Base::Fp;
  using typename Base::Int;
  using typename Base::Length;
  using Fn = Field<AnyPrime<Int>>;
  using Point = Affine<Element>;
  using Projective = Jacobian<Element>;
  using Sum = Xyzz<Element>;
  static constexpr bool kHasGlv = requires { typename P::Lattice; };

  Fn fn;
  Length n_length{fn.modulus()};
  typename CoefficientOf<P, Element>::Type coefficient;
  Element a = coefficient.value(fp);
  Element b;
  Point generator;
  Glv<P, Fp> glv{fp};

  Curve()
      : fn(AnyPrime<Int>(Int::from_hex(P::kN))),
        b(fp.encode(Int::from_hex(P::kB))),
        generator{fp.encode(Int::from_hex(P::kGx)), fp.encode(Int::from_hex(P::kGy))} {}

  explicit Curve(const Domain& domain)
      : Base(domain),
        fn(AnyPrime<Int>(resized<Int>(domain.n))),
        coefficient(fp, fp.encode(resized<Int>(domain.third_of_a))),
        b(fp.encode(resized<Int>(domain.b))),
        generator{fp.encode(resized<Int>(domain.gx)), fp.encode(resized<Int>(domain.gy))} {}

  EC_INLINE Int order() const { return fn.modulus(); }

  EC_INLINE auto group() const { return Group(fp, coefficient); }
  template <Loop kLoop = Loop::kPlain>
  EC_INLINE auto group_for_loops() const {
    return Group(fp.template for_loops<kLoop>(), coefficient);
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

  EC_INLINE Element y_squared(const Int& x) const {
    const Element u = fp.encode(x);
    return fp.add(fp.mul(u, fp.add(fp.sqr(u), a)), b);
  }

  // The y of that parity, if any point has this x. from_coordinates refuses it if none has. `power`
  // is null, or what roots.hpp takes for y_squared(x).
  EC_INLINE Int solve_y(const Int& x, Mask odd, const Element* power = nullptr) const {
    const Int y = fp.decode(this->roots.candidate(fp, y_squared(x), power));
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
