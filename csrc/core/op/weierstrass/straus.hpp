// Multi-scalar multiplication in constant time, by Straus's method. Each point has its table of odd
// multiples, as in curve/variable_base.hpp. The entries that the digits choose are added up for
// each window apart, so the doublings are made once for the chunk. The additions are complete,
// since the points may be related.
#pragma once

#include "core/op/weierstrass/multiplying.hpp"
#include "core/op/weierstrass/point_law.hpp"
#include "core/op/weierstrass/summing.hpp"

namespace ecbatch {

// Value w of `sums` is that of window w.
template <class C>
struct WindowSums {
  Scratch<typename C::Sum> sums;
  u32 lines, windows, bits;  // There are so many lines of values, which are still to be folded.
};

template <class Point>
struct MultiplesOfRow {
  Scratch<Point> all;
  u32 row;

  EC_INLINE void put(u32 index, const Point& point) const { all.put(row, point, index); }

  // Reads them all.
  EC_INLINE Point chosen(u32 index) const {
    Point point{};
    EC_ROLLED for (u32 j = 0; j < kOddMultiples; ++j) {
      point = select(Mask::if_zero(index ^ j), all.get(row, j), point);
    }
    return point;
  }
};

// A thread has one window of some rows, so the threads of a warp read the same table.
template <class R, class C>
WindowSums<C> add_windows(R& run, const C& curve, Scratch<typename C::Int> scalars,
                          Scratch<typename C::Point> points) {
  using Int = typename C::Int;
  using Point = typename C::Point;
  constexpr u32 kRowsAThread = 32, kWindowsALimb = 32 / kVariableWindow;
  const auto links = run.template scratch<ChainLink<typename C::Element>>(kOddMultiples);
  const auto inverses = chain_multiples(run, curve, points, links);
  const auto multiples = run.template scratch<Point>(kOddMultiples);
  const auto limbs = run.template scratch<u32>(Int::kLimbs);
  run.each(EC_STAGE(u32 row) {
    const MultiplesOfRow<Point> table{multiples, row};
    const auto get = [&](u32 j) { return links.get(row, j); };
    normalize_odd_multiples(curve, inverses.get(row), get, table);
    const Int scalar = scalars.get(row) & ~points.get(row).is_infinity();
    const Int half = OddScalar<Int>::congruent_to(scalar, curve.order()).half;
    EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) limbs.put(row, half.limb(i), i);
  });

  const u32 windows = windows_of<kVariableWindow>(curve.n_length.bits());
  const PointLaw<C> law{curve};
  const u32 rows = run.rows(), lines = (rows + kRowsAThread - 1) / kRowsAThread;
  const auto sums =
      run.template room<typename C::Sum>((run.most_rows() / kRowsAThread + 1) * windows);
  run.each_of(
      lines * windows, EC_STAGE(u32 thread) {
        const u32 window = thread % windows, first = thread / windows * kRowsAThread;
        const u32 top_bit = window + 1 == windows ? kOddMultiples : 0;
        typename C::Sum sum{};
        EC_ROLLED for (u32 row = first; row < rows && row < first + kRowsAThread; ++row) {
          const u32 bits =
              limbs.get(row, window / kWindowsALimb) >> window % kWindowsALimb * kVariableWindow;
          const Digit digit = Digit::from_bits<kVariableWindow>(bits ^ top_bit);
          const Point entry = MultiplesOfRow<Point>{multiples, row}.chosen(digit.index);
          sum = law.add_finite_term(sum, law.curve.group().negate_if(digit.negative, entry));
        }
        sums.put(thread, sum);
      });
  return {sums, lines, windows, kVariableWindow};
}

// Each lane is a line. The spare lanes of a short pack have the scalar zero.
template <class R, class C>
WindowSums<C> add_windows_in_lanes(R& run, const lanes::Loops<C>& loops, const C& curve,
                                   Scratch<typename C::Int> scalars,
                                   Scratch<typename C::Point> points) {
  using Loops = lanes::Loops<C>;
  using Odd = typename Loops::Odd;
  const u32 windows = windows_of<lanes::kOwnWindow>(curve.n_length.bits());
  const auto sums = run.template room<typename C::Sum>(lanes::kLanes * windows);
  lanes::Line* totals = scratch_lines(run, windows * Loops::kSumLines);
  const lanes::Setting<C> setting{curve};
  each_chained_pack(run, loops, setting, points, [&](const ChainedPack<C>& pack) {
    Odd odd[lanes::kLanes];
    for (u32 lane = 0; lane < lanes::kLanes; ++lane) {
      const u32 row = pack.rows.row(lane);
      const Mask counts = Mask::from_bit(lane < pack.rows.count) & ~points.get(row).is_infinity();
      odd[lane] = Odd::congruent_to(scalars.get(row) & counts, curve.order());
    }
    loops.add_windows(setting, pack.links, pack.inverses, PackRows{0, lanes::kLanes}.in(odd),
                      pack.table, totals, pack.rows.first == 0);
  });
  run.each_of(windows, [&](u32 window) {
    lanes::Pack<typename C::Sum> pack;
    for (u32 lane = 0; lane < lanes::kLanes; ++lane)
      pack.row[lane] = &sums.at(lane * windows + window);
    loops.store_sums(setting, totals + std::size_t{window} * Loops::kSumLines, pack);
  });
  return {sums, lanes::kLanes, windows, lanes::kOwnWindow};
}

// The first value of the result is the sum.
template <class R, class C>
Scratch<typename C::Sum> sum_of_multiples(R& run, const C& curve, Scratch<typename C::Int> scalars,
                                          Scratch<typename C::Point> points) {
  const PointLaw<C> law{curve};
  if constexpr (kMayHaveShortOrder<C>) {
    if (has_short_order(curve)) {
      const auto multiples = multiply_short(run, curve, scalars, points);
      fold(run, law, multiples, run.rows(), 1);
      return multiples;
    }
  }
  const WindowSums<C> found = [&] {
    if constexpr (HasLanes<R>) {
      if (const auto* loops = loops_for<C>(run)) {
        return add_windows_in_lanes(run, *loops, curve, scalars, points);
      }
    }
    return add_windows(run, curve, scalars, points);
  }();
  fold(run, law, found.sums, found.lines, found.windows);
  join_windows(run, law, found.sums, {found.windows, 1, found.bits});
  return found.sums;
}

}  // namespace ecbatch
