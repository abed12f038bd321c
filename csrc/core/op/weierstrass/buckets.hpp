// Sorts the rows of a chunk into buckets by public keys, and adds up each bucket.
//
// A bucket is cut into runs of a bounded length, and a thread adds up one run. The runs are sorted
// by length, so the threads of a warp end together. The runs of one bucket are then added as a
// tree, so a bucket with most of the rows costs no more than its rows do.
#pragma once

#include "core/op/keys/atomics.hpp"
#include "core/op/runner/batch.hpp"

namespace ecbatch {

// A key is a bucket, and an entry a row: either as twice that, plus one if the row is negated.
constexpr u32 kNoBucket = ~0U;

template <class R>
constexpr u32 kLongestRun = R::kInLockstep ? 32 : 128;

// On the host, one thread has all rows of a chunk.
EC_INLINE u32 add_in_chunk(u32* word, u32 amount) {
#ifdef __CUDA_ARCH__
  return shared_add(word, amount);
#else
  return (*word += amount) - amount;
#endif
}

EC_INLINE u32 count_in_chunk(u32* word) {
#ifdef __CUDA_ARCH__
  return take_number(word);
#else
  return (*word)++;
#endif
}

struct BucketRun {
  u32 bucket, index;
};

struct Buckets {
  u32 count, longest_run, most_runs, most_slots;
  u32 *sizes, *first_entries, *first_slots;  // by bucket
  u32 *runs_by_length, *placed_by_length;    // the number of all runs is at the length zero
  u32 *entries_taken, *slots_taken;
  u32* entries;
  BucketRun* runs;  // the longest first

  EC_INLINE u32 run_count() const { return runs_by_length[0]; }

  EC_INLINE u32 length(BucketRun run) const {
    const u32 rest = sizes[run.bucket] - run.index * longest_run;
    return rest < longest_run ? rest : longest_run;
  }

  EC_INLINE const u32* entries_of(BucketRun run) const {
    return entries + first_entries[run.bucket] + run.index * longest_run;
  }

  // Where its sum goes. That of a bucket's first run is at the bucket's own number.
  EC_INLINE u32 slot(BucketRun run) const {
    return run.index == 0 ? run.bucket : count + first_slots[run.bucket] + run.index - 1;
  }
};

// Each row has `items` keys, of which no two name the same bucket.
template <class R>
Buckets sort_into_buckets(R& run, Scratch<u32> keys, u32 items, u32 count) {
  constexpr u32 kLongest = kLongestRun<R>;
  const auto words = [&](u32 length) {
    return static_cast<u32*>(run.template room<u32>(length).data());
  };
  const u32 most_entries = run.most_rows() * items, counters = count + 2 * (kLongest + 1) + 2;
  Buckets buckets{};
  buckets.count = count;
  buckets.longest_run = kLongest;
  buckets.most_slots = count + most_entries / kLongest;
  buckets.most_runs = most_entries < buckets.most_slots ? most_entries : buckets.most_slots;
  buckets.sizes = words(counters);
  buckets.first_entries = words(count);
  buckets.first_slots = words(count);
  buckets.entries = words(most_entries);
  buckets.runs = static_cast<BucketRun*>(run.template room<BucketRun>(buckets.most_runs).data());
  const auto ranks = run.template scratch<u32>(items);
  if (run.rows() == 0) return buckets;
  buckets.runs_by_length = buckets.sizes + count;
  buckets.placed_by_length = buckets.runs_by_length + kLongest + 1;
  buckets.entries_taken = buckets.placed_by_length + kLongest + 1;
  buckets.slots_taken = buckets.entries_taken + 1;

  run.each_of(counters, EC_STAGE(u32 i) { buckets.sizes[i] = 0; });
  run.each(EC_STAGE(u32 row) {
    EC_ROLLED for (u32 item = 0; item < items; ++item) {
      const u32 key = keys.get(row, item);
      if (key != kNoBucket) ranks.put(row, count_in_chunk(buckets.sizes + key / 2), item);
    }
  });
  // The buckets may lie in any order, which spares a prefix sum.
  run.each_of(
      count, EC_STAGE(u32 bucket) {
        const u32 size = buckets.sizes[bucket];
        if (size == 0) return;
        const u32 full = (size - 1) / kLongest;
        buckets.first_entries[bucket] = add_in_chunk(buckets.entries_taken, size);
        count_in_chunk(buckets.runs_by_length + size - full * kLongest);
        if (full == 0) return;
        buckets.first_slots[bucket] = add_in_chunk(buckets.slots_taken, full);
        add_in_chunk(buckets.runs_by_length + kLongest, full);
      });
  run.each_of(
      1, EC_STAGE(u32 /*only*/) {
        u32 longer = 0;
        EC_ROLLED for (u32 length = kLongest; length > 0; --length) {
          buckets.placed_by_length[length] = longer;
          longer += buckets.runs_by_length[length];
        }
        buckets.runs_by_length[0] = longer;
      });
  run.each(EC_STAGE(u32 row) {
    EC_ROLLED for (u32 item = 0; item < items; ++item) {
      const u32 key = keys.get(row, item);
      if (key == kNoBucket) continue;
      const u32 rank = ranks.get(row, item);
      buckets.entries[buckets.first_entries[key / 2] + rank] = 2 * row + key % 2;
      if (rank % kLongest != 0) continue;
      const BucketRun begun{key / 2, rank / kLongest};
      buckets.runs[count_in_chunk(buckets.placed_by_length + buckets.length(begun))] = begun;
    }
  });
  return buckets;
}

// A Law has the types Term and Total, whose default values are the identity; add_term(total, term),
// add(total, total), add_into(totals, lower, upper) and negate_if(flag, term).
template <class Law>
EC_INLINE typename Law::Total sum_of_run(const Law& law, Scratch<typename Law::Term> terms,
                                         const Buckets& buckets, BucketRun run) {
  const u32* entries = buckets.entries_of(run);
  typename Law::Total total{};
  EC_ROLLED for (u32 i = 0, length = buckets.length(run); i < length; ++i) {
    total = law.add_term(total, law.negate_if(entries[i] % 2 != 0, terms.get(entries[i] / 2)));
  }
  return total;
}

template <class R, class Law>
void add_runs(R& run, Law law, Scratch<typename Law::Term> terms, Buckets buckets,
              Scratch<typename Law::Total> totals) {
  run.each_of(
      buckets.most_runs, EC_STAGE(u32 i) {
        if (i >= buckets.run_count()) return;
        totals.put(buckets.slot(buckets.runs[i]), sum_of_run(law, terms, buckets, buckets.runs[i]));
      });
}

// `totals` has most_slots values, and the sum of each run. Leaves that of each bucket at its
// number.
template <class R, class Law>
void join_runs(R& run, Law law, Buckets buckets, Scratch<typename Law::Total> totals) {
  run.each_of(
      buckets.count, EC_STAGE(u32 bucket) {
        if (buckets.sizes[bucket] == 0) totals.put(bucket, {});
      });
  for (u32 gap = 1; gap * buckets.longest_run < run.rows(); gap *= 2) {
    run.each_of(
        buckets.most_runs, EC_STAGE(u32 i) {
          if (i >= buckets.run_count()) return;
          const BucketRun upper = buckets.runs[i];
          if (upper.index % (2 * gap) != gap) return;
          const u32 lower = buckets.slot({upper.bucket, upper.index - gap});
          law.add_into(totals, lower, buckets.slot(upper));
        });
  }
}

}  // namespace ecbatch
