// The steps that take the place of windows and tables in a group of short order.
#pragma once

#include "core/curve/bitwise.hpp"
#include "core/op/weierstrass/fixed_tables.hpp"

namespace ecbatch {

// Any points.
template <class R, class C>
Scratch<typename C::Sum> multiply_short(R& run, const C& curve, Scratch<typename C::Int> scalars,
                                        Scratch<typename C::Point> points) {
  const auto sums = run.template scratch<typename C::Sum>();
  run.each(EC_STAGE(u32 row) {
    const auto point = points.get(row);
    const auto k = scalars.get(row) & ~point.is_infinity();
    const auto finite = select(point.is_infinity(), curve.generator, point);
    sums.put(row, multiply_bitwise(curve, k.limb(0), finite));
  });
  return sums;
}

template <class R, class C>
Scratch<typename C::Sum> multiply_short_generator(R& run, const C& curve,
                                                  Scratch<typename C::Int> scalars) {
  const auto points = run.template scratch<typename C::Point>();
  const auto generator = curve.generator;
  run.each(EC_STAGE(u32 row) { points.put(row, generator); });
  return multiply_short(run, curve, scalars, points);
}

// a G + b P
template <class R, class C>
Scratch<typename C::Sum> combine_short(R& run, const C& curve, Scratch<typename C::Int> a,
                                       Scratch<typename C::Int> b,
                                       Scratch<typename C::Point> points) {
  const auto terms = affine_rows(run, curve, multiply_short_generator(run, curve, a));
  const auto sums = multiply_short(run, curve, b, points);
  run.each(EC_STAGE(u32 row) {
    const auto sum = sums.get(row);
    const auto term = terms.get(row);
    sums.put(row, select(term.is_infinity(), sum, curve.group().add_complete(sum, term)));
  });
  return sums;
}

}  // namespace ecbatch
