// What csrc/core needs to work on integers of one word, with moduli of up to 16 bits: a field, and
// a layer for words of one byte or two. It has to come before any other use of those headers.
#pragma once

#include <algorithm>
#include <concepts>
#include <stdexcept>

#include "core/field/uint.hpp"

// Above the integers, forced inlining only makes the build longer.
#undef EC_INLINE
#define EC_INLINE inline

#include "core/curve/bitwise.hpp"
#include "core/op/weierstrass/affine_method.hpp"

namespace ecbatch {

template <class W>
concept TinyWord = std::same_as<W, u8> || std::same_as<W, std::uint16_t>;

template <class Int>
concept TinyInt = Int::kWords == 1;

// The library multiplies bit by bit in groups this small, as its windows are too wide for them.
// Those of subject.cpp are not.
template <class C>
  requires TinyInt<typename C::Int>
constexpr bool kMayHaveShortOrder<C> = false;

template <TinyWord W>
class Carry<W> {
 public:
  W add(W a, W b) {
    const u32 sum = u32(a) + b + bit_;
    bit_ = W(sum >> 8 * sizeof(W));
    return W(sum);
  }

  W bit() const { return bit_; }

 private:
  W bit_ = 0;
};

template <TinyWord W>
class Borrow<W> {
 public:
  W sub(W a, W b) {
    const u32 difference = u32(a) - b - bit_;
    bit_ = difference >> 31;
    return W(difference);
  }

  Mask mask() const { return Mask::from_bit(bit_); }

 private:
  u32 bit_ = 0;
};

template <TinyWord W>
class AnyPrime<Uint<W, 1>> {
 public:
  using Int = Uint<W, 1>;

  explicit AnyPrime(const Int& modulus) : modulus_(modulus) {
    if (modulus[0] < 3) throw std::invalid_argument("a modulus is too small");
  }

  Int modulus() const { return modulus_; }

 private:
  Int modulus_;
};

// The library's own takes several times as long on these words, for its masks and assertions. As
// there, an element is x R mod p. R is 2^32, which is 1 mod none of the primes that main.cpp has,
// so a missing encode() or decode() shows.
template <class Prime>
  requires TinyInt<typename Prime::Int>
class Field<Prime, void> {
 public:
  using Int = typename Prime::Int;
  using Element = Residue<Prime>;

  explicit Field(const Prime& prime = {})
      : p_(prime.modulus()[0]), factor_(0 - invert_word(p_)), r_((u64{1} << 32) % p_) {}

  template <Loop = Loop::kPlain>
  Field for_loops() const {
    return *this;
  }

  Int modulus() const { return element(p_).value; }
  Element zero() const { return {}; }
  Element one() const { return element(r_); }

  Element encode(const Int& a) const { return element(a[0] * r_ % p_); }
  Int decode(Element a) const { return mul(a, element(1)).value; }

  Element add(Element a, Element b) const { return reduced(word(a) + word(b)); }
  Element sub(Element a, Element b) const { return reduced(word(a) + p_ - word(b)); }
  Element neg(Element a) const { return sub(zero(), a); }
  Element half(Element a) const { return element((word(a) + word(a) % 2 * p_) / 2); }

  Element negate_nonzero_if(Mask mask, Element a) const {
    EC_ASSERT(word(a) != 0);
    return element(mask.select(p_ - word(a), word(a)));
  }

  // Montgomery's reduction. The product is below R, so the quotient is at most p.
  Element mul(Element a, Element b) const {
    const u32 product = word(a) * word(b);
    return reduced((product + u64(product * factor_) * p_) >> 32);
  }

  Element sqr(Element a) const { return mul(a, a); }
  Element mul_sub(Element a, Element b, Element c, Element d) const {
    return sub(mul(a, b), mul(c, d));
  }
  Element mul_sub_sqr(Element a, Element b, Element c) const { return mul_sub(a, b, c, c); }

  Element inv(Element a) const { return pow(a, p_ - 2); }
  Element sqrt_candidate(Element a) const { return pow(a, (p_ + 1) / 4); }
  Element pow_public_exponent(Element a, const Int& exponent) const { return pow(a, exponent[0]); }

 private:
  static Element element(u32 value) { return {{{typename Int::Word(value)}}}; }

  u32 word(Element a) const {
    EC_ASSERT(a.value[0] < p_);
    return a.value[0];
  }

  // Takes a value below 2 p. One below p wraps around.
  Element reduced(u32 value) const { return element(std::min(value, value - p_)); }

  Element pow(Element a, u32 exponent) const {
    Element result = one();
    for (; exponent != 0; exponent /= 2, a = sqr(a)) {
      if (exponent % 2 != 0) result = mul(result, a);
    }
    return result;
  }

  u32 p_, factor_, r_;
};

// The library writes whole limbs.
template <>
inline void Cell::set_integer(u32 start, const Uint<u8, 1>& value) const {
  set_byte(start, value[0]);
}

template <>
inline void Cell::set_integer(u32 start, const Uint<std::uint16_t, 1>& value) const {
  set_byte(start, u8(value[0] >> 8));
  set_byte(start + 1, u8(value[0]));
}

// A last window that passes the end of the integer reads its sign. The library has that in the next
// limb; here it belongs in the same one.
template <>
inline void StoredDigits<Uint<std::uint16_t, 1>>::put(
    u32 row, const OddScalar<Uint<std::uint16_t, 1>>& k) const {
  limbs_.put(row, k.half.limb(0) | k.is_negative().as<u32>() << 16);
}

}  // namespace ecbatch
