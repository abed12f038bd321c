// Unsigned integers of a fixed number of words, in constant time except what ends in _vartime.
#pragma once

#include <bit>
#include <type_traits>

#include "core/field/words.hpp"
#include "core/field/x86/chains.hpp"

namespace ecbatch {

template <class W, int N>
struct Uint {
  using Word = W;
  using Wide = Uint<W, 2 * N>;
  static constexpr int kWords = N;
  static constexpr int kWordBits = 8 * int(sizeof(W));
  static constexpr int kBits = N * kWordBits;
  static constexpr int kBytes = kBits / 8;
  static constexpr int kLimbs = (kBits + 31) / 32;

  W word[N];  // least significant first

  EC_INLINE constexpr W& operator[](int i) { return word[i]; }
  EC_INLINE constexpr const W& operator[](int i) const { return word[i]; }

  // A limb is 32 bits, whatever the word.
  EC_INLINE constexpr u32 limb(int i) const {
    return u32(word[32 * i / kWordBits] >> (32 * i % kWordBits));
  }

  // Sets the given bits of the limb and clears none.
  EC_INLINE constexpr void set_limb(int i, u32 value) {
    word[32 * i / kWordBits] |= W(value) << (32 * i % kWordBits);
  }

  // For constants in the source: lower-case digits, and spaces between them.
  EC_HD static constexpr Uint from_hex(const char* text) {
    const char* end = text;
    while (*end != 0) ++end;
    Uint value{};
    for (int bit = 0; end != text;) {
      const char digit = *--end;
      if (digit == ' ') continue;
      value[bit / kWordBits] |= W(digit <= '9' ? digit - '0' : digit - 'a' + 10) << bit % kWordBits;
      bit += 4;
    }
    return value;
  }
};

// The shortest with at least so many bits.
template <class Word, int kBits>
using UintOf = Uint<Word, (kBits + 8 * int(sizeof(Word)) - 1) / (8 * int(sizeof(Word)))>;

template <class Word>
using Uint256 = UintOf<Word, 256>;

// Returns the carry.
template <class W, int N>
EC_INLINE W add_to(Uint<W, N>& a, const Uint<W, N>& b) {
#ifdef EC_X86_64
  if constexpr (requires { x86::add_to(a.word, b.word); }) return x86::add_to(a.word, b.word);
#endif
  Carry<W> carry;
  EC_UNROLL for (int i = 0; i < N; ++i) a[i] = carry.add(a[i], b[i]);
  return carry.bit();
}

// Returns the borrow.
template <class W, int N>
EC_INLINE Mask subtract_from(Uint<W, N>& a, const Uint<W, N>& b) {
#ifdef EC_X86_64
  if constexpr (requires { x86::subtract_from(a.word, b.word); }) {
    return x86::subtract_from(a.word, b.word);
  }
#endif
  Borrow<W> borrow;
  EC_UNROLL for (int i = 0; i < N; ++i) a[i] = borrow.sub(a[i], b[i]);
  return borrow.mask();
}

// The operators wrap around.
template <class W, int N>
EC_INLINE Uint<W, N> operator+(Uint<W, N> a, const Uint<W, N>& b) {
  add_to(a, b);
  return a;
}

template <class W, int N>
EC_INLINE Uint<W, N> operator-(Uint<W, N> a, const Uint<W, N>& b) {
#ifdef EC_X86_64
  if constexpr (sizeof(W) == 8 && N == 4) {
    x86::subtract_wrapping(a.word, b.word);
    return a;
  }
#endif
  subtract_from(a, b);
  return a;
}

template <class W, int N>
EC_INLINE Uint<W, N> operator&(Uint<W, N> a, Mask mask) {
  EC_UNROLL for (int i = 0; i < N; ++i) a[i] &= mask.as<W>();
  return a;
}

template <class W, int N>
EC_INLINE Uint<W, N> select(Mask mask, const Uint<W, N>& if_set, Uint<W, N> if_clear) {
  EC_UNROLL for (int i = 0; i < N; ++i) if_clear[i] = mask.select(if_set[i], if_clear[i]);
  return if_clear;
}

template <class W, int N>
EC_INLINE Mask is_zero(const Uint<W, N>& a) {
  std::common_type_t<W, u32> any = 0;
  EC_UNROLL for (int i = 0; i < N; ++i) any |= a[i];
  return Mask::if_zero(any);
}

template <class W, int N>
EC_INLINE Mask is_equal(Uint<W, N> a, const Uint<W, N>& b) {
  EC_UNROLL for (int i = 0; i < N; ++i) a[i] ^= b[i];
  return is_zero(a);
}

template <class W, int N>
EC_INLINE Mask is_below(Uint<W, N> a, const Uint<W, N>& bound) {
  return subtract_from(a, bound);
}

// Whether 0 < a < bound.
template <class W, int N>
EC_INLINE Mask is_positive_below(const Uint<W, N>& a, const Uint<W, N>& bound) {
  return ~is_zero(a) & is_below(a, bound);
}

template <class W, int N>
EC_INLINE Mask is_odd(const Uint<W, N>& a) {
  return Mask::from_bit(u32(a[0]) & 1);
}

// 0 < kCount <= the bits of a word, and of a limb.
template <int kCount, class W, int N>
EC_INLINE u32 top_bits(const Uint<W, N>& a) {
  return u32(a[N - 1] >> (a.kWordBits - kCount));
}

// `above` is the word that would follow the last. 0 < kCount < the bits of a word.
template <int kCount, class W, int N>
EC_INLINE Uint<W, N> shift_right(Uint<W, N> a, W above = 0) {
  EC_UNROLL for (int i = 0; i < N; ++i) {
    a[i] = a[i] >> kCount | (i + 1 < N ? a[i + 1] : above) << (a.kWordBits - kCount);
  }
  return a;
}

template <int kCount, class W, int N>
EC_INLINE Uint<W, N> shift_left(Uint<W, N> a) {
  EC_UNROLL for (int i = N - 1; i >= 0; --i) {
    a[i] = a[i] << kCount | (i > 0 ? a[i - 1] : 0) >> (a.kWordBits - kCount);
  }
  return a;
}

// The lowest `count` windows of `a`, moved to its top. The time depends on the count alone.
template <int kWindow, class W, int N>
EC_INLINE Uint<W, N> windows_at_top(Uint<W, N> a, u32 count) {
  constexpr u32 kBits = Uint<W, N>::kBits;
  static_assert(kBits % kWindow == 0);
  EC_ROLLED for (; count < kBits / kWindow; ++count) a = shift_left<kWindow>(a);
  return a;
}

// Drops the highest limb.
template <class Int>
EC_INLINE Int with_lowest_limb(const Int& a, u32 limb) {
  Int longer{};
  EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) longer.set_limb(i, i == 0 ? limb : a.limb(i - 1));
  return longer;
}

