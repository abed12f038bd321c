// The transfer pipeline. Each thread keeps a few chunks under way, each in a lane of its own, so
// the GPU works on some while the host copies others.
#include <algorithm>
#include <deque>

#include "cuda/chunk_in_flight.hpp"
#include "cuda/cuda.hpp"
#include "runtime/registry.hpp"

namespace ecbatch::cuda {
namespace {

// The rows that a multiprocessor has in flight in the heaviest kernel.
constexpr u32 kRowsInFlight = 3 * kBlock;
// Keeps the chunks that are under way, which Ctrl-C has to wait for, to a fraction of a second.
constexpr u32 kMostWaves = 32;
// One for each engine, and one to take the place of the first that ends.
constexpr u32 kMostTripsAThread = kEngines + 1;
// Each takes a quarter of the rows a chunk and half of the lanes, down to a block or two in one.
constexpr u32 kMostShrinks = 6;

void carry(Call& call, ChunkPlan& plan, u32 most_trips) {
  std::deque<Trip> trips;
  const auto finish_oldest = [&] {
    trips.front().finish();
    trips.pop_front();
    call.team.checkpoint();
  };
  const auto lane = [&] {
    for (; !trips.empty(); finish_oldest()) {
      if (trips.size() == most_trips) continue;
      if (auto idle = call.gpu.lanes.lend_if_idle()) return idle;
    }
    return call.gpu.lanes.lend(call.team);
  };
  for (RowRange range = plan.next(); range.count != 0; range = plan.next()) {
    call.team.checkpoint();
    auto lease = lane();
    trips.emplace_back(call, range, std::move(lease)).start();
  }
  while (!trips.empty()) finish_oldest();
}

void attempt(Device& gpu, const Job& job, u32 shrinks, Statuses& statuses) {
  const Operation<Runner> operation = Registry<Runner>::find(job.suite, job.operation);
  // With memory short, no rows count towards a table that the call can do without.
  CallTables tables(gpu.tables, shrinks == 0 ? job.rows : 0);
  Runner dry(Chunk::measuring(kBlock), tables, nullptr, gpu.size);
  dry.perform(operation, job.batch);

  const u64 wave = u64{gpu.size.multiprocessors} * kRowsInFlight;
  // Besides scratch, a workspace holds what goes up and what comes down.
  const u64 fitting_blocks =
      (kEngineBytes - 2 * kLaneBytes) / std::max<u64>(dry.scratch_bytes(), 1);
  u64 most_rows = std::min(fitting_blocks * kBlock, kMostWaves * wave);
  most_rows = std::max<u64>(most_rows >> 2 * shrinks, kBlock);
  if (job.chunk_rows != 0) most_rows = std::min<u64>(most_rows, job.chunk_rows);
  ChunkPlan plan(job, most_rows, wave);

  const u32 lanes = std::max(kLanes >> shrinks, 1U);
  const u32 threads = std::min(plan.useful_threads(), lanes);
  Call call{job,          operation, gpu, tables, Team(job.poll), dry.scratch_bytes(),
            threads == 1, statuses};
  call.team.run(threads, [&] {
    check(cudaSetDevice(gpu.context.ordinal));
    carry(call, plan, std::min(lanes / threads, kMostTripsAThread));
  });
}

// Memory has been freed elsewhere since calls had to shrink.
bool has_room_again() {
  std::size_t free = 0, total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free > kMostWorkingBytes;
}

}  // namespace

OperationNames operations() { return Registry<Runner>::names(); }

// Memory runs out while buffers grow, which is in the first chunks, so little is lost by starting
// again. Operands have not changed, and the rows that were done get the same results.
bool run(int ordinal, const Job& job) {
  Device& gpu = device(ordinal);
  const CurrentDevice current(gpu.context);
  if (job.rows == 0) return false;
  if (gpu.shrinks != 0 && has_room_again()) gpu.shrinks = 0;
  Statuses statuses(job);
  for (u32 shrinks = gpu.shrinks, failures = 0;; ++failures) {
    try {
      attempt(gpu, job, shrinks, statuses);
      return statuses.any_bad();
    } catch (const OutOfMemory&) {
      if (shrinks == kMostShrinks && failures != 0) throw;
      gpu.release_idle();
      if (failures != 0) gpu.tables.clear();
      gpu.shrinks = shrinks = std::min(shrinks + 1, kMostShrinks);
    }
  }
}

}  // namespace ecbatch::cuda
