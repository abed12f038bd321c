// Steps that give affine points, each around one batch inversion.
#pragma once

#include "core/op/steps/batch_inversion.hpp"
#include "core/op/steps/reading.hpp"
#include "core/op/steps/writing.hpp"

namespace ecbatch {

template <class R, class C>
void to_affine(R& run, const C& curve, Scratch<typename C::Sum> sums, PointSink<C> sink) {
  using Element = typename C::Element;
  const auto inversion = BatchInversion<Element>::from(run);
  run.each_group(EC_STAGE(RowGroup group) {
    inversion.gather(curve.fp, group, [&](u32 row) { return or_one(curve.fp, sums.get(row).zzz); });
  });
  inversion.apply(run, curve.fp);
  run.each_group(EC_STAGE(RowGroup group) {
    inversion.scatter(curve.fp, group, [&](u32 row, const Element& inverse) {
      const auto sum = sums.get(row);
      const Element factor = select(sum.is_infinity(), curve.fp.zero(), inverse);
      sink.put(curve, row, curve.group().to_affine(sum, factor));
      return or_one(curve.fp, sum.zzz);
    });
  });
}

// Any points. The sink may be p or q.
template <class R, class C>
void add_points(R& run, const C& curve, Scratch<typename C::Point> p, Scratch<typename C::Point> q,
                PointSink<C> sink) {
  using Element = typename C::Element;
  const auto inversion = BatchInversion<Element>::from(run);
  run.each_group(EC_STAGE(RowGroup group) {
    inversion.gather(curve.fp, group, [&](u32 row) {
      return curve.group().slope_denominator(p.get(row), q.get(row));
    });
  });
  inversion.apply(run, curve.fp);
  run.each_group(EC_STAGE(RowGroup group) {
    inversion.scatter(curve.fp, group, [&](u32 row, const Element& inverse) {
      const auto left = p.get(row), right = q.get(row);
      sink.put(curve, row, curve.group().add_complete(left, right, inverse));
      return curve.group().slope_denominator(left, right);
    });
  });
}

// The same straight from columns that are bare, or from `first` twice if `second` is absent. A sum
// is so little work that copies of its operands in scratch would take a GPU longer than it does.
// The columns are read twice, and must not change in between.
template <class R, class C>
void add_columns(R& run, const C& curve, Column first, Column second, PointSink<C> sink) {
  using Element = typename C::Element;
  const auto inversion = BatchInversion<Element>::from(run);
  run.each_group(EC_STAGE(RowGroup group) {
    inversion.gather(curve.fp, group, [&](u32 row) {
      const auto p = read_point(curve, first, row, Infinity::kAllowed);
      const auto q = second.present ? read_point(curve, second, row, Infinity::kAllowed) : p;
      return first.is_good(row) ? curve.group().slope_denominator(p, q) : curve.fp.one();
    });
  });
  inversion.apply(run, curve.fp);
  run.each_group(EC_STAGE(RowGroup group) {
    inversion.scatter(curve.fp.for_loops(), group, [&](u32 row, const Element& inverse) {
      if (!first.is_good(row)) return curve.fp.one();
      const auto p = reread_point(curve, first[row]);
      const auto q = second.present ? reread_point(curve, second[row]) : p;
      sink.put(curve, row, curve.group_for_loops().add_complete(p, q, inverse));
      return curve.group().slope_denominator(p, q);
    });
  });
}

}  // namespace ecbatch
