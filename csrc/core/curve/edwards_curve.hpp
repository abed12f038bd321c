// An Edwards curve as the formulas use it, and its points as RFC 8032 encodes them. It is made on
// the host, and reaches the GPU as a kernel parameter.
#pragma once

#include "core/curve/edwards_group.hpp"
#include "core/field/forms.hpp"
#include "core/field/montgomery.hpp"
#include "core/field/octets.hpp"

namespace ecbatch::edwards {

template <class F>
EC_INLINE typename F::Element squared(const F& f, typename F::Element a, u32 times) {
  EC_ROLLED for (; times > 0; --times) a = f.sqr(a);
  return a;
}

// a^(2^kOnes - 1), by kOnes - 1 squares and a product or two for each bit of kOnes.
template <u32 kOnes, class F>
EC_INLINE typename F::Element power_of_ones(const F& f, const typename F::Element& a) {
  auto power = a;
  EC_ROLLED for (int bit = int(std::bit_width(kOnes)) - 2; bit >= 0; --bit) {
    power = f.mul(squared(f, power, kOnes >> (bit + 1)), power);
    if ((kOnes >> bit & 1) != 0) power = f.mul(f.sqr(power), a);
  }
  return power;
}

template <class P, class Word>
struct Curve {
  using Parameters = P;
  using Prime = typename P::template Prime<Word>;
  using Fp = Field<Prime>;
  using Int = typename Fp::Int;
  using Element = typename Fp::Element;
  using Fn = Field<AnyPrime<Int>>;
  using Point = Affine<Element>;
  using Sum = Projective<Element>;

  // Of a point or a scalar: y, and above it a bit for the parity of x.
  static constexpr u32 kBytes = P::kPBits / 8 + 1;
  using Encoded = Octets<kBytes>;

  struct OrderLength {
    EC_INLINE static constexpr u32 bits() { return P::kNBits; }
  };

  Fp fp;
  Fn fn{AnyPrime<Int>(Int::from_hex(P::kN))};
  OrderLength n_length;
  Element d = fp.neg(fp.mul({{{P::kDAbove}}}, fp.inv({{{P::kDBelow}}})));
  Point generator{{Int::from_hex(P::kGx)}, {Int::from_hex(P::kGy)}};
  // Where p = 5 mod 8, 2 is no square, and this is a root of -1.
  Element unit = fp.pow_public_exponent({{{2}}}, shift_right<2>(fp.modulus()));

  EC_INLINE Int order() const { return fn.modulus(); }
  EC_INLINE auto group() const { return Group<decltype(on_integers(fp)), P::kA>(on_integers(fp)); }
  EC_INLINE Sum add(const Sum& p, const Sum& q) const { return group().add_complete(p, q, d); }

  // Takes 1 / z.
  EC_INLINE Point to_affine(const Point& numerators, const Element& inverse) const {
    return {fp.mul(numerators.x, inverse), fp.mul(numerators.y, inverse)};
  }

  EC_INLINE static Encoded encode(const Point& p) {
    auto encoded = limbs_from<Encoded>(p.y.value);
    encoded[kSignLimb] |= (p.x.value.limb(0) & 1) << kSignBit;
    return encoded;
  }

  struct Unpacked {
    Element y;       // zero unless it is canonical
    Mask canonical;  // whether the bits other than the parity spell a number below p
    Mask odd;
  };

  EC_INLINE Unpacked unpack(Encoded encoded) const {
    const Mask odd = Mask::from_bit(encoded[kSignLimb] >> kSignBit);
    encoded[kSignLimb] &= (1U << kSignBit) - 1;
    const Mask canonical = is_below(encoded, limbs_from<Encoded>(fp.modulus()));
    return {{limbs_from<Int>(encoded) & canonical}, canonical, odd};
  }

  // v is never zero.
  struct Fraction {
    Element u, v;
  };

  EC_INLINE Fraction x_squared(const Element& y) const {
    const Element yy = fp.sqr(y), u = fp.sub(yy, fp.one());
    return {u, P::kA == 1 ? fp.sub(fp.mul(d, yy), fp.one()) : fp.add(fp.mul(d, yy), fp.one())};
  }

  // Sets `point`, and tells whether there is one with that y and parity. `power` is null, or the
  // root_power() of u v.
  template <class Form>
  EC_INLINE Mask lift(const Element& y, Mask odd, Point& point,
                      const Element* power = nullptr) const {
    const auto [u, v] = x_squared(y);
    // If u / v is a square, v x^2 is now u; or, where p = 5 mod 8, perhaps -u.
    const auto f = Form::of(fp);
    Element x = fp.mul(
        u, power != nullptr ? *power : f.to_residue(root_power(f, f.from_residue(fp.mul(u, v)))));
    const Element vxx = fp.mul(v, fp.sqr(x));
    Mask found = is_equal(vxx, u);
    if constexpr (kIs5Mod8) {
      x = select(found, x, fp.mul(x, unit));
      found = found | is_zero(fp.add(vxx, u));
    }
    point = {select(is_odd(x.value) ^ odd, fp.neg(x), x), y};
    return found & ~(is_zero(x) & odd);
  }

  Int root_exponent() const { return shift_right<kIs5Mod8 ? 3 : 2>(fp.modulus()); }

  // a^((p - 5) / 8), which is 4 (2^250 - 1) + 1; or a^((p - 3) / 4), which is 2^223 (2^223 - 1) +
  // 2^222 - 1.
  template <class F>
  EC_INLINE static typename F::Element root_power(const F& f, const typename F::Element& a) {
    if constexpr (kIs5Mod8) {
      return f.mul(squared(f, power_of_ones<250>(f, a), 2), a);
    } else {
      const auto ones = power_of_ones<222>(f, a);
      return f.mul(squared(f, f.mul(f.sqr(ones), a), 223), ones);
    }
  }

  // Whether the points with that y have an order that divides the cofactor. It is 1, 2 or 4 if y is
  // 1, -1 or 0. It is 8 if the double's y is 0, so if y^2 = a x^2; for a = -1 that is
  // d y^4 + 2 y^2 = 1.
  EC_INLINE Mask has_small_order(const Element& y) const {
    const Element yy = fp.sqr(y);
    const Mask up_to_4 = is_zero(y) | is_equal(yy, fp.one());
    if constexpr (P::kCofactorBits == 2) return up_to_4;
    return up_to_4 | is_equal(fp.mul(yy, fp.add(fp.mul(d, yy), {{{2}}})), fp.one());
  }

 private:
  static constexpr bool kIs5Mod8 = P::kPBits == 255;
  static constexpr int kSignLimb = (8 * kBytes - 1) / 32, kSignBit = (8 * kBytes - 1) % 32;
};

}  // namespace ecbatch::edwards
