// Modular inversion in constant time by division steps (Bernstein and Yang, "Fast constant-time
// gcd computation and modular inversion", 2019), in the variant that starts from delta = 1/2.
#pragma once

#include "core/field/uint.hpp"

namespace ecbatch::safegcd {

constexpr int kSteps = 30;  // of a round, and the bits of a digit
constexpr u32 kDigitMask = (1U << kSteps) - 1;

// The effect of a round: (f, g) becomes (u f + v g, q f + r g) / 2^30, and |u| + |v| and |q| + |r|
// are at most 2^30.
struct Matrix {
  i32 u, v, q, r;

  EC_INLINE bool is_bounded() const {
    const auto size = [](i64 x) { return x < 0 ? -x : x; };
    return size(u) + size(v) <= 1 << kSteps && size(q) + size(r) <= 1 << kSteps;
  }
};

// All digits but the last are in [0, 2^30); the last has the sign.
template <int N>
struct Signed {
  i32 digit[N];

  EC_INLINE bool is_vartime(i32 small) const {
    for (int i = 0; i < N - 1; ++i, small >>= kSteps) {
      if (u32(digit[i]) != (u32(small) & kDigitMask)) return false;
    }
    return digit[N - 1] == small;
  }
};

// Only the low 30 bits of f and g decide a round. `delta` is kept doubled, so that it is whole.
EC_INLINE Matrix divide(u32& delta, u32 f, u32 g) {
  u32 u = 1, v = 0, q = 0, r = 1;
  for (int step = 0; step < kSteps; ++step) {
    const Mask odd = Mask::from_bit(g & 1);
    const Mask swap = odd & Mask::from_bit((0 - delta) >> 31);
    const auto advance = [&](u32& upper, u32& lower) {
      const u32 sum = lower + (swap.select(0 - upper, upper) & odd.as<u32>());
      upper = swap.select(lower, upper);
      lower = sum;
    };
    advance(f, g);
    advance(u, q);
    advance(v, r);
    delta = swap.select(0 - delta, delta) + 2;
    g >>= 1;
    u <<= 1;
    v <<= 1;
  }
  return {i32(u), i32(v), i32(q), i32(r)};
}

#ifndef __CUDACC__

// Half a round on 64-bit words. f, u and v undergo the same steps, so they share a word as
// f + 2^20 u + 2^40 v, and so do g, q and r. The matrix starts as 2^15 times the identity and is
// halved with g. No field then exceeds 2^15 in size.
EC_INLINE Matrix divide_half(u32& delta, u64 f, u64 g) {
  constexpr int kHalf = kSteps / 2;
  constexpr i64 kOne = i64{1} << kHalf;
  // As in Mask, which would add a sign extension to each step's latency.
  const auto sign_mask = [](i64 x) {
    x >>= 63;
    asm("" : "+r"(x));
    return x;
  };
  i64 upper = i64(f % kOne) + (kOne << 20);
  i64 lower = i64(g % kOne) + (kOne << 40);
  // The doubled delta is odd, and is -2 count - 1. Negating it complements the count.
  i64 count = ~i32(delta) >> 1;
  EC_UNROLL for (int step = 0; step < kHalf; ++step) {
    const i64 positive = sign_mask(count);
    const i64 odd = sign_mask(lower << 63);
    const i64 swap = positive & odd;
    const i64 sum = lower + (((upper ^ positive) - positive) & odd);
    upper ^= (upper ^ lower) & swap;
    lower = sum >> 1;
    count = (count ^ swap) - 1;
  }
  delta = ~u32(2 * count);
  // The fields below one may be negative, so it is read by rounding.
  const auto field = [](i64 word, int at) {
    return i32((word + (i64{1} << (at - 1))) << (44 - at) >> 44);
  };
  return {field(upper, 20), field(upper, 40), field(lower, 20), field(lower, 40)};
}

// The same round in fewer instructions.
EC_INLINE Matrix divide(u32& delta, u64 f, u64 g) {
  const Matrix a = divide_half(delta, f, g);
  const Matrix b = divide_half(delta, (u64(a.u) * f + u64(a.v) * g) >> kSteps / 2,
                               (u64(a.q) * f + u64(a.r) * g) >> kSteps / 2);
  return {b.u * a.u + b.v * a.q, b.u * a.v + b.v * a.r, b.q * a.u + b.r * a.q,
          b.q * a.v + b.r * a.r};
}

#endif

// (a x + b y + c z) / 2^30, which must be whole.
template <int N>
EC_INLINE Signed<N> combine(i32 a, const Signed<N>& x, i32 b, const Signed<N>& y, i32 c,
                            const Signed<N>& z) {
  Signed<N> result;
  i64 sum = 0;
  EC_UNROLL for (int i = 0; i < N; ++i) {
    sum += i64(a) * x.digit[i] + i64(b) * y.digit[i] + i64(c) * z.digit[i];
    EC_ASSERT(i > 0 || (u32(sum) & kDigitMask) == 0);
    if (i > 0) result.digit[i - 1] = i32(u32(sum) & kDigitMask);
    sum >>= kSteps;
  }
  EC_ASSERT(sum == i32(sum));
  result.digit[N - 1] = i32(sum);
  return result;
}

template <int N, class Int>
EC_INLINE Signed<N> to_signed(const Int& a) {
  Signed<N> result;
  EC_UNROLL for (int i = 0; i < N; ++i) {
    const int limb = kSteps * i / 32;
    const u64 low = limb < Int::kLimbs ? a.limb(limb) : 0;
    const u64 high = limb + 1 < Int::kLimbs ? a.limb(limb + 1) : 0;
    result.digit[i] = i32((high << 32 | low) >> (kSteps * i % 32) & kDigitMask);
  }
  return result;
}

// Takes an odd prime p and a < p. Gives a number below 128 p that is 1 / a mod p, or 0 mod p if a
// is zero.
template <class Int>
EC_CALLED typename Int::Wide invert(In<Int> a, In<Int> p) {
  using Word = typename Int::Word;
  // The proven bound on the number of steps (Wuille, github.com/sipa/safegcd-bounds).
  constexpr int kRounds = ((45907 * Int::kBits + 26313) / 19929 + kSteps - 1) / kSteps;
  constexpr int kDigits = (Int::kBits + 8 + kSteps - 1) / kSteps;
  constexpr i32 kOffset = 64;
  static_assert(kRounds < 2 * kOffset - 2);

  EC_ASSERT(is_below(a, p).vartime());

  // Throughout, d a = f and e a = g mod p.
  const auto modulus = to_signed<kDigits>(p);
  Signed<kDigits> f = modulus, g = to_signed<kDigits>(a), d{}, e{{1}};
  const u32 factor = 0 - invert_word(p.limb(0));
  // The multiple of p that makes the sum divisible is taken from [-2^29, 2^29), so a round adds at
  // most p / 2 to the bound on |d| and |e|.
  const auto combine_mod_p = [&](i32 x, i32 y) {
    const u32 low = u32(x) * u32(d.digit[0]) + u32(y) * u32(e.digit[0]);
    return combine(x, d, y, e, i32(low * factor << 2) >> 2, modulus);
  };
  u32 delta = 1;
  EC_ROLLED for (int round = 0; round < kRounds; ++round) {
    const Matrix m = divide(delta, Word(f.digit[0]), Word(g.digit[0]));
    EC_ASSERT(m.is_bounded());
    const auto next_f = combine(m.u, f, m.v, g, 0, modulus);
    g = combine(m.q, f, m.r, g, 0, modulus);
    f = next_f;
    const auto next_d = combine_mod_p(m.u, m.v);
    e = combine_mod_p(m.q, m.r);
    d = next_d;
  }

  // Now f is 1 or -1, and the answer is f d.
  EC_ASSERT(g.is_vartime(0) && (f.is_vartime(1) || f.is_vartime(-1) || is_zero(a).vartime()));
  const i32 sign = f.digit[kDigits - 1] >> 31 | 1;
  typename Int::Wide result{};
  i64 sum = 0;
  EC_UNROLL for (int i = 0; i < kDigits; ++i) {
    sum += i64(sign) * d.digit[i] + i64(kOffset) * modulus.digit[i];
    const u64 bits = (u64(sum) & kDigitMask) << (kSteps * i % 32);
    result.set_limb(kSteps * i / 32, u32(bits));
    result.set_limb(kSteps * i / 32 + 1, u32(bits >> 32));
    sum >>= kSteps;
  }
  EC_ASSERT(sum == 0);
  return result;
}

}  // namespace ecbatch::safegcd
