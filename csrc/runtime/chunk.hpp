// The rows that a runner has in hand, and their scratch.
#pragma once

#include "core/op/scratch.hpp"

namespace ecbatch {

class Chunk {
 public:
  // No rows: afterwards scratch_bytes() is what one row takes.
  Chunk() = default;

  // `workspace` has room for `capacity` rows.
  Chunk(u64 first_row, u32 rows, u32 capacity, u8* workspace)
      : first_row_(first_row), rows_(rows), capacity_(capacity), workspace_(workspace) {}

  u64 first_row() const { return first_row_; }
  u32 rows() const { return rows_; }
  std::size_t scratch_bytes() const { return used_; }

  template <class T>
  Scratch<T> scratch(u32 items = 1) {
    u8* start = workspace_ == nullptr ? nullptr : workspace_ + used_;
    used_ += sizeof(T) * items * capacity_;
    return {start, capacity_};
  }

 private:
  u64 first_row_ = 0;
  u32 rows_ = 0;
  u32 capacity_ = 1;
  u8* workspace_ = nullptr;
  std::size_t used_ = 0;
};

}  // namespace ecbatch
