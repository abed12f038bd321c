// The steps of multiplying.hpp, eight rows at a time.
#pragma once

#include "core/curve/edwards_multiply.hpp"
#include "core/op/steps/packs.hpp"

namespace ecbatch::edwards {

// Calls put(row, sum) with each public odd scalar times the base of table(row), which has windows
// of kWindow.
template <int kWindow, class R, class C, class Table, class Put>
void multiply_bases_in_lanes(R& run, const lanes::Loops<C>& loops, const C& curve, Table table,
                             Scratch<OddScalar<typename C::Int>> scalars, Put put) {
  constexpr u32 kWindows = windows_of<kWindow>(C::Parameters::kNBits);
  const lanes::Setting<C> setting{curve};
  each_pack(0, run.rows(), [&](PackRows rows) {
    EntryList<typename C::Point, kWindows> entries;
    for (u32 lane = 0; lane < lanes::kLanes; ++lane) {
      const u32 row = rows.row(lane);
      entries.template set_windows<kWindow>(lane, table(row), scalars.get(row), kWindows);
    }
    typename C::Sum sums[lanes::kLanes];
    loops.add_entries(setting, entries.data(), kWindows, nullptr, rows.in(sums));
    for (u32 i = 0; i < rows.count; ++i) put(rows.first + i, sums[i]);
  });
}

template <class Link>
std::array<lanes::Pack<Link>, kOddMultiples> packs_of_links(PackRows rows, Scratch<Link> links) {
  std::array<lanes::Pack<Link>, kOddMultiples> packs;
  for (u32 j = 0; j < kOddMultiples; ++j) packs[j] = rows.of(links, j);
  return packs;
}

template <class R, class C, class Multiples>
void chain_in_lanes(R& run, const lanes::Loops<C>& loops, const C& curve,
                    Scratch<typename C::Point> points, const Multiples& multiples) {
  const lanes::Setting<C> setting{curve};
  each_pack(0, run.rows(), [&](PackRows rows) {
    loops.chain(setting, rows.of(points), packs_of_links(rows, multiples.links).data(),
                rows.of(multiples.inverses));
  });
}

// Calls put(row, sum) with each scalar times its point.
template <class R, class C, class Multiples, class Put>
void multiply_points_in_lanes(R& run, const lanes::Loops<C>& loops, const C& curve,
                              const Multiples& multiples,
                              Scratch<OddScalar<typename C::Int>> scalars, Put put) {
  const lanes::Setting<C> setting{curve};
  each_pack(0, run.rows(), [&](PackRows rows) {
    typename C::Sum sums[lanes::kLanes];
    loops.multiply(setting, packs_of_links(rows, multiples.links).data(),
                   rows.of(multiples.inverses), rows.of(scalars), rows.in(sums));
    for (u32 i = 0; i < rows.count; ++i) put(rows.first + i, sums[i]);
  });
}

// The ladder, for keys whose limbs are the items of their rows. `above` has u at first.
template <class R, class C>
void climb_in_lanes(R& run, const lanes::Loops<C>& loops, const C& curve, Scratch<u32> limbs,
                    Scratch<typename C::Element> above, Scratch<typename C::Element> below) {
  using Int = typename C::Int;
  const lanes::Setting<C> setting{curve};
  each_pack(0, run.rows(), [&](PackRows rows) {
    Int keys[lanes::kLanes] = {};
    for (u32 i = 0; i < rows.count; ++i) {
      for (int j = 0; j < Int::kLimbs; ++j) keys[i].set_limb(j, limbs.get(rows.first + i, j));
    }
    loops.climb(setting, rows.in(keys), rows.of(above), rows.of(below));
  });
}

}  // namespace ecbatch::edwards
