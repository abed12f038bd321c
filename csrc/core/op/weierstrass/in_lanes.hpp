// The steps of multiplying.hpp, eight rows at a time.
#pragma once

#include "core/curve/glv.hpp"
#include "core/op/steps/packs.hpp"

namespace ecbatch {

// Adds public entries to `sums`, or sets the sums unless `has_start`. Any start is right.
//
// list(entries, lane, row) sets the row's `count` finite points in that lane of an EntryList. An
// exceptional addition leaves its lane at infinity, so such a row takes redo(row), which gives its
// sum by scalar code, and finds its start still in place.
template <u32 kMost, class R, class C, class List, class Redo>
void add_entries_in_lanes(R& run, const lanes::Loops<C>& loops, const C& curve, u32 count,
                          List list, Redo redo, Scratch<typename C::Sum> sums, bool has_start) {
  const lanes::Setting<C> setting{curve};
  each_pack(0, run.rows(), [&](PackRows rows) {
    EntryList<typename C::Point, kMost> entries;
    for (u32 lane = 0; lane < lanes::kLanes; ++lane) list(entries, lane, rows.row(lane));
    const lanes::Pack<const typename C::Sum> starts = rows.of(sums);
    typename C::Sum found[lanes::kLanes];
    loops.add_entries(setting, entries.data(), count, has_start ? &starts : nullptr,
                      rows.in(found));
    for (u32 i = 0; i < rows.count; ++i) {
      sums.put(rows.first + i, found[i].is_infinity().vartime() ? redo(rows.first + i) : found[i]);
    }
  });
}

// The same for each public scalar times the base of table(row), which has windows of kWindow.
template <int kWindow, class R, class C, class Table>
void add_multiples_in_lanes(R& run, const lanes::Loops<C>& loops, const C& curve, Table table,
                            Scratch<typename C::Int> scalars, Scratch<typename C::Sum> sums,
                            bool has_start) {
  using Terms = FixedTerms<kWindow, PublicWindow<typename C::Point>, C>;
  const u32 windows = windows_of<kWindow>(curve.n_length.bits());
  const auto list = [&](auto& entries, u32 lane, u32 row) {
    const auto odd = Terms::Odd::congruent_to(scalars.get(row), curve.order());
    entries.template set_windows<kWindow>(lane, table(row), odd, windows);
  };
  const auto redo = [&](u32 row) {
    const auto start = [&] { return sums.get(row); };
    const auto terms = [&] { return Terms(curve, table(row), scalars.get(row)); };
    return add_fixed_vartime(curve, has_start, start, terms);
  };
  add_entries_in_lanes<windows_of<kWindow>(C::Int::kBits)>(run, loops, curve, windows, list, redo,
                                                           sums, has_start);
}

// What the loops take to make the table of each of a pack's points.
template <class C>
struct ChainedPack {
  PackRows rows;
  const lanes::Line* links;
  lanes::Pack<const typename C::Element> inverses;
  lanes::Line* table;  // working space
};

// The generator stands in for infinity.
template <class R, class C, class Visit>
void each_chained_pack(R& run, const lanes::Loops<C>& loops, const lanes::Setting<C>& setting,
                       Scratch<typename C::Point> points, Visit visit) {
  using Loops = lanes::Loops<C>;
  const C& curve = setting.curve;
  // So many packs share an inversion. The odd multiples of more would leave the L2 cache.
  const u32 packs = std::min(8U, (run.most_rows() + lanes::kLanes - 1) / lanes::kLanes);
  const auto last_z = run.template scratch<typename C::Element>();
  const auto products = run.template scratch<typename C::Element>();
  lanes::Line* table = scratch_lines(run, Loops::kTableLines);
  lanes::Line* links = scratch_lines(run, packs * Loops::kLinkLines);
  const auto links_of = [&](PackRows rows) {
    return links + rows.first / lanes::kLanes % packs * Loops::kLinkLines;
  };

  const auto chain = [&](PackRows rows) {
    typename C::Point finite[lanes::kLanes];
    for (u32 i = 0; i < rows.count; ++i) {
      const auto& point = points.get(rows.first + i);
      finite[i] = select(point.is_infinity(), curve.generator, point);
    }
    loops.chain(setting, rows.in(finite), links_of(rows), rows.of(last_z));
  };

  for (u32 first = 0; first < run.rows(); first += packs * lanes::kLanes) {
    const u32 end = std::min(run.rows(), first + packs * lanes::kLanes);
    each_pack(first, end, chain);
    invert_together(curve.fp, last_z, products, first, end, 1,
                    [&](const auto& product) { return curve.fp.inv(product); });
    each_pack(first, end, [&](PackRows rows) {
      visit(ChainedPack<C>{rows, links_of(rows), rows.of(last_z), table});
    });
  }
}

// In constant time, which in lockstep is also the fastest for public scalars. Infinity is
// multiplied as 0 G.
template <class R, class C>
Scratch<typename C::Sum> multiply_points_in_lanes(R& run, const lanes::Loops<C>& loops,
                                                  const C& curve, Scratch<typename C::Int> scalars,
                                                  Scratch<typename C::Point> points) {
  using Odd = typename lanes::Loops<C>::Odd;
  const auto sums = run.template scratch<typename C::Sum>();
  const lanes::Setting<C> setting{curve};
  each_chained_pack(run, loops, setting, points, [&](const ChainedPack<C>& pack) {
    const PackRows rows = pack.rows;
    typename lanes::Loops<C>::Parts parts[lanes::kLanes];
    for (u32 i = 0; i < rows.count; ++i) {
      const auto k = scalars.get(rows.first + i) & ~points.get(rows.first + i).is_infinity();
      if constexpr (C::kHasGlv) {
        const auto halves = curve.glv.split(k);
        parts[i] = {{Odd::from_signed(halves.u), Odd::from_signed(halves.v)}};
      } else {
        parts[i] = {{Odd::congruent_to(k, curve.order())}};
      }
    }
    loops.multiply(setting, pack.links, pack.inverses, rows.in(parts), pack.table, rows.of(sums));
  });
  return sums;
}

}  // namespace ecbatch
