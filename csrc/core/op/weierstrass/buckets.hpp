// Sorts the terms of a chunk into buckets by public labels, and adds up each bucket.
//
// A bucket is cut into runs of a bounded length, and a thread adds up one run. The runs are sorted
// by length, so the threads of a warp end together. The runs of one bucket are then added as a
// tree, so a bucket with most of the terms costs no more than its terms do.
#pragma once

#include "core/op/keys/atomics.hpp"
#include "core/op/runner/batch.hpp"

namespace ecbatch {

// A label is a bucket, and an entry a term: either as twice that, plus one if the term is negated.
constexpr u32 kNoBucket = ~0U;

constexpr u32 kLongestRun = 128;

// Longer runs leave fewer sums to keep and to join, but a GPU needs many threads.
template <class R>
constexpr u32 longest_run_for(u32 entries) {
  return !R::kInLockstep ? kLongestRun : entries >> 22 != 0 ? 64 : 32;
}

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
  u32 count, fullest, most_runs, most_slots;
  u32 longest_run;                           // a power of two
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

struct SortingSize {
  u32 terms, most_terms;
  u32 labels;  // of a term, of which no two name the same bucket
  u32 buckets;
  u32 fullest;  // a bound on the terms of one bucket
};

// labels.each(term, visit) calls visit(i, label) for each of a term's labels, the same every time.
template <class R, class Labels>
Buckets sort_into_buckets(R& run, Labels labels, SortingSize size) {
  const auto words = [&](u32 length) {
    return static_cast<u32*>(run.template room<u32>(length).data());
  };
  const u32 most_entries = size.most_terms * size.labels, count = size.buckets;
  const u32 longest = longest_run_for<R>(most_entries), counters = count + 2 * (longest + 1) + 2;
  Buckets buckets{};
  buckets.count = count;
  buckets.fullest = size.fullest;
  buckets.longest_run = longest;
  buckets.most_slots = count + most_entries / longest;
  buckets.most_runs = most_entries < buckets.most_slots ? most_entries : buckets.most_slots;
  buckets.sizes = words(counters);
  buckets.first_entries = words(count);
  buckets.first_slots = words(count);
  buckets.entries = words(most_entries);
  buckets.runs = static_cast<BucketRun*>(run.template room<BucketRun>(buckets.most_runs).data());
  const auto ranks = run.template room<u32>(size.most_terms, size.labels);
  if (run.rows() == 0) return buckets;
  buckets.runs_by_length = buckets.sizes + count;
  buckets.placed_by_length = buckets.runs_by_length + longest + 1;
  buckets.entries_taken = buckets.placed_by_length + longest + 1;
  buckets.slots_taken = buckets.entries_taken + 1;

  run.each_of(counters, EC_STAGE(u32 i) { buckets.sizes[i] = 0; });
  run.each_of(
      size.terms, EC_STAGE(u32 term) {
        labels.each(term, [&](u32 i, u32 label) {
          if (label != kNoBucket) ranks.put(term, count_in_chunk(buckets.sizes + label / 2), i);
        });
      });
  // The buckets may lie in any order, which spares a prefix sum.
  run.each_of(
      count, EC_STAGE(u32 bucket) {
        const u32 terms = buckets.sizes[bucket];
        if (terms == 0) return;
        const u32 full = (terms - 1) / longest;
        buckets.first_entries[bucket] = add_in_chunk(buckets.entries_taken, terms);
        count_in_chunk(buckets.runs_by_length + terms - full * longest);
        if (full == 0) return;
        buckets.first_slots[bucket] = add_in_chunk(buckets.slots_taken, full);
        add_in_chunk(buckets.runs_by_length + longest, full);
      });
  run.each_of(
      1, EC_STAGE(u32 /*only*/) {
        u32 longer = 0;
        EC_ROLLED for (u32 length = longest; length > 0; --length) {
          buckets.placed_by_length[length] = longer;
          longer += buckets.runs_by_length[length];
        }
        buckets.runs_by_length[0] = longer;
      });
  run.each_of(
      size.terms, EC_STAGE(u32 term) {
        labels.each(term, [&](u32 i, u32 label) {
          if (label == kNoBucket) return;
          const u32 rank = ranks.get(term, i);
          buckets.entries[buckets.first_entries[label / 2] + rank] = 2 * term + label % 2;
          if ((rank & (longest - 1)) != 0) return;
          const BucketRun begun{label / 2, rank / longest};
          buckets.runs[count_in_chunk(buckets.placed_by_length + buckets.length(begun))] = begun;
        });
      });
  return buckets;
}

// A Law has the types Term and Total, whose default values are the identity; add_term(total, term),
// add(total, total), add_into(totals, lower, upper) and negate_if(flag, term). If kIsLong, a GPU
// thread has no registers for a loop of add_into().
template <class Law, class Terms>
EC_INLINE typename Law::Total sum_of_run(const Law& law, const Terms& terms, const Buckets& buckets,
                                         BucketRun run) {
  const u32* entries = buckets.entries_of(run);
  typename Law::Total total{};
  EC_ROLLED for (u32 i = 0, length = buckets.length(run); i < length; ++i) {
    total = law.add_term(total, law.negate_if(entries[i] % 2 != 0, terms.get(entries[i] / 2)));
  }
  return total;
}

template <class R, class Law, class Terms>
void add_runs(R& run, Law law, Terms terms, Buckets buckets, Scratch<typename Law::Total> totals) {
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
  // A thread joins so many sums at each level of the tree.
  constexpr u32 kBranches = Law::kIsLong ? 2 : 8;
  for (u32 gap = 1; u64{gap} * buckets.longest_run < buckets.fullest; gap *= kBranches) {
    run.each_of(
        buckets.most_runs, EC_STAGE(u32 i) {
          if (i >= buckets.run_count()) return;
          const BucketRun lower = buckets.runs[i];
          if ((lower.index & (kBranches * gap - 1)) != 0) return;
          const u32 last = (buckets.sizes[lower.bucket] - 1) / buckets.longest_run;
          EC_ROLLED for (u32 branch = 1; branch < kBranches; ++branch) {
            const u32 upper = lower.index + branch * gap;
            if (upper > last) return;
            law.add_into(totals, buckets.slot(lower), buckets.slot({lower.bucket, upper}));
          }
        });
  }
}

}  // namespace ecbatch
