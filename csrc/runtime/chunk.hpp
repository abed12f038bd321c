// The rows that a runner has in hand, and their scratch.
#pragma once

#include <algorithm>
#include <utility>

#include "core/op/runner/scratch.hpp"

namespace ecbatch {

class Chunk {
 public:
  // Has no rows, but tells by scratch_bytes() what `capacity` rows would take.
  static Chunk measuring(u32 capacity) { return {0, 0, capacity, nullptr}; }

  // `workspace` has room for `capacity` rows.
  Chunk(u64 first_row, u32 rows, u32 capacity, u8* workspace)
      : first_row_(first_row), rows_(rows), capacity_(capacity), workspace_(workspace) {}

  u64 first_row() const { return first_row_; }
  u32 rows() const { return rows_; }
  u32 most_rows() const { return capacity_; }
  std::size_t scratch_bytes() const { return used_; }

  template <class T>
  Scratch<T> scratch(u32 items = 1) {
    return take<T>(capacity_, items);
  }

  template <class T>
  Scratch<T> room(u32 count, u32 items = 1) {
    return take<T>(count, items);
  }

  template <class Step>
  auto on_first_rows(u32 count, Step step) {
    const Lowered rows(rows_, count);
    return step();
  }

  template <class Step>
  auto with_rows(u32 count, Step step) {
    const Lowered capacity(capacity_, count);
    return on_first_rows(count, step);
  }

 protected:
  template <class T>
  Scratch<T> take(u32 capacity, u32 items = 1) {
    constexpr std::size_t kLine = 128;  // of the GPU's caches
    u8* start = workspace_ == nullptr ? nullptr : workspace_ + used_;
    used_ += (sizeof(T) * items * capacity + kLine - 1) / kLine * kLine;
    return {start, capacity};
  }

 private:
  // Keeps a number to at most `most` while it lives.
  class Lowered {
   public:
    Lowered(u32& number, u32 most)
        : number_(number), before_(std::exchange(number, std::min(number, most))) {}
    Lowered(const Lowered&) = delete;
    ~Lowered() { number_ = before_; }

   private:
    u32& number_;
    u32 before_;
  };

  u64 first_row_;
  u32 rows_;
  u32 capacity_;
  u8* workspace_;
  std::size_t used_ = 0;
};

}  // namespace ecbatch
