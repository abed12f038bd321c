#include "cpu/cpu.hpp"

#include <pthread.h>

#include "cpu/runner.hpp"
#include "runtime/registry.hpp"

namespace ecbatch::cpu {
namespace {

// Enough rows to hide the inversion that they share, and few enough to stay in the L2 cache.
constexpr u64 kTileRows = 512;

constexpr std::size_t kTableBytes = std::size_t{64} << 20;

// Never destroyed: a daemon thread may still be in a call when the process exits.
TableCache& native_tables = *new TableCache(kTableBytes);
TableCache& model_tables = *new TableCache(kTableBytes);

// A child must not inherit a lock from a thread that it does not have.
void lock_caches() { std::lock(native_tables.mutex(), model_tables.mutex()); }
void unlock_caches() {
  native_tables.mutex().unlock();
  model_tables.mutex().unlock();
}
[[maybe_unused]] const int at_fork = pthread_atfork(lock_caches, unlock_caches, unlock_caches);

template <class R>
void run_tiles(const Job& job, TableCache& cache) {
  const Operation<R> operation = Registry<R>::find(job.suite, job.operation);
  if (job.rows == 0) return;

  // The tiles are equal, and as many for each thread.
  const u64 limit = job.chunk_rows != 0 ? job.chunk_rows : kTileRows;
  const u64 share = (job.rows + job.threads - 1) / job.threads;
  const u64 rounds = (share + limit - 1) / limit;
  const u64 tile = (share + rounds - 1) / rounds;

  CallTables tables(cache, job.rows);
  Team team(job.poll);
  R dry(Chunk::measuring(u32(tile)), tables, team);
  perform(dry, operation, job.batch);

  std::atomic<u64> next = 0;
  team.run(u32(std::min<u64>(job.threads, (job.rows + tile - 1) / tile)), [&] {
    const SecretBytes workspace(dry.scratch_bytes());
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

void run(const Job& job) { run_tiles<Runner>(job, native_tables); }

void run_model(const Job& job) { run_tiles<ModelRunner>(job, model_tables); }

void clear_caches() {
  native_tables.clear();
  model_tables.clear();
}

std::size_t table_bytes() { return native_tables.bytes() + model_tables.bytes(); }

}  // namespace ecbatch::cpu
