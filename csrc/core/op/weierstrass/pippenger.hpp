// Multi-scalar multiplication of public scalars and points by Pippenger's method. A scalar is cut
// into signed digits, and its point goes in the bucket of each digit's window and size. So a term
// costs one addition a window, and the buckets are multiplied once for the chunk.
#pragma once

#include "core/op/steps/packs.hpp"
#include "core/op/weierstrass/buckets.hpp"
#include "core/op/weierstrass/point_law.hpp"

namespace ecbatch {

struct BucketWindows {
  u32 bits, count;

  // Bucket j of a window is for the digits j + 1 and -(j + 1).
  EC_INLINE u32 buckets_each() const { return 1U << (bits - 1); }

  // Those that cost least, if a bucket takes as long as `bucket_cost` terms do.
  static BucketWindows best_for(u32 terms, u32 scalar_bits, u32 bucket_cost) {
    const auto cost = [&](BucketWindows windows) {
      return u64{windows.count} * (terms + bucket_cost * windows.buckets_each());
    };
    BucketWindows best{1, scalar_bits};
    for (u32 bits = 2; bits <= 16; ++bits) {
      const BucketWindows other{bits, (scalar_bits + bits - 1) / bits};
      if (cost(other) < cost(best)) best = other;
    }
    return best;
  }
};

// Points that are read in no order. Unlike in scratch, each lies in one place, so a GPU thread
// fetches half as many sectors.
template <class Point>
struct GatheredPoints {
  Point* all;

  EC_INLINE const Point& get(u32 i) const { return all[i]; }
};

// The terms of several sums, `a_sum` for each in turn. The last may have fewer.
template <class C>
struct PublicTerms {
  Scratch<typename C::Int>
      scalars;  // each below 2^(bits - 1), which leaves a bit for the last carry
  GatheredPoints<typename C::Point> points;
  u32 count, sums, a_sum, bits;

  // The scalar is minus `size` if `is_negative`. A point at infinity needs the scalar zero.
  EC_INLINE void put(const C& curve, u32 term, const typename C::Int& size, Mask is_negative,
                     const typename C::Point& point) const {
    scalars.put(term, size);
    points.all[term] = {point.x, select(is_negative, curve.fp.neg(point.y), point.y)};
  }
};

// A term's buckets: one for each signed digit of its scalar that is not zero.
template <class Int>
struct DigitLabels {
  Scratch<Int> scalars;
  BucketWindows windows;
  u32 a_sum;

  template <class Visit>
  EC_INLINE void each(u32 term, Visit visit) const {
    const Int scalar = scalars.get(term);
    u32 limbs[Int::kLimbs + 1] = {};
    EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) limbs[i] = scalar.limb(i);

    const u32 half = windows.buckets_each(), first_window = term / a_sum * windows.count;
    u32 carry = 0;
    EC_ROLLED for (u32 window = 0; window < windows.count; ++window) {
      const u32 digit = (limbs[0] & (2 * half - 1)) + carry;
      EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) {
        limbs[i] = limbs[i] >> windows.bits | limbs[i + 1] << (32 - windows.bits);
      }
      carry = digit > half ? 1 : 0;
      const u32 size = carry != 0 ? 2 * half - digit : digit;
      const u32 bucket = (first_window + window) * half + size - 1;
      visit(window, size == 0 ? kNoBucket : 2 * bucket + carry);
    }
    EC_ASSERT(carry == 0);
  }
};

// sum_of_run() by the shorter formula, which gives infinity for equal or opposite points. Its x is
// then the square of the difference of their y, and so tells which they were.
template <class C>
EC_INLINE typename C::Sum sum_of_run_vartime(const C& curve,
                                             GatheredPoints<typename C::Point> points,
                                             const Buckets& buckets, BucketRun run) {
  const u32* entries = buckets.entries_of(run);
  const auto group = curve.group();
  const auto term = [&](u32 i) {
    return group.negate_if(Mask::from_bit(entries[i] % 2), points.get(entries[i] / 2));
  };
  typename C::Sum total{};
  EC_ROLLED for (u32 i = 0, length = buckets.length(run); i < length; ++i) {
    if (total.is_infinity().vartime()) {
      total = group.to_xyzz(term(i));
      continue;
    }
    total = curve.template group_for_loops<Loop::kCrowded>().add_distinct(total, term(i));
    if (total.is_infinity().vartime() && is_zero(total.x).vartime()) {
      total = group.to_xyzz(group.twice(group.to_jacobian(term(i))));
    }
  }
  return total;
}

