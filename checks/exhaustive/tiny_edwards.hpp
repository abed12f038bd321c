// Stand-ins for a form of a field and for edwards::Curve, on a prime below 2^15.
#pragma once

#include "core/curve/edwards_multiply.hpp"

namespace exhaustive {

template <ecbatch::u32 kP>
struct TinyForm {
  using u32 = ecbatch::u32;

  struct Element {
    u32 value;

    bool operator==(const Element&) const = default;
    friend Element select(ecbatch::Mask mask, Element if_set, Element if_clear) {
      return {mask.select(if_set.value, if_clear.value)};
    }
  };

  Element one() const { return {1}; }
  Element from_residue(Element a) const { return a; }
  Element to_residue(Element a) const { return a; }
  Element normalize(Element a) const { return a; }

  Element add(Element a, Element b) const { return {(a.value + b.value) % kP}; }
  Element sub(Element a, Element b) const { return {(a.value + kP - b.value) % kP}; }
  Element mul(Element a, Element b) const { return {a.value * b.value % kP}; }
  Element sqr(Element a) const { return mul(a, a); }

  template <u32 kFactor>
  Element mul_small(Element a) const {
    return mul(a, {kFactor});
  }

  Element negate_nonzero_if(ecbatch::Mask mask, Element a) const {
    EC_ASSERT(a.value != 0);
    return select(mask, Element{kP - a.value}, a);
  }
};

// kA x^2 + y^2 = 1 + kD x^2 y^2 mod kP. Its cofactor is that of Ed25519 or Ed448, as kA is.
template <int kSign, ecbatch::u32 kPrime, ecbatch::u32 kDValue, ecbatch::u32 kOrder>
struct TinyEdwards {
  using u32 = ecbatch::u32;

  struct Parameters {
    static constexpr int kA = kSign;
    static constexpr u32 kP = kPrime, kD = kDValue, kN = kOrder, kNBits = std::bit_width(kN);
    static constexpr u32 kCofactor = kA == 1 ? 4 : 8;
  };

  struct OrderLength {
    static constexpr u32 bits() { return Parameters::kNBits; }
  };

  using Fp = TinyForm<kPrime>;
  using Int = ecbatch::Uint<u32, 1>;
  using Element = typename Fp::Element;
  using Point = ecbatch::edwards::Affine<Element>;
  using Sum = ecbatch::edwards::Projective<Element>;

  Fp fp;
  OrderLength n_length;

  Int order() const { return {{kOrder}}; }
  auto group() const { return ecbatch::edwards::Group<Fp, kSign>(fp); }
  Sum add(const Sum& p, const Sum& q) const { return group().add_complete(p, q, {kDValue}); }

  Point to_affine(const Point& numerators, const Element& inverse) const {
    return {fp.mul(numerators.x, inverse), fp.mul(numerators.y, inverse)};
  }
};

}  // namespace exhaustive
