// Building the table of a point, in the shape of curve/fixed_base.hpp, and asking for it by name.
#pragma once

#include "core/curve/bitwise.hpp"
#include "core/curve/fixed_base.hpp"
#include "core/op/weierstrass/affine.hpp"

namespace ecbatch {

template <class R, class C>
Scratch<typename C::Point> affine_rows(R& run, const C& curve, Scratch<typename C::Sum> sums) {
  const auto points = run.template scratch<typename C::Point>();
  to_affine(run, curve, sums, PointSink<C>(points));
  return points;
}

// A base that is public, which may be a kernel's parameter. Any other is the first row of a
// Scratch.
template <class Point>
struct PublicBase {
  Point point;

  EC_INLINE Point get(u32 /*row*/) const { return point; }
};

// Row i is 2^(window i) times the base.
template <class R, class C, class Base>
Scratch<typename C::Point> window_bases(R& run, const C& curve, Base base, int window, u32 count) {
  const auto sums = run.template scratch<typename C::Sum>();
  run.each(EC_STAGE(u32 row) {
    if (row != 0) return;
    auto point = curve.group().to_jacobian(base.get(0));
    EC_ROLLED for (u32 i = 0; i < count; ++i) {
      sums.put(i, curve.group().to_xyzz(point));
      EC_ROLLED for (int bit = 0; bit < window; ++bit) point = curve.group().twice(point);
    }
  });
  return affine_rows(run, curve, sums);
}

// The rows are a table, each entry from a multiplication of its own.
template <class R, class C>
Scratch<typename C::Point> narrow_table(R& run, const C& curve, Scratch<typename C::Point> bases,
                                        int window) {
  const auto sums = run.template scratch<typename C::Sum>();
  run.each(EC_STAGE(u32 row) {
    const u32 odd = (2 * row + 1) % (1U << window);
    const auto entry = multiply_small_vartime(curve, bases.get(row >> (window - 1)), odd, window);
    sums.put(row, curve.group().to_xyzz(entry));
  });
  return affine_rows(run, curve, sums);
}

// The bits of a digit are those of two digits of half the width, so an entry is the sum of two from
// the narrow table: an odd multiple of its window's base and an even one, both far below n.
template <class C>
struct EntrySummands {
  typename C::Point low, high;

  EC_INLINE EntrySummands(const C& curve, Scratch<typename C::Point> narrow, int half, u32 row) {
    const u32 entries = 1U << (half - 1);
    const u32 first = 2 * entries * (row >> (2 * half - 1));
    const Mask negative = Mask::if_zero(row & entries);
    const u32 index = (row ^ negative.as<u32>()) % entries;
    low = curve.group().negate_if(negative, narrow.get(first + index));
    high = narrow.get(first + entries + (row >> half) % entries);
  }
};

template <class R, class C>
void widen_table(R& run, const C& curve, Scratch<typename C::Point> narrow, int half,
                 typename C::Point* table) {
  using Element = typename C::Element;
  const auto inversion = BatchInversion<Element>::from(run);
  run.each_group(EC_STAGE(RowGroup group) {
    inversion.gather(curve.fp, group, [&](u32 row) {
      const EntrySummands<C> summands(curve, narrow, half, row);
      return curve.fp.sub(summands.high.x, summands.low.x);
    });
  });
  inversion.apply(run, curve.fp);
  run.each_group(EC_STAGE(RowGroup group) {
    inversion.scatter(curve.fp, group, [&](u32 row, const Element& inverse) {
      const EntrySummands<C> summands(curve, narrow, half, row);
      table[row] = curve.group().add_distinct(summands.low, summands.high, inverse);
      return curve.fp.sub(summands.high.x, summands.low.x);
    });
  });
}

// The order and b follow from p, a and a point.
template <class C>
std::string table_key(const C& curve, const typename C::Point& base, int window) {
  std::string key = C::Parameters::kName;
  key += char(window);
  for (const auto& value : {curve.fp.modulus(), curve.a.value, base.x.value, base.y.value}) {
    key.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  return key;
}

template <int kWindow, class C>
u32 table_entries(const C& curve) {
  return windows_of<kWindow>(curve.n_length.bits()) * kEntries<kWindow>;
}

// On as many rows as the table has entries. The base must be finite.
template <int kWindow, class R, class C, class Base>
void fill_table(R& run, const C& curve, const Base& base, void* memory) {
  static_assert(kWindow % 2 == 0 && 2 * kWindow <= kShortOrderBits);
  constexpr int kHalf = kWindow / 2;
  const u32 halves = 2 * table_entries<kWindow>(curve) / kEntries<kWindow>;
  const auto bases =
      run.with_rows(halves, [&] { return window_bases(run, curve, base, kHalf, halves); });
  const auto narrow = run.with_rows(halves * kEntries<kHalf>,
                                    [&] { return narrow_table(run, curve, bases, kHalf); });
  widen_table(run, curve, narrow, kHalf, static_cast<typename C::Point*>(memory));
}

// Null if the base is infinity, the order is short, or the calls with the base have had fewer than
// `worth_rows` rows.
template <int kWindow, class R, class C>
const typename C::Point* table_of(R& run, const C& curve, const typename C::Point& base,
                                  u64 worth_rows) {
  using Point = typename C::Point;
  if (base.is_infinity().vartime() || has_short_order(curve)) return nullptr;

  const u32 entries = table_entries<kWindow>(curve);
  const auto build = [&](R& builder, void* memory, const Column& /*source*/) {
    fill_table<kWindow>(builder, curve, PublicBase<Point>{base}, memory);
  };
  return static_cast<const Point*>(run.table(
      {table_key(curve, base, kWindow), entries, entries * sizeof(Point), worth_rows}, build));
}

template <int kWindow, class R, class C>
const typename C::Point* generator_table(R& run, const C& curve) {
  return table_of<kWindow>(run, curve, curve.generator, 0);
}

// For a base from the caller, which may not come again.
template <int kWindow, class R, class C>
const typename C::Point* table_if_worthwhile(R& run, const C& curve,
                                             const typename C::Point& base) {
  // The generator's key may be asked for twice in one call, and must get the same answer.
  const Mask is_generator =
      is_equal(base.x, curve.generator.x) & is_equal(base.y, curve.generator.y);
  const u64 worth = R::rows_worth_table(table_entries<kWindow>(curve));
  return table_of<kWindow>(run, curve, base, is_generator.vartime() ? 0 : worth);
}

}  // namespace ecbatch
