// Takes the place of gpu_hooks.cpp in a build for the CPU alone.
#include "runtime/job.hpp"
#include "testing/gpu_hooks.hpp"

namespace ecbatch::cuda {

Held held(int) { throw DeviceError("this copy of ecbatch was built without CUDA"); }
u32 cap_shared_memory(int, std::size_t) {
  throw DeviceError("this copy of ecbatch was built without CUDA");
}

}  // namespace ecbatch::cuda
