// The rows of a call that the host runs, since their messages are long. One thread has to hash a
// message, and a core does so twenty times as fast as a thread of the GPU, for which the rest of
// its chunk would wait.
#pragma once

#include <mutex>
#include <vector>

#include "cuda/staging.hpp"
#include "runtime/team.hpp"

namespace ecbatch::cuda {

// Divides a chunk so that the GPU and the host together take the least time.
LongRows long_rows_of(const Job& job, RowRange range);

class HostRows {
 public:
  HostRows(const Job& job, Team& team) : job_(job), team_(team) {}

  // Runs them, or leaves them to run_rest() if they would keep this thread from the GPU for long.
  // Their statuses must have been set.
  void take(const LongRows& rows);

  // On all of the job's threads, once those of the pipeline have ended.
  void run_rest();

 private:
  void run(u64 row);

  const Job& job_;
  Team& team_;
  std::mutex mutex_;
  std::vector<u64> rest_;
};

}  // namespace ecbatch::cuda
