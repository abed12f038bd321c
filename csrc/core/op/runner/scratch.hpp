// Per-row values that one stage of an operation leaves for a later one.
#pragma once

#include <type_traits>

#include "core/assertion.hpp"
#include "core/base.hpp"

namespace ecbatch {

// The rows first, first + step, ... below `end`. `first` is also the number of the group.
struct RowGroup {
  u32 first, step, end;

  EC_INLINE bool empty() const { return first >= end; }
  EC_INLINE u32 last() const { return end - 1 - (end - 1 - first) % step; }

  template <class Visit>
  EC_INLINE void each(Visit visit) const {
    EC_ROLLED for (u32 row = first; row < end; row += step) visit(row);
  }
};

// A view of `items` values for each of `capacity` rows; if that is one, every row reads it. On the
// GPU they are stored column-major in parts of up to 16 bytes, so that the loads of a warp
// coalesce.
template <class T>
class Scratch {
 public:
  EC_INLINE Scratch(void* data, u32 capacity)
      : data_(data), capacity_(capacity), row_mask_(capacity == 1 ? 0 : ~0U) {}

  void* data() const { return data_; }
  u32 capacity() const { return capacity_; }

#ifdef __CUDA_ARCH__
  EC_INLINE T get(u32 row, u32 item = 0) const {
    Part parts[kParts];
    EC_UNROLL for (u32 i = 0; i < kParts; ++i) parts[i] = part(row & row_mask_, item, i);
    T value;
    memcpy(&value, parts, sizeof(T));
    return value;
  }

  EC_INLINE void put(u32 row, const T& value, u32 item = 0) const {
    Part parts[kParts];
    memcpy(parts, &value, sizeof(T));
    EC_UNROLL for (u32 i = 0; i < kParts; ++i) part(row, item, i) = parts[i];
  }
#else
  // Only on the host is a value in one place.
  EC_INLINE T& at(u32 row, u32 item = 0) const {
    EC_ASSERT((row & row_mask_) < capacity_);
    return static_cast<T*>(data_)[item * capacity_ + (row & row_mask_)];
  }

  EC_INLINE const T& get(u32 row, u32 item = 0) const { return at(row, item); }

  EC_INLINE void put(u32 row, const T& value, u32 item = 0) const {
    EC_ASSERT(row < capacity_);
    static_cast<T*>(data_)[item * capacity_ + row] = value;
  }
#endif

 private:
#ifdef __CUDA_ARCH__
  using Part = std::conditional_t<sizeof(T) % 16 == 0, uint4,
                                  std::conditional_t<sizeof(T) % 8 == 0, uint2, u32>>;
  static constexpr u32 kParts = sizeof(T) / sizeof(Part);
  static_assert(sizeof(T) % sizeof(Part) == 0);

  EC_INLINE Part& part(u32 row, u32 item, u32 i) const {
    return static_cast<Part*>(data_)[(item * kParts + i) * capacity_ + row];
  }
#endif

  void* data_;
  u32 capacity_;
  u32 row_mask_;
};

}  // namespace ecbatch
