// The digits of eight scalars, and the entries that they choose from tables.
#pragma once

#include "core/curve/comb.hpp"
#include "core/curve/fixed_base.hpp"
#include "core/lanes/field.hpp"
#include "core/lanes/loops.hpp"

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
  LaneDigits() = default;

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

// A window of a fixed point's table, which all lanes choose from. Each word of its entries lies
// across the lanes of four vectors, so an index only moves words between lanes.
template <class F>
class SharedWindow {
 public:
  using V = typename F::Modulus::Vector;
  static constexpr u32 kCount = kEntries<kSharedWindow>;
  static_assert(kCount == 4 * kLanes);

  template <class Point>
  EC_CALLED void load(const Point* window) {
    EC_ROLLED for (Words& eight : words_) {
      Pack<const Point> pack;
      EC_UNROLL for (const Point*& row : pack.row) row = window++;
      eight = load_words<V, 2 * F::kWords>(pack);
    }
  }

  EC_INLINE EntryPoint<F> select(const F& f, const V& index) const {
    const V is_upper = Masks<V>::if_bit(index, kSharedWindow - 2).bits();
    Words chosen;
    EC_UNROLL for (int i = 0; i < 2 * F::kWords; ++i) {
      chosen[i] = is_upper.select(words_[2][i].permuted(words_[3][i], index),
                                  words_[0][i].permuted(words_[1][i], index));
    }
    return {f.from_words(part<F::kWords>(chosen, 0)),
            f.from_words(part<F::kWords>(chosen, F::kWords))};
  }

 private:
  using Words = Limbs<V, 2 * F::kWords>;

  Words words_[kCount / kLanes];
};

// Calls take(pack, i, entry, negative) for each window i of a fixed point's table, from the lowest,
// and for each of `count` packs of scalars. They go through the windows together, since loading a
// window takes several times as long as choosing from it.
template <class F, class Point, class Odd, class Take>
EC_INLINE void each_fixed_term(const F& f, const Point* table, u32 windows,
                               const Pack<const Odd>* scalars, u32 count, Take take) {
  using Digits = LaneDigits<typename F::Modulus::Vector, F::kWords>;
  EC_ASSERT(count <= kFixedPacks);
  Digits digits[kFixedPacks];
  EC_ROLLED for (u32 pack = 0; pack < count; ++pack) digits[pack] = Digits(scalars[pack]);
  SharedWindow<F> window;
  EC_ROLLED for (u32 i = 0; i < windows; ++i) {
    window.load(table + window.kCount * i);
    EC_ROLLED for (u32 pack = 0; pack < count; ++pack) {
      const auto digit = digits[pack].template at<kSharedWindow>(i, windows);
      take(pack, i, window.select(f, digit.index), digit.negative);
    }
  }
}

}  // namespace ecbatch::lanes
