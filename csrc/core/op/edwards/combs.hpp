// Steps that multiply public keys of an Edwards curve by their combs. Every addition is complete,
// so the products are the exact multiples whatever a key's order.
#pragma once

#include "core/op/edwards/multiplying.hpp"
#include "core/op/keys/building.hpp"
#include "core/op/keys/in_lanes.hpp"

namespace ecbatch::edwards {

// As keys/building.hpp asks.
template <class C>
struct CombLaw {
  using Point = typename C::Point;
  using Sum = typename C::Sum;

  EC_INLINE static Sum start(const C& c, const Point& p) { return c.group().to_projective(p); }
  EC_INLINE static Sum twice(const C& c, const Sum& p) { return c.group().twice(p, false); }
  EC_INLINE static Sum tooth(const C& /*c*/, const Sum& p) { return p; }
  EC_INLINE static Sum sum_of(const C& c, const Point& p) { return start(c, p); }
  EC_INLINE static Sum add(const C& c, const Sum& p, const Point& q) {
    return c.add(p, start(c, q));
  }

  template <class R>
  static Scratch<Point> affine(R& run, const C& curve, Scratch<Sum> sums) {
    const auto apart = Sums<C>::from(run);
    run.each(EC_STAGE(u32 row) { apart.put(row, sums.get(row)); });
    const Normalized<C> normalized(run, curve, apart);
    run.each(EC_STAGE(u32 row) { apart.numerators.put(row, normalized.get(curve, row)); });
    return apart.numerators;
  }
};

template <class R, class C>
KeyTraits key_traits() {
  constexpr u32 kBits = C::Parameters::kNBits, kDoubling = 7;
  return {.order_bits = kBits,
          .longest_key = C::kBytes,
          .point_bytes = sizeof(typename C::Point),
          .tooth_bytes = sizeof(Tooth<C>),
          .addition_cost = 12,
          .doubling_cost = kDoubling,
          .building_factor = building_factor<R, C>(),
          // A square a bit decodes the key, and a window's addition takes two products a bit.
          .plain_cost = kBits * (kDoubling + 3)};
}

// Sets the sums of the rows that have combs.
template <class R, class C>
void multiply_combs_vartime(R& run, const C& curve, Scalars<C> scalars, RowCombs<C> combs,
                            Sums<C> sums) {
  if constexpr (HasLanes<R>) {
    if (const auto* loops = loops_for<C>(run)) {
      return add_combs_in_lanes(
          run, *loops, curve, combs, [&](u32 row) { return scalars.get(row); },
          [&](u32 place, const auto& sum) { sums.put(combs.row_at(place), sum); });
    }
  }
  run.each(EC_STAGE(u32 place) {
    if (place < combs.first_place()) return;
    const u32 row = combs.row_at(place);
    const auto f = OnIntegers::of<Loop::kPlain>(curve.fp);
    const Group<std::remove_const_t<decltype(f)>, C::Parameters::kA> group(f);
    const PublicWindow<typename C::Point> entries{combs.entries(place)};
    auto digits = combs.digits(place, scalars.get(row));
    auto sum = group.to_projective(comb_term(curve, digits, entries));
    EC_ROLLED while (digits.any_left()) {
      if (digits.starts_column()) sum = group.twice(sum, false);
      sum =
          group.add_complete(sum, group.to_projective(comb_term(curve, digits, entries)), curve.d);
    }
    sums.put(row, sum);
  });
}

}  // namespace ecbatch::edwards
