// Integers in radix B = 2^52, one in each lane of a vector type V, in constant time. A limb is a
// signed word, so it has 11 bits to spare, and sums need no carry.
#pragma once

#include "core/assertion.hpp"
#include "core/lanes/pack.hpp"

namespace ecbatch::lanes {

// A truth value for each lane, as all ones or all zeros.
template <class V>
class Masks {
 public:
  Masks() = default;

  EC_INLINE static Masks if_negative(const V& value) { return Masks(value.shift_signed(63)); }
  // Takes a value below 2^63.
  EC_INLINE static Masks if_zero(const V& value) { return if_negative(value - V::all(1)); }
  EC_INLINE static Masks if_bit(const V& value, u32 bit) {
    return if_negative(value << (63 - bit));
  }

  EC_INLINE Masks operator~() const { return Masks(bits_ ^ V::all(~u64{0})); }
  EC_INLINE Masks operator&(const Masks& other) const { return Masks(bits_ & other.bits_); }
  EC_INLINE Masks operator|(const Masks& other) const { return Masks(bits_ | other.bits_); }
  EC_INLINE Masks operator^(const Masks& other) const { return Masks(bits_ ^ other.bits_); }

  EC_INLINE const V& bits() const { return bits_; }

  // Whether any lane is set. For assertions alone.
  EC_INLINE bool vartime() const { return bits_.any_vartime(); }

  EC_INLINE friend Masks as_mask(const Masks& masks) { return masks; }

 private:
  EC_INLINE explicit Masks(const V& bits) : bits_(bits.hidden()) {}

  V bits_;
};

template <class V, int N>
struct Limbs {
  V limb[N];  // least significant first

  Limbs() = default;
  // Limb by limb. A compiler copies so large a whole through memory and the general registers.
  EC_INLINE Limbs(const Limbs& other) { *this = other; }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): a limb may be assigned to itself.
  EC_INLINE Limbs& operator=(const Limbs& other) {
    EC_UNROLL for (int i = 0; i < N; ++i) limb[i] = other.limb[i];
    return *this;
  }

  EC_INLINE static Limbs zero() {
    Limbs a;
    EC_UNROLL for (int i = 0; i < N; ++i) a[i] = V::all(0);
    return a;
  }

  EC_INLINE V& operator[](int i) { return limb[i]; }
  EC_INLINE const V& operator[](int i) const { return limb[i]; }

  EC_INLINE friend Limbs operator+(Limbs a, const Limbs& b) {
    EC_UNROLL for (int i = 0; i < N; ++i) a[i] = a[i] + b[i];
    return a;
  }

  EC_INLINE friend Limbs operator-(Limbs a, const Limbs& b) {
    EC_UNROLL for (int i = 0; i < N; ++i) a[i] = a[i] - b[i];
    return a;
  }

  EC_INLINE friend Limbs select(const Masks<V>& mask, const Limbs& if_set, Limbs if_clear) {
    EC_UNROLL for (int i = 0; i < N; ++i) if_clear[i] = mask.bits().select(if_set[i], if_clear[i]);
    return if_clear;
  }
};

// The `kCount` limbs from `first` on.
template <int kCount, class V, int N>
EC_INLINE Limbs<V, kCount> part(const Limbs<V, N>& a, int first) {
  Limbs<V, kCount> some;
  EC_UNROLL for (int i = 0; i < kCount; ++i) some[i] = a[first + i];
  return some;
}

// Passes each limb's excess on, and does not clear it. Only the multiplier, which ignores it, may
// read the result.
template <class V, int N>
EC_INLINE Limbs<V, N> with_carries(Limbs<V, N> a) {
  EC_UNROLL for (int i = 1; i < N; ++i) a[i] = a[i] + a[i - 1].shift_signed(kLimbBits);
  return a;
}

// The same value, with each limb but the top one in [0, B).
template <class V, int N>
EC_INLINE Limbs<V, N> carried(const Limbs<V, N>& loose) {
  Limbs<V, N> a = with_carries(loose);
  EC_UNROLL for (int i = 0; i < N - 1; ++i) a[i] = a[i] & V::all(kLimbMask);
  return a;
}

