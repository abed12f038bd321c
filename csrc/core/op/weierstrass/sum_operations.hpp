// The sums of points. Each but the last gives partial sums: see runtime/partial_sums.hpp. Each
// comment lists the operands.
#pragma once

#include "core/op/steps/subject.hpp"
#include "core/op/weierstrass/pippenger.hpp"
#include "core/op/weierstrass/straus.hpp"

namespace ecbatch {

struct ReadsSec1 {
  template <class R, class C>
  static Scratch<typename C::Point> read(R& run, const C& curve, const Column& column) {
    return read_points(run, curve, column, Infinity::kAllowed);
  }
};

template <class R, class C, class Points = ReadsSec1>
struct SumOperations {
  static OperationTable<R> operations() {
    OperationTable<R> all = {{"sub", sub}, {"msm", msm}, {"sum", sum}};
    if constexpr (kAddsPartialSums<R>) all.push_back({"add_partial_sums", add_partial_sums});
    return all;
  }

  // points, points
  static void sub(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    const auto p = Points::read(run, curve, batch.in[0]), q = Points::read(run, curve, batch.in[1]);
    const auto& fp = curve.fp;
    run.each(EC_STAGE(u32 row) { q.put(row, {q.get(row).x, fp.neg(q.get(row).y)}); });
    add_points(run, curve, p, q, PointSink<C>(batch.out));
  }

  // scalars, points
  static void msm(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    const auto scalars = read_scalars(run, curve, batch.in[0]);
    const auto points = Points::read(run, curve, batch.in[1]);
    const auto total = batch.options.vartime ? sum_of_multiples_vartime(run, curve, scalars, points,
                                                                        batch.in[Batch::kSeed])
                                             : sum_of_multiples(run, curve, scalars, points);
    write_partial_sums(run, PointLaw<C>{curve}, total, batch);
  }

  // points, and groups or none
  static void sum(R& run, const Batch& batch) {
    const C& curve = curve_of<C>(batch);
    sum_terms(run, PointLaw<C>{curve}, Points::read(run, curve, batch.in[0]), batch);
  }

  // the partial sums of one result, joined
  static void add_partial_sums(R& run, const Batch& batch) {
    const PointLaw<C> law{curve_of<C>(batch)};
    const Column partials = batch.in[0];
    const auto totals = run.template scratch<typename C::Sum>();
    run.each(EC_STAGE(u32 row) { totals.put(row, sum_of_partials(law, partials[row])); });
    to_affine(run, law.curve, totals, PointSink<C>(batch.out));
  }
};

}  // namespace ecbatch
