// The three ways in which the lanes reduce modulo a prime, in constant time.
//
// Sizes are in units U: a multiple of p, with B^N / 32 <= U < B^N / 16 or, for 25519, just below
// that. A modulus has these, for N limbs of which none exceeds 2^11 B in size:
//   kIsMontgomery           whether an element is x B^N, and not x
//   p()                     the prime
//   plus_units<k>(a)        a + k U. No limb grows by more than k B
//   shrink(a)               takes a in [U / 16, 64 U]; gives it mod p in [0, 5 U / 4]. No limb
//                           grows by more than 2 B
//   reduce<kBelow>(t)       takes the columns of a product, or of a difference of two, and gives
//                           limbs below (4 N + 2) B in size. With Montgomery's method the value is
//                           t / B^N plus less than p. Otherwise it is in [0, 17 U / 16] for a
//                           product, whose kBelow is 0. A difference must be above -kBelow U B^N,
//                           and may give as little as -U / 16
#pragma once

#include "core/field/primes.hpp"
#include "core/field/rfc7748_primes.hpp"
#include "core/lanes/constants.hpp"
#include "core/lanes/limbs.hpp"

namespace ecbatch::lanes {

// The limbs below the top one add less than this to it.
constexpr u64 kMostCarry = 1 << 12;

// Montgomery's reduction, with two multiply-adds a round for each nonzero digit but a lowest of -1.
// `factor` is -1 / p mod B. Products with negative digits are summed apart.
template <class Digits, class V, int kColumns>
EC_INLINE Limbs<V, kColumns / 2> reduce_sparse(Limbs<V, kColumns> t, u64 factor = 1) {
  constexpr int N = kColumns / 2;
  constexpr bool kEndsInOnes = Digits::kOf[0] == -1;
  static_assert(kEndsInOnes || Digits::kOf[0] > 0);
  auto minus = Limbs<V, kColumns>::zero();
  V carry = V::all(0);
  EC_UNROLL for (int i = 0; i < N; ++i) {
    t[i] = t[i] + carry - minus[i];
    const V m = kEndsInOnes ? t[i] : V::all(0).plus_low(t[i], V::all(factor));
    EC_UNROLL for (int j = kEndsInOnes ? 1 : 0; j < N; ++j) {
      const i64 digit = Digits::kOf[j];
      if (digit == 0) continue;
      auto& sums = digit > 0 ? t : minus;
      const V size = V::all(u64(digit > 0 ? digit : -digit));
      sums[i + j] = sums[i + j].plus_low(m, size);
      sums[i + j + 1] = sums[i + j + 1].plus_high(m, size);
    }
    carry = t[i].shift_signed(kLimbBits);
  }
  t[N] = t[N] + carry;
  return part<N>(t, N) - part<N>(minus, N);
}

// A prime of five limbs that is just below a power of two, and known when compiling. U is p.
template <class V, class Digits>
struct NearPowerOfTwo {
  static constexpr int N = 5;
  using Vector = V;
  using Number = Limbs<V, N>;
  static constexpr bool kIsFixed = true;

  EC_INLINE static Number p() { return plus_units<1>(Number::zero()); }

  template <int kCount>
  EC_INLINE static Number plus_units(Number a) {
    EC_UNROLL for (int i = 0; i < N; ++i) a[i] = a[i] + V::all(u64(kCount * Digits::kOf[i]));
    return a;
  }

  // The bits from the power of two on come back as that many times the gap up to it. Holding back
  // what the lower limbs could borrow keeps the result positive.
  EC_INLINE static Number shrink(Number a) {
    const V top = a[N - 1] - V::all(kMostCarry), quotient = top >> kTopBits;
    a[N - 1] = (top & V::all(kTopMask)) + V::all(kMostCarry);
    EC_UNROLL for (int i = 0; i < N; ++i) {
      if (gap(i) == 1) a[i] = a[i] + quotient;
      if (gap(i) > 1) a[i] = a[i].plus_low(quotient, V::all(u64(gap(i))));
      if (gap(i) < 0) a[i] = a[i] - V::all(0).plus_low(quotient, V::all(u64(-gap(i))));
    }
    return a;
  }

