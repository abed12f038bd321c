// Full products and squares of integers, in the order of work that suits each word size.
#pragma once

#include "core/field/uint.hpp"

namespace ecbatch {

// A sum of rows a * b * 2^(32 i). IMAD.WIDE adds into an aligned pair of registers, so products at
// even and at odd positions go to separate accumulators, which are merged once (Xiong et al.,
// "gECC", arXiv 2501.03245).
template <int N>
struct RowSum {
  u32 word[2][2 * N] = {};  // [parity of a product's position][position]

  // Adds (the words of a from `first` on) * b at position i. Rows come in the order of i.
  EC_INLINE void add_row(int i, const Uint<u32, N>& a, u32 b, int first = 0) {
    u32* of_even = word[i & 1] + i;
    u32* of_odd = word[~i & 1] + i;
    Carry<u32> even;
    Carry<u32> odd;
    EC_UNROLL for (int j = first; j < N; ++j) {
      u32* sum = j % 2 == 0 ? of_even : of_odd;
      (j % 2 == 0 ? even : odd).multiply_add(sum[j], sum[j + 1], a[j], b);
    }
    // The last product went into an empty pair, so its high word is at most 2^32 - 2 and has room
    // for the other chain's carry.
    u32& top = (N % 2 == 0 ? of_odd : of_even)[N];
    if (first < N - 1) top = (N % 2 == 0 ? even : odd).add(top, 0);
    EC_ASSERT(even.bit() == 0 && odd.bit() == 0);
  }

  // As add_row(0, ...) on an empty sum, where nothing can carry.
  EC_INLINE void start(const Uint<u32, N>& a, u32 b, int first = 0) {
    EC_UNROLL for (int j = first; j < N; ++j) {
      const u64 product = u64(a[j]) * b;
      word[j & 1][j] = u32(product);
      word[j & 1][j + 1] = u32(product >> 32);
    }
  }

  // Even products start at `first_even`; only odd ones lie below it.
  EC_INLINE Uint<u32, 2 * N> merge(int first_even) const {
    Uint<u32, 2 * N> total;
    Carry<u32> carry;
    EC_UNROLL for (int i = 0; i < 2 * N; ++i) {
      const bool overlap = i > 0 && i >= first_even;
      total[i] = overlap ? carry.add(word[0][i], word[1][i]) : word[0][i] | word[1][i];
      EC_ASSERT(overlap || word[0][i] == 0 || word[1][i] == 0);
    }
    EC_ASSERT(carry.bit() == 0);
    return total;
  }
};

template <int N>
EC_INLINE Uint<u32, 2 * N> product(const Uint<u32, N>& a, const Uint<u32, N>& b) {
  RowSum<N> sum;
  sum.start(a, b[0]);
  EC_UNROLL for (int i = 1; i < N; ++i) sum.add_row(i, a, b[i]);
  return sum.merge(0);
}

// N (N + 1) / 2 multiplications (Zheng et al., WISA 2014).
template <int N>
EC_INLINE Uint<u32, 2 * N> square(const Uint<u32, N>& a) {
  RowSum<N> above_diagonal;
  above_diagonal.start(a, a[0], 1);
  EC_UNROLL for (int i = 1; i < N - 1; ++i) above_diagonal.add_row(i, a, a[i], i + 1);
  Uint<u32, 2 * N> total = shift_left<1>(above_diagonal.merge(2));
  Carry<u32> carry;
  EC_UNROLL for (int i = 0; i < N; ++i) {
    carry.multiply_add(total[2 * i], total[2 * i + 1], a[i], a[i]);
  }
  EC_ASSERT(carry.bit() == 0);
  return total;
}

// Adds a b to `sum`, and returns the word that goes beyond it.
template <int N>
EC_INLINE u32 add_multiple(Uint<u32, N>& sum, const Uint<u32, N>& a, u32 b) {
  static_assert(N % 2 == 0);
  Uint<u32, N> odd;  // stands one limb above the sum
  Carry<u32> even;
  EC_UNROLL for (int i = 0; i < N; i += 2) {
    even.multiply_add(sum[i], sum[i + 1], a[i], b);
    const u64 product = u64(a[i + 1]) * b;
    odd[i] = u32(product);
    odd[i + 1] = u32(product >> 32);
  }
  Carry<u32> merge;
  EC_UNROLL for (int i = 1; i < N; ++i) sum[i] = merge.add(sum[i], odd[i - 1]);
  return merge.add(even.add(odd[N - 1], 0), 0);
}

#ifndef __CUDACC__

template <int N>
EC_INLINE u64 add_multiple(Uint<u64, N>& sum, const Uint<u64, N>& a, u64 b) {
  ColumnSum column;
  EC_UNROLL for (int i = 0; i < N; ++i) {
    column.add(sum[i]);
    column.add_product(a[i], b);
    sum[i] = column.shift();
  }
  return column.low();
}

EC_INLINE Uint<u64, 2> word_product(u64 a, u64 b) {
#ifdef EC_X86_64
  // GCC passes a 128-bit value through the stack when registers are short.
  Uint<u64, 2> product;
  asm("mulq %3" : "=a"(product[0]), "=d"(product[1]) : "0"(a), "r"(b) : "cc");
  return product;
#else
  const u128 product = u128(a) * b;
  return {{u64(product), u64(product >> 64)}};
#endif
}

template <int N>
EC_INLINE Uint<u64, 2 * N> product(const Uint<u64, N>& a, const Uint<u64, N>& b) {
  Uint<u64, 2 * N> total;
  ColumnSum sum;
  EC_UNROLL for (int column = 0; column < 2 * N; ++column) {
    EC_UNROLL for (int i = 0; i < N; ++i) {
      const int j = column - i;
      if (j >= 0 && j < N) sum.add_product(a[i], b[j]);
    }
    total[column] = sum.shift();
  }
  return total;
}

template <int N>
EC_INLINE Uint<u64, 2 * N> square(const Uint<u64, N>& a) {
  Uint<u64, 2 * N> total;
  ColumnSum sum;
  EC_UNROLL for (int column = 0; column < 2 * N; ++column) {
    EC_UNROLL for (int i = 0; i < N; ++i) {
      const int j = column - i;
      if (j == i) sum.add_product(a[i], a[i]);
      if (j > i && j < N) sum.add_product(a[i], a[j], 2);
    }
    total[column] = sum.shift();
  }
  return total;
}

#endif

}  // namespace ecbatch
