// Arithmetic modulo a prime on limbs that are held in doubles, in constant time.
//
// An element is the sum of limb[i] B^i, for B = 2^kBits. Its limbs are whole and signed, and it is
// in no way unique. Sums are not carried, so its type has a size: no limb of an element of size s
// exceeds s (17 / 16) B / 2. Whether a formula stays within the bounds is thus settled when it is
// compiled, and normalize() is for where it would not.
//
// Prime::Radix provides kLimbs, kBits, kSplit (see Halves) and these:
//   kIsFaster       whether this form beats whole words on a card that has fast doubles
//   wrap(i)         digit i of a small number that is B^kLimbs mod p. Its bit 31 is clear
//   fold(columns)   moves the upper kLimbs columns of a product into the lower ones. It takes
//                   columns below 2^57 in size, and leaves them below 2^62
#pragma once

#include "core/field/field.hpp"
#include "core/field/fma.hpp"

namespace ecbatch {

template <int N>
struct Limbs {
  double limb[N];
};

template <class Radix, int kSize>
struct Doubles : Limbs<Radix::kLimbs> {
  // A double holds every whole number up to 2^53.
  static_assert(17 * (i64{kSize} << (Radix::kBits - 5)) <= i64{1} << 53);

  EC_INLINE bool is_bounded() const {
    for (const double limb : this->limb) {
      if (std::fabs(limb) > 17 * kSize * two_to(Radix::kBits - 5) || limb != double(i64(limb))) {
        return false;
      }
    }
    return true;
  }

  EC_INLINE friend Doubles select(Mask mask, const Doubles& if_set, Doubles if_clear) {
    EC_UNROLL for (int i = 0; i < Radix::kLimbs; ++i) {
      if_clear.limb[i] = same_bits<double>(
          mask.select(same_bits<u64>(if_set.limb[i]), same_bits<u64>(if_clear.limb[i])));
    }
    return if_clear;
  }
};

// ptxas would start all the products of limbs at once. Where it runs out of registers for that, it
// spills secrets to memory that is never wiped, so there fences hold it back. Calls have them too.
enum class Products : u8 { kInlined, kFenced, kCalled };

template <class Prime, Products kProducts = Products::kCalled>
class DoubleField {
 public:
  using Radix = typename Prime::Radix;
  template <int kSize>
  using Sized = Doubles<Radix, kSize>;
  using Element = Sized<1>;

  // The most that the product of two factors' sizes may be. With (17 / 16)^2 it stays below the
  // bound of Halves, which is 2^(53 + kSplit - 2 kBits) in these units.
  static constexpr int kMostProduct = ((256 << (53 + Radix::kSplit - 2 * Radix::kBits)) - 1) / 289;

  EC_INLINE Element one() const { return {{{1}}}; }

  EC_INLINE Element from_residue(const Residue<Prime>& a) const {
    Offset64 columns[N];
    EC_UNROLL for (int i = 0; i < N; ++i) {
      const auto limb = [&](int j) -> u64 {
        const int at = kBits * i / 32 + j;
        return at < Int::kLimbs ? a.value.limb(at) : 0;
      };
      const int shift = kBits * i % 32;
      const u64 bits = limb(0) >> shift | (limb(2) << 32 | limb(1)) << (32 - shift);
      columns[i] = Offset64(i64(bits & kLowBits));
    }
    return {carried(columns)};
  }

  EC_INLINE Residue<Prime> to_residue(const Element& a) const {
    EC_ASSERT(a.is_bounded());
    return {call_to_integer(a)};
  }

  template <int kA, int kB>
  EC_INLINE Sized<kA + kB> add(const Sized<kA>& a, const Sized<kB>& b) const {
    Sized<kA + kB> sum;
    EC_UNROLL for (int i = 0; i < N; ++i) sum.limb[i] = a.limb[i] + b.limb[i];
    return sum;
  }

  template <int kA, int kB>
  EC_INLINE Sized<kA + kB> sub(const Sized<kA>& a, const Sized<kB>& b) const {
    Sized<kA + kB> difference;
    EC_UNROLL for (int i = 0; i < N; ++i) difference.limb[i] = a.limb[i] - b.limb[i];
    return difference;
  }

  // Each limb gives its nearest multiple of B to the next. All steps are exact but the rounding to
  // that multiple, so it does not matter which of them a compiler fuses.
  template <int kSize>
  EC_INLINE Element normalize(const Sized<kSize>& a) const {
    constexpr double kRadix = two_to(kBits), kRounder = 3 * two_to(51);
    EC_ASSERT(a.is_bounded());
    Element result;
    double excess = 0;
    EC_UNROLL for (int i = 0; i < N; ++i) {
      const double kept = i == 0 ? a.limb[i] : a.limb[i] + excess;
      excess = (a.limb[i] * (1 / kRadix) + kRounder) - kRounder;
      result.limb[i] = kept - excess * kRadix;
    }
    EC_UNROLL for (int i = 0; i < N; ++i) {
      if (Radix::wrap(i) != 0) result.limb[i] += excess * double(Radix::wrap(i));
    }
    EC_ASSERT(result.is_bounded());
    return result;
  }

  template <int kA, int kB>
  EC_INLINE Element mul(const Sized<kA>& a, const Sized<kB>& b) const {
    static_assert(kA * kB <= kMostProduct, "normalize() a factor");
    EC_ASSERT(a.is_bounded() && b.is_bounded());
    return {kProducts == Products::kCalled ? call_product(a, b) : product(a, b)};
  }

