// The system's randomness.
#pragma once

#include <sys/random.h>

#include <cerrno>
#include <cstddef>
#include <system_error>

namespace ecbatch {

// At most 256 bytes.
inline void draw_entropy(void* to, std::size_t bytes) {
  if (getentropy(to, bytes) != 0) {
    throw std::system_error(errno, std::generic_category(), "no randomness from the system");
  }
}

}  // namespace ecbatch
