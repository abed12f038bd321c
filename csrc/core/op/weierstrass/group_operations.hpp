// The operations on points. Each comment lists the operands.
#pragma once

#include "core/op/steps/reading.hpp"
#include "core/op/steps/subject.hpp"
#include "core/op/weierstrass/multiplying.hpp"

namespace ecbatch {

// Any points.
template <class R, class C>
Scratch<typename C::Sum> add_projective(R& run, const C& curve, Scratch<typename C::Point> p,
                                        Scratch<typename C::Point> q) {
  const auto sums = run.template scratch<typename C::Sum>();
  run.each(EC_STAGE(u32 row) {
    const auto group = curve.group();
    const auto left = p.get(row), right = q.get(row);
    const auto start = select(left.is_infinity(), typename C::Sum{}, group.to_xyzz(left));
    sums.put(row, select(right.is_infinity(), start, group.add_complete(start, right)));
  });
  return sums;
}

template <class R, class C>
struct GroupOperations {
  // scalars, and one base or none
  static void fpmul(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    const Options& options = batch.options;
    const auto base =
        batch.in[1].present ? read_single_point(curve, batch.singles[1]) : curve.generator;
    const auto* table = options.vartime
                            ? table_if_worthwhile<kPublicWindow<R, C>>(run, curve, base)
                            : table_if_worthwhile<kSecretWindow<R, C>>(run, curve, base);
    if (table == nullptr && batch.in[1].present) return upmul(run, batch);
    const auto scalars = read_scalars(run, curve, batch.in[0]);
    const PointSink<C> sink(batch.out);
    if (options.vartime) return times_base_vartime(run, curve, options, table, scalars, sink);
    times_base(run, curve, options, table, scalars, sink);
  }

  // scalars, points
  static void upmul(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    const auto scalars = read_scalars(run, curve, batch.in[0]);
    const auto points = read_points(run, curve, batch.in[1], Infinity::kAllowed);
    times_points(run, curve, batch.options, scalars, points, PointSink<C>(batch.out));
  }

  // points, and other points unless they are to be doubled
  static void add(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    const Column &first = batch.in[0], &second = batch.in[1];
    const PointSink<C> sink(batch.out);
    if constexpr (C::kTuned && R::kInLockstep) {
      const bool bare = is_bare<C>(first) && (!second.present || is_bare<C>(second));
      if (batch.options.affine && bare) return add_columns(run, curve, first, second, sink);
    }
    const auto p = read_points(run, curve, first, Infinity::kAllowed);
    const auto q = second.present ? read_points(run, curve, second, Infinity::kAllowed) : p;
    if constexpr (C::kTuned) {
      if (!batch.options.affine)
        return to_affine(run, curve, add_projective(run, curve, p, q), sink);
    }
    add_points(run, curve, p, q, sink);
  }

  // points
  static void negate(R& run, const Batch& batch) { rewrite(run, batch, Infinity::kAllowed, true); }

  // points
  static void is_valid_point(R& run, const Batch& batch) {
    read_points(run, curve_of<C>(batch), batch.in[0], Infinity::kRefused);
  }

  // points
  static void encode_points(R& run, const Batch& batch) {
    rewrite(run, batch, Infinity::kRefused, false);
  }

  // A step, which is public because nvcc allows no stage in a private function.
  static void rewrite(R& run, const Batch& batch, Infinity infinity, bool negated) {
    const C& curve = curve_of<C>(batch);
    const auto points = read_points(run, curve, batch.in[0], infinity);
    const PointSink<C> sink(batch.out);
    run.each(EC_STAGE(u32 row) {
      const auto point = points.get(row);
      sink.put(curve, row, {point.x, negated ? curve.fp.neg(point.y) : point.y});
    });
  }
};

}  // namespace ecbatch
