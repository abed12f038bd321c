#include "runtime/key_sharing.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/comb_plan.hpp"
#include "runtime/counters.hpp"
#include "runtime/entropy.hpp"

namespace ecbatch {
namespace {

// In products: to count a key, and to start a thread.
constexpr double kCountingCost = 2, kThreadCost = 3500;
// What a row pays for looking its key up, whether it finds a comb or not.
constexpr double kLookUpCost = 10;

// Draws 4 sqrt(rows) of the rows. Two of those have the same key about eight times for each other
// row that a row shares its key with, whatever their order.
bool sample_repeats(const Column& keys, u64 rows, u32 longest_key, u64 seed) {
  std::vector<std::pair<u64, u64>> sample(u64(4 * std::sqrt(double(rows))));
  u64 state = ~seed;
  for (auto& [hash, row] : sample) {
    row = next_random(state) % rows;
    __builtin_prefetch(keys[row].data);
  }
  for (auto& [hash, row] : sample) hash = key_hash(keys[row].part(0, longest_key), seed);
  std::ranges::sort(sample);
  sample.erase(std::unique(sample.begin(), sample.end()), sample.end());

  u64 pairs = 0, frequent = 0;
  for (auto first = sample.begin(); first != sample.end();) {
    const auto end =
        std::find_if(first, sample.end(), [&](auto other) { return other.first != first->first; });
    if (end - first == 2) ++pairs;
    if (end - first > 2) frequent += end - first;
    first = end;
  }
  return pairs >= 16 || frequent >= sample.size() / 10;
}

// Places arrays in one allocation.
class Layout {
 public:
  std::size_t add(std::size_t bytes) {
    return std::exchange(size_, size_ + (bytes + 63) / 64 * 64);
  }
  std::size_t size() const { return size_; }

 private:
  std::size_t size_ = 0;
};

// Items of a vector, one a row.
template <class T>
Column column_of_items(T* items) {
  return {.data = reinterpret_cast<u8*>(items),
          .row_step = sizeof(T),
          .width = sizeof(T),
          .present = true};
}

class Sharing {
 public:
  Sharing(KeySite& site, const Job& job, const KeyTraits& traits, const KeyLimits& limits, u64 seed)
      : site_(site), job_(job), traits_(traits), limits_(limits) {
    keys_.seed = seed;
    keys_.limbs = job.batch.in[0].limbs;
  }

  const SharedKeys& keys() const { return keys_; }

  // Of each key that repeats.
  std::vector<u32> count(const Column& column, u64 rows) {
    if (!make_census(column, rows)) return {};
    perform(KeyTask::kCount, rows, kCountingCost, column);
    u32 total = 0;
    perform(KeyTask::kTotal, 1, 0, {}, column_of_items(&total));
    std::vector<u32> counts(std::min(total, keys_.most_keys));
    perform(KeyTask::kTally, counts.size(), 0, {}, column_of_items(counts.data()));
    return counts;
  }

  CombPlan plan(std::span<const u32> counts) const {
    return {counts, traits_, limits_.most_teeth, limits_.comb_bytes - counts.size() * key_bytes()};
  }

  // Whether there was memory for them.
  bool build(std::span<const u32> counts, const CombPlan& plan) {
    std::vector<Comb> combs;
    combs.reserve(counts.size());
    std::vector<Slab> slabs(1);
    u32 entries = 0, most_teeth = 0;
    for (const u32 count : counts) {
      Comb comb = plan.comb_for(count);
      if ((slabs.back().teeth + comb.shape.all_teeth()) * traits_.tooth_bytes >
          limits_.teeth_bytes) {
        slabs.push_back({.first_key = u32(combs.size())});
      }
      comb.first_entry = std::exchange(entries, entries + comb.shape.entries());
      comb.first_tooth = slabs.back().teeth;
      slabs.back().add(traits_, comb.shape);
      most_teeth = std::max(most_teeth, slabs.back().teeth);
      combs.push_back(comb);
    }
    if (!make_combs(combs.size(), entries, most_teeth)) return false;
    combs_built += std::ranges::count_if(combs, &Comb::rank);
    for (const Slab& slab : slabs) {
      keys_.first_key = slab.first_key;
      keys_.end_key = slab.first_key + slab.keys;
      perform(KeyTask::kTeeth, slab.keys, slab.teeth_cost / slab.keys,
              column_of_items(&combs[slab.first_key]));
      perform(KeyTask::kAffine, slab.teeth, traits_.addition_cost);
      perform(KeyTask::kEntries, slab.entries, slab.entries_cost / std::max(slab.entries, 1U));
    }
    return true;
  }

 private:
  // Keys whose combs are built together.
  struct Slab {
    u32 first_key = 0, keys = 0, teeth = 0, entries = 0;
    double teeth_cost = 0, entries_cost = 0;

    void add(const KeyTraits& traits, CombShape shape) {
      keys += 1;
      teeth += shape.all_teeth();
      entries += shape.entries();
      teeth_cost += ecbatch::teeth_cost(traits, shape);
      entries_cost += shape.entries() * entry_cost(traits, shape);
    }
  };

  // Beside its entries.
  std::size_t key_bytes() const {
    return sizeof(Comb) + traits_.point_bytes + traits_.identity_bytes;
  }

