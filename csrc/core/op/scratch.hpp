// Per-row values that one stage of an operation leaves for a later one.
#pragma once

#include "core/base.hpp"

namespace ecbatch {

// A view of `items` values for each of `capacity` rows. On the GPU they are stored column-major in
// parts of 16 bytes, so that the loads of a warp coalesce.
template <class T>
class Scratch {
  static_assert(sizeof(T) % 16 == 0);

 public:
  EC_INLINE Scratch(void* data, u32 capacity) : data_(data), capacity_(capacity) {}

#ifdef __CUDA_ARCH__
  EC_INLINE T get(u32 row, u32 item = 0) const {
    uint4 parts[kParts];
    EC_UNROLL for (u32 i = 0; i < kParts; ++i) parts[i] = part(row, item, i);
    T value;
    memcpy(&value, parts, sizeof(T));
    return value;
  }

  EC_INLINE void put(u32 row, const T& value, u32 item = 0) const {
    uint4 parts[kParts];
    memcpy(parts, &value, sizeof(T));
    EC_UNROLL for (u32 i = 0; i < kParts; ++i) part(row, item, i) = parts[i];
  }
#else
  EC_INLINE const T& get(u32 row, u32 item = 0) const {
    return static_cast<const T*>(data_)[item * capacity_ + row];
  }

  EC_INLINE void put(u32 row, const T& value, u32 item = 0) const {
    static_cast<T*>(data_)[item * capacity_ + row] = value;
  }
#endif

 private:
#ifdef __CUDA_ARCH__
  static constexpr u32 kParts = sizeof(T) / 16;

  EC_INLINE uint4& part(u32 row, u32 item, u32 i) const {
    return static_cast<uint4*>(data_)[(item * kParts + i) * capacity_ + row];
  }
#endif

  void* data_;
  u32 capacity_;
};

}  // namespace ecbatch
