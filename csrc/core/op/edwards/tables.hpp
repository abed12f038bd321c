// Building the table of a point of an Edwards curve, in the shape of curve/fixed_base.hpp. Every
// addition is complete, so the entries are the exact multiples whatever the point's order.
#pragma once

#include "core/op/edwards/multiplying.hpp"

namespace ecbatch::edwards {

// Row i is 2^(half i) times the base.
template <class R, class C>
Scratch<typename C::Sum> window_bases(R& run, const C& curve, typename C::Point base, int half,
                                      u32 count) {
  const auto bases = run.template scratch<typename C::Sum>();
  run.each(EC_STAGE(u32 row) {
    if (row != 0) return;
    auto point = curve.group().to_projective(base);
    EC_ROLLED for (u32 i = 0; i < count; ++i) {
      bases.put(i, point);
      EC_ROLLED for (int bit = 0; bit < half; ++bit) point = curve.group().twice(point, false);
    }
  });
  return bases;
}

// Row 2^half i + m is m times base i.
template <class R, class C>
Scratch<typename C::Sum> narrow_table(R& run, const C& curve, Scratch<typename C::Sum> bases,
                                      int half) {
  const auto narrow = run.template scratch<typename C::Sum>();
  run.each(EC_STAGE(u32 row) {
    auto sum = curve.group().to_projective(curve.group().identity());
    EC_ROLLED for (int bit = half; bit-- > 0;) {
      sum = curve.group().twice(sum, false);
      if ((row >> bit & 1) != 0) sum = curve.add(sum, bases.get(row >> half));
    }
    narrow.put(row, sum);
  });
  return narrow;
}

// Each entry is the sum of two from the narrow table.
template <class R, class C>
void widen_table(R& run, const C& curve, Scratch<typename C::Sum> narrow, int half,
                 typename C::Point* table) {
  const auto sums = Sums<C>::from(run);
  run.each(EC_STAGE(u32 row) {
    const u32 odd = 2 * row + 1, size = 1U << half, first = 2 * size * (odd >> 2 * half);
    const auto low = narrow.get(first + odd % size);
    sums.put(row, curve.add(low, narrow.get(first + size + (odd >> half) % size)));
  });
  const Normalized<C> entries(run, curve, sums);
  run.each(EC_STAGE(u32 row) { table[row] = entries.get(curve, row); });
}

template <int kWindow, class C>
constexpr u32 kTableEntries = windows_of<kWindow>(C::Parameters::kNBits) * kEntries<kWindow>;

// Null until the calls with this base have had `worth_rows` rows.
template <int kWindow, class R, class C>
const typename C::Point* table_of(R& run, const C& curve, const typename C::Point& base,
                                  u64 worth_rows) {
  using Point = typename C::Point;
  static_assert(kWindow % 2 == 0 && kWindow >= 4);
  constexpr int kHalf = kWindow / 2;
  constexpr u32 kCount = kTableEntries<kWindow, C>, kHalves = 2 * kCount / kEntries<kWindow>;

  const auto build = [&](R& builder, void* memory, const Column& /*source*/) {
    const auto bases = builder.with_rows(
        kHalves, [&] { return edwards::window_bases(builder, curve, base, kHalf, kHalves); });
    const auto narrow = builder.with_rows(
        kHalves << kHalf, [&] { return edwards::narrow_table(builder, curve, bases, kHalf); });
    edwards::widen_table(builder, curve, narrow, kHalf, static_cast<Point*>(memory));
  };
  std::string key = C::Parameters::kName;
  key += char(kWindow);
  key.append(reinterpret_cast<const char*>(&base), sizeof base);
  return static_cast<const Point*>(
      run.table({key, kCount, kCount * sizeof(Point), worth_rows}, build));
}

template <int kWindow, class R, class C>
const typename C::Point* generator_table(R& run, const C& curve) {
  return edwards::table_of<kWindow>(run, curve, curve.generator, 0);
}

// For a base from the caller, which may not come again.
template <int kWindow, class R, class C>
const typename C::Point* table_if_worthwhile(R& run, const C& curve,
                                             const typename C::Point& base) {
  // The generator's key may be asked for twice in one call, and must get the same answer.
  const Mask is_generator =
      is_equal(base.x, curve.generator.x) & is_equal(base.y, curve.generator.y);
  const u64 worth = R::rows_worth_table(kTableEntries<kWindow, C>);
  return edwards::table_of<kWindow>(run, curve, base, is_generator.vartime() ? 0 : worth);
}

}  // namespace ecbatch::edwards
