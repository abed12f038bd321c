// One call, as the library takes it.
#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>

#include "core/op/runner/batch.hpp"
#include "runtime/row_spans.hpp"

namespace ecbatch {

// Called now and then on the caller's thread with the number of rows done. It throws to cancel.
using Poll = std::function<void(u64)>;

class PartialSums;
class Team;

struct Job {
  std::string suite;
  std::string operation;
  Batch batch;  // The statuses are in host memory, and so is any column that is not on_gpu.
  PartialSums* partials = nullptr;  // takes the results of a sum, whose `out` is absent
  bool statuses_preset = false;     // by the caller; bad rows then stay bad
  u8* good = nullptr;  // if set, GPU memory that gets 1 for each good row and 0 for each bad one
  u64 rows = 0;
  bool secret = true;      // whether to wipe all memory that the call has used
  u32 threads = 1;         // at most
  u32 chunk_rows = 0;      // if not zero, a limit on the rows that are run at once
  double row_seconds = 0;  // about what a row takes on one core, without its message
  // If set, the GPU may leave a row to this. All columns are then in host memory.
  void (*run_on_host)(const Job&, Team&, u64 row) = nullptr;
  Poll poll;
  bool is_counted = true;  // whether its rows are those that `poll` is told of
};

// The names of a back end's operations, by suite.
using OperationNames = std::map<std::string_view, std::vector<std::string_view>>;

// The device cannot run the job; the job itself is sound.
class DeviceError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace ecbatch
