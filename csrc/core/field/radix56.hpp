// The field of 448 on a 64-bit CPU, in constant time: eight signed limbs in radix B = 2^56, so that
// a sum needs no carry. With F = B^4 the prime is F^2 - F - 1, which makes a step of Karatsuba's
// method part of the reduction (Hamburg, "Ed448-Goldilocks, a new elliptic curve", 2015).
#pragma once

#include "core/field/field.hpp"
#include "core/field/rfc7748_primes.hpp"

#ifndef __CUDACC__

namespace ecbatch {

class Radix56Field {
 public:
  using Prime = Prime448<u64>;
  using Digits = Uint<i64, 8>;

  // No limb exceeds kSize (B + 2^20) in size.
  template <int kSize>
  struct Sized : Digits {
    EC_INLINE friend Sized select(Mask mask, const Sized& if_set, Sized if_clear) {
      EC_UNROLL for (int i = 0; i < 8; ++i) if_clear[i] = mask.select(if_set[i], if_clear[i]);
      return if_clear;
    }
  };
  using Element = Sized<1>;

  EC_INLINE Element one() const { return {{{1}}}; }

  EC_INLINE Element from_residue(const Residue<Prime>& a) const {
    Element element;
    EC_UNROLL for (int i = 0; i < 8; ++i) {
      const u64 low = i > 0 ? a.value[i - 1] >> (64 - 8 * i) : 0;
      element[i] = i64((low | (i < 7 ? a.value[i] << 8 * i : 0)) & kMask);
    }
    return element;
  }

  // Twice p makes the value positive, and leaves it below 4 p.
  EC_CALLED Residue<Prime> to_residue(const Element& a) const {
    Prime::Int low{};
    i64 carry = 0;
    EC_UNROLL for (int i = 0; i < 8; ++i, carry >>= 56) {
      carry += a[i] + 2 * (i == 4 ? kMask - 1 : kMask);
      if (i > 0) low[i - 1] |= u64(carry & kMask) << (64 - 8 * i);
      if (i < 7) low[i] = u64(carry & kMask) >> 8 * i;
    }
    EC_ASSERT(carry >= 0 && carry < 4);
    return {Prime::reduce_short(low, u64(carry))};
  }

  template <int kA, int kB>
  EC_INLINE Sized<kA + kB> add(const Sized<kA>& a, const Sized<kB>& b) const {
    Sized<kA + kB> sum;
    EC_UNROLL for (int i = 0; i < 8; ++i) sum[i] = a[i] + b[i];
    return sum;
  }

  template <int kA, int kB>
  EC_INLINE Sized<kA + kB> sub(const Sized<kA>& a, const Sized<kB>& b) const {
    Sized<kA + kB> difference;
    EC_UNROLL for (int i = 0; i < 8; ++i) difference[i] = a[i] - b[i];
    return difference;
  }

  template <int kA>
  EC_INLINE Element normalize(const Sized<kA>& a) const {
    Element result;
    EC_UNROLL for (int i = 0; i < 8; ++i) result[i] = (a[i] & kMask) + (a[(i + 7) % 8] >> 56);
    result[4] += a[7] >> 56;
    return result;
  }

  template <int kA, int kB>
  EC_INLINE Element mul(const Sized<kA>& a, const Sized<kB>& b) const {
    static_assert(kA * kB <= kMostProduct);
    return multiply<false>(a, b);
  }

  template <int kA>
  EC_INLINE Element sqr(const Sized<kA>& a) const {
    static_assert(kA * kA <= kMostProduct);
    return multiply<true>(a, a);
  }

  template <u32 kFactor, int kA>
  EC_INLINE Element mul_small(const Sized<kA>& a) const {
    static_assert(u64{kFactor} * kA < 1 << 18);
    return carried([&](int i, Wide& low, Wide& high) EC_INLINE_LAMBDA {
      low += Wide(a[i]) * kFactor;
      high += Wide(a[i + 4]) * kFactor;
    });
  }

 private:
  __extension__ using Wide = __int128;
  static constexpr i64 kMask = (i64{1} << 56) - 1;
  // A column has fewer than 2^5 products of limbs, so it stays below 2^123.
  static constexpr int kMostProduct = 32;

  // Column k of the product of two halves.
  template <bool kIsSquare>
  EC_INLINE static Wide column(const i64* a, const i64* b, int k) {
    Wide sum = 0;
    EC_UNROLL for (int i = 0; i < 4; ++i) {
      const int j = k - i;
      if (j < 0 || j > 3 || (kIsSquare && j < i)) continue;
      sum += Wide(kIsSquare && j > i ? 2 * a[i] : a[i]) * b[j];
    }
    return sum;
  }

  // With L, H and M the products of the low halves, the high ones and their sums, the product is
  // (L + H) + (M - L) F. The columns from 4 on are times F again.
  template <bool kIsSquare>
  EC_CALLED static Element multiply(const Digits& a, const Digits& b) {
    i64 a_sum[4], b_sum[4];
    EC_UNROLL for (int i = 0; i < 4; ++i) a_sum[i] = a[i] + a[i + 4];
    EC_UNROLL for (int i = 0; i < 4; ++i) b_sum[i] = kIsSquare ? a_sum[i] : b[i] + b[i + 4];
    const i64 *x = a.word, *y = kIsSquare ? a.word : b.word;
    return carried([&](int i, Wide& low, Wide& high) EC_INLINE_LAMBDA {
      const Wide lows = column<kIsSquare>(x, y, i);
      low += lows;
      high -= lows;
      const Wide upper_sums = column<kIsSquare>(a_sum, b_sum, i + 4);
      low += upper_sums;
      high += upper_sums;
      low += column<kIsSquare>(x + 4, y + 4, i);
      low -= column<kIsSquare>(x, y, i + 4);
      high += column<kIsSquare>(a_sum, b_sum, i);
      high += column<kIsSquare>(x + 4, y + 4, i + 4);
    });
  }

  // add_columns(i, low, high) adds columns i and i + 4. What the last ones carry is below 2^68.
  template <class AddColumns>
  EC_INLINE static Element carried(AddColumns add_columns) {
    Element result;
    Wide low = 0, high = 0;
    EC_UNROLL for (int i = 0; i < 4; ++i, low >>= 56, high >>= 56) {
      add_columns(i, low, high);
      result[i] = i64(low & kMask);
      result[i + 4] = i64(high & kMask);
    }
    low += high + result[4];
    high += result[0];
    result[0] = i64(high & kMask);
    result[1] += i64(high >> 56);
    result[4] = i64(low & kMask);
    result[5] += i64(low >> 56);
    return result;
  }
};

}  // namespace ecbatch

#endif
