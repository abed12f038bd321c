// Shares the work on public keys that repeat in a job's first operand. Before a span of its rows is
// run, smaller jobs count their keys in a hash table, and build a comb for each that has enough
// rows to pay for one. The operation then looks each row's key up, and compares it in full.
//
// Only public keys are hashed and compared, as they are encoded. Nothing outlives the span.
#pragma once

#include <optional>

#include "runtime/job.hpp"

namespace ecbatch {

// What a device gives to this. Costs are in products of the field.
struct KeyLimits {
  u64 fewest_rows;  // with fewer, looking at the keys would cost distinct ones too much
  u64 span_rows;
  std::size_t comb_bytes;   // for all keys of a span
  std::size_t teeth_bytes;  // for those whose combs are built together
  u32 most_teeth;
  double start_cost;  // of building any comb

  u64 slots_for(u64 rows) const { return rows + rows / 4; }
};

class KeySite {
 public:
  virtual ~KeySite() = default;

  // Runs the operation's KeySharing::perform.
  virtual void run(const Job& job) = 0;

  // Memory of the device that lasts as long as this does, aligned to 64 bytes. Its first `zeroed`
  // bytes are zero.
  virtual u8* allocate(std::size_t bytes, std::size_t zeroed) = 0;
};

// Whether the job may gain, by what is known without reading a key.
bool may_share_keys(const Job& job, const KeyTraits& traits, const KeyLimits& limits);

// Nothing unless it gains.
std::optional<SharedKeys> share_keys(KeySite& site, const Job& job, RowSpan span,
                                     const KeyTraits& traits, const KeyLimits& limits);

// Calls run(job, span) for spans that cover the job, with the keys in its batch where they are
// shared. make_site() gives a KeySite.
template <class R, class MakeSite, class Run>
void each_span(const Job& job, const KeySharing<R>& sharing, const KeyLimits& limits,
               MakeSite make_site, Run run) {
  KeyTraits traits = sharing.traits == nullptr ? KeyTraits{} : sharing.traits(job.batch);
  if (!may_share_keys(job, traits, limits)) return run(job, RowSpan{0, job.rows});

  // So that even a key of the fewest rows gets a comb.
  if (job.batch.options.tables == TableUse::kAtOnce) traits.building_factor = 1;

  const u64 spans = (job.rows + limits.span_rows - 1) / limits.span_rows;
  const u64 each = (job.rows + spans - 1) / spans;
  for (u64 first = 0; first < job.rows; first += each) {
    const RowSpan span{first, std::min(each, job.rows - first)};
    auto site = make_site();
    const std::optional<SharedKeys> keys = share_keys(*site, job, span, traits, limits);
    if (!keys) site.reset();
    Job shared = job;
    shared.batch.keys = keys ? &*keys : nullptr;
    run(shared, span);
  }
}

}  // namespace ecbatch
