#include "runtime/batch_verification.hpp"

#include <cstring>
#include <span>

#include "runtime/counters.hpp"
#include "runtime/entropy.hpp"

namespace ecbatch {
namespace {

// A check costs half or more of what its rows do one by one. If a third of all sets have a forgery,
// where sets stop gaining, a sample passes once in five tries; if two thirds, once in 400.
constexpr u64 kSampledSets = 8, kMostForgedSets = 1;

// A status that Column::require() of the result gives.
constexpr u8 kInFailedSet = u8(Cause::kRetry);

std::span<u8> statuses_of(const Job& job, RowSpan span) {
  return {job.batch.out.status + span.first, span.rows};
}

// One set from each of so many equal parts of the span, and the rows that are left.
struct Sample {
  std::array<RowSpan, kSampledSets> sets{};
  RowSpans rest;

  Sample(RowSpan span, u64 set_rows) {
    std::array<u64, kSampledSets> random{};
    draw_entropy(random.data(), sizeof random);
    const u64 all = span.rows / set_rows;
    u64 next = span.first;
    for (u64 i = 0; i < kSampledSets; ++i) {
      const u64 first = all * i / kSampledSets, end = all * (i + 1) / kSampledSets;
      sets.at(i) = {span.first + (first + random.at(i) % (end - first)) * set_rows, set_rows};
      rest.add({next, sets.at(i).first - next});
      next = sets.at(i).end();
    }
    rest.add({next, span.end() - next});
  }

  // Verifies the sets.
  bool has_forgeries(const Job& job, const Verifiers& run) const {
    RowSpans spans;
    for (const RowSpan set : sets) spans.add(set);
    if (!run.one_by_one(job, spans)) return false;
    const auto is_forged = [](u8 status) {
      return status % (1 << kCauseBits) == u8(Cause::kMismatch);
    };
    const auto has_any = [&](RowSpan set) {
      return std::ranges::any_of(statuses_of(job, set), is_forged);
    };
    return u64(std::ranges::count_if(sets, has_any)) > kMostForgedSets;
  }
};

// Also clears their statuses. Rows that are less than a set apart go together, with those between
// them. Otherwise malformed rows could cut a set into many spans, each a chunk of its own.
RowSpans take_failed_rows(const Job& job, RowSpan span) {
  u8* const status = job.batch.out.status;
  RowSpans failed;
  for (u64 row = span.first; row < span.end();) {
    const void* const found = std::memchr(status + row, kInFailedSet, span.end() - row);
    if (found == nullptr) break;
    const u64 first = static_cast<const u8*>(found) - status;
    u64 end = first + 1;
    for (row = first; row < span.end() && row < end + job.batch.options.set_rows; ++row) {
      if (status[row] != kInFailedSet) continue;
      status[row] = 0;
      end = row + 1;
    }
    failed.add({first, end - first});
  }
  return failed;
}

}  // namespace

bool gains_by_sets(const Job& job, RowSpan span, const SetLimits& limits) {
  if (job.batch.keys != nullptr || job.batch.in[0].single) return false;
  const u64 fewest = std::max(limits.fewest_rows, 2 * kSampledSets * limits.set_rows);
  return job.batch.options.set_rows != 0 || span.rows >= fewest;
}

void verify_in_sets(const Job& job, RowSpan span, const SetLimits& limits, const Verifiers& run) {
  Job in_sets = job;
  RowSpans rest = span;
  if (job.batch.options.set_rows == 0) {
    const Sample sample(span, limits.set_rows);
    rest = sample.rest;
    if (sample.has_forgeries(job, run)) {
      run.one_by_one(job, rest);
      return;
    }
    in_sets.batch.options.set_rows = limits.set_rows;
  }

  RowSpans failed;
  try {
    if (run.in_sets(in_sets, rest)) failed = take_failed_rows(in_sets, span);
  } catch (...) {
    // A job that starts again for lack of memory keeps its statuses.
    std::ranges::replace(statuses_of(job, span), kInFailedSet, u8{0});
    throw;
  }
  rows_settled_in_sets += rest.rows() - std::min(rest.rows(), failed.rows());
  if (failed.rows() == 0) return;
  Job again = job;
  again.is_counted = false;
  run.one_by_one(again, failed);
}

}  // namespace ecbatch
