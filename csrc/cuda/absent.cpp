// Takes the place of this folder in a build for the CPU alone.
#include "cuda/cuda.hpp"

namespace ecbatch::cuda {

constexpr const char* kAbsent = "this copy of ecbatch was built without CUDA";

int device_count() { throw DeviceError(kAbsent); }

std::string open(int /*ordinal*/) { throw DeviceError(kAbsent); }

void run(int /*ordinal*/, const Job& /*job*/) { throw DeviceError(kAbsent); }

}  // namespace ecbatch::cuda
