// Steps that add up the rows of a chunk, for points and for elements of a field. They are constant
// time in the terms.
#pragma once

#include "core/op/weierstrass/buckets.hpp"

namespace ecbatch {

// Places in scratch: lower + i * stride and upper + i * stride, for each i below the count.
struct Pairs {
  u32 lower, upper, count = 1, stride = 1;
};

// Adds the upper values to the lower. A GPU thread has no registers for a loop of such additions on
// the longest numbers, so each is a stage.
template <class R, class Law>
void add_pairs(R& run, Law law, Scratch<typename Law::Total> values, Pairs pairs) {
  run.each_of(
      pairs.count, EC_STAGE(u32 i) {
        law.add_into(values, pairs.lower + i * pairs.stride, pairs.upper + i * pairs.stride);
      });
}

// `values` has `count` lines of `width`. Adds the other lines to the first.
template <class R, class Law>
void fold(R& run, const Law& law, Scratch<typename Law::Total> values, u32 count, u32 width) {
  while (count > 1) {
    const u32 kept = (count + 1) / 2;
    add_pairs(run, law, values,
              {.lower = 0, .upper = kept * width, .count = (count - kept) * width});
    count = kept;
  }
}

// The first value of the result is the sum of all terms.
template <class R, class Law>
Scratch<typename Law::Total> sum_of_all(R& run, Law law, Scratch<typename Law::Term> terms) {
  constexpr u32 kTermsAThread = 16;
  const auto totals = run.template room<typename Law::Total>(run.most_rows() / kTermsAThread + 1);
  const u32 rows = run.rows(), threads = (rows + kTermsAThread - 1) / kTermsAThread;
  run.each_of(
      threads, EC_STAGE(u32 thread) {
        typename Law::Total total{};
        EC_ROLLED for (u32 row = thread; row < rows; row += threads) {
          total = law.add_term(total, terms.get(row));
        }
        totals.put(thread, total);
      });
  fold(run, law, totals, threads, 1);
  return totals;
}

struct GroupLabels {
  Scratch<u32> by_row;

  template <class Visit>
  EC_INLINE void each(u32 row, Visit visit) const {
    visit(0, by_row.get(row));
  }
};

// A group is a little-endian integer of two to eight bytes.
template <class R>
Buckets sort_into_groups(R& run, Column groups, u32 size) {
  const auto labels = run.template scratch<u32>();
  run.each(EC_STAGE(u32 row) {
    const Cell cell = groups[row];
    u64 group = cell.size >= 2 && cell.size <= 8 ? 0 : size;
    EC_UNROLL for (u32 i = 0; i < 8; ++i) {
      if (i < cell.size) group |= u64{cell.byte(i)} << 8 * i;
    }
    labels.put(row, groups.require(group < size, row, Cause::kRange) ? 2 * u32(group) : kNoBucket);
  });
  return sort_into_buckets(run, GroupLabels{labels},
                           {.terms = run.rows(),
                            .most_terms = run.most_rows(),
                            .labels = 1,
                            .buckets = size,
                            .fullest = run.rows()});
}

template <class R, class Law>
void write_partial_sums(R& run, Law law, Scratch<typename Law::Total> totals, const Batch& batch) {
  const Column out = batch.out;
  run.each_of(batch.sums, EC_STAGE(u32 i) { law.write(out[i], totals.get(i)); });
}

// Of all terms, or of each group if the second operand has them.
template <class R, class Law>
void sum_terms(R& run, Law law, Scratch<typename Law::Term> terms, const Batch& batch) {
  if (!batch.in[1].present) return write_partial_sums(run, law, sum_of_all(run, law, terms), batch);
  const Buckets groups = sort_into_groups(run, batch.in[1], batch.sums);
  const auto totals = run.template room<typename Law::Total>(groups.most_slots);
  add_runs(run, law, terms, groups, totals);
  join_runs(run, law, groups, totals);
  write_partial_sums(run, law, totals, batch);
}

// The second job runs on the CPU.
template <class R>
constexpr bool kAddsPartialSums = !R::kInLockstep;

// For the second job, in which a row has the partial sums of every chunk. They are not validated,
// which would reveal those that are the identity.
template <class Law>
EC_INLINE typename Law::Total sum_of_partials(const Law& law, const Cell& partials) {
  typename Law::Total total{};
  EC_ROLLED for (u64 at = 0; at + law.width() <= partials.size; at += law.width()) {
    total = law.add(total, law.read(partials.part(at, law.width())));
  }
  return total;
}

}  // namespace ecbatch
