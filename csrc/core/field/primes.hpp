// The primes that have a reduction of their own. B is 2^32 throughout.
//
// On 32-bit words, SM2 and P-256 use Montgomery's reduction with the radix -2^256: for the m < B^8
// that makes it exact, (m p - t) / B^8 lies in (-p, p), so the last borrow tells whether to add p
// and no comparison is needed. Write p = x - 1, where B^2 divides x. Then m is the low half of
// m x - t, each limb of it depends only on earlier ones, and the result is the high half.
//
// On 64-bit words the radix is 2^256. As p = -1 mod B^2, a round's multiplier m is the lowest word
// itself, and the round adds m (p + 1) / B^2 to the words above it.
#pragma once

#include "core/field/montgomery.hpp"

namespace ecbatch {

// The last step of both: (high - t / B^8 - borrow) mod p, for a difference in (-p, p).
EC_INLINE Uint256<u32> subtract_high_half(Uint256<u32> high, const Uint<u32, 16>& t,
                                          Borrow<u32> borrow, const Uint256<u32>& p) {
  EC_UNROLL for (int i = 0; i < 8; ++i) high[i] = borrow.sub(high[i], t[8 + i]);
  return high + (p & borrow.mask());
}

// p = B^8 - B^7 - B^3 + B^2 - 1
template <class Word>
struct Sm2Prime {
  using Int = Uint256<Word>;
  static constexpr bool kMontgomery = true;
  static constexpr bool kManyCarries = true;

  EC_INLINE static Int modulus() {
    constexpr Int p =
        Int::from_hex("fffffffe ffffffff ffffffff ffffffff ffffffff 00000000 ffffffff ffffffff");
    return p;
  }

  EC_INLINE static Int reduce(const typename Int::Wide& t) {
    if constexpr (sizeof(Word) == 8) {
      // (p + 1) / B^2 = B^6 + 1 - (B^5 + B)
      return montgomery_rounds(t, modulus(), [](const Int& x) EC_INLINE_LAMBDA {
        const Word m = x[0], low = m << 32, high = m >> 32;
        return Int{{x[1], x[2], x[3], m}} + Int{{m}} - Int{{low, high, low, high}};
      });
    } else {
      // With v = m (1 - B), m x = v B^2 - v B^7. Limb 9 of v is its sign.
      u32 m[8];
      u32 v[10];
      Borrow<u32> in_v;
      Borrow<u32> minus_t;
      Borrow<u32> minus_v;
      EC_UNROLL for (int i = 0; i < 8; ++i) {
        m[i] = minus_t.sub(i < 2 ? zero_in_register() : v[i - 2], t[i]);
        if (i == 7) m[i] = minus_v.sub(m[i], v[0]);
        v[i] = i == 0 ? m[i] : in_v.sub(m[i], m[i - 1]);
      }
      v[8] = in_v.sub(zero_in_register(), m[7]);
      v[9] = in_v.sub(0, 0);
      Int high;
      EC_UNROLL for (int i = 0; i < 8; ++i) high[i] = minus_v.sub(v[i < 3 ? 6 + i : 9], v[1 + i]);
      return subtract_high_half(high, t, minus_t, modulus());
    }
  }
};

// p = B^8 - B^7 + B^6 + B^3 - 1
template <class Word>
struct P256Prime {
  using Int = Uint256<Word>;
  static constexpr bool kMontgomery = true;
  static constexpr bool kManyCarries = true;

  EC_INLINE static Int modulus() {
    constexpr Int p =
        Int::from_hex("ffffffff 00000001 00000000 00000000 00000000 ffffffff ffffffff ffffffff");
    return p;
  }

