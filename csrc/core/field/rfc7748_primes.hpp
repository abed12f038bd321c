// The primes of RFC 7748, each on whole words as field.hpp asks, and in a radix for doubles.hpp.
// Elements are kept as they are. Beside reduce(), each has reduce_short(low, top) for
// low + top 2^kBits with top < 2^20.
#pragma once

#include "core/field/fma.hpp"
#include "core/field/product.hpp"
#include "core/field/x86/adx.hpp"

namespace ecbatch {

// p = 2^255 - 19
template <class Word>
struct Prime25519 {
  using Int = Uint256<Word>;
  static constexpr bool kMontgomery = false;

  EC_INLINE static Int modulus() {
    constexpr Int p =
        Int::from_hex("7fffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffed");
    return p;
  }

  EC_INLINE static Int reduce(const typename Int::Wide& t) {
    Int low = slice<Int>(t);
    const Word top = add_multiple(low, slice<Int>(t, Int::kWords), Word{38});
    return reduce_short(low, top);
  }

#ifdef EC_X86_64
  EC_INLINE static Int reduce_adx(const typename Int::Wide& t) {
    Int low = slice<Int>(t);
    const u64 top = adx::add_row_of_registers(low, slice<Int>(t, 4), 38);
    return reduce_short(low, top);
  }
#endif

  // Folding all from bit 255 on leaves less than 2 p. Adding 19 more reaches that bit exactly when
  // p has to come off.
  EC_INLINE static Int reduce_short(Int low, Word top) {
    constexpr Word kBelowTopBit = ~Word{0} >> 1;
    const Word excess = 2 * top + top_bits<1>(low);
    low[Int::kWords - 1] &= kBelowTopBit;
    low = low + Int{{19 * excess + 19}};
    const Mask reduced = Mask::from_bit(top_bits<1>(low));
    low[Int::kWords - 1] &= kBelowTopBit;
    return low - (Int{{19}} & ~reduced);
  }

  // B^5 = 19. Splitting a bit above B doubles the sizes that a product can take.
  struct Radix {
    static constexpr int kLimbs = 5, kBits = 51, kSplit = 52;
    static constexpr bool kIsFaster = true;

    EC_INLINE static constexpr i64 wrap(int i) { return i == 0 ? 19 : 0; }

    EC_INLINE static void fold(Offset64* columns) {
      EC_UNROLL for (int i = 0; i < 5; ++i) columns[i] += 19 * columns[5 + i];
    }
  };
};

// p = F^2 - F - 1, with F = 2^224
template <class Word>
struct Prime448 {
  using Int = UintOf<Word, 448>;
  static constexpr bool kMontgomery = false;

  EC_INLINE static Int modulus() {
    constexpr Int p = Int::from_hex(
        "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff fffffffe"
        "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff");
    return p;
  }

  // (u + v F) F^2 = (u + v F) + (v + u F) + v F
  EC_INLINE static Int reduce(const typename Int::Wide& t) {
    const Int high = slice<Int>(t, Int::kWords);
    Int low = slice<Int>(t), swapped{};
    UintOf<Word, 224> upper{};
    EC_UNROLL for (int i = 0; i < 14; ++i) {
      swapped.set_limb(i, high.limb((i + 7) % 14));
      if (i >= 7) upper.set_limb(i - 14 + upper.kLimbs, high.limb(i));
    }
    Word top = 0;
    add_at_top(low, top, high);
    add_at_top(low, top, swapped);
    add_at_top(low, top, upper);
    return reduce_short(low, top);
  }

  // low + top (F + 1) < 2 p. Adding F + 1 once more carries exactly when p has to come off, and has
  // then taken it off.
  EC_INLINE static Int reduce_short(Int low, Word top) {
    const Mask reduced = Mask::from_bit(u32(add_to(low, times_f_plus_1(u32(top) + 1))));
    return low - times_f_plus_1((~reduced).as<u32>() & 1);
  }

  // B^9 = 4 + 2^26 B^4
  struct Radix {
    static constexpr int kLimbs = 9, kBits = 50, kSplit = 50;
    static constexpr bool kIsFaster = false;

    EC_INLINE static constexpr i64 wrap(int i) { return i == 0 ? 4 : i == 4 ? 1 << 26 : 0; }

    // 2^26 times a column is 2^26 times its low word, and 2^8 B times its high one. So a column
    // gets less than 2^58 + 2^35 from those above it, and four times one of them.
    EC_INLINE static void fold(Offset64* columns) {
      EC_UNROLL for (int i = 8; i >= 0; --i) {
        const Offset64 upper = columns[9 + i];
        columns[i] += 4 * upper;
        columns[i + 4].add_product(upper.low(), 1U << 26);
        columns[i + 5].add_product(upper.high(), 1 << 8);
      }
    }
  };

 private:
  // Adds `a` to the upper end of `low`. The carry joins `top` within its chain: ptxas would add up
  // loose ones by instructions that they guard.
  template <int N>
  EC_INLINE static void add_at_top(Int& low, Word& top, const Uint<Word, N>& a) {
    constexpr int kFirst = Int::kWords - N;
    Carry<Word> carry;
    EC_UNROLL for (int i = 0; i < N; ++i) low[kFirst + i] = carry.add(low[kFirst + i], a[i]);
    top = carry.add(top, 0);
  }

  EC_INLINE static Int times_f_plus_1(u32 factor) {
    Int multiple{{factor}};
    multiple.set_limb(7, factor);
    return multiple;
  }
};

}  // namespace ecbatch
