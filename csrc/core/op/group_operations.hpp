// The operations on points. Each comment lists the operands.
#pragma once

#include "core/op/multiplying.hpp"
#include "core/op/reading.hpp"
#include "core/op/writing.hpp"

namespace ecbatch {

template <class C>
const C& the_curve() {
  static const C curve;
  return curve;
}

template <class R, class C>
Scratch<typename C::Point> add_points(R& run, const C& curve, Scratch<typename C::Point> p,
                                      Scratch<typename C::Point> q) {
  const auto denominators = run.template scratch<typename C::Element>();
  run.each(EC_STAGE(u32 row) {
    denominators.put(row, curve.group().slope_denominator(p.get(row), q.get(row)));
  });
  run.invert(curve.fp, denominators);
  run.each(EC_STAGE(u32 row) {
    p.put(row, curve.group().add_affine(p.get(row), q.get(row), denominators.get(row)));
  });
  return p;
}

template <class R, class C>
struct GroupOperations {
  // scalars
  static void fpmul(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const auto scalars = read_scalars(run, curve.fn, batch.in[0]);
    const auto products = batch.options.vartime ? multiply_generator_vartime(run, curve, scalars)
                                                : multiply_generator(run, curve, scalars);
    write_points(run, curve, to_affine(run, curve, products), batch.out);
  }

  // scalars, points
  static void upmul(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const auto scalars = read_scalars(run, curve.fn, batch.in[0]);
    const auto points = read_points(run, curve, batch.in[1], Infinity::kAllowed);
    const auto products = multiply_points(run, curve, scalars, points);
    write_points(run, curve, to_affine(run, curve, products), batch.out);
  }

  // points, and other points unless they are to be doubled
  static void add(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const auto p = read_points(run, curve, batch.in[0], Infinity::kAllowed);
    const auto q =
        batch.in[1].present ? read_points(run, curve, batch.in[1], Infinity::kAllowed) : p;
    write_points(run, curve, add_points(run, curve, p, q), batch.out);
  }

  // points
  static void negate(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    const auto points = read_points(run, curve, batch.in[0], Infinity::kAllowed);
    run.each(EC_STAGE(u32 row) {
      const auto point = points.get(row);
      points.put(row, {point.x, curve.fp.neg(point.y)});
    });
    write_points(run, curve, points, batch.out);
  }

  // points
  static void is_valid_point(R& run, const Batch& batch) {
    read_points(run, the_curve<C>(), batch.in[0], Infinity::kRefused);
  }

  // points
  static void encode_points(R& run, const Batch& batch) {
    const C& curve = the_curve<C>();
    write_points(run, curve, read_points(run, curve, batch.in[0], Infinity::kRefused), batch.out);
  }
};

}  // namespace ecbatch
