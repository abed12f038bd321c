// The transfer pipeline. Each thread keeps a few chunks under way, each in a staging buffer of its
// own, so the GPU works on some while the host copies others.
#include <algorithm>
#include <deque>

#include "cuda/chunk_in_flight.hpp"
#include "cuda/cuda.hpp"
#include "cuda/host_rows.hpp"
#include "cuda/key_site.hpp"
#include "cuda/one_key.hpp"
#include "runtime/batch_verification.hpp"
#include "runtime/partial_sums.hpp"
#include "runtime/registry.hpp"

namespace ecbatch::cuda {
namespace {

// The rows that a multiprocessor has in flight in the heaviest kernel.
constexpr u32 kRowsInFlight = 3 * kBlock;
// The longest chunk, in waves of rows that fill the GPU. It keeps the chunks that are under way,
// which Ctrl-C has to wait for, to a fraction of a second.
constexpr u32 kMostWaves = 32;
// The chunks that one thread has under way: one for each engine, and one to take the place of the
// first that ends.
constexpr u32 kMostChunksAThread = 2 * kEngines + 1;
// On a core. A row that multiplies a point without a table takes longer, and so much longer on the
// GPU than its copy does.
constexpr double kSlowRowSeconds = 30e-6;
// A call that runs out of GPU memory starts again at the next shrink level. Each level has a
// quarter of the rows in a chunk, and half of the staging buffers, of the one before. At the last
// there is one buffer, and a chunk is a block or two.
constexpr u32 kMostShrinkLevel = 6;
// The sets of a sample are just under two waves of an H100. With fewer rows, a second pass takes
// longer than it saves.
constexpr SetLimits kSetLimits{.set_rows = 12288, .fewest_rows = 1 << 19};

// Takes chunks from the plan until none is left, with up to `most_chunks` in flight.
void run_chunks(Call& call, ChunkPlan& plan, HostRows& host, u32 most_chunks) {
  std::deque<ChunkInFlight> chunks;
  // The long rows of finished chunks. The host takes them once the GPU has its next chunk.
  std::deque<LongRows> left;
  const auto finish_oldest = [&] {
    left.push_back(chunks.front().finish());
    chunks.pop_front();
    call.team.checkpoint();
  };
  const auto take_left = [&] {
    for (; !left.empty(); left.pop_front()) host.take(left.front());
  };
  const auto free_buffer = [&] {
    for (; !chunks.empty(); finish_oldest()) {
      if (chunks.size() == most_chunks) continue;
      if (auto idle = call.gpu.staging.lend_if_idle()) return idle;
    }
    return call.gpu.staging.lend(call.team);
  };
  for (RowRange range = plan.next(); range.count != 0; range = plan.next()) {
    call.team.checkpoint();
    LongRows long_rows = long_rows_of(call.job, range);
    if (long_rows.rows.size() == range.count) {
      call.statuses.note_bad_row();
      left.push_back(std::move(long_rows));
    } else {
      auto lease = free_buffer();
      chunks.emplace_back(call, range, std::move(long_rows), std::move(lease)).start();
    }
    take_left();
  }
  for (; !chunks.empty(); take_left()) finish_oldest();
}

// A whole job at one shrink level.
class Attempt {
 public:
  // With memory short, no rows count towards a table that the call can do without.
  Attempt(Device& gpu, const Job& job, u32 shrink_level)
      : gpu_(gpu),
        job_(job),
        shrink_level_(shrink_level),
        tables_(gpu.tables, shrink_level == 0 ? job.rows : 0),
        team_(job.poll) {}

  // Whether any row is bad.
  bool run(Statuses& statuses) {
    const NamedOperation<Runner>& named = Registry<Runner>::find(job_.suite, job_.operation);
    if (job_.partials != nullptr) job_.partials->clear();
    const auto make_site = [&] {
      return std::make_unique<GpuKeySite>(gpu_, team_, [&](const Job& task) {
        Statuses its_statuses(task);
        run_spans(task, RowSpan{0, task.rows}, named.sharing.perform, its_statuses);
      });
    };
    const auto run_pass = [&](const Job& job, const RowSpans& spans, Operation<Runner> operation) {
      run_spans(job, spans, operation, statuses);
      return statuses.any_bad();
    };
    const NamedOperation<Runner> used =
        shrink_level_ == 0 ? named : NamedOperation<Runner>{named.name, named.operation};
    const auto run_span = [&](const Job& job, RowSpan span) {
      run_or_verify_in_sets(job, span, used, kSetLimits, run_pass);
    };
    if (std::vector<u8> key = only_key_of(used.sharing); key.empty()) {
      each_span(job_, used.sharing, kKeyLimits, make_site, run_span);
    } else {
      run_span(with_only_key(job_, key), RowSpan{0, job_.rows});
    }
    // The rows that were left to the host, or that were in a set that failed, may all be good.
    return statuses.any_bad() &&
           std::ranges::any_of(std::span(job_.batch.out.status, job_.rows), std::identity{});
  }