  EC_INLINE static Int reduce(const typename Int::Wide& t) {
    if constexpr (sizeof(Word) == 8) {
      // (p + 1) / B^2 is B, plus B^4 times the top word of p.
      return montgomery_rounds(t, modulus(), [](const Int& x) EC_INLINE_LAMBDA {
        const Word m = x[0];
        const auto top = word_product(m, modulus()[3]);
        return Int{{x[1], x[2], x[3], top[1]}} + Int{{m << 32, m >> 32, top[0]}};
      });
    } else {
      u32 m[13] = {};
      Borrow<u32> minus_t;
      Carry<u32> plus_b6;
      Borrow<u32> minus_b7;
      EC_UNROLL for (int i = 0; i < 8; ++i) {
        m[i] = minus_t.sub(i < 3 ? zero_in_register() : m[i - 3], t[i]);
        if (i >= 6) m[i] = plus_b6.add(m[i], m[i - 6]);
        if (i == 7) m[i] = minus_b7.sub(m[i], m[0]);
      }
      // The sum is at most p, so what its terms carry beyond B^8 cancels.
      Int high;
      Carry<u32> plus_b8;
      EC_UNROLL for (int i = 0; i < 8; ++i) {
        const u32 limb = i < 7 ? plus_b6.add(m[5 + i], m[2 + i]) : 0;
        high[i] = minus_b7.sub(plus_b8.add(limb, m[i]), m[1 + i]);
      }
      return subtract_high_half(high, t, minus_t, modulus());
    }
  }
};

// p = B^8 - c, with c = B + 977. Elements are kept as they are, and B^8 folds down to c.
template <class Word>
struct Secp256k1Prime {
  using Int = Uint256<Word>;
  static constexpr bool kMontgomery = false;

  EC_INLINE static Int modulus() {
    constexpr Int p =
        Int::from_hex("ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff fffffffe fffffc2f");
    return p;
  }

  // One fold leaves low + top B^8 with top <= c, and low + top c < 2 p. Adding c once more carries
  // exactly when p has to come off, and has then taken it off.
  EC_INLINE static Int reduce(const typename Int::Wide& t) {
    Int low;
    const Int rest = fold(t, low);
    return finish(low, rest);
  }

#ifdef EC_X86_64
  EC_INLINE static Int reduce_adx(const typename Int::Wide& t) {
    Int low = slice<Int>(t);
    const u64 top = adx::add_row_of_registers(low, slice<Int>(t, 4), kC);
    return finish(low, slice<Int>(word_product(top + 1, kC)));
  }
#endif

 private:
  static constexpr u64 kC = 0x1000003d1;

  EC_INLINE static Int finish(Int low, const Int& rest) {
    constexpr Int c = Int::from_hex("1 000003d1");
    const Mask reduced = Mask::from_bit(u32(add_to(low, rest)));
    return low - (c & ~reduced);
  }

  // Sets `low`, and returns (top + 1) c.
  EC_INLINE static Uint256<u32> fold(const Uint<u32, 16>& t, Uint256<u32>& low) {
    low = slice<Uint256<u32>>(t);
    Uint256<u32> shifted = slice<Uint256<u32>>(t, 8);  // stands one limb above `low`
    Carry<u32> even;
    Carry<u32> odd;
    EC_UNROLL for (int i = 0; i < 8; i += 2) {
      even.multiply_add(low[i], low[i + 1], t[8 + i], 977);
      odd.multiply_add(shifted[i], shifted[i + 1], t[9 + i], 977);
    }
    Carry<u32> merge;
    EC_UNROLL for (int i = 1; i < 8; ++i) low[i] = merge.add(low[i], shifted[i - 1]);
    const u32 top0 = merge.add(shifted[7], even.add(1, 0));
    const u32 top1 = merge.add(odd.bit(), 0);

    const u64 times_977 = u64(top0) * 977;
    Carry<u32> carry;
    const u32 middle = carry.add(u32(times_977 >> 32) + top1 * 977, top0);
    return {{u32(times_977), middle, carry.add(top1, 0)}};
  }

#ifndef __CUDACC__
  EC_INLINE static Uint256<u64> fold(const Uint<u64, 8>& t, Uint256<u64>& low) {
    ColumnSum sum;
    EC_UNROLL for (int i = 0; i < 4; ++i) {
      sum.add(t[i]);
      sum.add_product(t[4 + i], kC);
      low[i] = sum.shift();
    }
    return slice<Uint256<u64>>(word_product(sum.low() + 1, kC));
  }
#endif
};

}  // namespace ecbatch
