// Makes a back end of a runner on the host: it cuts a job into tiles, and shares them among
// threads.
#pragma once

#include <pthread.h>

#include "cpu/cpu.hpp"
#include "cpu/key_site.hpp"
#include "cpu/runner.hpp"
#include "runtime/batch_verification.hpp"
#include "runtime/partial_sums.hpp"
#include "runtime/registry.hpp"

namespace ecbatch::cpu {

// Enough rows to hide the inversion that they share, and few enough to stay in the L2 cache.
constexpr u64 kTileRows = 512;

// Of a batch verification.
constexpr u32 kSetRows = 4096;

constexpr std::size_t kTableBytes = std::size_t{64} << 20;

// Set by add_backend(), and never destroyed: a daemon thread may still be in a call when the
// process exits.
template <class R>
inline TableCache* cache = nullptr;

// The tiles are equal, and as many for each thread, unless they are the sets of a verification.
inline u64 tile_rows(const Job& job, u64 rows) {
  if (job.batch.options.set_rows >= kTileRows)
    return std::min<u64>(rows, job.batch.options.set_rows);
  const u64 limit = job.chunk_rows != 0 ? job.chunk_rows : kTileRows;
  const u64 share = (rows + job.threads - 1) / job.threads;
  const u64 rounds = (share + limit - 1) / limit;
  return (share + rounds - 1) / rounds;
}

template <class R>
void run_tiles(const Job& job, RowSpans spans, Operation<R> operation, CallTables& tables,
               Team& team) {
  const u64 tile = tile_rows(job, spans.rows());
  R dry(Chunk::measuring(u32(tile)), tables, team);
  perform(dry, operation, job.batch);

  std::mutex mutex;
  const auto next_tile = [&] {
    const std::scoped_lock lock(mutex);
    return spans.take(tile);
  };
  team.run(u32(std::min<u64>(job.threads, (spans.rows() + tile - 1) / tile)), [&] {
    const SecretBytes workspace(dry.scratch_bytes());
    for (RowSpan next = next_tile(); next.rows != 0; next = next_tile()) {
      team.checkpoint();
      const u64 first = next.first;
      const auto rows = u32(next.rows);
      R runner({first, rows, u32(tile), workspace.data()}, tables, team);
      Batch batch = job.batch.from_row(first);
      if (job.partials != nullptr) batch.out = job.partials->at(job.partials->add(), batch.out);
      perform(runner, operation, batch);
      if (job.is_counted) team.count(rows);
    }
  });
}

template <class R>
void run_job(const Job& job) {
  const NamedOperation<R>& named = Registry<R>::find(job.suite, job.operation);
  if (job.rows == 0) return;
  CallTables tables(*cache<R>, job.rows);
  Team team(job.poll);
  const auto make_site = [&] {
    return std::make_unique<HostKeySite>([&](const Job& task) {
      run_tiles<R>(task, RowSpan{0, task.rows}, named.sharing.perform, tables, team);
    });
  };
  const auto run = [&](const Job& pass, const RowSpans& spans, Operation<R> operation) {
    run_tiles<R>(pass, spans, operation, tables, team);
    return true;
  };
  // With fewer rows, some threads would have short sets, which gain nothing.
  const SetLimits limits{kSetRows, u64{2} * job.threads * kSetRows};
  each_span(job, named.sharing, kKeyLimits, make_site, [&](const Job& shared, RowSpan span) {
    run_or_verify_in_sets(shared, span, named, limits, run);
  });
}

// On the calling thread, which is one of the team's.
template <class R>
void run_row(const Job& job, Team& team, u64 row) {
  const Operation<R> operation = Registry<R>::find(job.suite, job.operation).operation;
  Batch batch = job.batch.from_row(row);
  batch.keys = nullptr;  // Their combs are on the GPU.
  CallTables tables(*cache<R>, 0);
  R dry(Chunk::measuring(1), tables, team);
  perform(dry, operation, batch);
  const SecretBytes workspace(dry.scratch_bytes());
  R runner({row, 1, 1, workspace.data()}, tables, team);
  perform(runner, operation, batch);
}

// It gives true, so that a static initializer can call it.
template <class R>
bool add_backend(std::string_view name) {
  cache<R> = new TableCache(kTableBytes);
  // A child must not inherit the lock from a thread that it does not have.
  const auto unlock = [] { cache<R>->mutex().unlock(); };
  pthread_atfork([] { cache<R>->mutex().lock(); }, unlock, unlock);
  backends()[name] = {run_job<R>, run_row<R>, Registry<R>::names, cache<R>};
  return true;
}

}  // namespace ecbatch::cpu
