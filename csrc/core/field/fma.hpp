// The word layer of doubles.hpp: a product of two whole numbers in doubles, as two exact halves.
// It has two forms, the GPU's instructions and a host model of them.
#pragma once

#include <cmath>
#include <cstring>
#include <type_traits>

#include "core/assertion.hpp"
#include "core/base.hpp"

namespace ecbatch {

template <class To, class From>
EC_INLINE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to{};
  memcpy(&to, &from, sizeof to);
  return to;
}

EC_HD constexpr double two_to(int exponent) {
  double power = 1;
  for (; exponent > 0; --exponent) power *= 2;
  for (; exponent < 0; ++exponent) power /= 2;
  return power;
}

// a b + c, rounded toward zero. Both c and the result must be positive and have one exponent, and
// the rounding error must fit a double.
EC_INLINE double fma_toward_zero(double a, double b, double c) {
#ifdef __CUDA_ARCH__
  return __fma_rz(a, b, c);
#else
  // Setting the rounding mode would be slow, and compilers move arithmetic across it.
  const double nearest = std::fma(a, b, c);
  EC_ASSERT(c > 0 && nearest > 0);
  const double error = std::fma(a, b, c - nearest);
  return same_bits<double>(same_bits<u64>(nearest) - (same_bits<u64>(error) >> 63));
#endif
}

// The low kBits of `word`, in two's complement.
template <int kBits>
EC_INLINE i32 sign_extended(i32 word) {
#ifdef __CUDA_ARCH__
  asm("bfe.s32 %0, %0, 0, %1;" : "+r"(word) : "n"(kBits));
  return word;
#else
  return word << (32 - kBits) >> (32 - kBits);
#endif
}

// As a pair of registers, which costs no instruction.
EC_INLINE u64 joined_words(i32 high, u32 low) {
#ifdef __CUDA_ARCH__
  u64 both;
  asm("mov.b64 %0, {%1, %2};" : "=l"(both) : "r"(low), "r"(high));
  return both;
#else
  return u64(high) << 32 | low;
#endif
}

// sum + a b, modulo 2^64. nvcc would spell out a product with a power of two in twice as many
// instructions.
template <class Word>
EC_INLINE u64 plus_product(u64 sum, Word a, Word b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_signed_v<Word>) {
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
  } else {
    asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
  }
  return sum;
#else
  return sum + u64(a) * u64(b);
#endif
}

// A signed number, as 64 bits less 2^32 times an offset, modulo 2^64. Offsets are known to the
// compiler, so those of a whole sum come off in one addition of 32 bits.
class Offset64 {
 public:
  Offset64() = default;
  EC_INLINE explicit Offset64(i64 value) : bits_(u64(value)) {}

  // The number of doubles from `origin` to `value`. The low 32 bits of `origin` are zero.
  EC_INLINE Offset64(double value, double origin)
      : bits_(same_bits<u64>(value)), offset_(u32(same_bits<u64>(origin) >> 32)) {}

  EC_INLINE void operator+=(const Offset64& other) {
    bits_ += other.bits_;
    offset_ += other.offset_;
  }

  EC_INLINE friend Offset64 operator+(Offset64 a, const Offset64& b) {
    a += b;
    return a;
  }

  EC_INLINE friend Offset64 operator*(u32 factor, Offset64 a) {
    a.bits_ *= factor;
    a.offset_ *= factor;
    return a;
  }

  template <class Word>
  EC_INLINE void add_product(Word a, Word b) {
    bits_ = plus_product(bits_, a, b);
  }

  // As fence_carries(), with this number made before it.
  EC_INLINE void fence() {
#ifdef __CUDA_ARCH__
    asm volatile("pmevent 0;" : "+l"(bits_));
#endif
  }

  // The number is high() 2^32 + low().
  EC_INLINE u32 low() const { return u32(bits_); }
  EC_INLINE i32 high() const { return i32(u32(bits_ >> 32) - offset_); }

 private:
  u64 bits_ = 0;
  u32 offset_ = 0;
};

// a b = high 2^kSplit + low, with low in [0, 2^kSplit) (Gao et al., "DPF-ECC", IEEE TIFS 16, 2021).
// Takes |a b| < 2^(51 + kSplit).
//
// The first sum lies where doubles are 2^kSplit apart, and the second where they are 1 apart, so
// their bit patterns count the halves. No value is subnormal.
template <int kSplit>
struct Halves {
  static_assert(kSplit <= 52);

  Offset64 high, low;

  EC_INLINE Halves(double a, double b) {
    constexpr double kAbove = 3 * two_to(51 + kSplit), kBelow = two_to(52);
    EC_ASSERT(std::fabs(a * b) < kAbove / 3);
    const double upper = fma_toward_zero(a, b, kAbove);
    high = {upper, kAbove};
    low = {std::fma(a, b, (kAbove + kBelow) - upper), kBelow};
    EC_ASSERT(low.high() >> (kSplit - 32) == 0);
  }
};

}  // namespace ecbatch
