// What tests and benchmarks may see and change of a GPU's state, while no job is running.
#pragma once

#include <span>
#include <vector>

#include "core/base.hpp"

namespace ecbatch::cuda {

// What is kept between calls.
struct Held {
  std::vector<std::span<u8>> workspaces{}, pinned{}, arrays{};
  std::size_t table_bytes = 0;
};
Held held(int ordinal);

// Sizes blocks as for a card whose multiprocessors have no more shared memory than this. Returns
// how many of the largest blocks one of them then takes.
u32 cap_shared_memory(int ordinal, std::size_t bytes);

}  // namespace ecbatch::cuda
