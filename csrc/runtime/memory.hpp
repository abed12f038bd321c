// Host memory that may hold secrets.
#pragma once

#include <cstring>
#include <memory>

#include "core/base.hpp"

namespace ecbatch {

inline void wipe(void* memory, std::size_t bytes) {
  if (bytes == 0) return;
  std::memset(memory, 0, bytes);
  // Without a reader, the compiler could drop the stores.
  asm volatile("" : : "r"(memory) : "memory");
}

// Wipes what the functions that the caller has called left on the stack. None goes this deep,
// as tests/secrecy/test_leftovers.py checks.
__attribute__((noinline)) inline void wipe_stack() {
  u8 frames[32 << 10];
  wipe(frames, sizeof frames);
}

// The same to any depth, for the few functions that go deeper.
__attribute__((noinline)) inline void wipe_stack(std::size_t bytes) {
  wipe(__builtin_alloca(bytes), bytes);
}

// Uninitialized bytes, aligned to 16, that are wiped when they are freed.
class SecretBytes {
 public:
  explicit SecretBytes(std::size_t size) : data_(new u8[size], Release{size}) {}

  u8* data() const { return data_.get(); }
  std::size_t size() const { return data_.get_deleter().size; }

 private:
  static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= 16);

  struct Release {
    std::size_t size;
    void operator()(u8* data) const {
      wipe(data, size);
      delete[] data;
    }
  };

  std::unique_ptr<u8[], Release> data_;
};

}  // namespace ecbatch
