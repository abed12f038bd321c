// Scalars as odd signed digits.
//
// An odd k with |k| < 2^L is the sum of (2 b_i - 1) 2^i over the L bits b_i of (k + 2^L - 1) / 2.
// Any w of those bits in a row therefore stand for an odd digit between -2^w and 2^w. No digit is
// zero, so every window costs one addition, and a table needs only the positive odd multiples.
#pragma once

#include "core/field/uint.hpp"

namespace ecbatch {

template <int kWindow>
EC_INLINE constexpr u32 windows_of(u32 bits) {
  return (bits + kWindow - 1) / kWindow;
}

// The digit 2 * index + 1, or its negative.
struct Digit {
  u32 index;
  Mask negative;

  template <int kWindow>
  EC_INLINE static Digit from_bits(u32 bits) {
    const Mask negative = ~Mask::from_bit(bits >> (kWindow - 1) & 1);
    return {(bits ^ negative.as<u32>()) & ((1U << (kWindow - 1)) - 1), negative};
  }
};

// An odd k, held as the arithmetic shift k >> 1. The b_i are its bits with bit L - 1 inverted.
template <class Int>
struct OddScalar {
  Int half;  // in two's complement

  // Takes k < n for an odd n. Gives k or k - n, whichever is odd; zero becomes -n.
  EC_INLINE static OddScalar congruent_to(Int k, const Int& n) {
    EC_ASSERT((is_below(k, n) & is_odd(n)).vartime());
    const Mask negative = subtract_from(k, n & ~is_odd(k));
    return {shift_right<1>(k, negative.as<typename Int::Word>())};
  }

  // Takes an odd k in two's complement.
  EC_INLINE static OddScalar from_signed(const Int& k) {
    EC_ASSERT(is_odd(k).vartime());
    return {shift_right<1>(k, typename Int::Word(top_bits<1>(k)))};
  }

  EC_INLINE Mask is_negative() const { return Mask::from_bit(top_bits<1>(half)); }

  // Removes the lowest window. `last` says that it is the one with bit L - 1.
  template <int kWindow>
  EC_INLINE Digit take_lowest(bool last) {
    const u32 bits = half.limb(0) ^ (last ? 1U << (kWindow - 1) : 0);
    half = shift_right<kWindow>(half, is_negative().template as<typename Int::Word>());
    return Digit::from_bits<kWindow>(bits);
  }
};

// Windows of the b_i, to be read from the top.
template <class Int, int kWindow>
struct DigitStream {
  Int bits;

  // With L = windows * kWindow, which is at most Int::kBits.
  EC_INLINE static DigitStream of(const OddScalar<Int>& k, u32 windows) {
    Int bits = windows_at_top<kWindow>(k.half, windows);
    bits[Int::kWords - 1] ^= typename Int::Word{1} << (Int::kWordBits - 1);
    return {bits};
  }

  // The windows of u and v in turn, with L = Int::kBits / 2 + 1. Bit L - 1 of each is left out: it
  // is a digit 1 or -1, with the sign of the scalar.
  EC_INLINE static DigitStream interleaving(const OddScalar<Int>& u, const OddScalar<Int>& v) {
    static_assert(kWindow == 4);
    Int bits{};
    EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) {
      bits.set_limb(i, spread(u.half.limb(i / 2) >> (i % 2 * 16)) << 4 |
                           spread(v.half.limb(i / 2) >> (i % 2 * 16)));
    }
    return {bits};
  }

  EC_INLINE Digit take_highest() {
    const u32 window = top_bits<kWindow>(bits);
    bits = shift_left<kWindow>(bits);
    return Digit::from_bits<kWindow>(window);
  }

 private:
  // Puts each of the low four nibbles in a byte of its own.
  EC_INLINE static u32 spread(u32 x) {
    x = (x & 0xff) | (x & 0xff00) << 8;
    return (x | x << 4) & 0x0f0f0f0f;
  }
};

}  // namespace ecbatch
