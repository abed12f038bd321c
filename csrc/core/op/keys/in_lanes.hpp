// The rows that have combs, eight at a time.
#pragma once

#include <new>

#include "core/op/keys/public_keys.hpp"
#include "core/op/steps/packs.hpp"

namespace ecbatch {

// For KeyTraits. Combs are built by scalar code, whose products take longer than those of a lane.
template <class R, class C>
u32 building_factor() {
  if constexpr (HasLanes<R>) return lanes::chosen<lanes::Loops<C>>() == nullptr ? 1 : 4;
  return 1;
}

// Calls visit(places) for packs whose combs have one shape.
template <class C, class Visit>
void each_pack_of_combs(u32 rows, const RowCombs<C>& combs, Visit visit) {
  for (u32 first = combs.first_place(), end = first; first < rows; first = end) {
    while (end < rows && combs.shape(end) == combs.shape(first)) ++end;
    each_pack(first, end, visit);
  }
}

// The entries for the digits that CombDigits gives. Collecting their bits a row at a time would
// take a tenth of a verification, so this takes the pack at once, in whatever vectors any processor
// has.
template <class List, class C, class Scalar>
void list_terms(List& terms, const RowCombs<C>& combs, PackRows places, Scalar scalar) {
  using Words = u32 __attribute__((vector_size(4 * lanes::kLanes)));
  constexpr u32 kLimbs = kCombLimbs<typename C::Int>;
  const CombShape shape = combs.shape(places.first);
  const typename C::Point* entries[lanes::kLanes];
  Words limbs[kLimbs] = {};
  for (u32 lane = 0; lane < lanes::kLanes; ++lane) {
    entries[lane] = combs.entries(places.row(lane));
    const auto k = scalar(combs.row_at(places.row(lane)));
    EC_UNROLL for (u32 i = 0; i < kLimbs; ++i) limbs[i][lane] = comb_limb(k, shape, i);
  }
  CombDigits digits(shape, [&](u32 i) -> const Words& { return limbs[i]; });
  for (u32 term = 0; digits.any_left(); ++term) {
    Words index, negative;
    digits.take(index, negative);
    for (u32 lane = 0; lane < lanes::kLanes; ++lane) {
      terms.set(term, lane, entries[lane] + index[lane], Mask(negative[lane]));
    }
  }
}

// Calls put(place, sum) with what Loops::add_comb() gives for the public scalar(row).
template <class R, class C, class Scalar, class Put>
void add_combs_in_lanes(R& run, const lanes::Loops<C>& loops, const C& curve,
                        const RowCombs<C>& combs, Scalar scalar, Put put) {
  using List = EntryList<typename C::Point, kMostCombTerms<typename C::Int>>;
  lanes::Line* const room = scratch_lines(run, sizeof(List) / sizeof(lanes::Line));
  const lanes::Setting<C> setting{curve};
  each_pack_of_combs(run.rows(), combs, [&](PackRows places) {
    List& terms = *new (room) List;
    list_terms(terms, combs, places, scalar);
    typename C::Sum sums[lanes::kLanes];
    loops.add_comb(setting, terms.data(), combs.shape(places.first), places.in(sums));
    for (u32 i = 0; i < places.count; ++i) put(places.first + i, sums[i]);
  });
}

}  // namespace ecbatch
