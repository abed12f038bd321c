// Steps that multiply points by scalars below n.
#pragma once

#include "core/curve/variable_base.hpp"
#include "core/curve/wnaf.hpp"
#include "core/op/weierstrass/affine_method.hpp"
#include "core/op/weierstrass/in_lanes.hpp"
#include "core/op/weierstrass/short_orders.hpp"

namespace ecbatch {

// The table has windows of kSecretWindow<R, C>.
template <class R, class C>
Scratch<typename C::Sum> multiply_base(R& run, const C& curve, const typename C::Point* table,
                                       Scratch<typename C::Int> scalars) {
  using Terms = FixedTerms<kSecretWindow<R, C>, typename R::template Window<typename C::Point>, C>;
  const auto sums = run.template scratch<typename C::Sum>();
  if constexpr (HasLanes<R> && kSecretWindow<R, C> == lanes::kSharedWindow) {
    if (const auto* loops = loops_for<C>(run)) {
      multiply_base_in_lanes(run, *loops, curve, table, scalars,
                             [&](u32 row, const auto& sum) { sums.put(row, sum); });
      return sums;
    }
  }
  run.template each_selecting<typename C::Point>(EC_STAGE(u32 row) {
    sums.put(row, multiply_fixed(curve, Terms(curve, table, scalars.get(row))));
  });
  return sums;
}

// Adds to `sums`, or sets them unless `has_start`. The table has windows of kPublicWindow<R, C>.
template <class R, class C>
void add_multiples_vartime(R& run, const C& curve, const typename C::Point* table,
                           Scratch<typename C::Int> scalars, Scratch<typename C::Sum> sums,
                           bool has_start) {
  using Terms = FixedTerms<kPublicWindow<R, C>, PublicWindow<typename C::Point>, C>;
  if constexpr (HasLanes<R>) {
    if (const auto* loops = loops_for<C>(run)) {
      const auto for_all = [&](u32 /*row*/) { return table; };
      return add_multiples_in_lanes<kPublicWindow<R, C>>(run, *loops, curve, for_all, scalars, sums,
                                                         has_start);
    }
  }
  run.each(EC_STAGE(u32 row) {
    const auto start = [&] { return sums.get(row); };
    const auto terms = [&] { return Terms(curve, table, scalars.get(row)); };
    sums.put(row, add_fixed_vartime(curve, has_start, start, terms));
  });
}

// Skipping zero digits gains nothing in lockstep, where some row of a warp always has to add.
template <bool kInLockstep, class C, class Table>
EC_INLINE typename C::Sum multiply_row(const C& curve, const typename C::Int& k, const Table& table,
                                       [[maybe_unused]] bool vartime) {
  if constexpr (!kInLockstep) {
    if (vartime) return curve.group().to_xyzz(multiply_variable_vartime(curve, k, table));
  }
  return multiply_variable(curve, k, table);
}

// Fills `links`, and gives what normalize_odd_multiples() takes with them. The generator stands in
// for infinity.
template <class R, class C>
Scratch<typename C::Element> chain_multiples(R& run, const C& curve,
                                             Scratch<typename C::Point> points,
                                             Scratch<ChainLink<typename C::Element>> links) {
  using Link = ChainLink<typename C::Element>;
  const auto last_z = run.template scratch<typename C::Element>();
  run.each(EC_STAGE(u32 row) {
    const auto point = points.get(row);
    const auto put = [&](u32 j, const Link& link) { links.put(row, link, j); };
    const auto finite = select(point.is_infinity(), curve.generator, point);
    last_z.put(row, chain_odd_multiples(curve, finite, put));
  });
  invert(run, curve.fp, last_z);
  return last_z;
}

// Infinity is multiplied as 0 G.
template <class R, class C>
Scratch<typename C::Sum> multiply_by_windows(R& run, const C& curve,
                                             Scratch<typename C::Int> scalars,
                                             Scratch<typename C::Point> points, bool vartime) {
  using Table = typename R::template RowTable<typename C::Point, kOddMultiples>;
  const auto links = run.template scratch<ChainLink<typename C::Element>>(kOddMultiples);
  const auto inverses = chain_multiples(run, curve, points, links);
  const auto sums = run.template scratch<typename C::Sum>();
  run.template each_with_table<Table>(EC_STAGE(u32 row, Table & table) {
    const auto get = [&](u32 j) { return links.get(row, j); };
    normalize_odd_multiples(curve, inverses.get(row), get, table);
    const auto k = scalars.get(row) & ~points.get(row).is_infinity();
    sums.put(row, multiply_row<R::kInLockstep>(curve, k, table, vartime));
  });
  return sums;
}

// `vartime` declares the scalars public.
template <class R, class C>
Scratch<typename C::Sum> multiply_points(R& run, const C& curve, Scratch<typename C::Int> scalars,
                                         Scratch<typename C::Point> points, bool vartime) {
  if constexpr (kMayHaveShortOrder<C>) {
    if (has_short_order(curve)) return multiply_short(run, curve, scalars, points);
  }
  if constexpr (HasLanes<R>) {
    if (const auto* loops = loops_for<C>(run)) {
      return multiply_points_in_lanes(run, *loops, curve, scalars, points);
    }
  }
  return multiply_by_windows(run, curve, scalars, points, vartime);
}

// a G + b P. If `table` is not null it is that of the one P, with windows of kPublicWindow<R, C>.
template <class R, class C>
Scratch<typename C::Sum> combine_vartime(R& run, const C& curve, Scratch<typename C::Int> a,
                                         Scratch<typename C::Int> b,
                                         Scratch<typename C::Point> points,
                                         const typename C::Point* table) {
  if constexpr (kMayHaveShortOrder<C>) {
    if (has_short_order(curve)) return combine_short(run, curve, a, b, points);
  }
  const auto sums = table != nullptr ? run.template scratch<typename C::Sum>()
                                     : multiply_points(run, curve, b, points, true);
  if (table != nullptr) add_multiples_vartime(run, curve, table, b, sums, false);
  add_multiples_vartime(run, curve, generator_table<kPublicWindow<R, C>>(run, curve), a, sums,
                        true);
  return sums;
}

// The rest give affine points, on a tuned curve by the method that the options name.

// With a short order there is no table, and the base is the generator.
template <class R, class C>
void times_base(R& run, const C& curve, const Options& options, const typename C::Point* table,
                Scratch<typename C::Int> scalars, PointSink<C> sink) {
  if constexpr (C::kTuned) {
    using Window = typename R::template Window<typename C::Point>;
    if (options.affine) {
      return multiply_fixed_affine<kSecretWindow<R, C>, Window>(run, curve, table, scalars, sink);
    }
  } else if constexpr (kMayHaveShortOrder<C>) {
    if (has_short_order(curve)) {
      return to_affine(run, curve, multiply_short_generator(run, curve, scalars), sink);
    }
  }
  to_affine(run, curve, multiply_base(run, curve, table, scalars), sink);
}

template <class R, class C>
void times_base_vartime(R& run, const C& curve, const Options& options,
                        const typename C::Point* table, Scratch<typename C::Int> scalars,
                        PointSink<C> sink) {
  if (has_short_order(curve)) return times_base(run, curve, options, table, scalars, sink);
  if constexpr (C::kTuned) {
    using Window = PublicWindow<typename C::Point>;
    if (options.affine) {
      return multiply_fixed_affine<kPublicWindow<R, C>, Window>(run, curve, table, scalars, sink);
    }
  }
  const auto sums = run.template scratch<typename C::Sum>();
  add_multiples_vartime(run, curve, table, scalars, sums, false);
  to_affine(run, curve, sums, sink);
}

template <class R, class C>
void times_points(R& run, const C& curve, const Options& options, Scratch<typename C::Int> scalars,
                  Scratch<typename C::Point> points, PointSink<C> sink) {
  if constexpr (C::kTuned) {
    if (options.affine) return multiply_points_affine(run, curve, scalars, points, sink);
  }
  to_affine(run, curve, multiply_points(run, curve, scalars, points, options.vartime), sink);
}

}  // namespace ecbatch
