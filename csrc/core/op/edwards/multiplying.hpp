// Steps that multiply points of an Edwards curve, as curve/edwards_multiply.hpp describes.
#pragma once

#include "core/curve/edwards_multiply.hpp"
#include "core/op/edwards/in_lanes.hpp"
#include "core/op/steps/batch_inversion.hpp"
#include "core/op/steps/choosing_form.hpp"

namespace ecbatch::edwards {

// A projective point a row, with the z apart so that they can be inverted.
template <class C>
struct Sums {
  Scratch<typename C::Point> numerators;
  Scratch<typename C::Element> z;

  template <class R>
  static Sums from(R& run) {
    return {run.template scratch<typename C::Point>(), run.template scratch<typename C::Element>()};
  }

  EC_INLINE void put(u32 row, const typename C::Sum& sum) const {
    numerators.put(row, {sum.x, sum.y});
    z.put(row, sum.z);
  }

  // For a step that takes a function to give its sums to.
  void operator()(u32 row, const typename C::Sum& sum) const { put(row, sum); }

  EC_INLINE typename C::Sum get(u32 row) const {
    const auto xy = numerators.get(row);
    return {xy.x, xy.y, z.get(row)};
  }
};

// The same points in affine form. It uses up the sums.
template <class C>
class Normalized {
 public:
  template <class R>
  Normalized(R& run, const C& curve, Sums<C> sums) : inverted_(sums) {
    invert(run, curve.fp, sums.z);
  }

  EC_INLINE typename C::Point get(const C& curve, u32 row) const {
    return curve.to_affine(inverted_.numerators.get(row), inverted_.z.get(row));
  }

 private:
  Sums<C> inverted_;
};

template <class C>
using Scalars = Scratch<OddScalar<typename C::Int>>;

template <class Form, Loop kLoop, class C, class Terms>
EC_INLINE typename C::Sum sum_of_terms(const C& curve, Terms terms) {
  const auto sum = sum_before_last<C>(Form::template of<kLoop>(curve.fp), terms);
  return curve.add(sum, curve.group().to_projective(terms.take()));
}

// Takes scalars below n. The table has windows of kSecretWindow<R, C>, and its base has order n.
template <class R, class C, class Form>
Sums<C> multiply_base(R& run, const C& curve, Form /*form*/, const typename C::Point* table,
                      Scratch<typename C::Int> scalars) {
  using Terms = FixedTerms<kSecretWindow<R, C>, typename R::template Window<typename C::Point>, C>;
  const auto sums = Sums<C>::from(run);
  if constexpr (HasLanes<R> && kSecretWindow<R, C> == lanes::kSharedWindow) {
    if (const auto* loops = loops_for<C>(run)) {
      multiply_base_in_lanes(run, *loops, curve, table, scalars, sums);
      return sums;
    }
  }
  run.template each_selecting<typename C::Point>(EC_STAGE(u32 row) {
    sums.put(row, sum_of_terms<Form, Loop::kCrowded>(curve, Terms(curve, table, scalars.get(row))));
  });
  return sums;
}

// The table has windows of kPublicWindow<R, C>.
template <class R, class C, class Form>
Sums<C> multiply_base_vartime(R& run, const C& curve, Form /*form*/, const typename C::Point* table,
                              Scalars<C> scalars) {
  using Terms = FixedTerms<kPublicWindow<R, C>, PublicWindow<typename C::Point>, C>;
  const auto sums = Sums<C>::from(run);
  if constexpr (HasLanes<R>) {
    if (const auto* loops = loops_for<C>(run)) {
      const auto for_all = [&](u32 /*row*/) { return table; };
      multiply_bases_in_lanes<kPublicWindow<R, C>>(run, *loops, curve, for_all, scalars, sums);
      return sums;
    }
  }
  run.each(EC_STAGE(u32 row) {
    sums.put(row, sum_of_terms<Form, Loop::kPlain>(curve, Terms(curve, table, scalars.get(row))));
  });
  return sums;
}

// What the tables of the rows' own points are made from. Their orders must not be small.
template <class C>
struct OddMultiples {
  using Link = ChainLink<typename C::Element>;

  Scratch<Link> links;
  Scratch<typename C::Element> inverses;
};

template <class R, class C>
OddMultiples<C> odd_multiples(R& run, const C& curve, Scratch<typename C::Point> points) {
  using Link = typename OddMultiples<C>::Link;
  const OddMultiples<C> all{run.template scratch<Link>(kOddMultiples),
                            run.template scratch<typename C::Element>()};
  if constexpr (HasLanes<R>) {
    if (const auto* loops = loops_for<C>(run)) {
      chain_in_lanes(run, *loops, curve, points, all);
      invert(run, curve.fp, all.inverses);
      return all;
    }
  }
  run.each(EC_STAGE(u32 row) {
    const auto put = [&](u32 j, const Link& link) { all.links.put(row, link, j); };
    all.inverses.put(row, edwards::chain_odd_multiples(curve, points.get(row), put));
  });
  invert(run, curve.fp, all.inverses);
  return all;
}

template <class R, class C, class Form>
Sums<C> multiply_points(R& run, const C& curve, Form /*form*/, OddMultiples<C> multiples,
                        Scalars<C> scalars) {
  using Table = typename R::template RowTable<typename C::Point, kOddMultiples>;
  const auto sums = Sums<C>::from(run);
  if constexpr (HasLanes<R>) {
    if (const auto* loops = loops_for<C>(run)) {
      edwards::multiply_points_in_lanes(run, *loops, curve, multiples, scalars, sums);
      return sums;
    }
  }
  run.template each_with_table<Table>(EC_STAGE(u32 row, Table & table) {
    const auto get = [&](u32 j) { return multiples.links.get(row, j); };
    edwards::normalize_odd_multiples(curve, multiples.inverses.get(row), get, table);
    VariableTerms<C, Table> terms(curve, table, scalars.get(row));
    const auto sum = horner_before_last(Form::template of<Loop::kCrowded>(curve.fp), terms);
    sums.put(row, curve.add(sum, curve.group().to_projective(terms.take())));
  });
  return sums;
}

}  // namespace ecbatch::edwards
