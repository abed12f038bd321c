// One call, as the library takes it.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include "core/op/batch.hpp"

namespace ecbatch {

struct Job {
  std::string suite;
  std::string operation;
  Batch batch;  // in host memory; rows whose status is already set stay bad
  u64 rows = 0;
  bool secret = true;  // whether to wipe all memory that the call has used
  u32 threads = 1;     // at most
  u32 chunk_rows = 0;  // if not zero, a limit on the rows that are run at once
  // Called now and then on the caller's thread with the number of rows done. It throws to cancel.
  std::function<void(u64)> poll;
};

// The device cannot run the job; the job itself is sound.
class DeviceError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace ecbatch
