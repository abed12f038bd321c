// The batch verification of BIP-340. Each row has the equation R + e P - s G = 0. A set of rows is
// checked by the sum of their equations, each times a random weight of 128 bits. The order of the
// group is prime, so a set with a false equation passes for at most one value of that row's weight.
// runtime/batch_verification.hpp says which rows are checked so.
#pragma once

#include "core/op/hash/hashing.hpp"
#include "core/op/weierstrass/pippenger.hpp"

namespace ecbatch {

// Of all rows. Those that are bad by now are left out.
template <class C>
struct SchnorrEquations {
  Scratch<typename C::Point> commitments, keys;    // R and P
  Scratch<typename C::Int> challenges, responses;  // e, which is not yet reduced, and s
};

// By the GLV method every term has a scalar of half the length. A row has three: R, and the two of
// P. The two of G come after the rows of a set.
template <class C>
struct SetTerms {
  using Int = typename C::Int;
  using Point = typename C::Point;
  static constexpr u32 kARow = 3, kASet = 2;
  // The halves of a scalar are below 2^129.
  static constexpr u32 kBits = 130;

  PublicTerms<C> all;
  u32 set_rows;

  // Of that row of the set; or, for the one after its last, of the generator.
  EC_INLINE u32 first_of(u32 set, u32 row) const { return set * all.a_sum + kARow * row; }

  EC_INLINE void put_split(const C& curve, u32 first, const Int& k, const Point& point) const {
    const auto halves = curve.glv.split(k);
    put_signed(curve, first, halves.u, point);
    put_signed(curve, first + 1, halves.v, {curve.fp.mul(point.x, curve.glv.beta), point.y});
  }

  EC_INLINE void put_signed(const C& curve, u32 term, const Int& k, const Point& point) const {
    const Mask is_negative = Mask::from_bit(top_bits<1>(k));
    all.put(curve, term, select(is_negative, Int{} - k, k), is_negative, point);
  }
};

// Sets of equal length, with at most so many rows.
template <class C, class R>
SetTerms<C> room_for_sets(R& run, u32 most_set_rows) {
  using Terms = SetTerms<C>;
  const u32 sets = (run.most_rows() + most_set_rows - 1) / most_set_rows;
  const u32 set_rows = (run.most_rows() + sets - 1) / sets;
  const u32 a_set = Terms::kARow * set_rows + Terms::kASet, count = sets * a_set;
  const auto points = run.template room<typename C::Point>(count);
  return {{.scalars = run.template room<typename C::Int>(count),
           .points = {static_cast<typename C::Point*>(points.data())},
           .count = count,
           .sums = sets,
           .a_sum = a_set,
           .bits = Terms::kBits},
          set_rows};
}

// Sets the terms of the rows, and replaces each s with its product by the row's weight.
template <class R, class C>
void weigh_equations(R& run, const C& curve, const Batch& batch, SchnorrEquations<C> given,
                     SetTerms<C> terms) {
  using Int = typename C::Int;
  const auto random = Hashing<R>::random_scalars(run, batch, curve.order());
  const Column out = batch.out;
  const u32 rows = run.rows();
  run.each_of(
      terms.all.sums * terms.set_rows, EC_STAGE(u32 row) {
        const u32 first = terms.first_of(row / terms.set_rows, row % terms.set_rows);
        if (row >= rows || !out.is_good(row)) {
          EC_UNROLL for (u32 i = 0; i < terms.kARow; ++i) terms.all.scalars.put(first + i, Int{});
          if (row < rows) given.responses.put(row, Int{});
          return;
        }
        const auto& fn = curve.fn;
        const Int drawn = declassify(Disclosure::kWeight, random.get(row));
        const Int weight = slice<Int>(drawn, Int::kWords / 2);
        const auto factor = fn.encode(weight);
        const Int of_key = fn.mul(unscaled(fn, given.challenges.get(row)), factor).value;
        terms.put_signed(curve, first, weight, given.commitments.get(row));
        terms.put_split(curve, first + 1, of_key, given.keys.get(row));
        given.responses.put(row, fn.mul({given.responses.get(row)}, factor).value);
      });
}

// Sets the terms of the generator: minus the sum of each set's `products`, which it uses up.
template <class R, class C>
void weigh_generator(R& run, const C& curve, Scratch<typename C::Int> products, SetTerms<C> terms) {
  constexpr u32 kValuesAThread = 24;
  const u32 rows = run.rows(), sets = terms.all.sums, set_rows = terms.set_rows;
  // Each stage adds the later values of a set to those that it keeps.
  for (u32 count = set_rows, kept = 0; count > 1; count = kept) {
    kept = (count + kValuesAThread - 1) / kValuesAThread;
    run.each_of(
        sets * kept, EC_STAGE(u32 i) {
          const u32 start = i / kept * set_rows, first = start + i % kept;
          typename C::Fn::Element total{};
          for (u32 row = first; row < start + count && row < rows; row += kept) {
            total = curve.fn.add(total, {products.get(row)});
          }
          if (first < rows) products.put(first, total.value);
        });
  }
  run.each_of(
      sets, EC_STAGE(u32 set) {
        typename C::Fn::Element total{};
        if (set * set_rows < rows) total = curve.fn.neg({products.get(set * set_rows)});
        terms.put_split(curve, terms.first_of(set, set_rows), total.value, curve.generator);
      });
}

// Gives Cause::kRetry to the good rows of each set that fails.
template <class R, class C>
void check_sets(R& run, const C& curve, const Batch& batch, const SchnorrEquations<C>& equations) {
  const SetTerms<C> terms = room_for_sets<C>(run, batch.options.set_rows);
  weigh_equations(run, curve, batch, equations, terms);
  weigh_generator(run, curve, equations.responses, terms);
  const SpacedSums<C> sums = sums_of_terms_vartime(run, curve, terms.all, batch.in[Batch::kSeed]);
  const Column out = batch.out;
  const u32 set_rows = terms.set_rows;
  run.each(EC_STAGE(u32 row) {
    out.require(sums.get(row / set_rows).is_infinity().vartime(), row, Cause::kRetry);
  });
}

}  // namespace ecbatch
