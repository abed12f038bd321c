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
  static BucketWindows best_for(u32 rows, u32 scalar_bits, u32 bucket_cost) {
    const auto cost = [&](BucketWindows windows) {
      return u64{windows.count} * (rows + bucket_cost * windows.buckets_each());
    };
    BucketWindows best{1, scalar_bits};
    for (u32 bits = 2; bits <= 16; ++bits) {
      const BucketWindows other{bits, (scalar_bits + bits - 1) / bits};
      if (cost(other) < cost(best)) best = other;
    }
    return best;
  }
};

// A scalar above n / 2 is negated with its point. That frees the top bit for the last carry.
template <class R, class C>
Scratch<u32> bucket_keys(R& run, const C& curve, Scratch<typename C::Int> scalars,
                         Scratch<typename C::Point> points, BucketWindows windows) {
  using Int = typename C::Int;
  const auto keys = run.template scratch<u32>(windows.count);
  const Int order = curve.order();
  run.each(EC_STAGE(u32 row) {
    const Int given = scalars.get(row) & ~points.get(row).is_infinity(), opposite = order - given;
    const Mask flipped = is_below(opposite, given);
    const Int scalar = select(flipped, opposite, given);
    u32 limbs[Int::kLimbs + 1] = {};
    EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) limbs[i] = scalar.limb(i);

    const u32 half = windows.buckets_each();
    u32 carry = 0;
    EC_ROLLED for (u32 window = 0; window < windows.count; ++window) {
      const u32 digit = (limbs[0] & (2 * half - 1)) + carry;
      EC_UNROLL for (int i = 0; i < Int::kLimbs; ++i) {
        limbs[i] = limbs[i] >> windows.bits | limbs[i + 1] << (32 - windows.bits);
      }
      carry = digit > half ? 1 : 0;
      const u32 size = carry != 0 ? 2 * half - digit : digit;
      const u32 negated = (carry ^ flipped.as<u32>()) & 1;
      keys.put(row, size == 0 ? kNoBucket : 2 * (window * half + size - 1) + negated, window);
    }
    EC_ASSERT(carry == 0);
  });
  return keys;
}

// add_runs(), eight runs of one length at a time.
//
// These additions are incomplete, and fail on a point that comes twice. Once one has failed, each
// run starts at an arbitrary point, which is taken off again. Scalar code does what still fails.
template <class R, class C>
void add_runs_in_lanes(R& run, const lanes::Loops<C>& loops, const PointLaw<C>& law,
                       Scratch<typename C::Point> points, const Buckets& buckets,
                       Scratch<typename C::Sum> totals) {
  using Sum = typename C::Sum;
  const lanes::Setting<C> setting{law.curve};
  std::optional<Sum> start;
  const auto choose_start = [&] {  // a Fibonacci multiple of the generator
    Sum before{}, last = law.curve.group().to_xyzz(law.curve.generator);
    for (int i = 0; i < 100; ++i) before = std::exchange(last, law.add(before, last));
    start = last;
  };

  const auto add_pack = [&](PackRows runs, u32 length) {
    EntryList<typename C::Point, kLongestRun<R>> list;
    for (u32 lane = 0; lane < lanes::kLanes; ++lane) {
      const u32* entries = buckets.entries_of(buckets.runs[runs.row(lane)]);
      for (u32 i = 0; i < length; ++i) {
        list.set(i, lane, &points.at(entries[i] / 2), Mask::from_bit(entries[i] % 2));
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
  for (u32 upper = each / 2; upper > 0; upper /= 2) {
    add_shifted(run, law, buckets, {upper / 2, upper, windows.count, each}, upper > 1 ? 1 : 0);
  }
}

// The first value of the result is the sum.
template <class R, class C>
Scratch<typename C::Sum> sum_of_multiples_vartime(R& run, const C& curve,
                                                  Scratch<typename C::Int> scalars,
                                                  Scratch<typename C::Point> points) {
  const PointLaw<C> law{curve};
  const lanes::Loops<C>* loops = nullptr;
  if constexpr (HasLanes<R>) loops = loops_for<C>(run);
  // The buckets are weighed by scalar code, also where the terms are added in the lanes.
  const u32 bucket_cost = loops != nullptr ? 16 : 4;
  const auto windows = BucketWindows::best_for(run.most_rows(), curve.n_length.bits(), bucket_cost);

  const auto keys = bucket_keys(run, curve, scalars, points, windows);
  const Buckets buckets =
      sort_into_buckets(run, keys, windows.count, windows.count * windows.buckets_each());
  const auto totals = run.template room<typename C::Sum>(buckets.most_slots);
  if (loops == nullptr) {
    add_runs(run, law, points, buckets, totals);
  } else if constexpr (HasLanes<R>) {
    add_runs_in_lanes(run, *loops, law, points, buckets, totals);
  }
  join_runs(run, law, buckets, totals);
  weigh_buckets(run, law, totals, windows);
  join_windows(run, law, totals, windows.count, windows.buckets_each(), windows.bits);
  return totals;
}

}  // namespace ecbatch