template <class R, class C>
void add_runs_vartime(R& run, PointLaw<C> law, GatheredPoints<typename C::Point> points,
                      Buckets buckets, Scratch<typename C::Sum> totals) {
  if constexpr (PointLaw<C>::kIsLong) {
    add_runs(run, law, points, buckets, totals);
  } else {
    run.each_of(
        buckets.most_runs, EC_STAGE(u32 i) {
          if (i >= buckets.run_count()) return;
          const BucketRun its_run = buckets.runs[i];
          totals.put(buckets.slot(its_run),
                     sum_of_run_vartime(law.curve, points, buckets, its_run));
        });
  }
}

// add_runs(), eight runs of one length at a time.
//
// These additions are incomplete, and fail on a point that comes twice. Once one has failed, each
// run starts at a point that the seed chooses, and so the terms cannot, which is taken off again.
// Scalar code does what still fails.
template <class R, class C>
void add_runs_in_lanes(R& run, const lanes::Loops<C>& loops, const PointLaw<C>& law,
                       GatheredPoints<typename C::Point> points, const Buckets& buckets,
                       Scratch<typename C::Sum> totals, const Column& seed) {
  using Sum = typename C::Sum;
  const lanes::Setting<C> setting{law.curve};
  std::optional<Sum> start;
  const auto choose_start = [&] {
    const u32 bits = declassify(Disclosure::kWeight, seed[0].word(0));
    Sum multiple = law.add_term({}, law.curve.generator);
    for (int bit = 0; bit < 32; ++bit) {
      multiple = law.add(multiple, multiple);
      if ((bits >> bit & 1) != 0) multiple = law.add_term(multiple, law.curve.generator);
    }
    start = multiple;
  };

  const auto add_pack = [&](PackRows runs, u32 length) {
    EntryList<typename C::Point, kLongestRun> list;
    for (u32 lane = 0; lane < lanes::kLanes; ++lane) {
      const u32* entries = buckets.entries_of(buckets.runs[runs.row(lane)]);
      for (u32 i = 0; i < length; ++i) {
        list.set(i, lane, &points.get(entries[i] / 2), Mask::from_bit(entries[i] % 2));
      }
    }
    Sum found[lanes::kLanes];
    const auto has_failed = [](const Sum& sum) { return sum.is_infinity().vartime(); };
    if (!start) {
      loops.add_entries(setting, list.data(), length, nullptr, runs.in(found));
      if (std::any_of(found, found + runs.count, has_failed)) choose_start();
    }
    if (start) {
      const auto starts = lanes::Pack<const Sum>::repeating(*start);
      loops.add_entries(setting, list.data(), length, &starts, runs.in(found));
    }
    for (u32 i = 0; i < runs.count; ++i) {
      const BucketRun its_run = buckets.runs[runs.first + i];
      if (has_failed(found[i])) {
        found[i] = sum_of_run(law, points, buckets, its_run);
      } else if (start) {
        found[i] = law.add(found[i], {start->x, law.curve.fp.neg(start->y), start->zz, start->zzz});
      }
      totals.put(buckets.slot(its_run), found[i]);
    }
  };

  u32 next = 0;
  run.each_of(buckets.most_runs, [&](u32 i) {
    if (i != next || i >= buckets.run_count()) return;
    const u32 length = buckets.length(buckets.runs[i]);
    next = std::min(i + lanes::kLanes, buckets.placed_by_length[length]);
    add_pack({i, next - i}, length);
  });
}

