// Round figures for hashing one message. They divide a call's rows between the GPU and the host,
// and Python's estimates read them too.
#pragma once

#include "core/base.hpp"

namespace ecbatch {

constexpr double kCoreBytesASecond = 400e6, kGpuThreadBytesASecond = 20e6;

// A GPU thread hashes so many bytes in less time than a signature takes it, so the GPU keeps a row
// whose message is no longer.
constexpr u64 kShortMessageBytes = 8 << 10;

}  // namespace ecbatch
