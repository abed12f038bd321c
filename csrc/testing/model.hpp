// The GPU's host model: a runner with the GPU's words, methods, strided groups and window for
// secrets. It tests the GPU's arithmetic where there is no GPU.
#pragma once

#include "cpu/runner.hpp"

namespace ecbatch::cpu {

// The GPU's windows for secrets, and the CPU's public ones. The GPU's public tables would take the
// host too long to build.
struct ModelWindows : CpuWindows {
  static constexpr int for_secrets(std::size_t bytes) { return GpuWindows::for_secrets(bytes); }
};

using ModelRunner = HostRunner<u32, ModelWindows, true>;

}  // namespace ecbatch::cpu
