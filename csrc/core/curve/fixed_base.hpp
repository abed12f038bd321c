// Multiplication of a point that has a table: one addition a window, and no doublings.
#pragma once

#include "core/curve/digits.hpp"

namespace ecbatch {

// Entry j of window i is (2 j + 1) 2^(kWindow i) times the base, at index i * kEntries + j.
template <int kBits, int kWindow>
struct TableShape {
  static constexpr u32 kWindows = (kBits + kWindow - 1) / kWindow;
  static constexpr u32 kEntries = 1U << (kWindow - 1);
};

// k times the base, for k < n. `look_up(window, index)` gives a table entry; if it is constant
// time, so is this.
//
// Before window i the sum is an odd multiple of the base, below 2^(w i) in size, and the entry is
// an even one. Their sum and difference are then not zero and below 2^(w (i + 1)), which is less
// than n except in the last window. Only there can the points be equal or opposite.
template <int kWindow, class C, class LookUp>
EC_INLINE typename C::Projective multiply_fixed(const C& curve, const typename C::Int& k,
                                                LookUp look_up) {
  constexpr u32 kLast = TableShape<C::Int::kBits, kWindow>::kWindows - 1;
  const auto group = curve.group();
  auto digits = OddScalar<typename C::Int>::congruent_to(k, curve.order());
  const auto term = [&](u32 window) {
    const Digit digit = digits.template take_lowest<kWindow>(window == kLast);
    return group.negate_if(digit.negative, look_up(window, digit.index));
  };

  auto sum = group.to_xyzz(term(0));
  EC_ROLLED for (u32 window = 1; window < kLast; ++window) {
    sum = curve.group_for_loops().add_distinct(sum, term(window));
  }
  const auto most = group.to_jacobian(sum);
  return group.add_complete(most, term(kLast));
}

// odd * 2^shift * p, for building tables. `odd` is odd, below 2^bits and below n.
template <class C>
EC_INLINE typename C::Projective multiply_small_vartime(const C& curve, const typename C::Point& p,
                                                        u32 odd, int bits, u32 shift) {
  const auto group = curve.group();
  auto sum = group.to_jacobian(p);
  while (odd >> (bits - 1) == 0) --bits;
  EC_ROLLED for (int bit = bits - 2; bit >= -i32(shift); --bit) {
    sum = group.twice(sum);
    if (bit >= 0 && (odd >> bit & 1) != 0) sum = group.add_distinct(sum, p);
  }
  return sum;
}

}  // namespace ecbatch