// The same value in words of another number or size. It must fit.
template <class To, class From>
EC_INLINE To resized(const From& a) {
  To value{};
  EC_UNROLL for (int i = 0; i < From::kLimbs; ++i) {
    if (i < To::kLimbs) value.set_limb(i, a.limb(i));
    EC_ASSERT(i < To::kLimbs || a.limb(i) == 0);
  }
  return value;
}

template <class W, int N>
u32 bit_length_vartime(const Uint<W, N>& a) {
  int top = N - 1;
  while (top > 0 && a[top] == 0) --top;
  return u32(top * a.kWordBits) + u32(std::bit_width(a[top]));
}

// The words of `a` from `first` on, cut or filled with zeros to make a `To`.
template <class To, class W, int N>
EC_INLINE To slice(const Uint<W, N>& a, int first = 0) {
  To part{};
  EC_UNROLL for (int i = 0; i < To::kWords; ++i) {
    if (first + i < N) part[i] = a[first + i];
  }
  return part;
}

// Takes a + carry * 2^kBits in [0, 2 * modulus); gives it in [0, modulus).
template <class W, int N>
EC_INLINE Uint<W, N> reduce_once(const Uint<W, N>& a, W carry, const Uint<W, N>& modulus) {
  EC_ASSERT(carry <= 1);
  EC_ASSERT(carry == 0 || is_below(a, modulus).vartime());
  EC_ASSERT((carry == 0 && is_below(a, modulus).vartime()) ||
            is_below(a - modulus, modulus).vartime());
#ifdef EC_X86_64
  if constexpr (sizeof(W) == 8 && N == 4) {
    Uint<W, N> reduced = a;
    x86::reduce_once(reduced.word, carry, modulus.word);
    return reduced;
  }
#endif
  Borrow<W> borrow;
  Uint<W, N> less;
  EC_UNROLL for (int i = 0; i < N; ++i) less[i] = borrow.sub(a[i], modulus[i]);
  borrow.sub(carry, 0);
  return select(borrow.mask(), a, less);
}

// The inverse of an odd word modulo the word size. Each Newton step doubles the 3 correct bits.
template <class W>
EC_INLINE W invert_word(W odd) {
  EC_ASSERT(odd % 2 == 1);
  W inverse = odd;
  EC_UNROLL for (int i = 0; i < 5; ++i) inverse *= 2 - odd * inverse;
  return inverse;
}

}  // namespace ecbatch
