// The digits of eight scalars, and the entries that they choose from tables.
#pragma once

#include "core/curve/comb.hpp"
#include "core/lanes/field.hpp"

namespace ecbatch::lanes {

// In each lane, the digit 2 * index + 1 or its negative.
template <class V>
struct LaneDigit {
  V index;
  Masks<V> negative;
};

// The odd signed digits of curve/digits.hpp, in any order. They never leave the vector registers.
template <class V, int kWords>
class LaneDigits {
 public:
  // Of OddScalar number `index` of each row.
  template <class T>
  EC_INLINE explicit LaneDigits(const Pack<T>& scalars, u32 index = 0) {
    const auto half = load_words<V, kWords>(scalars, kWords * index);
    EC_UNROLL for (int i = 0; i < kWords; ++i) words_[i] = half[i];
    words_[kWords] = half[kWords - 1].shift_signed(63);
  }

  // Window i of `count`, from the lowest.
  template <u32 kWindow>
  EC_INLINE LaneDigit<V> at(u32 i, u32 count) const {
    const u32 word = kWindow * i / 64, shift = kWindow * i % 64;
    const V bits = words_[word] >> shift | words_[word + 1] << 1 << (63 - shift);
    const V last = V::all(i + 1 == count ? 0 : ~u64{0});
    const auto negative = Masks<V>::if_bit(bits ^ last, kWindow - 1);
    return {(bits ^ negative.bits()) & V::all((1U << (kWindow - 1)) - 1), negative};
  }

  // Of a comb with the shape kSecretComb, in which each tooth has a word of the scalar.
  EC_INLINE LaneDigit<V> in_column(u32 column) const {
    static_assert(kSecretComb.teeth == kWords && kSecretComb.spacing == 64);
    V index = V::all(0);
    EC_UNROLL for (int i = 0; i + 1 < kWords; ++i) {
      index = index | (words_[i] >> column & V::all(1)) << i;
    }
    const V last = V::all(column == 63 ? 0 : ~u64{0});
    const auto negative = Masks<V>::if_bit(words_[kWords - 1] ^ last, column);
    return {(index ^ negative.bits()) & V::all(kSecretComb.entries() - 1), negative};
  }

 private:
  V words_[kWords + 1];
};

template <class F>
struct EntryPoint {
  typename F::Entry x, y;
};

// A table of each lane's own, with 2^kBits points.
template <class F, u32 kBits>
class LaneTable {
 public:
  using V = typename F::Modulus::Vector;

  template <class Point>
  EC_INLINE void put(u32 index, const Point& point) {
    entries_[index] = {within<kEntryBounds>(point.x), within<kEntryBounds>(point.y)};
  }

  // Reads all of them. Each bit of the index halves the candidates.
  EC_CALLED EntryPoint<F> select(const V& index) const {
    Masks<V> bits[kBits];
    EC_UNROLL for (u32 i = 0; i < kBits; ++i) bits[i] = Masks<V>::if_bit(index, i);
    EntryPoint<F> chosen;
    chosen.x.modulus = chosen.y.modulus = entries_[0].x.modulus;
    EC_ROLLED for (int i = 0; i < F::N; ++i) {
      chosen.x.limbs[i] = among<kBits>(bits, entries_, &EntryPoint<F>::x, i);
      chosen.y.limbs[i] = among<kBits>(bits, entries_, &EntryPoint<F>::y, i);
    }
    return chosen;
  }

 private:
  template <u32 kLeft>
  EC_INLINE static V among(const Masks<V>* bits, const EntryPoint<F>* entries,
                           typename F::Entry EntryPoint<F>::* coordinate, int i) {
    if constexpr (kLeft == 0) {
      return (entries->*coordinate).limbs[i];
    } else {
      const V lower = among<kLeft - 1>(bits, entries, coordinate, i);
      const V upper = among<kLeft - 1>(bits, entries + (1U << (kLeft - 1)), coordinate, i);
      return bits[kLeft - 1].bits().select(upper, lower);
    }
  }

  EntryPoint<F> entries_[1U << kBits];
};

// For each lane, one of the kCount points of a window that all lanes share. It reads them all,
// eight at a time with one in each lane, and the index moves words only between lanes.
template <u32 kCount, class F, class Point, class V>
EC_CALLED EntryPoint<F> select_shared(const F& f, const Point* window, const V& index) {
  static_assert(kCount % kLanes == 0);
  constexpr int kWords = F::kWords;
  auto chosen = Limbs<V, 2 * kWords>::zero();
  EC_ROLLED for (u32 first = 0; first < kCount; first += kLanes) {
    Pack<const Point> eight;
    EC_UNROLL for (u32 lane = 0; lane < kLanes; ++lane) eight.row[lane] = window + first + lane;
    const V is_here = Masks<V>::if_zero((index ^ V::all(first)) >> 3).bits();
    const auto words = load_words<V, 2 * kWords>(eight);
    EC_UNROLL for (int i = 0; i < 2 * kWords; ++i) {
      chosen[i] = is_here.select(words[i].permuted(index), chosen[i]);
    }
  }
  return {f.from_words(part<kWords>(chosen, 0)), f.from_words(part<kWords>(chosen, kWords))};
}

}  // namespace ecbatch::lanes