// Takes a value in [0, B^N), and gives it as the multiplier reads it.
template <class V, int N>
EC_INLINE Limbs<V, N> as_factor(const Limbs<V, N>& loose) {
  Limbs<V, N> a = with_carries(loose);
  EC_ASSERT(!(a[N - 1] >> kLimbBits).any_vartime());
  return a;
}

// Both take values in [0, B^N), and give columns in [0, 2 N B).

// 2 N^2 multiply-adds.
template <class V, int N>
EC_INLINE Limbs<V, 2 * N> product(const Limbs<V, N>& left, const Limbs<V, N>& right) {
  const Limbs<V, N> a = as_factor(left), b = as_factor(right);
  auto t = Limbs<V, 2 * N>::zero();
  EC_UNROLL for (int i = 0; i < N; ++i) {
    EC_UNROLL for (int j = 0; j < N; ++j) t[i + j] = t[i + j].plus_low(a[i], b[j]);
    EC_UNROLL for (int j = 0; j < N; ++j) t[i + j + 1] = t[i + j + 1].plus_high(a[i], b[j]);
  }
  return t;
}

// N^2 + N multiply-adds.
template <class V, int N>
EC_INLINE Limbs<V, 2 * N> square(const Limbs<V, N>& loose) {
  const Limbs<V, N> a = as_factor(loose);
  auto t = Limbs<V, 2 * N>::zero();
  EC_UNROLL for (int i = 0; i < N; ++i) {
    // Clang unrolls a loop only if its bounds are constants.
    EC_UNROLL for (int j = 0; j < N; ++j) {
      if (j > i) t[i + j] = t[i + j].plus_low(a[i], a[j]);
    }
    EC_UNROLL for (int j = 0; j < N; ++j) {
      if (j > i) t[i + j + 1] = t[i + j + 1].plus_high(a[i], a[j]);
    }
    t[2 * i] = (t[2 * i] + t[2 * i]).plus_low(a[i], a[i]);
    t[2 * i + 1] = (t[2 * i + 1] + t[2 * i + 1]).plus_high(a[i], a[i]);
  }
  return t;
}

// Half of an even value. The low half of a limb times 2^51 is its lowest bit, in that place.
template <class V, int N>
EC_INLINE Limbs<V, N> halved(Limbs<V, N> a) {
  EC_UNROLL for (int i = 0; i < N; ++i) {
    a[i] = a[i].shift_signed(1);
    if (i + 1 < N) a[i] = a[i].plus_low(a[i + 1], V::all(u64{1} << (kLimbBits - 1)));
  }
  return a;
}

// Rows hold integers as words of 64 bits. In the lanes these are Limbs too, of that radix.

// `kCount` words of each row, from word `first` on.
template <class V, int kCount, class T>
EC_INLINE Limbs<V, kCount> load_words(const Pack<T>& pack, u32 first = 0) {
  static_assert(kCount >= 2);
  Limbs<V, kCount> words;
  EC_UNROLL for (int i = 0; i < kCount; i += 2) {
    const int at = i + 1 < kCount ? i : i - 1;
    V::load_pair(pack, 8 * (first + at), words[at], words[at + 1]);
  }
  return words;
}

template <class V, int kCount, class T>
EC_INLINE void store_words(const Pack<T>& pack, u32 first, const Limbs<V, kCount>& words) {
  EC_UNROLL for (int i = 0; i < kCount; i += 2) {
    const int at = i + 1 < kCount ? i : i - 1;
    V::store_pair(pack, 8 * (first + at), words[at], words[at + 1]);
  }
}

// Takes digits below 2^kFrom. Gives those of the value times 2^kShift in radix 2^kTo, which must
// fit.
template <int kCount, int kTo, int kFrom, int kShift = 0, class V, int N>
EC_INLINE Limbs<V, kCount> in_radix(const Limbs<V, N>& digits) {
  auto result = Limbs<V, kCount>::zero();
  EC_UNROLL for (int i = 0; i < kCount; ++i) {
    EC_UNROLL for (int j = 0; j < N; ++j) {
      const int at = kFrom * j + kShift - kTo * i;
      if (at >= 0 && at < kTo) result[i] = result[i] | digits[j] << u32(at);
      if (at < 0 && at > -kFrom) result[i] = result[i] | digits[j] >> u32(-at);
    }
    if constexpr (kTo < 64) result[i] = result[i] & V::all((u64{1} << kTo) - 1);
  }
  return result;
}

}  // namespace ecbatch::lanes
