// Multiplication of a point that is seen once by a public scalar in wNAF, the width-w non-adjacent
// form. With zeros allowed among the digits, the table of variable_base.hpp needs an addition for
// one bit in six, not one in four.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/curve/variable_base.hpp"

namespace ecbatch {

// The wNAF for w = 5 (Solinas, "Efficient arithmetic on Koblitz curves", 2000): each
// digit is zero, or is odd, below 16 in size and followed by four zeros.
template <class Int>
class Wnaf {
 public:
  // Those of k, or of -k. Any k.
  static Wnaf of_vartime(const Int& k, bool negated = false) {
    Wnaf digits;
    // What is left to write is (k >> at) + carry. A bit that equals the carry makes that even, and
    // leaves the carry as it is.
    u32 carry = 0;
    for (int at = 0; at <= Int::kBits;) {
      const u32 bits = bits_from(k, at);
      if (const int zeros = std::countr_zero(bits ^ (0 - carry)); zeros != 0) {
        at += zeros;
        continue;
      }
      const u32 odd = bits % (1U << kWidth) + carry;
      carry = odd >> (kWidth - 1);
      const int digit = int(odd) - int(carry << kWidth);
      EC_ASSERT(at <= Int::kBits && digit % 2 != 0 && std::abs(digit) < 1 << (kWidth - 1));
      digits.digit_[at] = std::int16_t(negated ? -digit : digit);
      digits.length_ = at + 1;
      at += kWidth;
    }
    EC_ASSERT(carry == 0);
    return digits;
  }

  // Takes two's complement.
  static Wnaf of_signed_vartime(const Int& k) {
    const bool negative = top_bits<1>(k) != 0;
    return of_vartime(negative ? Int{} - k : k, negative);
  }

  // All digits from here on are zero.
  int length() const { return length_; }

  int operator[](int position) const { return digit_[position]; }

 private:
  static constexpr int kWidth = kVariableWindow + 1;

  static u32 bits_from(const Int& k, int at) {
    const auto limb = [&](int i) -> u64 { return i < Int::kLimbs ? k.limb(i) : 0; };
    return u32((limb(at / 32 + 1) << 32 | limb(at / 32)) >> at % 32);
  }

  // A window carries only if its top bit is a bit of k, so no carry goes beyond bit kBits.
  std::int16_t digit_[Int::kBits + 1] = {};
  int length_ = 0;
};

// k p for k < n, where table.get_vartime(j) is (2 j + 1) p. Every addition is complete, so nothing
// is assumed about the sums on the way. For the host: a GPU's threads would diverge at each digit.
template <class C, class Table>
typename C::Projective multiply_variable_vartime(const C& curve, const typename C::Int& k,
                                                 const Table& table) {
  using Digits = Wnaf<typename C::Int>;
  constexpr int kParts = C::kHasGlv ? 2 : 1;
  const auto group = curve.group();

  // k p is the sum over the parts of their digits times p and lambda p, which differ only in x.
  Digits digits[kParts];
  typename C::Element x[kParts][kOddMultiples];
  for (u32 j = 0; j < kOddMultiples; ++j) x[0][j] = table.get_vartime(j).x;
  if constexpr (C::kHasGlv) {
    const auto parts = curve.glv.split(k);
    digits[0] = Digits::of_signed_vartime(parts.u);
    digits[1] = Digits::of_signed_vartime(parts.v);
    for (u32 j = 0; j < kOddMultiples; ++j) x[1][j] = curve.fp.mul(x[0][j], curve.glv.beta);
  } else {
    digits[0] = Digits::of_vartime(k);
  }

  typename C::Projective sum{};
  for (int at = std::max(digits[0].length(), digits[kParts - 1].length()); at-- > 0;) {
    EC_ROLLED for (int part = 0; part < kParts; ++part) {
      const int digit = digits[part][at];
      if (digit == 0) continue;
      const u32 j = u32(std::abs(digit)) / 2;
      // A mask, because the sign is a coin toss to the branch predictor.
      const Mask negative = Mask::from_bit(u32(digit) >> 31);
      sum = group.add_vartime(sum, group.negate_if(negative, {x[part][j], table.get_vartime(j).y}));
    }
    if (at != 0) sum = group.twice(sum);
  }
  return sum;
}

}  // namespace ecbatch