  bool make_census(const Column& column, u64 rows) {
    const u64 longest = column.offsets == nullptr ? column.width : traits_.longest_key;
    keys_.room = u32(longest + 15) / 16 * 16;
    keys_.first_slots = u32(limits_.slots_for(rows));
    keys_.most_keys =
        u32(std::min<u64>(rows / SharedKeys::kFewestRows,
                          limits_.comb_bytes / (key_bytes() + least_comb_bytes(traits_))));

    Layout layout;
    const std::size_t keys = keys_.most_keys;
    const std::size_t slots = layout.add((keys_.first_slots + KeySlot::kProbes) * sizeof(KeySlot));
    const std::size_t numbered = layout.add(sizeof(u32)), zeroed = layout.size();
    const std::size_t bytes = layout.add(keys * keys_.room);
    const std::size_t spans = layout.add(keys * sizeof(Span));
    const std::size_t slot_of = layout.add(keys * sizeof(u32));
    u8* const memory = site_.allocate(layout.size(), zeroed);
    if (memory == nullptr) return false;
    keys_.slots = reinterpret_cast<KeySlot*>(memory + slots);
    keys_.numbered = reinterpret_cast<u32*>(memory + numbered);
    keys_.bytes = memory + bytes;
    keys_.spans = reinterpret_cast<Span*>(memory + spans);
    keys_.slot_of = reinterpret_cast<u32*>(memory + slot_of);
    return true;
  }

  bool make_combs(std::size_t keys, std::size_t all_entries, std::size_t most_teeth) {
    Layout layout;
    const std::size_t combs = layout.add(keys * sizeof(Comb));
    const std::size_t points = layout.add(keys * traits_.point_bytes);
    const std::size_t identities = layout.add(keys * traits_.identity_bytes);
    const std::size_t entries = layout.add(all_entries * traits_.point_bytes);
    const std::size_t teeth = layout.add(most_teeth * traits_.tooth_bytes);
    u8* const memory = site_.allocate(layout.size(), 0);
    if (memory == nullptr) return false;
    keys_.combs = reinterpret_cast<Comb*>(memory + combs);
    keys_.points = memory + points;
    keys_.identities = traits_.identity_bytes == 0 ? nullptr : memory + identities;
    keys_.entries = memory + entries;
    keys_.teeth = memory + teeth;
    return true;
  }

  // `cost` is that of a row.
  void perform(KeyTask task, u64 rows, double cost, const Column& operand = {},
               const Column& result = {}) {
    if (rows == 0) return;
    // Pages that are never written are never mapped.
    const std::unique_ptr<u8, decltype(&std::free)> status(static_cast<u8*>(std::calloc(rows, 1)),
                                                           std::free);
    if (!status) throw std::bad_alloc();
    keys_.task = task;
    Job job;
    job.rows = rows;
    job.secret = job_.secret;  // so that a call with a secret leaves every buffer zero
    job.is_counted = false;
    // work / t + t * start is least at this t.
    job.threads = std::clamp(u32(std::sqrt(double(rows) * cost / kThreadCost)), 1U, job_.threads);
    job.batch.options = job_.batch.options;
    job.batch.domain = job_.batch.domain;
    job.batch.keys = &keys_;
    job.batch.in[0] = operand;
    if (task == KeyTask::kTeeth) {
      job.chunk_rows = job_.chunk_rows;
      if (traits_.identity_bytes != 0) job.batch.in[kUserIds] = job_.batch.in[kUserIds];
    }
    job.batch.out = result;
    job.batch.out.status = status.get();
    for (Column& column : job.batch.in) column.status = status.get();
    site_.run(job);
  }

  static constexpr std::size_t kUserIds = KeyTraits::kUserIds;

  KeySite& site_;
  const Job& job_;
  const KeyTraits& traits_;
  const KeyLimits& limits_;
  SharedKeys keys_;
};

}  // namespace

// A single key in host memory has a table of its own, which is kept for later calls.
bool may_share_keys(const Job& job, const KeyTraits& traits, const KeyLimits& limits) {
  const Column& column = job.batch.in[0];
  const TableUse use = job.batch.options.tables;
  const u64 fewest = use == TableUse::kAtOnce ? SharedKeys::kFewestRows : limits.fewest_rows;
  return traits.order_bits != 0 && use != TableUse::kNever && job.rows >= fewest &&
         !column.single && (column.offsets != nullptr || column.width <= traits.longest_key);
}

// A GPU counts the keys that it has in less time than it would take to fetch a sample of them.
std::optional<SharedKeys> share_keys(KeySite& site, const Job& job, RowSpan span,
                                     const KeyTraits& traits, const KeyLimits& limits) {
  const bool at_once = job.batch.options.tables == TableUse::kAtOnce;
  const Column column = job.batch.in[0].from_row(span.first);
  u64 seed = 0;
  draw_entropy(&seed, sizeof seed);
  if (!at_once && !column.on_gpu && !sample_repeats(column, span.rows, traits.longest_key, seed)) {
    return std::nullopt;
  }

  Sharing sharing(site, job, traits, limits, seed);
  const std::vector<u32> counts = sharing.count(column, span.rows);
  if (counts.empty()) return std::nullopt;
  const CombPlan plan = sharing.plan(counts);
  const double overhead = at_once ? 0 : limits.start_cost + double(span.rows) * kLookUpCost;
  if (plan.saving() <= overhead || !sharing.build(counts, plan)) return std::nullopt;
  return sharing.keys();
}

}  // namespace ecbatch
