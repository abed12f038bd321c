// Steps that multiply public keys of a Weierstrass curve, by their combs where they have them.
#pragma once

#include "core/op/keys/building.hpp"
#include "core/op/keys/in_lanes.hpp"
#include "core/op/weierstrass/multiplying.hpp"

namespace ecbatch {

// As keys/building.hpp asks.
template <class C>
struct CombLaw {
  using Point = typename C::Point;
  using Projective = typename C::Projective;
  using Sum = typename C::Sum;

  EC_INLINE static Projective start(const C& c, const Point& p) { return c.group().to_jacobian(p); }
  EC_INLINE static Projective twice(const C& c, const Projective& p) {
    return c.group_for_loops().twice(p);
  }
  EC_INLINE static Sum tooth(const C& c, const Projective& p) { return c.group().to_xyzz(p); }
  EC_INLINE static Sum sum_of(const C& c, const Point& p) { return c.group().to_xyzz(p); }

  EC_INLINE static Sum add(const C& c, const Sum& p, const Point& q) {
    return c.group_for_loops().add_distinct(p, q);
  }

  template <class R>
  static Scratch<Point> affine(R& run, const C& curve, Scratch<Sum> sums) {
    return affine_rows(run, curve, sums);
  }
};

template <class R, class C>
KeyTraits key_traits(const C& curve) {
  if (has_short_order(curve)) return {};
  constexpr u32 kAddition = 11, kDoubling = C::kHasGlv ? 7 : 8;
  const u32 bits = curve.n_length.bits(), doublings = C::kHasGlv ? bits / 2 : bits;
  return {
      .order_bits = bits,
      .longest_key = 8 * curve.p_length.limbs() + 1,
      .point_bytes = sizeof(typename C::Point),
      .tooth_bytes = sizeof(Tooth<C>),
      .addition_cost = kAddition,
      .doubling_cost = kDoubling,
      .building_factor = building_factor<R, C>(),
      .plain_cost = doublings * kDoubling + (bits / kVariableWindow + kOddMultiples) * kAddition};
}

// Sets the sums of the rows that have combs.
template <class R, class C>
void multiply_combs_vartime(R& run, const C& curve, Scratch<typename C::Int> scalars,
                            RowCombs<C> combs, Scratch<typename C::Sum> sums) {
  const auto stage = EC_STAGE(u32 place) {
    if (place < combs.first_place()) return;
    const u32 row = combs.row_at(place);
    const auto k = OddScalar<typename C::Int>::congruent_to(scalars.get(row), curve.order());
    const PublicWindow<typename C::Point> entries{combs.entries(place)};
    sums.put(row, multiply_comb_vartime(curve, combs.digits(place, k), entries));
  };
  if constexpr (HasLanes<R>) {
    if (const auto* loops = loops_for<C>(run)) {
      const auto scalar = [&](u32 row) {
        return OddScalar<typename C::Int>::congruent_to(scalars.get(row), curve.order());
      };
      return add_combs_in_lanes(run, *loops, curve, combs, scalar, [&](u32 place, const auto& sum) {
        sum.is_infinity().vartime() ? stage(place) : sums.put(combs.row_at(place), sum);
      });
    }
  }
  run.each(stage);
}

template <class R, class C>
void multiply_combs_in_lanes(R& run, const lanes::Loops<C>& loops, const C& curve,
                             Scratch<typename C::Int> scalars, const RowCombs<C>& combs,
                             Scratch<typename C::Sum> sums) {
  using Odd = OddScalar<typename C::Int>;
  lanes::Line* const table = scratch_lines(run, loops.kTableLines);
  const lanes::Setting<C> setting{curve};
  each_pack_of_combs(run.rows(), combs, [&](PackRows places) {
    Odd odd[lanes::kLanes];
    lanes::Pack<const typename C::Point> entries;
    lanes::Pack<typename C::Sum> found;
    for (u32 lane = 0; lane < lanes::kLanes; ++lane) {
      const u32 row = combs.row_at(places.row(lane));
      odd[lane] = Odd::congruent_to(scalars.get(row), curve.order());
      entries.row[lane] = combs.entries(places.row(lane));
      found.row[lane] = &sums.at(row);
    }
    loops.multiply_comb(setting, entries, places.in(odd), table, found);
  });
}

// As multiply_combs_vartime(), in constant time. The combs have the shape kSecretComb.
template <class R, class C>
void multiply_combs(R& run, const C& curve, Scratch<typename C::Int> scalars, RowCombs<C> combs,
                    Scratch<typename C::Sum> sums) {
  static_assert(C::kTuned && C::Int::kBits == kSecretComb.bits());
  if constexpr (HasLanes<R>) {
    if (const auto* loops = loops_for<C>(run)) {
      return multiply_combs_in_lanes(run, *loops, curve, scalars, combs, sums);
    }
  }
  constexpr u32 kCount = kSecretComb.entries();
  using Table = typename R::template RowTable<typename C::Point, kCount>;
  run.template each_with_table<Table>(EC_STAGE(u32 place, Table & table) {
    if (place < combs.first_place()) return;
    const u32 row = combs.row_at(place);
    EC_ROLLED for (u32 i = 0; i < kCount; ++i) table.put(i, combs.entries(place)[i]);
    const auto k = OddScalar<typename C::Int>::congruent_to(scalars.get(row), curve.order());
    sums.put(row, multiply_comb(curve, combs.digits(place, k), table));
  });
}

// `kVartime` declares the scalars public.
template <bool kVartime, class R, class C>
Scratch<typename C::Sum> multiply_keys(R& run, const C& curve, Scratch<typename C::Int> scalars,
                                       const PublicKeys<typename C::Point>& keys) {
  if (!keys.rows) return multiply_points(run, curve, scalars, keys.read, kVartime);
  const KeyedRows& rows = *keys.rows;
  const auto sums = run.template scratch<typename C::Sum>();
  run.on_first_rows(rows.rare, [&] {
    const auto rare = gather_rare(run, rows, scalars);
    scatter_rare(run, rows, multiply_points(run, curve, rare, keys.read, kVartime), sums);
  });
  if constexpr (kVartime) {
    multiply_combs_vartime(run, curve, scalars, RowCombs<C>(run, *keys.shared, rows), sums);
  } else {
    multiply_combs(run, curve, scalars, RowCombs<C>(run, *keys.shared, rows), sums);
  }
  return sums;
}

// a G + b P for the keys P. `table` is as for combine_vartime().
template <class R, class C>
Scratch<typename C::Sum> combine_keys_vartime(R& run, const C& curve, Scratch<typename C::Int> a,
                                              Scratch<typename C::Int> b,
                                              const PublicKeys<typename C::Point>& keys,
                                              const typename C::Point* table) {
  if (!keys.rows) return combine_vartime(run, curve, a, b, keys.read, table);
  const auto sums = multiply_keys<true>(run, curve, b, keys);
  add_multiples_vartime(run, curve, generator_table<kPublicWindow<R, C>>(run, curve), a, sums,
                        true);
  return sums;
}

}  // namespace ecbatch
