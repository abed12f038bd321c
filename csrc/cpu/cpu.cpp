#include "cpu/cpu.hpp"

#include "cpu/runner.hpp"
#include "runtime/registry.hpp"

namespace ecbatch::cpu {
namespace {

// Enough rows to hide the inversion that they share, and few enough to stay in the L2 cache.
constexpr u64 kTileRows = 128;

template <class R>
void run_tiles(const Job& job) {
  // Never destroyed: a daemon thread may still be in a call when the process exits.
  static TableCache& cache = *new TableCache;
  const Operation<R> operation = Registry<R>::find(job);
  if (job.rows == 0) return;

  CallTables tables(cache);
  Team team(job.poll);
  R dry({}, tables, team);
  perform(dry, operation, job.batch);

  const u64 limit = job.chunk_rows != 0 ? job.chunk_rows : kTileRows;
  const u64 tile = std::min(limit, (job.rows + job.threads - 1) / job.threads);
  std::atomic<u64> next = 0;
  team.run(u32(std::min<u64>(job.threads, (job.rows + tile - 1) / tile)), [&] {
    const SecretBytes workspace(dry.scratch_bytes() * tile);
    for (u64 first = next.fetch_add(tile); first < job.rows; first = next.fetch_add(tile)) {
      team.checkpoint();
      const auto rows = u32(std::min(tile, job.rows - first));
      R runner({first, rows, u32(tile), workspace.data()}, tables, team);
      perform(runner, operation, job.batch.from_row(first));
      team.count(rows);
    }
  });
}

}  // namespace

void run(const Job& job) { run_tiles<Runner>(job); }

void run_model(const Job& job) { run_tiles<ModelRunner>(job); }

}  // namespace ecbatch::cpu