 protected:
  static constexpr u32 kTopBits = std::bit_width(u64(Digits::kOf[N - 1] - 1));
  static constexpr u64 kTopMask = (u64{1} << kTopBits) - 1;

  // Digit i of the power of two minus p. It is at most 2^44 in size.
  EC_INLINE static constexpr i64 gap(int i) {
    return (i == N - 1 ? i64{1} << kTopBits : 0) - Digits::kOf[i];
  }
};

// SM2 and P-256, whose scalar fields have the radix R = 2^256.
template <class V, class Digits>
struct SparseModulus : NearPowerOfTwo<V, Digits> {
  using Number = Limbs<V, 5>;
  static constexpr bool kIsMontgomery = true;

  template <int kBelow>
  EC_INLINE static Number reduce(const Limbs<V, 10>& t) {
    return reduce_sparse<Digits>(t);
  }

  // R mod p.
  EC_INLINE static Number r() {
    Number gap;
    EC_UNROLL for (int i = 0; i < 5; ++i) gap[i] = V::all(u64(SparseModulus::gap(i)));
    return gap;
  }
};

// secp256k1 and 25519: p = 2^k - c, so that the upper columns fold onto the lower ones.
template <class V, class Digits>
struct FoldingModulus : NearPowerOfTwo<V, Digits> {
  using Base = NearPowerOfTwo<V, Digits>;
  using Number = Limbs<V, 5>;
  static constexpr bool kIsMontgomery = false;

  // The upper half of t, with kBelow U added, must be below B^5.
  template <int kBelow>
  EC_INLINE static Number reduce(const Limbs<V, 10>& t) {
    const Number upper = as_factor(Base::template plus_units<kBelow>(part<5>(t, 5)));
    return plus_multiple<kWrap, kBelow != 0>(part<5>(t, 0), upper);
  }

  // Takes a in [0, B^5), and gives a value in [0, 17 U / 16].
  template <u32 kFactor>
  EC_INLINE static Number times_small(const Number& a) {
    return plus_multiple<kFactor, false>(Number::zero(), as_factor(a));
  }

 private:
  static constexpr u64 kC = u64(-Digits::kOf[0]);
  static constexpr u64 kWrap = kC << (kLimbBits - Base::kTopBits);  // B^5 mod p

  // Takes limbs of `sum` below 10 B in size, and negative only if kSigned.
  template <u64 kFactor, bool kSigned>
  EC_INLINE static Number plus_multiple(Number sum, const Number& a) {
    const V factor = V::all(kFactor), wrap = V::all(kWrap);
    EC_UNROLL for (int i = 0; i < 5; ++i) sum[i] = sum[i].plus_low(a[i], factor);
    EC_UNROLL for (int i = 0; i < 4; ++i) sum[i + 1] = sum[i + 1].plus_high(a[i], factor);
    const V beyond = V::all(0).plus_high(a[4], factor);  // below kFactor
    if constexpr (kFactor > kLimbMask / kWrap) sum[1] = sum[1].plus_high(beyond, wrap);

    // The multiplier takes no negative quotient, so one that may be is raised first.
    constexpr u64 kRaised = kSigned ? 1 << 10 : 0;
    const V quotient = sum[4].shift_signed(Base::kTopBits) + kRaised;
    sum[4] = sum[4] & V::all(Base::kTopMask);
    sum[0] = (sum[0] - V::all(kRaised * kC)).plus_low(quotient, V::all(kC)).plus_low(beyond, wrap);
    return sum;
  }
};

// Any prime, by Montgomery's method.
template <class V, class Prime>
struct AnyModulus {
  static constexpr int N = Constants<Prime>::N;
  using Vector = V;
  using Number = Limbs<V, N>;
  static constexpr bool kIsFixed = false, kIsMontgomery = true;

