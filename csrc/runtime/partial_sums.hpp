// What the chunks of a sum leave on the host, for a second job to add up. Each chunk has rows of
// its own, and none adds to another's, so a job that starts again only has to forget them.
#pragma once

#include <mutex>
#include <vector>

#include "core/op/runner/column.hpp"
#include "runtime/memory.hpp"

namespace ecbatch {

class PartialSums {
 public:
  // Each chunk gives so many rows of so many bytes.
  PartialSums(u32 rows, u32 width) : rows_(rows), width_(width) {}

  u32 rows() const { return rows_; }
  std::size_t chunk_bytes() const { return std::size_t{rows_} * width_; }

  // Room for one more chunk.
  u8* add() {
    const std::scoped_lock lock(mutex_);
    return chunks_.emplace_back(chunk_bytes()).data();
  }

  // `out` with the rows of one chunk at `data`.
  Column at(u8* data, Column out) const {
    out.data = data;
    out.row_step = width_;
    out.width = width_;
    return out;
  }

  // The rest are for when no chunk is under way.

  void clear() { chunks_.clear(); }

  std::size_t joined_width() const { return chunks_.size() * width_; }

  // Each row of the result has that row of every chunk.
  void join(u8* to) const {
    for (std::size_t row = 0; row < rows_; ++row) {
      for (const SecretBytes& chunk : chunks_) {
        std::memcpy(to, chunk.data() + row * width_, width_);
        to += width_;
      }
    }
  }

 private:
  u32 rows_, width_;
  std::mutex mutex_;
  std::vector<SecretBytes> chunks_;
};

}  // namespace ecbatch
