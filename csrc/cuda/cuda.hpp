// Running a job on an NVIDIA GPU. Everything here throws DeviceError with the cause, and leaves the
// calling thread's current CUDA context as it was.
#pragma once

#include "runtime/job.hpp"

namespace ecbatch::cuda {

// At least one.
int device_count();

// Starts the GPU if need be, and returns its name.
std::string open(int ordinal);

void run(int ordinal, const Job& job);

}  // namespace ecbatch::cuda
