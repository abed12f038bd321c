// What is kept for a GPU from one call to the next.
#pragma once

#include "cuda/resources.hpp"
#include "runtime/pool.hpp"
#include "runtime/tables.hpp"

namespace ecbatch::cuda {

// The pinned ring has kLanes parts of kLaneBytes.
constexpr u32 kLanes = 16;
constexpr std::size_t kLaneBytes = std::size_t{8} << 20;

// Kernels of several chunks at once fill the gaps that inversions and last blocks leave. With many
// more they would all finish together, and the GPU would wait for the next copies.
constexpr u32 kEngines = 3;
constexpr std::size_t kEngineBytes = std::size_t{384} << 20;

// Carries one chunk to the GPU and its results back.
struct Lane {
  Stream stream = make_stream();
  Event event = make_event();
  PinnedBuffer pinned;
  DeviceBuffer columns;
};

// Runs the kernels of one chunk after another.
struct Engine {
  Stream stream = make_stream();
  DeviceBuffer workspace;
};

struct Device {
  std::string name;
  u32 multiprocessors = 0;
  TableCache tables;
  Pool<Lane> lanes{kLanes, Reuse::kNewest};
  Pool<Engine> engines{kEngines, Reuse::kOldest};
};

// Starts the GPU on first use. It is never shut down: CUDA may be gone before static destructors
// run.
Device& device(int ordinal);

}  // namespace ecbatch::cuda
