// The widths of the windows for a fixed base, by the bytes of a point.
#pragma once

#include <cstddef>

namespace ecbatch {

// Of a point of 256 bits. A longer one takes a narrower public window, or its table would fill the
// cache.
constexpr std::size_t kUsualPointBytes = 64;

struct CpuWindows {
  static constexpr int for_secrets(std::size_t /*bytes*/) { return 6; }
  static constexpr int for_public(std::size_t bytes) { return bytes <= kUsualPointBytes ? 12 : 10; }
};

// cuda/selecting.cuh has a way to select from each of the two secret ones.
struct GpuWindows {
  static constexpr int for_secrets(std::size_t bytes) { return bytes == kUsualPointBytes ? 10 : 8; }
  static constexpr int for_public(std::size_t bytes) { return bytes <= kUsualPointBytes ? 16 : 14; }
};

}  // namespace ecbatch
