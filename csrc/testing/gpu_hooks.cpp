#include "testing/gpu_hooks.hpp"

#include "cuda/device.hpp"

namespace ecbatch::cuda {

Held held(int ordinal) {
  Device& gpu = device(ordinal);
  Held all{.arrays = gpu.arrays.idle_memory(), .table_bytes = gpu.tables.bytes()};
  for (auto* pool : {&gpu.engines, &gpu.small_engines}) {
    pool->each_idle([&](Engine& engine) { all.workspaces.push_back(engine.workspace.memory()); });
  }
  gpu.staging.each_idle(
      [&](StagingBuffer& buffer) { all.pinned.push_back(buffer.pinned.memory()); });
  return all;
}

u32 cap_shared_memory(int ordinal, std::size_t bytes) {
  Device& gpu = device(ordinal);
  cudaDeviceProp properties = properties_of(ordinal);
  properties.sharedMemPerMultiprocessor = std::min(properties.sharedMemPerMultiprocessor, bytes);
  gpu.size = size_of(ordinal, properties);
  return gpu.size.full_blocks;
}

}  // namespace ecbatch::cuda
