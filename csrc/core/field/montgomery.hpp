// Montgomery's reduction for any odd modulus.
#pragma once

#include "core/field/product.hpp"
#include "core/field/x86/adx.hpp"

namespace ecbatch {

// Both forms take t < modulus * 2^kBits and factor = -1 / modulus mod the word size, and give
// t / 2^kBits mod modulus, in [0, modulus).
template <int N>
EC_INLINE Uint<u32, N> montgomery_reduce(const Uint<u32, 2 * N>& t, const Uint<u32, N>& modulus,
                                         u32 factor) {
  RowSum<N> sum;
  // If N is odd, row 0 ends in a pair that is not empty. But its other chain then cannot carry.
  EC_UNROLL for (int i = 0; i < N; ++i) sum.word[0][i] = t[i];
  Carry<u32> merge;
  EC_UNROLL for (int i = 0; i < N; ++i) {
    sum.add_row(i, modulus, Carry<u32>(merge).add(sum.word[0][i], sum.word[1][i]) * factor);
    merge.add(sum.word[0][i], sum.word[1][i]);
  }
  // Only the low half of t has gone in, so this is at most the modulus and cannot carry.
  Uint<u32, N> result;
  EC_UNROLL for (int i = 0; i < N; ++i) result[i] =
      merge.add(sum.word[0][N + i], sum.word[1][N + i]);
  EC_ASSERT(merge.bit() == 0 && !is_below(modulus, result).vartime());
  const u32 carry = add_to(result, slice<Uint<u32, N>>(t, N));
  return reduce_once(result, carry, modulus);
}

#ifndef __CUDACC__

template <int N>
EC_INLINE Uint<u64, N> montgomery_reduce(const Uint<u64, 2 * N>& t, const Uint<u64, N>& modulus,
                                         u64 factor) {
  Uint<u64, N> quotient{};
  Uint<u64, N> result;
  ColumnSum sum;
  EC_UNROLL for (int column = 0; column < 2 * N; ++column) {
    sum.add(t[column]);
    EC_UNROLL for (int i = 0; i < N; ++i) {
      const int j = column - i;
      if (j == 0) quotient[i] = sum.low() * factor;
      if (j >= 0 && j < N) sum.add_product(quotient[i], modulus[j]);
    }
    const u64 word = sum.shift();
    if (column >= N) result[column - N] = word;
  }
  return reduce_once(result, sum.low(), modulus);
}

// The same a word at a time. `round` takes x to (x + m modulus) / 2^64, for the word m that makes
// that exact. The low half of t goes through the rounds alone, and comes out at most the modulus.
template <int N, class Round>
EC_INLINE Uint<u64, N> montgomery_rounds(const Uint<u64, 2 * N>& t, const Uint<u64, N>& modulus,
                                         Round round) {
  auto x = slice<Uint<u64, N>>(t);
  EC_UNROLL for (int i = 0; i < N; ++i) x = round(x);
  EC_ASSERT(!is_below(modulus, x).vartime());
  const u64 carry = add_to(x, slice<Uint<u64, N>>(t, N));
  return reduce_once(x, carry, modulus);
}

#endif

#ifdef EC_X86_64
EC_INLINE adx::Int montgomery_reduce_adx(const adx::Int::Wide& t, const adx::Int& modulus,
                                         u64 factor) {
  return montgomery_rounds(t, modulus, [&](adx::Int x) EC_INLINE_LAMBDA {
    const u64 top = adx::add_row(x, modulus, x[0] * factor);
    return adx::Int{{x[1], x[2], x[3], top}};
  });
}
#endif

// A prime chosen at run time. See field.hpp for what a prime must provide.
template <class I>
class AnyPrime {
 public:
  using Int = I;
  static constexpr bool kMontgomery = true;
  static constexpr bool kManyCarries = true;

  explicit AnyPrime(const Int& modulus) : modulus_(modulus), factor_(0 - invert_word(modulus[0])) {}

  EC_INLINE Int modulus() const { return modulus_; }

  EC_INLINE Int reduce(const typename Int::Wide& t) const {
    return montgomery_reduce(t, modulus_, factor_);
  }

#ifdef EC_X86_64
  EC_INLINE Int reduce_adx(const typename Int::Wide& t) const {
    return montgomery_reduce_adx(t, modulus_, factor_);
  }
#endif

 private:
  Int modulus_;
  typename Int::Word factor_;
};

}  // namespace ecbatch