// Leaves the sum of (j + 1) times bucket j in each window's first bucket.
//
// Each step adds the upper half of the buckets to the lower, and goes on halving the upper halves
// that earlier steps left behind. In the end bucket 0 has the sum of all, and bucket 2^t that of
// those whose j has the bit t. That is two additions a bucket, and only one a step in a row.
template <class R, class C>
void weigh_buckets(R& run, PointLaw<C> law, Scratch<typename C::Sum> buckets,
                   BucketWindows windows) {
  const u32 each = windows.buckets_each();
  for (u32 half = each / 2, parts = 1; half > 0; half /= 2, ++parts) {
    run.each_of(
        windows.count * parts * half, EC_STAGE(u32 i) {
          const u32 window = i / half / parts, part = i / half % parts;
          const u32 at = window * each + (part == 0 ? 0 : half << part) + i % half;
          law.add_into(buckets, at, at + half);
        });
  }
  apply_horner(run, law, buckets,
               {.top = each / 2, .gap = 0, .bits = 1, .count = windows.count, .stride = each});
}

template <class C>
struct SpacedSums {
  Scratch<typename C::Sum> values;
  u32 stride;

  EC_INLINE typename C::Sum get(u32 sum) const { return values.get(sum * stride); }
};

template <class R, class C>
SpacedSums<C> sums_of_terms_vartime(R& run, const C& curve, const PublicTerms<C>& terms,
                                    [[maybe_unused]] const Column& seed) {
  const PointLaw<C> law{curve};
  const lanes::Loops<C>* loops = nullptr;
  if constexpr (HasLanes<R>) loops = loops_for<C>(run);
  // The buckets are weighed by scalar code, also where the terms are added in the lanes.
  const u32 bucket_cost = loops != nullptr ? 16 : 4;
  const auto windows = BucketWindows::best_for(terms.a_sum, terms.bits, bucket_cost);
  const u32 stride = windows.count * windows.buckets_each();

  const DigitLabels<typename C::Int> labels{terms.scalars, windows, terms.a_sum};
  const Buckets buckets = sort_into_buckets(run, labels,
                                            {.terms = terms.count,
                                             .most_terms = terms.sums * terms.a_sum,
                                             .labels = windows.count,
                                             .buckets = terms.sums * stride,
                                             .fullest = std::min(terms.count, terms.a_sum)});
  const auto totals = run.template room<typename C::Sum>(buckets.most_slots);
  if (loops == nullptr) {
    add_runs_vartime(run, law, terms.points, buckets, totals);
  } else if constexpr (HasLanes<R>) {
    add_runs_in_lanes(run, *loops, law, terms.points, buckets, totals, seed);
  }
  join_runs(run, law, buckets, totals);
  weigh_buckets(run, law, totals, {windows.bits, terms.sums * windows.count});
  join_windows(run, law, totals, {windows.count, windows.buckets_each(), windows.bits, terms.sums});
  return {totals, stride};
}

// The first value of the result is the sum. A scalar above n / 2 is negated with its point.
template <class R, class C>
Scratch<typename C::Sum> sum_of_multiples_vartime(R& run, const C& curve,
                                                  Scratch<typename C::Int> scalars,
                                                  Scratch<typename C::Point> points,
                                                  const Column& seed) {
  using Point = typename C::Point;
  const auto room = R::kInLockstep ? run.template scratch<Point>() : points;
  const PublicTerms<C> terms{.scalars = scalars,
                             .points = {static_cast<Point*>(room.data())},
                             .count = run.rows(),
                             .sums = 1,
                             .a_sum = run.most_rows(),
                             .bits = curve.n_length.bits()};
  run.each(EC_STAGE(u32 row) {
    const Point point = points.get(row);
    const auto given = scalars.get(row) & ~point.is_infinity(), opposite = curve.order() - given;
    const Mask flipped = is_below(opposite, given);
    terms.put(curve, row, select(flipped, opposite, given), flipped, point);
  });
  return sums_of_terms_vartime(run, curve, terms, seed).values;
}

}  // namespace ecbatch