  const Constants<Prime>* constants;

  EC_INLINE Number p() const { return spread(constants->p); }
  EC_INLINE Number r() const { return spread(constants->r); }
  EC_INLINE Number r_squared() const { return spread(constants->r_squared); }

  template <int kCount>
  EC_INLINE Number plus_units(Number a) const {
    EC_UNROLL for (int i = 0; i < N; ++i) a[i] = a[i] + V::all(kCount * constants->unit[i]);
    return a;
  }

  // The reciprocal is at least 256, so before it is rounded down, the quotient is too low by less
  // than one part in 256 and a trifle. It is never too high.
  EC_INLINE Number shrink(Number a) const {
    const V top = (a[N - 1] - V::all(kMostCarry)) >> 4;
    const V quotient = V::all(0).plus_high(top, V::all(constants->reciprocal));
    V high = V::all(0);
    EC_UNROLL for (int i = 0; i < N; ++i) {
      const V limb = V::all(constants->unit[i]);
      a[i] = a[i] - high.plus_low(quotient, limb);
      high = V::all(0).plus_high(quotient, limb);
    }
    a[N - 1] = a[N - 1] - (high << kLimbBits);
    return a;
  }

  // 2 N^2 + N multiply-adds, unless the prime is sparse.
  template <int kBelow>
  EC_INLINE Number reduce(const Limbs<V, 2 * N>& columns) const {
    if constexpr (requires { SparseDigits<N>::kOf; }) {
      if (!Prime::kMontgomery || constants->is_sparse) {
        return reduce_sparse<SparseDigits<N>>(columns, constants->factor);
      }
    }
    Limbs<V, 2 * N> t = columns;
    const Number prime = p();
    EC_UNROLL for (int i = 0; i < N; ++i) {
      const V m = V::all(0).plus_low(t[i], V::all(constants->factor));
      // The next round waits for column i + 1, so its three parts are made side by side.
      const V carry = t[i].plus_low(m, prime[0]).shift_signed(kLimbBits);
      const V high = V::all(0).plus_high(m, prime[0]);
      t[i + 1] = t[i + 1].plus_low(m, prime[1]) + high + carry;
      EC_UNROLL for (int j = 1; j < N; ++j) {
        if (j > 1) t[i + j] = t[i + j].plus_low(m, prime[j]);
        t[i + j + 1] = t[i + j + 1].plus_high(m, prime[j]);
      }
    }
    return part<N>(t, N);
  }

 private:
  EC_INLINE static Number spread(const std::array<u64, N>& limbs) {
    Number a;
    EC_UNROLL for (int i = 0; i < N; ++i) a[i] = V::all(limbs[i]);
    return a;
  }
};

// The modulus for a prime of the scalar code. It may point to the constants.
template <class V, class Prime>
EC_INLINE auto modulus_of(const Constants<Prime>& constants) {
  if constexpr (std::is_same_v<Prime, Sm2Prime<u64>>) {
    return SparseModulus<V, Sm2Digits>();
  } else if constexpr (std::is_same_v<Prime, P256Prime<u64>>) {
    return SparseModulus<V, P256Digits>();
  } else if constexpr (std::is_same_v<Prime, Secp256k1Prime<u64>>) {
    return FoldingModulus<V, Secp256k1Digits>();
  } else if constexpr (std::is_same_v<Prime, Prime25519<u64>>) {
    return FoldingModulus<V, Digits25519>();
  } else {
    static_assert(Prime::kMontgomery || std::is_same_v<Prime, Prime448<u64>>);
    return AnyModulus<V, Prime>{&constants};
  }
}

template <class V, class Prime>
using ModulusOf = decltype(modulus_of<V>(std::declval<const Constants<Prime>&>()));

}  // namespace ecbatch::lanes