 private:
  std::vector<u8> only_key_of(const KeySharing<Runner>& sharing) {
    const bool forces_combs = job_.batch.options.tables == TableUse::kAtOnce;
    if (sharing.traits == nullptr || forces_combs) return {};
    const KeyTraits traits = sharing.traits(job_.batch);
    if (!may_share_keys(job_, traits, kKeyLimits)) return {};
    return only_key(gpu_, team_, job_, traits.longest_key);
  }

  void run_spans(const Job& job, const RowSpans& spans, Operation<Runner> operation,
                 Statuses& statuses) {
    const auto scratch_bytes = [&](u32 capacity) {
      Runner dry(Chunk::measuring(capacity), tables_, nullptr, gpu_.size);
      dry.perform(operation, job.batch);
      return dry.scratch_bytes();
    };

    const u64 wave = u64{gpu_.size.multiprocessors} * kRowsInFlight;
    // Besides scratch, a workspace holds what goes up and what comes down.
    constexpr u64 kRoom = kEngineBytes - 2 * kStagingBytes;
    u64 most_rows = kMostWaves * wave;
    for (u32 tried = capacity_for(u32(std::min(most_rows, spans.rows()))); tried > kBlock;) {
      const std::size_t bytes = scratch_bytes(tried);
      if (bytes <= kRoom) break;
      most_rows = tried = std::max(u32(tried * kRoom / bytes / kBlock * kBlock), kBlock);
    }
    // A chunk of fewer rows would leave more partial sums than it has terms.
    const u64 fewest_rows = std::max<u64>(kBlock, u64{4} * job.batch.sums);
    most_rows = std::max(most_rows >> 2 * shrink_level_, fewest_rows);
    if (job.chunk_rows != 0) most_rows = std::min<u64>(most_rows, job.chunk_rows);
    ChunkPlan plan(job, spans, most_rows, wave);

    const u32 buffers = std::max(kStagingBuffers >> shrink_level_, 1U);
    // Such a call takes a few milliseconds, in which starting or waking a thread counts.
    const bool is_brief = job.row_seconds >= kSlowRowSeconds && spans.rows() <= 2 * wave;
    u32 threads = std::min(plan.useful_threads(), buffers);
    if (is_brief && plan.copied_bytes() <= kEngines * kStagingBytes) {
      threads = std::min(threads, kEngines);
    }
    const bool spins = threads == 1 || (is_brief && threads <= kEngines);
    Call call{job,           operation, gpu_,     tables_,           team_,
              scratch_bytes, spins,     statuses, shrink_level_ == 0};
    HostRows host(job, team_);
    team_.run(threads, [&] {
      check(cudaSetDevice(gpu_.context.ordinal));
      run_chunks(call, plan, host, std::min(buffers / threads, kMostChunksAThread));
    });
    host.run_rest();
  }

  Device& gpu_;
  const Job& job_;
  u32 shrink_level_;
  CallTables tables_;
  Team team_;
};

// Whether memory has been freed elsewhere since calls had to shrink.
bool has_room_again() {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free > kMostWorkingBytes;
}

}  // namespace

OperationNames operations() { return Registry<Runner>::names(); }

// Starts again, at the next shrink level, if memory runs out. It does so while buffers grow, which
// is in the first chunks, so little is lost by starting again. Operands have not changed, and the
// rows that were done get the same results.
bool run(int ordinal, const Job& job) {
  Device& gpu = device(ordinal);
  const CurrentDevice current(gpu.context);
  if (job.rows == 0) return false;
  if (gpu.shrink_level != 0 && has_room_again()) gpu.shrink_level = 0;
  Statuses statuses(job);
  for (u32 shrink_level = gpu.shrink_level, failures = 0;; ++failures) {
    try {
      return Attempt(gpu, job, shrink_level).run(statuses);
    } catch (const OutOfMemory&) {
      if (shrink_level == kMostShrinkLevel && failures != 0) throw;
      gpu.release_idle();
      if (failures != 0) gpu.tables.clear();
      gpu.shrink_level = shrink_level = std::min(shrink_level + 1, kMostShrinkLevel);
    }
  }
}

}  // namespace ecbatch::cuda
