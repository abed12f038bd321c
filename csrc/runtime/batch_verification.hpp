// Verifies a long span of rows in sets, with one check for each: see
// core/op/weierstrass/batch_verification.hpp. The rows of a set that fails are then verified one by
// one, so every bad row is found, with its usual cause.
//
// A set that fails has cost its check for nothing. So eight sets, drawn at random, are first
// verified one by one, and if two have a forgery all the rest are too. However forged rows are
// placed, much more than an eighth of the sets then fail only by luck.
#pragma once

#include "runtime/job.hpp"

namespace ecbatch {

struct SetLimits {
  u32 set_rows;
  u64 fewest_rows;  // of a span
};

// How a back end runs some rows of a job. Each tells whether the job's statuses have been written,
// as they have if any row is bad.
struct Verifiers {
  std::function<bool(const Job&, const RowSpans&)> one_by_one, in_sets;
};

// For an operation that has check_sets. Keys that have a table or a comb are faster one by one.
bool gains_by_sets(const Job& job, RowSpan span, const SetLimits& limits);

void verify_in_sets(const Job& job, RowSpan span, const SetLimits& limits, const Verifiers& run);

// Calls run(job, spans, operation) for all rows of the span. It gives what Verifiers do.
template <class R, class Run>
void run_or_verify_in_sets(const Job& job, RowSpan span, const NamedOperation<R>& named,
                           const SetLimits& limits, Run run) {
  if (named.check_sets == nullptr || !gains_by_sets(job, span, limits)) {
    run(job, span, named.operation);
    return;
  }
  const auto by = [&](Operation<R> operation) {
    return [&run, operation](const Job& pass, const RowSpans& spans) {
      return run(pass, spans, operation);
    };
  };
  verify_in_sets(job, span, limits, {by(named.operation), by(named.check_sets)});
}

}  // namespace ecbatch
