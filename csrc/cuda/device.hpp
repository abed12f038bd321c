// What is kept for a GPU from one call to the next.
#pragma once

#include "cuda/array_pool.hpp"
#include "cuda/runner.hpp"
#include "runtime/pool.hpp"
#include "runtime/tables.hpp"

namespace ecbatch::cuda {

// The pinned ring has kStagingBuffers parts of kStagingBytes.
constexpr u32 kStagingBuffers = 16;
constexpr std::size_t kStagingBytes = std::size_t{8} << 20;

// Several chunks at once fill the gaps that copies, inversions and last blocks leave. The driver
// has eight queues, and streams that share one wait for each other.
constexpr u32 kEngines = 4;
constexpr std::size_t kEngineBytes = std::size_t{264} << 20;
// A chunk of few rows takes as long as its slowest row, and leaves most of the GPU idle. So a call
// that has many such chunks also uses as many small engines.
constexpr std::size_t kSmallEngineBytes = std::size_t{24} << 20;

// Room for the tables of three curves and four wide ones for keys. No table takes over 43 MiB.
constexpr std::size_t kTableBytes = std::size_t{240} << 20;

constexpr std::size_t kMostWorkingBytes = kEngines * (kEngineBytes + kSmallEngineBytes);
static_assert(kMostWorkingBytes + kTableBytes + ArrayPool::kMostIdleBytes < std::size_t{2} << 30);

// Holds one chunk on the host, on its way up and again on its way down.
struct StagingBuffer {
  PinnedBuffer pinned;
  Event arrived = make_event();
};

// Runs the copies and kernels of one chunk after another.
struct Engine {
  Stream stream = make_stream();
  DeviceBuffer workspace;
};

// The right to borrow memory for keys that repeat.
struct KeyTurn {
  Stream stream = make_stream();
};

struct Device {
  explicit Device(const Context& its_context) : context(its_context), arrays(its_context) {}

  // Frees the buffers that no call is using. The GPU must be current.
  void release_idle();

  Context context;
  std::string name;
  GpuSize size{};
  TableCache tables{kTableBytes};
  Pool<StagingBuffer> staging{kStagingBuffers, Reuse::kNewest};
  Pool<Engine> engines{kEngines, Reuse::kOldest};
  Pool<Engine> small_engines{kEngines, Reuse::kOldest};
  ArrayPool arrays;
  Pool<KeyTurn> key_turns{1, Reuse::kNewest};
  Stream copies = make_stream();  // of whole arrays
  Stream intake = make_stream();
  std::atomic<u32> shrink_level = 0;  // at which calls last fitted the free memory
};

cudaDeviceProp properties_of(int ordinal);
GpuSize size_of(int ordinal, const cudaDeviceProp& properties);

// Starts the GPU on first use. It is never shut down: CUDA may be gone before static destructors
// run.
Device& device(int ordinal);

}  // namespace ecbatch::cuda
