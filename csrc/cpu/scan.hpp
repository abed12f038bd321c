// Reading one entry of a table at a secret index.
#pragma once

#include <cstring>

#include "core/assertion.hpp"
#include "core/base.hpp"
#include "core/features.hpp"

namespace ecbatch::cpu {

template <std::size_t kBytes>
struct Lanes {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops a size that depends on a template from an alias.
  typedef i32 Type __attribute__((vector_size(kBytes)));
};

// `wanted` is a vector of i32 with the index in every lane. It is made by the caller, where the
// compiler may use the instructions for its width.
template <u32 kCount, class T, class Part>
EC_INLINE T scan_in_parts(const T* entries, Part& wanted) {
  static_assert(sizeof(T) % sizeof(Part) == 0);
  constexpr std::size_t kParts = sizeof(T) / sizeof(Part);
  // A compiler that knew the lanes to be equal could turn their comparison into a branch.
  asm("" : "+m"(wanted));
  Part position{};
  Part chosen[kParts] = {};
  for (u32 i = 0; i < kCount; ++i, position += 1) {
    const Part mask = position == wanted;
    EC_UNROLL for (std::size_t j = 0; j < kParts; ++j) {
      Part part;
      std::memcpy(&part, reinterpret_cast<const u8*>(entries + i) + j * sizeof part, sizeof part);
      chosen[j] |= part & mask;
    }
  }
  T result;
  EC_UNROLL for (std::size_t j = 0; j < kParts; ++j) {
    const Part part = chosen[j];
    std::memcpy(reinterpret_cast<u8*>(&result) + j * sizeof part, &part, sizeof part);
  }
  return result;
}

#ifdef EC_X86_64
template <u32 kCount, class T>
__attribute__((target("avx2"))) T scan_avx2(const T* entries, u32 index) {
  using Part = i32 __attribute__((vector_size(32)));
  Part wanted = Part{} + i32(index);
  return scan_in_parts<kCount>(entries, wanted);
}
#endif

// Reads all `kCount` entries, so that the addresses do not depend on `index`.
template <u32 kCount, class T>
T scan(const T* entries, u32 index) {
  EC_ASSERT(index < kCount);
#ifdef EC_X86_64
  if constexpr (sizeof(T) % 32 == 0) {
    if (cpu_features.avx2) return scan_avx2<kCount>(entries, index);
  }
#endif
  constexpr std::size_t kBytes = sizeof(T) % 16 == 0 ? 16 : sizeof(T) % 8 == 0 ? 8 : 4;
  using Part = typename Lanes<kBytes>::Type;
  Part wanted = Part{} + i32(index);
  return scan_in_parts<kCount>(entries, wanted);
}

}  // namespace ecbatch::cpu
