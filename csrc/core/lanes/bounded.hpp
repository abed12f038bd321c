// Elements of a field in the lanes, with their bounds in their types.
//
// Nothing is carried or reduced until a bound requires it. So whether a formula stays within the
// bounds is settled when it is compiled, and no formula has to say where to reduce.
#pragma once

#include <algorithm>

#include "core/lanes/limbs.hpp"

namespace ecbatch::lanes {

constexpr int kUnit = 16;

// The value is in [low, high], in sixteenths of the unit U of moduli.hpp. No limb exceeds `limb`
// times B in size.
struct Bounds {
  int low, high, limb;

  constexpr bool operator==(const Bounds&) const = default;
  constexpr Bounds operator+(Bounds b) const { return {low + b.low, high + b.high, limb + b.limb}; }
  constexpr Bounds operator-() const { return {-high, -low, limb}; }

  // How many units bring the value to `least` or more.
  constexpr int units_up_to(int least) const {
    return (std::max(least - low, 0) + kUnit - 1) / kUnit;
  }
  constexpr Bounds plus_units(int count) const {
    return *this + Bounds{kUnit * count, kUnit * count, count};
  }
};

// Of the coordinates of a point. With more, the products of their sums would not fit them again.
constexpr Bounds kElementBounds{0, 3 * kUnit, 256};
// Of the entries of a table. Their negatives fit an element too.
constexpr Bounds kEntryBounds{0, 5 * kUnit / 4, 128};
// Of a factor, which is then below B^N.
constexpr Bounds kFactorBounds{0, 16 * kUnit, 2000};

template <class M, Bounds kBounds>
struct Bounded;

// The limbs of `a` mod p, within kTo.
template <Bounds kTo, class M, Bounds kFrom>
EC_INLINE typename M::Number limbs_within(const Bounded<M, kFrom>& a) {
  static_assert(kTo.low == 0 && kTo.high >= kEntryBounds.high && kTo.limb >= 2);
  constexpr bool kShrinks = kFrom.plus_units(kFrom.units_up_to(0)).high > kTo.high;
  constexpr int kUnits = kFrom.units_up_to(kShrinks ? 1 : 0);
  constexpr Bounds kRaised = kFrom.plus_units(kUnits);
  static_assert(kRaised.high < 64 * kUnit && kRaised.limb + 2 < 1 << 11);
  typename M::Number limbs = a.limbs;
  if constexpr (kUnits != 0) limbs = a.modulus.template plus_units<kUnits>(limbs);
  if constexpr (kShrinks) limbs = a.modulus.shrink(limbs);
  if constexpr (kRaised.limb + 2 * kShrinks > kTo.limb) limbs = carried(limbs);
  return limbs;
}

template <class M, Bounds kBounds>
struct Bounded {
  // A limb with a carry fits a signed word.
  static_assert(kBounds.limb <= kFactorBounds.limb);
  using Number = typename M::Number;

  Number limbs;
  [[no_unique_address]] M modulus;

  Bounded() = default;
  EC_INLINE Bounded(const Number& limbs, M modulus) : limbs(limbs), modulus(modulus) {}

  // Any value becomes an element where a formula stores it as one.
  template <Bounds kOther>
    requires(kBounds == kElementBounds)
  EC_INLINE Bounded(const Bounded<M, kOther>& a)
      : limbs(limbs_within<kBounds>(a)), modulus(a.modulus) {}

  EC_INLINE friend Bounded select(const Masks<typename M::Vector>& mask, const Bounded& if_set,
                                  const Bounded& if_clear) {
    return {select(mask, if_set.limbs, if_clear.limbs), if_set.modulus};
  }
};

template <Bounds kTo, class M, Bounds kFrom>
EC_INLINE Bounded<M, kTo> within(const Bounded<M, kFrom>& a) {
  return {limbs_within<kTo>(a), a.modulus};
}

// The bounds of limbs_within<kFactorBounds>(), of which only the highest value matters.
constexpr int factor_size(Bounds bounds) {
  const int high = bounds.plus_units(bounds.units_up_to(0)).high;
  return high <= kFactorBounds.high ? high : kEntryBounds.high;
}

// The most that a product is over B^N, which is more than 16 U.
constexpr int product_size(Bounds a, Bounds b) {
  return (factor_size(a) * factor_size(b) + 16 * kUnit - 1) / (16 * kUnit);
}

}  // namespace ecbatch::lanes
