// Running a job on an NVIDIA GPU, and arrays that live there. Everything here throws DeviceError
// with the cause, and leaves the calling thread's current CUDA context as it was.
#pragma once

#include <atomic>
#include <memory>

#include "runtime/job.hpp"

namespace ecbatch::cuda {

// At least one.
int device_count();

// As 90 for sm_90. It makes no context.
int capability(int ordinal);

// Starts the GPU if need be, and returns its name. Throws if its context has been lost.
std::string open(int ordinal);

// It needs no GPU, and is empty in a build without CUDA.
OperationNames operations();

// Returns whether any row is bad. If none is, the statuses are left as they were.
bool run(int ordinal, const Job& job);

// The memory of an array. It goes back to a pool.
struct Allocation {
  u8* data = nullptr;
  std::size_t size = 0;
  // Another library has seen it, and may have work on it queued on any stream.
  std::atomic<bool> shared = false;
};

std::shared_ptr<Allocation> allocate(int ordinal, std::size_t bytes);

enum class Direction : u8 { kToGpu, kToHost };

// Between pageable memory and the GPU.
void copy(int ordinal, Direction direction, u8* to, const u8* from, std::size_t bytes, u32 threads,
          const Poll& poll);

// The GPU whose kernels can read this address.
int owner_of(const void* address);

// A stream that runs nothing, for a producer to order after its own work.
std::uintptr_t intake_stream(int ordinal);

// 1 and 2 are the legacy and the per-thread default stream.
void wait_for_stream(int ordinal, std::uintptr_t stream, const Poll& poll);
void wait_for_all_streams(int ordinal);

// On every GPU that has been started. It starts none, and leaves what running calls are using.
void clear_caches();

}  // namespace ecbatch::cuda
