// Reading one entry of a table at a secret index.
#pragma once

#include <algorithm>
#include <cstring>

#include "core/assertion.hpp"
#include "core/base.hpp"
#include "core/features.hpp"

namespace ecbatch::cpu {

// `wanted` is a vector of i32 with the index in every lane. It is made by the caller, where the
// compiler may use the instructions for its width.
template <u32 kCount, class T, class Part>
EC_INLINE T scan_in_parts(const T* entries, Part& wanted) {
  // A compiler can turn the comparison into a branch if it knows the lanes to be equal, or if there
  // are too few for a vector register, as Clang 14 does with one. So no part is narrowed to fit an
  // entry: the last overlaps the one before.
  static_assert(sizeof(Part) >= 16);
  constexpr std::size_t kBytes = std::min(sizeof(Part), sizeof(T));
  constexpr std::size_t kParts = (sizeof(T) + kBytes - 1) / kBytes;
  const auto offset = [](std::size_t j) {
    return j + 1 < kParts ? j * kBytes : sizeof(T) - kBytes;
  };
  asm("" : "+m"(wanted));
  Part position{};
  Part chosen[kParts] = {};
  for (u32 i = 0; i < kCount; ++i, position += 1) {
    const Part mask = position == wanted;
    EC_UNROLL for (std::size_t j = 0; j < kParts; ++j) {
      Part part{};
      std::memcpy(&part, reinterpret_cast<const u8*>(entries + i) + offset(j), kBytes);
      // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it does not evaluate kParts.
      chosen[j] |= part & mask;
    }
  }
  T result;
  EC_UNROLL for (std::size_t j = 0; j < kParts; ++j) {
    const Part part = chosen[j];
    std::memcpy(reinterpret_cast<u8*>(&result) + offset(j), &part, kBytes);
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
  if constexpr (sizeof(T) >= 32) {
    if (cpu_features.avx2) return scan_avx2<kCount>(entries, index);
  }
#endif
  using Part = i32 __attribute__((vector_size(16)));
  Part wanted = Part{} + i32(index);
  return scan_in_parts<kCount>(entries, wanted);
}

}  // namespace ecbatch::cpu
