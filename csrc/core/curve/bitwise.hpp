// Multiplication in the toy groups of textbooks. Windows rely on an order that is far above their
// digits. This relies on nothing, as every addition is complete, and is constant time too.
#pragma once

#include "core/field/uint.hpp"

namespace ecbatch {

// With more bits, an order has three of the widest windows.
constexpr u32 kShortOrderBits = 32;

// The shortest Int gets all such curves, so no other has to be compiled for them.
template <class C>
constexpr bool kMayHaveShortOrder = !C::kTuned && C::Int::kBits <= 192;

template <class C>
bool has_short_order(const C& curve) {
  return kMayHaveShortOrder<C> && curve.n_length.bits() <= kShortOrderBits;
}

// k p for k < n and a finite p.
template <class C>
EC_INLINE typename C::Sum multiply_bitwise(const C& curve, u32 k, const typename C::Point& p) {
  const auto group = curve.group();
  typename C::Sum sum{};
  EC_ROLLED for (u32 bit = curve.n_length.bits(); bit-- > 0;) {
    sum = group.to_xyzz(group.twice(group.to_jacobian(sum)));
    sum = select(Mask::from_bit(k >> bit & 1), group.add_complete(sum, p), sum);
  }
  return sum;
}

}  // namespace ecbatch
