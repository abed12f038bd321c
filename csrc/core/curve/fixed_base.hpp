// Multiplication of a point that has a table: one addition a window, and no doublings.
#pragma once

#include "core/curve/digits.hpp"
#include "core/field/field.hpp"

namespace ecbatch {

// Entry j of window i is (2 j + 1) 2^(kWindow i) times the base, at index i * kEntries + j.
// There are as many windows as the bits of n need, which must be at least three.
template <int kWindow>
constexpr u32 kEntries = 1U << (kWindow - 1);

// A window of a table that is read by address, which is for public scalars only.
template <class Point>
struct PublicWindow {
  const Point* entries;

  EC_INLINE Point select(u32 index) const { return entries[index]; }
};

// The signed entries whose sum is k times the base, for k < n, from the lowest window up.
template <int kWindow, class Window, class C>
class FixedTerms {
 public:
  using Odd = OddScalar<typename C::Int>;

  EC_INLINE FixedTerms(const C& curve, const typename C::Point* table, const typename C::Int& k)
      : FixedTerms(curve, table, Odd::congruent_to(k, curve.order())) {}

  // For exactly this k, with |k| <= n.
  EC_INLINE FixedTerms(const C& curve, const typename C::Point* table, const Odd& k)
      : curve_(curve), table_(table), digits_(k) {}

  EC_INLINE u32 left() const { return windows_of<kWindow>(curve_.n_length.bits()) - taken_; }

  EC_INLINE typename C::Point take() {
    const Digit digit = digits_.template take_lowest<kWindow>(left() == 1);
    const Window window{table_ + kEntries<kWindow> * taken_++};
    return curve_.group().negate_if(digit.negative, window.select(digit.index));
  }

 private:
  const C& curve_;
  const typename C::Point* table_;
  Odd digits_;
  u32 taken_ = 0;
};

// The sum of all the terms, in constant time if their windows select in constant time.
//
// Before window i the sum is an odd multiple of the base, below 2^(w i) in size, and the entry is
// an even one. Their sum and difference are then not zero and below 2^(w (i + 1)), which is less
// than n except in the last window. Only there can the points be equal or opposite.
template <class C, class Terms>
EC_INLINE typename C::Sum multiply_fixed(const C& curve, Terms terms) {
  const auto first = terms.take();
  auto sum = curve.group().add_distinct(first, terms.take());
  const auto in_loop = curve.template group_for_loops<Loop::kCrowded>();
  EC_ROLLED while (terms.left() > 1) sum = in_loop.add_distinct(sum, terms.take());
  EC_ASSERT(!sum.is_infinity().vartime());
  return curve.group().add_finite(sum, terms.take());
}

// start() plus the sum of make_terms(), for any point start(); it is left out unless `has_start`.
//
// Here any addition can meet equal or opposite points. The short formula then gives infinity and
// keeps it to the end, so one test there tells whether to go again with the complete one.
template <class C, class Start, class MakeTerms>
EC_INLINE typename C::Sum add_fixed_vartime(const C& curve, bool has_start, Start start,
                                            MakeTerms make_terms) {
  auto terms = make_terms();
  typename C::Sum sum{};
  if (has_start) {
    sum = start();
  } else {
    const auto first = terms.take();
    sum = curve.group().add_distinct(first, terms.take());
  }
  EC_ROLLED while (terms.left() > 0) sum = curve.group_for_loops().add_distinct(sum, terms.take());
  if (!sum.is_infinity().vartime()) return sum;

  auto again = make_terms();
  if (has_start) sum = start();
  EC_ROLLED while (again.left() > 0) sum = curve.group().add_vartime(sum, again.take());
  return sum;
}

// odd * p, for building tables. `odd` is odd, below 2^bits and below n.
template <class C>
EC_INLINE typename C::Projective multiply_small_vartime(const C& curve, const typename C::Point& p,
                                                        u32 odd, int bits) {
  const auto group = curve.group();
  EC_ASSERT(odd % 2 == 1 && odd >> bits == 0);
  auto sum = group.to_jacobian(p);
  while (odd >> (bits - 1) == 0) --bits;
  EC_ROLLED for (int bit = bits - 2; bit >= 0; --bit) {
    sum = group.twice(sum);
    if ((odd >> bit & 1) != 0) sum = group.add_distinct(sum, p);
  }
  return sum;
}

}  // namespace ecbatch