  template <int kSize>
  EC_INLINE Element sqr(const Sized<kSize>& a) const {
    static_assert(kSize * kSize <= kMostProduct, "normalize() the factor");
    EC_ASSERT(a.is_bounded());
    return {kProducts == Products::kCalled ? call_square(a) : square(a)};
  }

  template <u32 kFactor, int kSize>
  EC_INLINE Element mul_small(const Sized<kSize>& a) const {
    static_assert(kFactor < 1U << 20);
    EC_ASSERT(a.is_bounded());
    Sum sum;
    EC_UNROLL for (int i = 0; i < N; ++i) sum.add(i, a.limb[i], kFactor);
    return {reduced([&](int i) { return sum.column(i); })};
  }

 private:
  using Int = typename Prime::Int;
  static constexpr int N = Radix::kLimbs, kBits = Radix::kBits;
  static constexpr u64 kLowBits = (u64{1} << kBits) - 1;

  // Of products of limbs. A low half is below 2^52 and a high one, in units of B, below 2^52 in
  // size. So a column of at most 9 of each is below 2^57.
  class Sum {
    static_assert(N <= 9 && Radix::kSplit - kBits <= 1);

   public:
    EC_INLINE void add(int position, double a, double b) {
      const Halves<Radix::kSplit> halves(a, b);
      low_[position] += halves.low;
      high_[position + 1] += halves.high;
    }

    EC_INLINE Offset64 column(int i) const {
      return low_[i] + (1U << (Radix::kSplit - kBits)) * high_[i];
    }

   private:
    Offset64 low_[2 * N], high_[2 * N];
  };

  EC_INLINE static Limbs<N> product(const Limbs<N>& a, const Limbs<N>& b) {
    Sum sum;
    return reduced([&](int column) EC_INLINE_LAMBDA {
      EC_UNROLL for (int i = 0; i < N; ++i) {
        const int j = column - i;
        if (j >= 0 && j < N) sum.add(column, a.limb[i], b.limb[j]);
      }
      return sum.column(column);
    });
  }

  // The sum is doubled and not a factor, which would have to be smaller for that.
  EC_INLINE static Limbs<N> square(const Limbs<N>& a) {
    Sum diagonal, above;
    return reduced([&](int column) EC_INLINE_LAMBDA {
      EC_UNROLL for (int i = 0; i < N; ++i) {
        const int j = column - i;
        if (j >= i && j < N) (i == j ? diagonal : above).add(column, a.limb[i], a.limb[j]);
      }
      return diagonal.column(column) + 2 * above.column(column);
    });
  }

  EC_CALLED static Limbs<N> call_product(In<Limbs<N>> a, In<Limbs<N>> b) { return product(a, b); }
  EC_CALLED static Limbs<N> call_square(In<Limbs<N>> a) { return square(a); }

  template <class ColumnAt>
  EC_INLINE static Limbs<N> reduced(ColumnAt column_at) {
    Offset64 columns[2 * N];
    EC_UNROLL for (int i = 0; i < 2 * N; ++i) {
      columns[i] = column_at(i);
      if (kProducts == Products::kCalled ? i % 2 == 1 : kProducts == Products::kFenced && i == N) {
        columns[i].fence();
      }
    }
    Radix::fold(columns);
    return carried(columns);
  }

  // One round of carries, all at once, from N columns below 2^62 in size. A limb keeps at most
  // B / 2, and what it gets, at most 2^(62 - kBits) (1 + wrap(i)), is within the B / 32 to spare.
  EC_INLINE static Limbs<N> carried(const Offset64* columns) {
    constexpr int kHighBits = kBits - 32;
    const auto excess = [&](int i) {
      return (columns[i].high() + (1 << (kHighBits - 1))) >> kHighBits;
    };
    Element result;
    EC_UNROLL for (int i = 0; i < N; ++i) {
      EC_ASSERT(std::abs(columns[i].high()) < 1 << 30);
      u64 limb = joined_words(sign_extended<kHighBits>(columns[i].high()), columns[i].low());
      if (i > 0) limb = plus_product(limb, excess(i - 1), 1);
      const i32 low_wrap = i32(Radix::wrap(i)), high_wrap = i32(Radix::wrap(i) >> 32);
      if (low_wrap != 0) limb = plus_product(limb, excess(N - 1), low_wrap);
      if (high_wrap != 0) limb += joined_words(excess(N - 1) * high_wrap, 0);
      result.limb[i] = double(i64(limb));
    }
    EC_ASSERT(result.is_bounded());
    return result;
  }

  // The value is below (17 / 16) B^N / 2 and a little more in size, which is less than 32 p.
  EC_CALLED static Int call_to_integer(In<Limbs<N>> a) {
    using Wide = typename Int::Wide;
    Wide value{};
    i64 rest = 0;
    EC_UNROLL for (int i = 0; i < N; ++i) {
      rest += i64(a.limb[i]);
      const int first = kBits * i / 32, shift = kBits * i % 32;
      const u64 bits = i + 1 < N ? u64(rest) & kLowBits : u64(rest) + (u64{1} << kBits);
      value.set_limb(first, u32(bits << shift));
      value.set_limb(first + 1, u32(bits >> (32 - shift)));
      value.set_limb(first + 2, u32(bits >> (32 - shift) >> 32));
      rest >>= kBits;
    }
    // B^N has gone in with the last limb, to keep that positive.
    Wide added{};
    added.set_limb(kBits * N / 32, 1U << kBits * N % 32);
    return Prime::reduce(value + shift_left<5>(slice<Wide>(Prime::modulus())) - added);
  }
};

}  // namespace ecbatch
